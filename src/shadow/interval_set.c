#include "shadow/interval_set.h"

#include "base/memory.h"
#include "base/vec.h"

#include <string.h>

/* How many intervals start at or before `t`. New ones tend to lie near the end. */
static size_t count_started(const IntervalSet *set, double t)
{
    size_t count = set->count;
    while (count > 0 && set->intervals[count - 1].start > t) {
        count--;
    }
    return count;
}

Interval interval_set_trim(const IntervalSet *set, double start, double end)
{
    size_t count = count_started(set, end);
    if (count > 0 && set->intervals[count - 1].end >= end) {
        end = set->intervals[count - 1].start;
    }
    while (count > 0 && set->intervals[count - 1].start > start) {
        count--;
    }
    return (Interval){count > 0 ? max2(start, set->intervals[count - 1].end) : start, end};
}

const Interval *interval_set_add(IntervalSet *set, double start, double end)
{
    if (set->count == set->capacity &&
        !memory_reserve(&set->intervals, &set->capacity, set->count + 32, sizeof(Interval), NULL)) {
        set->is_out_of_memory = true;
        return NULL;
    }
    Interval *items = set->intervals;
    const size_t after = count_started(set, end);
    size_t at = after;
    while (at > 0 && items[at - 1].end >= start) {
        at--;
    }
    if (at < after) {
        start = min2(start, items[at].start);
        end = max2(end, items[after - 1].end);
    }
    if (at + 1 != after && after < set->count) {
        memmove(items + at + 1, items + after, (set->count - after) * sizeof(Interval));
    }
    set->count = set->count + at + 1 - after;
    items[at] = (Interval){start, end};
    return &items[at];
}

Visibility interval_set_finish(IntervalSet *set, double length, double sliver_m,
                               SegmentBuffer *buffer)
{
    segment_buffer_begin(buffer);
    double lit_from = 0.0;
    for (size_t i = 0; i < set->count; i++) {
        if (set->intervals[i].start - lit_from > sliver_m) {
            segment_buffer_add_constant(buffer, lit_from, set->intervals[i].start, 1.0);
        }
        lit_from = set->intervals[i].end > length - sliver_m ? length : set->intervals[i].end;
    }
    segment_buffer_add_constant(buffer, lit_from, INFINITY, 1.0);
    buffer->is_out_of_memory = buffer->is_out_of_memory || set->is_out_of_memory;
    set->count = 0;
    return segment_buffer_end(buffer);
}
