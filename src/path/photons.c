/* A surface need not be reciprocal, so light that goes from l to v is weighed as the eye would see
 * it from v. With n the face's normal, and f·cos as bsdf_evaluate() gives it, the power changes by
 *
 *   f·cos(v, l)·(n·v)/((n·l)·pdf(v))
 *
 * Had the pilot taught the sources perfectly, all their rays would add the same to the image,
 * whatever their power. Had it taught them nothing, a ray's worth would be its power. The root of
 * the power lies between. */
#include "path/photons.h"

#include "numeric/sobol.h"
#include "path/sky_rays.h"

/* A flash has this many rays from the sky, and this many from all other sources. */
enum { FLASH_RAYS = 32, FLASH_PATHS = 2 * FLASH_RAYS };
/* Where nothing absorbs, a path is given up after this many. */
enum { MOST_BOUNCES = 1024 };
/* Roulette starts at this share of a path's first power. */
#define WEAK 0.7
/* The lobes about l may leave out some v, so this share of the turns goes as the cosine. */
#define COSINE_CHANCE 0.2

/* Light rays stop at glass and mirrors, so the pilot cannot teach them to aim there. That light
 * would come by photons too rare for the replicates' spread to show their noise. So this share of a
 * source's rays ignores the pilot. */
#define EVEN_SHARE 0.2
/* That does not serve the sun, most of whose even rays miss the window. A material counts as a
 * mirror if it may be smoother than this, and has a diffuse colour darker than that. */
#define SHARP_ROUGHNESS 0.35
#define DARK_DIFFUSE 0.1

static bool may_mirror(const Material *material)
{
    const MaterialKeys *keys = &material->keys;
    const double roughness =
        keys->roughness * texture_least_value(&material->textures[SLOT_ROUGHNESS]);
    return !keys->unlit && keys->specular > 0.0 &&
           (roughness < SHARP_ROUGHNESS || keys->clearcoat > 0.0) &&
           (1.0 - keys->metallic) * rgb_largest(keys->base_color) < DARK_DIFFUSE;
}

static bool is_plain(const Part *part, const Sun *sun)
{
    return part->object->casts_shadow && part->material->keys.transmission == 0.0 &&
           (rgb_is_zero(sun->irradiance) || !may_mirror(part->material));
}

bool photons_suit(const PhotonSources *sources)
{
    const PathScene *scene = sources->scene;
    const World *world = scene->lights->world;
    bool suits = scene->tracer && world->part_count > 0 && !scene->media && !scene->veil.apply &&
                 !world->has_blending && !world->has_absorption && scene->most_events > 1;
    for (size_t i = 0; suits && i < world->part_count; i++) {
        suits = is_plain(&world->parts[i], &scene->lights->sun);
    }
    return suits && light_rays_are_complete(sources->light_rays, scene->lights) &&
           (!scene->lights->has_sky || sources->portals->guide.square_count > 0);
}

void photon_face(const PathScene *scene, const Hit *hit, Vec3 origin, Vec3 view, int lobes,
                 Vertex *vertex)
{
    Hit here = *hit;
    here.distance = 0.0;
    Surface surface;
    surface_at((Ray){origin, vec3_scale(view, -1.0)}, &here, &surface);
    vertex_on_surface(vertex, scene->shading, &surface, view, lobes);
}

/* A path on its way to its next photon. */
typedef struct {
    Ray ray;
    Rgb power;
    double worth;
    double strength; /* its power over that which it started with */
    int events;
} PhotonPath;

typedef struct {
    const PathScene *scene;
    Photons *photons;
    FlashOutcome outcome;
    Random stream;
    PhotonPath paths[FLASH_PATHS];
    int count;
} Flash;

/* Only then does a surface treat the two ways along a ray alike. Under a tilted normal, light that
 * grazes the face gains power without bound, and a few rare photons would carry much of it. */
static bool is_level(const Surface *surface)
{
    const Vec3 coat = surface->is_extended && surface->extensions.coat_reflectance > 0.0
                          ? surface->extensions.coat_normal
                          : surface->normal;
    return min2(vec3_dot(surface->normal, surface->face_normal),
                vec3_dot(coat, surface->face_normal)) > 1.0 - 1e-12;
}

