#ifndef PROBE_TEXEL_DRAFT_H
#define PROBE_TEXEL_DRAFT_H

#include "probe/texel_tile.h"

/* Means that are noisy one by one, for lobes that average the noise away. Neither function reads
 * the tile's `averaging`, unless it falls back on texel_means(). False for want of memory. */

/* Whether so much of the tile's cube is busy that drafting it pays. Casts 1,000 rays or so. */
bool texel_draft_pays(const TexelTile *tile);

/* From 2 rays a texel or more, for a lobe over some hundreds of texels. */
bool texel_draft(const TexelTile *tile, TexelMeans *result);

/* From 8 rays a texel or more, for a lobe over some tens. */
bool texel_draft_finely(const TexelTile *tile, TexelMeans *result);

#endif
