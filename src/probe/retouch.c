/* A lobe of area 4πα² = N texels leaves 1/(1 + 3N) of their squared noise. Its weight beyond a
 * radius of √(N·(1 − t)/(π·t)) texels is t, and leaves t³/(3N) of it.
 *
 * Within that core, K points on Vogel's spiral, each for an equal part of the lobe, read how the
 * better texels differ from the drafted ones. Bilinear reads overlap, so at the rim one point in
 * two texels is dense enough: K = N·(1 − t)/(2t²). Their own error is then a small part of the
 * tail's. */
#include "probe/retouch.h"

#include "base/memory.h"
#include "numeric/float4.h"
#include "numeric/warp.h"
#include "probe/noise_pyramid.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { LEAST_POINTS = 4, MOST_POINTS = 256 };

/* The part of the allowed squared noise that is left to the draft, beyond the core. */
#define TAIL_SHARE 0.4
/* Above this N, MOST_POINTS would cover too little of a lobe to help. */
#define WIDE_TEXELS 2000.0
#define GOLDEN_TURN 0.6180339887498949

typedef struct {
    Float4 change;        /* R, G and B */
    Float4 squared_noise; /* the same, and then the largest of them if edges cause it */
} Better;

typedef struct {
    pthread_mutex_t lock;                     /* held to find its texels */
    _Atomic(Better *) texels[RETOUCH_GRADES]; /* in rows of TEXEL_TILE; NULL until needed */
} RetouchTile;

struct Retouch {
    RetouchPlan plan;
    NoisePyramid pyramid;
    double spiral[2][MOST_POINTS]; /* the cosine and sine of each point's angle */
    int tiles_a_side, tile_count;
    RetouchTile tiles[];
};

Retouch *retouch_create(const RetouchPlan *plan, Error *error)
{
    const int across = (plan->draft->width + TEXEL_TILE - 1) / TEXEL_TILE;
    const int count = 6 * across * across;
    Retouch *retouch = memory_new(1, sizeof(Retouch) + count * sizeof(RetouchTile), error);
    if (!retouch) {
        return NULL;
    }
    *retouch = (Retouch){.plan = *plan, .tiles_a_side = across, .tile_count = count};
    for (int k = 0; k < MOST_POINTS; k++) {
        warp_to_circle(fmod(k * GOLDEN_TURN, 1.0), &retouch->spiral[0][k], &retouch->spiral[1][k]);
    }
    for (int i = 0; i < count; i++) {
        pthread_mutex_init(&retouch->tiles[i].lock, NULL);
    }
    if (!noise_pyramid_build(&retouch->pyramid, plan->noise, error)) {
        retouch_destroy(retouch);
        return NULL;
    }
    return retouch;
}

void retouch_destroy(Retouch *retouch)
{
    if (!retouch) {
        return;
    }
    for (int i = 0; i < retouch->tile_count; i++) {
        pthread_mutex_destroy(&retouch->tiles[i].lock);
        for (int grade = 0; grade < RETOUCH_GRADES; grade++) {
            free(retouch->tiles[i].texels[grade]);
        }
    }
    noise_pyramid_release(&retouch->pyramid);
    free(retouch);
}

static Float4 floats_of(Rgb value)
{
    value = rgb_min(value, rgb_splat(NOISE_MOST_SQUARED));
    return (Float4){(float)value.r, (float)value.g, (float)value.b};
}

static Rgb rgb_of(Float4 value)
{
    return (Rgb){value[0], value[1], value[2]};
}

