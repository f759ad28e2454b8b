#ifndef SHADOW_DEPTH_MAP_H
#define SHADOW_DEPTH_MAP_H

#include "base/memory.h"
#include "base/vec.h"

typedef struct {
    float nearest, farthest;
} DepthBounds;

static inline DepthBounds depth_bounds_join(DepthBounds a, DepthBounds b)
{
    return (DepthBounds){a.nearest < b.nearest ? a.nearest : b.nearest,
                         a.farthest > b.farthest ? a.farthest : b.farthest};
}

static inline DepthBounds depth_bounds_of(float a, float b, float c, float d)
{
    return depth_bounds_join(depth_bounds_join((DepthBounds){a, a}, (DepthBounds){b, b}),
                             depth_bounds_join((DepthBounds){c, c}, (DepthBounds){d, d}));
}

/* Level k of the pyramid bounds blocks of 2^k × 2^k texels. The finest are not worth storing. */
enum { PYRAMID_FIRST = 2, PYRAMID_LEVELS = 18 };

/* A shadow map's depths, which grow away from the sun. An empty texel is infinite. */
typedef struct {
    int width, height;
    float *depths;
    ptrdiff_t stride; /* from a row to the next */
    DepthBounds *levels[PYRAMID_LEVELS];
} DepthMap;

/* The depths are left to the caller, who then builds the pyramid. `arena` owns the memory. */
bool depth_map_create(DepthMap *map, int width, int height, Arena *arena, Error *error);
void depth_map_build_pyramid(DepthMap *map);

/* Bounds on the texels from (left, top) to (right, bottom), all within the map. They are exact for
 * a few texels, and may take in some neighbours of a larger block. */
DepthBounds depth_map_bounds(const DepthMap *map, int left, int top, int right, int bottom);

static inline float *depth_map_row(const DepthMap *map, int row)
{
    return map->depths + row * map->stride;
}

/* Repeats the border. */
static inline float depth_map_at(const DepthMap *map, int column, int row)
{
    return depth_map_row(map,
                         int_clamp(row, 0, map->height - 1))[int_clamp(column, 0, map->width - 1)];
}

/* A ray in a map: column, row and z at t are origin + t·rate. */
typedef struct {
    Vec3 origin, rate;
} MapLine;

static inline Vec3 map_line_at(const MapLine *line, double t)
{
    return vec3_add_scaled(line->origin, line->rate, t);
}

/* How many columns or rows an offset in a map spans, whichever is more. */
static inline double map_sideways(Vec3 offset)
{
    return max2(fabs(offset.x), fabs(offset.y));
}

#endif
