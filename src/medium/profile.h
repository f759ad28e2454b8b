#ifndef MEDIUM_PROFILE_H
#define MEDIUM_PROFILE_H

#include "base/vec.h"

/* The knots of all layers together. */
enum { MAX_PROFILE_KNOTS = 96 };

/* A factor on a layer's density: linear in altitude between its knots, and 0 outside them. Factors
 * are at most 1, and in a layer with a scale height all are 1. With no knots, it is 1 everywhere.
 */
typedef struct {
    int count;
    const double *altitudes_m, *factors; /* the altitudes ascend */
} Profile;

double profile_factor(const Profile *profile, double altitude_m);

/* The largest factor between the two knots about an altitude. */
double profile_bound(const Profile *profile, double altitude_m);

/* The mean of factor·exp((base − altitude)·falloff) from `low_m` up to `high_m`. */
double profile_flat_mean(const Profile *profile, double base_m, double falloff_per_m, double low_m,
                         double high_m);

/* A stretch of a line that only climbs from a planet, with each end's altitude and its distance
 * past the line's lowest point. */
typedef struct {
    double radius_m; /* the planet's */
    double altitudes_m[2], rises_m[2];
} ClimbingLeg;

/* Narrows a leg to two altitudes. False if nothing is left. */
bool climbing_leg_clip(ClimbingLeg *leg, double low_m, double high_m);

/* At most BATCH legs, as an array for each of those values. */
typedef struct {
    int count;
    double radius_m;
    const double *altitudes_m[2], *rises_m[2];
} ClimbingLegs;

static inline ClimbingLeg climbing_leg_at(const ClimbingLegs *legs, int i)
{
    return (ClimbingLeg){legs->radius_m,
                         {legs->altitudes_m[0][i], legs->altitudes_m[1][i]},
                         {legs->rises_m[0][i], legs->rises_m[1][i]}};
}

/* ∫ factor dt along each. */
void profile_planet_columns(const Profile *profile, const ClimbingLegs *legs, double *columns);

#endif
