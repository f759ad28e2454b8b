#include "shadow/sheaf.h"

#include "numeric/simd.h"

#include <stdint.h>

/* Neighbouring rays cross the same texels, and nearly all of those pass or fail for every one of
 * them. So the rays cross the map together, a column at a time. Each column's tests are made once,
 * as the bits of a word, and each ray shifts out the three rows that it needs.
 *
 * The map is mirrored and transposed so that the rays run towards higher columns and rows, by at
 * most a row a column. With s the number of columns from the rays' origin, a ray is
 *
 *   row = row0 + climb·s,   z = z0 + dive·s,   t = s/speed.
 *
 * A ray that crosses a texel's depth within a column is left to cells_walk() there. */

/* A word has 32 rows, of which a column's own climb and the filter take five. */
#define WIDEST_ROWS 26.0
/* The sky's measure is taken as linear within a column, which costs V less than 1e-5 from here on.
 * Nearer columns are left to cells_walk(). */
#define NEAR_COLUMNS 8.0
/* Stands in for 0 when a ray runs along the light. */
#define LEAST_SPEED 1e-18
/* More than floats can be off by: in a depth, relative to it, and in a row. */
#define DEPTH_SLACK 1e-6F
#define ROW_SLACK 1e-3

enum { LANES = 16, WORD_ROWS = 32, BLOCK_COLUMNS = 32, BLOCK_CELLS = BLOCK_COLUMNS - 1 };

/* One axis of the mirrored map. */
typedef struct {
    double origin; /* less the filter's shift, so that cell i spans [i, i + 1] */
    int size;
    ptrdiff_t stride;
    bool is_mirrored;
} SheafAxis;

typedef struct {
    const DepthMap *map;
    int reach; /* a cell reads texels i and i + reach */
    Vec3 origin;
    bool is_transposed;
    SheafAxis columns, rows;
    SegmentBuffer *scratch;

    int count;
    SheafRay *rays[SHEAF_RAYS];
    double speeds[SHEAF_RAYS];
    double tap_share;
    double start, end, least_climb, most_climb;
    /* `veer` is the climb less `least_climb`, which keeps the digits of a distant row. */
    float starts[SHEAF_RAYS], ends[SHEAF_RAYS], climbs[SHEAF_RAYS], per_climbs[SHEAF_RAYS],
        veers[SHEAF_RAYS], dives[SHEAF_RAYS];
    int32_t is_sky[SHEAF_RAYS];
    float lit[SHEAF_RAYS], dark[SHEAF_RAYS];

    /* The run of columns that are lit, or dark, for all rays. It has yet to be added. */
    double run_start, run_end;
    bool is_run_lit;
} Sheaf;

static inline int texel_on(const SheafAxis *axis, int index)
{
    index = int_clamp(index, 0, axis->size - 1);
    return axis->is_mirrored ? axis->size - 1 - index : index;
}

/* Whole vectors, so that no loop needs a remainder. */
SIMD_INLINE int lane_count(const Sheaf *sheaf)
{
    return (sheaf->count + LANES - 1) & -LANES;
}

SIMD_INLINE void end_run(Sheaf *sheaf)
{
    if (!(sheaf->run_start < sheaf->run_end)) {
        return;
    }
    const float from = (float)sheaf->run_start, to = (float)sheaf->run_end;
    const float is_lit = sheaf->is_run_lit;
    for (int i = 0, lanes = lane_count(sheaf); i < lanes; i++) {
        const float a = float_max(from, sheaf->starts[i]);
        const float b = float_max(float_min(to, sheaf->ends[i]), a);
        const float measure = sheaf->is_sky[i] ? sqrtf(b) - sqrtf(a) : b - a;
        sheaf->lit[i] += is_lit * measure;
        sheaf->dark[i] += (1.0F - is_lit) * measure;
    }
    sheaf->run_start = sheaf->run_end;
}

SIMD_INLINE void add_run(Sheaf *sheaf, double from, double to, bool is_lit)
{
    if (is_lit != sheaf->is_run_lit || from != sheaf->run_end) {
        end_run(sheaf);
        sheaf->run_start = from;
        sheaf->is_run_lit = is_lit;
    }
    sheaf->run_end = to;
}

