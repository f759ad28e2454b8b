#include "shadow/traced.h"

#include "base/simd.h"
#include "shadow/darkness.h"

#include <stdlib.h>

/* A ray and the sun's direction span a plane. In it, a is the distance across the light from the
 * ray's origin and z the depth below that origin, so the ray is (a, z) = t·(across, down). A
 * triangle cuts the plane in a segment, and what lies of that on the sun's side darkens one
 * interval. A packet of rays descends the hierarchy together, a ray in each vector lane. */

enum { LANES = 16, STACK_SIZE = 96 };

/* Stands in for 0 when a ray runs along the light, and for an infinite length. */
#define LEAST_ACROSS 1e-14
#define LONGEST_M 1e15

typedef struct {
    /* In light space: the origin, the unit direction across the light, and the rates of a and z. */
    double x[LANES], y[LANES], z[LANES], ex[LANES], ey[LANES];
    double across[LANES], per_across[LANES], down[LANES], length[LANES];
    /* The dark interval that is growing. It has yet to be added to `darkness`. */
    double open_start[LANES], open_end[LANES];
    /* The same in floats, with a in place of t, for the tests against boxes. */
    struct {
        float x[LANES], y[LANES], z[LANES], ex[LANES], ey[LANES];
        float per_x[LANES], per_y[LANES], slack[LANES];
        float slope[LANES], reach[LANES], open_start[LANES], open_end[LANES];
    } rough;
    Darkness darkness[LANES];
    const Ray *rays;
    int count;
} Packet;

/* Where a triangle's edge crosses the plane, and how far along the edge that is. */
typedef struct {
    double a, z, share;
} Crossing;

/* A vertex in the plane's frame; `side` is its distance from the plane. */
typedef struct {
    double side, a, z;
} Corner;

SIMD_INLINE Corner corner_of(const Packet *packet, int i, Vec3 vertex)
{
    const double x = vertex.x - packet->x[i];
    const double y = vertex.y - packet->y[i];
    return (Corner){y * packet->ex[i] - x * packet->ey[i], x * packet->ex[i] + y * packet->ey[i],
                    vertex.z - packet->z[i]};
}

SIMD_INLINE Corner choose(bool is_first, Corner p, Corner q)
{
    return (Corner){is_first ? p.side : q.side, is_first ? p.a : q.a, is_first ? p.z : q.z};
}

/* Swapping p and q negates both parts of each quotient, so neighbours agree to the bit. */
SIMD_INLINE Crossing cross_edge(Corner p, Corner q)
{
    const double scale = 1.0 / (p.side - q.side);
    return (Crossing){(p.side * q.a - q.side * p.a) * scale, (p.side * q.z - q.side * p.z) * scale,
                      p.side * scale};
}

/* With h = down·a − across·z, a point is on the sun's side of the ray where h > 0, and then shades
 * t = a/across. Where h changes sign the ray itself meets the cut. Nothing shaded is [∞, −∞]. */
SIMD_INLINE Interval shade_of(const Packet *packet, int i, Crossing p, Crossing q)
{
    const double h_p = packet->down[i] * p.a - packet->across[i] * p.z;
    const double h_q = packet->down[i] * q.a - packet->across[i] * q.z;
    const double meeting = (q.a * p.z - p.a * q.z) / (h_q - h_p);
    const double per_across = packet->per_across[i];
    const double t_p = h_p > 0.0 ? p.a * per_across : meeting;
    const double t_q = h_q > 0.0 ? q.a * per_across : meeting;
    const double start = max2(min2(t_p, t_q), 0.0);
    const double end = min2(max2(t_p, t_q), packet->length[i]);
    const bool is_dark = (max2(h_p, h_q) > 0.0) & (start < end);
    return (Interval){is_dark ? start : INFINITY, is_dark ? end : -INFINITY};
}

