#include "image/tags.h"

#include "image/color.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum { ICC_TABLE_START = 132, ICC_MAX_BYTES = 4 << 20 };

/* The table holds a name, an offset and a size for each tag. An XYZ tag has 8 bytes of type and
 * then three signed 16.16 numbers. */
static bool find_colorant(const unsigned char *icc, size_t size, const char *name, Vec3 *xyz)
{
    const size_t count = size >= ICC_TABLE_START ? big_endian(icc + ICC_TABLE_START - 4) : 0;
    for (size_t i = 0, at = ICC_TABLE_START; i < count && at + 12 <= size; i++, at += 12) {
        const size_t start = big_endian(icc + at + 4);
        if (memcmp(icc + at, name, 4) == 0 && start + 20 <= size) {
            const unsigned char *n = icc + start + 8;
            *xyz = (Vec3){(int32_t)big_endian(n) / 65536.0, (int32_t)big_endian(n + 4) / 65536.0,
                          (int32_t)big_endian(n + 8) / 65536.0};
            return true;
        }
    }
    return false;
}

/* A profile of grey or of lookup tables states no primaries. */
static bool check_profile(const unsigned char *icc, size_t size, Error *error)
{
    Vec3 xyz[4];
    if (!find_colorant(icc, size, "rXYZ", &xyz[0]) || !find_colorant(icc, size, "gXYZ", &xyz[1]) ||
        !find_colorant(icc, size, "bXYZ", &xyz[2])) {
        return true;
    }
    xyz[3] = vec3_add(xyz[0], vec3_add(xyz[1], xyz[2]));
    float primaries[8];
    for (int i = 0; i < 8; i++) {
        const Vec3 v = xyz[i / 2];
        primaries[i] = (float)(vec3_at(v, i % 2) / (v.x + v.y + v.z));
    }
    return color_check_primaries(primaries, error) || error_prefix(error, "its ICC profile");
}

/* The chunk holds a name, a zero, a method and a zlib stream. A damaged profile states nothing. */
static bool check_deflated_profile(const unsigned char *body, size_t size, Error *error)
{
    const size_t start = strnlen((const char *)body, size) + 2;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    unsigned char *icc = malloc(ICC_MAX_BYTES);
    size_t length = 0;
    const bool ok =
        inflater && icc
            ? start >= size ||
                  libdeflate_zlib_decompress(inflater, body + start, size - start, icc,
                                             ICC_MAX_BYTES, &length) != LIBDEFLATE_SUCCESS ||
                  check_profile(icc, length, error)
            : error_set(error, "out of memory");
    free(icc);
    libdeflate_free_decompressor(inflater);
    return ok;
}

static bool check_color_chunk(const unsigned char *name, size_t size, ImageUse use, Error *error)
{
    const unsigned char *body = name + 4;
    if (memcmp(name, "cHRM", 4) == 0 && size >= 32) {
        /* White comes first, and all are times 100000. */
        float primaries[8];
        for (int i = 0; i < 8; i++) {
            primaries[(i + 6) % 8] = 1e-5F * (float)big_endian(body + 4 * i);
        }
        return color_check_primaries(primaries, error);
    }
    /* In ITU-T H.273, 1 is Rec. 709 and 2 is unspecified. */
    if (memcmp(name, "cICP", 4) == 0 && size >= 1 && body[0] != 1 && body[0] != 2) {
        return error_set(error,
                         "its primaries are not Rec. 709: its cICP chunk has code %d; convert it "
                         "to linear Rec. 709",
                         body[0]);
    }
    return use != IMAGE_COLOR || memcmp(name, "iCCP", 4) != 0 ||
           check_deflated_profile(body, size, error);
}

/* A chunk is a length, a name, the data and a checksum. */
bool tags_check_png(const unsigned char *data, size_t size, ImageUse use, Error *error)
{
    for (size_t at = 8; at + 12 <= size; at += 12 + (size_t)big_endian(data + at)) {
        const size_t length = big_endian(data + at);
        const unsigned char *name = data + at + 4;
        if (memcmp(name, "IHDR", 4) == 0 && at + 16 <= size &&
            !image_check_size(big_endian(name + 4), big_endian(name + 8), error)) {
            return false;
        }
        if (use != IMAGE_DATA && length <= size - at - 12 &&
            !check_color_chunk(name, length, use, error)) {
            return false;
        }
        if (memcmp(name, "IEND", 4) == 0) {
            return true;
        }
    }
    return error_set(error, "the PNG is damaged or cut short");
}

/* A segment is 0xff, a marker, a length that counts itself, and the data. A profile's first segment
 * holds its colorants, unless it has lookup tables of over 64 kB. */
bool tags_check_jpeg(const unsigned char *data, size_t size, ImageUse use, Error *error)
{
    enum { APP2 = 0xe2, START_OF_SCAN = 0xda };
    static const char FIRST_PART[] = "ICC_PROFILE\0\1"; /* the last byte counts the parts */
    size_t length = 0;
    for (size_t at = 2; use == IMAGE_COLOR && at + 4 <= size; at += 2 + length) {
        length = big_endian(data + at) & 0xffff;
        if (data[at] != 0xff || data[at + 1] == START_OF_SCAN || at + 2 + length > size) {
            break;
        }
        if (data[at + 1] == APP2 && length >= 2 + sizeof FIRST_PART &&
            memcmp(data + at + 4, FIRST_PART, sizeof FIRST_PART - 1) == 0) {
            return check_profile(data + at + 4 + sizeof FIRST_PART, length - 2 - sizeof FIRST_PART,
                                 error);
        }
    }
    return true;
}
