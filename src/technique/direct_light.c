#include "technique/direct_light.h"

#include "geometry/shaft.h"
#include "material/bsdf_batch.h"
#include "technique/air.h"
#include "technique/engine_surface.h"
#include "technique/lamp_falloff.h"
#include "technique/penumbra.h"
#include "technique/transmission.h"
#include "technique/transport.h"

#include <string.h>

/* The rays that found a surface worth lighting, packed together. */
typedef struct {
    int count;
    int rays[BATCH];
    EnvironmentPoint points[BATCH];
} LitPoints;

void light_environment_point(const ShadingContext *shading, const Batch *batch, int index,
                             EnvironmentPoint *restrict point)
{
    environment_point_make(point, shading->plan->shading, &batch->surfaces[index],
                           vec3_scale(batch->rays[index].dir, -1.0), batch->seeds[index]);
}

/* A light reaches only the side that faces it, whatever passes through the surface. A coat may face
 * it where the base does not. */
static bool faces(const EnvironmentPoint *point, Vec3 to_light)
{
    const Surface *surface = point->surface;
    return vec3_dot(point->irradiance_normal, to_light) > 0.0 ||
           (surface->is_extended && vec3_dot(surface->extensions.coat_normal, to_light) > 0.0);
}

/* Whether the sun's shadow is needed even where the sun would add no light. */
static bool shows_shadow(const ShadingContext *shading, const Batch *batch)
{
    return shading->plan->sun.shades_glow || batch_wants(batch, LAYER_SHADOW) ||
           batch_wants(batch, LAYER_EDGE);
}

/* Shadow rays for some of the lit points. */
typedef struct {
    int count;
    int rays_of[BATCH]; /* which of the batch's rays each belongs to */
    Ray rays[BATCH];
    double lengths[BATCH];
    bool is_occluded[BATCH];
} ShadowRays;

static void add_shadow_ray(ShadowRays *shadow_rays, int ray, Ray towards, double length)
{
    shadow_rays->rays_of[shadow_rays->count] = ray;
    shadow_rays->rays[shadow_rays->count] = towards;
    shadow_rays->lengths[shadow_rays->count++] = length;
}

static void find_sun_shadows(const ShadingContext *shading, const LitPoints *lit, Batch *batch)
{
    const Vec3 sun = shading->plan->sun.direction;
    const bool is_shown = shows_shadow(shading, batch);
    ShadowRays shadow_rays;
    shadow_rays.count = 0;
    for (int k = 0; k < lit->count; k++) {
        const int i = lit->rays[k];
        const Surface *surface = &batch->surfaces[i];
        if (!is_shown && !faces(&lit->points[k], sun)) {
            continue;
        }
        if (shading->shadows.maps_surfaces) {
            const PixelPosition pixel = batch->pixels[i];
            const double turn_rad =
                shading->cascades.kernel.is_dithered
                    ? shadow_kernel_dither_rad(pixel.x, shading->camera.height - pixel.y)
                    : 0.0;
            batch->shadow[i] = cascades_visibility(&shading->cascades, surface->point,
                                                   surface->face_normal, turn_rad);
        } else if (shading->plan->sun.has_penumbra) {
            const Penumbra penumbra = penumbra_at(shading, surface->origin, batch->seeds[i]);
            batch->shadow[i] = penumbra.share;
            batch->surface_error[i] = rgb_splat(penumbra.error);
        } else {
            add_shadow_ray(&shadow_rays, i, (Ray){surface->origin, sun}, INFINITY);
        }
    }
    double shares[BATCH];
    sun_ray_shares(shading, shadow_rays.rays, shadow_rays.count, shares);
    for (int k = 0; k < shadow_rays.count; k++) {
        batch->shadow[shadow_rays.rays_of[k]] = shares[k];
    }
}

static void make_bsdf(const ShadingContext *shading, const EnvironmentPoint *point, Bsdf *bsdf)
{
    bsdf_make(bsdf, shading->environment->shading, point->surface, point->view,
              BSDF_DIFFUSE | BSDF_SPECULAR);
}

