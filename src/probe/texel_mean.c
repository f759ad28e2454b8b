/* The mean of the radiance L over each texel of a tile, by the cheapest of three rules that fits.
 *
 * Smooth: with c the centre's L and m the mean of the corners', (2c + m)/3 is exact for cubics, and
 * |c − m|/3 is the error of the next lower rule. Where that is too much, Gauss's 2 × 2 points give
 * a second result of the same order, and the gap between the two is the error.
 *
 * One edge: bisection finds where it crosses the texel's border and its own chord's normal. A
 * parabola through those points gives the area on each side, where the rule above applies.
 *
 * Anything else: n × n jittered rays. In each 2 × 2 of them, (a − b − c + d)² has the variance of
 * their sum as its least mean. n doubles where the error is worst, while the tile's budget lasts.
 * A texel that holds a target is first quartered about it, until such a grid cannot miss it. */

#include "probe/texel_mean.h"

#include "base/memory.h"
#include "numeric/simd.h"

#include <stdlib.h>

/* Rays along a side of a jittered grid: at first, at most, and at most before quartering. */
enum { FIRST_GRID = 4, LAST_GRID = 128, TARGET_GRID = 16 };
/* The rays that a tile may spend on finer grids, apart from urgent ones. They suit a few
 * corners. A tile with more unsettled texels shows a texture finer than they are, which no budget
 * would settle, and whose noise a blurred reflection averages away. */
enum { TILE_BUDGET = 48 * TILE_TEXELS, MOST_UNSETTLED = 24 };
/* A first grid puts this many rays on a target. Rays are precise to 1e-6 rad, or 2^−12 texel. */
enum { TARGET_RAYS = 16, MAX_BISECTIONS = 12 };
/* The part of its tile's light that makes a texel's noise urgent. */
#define URGENT_SHARE 0.2
/* A wide lobe over a tile's targets takes in about this many times the rest of its light. */
#define REST_WEIGHT 2.0
/* Samples beside one edge lie within this part of its contrast from one side's value. */
#define SIDE_SPREAD 0.15
/* The edge is sought this part of its chord's length to either side of the chord. */
#define MOST_SAG 0.125

typedef enum { RULE_SMOOTH, RULE_EDGE, RULE_GRIDS } Rule;

typedef struct {
    Rule rule;
    bool has_target;
    FaceSample corners[4], centre; /* the corners in order round it */
    Rgb least, most;               /* of those five */
    Estimate mean;
    Rgb noise;
} Texel;

/* A square of one texel, with the result of its latest grid. */
typedef struct {
    int texel;
    FacePoint corner;
    double size;
    int grid;
    Estimate mean;
    Rgb noise, least, most;
    Rgb variance; /* of the sum of its rays */
    bool is_due;  /* its grid is still to be sampled */
} Square;

typedef struct {
    const TexelTile *tile;
    Random random;
    Rgb flux;             /* the sum of the texels' means, once grids are sampled */
    double urgent_share;  /* of that, the light whose tolerance one texel's noise may take */
    TexelTarget *targets; /* the tile's, in any order */
    Texel texels[TILE_TEXELS];
    Square *squares;
    size_t square_count, square_capacity;
} Averager;

static void look(Averager *averager, FaceSample *samples, int count)
{
    texel_tile_look(averager->tile, &averager->random, samples, count);
}

/* Noise under the rays' own error is not worth lowering. */
static Rgb allowed_noise(const Averager *averager, const Texel *texel)
{
    const double tolerance = averager->tile->tolerance * averager->tile->averaging;
    return rgb_max(estimate_allowed(texel->mean.value, tolerance, ESTIMATE_FLOOR),
                   texel->mean.error);
}

/* No lobe averages away the noise of a texel that holds much of its tile's light, such as a lamp's.
 * Noise above this is lowered whatever that costs. */
static Rgb urgent_noise(const Averager *averager, const Texel *texel)
{
    const Rgb scale = rgb_max(texel->mean.value, rgb_scale(averager->flux, averager->urgent_share));
    return rgb_max(estimate_allowed(scale, averager->tile->tolerance, ESTIMATE_FLOOR),
                   texel->mean.error);
}