/* NULL for want of memory, as are the next two. */
static Better *redo_tile(const Retouch *retouch, int index, RetouchGrade grade)
{
    const RetouchPlan *plan = &retouch->plan;
    const int across = retouch->tiles_a_side, side = plan->draft->width;
    const int left = index % across * TEXEL_TILE, top = index / across % across * TEXEL_TILE;
    TexelMeans result;
    Better *texels = plan->redo(plan->context, index, grade, &result)
                         ? memory_new(TILE_TEXELS, sizeof *texels, NULL)
                         : NULL;
    for (int i = 0; texels && i < TILE_TEXELS; i++) {
        const int x = left + i % TEXEL_TILE, y = top + i / TEXEL_TILE;
        if (x < side && y < side) {
            const Rgb drafted = envmap_sample(plan->draft, index / (across * across), x, y);
            texels[i] = (Better){floats_of(rgb_sub(result.means[i].value, drafted)),
                                 floats_of(rgb_mul(result.noise[i], result.noise[i]))};
            texels[i].squared_noise[3] =
                result.is_by_edges[i] ? (float)rgb_largest(rgb_of(texels[i].squared_noise)) : 0.0F;
        }
    }
    return texels;
}

static const Better *obtain_tile(Retouch *retouch, int index, RetouchGrade grade)
{
    RetouchTile *tile = &retouch->tiles[index];
    pthread_mutex_lock(&tile->lock);
    if (!tile->texels[grade]) {
        tile->texels[grade] = redo_tile(retouch, index, grade);
    }
    pthread_mutex_unlock(&tile->lock);
    return tile->texels[grade];
}

SIMD_INLINE const Better *obtain_texel(Retouch *retouch, RetouchGrade grade, int face, unsigned x,
                                       unsigned y)
{
    const int across = retouch->tiles_a_side;
    const int index = (face * across + (int)(y / TEXEL_TILE)) * across + (int)(x / TEXEL_TILE);
    const Better *texels =
        atomic_load_explicit(&retouch->tiles[index].texels[grade], memory_order_acquire);
    texels = texels ? texels : obtain_tile(retouch, index, grade);
    return texels ? &texels[y % TEXEL_TILE * TEXEL_TILE + x % TEXEL_TILE] : NULL;
}

/* `texel` counts through the cube, as in EnvmapTaps. */
static const Better *obtain_tap(Retouch *retouch, RetouchGrade grade, int texel)
{
    const int side = retouch->plan.draft->width, row = texel / side;
    return obtain_texel(retouch, grade, row / side, texel % side, row % side);
}

/* A bilinear read, anywhere. False for want of memory. */
static bool read_across_tiles(Retouch *retouch, RetouchGrade grade, const EnvmapPoint *point,
                              Better *read)
{
    const EnvmapTaps taps = envmap_taps(retouch->plan.draft, *point);
    Better sum = {0};
    for (int i = 0; i < 4; i++) {
        const Better *texel = obtain_tap(retouch, grade, taps.texel[i]);
        if (!texel) {
            return false;
        }
        sum.change += texel->change * (float)taps.weight[i];
        sum.squared_noise += texel->squared_noise * (float)taps.weight[i];
    }
    *read = sum;
    return true;
}

/* The same, and quicker where the four texels are of one tile. */
SIMD_INLINE bool read_better(Retouch *retouch, RetouchGrade grade, const EnvmapPoint *point,
                             Better *read)
{
    const int right = (int)(point->x + 1.0), below = (int)(point->y + 1.0);
    if (right % TEXEL_TILE == 0 || below % TEXEL_TILE == 0 ||
        int_max(right, below) >= retouch->plan.draft->width) {
        return read_across_tiles(retouch, grade, point, read);
    }
    const Better *upper = obtain_texel(retouch, grade, point->face, right - 1, below - 1);
    if (!upper) {
        return false;
    }
    const Better *lower = upper + TEXEL_TILE;
    const float left = (float)(right - point->x), top = (float)(below - point->y);
    const float a = left * top, b = top - a, c = left - a, d = (1.0F - left) * (1.0F - top);
    read->change =
        upper[0].change * a + upper[1].change * b + (lower[0].change * c + lower[1].change * d);
    read->squared_noise = upper[0].squared_noise * a + upper[1].squared_noise * b +
                          (lower[0].squared_noise * c + lower[1].squared_noise * d);
    return true;
}

