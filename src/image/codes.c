#include "image/codes.h"

#include "base/memory.h"
#include "image/icc.h"

#include <stdlib.h>

Image *picture_create(int width, int height, int count, Storage storage, Error *error)
{
    static const char *const NAMES[][4] = {{"Y", "A"}, {"R", "G", "B", "A"}};
    Image *image = image_create(width, height, error);
    for (int c = 0; image && c < count; c++) {
        if (!image_add_channel(image, NAMES[count > 2][c], error)) {
            image_destroy(image);
            return NULL;
        }
        image->channels[c].storage = storage;
    }
    return image;
}

ColorPixels picture_pixels(const Image *image)
{
    ColorPixels pixels = {.count = image_pixels(image), .stride = 1};
    for (int c = 0; c < (image->channel_count > 2 ? 3 : 1); c++) {
        pixels.rgb[c] = image->channels[c].values;
    }
    return pixels;
}

void picture_mirror(Image *image, bool columns, bool rows)
{
    const size_t width = image->width, height = image->height;
    for (int c = 0; (columns || rows) && c < image->channel_count; c++) {
        float *values = image->channels[c].values;
        for (size_t y = 0; y < height; y++) {
            for (size_t x = 0; x < width; x++) {
                float *a = values + y * width + x;
                float *b =
                    values + (rows ? height - 1 - y : y) * width + (columns ? width - 1 - x : x);
                if (a < b) {
                    const float kept = *a;
                    *a = *b;
                    *b = kept;
                }
            }
        }
    }
}

/* Under a profile the codes are left as fractions, for it to decode. */
static bool spread_codes(const void *codes, bool wide, const ColorTags *tags, Image *image,
                         Error *error)
{
    const int largest = wide ? UINT16_MAX : UINT8_MAX;
    float *plain = memory_new(2 * ((size_t)largest + 1), sizeof(float), error);
    if (!plain) {
        return false;
    }
    float *color = plain + largest + 1;
    for (int code = 0; code <= largest; code++) {
        const double fraction = (double)code / largest;
        const double signal =
            tags->is_narrow ? max2(code / (wide ? 256.0 : 1.0) - 16.0, 0.0) / 219.0 : fraction;
        plain[code] = (float)fraction;
        color[code] =
            (float)(tags->profile.data ? fraction : color_space_decode(&tags->space, signal));
    }
    const int count = image->channel_count;
    const size_t pixels = image_pixels(image);
    for (int c = 0; c < count; c++) {
        const float *table = image->channels[c].name[0] == 'A' ? plain : color;
        float *values = image->channels[c].values;
#pragma omp parallel for if (pixels > PARALLEL_PIXELS)
        for (size_t i = 0; i < pixels; i++) {
            const size_t at = i * count + c;
            values[i] = table[wide ? ((const uint16_t *)codes)[at] : ((const uint8_t *)codes)[at]];
        }
    }
    free(plain);
    return true;
}

/* Whether the middle code stands for half of white. */
static bool is_linear(const ColorTags *tags)
{
    float middle = 0.5F;
    ColorSpace space = tags->space;
    Error unused;
    return (!tags->profile.data ||
            icc_linearize(tags->profile, 2, (ColorPixels){{&middle}, 1, 1}, &space, &unused)) &&
           fabs(color_space_decode(&space, middle) - 0.5) < 1e-3;
}

Image *codes_linearize(Codes codes, ColorTags *tags, Error *error)
{
    Image *image = picture_create(codes.width, codes.height, codes.count,
                                  codes.is_wide ? STORAGE_16_BIT : STORAGE_8_BIT, error);
    const int largest = codes.is_wide ? UINT16_MAX : UINT8_MAX;
    if (!image || !spread_codes(codes.data, codes.is_wide, tags, image, error) ||
        (tags->profile.data &&
         !icc_linearize(tags->profile, largest, picture_pixels(image), &tags->space, error))) {
        image_destroy(image);
        return NULL;
    }
    image->has_linear_codes = is_linear(tags);
    return image;
}

Image *codes_decode(Codes codes, ColorTags *tags, ImageUse use, Error *error)
{
    Image *image = codes_linearize(codes, tags, error);
    if (image) {
        image->clipped_pixels =
            color_space_convert(&tags->space, picture_pixels(image), use == IMAGE_LIGHT);
    }
    return image;
}
