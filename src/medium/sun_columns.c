#include "medium/sun_columns.h"

#include "medium/grid_walk.h"

#include <stdatomic.h>

/* The lattice is the grid's own, or coarser so that it has about this many points: 8 MB. */
#define MOST_POINTS 2e6

struct SunColumns {
    const Volume *volume;
    Vec3 sun;
    Mat4 world_from_grid;
    int spacing, size[3];
    _Atomic float *values; /* negated, so that +0 stands for one that is not known yet */
};

SunColumns *sun_columns_create(const Volume *volume, Vec3 sun, Arena *arena, Error *error)
{
    SunColumns *columns = arena_new(arena, 1, sizeof *columns, error);
    if (!columns) {
        return NULL;
    }
    *columns = (SunColumns){.volume = volume, .sun = sun};
    mat4_invert(&volume->shape_from_world, &columns->world_from_grid);
    double count = INFINITY;
    while (count > MOST_POINTS) {
        columns->spacing++;
        count = 1.0;
        for (int axis = 0; axis < 3; axis++) {
            columns->size[axis] = (volume->def.grid->size[axis] + 1) / columns->spacing + 2;
            count *= columns->size[axis];
        }
    }
    columns->values = arena_new(arena, (size_t)count, sizeof *columns->values, error);
    return columns->values ? columns : NULL;
}

/* Threads that race here store the same bits. */
static float find_column(const SunColumns *columns, int x, int y, int z, _Atomic float *slot)
{
    const Vec3 place = vec3_scale((Vec3){x, y, z}, columns->spacing);
    const Ray ray = {mat4_point(&columns->world_from_grid, place), columns->sun};
    const double enough = scatterer_opaque_column(&columns->volume->scatterer, DARK_DEPTH);
    const float value = -(float)volume_column(columns->volume, ray, 0.0, INFINITY, enough);
    atomic_store_explicit(slot, value, memory_order_relaxed);
    return value;
}

static inline _Atomic float *slot_of(const SunColumns *columns, int x, int y, int z)
{
    return &columns->values[(z * columns->size[1] + y) * columns->size[0] + x];
}

static inline float read_column(const SunColumns *columns, int x, int y, int z)
{
    _Atomic float *slot = slot_of(columns, x, y, z);
    const float known = atomic_load_explicit(slot, memory_order_relaxed);
    return -(signbit(known) ? known : find_column(columns, x, y, z, slot));
}

/* A point in steps of the lattice. False outside the grid. */
static inline bool place_in_lattice(const SunColumns *columns, Vec3 point, double steps[3])
{
    const Volume *volume = columns->volume;
    const Vec3 place = mat4_point(&volume->shape_from_world, point);
    const double per_spacing = 1.0 / columns->spacing;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const double x = vec3_at(place, axis);
        if (!(x >= vec3_at(volume->bounds.min, axis) && x <= vec3_at(volume->bounds.max, axis))) {
            return false;
        }
        steps[axis] = (x + tile_shift(volume, axis, x)) * per_spacing;
    }
    return true;
}

double sun_columns_nearest(SunColumns *columns, Vec3 point)
{
    double at[3];
    if (!place_in_lattice(columns, point, at)) {
        return -1.0;
    }
    /* sun_columns_guess() usually follows. */
    for (int k = 0; k < 4; k++) {
        __builtin_prefetch((const void *)slot_of(columns, (int)at[0], (int)at[1] + (k & 1),
                                                 (int)at[2] + (k >> 1)));
    }
    return read_column(columns, (int)(at[0] + 0.5), (int)(at[1] + 0.5), (int)(at[2] + 0.5));
}

bool sun_columns_guess(SunColumns *columns, Vec3 point, ColumnGuess *guess)
{
    double within[3];
    if (!place_in_lattice(columns, point, within)) {
        return false;
    }
    int cell[3];
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = (int)within[axis];
        within[axis] -= cell[axis];
    }
    double corners[8];
    float least = INFINITY;
    float most = 0.0F;
#pragma GCC unroll 8
    for (int k = 0; k < 8; k++) {
        const float column =
            read_column(columns, cell[0] + (k & 1), cell[1] + (k >> 1 & 1), cell[2] + (k >> 2));
        corners[k] = column;
        least = float_min(least, column);
        most = float_max(most, column);
    }
    const double *c = corners;
    const double u = within[0];
    *guess = (ColumnGuess){mix(mix(mix(c[0], c[1], u), mix(c[2], c[3], u), within[1]),
                               mix(mix(c[4], c[5], u), mix(c[6], c[7], u), within[1]), within[2]),
                           least, most};
    return true;
}
