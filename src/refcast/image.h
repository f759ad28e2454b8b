#ifndef REFCAST_IMAGE_H
#define REFCAST_IMAGE_H

#include "common.h"

/* Named float channels, row 0 at the top, and the text attributes of an EXR header. */
typedef struct refcast_image refcast_image;

/* Reads EXR, PNG, JPEG, HDR or PFM. 8- and 16-bit colour is decoded from sRGB. */
REFCAST_API refcast_image *refcast_image_read(const char *path, refcast_error *error);
REFCAST_API void refcast_image_destroy(refcast_image *image);

REFCAST_API int refcast_image_width(const refcast_image *image);
REFCAST_API int refcast_image_height(const refcast_image *image);
/* width × height values of a channel such as "R" or "normal.X", or NULL if there is none. */
REFCAST_API const float *refcast_image_channel(const refcast_image *image, const char *name);
/* A text attribute such as "refcast.scene", or NULL. */
REFCAST_API const char *refcast_image_text(const refcast_image *image, const char *name);

typedef enum {
    REFCAST_COMPRESSION_NONE,
    REFCAST_COMPRESSION_ZIP,
    REFCAST_COMPRESSION_PIZ,
} refcast_compression;

typedef struct {
    refcast_compression compression;
    bool half;
} refcast_exr_options;

REFCAST_API refcast_exr_options refcast_default_exr_options(void);

/* Whether the EXR at `path` has this compression and precision. */
REFCAST_API bool refcast_exr_is_stored_as(const char *path, const refcast_exr_options *options);

/* The file appears whole or not at all. `options` may be NULL. */
REFCAST_API bool refcast_image_write_exr(const refcast_image *image, const char *path,
                                         const refcast_exr_options *options, refcast_error *error);

/* A tone-mapped 8-bit PNG, for looking at and not for measuring. */
REFCAST_API bool refcast_image_write_preview(const refcast_image *image, const char *path,
                                             double exposure_stops, refcast_error *error);

/* Joins the regions of one job into the EXR that a render of the whole frame would write. */
REFCAST_API bool refcast_merge(const char *const *piece_paths, int count, const char *path,
                               refcast_error *error);

#endif
