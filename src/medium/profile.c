#include "medium/profile.h"

#include "medium/lanes.h"

/* The piece that holds an altitude, or −1. */
static int find_piece(const Profile *profile, double altitude_m)
{
    const double *at = profile->altitudes_m;
    int low = 0;
    for (int high = profile->count - 1; high - low > 1;) {
        const int middle = (low + high) / 2;
        *(at[middle] <= altitude_m ? &low : &high) = middle;
    }
    return altitude_m >= at[low] && altitude_m <= at[low + 1] ? low : -1;
}

SIMD_INLINE double factor_in(const Profile *profile, int piece, double altitude_m)
{
    const double *at = profile->altitudes_m + piece, *factors = profile->factors + piece;
    return factors[0] + (factors[1] - factors[0]) * (altitude_m - at[0]) / (at[1] - at[0]);
}

double profile_factor(const Profile *profile, double altitude_m)
{
    if (profile->count == 0) {
        return 1.0;
    }
    const int piece = find_piece(profile, altitude_m);
    return piece < 0 ? 0.0 : max2(factor_in(profile, piece, altitude_m), 0.0);
}

double profile_bound(const Profile *profile, double altitude_m)
{
    if (profile->count == 0) {
        return 1.0;
    }
    const int piece = find_piece(profile, altitude_m);
    return piece < 0 ? 0.0 : max2(profile->factors[piece], profile->factors[piece + 1]);
}

double profile_flat_mean(const Profile *profile, double base_m, double falloff_per_m, double low_m,
                         double high_m)
{
    if (!(high_m > low_m)) {
        return profile_factor(profile, low_m) * bounded_exp((base_m - low_m) * falloff_per_m);
    }
    double sum = 0.0;
    for (int piece = 0; piece < profile->count - 1; piece++) {
        const double from = max2(profile->altitudes_m[piece], low_m);
        const double to = min2(profile->altitudes_m[piece + 1], high_m);
        if (to > from) {
            sum += falloff_per_m > 0.0 ? bounded_exp((base_m - from) * falloff_per_m) *
                                             -expm1((from - to) * falloff_per_m) / falloff_per_m
                                       : (to - from) * factor_in(profile, piece, 0.5 * (from + to));
        }
    }
    return sum / (high_m - low_m);
}

SIMD_INLINE bool overlaps(const ClimbingLeg *leg, double low_m, double high_m)
{
    return (leg->altitudes_m[1] >= low_m) & (leg->altitudes_m[0] < high_m);
}

SIMD_INLINE void narrow(ClimbingLeg *leg, double low_m, double high_m)
{
    const double h = leg->altitudes_m[0], t = leg->rises_m[0];
#pragma GCC unroll 2
    for (int end = 0; end < 2; end++) {
        const double level = clamp(leg->altitudes_m[end], low_m, high_m);
        const double rise = sqrt(t * t + (level - h) * (2.0 * leg->radius_m + level + h));
        leg->rises_m[end] = level != leg->altitudes_m[end] ? rise : leg->rises_m[end];
        leg->altitudes_m[end] = level;
    }
}

bool climbing_leg_clip(ClimbingLeg *leg, double low_m, double high_m)
{
    if (!overlaps(leg, low_m, high_m)) {
        return false;
    }
    narrow(leg, low_m, high_m);
    return leg->rises_m[1] > leg->rises_m[0];
}

/* A linear factor's mean is its value at the mean altitude. With r² = b² + t²,
 * 2∫ r dt = t·r + b²·ln(t + r), whose digits are kept by counting r from the leg's start. */
SIMD_INLINE double piece_column(const Profile *profile, int piece, ClimbingLeg leg)
{
    narrow(&leg, profile->altitudes_m[piece], profile->altitudes_m[piece + 1]);
    const double r = leg.radius_m + leg.altitudes_m[0], t = leg.rises_m[0];
    const double length = max2(leg.rises_m[1] - t, 0.0);
    const double climb = length * (2.0 * t + length) / (r + leg.radius_m + leg.altitudes_m[1]);
    const double twice =
        leg.rises_m[1] * climb - r * length + (r - t) * (r + t) * log1p((length + climb) / (t + r));
    const double mean = leg.altitudes_m[0] + clamp(0.5 * twice / (length + 1e-100), 0.0, climb);
    return length * factor_in(profile, piece, mean);
}

SIMD_CLONES static void add_piece(const Profile *profile, int piece, const ClimbingLegs *legs,
                                  double *columns)
{
    int members[BATCH], count = 0;
    for (int i = 0; i < legs->count; i++) {
        const ClimbingLeg leg = climbing_leg_at(legs, i);
        if (overlaps(&leg, profile->altitudes_m[piece], profile->altitudes_m[piece + 1])) {
            members[count++] = i;
        }
    }
    double parts[BATCH];
    for (int n = 0; n < count; n++) {
        parts[n] = piece_column(profile, piece, climbing_leg_at(legs, members[n]));
    }
    for (int n = 0; n < count; n++) {
        columns[members[n]] += parts[n];
    }
}

void profile_planet_columns(const Profile *profile, const ClimbingLegs *legs, double *columns)
{
    memset(columns, 0, (size_t)legs->count * sizeof *columns);
    for (int piece = 0; piece < profile->count - 1; piece++) {
        add_piece(profile, piece, legs, columns);
    }
}
