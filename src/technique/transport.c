#include "technique/transport.h"

#include "path/patches.h"
#include "technique/air.h"
#include "technique/blending.h"

#include <limits.h>
#include <stdlib.h>

/* With no objects, radiance is resolved down to this share of the sun's irradiance: a sky at dusk.
 */
#define OPEN_AIR_FLOOR 1e-6

/* A tile may take minutes, so threads that have run out of tiles take parts of it. */
enum { RAY_TASKS = 32 };

/* An engine's own shading may gain energy, and its higher orders would then have no limit. */
static const ShadingKeys CONSERVING = {
    .direct = {.scattering = SCATTERING_KULLA_CONTY, .coupling = COUPLING_ALBEDO},
    .fold_at_face = true};

struct ViewerTransport {
    Integrator integrator;
    ShadingContext reflection; /* shades the fog and the cards in reflections, outside media */
};

static IntegratorDef open_air_def(const FrameTransport *transport, const FrameScene *frame)
{
    const PathPlan *plan = &frame->plan->paths;
    const double sun = rgb_largest(frame->plan->sun.irradiance);
    return (IntegratorDef){
        .scene = {.lights = transport->lights,
                  .shading = {&CONSERVING, transport->albedos},
                  .media =
                      frame->air.media ? physical_media(physical_sky(frame->air.physical)) : NULL,
                  .most_events = plan->orders,
                  .most_scatterings = plan->orders},
        .budget = {frame->plan->budget.paths,
                   sun > 0.0 ? min2(OPEN_AIR_FLOOR * sun, ESTIMATE_FLOOR) : ESTIMATE_FLOOR,
                   plan->max_paths, .seed = plan->seed},
    };
}

bool transport_open_frame(FrameTransport *transport, const FrameScene *frame, Error *error)
{
    const RenderPlan *plan = frame->plan;
    if (!path_plan_is_used(&plan->paths) && !plan->reflections.is_traced) {
        return true;
    }
    const LightsDef def = {plan->sun.keys, frame->lamps, frame->sky, &frame->world};
    transport->lights = lights_create(&def, error);
    transport->albedos = transport->lights ? albedo_tables_create(error) : NULL;
    const IntegratorDef open_air = open_air_def(transport, frame);
    return transport->albedos && integrator_open(&transport->open_air, &open_air, error);
}

void transport_close_frame(FrameTransport *transport)
{
    integrator_close(&transport->open_air);
    lights_destroy(transport->lights);
    free(transport->albedos);
}

/* The stream depends on the ray alone, not on which table or thread asks for it, nor on its last
 * bits, which differ between processors. */
static uint64_t seed_of(Ray ray)
{
    uint64_t seed = 0;
    for (int axis = 0; axis < 3; axis++) {
        seed = random_seed(seed, (uint64_t)llrint(vec3_at(ray.origin, axis) * 0x1p10));
        seed = random_seed(seed, (uint64_t)llrint(vec3_at(ray.dir, axis) * 0x1p24));
    }
    return seed;
}

static void add_in_open_air(const void *context, const PhysicalRays *rays, Scattering *results)
{
    const FrameScene *frame = context;
    const Lights *lights = frame->transport.lights;
    for (int i = 0; (lights->has_sky || frame->plan->sun.shines) && i < rays->count; i++) {
        Scattering *result = &results[i];
        const Rgb behind = rays->behind ? rays->behind[i] : rgb_splat(0.0);
        const PathQuery query = {
            .ray = rays->rays[i],
            .length_m = rays->lengths[i],
            .transmittance = result->transmittance,
            .known = {rgb_add(rgb_mul(behind, result->transmittance), result->inscatter),
                      result->error},
            .fixed_paths = rays->table_paths,
            .seed = seed_of(rays->rays[i]),
        };
        const PathLight light = integrator_estimate(&frame->transport.open_air, &query);
        result->inscatter = rgb_add(result->inscatter, light.scattered);
        result->error = rgb_add(result->error, light.noise);
    }
}

