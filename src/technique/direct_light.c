#include "technique/direct_light.h"

#include "material/bsdf.h"
#include "technique/air.h"
#include "technique/engine_surface.h"
#include "technique/lamplight.h"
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

/* Whether the sun's shadow is needed even where the sun would add no light. */
static bool shows_shadow(const ShadingContext *shading, const Batch *batch)
{
    return shading->plan->sun.shades_glow || batch_wants(batch, LAYER_SHADOW) ||
           batch_wants(batch, LAYER_EDGE);
}

static void find_sun_shadows(const ShadingContext *shading, const LitPoints *lit, Batch *batch)
{
    const Vec3 sun = shading->plan->sun.direction;
    const bool is_shown = shows_shadow(shading, batch);
    Ray rays[BATCH];
    int places[BATCH], count = 0;
    for (int k = 0; k < lit->count; k++) {
        const int i = lit->rays[k];
        const Surface *surface = &batch->surfaces[i];
        if (!is_shown && !environment_point_faces(&lit->points[k], sun)) {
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
            rays[count] = (Ray){surface->origin, sun};
            places[count++] = i;
        }
    }
    double shares[BATCH];
    if (count > 0) {
        sun_ray_shares(shading, rays, count, shares);
    }
    for (int k = 0; k < count; k++) {
        batch->shadow[places[k]] = shares[k];
    }
}

/* Not inlined, so that its room is off the stack before captures and reflections nest on that. */
__attribute__((noinline)) static void add_sun(const ShadingContext *shading, const LitPoints *lit,
                                              Batch *batch)
{
    const Vec3 sun = shading->plan->sun.direction;
    find_sun_shadows(shading, lit, batch);
    int sunlit[BATCH], count = 0;
    Vec3 points[BATCH];
    Rgb shares[BATCH];
    for (int k = 0; k < lit->count; k++) {
        const int i = lit->rays[k];
        if (!environment_point_faces(&lit->points[k], sun)) {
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
        Bsdf bsdf;
        bsdf_make(&bsdf, shading->environment->shading, lit->points[k].surface, lit->points[k].view,
                  BSDF_DIFFUSE | BSDF_SPECULAR);
        const Rgb irradiance = rgb_mul(shading->plan->sun.irradiance, shares[n]);
        const Rgb reflected = rgb_mul(bsdf_evaluate(&bsdf, sun, NULL), irradiance);
        batch->surface_radiance[i] =
            rgb_add_scaled(batch->surface_radiance[i], reflected, batch->shadow[i]);
        batch->surface_error[i] = rgb_mul(batch->surface_error[i], reflected);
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

/* A black environment still has its layers, and the scene still shows through glass. */
static bool needs_environment(const ShadingContext *shading, const LitPoints *lit,
                              const Batch *batch)
{
    bool is_needed = !shading->environment || !environment_is_black(shading->environment) ||
                     (batch->layers & (LAYERS_OF_PROBES | LAYER_BIT(LAYER_SPECULAR)));
    for (int k = 0; !is_needed && k < lit->count; k++) {
        const Surface *surface = lit->points[k].surface;
        is_needed = surface->is_extended && surface->extensions.transmission > 0.0;
    }
    return is_needed;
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
    if (batch_wants(batch, LAYER_SPECULAR) && lit->count > 0 &&
        environment_has_draft(shading->environment)) {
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
    if (lit.count > 0 && shading->plan->sun.shines) {
        add_sun(shading, &lit, batch);
    }
    if (lit.count > 0 && shading->frame->lamps.count > 0) {
        lamplight_add(shading, lit.points, lit.rays, lit.count, batch->surface_radiance);
    }
    if (needs_environment(shading, &lit, batch)) {
        add_environment(shading, &lit, batch);
    }
}
