#include "medium/volume.h"

#include "medium/grid_walk.h"
#include "medium/volume_fade.h"

Volume volume_make(const VolumeDef *def)
{
    Volume volume = {
        .def = *def,
        .scatterer = scatterer_make(&def->scatterer, MEDIUM_HEIGHT),
        .has_fades = def->edge_fade > 0.0 || def->height_falloff_per_m != 0.0,
        .bounds = {vec3_scale(def->half_size, -1.0), def->half_size},
    };
    for (int k = 0; k < COUNT_OF(def->ramps); k++) {
        volume.has_fades |= def->ramps[k] > 0.0;
    }
    mat4_invert(&def->world_from_local, &volume.local_from_world);
    volume.shape_from_world = volume.local_from_world;
    if (def->shape != DENSITY_GRID) {
        return volume;
    }
    /* A nearest value fills the cell that begins at it, so it lies half a cell further on. */
    const double shift = def->is_nearest ? 1.5 : 1.0;
    const int *size = def->grid->size;
    Mat4 grid_from_local;
    mat4_invert(&def->local_from_index, &grid_from_local);
    double margin[3];
    for (int axis = 0; axis < 3; axis++) {
        grid_from_local.m[axis][3] += shift;
        margin[axis] = def->repeats[axis]                    ? (double)VOLUME_REPEATS * size[axis]
                       : def->has_border && !def->is_nearest ? 0.5
                                                             : 0.0;
    }
    volume.shape_from_world = mat4_mul(&grid_from_local, &volume.local_from_world);
    volume.tile.min = vec3_splat(shift - 0.5);
    volume.tile.max = vec3_add(volume.tile.min, (Vec3){size[0], size[1], size[2]});
    const Vec3 reach = {margin[0], margin[1], margin[2]};
    volume.bounds = (Box){vec3_sub(volume.tile.min, reach), vec3_add(volume.tile.max, reach)};
    return volume;
}

static double grid_density(const Volume *volume, Vec3 place)
{
    int cell[3];
    double at[3];
    for (int axis = 0; axis < 3; axis++) {
        const double x = vec3_at(place, axis) + tile_shift(volume, axis, vec3_at(place, axis));
        cell[axis] = (int)x;
        at[axis] = x - (cell[axis] & -BRICK_CELLS);
    }
    GridNode *node = *grid_node_at(volume->def.grid, cell);
    const Brick *brick = node ? *grid_brick_at(node, cell) : NULL;
    return brick ? brick_density(brick, at, volume->def.is_nearest) : 0.0;
}

double volume_density(const Volume *volume, Vec3 point)
{
    const Vec3 place = mat4_point(&volume->shape_from_world, point);
    const double outside = vec3_largest(
        vec3_max(vec3_sub(volume->bounds.min, place), vec3_sub(place, volume->bounds.max)));
    if (!(outside <= 0.0) ||
        (volume->def.shape == DENSITY_SPHERE && vec3_length(place) > volume->bounds.max.x)) {
        return 0.0;
    }
    const double density = volume->def.shape == DENSITY_GRID ? grid_density(volume, place) : 1.0;
    if (!(volume->has_fades && density > 0.0)) {
        return density;
    }
    FadeLine fade;
    fade_line_make(&fade, volume, (Ray){.origin = point});
    return density * fade_line_at(&fade, 0.0);
}

bool volume_clip(const Volume *volume, Ray ray, double *start, double *end)
{
    const Vec3 origin = mat4_point(&volume->shape_from_world, ray.origin);
    const Vec3 rate = mat4_direction(&volume->shape_from_world, ray.dir);
    if (volume->def.shape == DENSITY_SPHERE) {
        const double per_speed = 1.0 / vec3_length(rate);
        double enter;
        double leave;
        ray_sphere((Ray){origin, vec3_scale(rate, per_speed)}, vec3_splat(0.0),
                   volume->bounds.max.x, &enter, &leave);
        *start = max2(*start, enter * per_speed);
        *end = min2(*end, leave * per_speed);
        return *start < *end;
    }
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const double low = vec3_at(volume->bounds.min, axis) - vec3_at(origin, axis);
        const double high = vec3_at(volume->bounds.max, axis) - vec3_at(origin, axis);
        if (vec3_at(rate, axis) != 0.0) {
            const double per_rate = 1.0 / vec3_at(rate, axis);
            *start = max2(*start, min2(low * per_rate, high * per_rate));
            *end = min2(*end, max2(low * per_rate, high * per_rate));
        } else if (low > 0.0 || high <= 0.0) {
            return false; /* so that a ray in the face between two boxes is in just one */
        }
    }
    return *start < *end;
}

