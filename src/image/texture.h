#ifndef IMAGE_TEXTURE_H
#define IMAGE_TEXTURE_H

#include "base/rgb.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR } Wrap;
typedef enum { TEXTURE_BILINEAR, TEXTURE_NEAREST } TextureFilter;

/* (0, 0) is the image's top left corner, as in glTF. */
typedef struct {
    double u, v;
} Uv;

/* How a texture is read where a pixel covers more than a texel: OpenGL's minification filters. */
typedef enum {
    MINIFY_AS_MAGNIFIED,
    MINIFY_NEAREST,
    MINIFY_LINEAR,
    MINIFY_NEAREST_MIP_NEAREST,
    MINIFY_LINEAR_MIP_NEAREST,
    MINIFY_NEAREST_MIP_LINEAR,
    MINIFY_TRILINEAR,
} TextureMinify;

/* The entries of a table, each of which is the value of some texel. */
enum { TEXTURE_CODES = 256 };

/* An image's planes and the sampler that reads them. */
typedef struct Texture {
    const void *planes[4]; /* R, G, B and, unless NULL, alpha; all NULL for no texture */
    int width, height;
    Wrap wrap_u, wrap_v;
    TextureFilter filter;  /* of magnification, and of every read that has no footprint */
    int channel;           /* the one that texture_value() reads */
    bool is_premultiplied; /* texture_color() then filters as it is, and divides by alpha */
    TextureMinify minify;
    const float *tables[4]; /* the values that a plane's bytes stand for; NULL if it holds floats */
    uint8_t gaps[4];        /* the bytes of other channels between those of a plane */
    const struct Texture
        *mips; /* levels 1 to `mip_count`, of which only the planes and sizes count */
    int mip_count;
} Texture;

/* From a glTF sampler's minFilter. Engines read any other number, or none, as trilinear. */
TextureMinify texture_minify_from_gl(int code);

static inline bool texture_needs_mips(const Texture *texture)
{
    return texture->minify >= MINIFY_NEAREST_MIP_NEAREST;
}

/* Point samples of level 0. No texture, and a missing alpha, read as 1. */
Rgb texture_color(const Texture *texture, Uv uv);
double texture_value(const Texture *texture, Uv uv);

/* How texture coordinates change from a pixel to the next, along a row and down a column. */
typedef struct {
    Uv across, down;
    int anisotropy; /* the most taps along the longer of the two; 0 makes a read a point sample */
} UvFootprint;

/* What a GPU's sampler gives a pixel with that footprint. */
Rgb texture_color_over(const Texture *texture, Uv uv, const UvFootprint *footprint);
double texture_value_over(const Texture *texture, Uv uv, const UvFootprint *footprint);

/* The least that texture_value() can give. It reads every texel of a plane of floats. */
double texture_least_value(const Texture *texture);

/* Whether a channel's table shows that every texel lies in [least, most]. False if it has none. */
bool texture_table_is_within(const Texture *texture, int channel, float least, float most);

/* `index` is row × width + column. */
static inline float texture_texel(const Texture *texture, int channel, size_t index)
{
    const void *plane = texture->planes[channel];
    const float *table = texture->tables[channel];
    return table ? table[((const uint8_t *)plane)[index * (1 + texture->gaps[channel])]]
                 : ((const float *)plane)[index];
}

static inline bool texture_has_value(const Texture *texture)
{
    return texture->planes[texture->channel] != NULL;
}

/* Coordinates in which each cell of the reconstruction is a unit square. */
Uv texture_place(const Texture *texture, Uv uv);

/* The texels at a cell's corners; under `nearest`, one texel four times. */
typedef struct {
    size_t at[4];
    double left, top;
} TextureCell;

TextureCell texture_cell(const Texture *texture, Uv place);

static inline double texture_blend(const Texture *texture, int channel, const TextureCell *cell,
                                   Uv place)
{
    const double across = place.u - cell->left;
    return mix(mix(texture_texel(texture, channel, cell->at[0]),
                   texture_texel(texture, channel, cell->at[1]), across),
               mix(texture_texel(texture, channel, cell->at[2]),
                   texture_texel(texture, channel, cell->at[3]), across),
               place.v - cell->top);
}

/* Where a point sample lies. Finding that costs as much as reading it, so textures of one size and
 * sampler may share it. */
typedef struct {
    TextureCell cell;
    Uv place;
} TexturePoint;

bool texture_shares_points(const Texture *a, const Texture *b);
void texture_locate(const Texture *texture, Uv uv, TexturePoint *point);

/* As texture_color(), of a texture that has planes and is not premultiplied. */
Rgb texture_color_at(const Texture *texture, const TexturePoint *point);

/* Starts to bring the point's texels into the processor's cache. */
__attribute__((always_inline)) static inline void texture_prefetch(const Texture *texture,
                                                                   const TexturePoint *point)
{
    for (int c = 0; c < 4 && texture->planes[c]; c += 1 + texture->gaps[c]) {
        const char *plane = texture->planes[c];
        const size_t size = texture->tables[c] ? 1U + texture->gaps[c] : sizeof(float);
        __builtin_prefetch(plane + size * point->cell.at[0]);
        __builtin_prefetch(plane + size * point->cell.at[3]);
    }
}

#endif
