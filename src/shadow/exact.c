#include "shadow/exact.h"

#include "numeric/simd.h"
#include "shadow/sheaf.h"

/* A shadow map's vis changes only where a ray passes between the nearest and the farthest depth of
 * the texels under it, and depth_map_bounds() gives those for any block.
 *
 * Neighbouring rays form a beam, which the pyramid cuts into spans that are lit for all of them,
 * dark for all of them, or mixed. Each quarter of the beam refines the mixed ones, and in the end
 * each ray walks the cells of what is still mixed. */

enum { SMALLEST_BEAM = 16, MAX_SPANS = 96 };

/* A span is not halved once it crosses fewer texels than half its beam's width, or than this.
 * These trade tests against cells, and change no result. */
#define SHORT_BEAM_TEXELS 3.0
#define SHORT_RAY_TEXELS 24.0
/* Widens a beam by more than rounding can move a ray. */
#define TEXEL_SLACK 1e-6

typedef enum { DARK, LIT, MIXED } SpanShade;

typedef struct {
    int count;
    double ends[MAX_SPANS];
    SpanShade shades[MAX_SPANS];
} Spans;

static const Spans UNKNOWN = {1, {INFINITY}, {MIXED}};

/* For t ≥ 0, its rays lie between lower.origin + t·lower.rate and the same of `upper`. */
typedef struct {
    const DepthMap *map;
    double reach; /* how far from a point the filter reads, in texels */
    MapLine lower, upper;
} MapBeam;

/* Where a ray is within one cascade's sphere. */
typedef struct {
    double enter[BATCH], leave[BATCH];
} Chords;

typedef struct {
    const Cascades *cascades;
    const Ray *rays;
    Chords chords[MAX_CASCADES];
    SegmentBuffer *buffer;
    Visibility *results;
} CascadeWalk;

static inline MapLine line_of(const Cascade *cascade, Ray ray)
{
    return (MapLine){mat4_point(&cascade->texel_from_world, ray.origin),
                     mat4_direction(&cascade->texel_from_world, ray.dir)};
}

static inline int texel_at(double coordinate, int size)
{
    return (int)clamp(coordinate, 0.0, size - 1.0);
}

static SpanShade classify(const MapBeam *beam, double start, double end)
{
    const Vec3 lo = vec3_min(map_line_at(&beam->lower, start), map_line_at(&beam->lower, end));
    const Vec3 hi = vec3_max(map_line_at(&beam->upper, start), map_line_at(&beam->upper, end));
    const DepthMap *map = beam->map;
    /* Parallel rays do not spread, so halving alone would never get them far past the map. */
    if (min2(min2(hi.x, hi.y), min2(map->width - lo.x, map->height - lo.y)) < -TEXEL_SLACK) {
        return LIT;
    }
    const DepthBounds bounds = depth_map_bounds(
        map, texel_at(lo.x - beam->reach, map->width), texel_at(lo.y - beam->reach, map->height),
        texel_at(hi.x + beam->reach, map->width), texel_at(hi.y + beam->reach, map->height));
    return hi.z <= bounds.nearest ? LIT : lo.z > bounds.farthest ? DARK : MIXED;
}

static inline double sideways(Vec3 v)
{
    return max2(fabs(v.x), fabs(v.y));
}

static inline bool is_all_lit(const Spans *spans)
{
    return spans->count == 0 || (spans->count == 1 && spans->shades[0] == LIT);
}

/* When the list is full, the last span takes the rest as mixed, which is slower but as exact. */
static void add_span(Spans *spans, double end, SpanShade shade)
{
    if (spans->count == MAX_SPANS) {
        spans->shades[MAX_SPANS - 1] = MIXED;
    } else if (spans->count == 0 || spans->shades[spans->count - 1] != shade) {
        spans->shades[spans->count++] = shade;
    }
    spans->ends[spans->count - 1] = end;
}

static void refine(const MapBeam *beam, double start, double end, Spans *spans)
{
    const SpanShade shade = classify(beam, start, end);
    if (shade == MIXED) {
        const double length =
            (end - start) * max2(sideways(beam->lower.rate), sideways(beam->upper.rate));
        const double width =
            sideways(vec3_sub(map_line_at(&beam->upper, end), map_line_at(&beam->lower, end)));
        const double middle = 0.5 * (start + end);
        if (length > max2(0.5 * width, SHORT_BEAM_TEXELS) && middle > start && middle < end) {
            refine(beam, start, middle, spans);
            refine(beam, middle, end, spans);
            return;
        }
    }
    add_span(spans, end, shade);
}