/* `bsdfs` is NULL where no lamp needs them. They are then made only for the points in the sun. */
static void add_sun(const ShadingContext *shading, const LitPoints *lit, const Bsdf *bsdfs,
                    Batch *batch)
{
    const Vec3 sun = shading->plan->sun.direction;
    find_sun_shadows(shading, lit, batch);
    int sunlit[BATCH], count = 0;
    Vec3 points[BATCH];
    Rgb shares[BATCH];
    for (int k = 0; k < lit->count; k++) {
        const int i = lit->rays[k];
        if (!faces(&lit->points[k], sun)) {
            batch->surface_error[i] = rgb_splat(0.0);
        } else if (batch->shadow[i] > 0.0 || batch->surface_error[i].r > 0.0) {
            points[count] = lit->points[k].origin;
            shares[count] = rgb_splat(1.0);
            sunlit[count++] = k;
        }
    }
    if (shading->frame->air.media && count > 0) {
        media_sunlight(shading->frame->air.media, points, count, shares);
    }
    for (int n = 0; n < count; n++) {
        const int k = sunlit[n], i = lit->rays[k];
        Bsdf own;
        if (!bsdfs) {
            make_bsdf(shading, &lit->points[k], &own);
        }
        const Rgb irradiance = rgb_mul(shading->plan->sun.irradiance, shares[n]);
        const Rgb reflected =
            rgb_mul(bsdf_evaluate(bsdfs ? &bsdfs[k] : &own, sun, NULL), irradiance);
        batch->surface_radiance[i] =
            rgb_add_scaled(batch->surface_radiance[i], reflected, batch->shadow[i]);
        batch->surface_error[i] = rgb_mul(batch->surface_error[i], reflected);
    }
}

/* What is the same for every lamp. */
typedef struct {
    double points[3][BATCH];
    BsdfBatch bsdfs;
} LampTargets;

/* Sets the factors to the lamp's share at each point. */
SIMD_CLONES static void view_lamp(Lamp lamp, const LampTargets *restrict targets, int count,
                                  BsdfLights *restrict lights, double *restrict distances_m)
{
    for (int k = 0; k < count; k++) {
        const LampView seen = lamp_view(
            &lamp, (Vec3){targets->points[0][k], targets->points[1][k], targets->points[2][k]});
        lights->dirs[0][k] = seen.dir.x;
        lights->dirs[1][k] = seen.dir.y;
        lights->dirs[2][k] = seen.dir.z;
        lights->factors[k] = seen.share;
        distances_m[k] = seen.distance_m;
    }
}

static void add_lamp(const ShadingContext *shading, const Lamp *lamp, const LitPoints *lit,
                     const LampTargets *targets, Batch *batch)
{
    const ShadingKeys *keys = shading->plan->shading;
    BsdfLights lights;
    double distances_m[BATCH], values[3][BATCH];
    view_lamp(*lamp, targets, lit->count, &lights, distances_m);
    for (int k = 0; lamp_falloff_is_engines(keys) && k < lit->count; k++) {
        lights.factors[k] = lamp_view_in_engine(keys, lamp, lit->points[k].point).share;
    }
    bsdf_batch_evaluate(&targets->bsdfs, &lights, values);
    ShadowRays shadow_rays;
    Rgb gains[BATCH];
    shadow_rays.count = 0;
    for (int k = 0; k < lit->count; k++) {
        const Vec3 dir = {lights.dirs[0][k], lights.dirs[1][k], lights.dirs[2][k]};
        const Rgb gain = rgb_mul((Rgb){values[0][k], values[1][k], values[2][k]}, lamp->intensity);
        if (!rgb_is_zero(gain) && faces(&lit->points[k], dir)) {
            gains[shadow_rays.count] = gain;
            shadow_rays.is_occluded[shadow_rays.count] = false;
            add_shadow_ray(&shadow_rays, lit->rays[k], (Ray){lit->points[k].origin, dir},
                           distances_m[k] * LAMP_SHADOW_REACH);
        }
    }
    if (lamp->casts_shadow) {
        shaft_occluded(shading->frame->tracer, shading->roles | ROLE_CASTER, shadow_rays.rays,
                       shadow_rays.lengths, shadow_rays.count, shadow_rays.is_occluded);
    }
    const Media *media = shading->frame->air.media;
    if (media) {
        Rgb through[BATCH];
        media_lamplight(media, shadow_rays.rays, shadow_rays.lengths, shadow_rays.count, through);
        for (int k = 0; k < shadow_rays.count; k++) {
            gains[k] = rgb_mul(gains[k], through[k]);
        }
    }
    for (int k = 0; k < shadow_rays.count; k++) {
        const int i = shadow_rays.rays_of[k];
        batch->surface_radiance[i] =
            rgb_add_scaled(batch->surface_radiance[i], gains[k], !shadow_rays.is_occluded[k]);
    }
}