static bool is_settled(const Averager *averager, const Texel *texel)
{
    return !(estimate_excess(texel->noise, allowed_noise(averager, texel)) > 1.0);
}

/* Adds the smooth rule's result for a part of a texel. */
static void add_smooth(Texel *texel, Estimate centre, Rgb rim, double area)
{
    const Rgb bulge = rgb_scale(rgb_sub(centre.value, rim), 1.0 / 3.0);
    centre.value = rgb_sub(centre.value, bulge);
    texel->mean = estimate_add(texel->mean, centre, rgb_splat(area));
    texel->noise = rgb_add_scaled(texel->noise, rgb_abs(bulge), area);
}

static bool is_in_tile(const TexelTile *tile, int column, int row)
{
    return column >= 0 && row >= 0 && column < tile->width && row < tile->height;
}

static void apply_smooth_rule(Averager *averager)
{
    enum { ROW = TEXEL_TILE + 1 };
    static const int ROUND[4] = {0, 1, ROW + 1, ROW};
    const TexelTile *tile = averager->tile;
    FaceSample corners[ROW * ROW], centres[TILE_TEXELS];
    for (int i = 0; i < ROW * ROW; i++) {
        corners[i].at = (FacePoint){tile->left + int_min(i % ROW, tile->width),
                                    tile->top + int_min(i / ROW, tile->height)};
    }
    for (int i = 0; i < TILE_TEXELS; i++) {
        const FacePoint corner = corners[i + i / TEXEL_TILE].at;
        centres[i].at = (FacePoint){corner.x + 0.5, corner.y + 0.5};
    }
    look(averager, corners, ROW * (tile->height + 1));
    look(averager, centres, TEXEL_TILE * tile->height);
    for (int i = 0; i < TEXEL_TILE * tile->height; i++) {
        Texel *texel = &averager->texels[i];
        texel->centre = centres[i];
        texel->least = texel->most = centres[i].light.value;
        Rgb rim = {0};
        for (int k = 0; k < 4; k++) {
            texel->corners[k] = corners[i + i / TEXEL_TILE + ROUND[k]];
            const Rgb value = texel->corners[k].light.value;
            rim = rgb_add_scaled(rim, value, 0.25);
            texel->least = rgb_min(texel->least, value);
            texel->most = rgb_max(texel->most, value);
        }
        add_smooth(texel, centres[i].light, rim, 1.0);
    }
}

/* Two points with an edge between them: the first on side 0, the second on side 1. */
typedef struct {
    FaceSample ends[2];
} Bracket;

typedef struct {
    Texel *texel;
    Rgb sides[2];        /* a value from each */
    int crossed[2];      /* the corners after which the border crosses to side 1, and back */
    Bracket brackets[3]; /* those two crossings, and that of the chord's normal */
    int steps;
} Edge;

static double gap(Rgb a, Rgb b)
{
    return rgb_dot(rgb_abs(rgb_sub(a, b)), rgb_splat(1.0));
}

static int side_of(const Edge *edge, const FaceSample *sample)
{
    return gap(sample->light.value, edge->sides[1]) < gap(sample->light.value, edge->sides[0]);
}

static FacePoint between(FacePoint a, FacePoint b)
{
    return (FacePoint){0.5 * (a.x + b.x), 0.5 * (a.y + b.y)};
}

static FacePoint crossing_of(const Bracket *bracket)
{
    return between(bracket->ends[0].at, bracket->ends[1].at);
}

