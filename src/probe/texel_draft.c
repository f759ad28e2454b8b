/* A cell is a texel, or in a fine draft a quarter of one. Its mean is that of n pairs of rays. A
 * pair lies at a random offset to either side of the centre, so it has no bias, is exact where the
 * light is linear, and errs independently of every other pair (Haber 1967).
 *
 * A patch of cells first takes one pair for each. Their variance shows in the 3 × 3 cells about
 * each, through the mask [1 −2 1] ⊗ [1 −2 1]/6, which passes white noise and little else (Immerkær
 * 1996). If a lobe would not average it down to the tolerance, the patch is sampled again, with
 * pairs in proportion to the deviation (Neyman 1934). The first pairs are then dropped: having
 * chosen how many follow them, they would make the mean lean towards what they missed.
 *
 * Texels that hold a target are left to texel_mean.c. */
#include "probe/texel_draft.h"

#include "numeric/simd.h"
#include "probe/texel_mean.h"

#include <stdlib.h>

/* The cells whose noise a lobe is taken to average. A narrower lobe is retouched, so this trades
 * the rays of every tile against those of the tiles that such lobes read. */
#define LOBE_CELLS 1200.0
/* An even patch with less than this times the allowed variance is not worth sampling again. */
#define SETTLED_EXCESS 3.0
/* A pair at offset d errs by L″·(d² − 1/12)/2, whose deviation is this times L″. Beside an edge,
 * that term also covers a sliver which every pair has missed. */
#define BY_CURVATURE 0.0373
/* Light that fills less of its patch than this is a lamp's, or the like. */
#define LEAST_FILLED 0.4
/* Variance that fills less of its patch than this is that of edges. */
#define LEAST_SPREAD 0.35
/* The most pairs for a cell, and about the most for a patch. */
enum { CELL_PAIRS = 32, PATCH_PAIRS = 3 * TILE_TEXELS };
/* Along a side, the cells that the mask needs. */
enum { MASK_SIDE = 3 };
/* The share of a cube's texels that must be busy for a draft to pay, and how many are looked at
 * along each side of a face to find it. Edges alone seldom reach that, as textures do. */
#define LEAST_BUSY 0.25
enum { SURVEY_SIDE = 7 };

typedef struct {
    bool has_target; /* and so takes no pairs */
    int pairs, due;  /* taken, and still to take */
    Estimate sum;
    Rgb squares;
    Rgb rough, curved; /* a pair's variance by the mask, and by the curvature */
    Rgb variance;      /* of a pair, from all that is known */
} DraftCell;

/* A patch of as many cells as its tile has texels, in rows of TEXEL_TILE. */
typedef struct {
    const TexelTile *tile;
    bool has_target[TILE_TEXELS]; /* each texel of the tile */
    Random random;
    int split;     /* cells along a texel's side */
    int left, top; /* in cells of the tile */
    /* At the cells' corners on the left and right borders, and then on the top and bottom. */
    FaceSample rims[2][2][TEXEL_TILE + 1];
    DraftCell cells[TILE_TEXELS];
    double filled; /* the share of the patch that its light fills: 1 if that is even */
    Rgb allowed;   /* the sum of the cells' variances that meets the tolerance */
} Draft;

static int texel_of(const Draft *draft, int x, int y)
{
    return (draft->top + y) / draft->split * TEXEL_TILE + (draft->left + x) / draft->split;
}

static FacePoint face_point(const Draft *draft, double x, double y)
{
    const double size = 1.0 / draft->split;
    return (FacePoint){draft->tile->left + (draft->left + x) * size,
                       draft->tile->top + (draft->top + y) * size};
}

/* Only these rays show a sliver of something that lies in the next patch. */
static void look_at_rims(Draft *draft)
{
    const int width = draft->tile->width, height = draft->tile->height;
    for (int end = 0; end < 2; end++) {
        for (int i = 0; i <= TEXEL_TILE; i++) {
            draft->rims[0][end][i].at = face_point(draft, end * width, int_min(i, height));
            draft->rims[1][end][i].at = face_point(draft, int_min(i, width), end * height);
        }
    }
    texel_tile_look(draft->tile, &draft->random, (FaceSample *)draft->rims, 4 * (TEXEL_TILE + 1));
}

static void add_pairs(Draft *draft, FaceSample *samples, DraftCell *const *owners, int count)
{
    texel_tile_look(draft->tile, &draft->random, samples, 2 * count);
    for (int i = 0; i < count; i++, samples += 2) {
        const Estimate pair = {rgb_mix(samples[0].light.value, samples[1].light.value, 0.5),
                               rgb_mix(samples[0].light.error, samples[1].light.error, 0.5)};
        DraftCell *cell = owners[i];
        cell->sum = estimate_add(cell->sum, pair, rgb_splat(1.0));
        cell->squares = rgb_add(cell->squares, rgb_mul(pair.value, pair.value));
        cell->pairs++;
    }
}

