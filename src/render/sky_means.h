#ifndef RENDER_SKY_MEANS_H
#define RENDER_SKY_MEANS_H

#include "atmosphere/flux_grid.h"
#include "probe/atlas.h"
#include "render/open_sky.h"

/* The cosine-weighted means of the open sky at one altitude. Zero is empty. */
typedef struct {
    FluxGrid *grid;
    Atlas *atlas;
    double relative_error; /* of the grid */
} SkyMeans;

/* The scene's sky image, whose radiance is about `typical`, for sky_means_build(). Release it with
 * free(). */
FluxGrid *sky_means_gather_image(const OpenSky *sky, Vec3 typical, Error *error);

/* `image` is NULL for a plain colour. `tolerance` covers the panorama's error too. Release the
 * result even after a failure. */
bool sky_means_build(SkyMeans *means, const OpenSky *sky, const FluxGrid *image,
                     const Panorama *panorama, Vec3 eye, double tolerance, Error *error);
void sky_means_release(SkyMeans *means);

/* Any thread may call it. Fails only for want of memory. */
bool sky_means_read(const SkyMeans *means, Vec3 dir, Estimate *mean);

#endif