static void add_lamps(const ShadingContext *shading, const LitPoints *lit, const Bsdf *bsdfs,
                      Batch *batch)
{
    LampTargets targets;
    Box bounds = box_empty();
    for (int k = 0; k < lit->count; k++) {
        bounds = box_grow(bounds, lit->points[k].point);
        for (int axis = 0; axis < 3; axis++) {
            targets.points[axis][k] = vec3_at(lit->points[k].point, axis);
        }
    }
    bsdf_batch_make(&targets.bsdfs, bsdfs, lit->count);
    for (int i = 0; i < shading->frame->lamps.count; i++) {
        const Lamp lamp = lamp_make((const LightKeys *)shading->frame->lamps.items + i);
        if (lamp_reaches(shading->plan->shading, &lamp, bounds)) {
            add_lamp(shading, &lamp, lit, &targets, batch);
        }
    }
}

/* Not inlined, so that its room is off the stack before captures and reflections nest on that. */
__attribute__((noinline)) static void add_sun_and_lamps(const ShadingContext *shading,
                                                        const LitPoints *lit, Batch *batch)
{
    Bsdf bsdfs[BATCH];
    const bool has_lamps = shading->frame->lamps.count > 0;
    for (int k = 0; has_lamps && k < lit->count; k++) {
        make_bsdf(shading, &lit->points[k], &bsdfs[k]);
    }
    if (shading->plan->sun.shines) {
        add_sun(shading, lit, has_lamps ? bsdfs : NULL, batch);
    }
    if (has_lamps) {
        add_lamps(shading, lit, bsdfs, batch);
    }
}

/* A coat reflects the environment as a white metal of its own normal and roughness would. */
__attribute__((noinline)) static void add_coats(const ShadingContext *shading, const LitPoints *lit,
                                                EnvironmentLight *lights)
{
    Surface coats[BATCH];
    EnvironmentPoint points[BATCH];
    EnvironmentLight reflected[BATCH];
    int places[BATCH], count = 0;
    for (int k = 0; k < lit->count; k++) {
        if (lights[k].coat > 0.0) {
            Surface *coat = &coats[count];
            *coat = *lit->points[k].surface;
            coat->base_color = rgb_splat(1.0);
            coat->metallic = coat->specular = 1.0;
            coat->roughness = coat->extensions.coat_roughness;
            coat->normal = coat->extensions.coat_normal;
            coat->is_extended = false;
            environment_point_make(&points[count], shading->plan->shading, coat,
                                   lit->points[k].view, ~lit->points[k].seed);
            places[count++] = k;
        }
    }
    if (count > 0) {
        environment_light(shading->environment, points, count, false, reflected, NULL);
    }
    for (int i = 0; i < count; i++) {
        EnvironmentLight *light = &lights[places[i]];
        light->specular = rgb_add_scaled(light->specular, reflected[i].specular, light->coat);
        light->error = rgb_add_scaled(light->error, reflected[i].error, light->coat);
    }
}

static void find_environment(const ShadingContext *shading, const LitPoints *lit, bool has_layers,
                             EnvironmentLight *lights, float *weights)
{
    if (lit->count > 0) {
        environment_light(shading->environment, lit->points, lit->count, has_layers, lights,
                          weights);
    }
    bool has_coat = false;
    for (int k = 0; k < lit->count; k++) {
        has_coat |= lights[k].coat > 0.0;
    }
    if (has_coat) {
        add_coats(shading, lit, lights);
    }
}

/* Weights come packed like the points. Working from the end, each moves to its ray's place. */
static void unpack_weights(const ShadingContext *shading, const LitPoints *lit, Batch *batch)
{
    const size_t stride = (size_t)shading->plan->probes.count + 1;
    int k = lit->count - 1;
    for (int i = batch->count - 1; i >= 0; i--) {
        float *weights = batch->weights + i * stride;
        if (k >= 0 && lit->rays[k] == i) {
            memmove(weights, batch->weights + k-- * stride, stride * sizeof *weights);
        } else {
            memset(weights, 0, stride * sizeof *weights);
            weights[stride - 1] = 1.0F;
        }
    }
}

/* Direct light with an error of its own, as in a penumbra, leaves none of its tolerance over. */
static void tell_other_light(LitPoints *lit, const Batch *batch)
{
    for (int k = 0; k < lit->count; k++) {
        const int i = lit->rays[k];
        lit->points[k].has_other_light = rgb_is_zero(batch->surface_error[i]);
        lit->points[k].other_light = batch->surface_radiance[i];
    }
}

/* The layer shows the reflection without the light that hides a draft's noise, so it is found
 * again, to its own tolerance. The pixel is the same with the layer as without. */
