#ifndef SHADOW_KERNEL_H
#define SHADOW_KERNEL_H

#include "scene/light_keys.h"
#include "shadow/depth_map.h"

/* How a point is tested against a map: the weighted mean of some taps about it, each of which
 * tests the nearest texel or blends the tests of four (percentage-closer filtering). */
typedef struct {
    int count;
    ShadowTap taps[MAX_SHADOW_TAPS];
    bool is_bilinear;
    bool is_dithered; /* the camera turns it by another angle at each pixel's surface */
    double spread;    /* how far its taps lie from the point, in columns or rows */
} ShadowKernel;

ShadowKernel shadow_kernel_make(const ShadowKeys *keys);

static inline bool shadow_kernel_is_one_tap(const ShadowKernel *kernel)
{
    return kernel->count == 1 && kernel->spread == 0.0;
}

/* How far from a point it reads, in columns or rows. */
static inline double shadow_kernel_reach(const ShadowKernel *kernel)
{
    return kernel->spread + (kernel->is_bilinear ? 0.5 : 0.0);
}

/* The angle by which a dithered kernel is turned at a point of the image, given in pixels from its
 * bottom left corner. */
double shadow_kernel_dither_rad(double x, double y);

/* vis at (column, row, z), with the taps turned by an angle. */
double shadow_kernel_test(const ShadowKernel *kernel, const DepthMap *map, Vec3 place,
                          double turn_rad);

#endif
