#include "shadow/wedge.h"

#include "numeric/simd.h"
#include "numeric/sort.h"
#include "shadow/interval_set.h"
#include "shadow/umbra.h"

#include <stdlib.h>

/* In a wedge's plane, x runs along the ray and y across it, towards the light. A lamp lies at (v,
 * h) and has w = 1; a light at infinity lies along (v, h) and has w = 0. A point with y > 0 shades
 *
 *   t = (h·x − v·y)/(h − w·y).
 *
 * A triangle cuts the plane in a segment, whose part within the wedge darkens one interval. Sixteen
 * wedges descend the hierarchy together, and pass over a box if one of their bounding planes has it
 * wholly outside. */

enum { BOUNDS = 5 };

/* A light in line with the ray is moved aside by this share of its distance, to make a plane. */
#define LEAST_ASIDE 1e-8
/* Stands in for an infinite length. */
#define LONGEST_M 1e15

typedef struct {
    Vec3 origin, along, across, normal;
    double v, h, w, top; /* casters count up to y = top */
    double start, end;
    /* The wedge lies where each normal·(point − origin) is between `lo` and `hi`: its plane, its
     * spans of y and x, and the sides through its two ends. */
    Vec3 normals[BOUNDS];
    double lo[BOUNDS], hi[BOUNDS];
} WedgePlane;

/* A triangle's cut, from share 0 to share 1. */
typedef struct {
    int lane;
    double x[2], y[2];
} WedgeCut;

typedef struct {
    const Casters *casters;
    unsigned roles;
    double reach;
    int count;
    const Wedge *wedges;
    WedgePlane planes[PACKET_LANES];
    IntervalSet darkness[PACKET_LANES];
    int32_t is_open[PACKET_LANES]; /* −1 while some of the stretch may be lit */
    MaskQueue masked;
    WedgeCut masked_cuts[MASK_LINES];
} WedgePacket;

static void make_plane(const Wedge *wedge, double reach, WedgePlane *plane)
{
    const Ray ray = wedge->ray;
    const double w = reach > 0.0;
    const Vec3 to_light = vec3_add_scaled(wedge->light, ray.origin, -w);
    const double v = vec3_dot(to_light, ray.dir);
    const double least = LEAST_ASIDE * max2(fabs(v), 1e-6);
    Vec3 normal = vec3_cross(ray.dir, to_light);
    const double h = max2(vec3_length(normal), least);
    if (h > least) {
        normal = vec3_scale(normal, 1.0 / h);
    } else {
        vec3_frame(ray.dir, &normal, &plane->across);
    }
    const Vec3 across = vec3_cross(normal, ray.dir);
    const double start = wedge->start;
    const double end = min2(wedge->end, LONGEST_M);
    const double top = w > 0.0 ? reach * h : INFINITY;
    const double far = w > 0.0 ? v : copysign(INFINITY, v);
    *plane = (WedgePlane){ray.origin,
                          ray.dir,
                          across,
                          normal,
                          v,
                          h,
                          w,
                          top,
                          start,
                          end,
                          {normal, across, ray.dir},
                          {0.0, 0.0, min2(start, far)},
                          {0.0, top, max2(end, far)}};
    for (int k = 3; k < BOUNDS; k++) {
        const double t = k == 3 ? start : end;
        const double slant = v - w * t;
        const double scale = 1.0 / sqrt(h * h + slant * slant);
        plane->normals[k] = vec3_add_scaled(vec3_scale(ray.dir, h * scale), across, -slant * scale);
        plane->lo[k] = k == 3 ? h * scale * t : -INFINITY;
        plane->hi[k] = k == 3 ? INFINITY : h * scale * t;
    }
}

/* The wedges' bounds in floats, in the space of a hierarchy's boxes, and widened for rounding. */
typedef struct {
    float rates[BOUNDS][3][PACKET_LANES];
    float lo[BOUNDS][PACKET_LANES], hi[BOUNDS][PACKET_LANES];
} WedgeBounds;

