#ifndef MEDIUM_VOLUME_FADE_H
#define MEDIUM_VOLUME_FADE_H

#include "medium/volume.h"

/* With d_k the distance inside face k and d the least of them (in a sphere, from its surface), the
 * product of a volume's fades is
 *
 *   min(1, 2^(−height_falloff·(y − centre)))·sat(d/edge_distance)^edge_fade
 *   ·(Π sat(d_k/ramp_k))^ramp_power. */

/* The faces are −x, +x, −y, +y, −z and +z. */
enum { VOLUME_FACES = 6 };

/* What the fade needs of one ray, on which each d_k is linear in t. */
typedef struct {
    const Volume *volume;
    Ray ray;
    Ray local; /* in the volume's space, where its direction is not of unit length */
    double distances[VOLUME_FACES], rates[VOLUME_FACES];
    double ramps[VOLUME_FACES], ramp_rates[VOLUME_FACES]; /* of d_k/ramp_k, or 1 with no ramp */
    bool is_bent; /* there is more than Π sat(d_k/ramp_k) */
} FadeLine;

void fade_line_make(FadeLine *line, const Volume *volume, Ray ray);

SIMD_INLINE double fade_line_ramps(const FadeLine *line, double t)
{
    double product = 1.0;
#pragma GCC unroll 6
    for (int k = 0; k < VOLUME_FACES; k++) {
        /* saturate(), in a form that vectorises to half the instructions. */
        const double x = min2(line->ramps[k] + line->ramp_rates[k] * t, 1.0);
        product *= 0.5 * (x + fabs(x));
    }
    return product;
}

/* The fade, given fade_line_ramps(). */
double fade_line_bend(const FadeLine *line, double t, double ramps);

/* The fade at a point within the volume: from 0 to 1. */
SIMD_INLINE double fade_line_at(const FadeLine *line, double t)
{
    const double ramps = fade_line_ramps(line, t);
    return line->is_bent ? fade_line_bend(line, t, ramps) : ramps;
}

/* The same at PIECE_NODES of the way from `start` to `end`. */
SIMD_INLINE Float4 fade_line_read(const FadeLine *line, double start, double end)
{
    static const double NODES[4] = {PIECE_NODES};
    double fades[4];
#pragma omp simd
    for (int k = 0; k < 4; k++) {
        fades[k] = fade_line_ramps(line, mix(start, end, NODES[k]));
    }
    for (int k = 0; line->is_bent && k < 4; k++) {
        fades[k] = fade_line_bend(line, mix(start, end, NODES[k]), fades[k]);
    }
    return (Float4){(float)fades[0], (float)fades[1], (float)fades[2], (float)fades[3]};
}

/* The fall with height alone, which bounds the fade. */
double volume_height_fade(const Volume *volume, double y);

enum { MAX_FADE_PIECES = 96 };

/* The fades over a stretch that lies within the volume. Returns how many pieces that takes. */
int fade_line_pieces(const FadeLine *line, double start, double end,
                     DensityPiece pieces[MAX_FADE_PIECES]);

#endif
