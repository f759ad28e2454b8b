#include "shadow/occlusion.h"

#include "numeric/simd.h"
#include "shadow/exact.h"
#include "shadow/traced.h"

#include <stdlib.h>

/* Each tap stands for the stretch that visibility_fraction() weighs 1/steps, so V is their mean. */
static Visibility march(const Occlusion *occlusion, Ray ray, double length, bool is_sky,
                        SegmentBuffer *buffer)
{
    const int steps = occlusion->steps;
    segment_buffer_begin(buffer);
    double start = 0.0;
    for (int i = 0; i < steps && length > 0.0; i++) {
        const double share = (i + 1.0) / steps;
        const double end = length * (is_sky ? share * share : share);
        const double tap = is_sky ? start : length * i / (steps - 1);
        segment_buffer_add_constant(
            buffer, start, end,
            cascades_visibility(occlusion->cascades, ray_at(ray, tap), vec3_splat(0.0), 0.0));
        start = end;
    }
    segment_buffer_add_constant(buffer, start, INFINITY, 1.0);
    return segment_buffer_end(buffer);
}

bool occlusion_along(const Occlusion *occlusion, const Ray *rays, const double *lengths,
                     const bool *is_sky, int count, SegmentBuffer *buffer, Visibility *results)
{
    buffer->count = 0;
    if (occlusion->method == OCCLUSION_EXACT) {
        exact_occlusion(occlusion->cascades, rays, lengths, count, buffer, results);
    } else if (occlusion->method == OCCLUSION_TRACED) {
        traced_occlusion(occlusion->casters, occlusion->roles, rays, lengths, count, buffer,
                         results);
    } else {
        const bool is_marched = occlusion->method == OCCLUSION_MARCHED;
        for (int i = 0; i < count; i++) {
            results[i] =
                march(occlusion, rays[i], is_marched ? lengths[i] : 0.0, is_sky[i], buffer);
        }
    }
    segment_buffer_point(buffer, results, count);
    return !buffer->is_out_of_memory;
}

static bool share_origin(const Ray *rays, int count)
{
    bool is_shared = true;
    for (int i = 1; i < count; i++) {
        const Vec3 a = rays[0].origin, b = rays[i].origin;
        is_shared &= (a.x == b.x) & (a.y == b.y) & (a.z == b.z);
    }
    return is_shared;
}

bool occlusion_fractions(const Occlusion *occlusion, const Ray *rays, const double *lengths,
                         const bool *is_sky, int count, double *fractions)
{
    SegmentBuffer buffer = {0};
    if (occlusion->method == OCCLUSION_EXACT && share_origin(rays, count)) {
        exact_fractions(occlusion->cascades, rays, lengths, is_sky, count, &buffer, fractions);
    } else {
        Visibility results[BATCH];
        occlusion_along(occlusion, rays, lengths, is_sky, count, &buffer, results);
        for (int i = 0; i < count; i++) {
            fractions[i] = visibility_fraction(results[i], lengths[i], is_sky[i]);
        }
    }
    free(buffer.segments);
    return !buffer.is_out_of_memory;
}
