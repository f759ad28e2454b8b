#ifndef GEOMETRY_SHAFT_H
#define GEOMETRY_SHAFT_H

#include "geometry/tracer.h"
#include "numeric/simd.h"

/* Rays of finite lengths, by axis. One of length 0 is left out. */
typedef struct {
    int count;
    double starts[3][BATCH], dirs[3][BATCH], lengths[BATCH];
} ShaftRays;

/* Some of them, packed as the tracer takes them. */
typedef struct {
    int count, places[BATCH];
    Ray rays[BATCH];
    double lengths[BATCH];
} PackedRays;

/* Takes those whose mark is above 0. */
void shaft_pack(const ShaftRays *rays, const double *marks, PackedRays *packed);

/* Sets the length to 0 of each ray that tracer_occluded() would find blocked. It is quicker where
 * they start close together and end close together, as from one tile to one lamp. */
void shaft_drop_occluded(const Tracer *tracer, unsigned roles, ShaftRays *rays);

#endif