SIMD_INLINE void find_bounds(const WedgePacket *packet, const Mat4 *world_from_tree,
                             WedgeBounds *bounds)
{
    for (int i = 0; i < PACKET_LANES; i++) {
        const WedgePlane *plane = &packet->planes[int_min(i, packet->count - 1)];
        const Vec3 origin = vec3_sub(plane->origin, mat4_column(world_from_tree, 3));
        for (int k = 0; k < BOUNDS; k++) {
            const Vec3 rates = mat4_transposed_direction(world_from_tree, plane->normals[k]);
            const double shift = vec3_dot(plane->normals[k], origin);
            const double lo = plane->lo[k] + shift;
            const double hi = plane->hi[k] + shift;
            bounds->rates[k][0][i] = (float)rates.x;
            bounds->rates[k][1][i] = (float)rates.y;
            bounds->rates[k][2][i] = (float)rates.z;
            bounds->lo[k][i] = (float)(lo - 1e-6 * fabs(lo) - packet->casters->slack);
            bounds->hi[k][i] = (float)(hi + 1e-6 * fabs(hi) + packet->casters->slack);
        }
    }
}

/* Sets each lane to −1 if the box may meet its wedge, and returns whether any does. */
SIMD_INLINE bool meets_box(const WedgePacket *packet, const WedgeBounds *bounds,
                           const BoxNode *node, int32_t *lanes)
{
    float centre[3];
    float half[3];
    for (int axis = 0; axis < 3; axis++) {
        centre[axis] = 0.5F * (node->hi[axis] + node->lo[axis]);
        half[axis] = 0.5F * (node->hi[axis] - node->lo[axis]);
    }
    int32_t any = 0;
#pragma omp simd reduction(| : any)
    for (int i = 0; i < PACKET_LANES; i++) {
        int32_t meets = packet->is_open[i];
#pragma GCC unroll 5
        for (int k = 0; k < BOUNDS; k++) {
            const float x = bounds->rates[k][0][i];
            const float y = bounds->rates[k][1][i];
            const float z = bounds->rates[k][2][i];
            const float middle = x * centre[0] + y * centre[1] + z * centre[2];
            const float reach = fabsf(x) * half[0] + fabsf(y) * half[1] + fabsf(z) * half[2];
            meets &= -((middle + reach >= bounds->lo[k][i]) & (middle - reach <= bounds->hi[k][i]));
        }
        lanes[i] = meets;
        any |= meets;
    }
    return any != 0;
}

static void darken(WedgePacket *packet, int i, double a, double b)
{
    const WedgePlane *plane = &packet->planes[i];
    const double start = max2(min2(a, b), plane->start);
    const double end = min2(max2(a, b), plane->end);
    const Interval *dark = start < end ? interval_set_add(&packet->darkness[i], start, end) : NULL;
    if (dark && dark->start <= plane->start && dark->end >= plane->end) {
        packet->is_open[i] = 0;
    }
}

static double shaded_by(const WedgePacket *packet, const WedgeCut *cut, double share)
{
    const WedgePlane *plane = &packet->planes[cut->lane];
    const double x = share == 1.0 ? cut->x[1] : mix(cut->x[0], cut->x[1], share);
    const double y =
        clamp(share == 1.0 ? cut->y[1] : mix(cut->y[0], cut->y[1], share), 0.0, plane->top);
    return (plane->h * x - plane->v * y) / (plane->h - plane->w * y);
}

static void add_stretch(WedgePacket *packet, const WedgeCut *cut, double from, double to)
{
    darken(packet, cut->lane, shaded_by(packet, cut, from), shaded_by(packet, cut, to));
}

static void add_masked_stretch(void *context, int line, double from, double to)
{
    WedgePacket *packet = context;
    add_stretch(packet, &packet->masked_cuts[line], from, to);
}

