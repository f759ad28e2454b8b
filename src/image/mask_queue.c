#include "image/mask_queue.h"

#include "numeric/simd.h"

/* Each step of a line waits on a read that the step before chose. So many lines step together, one
 * in each lane, and the cells in which the mask may change are put by and solved together. */

enum { MASK_LANES = 64, MASK_VECTOR = 8, MASK_CELLS = 4 * MASK_LANES };

/* What the mask does on a step. */
enum { STEP_FAILS, STEP_HOLDS, STEP_MIXED };

/* One coordinate of each line across the cells, times a sign that makes it grow. */
typedef struct {
    double start[MASK_LANES], rate[MASK_LANES], period[MASK_LANES], sign[MASK_LANES];
    double signed_cell[MASK_LANES], cell[MASK_LANES]; /* of the present step */
} MaskAxes;

/* Whole numbers are kept as doubles too, so that one vector holds as many of each. */
typedef struct {
    int count;
    MaskAxes u, v;
    double from[MASK_LANES], to[MASK_LANES], last[MASK_LANES];
    double heading[MASK_LANES];    /* where its clearances start */
    double skips_held[MASK_LANES]; /* 0 if a weight may cut a cell that holds, or else 1 */
    double step[MASK_LANES], step_before[MASK_LANES];
    int lines[MASK_LANES];
} MaskLanes;

/* Steps on which the mask may change. Each goes from (x, y) in a cell by (dx, dy), and is longer
 * than the cell only if the mask is the same throughout. */
typedef struct {
    int count;
    int lines[MASK_CELLS], steps_before[MASK_CELLS];
    double from[MASK_CELLS], to[MASK_CELLS];
    double x[MASK_CELLS], y[MASK_CELLS], dx[MASK_CELLS], dy[MASK_CELLS];
    double texels[4][MASK_CELLS];
    /* The value on the way is k[0] + k[1]·s + k[2]·s² for s from 0 to 1. It crosses the threshold
     * at the cuts, and bit i of `holds` is for the piece before cut i. */
    double k[3][MASK_CELLS], cuts[2][MASK_CELLS];
    int64_t holds[MASK_CELLS];
} MaskCells;

typedef struct {
    const MaskQueue *queue;
    bool is_weighted[MASK_LINES], holds[MASK_LINES];
    int last_steps[MASK_LINES];
    double noted[MASK_LINES];  /* from here to the next cell that is put by, the steps are alike */
    double opened[MASK_LINES]; /* where the stretch that holds began */
    MaskLanes lanes;
    MaskCells cells;
} MaskWalk;

/* From `t` on, the mask holds or does not. */
static inline void note(MaskWalk *walk, int line, double t, bool holds)
{
    if (holds && !walk->holds[line]) {
        walk->opened[line] = t;
    } else if (!holds && walk->holds[line]) {
        walk->queue->visit(walk->queue->context, line, walk->opened[line], t);
    }
    walk->holds[line] = holds;
}

/* The roots of a·x² + b·x + c, in order and clamped to [0, 1]. If it has none, both are 0. */
SIMD_INLINE void unit_roots(double a, double b, double c, double *first, double *second)
{
    const double discriminant = b * b - 4.0 * a * c;
    /* This pairing has no cancellation, and a = 0 sends one root to infinity. */
    const double q = -0.5 * (b + copysign(sqrt(max2(discriminant, 0.0)), b));
    const double one = saturate(q / a), other = saturate(c / q);
    *first = discriminant > 0.0 ? min2(one, other) : 0.0;
    *second = discriminant > 0.0 ? max2(one, other) : 0.0;
}

static inline double cubic_at(const double k[4], double x)
{
    return k[0] + x * (k[1] + x * (k[2] + x * k[3]));
}

/* Notes where a cubic in x is not negative, as x runs from 0 at `from` to 1 at `to`. Between its
 * turning points it has at most one root, which halving finds. */
