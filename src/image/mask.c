#include "image/mask.h"

#include "numeric/simd.h"

/* One sweep of a distance transform, in reading order or against it. It wraps around, which can
 * only understate the clearance of a texture that clamps or mirrors. Returns whether it changed. */
static bool sweep(Mask *mask, int step)
{
    const int width = mask->texture->width;
    const int height = mask->texture->height;
    bool has_changed = false;
    for (int row = 0; row < height; row++) {
        const int y = step > 0 ? row : height - 1 - row;
        const size_t here = (size_t)y * width;
        const size_t before = (size_t)((y - step + height) % height) * width;
        for (int column = 0; column < width; column++) {
            const int x = step > 0 ? column : width - 1 - column;
            const int left = x > 0 ? x - 1 : width - 1;
            const int right = x + 1 < width ? x + 1 : 0;
            const size_t neighbours[4] = {before + left, before + x, before + right,
                                          here + (step > 0 ? left : right)};
            const int holds = mask->clearance[here + x] & 1;
            int least = mask->clearance[here + x];
            for (int i = 0; i < 4; i++) {
                const int other = mask->clearance[neighbours[i]];
                least = int_min(least, 2 + ((other & 1) == holds ? other : holds));
            }
            has_changed = has_changed || least < mask->clearance[here + x];
            mask->clearance[here + x] = (uint8_t)least;
        }
    }
    return has_changed;
}

bool mask_build(Mask *mask, const Texture *texture, double threshold, Arena *arena, Error *error)
{
    const size_t count = (size_t)texture->width * texture->height;
    *mask = (Mask){texture, threshold, arena_new(arena, count, 1, error)};
    if (!mask->clearance) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        mask->clearance[i] =
            UINT8_MAX - 1 + (texture_texel(texture, texture->channel, i) >= threshold);
    }
    for (int calm = 0, step = 1; calm < 2; step = -step) {
        calm = sweep(mask, step) ? 0 : calm + 1;
    }
    return true;
}

/* Each step of a line waits on a read that the step before chose. So many lines step together, one
 * in each lane, and the cells in which the mask may change are put by and solved together. */

enum { MASK_LANES = 64, MASK_VECTOR = 8, MASK_CELLS = 4 * MASK_LANES };

/* One coordinate of each line across the cells, times a sign that makes it grow. */
typedef struct {
    double start[MASK_LANES], rate[MASK_LANES], period[MASK_LANES], sign[MASK_LANES];
    double signed_cell[MASK_LANES], cell[MASK_LANES]; /* of the present step */
} MaskAxes;

typedef struct {
    int count;
    MaskAxes u, v;
    double from[MASK_LANES], to[MASK_LANES], last[MASK_LANES];
    double skips_held[MASK_LANES]; /* 0 if a weight may cut a texel that holds, or else 1 */
    double known[MASK_LANES];  /* whether the mask held on the step, or 2 if that is not known */
    double texels[MASK_LANES]; /* each cell's first, or −1 if the cell is outside the texture */
    double clearances[MASK_LANES];
    int lines[MASK_LANES];
} MaskLanes;

/* Steps on which the mask may change. Each goes from (x, y) in a cell by (dx, dy), and is longer
 * than the cell only if the mask is the same throughout. */
typedef struct {
    int count;
    int lines[MASK_CELLS];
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
        if (walk->is_weighted[line] &&
            max2(max2(cells->texels[0][i], cells->texels[1][i]),
                 max2(cells->texels[2][i], cells->texels[3][i])) >= threshold) {
            note_weighted(walk, i);
        } else if (holds != (int64_t)7 * walk->holds[line]) {
            note(walk, line, cells->from[i], holds & 1);
            note(walk, line, mix(cells->from[i], cells->to[i], cells->cuts[0][i]), holds & 2);
            note(walk, line, mix(cells->from[i], cells->to[i], cells->cuts[1][i]), holds & 4);
        }
    }
    cells->count = 0;
}