/* False unless the five samples fall in two groups that one line could part. */
static bool begin_edge(const Averager *averager, Texel *texel, Edge *edge)
{
    const Rgb first = texel->corners[0].light.value;
    *edge = (Edge){.texel = texel, .sides = {first, first}};
    for (int k = 1; k < 4; k++) {
        const Rgb value = texel->corners[k].light.value;
        edge->sides[1] = gap(value, first) > gap(edge->sides[1], first) ? value : edge->sides[1];
    }
    int crossings = 0;
    for (int k = 0; k < 5; k++) {
        const FaceSample *sample = k < 4 ? &texel->corners[k] : &texel->centre;
        const FaceSample *next = &texel->corners[(k + 1) % 4];
        const int side = side_of(edge, sample);
        if (gap(sample->light.value, edge->sides[side]) >
            SIDE_SPREAD * gap(first, edge->sides[1])) {
            return false;
        }
        if (k < 4 && side != side_of(edge, next)) {
            edge->crossed[side] = k;
            edge->brackets[side].ends[side] = *sample;
            edge->brackets[side].ends[!side] = *next;
            crossings++;
        }
    }
    const Rgb contrast = rgb_sub(texel->most, texel->least);
    const double steps = log2(2.0 * estimate_excess(contrast, allowed_noise(averager, texel)));
    edge->steps = (int)clamp(ceil(steps), 5.0, MAX_BISECTIONS);
    return crossings == 2;
}

/* Narrows some brackets of every edge. The chord's normal starts 4 times shorter than a side. */
static void bisect(Averager *averager, Edge *edges, int count, int first, int last)
{
    for (int step = first; step < MAX_BISECTIONS; step++) {
        FaceSample middles[2 * TILE_TEXELS];
        int used = 0;
        for (const Edge *edge = edges; edge < edges + count; edge++) {
            for (int k = first; k <= last && step < edge->steps; k++) {
                middles[used++].at = crossing_of(&edge->brackets[k]);
            }
        }
        look(averager, middles, used);
        const FaceSample *middle = middles;
        for (Edge *edge = edges; edge < edges + count; edge++) {
            for (int k = first; k <= last && step < edge->steps; k++, middle++) {
                edge->brackets[k].ends[side_of(edge, middle)] = *middle;
            }
        }
    }
}

