#ifndef ATMOSPHERE_PENCIL_H
#define ATMOSPHERE_PENCIL_H

#include "atmosphere/physical_model.h"
#include "numeric/estimate.h"

/* As single_scatter(), for at most BATCH segments. A pencil of close rays from one point crosses
 * nearly the same air, so they share a polynomial for the light that it scatters, and each brings
 * only its own length and shadows. */
void pencil_scatter(const Physical *physical, const RaySegment *segments,
                    const Visibility *visibility, int count, double tolerance, Estimate *results);

#endif
