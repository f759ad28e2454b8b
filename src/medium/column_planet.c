#include "medium/column_planet.h"

#include <assert.h>
#include <string.h>

/* On a planet, measure t from a line's lowest point, whose radius is b (`least`), so that t is the
 * rise and r² = b² + t². With H the scale height, a column is
 *
 *   ∫ density dt = density(r₀)·∫ exp(−(r − r₀)/H)·r/√(r² − b²) dr,
 *
 * which to infinity is Chapman's (1931) grazing integral. Every line is cut into legs that only
 * climb, and a leg is the difference of two such integrals. Starting from its dense end keeps a
 * steep descent from becoming 0·∞. */

/* Above this ratio of scale height to radius, Chapman's series gives way to quadrature: what the
 * series leaves out, (H/r)³, has then reached COLUMN_ERROR. */
#define SERIES_LIMIT 0.01

/* √π·exp(z²)·erfc(z) for z ≥ 0, within 5e-9: the Chebyshev interpolant of degree 11 to that times
 * (z + 4), as a function of (4 − z)/(4 + z). tests/fits/medium.py prints it. */
SIMD_INLINE double scaled_erfc(double z)
{
    const double y = 1.0 / (z + 4.0);
    const double x = 8.0 * y - 1.0;
    const double x2 = x * x;
    const double x4 = x2 * x2;
    const double low =
        1.9426017242193 + 1.73088754247105 * x + (1.37047714968375 + 0.958639392067965 * x) * x2;
    const double middle = 0.586414556608339 + 0.308415373119529 * x +
                          (0.135401105012559 + 0.0467871214357321 * x) * x2;
    const double high = 0.010802848909331 + 0.000404445901319643 * x -
                        (0.000789690271346899 + 0.000226185188561582 * x) * x2;
    return y * (low + (middle + high * x4) * x4);
}

/* What Chapman's series needs of a place, whatever the medium. */
typedef struct {
    double z[BATCH], g0[BATCH], g1[BATCH], g2[BATCH];
} ChapmanSeries;

/* With b the line's least radius, H the scale height and z² = (r − b)/H, the column to infinity is
 *
 *   density·√H·∫ exp(−u)·g(H·u)/√(z² + u) du,   g(s) = (r + s)/√(r + b + s).
 *
 * g changes only over a planet's radius, so three terms of it leave an error under (H/r)³. */
SIMD_INLINE void expand(double radius, int count, const AltitudeSamples *samples,
                        const double *least, ChapmanSeries *series)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double r = radius + samples->altitude[i];
        const double inverse = 1.0 / (r + least[i]);
        const double root = sqrt(inverse);
        series->z[i] = samples->rise[i] * root;
        series->g0[i] = r * root;
        series->g1[i] = root * (1.0 - 0.5 * r * inverse);
        series->g2[i] = root * inverse * (0.375 * r * inverse - 0.5);
    }
}

/* Adds `sign` times the column to infinity. j0, j1 and j2 are ∫ uⁿ·exp(−u)/√(z² + u) du. */
SIMD_INLINE void add_series(double falloff, double sign, int count, const ChapmanSeries *series,
                            const double *density, double *column)
{
    const double height = 1.0 / falloff;
    const double root = sqrt(falloff);
    const double scale = sign / root;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double z = series->z[i] * root;
        const double j0 = scaled_erfc(z);
        const double j1 = z + (0.5 - z * z) * j0;
        const double j2 = (1.5 - z * z) * j1 + z * z * j0;
        column[i] +=
            scale * density[i] *
            (series->g0[i] * j0 + height * (series->g1[i] * j1 + height * series->g2[i] * j2));
    }
}

/* For a thick medium on a small planet. With t the rise and t + r = exp(s), dt = r·ds and the
 * integrand has no singularity. Thirty scale heights up, nothing is left to add. */
SIMD_INLINE double leg_by_quadrature(const Media *media, double falloff, double least,
                                     const ClimbingLeg *leg)
{
    const double r0 = media->def.radius_m + leg->altitudes_m[0];
    const double t0 = leg->rises_m[0];
    const double cut = 30.0 / falloff;
    const double climb = min2(leg->altitudes_m[1] - leg->altitudes_m[0], cut);
    const double t1 = climb < cut ? leg->rises_m[1] : sqrt(t0 * t0 + cut * (2.0 * r0 + cut));
    const double half = 0.5 * log1p((t1 - t0 + climb) / (t0 + r0));
    double terms[COLUMN_NODES];
#pragma omp simd
    for (int k = 0; k < COLUMN_NODES; k++) {
        const double e = (t0 + r0) * exp(half * (1.0 + media->gauss_nodes[k]));
        const double r = 0.5 * (e + least * least / e);
        terms[k] = media->gauss_weights[k] * r * exp((r0 - r) * falloff);
    }
    double sum = 0.0;
    for (int k = 0; k < COLUMN_NODES; k++) {
        sum += terms[k];
    }
    return sum * half;
}

