#ifndef IMAGE_TAGS_H
#define IMAGE_TAGS_H

#include "image/read.h"

#include <stdint.h>

/* What a PNG or JPEG says of itself, which stb_image passes over. Colour with other primaries than
 * Rec. 709 fails, as does a PNG that is too large or cut short. */
bool tags_check_png(const unsigned char *data, size_t size, ImageUse use, Error *error);
bool tags_check_jpeg(const unsigned char *data, size_t size, ImageUse use, Error *error);

static inline uint32_t big_endian(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

#endif