/* Twice the area of a triangle, positive if it turns as a texel's corners do. */
static double turn(FacePoint a, FacePoint b, FacePoint c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static void bracket_normal(Edge *edge)
{
    const FacePoint a = crossing_of(&edge->brackets[0]), b = crossing_of(&edge->brackets[1]);
    const FacePoint middle = between(a, b);
    const FacePoint towards_0 = {MOST_SAG * (a.y - b.y), MOST_SAG * (b.x - a.x)};
    edge->brackets[2].ends[0].at = (FacePoint){middle.x + towards_0.x, middle.y + towards_0.y};
    edge->brackets[2].ends[1].at = (FacePoint){middle.x - towards_0.x, middle.y - towards_0.y};
}

/* One side of the chord, as a fan of triangles: returns its area, and sets its centroid with the
 * value that a linear L would have there. */
static double measure_side(const Edge *edge, int side, FaceSample *centroid)
{
    FaceSample outline[5] = {edge->brackets[!side].ends[side]};
    outline[0].at = crossing_of(&edge->brackets[!side]);
    int count = 1;
    for (int k = edge->crossed[!side]; k != edge->crossed[side];) {
        k = (k + 1) % 4;
        outline[count++] = edge->texel->corners[k];
    }
    outline[count] = edge->brackets[side].ends[side];
    outline[count].at = crossing_of(&edge->brackets[side]);
    double area = 0.0;
    *centroid = (FaceSample){0};
    for (int i = 1; i < count; i++) {
        area += 0.5 * turn(outline[0].at, outline[i].at, outline[i + 1].at);
    }
    for (int i = 1; i < count; i++) {
        const double weight = turn(outline[0].at, outline[i].at, outline[i + 1].at) / (6.0 * area);
        for (int k = 0; k < 3; k++) {
            const FaceSample *corner = &outline[k == 0 ? 0 : i + k - 1];
            centroid->at.x += weight * corner->at.x;
            centroid->at.y += weight * corner->at.y;
            centroid->light = estimate_add(centroid->light, corner->light, rgb_splat(weight));
        }
    }
    return area;
}

/* The parabola holds 4/3 of the triangle between the chord and the third crossing. A corner would
 * hold from one to two such triangles. */
static void finish_edge(Edge *edge, const FaceSample linear[2], const FaceSample seen[2],
                        const double areas[2])
{
    Texel *texel = edge->texel;
    const FacePoint a = crossing_of(&edge->brackets[0]), b = crossing_of(&edge->brackets[1]);
    const double gained_by_1 = 0.5 * turn(a, b, crossing_of(&edge->brackets[2]));
    const Rgb step =
        rgb_sub(edge->brackets[0].ends[1].light.value, edge->brackets[0].ends[0].light.value);
    texel->mean = (Estimate){.value = rgb_scale(step, 4.0 / 3.0 * gained_by_1)};
    const double length = hypot(b.x - a.x, b.y - a.y);
    texel->noise =
        rgb_scale(rgb_abs(step), 2.0 / 3.0 * fabs(gained_by_1) + ldexp(0.5 * length, -edge->steps));
    for (int side = 0; side < 2; side++) {
        add_smooth(texel, seen[side].light, linear[side].light.value, areas[side]);
    }
    /* A centre that the chord puts on the wrong side shows a second edge. */
    const double offset = turn(a, b, texel->centre.at);
    const bool is_astray = (offset < 0.0) != side_of(edge, &texel->centre) &&
                           fabs(offset) > 2.0 * fabs(gained_by_1) + ldexp(length, -edge->steps);
    const FacePoint apex = crossing_of(&edge->brackets[2]), centre = texel->centre.at;
    const bool is_sharp = fabs(gained_by_1) > 0.35 * MOST_SAG * length * length ||
                          max2(fabs(apex.x - centre.x), fabs(apex.y - centre.y)) > 0.5;
    texel->rule = is_astray || is_sharp ? RULE_GRIDS : RULE_EDGE;
}

/* For a quartic the two rules err in the ratio 3 : −2. Lest they agree by chance on a texture
 * that is too fine for both, a tenth of the lower rule's error stays. */
static void apply_gauss_rule(Averager *averager, Texel *const *texels, int count)
{
    const double offset = 0.5 / sqrt(3.0);
    FaceSample samples[4 * TILE_TEXELS];
    for (int i = 0; i < 4 * count; i++) {
        const FacePoint centre = texels[i / 4]->centre.at;
        samples[i].at = (FacePoint){centre.x + (i & 1 ? offset : -offset),
                                    centre.y + (i & 2 ? offset : -offset)};
    }
    look(averager, samples, 4 * count);
    for (int i = 0; i < count; i++) {
        Texel *texel = texels[i];
        Rgb change = rgb_scale(texel->mean.value, -1.0);
        for (const FaceSample *sample = &samples[4 * i]; sample < &samples[4 * i + 4]; sample++) {
            change = rgb_add_scaled(change, sample->light.value, 0.25);
            texel->least = rgb_min(texel->least, sample->light.value);
            texel->most = rgb_max(texel->most, sample->light.value);
        }
        texel->mean.value = rgb_add_scaled(texel->mean.value, change, 0.6);
        texel->noise = rgb_add_scaled(rgb_abs(change), texel->noise, 0.1);
        texel->rule = is_settled(averager, texel) ? RULE_SMOOTH : RULE_GRIDS;
    }
}

static void apply_finer_rules(Averager *averager, Edge *edges)
{
    Texel *curved[TILE_TEXELS];
    int count = 0, curved_count = 0;
    for (int i = 0; i < TEXEL_TILE * averager->tile->height; i++) {
        Texel *texel = &averager->texels[i];
        if (i % TEXEL_TILE >= averager->tile->width || texel->has_target ||
            is_settled(averager, texel)) {
            continue;
        }
        if (begin_edge(averager, texel, &edges[count])) {
            count++;
        } else {
            curved[curved_count++] = texel;
        }
    }
    apply_gauss_rule(averager, curved, curved_count);
    bisect(averager, edges, count, 0, 1);
    FaceSample linear[TILE_TEXELS][2], seen[TILE_TEXELS][2];
    double areas[TILE_TEXELS][2];
    for (int i = 0; i < count; i++) {
        bracket_normal(&edges[i]);
        for (int side = 0; side < 2; side++) {
            areas[i][side] = measure_side(&edges[i], side, &linear[i][side]);
            seen[i][side] = linear[i][side];
        }
    }
    bisect(averager, edges, count, 2, 2);
    look(averager, seen[0], 2 * count);
    for (int i = 0; i < count; i++) {
        finish_edge(&edges[i], linear[i], seen[i], areas[i]);
        edges[i].texel->rule =
            is_settled(averager, edges[i].texel) ? edges[i].texel->rule : RULE_GRIDS;
    }
}

/* Rays of one square's grid, from `first` on. */
typedef struct {
    Square *square;
    int first, count;
} GridRun;

static void place_run(Averager *averager, GridRun run, FaceSample *samples)
{
    const Square *square = run.square;
    const int blocks = square->grid / 2;
    const double cell = square->size / square->grid;
    for (int i = 0; i < run.count; i++) {
        const int block = (run.first + i) / 4;
        const int column = block % blocks * 2 + (i & 1), row = block / blocks * 2 + i / 2 % 2;
        samples[i].at.x = square->corner.x + cell * (column + random_unit(&averager->random));
        samples[i].at.y = square->corner.y + cell * (row + random_unit(&averager->random));
    }
}

/* A sliver of two rays' area is easily missed, at any contrast seen so far. */
static void add_run(GridRun run, const FaceSample *samples)
{
    Square *square = run.square;
    const double share = 1.0 / (square->grid * square->grid);
    Estimate mean = run.first > 0 ? square->mean : (Estimate){0};
    Rgb variance = run.first > 0 ? square->variance : rgb_splat(0.0), twist = {0};
    for (int i = 0; i < run.count; i++) {
        const Rgb value = samples[i].light.value;
        mean = estimate_add(mean, samples[i].light, rgb_splat(share));
        square->least = rgb_min(square->least, value);
        square->most = rgb_max(square->most, value);
        twist = rgb_add_scaled(twist, value, i % 4 == 0 || i % 4 == 3 ? 1.0 : -1.0);
        if (i % 4 == 3) {
            variance = rgb_add(variance, rgb_mul(twist, twist));
            twist = rgb_splat(0.0);
        }
    }
    const Rgb deviation = estimate_root(variance);
    const Rgb missed = rgb_sub(square->most, square->least);
    square->mean = mean;
    square->variance = variance;
    square->noise = rgb_scale(
        rgb_add_scaled(rgb_scale(missed, 2.0), deviation, ESTIMATE_STANDARD_ERRORS), share);
}

/* Replaces the result of each square that is due by that of a fresh grid, so that the choice of the
 * grid, which the last one decided, does not bias it. Small grids share a batch. */
static void sample_squares(Averager *averager, Square *squares, size_t count)
{
    int done = 0; /* of the rays of squares[next] */
    for (size_t next = 0; next < count;) {
        FaceSample samples[BATCH];
        GridRun runs[BATCH / (FIRST_GRID * FIRST_GRID)];
        int used = 0, run_count = 0;
        while (next < count && used < BATCH) {
            Square *square = &squares[next];
            const int left = square->is_due ? square->grid * square->grid - done : 0;
            const GridRun run = {square, done, int_min(left, BATCH - used)};
            if (left > 0) {
                place_run(averager, run, samples + used);
                runs[run_count++] = run;
                used += run.count;
            }
            square->is_due = run.count < left;
            done = square->is_due ? done + run.count : 0;
            next += !square->is_due;
        }
        look(averager, samples, used);
        for (int k = 0, first = 0; k < run_count; first += runs[k++].count) {
            add_run(runs[k], samples + first);
        }
    }
}

/* Covers a square with ones that are due. Targets that touch it are moved to the front of
 * `targets`. */
static bool add_squares(Averager *averager, Square square, TexelTarget *targets, size_t count)
{
    size_t touching = 0;
    double area = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const TexelTarget target = targets[i];
        if (texel_target_touches(&target, square.corner, square.size)) {
            targets[i] = targets[touching];
            targets[touching++] = target;
            area = min2(area, target.area);
        }
    }
    const double wanted = square.size * sqrt(TARGET_RAYS / area);
    if (wanted > TARGET_GRID && square.size > ldexp(TARGET_GRID, -MAX_BISECTIONS)) {
        bool ok = true;
        for (int k = 0; ok && k < 4; k++) {
            Square quarter = {.texel = square.texel, .size = 0.5 * square.size};
            quarter.corner = (FacePoint){square.corner.x + (k & 1) * quarter.size,
                                         square.corner.y + (k >> 1) * quarter.size};
            quarter.least = rgb_splat(INFINITY);
            quarter.most = rgb_splat(-INFINITY);
            ok = add_squares(averager, quarter, targets, touching);
        }
        return ok;
    }
    for (square.grid = FIRST_GRID; square.grid < min2(wanted, TARGET_GRID);) {
        square.grid *= 2;
    }
    if (!memory_reserve(&averager->squares, &averager->square_capacity, averager->square_count + 1,
                        sizeof square, NULL)) {
        return false;
    }
    square.is_due = true;
    averager->squares[averager->square_count++] = square;
    return true;
}

