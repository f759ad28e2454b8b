#include "image/write.h"

#include "base/names.h"
#include "image/exr_encode.h"

#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>

static unsigned char *deflate_png(const unsigned char *data, int size, int *written, int level)
{
    (void)level;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(4);
    const size_t room = libdeflate_zlib_compress_bound(NULL, (size_t)size);
    unsigned char *result = compressor ? malloc(room) : NULL;
    if (result) {
        *written = (int)libdeflate_zlib_compress(compressor, data, (size_t)size, result, room);
    }
    libdeflate_free_compressor(compressor);
    return result;
}

/* A private copy of stb's writer, since its own deflate is slow and weak. */
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBIW_ZLIB_COMPRESS deflate_png
#define STBIW_CRC32(data, size) libdeflate_crc32(0, data, (size_t)(size))
#include <stb_image_write.h>

/* As the "compression" attribute numbers them. */
enum { EXR_NONE = 0, EXR_ZIP = 3, EXR_PIZ = 4 };

enum { PIZ_ROWS = 32 };

/* From here up, a float rounds to a half's infinity. */
#define HALF_OVERFLOW 65520.0F

bool image_channel_may_be_half(const char *name)
{
    char layer[16];
    snprintf(layer, sizeof layer, "%.*s", (int)strcspn(name, "."), name);
    return names_find("Z distance position proxy_hit id", layer) < 0;
}

static bool check_fits_half(const Image *image, Error *error)
{
    for (int c = 0; c < image->channel_count; c++) {
        const float *values = image->channels[c].values;
        const bool is_half = image_channel_may_be_half(image->channels[c].name);
        for (size_t i = 0; is_half && i < image_pixels(image); i++) {
            if (fabsf(values[i]) >= HALF_OVERFLOW && isfinite(values[i])) {
                return error_set(error,
                                 "channel %s is %g at pixel (%d, %d), and a half holds at most "
                                 "65504; write it as float",
                                 image->channels[c].name, values[i],
                                 image->x + (int)(i % image->width),
                                 image->y + (int)(i / image->width));
            }
        }
    }
    return true;
}

Compression image_exr_compression(const Image *image, Compression wanted)
{
    /* tinyexr's PIZ buffer leaves no room for the code table of a very small block. */
    const size_t last_block_values =
        (size_t)((image->height - 1) % PIZ_ROWS + 1) * image->width * image->channel_count;
    return wanted == COMPRESSION_PIZ && last_block_values < 512 ? COMPRESSION_ZIP : wanted;
}

ExrOptions image_exr_options(const Image *image)
{
    const Attribute *attribute = image_attribute(image, "compression");
    const int code = attribute ? *(const unsigned char *)attribute->data : EXR_NONE;
    ExrOptions options = {.compression = code == EXR_NONE  ? COMPRESSION_NONE
                                         : code == EXR_PIZ ? COMPRESSION_PIZ
                                                           : COMPRESSION_ZIP,
                          .half = true};
    for (int c = 0; c < image->channel_count; c++) {
        options.half &= image->channels[c].storage == STORAGE_HALF ||
                        !image_channel_may_be_half(image->channels[c].name);
    }
    return options;
}

bool image_is_stored_as(const Image *image, ExrOptions options)
{
    const Attribute *attribute = image_attribute(image, "compression");
    static const unsigned char CODES[] = {
        [COMPRESSION_NONE] = EXR_NONE, [COMPRESSION_ZIP] = EXR_ZIP, [COMPRESSION_PIZ] = EXR_PIZ};
    return attribute && image_exr_options(image).half == options.half &&
           *(const unsigned char *)attribute->data ==
               CODES[image_exr_compression(image, options.compression)];
}

static bool check_encodable(const Image *image, ExrOptions options, Error *error)
{
    return (image->channel_count > 0 || error_set(error, "there are no channels")) &&
           (!options.half || check_fits_half(image, error));
}

bool image_encode_exr(const Image *image, ExrOptions options, Bytes *file, Error *error)
{
    return check_encodable(image, options, error) && exr_encode(image, options, NULL, file, error);
}

bool image_write_exr(const char *path, const Image *image, ExrOptions options, Error *error)
{
    if (!check_encodable(image, options, error)) {
        return error_prefix(error, "%s", path);
    }
    Replacement *replacement = replace_begin(path, error);
    if (!replacement) {
        return false;
    }
    Bytes file = {0};
    bool ok = exr_encode(image, options, replacement, &file, error);
    if (ok) {
        ok = replace_finish(replacement, file.data, file.size, error);
    } else {
        replace_abandon(replacement);
        error_prefix(error, "%s", path);
    }
    free(file.data);
    return ok;
}

static bool encode_png(int width, int height, int channels, const unsigned char *codes, Bytes *png,
                       Error *error)
{
    const int stride = channels * width;
    if (stride < 1 || height < 1) {
        return error_set(error, "the image has no pixels");
    }
    int size = 0;
    png->data = stbi_write_png_to_mem(codes, stride, width, height, channels, &size);
    png->size = (size_t)size;
    return png->data || error_set(error, "out of memory");
}

bool image_encode_png(int width, int height, const unsigned char *rgb, Bytes *png, Error *error)
{
    return encode_png(width, height, 3, rgb, png, error);
}

bool image_encode_png_rgba(int width, int height, const unsigned char *rgba, Bytes *png,
                           Error *error)
{
    return encode_png(width, height, 4, rgba, png, error);
}

bool image_write_png(const char *path, int width, int height, const unsigned char *rgb,
                     Error *error)
{
    Bytes file = {0};
    const bool ok = image_encode_png(width, height, rgb, &file, error)
                        ? file_write(path, file.data, file.size, error)
                        : error_prefix(error, "%s", path);
    free(file.data);
    return ok;
}
