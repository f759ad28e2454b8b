#ifndef PROBE_NOISE_PYRAMID_H
#define PROBE_NOISE_PYRAMID_H

#include "image/envmap.h"
#include "numeric/float4.h"

/* Squares are held to this, so that floats can add them up. */
#define NOISE_MOST_SQUARED 1e35

/* How noisy a cube's texels are about each direction, for lobes of every width. */
typedef struct {
    struct {
        int side;
        double scale;   /* its side over that of level 0 */
        Float4 *texels; /* R, G and B; each face has a border of the next faces' texels */
    } levels[ENVMAP_MAX_LEVELS];
    int count;
} NoisePyramid;

/* From a cube of each texel's noise. `pyramid` starts as zero. Release it even after a failure. */
bool noise_pyramid_build(NoisePyramid *pyramid, const Envmap *noise, Error *error);
void noise_pyramid_release(NoisePyramid *pyramid);

/* The mean squared noise of the texels under a GGX lobe, each weighted by the square of its own
 * weight there. The lobe's area, 4πα², is given in texels, and `point` lies on the noise's cube. */
Rgb noise_pyramid_read(const NoisePyramid *pyramid, const EnvmapPoint *point, double lobe_texels);

#endif
