#ifndef MEDIUM_SUN_COLUMNS_H
#define MEDIUM_SUN_COLUMNS_H

#include "medium/volume.h"

/* A grid's columns to the sun, from the points of a lattice within it. Paths use them as a control
 * variate, so their error costs noise and no bias. Each is found when it is first read. */
typedef struct SunColumns SunColumns;

/* The volume is a grid, and stays where it is. `arena` owns the result. */
SunColumns *sun_columns_create(const Volume *volume, Vec3 sun, Arena *arena, Error *error);

/* The column interpolated at a point, and the least and most of those that it came from. */
typedef struct {
    double mean, least, most;
} ColumnGuess;

/* False outside the grid. */
bool sun_columns_guess(SunColumns *columns, Vec3 point, ColumnGuess *guess);

/* The column from the lattice's nearest point; negative outside the grid. */
double sun_columns_nearest(SunColumns *columns, Vec3 point);

#endif