/* In columns 4 cells wide, so that the rays of a packet lie close together. */
static void take_due_pairs(Draft *draft)
{
    FaceSample samples[BATCH];
    DraftCell *owners[BATCH / 2];
    int count = 0;
    for (int k = 0; k < TILE_TEXELS; k++) {
        const int x = k % 4 + k / (4 * TEXEL_TILE) * 4, y = k / 4 % TEXEL_TILE;
        for (DraftCell *cell = &draft->cells[y * TEXEL_TILE + x]; cell->due > 0; cell->due--) {
            const double u = random_unit(&draft->random), v = random_unit(&draft->random);
            FaceSample *pair = samples + 2 * (size_t)count;
            pair[0].at = face_point(draft, x + u, y + v);
            pair[1].at = face_point(draft, x + 1 - u, y + 1 - v);
            owners[count++] = cell;
            if (count == BATCH / 2) {
                add_pairs(draft, samples, owners, count);
                count = 0;
            }
        }
    }
    add_pairs(draft, samples, owners, count);
}

/* The first pair of the cell at (x, y), as `asking` sees it: the patch is mirrored at its borders,
 * and the one that asks stands in for any that holds a target. */
static Rgb first_pair(const Draft *draft, const DraftCell *asking, int x, int y)
{
    const int right = draft->tile->width - 1, bottom = draft->tile->height - 1;
    const int column = right - abs(right - abs(x)), row = bottom - abs(bottom - abs(y));
    const DraftCell *cell = &draft->cells[row * TEXEL_TILE + column];
    return (cell->has_target ? asking : cell)->sum.value;
}

static Rgb second_difference(Rgb before, Rgb at, Rgb after)
{
    return rgb_add_scaled(rgb_add(before, after), at, -2.0);
}

/* L″ across a border, from the two corners there, the cell, and the next one in. */
static Rgb rim_curvature(const FaceSample *corners, Rgb at, Rgb inner)
{
    const Rgb rim = rgb_add(corners[0].light.value, corners[1].light.value);
    return rgb_scale(rgb_add_scaled(rgb_add(rim, inner), at, -3.0), 4.0 / 3.0);
}

/* Once each cell has one pair. Mirrored, [1 −2 1] is [−2 2], whose squares add to 8 and not 6. */
static void apply_mask(Draft *draft, int x, int y)
{
    DraftCell *cell = &draft->cells[y * TEXEL_TILE + x];
    const bool is_at_side = x == 0 || x == draft->tile->width - 1;
    const bool is_at_end = y == 0 || y == draft->tile->height - 1;
    Rgb near[3][3], rows[3];
    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++) {
            near[j][i] = first_pair(draft, cell, x + i - 1, y + j - 1);
        }
        rows[j] = second_difference(near[j][0], near[j][1], near[j][2]);
    }
    const Rgb mixed = second_difference(rows[0], rows[1], rows[2]), own = near[1][1];
    const Rgb across =
        is_at_side ? rim_curvature(&draft->rims[0][x > 0][y], own, near[1][0]) : rows[1];
    const Rgb down = is_at_end ? rim_curvature(&draft->rims[1][y > 0][x], own, near[0][1])
                               : second_difference(near[0][1], own, near[2][1]);
    cell->rough = rgb_scale(rgb_mul(mixed, mixed),
                            (is_at_side ? 1.0 / 8 : 1.0 / 6) * (is_at_end ? 1.0 / 8 : 1.0 / 6));
    cell->curved = rgb_scale(rgb_add(rgb_mul(across, across), rgb_mul(down, down)),
                             BY_CURVATURE * BY_CURVATURE);
}

/* Starts afresh, with so many pairs for each cell, or else one. */
static void sample_patch(Draft *draft, const int *pairs)
{
    for (int i = 0; i < TILE_TEXELS; i++) {
        const int x = i % TEXEL_TILE, y = i / TEXEL_TILE;
        const bool is_in = x < draft->tile->width && y < draft->tile->height;
        const bool has_target = is_in && draft->has_target[texel_of(draft, x, y)];
        draft->cells[i] = (DraftCell){.has_target = has_target, .due = is_in && !has_target};
    }
    take_due_pairs(draft);
    for (int i = 0; i < TILE_TEXELS; i++) {
        if (draft->cells[i].pairs > 0) {
            apply_mask(draft, i % TEXEL_TILE, i / TEXEL_TILE);
            draft->cells[i].due = pairs ? pairs[i] - 1 : 0;
        }
    }
    take_due_pairs(draft);
}

