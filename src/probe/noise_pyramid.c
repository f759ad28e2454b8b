/* Level k holds the squared noise averaged over squares of 2^k texels. At an angle θ from its axis,
 * a lobe's squared weight falls as 1/(1 + θ²/4α²)⁴, which has a deviation of α along each axis. A
 * bilinear read of squares of side 2α has the same, so that is the level that a lobe reads. For the
 * lobe's tail, each level also takes a share of the next. */
#include "probe/noise_pyramid.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

/* Just outside its core, a lobe has about this share of the squared weight of one twice as wide. */
#define TAIL_SHARE 0.125F

/* Where a face's texel is kept. `x` and `y` run from −1 to the side. */
static size_t place_of(int side, int face, int x, int y)
{
    return ((size_t)face * (side + 2) + y + 1) * (side + 2) + x + 1;
}

/* At a point of a cube whose side is the level's over `scale`. */
SIMD_INLINE Float4 read_level(const NoisePyramid *pyramid, int level, const EnvmapPoint *point,
                              double scale)
{
    const int side = pyramid->levels[level].side;
    const float x = (float)((point->x + 0.5) * scale + 0.5),
                y = (float)((point->y + 0.5) * scale + 0.5);
    const int right = (int)x, below = (int)y;
    const Float4 *upper =
        pyramid->levels[level].texels + place_of(side, point->face, right - 1, below - 1);
    const Float4 *lower = upper + side + 2;
    const float across = x - (float)right, down = y - (float)below;
    return (upper[0] * (1.0F - across) + upper[1] * across) * (1.0F - down) +
           (lower[0] * (1.0F - across) + lower[1] * across) * down;
}

/* Copies to each face's border the texels that a bilinear read of the cube finds there. */
static void fill_borders(const NoisePyramid *pyramid, int level)
{
    const int side = pyramid->levels[level].side;
    const Envmap shape = {.projection = ENVMAP_CUBE, .width = side, .height = 6 * side};
    Float4 *texels = pyramid->levels[level].texels;
    for (int face = 0; face < 6; face++) {
        for (int y = -1; y <= side; y++) {
            for (int x = -1; x <= side; x += y < 0 || y == side ? 1 : side + 1) {
                const EnvmapPoint rim = {face, clamp(x, -0.5, side - 0.5),
                                         clamp(y, -0.5, side - 0.5)};
                const int tap = (x == side) + 2 * (y == side);
                const int texel = envmap_taps(&shape, rim).texel[tap], row = texel / side;
                texels[place_of(side, face, x, y)] =
                    texels[place_of(side, row / side, texel % side, row % side)];
            }
        }
    }
}

/* Moves each texel of one level by `share` of the way to the bilinear read of another. */
static void mix_level(const NoisePyramid *pyramid, int to, int from, float share)
{
    const int side = pyramid->levels[to].side;
    const double scale = (double)pyramid->levels[from].side / side;
    for (int face = 0; face < 6; face++) {
        for (int y = 0; y < side; y++) {
            Float4 *row = pyramid->levels[to].texels + place_of(side, face, 0, y);
            for (int x = 0; x < side; x++) {
                row[x] +=
                    (read_level(pyramid, from, &(EnvmapPoint){face, x, y}, scale) - row[x]) * share;
            }
        }
    }
    fill_borders(pyramid, to);
}

static void square_noise(const NoisePyramid *pyramid, const Envmap *noise)
{
    const int side = noise->width;
    const float *value = noise->rgb;
    for (int row = 0; row < 6 * side; row++) {
        Float4 *texels = pyramid->levels[0].texels + place_of(side, row / side, 0, row % side);
        for (int x = 0; x < side; x++) {
            for (int c = 0; c < 3; c++, value++) {
                texels[x][c] = (float)min2((double)*value * *value, NOISE_MOST_SQUARED);
            }
        }
    }
    fill_borders(pyramid, 0);
}

bool noise_pyramid_build(NoisePyramid *pyramid, const Envmap *noise, Error *error)
{
    assert(noise->width > 1);
    for (int side = noise->width; side > 1; side = (side + 1) / 2) {
        const int level = pyramid->count++;
        pyramid->levels[level].side = side;
        pyramid->levels[level].scale = (double)side / noise->width;
        pyramid->levels[level].texels =
            memory_new(place_of(side, 6, -1, -1), sizeof(Float4), error);
        if (!pyramid->levels[level].texels) {
            return false;
        }
    }
    square_noise(pyramid, noise);
    for (int level = 1; level < pyramid->count; level++) {
        mix_level(pyramid, level, level - 1, 1.0F);
    }
    for (int level = pyramid->count - 2; level >= 0; level--) {
        mix_level(pyramid, level, level + 1, TAIL_SHARE);
    }
    return true;
}

void noise_pyramid_release(NoisePyramid *pyramid)
{
    for (int level = 0; level < pyramid->count; level++) {
        free(pyramid->levels[level].texels);
    }
    pyramid->count = 0;
}

/* (2α)² is lobe_texels/π, so a level serves up to a little more than its own area. */
Rgb noise_pyramid_read(const NoisePyramid *pyramid, const EnvmapPoint *point, double lobe_texels)
{
    int level = 0;
    while (lobe_texels > 4.0 && level + 1 < pyramid->count) {
        lobe_texels *= 0.25;
        level++;
    }
    const Float4 read = read_level(pyramid, level, point, pyramid->levels[level].scale);
    return (Rgb){read[0], read[1], read[2]};
}