HigherOrders transport_open_air(const FrameScene *frame)
{
    return (HigherOrders){add_in_open_air, frame};
}

bool transport_find_patches(const FrameScene *frame, SamplingTargets *targets, Error *error)
{
    PathScene scene = open_air_def(&frame->transport, frame).scene;
    scene.tracer = frame->tracer;
    scene.shades_media = true;
    return patches_find(targets, &scene, &frame->camera, frame->plan->paths.at_centres, error);
}

static void apply_fog(const void *context, const Ray *rays, const Hit *hits,
                      const Surface *surfaces, int count, Rgb *transmittance, Rgb *added)
{
    const ShadingContext *shading = context;
    Batch batch;
    batch.count = count;
    batch.layers = LAYER_BIT(LAYER_RGB);
    for (int i = 0; i < count; i++) {
        batch.rays[i] = rays[i];
        batch.hits[i] = hits[i];
        batch.depth[i] = hits[i].distance;
        batch.is_sky[i] = isinf(hits[i].distance);
        batch.surfaces[i] = batch.is_sky[i] ? (Surface){0} : surfaces[i];
        batch.seeds[i] = 0;
        batch.shadow[i] = 1.0;
        batch.surface_radiance[i] = batch.surface_error[i] = rgb_splat(0.0);
    }
    shading->plan->fog->apply(shading, &batch);
    blending_apply_cards(shading, &batch);
    for (int i = 0; i < count; i++) {
        transmittance[i] = rgb_scale(batch.transmittance[i], batch.uncovered[i]);
        added[i] = batch.radiance[i];
    }
}

static bool open_viewer(ViewerTransport *transport, const ShadingContext *shading, Error *error)
{
    const FrameScene *frame = shading->frame;
    const RenderPlan *plan = shading->plan;
    const bool is_whole = shading->is_path_traced;
    IntegratorDef def = open_air_def(&frame->transport, frame);
    def.scene.media = frame->air.media;
    def.scene.tracer = frame->tracer;
    def.scene.roles = shading->roles;
    def.scene.shades_media = plan->shades_air;
    def.scene.fewest_events = plan->paths.lowest_order;
    def.lights_surfaces = is_whole && !plan->replay;
    def.camera = &shading->camera;
    def.at_centres = plan->paths.at_centres;
    def.shortage = frame->shortage;
    def.budget.floor = frame->world.part_count > 0 ? ESTIMATE_FLOOR : def.budget.floor;
    if (shading->viewer == VIEWER_CAMERA) {
        def.budget.mix = plan->paths.mix;
    }
    if (is_whole) {
        def.scene.shading.keys = plan->paths.shading;
        def.scene.most_events = plan->paths.bounces;
        def.scene.dims_first_order = frame->world.has_blending;
    }
    if (is_whole && (plan->atmosphere || frame->world.card_count > 0) && !plan->fog->is_medium) {
        const ShadingSetup setup = {frame, VIEWER_REFLECTION,
                                    .camera = camera_all_round(frame->camera.eye)};
        def.scene.veil = (ViewEffect){apply_fog, &transport->reflection};
        if (!shading_open(&transport->reflection, &setup, error)) {
            return false;
        }
    }
    return integrator_open(&transport->integrator, &def, error);
}

ViewerTransport *transport_create(const ShadingContext *shading, Error *error)
{
    static const Observer silent = {0};
    const Step step = step_begin(
        shading->viewer == VIEWER_CAMERA ? shading->frame->observer : &silent, "pilot", 1);
    ViewerTransport *transport = memory_new(1, sizeof *transport, error);
    if (transport && !(open_viewer(transport, shading, error) && step_end(&step, error))) {
        transport_destroy(transport);
        return NULL;
    }
    return transport;
}

void transport_destroy(ViewerTransport *transport)
{
    if (transport) {
        integrator_close(&transport->integrator);
        shading_close(&transport->reflection);
        free(transport);
    }
}

/* The paths of the index-th ray, with `known` as the eye gets it. Adds the surface's own light to
 * the batch. */
