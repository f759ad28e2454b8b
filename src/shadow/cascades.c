#include "shadow/cascades.h"

#include "shadow/cast.h"
#include "shadow/fit.h"

#include <stdlib.h>

/* A bilinear tap lies up to √2 texels to the side, where a plane at θ to the light is √2·tan θ
 * nearer. Lifting the point by k texels gains k/cos θ, so any k above √2 leaves no acne, with no
 * depth bias to leak light. */
#define FITTED_NORMAL_BIAS 1.5

/* Air has no normal. A tap lies up to a column and a row away, where a plane is nearer by at most
 * twice its steeper slope, so with this factor a plane shades none of the air above it. */
#define FITTED_SLOPE_BIAS 2.0

/* Stands for the eye of a parallel view, which sees every face from one direction. */
#define FAR_BEHIND_M 1e7

static bool is_reversed(const ShadowKeys *keys, int index)
{
    return keys->reversed_z || ((const CascadeKeys *)keys->cascades.items)[index].reversed_z;
}

static void take_listed(Cascades *cascades, const ShadowKeys *keys)
{
    const CascadeKeys *listed = keys->cascades.items;
    cascades->count = keys->cascades.count;
    for (int i = 0; i < cascades->count; i++) {
        Cascade *cascade = &cascades->items[i];
        const double *sphere = listed[i].sphere;
        cascade->centre = (Vec3){sphere[0], sphere[1], sphere[2]};
        cascade->radius_m = sphere[3];
        cascade->map_from_world = listed[i].map_from_world;
        for (int column = 0; is_reversed(keys, i) && column < 4; column++) {
            cascade->map_from_world.m[2][column] *= -1.0;
        }
    }
}

static bool fit(Cascades *cascades, const Scene *scene, const World *world, const Tracer *tracer,
                Error *error)
{
    const ShadowKeys *keys = &scene->keys.sun->shadow;
    const Camera *view = &cascades->view;
    const Vec3 sun = scene_sun_direction(scene);
    const ViewSamplesDef request = {world, tracer,          *view,
                                    sun,   cascades->roles, fit_distance(cascades, world)};
    ViewSamples seen;
    if (!view_samples_take(&seen, &request, error)) {
        return false;
    }
    fit_cascades(cascades, keys, sun, world, &seen);
    if (isnan(keys->slope_bias)) {
        const double behind_m = view->type == CAMERA_ORTHOGRAPHIC ? FAR_BEHIND_M : 0.0;
        cascades->slope_bias = (SlopeBias){
            .factor = FITTED_SLOPE_BIAS * (1.0 + cascades->kernel.spread),
            .follows_eye = true,
            .eye = vec3_add_scaled(view->eye, view->forward,
                                   seen.standpoint.is_sealed ? 0.0 : -behind_m),
            .standpoint = seen.standpoint,
        };
    }
    free(seen.samples);
    return true;
}

bool cascades_place(Cascades *cascades, const Scene *scene, const World *world,
                    const Tracer *tracer, const Camera *view, bool is_capture, Error *error)
{
    const ShadowKeys *keys = &scene->keys.sun->shadow;
    const bool is_listed = keys->cascades.count > 0 && !is_capture;
    const ShadowKernel kernel = shadow_kernel_make(keys);
    *cascades = (Cascades){
        .view = *view,
        .distance_m = isnan(keys->distance_m) ? INFINITY : keys->distance_m,
        .kernel = kernel,
        /* A bias for listed cascades is in their units, not in those of a capture's own. */
        .bias = is_listed || keys->cascades.count == 0 ? keys->bias : 0.0,
        .normal_bias = !isnan(keys->normal_bias) ? keys->normal_bias
                       : is_listed               ? 0.0
                                                 : FITTED_NORMAL_BIAS * (1.0 + kernel.spread),
        .slope_bias = {.factor = isnan(keys->slope_bias) ? 0.0 : keys->slope_bias},
        .is_listed = is_listed,
        .roles = ROLE_CASTER | (is_capture ? ROLE_CAPTURED : 0),
    };
    if (is_listed) {
        take_listed(cascades, keys);
    }
    return is_listed || fit(cascades, scene, world, tracer, error);
}