SIMD_INLINE void add_triangle(WedgePacket *packet, int i, const Part *part, size_t triangle,
                              const Vec3 corners[3])
{
    const WedgePlane *plane = &packet->planes[i];
    Vec3 at[3];
    double sides[3];
    for (int k = 0; k < 3; k++) {
        at[k] = vec3_sub(corners[k], plane->origin);
        sides[k] = vec3_dot(at[k], plane->normal);
    }
    const bool cuts_01 = (sides[0] > 0.0) != (sides[1] > 0.0);
    const bool cuts_02 = (sides[0] > 0.0) != (sides[2] > 0.0);
    if (!cuts_01 && !cuts_02) {
        return;
    }
    const int firsts[2] = {cuts_01 ? 0 : 2, cuts_02 ? 0 : 1};
    WedgeCut cut = {.lane = i};
    double shares[2];
    for (int end = 0; end < 2; end++) {
        /* Swapping p and q negates both factors, so neighbours agree to the bit. */
        const int p = firsts[end];
        const int q = end + 1;
        const double scale = 1.0 / (sides[p] - sides[q]);
        const Vec3 crossing =
            vec3_scale(vec3_sub(vec3_scale(at[q], sides[p]), vec3_scale(at[p], sides[q])), scale);
        cut.x[end] = vec3_dot(crossing, plane->along);
        cut.y[end] = vec3_dot(crossing, plane->across);
        shares[end] = sides[p] * scale;
    }
    if (max2(cut.y[0], cut.y[1]) <= 0.0 || min2(cut.y[0], cut.y[1]) >= plane->top) {
        return;
    }
    double clipped[2];
    for (int end = 0; end < 2; end++) {
        const double y = clamp(cut.y[end], 0.0, plane->top);
        clipped[end] = y == cut.y[end] ? end : (y - cut.y[0]) / (cut.y[1] - cut.y[0]);
    }
    if (part->is_masked) {
        MaskEnd ends[2];
        umbra_mask_ends(part, triangle, firsts, shares, ends);
        const Mask *mask = &packet->casters->masks[part - packet->casters->world->parts];
        const MaskLine line = {ends[0], ends[1], clipped[0], clipped[1]};
        packet->masked_cuts[mask_queue_add(&packet->masked, mask, line)] = cut;
    } else {
        add_stretch(packet, &cut, clipped[0], clipped[1]);
    }
}

/* In the unit sphere's space, with x(t) on the ray and v(t) from there to the light, the shadow can
 * end only where the ray crosses it or the light's line grazes it: |x × v|² = |v|². */
static void add_sphere(WedgePacket *packet, int i, const Part *part)
{
    const WedgePlane *plane = &packet->planes[i];
    const Mat4 *to_piece = &part->piece_from_world;
    const double w = plane->w;
    const Vec3 to_light = vec3_add_scaled(packet->wedges[i].light, plane->origin, -w);
    const Vec3 o = mat4_point(to_piece, plane->origin);
    const Vec3 d = mat4_direction(to_piece, plane->along);
    double cuts[5];
    int count = part_sphere_chord(part, plane->origin, plane->along, &cuts[0], &cuts[1]) ? 2 : 0;
    count += sphere_shadow_edges(o, d, mat4_direction(to_piece, to_light), w, 1.0, cuts + count);
    count = sort_within(cuts, count, plane->start, plane->end);
    cuts[count] = plane->end;
    double from = plane->start;
    for (int k = 0; k <= count; k++) {
        const double t = min2(0.5 * (from + cuts[k]), 2.0 * from + 1.0);
        double enter;
        double leave;
        const Vec3 way = vec3_add_scaled(to_light, plane->along, -w * t);
        if (part_sphere_chord(part, vec3_add_scaled(plane->origin, plane->along, t),
                              vec3_normalize(way), &enter, &leave)) {
            const double limit = w > 0.0 ? packet->reach * vec3_length(way) : INFINITY;
            if ((enter > 0.0 && enter < limit) || (leave > 0.0 && leave < limit)) {
                darken(packet, i, from, cuts[k]);
            }
        }
        from = cuts[k];
    }
}