static void note_cubic(MaskWalk *walk, int line, const double k[4], double from, double to)
{
    double turns[4] = {0.0, 0.0, 0.0, 1.0};
    unit_roots(3.0 * k[3], 2.0 * k[2], k[1], &turns[1], &turns[2]);
    for (int i = 0; i < 3; i++) {
        double lo = turns[i];
        double hi = turns[i + 1];
        if (!(lo < hi)) {
            continue;
        }
        const bool holds = cubic_at(k, lo) >= 0.0;
        note(walk, line, mix(from, to, lo), holds);
        if ((cubic_at(k, hi) >= 0.0) != holds) {
            while (hi - lo > 1e-15) {
                const double middle = 0.5 * (lo + hi);
                *((cubic_at(k, middle) >= 0.0) == holds ? &lo : &hi) = middle;
            }
            note(walk, line, mix(from, to, hi), !holds);
        }
    }
}

/* With (x, y) the place in the cell, the value is p00 + across·x + down·y + twist·x·y. */
SIMD_WIDE_CLONES static void solve_cells(MaskCells *cells, double threshold)
{
    for (int i = 0, count = cells->count; i < count; i++) {
        const double p00 = cells->texels[0][i], p10 = cells->texels[1][i];
        const double p01 = cells->texels[2][i], p11 = cells->texels[3][i];
        const double across = p10 - p00, down = p01 - p00, twist = p11 - p00 - across - down;
        const double x = cells->x[i], y = cells->y[i], dx = cells->dx[i], dy = cells->dy[i];
        const double a = twist * dx * dy;
        const double b = across * dx + down * dy + twist * (x * dy + y * dx);
        const double value = p00 + across * x + down * y + twist * x * y, c = value - threshold;
        double first, second;
        unit_roots(a, b, c, &first, &second);
        /* An empty piece is judged where the next one is, or failing that the one before. */
        const double last_at = 0.5 * (second < 1.0  ? second + 1.0
                                      : first < 1.0 ? first + 1.0
                                                    : 1.0);
        const double middle_at = first < second ? 0.5 * (first + second) : last_at;
        const double first_at = first > 0.0 ? 0.5 * first : middle_at;
        const int64_t holds = (c + first_at * (b + first_at * a) >= 0.0 ? 1 : 0) +
                              (c + middle_at * (b + middle_at * a) >= 0.0 ? 2 : 0) +
                              (c + last_at * (b + last_at * a) >= 0.0 ? 4 : 0);
        const double least = min2(min2(p00, p10), min2(p01, p11));
        const double most = max2(max2(p00, p10), max2(p01, p11));
        cells->holds[i] = least >= threshold ? 7 : most < threshold ? 0 : holds;
        cells->cuts[0][i] = first;
        cells->cuts[1][i] = second;
        cells->k[0][i] = value;
        cells->k[1][i] = b;
        cells->k[2][i] = a;
    }
}

static void note_weighted(MaskWalk *walk, int i)
{
    const MaskCells *cells = &walk->cells;
    const MaskLine *line = &walk->queue->lines[cells->lines[i]];
    const double k[3] = {cells->k[0][i], cells->k[1][i], cells->k[2][i]};
    const double w = mix(line->start.weight, line->end.weight, cells->from[i]);
    const double dw = mix(line->start.weight, line->end.weight, cells->to[i]) - w;
    note_cubic(walk, cells->lines[i],
               (double[]){k[0] * w - walk->queue->mask->threshold, k[1] * w + k[0] * dw,
                          k[2] * w + k[1] * dw, k[2] * dw},
               cells->from[i], cells->to[i]);
}

static void note_cells(MaskWalk *walk)
{
    MaskCells *cells = &walk->cells;
    const double threshold = walk->queue->mask->threshold;
    solve_cells(cells, threshold);
    for (int i = 0; i < cells->count; i++) {
        const int line = cells->lines[i];
        const int64_t holds = cells->holds[i];
        const int before = cells->steps_before[i];
        if (before == !walk->holds[line]) {
            note(walk, line, walk->noted[line], before);
        }
        walk->noted[line] = cells->to[i];
        if (walk->is_weighted[line] &&
            max2(max2(cells->texels[0][i], cells->texels[1][i]),
                 max2(cells->texels[2][i], cells->texels[3][i])) >= threshold) {
            note_weighted(walk, i);
            continue;
        }
        const double starts[3] = {cells->from[i],
                                  mix(cells->from[i], cells->to[i], cells->cuts[0][i]),
                                  mix(cells->from[i], cells->to[i], cells->cuts[1][i])};
        for (int64_t flips = (holds ^ (2 * holds + walk->holds[line])) & 7; flips;
             flips &= flips - 1) {
            note(walk, line, starts[__builtin_ctzll(flips)], !walk->holds[line]);
        }
    }
    cells->count = 0;
}

