#ifndef NUMERIC_SORT_H
#define NUMERIC_SORT_H

#include <stddef.h>
#include <string.h>

/* Keeps the values that lie strictly between `lo` and `hi`, once each and ascending, and returns
 * how many those are. For lists that are short or nearly in order. */
static inline int sort_within(double *values, int count, double lo, double hi)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        const double value = values[i];
        int at = kept;
        while (at > 0 && values[at - 1] > value) {
            at--;
        }
        if (value > lo && value < hi && (at == 0 || values[at - 1] < value)) {
            memmove(values + at + 1, values + at, (size_t)(kept++ - at) * sizeof *values);
            values[at] = value;
        }
    }
    return kept;
}

/* The value that sorting would put at `rank`, by Hoare's method. Reorders the values. */
static inline double sort_select(double *values, size_t count, size_t rank)
{
    const ptrdiff_t wanted = (ptrdiff_t)rank;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[wanted];
        ptrdiff_t i = low, k = high;
        while (i <= k) {
            while (values[i] < pivot) {
                i++;
            }
            while (pivot < values[k]) {
                k--;
            }
            if (i <= k) {
                const double held = values[i];
                values[i++] = values[k];
                values[k--] = held;
            }
        }
        low = k < wanted ? i : low;
        high = wanted < i ? k : high;
    }
    return values[wanted];
}

#endif
