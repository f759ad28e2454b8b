#ifndef GEOMETRY_CHART_H
#define GEOMETRY_CHART_H

#include "asset/material.h"

/* Texture coordinates at a hit, and the world directions in which the normal map's set grows. */
typedef struct {
    Uv uvs[MAX_UV_SETS];
    Vec3 along_u, along_v;
    UvFootprint footprints[MAX_UV_SETS];
    unsigned located; /* a bit for each slot that is read at `point` */
    TexturePoint point;
} Chart;

static inline Uv slot_uv(const Material *material, TextureSlot slot, const Chart *chart)
{
    return material_uv(material, slot, chart->uvs[material->maps[slot].set]);
}

static inline UvFootprint slot_footprint(const Material *material, TextureSlot slot,
                                         const Chart *chart)
{
    const UvMap *map = &material->maps[slot];
    const UvFootprint *given = &chart->footprints[map->set];
    return (UvFootprint){uv_map_step(map, given->across), uv_map_step(map, given->down),
                         given->anisotropy};
}

static inline Rgb slot_color(const Material *material, TextureSlot slot, const Chart *chart)
{
    if (!material->textures[slot].planes[0]) {
        return rgb_splat(1.0);
    }
    if (chart->located >> slot & 1) {
        return texture_color_at(&material->textures[slot], &chart->point);
    }
    if (!material->has_minified) {
        return texture_color(&material->textures[slot], slot_uv(material, slot, chart));
    }
    const UvFootprint footprint = slot_footprint(material, slot, chart);
    return texture_color_over(&material->textures[slot], slot_uv(material, slot, chart),
                              &footprint);
}

static inline double slot_value(const Material *material, TextureSlot slot, const Chart *chart)
{
    if (!texture_has_value(&material->textures[slot])) {
        return 1.0;
    }
    if (chart->located >> slot & 1) {
        const Texture *texture = &material->textures[slot];
        return texture_blend(texture, texture->channel, &chart->point.cell, chart->point.place);
    }
    if (!material->has_minified) {
        return texture_value(&material->textures[slot], slot_uv(material, slot, chart));
    }
    const UvFootprint footprint = slot_footprint(material, slot, chart);
    return texture_value_over(&material->textures[slot], slot_uv(material, slot, chart),
                              &footprint);
}

/* A direction in the tangent space of the unit normal `front`: x is right in a texture, y up. */
static inline Vec3 chart_direction(const Material *material, const Chart *chart, Vec3 front,
                                   Vec3 local)
{
    const Vec3 right =
        vec3_normalize(vec3_add_scaled(chart->along_u, front, -vec3_dot(front, chart->along_u)));
    const Vec3 up = vec3_cross(front, right);
    const double x = local.x * copysign(1.0, material->keys.uv_scale[0]);
    const double y =
        local.y * copysign(1.0, -vec3_dot(up, chart->along_v) * material->keys.uv_scale[1]);
    return vec3_normalize(
        vec3_add_scaled(vec3_add_scaled(vec3_scale(front, local.z), right, x), up, y));
}

/* The normal in a slot's map, on the side of `smooth`, which is `front` or its reverse. As in glTF,
 * the back of a surface has the front's normal reversed. */
static inline Vec3 slot_normal(const Material *material, TextureSlot slot, double strength,
                               const Chart *chart, Vec3 front, Vec3 smooth)
{
    if (!material->textures[slot].planes[0]) {
        return smooth;
    }
    const Rgb texel = slot_color(material, slot, chart);
    const Vec3 local = {strength * (2.0 * texel.r - 1.0), strength * (2.0 * texel.g - 1.0),
                        2.0 * texel.b - 1.0};
    const Vec3 mapped = chart_direction(material, chart, front, local);
    return vec3_is_zero(mapped) ? smooth
                                : vec3_scale(mapped, copysign(1.0, vec3_dot(front, smooth)));
}

#endif
