#include "shadow/umbra.h"

#include "numeric/simd.h"

/* In the plane of a ray and the sun (packet.h), an edge from p to q is crossed at the share
 * p.side/(p.side − q.side) of its length. A triangle's two crossings bound its cut, and the light
 * carries each point (a, z) of that along z to the ray's point t = a/across. */

/* A vertex in the plane's frame; `side` is its distance from the plane. */
typedef struct {
    double side, a, z;
} PlaneVertex;

SIMD_INLINE PlaneVertex corner_of(const Packet *packet, int i, Vec3 vertex)
{
    const double x = vertex.x - packet->x[i];
    const double y = vertex.y - packet->y[i];
    return (PlaneVertex){y * packet->ex[i] - x * packet->ey[i],
                         x * packet->ex[i] + y * packet->ey[i], vertex.z - packet->z[i]};
}

SIMD_INLINE PlaneVertex choose(bool is_first, PlaneVertex p, PlaneVertex q)
{
    return (PlaneVertex){is_first ? p.side : q.side, is_first ? p.a : q.a, is_first ? p.z : q.z};
}

/* Swapping p and q negates both parts of each quotient, so neighbours agree to the bit. */
SIMD_INLINE PlaneCrossing cross_edge(PlaneVertex p, PlaneVertex q)
{
    const double scale = 1.0 / (p.side - q.side);
    return (PlaneCrossing){(p.side * q.a - q.side * p.a) * scale,
                           (p.side * q.z - q.side * p.z) * scale, p.side * scale};
}

/* With h = down·a − across·z, a point is on the sun's side of the ray where h > 0, and then shades
 * t = a/across. Where h changes sign the ray itself meets the cut. Nothing shaded is [∞, −∞]. */
SIMD_INLINE Interval shade_of(const Packet *packet, int i, PlaneCrossing p, PlaneCrossing q)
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

/* Of the three edges, the two that cross: (0, 1) or else (2, 1), and (0, 2) or else (1, 2). */
SIMD_INLINE Interval cut_triangle(const Packet *packet, int i, const Vec3 vertices[3],
                                  PlaneCrossing ends[2], double firsts[2])
{
    const PlaneVertex c0 = corner_of(packet, i, vertices[0]);
    const PlaneVertex c1 = corner_of(packet, i, vertices[1]);
    const PlaneVertex c2 = corner_of(packet, i, vertices[2]);
    const bool cuts_01 = (c0.side > 0.0) != (c1.side > 0.0);
    const bool cuts_02 = (c0.side > 0.0) != (c2.side > 0.0);
    ends[0] = cross_edge(choose(cuts_01, c0, c2), c1);
    ends[1] = cross_edge(choose(cuts_02, c0, c1), c2);
    firsts[0] = cuts_01 ? 0 : 2;
    firsts[1] = cuts_02 ? 0 : 1;
    const Interval dark = shade_of(packet, i, ends[0], ends[1]);
    const bool is_cut = cuts_01 | cuts_02;
    return (Interval){is_cut ? dark.start : INFINITY, is_cut ? dark.end : -INFINITY};
}

