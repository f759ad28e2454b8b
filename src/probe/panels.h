#ifndef PROBE_PANELS_H
#define PROBE_PANELS_H

#include "probe/beacon.h"

enum { PANELS_MAX = 128 };

/* The parallelogram corner + u·across + v·down, for u and v from 0 to 1, about the origin. */
typedef struct {
    Vec3 corner, across, down;
    double appeal; /* about how much light it sends into the lobe */
} Panel;

/* A GGX lobe, as far as choosing panels needs it. */
typedef struct {
    Vec3 origin;
    Vec3 axes[3]; /* of unit length, the normal last; panels are given in these */
    Vec3 view;    /* in those axes */
    double alpha;
} PanelViewer;

/* The panels that cover the beacons, as one point sees them. The unit square is cut into `columns`
 * by twice as many tiles, each of which maps onto one panel. */
typedef struct {
    int count, columns;
    Panel panels[PANELS_MAX];
    /* A direction s·(corner + u·across + v·down) has the dot products s, s·u and s·v with these. */
    Vec3 duals[PANELS_MAX][3];
    double scales[PANELS_MAX]; /* density × s³ */
} Panels;

/* Keeps those with most appeal, which may be none. */
void panels_choose(Panels *panels, const Beacons *beacons, const PanelViewer *viewer);

/* Maps the unit square to unit directions. */
Vec3 panels_sample(const Panels *panels, double u, double v);

/* Adds the density of those directions, by solid angle, along `count` unit directions. */
void panels_add_densities(const Panels *panels, const double *x, const double *y, const double *z,
                          int count, double *densities);

#endif
