/* Space is cut into boxes, the cells, each with five evenly spaced nodes along every axis. With t
 * counted in those spacings, the polynomial through d neighbouring nodes t_0 … t_(d−1) misses a
 * function f by the later terms of Newton's series:
 *
 *   e_d(t) ≤ Σ_(k ≥ d) |Δ^k f|/k! · Π_(i < k) |t − t_i|
 *
 * Five nodes measure the differences Δ^1 to Δ^4 of the test integrals, relative to their values.
 * A cubic has Π ≤ 1, so a cell is halved along an axis until |Δ^4 f|/4! meets the tolerance. A
 * place then takes, on each axis, the fewest nodes whose e_d does: one, if it is close to a node.
 * That keeps a small scene to a few tables. The blend is the product of the axes' Lagrange weights,
 * and its error the sum of their e_d.
 *
 * That can be 64 tables, too many for each pixel. So a cell is also cut into small boxes, and each
 * box into the six simplices around its diagonal (Kuhn 1960). With x_a ≥ x_b counted in boxes, the
 * linear blend of a simplex's corners misses f by
 *
 *   Σ_a f_aa/2·x_a·(1 − x_a) + Σ_(a, b) f_ab·x_b·(1 − x_a)
 *
 * f_ab is taken as √(f_aa·f_bb), as it is for the exponential of a sum. */
#include "atmosphere/sky_lattice.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SPANS = 4, NODES = SPANS + 1, BUCKET_BITS = 12 };

/* Halvings on one axis. The root cells of a planet's sky end at under 100 m of ground for a span,
 * and what is then left shows in the error. */
enum { MAX_DEPTH = 11, MAX_BOXES = 32, ROOT_UNITS = SPANS * MAX_BOXES << MAX_DEPTH };

/* The differences are measured on one line of a cell, and for a few integrals. This allows for
 * other lines and other integrals. On 30 km of terrain under a sunset, against a render to a tenth
 * of the tolerance, the worst pixel misses by 0.29 of its `error`, and with no margin by 0.34. */
#define SAFETY 1.5

/* Of an axis's tolerance, for the linear blend along it. */
#define BOX_SHARE (1.0 / 3.0)

struct SkyNode {
    const SkyLatticeOptions *options;
    int index[LATTICE_AXES]; /* in units of the finest box */
    double place[LATTICE_AXES];
    SkyNode *next;
    _Atomic(void *) tables[LATTICE_TABLES];
    pthread_mutex_t locks[LATTICE_TABLES];
};

typedef struct LatticeCell {
    int first[LATTICE_AXES], span[LATTICE_AXES]; /* in the units of a node's index */
    int split;                                   /* the axis that is halved, or −1 in a leaf */
    _Atomic(struct LatticeCell *) halves[2];
    double terms[LATTICE_AXES][NODES]; /* |Δ^k f|/k! */
    int grade;
    bool is_blind;
    /* A box's side and its reciprocal, and over it the bounds on |f_a| and √(|f_aa|/2). */
    int box[LATTICE_AXES];
    double per_box[LATTICE_AXES], slopes[LATTICE_AXES], bends[LATTICE_AXES];
} LatticeCell;

/* Of one grade, and one root on axis 0. */
typedef struct {
    _Atomic(LatticeCell *) cells[LATTICE_ROOTS * LATTICE_ROOTS];
} Roots;

struct SkyLattice {
    SkyLatticeOptions options;
    double units[LATTICE_AXES]; /* of index, for one of place */
    pthread_mutex_t lock;       /* for adding to `buckets` and `roots` */
    _Atomic(SkyNode *) buckets[1 << BUCKET_BITS];
    _Atomic(Roots *) roots[LATTICE_GRADES * LATTICE_ROOTS];
};

SkyLattice *sky_lattice_create(const SkyLatticeOptions *options)
{
    SkyLattice *lattice = calloc(1, sizeof *lattice);
    if (lattice) {
        lattice->options = *options;
        pthread_mutex_init(&lattice->lock, NULL);
        for (int a = 0; a < LATTICE_AXES; a++) {
            lattice->units[a] = options->sides[a] > 0.0 ? ROOT_UNITS / options->sides[a] : 0.0;
        }
    }
    return lattice;
}

