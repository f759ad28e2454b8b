#ifndef IMAGE_READ_H
#define IMAGE_READ_H

#include "base/assets.h"
#include "image/image.h"

/* What the codes of an 8- or 16-bit file mean. Float files are linear under all. */
typedef enum {
    IMAGE_COLOR,   /* sRGB, decoded to linear light; primaries other than Rec. 709 are refused */
    IMAGE_TEXTURE, /* the same, but an ICC profile is ignored, as glTF requires */
    IMAGE_DATA,    /* code / largest code: heights, normals, depths, masks */
} ImageUse;

/* Zero reads every channel of the largest level, as a whole frame. */
typedef struct {
    ImageUse use;
    int level;        /* of a mipmapped EXR, below its `level_count` */
    bool keep_window; /* gives an EXR's data window as it is, not image_fill_frame() of it */
    /* Optional: sets `wanted` for some of an EXR's channels. The rest keep NULL `values`. */
    void (*choose)(const Image *header, bool wanted[], const void *user);
    const void *user;
} ReadOptions;

Image *image_decode_with(const unsigned char *data, size_t size, const ReadOptions *options,
                         Error *error);
Image *image_read_with(const char *path, const ReadOptions *options, Assets *assets, Error *error);

/* Decodes EXR, PNG, JPEG, Radiance HDR or PFM, told apart by content, as a whole frame. */
Image *image_decode(const unsigned char *data, size_t size, ImageUse use, Error *error);

/* The same from a file, whose path starts any message. `assets` may be NULL. */
Image *image_read(const char *path, ImageUse use, Assets *assets, Error *error);

/* An EXR's size, channel names and attributes without its pixels: each `values` is NULL. Fails for
 * a truncated file. */
Image *image_read_header(const char *path, Error *error);

/* Fails, naming the first such pixel, if the picture's planes hold a NaN or an infinity. */
bool image_check_finite(const Image *image, Error *error);

#endif
