#include "render/resolve.h"

#include "technique/air.h"

#include <limits.h>

static const ReflectionPlan REFLECTION_PLANS[] = {
    [REFLECT_SPLIT_SUM] = {.is_split = true},
    [REFLECT_MIPS] = {.is_split = true, .reads_mips = true},
    [REFLECT_LOBE] = {0},
    [REFLECT_TRACED] = {.is_traced = true},
};

static const FogModel *const FOG_MODELS[] = {
    [MODEL_ARTISTIC] = &ARTISTIC_FOG,
    [MODEL_PHYSICAL] = &PHYSICAL_FOG,
    [MODEL_FOG] = &ENGINE_FOG,
};

/* An error of `tolerance` takes (ESTIMATE_STANDARD_ERRORS/tolerance)² paths for each unit of their
 * relative variance. By default there are paths for about 40 units. */
#define DEFAULT_PATHS 400.0

static PathPlan resolve_paths(const Scene *scene)
{
    const SceneKeys *keys = &scene->keys;
    const int orders =
        scene_has_model(scene, MODEL_PHYSICAL) ? keys->atmosphere->physical.orders : 1;
    const double tolerance = scene_path_tolerance(scene);
    return (PathPlan){
        .is_whole = keys->transport.method == TRANSPORT_PATH,
        .bounces = keys->transport.bounces < 0 ? INT_MAX : keys->transport.bounces,
        .orders = orders < 0 ? INT_MAX : orders,
        .shading = &keys->shading,
        .max_paths = keys->image.max_paths > 0 ? keys->image.max_paths
                                               : DEFAULT_PATHS / (tolerance * tolerance),
        .lowest_order =
            scene_has_model(scene, MODEL_PHYSICAL) ? keys->atmosphere->physical.lowest_order : 1,
        .seed = (uint64_t)keys->image.seed,
        .at_centres = keys->image.samples == 1,
    };
}

static ErrorBudget resolve_budget(const Scene *scene, ReflectionPlan reflections, PathPlan paths,
                                  SunPlan sun)
{
    const SceneKeys *keys = &scene->keys;
    bool is_sampled = !reflections.is_split || sun.has_penumbra;
    for (int i = 0; i < keys->probes.count; i++) {
        is_sampled |= probe_keys_is_averaged((const ProbeKeys *)keys->probes.items + i);
    }
    const double of_paths = scene_path_tolerance(scene);
    const bool has_paths = path_plan_is_used(&paths);
    /* Beside paths, a quadrature leaves them most of the tolerance. */
    return (ErrorBudget){min2(scene_tolerance(scene, false), has_paths ? 0.1 * of_paths : INFINITY),
                         scene_tolerance(scene, true), of_paths,
                         has_paths ? of_paths : scene_tolerance(scene, is_sampled)};
}

/* Paths have no use for shadow maps. */
static OcclusionMethod resolve_occlusion(const SceneKeys *keys)
{
    return keys->transport.method == TRANSPORT_PATH && keys->occlusion.method != OCCLUSION_NONE
               ? OCCLUSION_TRACED
               : keys->occlusion.method;
}

static SunPlan resolve_sun(const Scene *scene)
{
    const SunKeys *sun = scene->keys.sun;
    const SunGlowKeys *glow =
        scene_has_model(scene, MODEL_FOG) ? scene->keys.atmosphere->fog.sun_glow : NULL;
    return (SunPlan){sun != NULL,
                     scene_sun_direction(scene),
                     sun ? sun->irradiance : rgb_splat(0.0),
                     sun ? sun->angular_radius_deg * RAD_PER_DEG : 0.0,
                     sun,
                     sun && sun->angular_radius_deg > 0.0 &&
                         resolve_occlusion(&scene->keys) == OCCLUSION_TRACED,
                     sun && glow && glow->is_shadowed};
}

static SkyPlan resolve_sky(const Scene *scene)
{
    const SkyKeys *sky = &scene->keys.sky;
    return (SkyPlan){
        sky->image ? &scene->sky : NULL,
        rgb_scale(sky->image ? sky->tint : rgb_mul(sky->tint, sky->color), sky->intensity),
        scene_world_from_sky(scene)};
}

/* In clear air or plain fog, only the camera's `occlusion` layer shows the shadows in the air. No
 * cascade covers a reflection's rays, so theirs are traced. */
static ShadowPlan resolve_shadows(const SceneKeys *keys, const FogModel *fog, Viewer viewer,
                                  bool is_shown)
{
    const bool is_camera = viewer == VIEWER_CAMERA;
    const OcclusionMethod asked = resolve_occlusion(keys);
    const OcclusionMethod method =
        !keys->sun || asked == OCCLUSION_NONE || !(is_camera || fog->shows_shadows) ? OCCLUSION_NONE
        : viewer == VIEWER_REFLECTION ? OCCLUSION_TRACED
                                      : asked;
    const bool maps_surfaces = is_camera && keys->sun && asked != OCCLUSION_TRACED &&
                               keys->transport.method != TRANSPORT_PATH;
    return (ShadowPlan){
        .occlusion = method,
        .maps_surfaces = maps_surfaces,
        .casts_maps = maps_surfaces || method == OCCLUSION_EXACT || method == OCCLUSION_MARCHED,
        .has_march_buffer = is_camera && is_shown && method == OCCLUSION_MARCHED && !fog->is_medium,
    };
}

