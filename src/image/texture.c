#include "image/texture.h"

#include "numeric/simd.h"

/* Texel coordinates stay within this, where a double still holds their fraction. */
#define FARTHEST_TEXEL 1e12

/* The texel that the whole number `index` stands for, and the one `step` further on. */
static inline void wrap_pair(int64_t index, int step, int size, Wrap wrap, size_t pair[2])
{
    if (wrap == WRAP_CLAMP) {
        for (int i = 0; i < 2; i++, index += step) {
            pair[i] = (size_t)(index < 0 ? 0 : index < size ? index : size - 1);
        }
        return;
    }
    const int period = wrap == WRAP_MIRROR ? 2 * size : size;
    const bool is_power_of_two = (period & (period - 1)) == 0;
    const int rest = (int)(is_power_of_two ? index & (period - 1) : index % period);
    const int first = rest < 0 ? rest + period : rest;
    const int second = first + step < period ? first + step : 0;
    pair[0] = (size_t)(first < size ? first : period - 1 - first);
    pair[1] = (size_t)(second < size ? second : period - 1 - second);
}

static inline int64_t whole_below(double place)
{
    const int64_t whole = (int64_t)place;
    return whole - ((double)whole > place);
}

Uv texture_place(const Texture *texture, Uv uv)
{
    const double shift = texture->filter == TEXTURE_NEAREST ? 0.0 : 0.5;
    return (Uv){clamp(uv.u * texture->width - shift, -FARTHEST_TEXEL, FARTHEST_TEXEL),
                clamp(uv.v * texture->height - shift, -FARTHEST_TEXEL, FARTHEST_TEXEL)};
}

/* Inline, since a cell that is returned through memory stalls each read. */
__attribute__((always_inline)) static inline TextureCell cell_at(const Texture *texture, Uv place)
{
    const int64_t left = whole_below(place.u);
    const int64_t top = whole_below(place.v);
    const int step = texture->filter == TEXTURE_BILINEAR;
    size_t x[2];
    size_t y[2];
    wrap_pair(left, step, texture->width, texture->wrap_u, x);
    wrap_pair(top, step, texture->height, texture->wrap_v, y);
    const size_t width = texture->width;
    return (TextureCell){
        {y[0] * width + x[0], y[0] * width + x[1], y[1] * width + x[0], y[1] * width + x[1]},
        (double)left,
        (double)top};
}

TextureCell texture_cell(const Texture *texture, Uv place)
{
    return cell_at(texture, place);
}

TextureMinify texture_minify_from_gl(int code)
{
    enum {
        GL_NEAREST = 9728,
        GL_LINEAR,
        GL_NEAREST_MIPMAP_NEAREST = 9984,
        GL_LINEAR_MIPMAP_NEAREST,
        GL_NEAREST_MIPMAP_LINEAR
    };
    switch (code) {
    case GL_NEAREST:
        return MINIFY_NEAREST;
    case GL_LINEAR:
        return MINIFY_LINEAR;
    case GL_NEAREST_MIPMAP_NEAREST:
        return MINIFY_NEAREST_MIP_NEAREST;
    case GL_LINEAR_MIPMAP_NEAREST:
        return MINIFY_LINEAR_MIP_NEAREST;
    case GL_NEAREST_MIPMAP_LINEAR:
        return MINIFY_NEAREST_MIP_LINEAR;
    default:
        return MINIFY_TRILINEAR;
    }
}

/* A weighted sum of reads of the channels from `first` up to `end`. */
typedef struct {
    int first, end;
    double sums[4];
} Reading;

static inline void add_point(Reading *reading, const Texture *level, Uv uv, double weight)
{
    const Uv place = texture_place(level, uv);
    const TextureCell cell = cell_at(level, place);
    for (int c = reading->first; c < reading->end; c++) {
        reading->sums[c] += weight * texture_blend(level, c, &cell, place);
    }
}

/* Taps spread evenly along a line through `uv`. */
typedef struct {
    Uv uv, line;
    int count;
} Taps;

static void add_level(Reading *reading, const Texture *texture, int index, TextureFilter filter,
                      const Taps *taps, double weight)
{
    Texture level = index > 0 ? texture->mips[index - 1] : *texture;
    level.wrap_u = texture->wrap_u;
    level.wrap_v = texture->wrap_v;
    level.filter = filter;
    for (int i = 1; i <= taps->count; i++) {
        const double along = i / (taps->count + 1.0) - 0.5;
        const Uv uv = {taps->uv.u + along * taps->line.u, taps->uv.v + along * taps->line.v};
        add_point(reading, &level, uv, weight / taps->count);
    }
}

static double texels_along(const Texture *texture, Uv step)
{
    const double u = step.u * texture->width;
    const double v = step.v * texture->height;
    return sqrt(u * u + v * v);
}

/* The texel filtering of the Vulkan specification. With the footprint's sides in texels,
 *
 *   ratio = min(longer / shorter, anisotropy),   level = log2(longer / ratio),
 *
 * and ceil(ratio) taps lie along the longer side. A side counts as at least one texel, since closer
 * taps add nothing. */