static Rgb own_variance(const DraftCell *cell)
{
    if (cell->pairs < 2) {
        return cell->rough;
    }
    const Rgb sum = cell->sum.value;
    const Rgb spread = rgb_add_scaled(cell->squares, rgb_mul(sum, sum), -1.0 / cell->pairs);
    return rgb_scale(rgb_max(spread, rgb_splat(0.0)), 1.0 / (cell->pairs - 1));
}

/* Sets each cell's `variance` to the mean of `given` over the 3 × 3 cells about it. */
static void pool_variances(Draft *draft, const Rgb *given)
{
    for (int i = 0; i < TILE_TEXELS; i++) {
        const int x = i % TEXEL_TILE, y = i / TEXEL_TILE;
        const int left = int_max(x - 1, 0), right = int_min(x + 1, draft->tile->width - 1);
        Rgb sum = {0};
        for (int j = -1; draft->cells[i].pairs > 0 && j <= 1; j++) {
            const Rgb *row =
                &given[(size_t)int_clamp(y + j, 0, draft->tile->height - 1) * TEXEL_TILE];
            sum = rgb_add(rgb_add(sum, row[x]), rgb_add(row[left], row[right]));
        }
        draft->cells[i].variance = rgb_scale(sum, 1.0 / 9.0);
    }
}

/* A cell's own few pairs say little of their variance, so its neighbours' count too. */
static void find_variances(Draft *draft)
{
    Rgb own[TILE_TEXELS];
    for (int i = 0; i < TILE_TEXELS; i++) {
        own[i] = rgb_add(own_variance(&draft->cells[i]), draft->cells[i].curved);
    }
    pool_variances(draft, own);
}

/* Sets `filled` and `allowed` from the first pairs. Light that fills little of its patch may be all
 * that a lobe sees, so at the least the patch must meet the tolerance alone. */
static void measure_light(Draft *draft)
{
    const int count = draft->tile->width * draft->tile->height;
    Rgb mean = {0};
    for (int i = 0; i < TILE_TEXELS; i++) {
        mean = rgb_add_scaled(mean, draft->cells[i].sum.value, 1.0 / count);
    }
    const double level = rgb_largest(mean);
    double capped = 0.0;
    for (int i = 0; i < TILE_TEXELS; i++) {
        capped += min2(rgb_largest(draft->cells[i].sum.value), level);
    }
    draft->filled = level > 0.0 ? capped / (level * count) : 1.0;
    const double averaged = max2(LOBE_CELLS * draft->filled * draft->filled, count);
    const Rgb deviation =
        estimate_allowed(mean, draft->tile->tolerance / ESTIMATE_STANDARD_ERRORS, ESTIMATE_FLOOR);
    draft->allowed = rgb_scale(rgb_mul(deviation, deviation), count * averaged);
}

static bool are_first_pairs_enough(const Draft *draft)
{
    Rgb sum = {0};
    for (int i = 0; i < TILE_TEXELS; i++) {
        sum = rgb_add(sum, draft->cells[i].variance);
    }
    return estimate_excess(sum, draft->allowed) <=
           mix(1.0, SETTLED_EXCESS, draft->filled * draft->filled);
}

/* With a pair's variance σ² over the allowed sum, n = σ·Σσ pairs are the cheapest way to Σσ²/n = 1.
 * The variances are pooled once more, lest a stretch of a thin line that was missed get too few. */
static void share_out_pairs(Draft *draft, int pairs[TILE_TEXELS])
{
    Rgb variances[TILE_TEXELS];
    double deviations[TILE_TEXELS], sum = 0.0;
    for (int i = 0; i < TILE_TEXELS; i++) {
        variances[i] = draft->cells[i].variance;
    }
    pool_variances(draft, variances);
    for (int i = 0; i < TILE_TEXELS; i++) {
        sum += deviations[i] = sqrt(estimate_excess(draft->cells[i].variance, draft->allowed));
    }
    const double scale = min2(sum, PATCH_PAIRS / sum);
    for (int i = 0; i < TILE_TEXELS; i++) {
        pairs[i] = (int)clamp(deviations[i] * scale + 0.5, 1.0, CELL_PAIRS);
    }
}

/* False for a patch that a lamp's edges leave too noisy: texel_means() does those far better. */
static bool draft_patch(Draft *draft)
{
    look_at_rims(draft);
    sample_patch(draft, NULL);
    find_variances(draft);
    measure_light(draft);
    if (are_first_pairs_enough(draft)) {
        return true;
    }
    if (draft->filled < LEAST_FILLED) {
        return false;
    }
    int pairs[TILE_TEXELS];
    share_out_pairs(draft, pairs);
    sample_patch(draft, pairs);
    find_variances(draft);
    return true;
}

