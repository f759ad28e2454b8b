#include "render/skylight.h"

#include "render/sky_map.h"
#include "render/sky_means.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The sky is tabulated at a few altitudes, and a surface takes a cubic blend of the nearest. Levels
 * are added until some telling means of the sky, the gauges, blend to within the tolerance. */

enum { MAX_LEVELS = 32 };
enum { COSINE_GAUGES = 4, BAND_GAUGES = 3, BEAM_GAUGES = 2 };
enum { GAUGES = COSINE_GAUGES + BAND_GAUGES + BEAM_GAUGES };

/* The shares of the tolerance for the blend, and for each level with its filtering. */
#define BLEND_SHARE 0.2
#define FIELD_SHARE 0.55

/* A level's image, drawn when first needed. */
typedef struct {
    pthread_mutex_t lock;
    _Atomic(Field *) field;
    EnvmapChain chain;
} Drawn;

typedef struct {
    const Skylight *owner;
    Vec3 eye;
    Panorama *panorama;
    Vec3 gauges[GAUGES];
    SkyMeans means;
    /* For blurred reflections. The field of rays serves where the image would not do. */
    Field *field;
    Drawn *drawn;
} Level;

/* A panorama that was made before its level was checked. */
typedef struct {
    double height;
    Panorama *panorama;
} Early;

struct Skylight {
    OpenSky sky;
    Vec3 backdrop;   /* a typical radiance of the sky's colour or image */
    double lobe_rad; /* the width of the narrowest blurred reflection in the scene, or 0 */
    int map_rows;
    Knots heights;
    Drawn drawn[MAX_LEVELS + 1];
    Level levels[MAX_LEVELS + 1];
    /* While it is being built. */
    Early early[MAX_LEVELS];
    Error *error;
};

/* The horizon sinks as the square root of altitude. */
static double height_of(const Skylight *skylight, double altitude_m)
{
    return skylight->sky.keys->ground ? sqrt(max2(altitude_m, 0.0)) : altitude_m;
}

static double altitude_of(const Skylight *skylight, double height)
{
    return skylight->sky.keys->ground ? height * height : height;
}

static void read_level(const void *context, const Ray *rays, int count, uint64_t seed,
                       Vec3 *radiance, Vec3 *errors)
{
    (void)seed;
    const Level *level = context;
    Vec3 dirs[BATCH] = {0};
    for (int i = 0; i < count; i++) {
        dirs[i] = rays[i].dir;
        if (errors) {
            errors[i] = vec3_splat(0.0);
        }
    }
    panorama_read(level->panorama, dirs, count, radiance);
    open_sky_add_backdrop(&level->owner->sky, rays, count, NULL, radiance);
}

/* The cosine-weighted means about up, down, sunward and away, and the means over bands about the
 * level, where a blurred reflection changes most with altitude. */
static void gather(void *context, const Vec3 *dirs, const double *solid_angles, int count)
{
    Level *level = context;
    const Skylight *skylight = level->owner;
    Ray rays[BATCH];
    Vec3 radiance[BATCH];
    for (int i = 0; i < count; i++) {
        rays[i] = (Ray){level->eye, dirs[i]};
    }
    panorama_read(level->panorama, dirs, count, radiance);
    open_sky_add_backdrop(&skylight->sky, rays, count, &skylight->backdrop, radiance);
    const double lobe = skylight->lobe_rad;
    for (int i = 0; i < count; i++) {
        const double up = vec3_dot(dirs[i], skylight->sky.up);
        const double sunward = vec3_dot(dirs[i], panorama_sunward(level->panorama));
        double weights[COSINE_GAUGES + BAND_GAUGES] = {up, -up, sunward, -sunward};
        for (int k = 0; lobe > 0.0 && k < BAND_GAUGES; k++) {
            const double off = up / lobe + k - 1.0;
            weights[COSINE_GAUGES + k] = 0.25 / (lobe * (1.0 + off * off) * sqrt(1.0 + off * off));
        }
        for (int k = 0; k < COUNT_OF(weights); k++) {
            level->gauges[k] = vec3_add_scaled(level->gauges[k], radiance[i],
                                               max2(weights[k], 0.0) * solid_angles[i] / PI);
        }
    }
}