/* A query on the cube. */
typedef struct {
    Vec3 axis;
    EnvmapPoint point;
    double alpha, texels; /* α and N */
} CubeLobe;

/* At a cosine c from its face's axis, a texel covers 4c³/side². The horizon cuts a wide lobe short,
 * so that the cosine's, at α = 1, averages as one of the area π/2 would. */
static inline CubeLobe lobe_of(const Retouch *retouch, const EnvFilterQuery *query)
{
    const double half = 0.5 * retouch->plan.draft->width;
    const Vec3 axis = mat4_transposed_direction(&retouch->plan.world_from_cube, query->dir);
    const double c = vec3_largest(vec3_abs(axis));
    const double alpha =
        query->roughness < ENVFILTER_LEAST_ROUGHNESS ? 0.0 : query->roughness * query->roughness;
    double s, t;
    const int face = envmap_cube_face(axis, &s, &t);
    return (CubeLobe){axis,
                      {face, (s + 1.0) * half - 0.5, (t + 1.0) * half - 0.5},
                      alpha,
                      4.0 * PI * alpha * alpha * half * half /
                          ((1.0 + 7.0 * alpha * alpha) * c * c * c)};
}

typedef struct {
    int points;  /* K */
    double tail; /* t */
    Rgb squared; /* the noise that the draft leaves beyond it */
} Core;

static Core core_of(const Retouch *retouch, const CubeLobe *lobe, int points)
{
    const double n = lobe->texels, tail = 2.0 * n / (sqrt(n * (n + 8.0 * points)) + n);
    const Rgb outer = noise_pyramid_read(&retouch->pyramid, &lobe->point, n / tail);
    return (Core){points, tail, rgb_scale(outer, tail * tail * tail / (3.0 * n))};
}

/* Doubles the core until its tail takes no more than its share of the limit on squared noise. */
static Core core_for(const Retouch *retouch, const CubeLobe *lobe, Rgb limit)
{
    Core core = core_of(retouch, lobe, LEAST_POINTS);
    while (core.points < MOST_POINTS &&
           !estimate_is_within(core.squared, rgb_scale(limit, TAIL_SHARE))) {
        core = core_of(retouch, lobe, 2 * core.points);
    }
    return core;
}

/* A facet at tan²θ = α²·u/(1 − u) has the share u of the lobe within it, and reflects at 2θ. */
SIMD_CLONES static void place_points(const Retouch *retouch, const CubeLobe *lobe, Core core,
                                     EnvmapPoint *points)
{
    Vec3 right, up, dirs[MOST_POINTS];
    vec3_frame(lobe->axis, &right, &up);
    dirs[0] = lobe->axis;
    const double step = (1.0 - core.tail) / core.points;
    for (int k = 0; k < core.points; k++) {
        const double u = (k + 0.5) * step, tangent = lobe->alpha * sqrt(u / (1.0 - u));
        const Vec3 aside =
            vec3_add_scaled(vec3_scale(right, retouch->spiral[0][k]), up, retouch->spiral[1][k]);
        dirs[k] =
            vec3_add_scaled(vec3_scale(lobe->axis, 1.0 - tangent * tangent), aside, 2.0 * tangent);
    }
    envmap_locate(retouch->plan.draft, dirs, core.points, points);
}

typedef struct {
    Rgb change;       /* that better texels make to the read */
    Rgb squared;      /* the noise that it then has */
    bool is_by_edges; /* most of that in the core */
} Correction;