/* The least and the greatest dive of the rays that reach a stretch. */
typedef struct {
    float least, most;
} SheafRange;

SIMD_INLINE SheafRange dives_within(const Sheaf *sheaf, double from, double to)
{
    const float a = (float)from * (1.0F - DEPTH_SLACK), b = (float)to * (1.0F + DEPTH_SLACK);
    int32_t least = INT32_MAX, most = INT32_MIN;
    for (int i = 0, lanes = lane_count(sheaf); i < lanes; i++) {
        const int32_t dive = float_rank(sheaf->dives[i]);
        const int32_t is_there = -((sheaf->starts[i] <= b) & (sheaf->ends[i] >= a));
        least = int_min(least, (dive & is_there) | (INT32_MAX & ~is_there));
        most = int_max(most, (dive & is_there) | (INT32_MIN & ~is_there));
    }
    return least <= most ? (SheafRange){float_of_rank(least), float_of_rank(most)}
                         : (SheafRange){INFINITY, -INFINITY};
}

/* Bounds on z, such that a texel passes if it is at least `farthest` and fails under `nearest`. */
SIMD_INLINE DepthBounds depths_within(const Sheaf *sheaf, SheafRange dives, double from, double to)
{
    const double least = min2(dives.least * from, dives.least * to);
    const double most = max2(dives.most * from, dives.most * to);
    const double slack = DEPTH_SLACK * (fabs(sheaf->origin.z) + max2(-least, most));
    return (DepthBounds){(float)(sheaf->origin.z + least - slack),
                         (float)(sheaf->origin.z + most + slack)};
}

SIMD_INLINE int first_row(const Sheaf *sheaf, double s)
{
    return int_floor(sheaf->rows.origin + sheaf->least_climb * s - ROW_SLACK);
}

SIMD_INLINE int last_row(const Sheaf *sheaf, double s)
{
    return int_floor(sheaf->rows.origin + sheaf->most_climb * s + ROW_SLACK) + sheaf->reach;
}

/* A few columns of cells. Cell k lies between the texels of columns k and k + reach, and from
 * edges[k + 1] to edges[k + 2]. */
typedef struct {
    int first, count;
    double edges[BLOCK_COLUMNS + 2];
    int tops[BLOCK_COLUMNS], bottoms[BLOCK_COLUMNS]; /* the rows that each column is read in */
    float depths[WORD_ROWS][BLOCK_COLUMNS];
    /* Bit r is set if row tops[k] + r passes for every ray, or may pass for some. */
    uint32_t passes[BLOCK_COLUMNS], may_pass[BLOCK_COLUMNS];
} SheafBlock;

SIMD_INLINE double column_start(const Sheaf *sheaf, int index)
{
    return clamp(index - sheaf->columns.origin, sheaf->start, sheaf->end);
}

/* `rows` is a multiple of 4. */
SIMD_INLINE void copy_depths(const Sheaf *restrict sheaf, SheafBlock *restrict block, int rows)
{
    const SheafAxis *axis = &sheaf->rows;
    const ptrdiff_t step = axis->is_mirrored ? -axis->stride : axis->stride;
    for (int k = 0; k <= block->count; k++) {
        const float *column = sheaf->map->depths +
                              texel_on(&sheaf->columns, block->first + k) * sheaf->columns.stride;
        const int top = block->tops[k];
        const float *texel = column + texel_on(axis, top) * axis->stride;
        if (top >= 0 && top + rows <= axis->size) {
            for (int r = 0; r < rows; r += 4) {
                const float *four = texel + r * step;
                block->depths[r][k] = four[0];
                block->depths[r + 1][k] = four[step];
                block->depths[r + 2][k] = four[2 * step];
                block->depths[r + 3][k] = four[3 * step];
            }
        } else {
            for (int r = 0; r < rows; r++) {
                block->depths[r][k] = column[texel_on(axis, top + r) * axis->stride];
            }
        }
    }
}

