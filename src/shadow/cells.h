#ifndef SHADOW_CELLS_H
#define SHADOW_CELLS_H

#include "shadow/cascades.h"
#include "shadow/visibility.h"

/* Adds vis over [start, end], which must lie within the map, by visiting every cell on the way. */
void cells_walk(const DepthMap *map, const ShadowKernel *kernel, const MapLine *line, double start,
                double end, SegmentBuffer *buffer);

/* The same for a single tap, which reads texels `reach` apart: 1 if it is bilinear, or else 0. */
void cells_walk_tap(const DepthMap *map, int reach, const MapLine *line, double start, double end,
                    SegmentBuffer *buffer);

#endif