/* Takes the pieces of a walk: sums them, and lists them if there is a list. */
typedef struct {
    double column, enough;
    DensityPiece *pieces;
    int count, room;
} PieceSink;

SIMD_INLINE void sink_add(PieceSink *sink, DensityPiece piece)
{
    const float mean = float4_sum(piece.values * (Float4){PIECE_WEIGHTS});
    sink->column += mean * (piece.end - piece.start);
    if (sink->pieces && mean > 0.0F && piece.end > piece.start && sink->count++ < sink->room) {
        sink->pieces[sink->count - 1] = piece;
    }
}

SIMD_INLINE bool sink_is_full(const PieceSink *sink)
{
    return sink->column > sink->enough || sink->count > sink->room;
}

/* `fade` may be NULL. */
SIMD_INLINE void walk_grid(const Volume *volume, Ray ray, double start, double end,
                           const FadeLine *fade, PieceSink *sink)
{
    BrickWalk bricks;
    brick_walk_begin(&bricks, volume, ray, start, end);
    while (!sink_is_full(sink) && brick_walk_next(&bricks)) {
        for (CellWalk cells = cell_walk_begin(&bricks); cell_walk_next(&cells);) {
            DensityPiece piece = {bricks.enter + cells.from,
                                  cells.to < cells.length ? bricks.enter + cells.to : bricks.leave,
                                  cell_walk_read(&cells)};
            if (fade) {
                piece.values *= fade_line_read(fade, piece.start, piece.end);
            }
            sink_add(sink, piece);
        }
    }
}

/* The common case, with nothing in its loop but the sum. */
SIMD_CLONES static double grid_column(const Volume *volume, Ray ray, double start, double end,
                                      double enough)
{
    double column = 0.0;
    BrickWalk bricks;
    brick_walk_begin(&bricks, volume, ray, start, end);
    while (column <= enough && brick_walk_next(&bricks)) {
        Float4 sum = {0};
        for (CellWalk cells = cell_walk_begin(&bricks); cell_walk_next(&cells);) {
            sum += cell_walk_column(&cells);
        }
        column += float4_sum(sum);
    }
    return max2(column, 0.0);
}

SIMD_CLONES static void walk(const Volume *volume, Ray ray, double start, double end,
                             PieceSink *sink)
{
    DensityPiece fades[MAX_FADE_PIECES];
    fades[0] = (DensityPiece){start, end, {1.0F, 1.0F, 1.0F, 1.0F}};
    FadeLine fade;
    int count = 1;
    if (volume->has_fades) {
        fade_line_make(&fade, volume, ray);
        count = fade_line_pieces(&fade, start, end, fades);
    }
    for (const DensityPiece *piece = fades; piece < fades + count; piece++) {
        if (volume->def.shape != DENSITY_GRID) {
            sink_add(sink, *piece);
        } else if (volume->has_fades && float4_sum(1.0F - piece->values) > 0.0F) {
            walk_grid(volume, ray, piece->start, piece->end, &fade, sink);
        } else if (sink->pieces) {
            walk_grid(volume, ray, piece->start, piece->end, NULL, sink);
        } else {
            sink->column +=
                grid_column(volume, ray, piece->start, piece->end, sink->enough - sink->column);
        }
    }
}

int volume_pieces(const Volume *volume, Ray ray, double start, double end, DensityPiece *pieces,
                  int room)
{
    PieceSink sink = {.enough = INFINITY, .pieces = pieces, .room = room};
    if (volume_clip(volume, ray, &start, &end)) {
        walk(volume, ray, start, end, &sink);
    }
    return sink.count > room ? -1 : sink.count;
}

double volume_column(const Volume *volume, Ray ray, double start, double end, double enough)
{
    if (!volume_clip(volume, ray, &start, &end)) {
        return 0.0;
    }
    if (!volume->has_fades) {
        return volume->def.shape == DENSITY_GRID ? grid_column(volume, ray, start, end, enough)
                                                 : end - start;
    }
    PieceSink sink = {.enough = enough};
    walk(volume, ray, start, end, &sink);
    return sink.column;
}

