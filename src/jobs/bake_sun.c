#include "jobs/bakery.h"

#include "atmosphere/transmittance_table.h"
#include "jobs/render.h"
#include "shadow/cascades.h"

#include <stdlib.h>
#include <string.h>

/* The same air and sun from the camera's place, with nothing in the way. The sun's disc is left
 * out: a panorama samples it badly, and a scene that uses the panorama has its own sun. */
static json_t *panorama_document(const Bakery *bakery, Vec3 eye)
{
    json_t *resolved = bakery->scene->resolved;
    const json_t *image = json_object_get(resolved, "image");
    const SunKeys *sun = bakery->scene->keys.sun;
    const int width = bakery->options.sky_width;
    return json_pack(
        "{s{si si sO* sO* sO*} s{ss so} so* sO sO s{ss}}", "image", "width", width, "height",
        width / 2, "tolerance", json_object_get(image, "tolerance"), "seed",
        json_object_get(image, "seed"), "max_paths", json_object_get(image, "max_paths"), "camera",
        "type", "equirectangular", "position", json_from_vec3(eye), "sun",
        sun ? json_pack("{so so s{si}}", "direction", json_from_vec3(sun->direction), "irradiance",
                        json_from_rgb(sun->irradiance), "shadow", "resolution", 1)
            : NULL,
        "sky", json_object_get(resolved, "sky"), "atmosphere",
        json_object_get(resolved, "atmosphere"), "occlusion", "method", "none");
}

static json_t *bake_panorama(const Bakery *bakery)
{
    Camera camera;
    if (!scene_camera(bakery->scene, bakery->options.frame, &camera, bakery->error)) {
        error_prefix(bakery->error, "the sky is seen from the camera");
        return NULL;
    }
    /* From under the ground, the sky is that of the ground above. */
    const Physical *physical = bakery->frame->air.physical;
    Vec3 eye = camera.eye;
    if (!frame_scene_check_eye(bakery->frame, eye, &(Error){0})) {
        eye = vec3_add_scaled(eye, media_up(physical_media(physical), eye),
                              -media_altitude(physical_media(physical), eye));
    }
    json_t *document = panorama_document(bakery, eye);
    Scene *scene = document
                       ? scene_create(document, bakery->scene->path,
                                      &(Overrides){.files = &bakery->scene->files}, bakery->error)
                       : NULL;
    const refcast_render_options options = {.observer = bakery->options.observer,
                                            .strict = bakery->options.strict};
    Image *image = scene ? render_run(scene, &options, bakery->error) : NULL;
    json_t *entry = !image ? NULL
                           : json_pack("{so ss so}", "image",
                                       bakery_write_image(bakery, image, "sky/panorama.exr"),
                                       "layout", "equirect", "position", json_from_vec3(eye));
    image_destroy(image);
    scene_destroy(scene);
    json_decref(document);
    return entry;
}

json_t *bake_sky(const Bakery *bakery)
{
    const Scene *scene = bakery->scene;
    Rgb color;
    if (scene_has_model(scene, MODEL_PHYSICAL)) {
        return bake_panorama(bakery);
    }
    if (envfilter_is_constant(bakery->frame->sky, &color)) {
        /* An engine needs even a plain sky as a cube, to light surfaces with. */
        const Envmap small = {.projection = ENVMAP_CUBE, .width = 16};
        json_t *entry =
            bakery->style.format == CUBE_NO_FORMAT
                ? json_object()
                : bake_cubes(bakery, "sky", bakery->frame->sky, &small, &(refcast_probe_cost){0});
        entry_set(&entry, "color", json_from_rgb(color));
        return entry;
    }
    const Mat4 world_from_cube = scene_world_from_sky(scene);
    json_t *entry =
        bake_cubes(bakery, "sky", bakery->frame->sky, scene->sky.levels, &(refcast_probe_cost){0});
    entry_set(&entry, "world_from_cube", json_from_mat4(&world_from_cube));
    return entry;
}

json_t *bake_transmittance(const Bakery *bakery)
{
    static const char *const NAMES[] = {
        [TABLE_BRUNETON] = "bruneton", [TABLE_HILLAIRE] = "hillaire"};
    const Physical *physical = bakery->frame->air.physical;
    float *rgb = memory_new((size_t)TABLE_WIDTH * TABLE_HEIGHT, 3 * sizeof *rgb, bakery->error);
    json_t *entry = rgb ? json_object() : NULL;
    for (int layout = 0; entry && layout < COUNT_OF(NAMES); layout++) {
        entry_set(&entry, NAMES[layout],
                  physical_table(physical, layout, TABLE_WIDTH, TABLE_HEIGHT, rgb, bakery->error)
                      ? bakery_write_exr(bakery, rgb, TABLE_WIDTH, TABLE_HEIGHT, "RGB",
                                         "transmittance_%s.exr", NAMES[layout])
                      : NULL);
    }
    free(rgb);
    return entry;
}

static json_t *write_depths(const Bakery *bakery, const DepthMap *map, int index)
{
    float *depths = memory_new((size_t)map->width * map->height, sizeof *depths, bakery->error);
    for (int row = 0; depths && row < map->height; row++) {
        memcpy(depths + (size_t)row * map->width, depth_map_row(map, row),
               map->width * sizeof *depths);
    }
    json_t *path = depths ? bakery_write_exr(bakery, depths, map->width, map->height, "Z",
                                             "shadows/cascade_%d.exr", index)
                          : NULL;
    free(depths);
    return path;
}

static json_t *write_cascades(const Bakery *bakery, const Cascades *cascades)
{
    json_t *entries = json_array();
    for (int i = 0; entries && i < cascades->count; i++) {
        const Cascade *cascade = &cascades->items[i];
        const DepthMap *map = &cascade->map;
        const bool is_shared = i > 0 && map->depths == cascade[-1].map.depths;
        json_t *depth =
            is_shared
                ? json_incref(json_object_get(json_array_get(entries, (size_t)i - 1), "depth"))
                : write_depths(bakery, map, i);
        entry_append(&entries,
                     json_pack("{s[ffff] so so}", "sphere", cascade->centre.x, cascade->centre.y,
                               cascade->centre.z, cascade->radius_m, "world_to_map",
                               json_from_mat4(&cascade->map_from_world), "depth", depth));
    }
    return entries;
}

/* The scene's own `sun.shadow`, with the cascades listed and every choice that was left open made.
 * The depths that are written always grow away from the sun, and hold the slope bias. */
json_t *bake_shadows(const Bakery *bakery)
{
    const Scene *scene = bakery->scene;
    Camera camera;
    if (!scene_camera(scene, bakery->options.frame, &camera, bakery->error)) {
        error_prefix(bakery->error, "the shadow maps follow the camera");
        return NULL;
    }
    Cascades cascades;
    const FrameScene *frame = bakery->frame;
    json_t *entry = NULL;
    if (cascades_place(&cascades, scene, &frame->world, frame->tracer, &camera, false,
                       bakery->error) &&
        cascades_cast(&cascades, scene, &frame->world, bakery->error)) {
        entry = json_copy(json_object_get(json_object_get(scene->resolved, "sun"), "shadow"));
        entry_set(&entry, "cascades", write_cascades(bakery, &cascades));
        entry_set(&entry, "normal_bias", json_real(cascades.normal_bias));
        entry_set(&entry, "slope_bias", json_real(cascades.slope_bias.factor));
        entry_set(&entry, "reversed_z", json_false());
    }
    cascades_release(&cascades);
    return entry;
}