static void add_instance(WedgePacket *packet, const Part *part);

/* `instance` is NULL for the casters' own hierarchy. */
SIMD_CLONES static void descend(WedgePacket *packet, const Part *instance,
                                const Mat4 *world_from_tree)
{
    const World *world = packet->casters->world;
    const BoxTree *tree = instance ? &instance->prototype->tree : &packet->casters->tree;
    WedgeBounds bounds;
    find_bounds(packet, world_from_tree, &bounds);
    uint32_t stack[BOX_TREE_DEPTH];
    stack[0] = 0;
    for (int size = 1; size > 0;) {
        const BoxNode *node = &tree->nodes[stack[--size]];
        int32_t lanes[PACKET_LANES];
        if (!meets_box(packet, &bounds, node, lanes)) {
            continue;
        }
        if (node->count == 0) {
            /* Nearer along the rays first, so that intervals join the end of their lists. */
            const bool is_reversed = bounds.rates[3][node->axis][0] < 0.0F;
            stack[size++] = node->first + !is_reversed;
            stack[size++] = node->first + is_reversed;
            continue;
        }
        for (uint32_t k = node->first; k < node->first + node->count; k++) {
            const uint32_t item = tree->items[k];
            const Part *part = instance ? instance : world_part(world, item);
            const bool is_triangle = instance || item < world->triangle_count;
            const size_t triangle = instance ? item : item - part->first_triangle;
            Vec3 corners[3];
            if (!part_has_roles(part, packet->roles)) {
                continue;
            }
            if (is_triangle) {
                part_triangle(part, triangle, corners);
            } else if (part->prototype) {
                add_instance(packet, part);
                continue;
            }
            for (int i = 0; i < packet->count; i++) {
                if (lanes[i] && is_triangle) {
                    add_triangle(packet, i, part, triangle, corners);
                } else if (lanes[i]) {
                    add_sphere(packet, i, part);
                }
            }
        }
    }
}

static void add_instance(WedgePacket *packet, const Part *part)
{
    const Mat4 piece_from_tree =
        mat4_compose(part->prototype->centre, (Quat){0, 0, 0, 1}, vec3_splat(1.0));
    const Mat4 world_from_tree = mat4_mul(&part->world_from_piece, &piece_from_tree);
    descend(packet, part, &world_from_tree);
}

void wedge_occlusion(const Casters *casters, unsigned roles, const Wedge *wedges, double reach,
                     int count, SegmentBuffer *buffer, Visibility *results)
{
    const Box box = casters->world->bounds;
    const double size = box_is_empty(box) ? 0.0 : vec3_length(vec3_sub(box.max, box.min));
    Mat4 world_from_light;
    mat4_invert(&casters->light_from_world, &world_from_light);
    WedgePacket packet = {.casters = casters, .roles = roles, .reach = reach};
    packet.masked.visit = add_masked_stretch;
    packet.masked.context = &packet;
    buffer->count = 0;
    for (int first = 0; first < count; first += PACKET_LANES) {
        packet.wedges = wedges + first;
        packet.count = int_min(count - first, PACKET_LANES);
        for (int i = 0; i < PACKET_LANES; i++) {
            packet.is_open[i] = i < packet.count ? -1 : 0;
            if (i < packet.count) {
                make_plane(&packet.wedges[i], reach, &packet.planes[i]);
            }
        }
        if (casters->tree.nodes) {
            descend(&packet, NULL, &world_from_light);
            mask_queue_flush(&packet.masked);
        }
        for (int i = 0; i < packet.count; i++) {
            const double sliver = 1e-11 * (size + vec3_length(packet.planes[i].origin));
            results[first + i] =
                interval_set_finish(&packet.darkness[i], packet.planes[i].end, sliver, buffer);
        }
    }
    for (int i = 0; i < PACKET_LANES; i++) {
        free(packet.darkness[i].intervals);
    }
    segment_buffer_point(buffer, results, count);
}
