#include "shadow/cast.h"

#include "numeric/simd.h"

#include <float.h>
#include <omp.h>
#include <stdlib.h>

/* Threads take turns at bands of this many rows. */
enum { BAND_SHIFT = 5 };

typedef struct {
    DepthMap *map;
    const Mat4 *texel_from_world;
    const SlopeBias *bias;
    double foot_slope;    /* of the plane underfoot */
    const Vec3 *vertices; /* of the meshes that are copied, from in_texels() */
    /* For each band, the first row of this thread's that is not before it. */
    int own_rows[(MAX_SHADOW_RESOLUTION >> BAND_SHIFT) + 2];
} Raster;

/* A point of a triangle, with its weights of corners 1 and 2. */
typedef struct {
    Vec3 at;
    double u, v;
} RasterVertex;

/* Less half a texel, so that centres are whole numbers. */
SIMD_INLINE Vec3 in_texels(const Mat4 *texel_from_space, Vec3 point)
{
    return vec3_sub(mat4_point(texel_from_space, point), (Vec3){0.5, 0.5, 0.0});
}

/* The whole numbers within [lo, hi] and [0, size). */
SIMD_INLINE bool whole_range(double lo, double hi, int size, int *first, int *last)
{
    *first = -int_floor(-clamp(lo, 0.0, size));
    *last = int_floor(clamp(hi, -1.0, size - 1.0));
    return *first <= *last;
}

static void share_rows(Raster *raster, int thread, int threads)
{
    for (int band = 0; band < COUNT_OF(raster->own_rows); band++) {
        raster->own_rows[band] = (band + (thread + threads - band % threads) % threads)
                                 << BAND_SHIFT;
    }
}

/* The first of this thread's rows from `row` on. */
SIMD_INLINE int own_row(const Raster *raster, int row)
{
    return int_max(row, raster->own_rows[row >> BAND_SHIFT]);
}

/* An edge from its upper end, so that both of its triangles get the same bits. */
typedef struct {
    RasterVertex upper, per_row;
} RasterEdge;

SIMD_INLINE RasterEdge edge_between(const RasterVertex *upper, const RasterVertex *lower)
{
    const double scale = lower->at.y > upper->at.y ? 1.0 / (lower->at.y - upper->at.y) : 0.0;
    return (RasterEdge){*upper,
                        {vec3_scale(vec3_sub(lower->at, upper->at), scale),
                         (lower->u - upper->u) * scale, (lower->v - upper->v) * scale}};
}

SIMD_INLINE RasterVertex on_edge(const RasterEdge *edge, int row)
{
    const double rows = row - edge->upper.at.y;
    return (RasterVertex){vec3_add_scaled(edge->upper.at, edge->per_row.at, rows),
                          edge->upper.u + edge->per_row.u * rows,
                          edge->upper.v + edge->per_row.v * rows};
}

SIMD_INLINE void order(RasterVertex *a, RasterVertex *b, bool is_swapped)
{
    if (is_swapped) {
        const RasterVertex held = *a;
        *a = *b;
        *b = held;
    }
}

/* Rounds the way that the bias goes, which is all of it for a face that squarely meets the sun. */
SIMD_INLINE float round_depth(double depth, double factor)
{
    return (float)(depth + fabs(depth) * (FLT_EPSILON * ((factor > 0.0) - (factor < 0.0))));
}

/* A face that seals a room is cast again with each of these shifts, in columns and rows. */
static const int GROWTH[9][2] = {{0, 0}, {-1, -1}, {0, -1}, {1, -1}, {-1, 0},
                                 {1, 0}, {-1, 1},  {0, 1},  {1, 1}};

static inline int copy_count(double factor)
{
    return factor < 0.0 ? COUNT_OF(GROWTH) : 1;
}