/* A column of texels serves the cells on both its sides, so it is tested for both. */
SIMD_INLINE void read_block(const Sheaf *restrict sheaf, SheafBlock *restrict block,
                            SheafRange dives)
{
    for (int k = 0; k < BLOCK_COLUMNS + 2; k++) {
        block->edges[k] = column_start(sheaf, block->first + int_clamp(k - 1, 0, block->count));
    }
    float nearest[BLOCK_COLUMNS], farthest[BLOCK_COLUMNS];
    int rows = 0;
    for (int k = 0; k < BLOCK_COLUMNS; k++) {
        const double from = block->edges[k], to = block->edges[k + 2];
        const DepthBounds z = depths_within(sheaf, dives, from, to);
        nearest[k] = z.nearest;
        farthest[k] = z.farthest;
        block->tops[k] = first_row(sheaf, from);
        block->bottoms[k] = last_row(sheaf, to);
        rows = int_max(rows, block->bottoms[k] - block->tops[k] + 1);
    }
    copy_depths(sheaf, block, (rows + 3) & -4);
    uint32_t passes[BLOCK_COLUMNS] = {0}, may_pass[BLOCK_COLUMNS] = {0};
    for (int r = rows - 1; r >= 0; r--) {
#pragma omp simd
        for (int k = 0; k < BLOCK_COLUMNS; k++) {
            passes[k] += passes[k] + (block->depths[r][k] >= farthest[k]);
            may_pass[k] += may_pass[k] + (block->depths[r][k] >= nearest[k]);
        }
    }
    memcpy(block->passes, passes, sizeof passes);
    memcpy(block->may_pass, may_pass, sizeof may_pass);
}

/* The rays' way across one column of cells, where u = s − `start`. */
typedef struct {
    double start, end;
    float across; /* the place between the two columns of texels at u = 0 */
    float row;    /* of the least climb at u = 0, from bit 0 */
    uint32_t passes[2][SHEAF_RAYS];
    uint32_t crosses[SHEAF_RAYS]; /* the bits whose depth a ray crosses, or is too near to tell */
} Slab;

/* Tests each ray against a texel that passes for some and not for others. */
SIMD_INLINE void test_texel(const Sheaf *restrict sheaf, Slab *restrict slab, int side,
                            uint32_t bit, float depth)
{
    const float gap = (float)(depth - sheaf->origin.z);
    const float surely_passes = gap - DEPTH_SLACK * fabsf(gap);
    const float surely_fails = gap + DEPTH_SLACK * fabsf(gap);
    const float from = (float)slab->start, to = (float)slab->end;
    for (int i = 0, lanes = lane_count(sheaf); i < lanes; i++) {
        const float a = sheaf->dives[i] * float_max(from, sheaf->starts[i]);
        const float b = sheaf->dives[i] * float_min(to, sheaf->ends[i]);
        const uint32_t passes = float_max(a, b) <= surely_passes ? bit : 0;
        const uint32_t may_pass = float_min(a, b) <= surely_fails ? bit : 0;
        slab->passes[side][i] |= passes;
        slab->crosses[i] |= may_pass ^ passes;
    }
}

/* The measure is (weight + slope·u)·du. */
typedef struct {
    float weight, slope;
} SlabMeasure;

/* Over [lo, hi] in one cell, whose top is at `row`. About the middle of that, vis is the quadratic
 * v + g·x + h·x² that cells.c derives, and x² has the mean (hi − lo)²/12. */
SIMD_INLINE void add_cell(Sheaf *sheaf, int i, const Slab *slab, SlabMeasure measure, float lo,
                          float hi, float row, const float passes[4])
{
    const float climb = sheaf->climbs[i];
    const float across = passes[1] - passes[0], down = passes[2] - passes[0];
    const float twist = passes[3] - passes[1] - down;
    const float length = hi - lo, middle = lo + 0.5F * length;
    const float a = slab->across + middle, b = row + climb * middle;
    const float per_row = down + twist * a;
    const float v = passes[0] + across * a + per_row * b;
    const float g = across + twist * b + per_row * climb;
    const float square = (1.0F / 12.0F) * length * length;
    const float weight = measure.weight + measure.slope * middle;
    const float lit = weight * (v + twist * climb * square) + measure.slope * g * square;
    sheaf->lit[i] += length * lit;
    sheaf->dark[i] += length * (weight - lit);
}

SIMD_INLINE float bit_at(uint32_t word, int bit)
{
    return (float)(int32_t)(word >> bit & 1);
}

