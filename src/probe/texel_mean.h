#ifndef PROBE_TEXEL_MEAN_H
#define PROBE_TEXEL_MEAN_H

#include "probe/texel_tile.h"

/* Converges each texel by itself. False for want of memory. */
bool texel_means(const TexelTile *tile, TexelMeans *result);

/* The same for the texels that hold a target, which `result` has as black. Together they are held
 * to the tolerance of the whole tile's light. */
bool texel_means_of_targets(const TexelTile *tile, TexelMeans *result);

#endif
