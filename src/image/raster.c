#include "image/raster.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/rgb.h"
#include "image/codes.h"
#include "image/gain_map.h"
#include "image/icc.h"

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stb_image.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Gives linear light in the file's own primaries, which are left in `tags`. */
static Image *decode_linear(Excerpt file, ColorTags *tags, Error *error)
{
    const unsigned char *data = file.data;
    const int length = file.size < INT_MAX ? (int)file.size : INT_MAX;
    int width = 0;
    int height = 0;
    int count = 0;
    if (stbi_info_from_memory(data, length, &width, &height, &count) &&
        !image_check_size(width, height, error)) {
        return NULL;
    }
    const bool wide = stbi_is_16_bit_from_memory(data, length);
    void *codes = wide ? (void *)stbi_load_16_from_memory(data, length, &width, &height, &count, 0)
                       : (void *)stbi_load_from_memory(data, length, &width, &height, &count, 0);
    if (!codes) {
        error_set(error, "cannot decode the %s: %s", data[1] == 'P' ? "PNG" : "JPEG",
                  stbi_failure_reason());
        return NULL;
    }
    Image *image = codes_linearize((Codes){codes, width, height, count, wide}, tags, error);
    stbi_image_free(codes);
    return image;
}

/* Moves the picture from the primaries in `space` to those of the gain map's profile, if any. */
static bool adopt_primaries(const GainMap *map, Image *image, ColorSpace *space, Error *error)
{
    ColorTags own;
    bool ok = jpeg_read_tags(map->jpeg.data, map->jpeg.size, &own, error);
    if (ok && own.profile.data) {
        color_space_convert(space, picture_pixels(image), false);
        const ColorPixels none = {.rgb = {image->channels[0].values}, .count = 0};
        ok = icc_linearize(own.profile, UINT8_MAX, none, space, error);
        ColorSpace inverse = {0};
        inverse.has_matrix =
            space->has_matrix && mat4_invert(&space->rec709_from_file, &inverse.rec709_from_file);
        color_space_convert(&inverse, picture_pixels(image), false);
    }
    free(own.profile.data);
    return ok;
}

static bool add_gain(Excerpt file, Image *image, ColorSpace *space, Error *error)
{
    GainMap map;
    if (!gain_map_find(file, &map, error)) {
        return false;
    }
    if (!map.jpeg.data) {
        return true;
    }
    Image *codes = decode_linear(map.jpeg, &(ColorTags){0}, error);
    const bool ok = codes && (!map.has_own_primaries || adopt_primaries(&map, image, space, error));
    if (ok) {
        gain_map_apply(&map, codes, image);
    }
    image_destroy(codes);
    return ok || error_prefix(error, "its gain map");
}

Image *raster_decode_codes(const unsigned char *data, size_t size, ImageUse use, Error *error)
{
    const Excerpt file = {data, size};
    const bool png = data[1] == 'P';
    const bool heeds_tags = image_use_heeds_tags(use);
    ColorTags tags = codes_default_tags(use);
    const bool is_sound =
        (!png || png_check_pixels(data, size, error)) &&
        (!heeds_tags || (png ? png_read_tags : jpeg_read_tags)(data, size, &tags, error));
    Image *image = is_sound ? decode_linear(file, &tags, error) : NULL;
    free(tags.profile.data);
    if (!image || (!png && heeds_tags && !add_gain(file, image, &tags.space, error))) {
        image_destroy(image);
        return NULL;
    }
    image->clipped_pixels =
        color_space_convert(&tags.space, picture_pixels(image), use == IMAGE_LIGHT);
    return image;
}

static bool read_setting(const char *line, const char *name, double *numbers, int count)
{
    const size_t length = strlen(name);
    const char *rest = strncmp(line, name, length) == 0 ? line + length : "";
    return number_read_several(&rest, numbers, count) == count;
}

typedef struct {
    const unsigned char *data;
    size_t size, at;
    bool ran_out;
    char header[80]; /* to be given before the data, unless it is empty */
} ByteStream;

enum { LINE_SIZE = 256 };

static void read_line(ByteStream *stream, char line[LINE_SIZE])
{
    int length = 0;
    for (; stream->at < stream->size && stream->data[stream->at++] != '\n';) {
        if (length < LINE_SIZE - 1) {
            line[length++] = (char)stream->data[stream->at - 1];
        }
    }
    line[length - (length > 0 && line[length - 1] == '\r')] = 0;
}

typedef struct {
    Rgb gain; /* the stored values are the radiance times this */
    ColorSpace space;
    bool runs_left, runs_up;
} HdrHeader;

/* stb_image knows one spelling of the header, so that is what `stream` is left to give it. */
static bool read_hdr_size(ByteStream *stream, HdrHeader *header, Error *error)
{
    char line[LINE_SIZE] = "";
    read_line(stream, line);
    const char *columns = strstr(line, "X ");
    if (strncmp(line + 1, "Y ", 2) != 0 || !columns || columns < line + 3) {
        return error_set(error, "its size line is \"%.40s\", and not like \"-Y rows +X columns\"",
                         line);
    }
    header->runs_up = line[0] == '+';
    header->runs_left = columns[-1] == '-';
    const long long height = strtoll(line + 3, NULL, 10);
    const long long width = strtoll(columns + 2, NULL, 10);
    snprintf(stream->header, sizeof stream->header,
             "#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", (int)height, (int)width);
    /* At best, two bytes give 127 values of one of the four components. */
    return image_check_size(width, height, error) &&
           ((size_t)(width * height) * 8 / 127 <= stream->size - stream->at ||
            error_set(error, "the HDR file is cut short"));
}

