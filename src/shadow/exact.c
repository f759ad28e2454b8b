#include "shadow/exact.h"

#include "numeric/simd.h"
#include "shadow/sheaf.h"
#include "shadow/spans.h"

/* A tile's rays form a beam, which each cascade cuts into spans. To list segments, each quarter of
 * the beam refines the mixed spans, and in the end each ray walks the cells of what is still mixed.
 * For lit fractions alone, each quarter crosses the cascades that are not all lit as a sheaf. */

enum { SMALLEST_BEAM = 16 };

/* A ray's stretch is not halved once it crosses fewer texels. This changes no result. */
#define SHORT_RAY_TEXELS 24.0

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

static void walk_line(const MapBeam *beam, const ShadowKernel *kernel, double start, double end,
                      SegmentBuffer *buffer)
{
    const double middle = 0.5 * (start + end);
    if ((end - start) * map_sideways(beam->lower.rate) <= SHORT_RAY_TEXELS ||
        !(middle > start && middle < end)) {
        cells_walk(beam->map, kernel, &beam->lower, start, end, buffer);
        return;
    }
    const SpanShade shade = map_beam_shade(beam, start, end);
    if (shade == SPAN_MIXED) {
        walk_line(beam, kernel, start, middle, buffer);
        walk_line(beam, kernel, middle, end, buffer);
    } else {
        segment_buffer_add_constant(buffer, start, end, shade == SPAN_LIT);
    }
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
    if (spans_are_lit(spans)) {
        segment_buffer_add_constant(walk->buffer, start, end, 1.0);
        return;
    }
    const MapLine line = line_of(&walk->cascades->items[cascade], walk->rays[ray]);
    const MapBeam beam = {&walk->cascades->items[cascade].map,
                          shadow_kernel_reach(&walk->cascades->kernel), line, line};
    double from = start;
    double to = end;
    clip_to_map(beam.map, &line, &from, &to);
    segment_buffer_add_constant(walk->buffer, start, from, 1.0);
    for (int i = 0; i < spans->count && from < to; i++) {
        const double stop = min2(spans->ends[i], to);
        if (stop <= from) {
            continue;
        }
        if (spans->shades[i] == SPAN_MIXED) {
            walk_line(&beam, &walk->cascades->kernel, from, stop, walk->buffer);
        } else {
            segment_buffer_add_constant(walk->buffer, from, stop, spans->shades[i] == SPAN_LIT);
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
    for (double t = 0.0; t < INFINITY;) {
        double stop;
        const int cascade = cascade_at(walk, ray, t, &stop);
        if (cascade < walk->cascades->count) {
            walk_stretch(walk, ray, cascade, &spans[cascade], t, stop);
        } else {
            segment_buffer_add_constant(walk->buffer, t, stop, 1.0);
        }
        t = stop;
    }
    walk->results[ray] = segment_buffer_end(walk->buffer);
}

/* Narrows every cascade's spans to some of the rays. Returns whether those are wholly lit. */
static bool narrow_all(const CascadeWalk *walk, int first, int count, const Spans *wider,
                       Spans *spans)
{
    const RayBounds bounds = ray_bounds_of(walk->rays + first, count);
    bool is_lit = true;
    for (int cascade = 0; cascade < walk->cascades->count; cascade++) {
        const Cascade *item = &walk->cascades->items[cascade];
        double start = INFINITY, end = 0.0;
        for (int i = first; i < first + count; i++) {
            start = min2(start, walk->chords[cascade].enter[i]);
            end = max2(end, walk->chords[cascade].leave[i]);
        }
        spans_find(&spans[cascade], &item->map, &item->texel_from_world,
                   shadow_kernel_reach(&walk->cascades->kernel), &bounds, start, end,
                   wider ? &wider[cascade] : NULL);
        is_lit = is_lit && spans_are_lit(&spans[cascade]);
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
    while (at->t < length) {
        at->cascade = cascade_at(walk, ray, at->t, &at->stop);
        if (at->cascade < walk->cascades->count && !spans_are_lit(&spans[at->cascade])) {
            break;
        }
        at->t = min2(at->stop, length);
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
