#ifndef IMAGE_MASK_QUEUE_H
#define IMAGE_MASK_QUEUE_H

#include "image/mask.h"

/* One end of a line across a mask. `weight` multiplies the texture, as a vertex's alpha does. */
typedef struct {
    Uv uv;
    double weight;
} MaskEnd;

/* A line from `start` (0) to `end` (1), of which the part from `first` to `last` is asked about. */
typedef struct {
    MaskEnd start, end;
    double first, last;
} MaskLine;

enum { MASK_LINES = 256 };

/* Lines that wait to cross a mask together, which is quicker than one at a time. `visit` is then
 * called for each stretch [from, to] on which the mask holds, in order along each line. The value
 * is a polynomial within a cell, so the ends are exact. Start with `count` 0. */
typedef struct {
    void (*visit)(void *context, int line, double from, double to);
    void *context;
    const Mask *mask;
    int count;
    MaskLine lines[MASK_LINES];
} MaskQueue;

/* Visits the stretches of the lines that wait, and empties the queue. */
void mask_queue_flush(MaskQueue *queue);

/* Returns the number by which `visit` will know the line. It may first flush the queue. */
static inline int mask_queue_add(MaskQueue *queue, const Mask *mask, MaskLine line)
{
    if (queue->count == MASK_LINES ||
        (queue->count > 0 && queue->mask->clearance != mask->clearance)) {
        mask_queue_flush(queue);
    }
    queue->mask = mask;
    queue->lines[queue->count] = line;
    /* An empty line gives up its place to the next. */
    queue->count += line.first < line.last;
    return queue->count - (line.first < line.last);
}

#endif