static void walk_line(const MapBeam *beam, const ShadowKernel *kernel, double start, double end,
                      SegmentBuffer *buffer)
{
    const double middle = 0.5 * (start + end);
    if ((end - start) * sideways(beam->lower.rate) <= SHORT_RAY_TEXELS ||
        !(middle > start && middle < end)) {
        cells_walk(beam->map, kernel, &beam->lower, start, end, buffer);
        return;
    }
    const SpanShade shade = classify(beam, start, end);
    if (shade == MIXED) {
        walk_line(beam, kernel, start, middle, buffer);
        walk_line(beam, kernel, middle, end, buffer);
    } else {
        segment_buffer_add_constant(buffer, start, end, shade == LIT);
    }
}

static MapBeam beam_of(const CascadeWalk *walk, int cascade, MapLine lower, MapLine upper)
{
    const double reach =
        walk->cascades->kernel.spread + (walk->cascades->kernel.is_bilinear ? 0.5 : 0.0);
    return (MapBeam){&walk->cascades->items[cascade].map, reach + TEXEL_SLACK, lower, upper};
}

/* Narrows [start, end] to where origin + t·rate lies within [0, size]. */
static inline void clip_axis(double origin, double rate, int size, double *start, double *end)
{
    const double first = origin + rate * *start;
    const double last = origin + rate * *end;
    if (max2(first, last) < 0.0 || min2(first, last) > size) {
        *end = *start;
    } else if (min2(first, last) < 0.0 || max2(first, last) > size) {
        *start = max2(*start, ((rate > 0.0 ? 0.0 : size) - origin) / rate);
        *end = min2(*end, ((rate > 0.0 ? size : 0.0) - origin) / rate);
    }
}

/* Narrows [start, end] to where a line lies over the map. */
static inline void clip_to_map(const DepthMap *map, const MapLine *line, double *start, double *end)
{
    const double last = *end;
    clip_axis(line->origin.x, line->rate.x, map->width, start, end);
    clip_axis(line->origin.y, line->rate.y, map->height, start, end);
    *start = min2(*start, last);
}

/* Adds a ray's vis over a stretch that belongs to one cascade. Outside the map it is lit. */
static void walk_stretch(CascadeWalk *walk, int ray, int cascade, const Spans *spans, double start,
                         double end)
{
    if (is_all_lit(spans)) {
        segment_buffer_add_constant(walk->buffer, start, end, 1.0);
        return;
    }
    const MapLine line = line_of(&walk->cascades->items[cascade], walk->rays[ray]);
    const MapBeam beam = beam_of(walk, cascade, line, line);
    double from = start;
    double to = end;
    clip_to_map(beam.map, &line, &from, &to);
    segment_buffer_add_constant(walk->buffer, start, from, 1.0);
    for (int i = 0; i < spans->count && from < to; i++) {
        const double stop = min2(spans->ends[i], to);
        if (stop <= from) {
            continue;
        }
        if (spans->shades[i] == MIXED) {
            walk_line(&beam, &walk->cascades->kernel, from, stop, walk->buffer);
        } else {
            segment_buffer_add_constant(walk->buffer, from, stop, spans->shades[i] == LIT);
        }
        from = stop;
    }
    segment_buffer_add_constant(walk->buffer, from, end, 1.0);
}

/* The first sphere that holds t counts, until it ends or an earlier one begins. Returns its index,
 * or the number of cascades if there is none. */
static inline int cascade_at(const CascadeWalk *walk, int ray, double t, double *stop)
{
    *stop = INFINITY;
    int cascade = 0;
    for (; cascade < walk->cascades->count; cascade++) {
        const Chords *chords = &walk->chords[cascade];
        if (chords->enter[ray] > t) {
            *stop = min2(*stop, chords->enter[ray]);
        } else if (chords->leave[ray] > t) {
            *stop = min2(*stop, chords->leave[ray]);
            break;
        }
    }
    return cascade;
}

static void walk_ray(CascadeWalk *walk, int ray, const Spans *spans)
{
    segment_buffer_begin(walk->buffer);
    for (double t = 0.0, stop; t < INFINITY; t = stop) {
        const int cascade = cascade_at(walk, ray, t, &stop);
        if (cascade < walk->cascades->count) {
            walk_stretch(walk, ray, cascade, &spans[cascade], t, stop);
        } else {
            segment_buffer_add_constant(walk->buffer, t, stop, 1.0);
        }
    }
    walk->results[ray] = segment_buffer_end(walk->buffer);
}

/* The bounds of the rays themselves, which each cascade's matrix turns into its beam. */
typedef struct {
    Box origins, dirs;
} RayBounds;

static void transform_box(const Mat4 *matrix, Box box, Vec3 shift, Vec3 *lower, Vec3 *upper)
{
    const Vec3 centre = vec3_add(mat4_direction(matrix, vec3_mix(box.min, box.max, 0.5)), shift);
    const Vec3 half = vec3_scale(vec3_sub(box.max, box.min), 0.5);
    const Vec3 reach = {vec3_dot(vec3_abs(mat4_row(matrix, 0)), half),
                        vec3_dot(vec3_abs(mat4_row(matrix, 1)), half),
                        vec3_dot(vec3_abs(mat4_row(matrix, 2)), half)};
    *lower = vec3_sub(centre, reach);
    *upper = vec3_add(centre, reach);
}