SIMD_INLINE void fill_span(const Raster *raster, const Part *masked, size_t triangle, int row,
                           RasterVertex left, RasterVertex right, double factor)
{
    int first;
    int last;
    order(&left, &right, left.at.x > right.at.x);
    if (!whole_range(left.at.x, right.at.x, raster->map->width, &first, &last)) {
        return;
    }
    float *line = depth_map_row(raster->map, row);
    const double per_texel = right.at.x > left.at.x ? 1.0 / (right.at.x - left.at.x) : 0.0;
    for (int x = first; x <= last; x++) {
        const double share = (x - left.at.x) * per_texel;
        const float depth = round_depth(mix(left.at.z, right.at.z, share), factor);
        if (!masked) {
            line[x] = depth < line[x] ? depth : line[x];
        } else if (depth < line[x] && part_mask_holds(masked, triangle, mix(left.u, right.u, share),
                                                      mix(left.v, right.v, share))) {
            line[x] = depth;
        }
    }
}

SIMD_INLINE void fill_triangle(const Raster *raster, const Part *masked, size_t triangle,
                               const Vec3 corners[3], Vec3 shift, double factor)
{
    RasterVertex a = {vec3_add(corners[0], shift), 0.0, 0.0};
    RasterVertex b = {vec3_add(corners[1], shift), 1.0, 0.0};
    RasterVertex c = {vec3_add(corners[2], shift), 0.0, 1.0};
    order(&a, &b, a.at.y > b.at.y);
    order(&b, &c, b.at.y > c.at.y);
    order(&a, &b, a.at.y > b.at.y);
    int first;
    int last;
    if (!whole_range(a.at.y, c.at.y, raster->map->height, &first, &last)) {
        return;
    }
    const RasterEdge whole = edge_between(&a, &c);
    const RasterEdge upper = edge_between(&a, &b);
    const RasterEdge lower = edge_between(&b, &c);
    for (int row = own_row(raster, first); row <= last; row = own_row(raster, row + 1)) {
        fill_span(raster, masked, triangle, row, on_edge(&whole, row),
                  row < b.at.y ? on_edge(&upper, row) : on_edge(&lower, row), factor);
    }
}

typedef struct {
    int top, bottom, left, right;
} TexelRange;

/* Whether what lies in a box may cover the centre of a texel in this thread's rows, and which. */
SIMD_INLINE bool may_cover(const Raster *raster, Vec3 lo, Vec3 hi, TexelRange *range)
{
    const double reach = raster->bias->standpoint.is_sealed;
    return whole_range(lo.y - reach, hi.y + reach, raster->map->height, &range->top,
                       &range->bottom) &&
           own_row(raster, range->top) <= range->bottom && lo.y != hi.y &&
           whole_range(lo.x - reach, hi.x + reach, raster->map->width, &range->left, &range->right);
}

/* Whether it may also be nearer than what such a texel holds. Only in a sealed room does a bias
 * bring a depth nearer. */
SIMD_INLINE bool may_show(const Raster *raster, Vec3 lo, Vec3 hi)
{
    TexelRange range;
    if (!may_cover(raster, lo, hi, &range)) {
        return false;
    }
    if (raster->bias->standpoint.is_sealed) {
        return true;
    }
    for (int row = own_row(raster, range.top); row <= range.bottom;
         row = own_row(raster, row + 1)) {
        const float *line = depth_map_row(raster->map, row);
        for (int x = range.left; x <= range.right; x++) {
            if (line[x] > lo.z) {
                return true;
            }
        }
    }
    return false;
}

SIMD_INLINE void draw_triangle(const Raster *raster, const Part *part, size_t triangle,
                               const Vec3 corners[3])
{
    const Vec3 a = corners[0];
    const Vec3 b = corners[1];
    const Vec3 c = corners[2];
    TexelRange range;
    if (!may_cover(raster, vec3_min(a, vec3_min(b, c)), vec3_max(a, vec3_max(b, c)), &range)) {
        return;
    }
    const Vec3 normal = vec3_cross(vec3_sub(b, a), vec3_sub(c, a));
    const Vec3 sunny = mat4_transposed_direction(raster->texel_from_world,
                                                 vec3_scale(normal, normal.z > 0.0 ? -1.0 : 1.0));
    const bool is_rim = slope_bias_is_rim(raster->bias, part, triangle);
    const double factor =
        is_rim ? raster->bias->factor
               : slope_bias_on_triangle(raster->bias, part,
                                        part_vertex(part, part_corners(part, triangle)[0]), sunny);
    const double slope = max2(slope_of(normal), is_rim ? raster->foot_slope : 0.0);
    for (int i = 0; i < copy_count(factor); i++) {
        const Vec3 shift = {GROWTH[i][0], GROWTH[i][1], factor * slope};
        /* A constant NULL gives the opaque loop no test, so that it becomes vector code. */
        if (part->is_masked) {
            fill_triangle(raster, part, triangle, corners, shift, factor);
        } else {
            fill_triangle(raster, NULL, triangle, corners, shift, factor);
        }
    }
}