/* Leaves `crosses` set for just the rays that it passes over, and returns whether there are any.
 * On the sky the measure is d√s, and the line that has the same mean and first moment stands in. */
SIMD_INLINE bool add_cells(Sheaf *restrict sheaf, Slab *restrict slab, int reach)
{
    const float from = (float)slab->start, width = (float)(slab->end - slab->start);
    const uint32_t is_near = slab->start < NEAR_COLUMNS ? UINT32_MAX : 0;
    const float mean = is_near ? 0.0F : 1.0F / (sqrtf(from) + sqrtf((float)slab->end));
    const float slope = -2.0F * mean * mean * mean;
    const SlabMeasure sky = {mean - 0.5F * width * slope, slope};
    uint32_t any = 0;
    for (int i = 0, lanes = lane_count(sheaf); i < lanes; i++) {
        const float place = slab->row + sheaf->veers[i] * from;
        const int32_t row = (int32_t)place;
        const float part = place - (float)row;
        const float lo = float_min(float_max(sheaf->starts[i] - from, 0.0F), width);
        const float end = float_max(float_min(sheaf->ends[i] - from, width), lo);
        const uint32_t doubts = (slab->crosses[i] >> row & 7) | (is_near & sheaf->is_sky[i]);
        slab->crosses[i] = lo < end ? doubts : 0;
        any |= slab->crosses[i];
        const float hi = doubts ? lo : end;
        const float next = float_min(float_max((1.0F - part) * sheaf->per_climbs[i], lo), hi);
        const SlabMeasure measure = {sheaf->is_sky[i] ? sky.weight : 1.0F,
                                     sheaf->is_sky[i] ? sky.slope : 0.0F};
        const uint32_t left = slab->passes[0][i] >> row, right = slab->passes[1][i] >> row;
        add_cell(sheaf, i, slab, measure, lo, next, part,
                 (float[]){bit_at(left, 0), bit_at(right, 0), bit_at(left, reach),
                           bit_at(right, reach)});
        add_cell(sheaf, i, slab, measure, next, hi, part - 1.0F,
                 (float[]){bit_at(left, 1), bit_at(right, 1), bit_at(left, 1 + reach),
                           bit_at(right, 1 + reach)});
    }
    return any != 0;
}

static void walk_cells(const Sheaf *sheaf, int i, double from, double to)
{
    SheafRay *ray = sheaf->rays[i];
    const double start = max2(from / sheaf->speeds[i], ray->start);
    const double end = min2(to / sheaf->speeds[i], ray->end);
    if (!(start < end)) {
        return;
    }
    SegmentBuffer *buffer = sheaf->scratch;
    buffer->count = 0;
    segment_buffer_begin(buffer);
    cells_walk_tap(sheaf->map, sheaf->reach, &(MapLine){sheaf->origin, ray->rate}, start, end,
                   buffer);
    const double lit =
        visibility_integral((Visibility){buffer->segments, (int)buffer->count}, end, ray->is_sky);
    ray->lit += sheaf->tap_share * lit;
    ray->dark += sheaf->tap_share * (visibility_measure(start, end, ray->is_sky) - lit);
}

SIMD_INLINE void add_slab(Sheaf *sheaf, const SheafBlock *block, int k)
{
    const double from = block->edges[k + 1], to = block->edges[k + 2];
    const int top = block->tops[k + 1];
    const uint32_t rows = UINT32_MAX >> (WORD_ROWS - 1 - (block->bottoms[k] - top));
    const int sides[2] = {k, k + sheaf->reach};
    uint32_t passes[2], may_pass[2];
    for (int side = 0; side < 2; side++) {
        const int shift = top - block->tops[sides[side]];
        passes[side] = block->passes[sides[side]] >> shift & rows;
        may_pass[side] = block->may_pass[sides[side]] >> shift & rows;
    }
    if ((passes[0] & passes[1]) == rows || (may_pass[0] | may_pass[1]) == 0) {
        add_run(sheaf, from, to, passes[0] != 0);
        return;
    }
    Slab slab;
    slab.start = from;
    slab.end = to;
    slab.across = (float)(sheaf->columns.origin + from - (block->first + k));
    slab.row = (float)(sheaf->rows.origin + sheaf->least_climb * from - top);
    for (int i = 0; i < SHEAF_RAYS; i++) {
        slab.passes[0][i] = passes[0];
        slab.passes[1][i] = passes[1];
        slab.crosses[i] = 0;
    }
    for (int side = 0; side < 2; side++) {
        for (uint32_t open = may_pass[side] & ~passes[side]; open; open &= open - 1) {
            const int bit = __builtin_ctz(open);
            test_texel(sheaf, &slab, side, 1U << bit,
                       block->depths[top + bit - block->tops[sides[side]]][sides[side]]);
        }
    }
    const bool has_doubts = sheaf->reach ? add_cells(sheaf, &slab, 1) : add_cells(sheaf, &slab, 0);
    for (int i = 0; has_doubts && i < sheaf->count; i++) {
        if (slab.crosses[i]) {
            walk_cells(sheaf, i, from, to);
        }
    }
}

