#ifndef ATMOSPHERE_SKY_FAN_H
#define ATMOSPHERE_SKY_FAN_H

#include "atmosphere/single_scatter.h"

/* Beyond their last shadow, a tile's rays to the sky, or else to the planet's ground, gather light
 * that is a smooth function of direction. A fan is the polynomial through that light along a grid
 * of directions, and is used only where its own error estimate is within the tolerance. */

/* As single_scatter() for the segments of `rays`, with a fan for as many of them as it can serve.
 */
void fan_scatter(const Physical *physical, const PhysicalRays *rays, const RaySegment *segments,
                 double tolerance, Estimate *results);

#endif
