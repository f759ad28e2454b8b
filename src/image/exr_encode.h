#ifndef IMAGE_EXR_ENCODE_H
#define IMAGE_EXR_ENCODE_H

#include "base/replace.h"
#include "image/write.h"

/* The bytes of a scanline file. Channels and attributes are in the order of their names.
 * `file` starts empty, and the caller frees its data even after a failure. `outlet`, if not NULL,
 * is advanced as the chunks are made. */
bool exr_encode(const Image *image, ExrOptions options, Replacement *outlet, Bytes *file,
                Error *error);

#endif