/* An image may have most of its light in a low sun of its own. */
static void gauge_beams(Level *level)
{
    static const double SINES[BEAM_GAUGES] = {0.05, 0.2};
    const Skylight *skylight = level->owner;
    for (int k = 0; skylight->sky.stage->scene->keys.sky.image && k < BEAM_GAUGES; k++) {
        const Vec3 dir =
            vec3_add_scaled(vec3_scale(skylight->sky.up, SINES[k]),
                            panorama_sunward(level->panorama), sqrt(1.0 - SINES[k] * SINES[k]));
        open_sky_add_backdrop(&skylight->sky, &(Ray){level->eye, dir}, 1, &skylight->backdrop,
                              &level->gauges[GAUGES - 1 - k]);
    }
}

static Early *find_early(Skylight *skylight, double height)
{
    for (Early *early = skylight->early; early < skylight->early + MAX_LEVELS; early++) {
        if (early->panorama && early->height == height) {
            return early;
        }
    }
    return NULL;
}

/* Checks come one by one, so the other threads make the panoramas of those to come. A sampled
 * panorama takes all threads by itself. */
static void work_ahead(Skylight *skylight)
{
    double heights[MAX_LEVELS];
    const int count = knots_next_checks(&skylight->heights, MAX_LEVELS, heights);
    Early *jobs[MAX_LEVELS];
    int taken = 0;
    for (int i = 0, slot = 0; i < count && taken < omp_get_max_threads(); i++) {
        while (slot < MAX_LEVELS && skylight->early[slot].panorama) {
            slot++;
        }
        if (slot < MAX_LEVELS && !find_early(skylight, heights[i])) {
            jobs[taken] = &skylight->early[slot++];
            jobs[taken++]->height = heights[i];
        }
    }
#pragma omp parallel for
    for (int i = 0; i < taken; i++) {
        jobs[i]->panorama =
            open_sky_panorama(&skylight->sky, altitude_of(skylight, jobs[i]->height), &(Error){0});
    }
}

static Panorama *take_panorama(Skylight *skylight, double height, bool is_check)
{
    if (is_check && !physical_is_sampled(skylight->sky.physical) && !find_early(skylight, height)) {
        work_ahead(skylight);
    }
    Early *early = find_early(skylight, height);
    if (!early) {
        return open_sky_panorama(&skylight->sky, altitude_of(skylight, height), skylight->error);
    }
    Panorama *panorama = early->panorama;
    early->panorama = NULL;
    return panorama;
}

static double check_level(void *context, double height, int slot, const Stencil *stencil)
{
    Skylight *skylight = context;
    const OpenSky *sky = &skylight->sky;
    const double altitude_m = altitude_of(skylight, height);
    Level *level = &skylight->levels[slot];
    free(level->panorama);
    *level = (Level){.owner = skylight,
                     .drawn = &skylight->drawn[slot],
                     .eye = vec3_add_scaled(sky->site, sky->up, altitude_m),
                     .panorama = take_panorama(skylight, height, stencil != NULL)};
    if (!level->panorama) {
        return NAN;
    }
    panorama_visit(level->panorama, PI, gather, level);
    gauge_beams(level);
    const Vec3 dim = vec3_scale(vec3_add(level->gauges[0], level->gauges[1]), 0.5);
    double worst = 0.0;
    for (int k = 0; stencil && k < GAUGES; k++) {
        Vec3 off = level->gauges[k];
        for (int i = 0; i < stencil->count; i++) {
            off = vec3_add_scaled(off, skylight->levels[stencil->slots[i]].gauges[k],
                                  -stencil->weights[i]);
        }
        const Vec3 size = vec3_max(level->gauges[k], dim);
        for (int c = 0; c < 3; c++) {
            worst = max2(fabs(vec3_at(off, c)) / (vec3_at(size, c) + sky->dim + 1e-30), worst);
        }
    }
    return physical_is_sampled(sky->physical)
               ? max2(worst - 3.0 * panorama_error(level->panorama), 0.0)
               : worst;
}

/* A GGX lobe about the mirror direction is about 2α wide. A texture may hold any roughness. */
static double narrowest_lobe(const World *world)
{
    double least = INFINITY;
    for (const Part *part = world->parts; part < world->parts + world->part_count; part++) {
        const Material *material = part->material;
        const double roughness =
            material->keys.roughness * (material->textures[SLOT_ROUGHNESS].planes[0] ? 0.2 : 1.0);
        if (!material->keys.unlit && material->keys.specular > 0.0 && roughness > 0.0) {
            least = min2(least, 2.0 * roughness * roughness);
        }
    }
    return least < 0.7 ? max2(least, 0.01) : 0.0;
}

