#ifndef SHADOW_OCCLUSION_H
#define SHADOW_OCCLUSION_H

#include "shadow/cascades.h"
#include "shadow/casters.h"
#include "shadow/visibility.h"

/* One way of finding the sun's visibility along rays. It owns none of its parts. */
typedef struct {
    OcclusionMethod method;
    const Cascades *cascades; /* for `exact` and `marched` */
    int steps;
    const Casters *casters; /* for `traced`, of which those with all of `roles` count */
    unsigned roles;
} Occlusion;

/* The visibility along at most BATCH rays; past its length a ray is lit. `is_sky` decides how a
 * marched ray, whose length must be finite, spaces its taps. The results point into `buffer`, and
 * last until its next use. Fails only for want of memory. */
bool occlusion_along(const Occlusion *occlusion, const Ray *rays, const double *lengths,
                     const bool *is_sky, int count, SegmentBuffer *buffer, Visibility *results);

/* The lit fractions that visibility_fraction() would make of that, found sooner where it can be. */
bool occlusion_fractions(const Occlusion *occlusion, const Ray *rays, const double *lengths,
                         const bool *is_sky, int count, double *fractions);

#endif
