#include "path/portals.h"

#include "numeric/sort.h"

/* The share of the vertices that is left out at each side, such as those beyond a window. The box
 * then grows by that share of its size, so that the walls are inside it. */
#define STRAY_SHARE 0.02

Box portals_fit_box(const Vec3 *vertices, size_t count, double *scratch)
{
    double ends[2][3];
    for (int axis = 0; count > 0 && axis < 3; axis++) {
        for (size_t i = 0; i < count; i++) {
            scratch[i] = vec3_at(vertices[i], axis);
        }
        const size_t strays = (size_t)(STRAY_SHARE * (double)count);
        ends[0][axis] = sort_select(scratch, count, strays);
        ends[1][axis] = sort_select(scratch, count, count - 1 - strays);
    }
    if (count == 0) {
        return box_empty();
    }
    const Vec3 min = {ends[0][0], ends[0][1], ends[0][2]},
               max = {ends[1][0], ends[1][1], ends[1][2]};
    const Vec3 margin = vec3_splat(STRAY_SHARE * vec3_largest(vec3_sub(max, min)));
    return margin.x > 0.0 ? (Box){vec3_sub(min, margin), vec3_add(max, margin)} : box_empty();
}

static bool is_inside(Box box, Vec3 point)
{
    return vec3_largest(vec3_max(vec3_sub(box.min, point), vec3_sub(point, box.max))) < 0.0;
}

/* Face 2a + s lies across axis a, at its upper end if s is 1. Its u and v follow the next two. */
Vec3 portals_place(const Portals *portals, double choice, double u, double v, Vec3 *outward)
{
    const Box box = portals->box;
    const GuidePoint place = guide_sample(&portals->guide, choice, u, v);
    const uint32_t axis = place.square / 2;
    double at[3];
    at[axis] = place.square % 2;
    at[(axis + 1) % 3] = place.u;
    at[(axis + 2) % 3] = place.v;
    const double side = 2.0 * at[axis] - 1.0;
    *outward = (Vec3){side * (axis == 0), side * (axis == 1), side * (axis == 2)};
    return vec3_add(box.min, vec3_mul(vec3_sub(box.max, box.min), (Vec3){at[0], at[1], at[2]}));
}

bool portals_sample(const Portals *portals, Vec3 point, double choice, double u, double v,
                    Vec3 *dir)
{
    if (!is_inside(portals->box, point)) {
        return false;
    }
    Vec3 outward;
    *dir = vec3_normalize(vec3_sub(portals_place(portals, choice, u, v, &outward), point));
    return true;
}

/* portals_density(), with where the line leaves the box: on a face, and along the ray. */
static double density_at_exit(const Portals *portals, Ray ray, GuidePoint *place, double *exit_m)
{
    const Box box = portals->box;
    int axis = 0;
    double distance = INFINITY;
    for (int k = 0; k < 3; k++) {
        const double rate = vec3_at(ray.dir, k);
        const double exit =
            (vec3_at(rate > 0.0 ? box.max : box.min, k) - vec3_at(ray.origin, k)) / rate;
        if (rate != 0.0 && exit < distance) {
            distance = exit;
            axis = k;
        }
    }
    const Vec3 size = vec3_sub(box.max, box.min), at = vec3_sub(ray_at(ray, distance), box.min);
    const double width = vec3_at(size, (axis + 1) % 3), height = vec3_at(size, (axis + 2) % 3);
    const double rate = vec3_at(ray.dir, axis);
    const double u = vec3_at(at, (axis + 1) % 3) / width, v = vec3_at(at, (axis + 2) % 3) / height;
    *place = (GuidePoint){(uint32_t)(2 * axis + (rate > 0.0)), saturate(u), saturate(v), 0.0};
    *exit_m = distance;
    const bool misses = max2(fabs(u - place->u), fabs(v - place->v)) > 1e-9;
    return misses ? 0.0
                  : guide_pdf(&portals->guide, place->square, place->u, place->v) /
                        (width * height * fabs(rate));
}

double portals_density(const Portals *portals, Ray ray)
{
    GuidePoint place;
    double exit_m;
    return density_at_exit(portals, ray, &place, &exit_m);
}

double portals_pdf(const Portals *portals, Ray ray, GuidePoint *place)
{
    if (!is_inside(portals->box, ray.origin)) {
        return 0.0;
    }
    double exit_m;
    const double density = density_at_exit(portals, ray, place, &exit_m);
    return density * exit_m * exit_m;
}
