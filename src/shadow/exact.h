#ifndef SHADOW_EXACT_H
#define SHADOW_EXACT_H

#include "shadow/cascades.h"
#include "shadow/visibility.h"

/* Adds the shadow map's vis, with no steps, over the first `lengths` metres of at most BATCH of the
 * view's rays; beyond those they are lit. It is quickest when rays come in Z order. */
void exact_occlusion(const Cascades *cascades, const Ray *rays, const double *lengths, int count,
                     SegmentBuffer *buffer, Visibility *results);

/* The lit fractions of rays that share one origin. */
void exact_fractions(const Cascades *cascades, const Ray *rays, const double *lengths,
                     const bool *is_sky, int count, SegmentBuffer *scratch, double *fractions);

#endif
