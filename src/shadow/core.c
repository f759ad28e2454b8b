#include "shadow/core.h"

#include "numeric/random.h"

#include <omp.h>
#include <stdlib.h>

/* The column of space behind a texel is cut into slices by depth. Take two slices that no triangle
 * touches, with no open edge of the mesh between them. A line that moves about within the column
 * then gains and loses crossings between them only in pairs, at folds. So if the centre's line has
 * an odd number, every line has at least one, and all that lies beyond is dark.
 *
 * That holds for any set of triangles, so those that would cost more than they save are left out.
 */

enum { SLICES = 256, WORDS = SLICES / 64, LARGEST_SIDE = 256, MARGIN = 2 };
/* A mesh is worth its place from so many triangles on, and a triangle up to so many texels. */
enum { FEWEST_TRIANGLES = 1024, MOST_TEXELS = 256 };

/* More than rounding can move a vertex or an edge, in texels and in slices. */
#define SLACK 1e-6

/* Each has a bit for each slice. */
typedef struct {
    uint64_t touched[WORDS];
    uint64_t odd[WORDS]; /* the centre crosses an odd number of the triangles that start here */
    uint64_t doubtful[WORDS]; /* it has an open edge, or an edge that the centre is too near */
} CoreColumn;

typedef struct {
    const World *world;
    int side;
    Vec3 *vertices; /* as column, row and slice */
    /* For each vertex, the exclusive or of a hash of the other end of each triangle's edge there.
     * An edge that two triangles share cancels, so this is 0 unless an edge there is open. */
    uint64_t *open_edges;
    CoreColumn *columns;
} CoreBuilder;

static bool is_worthwhile(const Part *part)
{
    return part_is_copied(part) && part_has_roles(part, CORE_ROLES) && !part->is_masked &&
           part->piece->mesh->triangle_count >= FEWEST_TRIANGLES;
}

/* The first and last column, row and slice that a triangle may touch. */
typedef struct {
    int first[3], last[3];
} CoreRange;

static inline bool find_range(const CoreBuilder *builder, const uint32_t at[3], CoreRange *range)
{
    const Vec3 a = builder->vertices[at[0]], b = builder->vertices[at[1]];
    const Vec3 c = builder->vertices[at[2]];
    const Vec3 lo = vec3_min(a, vec3_min(b, c)), hi = vec3_max(a, vec3_max(b, c));
    *range = (CoreRange){{(int)(lo.x - SLACK), (int)(lo.y - SLACK), (int)(lo.z - SLACK)},
                         {(int)(hi.x + SLACK), (int)(hi.y + SLACK), (int)(hi.z + SLACK)}};
    return (range->last[0] - range->first[0] + 1) * (range->last[1] - range->first[1] + 1) <=
           MOST_TEXELS;
}

static void find_open_edges(const CoreBuilder *builder, const Part *part)
{
    for (size_t i = 0; i < part->piece->mesh->triangle_count; i++) {
        const uint32_t *at = builder->world->triangles[part->first_triangle + i];
        CoreRange range;
        if (find_range(builder, at, &range)) {
            uint64_t hashes[3];
            for (int k = 0; k < 3; k++) {
                hashes[k] = random_bits(&(Random){at[k]});
            }
            for (int k = 0; k < 3; k++) {
                builder->open_edges[at[k]] ^= hashes[(k + 1) % 3] ^ hashes[(k + 2) % 3];
            }
        }
    }
}

/* Twice the signed area between an edge and a point. */
static inline double area_to(Vec3 from, Vec3 to, double x, double y)
{
    return (from.x - x) * (to.y - y) - (from.y - y) * (to.x - x);
}

static void add_triangle(const CoreBuilder *builder, const uint32_t at[3], const CoreRange *range,
                         int top, int bottom)
{
    const Vec3 a = builder->vertices[at[0]], b = builder->vertices[at[1]];
    const Vec3 c = builder->vertices[at[2]];
    const int open_ends = (builder->open_edges[at[0]] != 0) + (builder->open_edges[at[1]] != 0) +
                          (builder->open_edges[at[2]] != 0);
    const int near = range->first[2], far = range->last[2];
    for (int row = top; row <= bottom; row++) {
        for (int x = range->first[0]; x <= range->last[0]; x++) {
            CoreColumn *column = &builder->columns[row * builder->side + x];
            const double p = area_to(a, b, x + 0.5, row + 0.5);
            const double q = area_to(b, c, x + 0.5, row + 0.5);
            const double r = area_to(c, a, x + 0.5, row + 0.5);
            const double least = min2(p, min2(q, r)), most = max2(p, max2(q, r));
            const bool is_inside = (least > SLACK) | (most < -SLACK);
            const bool is_outside = (least < -SLACK) & (most > SLACK);
            const bool is_doubtful = (open_ends > 1) | !(is_inside | is_outside);
            column->odd[near / 64] ^= (uint64_t)is_inside << near % 64;
            column->doubtful[near / 64] |= (uint64_t)is_doubtful << near % 64;
            for (int word = near / 64; word <= far / 64; word++) {
                column->touched[word] |= (UINT64_MAX << int_max(near - 64 * word, 0)) &
                                         (UINT64_MAX >> int_max(64 * word + 63 - far, 0));
            }
        }
    }
}