static Square whole_square(const Averager *averager, int index)
{
    const Texel *texel = &averager->texels[index];
    const int column = index % TEXEL_TILE, row = index / TEXEL_TILE;
    return (Square){index,
                    {averager->tile->left + column, averager->tile->top + row},
                    1.0,
                    FIRST_GRID,
                    .least = texel->least,
                    .most = texel->most};
}

static bool shows_detail(const Averager *averager, const Square *check)
{
    const Texel *texel = &averager->texels[check->texel];
    const Rgb news =
        rgb_max(rgb_sub(check->most, texel->most), rgb_sub(texel->least, check->least));
    return estimate_excess(news, allowed_noise(averager, texel)) > FIRST_GRID;
}

/* The texels that need grids, in the order in which they were found. */
typedef struct {
    int texels[TILE_TEXELS], count;
    int neighbours[TILE_TEXELS]; /* of each texel of the tile, how many have joined */
    Square checks[TILE_TEXELS];
    int check_count;
} GridQueue;

static void join_grids(Averager *averager, GridQueue *queue, int index)
{
    if (averager->texels[index].rule != RULE_GRIDS) {
        averager->texels[index].rule = RULE_GRIDS;
        queue->texels[queue->count++] = index;
    }
}

static void tell_neighbours(Averager *averager, GridQueue *queue, int index)
{
    for (int k = 0; k < 9; k++) {
        const int column = index % TEXEL_TILE + k % 3 - 1, row = index / TEXEL_TILE + k / 3 - 1;
        const int beside = row * TEXEL_TILE + column;
        if (!is_in_tile(averager->tile, column, row) ||
            averager->texels[beside].rule == RULE_GRIDS) {
            continue;
        }
        if (++queue->neighbours[beside] == 1) {
            queue->checks[queue->check_count++] = whole_square(averager, beside);
        } else if (queue->neighbours[beside] == 5) {
            join_grids(averager, queue, beside);
        }
    }
}