static void narrow(const CascadeWalk *walk, int cascade, int first, int count,
                   const RayBounds *bundle, const Spans *wider, Spans *spans)
{
    const Chords *chords = &walk->chords[cascade];
    double start = INFINITY;
    double end = 0.0;
    for (int i = first; i < first + count; i++) {
        start = min2(start, chords->enter[i]);
        end = max2(end, chords->leave[i]);
    }
    const Mat4 *matrix = &walk->cascades->items[cascade].texel_from_world;
    MapBeam beam = {0};
    spans->count = 0;
    for (int i = 0; i < wider->count && start < end; i++) {
        const double stop = min2(wider->ends[i], end);
        if (stop <= start) {
            continue;
        }
        if (wider->shades[i] == MIXED && !beam.map) {
            MapLine lower;
            MapLine upper;
            transform_box(matrix, bundle->origins, mat4_column(matrix, 3), &lower.origin,
                          &upper.origin);
            transform_box(matrix, bundle->dirs, vec3_splat(0.0), &lower.rate, &upper.rate);
            beam = beam_of(walk, cascade, lower, upper);
        }
        if (wider->shades[i] == MIXED) {
            refine(&beam, start, stop, spans);
        } else {
            add_span(spans, stop, wider->shades[i]);
        }
        start = stop;
    }
}

/* Narrows every cascade's spans to some of the rays. Returns whether those are wholly lit. */
static bool narrow_all(const CascadeWalk *walk, int first, int count, const Spans *wider,
                       Spans *spans)
{
    RayBounds bundle = {box_empty(), box_empty()};
    for (int i = first; i < first + count; i++) {
        bundle.origins = box_grow(bundle.origins, walk->rays[i].origin);
        bundle.dirs = box_grow(bundle.dirs, walk->rays[i].dir);
    }
    bool is_lit = true;
    for (int cascade = 0; cascade < walk->cascades->count; cascade++) {
        narrow(walk, cascade, first, count, &bundle, wider ? &wider[cascade] : &UNKNOWN,
               &spans[cascade]);
        is_lit = is_lit && is_all_lit(&spans[cascade]);
    }
    return is_lit;
}

static void walk_beam(CascadeWalk *walk, int first, int count, int size, const Spans *wider)
{
    Spans spans[MAX_CASCADES];
    const bool is_lit = narrow_all(walk, first, count, wider, spans);
    for (int i = first; is_lit && i < first + count; i++) {
        segment_buffer_begin(walk->buffer);
        segment_buffer_add_constant(walk->buffer, 0.0, INFINITY, 1.0);
        walk->results[i] = segment_buffer_end(walk->buffer);
    }
    const int part = size > SMALLEST_BEAM ? size / 4 : 1;
    for (int i = first; !is_lit && i < first + count; i += part) {
        if (part == 1) {
            walk_ray(walk, i, spans);
        } else {
            walk_beam(walk, i, int_min(part, first + count - i), part, spans);
        }
    }
}

/* Cuts each ray's chords to its length, and off what an earlier sphere holds from the start. An
 * empty chord is [∞, 0]. */
SIMD_CLONES static void find_chords(CascadeWalk *walk, const double *lengths, int count)
{
    const Cascades *cascades = walk->cascades;
    const Camera view = cascades->view;
    double taken[BATCH];
    double limits[BATCH];
    double parts[6][BATCH];
    for (int i = 0; i < count; i++) {
        const Ray ray = walk->rays[i];
        for (int axis = 0; axis < 3; axis++) {
            parts[axis][i] = vec3_at(ray.origin, axis);
            parts[3 + axis][i] = vec3_at(ray.dir, axis);
        }
    }
    for (int i = 0; i < count; i++) {
        const Vec3 dir = {parts[3][i], parts[4][i], parts[5][i]};
        taken[i] = 0.0;
        limits[i] = min2(lengths[i], camera_distance(&view, dir, cascades->distance_m));
    }
    for (int c = 0; c < cascades->count; c++) {
        const Vec3 centre = cascades->items[c].centre;
        const double radius = cascades->items[c].radius_m;
        Chords *chords = &walk->chords[c];
        for (int i = 0; i < count; i++) {
            const Ray ray = {{parts[0][i], parts[1][i], parts[2][i]},
                             {parts[3][i], parts[4][i], parts[5][i]}};
            double enter;
            double leave;
            ray_sphere(ray, centre, radius, &enter, &leave);
            const double from = max2(enter, taken[i]);
            const double to = min2(leave, limits[i]);
            taken[i] = max2(taken[i], enter <= taken[i] ? to : 0.0);
            chords->enter[i] = from < to ? from : INFINITY;
            chords->leave[i] = from < to ? to : 0.0;
        }
    }
}