static double resolve_sky_depth(const SceneKeys *keys)
{
    const double distance = keys->sun ? keys->sun->shadow.distance_m : NAN;
    return !isnan(keys->occlusion.sky_depth_m) ? keys->occlusion.sky_depth_m
           : isnan(distance)                   ? NAN
                                               : max2(distance - 1.0, 0.5 * distance);
}

static bool objects_move(List objects, List volumes)
{
    bool moves = false;
    for (int i = 0; i < volumes.count; i++) {
        moves |= ((const FogVolumeKeys *)volumes.items)[i].path.count > 0;
    }
    for (int i = 0; i < objects.count; i++) {
        const ObjectKeys *object = (const ObjectKeys *)objects.items + i;
        moves |= object->path.count > 0 || object->animation;
    }
    return moves;
}

RenderPlan resolve_plan(const Scene *scene, LayerSet layers)
{
    const SceneKeys *keys = &scene->keys;
    const ReflectionPlan reflections = REFLECTION_PLANS[keys->reflections.method];
    const FogModel *fog = keys->atmosphere ? FOG_MODELS[keys->atmosphere->model] : &CLEAR_AIR;
    const bool is_shown = fog->shows_shadows || (layers & LAYER_BIT(LAYER_OCCLUSION));
    const ShadowPlan camera = resolve_shadows(keys, fog, VIEWER_CAMERA, is_shown);
    const ShadowPlan reflection = resolve_shadows(keys, fog, VIEWER_REFLECTION, is_shown);
    const PathPlan paths = resolve_paths(scene);
    const bool shades_air = resolve_occlusion(keys) != OCCLUSION_NONE;
    const double queries = (double)keys->image.width * keys->image.height * keys->image.samples;
    return (RenderPlan){
        .scene = scene,
        .budget = resolve_budget(scene, reflections, paths, resolve_sun(scene)),
        .paths = paths,
        .queries = queries,
        .rays = keys->probes.count > 0 || reflections.is_traced || fog->is_medium || paths.is_whole
                    ? INFINITY
                    : queries * (1 + keys->lights.count + !camera.maps_surfaces),
        .objects_move = objects_move(keys->objects, keys->volumes),

        .texture_anisotropy = paths.is_whole ? 0 : keys->shading.texture_anisotropy,
        .replay = keys->replay ? &scene->replay : NULL,
        .sun = resolve_sun(scene),
        .sky = resolve_sky(scene),
        .volumes = keys->volumes,
        .probes = keys->probes,
        .shading = &keys->shading,
        .probe_rules = &keys->reflections,
        .reflections = reflections,
        .inner_reflections = {.is_split = true, .reads_mips = reflections.reads_mips},
        .drafts_captures = reflections.is_split && !reflections.reads_mips,
        .fog = fog,
        .atmosphere = keys->atmosphere,
        .shadows = {camera, resolve_shadows(keys, fog, VIEWER_CAPTURE, is_shown), reflection},
        .shades_air = shades_air,
        .needs_casters =
            (fog->is_medium && shades_air && keys->lights.count > 0) ||
            (is_shown && camera.occlusion == OCCLUSION_TRACED) ||
            ((reflections.is_traced || paths.is_whole) && reflection.occlusion == OCCLUSION_TRACED),
        .march = &keys->occlusion,
        .shades_sky = keys->occlusion.sky || (paths.is_whole && fog->is_medium),
        .sky_depth_m = resolve_sky_depth(keys),
    };
}

RenderPlan resolve_pass(const Scene *scene, LayerSet layers, int index, double slack, ErrorMix mix)
{
    RenderPlan plan = resolve_plan(scene, layers);
    const ErrorBudget whole = plan.budget;
    const double scale = 1.0 + slack, tighter = min2(scale, 1.0);
    plan.budget =
        (ErrorBudget){whole.quadrature * tighter, whole.sampled * tighter, whole.paths * scale,
                      whole.pixel * (path_plan_is_used(&plan.paths) ? scale : tighter)};
    plan.paths.seed += (uint64_t)index << 24;
    plan.paths.mix = mix;
    return plan;
}

RenderPlan resolve_bake(const Scene *scene)
{
    RenderPlan plan = resolve_plan(scene, LAYER_BIT(LAYER_RGB));
    plan.reflections = plan.inner_reflections;
    plan.drafts_captures = false;
    plan.paths.is_whole = false;
    return plan;
}