static void cell_destroy(LatticeCell *cell)
{
    if (cell) {
        cell_destroy(cell->halves[0]);
        cell_destroy(cell->halves[1]);
        free(cell);
    }
}

void sky_lattice_destroy(SkyLattice *lattice)
{
    if (!lattice) {
        return;
    }
    for (int i = 0; i < COUNT_OF(lattice->roots); i++) {
        Roots *roots = lattice->roots[i];
        for (int k = 0; roots && k < COUNT_OF(roots->cells); k++) {
            cell_destroy(roots->cells[k]);
        }
        free(roots);
    }
    for (int i = 0; i < COUNT_OF(lattice->buckets); i++) {
        for (SkyNode *node = lattice->buckets[i], *next; node; node = next) {
            next = node->next;
            for (int kind = LATTICE_TABLES - 1; kind >= 0; kind--) {
                if (node->tables[kind]) {
                    lattice->options.destroy(node->tables[kind], kind);
                }
                pthread_mutex_destroy(&node->locks[kind]);
            }
            free(node);
        }
    }
    pthread_mutex_destroy(&lattice->lock);
    free(lattice);
}

const double *sky_node_place(const SkyNode *node)
{
    return node->place;
}

/* Without `waits`, a table that another thread is making is NULL. */
static const void *table_of(SkyNode *node, int kind, bool waits)
{
    void *table = node->tables[kind];
    pthread_mutex_t *lock = &node->locks[kind];
    if (table || (waits ? pthread_mutex_lock(lock) : pthread_mutex_trylock(lock)) != 0) {
        return table;
    }
    table = node->tables[kind];
    table = table ? table : node->options->make(node->options->context, node, kind);
    node->tables[kind] = table;
    pthread_mutex_unlock(lock);
    return table;
}

const void *sky_node_table(SkyNode *node, int kind)
{
    return table_of(node, kind, true);
}

static double place_of(const SkyLattice *lattice, int axis, int index)
{
    return lattice->options.sides[axis] * index / ROOT_UNITS;
}

static SkyNode *search(SkyNode *node, const int *index)
{
    while (node && (node->index[0] != index[0] || node->index[1] != index[1] ||
                    node->index[2] != index[2])) {
        node = node->next;
    }
    return node;
}

/* Cells that meet share their nodes through a hash table. NULL for want of memory. */
static SkyNode *node_at(SkyLattice *lattice, const int *index)
{
    uint64_t hash = 0;
    for (int a = 0; a < LATTICE_AXES; a++) {
        hash = (hash + (uint32_t)index[a]) * 0x9e3779b97f4a7c15U; /* 2^64 over the golden ratio */
    }
    _Atomic(SkyNode *) *bucket = &lattice->buckets[hash >> (64 - BUCKET_BITS)];
    SkyNode *node = search(*bucket, index);
    if (node) {
        return node;
    }
    pthread_mutex_lock(&lattice->lock);
    node = search(*bucket, index);
    if (!node && (node = calloc(1, sizeof *node))) {
        node->options = &lattice->options;
        for (int a = 0; a < LATTICE_AXES; a++) {
            node->index[a] = index[a];
            node->place[a] = place_of(lattice, a, index[a]);
        }
        for (int kind = 0; kind < LATTICE_TABLES; kind++) {
            pthread_mutex_init(&node->locks[kind], NULL);
        }
        node->next = *bucket;
        *bucket = node;
    }
    pthread_mutex_unlock(&lattice->lock);
    return node;
}

static void add_node(SkyLattice *lattice, const int *index, double weight, SkyBlend *blend)
{
    blend->nodes[blend->count] = node_at(lattice, index);
    blend->weights[blend->count++] = weight;
}

/* Threads that want the same tables first make those that no other has begun. */
static bool find_tables(SkyBlend *blend, int kind)
{
    for (int i = 0; i < blend->count; i++) {
        if (!blend->nodes[i]) {
            return false;
        }
        const void *table = blend->nodes[i]->tables[kind];
        blend->tables[i] = table ? table : table_of(blend->nodes[i], kind, false);
    }
    for (int i = 0; i < blend->count; i++) {
        if (!blend->tables[i] && !(blend->tables[i] = table_of(blend->nodes[i], kind, true))) {
            return false;
        }
    }
    return true;
}

