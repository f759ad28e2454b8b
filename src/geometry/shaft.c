/* Shaft culling (Haines and Wallace 1994). The rays lie in the volume that the box of their starts
 * sweeps on its way to the box of their ends. A part blocks none of them if its bounds are outside
 * that shaft, or if no ray crosses the plane of any of its triangles, as with the walls of the room
 * that holds them. Only rays that meet the bounds of another part are traced. */
#include "geometry/shaft.h"

#include "geometry/search.h"

/* Beyond these, culling costs more than the tracing that it saves. */
enum { PARTS_FOR_A_RAY = 4, MOST_TRIANGLES = 16, MOST_BLOCKERS = 12 };

typedef struct {
    const ShaftRays *rays;
    int used; /* of the rays, those that are not left out */
    Box start_box, end_box;
} Shaft;

/* Narrows [first, last] to the t at which at_start + t·(at_end − at_start) ≥ 0. */
SIMD_INLINE void keep_positive(double at_start, double at_end, double *first, double *last)
{
    const double zero = at_start / (at_start - at_end);
    *first = max2(*first, at_start >= 0.0 ? 0.0 : at_end >= 0.0 ? zero : 2.0);
    *last = min2(*last, at_start >= 0.0 && at_end < 0.0 ? zero : 1.0);
}

static bool boxes_overlap(const Box *a, const Box *b)
{
    return a->min.x <= b->max.x && a->max.x >= b->min.x && a->min.z <= b->max.z &&
           a->max.z >= b->min.z && a->min.y <= b->max.y && a->max.y >= b->min.y;
}

static bool shaft_meets(const Shaft *shaft, Box box)
{
    const Box *start = &shaft->start_box, *end = &shaft->end_box;
    double first = 0.0, last = 1.0;
    for (int axis = 0; axis < 3; axis++) {
        const double low = vec3_at(box.min, axis), high = vec3_at(box.max, axis);
        keep_positive(vec3_at(start->max, axis) - low, vec3_at(end->max, axis) - low, &first,
                      &last);
        keep_positive(high - vec3_at(start->min, axis), high - vec3_at(end->min, axis), &first,
                      &last);
    }
    return first <= last;
}

/* The least of normal·(p − corner) over a box. */
static double least_height(const Box *box, Vec3 corner, Vec3 normal)
{
    const Vec3 lowest = {normal.x > 0.0 ? box->min.x : box->max.x,
                         normal.y > 0.0 ? box->min.y : box->max.y,
                         normal.z > 0.0 ? box->min.z : box->max.z};
    return vec3_dot(normal, vec3_sub(lowest, corner));
}

SIMD_CLONES static bool all_start_above(const ShaftRays *rays, Vec3 corner, Vec3 normal)
{
    double below = 0.0;
#pragma omp simd reduction(+ : below)
    for (int i = 0; i < rays->count; i++) {
        const double height = normal.x * (rays->starts[0][i] - corner.x) +
                              normal.y * (rays->starts[1][i] - corner.y) +
                              normal.z * (rays->starts[2][i] - corner.z);
        const double length = rays->lengths[i];
        below += height > 0.0 ? 0.0 : length;
    }
    return below == 0.0;
}

static bool is_beside_plane(const Shaft *shaft, const Part *part, size_t triangle)
{
    Vec3 corners[3];
    part_triangle(part, triangle, corners);
    const Vec3 corner = corners[0];
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corner), vec3_sub(corners[2], corner));
    normal =
        vec3_scale(normal, copysign(1.0, vec3_dot(normal, vec3_sub(shaft->end_box.min, corner))));
    if (!(least_height(&shaft->end_box, corner, normal) > 0.0)) {
        return false;
    }
    return least_height(&shaft->start_box, corner, normal) > 0.0 ||
           all_start_above(shaft->rays, corner, normal);
}

static bool is_beside_planes(const Shaft *shaft, const Part *part)
{
    const Mesh *mesh = part->piece->mesh;
    bool is_beside = mesh && mesh->triangle_count <= MOST_TRIANGLES;
    for (size_t i = 0; is_beside && i < mesh->triangle_count; i++) {
        is_beside = is_beside_plane(shaft, part, i);
    }
    return is_beside;
}

static Box padded(Box box, double margin_m)
{
    return (Box){vec3_sub(box.min, vec3_splat(margin_m)), vec3_add(box.max, vec3_splat(margin_m))};
}

