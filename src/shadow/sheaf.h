#ifndef SHADOW_SHEAF_H
#define SHADOW_SHEAF_H

#include "shadow/cells.h"

/* Integrates a map's vis along rays that leave one point, without listing their segments. */

enum { SHEAF_RAYS = 64 };

/* A stretch of one ray, as a MapLine less its origin. */
typedef struct {
    Vec3 rate;
    double start, end;
    bool is_sky;
    double lit, dark; /* ∫ vis and ∫ (1 − vis), in the measure of visibility_measure() */
} SheafRay;

/* Sets `lit` and `dark` for at most SHEAF_RAYS stretches, which must lie within the map. It is
 * quickest when they are alike. `scratch` is overwritten. */
void sheaf_integrate(const DepthMap *map, const ShadowKernel *kernel, Vec3 origin, SheafRay *rays,
                     int count, SegmentBuffer *scratch);

#endif