/* Tentative collisions come at the rate of a majorant, which in a grid is each brick's largest
 * value. */
typedef struct {
    VolumeCrossing *crossing;
    double t, end; /* what is left of the brick in hand, or of the whole of any other shape */
    double budget; /* the column of the majorant that is left before the next tentative collision */
    double majorant, at[3]; /* there; the second within the brick */
    BrickWalk bricks;       /* with no brick for any other shape */
    FadeLine fade;
} VolumeTrack;

/* False if there is none. */
SIMD_INLINE bool track_enter_brick(VolumeTrack *track)
{
    if (!brick_walk_next(&track->bricks)) {
        return false;
    }
    track->t = track->bricks.enter;
    track->end = track->bricks.leave;
    __builtin_prefetch(track->bricks.brick);
    return true;
}

/* False if there is nothing to collide with. */
SIMD_INLINE bool track_begin(const Volume *volume, VolumeCrossing *crossing, VolumeTrack *track)
{
    crossing->collision = INFINITY;
    track->crossing = crossing;
    if (volume->has_fades) {
        fade_line_make(&track->fade, volume, crossing->ray);
    }
    if (volume->def.shape == DENSITY_GRID) {
        brick_walk_begin(&track->bricks, volume, crossing->ray, crossing->start, crossing->end);
        return track_enter_brick(track);
    }
    track->bricks.brick = NULL;
    track->t = crossing->start;
    track->end = crossing->end;
    return true;
}

/* Spends the budget. False if the crossing ends first. */
SIMD_INLINE bool track_advance(const Volume *volume, VolumeTrack *track)
{
    const BrickWalk *bricks = &track->bricks;
    for (;;) {
        track->majorant = bricks->brick ? bricks->brick->most : 1.0;
        if (volume->has_fades) {
            const Ray ray = track->crossing->ray;
            track->majorant *= max2(volume_height_fade(volume, ray_at(ray, track->t).y),
                                    volume_height_fade(volume, ray_at(ray, track->end).y));
        }
        const double column = track->majorant * (track->end - track->t);
        if (track->budget < column) {
            break;
        }
        track->budget -= column;
        if (!bricks->brick || !track_enter_brick(track)) {
            return false;
        }
    }
    track->t += track->budget / track->majorant;
    if (bricks->brick) {
        for (int axis = 0; axis < 3; axis++) {
            track->at[axis] = bricks->at[axis] + bricks->rate[axis] * (track->t - bricks->enter);
        }
        brick_prefetch(bricks->brick, track->at);
    }
    return true;
}

SIMD_INLINE double track_density(const Volume *volume, const VolumeTrack *track)
{
    const Brick *brick = track->bricks.brick;
    return (volume->has_fades ? fade_line_at(&track->fade, track->t) : 1.0) *
           (brick ? brick_density(brick, track->at, volume->def.is_nearest) : 1.0);
}

SIMD_CLONES static void track_all(const Volume *volume, VolumeCrossing *crossings, int count)
{
    const double free_m = 1.0 / rgb_largest(volume->scatterer.extinction);
    VolumeTrack tracks[MOST_CROSSINGS], *live[MOST_CROSSINGS];
    int left = 0;
    for (int i = 0; i < count; i++) {
        live[left] = &tracks[i];
        left += track_begin(volume, &crossings[i], &tracks[i]);
    }
    while (left > 0) {
        for (int k = 0; k < left; k++) {
            live[k]->budget = -log(1.0 - live[k]->crossing->u) * free_m;
        }
        int tentative = 0;
        for (int k = 0; k < left; k++) {
            live[tentative] = live[k];
            tentative += track_advance(volume, live[k]);
        }
        left = 0;
        for (int k = 0; k < tentative; k++) {
            VolumeTrack *track = live[left] = live[k];
            VolumeCrossing *crossing = track->crossing;
            const bool is_null =
                !(random_unit(crossing->stream) * track->majorant < track_density(volume, track));
            const double outcomes[2] = {track->t, INFINITY}; /* a branch would be a coin toss */
            crossing->collision = outcomes[is_null];
            crossing->u = random_unit(crossing->stream);
            left += is_null;
        }
    }
}

void volume_collide(const Volume *volume, VolumeCrossing *crossings, int count)
{
    track_all(volume, crossings, count);
}