static void darken(Packet *packet, int i, double start, double end)
{
    start = max2(start, 0.0);
    end = min2(end, packet->length[i]);
    if (!(start < end)) {
        return;
    }
    Darkness *darkness = &packet->darkness[i];
    if (packet->open_start[i] < packet->open_end[i]) {
        darkness_add(darkness, packet->open_start[i], packet->open_end[i]);
    }
    const Interval *joined = darkness_add(darkness, start, end);
    if (joined) {
        packet->open_start[i] = joined->start;
        packet->open_end[i] = joined->end;
    }
}

/* Of the three edges, the two that cross: (0, 1) or else (2, 1), and (0, 2) or else (1, 2). */
SIMD_INLINE Interval cut_triangle(const Packet *packet, int i, const Vec3 vertices[3],
                                  Crossing ends[2])
{
    const Corner c0 = corner_of(packet, i, vertices[0]);
    const Corner c1 = corner_of(packet, i, vertices[1]);
    const Corner c2 = corner_of(packet, i, vertices[2]);
    const bool cuts_01 = (c0.side > 0.0) != (c1.side > 0.0);
    const bool cuts_02 = (c0.side > 0.0) != (c2.side > 0.0);
    ends[0] = cross_edge(choose(cuts_01, c0, c2), c1);
    ends[1] = cross_edge(choose(cuts_02, c0, c1), c2);
    const Interval dark = shade_of(packet, i, ends[0], ends[1]);
    const bool is_cut = cuts_01 | cuts_02;
    return (Interval){is_cut ? dark.start : INFINITY, is_cut ? dark.end : -INFINITY};
}

SIMD_INLINE void add_opaque(Packet *packet, const Vec3 vertices[3])
{
    double starts[LANES];
    double ends[LANES];
    int64_t apart = 0;
    for (int i = 0; i < LANES; i++) {
        Crossing cut[2];
        const Interval dark = cut_triangle(packet, i, vertices, cut);
        const double open_start = packet->open_start[i];
        const double open_end = packet->open_end[i];
        const bool joins =
            ((dark.start <= open_end) & (dark.end >= open_start)) | (open_start > open_end);
        packet->open_start[i] = joins ? min2(open_start, dark.start) : open_start;
        packet->open_end[i] = joins ? max2(open_end, dark.end) : open_end;
        starts[i] = joins ? INFINITY : dark.start;
        ends[i] = dark.end;
        apart |= starts[i] < INFINITY ? -1 : 0;
    }
    for (int i = 0; apart && i < LANES; i++) {
        if (starts[i] < INFINITY) {
            darken(packet, i, starts[i], ends[i]);
        }
    }
}

typedef struct {
    Packet *packet;
    int lane;
    Crossing ends[2];
} MaskedCut;

static Crossing along_cut(const MaskedCut *cut, double share)
{
    const Crossing *ends = cut->ends;
    return share == 1.0 ? ends[1]
                        : (Crossing){mix(ends[0].a, ends[1].a, share),
                                     mix(ends[0].z, ends[1].z, share), 0.0};
}

static inline Uv uv_mix(Uv a, Uv b, double share)
{
    return (Uv){mix(a.u, b.u, share), mix(a.v, b.v, share)};
}

static void add_stretch(void *context, double from, double to)
{
    const MaskedCut *cut = context;
    const Interval dark =
        shade_of(cut->packet, cut->lane, along_cut(cut, from), along_cut(cut, to));
    darken(cut->packet, cut->lane, dark.start, dark.end);
}

/* Reads the mask only over the stretches of `dark` that are not known to be dark already. */
static void add_masked_cut(MaskedCut *cut, const Mask *mask, const Uv uvs[2], Interval dark)
{
    const Packet *packet = cut->packet;
    const double across = packet->across[cut->lane];
    const double first = cut->ends[0].a;
    const double span = cut->ends[1].a - first;
    /* A cut along the light, or a ray along it, has one a for all its length. */
    if (!(fabs(span) > 1e-6 * fabs(first)) || across < 1e-6) {
        mask_stretches(mask, uvs[0], uvs[1], 0.0, 1.0, add_stretch, cut);
        return;
    }
    while (dark.start < dark.end) {
        const Interval gap = darkness_first_gap(&packet->darkness[cut->lane], dark.start, dark.end);
        if (gap.start < gap.end) {
            const double from = (gap.start * across - first) / span;
            const double to = (gap.end * across - first) / span;
            mask_stretches(mask, uvs[0], uvs[1], max2(min2(from, to) - 1e-8, 0.0),
                           min2(max2(from, to) + 1e-8, 1.0), add_stretch, cut);
        }
        dark.start = max2(gap.start, gap.end);
    }
}

