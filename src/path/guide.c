#include "path/guide.h"

#include "base/vec.h"
#include "numeric/random.h"

#include <stdlib.h>

/* The share of the squares' chances that the points cannot change. */
#define PRIOR_SHARE 0.05
/* With fewer points than FEW, a node that has them in three quarters is taken to be even. A lone
 * point is followed down only if its square has fewer than that, to explore about it. */
enum { FEW = 48, MOST_DEPTH = 26, MOST_LONE_DEPTH = 12 };
/* Quarters whose weights differ by less than this χ² are taken to be equal, unless one is empty
 * among TELLING_POINTS. Finer detail is still looked for under the weight of MANY typical points.
 */
#define NOISE_CHI_SQUARED 8.0
enum { TELLING_POINTS = 12, MANY = 100 };
/* One point in this many has a stray copy. These fill the slivers of a bright region that lie in a
 * quarter which no point fell in, where the density would be a thousandth of that beside them. */
enum { STRAY_EVERY = 3 };
/* Far enough under 1 that a point in the deepest leaf is not rounded into the next. */
#define ALMOST_ONE (1.0 - 0x1p-26)

/* The pairs of numbers that lead to a node fill a rectangle, whose area is the node's chance. Its
 * quarters share that out, so the way down takes comparisons only. */
typedef struct {
    double u, v, width, height;
} GuideRange;

struct GuideNode {
    union {
        struct {
            double v, u[2]; /* the numbers that divide its rows, and each row's columns */
        } splits;
        GuideRange range; /* of a leaf */
    };
    uint32_t children; /* where its quarters' nodes lie, u first; 0 in a leaf */
};

/* Moves to the front those below `middle` along one axis, and counts them. */
static size_t partition(GuidePoint *points, size_t count, bool along_v, double middle)
{
    size_t lower = 0;
    for (size_t i = 0; i < count; i++) {
        const GuidePoint point = points[i];
        if ((along_v ? point.v : point.u) < middle) {
            points[i] = points[lower];
            points[lower++] = point;
        }
    }
    return lower;
}

typedef struct {
    size_t node;
    double u, v; /* its corner */
    int depth, lone_depth;
    GuideRange range;
} GuideCell;

/* Moves the quarters' weights towards their mean, by as much of their differences as chance would
 * explain (James and Stein 1961). False if none is left. */
static bool level(double weights[4], double sum, double squares)
{
    double chi_squared = 0.0;
    for (int k = 0; k < 4; k++) {
        chi_squared += 4.0 * (weights[k] - 0.25 * sum) * (weights[k] - 0.25 * sum) / squares;
    }
    const double kept = max2(1.0 - NOISE_CHI_SQUARED / chi_squared, 0.0);
    for (int k = 0; k < 4; k++) {
        weights[k] = mix(0.25 * sum, weights[k], kept);
    }
    return kept > 0.0;
}

/* A quarter's chance is its share of the weight, after one typical point is spread over all four.
 * So a few points leave tails at every scale about them. */
static bool grow(Guide *guide, GuideCell cell, GuidePoint *points, size_t count, Error *error)
{
    guide->nodes[cell.node] = (GuideNode){.range = cell.range};
    if (count == 0 || cell.depth >= (count == 1 ? cell.lone_depth : MOST_DEPTH)) {
        return true;
    }
    const double half = ldexp(0.5, -cell.depth);
    size_t starts[5] = {0, 0, partition(points, count, true, cell.v + half), 0, count};
    starts[1] = partition(points, starts[2], false, cell.u + half);
    starts[3] = starts[2] + partition(points + starts[2], count - starts[2], false, cell.u + half);
    double weights[4] = {0}, sum = 0.0, squares = 0.0;
    int occupied = 0;
    for (int k = 0; k < 4; k++) {
        for (size_t i = starts[k]; i < starts[k + 1]; i++) {
            weights[k] += points[i].weight;
            squares += points[i].weight * points[i].weight;
        }
        sum += weights[k];
        occupied += starts[k + 1] > starts[k];
    }
    if ((count < FEW && occupied >= 3) || !(squares > 0.0)) {
        return true;
    }
    const bool may_be_noise = cell.lone_depth == 0 && (occupied == 4 || count < TELLING_POINTS);
    if (may_be_noise && !level(weights, sum, squares) && sum * sum < MANY * squares) {
        return true;
    }
    if (!memory_reserve(&guide->nodes, &guide->capacity, guide->node_count + 4, sizeof(GuideNode),
                        error)) {
        return false;
    }
    const size_t first = guide->node_count;
    const double typical = squares / sum;
    guide->node_count += 4;
    GuideRange ranges[4];
    for (int k = 0; k < 4; k++) {
        const double row = weights[k & 2] + weights[(k & 2) + 1] + 0.5 * typical;
        ranges[k] = (GuideRange){k & 1 ? cell.range.u + ranges[k - 1].width : cell.range.u,
                                 k & 2 ? cell.range.v + ranges[0].height : cell.range.v,
                                 cell.range.width * ((weights[k] + 0.25 * typical) / row),
                                 cell.range.height * (row / (sum + typical))};
    }
    guide->nodes[cell.node] = (GuideNode){.splits = {ranges[2].v, {ranges[1].u, ranges[3].u}},
                                          .children = (uint32_t)first};
    bool ok = true;
    for (int k = 0; ok && k < 4; k++) {
        const GuideCell quarter = {first + (size_t)k,        cell.u + (k & 1) * half,
                                   cell.v + (k >> 1) * half, cell.depth + 1,
                                   cell.lone_depth,          ranges[k]};
        ok = grow(guide, quarter, points + starts[k], starts[k + 1] - starts[k], error);
    }
    return ok;
}

