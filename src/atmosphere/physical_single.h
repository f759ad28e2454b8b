#ifndef ATMOSPHERE_PHYSICAL_SINGLE_H
#define ATMOSPHERE_PHYSICAL_SINGLE_H

#include "atmosphere/physical_model.h"

/* Sets each result to the first order, and not its transmittance. `visibility` may be NULL. */
void single_scatter(const Physical *physical, const Course *courses, const Visibility *visibility,
                    int count, double tolerance, Scattering *results);

#endif
