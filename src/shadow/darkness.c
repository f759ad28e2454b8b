#include "shadow/darkness.h"

#include "base/memory.h"
#include "base/vec.h"

#include <string.h>

/* How many intervals start at or before `t`. New ones tend to lie near the end. */
static size_t count_started(const Darkness *darkness, double t)
{
    size_t count = darkness->count;
    while (count > 0 && darkness->intervals[count - 1].start > t) {
        count--;
    }
    return count;
}

Interval darkness_first_gap(const Darkness *darkness, double start, double end)
{
    const size_t count = count_started(darkness, start);
    return (Interval){count > 0 ? max2(start, darkness->intervals[count - 1].end) : start,
                      count < darkness->count ? min2(end, darkness->intervals[count].start) : end};
}

const Interval *darkness_add(Darkness *darkness, double start, double end)
{
    if (darkness->count == darkness->capacity &&
        !memory_reserve(&darkness->intervals, &darkness->capacity, darkness->count + 32,
                        sizeof(Interval), NULL)) {
        darkness->is_out_of_memory = true;
        return NULL;
    }
    Interval *items = darkness->intervals;
    const size_t after = count_started(darkness, end);
    size_t at = after;
    while (at > 0 && items[at - 1].end >= start) {
        at--;
    }
    if (at < after) {
        start = min2(start, items[at].start);
        end = max2(end, items[after - 1].end);
    }
    if (at + 1 != after && after < darkness->count) {
        memmove(items + at + 1, items + after, (darkness->count - after) * sizeof(Interval));
    }
    darkness->count = darkness->count + at + 1 - after;
    items[at] = (Interval){start, end};
    return &items[at];
}

Visibility darkness_finish(Darkness *darkness, double length, double sliver_m, Trail *trail)
{
    trail_begin(trail);
    double lit_from = 0.0;
    for (size_t i = 0; i < darkness->count; i++) {
        if (darkness->intervals[i].start - lit_from > sliver_m) {
            trail_add_constant(trail, lit_from, darkness->intervals[i].start, 1.0);
        }
        lit_from =
            darkness->intervals[i].end > length - sliver_m ? length : darkness->intervals[i].end;
    }
    trail_add_constant(trail, lit_from, INFINITY, 1.0);
    trail->is_out_of_memory = trail->is_out_of_memory || darkness->is_out_of_memory;
    darkness->count = 0;
    return trail_end(trail);
}