static void add_footprint(Reading *reading, const Texture *texture, Uv uv,
                          const UvFootprint *footprint)
{
    const bool is_point = footprint->anisotropy == 0 || texture->minify == MINIFY_AS_MAGNIFIED;
    const double across = is_point ? 0.0 : texels_along(texture, footprint->across);
    const double down = is_point ? 0.0 : texels_along(texture, footprint->down);
    const double longer = max2(across, down);
    if (!(longer > 1.0)) {
        add_point(reading, texture, uv, 1.0);
        return;
    }
    const TextureMinify minify = texture->minify;
    const bool is_nearest = minify == MINIFY_NEAREST || minify == MINIFY_NEAREST_MIP_NEAREST ||
                            minify == MINIFY_NEAREST_MIP_LINEAR;
    const TextureFilter filter = is_nearest ? TEXTURE_NEAREST : TEXTURE_BILINEAR;
    const bool has_mips = texture_needs_mips(texture);
    /* Engines turn anisotropy on only for a sampler that is linear throughout. */
    const bool is_anisotropic = minify == MINIFY_TRILINEAR && texture->filter == TEXTURE_BILINEAR;
    const double ratio =
        min2(longer / max2(min2(across, down), 1.0), is_anisotropic ? footprint->anisotropy : 1);
    /* Rounding must not add a tap to a footprint that is square. */
    const Taps taps = {uv, across >= down ? footprint->across : footprint->down,
                       (int)ceil(ratio - 1e-6)};
    double level = clamp(log2(longer / ratio), 0.0, has_mips ? texture->mip_count : 0);
    if (minify < MINIFY_NEAREST_MIP_LINEAR) {
        level = ceil(level + 0.5) - 1.0;
    }
    const int finer = (int)level;
    add_level(reading, texture, finer, filter, &taps, 1.0 - (level - finer));
    if (level > finer) {
        add_level(reading, texture, finer + 1, filter, &taps, level - finer);
    }
}

Rgb texture_color_over(const Texture *texture, Uv uv, const UvFootprint *footprint)
{
    if (!texture->planes[0]) {
        return rgb_splat(1.0);
    }
    Reading reading = {.end = texture->is_premultiplied ? 4 : 3};
    add_footprint(&reading, texture, uv, footprint);
    const Rgb color = {reading.sums[0], reading.sums[1], reading.sums[2]};
    return reading.sums[3] > 0.0 ? rgb_scale(color, 1.0 / reading.sums[3]) : color;
}

double texture_value_over(const Texture *texture, Uv uv, const UvFootprint *footprint)
{
    if (!texture_has_value(texture)) {
        return 1.0;
    }
    Reading reading = {.first = texture->channel, .end = texture->channel + 1};
    add_footprint(&reading, texture, uv, footprint);
    return reading.sums[texture->channel];
}

SIMD_INLINE TexturePoint point_at(const Texture *texture, Uv uv)
{
    const Uv place = texture_place(texture, uv);
    return (TexturePoint){cell_at(texture, place), place};
}

SIMD_INLINE Rgb color_at(const Texture *texture, const TexturePoint *point)
{
    return (Rgb){texture_blend(texture, 0, &point->cell, point->place),
                 texture_blend(texture, 1, &point->cell, point->place),
                 texture_blend(texture, 2, &point->cell, point->place)};
}

Rgb texture_color(const Texture *texture, Uv uv)
{
    if (!texture->planes[0] || texture->is_premultiplied) {
        return texture_color_over(texture, uv, &(UvFootprint){0});
    }
    const TexturePoint point = point_at(texture, uv);
    return color_at(texture, &point);
}

double texture_value(const Texture *texture, Uv uv)
{
    if (!texture_has_value(texture)) {
        return 1.0;
    }
    const TexturePoint point = point_at(texture, uv);
    return texture_blend(texture, texture->channel, &point.cell, point.place);
}

bool texture_shares_points(const Texture *a, const Texture *b)
{
    return a->width == b->width && a->height == b->height && a->wrap_u == b->wrap_u &&
           a->wrap_v == b->wrap_v && a->filter == b->filter;
}

void texture_locate(const Texture *texture, Uv uv, TexturePoint *point)
{
    *point = point_at(texture, uv);
}

Rgb texture_color_at(const Texture *texture, const TexturePoint *point)
{
    return color_at(texture, point);
}

double texture_least_value(const Texture *texture)
{
    if (!texture_has_value(texture)) {
        return 1.0;
    }
    const float *table = texture->tables[texture->channel];
    const float *values = table ? table : texture->planes[texture->channel];
    const size_t count = table ? TEXTURE_CODES : (size_t)texture->width * texture->height;
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = min2(values[i], least);
    }
    return least;
}

bool texture_table_is_within(const Texture *texture, int channel, float least, float most)
{
    const float *table = texture->tables[channel];
    bool is_within = table != NULL;
    for (int i = 0; is_within && i < TEXTURE_CODES; i++) {
        is_within = table[i] >= least && table[i] <= most;
    }
    return is_within;
}
