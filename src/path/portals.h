#ifndef PATH_PORTALS_H
#define PATH_PORTALS_H

#include "base/vec.h"
#include "path/guide.h"

/* Directions to the openings through which a room sees the sky. They are drawn through the faces of
 * a box round the place where paths spend their time, and a pilot learns where on those faces the
 * sky's light comes in. */
typedef struct {
    Box box;
    Guide guide; /* a square for each face; none if there are no portals */
} Portals;

enum { PORTAL_FACES = 6 };

/* The box that holds nearly all of some vertices, or an empty one. `scratch` is of that size. */
Box portals_fit_box(const Vec3 *vertices, size_t count, double *scratch);

/* A point on the box, from three numbers in [0, 1), with the normal of its face. */
Vec3 portals_place(const Portals *portals, double choice, double u, double v, Vec3 *outward);

/* Of those points, on a square metre across a ray, where its line leaves the box. */
double portals_density(const Portals *portals, Ray ray);

/* Towards such a point. False if `point` is outside the box. */
bool portals_sample(const Portals *portals, Vec3 point, double choice, double u, double v,
                    Vec3 *dir);

/* Of those directions, by solid angle. `place` receives where the ray leaves the box. */
double portals_pdf(const Portals *portals, Ray ray, GuidePoint *place);

#endif
