#ifndef IMAGE_COLOR_SPACE_H
#define IMAGE_COLOR_SPACE_H

#include "base/error.h"
#include "base/matrix.h"

#include <stddef.h>

/* A quick pass over no more pixels than this is not worth waking threads for. */
enum { PARALLEL_PIXELS = 1 << 16 };

/* What a file's numbers mean: a transfer function gives linear light, and a matrix takes that to
 * Rec. 709. White stays white, by Bradford's adaptation. */

typedef enum {
    TRANSFER_LINEAR,
    TRANSFER_SRGB,
    TRANSFER_POWER,
    TRANSFER_BT709, /* the inverse of the camera's curve */
    TRANSFER_PQ,    /* 1 is the reference white of ITU-R BT.2408, 203 cd/m² */
    TRANSFER_HLG,   /* scene light, with 1 at BT.2408's signal of 75% */
} Transfer;

/* Zero is linear Rec. 709. */
typedef struct {
    Transfer transfer;
    double exponent; /* of TRANSFER_POWER */
    bool has_matrix; /* false for the primaries of Rec. 709 */
    Mat4 rec709_from_file;
} ColorSpace;

/* Red, green, blue and white as CIE (x, y). Fails if they span no gamut. */
bool color_space_set_primaries(ColorSpace *space, const float primaries[8], Error *error);
/* The same from the CIE XYZ of red, green and blue, whose sum is white. */
bool color_space_set_colorants(ColorSpace *space, const Vec3 xyz[3], Error *error);

/* The three registries of colour spaces. A code for "unspecified" leaves that part as it is, and
 * one that is not known fails. */

/* ITU-T H.273, as PNG and ICC profiles use it. */
enum { CICP_UNSPECIFIED = 2 };
bool color_space_set_cicp(ColorSpace *space, int primaries, int transfer, Error *error);
/* The Khronos Data Format Specification, as KTX2 uses it. */
bool color_space_set_khronos(ColorSpace *space, int primaries, int transfer, Error *error);
/* The Color Interop Forum's names, such as "lin_ap1_scene", as EXR uses them. */
bool color_space_set_interop(ColorSpace *space, const char *id, Error *error);

double color_space_decode(const ColorSpace *space, double encoded);

/* `count` pixels, `stride` floats apart. Grey ones have only the first channel. */
typedef struct {
    float *rgb[3];
    size_t count, stride;
} ColorPixels;

/* Undoes the transfer function in place. */
void color_space_linearize(const ColorSpace *space, ColorPixels pixels);

/* Takes linear pixels to Rec. 709 in place. A colour outside its gamut has a negative channel,
 * which `clips` raises to 0; a value that was negative in the file is not hidden by that. Returns
 * how many pixels lost more than rounding explains. */
size_t color_space_convert(const ColorSpace *space, ColorPixels pixels, bool clips);

#endif