static bool place_levels(Skylight *skylight, Altitudes altitudes, Error *error)
{
    const OpenSky *sky = &skylight->sky;
    const Stage *stage = sky->stage;
    Estimate backdrop;
    if (!field_prepare(stage->sky, error) ||
        !field_filter(stage->sky, FILTER_COSINE, &(FieldQuery){sky->up, 1.0, false}, 1,
                      &backdrop)) {
        return error_set(error, "out of memory for filtering the sky");
    }
    skylight->backdrop = backdrop.value;
    skylight->lobe_rad = narrowest_lobe(&stage->world);
    if (skylight->lobe_rad > 0.0) {
        skylight->sky.noise = clamp(3.0 * skylight->lobe_rad, 0.4, skylight->sky.noise);
    }
    skylight->map_rows = sky_map_rows(sky, skylight->lobe_rad > 0.0 ? skylight->lobe_rad : 1.0);
    skylight->error = error;
    Knots *heights = &skylight->heights;
    for (int i = 0; i < 2; i++) {
        const double height = height_of(skylight, i ? altitudes.highest_m : altitudes.lowest_m);
        if (knots_add(heights, height, 1e-6) && isnan(check_level(skylight, height, i, NULL))) {
            return false;
        }
    }
    return knots_refine(heights, &(Refinement){check_level, skylight, BLEND_SHARE * sky->tolerance,
                                               MAX_LEVELS, false});
}

static FieldOptions options_for(const Level *level)
{
    const OpenSky *sky = &level->owner->sky;
    FieldOptions options = field_default_options();
    options.tolerance = FIELD_SHARE * sky->tolerance;
    options.relative_error = panorama_error(level->panorama);
    options.queries = stage_queries(sky->stage);
    options.rules = &sky->stage->scene->keys.reflections;
    return options;
}

/* Short of memory for the image, the field of rays does the same job. */
static const Field *drawn_field(const Level *level)
{
    Drawn *drawn = level->drawn;
    if (!drawn->field) {
        pthread_mutex_lock(&drawn->lock);
        FieldOptions options = options_for(level);
        options.chain = &drawn->chain;
        Error error;
        if (drawn->chain.count == 0 &&
            sky_map_draw(&level->owner->sky, level->panorama, level->eye, level->owner->map_rows,
                         drawn->chain.levels, &options.world_from_map, &error)) {
            drawn->chain.count = 1;
            drawn->field = field_create(&options, &error);
        }
        pthread_mutex_unlock(&drawn->lock);
    }
    return drawn->field ? drawn->field : level->field;
}

static bool furnish(Level *level, const FluxGrid *image, double tolerance, Error *error)
{
    const OpenSky *sky = &level->owner->sky;
    FieldOptions options = options_for(level);
    options.source = (RadianceSource){read_level, level};
    options.capture = level->eye;
    options.ray_side = open_sky_ray_side(sky);
    options.backdrop = sky->stage->sky;
    level->field = field_create(&options, error);
    return level->field && sky_means_build(&level->means, sky, image, level->panorama, level->eye,
                                           tolerance, error);
}

/* Unevenly spaced levels blend with large weights of both signs, which magnify their errors. */
static double means_tolerance(const Skylight *skylight)
{
    const Knots *heights = &skylight->heights;
    double share = FIELD_SHARE;
    for (const Knot *knot = heights->knots; knot < heights->knots + heights->count - 1; knot++) {
        const Stencil stencil = knots_stencil(heights, 0.5 * (knot[0].at + knot[1].at));
        double gain = 0.0;
        for (int i = 0; i < stencil.count; i++) {
            gain += fabs(stencil.weights[i]);
        }
        share = min2((1.0 - BLEND_SHARE) / gain, share);
    }
    return share * skylight->sky.tolerance;
}

static bool furnish_levels(Skylight *skylight, Error *error)
{
    FluxGrid *image = NULL;
    if (skylight->sky.stage->scene->keys.sky.image) {
        image = sky_means_gather_image(&skylight->sky, skylight->backdrop, error);
        if (!image) {
            return false;
        }
    }
    const double tolerance = means_tolerance(skylight);
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok)
    for (int i = 0; i < skylight->heights.count; i++) {
        ok = ok && furnish(&skylight->levels[i], image, tolerance, &(Error){0});
    }
    free(image);
    return ok || error_set(error, "out of memory for the sky's light");
}

