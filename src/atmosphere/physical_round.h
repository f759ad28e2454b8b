#ifndef ATMOSPHERE_PHYSICAL_ROUND_H
#define ATMOSPHERE_PHYSICAL_ROUND_H

#include "atmosphere/physical_places.h"

/* As column_to_space() and column_along(), for a planet. Without ozone, its column is not set. */
void round_to_space(const Physical *physical, int count, const Places *places, Columns *columns);
void round_along(const Physical *physical, int count, const Places *starts, const double *lengths,
                 bool only_ozone, Columns *columns);

#endif
