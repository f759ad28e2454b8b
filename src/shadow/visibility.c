#include "shadow/visibility.h"

#include "base/memory.h"
#include "base/vec.h"

/* The integral of vis from the segment's start to `end`, over t on a surface and over s = √t on
 * the sky. There, with s = a + (b − a)·y for y from 0 to 1, the segment's x is
 *
 *   x = share·(p·y + q·y²),   p = 2a/(a + b),   q = 1 − p,
 *
 * whose means have no terms to cancel. On a surface p is 1. */
static double segment_integral(const Segment *segment, double end, bool is_sky)
{
    const double a = is_sky ? sqrt(segment->start) : segment->start;
    const double b = is_sky ? sqrt(end) : end;
    if (segment_is_constant(segment)) {
        return segment->c0 * (b - a);
    }
    const double share =
        end < segment->end ? (end - segment->start) / (segment->end - segment->start) : 1.0;
    const double p = is_sky ? 2.0 * a / (a + b) : 1.0;
    const double q = 1.0 - p;
    const double mean_x = share * (0.5 * p + (1.0 / 3.0) * q);
    const double mean_square = share * share * ((1.0 / 3.0) * p * p + 0.5 * p * q + 0.2 * q * q);
    return saturate(segment->c0 + segment->c1 * mean_x + segment->c2 * mean_square) * (b - a);
}

double visibility_integral(Visibility visibility, double length, bool is_sky)
{
    double sum = 0.0;
    for (int i = 0; i < visibility.count && visibility.segments[i].start < length; i++) {
        const Segment *segment = &visibility.segments[i];
        sum += segment_integral(segment, min2(segment->end, length), is_sky);
    }
    return sum;
}

double visibility_fraction(Visibility visibility, double length, bool is_sky)
{
    if (!(length > 0.0) || visibility_is_full(visibility, length)) {
        return 1.0;
    }
    const double whole = visibility_measure(0.0, length, is_sky);
    return min2(visibility_integral(visibility, length, is_sky) / whole, 1.0);
}

bool segment_buffer_grow(SegmentBuffer *buffer)
{
    const bool ok = memory_reserve(&buffer->segments, &buffer->capacity, buffer->count + 1024,
                                   sizeof(Segment), NULL);
    buffer->is_out_of_memory = buffer->is_out_of_memory || !ok;
    return ok;
}

void segment_buffer_point(const SegmentBuffer *buffer, Visibility *results, int count)
{
    const Segment *next = buffer->is_out_of_memory ? NULL : buffer->segments;
    for (int i = 0; i < count; i++) {
        results[i] = (Visibility){next, next ? results[i].count : 0};
        next = next ? next + results[i].count : NULL;
    }
}
