#ifndef ATMOSPHERE_PHYSICAL_PLACES_H
#define ATMOSPHERE_PHYSICAL_PLACES_H

#include "atmosphere/physical_model.h"

/* A column is the integral of a density along a line, in metres. Times a coefficient, it is an
 * optical depth. Every `count` here is a multiple of LANES, at most BATCH. */

/* Points at or below the top, each with a direction. */
typedef struct {
    double altitude[BATCH];
    double rise[BATCH]; /* see Course */
    double density[MEDIUM_COUNT][BATCH];
} Places;

typedef struct {
    double media[MEDIUM_COUNT][BATCH];
    double ozone[BATCH]; /* zero without ozone */
} Columns;

/* Fills in the densities from the altitudes. */
SIMD_INLINE void places_find_densities(const Physical *physical, int count, Places *places)
{
    for (int m = 0; m < physical->medium_count; m++) {
        const double base = physical->media[m].base_m;
        const double falloff = physical->media[m].falloff_per_m;
#pragma omp simd
        for (int i = 0; i < count; i++) {
            places->density[m][i] = bounded_exp((base - places->altitude[i]) * falloff);
        }
    }
}

#endif