Skylight *skylight_create(const Stage *stage, const Physical *physical, Altitudes altitudes,
                          Error *error)
{
    Skylight *skylight = memory_new(1, sizeof *skylight, error);
    for (int i = 0; skylight && i < COUNT_OF(skylight->drawn); i++) {
        pthread_mutex_init(&skylight->drawn[i].lock, NULL);
    }
    if (!skylight || !open_sky_build(&skylight->sky, stage, physical, error) ||
        (altitudes.lowest_m <= altitudes.highest_m &&
         !(place_levels(skylight, altitudes, error) && furnish_levels(skylight, error)))) {
        skylight_destroy(skylight);
        return NULL;
    }
    return skylight;
}

void skylight_destroy(Skylight *skylight)
{
    for (int i = 0; skylight && i < COUNT_OF(skylight->levels); i++) {
        field_destroy(skylight->levels[i].field);
        field_destroy(skylight->drawn[i].field);
        envmap_chain_release(&skylight->drawn[i].chain);
        pthread_mutex_destroy(&skylight->drawn[i].lock);
        sky_means_release(&skylight->levels[i].means);
        free(skylight->levels[i].panorama);
    }
    for (int i = 0; skylight && i < MAX_LEVELS; i++) {
        free(skylight->early[i].panorama);
    }
    free(skylight);
}

/* Empty where no surface takes light. */
static Stencil levels_at(const Skylight *skylight, Vec3 point)
{
    const double height = height_of(skylight, physical_altitude(skylight->sky.physical, point));
    return skylight->heights.count > 0 ? knots_stencil(&skylight->heights, height) : (Stencil){0};
}

/* The ground reaches round the planet, so its light follows its own sun and not the site's. */
static bool mean_at(const Skylight *skylight, const EnvironmentPoint *point, Vec3 dir,
                    Estimate *mean)
{
    const OpenSky *sky = &skylight->sky;
    if (sky->angles.count > 0 && ground_holds(sky->physical, point)) {
        *mean = open_sky_over_ground(sky, point->point);
        return true;
    }
    const Stencil stencil = levels_at(skylight, point->point);
    Estimate sum = {0};
    for (int k = 0; k < stencil.count; k++) {
        if (!sky_means_read(&skylight->levels[stencil.slots[k]].means, dir, mean)) {
            return false;
        }
        sum = estimate_add(sum, *mean, vec3_splat(stencil.weights[k]));
    }
    sum.value = vec3_max(sum.value, vec3_splat(0.0));
    *mean = (Estimate){sum.value, vec3_add_scaled(sum.error, sum.value, stencil.error)};
    return true;
}

static bool means_at(const void *context, const EnvironmentPoint *const *points, const Vec3 *dirs,
                     int count, Estimate *means)
{
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = mean_at(context, points[i], dirs[i], &means[i]);
    }
    return ok;
}

static void mix_at(const void *context, const EnvironmentPoint *point, SkyMix *mix)
{
    const Skylight *skylight = context;
    const Stencil stencil = levels_at(skylight, point->point);
    /* With no levels, only layers that describe an unlit surface or the ground come here. */
    *mix = (SkyMix){int_max(stencil.count, 1), {skylight->sky.stage->sky}, {0.0}, stencil.error};
    const OpenSky *sky = &skylight->sky;
    const SceneKeys *keys = &sky->stage->scene->keys;
    const bool is_exact = keys->reflections.method != REFLECT_MIPS;
    const double lobe_rad = 2.0 * point->roughness * point->roughness;
    const double blur = is_exact ? sky_map_error(sky, skylight->map_rows, lobe_rad) : 0.0;
    const bool is_drawn = !keys->sky.image && blur <= 0.2 * sky->tolerance;
    mix->relative_error += is_drawn ? blur : 0.0;
    /* A narrow lobe averages away little of a panorama's noise. */
    if (physical_is_sampled(sky->physical) && stencil.count > 0) {
        mix->relative_error += min2(0.08 / lobe_rad, 0.6) *
                               panorama_noise(skylight->levels[stencil.slots[0]].panorama);
    }
    for (int i = 0; i < stencil.count; i++) {
        const Level *level = &skylight->levels[stencil.slots[i]];
        mix->fields[i] = is_drawn ? drawn_field(level) : level->field;
        mix->weights[i] = stencil.weights[i];
    }
}

EnvironmentSky skylight_sky(const Skylight *skylight)
{
    return (EnvironmentSky){.mix = mix_at,
                            .means = means_at,
                            .context = skylight,
                            .mirror = open_sky_source(&skylight->sky)};
}