SIMD_CLONES static void draw_mesh(const Raster *raster, const Part *part)
{
    const Mesh *mesh = part->piece->mesh;
    const Vec3 *vertices = raster->vertices + part->first_vertex;
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        const uint32_t *at = mesh->triangles[triangle];
        draw_triangle(raster, part, triangle,
                      (Vec3[]){vertices[at[0]], vertices[at[1]], vertices[at[2]]});
    }
}

/* The prototype's boxes pass over what is off the map, falls between the texels' centres, or is
 * hidden. So the side towards the sun goes first. */
SIMD_CLONES static void draw_instance(const Raster *raster, const Part *part)
{
    const Prototype *prototype = part->prototype;
    const Mat4 texel_from_piece = mat4_mul(raster->texel_from_world, &part->world_from_piece);
    uint32_t stack[BOX_TREE_DEPTH] = {0};
    for (int size = 1; size > 0;) {
        const BoxNode *node = &prototype->tree.nodes[stack[--size]];
        const Vec3 centre =
            in_texels(&texel_from_piece, vec3_add(prototype->centre, box_node_centre(node)));
        const Vec3 reach = {box_node_reach(node, mat4_row(&texel_from_piece, 0)),
                            box_node_reach(node, mat4_row(&texel_from_piece, 1)),
                            box_node_reach(node, mat4_row(&texel_from_piece, 2))};
        if (!may_show(raster, vec3_sub(centre, reach), vec3_add(centre, reach))) {
            continue;
        }
        if (node->count == 0) {
            const bool is_reversed = texel_from_piece.m[2][node->axis] < 0.0;
            stack[size++] = node->first + !is_reversed;
            stack[size++] = node->first + is_reversed;
        }
        for (uint32_t k = node->first; k < node->first + node->count; k++) {
            Vec3 corners[3];
            part_triangle(part, prototype->tree.items[k], corners);
            for (int corner = 0; corner < 3; corner++) {
                corners[corner] = in_texels(raster->texel_from_world, corners[corner]);
            }
            draw_triangle(raster, part, prototype->tree.items[k], corners);
        }
    }
}

static void fill_sphere(const Raster *raster, const Part *part, const Mat4 *world_from_texel,
                        const int shift[2], double factor)
{
    const DepthMap *map = raster->map;
    const Box box = part_bounds(part, raster->texel_from_world);
    const Mat4 piece_from_texel = mat4_mul(&part->piece_from_world, world_from_texel);
    const double dx = 0.5 - shift[0];
    const double dy = 0.5 - shift[1];
    int left;
    int right;
    int top;
    int bottom;
    if (!whole_range(box.min.x - dx, box.max.x - dx, map->width, &left, &right) ||
        !whole_range(box.min.y - dy, box.max.y - dy, map->height, &top, &bottom)) {
        return;
    }
    for (int row = own_row(raster, top); row <= bottom; row = own_row(raster, row + 1)) {
        float *line = depth_map_row(map, row);
        for (int x = left; x <= right; x++) {
            double enter;
            double leave;
            if (part_sphere_chord(part, mat4_point(world_from_texel, (Vec3){x + dx, row + dy, 0.0}),
                                  mat4_column(world_from_texel, 2), &enter, &leave)) {
                /* A unit sphere's point is its normal. The slope has no bound at the outline, so
                 * the depth stops at the terminator. */
                const Vec3 normal = mat4_transposed_direction(
                    &piece_from_texel,
                    mat4_point(&piece_from_texel, (Vec3){x + dx, row + dy, enter}));
                const double depth = min2(enter + factor * slope_of(normal), 0.5 * (enter + leave));
                line[x] = (float)min2(round_depth(depth, factor), line[x]);
            }
        }
    }
}