/* A line thinner than a texel shows in some texels' first samples and not in others'. So each texel
 * beside one that needed grids is checked by a grid, and joins them if that finds anything new. One
 * that they surround joins too: its few samples only happened to agree. */
static void spread_grids(Averager *averager)
{
    GridQueue queue = {0};
    for (int i = 0; i < TILE_TEXELS; i++) {
        if (averager->texels[i].rule == RULE_GRIDS || averager->texels[i].has_target) {
            averager->texels[i].rule = RULE_GRIDS;
            queue.texels[queue.count++] = i;
        }
    }
    for (int next = 0; next < queue.count; queue.check_count = 0) {
        while (next < queue.count) {
            tell_neighbours(averager, &queue, queue.texels[next++]);
        }
        for (Square *check = queue.checks; check < queue.checks + queue.check_count; check++) {
            check->is_due = averager->texels[check->texel].rule != RULE_GRIDS;
        }
        sample_squares(averager, queue.checks, (size_t)queue.check_count);
        for (Square *check = queue.checks; check < queue.checks + queue.check_count; check++) {
            if (shows_detail(averager, check)) {
                join_grids(averager, &queue, check->texel);
            }
        }
    }
}

static bool sample_first_grids(Averager *averager)
{
    for (int i = 0; i < TILE_TEXELS; i++) {
        const Texel *texel = &averager->texels[i];
        if (texel->rule == RULE_GRIDS &&
            !add_squares(averager, whole_square(averager, i), averager->targets,
                         texel->has_target ? averager->tile->target_count : 0)) {
            return false;
        }
    }
    sample_squares(averager, averager->squares, averager->square_count);
    return true;
}