static void add_rows(const CoreBuilder *builder, const Part *part, int top, int bottom)
{
    for (size_t i = 0; i < part->piece->mesh->triangle_count; i++) {
        const uint32_t *at = builder->world->triangles[part->first_triangle + i];
        CoreRange range;
        if (find_range(builder, at, &range) && range.first[1] <= bottom && range.last[1] >= top) {
            add_triangle(builder, at, &range, int_max(range.first[1], top),
                         int_min(range.last[1], bottom));
        }
    }
}

/* The end of the first run of touched slices that is crossed an odd number of times. */
static float certain_depth(const CoreColumn *column)
{
    uint64_t odd = 0, doubtful = 0;
    for (int slice = 0; slice < SLICES; slice++) {
        const int word = slice / 64, bit = slice % 64;
        if (column->touched[word] >> bit & 1) {
            odd ^= column->odd[word] >> bit & 1;
            doubtful |= column->doubtful[word] >> bit & 1;
        } else if (odd && !doubtful) {
            return (float)slice;
        } else {
            odd = doubtful = 0;
            slice |= column->touched[word] >> bit ? 0 : 63;
        }
    }
    return INFINITY;
}

/* Each thread takes one band of rows. */
static void fill_map(const CoreBuilder *builder, DepthMap *map)
{
    const World *world = builder->world;
    const int side = builder->side;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < world->part_count; i++) {
            if (is_worthwhile(&world->parts[i])) {
                find_open_edges(builder, &world->parts[i]);
            }
        }
        const int top = side * omp_get_thread_num() / omp_get_num_threads();
        const int bottom = side * (omp_get_thread_num() + 1) / omp_get_num_threads() - 1;
        for (size_t i = 0; i < world->part_count; i++) {
            if (is_worthwhile(&world->parts[i])) {
                add_rows(builder, &world->parts[i], top, bottom);
            }
        }
        for (int row = top; row <= bottom; row++) {
            for (int x = 0; x < side; x++) {
                depth_map_row(map, row)[x] = certain_depth(&builder->columns[row * side + x]);
            }
        }
    }
    depth_map_build_pyramid(map);
}

bool shadow_core_build(ShadowCore *core, const World *world, const Mat4 *light_from_world,
                       const Vec3 *vertices, Arena *arena, Error *error)
{
    *core = (ShadowCore){0};
    Box box = box_empty();
    size_t triangle_count = 0;
    for (const Part *part = world->parts; part < world->parts + world->part_count; part++) {
        for (size_t i = 0; is_worthwhile(part) && i < part->piece->mesh->vertex_count; i++) {
            box = box_grow(box, vertices[part->first_vertex + i]);
        }
        triangle_count += is_worthwhile(part) ? part->piece->mesh->triangle_count : 0;
    }
    const double size = vec3_length(vec3_sub(box.max, box.min));
    if (triangle_count == 0 || !(size > 0.0)) {
        return true;
    }
    /* The margin's texels stay empty, so a read that is clamped to the border finds no shadow. */
    const int side = (int)min2(0.5 * sqrt((double)triangle_count), LARGEST_SIDE);
    const Vec3 extent = vec3_max(vec3_sub(box.max, box.min), vec3_splat(1e-3 * size));
    const Vec3 scale = {(side - 2 * MARGIN) / extent.x, (side - 2 * MARGIN) / extent.y,
                        (SLICES - 2 * MARGIN) / extent.z};
    const Mat4 texel_from_light = mat4_compose(
        vec3_sub(vec3_splat(MARGIN), vec3_mul(box.min, scale)), (Quat){0, 0, 0, 1}, scale);
    core->texel_from_world = mat4_mul(&texel_from_light, light_from_world);
    core->reach_m = 8.0 * vec3_length(vec3_sub(world->bounds.max, world->bounds.min));
    CoreBuilder builder = {world, side, memory_new(world->vertex_count, sizeof(Vec3), error),
                           memory_new(world->vertex_count, sizeof(uint64_t), error),
                           memory_new((size_t)side * side, sizeof(CoreColumn), error)};
    const bool ok = builder.vertices && builder.open_edges && builder.columns &&
                    depth_map_create(&core->map, side, side, arena, error);
    if (ok) {
#pragma omp parallel for
        for (size_t i = 0; i < world->vertex_count; i++) {
            builder.vertices[i] = mat4_point(&texel_from_light, vertices[i]);
        }
        fill_map(&builder, &core->map);
    }
    free(builder.vertices);
    free(builder.open_edges);
    free(builder.columns);
    return ok;
}
