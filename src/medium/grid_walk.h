#ifndef MEDIUM_GRID_WALK_H
#define MEDIUM_GRID_WALK_H

#include "medium/volume.h"

/* A ray through a volume's grid: brick by brick in doubles, and within a brick cell by cell in
 * floats (Amanatides and Woo 1987). */

/* A point this near a wall, in cells, has passed it. */
#define WALL_SLACK 1e-7

typedef struct {
    const Volume *volume;
    double origin[3], rate[3], per_rate[3]; /* in grid space, from `start` */
    double start, done, length;
    /* The brick in hand, from `enter` to `leave` along the ray, and where in it the ray enters. */
    const Brick *brick;
    double enter, leave;
    double at[3];
} BrickWalk;

/* The stretch lies within the volume's bounds. */
SIMD_INLINE void brick_walk_begin(BrickWalk *walk, const Volume *volume, Ray ray, double start,
                                  double end)
{
    const Vec3 origin = mat4_point(&volume->shape_from_world, ray_at(ray, start));
    const Vec3 rate = mat4_direction(&volume->shape_from_world, ray.dir);
    walk->volume = volume;
    walk->start = start;
    walk->done = 0.0;
    walk->length = end - start;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const double speed = vec3_at(rate, axis);
        walk->origin[axis] = vec3_at(origin, axis);
        walk->rate[axis] = speed;
        walk->per_rate[axis] = 1.0 / copysign(max2(fabs(speed), 1e-30), speed);
    }
}

/* What brings a coordinate of grid space into the tile that repeats. */
SIMD_INLINE double tile_shift(const Volume *volume, int axis, double x)
{
    const double period = volume->def.grid->size[axis];
    return volume->def.repeats[axis]
               ? -period * floor((x - vec3_at(volume->tile.min, axis)) / period)
               : 0.0;
}

/* Moves on to the next brick that is not empty. False at the end. */
SIMD_INLINE bool brick_walk_next(BrickWalk *walk)
{
    const Volume *volume = walk->volume;
    const DensityGrid *grid = volume->def.grid;
    while (walk->done < walk->length) {
        double x[3];
        int cell[3];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            const double slack = copysign(WALL_SLACK, walk->per_rate[axis]);
            x[axis] = walk->origin[axis] + walk->rate[axis] * walk->done;
            x[axis] += tile_shift(volume, axis, x[axis] + slack);
            cell[axis] = int_clamp((int)(x[axis] + slack), 0, grid->size[axis] + 1);
        }
        GridNode *node = *grid_node_at(grid, cell);
        /* As a branch, the next step need not wait for the node to be read. */
        int side = BRICK_CELLS;
        if (__builtin_expect_with_probability(!node, false, 1.0)) {
            side = NODE_CELLS;
        }
        double step = INFINITY;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            const int low = cell[axis] & -side;
            double wall = walk->per_rate[axis] > 0.0 ? low + side : low;
            if (volume->def.repeats[axis]) {
                wall =
                    clamp(wall, vec3_at(volume->tile.min, axis), vec3_at(volume->tile.max, axis));
            }
            walk->at[axis] = x[axis] - low;
            step = min2(step, max2(fabs(wall - x[axis]), WALL_SLACK) * fabs(walk->per_rate[axis]));
        }
        walk->enter = walk->start + walk->done;
        walk->done = min2(walk->done + step, walk->length);
        walk->leave = walk->start + walk->done;
        walk->brick = node ? *grid_brick_at(node, cell) : NULL;
        if (walk->brick) {
            return true;
        }
    }
    return false;
}

/* The density at four places in one cell of a brick, each from 0 to 1 across it. */
SIMD_INLINE Float4 brick_read(const Brick *brick, int x, int y, int z, Float4 u, Float4 v, Float4 w)
{
    Float4 planes[2];
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        const float *low = &brick->values[brick_index(x, y, z + k)];
        const float *high = low + BRICK_SIDE;
        const Float4 front = low[0] + (low[1] - low[0]) * u;
        planes[k] = front + (high[0] + (high[1] - high[0]) * u - front) * v;
    }
    return planes[0] + (planes[1] - planes[0]) * w;
}

SIMD_INLINE int brick_cell(double at)
{
    return int_clamp((int)at, 0, BRICK_CELLS - 1);
}

/* Asks for what brick_density() will read to be brought from memory. */
SIMD_INLINE void brick_prefetch(const Brick *brick, const double at[3])
{
    const float *corner =
        &brick->values[brick_index(brick_cell(at[0]), brick_cell(at[1]), brick_cell(at[2]))];
    __builtin_prefetch(corner);
    __builtin_prefetch(corner + brick_index(1, 1, 0));
    __builtin_prefetch(corner + brick_index(0, 0, 1));
    __builtin_prefetch(corner + brick_index(1, 1, 1));
}

/* At a point of the brick, in cells. */
SIMD_INLINE double brick_density(const Brick *brick, const double at[3], bool is_nearest)
{
    int cell[3];
    Float4 within[3];
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = brick_cell(at[axis]);
        within[axis] = (Float4){is_nearest ? 0.0F : (float)saturate(at[axis] - cell[axis])};
    }
    return brick_read(brick, cell[0], cell[1], cell[2], within[0], within[1], within[2])[0];
}