static bool is_matt(Shading shading, const Surface *surface)
{
    return surface->specular == 0.0 && !surface->is_extended && !shading.keys->diffuse;
}

/* Draws where light goes on, and returns what that makes of its power. */
static Rgb turn(Flash *flash, const Photon *photon, const Surface *surface, Ray *ray)
{
    Vertex lit;
    vertex_on_surface(&lit, flash->scene->shading, surface, photon->to_light, BSDF_ALL);
    const double pick = random_unit(&flash->stream);
    const double u = random_unit(&flash->stream), v = random_unit(&flash->stream);
    BsdfSample sample = {0};
    if (pick < COSINE_CHANCE) {
        sample.dir = warp_about(lit.normal, sqrt(1.0 - u), sqrt(u), v);
        bsdf_evaluate(&lit.bsdf, sample.dir, &sample.pdf);
    } else if (!bsdf_sample(&lit.bsdf, (pick - COSINE_CHANCE) / (1.0 - COSINE_CHANCE), u, v,
                            &sample)) {
        return rgb_splat(0.0);
    }
    *ray = vertex_ray(&lit, sample.dir);
    if (sample.is_delta) {
        return rgb_scale(sample.weight, 1.0 / (1.0 - COSINE_CHANCE));
    }
    const double leaving = vec3_dot(sample.dir, lit.normal);
    const double arriving = vec3_dot(photon->to_light, lit.normal);
    if (!(leaving > 0.0 && arriving > 0.0)) {
        return rgb_splat(0.0);
    }
    double unused;
    if (photon->is_matt) {
        return rgb_scale(vertex_evaluate(&lit, sample.dir, rgb_splat(1.0), &unused), PI / leaving);
    }
    Vertex seen;
    photon_face(flash->scene, &photon->hit, photon->origin, sample.dir, BSDF_ALL, &seen);
    return rgb_scale(vertex_evaluate(&seen, photon->to_light, rgb_splat(1.0), &unused),
                     leaving / (arriving * mix(sample.pdf, leaving / PI, COSINE_CHANCE)));
}

/* Leaves a photon where a path meets a surface, and keeps the path if it goes on. */
static void land(Flash *flash, PhotonPath path, const Hit *hit, const Surface *surface)
{
    if (!surface->is_unlit && !is_level(surface)) {
        flash->outcome = flash->outcome == FLASH_WHOLE ? FLASH_ASTRAY : flash->outcome;
        return;
    }
    const double albedo = surface->is_unlit ? 0.0 : rgb_largest(vertex_albedo_bound(surface));
    const Photon photon = {*hit,
                           surface->origin,
                           surface->face_normal,
                           vec3_scale(path.ray.dir, -1.0),
                           path.power,
                           path.worth * path.strength * albedo *
                               max2(1.0 - vertex_specular_share(surface), 0.05),
                           is_matt(flash->scene->shading, surface),
                           ++path.events};
    if (photon.worth > 0.0 && !APPEND(*flash->photons, photon, NULL)) {
        flash->outcome = FLASH_SHORT;
    }
    if (surface->is_unlit || path.events + 1 >= flash->scene->most_events) {
        return;
    }
    const Rgb power = rgb_mul(path.power, turn(flash, &photon, surface, &path.ray));
    path.strength *= rgb_largest(rgb_abs(power)) / rgb_largest(rgb_abs(path.power));
    const double survival = min2(path.strength / WEAK, 1.0);
    if (random_unit(&flash->stream) < survival) {
        path.power = rgb_scale(power, 1.0 / survival);
        path.strength /= survival;
        flash->paths[flash->count++] = path;
        flash->outcome = path.events < MOST_BOUNCES ? flash->outcome : FLASH_ASTRAY;
    }
}

static void draw_numbers(Flash *flash, double numbers[FLASH_RAYS][LIGHT_RAY_NUMBERS])
{
    for (int k = 0; k < LIGHT_RAY_NUMBERS; k += 2) {
        const uint32_t key = (uint32_t)random_bits(&flash->stream);
        for (uint32_t i = 0; i < FLASH_RAYS; i++) {
            sobol_point(bits_reverse(i), key, &numbers[i][k], &numbers[i][k + 1]);
        }
    }
}