SIMD_INLINE void add_masked(Packet *packet, const Part *part, const Mask *mask, size_t triangle,
                            const Vec3 vertices[3])
{
    const Material *material = part->material;
    const Uv corners[3] = {material_uv(material, part_uv(part, triangle, 0.0, 0.0)),
                           material_uv(material, part_uv(part, triangle, 1.0, 0.0)),
                           material_uv(material, part_uv(part, triangle, 0.0, 1.0))};
    for (int i = 0; i < packet->count; i++) {
        MaskedCut cut = {.packet = packet, .lane = i};
        const Interval dark = cut_triangle(packet, i, vertices, cut.ends);
        if (!(dark.start < dark.end)) {
            continue;
        }
        const bool side = corner_of(packet, i, vertices[0]).side > 0.0;
        const bool cuts_01 = side != (corner_of(packet, i, vertices[1]).side > 0.0);
        const bool cuts_02 = side != (corner_of(packet, i, vertices[2]).side > 0.0);
        const Uv uvs[2] = {uv_mix(corners[cuts_01 ? 0 : 2], corners[1], cut.ends[0].share),
                           uv_mix(corners[cuts_02 ? 0 : 1], corners[2], cut.ends[1].share)};
        add_masked_cut(&cut, mask, uvs, dark);
    }
}

/* In the sphere's own space its shadow is the unit cylinder behind its centre, and the sphere. */
static void add_sphere(Packet *packet, const Part *part, Vec3 world_sun)
{
    const Vec3 sun = vec3_normalize(mat4_direction(&part->piece_from_world, world_sun));
    for (int i = 0; i < packet->count; i++) {
        const Ray ray = packet->rays[i];
        const Vec3 origin = mat4_point(&part->piece_from_world, ray.origin);
        const Vec3 rate = mat4_direction(&part->piece_from_world, ray.dir);
        const double height = vec3_dot(origin, sun);
        const double climb = vec3_dot(rate, sun);
        const Vec3 offset = vec3_add_scaled(origin, sun, -height);
        const Vec3 drift = vec3_add_scaled(rate, sun, -climb);
        const double speed = vec3_length(drift);
        Interval dark = {-INFINITY, INFINITY};
        const bool is_parallel = speed <= LEAST_ACROSS * fabs(climb);
        if (is_parallel ? vec3_length(offset) > 1.0
                        : !ray_sphere((Ray){offset, vec3_scale(drift, 1.0 / speed)},
                                      vec3_splat(0.0), 1.0, &dark.start, &dark.end)) {
            continue;
        }
        dark = (Interval){dark.start / speed, dark.end / speed};
        if (climb > 0.0) {
            dark.end = min2(dark.end, -height / climb);
        } else if (climb < 0.0) {
            dark.start = max2(dark.start, -height / climb);
        }
        if (climb != 0.0 || height <= 0.0) {
            darken(packet, i, dark.start, dark.end);
        }
        if (part_sphere_chord(part, ray.origin, ray.dir, &dark.start, &dark.end)) {
            darken(packet, i, dark.start, dark.end);
        }
    }
}

SIMD_INLINE float lesser(float a, float b)
{
    return a < b ? a : b;
}

SIMD_INLINE float greater(float a, float b)
{
    return a > b ? a : b;
}

/* Whether, between two values of a, a ray passes under `nearest` and is not known to be dark. */
SIMD_INLINE bool may_darken(const Packet *packet, int i, float from, float to, float nearest)
{
    from = greater(from, 0.0F);
    to = lesser(to, packet->rough.reach[i]);
    const float deepest =
        packet->rough.z[i] + greater(from * packet->rough.slope[i], to * packet->rough.slope[i]);
    const bool is_known = (from >= packet->rough.open_start[i]) & (to <= packet->rough.open_end[i]);
    return (from <= to) & (nearest <= deepest) & !is_known;
}