void exact_occlusion(const Cascades *cascades, const Ray *rays, const double *lengths, int count,
                     SegmentBuffer *buffer, Visibility *results)
{
    CascadeWalk walk;
    walk.cascades = cascades;
    walk.rays = rays;
    walk.buffer = buffer;
    walk.results = results;
    find_chords(&walk, lengths, count);
    walk_beam(&walk, 0, count, BATCH, NULL);
}

/* A ray's progress through the cascades, and its sums so far. */
typedef struct {
    double t, stop;
    int cascade;
    double lit, dark;
} RayProgress;

/* Moves on to the next stretch that may be shaded, or to the ray's end. */
static inline void skip_lit(const CascadeWalk *walk, int ray, const Spans *spans, double length,
                            bool is_sky, RayProgress *at)
{
    const double from = at->t;
    for (; at->t < length; at->t = min2(at->stop, length)) {
        at->cascade = cascade_at(walk, ray, at->t, &at->stop);
        if (at->cascade < walk->cascades->count && !is_all_lit(&spans[at->cascade])) {
            break;
        }
    }
    at->lit += from < at->t ? visibility_measure(from, at->t, is_sky) : 0.0;
}

/* In each round the hindmost ray, and all that are in the same cascade, cross that together. */
static void integrate_sheaf(const CascadeWalk *walk, int first, int count, const Spans *spans,
                            const double *lengths, const bool *is_sky, double *fractions)
{
    RayProgress progress[SHEAF_RAYS];
    for (int i = 0; i < count; i++) {
        progress[i] = (RayProgress){0};
        skip_lit(walk, first + i, spans, lengths[i], is_sky[i], &progress[i]);
    }
    for (;;) {
        const RayProgress *hindmost = NULL;
        for (int i = 0; i < count; i++) {
            if (progress[i].t < lengths[i] && (!hindmost || progress[i].t < hindmost->t)) {
                hindmost = &progress[i];
            }
        }
        if (!hindmost) {
            break;
        }
        const int index = hindmost->cascade;
        const Cascade *cascade = &walk->cascades->items[index];
        SheafRay stretches[SHEAF_RAYS];
        int owners[SHEAF_RAYS];
        int taken = 0;
        MapLine line = line_of(cascade, walk->rays[first]);
        for (int i = 0; i < count; i++) {
            RayProgress *at = &progress[i];
            if (!(at->t < lengths[i]) || at->cascade != index) {
                continue;
            }
            line.rate = mat4_direction(&cascade->texel_from_world, walk->rays[first + i].dir);
            double from = at->t, to = at->stop;
            clip_to_map(&cascade->map, &line, &from, &to);
            if (from < to) {
                at->lit += at->t < from ? visibility_measure(at->t, from, is_sky[i]) : 0.0;
                owners[taken] = i;
                stretches[taken++] = (SheafRay){line.rate, from, to, is_sky[i], 0.0, 0.0};
                at->t = to;
            }
            at->lit += at->t < at->stop ? visibility_measure(at->t, at->stop, is_sky[i]) : 0.0;
            at->t = at->stop;
            skip_lit(walk, first + i, spans, lengths[i], is_sky[i], at);
        }
        sheaf_integrate(&cascade->map, &walk->cascades->kernel, line.origin, stretches, taken,
                        walk->buffer);
        for (int k = 0; k < taken; k++) {
            progress[owners[k]].lit += stretches[k].lit;
            progress[owners[k]].dark += stretches[k].dark;
        }
    }
    /* Summing both makes V exactly 0 or 1 where it should be. */
    for (int i = 0; i < count; i++) {
        const RayProgress *at = &progress[i];
        fractions[i] = at->dark > 0.0 ? saturate(at->lit / (at->lit + at->dark)) : 1.0;
    }
}

void exact_fractions(const Cascades *cascades, const Ray *rays, const double *lengths,
                     const bool *is_sky, int count, SegmentBuffer *scratch, double *fractions)
{
    CascadeWalk walk;
    walk.cascades = cascades;
    walk.rays = rays;
    walk.buffer = scratch;
    find_chords(&walk, lengths, count);
    Spans spans[MAX_CASCADES];
    const bool is_lit = narrow_all(&walk, 0, count, NULL, spans);
    for (int i = 0; is_lit && i < count; i++) {
        fractions[i] = 1.0;
    }
    for (int i = 0; !is_lit && i < count; i += SHEAF_RAYS) {
        integrate_sheaf(&walk, i, int_min(SHEAF_RAYS, count - i), spans, lengths + i, is_sky + i,
                        fractions + i);
    }
}
