#include "jobs/explain.h"

#include "jobs/render.h"
#include "render/exposure.h"
#include "render/film.h"
#include "technique/air.h"
#include "technique/blending.h"
#include "technique/direct_light.h"
#include "technique/shade.h"
#include "technique/sun_visibility.h"

#include <stdlib.h>

static void put_rgb(json_t *object, const char *key, Rgb value)
{
    json_object_set_new(object, key, json_from_rgb(value));
}

static void put_vec3(json_t *object, const char *key, Vec3 value)
{
    json_object_set_new(object, key, json_from_vec3(value));
}

static void put_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_from_number(value));
}

static json_t *put_object(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static void put_part(json_t *out, const Scene *scene, const Part *part)
{
    json_object_set_new(out, "object",
                        json_integer(part->object - (const ObjectKeys *)scene->keys.objects.items));
    json_object_set_new(out, "name", json_string(part->object->name));
}

static void explain_hit(json_t *out, const Scene *scene, const Batch *batch)
{
    const Surface *surface = batch->surfaces;
    const Part *part = surface->part;
    put_number(out, "distance", batch->hits->distance);
    put_number(out, "depth", batch->depth[0]);
    put_vec3(out, "position", surface->point);
    if (scene->keys.replay) {
        return;
    }
    put_vec3(out, "normal", surface->normal);
    put_vec3(out, "face_normal", surface->face_normal);
    if (part) {
        put_part(out, scene, part);
    }
    if (part && part->piece->mesh) {
        const Hit *hit = batch->hits;
        json_object_set_new(out, "triangle", json_integer(hit->triangle));
        put_vec3(out, "barycentric", (Vec3){1.0 - hit->u - hit->v, hit->u, hit->v});
        if (part->piece->mesh->uvs[0]) {
            const Uv uv = part_slot_uv(part, SLOT_BASE_COLOR, hit->triangle, hit->u, hit->v);
            json_object_set_new(out, "uv", json_pack("[ff]", uv.u, uv.v));
        }
    }
    json_object_set_new(out, "material",
                        json_pack("{so sf sf sf so sb}", "base_color",
                                  json_from_rgb(surface->base_color), "metallic", surface->metallic,
                                  "roughness", surface->roughness, "specular", surface->specular,
                                  "emission", json_from_rgb(surface->emission), "unlit",
                                  surface->is_unlit));
}

static void explain_shadow(json_t *out, const ShadingContext *shading, const Batch *batch)
{
    put_number(out, "visibility", batch->shadow[0]);
    const Surface *surface = batch->surfaces;
    const Cascade *cascade =
        shading->shadows.maps_surfaces ? cascades_find(&shading->cascades, surface->point) : NULL;
    if (cascade) {
        const Vec3 place =
            cascades_place_point(&shading->cascades, cascade, surface->point, surface->face_normal);
        const DepthMap *map = &cascade->map;
        json_object_set_new(out, "cascade", json_integer(cascade - shading->cascades.items));
        json_object_set_new(out, "texel", json_pack("[ff]", place.x, place.y));
        put_number(out, "z", place.z);
        put_number(out, "map_depth",
                   depth_map_at(map, (int)clamp(place.x, 0.0, map->width),
                                (int)clamp(place.y, 0.0, map->height)));
    }
}

static json_t *explain_share(const Environment *environment, const EnvironmentShare *share)
{
    static const char *const FACES[6] = {"+X", "-X", "+Y", "-Y", "+Z", "-Z"};
    const bool is_probe = share->probe >= 0;
    json_t *out = json_pack("{ss sf}", "name",
                            is_probe ? environment->probes->probes[share->probe].name : "sky",
                            "weight", share->weight);
    if (share->lookup.is_corrected) {
        put_vec3(out, "proxy_hit", share->lookup.hit);
    }
    if (is_probe) {
        json_object_set_new(out, "outside", json_boolean(share->lookup.is_outside));
    }
    put_vec3(out, "lookup", share->lookup.dir);
    if (share->has_texel && is_probe) {
        json_object_set_new(out, "face", json_string(FACES[share->texel.face]));
    }
    if (share->has_texel) {
        json_object_set_new(out, "texel",
                            json_pack("[ff]", share->texel.x + 0.5, share->texel.y + 0.5));
    }
    put_number(out, "roughness", share->lookup.roughness);
    put_number(out, "mip_level", share->mip_level);
    put_rgb(out, "unfiltered", share->mirror);
    put_rgb(out, "filtered", share->filtered.value);
    put_rgb(out, "irradiance_over_pi", share->mean.value);
    return out;
}

static bool explain_environment(json_t *out, const ShadingContext *shading, const Batch *batch,
                                Error *error)
{
    EnvironmentPoint point;
    light_environment_point(shading, batch, 0, &point);
    EnvironmentDetail detail;
    if (!environment_explain(shading->environment, &point, &detail, error)) {
        return false;
    }
    put_vec3(out, "reflected", detail.reflected);
    json_object_set_new(out, "dfg", json_pack("[ff]", detail.dfg.a, detail.dfg.b));
    json_t *shares = json_array();
    for (int i = 0; i < detail.count; i++) {
        json_array_append_new(shares, explain_share(shading->environment, &detail.shares[i]));
    }
    free(detail.shares);
    json_object_set_new(out, "probes", shares);
    put_rgb(out, "diffuse", batch->lights->diffuse);
    put_rgb(out, "specular", batch->lights->specular);
    return true;
}

static void explain_occlusion(json_t *out, const ShadingContext *shading, const Batch *batch)
{
    const bool is_endless = batch->is_sky[0] && shading->plan->fog->is_medium;
    SunVisibility lines;
    sun_visibility_find(shading, batch, is_endless, &lines);
    const double length = is_endless ? INFINITY : lines.lengths[0];
    json_t *segments = json_array();
    for (int i = 0; i < lines.visibility->count && lines.visibility->segments[i].start < length;
         i++) {
        const Segment *segment = &lines.visibility->segments[i];
        json_array_append_new(segments,
                              json_pack("{sf so s[fff]}", "start", segment->start, "end",
                                        json_from_number(min2(segment->end, length)), "visibility",
                                        segment->c0, segment->c1, segment->c2));
    }
    /* The batch has this sum too, but with the digits of a float. */
    const bool is_sum = !shading->plan->fog->is_medium && !shading->marched;
    put_number(out, "lit_fraction",
               is_sum ? visibility_fraction(*lines.visibility, length, batch->is_sky[0])
                      : batch->lit_fraction[0]);
    sun_visibility_release(&lines);
    put_number(out, "length", length);
    json_object_set_new(out, "segments", segments);
}

typedef struct {
    const Scene *scene;
    json_t *clouds, *surfaces;
} BlendRecord;

static void explain_layer(void *user, const Batch *layers, int index, double alpha)
{
    const BlendRecord *record = user;
    json_t *out = json_object();
    put_part(out, record->scene, layers->surfaces[index].part);
    put_number(out, "distance", layers->hits[index].distance);
    put_number(out, "alpha", alpha);
    put_rgb(out, "color", layers->surface_radiance[index]);
    put_rgb(out, "radiance", layers->radiance[index]);
    const bool is_card = layers->surfaces[index].part->object->shape == SHAPE_CLOUD;
    json_array_append_new(is_card ? record->clouds : record->surfaces, out);
}

/* Blends the layers again to hear of them, which spoils the batch's radiance and error. */
static void explain_blending(json_t *out, const ShadingContext *shading, Batch *batch)
{
    BlendRecord record = {shading->plan->scene, json_array(), json_array()};
    blending_apply(shading, batch, &(BlendListener){explain_layer, &record});
    json_object_set_new(out, "clouds", record.clouds);
    json_object_set_new(out, "blended", record.surfaces);
}

static bool explain_centre(json_t *out, const CameraPass *pass, Batch *batch, Error *error)
{
    const Scene *scene = pass->job.scene;
    batch->count = 1;
    batch->layers = LAYERS_ALL & ~LAYER_BIT(LAYER_WEIGHTS);
    film_aim(pass, batch, 0, pass->job.region.x, pass->job.region.y, -1);
    shade_batch(&pass->shading, batch);
    json_object_set_new(out, "ray",
                        json_pack("{so so}", "origin", json_from_vec3(batch->rays->origin),
                                  "direction", json_from_vec3(batch->rays->dir)));
    const bool is_shaded = !batch->is_sky[0] && !scene->keys.replay;
    if (batch->is_sky[0]) {
        json_object_set_new(out, "hit", json_null());
    } else {
        explain_hit(put_object(out, "hit"), scene, batch);
    }
    if (is_shaded && scene->keys.sun) {
        explain_shadow(put_object(out, "shadow"), &pass->shading, batch);
    }
    if (is_shaded && pass->shading.is_path_traced) {
        json_t *paths = put_object(out, "paths");
        put_rgb(paths, "reflected",
                rgb_sub(batch->surface_radiance[0], emission_at(batch->surfaces)));
        put_rgb(paths, "specular", batch->lights->specular);
    } else if (is_shaded &&
               !explain_environment(put_object(out, "environment"), &pass->shading, batch, error)) {
        return false;
    }
    put_rgb(out, "surface", batch->surface_radiance[0]);
    json_t *air = put_object(out, "atmosphere");
    put_rgb(air, "transmittance", batch->transmittance[0]);
    put_rgb(air, "inscatter", batch->inscatter[0]);
    for (int i = 0; i < 3; i++) {
        put_rgb(air, LAYERS[LAYER_RAYLEIGH + i].name, batch->components[0][i]);
    }
    put_rgb(out, "error", batch->error[0]);
    explain_occlusion(put_object(out, "occlusion"), &pass->shading, batch);
    explain_blending(out, &pass->shading, batch);
    return camera_pass_check(pass, error);
}

/* Under a spectral atmosphere, all but the pixel's colour is that of its last three wavelengths. */
static bool explain_pixel(json_t *out, Exposure *exposure, const Job *job, const Observer *observer,
                          Error *error)
{
    Image *image = exposure_render(exposure, job, observer, error);
    if (!image) {
        return false;
    }
    json_object_set_new(out, "pixel", json_pack("[ii]", image->x, image->y));
    const Channel *rgb = image->channels;
    put_vec3(out, "rgb", (Vec3){rgb[0].values[0], rgb[1].values[0], rgb[2].values[0]});
    image_destroy(image);
    if (scene_is_spectral(job->scene)) {
        put_rgb(out, "wavelengths_nm", exposure->atmosphere.physical.channels_nm);
    }
    Batch batch;
    return explain_centre(out, &exposure->pass, &batch, error);
}

char *explain_run(const Scene *scene, const refcast_render_options *options, int x, int y,
                  Error *error)
{
    const ImageKeys *image = &scene->keys.image;
    if (x < 0 || y < 0 || x >= image->width || y >= image->height) {
        error_set(error, "%s: pixel (%d, %d) is outside the %d × %d image", scene->path, x, y,
                  image->width, image->height);
        return NULL;
    }
    const refcast_render_options pixel = {
        .layers = "occlusion", .region = {x, y, 1, 1}, .frame = options->frame};
    Job job;
    if (!render_job(scene, &pixel, &job, error)) {
        return NULL;
    }
    const Observer observer = render_observer(options->observer);
    render_warn_of_scene(scene, &observer);
    json_t *out = json_object();
    Exposure exposure;
    const bool ok = explain_pixel(out, &exposure, &job, &observer, error);
    camera_pass_close(&exposure.pass);
    char *text = ok ? json_print(out, JSON_INDENT(2), error) : NULL;
    json_decref(out);
    if (!text) {
        error_prefix(error, "%s", scene->path);
    }
    return text;
}
