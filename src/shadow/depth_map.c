#include "shadow/depth_map.h"

#include "numeric/simd.h"

#include <string.h>

enum { BLOCK = 1 << PYRAMID_FIRST, RUN = 1024, FEW_TEXELS = 8, CACHE_LINE_TEXELS = 16 };

static int blocks(int texels, int level)
{
    return ((texels - 1) >> level) + 1;
}

bool depth_map_create(DepthMap *map, int width, int height, Arena *arena, Error *error)
{
    /* With an odd number of cache lines to a row, a column's texels do not evict each other. */
    const int lines = (width / CACHE_LINE_TEXELS + 1) | 1;
    *map = (DepthMap){
        .width = width, .height = height, .stride = (ptrdiff_t)lines * CACHE_LINE_TEXELS};
    size_t count = 0;
    for (int level = PYRAMID_FIRST; level < PYRAMID_LEVELS; level++) {
        count += (size_t)blocks(width, level) * blocks(height, level);
    }
    map->depths = arena_new(arena, (size_t)map->stride * height + FEW_TEXELS, sizeof(float), error);
    DepthBounds *bounds = arena_new(arena, count, sizeof *bounds, error);
    for (int level = PYRAMID_FIRST; bounds && level < PYRAMID_LEVELS; level++) {
        map->levels[level] = bounds;
        bounds += (size_t)blocks(width, level) * blocks(height, level);
    }
    return map->depths && bounds;
}

SIMD_CLONES static void bound_first_row(DepthMap *map, int row)
{
    const float *lines[BLOCK];
    for (int i = 0; i < BLOCK; i++) {
        lines[i] = depth_map_row(map, int_min(row * BLOCK + i, map->height - 1));
    }
    DepthBounds *out = map->levels[PYRAMID_FIRST] + (size_t)row * blocks(map->width, PYRAMID_FIRST);
    for (int first = 0; first < map->width; first += RUN) {
        const int count = int_min(RUN, map->width - first);
        float nearest[RUN + BLOCK];
        float farthest[RUN + BLOCK];
#pragma omp simd
        for (int i = 0; i < count; i++) {
            const int x = first + i;
            const DepthBounds column =
                depth_bounds_of(lines[0][x], lines[1][x], lines[2][x], lines[3][x]);
            nearest[i] = column.nearest;
            farthest[i] = column.farthest;
        }
        for (int i = count; i < count + BLOCK; i++) {
            nearest[i] = INFINITY;
            farthest[i] = -INFINITY;
        }
        for (int i = 0; i < blocks(count, PYRAMID_FIRST); i++) {
            DepthBounds bounds = {nearest[BLOCK * i], farthest[BLOCK * i]};
            for (int k = 1; k < BLOCK; k++) {
                bounds = depth_bounds_join(
                    bounds, (DepthBounds){nearest[BLOCK * i + k], farthest[BLOCK * i + k]});
            }
            out[first / BLOCK + i] = bounds;
        }
    }
}

static DepthBounds bound_blocks(const DepthMap *map, int level, int left, int top, int right,
                                int bottom)
{
    const size_t width = blocks(map->width, level);
    DepthBounds bounds = {INFINITY, -INFINITY};
    for (int row = top; row <= bottom; row++) {
        for (int column = left; column <= right; column++) {
            bounds = depth_bounds_join(bounds, map->levels[level][row * width + column]);
        }
    }
    return bounds;
}

void depth_map_build_pyramid(DepthMap *map)
{
#pragma omp parallel for
    for (int row = 0; row < blocks(map->height, PYRAMID_FIRST); row++) {
        bound_first_row(map, row);
    }
    for (int level = PYRAMID_FIRST + 1; level < PYRAMID_LEVELS; level++) {
        const int width = blocks(map->width, level);
        const int right = blocks(map->width, level - 1) - 1;
        const int bottom = blocks(map->height, level - 1) - 1;
#pragma omp parallel for if (width > 64)
        for (int row = 0; row < blocks(map->height, level); row++) {
            for (int column = 0; column < width; column++) {
                map->levels[level][(size_t)row * width + column] =
                    bound_blocks(map, level - 1, 2 * column, 2 * row,
                                 int_min(2 * column + 1, right), int_min(2 * row + 1, bottom));
            }
        }
    }
}

/* Reads a whole vector from each row, for which the depths have room to spare at their end. */
SIMD_CLONES static DepthBounds bound_texels(const DepthMap *map, int left, int top, int right,
                                            int bottom)
{
    float nearest[FEW_TEXELS];
    float farthest[FEW_TEXELS];
    const float *line = depth_map_row(map, top) + left;
    memcpy(nearest, line, sizeof nearest);
    memcpy(farthest, line, sizeof farthest);
    for (int row = top; row < bottom; row++) {
        line += map->stride;
#pragma omp simd
        for (int i = 0; i < FEW_TEXELS; i++) {
            nearest[i] = line[i] < nearest[i] ? line[i] : nearest[i];
            farthest[i] = line[i] > farthest[i] ? line[i] : farthest[i];
        }
    }
    DepthBounds bounds = {nearest[0], farthest[0]};
    for (int i = 1; i < FEW_TEXELS; i++) {
        const int at = int_min(i, right - left);
        bounds = depth_bounds_join(bounds, (DepthBounds){nearest[at], farthest[at]});
    }
    return bounds;
}

DepthBounds depth_map_bounds(const DepthMap *map, int left, int top, int right, int bottom)
{
    const int extent = int_max(right - left, bottom - top);
    if (extent < FEW_TEXELS) {
        return bound_texels(map, left, top, right, bottom);
    }
    int level = PYRAMID_FIRST;
    while (extent >> level > 2) {
        level++;
    }
    return bound_blocks(map, level, left >> level, top >> level, right >> level, bottom >> level);
}