SIMD_WIDE_CLONES static void add_opaque(Packet *packet, const Vec3 vertices[3])
{
    double starts[PACKET_LANES];
    double ends[PACKET_LANES];
    int64_t apart = 0;
    for (int i = 0; i < PACKET_LANES; i++) {
        PlaneCrossing cut[2];
        double firsts[2];
        const Interval dark = cut_triangle(packet, i, vertices, cut, firsts);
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
    for (int i = 0; apart && i < PACKET_LANES; i++) {
        if (starts[i] < INFINITY) {
            packet_darken(packet, i, starts[i], ends[i]);
        }
    }
}

void umbra_add_triangle(Packet *packet, const Vec3 vertices[3])
{
    add_opaque(packet, vertices);
}

static inline PlaneCrossing along_cut(const PlaneCrossing ends[2], double share)
{
    return (PlaneCrossing){share == 1.0 ? ends[1].a : mix(ends[0].a, ends[1].a, share),
                           share == 1.0 ? ends[1].z : mix(ends[0].z, ends[1].z, share), 0.0};
}

static inline MaskEnd between(MaskEnd a, MaskEnd b, double share)
{
    return (MaskEnd){{mix(a.uv.u, b.uv.u, share), mix(a.uv.v, b.uv.v, share)},
                     a.weight + (b.weight - a.weight) * share};
}

static inline MaskEnd mask_end(const Part *part, size_t triangle, double u, double v)
{
    const bool has_texture = texture_has_value(&part->material->textures[SLOT_ALPHA]);
    return (MaskEnd){has_texture ? part_slot_uv(part, SLOT_ALPHA, triangle, u, v) : (Uv){0},
                     part_vertex_alpha(part, triangle, u, v)};
}

void umbra_mask_ends(const Part *part, size_t triangle, const int firsts[2], const double shares[2],
                     MaskEnd ends[2])
{
    for (int end = 0; end < 2; end++) {
        ends[end] = between(mask_end(part, triangle, firsts[end] == 1, firsts[end] == 2),
                            mask_end(part, triangle, end == 0, end == 1), shares[end]);
    }
}

static void add_stretch(void *context, int line, double from, double to)
{
    Packet *packet = context;
    const PlaneCrossing *ends = packet->cuts.ends[line];
    const int lane = packet->cuts.lanes[line];
    const Interval dark = shade_of(packet, lane, along_cut(ends, from), along_cut(ends, to));
    packet_darken(packet, lane, dark.start, dark.end);
}

/* One triangle's cut of each ray's plane. */
typedef struct {
    double starts[PACKET_LANES], ends[PACKET_LANES]; /* of what it would darken without its mask */
    double a[2][PACKET_LANES], z[2][PACKET_LANES], shares[2][PACKET_LANES];
    double firsts[2][PACKET_LANES];
} TriangleCuts;

/* Returns a bit for each ray that it may darken. */
SIMD_WIDE_CLONES static uint64_t
cut_all(const Packet *restrict packet, const Vec3 vertices[restrict 3], TriangleCuts *restrict cuts)
{
    uint64_t lanes = 0;
    for (int i = 0; i < PACKET_LANES; i++) {
        PlaneCrossing ends[2];
        double firsts[2];
        const Interval dark = cut_triangle(packet, i, vertices, ends, firsts);
        cuts->starts[i] = dark.start;
        cuts->ends[i] = dark.end;
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++) {
            cuts->a[k][i] = ends[k].a;
            cuts->z[k][i] = ends[k].z;
            cuts->shares[k][i] = ends[k].share;
            cuts->firsts[k][i] = firsts[k];
        }
    }
    for (int64_t i = 0; i < PACKET_LANES; i++) {
        lanes |= (uint64_t)(cuts->starts[i] < cuts->ends[i]) << i;
    }
    return lanes;
}

/* The mask is read only from the first to the last point that is not known to be dark already. */
static inline void add_masked_cut(Packet *packet, const Mask *mask, const TriangleCuts *all, int i,
                                  const MaskEnd corners[3])
{
    const Interval lit = interval_set_trim(&packet->darkness[i], all->starts[i], all->ends[i]);
    if (!(lit.start < lit.end)) {
        return;
    }
    const double first = all->a[0][i], span = all->a[1][i] - first, across = packet->across[i];
    const double from = (lit.start * across - first) / span, to = (lit.end * across - first) / span;
    /* A cut along the light, or a ray along it, has one a for all its length. */
    const bool is_whole = !(fabs(span) > 1e-6 * fabs(first)) || across < 1e-6;
    MaskedCuts *cuts = &packet->cuts;
    const MaskLine line = {between(corners[(int)all->firsts[0][i]], corners[1], all->shares[0][i]),
                           between(corners[(int)all->firsts[1][i]], corners[2], all->shares[1][i]),
                           is_whole ? 0.0 : max2(min2(from, to) - 1e-8, 0.0),
                           is_whole ? 1.0 : min2(max2(from, to) + 1e-8, 1.0)};
    const int index = mask_queue_add(&cuts->queue, mask, line);
    for (int k = 0; k < 2; k++) {
        cuts->ends[index][k] = (PlaneCrossing){all->a[k][i], all->z[k][i], all->shares[k][i]};
    }
    cuts->lanes[index] = i;
}

void umbra_add_masked(Packet *packet, const Part *part, const Mask *mask, size_t triangle,
                      const Vec3 vertices[3])
{
    TriangleCuts all;
    uint64_t lanes = cut_all(packet, vertices, &all);
    if (!lanes) {
        return;
    }
    packet->cuts.queue.visit = add_stretch;
    packet->cuts.queue.context = packet;
    const MaskEnd corners[3] = {mask_end(part, triangle, 0.0, 0.0),
                                mask_end(part, triangle, 1.0, 0.0),
                                mask_end(part, triangle, 0.0, 1.0)};
    for (; lanes; lanes &= lanes - 1) {
        add_masked_cut(packet, mask, &all, __builtin_ctzll(lanes), corners);
    }
}

/* In the sphere's own space its shadow is the unit cylinder behind its centre, and the sphere. */
void umbra_add_sphere(Packet *packet, const Part *part, Vec3 world_sun)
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
            packet_darken(packet, i, dark.start, dark.end);
        }
        if (part_sphere_chord(part, ray.origin, ray.dir, &dark.start, &dark.end)) {
            packet_darken(packet, i, dark.start, dark.end);
        }
    }
}
