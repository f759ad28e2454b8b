#include "shadow/spans.h"

/* A span is not halved once it crosses fewer texels than half its beam's width, or than this. It
 * trades tests against later work, and changes no result. */
#define SHORT_BEAM_TEXELS 3.0
/* Widens a beam by more than rounding can move a ray. */
#define TEXEL_SLACK 1e-6

static inline int texel_at(double coordinate, int size)
{
    return (int)clamp(coordinate, 0.0, size - 1.0);
}

SpanShade map_beam_shade(const MapBeam *beam, double start, double end)
{
    const Vec3 lo = vec3_min(map_line_at(&beam->lower, start), map_line_at(&beam->lower, end));
    const Vec3 hi = vec3_max(map_line_at(&beam->upper, start), map_line_at(&beam->upper, end));
    const DepthMap *map = beam->map;
    const double reach = beam->reach + TEXEL_SLACK;
    /* Parallel rays do not spread, so halving alone would never get them far past the map. */
    if (min2(min2(hi.x, hi.y), min2(map->width - lo.x, map->height - lo.y)) < -TEXEL_SLACK) {
        return SPAN_LIT;
    }
    const DepthBounds bounds = depth_map_bounds(
        map, texel_at(lo.x - reach, map->width), texel_at(lo.y - reach, map->height),
        texel_at(hi.x + reach, map->width), texel_at(hi.y + reach, map->height));
    return hi.z <= bounds.nearest ? SPAN_LIT : lo.z > bounds.farthest ? SPAN_DARK : SPAN_MIXED;
}

/* When the list is full, the last span takes the rest as mixed, which is slower but as exact. */
static void add_span(Spans *spans, double end, SpanShade shade)
{
    if (spans->count == MAX_SPANS) {
        spans->shades[MAX_SPANS - 1] = SPAN_MIXED;
    } else if (spans->count == 0 || spans->shades[spans->count - 1] != shade) {
        spans->shades[spans->count++] = shade;
    }
    spans->ends[spans->count - 1] = end;
}

static void refine(const MapBeam *beam, double start, double end, Spans *spans)
{
    const SpanShade shade = map_beam_shade(beam, start, end);
    if (shade == SPAN_MIXED) {
        const double length =
            (end - start) * max2(map_sideways(beam->lower.rate), map_sideways(beam->upper.rate));
        const double width =
            map_sideways(vec3_sub(map_line_at(&beam->upper, end), map_line_at(&beam->lower, end)));
        const double middle = 0.5 * (start + end);
        if (length > max2(0.5 * width, SHORT_BEAM_TEXELS) && middle > start && middle < end) {
            refine(beam, start, middle, spans);
            refine(beam, middle, end, spans);
            return;
        }
    }
    add_span(spans, end, shade);
}

RayBounds ray_bounds_of(const Ray *rays, int count)
{
    RayBounds bounds = {box_empty(), box_empty()};
    for (int i = 0; i < count; i++) {
        bounds.origins = box_grow(bounds.origins, rays[i].origin);
        bounds.dirs = box_grow(bounds.dirs, rays[i].dir);
    }
    return bounds;
}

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

void spans_find(Spans *spans, const DepthMap *map, const Mat4 *texel_from_world, double reach,
                const RayBounds *rays, double start, double end, const Spans *wider)
{
    static const Spans UNKNOWN = {1, {INFINITY}, {SPAN_MIXED}};
    wider = wider ? wider : &UNKNOWN;
    MapBeam beam = {.reach = reach};
    spans->count = 0;
    for (int i = 0; i < wider->count && start < end; i++) {
        const double stop = min2(wider->ends[i], end);
        if (stop <= start) {
            continue;
        }
        if (wider->shades[i] == SPAN_MIXED && !beam.map) {
            beam.map = map;
            transform_box(texel_from_world, rays->origins, mat4_column(texel_from_world, 3),
                          &beam.lower.origin, &beam.upper.origin);
            transform_box(texel_from_world, rays->dirs, vec3_splat(0.0), &beam.lower.rate,
                          &beam.upper.rate);
        }
        if (wider->shades[i] == SPAN_MIXED) {
            refine(&beam, start, stop, spans);
        } else {
            add_span(spans, stop, wider->shades[i]);
        }
        start = stop;
    }
}
