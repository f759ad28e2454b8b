#ifndef ATMOSPHERE_PANORAMA_H
#define ATMOSPHERE_PANORAMA_H

#include "base/error.h"
#include "base/radiance.h"

/* The sky from one point, tabulated to a tolerance. It is taken to be smooth but at the horizon,
 * and the same on both sides of the sun. */
typedef struct Panorama Panorama;

typedef struct {
    RadianceSource source;
    bool is_noisy; /* its errors are independent, and its rays slow enough to share among threads */
    Vec3 eye, up, sun;
    double horizon_rad; /* from the zenith */
    bool skips_ground;  /* leaves all below the horizon black */
    double tolerance;   /* the table's own error comes to about a fifth of this */
    double floor;       /* a radiance that counts as dim */
} PanoramaOptions;

/* Call it outside parallel regions. Release the result with free(). */
Panorama *panorama_create(const PanoramaOptions *options, Error *error);

/* The relative error of a mean over a blurred reflection's lobe, and over a cosine lobe. */
double panorama_error(const Panorama *panorama);
double panorama_cosine_error(const Panorama *panorama);

/* The typical relative error of one of its rays. */
double panorama_noise(const Panorama *panorama);

/* Along at most BATCH unit directions. */
void panorama_read(const Panorama *panorama, const Vec3 *dirs, int count, Vec3 *radiance);

/* Calls `visit` with a quadrature rule that follows the table's cells, a part of one ring at a
 * time. Its points are at most about `step_rad` apart. It covers one side of the sun, with doubled
 * solid angles. */
typedef void PanoramaVisit(void *context, const Vec3 *dirs, const double *solid_angles, int count);
void panorama_visit(const Panorama *panorama, double step_rad, PanoramaVisit *visit, void *context);

/* The level direction towards the sun. */
Vec3 panorama_sunward(const Panorama *panorama);

double panorama_horizon_rad(const Panorama *panorama);

#endif