/* Shares out power among the FLASH_RAYS that were tried, and `worth` among the paths that came of
 * them. */
static void share_out(PhotonPath *paths, int count, double worth)
{
    double logs = 0.0;
    for (int i = 0; i < count; i++) {
        logs += log(rgb_largest(rgb_abs(paths[i].power)));
    }
    const double typical = exp(logs / int_max(count, 1));
    for (PhotonPath *path = paths; path < paths + count; path++) {
        path->worth = worth / count * sqrt(rgb_largest(rgb_abs(path->power)) / typical);
        path->power = rgb_scale(path->power, 1.0 / FLASH_RAYS);
        path->strength = 1.0;
    }
}

static void start_at_lights(Flash *flash, const LightRays *rays, double worth)
{
    double numbers[FLASH_RAYS][LIGHT_RAY_NUMBERS];
    draw_numbers(flash, numbers);
    LightVertex firsts[FLASH_RAYS], *ends[FLASH_RAYS];
    Random *streams[FLASH_RAYS];
    for (int i = 0; i < FLASH_RAYS; i++) {
        ends[i] = &firsts[i];
        streams[i] = &flash->stream;
    }
    LightRays wary = *rays;
    wary.guide.even_share = EVEN_SHARE;
    light_rays_send(&wary, flash->scene, (const double(*)[LIGHT_RAY_NUMBERS])numbers, streams,
                    FLASH_RAYS, ends);
    PhotonPath paths[FLASH_RAYS];
    int count = 0;
    for (LightVertex *end = firsts; end < firsts + FLASH_RAYS; end++) {
        if (end->exists && !rgb_is_zero(end->power)) {
            ends[count] = end;
            paths[count++] = (PhotonPath){.ray.dir = vec3_scale(end->incidence.sample.dir, -1.0),
                                          .power = end->power};
        }
    }
    share_out(paths, count, worth);
    for (int i = 0; i < count; i++) {
        land(flash, paths[i], &ends[i]->hit, &ends[i]->surface);
    }
}

static void start_at_sky(Flash *flash, const Portals *portals, double worth)
{
    double numbers[FLASH_RAYS][LIGHT_RAY_NUMBERS];
    draw_numbers(flash, numbers);
    PhotonPath *paths = flash->paths + flash->count;
    int count = 0;
    for (int i = 0; i < FLASH_RAYS; i++) {
        paths[count].events = 0;
        paths[count].power =
            sky_ray_send(flash->scene->lights, portals, numbers[i], &paths[count].ray);
        count += !rgb_is_zero(paths[count].power);
    }
    share_out(paths, count, worth);
    flash->count += count;
}

static void step(Flash *flash)
{
    const int count = flash->count;
    Ray rays[FLASH_PATHS] = {0};
    Random *streams[FLASH_PATHS] = {0};
    for (int i = 0; i < count; i++) {
        rays[i] = flash->paths[i].ray;
        streams[i] = &flash->stream;
    }
    Hit hits[FLASH_PATHS];
    Surface surfaces[FLASH_PATHS];
    path_scene_find(flash->scene, ALL_OBJECTS, rays, streams, count, hits, surfaces);
    flash->count = 0;
    for (int i = 0; i < count; i++) {
        if (hits[i].part) {
            land(flash, flash->paths[i], &hits[i], &surfaces[i]);
        }
    }
}

FlashOutcome photons_flash(const PhotonSources *sources, uint64_t seed, Photons *photons)
{
    Flash flash = {sources->scene, photons, FLASH_WHOLE, .stream = {seed}};
    photons->count = 0;
    if (sources->light_rays->source_count > 0) {
        start_at_lights(&flash, sources->light_rays, 1.0 - sources->sky_share);
    }
    if (sources->scene->lights->has_sky) {
        start_at_sky(&flash, sources->portals, sources->sky_share);
    }
    while (flash.count > 0 && flash.outcome == FLASH_WHOLE) {
        step(&flash);
    }
    return flash.outcome;
}