static void draw_sphere(const Raster *raster, const Part *part, const Mat4 *world_from_texel)
{
    const SlopeBias *bias = raster->bias;
    const bool holds_eye =
        bias->follows_eye && vec3_length(mat4_point(&part->piece_from_world, bias->eye)) < 1.0;
    const double factor = holds_eye ? slope_bias_on_dark_side(bias) : bias->factor;
    for (int i = 0; i < copy_count(factor); i++) {
        fill_sphere(raster, part, world_from_texel, GROWTH[i], factor);
    }
}

SIMD_CLONES static void clear(const Raster *raster)
{
    const DepthMap *map = raster->map;
    for (int row = own_row(raster, 0); row < map->height; row = own_row(raster, row + 1)) {
        float *line = depth_map_row(map, row);
        for (int x = 0; x < map->width; x++) {
            line[x] = INFINITY;
        }
    }
}

typedef struct {
    const Part *part;
    double depth;
} InstanceDepth;

static int compare_depths(const void *a, const void *b)
{
    const double first = ((const InstanceDepth *)a)->depth;
    const double second = ((const InstanceDepth *)b)->depth;
    return (first > second) - (first < second);
}

/* From the sun's side, so that those behind find their texels taken. */
static size_t sort_instances(const World *world, unsigned roles, const Mat4 *texel_from_world,
                             InstanceDepth *instances)
{
    size_t count = 0;
    for (const Part *part = world->parts; part < world->parts + world->part_count; part++) {
        if (part->prototype && part_has_roles(part, roles)) {
            const Vec3 centre = vec3_mix(part->bounds.min, part->bounds.max, 0.5);
            instances[count++] = (InstanceDepth){part, mat4_point(texel_from_world, centre).z};
        }
    }
    qsort(instances, count, sizeof *instances, compare_depths);
    return count;
}

bool cast_depths(DepthMap *map, const Mat4 *texel_from_world, const World *world, unsigned roles,
                 const SlopeBias *bias, Error *error)
{
    Mat4 world_from_texel;
    if (!mat4_invert(texel_from_world, &world_from_texel)) {
        return error_set(error, "a shadow cascade is too thin to cast");
    }
    Vec3 *vertices = memory_new(world->vertex_count, sizeof *vertices, error);
    InstanceDepth *instances =
        vertices ? memory_new(world->part_count, sizeof *instances, error) : NULL;
    if (!instances) {
        free(vertices);
        return false;
    }
    const size_t instance_count = sort_instances(world, roles, texel_from_world, instances);
    const double foot_slope =
        slope_of(mat4_transposed_direction(&world_from_texel, bias->standpoint.foot_normal));
#pragma omp parallel
    {
        Raster raster = {.map = map,
                         .texel_from_world = texel_from_world,
                         .bias = bias,
                         .foot_slope = foot_slope,
                         .vertices = vertices};
        share_rows(&raster, omp_get_thread_num(), omp_get_num_threads());
        clear(&raster);
#pragma omp for
        for (size_t i = 0; i < world->vertex_count; i++) {
            vertices[i] = in_texels(texel_from_world, world->positions[i]);
        }
        for (const Part *part = world->parts; part < world->parts + world->part_count; part++) {
            if (part_has_roles(part, roles) && part_is_copied(part)) {
                draw_mesh(&raster, part);
            } else if (part_has_roles(part, roles) && !part->piece->mesh) {
                draw_sphere(&raster, part, &world_from_texel);
            }
        }
        for (size_t i = 0; i < instance_count; i++) {
            draw_instance(&raster, instances[i].part);
        }
    }
    free(instances);
    free(vertices);
    return true;
}