SIMD_INLINE void put_by(MaskWalk *walk, int lane)
{
    const Texture *texture = walk->queue->mask->texture;
    const MaskLanes *lanes = &walk->lanes;
    const MaskAxes *u = &lanes->u, *v = &lanes->v;
    const int64_t left = (int64_t)u->cell[lane], top = (int64_t)v->cell[lane];
    const size_t width = texture->width, at = (size_t)top * width + (size_t)left;
    TextureCell corners = {.at = {at, at + 1, at + width, at + width + 1}};
    if (texture->filter != TEXTURE_BILINEAR || (size_t)left >= width - 1 ||
        (size_t)top >= (size_t)texture->height - 1) {
        corners = texture_cell(texture, (Uv){u->cell[lane], v->cell[lane]});
    }
    MaskCells *cells = &walk->cells;
    const int i = cells->count++;
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        cells->texels[k][i] = texture_texel(texture, texture->channel, corners.at[k]);
    }
    const double from = lanes->from[lane], to = lanes->to[lane];
    cells->lines[i] = lanes->lines[lane];
    cells->steps_before[i] = (int)lanes->step_before[lane];
    cells->from[i] = from;
    cells->to[i] = to;
    cells->x[i] = u->sign[lane] * (u->start[lane] + u->rate[lane] * from) - u->cell[lane];
    cells->y[i] = v->sign[lane] * (v->start[lane] + v->rate[lane] * from) - v->cell[lane];
    cells->dx[i] = u->sign[lane] * u->rate[lane] * (to - from);
    cells->dy[i] = v->sign[lane] * v->rate[lane] * (to - from);
}

SIMD_INLINE double reach_edge(const MaskAxes *axes, int i, double edge)
{
    return (edge - axes->start[i]) * axes->period[i];
}

/* Finds the cell that the coordinate is in just after `t`. */
SIMD_INLINE double find_cell(MaskAxes *axes, int i, double t)
{
    const double below = floor(axes->start[i] + axes->rate[i] * t);
    const double cell = below + (reach_edge(axes, i, below + 1.0) <= t ? 1.0 : 0.0);
    axes->signed_cell[i] = cell;
    return axes->cell[i] = axes->sign[i] * (cell + 0.5) - 0.5;
}

/* Takes a step on each line, and returns a bit for each lane whose line has ended. */
SIMD_WIDE_CLONES static uint64_t step_all(MaskWalk *walk)
{
    const Mask mask = *walk->queue->mask;
    MaskLanes *lanes = &walk->lanes;
    MaskAxes *u = &lanes->u, *v = &lanes->v;
    const int count = (lanes->count + MASK_VECTOR - 1) & -MASK_VECTOR;
    double places[MASK_LANES], clearances[MASK_LANES];
    for (int i = 0; i < count; i++) {
        const double t = lanes->from[i] = lanes->to[i];
        places[i] = lanes->heading[i] + mask_side_index(&mask.u, find_cell(u, i, t)) +
                    mask_side_index(&mask.v, find_cell(v, i, t)) * mask.u.count;
    }
    for (int i = 0; i < count; i++) {
        clearances[i] = mask.clearance[(int64_t)places[i]];
    }
    int64_t events[MASK_LANES];
    for (int i = 0; i < count; i++) {
        const double square = floor(0.5 * clearances[i]), holds = clearances[i] - 2.0 * square;
        const double plain = holds > lanes->skips_held[i] ? 0.0 : square;
        const double step = plain > 0.0 ? holds : STEP_MIXED, before = lanes->step[i];
        const double to = min2(reach_edge(u, i, u->signed_cell[i] + max2(plain, 1.0)),
                               reach_edge(v, i, v->signed_cell[i] + max2(plain, 1.0)));
        /* Under the nearest filter, plain cells that differ may meet. */
        const int64_t flips = step + before == STEP_FAILS + STEP_HOLDS ? 1 : 0;
        events[i] = (plain > 0.0 ? flips : 1) + (to >= lanes->last[i] ? 2 : 0);
        lanes->step_before[i] = before;
        lanes->step[i] = step;
        lanes->to[i] = min2(to, lanes->last[i]);
    }
    uint64_t changes = 0, ends = 0;
    for (int64_t i = 0; i < count; i++) {
        changes |= (uint64_t)(events[i] & 1) << i;
        ends |= (uint64_t)(events[i] >> 1) << i;
    }
    const uint64_t used = UINT64_MAX >> (MASK_LANES - lanes->count);
    for (changes &= used; changes; changes &= changes - 1) {
        put_by(walk, __builtin_ctzll(changes));
    }
    return ends & used;
}