/* The lanes are x, y, z and one that is never reached. Distances are from the brick's entry. */
typedef struct {
    const Brick *brick;
    Mask4 next_cell, step;
    Float4 at;
    Float4 rate; /* 0 for nearest values, which are read at a cell's first corner */
    Float4 next, period;
    float smoothing; /* 0 for nearest values, 1 for trilinear ones */
    float length;
    /* The cell in hand, and where the ray enters and leaves it. */
    Mask4 cell;
    float from, to;
} CellWalk;

SIMD_INLINE CellWalk cell_walk_begin(const BrickWalk *bricks)
{
    const Float4 at = {(float)bricks->at[0], (float)bricks->at[1], (float)bricks->at[2]};
    const Float4 per_rate = {(float)bricks->per_rate[0], (float)bricks->per_rate[1],
                             (float)bricks->per_rate[2], 1e38F};
    const Mask4 rises = per_rate > 0.0F;
    Mask4 cell = __builtin_convertvector(at, Mask4);
    cell += cell > BRICK_CELLS - 1;
    const Float4 gaps = float4_abs(__builtin_convertvector(cell - rises, Float4) - at);
    const Float4 period = float4_abs(per_rate);
    const bool is_flat = bricks->brick->least == bricks->brick->most;
    const float smoothing = bricks->volume->def.is_nearest || is_flat ? 0.0F : 1.0F;
    return (CellWalk){
        .brick = bricks->brick,
        .next_cell = cell,
        .step = -2 * rises - 1,
        .at = at,
        .rate = (Float4){(float)bricks->rate[0], (float)bricks->rate[1], (float)bricks->rate[2]} *
                smoothing,
        /* The slack keeps a ray that runs in a wall on its side of it. */
        .next = is_flat ? (Float4){0} + INFINITY : (gaps + (float)WALL_SLACK) * period,
        .period = period,
        .smoothing = smoothing,
        .length = (float)(bricks->leave - bricks->enter),
    };
}

/* Moves on to the next cell. False at the end of the brick. */
SIMD_INLINE bool cell_walk_next(CellWalk *walk)
{
    if (!(walk->to < walk->length)) {
        return false;
    }
    const float wall = float_min(float_min(walk->next[0], walk->next[1]), walk->next[2]);
    const Mask4 crossed = walk->next <= wall;
    walk->from = walk->to;
    walk->to = float_min(wall, walk->length);
    /* Rounding may take the last sliver of the ray out of the brick. */
    const Mask4 is_inside = (walk->next_cell & -BRICK_CELLS) == 0;
    walk->cell = (walk->next_cell & is_inside) | (walk->cell & ~is_inside);
    walk->next_cell += walk->step & crossed;
    walk->next += float4_masked(walk->period, crossed);
    return true;
}

/* Where the brick's entry lies, from the first corner of the cell in hand. */
SIMD_INLINE Float4 cell_walk_origin(const CellWalk *walk)
{
    return (walk->at - __builtin_convertvector(walk->cell, Float4)) * walk->smoothing;
}

/* The density at PIECE_NODES of the way across that cell. */
SIMD_INLINE Float4 cell_walk_read(const CellWalk *walk)
{
    const Float4 t = walk->from + (walk->to - walk->from) * (Float4){PIECE_NODES};
    const Float4 at = cell_walk_origin(walk);
    const Float4 rate = walk->rate;
    return brick_read(walk->brick, walk->cell[0], walk->cell[1], walk->cell[2], at[0] + rate[0] * t,
                      at[1] + rate[1] * t, at[2] + rate[2] * t);
}

/* The column across it, as four lanes to be summed: one for each of its edges along z. A corner's
 * weight is a product X·Y·Z of lines in t, whose mean over a length l is, with values at the
 * middle,
 *
 *   X·Y·Z + (X′·Y′·Z + X′·Y·Z′ + X·Y′·Z′)·l²/12. */
SIMD_INLINE Float4 cell_walk_column(const CellWalk *walk)
{
    const Float4 x_signs = {-1.0F, 1.0F, -1.0F, 1.0F};
    const Float4 y_signs = {-1.0F, -1.0F, 1.0F, 1.0F};
    const float length = walk->to - walk->from;
    const Float4 middle = cell_walk_origin(walk) + walk->rate * (0.5F * (walk->from + walk->to));
    const Float4 x = (Float4){1.0F, 0.0F, 1.0F, 0.0F} + x_signs * middle[0];
    const Float4 y = (Float4){1.0F, 1.0F, 0.0F, 0.0F} + y_signs * middle[1];
    const Float4 dx = x_signs * walk->rate[0];
    const Float4 dy = y_signs * walk->rate[1];
    const float dz = walk->rate[2] * (1.0F / 12.0F);
    const float *corner =
        &walk->brick->values[brick_index(walk->cell[0], walk->cell[1], walk->cell[2])];
    const Float4 near = float4_load_pairs(corner, corner + BRICK_SIDE);
    const Float4 rise =
        float4_load_pairs(corner + brick_index(0, 0, 1), corner + brick_index(0, 1, 1)) - near;
    const Float4 value = near + rise * middle[2];
    const Float4 curve =
        value * (dx * dy * (1.0F / 12.0F)) + rise * ((dx * dz) * y + x * (dy * dz));
    return (value * (x * y) + curve * (length * length)) * length;
}

#endif
