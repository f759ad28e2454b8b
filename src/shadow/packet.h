#ifndef SHADOW_PACKET_H
#define SHADOW_PACKET_H

#include "shadow/casters.h"
#include "shadow/interval_set.h"

/* A ray and the sun's direction span a plane. In it, a is the distance across the light from the
 * ray's origin and z the depth below that origin, so the ray is (a, z) = t·(across, down). A packet
 * holds a ray in each vector lane, with the darkness found on it so far. */

enum { PACKET_LANES = 16 };

/* Stands in for 0 when a ray runs along the light. */
#define LEAST_ACROSS 1e-14

/* Where a triangle's edge crosses the plane, and how far that is from the edge's first corner. */
typedef struct {
    double a, z, share;
} PlaneCrossing;

/* The cuts of masked triangles whose lines wait in a queue. */
typedef struct {
    MaskQueue queue;
    PlaneCrossing ends[MASK_LINES][2];
    int lanes[MASK_LINES];
} MaskedCuts;

/* Zero is empty. Release it with packet_release(). */
typedef struct {
    /* In light space: the origin, the unit direction across the light, and the rates of a and z. */
    double x[PACKET_LANES], y[PACKET_LANES], z[PACKET_LANES], ex[PACKET_LANES], ey[PACKET_LANES];
    double across[PACKET_LANES], per_across[PACKET_LANES], down[PACKET_LANES], length[PACKET_LANES];
    /* The dark interval that is growing, and how much of it has been added to `darkness`. */
    double open_start[PACKET_LANES], open_end[PACKET_LANES];
    Interval added[PACKET_LANES];
    /* The same in floats, with a in place of t, for culling. Casters are sought between `from` and
     * `to`. */
    struct {
        float x[PACKET_LANES], y[PACKET_LANES], z[PACKET_LANES], ex[PACKET_LANES], ey[PACKET_LANES];
        float per_x[PACKET_LANES], per_y[PACKET_LANES], slack[PACKET_LANES];
        float slope[PACKET_LANES], from[PACKET_LANES], to[PACKET_LANES], open_start[PACKET_LANES],
            open_end[PACKET_LANES];
    } rough;
    IntervalSet darkness[PACKET_LANES];
    MaskedCuts cuts;
    const Ray *rays;
    int count;
} Packet;

/* Takes 1 to PACKET_LANES rays, which must stay where they are until packet_finish(). */
void packet_load(Packet *packet, const Casters *casters, const Ray *rays, const double *lengths,
                 int count);

/* Adds as much of [start, end] as lies on ray `i` to its darkness. */
void packet_darken(Packet *packet, int i, double start, double end);

/* Adds what is left lit of each ray to the buffer. */
void packet_finish(Packet *packet, const Casters *casters, SegmentBuffer *buffer,
                   Visibility *results);

void packet_release(Packet *packet);

#endif
