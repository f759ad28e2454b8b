#include "probe/texel_tile.h"

#include "image/envmap.h"
#include "numeric/simd.h"

void texel_tile_look(const TexelTile *tile, Random *random, FaceSample *samples, int count)
{
    const double step = 2.0 / tile->side;
    for (int first = 0; first < count; first += BATCH) {
        const int run = int_min(count - first, BATCH);
        Ray rays[BATCH];
        Rgb radiance[BATCH], errors[BATCH];
        for (int i = 0; i < run; i++) {
            const FacePoint at = samples[first + i].at;
            const Vec3 dir =
                envmap_cube_direction(tile->face, at.x * step - 1.0, at.y * step - 1.0);
            rays[i] = (Ray){tile->eye, vec3_normalize(mat4_direction(tile->world_from_cube, dir))};
        }
        tile->source.along(tile->source.context, rays, run, random_bits(random), radiance, errors);
        for (int i = 0; i < run; i++) {
            samples[first + i].light = (Estimate){radiance[i], errors[i]};
        }
    }
}

void texel_tile_find_targets(const TexelTile *tile, bool has_target[TILE_TEXELS])
{
    for (int i = 0; i < TILE_TEXELS; i++) {
        const int column = i % TEXEL_TILE, row = i / TEXEL_TILE;
        const FacePoint corner = {tile->left + column, tile->top + row};
        const size_t count = column < tile->width && row < tile->height ? tile->target_count : 0;
        has_target[i] = false;
        for (size_t k = 0; k < count && !has_target[i]; k++) {
            has_target[i] = texel_target_touches(&tile->targets[k], corner, 1.0);
        }
    }
}