/* Of a layer that neither Chapman's series nor profile_planet_columns() serves. */
SIMD_INLINE double leg_column(const Media *media, const LayeredMedium *layer, double least,
                              ClimbingLeg leg)
{
    const Profile *profile = &layer->profile;
    if (layer->falloff_per_m == 0.0) {
        return leg.rises_m[1] - leg.rises_m[0];
    }
    if (profile->count > 0 && !climbing_leg_clip(&leg, profile->altitudes_m[0],
                                                 profile->altitudes_m[profile->count - 1])) {
        return 0.0;
    }
    return layer_density(layer, leg.altitudes_m[0]) *
           leg_by_quadrature(media, layer->falloff_per_m, least, &leg);
}

/* The tent is three ramps, max(r − r_k, 0), weighted 1, −2 and 1, and 2∫ r dt = t·r + b²·ln(t + r).
 * The terms at the leg's upper end cancel, which leaves those where it meets each ramp's foot. */
SIMD_INLINE void ozone_legs(double radius, int count, const AltitudeSamples *low,
                            const AltitudeSamples *high, const double *least, double *column)
{
    static const double FEET[3] = {OZONE_BOTTOM_M, OZONE_PEAK_M, OZONE_TOP_M};
    double ratios[BATCH];
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double h0 = low->altitude[i];
        const double h1 = high->altitude[i];
        const double t0 = low->rise[i];
        double term[3];
        double sum[3];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            const double h = clamp(FEET[k], h0, h1);
            const double t = sqrt(t0 * t0 + (h - h0) * (2.0 * radius + h + h0));
            term[k] = t * (radius + 2.0 * FEET[k] - h);
            sum[k] = t + radius + h;
        }
        column[i] = term[0] - 2.0 * term[1] + term[2];
        ratios[i] = sum[0] * sum[2] / (sum[1] * sum[1]);
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double twice = column[i] - least[i] * least[i] * log(ratios[i]);
        column[i] = max2(twice, 0.0) * (0.5 / (OZONE_TOP_M - OZONE_PEAK_M));
    }
}

SIMD_INLINE bool has_series(const Media *media, const LayeredMedium *medium)
{
    return medium->profile.count == 0 &&
           medium->falloff_per_m * media->def.radius_m * SERIES_LIMIT >= 1.0;
}

typedef enum { LEGS_ANY, LEGS_TO_TOP, LEGS_ONLY_OZONE } LegKind;

SIMD_CLONES static void legs(const Media *media, int count, const AltitudeSamples *low,
                             const AltitudeSamples *high, LegKind kind, Columns *columns)
{
    const double radius = media->def.radius_m;
    assert(count > 0);
    double least[BATCH];
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double r = radius + low->altitude[i];
        least[i] = sqrt(max2((r - low->rise[i]) * (r + low->rise[i]), 0.0));
    }
    if (media->has_ozone) {
        ozone_legs(radius, count, low, high, least, columns->ozone);
    }
    if (kind == LEGS_ONLY_OZONE) {
        return;
    }
    ChapmanSeries from;
    ChapmanSeries to;
    expand(radius, count, low, least, &from);
    expand(radius, count, high, least, &to);
    const ClimbingLegs all = {
        count, radius, {low->altitude, high->altitude}, {low->rise, high->rise}};
    for (int m = 0; m < media->layer_count; m++) {
        const LayeredMedium *medium = &media->layers[m];
        double *column = columns->media[m];
        if (has_series(media, medium)) {
            memset(column, 0, (size_t)count * sizeof *column);
            add_series(medium->falloff_per_m, 1.0, count, &from, low->density[m], column);
            if (kind != LEGS_TO_TOP || medium->reaches_top) {
                add_series(medium->falloff_per_m, -1.0, count, &to, high->density[m], column);
            }
        } else if (medium->falloff_per_m == 0.0 && medium->profile.count > 0) {
            profile_planet_columns(&medium->profile, &all, column);
        } else {
            for (int i = 0; i < count; i++) {
                column[i] = leg_column(media, medium, least[i], climbing_leg_at(&all, i));
            }
        }
    }
}

/* Where `factors` is not 0, turns each column c into factor·other + sign·c. */
SIMD_INLINE void combine(const Media *media, int count, const double *factors, double sign,
                         const Columns *others, LegKind kind, Columns *columns)
{
    const int layers = kind == LEGS_ONLY_OZONE ? 0 : media->layer_count;
    for (int m = 0; m < layers + media->has_ozone; m++) {
        const double *other = m < layers ? others->media[m] : others->ozone;
        double *column = m < layers ? columns->media[m] : columns->ozone;
#pragma omp simd
        for (int i = 0; i < count; i++) {
            const double joined = factors[i] * other[i] + sign * column[i];
            column[i] = factors[i] != 0.0 ? joined : column[i];
        }
    }
}