__attribute__((noinline)) static void redo_specular(const ShadingContext *shading, LitPoints *lit,
                                                    Batch *batch)
{
    EnvironmentLight lights[BATCH];
    for (int k = 0; k < lit->count; k++) {
        lit->points[k].has_other_light = false;
    }
    find_environment(shading, lit, false, lights, NULL);
    for (int k = 0; k < lit->count; k++) {
        batch->lights[lit->rays[k]].specular = lights[k].specular;
    }
}

static void add_environment(const ShadingContext *shading, LitPoints *lit, Batch *batch)
{
    EnvironmentLight lights[BATCH];
    const bool has_layers = (batch->layers & LAYERS_OF_PROBES) != 0;
    float *weights = batch_wants(batch, LAYER_WEIGHTS) ? batch->weights : NULL;
    tell_other_light(lit, batch);
    find_environment(shading, lit, has_layers, lights, weights);
    if (has_layers || batch_wants(batch, LAYER_SPECULAR)) {
        memset(batch->lights, 0, sizeof batch->lights);
        memset(batch->outside, 0, sizeof batch->outside);
        for (int k = 0; k < lit->count; k++) {
            batch->lights[lit->rays[k]] = lights[k];
            batch->outside[lit->rays[k]] = has_layers && lights[k].is_outside;
        }
    }
    for (int k = 0; k < lit->count; k++) {
        const int i = lit->rays[k];
        batch->surface_radiance[i] =
            rgb_add(batch->surface_radiance[i], rgb_add(lights[k].diffuse, lights[k].specular));
        batch->surface_error[i] = rgb_add(batch->surface_error[i], lights[k].error);
    }
    for (int k = 0; k < lit->count; k++) {
        if (!rgb_is_zero(lights[k].transmission)) {
            transmission_add(shading, lit->rays + k, lights + k, lit->count - k, batch);
            break;
        }
    }
    if (batch_wants(batch, LAYER_SPECULAR) && environment_has_draft(shading->environment)) {
        redo_specular(shading, lit, batch);
    }
    if (weights) {
        unpack_weights(shading, lit, batch);
    }
}

static void read_sky(const ShadingContext *shading, Batch *batch)
{
    int rays[BATCH];
    Vec3 dirs[BATCH];
    Rgb radiance[BATCH];
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        if (batch->is_sky[i] && !batch->surfaces[i].is_unlit) {
            rays[count] = i;
            dirs[count++] = batch->rays[i].dir;
        }
    }
    if (count > 0) {
        envfilter_read(shading->frame->sky, dirs, count, radiance);
    }
    for (int k = 0; k < count; k++) {
        batch->surface_radiance[rays[k]] = radiance[k];
    }
}

/* Paths read no probes and need no shadow, so these are found for the layers and the fog alone. */
static void light_by_paths(const ShadingContext *shading, const LitPoints *lit, Batch *batch)
{
    if (shading->plan->sun.shines && shows_shadow(shading, batch)) {
        find_sun_shadows(shading, lit, batch);
    }
    memset(batch->surface_error, 0, sizeof batch->surface_error);
    memset(batch->lights, 0, sizeof batch->lights);
    memset(batch->outside, 0, sizeof batch->outside);
    if (batch_wants(batch, LAYER_WEIGHTS)) {
        unpack_weights(shading, &(LitPoints){0}, batch);
    }
    transport_light(shading, batch);
}

void light_batch(const ShadingContext *shading, Batch *batch)
{
    /* An unlit surface still has a shadow and a lookup, for whatever shows them. */
    const bool takes_unlit = shows_shadow(shading, batch) || (batch->layers & LAYERS_OF_PROBES);
    engine_surfaces_adjust(shading, batch);
    LitPoints lit;
    lit.count = 0;
    for (int i = 0; i < batch->count; i++) {
        const Surface *surface = &batch->surfaces[i];
        batch->shadow[i] = 1.0;
        batch->surface_error[i] = rgb_splat(0.0);
        batch->surface_radiance[i] = surface->is_unlit ? surface->base_color : surface->emission;
        if (!batch->is_sky[i] && (!surface->is_unlit || (surface->part && takes_unlit))) {
            lit.rays[lit.count] = i;
            light_environment_point(shading, batch, i, &lit.points[lit.count++]);
        }
    }
    read_sky(shading, batch);
    if (shading->is_path_traced) {
        light_by_paths(shading, &lit, batch);
        return;
    }
    if (lit.count > 0 && (shading->plan->sun.shines || shading->frame->lamps.count > 0)) {
        add_sun_and_lamps(shading, &lit, batch);
    }
    add_environment(shading, &lit, batch);
}
