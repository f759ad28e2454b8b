#ifndef SHADOW_VISIBILITY_H
#define SHADOW_VISIBILITY_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* Over [start, end], in metres along a ray, the sun's visibility is
 *
 *   vis = c0 + c1·x + c2·x²,   x = (t − start)/(end − start).
 *
 * Only a wholly lit segment may end at infinity. */
typedef struct {
    double start, end;
    double c0, c1, c2;
} Segment;

/* The sun's visibility along one ray, whichever occlusion method found it: sorted segments that do
 * not overlap. Where there is none, the ray is dark. */
typedef struct {
    const Segment *segments;
    int count;
} Visibility;

/* That of a ray which nothing shades. */
static inline Visibility visibility_all_lit(void)
{
    static const Segment ALL_LIT = {0.0, INFINITY, 1.0, 0.0, 0.0};
    return (Visibility){&ALL_LIT, 1};
}

static inline bool segment_is_constant(const Segment *segment)
{
    return segment->c1 == 0.0 && segment->c2 == 0.0;
}

/* Whether the ray's first `length` metres are wholly lit. */
static inline bool visibility_is_full(Visibility visibility, double length)
{
    const Segment *first = visibility.segments;
    return visibility.count > 0 && first->start == 0.0 && first->end >= length &&
           first->c0 == 1.0 && segment_is_constant(first);
}

/* What the stretch [start, end] of a ray weighs in its lit fraction. */
static inline double visibility_measure(double start, double end, bool is_sky)
{
    return is_sky ? sqrt(end) - sqrt(start) : end - start;
}

/* ∫ vis over the ray's first `length` metres, in that measure. */
double visibility_integral(Visibility visibility, double length, bool is_sky);

/* The lit fraction V of the ray's first `length` metres. On a surface that is the mean of vis. On
 * the sky it is the mean over x of vis(length·x²), which crowds near the eye. */
double visibility_fraction(Visibility visibility, double length, bool is_sky);

/* Holds the segments of a batch of rays while they are found. Zero is empty. */
typedef struct {
    Segment *segments;
    size_t count, capacity;
    size_t first; /* of the ray being added to */
    bool is_out_of_memory;
} SegmentBuffer;

/* Starts a ray, whose segments must then come in order. */
static inline void segment_buffer_begin(SegmentBuffer *buffer)
{
    buffer->first = buffer->count;
}

bool segment_buffer_grow(SegmentBuffer *buffer);

static inline void segment_buffer_add(SegmentBuffer *buffer, Segment segment)
{
    if ((buffer->segments && buffer->count < buffer->capacity) || segment_buffer_grow(buffer)) {
        buffer->segments[buffer->count++] = segment;
    }
}

/* Adds a constant stretch, joined to the last if that has the same value. */
static inline void segment_buffer_add_constant(SegmentBuffer *buffer, double start, double end,
                                               double value)
{
    if (value == 0.0 || !(end > start)) {
        return;
    }
    Segment *last = buffer->segments && buffer->count > buffer->first
                        ? &buffer->segments[buffer->count - 1]
                        : NULL;
    if (last && last->end == start && last->c0 == value && segment_is_constant(last)) {
        last->end = end;
    } else {
        segment_buffer_add(buffer, (Segment){start, end, value, 0.0, 0.0});
    }
}

/* Ends a ray with its count. Its pointer is set later, as the segments may still move. */
static inline Visibility segment_buffer_end(const SegmentBuffer *buffer)
{
    return (Visibility){NULL, (int)(buffer->count - buffer->first)};
}

/* Sets those pointers, for all the rays that the buffer holds. If memory ran out, they are dark. */
void segment_buffer_point(const SegmentBuffer *buffer, Visibility *results, int count);

#endif