/* A line that sets out downwards is twice the leg from its lowest point, less the leg behind it. */
SIMD_CLONES static void to_space(const Media *media, int count, const AltitudeSamples *samples,
                                 Columns *columns)
{
    const double radius = media->def.radius_m;
    const double top = media->def.top_m;
    assert(count > 0);
    AltitudeSamples high;
    double factors[BATCH];
    long descends = 0;
#pragma omp simd reduction(| : descends)
    for (int i = 0; i < count; i++) {
        const double h = samples->altitude[i];
        const double t = samples->rise[i];
        high.altitude[i] = max2(top, h);
        high.rise[i] = sqrt(t * t + max2(top - h, 0.0) * (2.0 * radius + top + h));
        factors[i] = t < 0.0 ? 2.0 : 0.0;
        descends |= t < 0.0;
    }
    for (int m = 0; m < media->layer_count; m++) {
        for (int i = 0; i < count; i++) {
            high.density[m][i] = media->layers[m].top_density;
        }
    }
    if (!descends) {
        legs(media, count, samples, &high, LEGS_TO_TOP, columns);
        return;
    }
    AltitudeSamples low;
    for (int i = 0; i < count; i++) {
        low.altitude[i] = samples->altitude[i];
        low.rise[i] = fabs(samples->rise[i]);
    }
    for (int m = 0; m < media->layer_count; m++) {
        memcpy(low.density[m], samples->density[m], (size_t)count * sizeof(double));
    }
    legs(media, count, &low, &high, LEGS_TO_TOP, columns);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double t = low.rise[i];
        const double h = max2(altitude_after(false, radius, low.altitude[i], -t, t), 0.0);
        low.altitude[i] = h;
        low.rise[i] = 0.0;
        high.rise[i] = sqrt(max2(top - h, 0.0) * (2.0 * radius + top + h));
    }
    altitude_samples_find_densities(media, count, &low);
    Columns halves;
    legs(media, count, &low, &high, LEGS_TO_TOP, &halves);
    combine(media, count, factors, -1.0, &halves, LEGS_TO_TOP, columns);
}

/* One leg runs from the lowest point to the end, or to the start if the line only descends. A line
 * that dips needs a second. */
SIMD_CLONES static void along(const Media *media, int count, const AltitudeSamples *starts,
                              const double *lengths, LegKind kind, Columns *columns)
{
    const double radius = media->def.radius_m;
    assert(count > 0);
    AltitudeSamples low;
    AltitudeSamples high;
    double factors[BATCH];
    long dips = 0;
#pragma omp simd reduction(| : dips)
    for (int i = 0; i < count; i++) {
        const double h = starts->altitude[i];
        const double t = starts->rise[i];
        const double lowest = clamp(-t, 0.0, lengths[i]);
        const double highest = lowest < lengths[i] ? lengths[i] : 0.0;
        low.altitude[i] = max2(altitude_after(false, radius, h, t, lowest), 0.0);
        low.rise[i] = fabs(t + lowest);
        high.altitude[i] = max2(altitude_after(false, radius, h, t, highest), low.altitude[i]);
        high.rise[i] = fabs(t + highest);
        factors[i] = lowest * highest > 0.0 ? 1.0 : 0.0;
        dips |= lowest * highest > 0.0;
    }
    if (kind != LEGS_ONLY_OZONE) {
        altitude_samples_find_densities(media, count, &low);
        altitude_samples_find_densities(media, count, &high);
    }
    legs(media, count, &low, &high, kind, columns);
    if (!dips) {
        return;
    }
    for (int i = 0; i < count; i++) {
        high.altitude[i] = max2(starts->altitude[i], low.altitude[i]);
        high.rise[i] = fabs(starts->rise[i]);
    }
    if (kind != LEGS_ONLY_OZONE) {
        altitude_samples_find_densities(media, count, &high);
    }
    Columns seconds;
    legs(media, count, &low, &high, kind, &seconds);
    combine(media, count, factors, 1.0, &seconds, kind, columns);
}

void planet_to_space(const Media *media, int count, const AltitudeSamples *samples,
                     Columns *columns)
{
    to_space(media, count, samples, columns);
}

void planet_along(const Media *media, int count, const AltitudeSamples *starts,
                  const double *lengths, bool only_ozone, Columns *columns)
{
    along(media, count, starts, lengths, only_ozone ? LEGS_ONLY_OZONE : LEGS_ANY, columns);
}