static inline void set_axis(MaskAxes *axes, int i, double start, double end)
{
    axes->sign[i] = copysign(1.0, end - start);
    axes->start[i] = axes->sign[i] * start;
    axes->rate[i] = fabs(end - start);
    /* The floor keeps this finite. On the rate it would tip a value that equals the threshold. */
    axes->period[i] = 1.0 / max2(axes->rate[i], 1e-200);
}

/* Puts a line in a lane, to go on from `t`. */
static inline void set_lane(MaskWalk *walk, int lane, int index, double t, double step)
{
    const MaskLine *line = &walk->queue->lines[index];
    const Uv a = texture_place(walk->queue->mask->texture, line->start.uv);
    const Uv b = texture_place(walk->queue->mask->texture, line->end.uv);
    MaskLanes *lanes = &walk->lanes;
    set_axis(&lanes->u, lane, a.u, b.u);
    set_axis(&lanes->v, lane, a.v, b.v);
    lanes->to[lane] = t;
    lanes->last[lane] = line->last;
    lanes->skips_held[lane] = !walk->is_weighted[index];
    lanes->step[lane] = step;
    lanes->heading[lane] = (1.5 - 0.5 * lanes->u.sign[lane] - lanes->v.sign[lane]) *
                           walk->queue->mask->u.count * walk->queue->mask->v.count;
    lanes->lines[lane] = index;
}

void mask_queue_flush(MaskQueue *queue)
{
    const MaskLine *lines = queue->lines;
    const int count = queue->count;
    queue->count = 0;
    MaskWalk walk;
    walk.queue = queue;
    walk.cells.count = 0;
    for (int i = 0; i < count; i++) {
        walk.is_weighted[i] = lines[i].start.weight != 1.0 || lines[i].end.weight != 1.0;
        walk.holds[i] = false;
        walk.noted[i] = lines[i].first;
    }
    MaskLanes *lanes = &walk.lanes;
    int next = lanes->count = int_min(count, MASK_LANES);
    for (int i = 0; i < next || i % MASK_VECTOR; i++) {
        set_lane(&walk, i, int_min(i, next - 1), lines[int_min(i, next - 1)].first, STEP_MIXED);
    }
    while (lanes->count > 0) {
        /* A lane that falls free takes the next line, or else that of the last lane. */
        for (uint64_t ends = step_all(&walk); ends;) {
            const int lane = 63 - __builtin_clzll(ends);
            ends ^= (uint64_t)1 << lane;
            walk.last_steps[lanes->lines[lane]] = (int)lanes->step[lane];
            if (next < count) {
                set_lane(&walk, lane, next, lines[next].first, STEP_MIXED);
                next++;
            } else if (lane < --lanes->count) {
                const int last = lanes->count;
                set_lane(&walk, lane, lanes->lines[last], lanes->to[last], lanes->step[last]);
            }
        }
        if (walk.cells.count + MASK_LANES > MASK_CELLS || lanes->count == 0) {
            note_cells(&walk);
        }
    }
    for (int i = 0; i < count; i++) {
        if (walk.last_steps[i] == !walk.holds[i]) {
            note(&walk, i, walk.noted[i], walk.last_steps[i]);
        }
        note(&walk, i, lines[i].last, false);
    }
}
