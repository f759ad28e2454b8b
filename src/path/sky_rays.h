#ifndef PATH_SKY_RAYS_H
#define PATH_SKY_RAYS_H

#include "light/lights.h"
#include "path/portals.h"

/* A ray from the sky at the objects, most likely through the portals, from six numbers in [0, 1).
 * Returns the power that it stands for. If that is black, `ray` may be unset. */
Rgb sky_ray_send(const Lights *lights, const Portals *portals, const double numbers[6], Ray *ray);

#endif