/* The nodes that a cell measures and blends on one axis, in spans from its first. Most scenes lie
 * about the origin, so there the cells on either side reach one node over it and share their
 * nearest three. Axis 0 ends there. */
static int lowest_node(const LatticeCell *cell, int axis)
{
    return axis > 0 && cell->first[axis] == 0 ? -1 : 0;
}

static int node_count(const LatticeCell *cell, int axis)
{
    const int end = cell->first[axis] + SPANS * cell->span[axis];
    return NODES + (axis > 0 && (cell->first[axis] == 0 || end == 0));
}

/* Sets a cell's terms on one axis. */
static bool measure(SkyLattice *lattice, LatticeCell *cell, int grade, int axis)
{
    const SkyLatticeOptions *options = &lattice->options;
    double centre[LATTICE_AXES];
    int index[LATTICE_AXES];
    for (int a = 0; a < LATTICE_AXES; a++) {
        centre[a] = place_of(lattice, a, cell->first[a] + SPANS / 2 * cell->span[a]);
        index[a] = cell->first[a] + options->anchor[a] * cell->span[a];
    }
    SkyBlend line = {0};
    for (int i = 0; i < node_count(cell, axis); i++) {
        index[axis] = cell->first[axis] + (lowest_node(cell, axis) + i) * cell->span[axis];
        add_node(lattice, index, 0.0, &line);
    }
    if (!find_tables(&line, options->tested_kind)) {
        return false;
    }
    TestIntegrals tests[NODES + 1];
    for (int i = 0; i < line.count; i++) {
        options->test(options->context, line.nodes[i], grade, centre, &tests[i]);
        cell->is_blind = cell->is_blind || tests[i].is_blind;
    }
    for (int m = 0; m < 3 * tests[0].count; m++) {
        double f[NODES + 1];
        double least = INFINITY;
        for (int i = 0; i < line.count; i++) {
            f[i] = rgb_at(tests[i].values[m / 3], m % 3);
            least = min2(fabs(f[i]) + rgb_at(tests[i].floor, m % 3) + 1e-30, least);
        }
        for (int k = 1; k < NODES; k++) {
            for (int i = 0; i + k < line.count; i++) {
                f[i] = (f[i + 1] - f[i]) / k;
                cell->terms[axis][k] = max2(SAFETY * fabs(f[i]) / least, cell->terms[axis][k]);
            }
        }
    }
    return true;
}

/* The next difference carries a derivative from where it was measured to the cell's end. */
static void cut_into_boxes(LatticeCell *cell, int axis, double tolerance)
{
    const double *terms = cell->terms[axis];
    const double bend = sqrt(terms[2] + 3.0 * terms[3]);
    const bool is_blind = axis == 0 && cell->is_blind;
    int boxes = 1;
    while (boxes < MAX_BOXES && (is_blind || bend > 2.0 * boxes * sqrt(BOX_SHARE * tolerance))) {
        boxes *= 2;
    }
    cell->box[axis] = cell->span[axis] / boxes;
    cell->per_box[axis] = cell->box[axis] > 0 ? 1.0 / cell->box[axis] : 0.0;
    cell->slopes[axis] = is_blind ? INFINITY : (terms[1] + terms[2]) / boxes;
    cell->bends[axis] = bend / boxes;
}

/* Two threads may both make a cell. They make the same, and one is kept. */
static LatticeCell *make_cell(SkyLattice *lattice, int grade, const int *first, const int *span,
                              _Atomic(LatticeCell *) *slot)
{
    LatticeCell *cell = calloc(1, sizeof *cell);
    if (!cell) {
        return NULL;
    }
    cell->split = -1;
    cell->grade = grade;
    for (int a = 0; a < LATTICE_AXES; a++) {
        cell->first[a] = first[a];
        cell->span[a] = span[a];
    }
    for (int a = LATTICE_AXES - 1; a >= 0 && cell->split < 0; a--) {
        if (span[a] > 0 && !measure(lattice, cell, grade, a)) {
            free(cell);
            return NULL;
        }
        const bool is_rough = cell->terms[a][SPANS] > lattice->options.tolerance;
        cell->split = is_rough && span[a] > MAX_BOXES ? a : -1;
    }
    for (int a = 0; a < LATTICE_AXES; a++) {
        cut_into_boxes(cell, a, lattice->options.tolerance);
    }
    LatticeCell *earlier = NULL;
    if (atomic_compare_exchange_strong(slot, &earlier, cell)) {
        return cell;
    }
    free(cell);
    return earlier;
}