/* Whether what is in the box may darken any ray. */
SIMD_INLINE bool is_needed(const Packet *packet, const CasterNode *node)
{
    int32_t any = 0;
    for (int i = 0; i < LANES; i++) {
        const float slack = packet->rough.slack[i];
        const float x0 = (node->min_x - slack - packet->rough.x[i]) * packet->rough.per_x[i];
        const float x1 = (node->max_x + slack - packet->rough.x[i]) * packet->rough.per_x[i];
        const float y0 = (node->min_y - slack - packet->rough.y[i]) * packet->rough.per_y[i];
        const float y1 = (node->max_y + slack - packet->rough.y[i]) * packet->rough.per_y[i];
        any |= may_darken(packet, i, greater(lesser(x0, x1), lesser(y0, y1)),
                          lesser(greater(x0, x1), greater(y0, y1)), node->min_z)
                   ? -1
                   : 0;
    }
    return any != 0;
}

/* The same of a triangle, by its corners' places beside each ray and along it. */
SIMD_INLINE bool is_triangle_needed(const Packet *packet, const Vec3 vertices[3], float slack)
{
    float x[3];
    float y[3];
    for (int k = 0; k < 3; k++) {
        x[k] = (float)vertices[k].x;
        y[k] = (float)vertices[k].y;
    }
    const float nearest = (float)min2(min2(vertices[0].z, vertices[1].z), vertices[2].z) - slack;
    int32_t any = 0;
    for (int i = 0; i < LANES; i++) {
        float side[3];
        float a[3];
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            const float dx = x[k] - packet->rough.x[i];
            const float dy = y[k] - packet->rough.y[i];
            side[k] = dy * packet->rough.ex[i] - dx * packet->rough.ey[i];
            a[k] = dx * packet->rough.ex[i] + dy * packet->rough.ey[i];
        }
        const float margin = slack + packet->rough.slack[i];
        const float left = lesser(lesser(side[0], side[1]), side[2]);
        const float right = greater(greater(side[0], side[1]), side[2]);
        const bool is_over = may_darken(packet, i, lesser(lesser(a[0], a[1]), a[2]) - margin,
                                        greater(greater(a[0], a[1]), a[2]) + margin, nearest);
        any |= ((left <= margin) & (right >= -margin) & is_over) ? -1 : 0;
    }
    return any != 0;
}

SIMD_INLINE void refresh_rough(Packet *packet)
{
    for (int i = 0; i < LANES; i++) {
        const double end = packet->open_end[i];
        packet->rough.open_start[i] =
            (float)(packet->open_start[i] * packet->across[i] * (1.0 + 1e-6));
        packet->rough.open_end[i] =
            (float)(end >= packet->length[i] ? INFINITY : end * packet->across[i] * (1.0 - 1e-6));
    }
}

SIMD_INLINE void add_leaf(Packet *packet, const Casters *casters, unsigned roles,
                          const CasterNode *leaf)
{
    const World *world = casters->world;
    for (uint32_t k = leaf->first; k < leaf->first + leaf->count; k++) {
        const uint32_t primitive = casters->primitives[k];
        const Part *part = world_part(world, primitive);
        if (!part_has_roles(part, roles)) {
            continue;
        }
        if (primitive >= world->triangle_count) {
            add_sphere(packet, part, casters->sun);
            continue;
        }
        const uint32_t *at = world->triangles[primitive];
        const Vec3 vertices[3] = {casters->vertices[at[0]], casters->vertices[at[1]],
                                  casters->vertices[at[2]]};
        if (!is_triangle_needed(packet, vertices, casters->slack)) {
            continue;
        }
        if (part->is_masked) {
            add_masked(packet, part, &casters->masks[part - world->parts], primitive, vertices);
        } else {
            add_opaque(packet, vertices);
        }
    }
    refresh_rough(packet);
}

