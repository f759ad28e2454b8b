#include "shadow/traced.h"

#include "numeric/simd.h"
#include "shadow/spans.h"
#include "shadow/umbra.h"

#include <assert.h>

/* A packet of rays descends the casters' hierarchy together. Tests in floats pass over what cannot
 * darken any of them. */

/* Whether, between two values of a, a ray passes under `nearest` and is not known to be dark. */
SIMD_INLINE bool may_darken(const Packet *packet, int i, float from, float to, float nearest)
{
    from = float_max(from, packet->rough.from[i]);
    to = float_min(to, packet->rough.to[i]);
    const float deepest =
        packet->rough.z[i] + float_max(from * packet->rough.slope[i], to * packet->rough.slope[i]);
    const bool is_known = (from >= packet->rough.open_start[i]) & (to <= packet->rough.open_end[i]);
    return (from <= to) & (nearest <= deepest) & !is_known;
}

/* Whether what is in the box may darken any ray. */
SIMD_INLINE bool is_needed(const Packet *packet, const BoxNode *node)
{
    int32_t any = 0;
    for (int i = 0; i < PACKET_LANES; i++) {
        const float slack = packet->rough.slack[i];
        const float x0 = (node->lo[0] - slack - packet->rough.x[i]) * packet->rough.per_x[i];
        const float x1 = (node->hi[0] + slack - packet->rough.x[i]) * packet->rough.per_x[i];
        const float y0 = (node->lo[1] - slack - packet->rough.y[i]) * packet->rough.per_y[i];
        const float y1 = (node->hi[1] + slack - packet->rough.y[i]) * packet->rough.per_y[i];
        any |= may_darken(packet, i, float_max(float_min(x0, x1), float_min(y0, y1)),
                          float_min(float_max(x0, x1), float_max(y0, y1)), node->lo[2])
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
    for (int i = 0; i < PACKET_LANES; i++) {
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
        const float left = float_min(float_min(side[0], side[1]), side[2]);
        const float right = float_max(float_max(side[0], side[1]), side[2]);
        const bool is_over = may_darken(packet, i, float_min(float_min(a[0], a[1]), a[2]) - margin,
                                        float_max(float_max(a[0], a[1]), a[2]) + margin, nearest);
        any |= ((left <= margin) & (right >= -margin) & is_over) ? -1 : 0;
    }
    return any != 0;
}

SIMD_INLINE void refresh_rough(Packet *packet)
{
    for (int i = 0; i < PACKET_LANES; i++) {
        const double end = packet->open_end[i];
        packet->rough.open_start[i] =
            (float)(packet->open_start[i] * packet->across[i] * (1.0 + 1e-6));
        packet->rough.open_end[i] =
            (float)(end >= packet->length[i] ? INFINITY : end * packet->across[i] * (1.0 - 1e-6));
    }
}

SIMD_INLINE void add_triangle(Packet *packet, const Casters *casters, const Part *part,
                              size_t triangle, const Vec3 vertices[3])
{
    if (!is_triangle_needed(packet, vertices, casters->slack)) {
        return;
    }
    if (part->is_masked) {
        umbra_add_masked(packet, part, &casters->masks[part - casters->world->parts], triangle,
                         vertices);
    } else {
        umbra_add_triangle(packet, vertices);
    }
}

/* For each ray, a linear function of a point in a prototype's boxes. */
typedef struct {
    float at_centre[PACKET_LANES], rates[3][PACKET_LANES];
} Gauge;

/* An instance as the rays see it: a point's distance from each ray's plane, its a, and its z. */
typedef struct {
    Gauge side, a, z;
} Gauges;

SIMD_INLINE void set_gauge(Gauge *gauge, int i, double at_centre, Vec3 rates)
{
    gauge->at_centre[i] = (float)at_centre;
    gauge->rates[0][i] = (float)rates.x;
    gauge->rates[1][i] = (float)rates.y;
    gauge->rates[2][i] = (float)rates.z;
}

SIMD_INLINE void set_gauges(Gauges *gauges, const Packet *packet, const Casters *casters,
                            const Part *part)
{
    const Mat4 light_from_piece = mat4_mul(&casters->light_from_world, &part->world_from_piece);
    const Vec3 centre = mat4_point(&light_from_piece, part->prototype->centre);
    const Vec3 x = mat4_row(&light_from_piece, 0);
    const Vec3 y = mat4_row(&light_from_piece, 1);
    for (int i = 0; i < PACKET_LANES; i++) {
        const double dx = centre.x - packet->x[i];
        const double dy = centre.y - packet->y[i];
        const double ex = packet->ex[i];
        const double ey = packet->ey[i];
        set_gauge(&gauges->side, i, dy * ex - dx * ey, vec3_add_scaled(vec3_scale(y, ex), x, -ey));
        set_gauge(&gauges->a, i, dx * ex + dy * ey, vec3_add_scaled(vec3_scale(x, ex), y, ey));
        set_gauge(&gauges->z, i, centre.z, mat4_row(&light_from_piece, 2));
    }
}

typedef struct {
    float middle, reach;
} GaugeRange;

SIMD_INLINE GaugeRange range_in_box(const Gauge *gauge, int i, const float centre[3],
                                    const float half[3])
{
    const float x = gauge->rates[0][i];
    const float y = gauge->rates[1][i];
    const float z = gauge->rates[2][i];
    return (GaugeRange){gauge->at_centre[i] + x * centre[0] + y * centre[1] + z * centre[2],
                        fabsf(x) * half[0] + fabsf(y) * half[1] + fabsf(z) * half[2]};
}

/* Whether what is in a box of an instance may darken any ray. */
SIMD_INLINE bool is_turned_box_needed(const Packet *packet, const Gauges *gauges,
                                      const BoxNode *node, float slack)
{
    float centre[3];
    float half[3];
    for (int k = 0; k < 3; k++) {
        centre[k] = 0.5F * (node->hi[k] + node->lo[k]);
        half[k] = 0.5F * (node->hi[k] - node->lo[k]);
    }
    int32_t any = 0;
    for (int i = 0; i < PACKET_LANES; i++) {
        const float margin = slack + packet->rough.slack[i];
        const GaugeRange side = range_in_box(&gauges->side, i, centre, half);
        const GaugeRange a = range_in_box(&gauges->a, i, centre, half);
        const GaugeRange z = range_in_box(&gauges->z, i, centre, half);
        const bool is_over = may_darken(packet, i, a.middle - a.reach - margin,
                                        a.middle + a.reach + margin, z.middle - z.reach - slack);
        any |= ((fabsf(side.middle) <= side.reach + margin) & is_over) ? -1 : 0;
    }
    return any != 0;
}

SIMD_CLONES static void add_instance(Packet *packet, const Casters *casters, const Part *part)
{
    const BoxTree *tree = &part->prototype->tree;
    Gauges gauges;
    set_gauges(&gauges, packet, casters, part);
    uint32_t stack[BOX_TREE_DEPTH] = {0};
    for (int size = 1; size > 0;) {
        const BoxNode *node = &tree->nodes[stack[--size]];
        if (!is_turned_box_needed(packet, &gauges, node, casters->slack)) {
            continue;
        }
        if (node->count == 0) {
            const bool is_reversed = gauges.a.rates[node->axis][0] < 0.0F;
            stack[size++] = node->first + !is_reversed;
            stack[size++] = node->first + is_reversed;
            continue;
        }
        for (uint32_t k = node->first; k < node->first + node->count; k++) {
            Vec3 vertices[3];
            part_triangle(part, tree->items[k], vertices);
            for (int corner = 0; corner < 3; corner++) {
                vertices[corner] = mat4_point(&casters->light_from_world, vertices[corner]);
            }
            add_triangle(packet, casters, part, tree->items[k], vertices);
        }
        refresh_rough(packet);
    }
}

SIMD_INLINE void add_leaf(Packet *packet, const Casters *casters, unsigned roles,
                          const BoxNode *leaf)
{
    const World *world = casters->world;
    for (uint32_t k = leaf->first; k < leaf->first + leaf->count; k++) {
        const uint32_t primitive = casters->tree.items[k];
        const Part *part = world_part(world, primitive);
        if (!part_has_roles(part, roles)) {
            continue;
        }
        if (primitive < world->triangle_count) {
            const uint32_t *at = world->triangles[primitive];
            const Vec3 vertices[3] = {casters->vertices[at[0]], casters->vertices[at[1]],
                                      casters->vertices[at[2]]};
            add_triangle(packet, casters, part, primitive - part->first_triangle, vertices);
        } else if (part->prototype) {
            add_instance(packet, casters, part);
        } else {
            umbra_add_sphere(packet, part, casters->sun);
        }
    }
    refresh_rough(packet);
}

/* Nearer along the rays first, so that the open intervals keep growing. */
SIMD_WIDE_CLONES static void descend(Packet *packet, const Casters *casters, unsigned roles,
                                     double start, double end)
{
    for (int i = 0; i < PACKET_LANES; i++) {
        const double stop = min2(end, packet->length[i]);
        packet->rough.from[i] = (float)(start * packet->across[i] * (1.0 - 1e-6));
        packet->rough.to[i] =
            (float)(start < stop ? stop * packet->across[i] * (1.0 + 1e-6) : -1.0);
    }
    const bool is_reversed[3] = {packet->ex[0] < 0.0, packet->ey[0] < 0.0, true};
    uint32_t stack[BOX_TREE_DEPTH] = {0};
    refresh_rough(packet);
    for (int size = 1; size > 0;) {
        const BoxNode *node = &casters->tree.nodes[stack[--size]];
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

/* The core's dark spans need no casters, which are sought only between them. */
static void darken_packet(Packet *packet, const Casters *casters, unsigned roles, const Spans *core)
{
    double sought = 0.0;
    for (int k = 0; k < core->count; k++) {
        if (core->shades[k] != SPAN_DARK) {
            continue;
        }
        const double start = k > 0 ? core->ends[k - 1] : 0.0;
        for (int i = 0; i < packet->count; i++) {
            packet_darken(packet, i, start, core->ends[k]);
        }
        descend(packet, casters, roles, sought, start);
        sought = core->ends[k];
    }
    descend(packet, casters, roles, sought, INFINITY);
}

static void find_core(const ShadowCore *core, const Ray *rays, const double *lengths, int count,
                      const Spans *wider, Spans *spans)
{
    spans->count = 0;
    if (!core->map.depths || (wider && spans_are_lit(wider))) {
        return;
    }
    double end = 0.0;
    for (int i = 0; i < count; i++) {
        end = max2(end, min2(lengths[i], core->reach_m));
    }
    const RayBounds bounds = ray_bounds_of(rays, count);
    spans_find(spans, &core->map, &core->texel_from_world, 0.0, &bounds, 0.0, end, wider);
}

void traced_occlusion(const Casters *casters, unsigned roles, const Ray *rays,
                      const double *lengths, int count, SegmentBuffer *buffer, Visibility *results)
{
    assert((roles & ~CORE_ROLES) == 0);
    Packet packet = {0};
    Spans wide, narrow;
    find_core(&casters->core, rays, lengths, count, NULL, &wide);
    for (int first = 0; first < count; first += PACKET_LANES) {
        packet_load(&packet, casters, rays + first, lengths + first,
                    int_min(PACKET_LANES, count - first));
        if (casters->tree.nodes) {
            find_core(&casters->core, rays + first, lengths + first, packet.count, &wide, &narrow);
            darken_packet(&packet, casters, roles, &narrow);
        }
        packet_finish(&packet, casters, buffer, results + first);
    }
    packet_release(&packet);
}