/* The squares of one texel follow one another. Returns the first of the next texel's. */
static size_t sum_squares(Averager *averager, size_t first)
{
    const int index = averager->squares[first].texel;
    Texel *texel = &averager->texels[index];
    Rgb variance = {0};
    texel->mean = (Estimate){0};
    for (; first < averager->square_count && averager->squares[first].texel == index; first++) {
        const Square *square = &averager->squares[first];
        const double area = square->size * square->size;
        texel->mean = estimate_add(texel->mean, square->mean, rgb_splat(area));
        variance = rgb_add_scaled(variance, rgb_mul(square->noise, square->noise), area * area);
    }
    texel->noise = estimate_root(variance);
    return first;
}

/* Doubles the grids that have at least their share of a texel's excess noise, or with `is_trial`
 * only counts what that would cost. Returns the number of rays. */
static long refine_grids(Averager *averager, Rgb (*limit)(const Averager *, const Texel *),
                         bool is_trial)
{
    long cost = 0;
    for (size_t first = 0, end; first < averager->square_count; first = end) {
        end = sum_squares(averager, first);
        const Texel *texel = &averager->texels[averager->squares[first].texel];
        const Rgb allowed = limit(averager, texel);
        for (size_t i = first; i < end && estimate_excess(texel->noise, allowed) > 1.0; i++) {
            Square *square = &averager->squares[i];
            const double share =
                estimate_excess(square->noise, allowed) * square->size * square->size;
            if (square->grid < LAST_GRID && share * share * (double)(end - first) > 1.0) {
                cost += 4L * square->grid * square->grid;
                if (!is_trial) {
                    square->grid *= 2;
                    square->is_due = true;
                }
            }
        }
    }
    sample_squares(averager, averager->squares, averager->square_count);
    return cost;
}

static void lower_urgent_noise(Averager *averager)
{
    while (refine_grids(averager, urgent_noise, false) > 0) {
    }
}

static void converge_grids(Averager *averager)
{
    long cost = refine_grids(averager, allowed_noise, true);
    int unsettled = 0;
    for (int i = 0; i < TILE_TEXELS; i++) {
        const Texel *texel = &averager->texels[i];
        averager->flux = rgb_add(averager->flux, texel->mean.value);
        unsettled += texel->rule == RULE_GRIDS && !is_settled(averager, texel);
    }
    /* A small cube has few tiles, and may spend as much in all as one of 128². */
    const long share = int_clamp(128 * 128 / (averager->tile->side * averager->tile->side), 1, 32);
    long budget = unsettled <= MOST_UNSETTLED * share ? TILE_BUDGET * share : 0;
    while (cost > 0 && cost <= budget) {
        budget -= refine_grids(averager, allowed_noise, false);
        cost = refine_grids(averager, allowed_noise, true);
    }
    lower_urgent_noise(averager);
}

static void averager_destroy(Averager *averager)
{
    if (averager) {
        free(averager->squares);
        free(averager->targets);
    }
    free(averager);
}