/* Sets `at` to the place in the units of an index. */
static void locate(const SkyLattice *lattice, const double *place, double *at)
{
    const double reach = 0.5 * LATTICE_ROOTS * ROOT_UNITS;
    for (int a = 0; a < LATTICE_AXES; a++) {
        at[a] = clamp(place[a] * lattice->units[a], -reach, reach);
    }
}

/* With a margin, so that find_leaf() would agree however it rounds. */
static bool is_well_inside(const LatticeCell *cell, const double *at)
{
    bool is_inside = true;
    for (int a = 0; a < LATTICE_AXES; a++) {
        const double half = 0.5 * SPANS * cell->span[a];
        is_inside &= half == 0.0 || fabs(at[a] - cell->first[a] - half) < half - 1e-3;
    }
    return is_inside;
}

static const LatticeCell *find_leaf(SkyLattice *lattice, const double *at, int grade)
{
    int first[LATTICE_AXES], span[LATTICE_AXES], root[LATTICE_AXES];
    for (int a = 0; a < LATTICE_AXES; a++) {
        root[a] = int_min((int)(at[a] / ROOT_UNITS + 0.5 * LATTICE_ROOTS), LATTICE_ROOTS - 1);
        first[a] = (root[a] - LATTICE_ROOTS / 2) * ROOT_UNITS;
        span[a] = lattice->units[a] > 0.0 ? ROOT_UNITS / SPANS : 0;
    }
    _Atomic(Roots *) *roots = &lattice->roots[grade * LATTICE_ROOTS + root[0]];
    if (!*roots) {
        pthread_mutex_lock(&lattice->lock);
        *roots = *roots ? *roots : calloc(1, sizeof(Roots));
        pthread_mutex_unlock(&lattice->lock);
    }
    for (_Atomic(LatticeCell *) *slot = *roots ? &(*roots)->cells[root[1] * LATTICE_ROOTS + root[2]]
                                               : NULL;
         slot;) {
        LatticeCell *cell = *slot;
        cell = cell ? cell : make_cell(lattice, grade, first, span, slot);
        if (!cell || cell->split < 0) {
            return cell;
        }
        const int a = cell->split;
        span[a] /= 2;
        const bool is_upper = at[a] >= first[a] + SPANS * span[a];
        first[a] += is_upper * SPANS * span[a];
        slot = &cell->halves[is_upper];
    }
    return NULL;
}

typedef struct {
    int first, count;
    double weights[SPANS];
    double error;
} AxisBlend;

static AxisBlend blend_axis(const LatticeCell *cell, int axis, double at, double tolerance)
{
    if (cell->span[axis] == 0) {
        return (AxisBlend){0, 1, {1.0}, 0.0};
    }
    const double *terms = cell->terms[axis], t = (at - cell->first[axis]) / cell->span[axis];
    const int fewest = axis == 0 && cell->is_blind ? SPANS : 1, lowest = lowest_node(cell, axis);
    /* The nodes are taken nearest first: the d nearest start at firsts[d]. */
    int firsts[NODES];
    double errors[NODES];
    double product = 1.0;
    for (int d = 1; d < NODES; d++) {
        firsts[d] =
            lowest + int_clamp((int)(t - lowest + 1.0 - 0.5 * d), 0, node_count(cell, axis) - d);
        product *= fabs(t - (d > 1 && firsts[d] == firsts[d - 1] ? firsts[d] + d - 1 : firsts[d]));
        errors[d] = terms[d] * product;
    }
    int count = SPANS;
    for (; count > fewest && errors[count - 1] + errors[count] <= tolerance; count--) {
        errors[count - 1] += errors[count];
    }
    AxisBlend blend = {firsts[count], count, {0}, errors[count]};
    for (int i = 0; i < count; i++) {
        double above = 1.0, below = 1.0;
        for (int k = 0; k < count; k++) {
            above *= k == i ? 1.0 : t - blend.first - k;
            below *= k == i ? 1.0 : i - k;
        }
        blend.weights[i] = above / below;
    }
    return blend;
}