/* A copy of a point, moved by a distance between 2⁻¹⁰ and 2⁻³, each octave as likely. */
static GuidePoint stray(GuidePoint point, Random *random)
{
    const double reach = exp2(-random_between(random, 3.0, 10.0));
    point.u = saturate(point.u + random_between(random, -reach, reach));
    point.v = saturate(point.v + random_between(random, -reach, reach));
    return point;
}

/* The points and their strays, by square. Those of square i end at ends[i], which start as 0. */
static void arrange(const GuidePoint *points, size_t count, size_t square_count, size_t *ends,
                    GuidePoint *arranged)
{
    for (size_t i = 0; i < count; i++) {
        ends[points[i].square + 1] += 1 + (i % STRAY_EVERY == STRAY_EVERY - 1);
    }
    for (size_t square = 0; square < square_count; square++) {
        ends[square + 1] += ends[square];
    }
    Random random = {0};
    for (size_t i = 0; i < count; i++) {
        arranged[ends[points[i].square]++] = points[i];
        if (i % STRAY_EVERY == STRAY_EVERY - 1) {
            arranged[ends[points[i].square]++] = stray(points[i], &random);
        }
    }
}

static bool grow_squares(Guide *guide, const double *priors, GuidePoint *points, const size_t *ends,
                         Error *error)
{
    double all_priors = 0.0, all_weights = 0.0;
    for (size_t i = 0; i < guide->square_count; i++) {
        all_priors += priors[i];
    }
    for (size_t i = 0; i < ends[guide->square_count]; i++) {
        all_weights += points[i].weight;
    }
    const double prior_share = all_weights > 0.0 ? PRIOR_SHARE : 1.0;
    bool ok = true;
    for (size_t square = 0, first = 0; ok && square < guide->square_count; first = ends[square++]) {
        double chance = prior_share * priors[square] / all_priors;
        for (size_t i = first; all_weights > 0.0 && i < ends[square]; i++) {
            chance += (1.0 - prior_share) * points[i].weight / all_weights;
        }
        guide->before[square + 1] = guide->before[square] + chance;
        const size_t count = ends[square] - first;
        const GuideCell root = {.node = square,
                                .lone_depth = count < FEW ? MOST_LONE_DEPTH : 0,
                                .range = {0.0, 0.0, 1.0, 1.0}};
        ok = grow(guide, root, points + first, count, error);
    }
    return ok;
}

bool guide_learn(Guide *guide, const double *priors, size_t square_count, const GuidePoint *points,
                 size_t count, Error *error)
{
    *guide = (Guide){square_count, memory_new(square_count + 1, sizeof(double), error),
                     .node_count = square_count};
    size_t *ends = memory_new(square_count + 1, sizeof *ends, error);
    GuidePoint *arranged = memory_new(2 * count, sizeof *arranged, error);
    bool ok =
        guide->before && ends && arranged &&
        memory_reserve(&guide->nodes, &guide->capacity, square_count, sizeof(GuideNode), error);
    if (ok) {
        arrange(points, count, square_count, ends, arranged);
        ok = grow_squares(guide, priors, arranged, ends, error);
    }
    free(ends);
    free(arranged);
    return ok;
}

void guide_release(Guide *guide)
{
    free(guide->before);
    free(guide->nodes);
    *guide = (Guide){0};
}

GuidePoint guide_sample(const Guide *guide, double choice, double u, double v)
{
    size_t square = 0;
    choice *= guide->before[guide->square_count];
    for (size_t left = guide->square_count; left > 1; left -= left / 2) {
        square += guide->before[square + left / 2] <= choice ? left / 2 : 0;
    }
    if (u < guide->even_share) {
        return (GuidePoint){(uint32_t)square, u / guide->even_share, v, 0.0};
    }
    u = (u - guide->even_share) / (1.0 - guide->even_share);
    const GuideNode *node = &guide->nodes[square];
    uint32_t x = 0, y = 0, side = 1;
    for (; node->children; side *= 2) {
        const uint32_t row = v >= node->splits.v, column = u >= node->splits.u[row];
        x = 2 * x + column;
        y = 2 * y + row;
        node = &guide->nodes[node->children + 2 * row + column];
    }
    const GuideRange *range = &node->range;
    return (GuidePoint){(uint32_t)square,
                        (x + min2((u - range->u) / range->width, ALMOST_ONE)) / side,
                        (y + min2((v - range->v) / range->height, ALMOST_ONE)) / side, 0.0};
}

double guide_pdf(const Guide *guide, size_t square, double u, double v)
{
    const uint32_t x = (uint32_t)(min2(u, ALMOST_ONE) * (1 << MOST_DEPTH));
    const uint32_t y = (uint32_t)(min2(v, ALMOST_ONE) * (1 << MOST_DEPTH));
    const GuideNode *node = &guide->nodes[square];
    int depth = 0;
    while (node->children) {
        const int bit = MOST_DEPTH - ++depth;
        node = &guide->nodes[node->children + 2 * (y >> bit & 1) + (x >> bit & 1)];
    }
    const double learnt = (guide->before[square + 1] - guide->before[square]) * node->range.width *
                          node->range.height * (double)((int64_t)1 << 2 * depth);
    return mix(learnt, guide->before[square + 1] - guide->before[square], guide->even_share);
}
