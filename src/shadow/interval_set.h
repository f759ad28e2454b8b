#ifndef SHADOW_INTERVAL_SET_H
#define SHADOW_INTERVAL_SET_H

#include "shadow/visibility.h"

typedef struct {
    double start, end;
} Interval;

/* The union of the intervals in which a ray is shaded: sorted and apart. Zero is empty. */
typedef struct {
    Interval *intervals;
    size_t count, capacity;
    bool is_out_of_memory;
} IntervalSet;

/* Returns the interval of the union that now holds [start, end], or NULL if out of memory. */
const Interval *interval_set_add(IntervalSet *set, double start, double end);

/* [start, end] less what the union holds of its two ends; empty if it holds it all. */
Interval interval_set_trim(const IntervalSet *set, double start, double end);

/* Adds what is left lit to the buffer, as one ray that is lit for ever past `length`, and
 * empties the union. A lit gap of `sliver_m` or less is rounding between two casters that meet. */
Visibility interval_set_finish(IntervalSet *set, double length, double sliver_m,
                               SegmentBuffer *buffer);

#endif