static PathLight follow(const ShadingContext *shading, Batch *batch, int index, PathQuery query)
{
    const Surface *surface = &batch->surfaces[index];
    query.ray = batch->rays[index];
    query.surface = batch->is_sky[index] || surface->is_unlit ? NULL : surface;
    query.seed = batch->seeds[index];
    query.wants_parts = (batch->layers & LAYERS_OF_COMPONENTS) ||
                        (shading->is_path_traced && batch_wants(batch, LAYER_SPECULAR));
    if (shading->viewer == VIEWER_CAMERA) {
        Step *step = batch->pixels[index].step;
        if (batch->pixels[index].is_unwanted || (step && !step_goes_on(step))) {
            return (PathLight){0};
        }
        query.pixel_sum = batch->pixels[index].sum;
    }
    const Integrator *integrator = &shading->transport->integrator;
    if (shading->is_path_traced) {
        query.absorption_per_m = path_scene_absorption_at(&integrator->scene, query.ray.origin);
    }
    const PathLight light = integrator_estimate(integrator, &query);
    if (shading->is_path_traced) {
        batch->surface_radiance[index] = rgb_add(batch->surface_radiance[index], light.reflected);
        batch->lights[index].specular = light.specular;
    }
    const double noise = rgb_largest(light.noise);
    batch->noise_share[index] =
        noise > 0.0 ? noise / (noise + rgb_largest(query.known.error)) : 0.0;
    return light;
}

void transport_light(const ShadingContext *shading, Batch *batch)
{
    const Integrator *integrator = &shading->transport->integrator;
    for (int i = 0; i < batch->count; i++) {
        const Rgb per_m = path_scene_absorption_at(&integrator->scene, batch->rays[i].origin);
        batch->surface_radiance[i] =
            rgb_mul(batch->surface_radiance[i], surface_absorb(per_m, batch->hits[i].distance));
    }
    if (shading->plan->fog->is_medium) {
        return;
    }
#pragma omp taskloop num_tasks(RAY_TASKS) if (shading->viewer == VIEWER_CAMERA)
    for (size_t i = 0; i < (size_t)batch->count; i++) {
        Rgb *radiance = &batch->surface_radiance[i];
        if (batch->is_sky[i] && !batch->surfaces[i].is_unlit) {
            *radiance = rgb_add(*radiance,
                                sun_evaluate(&integrator->scene.lights->sun, batch->rays[i].dir));
        }
        const double length = batch->hits[i].distance;
        *radiance = rgb_add(*radiance, integrator_see_lamps(integrator, batch->rays[i], length));
        const PathQuery query = {
            .length_m = length, .transmittance = rgb_splat(1.0), .known.value = *radiance};
        batch->surface_error[i] = follow(shading, batch, (int)i, query).noise;
    }
}

void transport_scatter(const ShadingContext *shading, const double *lengths, Batch *batch)
{
#pragma omp taskloop num_tasks(RAY_TASKS) if (shading->viewer == VIEWER_CAMERA)
    for (size_t i = 0; i < (size_t)batch->count; i++) {
        const Rgb lamps =
            shading->is_path_traced
                ? integrator_see_lamps(&shading->transport->integrator, batch->rays[i], lengths[i])
                : rgb_splat(0.0);
        const PathQuery query = {.length_m = lengths[i],
                                 .transmittance = batch->transmittance[i],
                                 .known = {rgb_add(batch->radiance[i], lamps), batch->error[i]}};
        const PathLight light = follow(shading, batch, (int)i, query);
        batch->inscatter[i] = rgb_add(batch->inscatter[i], rgb_add(light.scattered, lamps));
        for (int k = 0; k < MEDIUM_COUNT; k++) {
            batch->components[i][k] = rgb_add(batch->components[i][k], light.components[k]);
        }
        batch->radiance[i] = rgb_add(rgb_mul(batch->surface_radiance[i], batch->transmittance[i]),
                                     batch->inscatter[i]);
        batch->error[i] = rgb_add(batch->error[i], light.noise);
    }
}
