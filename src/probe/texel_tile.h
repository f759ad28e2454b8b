#ifndef PROBE_TEXEL_TILE_H
#define PROBE_TEXEL_TILE_H

#include "base/matrix.h"
#include "numeric/estimate.h"
#include "numeric/radiance.h"
#include "numeric/random.h"
#include "probe/texel_targets.h"

enum { TILE_TEXELS = TEXEL_TILE * TEXEL_TILE };

/* A square of at most TILE_TEXELS texels on one face of a captured cube. */
typedef struct {
    RadianceSource source;
    Vec3 eye;
    const Mat4 *world_from_cube;
    int face, side;
    int left, top, width, height;
    const TexelTarget *targets; /* those that touch it */
    size_t target_count;
    double tolerance; /* of a texel that is seen by itself */
    double averaging; /* at least 1: how many times as noisy an ordinary texel may be left */
    uint64_t seed;
} TexelTile;

/* Each texel's mean radiance over its area, in rows of TEXEL_TILE. */
typedef struct {
    Estimate means[TILE_TEXELS];   /* `error` is what the rays' own errors leave in it */
    Rgb noise[TILE_TEXELS];        /* the error of the averaging, independent from texel to texel */
    bool is_by_edges[TILE_TEXELS]; /* a draft's noise there is that of edges */
} TexelMeans;

typedef struct {
    double x, y; /* in texels of the face */
} FacePoint;

typedef struct {
    FacePoint at;
    Estimate light;
} FaceSample;

/* Sets each sample's `light` to what a ray through its place sees. */
void texel_tile_look(const TexelTile *tile, Random *random, FaceSample *samples, int count);

static inline bool texel_target_touches(const TexelTarget *target, FacePoint corner, double size)
{
    return fabs(target->x - corner.x - 0.5 * size) < 0.5 * size + target->radius &&
           fabs(target->y - corner.y - 0.5 * size) < 0.5 * size + target->radius;
}

/* Sets which of the tile's texels a target touches, in rows of TEXEL_TILE. */
void texel_tile_find_targets(const TexelTile *tile, bool has_target[TILE_TEXELS]);

#endif
