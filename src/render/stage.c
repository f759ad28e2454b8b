#include "render/stage.h"

#include "render/air.h"

static bool open_sky(Stage *stage, Error *error)
{
    const Scene *scene = stage->scene;
    const SkyKeys *keys = &scene->keys.sky;
    FieldOptions options = field_default_options();
    options.tint =
        vec3_scale(keys->image ? keys->tint : vec3_mul(keys->tint, keys->color), keys->intensity);
    options.world_from_map = scene_world_from_sky(scene);
    options.chain = keys->image ? &scene->sky : NULL;
    options.tolerance = scene_tolerance(scene, false);
    options.queries = stage_queries(stage);
    options.rules = &scene->keys.reflections;
    stage->sky = field_create(&options, error);
    return stage->sky != NULL;
}

static bool traces_occlusion(const SceneKeys *keys, bool wants_occlusion)
{
    if (!keys->sun || keys->occlusion.method == OCCLUSION_NONE) {
        return false;
    }
    return (keys->occlusion.method == OCCLUSION_TRACED && (keys->atmosphere || wants_occlusion)) ||
           (keys->reflections.method == REFLECT_TRACED && keys->atmosphere);
}

/* Infinite where captures, lobes or light paths make it many times the pixels. */
static double expected_rays(const Stage *stage)
{
    const SceneKeys *keys = &stage->scene->keys;
    if (keys->probes.count > 0 || keys->reflections.method == REFLECT_TRACED ||
        scene_has_model(stage->scene, MODEL_PHYSICAL)) {
        return INFINITY;
    }
    return stage_queries(stage) *
           (1 + keys->lights.count + (keys->occlusion.method == OCCLUSION_TRACED));
}

bool stage_open(Stage *stage, const Scene *scene, int frame, bool wants_occlusion,
                const Observer *observer, Error *error)
{
    *stage = (Stage){
        .scene = scene, .observer = observer, .frame = frame, .sun = scene_sun_direction(scene)};
    const Step step = step_begin(observer, "geometry", 1);
    if (!scene_camera(scene, frame, &stage->camera, error) ||
        !world_build(&stage->world, scene, frame, error)) {
        return false;
    }
    stage->tracer = tracer_create(&stage->world, stage->camera.eye, expected_rays(stage), error);
    if (!stage->tracer ||
        (traces_occlusion(&scene->keys, wants_occlusion) &&
         !casters_build(&stage->casters, &stage->world, stage->sun, error)) ||
        !step_end(&step, error) || !open_sky(stage, error)) {
        return false;
    }
    stage->air = scene->keys.atmosphere ? air_create(stage, error) : NULL;
    return stage->air || !scene->keys.atmosphere;
}

void stage_close(Stage *stage)
{
    air_destroy(stage->air);
    field_destroy(stage->sky);
    casters_release(&stage->casters);
    tracer_destroy(stage->tracer);
    world_release(&stage->world);
}
