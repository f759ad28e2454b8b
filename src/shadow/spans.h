#ifndef SHADOW_SPANS_H
#define SHADOW_SPANS_H

#include "base/matrix.h"
#include "shadow/depth_map.h"

/* A map's vis changes only where a ray passes between the nearest and the farthest depth of the
 * texels under it, and depth_map_bounds() gives those for any block. So the pyramid cuts a beam of
 * neighbouring rays into spans that are lit for all of them, dark for all of them, or mixed. */

enum { MAX_SPANS = 96 };

typedef enum { SPAN_DARK, SPAN_LIT, SPAN_MIXED } SpanShade;

/* Each span starts where the one before it ends. */
typedef struct {
    int count;
    double ends[MAX_SPANS];
    SpanShade shades[MAX_SPANS];
} Spans;

static inline bool spans_are_lit(const Spans *spans)
{
    return spans->count == 0 || (spans->count == 1 && spans->shades[0] == SPAN_LIT);
}

/* For t ≥ 0, its rays lie between lower.origin + t·lower.rate and the same of `upper`. */
typedef struct {
    const DepthMap *map;
    double reach; /* how far from a point the filter reads, in texels */
    MapLine lower, upper;
} MapBeam;

SpanShade map_beam_shade(const MapBeam *beam, double start, double end);

/* The bounds of some rays, which a map's matrix turns into their beam. */
typedef struct {
    Box origins, dirs;
} RayBounds;

RayBounds ray_bounds_of(const Ray *rays, int count);

/* Cuts [start, end] into spans. `wider` is NULL, or the spans of a beam that holds these rays, of
 * which only the mixed ones are cut again. */
void spans_find(Spans *spans, const DepthMap *map, const Mat4 *texel_from_world, double reach,
                const RayBounds *rays, double start, double end, const Spans *wider);

#endif