/* Nearer along the rays first, so that the open intervals keep growing. */
SIMD_CLONES static void descend(Packet *packet, const Casters *casters, unsigned roles)
{
    const bool is_reversed[3] = {packet->ex[0] < 0.0, packet->ey[0] < 0.0, true};
    uint32_t stack[STACK_SIZE] = {0};
    refresh_rough(packet);
    for (int size = 1; size > 0;) {
        const CasterNode *node = &casters->nodes[stack[--size]];
        if (!is_needed(packet, node)) {
            continue;
        }
        if (node->count > 0) {
            add_leaf(packet, casters, roles, node);
        } else {
            stack[size++] = node->first + !is_reversed[node->axis];
            stack[size++] = node->first + is_reversed[node->axis];
        }
    }
}

static void load_lane(Packet *packet, int i, const Casters *casters, Ray ray, double length)
{
    const Vec3 origin = mat4_point(&casters->light_from_world, ray.origin);
    const Vec3 dir = mat4_direction(&casters->light_from_world, ray.dir);
    const double across = sqrt(dir.x * dir.x + dir.y * dir.y);
    const bool is_parallel = across < LEAST_ACROSS;
    packet->x[i] = origin.x;
    packet->y[i] = origin.y;
    packet->z[i] = origin.z;
    packet->ex[i] = is_parallel ? 0.6 : dir.x / across;
    packet->ey[i] = is_parallel ? 0.8 : dir.y / across;
    packet->across[i] = max2(across, LEAST_ACROSS);
    packet->per_across[i] = 1.0 / packet->across[i];
    packet->down[i] = dir.z;
    packet->length[i] = min2(length, LONGEST_M);
    packet->open_start[i] = INFINITY;
    packet->open_end[i] = -INFINITY;
    const double slack = 1e-6 * vec3_largest(vec3_abs(origin));
    const double slope = dir.z / packet->across[i];
    packet->rough.x[i] = (float)origin.x;
    packet->rough.y[i] = (float)origin.y;
    packet->rough.z[i] = (float)(origin.z + slack);
    packet->rough.ex[i] = (float)packet->ex[i];
    packet->rough.ey[i] = (float)packet->ey[i];
    packet->rough.slack[i] = (float)slack;
    packet->rough.per_x[i] = (float)clamp(1.0 / packet->ex[i], -1e12, 1e12);
    packet->rough.per_y[i] = (float)clamp(1.0 / packet->ey[i], -1e12, 1e12);
    packet->rough.slope[i] = (float)(slope + 1e-6 * fabs(slope));
    packet->rough.reach[i] =
        length > 0.0 ? (float)(packet->length[i] * packet->across[i] * (1.0 + 1e-6)) : -1.0F;
}

void traced_occlusion(const Casters *casters, unsigned roles, const Ray *rays,
                      const double *lengths, int count, Trail *trail, Visibility *results)
{
    const Box bounds = casters->world->bounds;
    Packet packet = {0};
    for (int first = 0; first < count; first += LANES) {
        packet.rays = rays + first;
        packet.count = int_min(LANES, count - first);
        for (int i = 0; i < LANES; i++) {
            const bool is_used = i < packet.count;
            load_lane(&packet, i, casters, packet.rays[is_used ? i : 0],
                      is_used ? lengths[first + i] : 0.0);
        }
        if (casters->nodes) {
            descend(&packet, casters, roles);
        }
        for (int i = 0; i < packet.count; i++) {
            const Vec3 origin = packet.rays[i].origin;
            const double sliver =
                1e-11 * (vec3_length(vec3_sub(bounds.max, bounds.min)) + vec3_length(origin));
            darken(&packet, i, packet.open_start[i], packet.open_end[i]);
            results[first + i] =
                darkness_finish(&packet.darkness[i], packet.length[i], sliver, trail);
        }
    }
    for (int i = 0; i < LANES; i++) {
        free(packet.darkness[i].intervals);
    }
}