bool sky_lattice_blend(SkyLattice *lattice, const double *place, int grade, int kind,
                       SkyBlend *blend)
{
    double at[LATTICE_AXES];
    locate(lattice, place, at);
    const LatticeCell *cell = find_leaf(lattice, at, grade);
    if (!cell) {
        return false;
    }
    AxisBlend axes[LATTICE_AXES];
    for (int a = 0; a < LATTICE_AXES; a++) {
        axes[a] = blend_axis(cell, a, at[a], lattice->options.tolerance);
    }
    double gain = 0.0;
    blend->count = 0;
    for (int i = 0; i < axes[0].count; i++) {
        for (int j = 0; j < axes[1].count; j++) {
            for (int k = 0; k < axes[2].count; k++) {
                const int index[] = {cell->first[0] + (axes[0].first + i) * cell->span[0],
                                     cell->first[1] + (axes[1].first + j) * cell->span[1],
                                     cell->first[2] + (axes[2].first + k) * cell->span[2]};
                const double weight = axes[0].weights[i] * axes[1].weights[j] * axes[2].weights[k];
                add_node(lattice, index, weight, blend);
                gain += fabs(weight);
            }
        }
    }
    blend->relative_error = axes[0].error + axes[1].error + axes[2].error;
    blend->floor_error = lattice->options.floor_error;
    blend->error_scale = 1.0 / gain;
    return find_tables(blend, kind);
}

bool sky_lattice_simplex(SkyLattice *lattice, const double *place, int grade, int kind,
                         SkyBlend *blend)
{
    double at[LATTICE_AXES];
    locate(lattice, place, at);
    const LatticeCell *cell = blend->cell;
    if (!cell || cell->grade != grade || !is_well_inside(cell, at)) {
        cell = find_leaf(lattice, at, grade);
    }
    if (!cell) {
        return false;
    }
    /* The axes along which the place is not close to a corner, farthest first. */
    int index[LATTICE_AXES] = {0}, axes[LATTICE_AXES], count = 0;
    double x[LATTICE_AXES], error = 0.0;
    for (int a = 0; a < LATTICE_AXES; a++) {
        const double boxes = (at[a] - cell->first[a]) * cell->per_box[a];
        x[a] = boxes - (int)boxes;
        const double if_moved = cell->slopes[a] * min2(x[a], 1.0 - x[a]);
        const bool is_moved = if_moved <= BOX_SHARE * lattice->options.tolerance;
        index[a] = cell->first[a] + cell->box[a] * (int)(boxes + (is_moved ? 0.5 : 0.0));
        if (is_moved) {
            error += if_moved;
        } else if (x[a] > 0.0) {
            int rank = count++;
            for (; rank > 0 && x[axes[rank - 1]] < x[a]; rank--) {
                axes[rank] = axes[rank - 1];
            }
            axes[rank] = a;
        }
    }
    double left = 1.0, earlier = 0.0;
    int shape = kind;
    for (int rank = 0; rank < count; rank++) {
        const int a = axes[rank];
        const double own = cell->bends[a] * (1.0 - x[a]);
        error += cell->bends[a] * x[a] * (own + 2.0 * earlier);
        earlier += own;
        blend->weights[rank] = left - x[a];
        left = x[a];
        shape += (a + 1) * LATTICE_TABLES << 2 * rank;
    }
    blend->weights[count] = left;
    blend->relative_error = error;
    const int key[] = {index[0], index[1], index[2], shape};
    if (blend->cell == cell && memcmp(blend->key, key, sizeof key) == 0) {
        return true;
    }
    for (int rank = 0; rank <= count; rank++) {
        blend->nodes[rank] = node_at(lattice, index);
        if (rank < count) {
            index[axes[rank]] += cell->box[axes[rank]];
        }
    }
    memcpy(blend->key, key, sizeof key);
    blend->count = count + 1;
    blend->floor_error = lattice->options.floor_error;
    blend->error_scale = 1.0;
    blend->cell = find_tables(blend, kind) ? cell : NULL;
    return blend->cell != NULL;
}