SIMD_INLINE DepthBounds bound_block(const Sheaf *sheaf, int first, int last, double from, double to)
{
    const int c0 = texel_on(&sheaf->columns, first);
    const int c1 = texel_on(&sheaf->columns, last + sheaf->reach);
    const int r0 = texel_on(&sheaf->rows, first_row(sheaf, from));
    const int r1 = texel_on(&sheaf->rows, last_row(sheaf, to));
    const int lo[2] = {int_min(c0, c1), int_min(r0, r1)};
    const int hi[2] = {int_max(c0, c1), int_max(r0, r1)};
    const int x = sheaf->is_transposed;
    return depth_map_bounds(sheaf->map, lo[x], lo[!x], hi[x], hi[!x]);
}

/* The pyramid passes over the blocks that are lit or dark for all rays. */
SIMD_WIDE_CLONES static void add_all(Sheaf *sheaf)
{
    SheafBlock cells = {0};
    int lasts[32] = {int_floor(sheaf->columns.origin + sheaf->end)};
    int first = int_floor(sheaf->columns.origin + sheaf->start);
    for (int size = 1; size > 0;) {
        const int last = lasts[size - 1];
        const double from = column_start(sheaf, first), to = column_start(sheaf, last + 1);
        const SheafRange dives = dives_within(sheaf, from, to);
        if (dives.least <= dives.most) {
            const DepthBounds z = depths_within(sheaf, dives, from, to);
            const DepthBounds block = bound_block(sheaf, first, last, from, to);
            if (z.farthest <= block.nearest || z.nearest > block.farthest) {
                add_run(sheaf, from, to, z.farthest <= block.nearest);
            } else if (last - first < BLOCK_CELLS) {
                cells.first = first;
                cells.count = last - first + 1;
                read_block(sheaf, &cells, dives);
                for (int k = 0; k < cells.count; k++) {
                    add_slab(sheaf, &cells, k);
                }
            } else {
                const int blocks = (last - first) / BLOCK_CELLS + 1;
                lasts[size++] = first + blocks / 2 * BLOCK_CELLS - 1;
                continue;
            }
        }
        first = last + 1;
        size--;
    }
    end_run(sheaf);
}

static void add_tap(Sheaf *sheaf, Vec3 origin, double share)
{
    sheaf->origin = origin;
    sheaf->tap_share = share;
    SheafAxis *axes[2] = {&sheaf->columns, &sheaf->rows};
    for (int k = 0; k < 2; k++) {
        const double place = k == sheaf->is_transposed ? origin.x : origin.y;
        axes[k]->origin =
            (axes[k]->is_mirrored ? axes[k]->size - place : place) - 0.5 * sheaf->reach;
    }
    for (int i = 0; i < SHEAF_RAYS; i++) {
        sheaf->lit[i] = sheaf->dark[i] = 0.0F;
    }
    add_all(sheaf);
    for (int i = 0; i < sheaf->count; i++) {
        SheafRay *ray = sheaf->rays[i];
        const double scale = share / (ray->is_sky ? sqrt(sheaf->speeds[i]) : sheaf->speeds[i]);
        ray->lit += scale * max2(sheaf->lit[i], 0.0);
        ray->dark += scale * max2(sheaf->dark[i], 0.0);
    }
}

