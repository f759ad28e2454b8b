#ifndef IMAGE_MASK_H
#define IMAGE_MASK_H

#include "base/memory.h"
#include "image/texture.h"

#include <stdint.h>

/* The cells along one side of a texture: one period of them or, if it clamps, all that differ. */
typedef struct {
    double first, count;
    double per_period; /* 0 if it clamps */
} MaskSide;

/* A cell's place in its side's range. */
static inline double mask_side_index(const MaskSide *side, double cell)
{
    const double place = cell - side->first;
    return clamp(place - side->count * floor((place + 0.5) * side->per_period), 0.0,
                 side->count - 1.0);
}

/* Where a texture's value is at least a threshold. A cell is plain if its four texels agree. */
typedef struct {
    const Texture *texture;
    double threshold;
    MaskSide u, v;
    /* For each heading, row and column: 0 for a cell that is not plain. Otherwise twice the side of
     * a square of like cells that reaches from it that way, plus 1 if the mask holds in them. A
     * heading is 1 if u falls, plus 2 if v does. */
    uint8_t *clearance;
} Mask;

/* `texture` must outlive the mask, whose memory `arena` owns. */
bool mask_build(Mask *mask, const Texture *texture, double threshold, Arena *arena, Error *error);

#endif