static bool read_hdr_header(ByteStream *stream, ImageUse use, HdrHeader *header, Error *error)
{
    Rgb *gain = &header->gain;
    ColorSpace *space = &header->space;
    char line[LINE_SIZE];
    double n[8];
    *gain = rgb_splat(1.0);
    for (read_line(stream, line); line[0]; read_line(stream, line)) {
        if (read_setting(line, "EXPOSURE=", n, 1)) {
            *gain = rgb_scale(*gain, n[0]);
        } else if (read_setting(line, "COLORCORR=", n, 3)) {
            *gain = rgb_mul(*gain, (Rgb){n[0], n[1], n[2]});
        } else if (strstr(line, "FORMAT=32-bit_rle_xyze")) {
            return error_set(error, "it holds XYZ; convert it to linear Rec. 709");
        } else if (read_setting(line, "PRIMARIES=", n, 8) && n[0] != 0.0 &&
                   image_use_heeds_tags(use)) {
            /* Some editors write eight zeros for "unknown". */
            const float primaries[8] = {n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]};
            if (!color_space_set_primaries(space, primaries, error)) {
                return false;
            }
        }
    }
    if (!(min2(gain->r, min2(gain->g, gain->b)) > 0.0 && isfinite(rgb_dot(*gain, *gain)))) {
        return error_set(error, "its EXPOSURE or COLORCORR is not a positive number");
    }
    return read_hdr_size(stream, header, error);
}

/* stb never leaves a run-length row that it is fed zeros for, so the end is noted and padded. It
 * asks for many bytes to fill its buffer, and for at most 4 when it needs them all. */
static int stream_read(void *user, char *to, int count)
{
    ByteStream *stream = user;
    const size_t header_size = strlen(stream->header);
    if (header_size > 0) {
        assert(header_size <= (size_t)count);
        memcpy(to, stream->header, header_size);
        stream->header[0] = 0;
        return (int)header_size;
    }
    const size_t left = stream->size - stream->at;
    if (left == 0 || (count <= 4 && left < (size_t)count)) {
        stream->ran_out = true;
        memset(to, '\n', (size_t)count);
        return count;
    }
    const size_t given = left < (size_t)count ? left : (size_t)count;
    memcpy(to, stream->data + stream->at, given);
    stream->at += given;
    return (int)given;
}

static void stream_skip(void *user, int count)
{
    ByteStream *stream = user;
    stream->at = (size_t)count < stream->size - stream->at ? stream->at + count : stream->size;
}

static int stream_ended(void *user)
{
    return ((const ByteStream *)user)->ran_out;
}

Image *raster_decode_hdr(const unsigned char *data, size_t size, ImageUse use, Error *error)
{
    ByteStream stream = {.data = data, .size = size};
    HdrHeader header = {0};
    if (!read_hdr_header(&stream, use, &header, error)) {
        return NULL;
    }
    const stbi_io_callbacks callbacks = {stream_read, stream_skip, stream_ended};
    int width;
    int height;
    float *rgb = stbi_loadf_from_callbacks(&callbacks, &stream, &width, &height, NULL, 3);
    Image *image = NULL;
    if (stream.ran_out) {
        error_set(error, "the HDR file is cut short");
    } else if (!rgb) {
        error_set(error, "cannot decode the HDR file: %s", stbi_failure_reason());
    } else {
        image = picture_create(width, height, 3, STORAGE_RGBE, error);
    }
    const size_t pixels = image ? image_pixels(image) : 0;
#pragma omp parallel for if (pixels > PARALLEL_PIXELS)
    for (size_t i = 0; i < pixels; i++) {
        for (int c = 0; c < 3; c++) {
            image->channels[c].values[i] = (float)(rgb[3 * i + c] / rgb_at(header.gain, c));
        }
    }
    stbi_image_free(rgb);
    if (image) {
        picture_mirror(image, header.runs_left, header.runs_up);
        image->clipped_pixels =
            color_space_convert(&header.space, picture_pixels(image), use == IMAGE_LIGHT);
    }
    return image;
}

/* The header's third number is a scale, negative for little-endian floats. Rows run upwards. */
Image *raster_decode_pfm(const unsigned char *data, size_t size, Error *error)
{
    char header[LINE_SIZE] = {0};
    memcpy(header, data, size < LINE_SIZE ? size : LINE_SIZE - 1);
    const char *end = header + 2;
    double n[3];
    if (number_read_several(&end, n, 3) != 3 || !isspace((unsigned char)*end) || n[2] == 0.0 ||
        !(fabs(n[0]) + fabs(n[1]) + fabs(n[2]) < 1e15)) {
        error_set(error, "the PFM header is damaged");
        return NULL;
    }
    if (!image_check_size((long long)n[0], (long long)n[1], error)) {
        return NULL;
    }
    const int width = (int)n[0];
    const int height = (int)n[1];
    const int count = data[1] == 'F' ? 3 : 1;
    const size_t needed = (size_t)width * height * count * sizeof(float);
    size_t start = (size_t)(end + 1 - header);
    start += end[0] == '\r' && end[1] == '\n' && size - start > needed;
    if (size - start < needed) {
        error_set(error, "the PFM file is cut short");
        return NULL;
    }
    Image *image = picture_create(width, height, count, STORAGE_FLOAT, error);
    for (int y = 0; image && y < height; y++) {
        for (int i = 0; i < width * count; i++, start += sizeof(float)) {
            const uint32_t stored = big_endian(data + start);
            const uint32_t bits = n[2] < 0.0 ? __builtin_bswap32(stored) : stored;
            float value;
            memcpy(&value, &bits, sizeof value);
            image->channels[i % count].values[(size_t)(height - 1 - y) * width + i / count] =
                (float)(value * fabs(n[2]));
        }
    }
    return image;
}