static void turn_map(Sheaf *sheaf, Vec3 rate)
{
    const DepthMap *map = sheaf->map;
    const SheafAxis x = {.size = map->width, .stride = 1, .is_mirrored = rate.x < 0.0};
    const SheafAxis y = {.size = map->height, .stride = map->stride, .is_mirrored = rate.y < 0.0};
    sheaf->is_transposed = fabs(rate.y) > fabs(rate.x);
    sheaf->columns = sheaf->is_transposed ? y : x;
    sheaf->rows = sheaf->is_transposed ? x : y;
}

/* Takes the first ray, and those that can go with it. Leaves the others, and returns how many. */
static int take_rays(Sheaf *sheaf, SheafRay **rays, int count)
{
    turn_map(sheaf, rays[0]->rate);
    const double forward = sheaf->columns.is_mirrored ? -1.0 : 1.0;
    const double upward = sheaf->rows.is_mirrored ? -1.0 : 1.0;
    double climbs[SHEAF_RAYS];
    double start = INFINITY, end = 0.0, least = INFINITY, most = 0.0;
    int taken = 0, left = 0;
    for (int k = 0; k < count; k++) {
        SheafRay *ray = rays[k];
        const double along = forward * (sheaf->is_transposed ? ray->rate.y : ray->rate.x);
        const double aside = upward * (sheaf->is_transposed ? ray->rate.x : ray->rate.y);
        const double speed = max2(along, LEAST_SPEED), climb = aside / speed;
        const double width = (max2(most, climb) - min2(least, climb)) * max2(end, ray->end * speed);
        if (k > 0 && !(aside >= 0.0 && aside <= along && width <= WIDEST_ROWS)) {
            rays[left++] = ray;
            continue;
        }
        start = min2(start, ray->start * speed);
        end = max2(end, ray->end * speed);
        least = min2(least, climb);
        most = max2(most, climb);
        sheaf->rays[taken] = ray;
        sheaf->speeds[taken] = speed;
        sheaf->starts[taken] = (float)(ray->start * speed);
        sheaf->ends[taken] = (float)(ray->end * speed);
        sheaf->dives[taken] = (float)(ray->rate.z / speed);
        sheaf->is_sky[taken] = -ray->is_sky;
        climbs[taken++] = climb;
    }
    sheaf->count = taken;
    for (int i = taken; i < lane_count(sheaf); i++) {
        sheaf->starts[i] = sheaf->dives[i] = 0.0F;
        sheaf->ends[i] = -1.0F;
        sheaf->is_sky[i] = 0;
        climbs[i] = least;
    }
    for (int i = 0; i < lane_count(sheaf); i++) {
        sheaf->climbs[i] = (float)climbs[i];
        sheaf->per_climbs[i] = 1.0F / float_max(sheaf->climbs[i], 1e-30F);
        sheaf->veers[i] = (float)(climbs[i] - least);
    }
    sheaf->start = start;
    sheaf->end = end;
    sheaf->least_climb = least;
    sheaf->most_climb = most;
    return left;
}

/* A kernel's taps are the same rays from other origins. */
void sheaf_integrate(const DepthMap *map, const ShadowKernel *kernel, Vec3 origin, SheafRay *rays,
                     int count, SegmentBuffer *scratch)
{
    Sheaf sheaf;
    sheaf.map = map;
    sheaf.reach = kernel->is_bilinear;
    sheaf.scratch = scratch;
    sheaf.run_start = sheaf.run_end = 0.0;
    sheaf.is_run_lit = false;
    double whole = 0.0;
    for (int k = 0; k < kernel->count; k++) {
        whole += kernel->taps[k].weight;
    }
    SheafRay *waiting[SHEAF_RAYS];
    for (int i = 0; i < count; i++) {
        waiting[i] = &rays[i];
        rays[i].lit = rays[i].dark = 0.0;
    }
    while (count > 0) {
        count = take_rays(&sheaf, waiting, count);
        for (const ShadowTap *tap = kernel->taps; tap < kernel->taps + kernel->count; tap++) {
            add_tap(&sheaf, vec3_add(origin, (Vec3){tap->column, tap->row, 0.0}),
                    tap->weight / whole);
        }
    }
}