/* Lists the bounds of the parts that may block a ray. Returns −1 if they are too many. */
static int find_blockers(const Shaft *shaft, const World *world, unsigned roles, Box *blockers)
{
    /* The tracer's rays are floats, and hit what they pass this closely. */
    const double margin_m =
        8.0 * FLOAT_SLACK * vec3_largest(vec3_sub(world->bounds.max, world->bounds.min));
    const Box whole = padded(box_join(shaft->start_box, shaft->end_box), margin_m);
    int count = 0;
    for (const Part *part = world->parts; part < world->parts + world->part_count; part++) {
        if (boxes_overlap(&whole, &part->bounds) && part_has_roles(part, roles) &&
            shaft_meets(shaft, padded(part->bounds, margin_m)) && !is_beside_planes(shaft, part)) {
            if (count == MOST_BLOCKERS) {
                return -1;
            }
            blockers[count++] = padded(part->bounds, margin_m);
        }
    }
    return count;
}

/* Sets each ray's longest stretch in any of the boxes, which is 0 if it misses them all. */
SIMD_CLONES static void measure_stretches(const ShaftRays *rays, const Box *boxes, int count,
                                          double *restrict stretches)
{
    double rates[3][BATCH];
    for (int axis = 0; axis < 3; axis++) {
#pragma omp simd
        for (int i = 0; i < rays->count; i++) {
            rates[axis][i] = clamp(1.0 / rays->dirs[axis][i], -1e100, 1e100);
            stretches[i] = 0.0;
        }
    }
    for (const Box *box = boxes; box < boxes + count; box++) {
        const double low[3] = {box->min.x, box->min.y, box->min.z};
        const double high[3] = {box->max.x, box->max.y, box->max.z};
#pragma omp simd
        for (int i = 0; i < rays->count; i++) {
            double first = 0.0, last = rays->lengths[i];
            for (int axis = 0; axis < 3; axis++) {
                const double a = (low[axis] - rays->starts[axis][i]) * rates[axis][i];
                const double b = (high[axis] - rays->starts[axis][i]) * rates[axis][i];
                first = max2(first, min2(a, b));
                last = min2(last, max2(a, b));
            }
            stretches[i] = max2(stretches[i], last - first);
        }
    }
}

SIMD_CLONES static Shaft shaft_of(const ShaftRays *rays)
{
    double bounds[4][3];
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY, end_low = INFINITY, end_high = -INFINITY;
#pragma omp simd reduction(min : low, end_low) reduction(max : high, end_high)
        for (int i = 0; i < rays->count; i++) {
            const double start = rays->starts[axis][i], length = rays->lengths[i];
            const double end = start + rays->dirs[axis][i] * length;
            const double away = length > 0.0 ? 0.0 : INFINITY;
            low = min2(low, start + away);
            high = max2(high, start - away);
            end_low = min2(end_low, end + away);
            end_high = max2(end_high, end - away);
        }
        bounds[0][axis] = low;
        bounds[1][axis] = high;
        bounds[2][axis] = end_low;
        bounds[3][axis] = end_high;
    }
    int used = 0;
    for (int i = 0; i < rays->count; i++) {
        used += rays->lengths[i] > 0.0;
    }
    Vec3 corners[4];
    for (int k = 0; k < 4; k++) {
        corners[k] = (Vec3){bounds[k][0], bounds[k][1], bounds[k][2]};
    }
    return (Shaft){rays, used, {corners[0], corners[1]}, {corners[2], corners[3]}};
}

void shaft_pack(const ShaftRays *rays, const double *marks, PackedRays *packed)
{
    int count = 0;
    for (int i = 0; i < rays->count; i++) {
        if (marks[i] > 0.0) {
            packed->rays[count] =
                (Ray){{rays->starts[0][i], rays->starts[1][i], rays->starts[2][i]},
                      {rays->dirs[0][i], rays->dirs[1][i], rays->dirs[2][i]}};
            packed->lengths[count] = rays->lengths[i];
            packed->places[count++] = i;
        }
    }
    packed->count = count;
}

void shaft_drop_occluded(const Tracer *tracer, unsigned roles, ShaftRays *rays)
{
    const World *world = tracer_world(tracer);
    const Shaft shaft = shaft_of(rays);
    Box blockers[MOST_BLOCKERS];
    const int blocker_count = shaft.used == 0 ? 0
                              : world->part_count <= (size_t)shaft.used * PARTS_FOR_A_RAY
                                  ? find_blockers(&shaft, world, roles, blockers)
                                  : -1;
    if (blocker_count == 0) {
        return;
    }
    double stretches[BATCH];
    if (blocker_count > 0) {
        measure_stretches(rays, blockers, blocker_count, stretches);
    }
    PackedRays doubtful;
    bool is_occluded[BATCH];
    shaft_pack(rays, blocker_count > 0 ? stretches : rays->lengths, &doubtful);
    tracer_occluded(tracer, roles, doubtful.rays, doubtful.lengths, doubtful.count, is_occluded);
    for (int k = 0; k < doubtful.count; k++) {
        rays->lengths[doubtful.places[k]] = is_occluded[k] ? 0.0 : doubtful.lengths[k];
    }
}
