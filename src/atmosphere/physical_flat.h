#ifndef ATMOSPHERE_PHYSICAL_FLAT_H
#define ATMOSPHERE_PHYSICAL_FLAT_H

#include "atmosphere/physical_places.h"

/* As column_to_space() and column_along(), for a flat atmosphere. Without ozone, its column is not
 * set. */
void flat_to_space(const Physical *physical, int count, const Places *places, Columns *columns);
void flat_along(const Physical *physical, int count, const Places *starts, const double *lengths,
                bool only_ozone, Columns *columns);

#endif