/* A texel's noise counts by the lobe's height there, which is (1 − u)². */
static bool correct(Retouch *retouch, const CubeLobe *lobe, Core core, RetouchGrade grade,
                    Correction *result)
{
    const double step = (1.0 - core.tail) / core.points, n = lobe->texels;
    EnvmapPoint points[MOST_POINTS];
    place_points(retouch, lobe, core, points);
    Better sum = {0};
    float heights = 0.0F;
    for (int k = 0; k < core.points; k++) {
        Better read;
        if (!read_better(retouch, grade, &points[k], &read)) {
            return false;
        }
        const float beyond = (float)(1.0 - (k + 0.5) * step);
        sum.change += read.change;
        sum.squared_noise += read.squared_noise * (beyond * beyond);
        heights += beyond * beyond;
    }
    const double cubed = core.tail * core.tail * core.tail;
    const Rgb noise = rgb_of(sum.squared_noise);
    const double share = (1.0 - cubed) / (heights * (1.0 + 3.0 * n));
    *result = (Correction){rgb_scale(rgb_of(sum.change), step),
                           rgb_add_scaled(core.squared, noise, share),
                           sum.squared_noise[3] > 0.5 * rgb_largest(noise)};
    return true;
}

/* Errors of converged texels are not all independent, so the four under a mirror add up. */
static bool correct_mirror(Retouch *retouch, const CubeLobe *lobe, Correction *result)
{
    const EnvmapTaps taps = envmap_taps(retouch->plan.draft, lobe->point);
    Rgb change = {0}, noise = {0};
    for (int i = 0; i < 4; i++) {
        const Better *texel = obtain_tap(retouch, RETOUCH_CONVERGED, taps.texel[i]);
        if (!texel) {
            return false;
        }
        change = rgb_add_scaled(change, rgb_of(texel->change), taps.weight[i]);
        noise = rgb_add_scaled(noise, estimate_root(rgb_of(texel->squared_noise)), taps.weight[i]);
    }
    *result = (Correction){.change = change, .squared = rgb_mul(noise, noise)};
    return true;
}

/* A fine draft is the cheaper cure for a texture's noise, and converging for an edge's. */
static bool correct_to_limit(Retouch *retouch, const CubeLobe *lobe, Rgb limit, Correction *result)
{
    if (lobe->texels == 0.0) {
        return correct_mirror(retouch, lobe, result);
    }
    const Core core = core_for(retouch, lobe, limit);
    const RetouchGrade grade =
        lobe->texels < RETOUCH_NARROW_TEXELS ? RETOUCH_CONVERGED : RETOUCH_FINE_DRAFT;
    if (!correct(retouch, lobe, core, grade, result)) {
        return false;
    }
    const double excess = estimate_excess(result->squared, limit);
    if (!(excess > 1.0 && result->is_by_edges)) {
        return true;
    }
    Correction converged;
    if (!correct(retouch, lobe, core, RETOUCH_CONVERGED, &converged)) {
        return false;
    }
    *result = estimate_excess(converged.squared, limit) < excess ? converged : *result;
    return true;
}

bool retouch_apply(Retouch *retouch, const EnvFilterQuery *queries, const Rgb *beside, int count,
                   Estimate *filtered)
{
    const Rgb tint = rgb_splat(retouch->plan.intensity);
    const double tolerance = retouch->plan.tolerance / retouch->plan.intensity;
    for (int i = 0; i < count; i++) {
        const CubeLobe lobe = lobe_of(retouch, &queries[i]);
        const Rgb of_texels = noise_pyramid_read(&retouch->pyramid, &lobe.point, lobe.texels);
        const Rgb whole = beside ? rgb_add(filtered[i].value, beside[i]) : filtered[i].value;
        const Rgb allowed = estimate_allowed(whole, tolerance, ESTIMATE_FLOOR);
        const Rgb limit = rgb_mul(allowed, allowed);
        Correction result = {.squared = rgb_scale(of_texels, 1.0 / (1.0 + 3.0 * lobe.texels))};
        if (lobe.texels < WIDE_TEXELS && !estimate_is_within(result.squared, limit) &&
            !correct_to_limit(retouch, &lobe, limit, &result)) {
            return false;
        }
        filtered[i] = estimate_lifted(estimate_add(
            filtered[i], (Estimate){result.change, estimate_root(result.squared)}, tint));
    }
    return true;
}
