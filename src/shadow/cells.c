#include "shadow/cells.h"

#include "numeric/simd.h"

/* Between four texel centres, with p the results of their tests and (a, b) the place among them,
 *
 *   vis = p00 + (p10 − p00)·a + (p01 − p00)·b + (p00 − p10 − p01 + p11)·a·b.
 *
 * a and b are linear in t, so vis is quadratic until z crosses one of the four depths. */
SIMD_INLINE void add_piece(const MapLine *line, const float depths[4], double left, double top,
                           double start, double end, SegmentBuffer *buffer)
{
    const double z = line->origin.z + line->rate.z * 0.5 * (start + end);
    double passes[4];
#pragma omp simd
    for (int i = 0; i < 4; i++) {
        passes[i] = z <= depths[i] ? 1.0 : 0.0;
    }
    const double p00 = passes[0];
    const double across = passes[1] - p00;
    const double down = passes[2] - p00;
    const double twist = passes[3] - p00 - across - down;
    const double a = line->origin.x + line->rate.x * start - left;
    const double b = line->origin.y + line->rate.y * start - top;
    const double da = line->rate.x * (end - start);
    const double db = line->rate.y * (end - start);
    const Segment segment = {start, end, saturate(p00 + across * a + down * b + twist * a * b),
                             across * da + down * db + twist * (a * db + b * da), twist * da * db};
    if (segment_is_constant(&segment)) {
        segment_buffer_add_constant(buffer, start, end, segment.c0);
    } else {
        segment_buffer_add(buffer, segment);
    }
}

/* A cell that is neither wholly lit nor wholly dark. */
SIMD_INLINE void add_cell(const MapLine *line, const float depths[4], double left, double top,
                          double start, double end, SegmentBuffer *buffer)
{
    const double first_z = line->origin.z + line->rate.z * start;
    const double last_z = line->origin.z + line->rate.z * end;
    int crossed = 0;
#pragma omp simd reduction(| : crossed)
    for (int i = 0; i < 4; i++) {
        crossed |= (first_z <= depths[i]) != (last_z <= depths[i]);
    }
    while (start < end) {
        double stop = end;
        for (int i = 0; crossed && i < 4; i++) {
            const double crossing = (depths[i] - line->origin.z) / line->rate.z;
            stop = min2(crossing > start ? crossing : end, stop);
        }
        add_piece(line, depths, left, top, start, stop, buffer);
        start = stop;
    }
}

/* One coordinate of the walk. Less the filter's shift, cell `index` spans [index, index + 1]. */
typedef struct {
    int index, step;
    double next, period; /* t at which it leaves the cell, and t across a cell */
} CellAxis;

static inline CellAxis axis_at(double origin, double rate, double t)
{
    const int index = int_floor(origin + rate * t);
    if (fabs(rate) < 1e-100) {
        return (CellAxis){index, 0, INFINITY, 0.0};
    }
    const double period = 1.0 / rate;
    return (CellAxis){index, rate > 0.0 ? 1 : -1, (index + (rate > 0.0) - origin) * period,
                      fabs(period)};
}

static inline void advance(CellAxis *axis)
{
    axis->index += axis->step;
    axis->next += axis->period;
}

SIMD_INLINE float read_depth(const DepthMap *map, int column, int row, bool is_inside)
{
    return is_inside ? depth_map_row(map, row)[column] : depth_map_at(map, column, row);
}

/* `is_inside` promises that no read falls off the map. */
SIMD_INLINE void walk(const DepthMap *map, int reach, bool is_inside, const MapLine *line,
                      double start, double end, SegmentBuffer *buffer)
{
    const double shift = 0.5 * reach;
    CellAxis x = axis_at(line->origin.x - shift, line->rate.x, start);
    CellAxis y = axis_at(line->origin.y - shift, line->rate.y, start);
    double lit_from = start;
    double first_z = line->origin.z + line->rate.z * start;
    while (start < end) {
        const double stop = clamp(min2(x.next, y.next), start, end);
        const double last_z = line->origin.z + line->rate.z * stop;
        const float depths[4] = {read_depth(map, x.index, y.index, is_inside),
                                 read_depth(map, x.index + reach, y.index, is_inside),
                                 read_depth(map, x.index, y.index + reach, is_inside),
                                 read_depth(map, x.index + reach, y.index + reach, is_inside)};
        const DepthBounds bounds = depth_bounds_of(depths[0], depths[1], depths[2], depths[3]);
        if (max2(first_z, last_z) > bounds.nearest) {
            segment_buffer_add_constant(buffer, lit_from, start, 1.0);
            lit_from = stop;
            if (min2(first_z, last_z) <= bounds.farthest) {
                add_cell(line, depths, x.index + shift, y.index + shift, start, stop, buffer);
            }
        }
        start = stop;
        first_z = last_z;
        if (x.next <= y.next) {
            advance(&x);
        } else {
            advance(&y);
        }
    }
    segment_buffer_add_constant(buffer, lit_from, end, 1.0);
}

