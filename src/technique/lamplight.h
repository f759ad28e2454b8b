#ifndef TECHNIQUE_LAMPLIGHT_H
#define TECHNIQUE_LAMPLIGHT_H

#include "technique/shading_context.h"

/* Adds the lamps' light that each of at most BATCH points reflects, to `radiance` at its place. */
void lamplight_add(const ShadingContext *shading, const EnvironmentPoint *points, const int *places,
                   int count, Rgb *radiance);

#endif