SIMD_INLINE void put_by(MaskWalk *walk, int lane)
{
    const Texture *texture = walk->queue->mask->texture;
    const MaskLanes *lanes = &walk->lanes;
    const MaskAxes *u = &lanes->u, *v = &lanes->v;
    const size_t at = (size_t)(int)lanes->texels[lane], width = texture->width;
    TextureCell corners = {.at = {at, at + 1, at + width, at + width + 1}};
    if (texture->filter != TEXTURE_BILINEAR || lanes->texels[lane] < 0) {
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

/* Where the coordinate leaves the cells that have only texels within `reach` of its cell's first,
 * or leaves its cell if `reach` is 0. */
SIMD_INLINE double leave_cells(const MaskAxes *axes, int i, double reach)
{
    const double cells = max2(reach + 0.5 - 0.5 * axes->sign[i], 1.0);
    return reach_edge(axes, i, axes->signed_cell[i] + cells);
}

/* Takes a step on each line, and returns a bit for each lane whose line has ended. */
SIMD_WIDE_CLONES static uint64_t step_all(MaskWalk *walk)
{
    const Texture *texture = walk->queue->mask->texture;
    const double width = texture->width, height = texture->height;
    MaskLanes *lanes = &walk->lanes;
    const int count = (lanes->count + MASK_VECTOR - 1) & -MASK_VECTOR;
    for (int i = 0; i < count; i++) {
        const double t = lanes->from[i] = lanes->to[i];
        const double left = find_cell(&lanes->u, i, t), top = find_cell(&lanes->v, i, t);
        const double outside = max2(-min2(left, top), max2(left + 2.0 - width, top + 2.0 - height));
        lanes->texels[i] = outside > 0.0 ? -1.0 : top * width + left;
    }
    const uint8_t *clearance = walk->queue->mask->clearance;
    for (int i = 0; i < lanes->count; i++) {
        lanes->clearances[i] =
            clearance[lanes->texels[i] >= 0
                          ? (size_t)(int)lanes->texels[i]
                          : texture_cell(texture, (Uv){lanes->u.cell[i], lanes->v.cell[i]}).at[0]];
    }
    int64_t events[MASK_LANES];
    for (int i = 0; i < count; i++) {
        const double steps = floor(0.5 * lanes->clearances[i]);
        const double holds = lanes->clearances[i] - 2.0 * steps;
        /* Within this of the texel, every texel falls on its side. */
        const double reach = holds > lanes->skips_held[i] ? 0.0 : steps - 1.0;
        const double known = reach > 0.0 ? holds : 2.0;
        const double to = min2(leave_cells(&lanes->u, i, reach), leave_cells(&lanes->v, i, reach));
        const int64_t differs = known != lanes->known[i] ? 1 : 0;
        events[i] = (reach > 0.0 ? differs : 1) + (to >= lanes->last[i] ? 2 : 0);
        lanes->known[i] = known;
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
    /* The least rate keeps the period finite, and leaves no cell. */
    axes->rate[i] = max2(fabs(end - start), 1e-200);
    axes->period[i] = 1.0 / axes->rate[i];
}

/* Puts a line in a lane, to go on from `t`. */
static inline void set_lane(MaskWalk *walk, int lane, int index, double t, double known)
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
    lanes->known[lane] = known;
    lanes->lines[lane] = index;
    lanes->clearances[lane] = 0;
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
    }
    MaskLanes *lanes = &walk.lanes;
    int next = lanes->count = int_min(count, MASK_LANES);
    for (int i = 0; i < next || i % MASK_VECTOR; i++) {
        set_lane(&walk, i, int_min(i, next - 1), lines[int_min(i, next - 1)].first, 0.0);
    }
    while (lanes->count > 0) {
        /* A lane that falls free takes the next line or, when there are no more, the last lane's.
         */
        for (uint64_t ends = step_all(&walk); ends;) {
            const int lane = 63 - __builtin_clzll(ends);
            ends ^= (uint64_t)1 << lane;
            if (next < count) {
                set_lane(&walk, lane, next, lines[next].first, 0.0);
                next++;
            } else if (lane < --lanes->count) {
                const int last = lanes->count;
                set_lane(&walk, lane, lanes->lines[last], lanes->to[last], lanes->known[last]);
            }
        }
        if (walk.cells.count + MASK_LANES > MASK_CELLS || lanes->count == 0) {
            note_cells(&walk);
        }
    }
    for (int i = 0; i < count; i++) {
        note(&walk, i, lines[i].last, false);
    }
}