static Mat4 in_texels(const Cascade *cascade, double bias)
{
    Mat4 matrix = cascade->map_from_world;
    for (int column = 0; column < 4; column++) {
        matrix.m[0][column] *= cascade->map.width;
        matrix.m[1][column] *= cascade->map.height;
    }
    matrix.m[2][3] -= bias;
    return matrix;
}

static bool has_same_matrix(const Cascade *a, const Cascade *b)
{
    bool is_same = true;
    for (int i = 0; i < 16; i++) {
        is_same = is_same && a->map_from_world.m[i / 4][i % 4] == b->map_from_world.m[i / 4][i % 4];
    }
    return is_same;
}

static bool fill_map(Cascades *cascades, int index, const Scene *scene, const World *world,
                     Error *error)
{
    const ShadowKeys *keys = &scene->keys.sun->shadow;
    Cascade *cascade = &cascades->items[index];
    DepthMap *map = &cascade->map;
    const DepthImage image = cascades->is_listed ? scene->cascade_depths[index] : (DepthImage){0};
    if (!cascades->is_listed && index > 0 && has_same_matrix(cascade, cascade - 1)) {
        *map = cascade[-1].map;
        return true;
    }
    if (!depth_map_create(map, image.depths ? image.width : keys->resolution,
                          image.depths ? image.height : keys->resolution, &cascades->arena,
                          error)) {
        return false;
    }
    if (image.depths) {
        const float sign = is_reversed(keys, index) ? -1.0F : 1.0F;
        for (int row = 0; row < image.height; row++) {
            for (int x = 0; x < image.width; x++) {
                depth_map_row(map, row)[x] = sign * image.depths[(size_t)row * image.width + x];
            }
        }
    } else {
        const Mat4 unbiased = in_texels(cascade, 0.0);
        if (!cast_depths(map, &unbiased, world, cascades->roles, &cascades->slope_bias, error)) {
            return false;
        }
    }
    depth_map_build_pyramid(map);
    return true;
}

bool cascades_cast(Cascades *cascades, const Scene *scene, const World *world, Error *error)
{
    for (int i = 0; i < cascades->count; i++) {
        if (!fill_map(cascades, i, scene, world, error)) {
            return error_prefix(error, "sun.shadow");
        }
        Cascade *cascade = &cascades->items[i];
        cascade->texel_from_world = in_texels(cascade, cascades->bias);
        cascade->texel_m = 1.0 / min2(vec3_length(mat4_row(&cascade->texel_from_world, 0)),
                                      vec3_length(mat4_row(&cascade->texel_from_world, 1)));
    }
    return true;
}

void cascades_release(Cascades *cascades)
{
    arena_release(&cascades->arena);
}

const Cascade *cascades_find(const Cascades *cascades, Vec3 point)
{
    if (camera_depth(&cascades->view, point) > cascades->distance_m) {
        return NULL;
    }
    for (const Cascade *cascade = cascades->items; cascade < cascades->items + cascades->count;
         cascade++) {
        const Vec3 offset = vec3_sub(point, cascade->centre);
        if (vec3_dot(offset, offset) <= cascade->radius_m * cascade->radius_m) {
            return cascade;
        }
    }
    return NULL;
}

double cascades_visibility(const Cascades *cascades, Vec3 point, Vec3 normal, double turn_rad)
{
    const Cascade *cascade = cascades_find(cascades, point);
    if (!cascade) {
        return 1.0;
    }
    const DepthMap *map = &cascade->map;
    const Vec3 p = cascades_place_point(cascades, cascade, point, normal);
    if (!(p.x >= 0.0 && p.x <= map->width && p.y >= 0.0 && p.y <= map->height)) {
        return 1.0;
    }
    return shadow_kernel_test(&cascades->kernel, map, p, turn_rad);
}
