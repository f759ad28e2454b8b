#ifndef PATH_INTEGRATOR_H
#define PATH_INTEGRATOR_H

#include "numeric/estimate.h"
#include "path/pilot.h"

/* The radiance along an eye's ray by Monte Carlo, to a tolerance. A ray's result depends on the
 * integrator, the ray and its seed alone. Any thread may use it. */

typedef struct {
    double tolerance; /* of the error, relative to each channel or to `floor` */
    double floor;
    double max_paths; /* for one ray */
    uint64_t seed;
    ErrorMix mix;
} PathBudget;

/* It must stay where it was opened. */
typedef struct {
    PathScene scene;
    PathBudget budget;
    bool roots[ROOT_KINDS];
    Pilot pilot;
} Integrator;

typedef struct {
    PathScene scene;
    PathBudget budget;
    bool lights_surfaces; /* otherwise it adds only what the media scatter to the eye */
    /* The view that the pilot looks through, and whether it has rays through its pixels' centres
     * only. NULL for no pilot, if every query fixes its number of paths. */
    const Camera *camera;
    bool at_centres;
    Shortage *shortage; /* needed with a camera */
} IntegratorDef;

/* Close it even after a failure. */
bool integrator_open(Integrator *integrator, const IntegratorDef *def, Error *error);
void integrator_close(Integrator *integrator);

typedef struct {
    Ray ray;
    double length_m;
    const Surface *surface; /* at its end; NULL if that reflects nothing */
    Rgb transmittance;      /* of the media, to its end */
    Rgb absorption_per_m;   /* of the solid that it starts in */
    /* The light that the eye gets without paths: emission, the sky, and what the media scatter
     * once of the sun and the lamps. It hides noise, and its error takes some of the tolerance. */
    Estimate known;
    /* For one of several rays of a pixel, about the sum of them all; otherwise 0. Their noise adds
     * in squares, so each may have more. */
    Rgb pixel_sum;
    double fixed_paths; /* if not 0, it takes this many whatever the error */
    uint64_t seed;
    bool wants_parts;
} PathQuery;

typedef struct {
    Rgb reflected;                          /* by the surface, before the transmittance */
    Rgb scattered;                          /* by the media */
    Rgb specular, components[MEDIUM_COUNT]; /* as a tally's parts, if wanted */
    Rgb noise;                              /* the error of reflected·transmittance + scattered */
} PathLight;

PathLight integrator_estimate(const Integrator *integrator, const PathQuery *query);

/* The radiance of the lamps' spheres that a ray meets within its length, dimmed by the media. */
Rgb integrator_see_lamps(const Integrator *integrator, Ray ray, double length_m);

#endif
