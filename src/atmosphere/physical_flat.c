#include "atmosphere/physical_flat.h"

#include <assert.h>

/* A column is taken from its dense end, which keeps a steep descent from becoming 0·∞. */

/* The mean of the tent over each of its sides that the leg touches is its value halfway. */
SIMD_INLINE double ozone_mean(double h0, double h1)
{
    const double a = clamp(OZONE_BOTTOM_M, h0, h1);
    const double b = clamp(OZONE_PEAK_M, h0, h1);
    const double c = clamp(OZONE_TOP_M, h0, h1);
    const double sum =
        (b - a) * ozone_density(0.5 * (a + b)) + (c - b) * ozone_density(0.5 * (b + c));
    return h1 > h0 ? sum / (h1 - h0) : ozone_density(h0);
}

/*   column = density·length·(1 − exp(−k))/k,   k = climb/H
 *
 * Level legs make the quotient 0/0, and expm1 keeps its digits close to that limit. */
SIMD_CLONES static void legs(const Physical *physical, int count, const Places *low,
                             const double *climbs, const double *lengths, bool only_ozone,
                             Columns *columns)
{
    for (int m = 0; !only_ozone && m < physical->medium_count; m++) {
        const double falloff = physical->media[m].falloff_per_m;
#pragma omp simd
        for (int i = 0; i < count; i++) {
            const double k = max2(climbs[i] * falloff, 1e-30);
            columns->media[m][i] = low->density[m][i] * lengths[i] * -expm1(-min2(k, 50.0)) / k;
        }
    }
    if (physical->has_ozone) {
#pragma omp simd
        for (int i = 0; i < count; i++) {
            const double h = low->altitude[i];
            columns->ozone[i] = lengths[i] * ozone_mean(h, h + climbs[i]);
        }
    }
}

SIMD_CLONES static void along(const Physical *physical, int count, const Places *starts,
                              const double *lengths, bool only_ozone, Columns *columns)
{
    assert(count > 0);
    Places low;
    double climbs[BATCH];
#pragma omp simd
    for (int i = 0; i < count; i++) {
        climbs[i] = fabs(starts->rise[i]) * lengths[i];
        low.altitude[i] = starts->altitude[i] + min2(starts->rise[i], 0.0) * lengths[i];
    }
    if (!only_ozone) {
        places_find_densities(physical, count, &low);
    }
    legs(physical, count, &low, climbs, lengths, only_ozone, columns);
}

SIMD_CLONES static void to_space(const Physical *physical, int count, const Places *places,
                                 Columns *columns)
{
    assert(count > 0);
    double climbs[BATCH];
    double lengths[BATCH];
    long descends = 0;
#pragma omp simd reduction(| : descends)
    for (int i = 0; i < count; i++) {
        const double rise = places->rise[i];
        const double left = max2(physical->top_m - places->altitude[i], 0.0);
        lengths[i] = rise * ENDLESS > left ? left / rise : ENDLESS;
        climbs[i] = rise * lengths[i];
        descends |= rise < 0.0;
    }
    if (descends) {
        along(physical, count, places, lengths, false, columns);
    } else {
        legs(physical, count, places, climbs, lengths, false, columns);
    }
}

void flat_to_space(const Physical *physical, int count, const Places *places, Columns *columns)
{
    to_space(physical, count, places, columns);
}

void flat_along(const Physical *physical, int count, const Places *starts, const double *lengths,
                bool only_ozone, Columns *columns)
{
    along(physical, count, starts, lengths, only_ozone, columns);
}