/* NULL for want of memory. */
static Averager *averager_create(const TexelTile *tile)
{
    Averager *averager = memory_new(1, sizeof *averager, NULL);
    TexelTarget *targets = averager ? memory_new(tile->target_count, sizeof *targets, NULL) : NULL;
    if (!targets) {
        free(averager);
        return NULL;
    }
    averager->tile = tile;
    averager->random.state = tile->seed;
    averager->urgent_share = URGENT_SHARE;
    averager->targets = targets;
    for (size_t k = 0; k < tile->target_count; k++) {
        targets[k] = tile->targets[k];
    }
    bool has_target[TILE_TEXELS];
    texel_tile_find_targets(tile, has_target);
    for (int i = 0; i < TILE_TEXELS; i++) {
        averager->texels[i].has_target = has_target[i];
    }
    return averager;
}

/* Every texel, or only those with a target. */
static void store_texels(const Averager *averager, bool is_whole, TexelMeans *result)
{
    for (int i = 0; i < TILE_TEXELS; i++) {
        const Texel *texel = &averager->texels[i];
        if (is_whole || texel->has_target) {
            result->means[i] =
                (Estimate){rgb_max(rgb_splat(0.0), texel->mean.value), texel->mean.error};
            result->noise[i] = texel->noise;
            result->is_by_edges[i] = !is_whole;
        }
    }
}

bool texel_means(const TexelTile *tile, TexelMeans *result)
{
    Averager *averager = averager_create(tile);
    Edge *edges = malloc(TILE_TEXELS * sizeof *edges);
    bool ok = averager && edges;
    if (ok) {
        apply_smooth_rule(averager);
        apply_finer_rules(averager, edges);
        spread_grids(averager);
        ok = sample_first_grids(averager);
        converge_grids(averager);
        store_texels(averager, true, result);
    }
    averager_destroy(averager);
    free(edges);
    return ok;
}

/* Gives each texel with a target to the grids. Its corners show any edge that they may miss. */
static void mark_targets(Averager *averager)
{
    FaceSample corners[4 * TILE_TEXELS];
    int count = 0;
    for (int i = 0; i < TILE_TEXELS; i++) {
        const FacePoint first = whole_square(averager, i).corner;
        for (int k = 0; averager->texels[i].has_target && k < 4; k++) {
            corners[count++].at = (FacePoint){first.x + (k & 1), first.y + (k >> 1)};
        }
    }
    look(averager, corners, count);
    const FaceSample *corner = corners;
    for (Texel *texel = averager->texels; texel < averager->texels + TILE_TEXELS; texel++) {
        texel->rule = texel->has_target ? RULE_GRIDS : RULE_SMOOTH;
        texel->least = rgb_splat(INFINITY);
        texel->most = rgb_splat(-INFINITY);
        for (int k = 0; texel->has_target && k < 4; k++, corner++) {
            texel->least = rgb_min(texel->least, corner->light.value);
            texel->most = rgb_max(texel->most, corner->light.value);
        }
    }
}

/* Sets the flux, as that of the squares and `rest`, and judges all their noise against it. */
static bool are_targets_settled(Averager *averager, Rgb rest)
{
    Rgb variance = {0};
    averager->flux = rest;
    for (size_t first = 0; first < averager->square_count;) {
        const Texel *texel = &averager->texels[averager->squares[first].texel];
        first = sum_squares(averager, first);
        averager->flux = rgb_add(averager->flux, texel->mean.value);
        variance = rgb_add(variance, rgb_mul(texel->noise, texel->noise));
    }
    return estimate_is_within(
        estimate_root(variance),
        estimate_allowed(averager->flux, averager->tile->tolerance, ESTIMATE_FLOOR));
}

bool texel_means_of_targets(const TexelTile *tile, TexelMeans *result)
{
    Averager *averager = averager_create(tile);
    if (!averager) {
        return false;
    }
    mark_targets(averager);
    const bool ok = sample_first_grids(averager);
    Rgb rest = {0};
    for (int i = 0; i < TILE_TEXELS; i++) {
        rest = rgb_add_scaled(rest, result->means[i].value, REST_WEIGHT);
    }
    averager->urgent_share = 1.0;
    while (!are_targets_settled(averager, rest) && averager->urgent_share > URGENT_SHARE) {
        averager->urgent_share *= 0.7;
        lower_urgent_noise(averager);
    }
    store_texels(averager, false, result);
    averager_destroy(averager);
    return ok;
}