/* (Σσ)²/Σσ² counts the cells over which the variance is spread. */
static bool is_noise_by_edges(const Draft *draft)
{
    double sum = 0.0, squares = 0.0;
    for (int i = 0; i < TILE_TEXELS; i++) {
        const double variance = rgb_largest(own_variance(&draft->cells[i]));
        sum += sqrt(variance);
        squares += variance;
    }
    return sum * sum < LEAST_SPREAD * squares * draft->tile->width * draft->tile->height;
}

/* Adds the patch's cells to their texels, and their variances to the texels' noise. */
static void add_patch(const Draft *draft, TexelMeans *result)
{
    const double area = 1.0 / (draft->split * draft->split);
    const bool is_by_edges = is_noise_by_edges(draft);
    for (int i = 0; i < TILE_TEXELS; i++) {
        const DraftCell *cell = &draft->cells[i];
        if (cell->pairs > 0) {
            const int at = texel_of(draft, i % TEXEL_TILE, i / TEXEL_TILE);
            const double share = area / cell->pairs;
            result->means[at] = estimate_add(result->means[at], cell->sum, rgb_splat(share));
            result->noise[at] = rgb_add_scaled(result->noise[at], cell->variance, area * share);
            result->is_by_edges[at] = is_by_edges;
        }
    }
}

/* The tile has split² patches. */
static bool draft_tile(const TexelTile *tile, int split, TexelMeans *result)
{
    if (int_min(tile->width, tile->height) < MASK_SIDE) {
        return texel_means(tile, result);
    }
    Draft draft = {.tile = tile, .random = {random_seed(tile->seed, split)}, .split = split};
    texel_tile_find_targets(tile, draft.has_target);
    *result = (TexelMeans){0};
    for (int k = 0; k < split * split; k++) {
        draft.left = k % split * tile->width;
        draft.top = k / split * tile->height;
        if (!draft_patch(&draft)) {
            return texel_means(tile, result);
        }
        add_patch(&draft, result);
    }
    for (int i = 0; i < TILE_TEXELS; i++) {
        result->noise[i] = rgb_scale(estimate_root(result->noise[i]), ESTIMATE_STANDARD_ERRORS);
    }
    return tile->target_count == 0 || texel_means_of_targets(tile, result);
}

/* A texel is busy if its centre and corners show that texel_means() would need more rays. */
static int count_busy_texels(const TexelTile *tile, Random *random)
{
    FaceSample samples[SURVEY_SIDE * SURVEY_SIDE][5];
    for (int i = 0; i < SURVEY_SIDE * SURVEY_SIDE; i++) {
        const int column = i % SURVEY_SIDE, row = i / SURVEY_SIDE;
        const double x = floor((column + random_unit(random)) * tile->side / SURVEY_SIDE);
        const double y = floor((row + random_unit(random)) * tile->side / SURVEY_SIDE);
        for (int k = 0; k < 4; k++) {
            samples[i][k].at = (FacePoint){x + (k & 1), y + (k >> 1)};
        }
        samples[i][4].at = (FacePoint){x + 0.5, y + 0.5};
    }
    texel_tile_look(tile, random, (FaceSample *)samples, 5 * SURVEY_SIDE * SURVEY_SIDE);
    int count = 0;
    for (int i = 0; i < SURVEY_SIDE * SURVEY_SIDE; i++) {
        const Rgb centre = samples[i][4].light.value;
        Rgb bulge = centre;
        for (int k = 0; k < 4; k++) {
            bulge = rgb_add_scaled(bulge, samples[i][k].light.value, -0.25);
        }
        count += !estimate_is_within(rgb_scale(rgb_abs(bulge), 1.0 / 3.0),
                                     estimate_allowed(centre, tile->tolerance, ESTIMATE_FLOOR));
    }
    return count;
}

bool texel_draft_pays(const TexelTile *tile)
{
    TexelTile face = *tile;
    Random random = {tile->seed};
    int busy = 0;
    for (face.face = 0; face.face < 6; face.face++) {
        busy += count_busy_texels(&face, &random);
    }
    return busy > LEAST_BUSY * 6 * SURVEY_SIDE * SURVEY_SIDE;
}

bool texel_draft(const TexelTile *tile, TexelMeans *result)
{
    return draft_tile(tile, 1, result);
}

bool texel_draft_finely(const TexelTile *tile, TexelMeans *result)
{
    return draft_tile(tile, 2, result);
}
