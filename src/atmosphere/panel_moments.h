#ifndef ATMOSPHERE_PANEL_MOMENTS_H
#define ATMOSPHERE_PANEL_MOMENTS_H

#include "atmosphere/physical_model.h"

/* The sun's visibility over a panel, across which x runs from −1 to 1. A ray's panels come in
 * order, and share a cursor that starts at 0: no earlier piece reaches the panel in hand. */

/* Whether it is wholly lit. This moves the cursor up to the panel. */
SIMD_INLINE bool panel_is_lit(Visibility visibility, double start, double end, int *cursor)
{
    const Segment *pieces = visibility.segments;
    int at = *cursor;
    while (at < visibility.count && pieces[at].end <= start) {
        at++;
    }
    *cursor = at;
    return at < visibility.count && pieces[at].start <= start && pieces[at].end >= end &&
           pieces[at].c0 == 1.0 && segment_is_constant(&pieces[at]);
}

/* Adds ∫ vis·x^k dx over the part of a piece between `start`, where x is −1, and `end`.
 * The four lanes are four Gauss points, which are exact for a constant segment. */
SIMD_INLINE void panel_add_moments(const Segment *piece, double start, double end, double to_x,
                                   Rgb4 *moments)
{
    const Rgb4 places = {PIECE_NODES}, weights = {PIECE_WEIGHTS};
    const double from = max2(piece->start, start);
    const double width = min2(piece->end, end) - from;
    if (!(width > 0.0)) {
        return;
    }
    const Rgb4 offsets = places * width;
    const Rgb4 u = (offsets + (from - piece->start)) * (1.0 / (piece->end - piece->start));
    const Rgb4 x = (offsets + (from - start)) * to_x - 1.0;
    const Rgb4 x2 = x * x;
    Rgb4 even = (piece->c0 + u * (piece->c1 + u * piece->c2)) * weights * (width * to_x);
#pragma GCC unroll 4
    for (int k = 0; k < PANEL_NODES; k += 2) {
        moments[k] += even;
        moments[k + 1] += even * x;
        even *= x2;
    }
}

/* Sets `sums` to ∫ vis·x^k dx, for a ray that is dark from `stop` on. Returns the lit fraction. */
SIMD_INLINE double panel_moments(Visibility visibility, double start, double end, double stop,
                                 int *cursor, double sums[PANEL_NODES])
{
    const double to_x = 2.0 / (end - start), last = min2(end, stop);
    Rgb4 moments[PANEL_NODES] = {0};
    for (int at = *cursor; at < visibility.count && visibility.segments[at].start < last; at++) {
        panel_add_moments(&visibility.segments[at], start, last, to_x, moments);
        *cursor = at;
    }
    for (int k = 0; k < PANEL_NODES; k++) {
        sums[k] = (moments[k][0] + moments[k][1]) + (moments[k][2] + moments[k][3]);
    }
    return saturate(0.5 * sums[0]);
}

/* The residual of the nodes' polynomial oscillates, so it largely cancels over a whole panel, and
 * may not over a part. The share is 2·lit, its size where nothing cancels, until that meets the
 * line that falls to ¼ for a wholly lit panel. */
SIMD_INLINE double panel_residual_share(double lit)
{
    return min2(2.0 * lit, 4.25 - 4.0 * lit);
}

#endif
