#ifndef ATMOSPHERE_PHYSICAL_FAN_H
#define ATMOSPHERE_PHYSICAL_FAN_H

#include "atmosphere/physical_model.h"

/* Beyond their last shadow, a tile's sky rays gather light that is a smooth function of direction.
 * A fan is the polynomial through that light along a grid of directions, and is used only where its
 * own error is shown to be within the tolerance. */

enum { FAN_SIDE = 5 };

typedef struct {
    int members[BATCH]; /* the rays that it serves */
    int count;
    double places[BATCH][2]; /* of those, from −1 to 1 across the grid */
    double from_m;
    Quad terms[FAN_SIDE][FAN_SIDE][MEDIUM_COUNT]; /* Chebyshev's, of the light as at `from_m` */
    Quad error;
} Fan;

/* Finds the rays that a fan can serve, which may be none, and ends their courses where it begins.
 */
void fan_open(Fan *fan, const Physical *physical, const PhysicalRays *rays, double tolerance,
              Course *courses);

/* Adds its light to the results of those courses. */
void fan_add(const Fan *fan, const Physical *physical, const Course *courses, Scattering *results);

#endif