SIMD_CLONES static void walk_any(const DepthMap *map, int reach, const MapLine *line, double start,
                                 double end, SegmentBuffer *buffer)
{
    const Vec3 first = map_line_at(line, start);
    const Vec3 last = map_line_at(line, end);
    if (reach && min2(min2(first.x, last.x), min2(first.y, last.y)) > 2.0 &&
        max2(first.x, last.x) < map->width - 2.0 && max2(first.y, last.y) < map->height - 2.0) {
        walk(map, 1, true, line, start, end, buffer);
    } else {
        walk(map, reach, false, line, start, end, buffer);
    }
}

/* The first t past `start` at which a tap leaves its cell or crosses one of that cell's depths. */
static double tap_change(const DepthMap *map, int reach, const MapLine *line, ShadowTap tap,
                         double start, double end)
{
    const double left = line->origin.x + tap.column - 0.5 * reach;
    const double top = line->origin.y + tap.row - 0.5 * reach;
    CellAxis x = axis_at(left, line->rate.x, start), y = axis_at(top, line->rate.y, start);
    if (x.next <= start) {
        advance(&x);
    }
    if (y.next <= start) {
        advance(&y);
    }
    double stop = min2(end, min2(x.next > start ? x.next : end, y.next > start ? y.next : end));
    for (int i = 0; i < 4; i++) {
        const double depth = depth_map_at(map, x.index + (i & reach), y.index + (i >> 1 & reach));
        const double crossing = (depth - line->origin.z) / line->rate.z;
        stop = crossing > start ? min2(crossing, stop) : stop;
    }
    return stop;
}

/* Until one of its taps changes, a kernel's vis is a sum of quadratics. Its values at a quarter, a
 * half and three quarters of the way give that sum. */
static void walk_kernel(const DepthMap *map, const ShadowKernel *kernel, const MapLine *line,
                        double start, double end, SegmentBuffer *buffer)
{
    while (start < end) {
        double stop = end, vis[3];
        for (int k = 0; k < kernel->count; k++) {
            stop = tap_change(map, kernel->is_bilinear, line, kernel->taps[k], start, stop);
        }
        for (int i = 0; i < 3; i++) {
            const Vec3 place = map_line_at(line, mix(start, stop, 0.25 * (i + 1)));
            vis[i] = shadow_kernel_test(kernel, map, place, 0.0);
        }
        const double c2 = 8.0 * ((vis[0] - vis[1]) + (vis[2] - vis[1]));
        const double c1 = 2.0 * (vis[2] - vis[0]) - c2;
        if (c1 == 0.0 && c2 == 0.0) {
            segment_buffer_add_constant(buffer, start, stop, vis[1]);
        } else {
            segment_buffer_add(buffer,
                               (Segment){start, stop, vis[1] - 0.5 * c1 - 0.25 * c2, c1, c2});
        }
        start = stop;
    }
}

void cells_walk_tap(const DepthMap *map, int reach, const MapLine *line, double start, double end,
                    SegmentBuffer *buffer)
{
    walk_any(map, reach, line, start, end, buffer);
}

void cells_walk(const DepthMap *map, const ShadowKernel *kernel, const MapLine *line, double start,
                double end, SegmentBuffer *buffer)
{
    if (shadow_kernel_is_one_tap(kernel)) {
        walk_any(map, kernel->is_bilinear, line, start, end, buffer);
    } else {
        walk_kernel(map, kernel, line, start, end, buffer);
    }
}
