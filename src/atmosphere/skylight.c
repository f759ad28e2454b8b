/* Every mean of the sky is linear in it. So a surface takes Σ w·(the mean at a node) over the nodes
 * that a SkyLattice blends at its place, once for each of the sky's two parts (open_sky.c).
 *
 * A node holds SkyMeans for wide lobes, and an EnvFilter for the others. The narrower a lobe,
 * the more it shows of the band at the horizon, where the sky changes fastest from place to place.
 * Lobes are therefore sorted into grades. The test integrals of grade 0 are cosine-weighted means,
 * and each later grade adds bands as narrow as its lobes. A GGX lobe about the mirror direction is
 * about 2·roughness² wide. */
#include "atmosphere/skylight.h"

#include "atmosphere/sky_flux.h"
#include "atmosphere/sky_map.h"
#include "atmosphere/sky_means.h"
#include "base/memory.h"
#include "numeric/simd.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The narrowest lobe of each grade. The last also takes what is narrower still. A lobe is tested on
 * bands at least as narrow as itself, so the later three set only the cost. The first has no bands:
 * test_physical.py holds lobes on either side of it to sums over the sky's own rays. */
static const double GRADE_RAD[LATTICE_GRADES] = {0.45, 0.15, 0.04, 0.01};

/* Shares of the tolerance (docs/tolerance.md has the budget). */
#define MEANS_SHARE 0.4
#define BEAMS_SHARE 0.06
#define FILTER_SHARE 0.45
#define MAP_SHARE 0.15

/* An image may outshine the local part, which then needs few digits. That part is first read at
 * this multiple of the tolerance, and is kept if the error of the sum stays within COARSE_SHARE. So
 * the multiple sets only the cost: on terrain under a sunset, 4 and 16 both take a sixth longer. */
#define COARSENESS 8.0
#define COARSE_SHARE 0.9
/* The coarse sky's view tables are most of its cost and a tenth of its error. So their tolerance is
 * multiplied by the first of these, but not past the second. */
#define COARSE_VIEW_SLACK 4.0
#define LOOSEST_VIEW 0.02

/* The sets of beams that stand for a sky. Set 0 has none, and serves the cosine lobe alone. */
enum { BEAM_SETS = 5 };
static const int BEAM_ROWS[BEAM_SETS] = {0, 32, 40, 56, FLUX_GRID_MAX_ROWS};
static const int BEAM_GRADES[BEAM_SETS] = {0, 0, 1, 1, 1};

/* A node's tables. VIEW has no noise, and serves every reader unless the sky is sampled. */
enum {
    TABLE_VIEW,
    TABLE_SAMPLED_VIEWS, /* one for each grade */
    TABLE_TESTS = TABLE_SAMPLED_VIEWS + LATTICE_GRADES,
    TABLE_MEANS,
    TABLE_BEAMS,                             /* one for each set */
    TABLE_LOBES = TABLE_BEAMS + BEAM_SETS,   /* one for each set, at the corners of simplices */
    TABLE_FILTERS = TABLE_LOBES + BEAM_SETS, /* one for each grade, and then one of rays */
    TABLE_RAY_FILTER = TABLE_FILTERS + LATTICE_GRADES,
};
_Static_assert((int)TABLE_RAY_FILTER < (int)LATTICE_TABLES, "a node has room for its tables");

enum { COSINE_TESTS = 6, BAND_TESTS = 3 };

/* The local or the image part of a sky. */
typedef struct {
    const OpenSky *sky;
    bool is_image;
    SkyLattice *lattice;
    double least_roughness[BEAM_SETS];
    _Atomic(FluxGridShares *) *shares; /* for each set, once it is needed */
} SkyPart;

/* The last two are open only under an image. */
enum { LOCAL, IMAGE, COARSE_LOCAL, PARTS };

struct Skylight {
    OpenSky sky, coarse_sky;
    SkyPart parts[PARTS];
    _Atomic(FluxGridShares *) shares[2][BEAM_SETS]; /* of each sky */
};

/* A node's sky, ready to blur. */
typedef struct {
    EnvFilter *envfilter;
    EnvmapChain map;          /* empty for an environment of rays */
    const SkyViewTable *view; /* NULL for the image part */
    const OpenSky *sky;
    FluxDimming dimming; /* of the image part */
} SkyFilter;

static const SkyViewTable *view_of(const OpenSky *sky, SkyNode *node, int grade)
{
    const int sampled = TABLE_SAMPLED_VIEWS + int_min(grade, LATTICE_GRADES - 1);
    return sky_node_table(node, sky->first_order ? sampled : TABLE_VIEW);
}

/* The bands lie on the level and one width to either side, with GGX's profile across them. */
static void add_local_tests(void *context, const Vec3 *dirs, const Rgb *fluxes, int count)
{
    Rgb *values = context;
    Rgb ring = rgb_splat(0.0);
    for (int i = 0; i < count; i++) {
        ring = rgb_add(ring, fluxes[i]);
        const int side = dirs[i].x > 0.0 ? 2 : 3;
        values[side] = rgb_add_scaled(values[side], fluxes[i], fabs(dirs[i].x) / PI);
        values[4] = rgb_add_scaled(values[4], fluxes[i], 0.5 * fabs(dirs[i].z) / PI);
    }
    const int side = dirs[0].y > 0.0 ? 0 : 1;
    values[side] = rgb_add_scaled(values[side], ring, fabs(dirs[0].y) / PI);
    for (int k = 0; k < BAND_TESTS * (LATTICE_GRADES - 1); k++) {
        const double width = GRADE_RAD[1 + k / BAND_TESTS];
        const double off = dirs[0].y / width + k % BAND_TESTS - 1.0;
        const double spread = 1.0 + off * off;
        values[COSINE_TESTS + k] = rgb_add_scaled(values[COSINE_TESTS + k], ring,
                                                  0.25 / (PI * width * spread * sqrt(spread)));
    }
}

/* A side that faces the dark is held to this share of the mean of all sides, not to its own light.
 * The tables' own errors are relative to that mean too. */
static void set_floor(const OpenSky *sky, TestIntegrals *integrals)
{
    const double share = 0.2;
    integrals->floor = rgb_splat(sky->dim);
    for (int k = 0; k < COSINE_TESTS; k++) {
        integrals->floor =
            rgb_add_scaled(integrals->floor, integrals->values[k], share / COSINE_TESTS);
    }
}

/* A sampled sky is tested on its first order, which has no noise and changes faster than the
 * smoother light of the later orders. Deep in a fog, though, it has none to show. */
static TestIntegrals *make_local_tests(const OpenSky *sky, SkyNode *node)
{
    const SkyViewTable *view = sky_node_table(node, TABLE_VIEW);
    TestIntegrals *integrals = view ? calloc(1, sizeof *integrals) : NULL;
    if (integrals) {
        sky_view_visit(view, PI, add_local_tests, integrals->values);
        integrals->values[5] = integrals->values[4];
        set_floor(sky, integrals);
        integrals->is_blind = sky->first_order && rgb_largest(integrals->values[0]) < sky->dim;
    }
    return integrals;
}

static void test_local(const void *context, SkyNode *node, int grade, const double *centre,
                       TestIntegrals *integrals)
{
    (void)context, (void)centre;
    *integrals = *(const TestIntegrals *)sky_node_table(node, TABLE_TESTS);
    integrals->count = COSINE_TESTS + BAND_TESTS * grade;
}

/* The ground as the image lights it, at two Gauss points in each of some bands, whose angle from
 * the horizon grows as a square. */
static bool visit_ground(const OpenSky *sky, const double *place, double horizon_y, int bands,
                         SkyViewVisit *visit, void *context)
{
    const Mat4 frame = open_sky_frame(sky, place);
    const RadianceSource source = open_sky_image_source(sky);
    const double span = acos(-horizon_y);
    const int spokes = int_min(4 * bands, BATCH);
    bool ok = true;
    for (int r = 0; r < 2 * bands && !rgb_is_zero(sky->setup.keys->ground_albedo); r++) {
        const int band = r / 2;
        const double t = (band + 0.5 + (r % 2 - 0.5) / sqrt(3.0)) / bands;
        const double y = -cos(span * (1.0 - t * t)), level = sqrt(1.0 - y * y);
        const double solid_angle = level * span * t / bands * 2.0 * PI / spokes;
        Ray rays[BATCH];
        Vec3 dirs[BATCH];
        Rgb fluxes[BATCH], errors[BATCH];
        for (int i = 0; i < spokes; i++) {
            const double turn = 2.0 * PI * (i + 0.5) / spokes;
            dirs[i] = mat4_direction(&frame, (Vec3){level * cos(turn), y, level * sin(turn)});
            rays[i] = (Ray){mat4_column(&frame, 3), dirs[i]};
        }
        source.along(source.context, rays, spokes, 0, fluxes, errors);
        for (int i = 0; i < spokes; i++) {
            fluxes[i] = rgb_scale(fluxes[i], solid_angle);
            ok = ok && isfinite(rgb_largest(errors[i]));
        }
        visit(context, dirs, fluxes, spokes);
    }
    return ok;
}

static const Vec3 WORLD_AXES[3] = {{1.0, 0.0, 0.0}, {0.0, 1.0, 0.0}, {0.0, 0.0, 1.0}};

/* The ground's few samples take the cosine's first two harmonics, whose sum has no kink to jump. */
static void add_image_tests(void *context, const Vec3 *dirs, const Rgb *fluxes, int count)
{
    Rgb *values = context;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < COSINE_TESTS; k++) {
            const double cosine = vec3_at(dirs[i], k % 3) * (k < 3 ? 1.0 : -1.0);
            values[k] = rgb_add_scaled(values[k], fluxes[i], 0.25 * (1.0 + cosine) / PI);
        }
    }
}

static TestIntegrals *make_image_tests(const OpenSky *sky, SkyNode *node)
{
    enum { BANDS = 4 };
    FluxDimming dimming;
    TestIntegrals tests = {.count = COSINE_TESTS};
    open_sky_dimming(sky, sky_node_place(node), &dimming);
    flux_grid_dimmed_means(sky->image, &dimming, WORLD_AXES, 3, tests.values, tests.values + 3);
    const bool ok = visit_ground(sky, sky_node_place(node), dimming.horizon, BANDS, add_image_tests,
                                 tests.values);
    set_floor(sky, &tests);
    TestIntegrals *integrals = ok ? malloc(sizeof *integrals) : NULL;
    if (integrals) {
        *integrals = tests;
    }
    return integrals;
}

/* A narrow lobe may rest on any part of the image, so it is tested on the air's dimming itself: of
 * a sky as bright as the floor's fivefold, in four quarters, one and three widths over the horizon
 * of the cell's centre. */
static void test_image(const void *context, SkyNode *node, int grade, const double *centre,
                       TestIntegrals *integrals)
{
    const OpenSky *sky = ((const SkyPart *)context)->sky;
    *integrals = *(const TestIntegrals *)sky_node_table(node, TABLE_TESTS);
    if (grade > 0) {
        const Mat4 frame = open_sky_frame(sky, centre);
        FluxDimming dimming;
        open_sky_dimming(sky, sky_node_place(node), &dimming);
        for (int k = 0; k < 8; k++) {
            const double y = GRADE_RAD[grade] * (k < 4 ? 1.0 : 3.0), level = sqrt(1.0 - y * y);
            const Vec3 dir = {level * cos(0.5 * PI * k), y, level * sin(0.5 * PI * k)};
            const double sine = vec3_dot(mat4_direction(&frame, dir), dimming.up);
            Rgb share;
            flux_dimming_shares(&dimming, &sine, 0.5 * GRADE_RAD[grade], 1, &share);
            integrals->values[integrals->count++] =
                rgb_scale(rgb_mul(share, integrals->floor), 5.0);
        }
    }
}

static void add_to_grid(void *grid, const Vec3 *dirs, const Rgb *fluxes, int count)
{
    flux_grid_add(grid, dirs, fluxes, count, 0.0);
}

/* An unfinished grid of a node's sky, or NULL for want of memory. */
static FluxGrid *gather(const SkyPart *part, SkyNode *node, int grade)
{
    const OpenSky *sky = part->sky;
    if (!part->is_image) {
        const SkyViewTable *view = view_of(sky, node, grade);
        return view ? sky_flux_of_view(view, sky->setup.tolerance) : NULL;
    }
    FluxDimming dimming;
    open_sky_dimming(sky, sky_node_place(node), &dimming);
    FluxGrid *grid = flux_grid_dimmed(sky->image, &dimming);
    /* The ground's light is smooth, so samples may be two steps apart. */
    if (grid && !visit_ground(sky, sky_node_place(node), dimming.horizon,
                              (int)(PI / (4.0 * flux_grid_step_rad(grid))), add_to_grid, grid)) {
        free(grid);
        return NULL;
    }
    return grid;
}

static void read_view(const void *context, const Ray *rays, int count, uint64_t seed, Rgb *radiance,
                      Rgb *errors)
{
    (void)seed;
    const SkyFilter *filter = context;
    Vec3 dirs[BATCH] = {0};
    for (int i = 0; i < count; i++) {
        dirs[i] = mat4_transposed_direction(&filter->sky->origin_frame, rays[i].dir);
        if (errors) {
            errors[i] = rgb_splat(0.0);
        }
    }
    sky_view_read(filter->view, dirs, count, radiance);
}

/* As open_sky_image_source(), but the dimming comes from the node's table. */
static void read_image(const void *context, const Ray *rays, int count, uint64_t seed,
                       Rgb *radiance, Rgb *errors)
{
    const SkyFilter *filter = context;
    const OpenSky *sky = filter->sky;
    Vec3 dirs[BATCH] = {0};
    Rgb shares[BATCH];
    double sines[BATCH] = {0};
    Ray down[BATCH];
    int places[BATCH] = {0}, found = 0;
    for (int i = 0; i < count; i++) {
        dirs[i] = rays[i].dir;
        sines[i] = vec3_dot(dirs[i], filter->dimming.up);
        down[found] = rays[i];
        places[found] = i;
        found += sines[i] < filter->dimming.lowest;
    }
    if (found < count) {
        envfilter_read(sky->setup.backdrop, dirs, count, radiance);
        flux_dimming_shares(&filter->dimming, sines, 1e-9, count, shares);
    }
    for (int i = 0; i < count; i++) {
        radiance[i] = found < count ? rgb_mul(radiance[i], shares[i]) : rgb_splat(0.0);
        if (errors) {
            errors[i] = rgb_splat(0.0);
        }
    }
    if (found > 0 && !rgb_is_zero(sky->setup.keys->ground_albedo)) {
        Rgb ground[BATCH];
        open_sky_image_source(sky).along(sky, down, found, seed, ground, NULL);
        for (int k = 0; k < found; k++) {
            radiance[places[k]] = ground[k];
        }
    }
}

static void destroy_table(void *table, int kind)
{
    if (kind >= TABLE_FILTERS) {
        envfilter_destroy(((SkyFilter *)table)->envfilter);
        envmap_chain_release(&((SkyFilter *)table)->map);
    } else if (kind >= TABLE_LOBES) {
        sky_lobes_release(table);
    } else if (kind == TABLE_MEANS) {
        sky_means_release(table);
    }
    free(table);
}

static int map_rows(const OpenSky *sky, int grade)
{
    return sky_map_rows(physical_media(sky->setup.physical), GRADE_RAD[grade],
                        MAP_SHARE * sky->setup.tolerance);
}

/* Local environments stand as they would at the world's origin. A coarse first look by rays will
 * do, since an environment is told where its backdrop has bright spots. */
static SkyFilter *make_envfilter(const OpenSky *sky, SkyNode *node, int kind, bool is_image)
{
    SkyFilter *made = calloc(1, sizeof *made);
    if (!made) {
        return NULL;
    }
    made->sky = sky;
    EnvFilterOptions options = envfilter_default_options();
    options.tolerance = FILTER_SHARE * sky->setup.tolerance;
    options.queries = sky->setup.queries;
    options.ray_side = 64;
    options.rules = sky->setup.mip_rules;
    bool ok = true;
    if (is_image) {
        const Mat4 frame = open_sky_frame(sky, sky_node_place(node));
        open_sky_dimming(sky, sky_node_place(node), &made->dimming);
        options.source = (RadianceSource){read_image, made};
        options.capture = mat4_column(&frame, 3);
        options.backdrop = sky->setup.backdrop;
    } else {
        made->view = view_of(sky, node, kind - TABLE_FILTERS);
        options.world_from_map = sky->origin_frame;
        if (kind == TABLE_RAY_FILTER) {
            options.source = (RadianceSource){read_view, made};

            ok = made->view != NULL;
        } else {
            options.chain = &made->map;
            ok = made->view &&
                 sky_map_draw(made->view, map_rows(sky, kind - TABLE_FILTERS), made->map.levels);
            made->map.count = ok;
        }
    }
    made->envfilter = ok ? envfilter_create(&options, &(Error){0}) : NULL;
    /* Prepared here, the environments of a blend are shared out among the threads that want them.
     */
    if (!made->envfilter || !envfilter_prepare(made->envfilter, &(Error){0})) {
        destroy_table(made, kind);
        return NULL;
    }
    return made;
}

/* Two threads may both find a set's shares. They find the same, and one is kept. */
static Beams *make_beams(const SkyPart *part, SkyNode *node, int set)
{
    if (!part->shares[set]) {
        FluxGridShares *made = flux_grid_shares(part->sky->setup.tolerance, BEAM_ROWS[set]);
        if (!made) {
            return NULL;
        }
        if (!atomic_compare_exchange_strong(&part->shares[set], &(FluxGridShares *){NULL}, made)) {
            free(made);
        }
    }
    FluxGrid *grid = gather(part, node, BEAM_GRADES[set]);
    Beams *beams = grid ? flux_grid_beams(grid, part->shares[set]) : NULL;
    free(grid);
    return beams;
}

/* The relative error of a blend of local skies under a glossy lobe. */
static double views_error(const OpenSky *sky, const SkyBlend *blend, int grade)
{
    double error = 0.0;
    for (int i = 0; i < blend->count; i++) {
        error += fabs(blend->weights[i]) * sky_view_error(view_of(sky, blend->nodes[i], grade));
    }
    return error * blend->error_scale;
}

static SkyLobes *make_lobes(const SkyPart *part, SkyNode *node, int set)
{
    const SkySetup *setup = &part->sky->setup;
    const double *place = sky_node_place(node);
    const int grade = BEAM_GRADES[set];
    SkyBlend means, beams;
    if (!sky_lattice_blend(part->lattice, place, 0, TABLE_MEANS, &means) ||
        (set > 0 && !sky_lattice_blend(part->lattice, place, grade, TABLE_BEAMS + set, &beams))) {
        return NULL;
    }
    return sky_lobes_create(&(SkyLobesOptions){
        .means = &means,
        .beams = set > 0 ? &beams : NULL,
        .beams_error = set > 0 ? BEAMS_SHARE * setup->tolerance + beams.relative_error +
                                     (part->is_image ? 0.0 : views_error(part->sky, &beams, grade))
                               : 0.0,
        .missing_variance =
            part->is_image ? sky_flux_missing_variance(setup->backdrop, part->sky->image) : 0.0,
        .queries = setup->queries});
}

static void *make_table(const void *context, SkyNode *node, int kind)
{
    const SkyPart *part = context;
    const OpenSky *sky = part->sky;
    if (kind >= TABLE_FILTERS) {
        return make_envfilter(sky, node, kind, part->is_image);
    }
    if (kind >= TABLE_BEAMS) {
        return kind >= TABLE_LOBES ? (void *)make_lobes(part, node, kind - TABLE_LOBES)
                                   : make_beams(part, node, kind - TABLE_BEAMS);
    }
    if (kind == TABLE_MEANS) {
        FluxGrid *grid = gather(part, node, 0);
        const double error =
            grid && !part->is_image ? sky_view_cosine_error(view_of(sky, node, 0)) : 0.0;
        return sky_means_create(grid, error, MEANS_SHARE * sky->setup.tolerance);
    }
    if (kind == TABLE_TESTS) {
        return part->is_image ? make_image_tests(sky, node) : make_local_tests(sky, node);
    }
    /* GGX's profile (1 + x²/w²)^−2 has an effective solid angle of 3π·w². */
    const double width = kind == TABLE_VIEW ? 0.0 : GRADE_RAD[kind - TABLE_SAMPLED_VIEWS];
    return open_sky_view(sky, sky_node_place(node), 3.0 * PI * width * width, false);
}

static bool open_part(Skylight *skylight, int index)
{
    SkyPart *part = &skylight->parts[index];
    *part = (SkyPart){.sky = index == COARSE_LOCAL ? &skylight->coarse_sky : &skylight->sky,
                      .is_image = index == IMAGE,
                      .least_roughness = {1.0},
                      .shares = skylight->shares[index == COARSE_LOCAL]};
    for (int set = 1; set < BEAM_SETS; set++) {
        const double width =
            sky_lobes_least_width_rad(BEAM_ROWS[set], BEAMS_SHARE * part->sky->setup.tolerance);
        part->least_roughness[set] =
            min2(sqrt(0.5 * max2(width, GRADE_RAD[BEAM_GRADES[set]])), 1.0);
    }
    SkyLatticeOptions options = open_sky_lattice_options(part->sky, part->is_image);
    options.context = part;
    options.make = make_table;
    options.destroy = destroy_table;
    options.test = part->is_image ? test_image : test_local;
    options.tested_kind = TABLE_TESTS;
    part->lattice = sky_lattice_create(&options);
    return part->lattice != NULL;
}

Skylight *skylight_create(const SkySetup *setup, Error *error)
{
    SkySetup coarse = *setup;
    coarse.tolerance *= COARSENESS;
    coarse.backdrop = NULL;
    Skylight *skylight = memory_new(1, sizeof *skylight, error);
    bool ok = skylight && open_sky_open(&skylight->sky, setup, error) &&
              (!skylight->sky.image || open_sky_open(&skylight->coarse_sky, &coarse, error));
    if (ok) {
        double *views = &skylight->coarse_sky.view_tolerance;
        *views = max2(*views, min2(COARSE_VIEW_SLACK * *views, LOOSEST_VIEW));
    }
    for (int i = 0; ok && i < (skylight->sky.image ? PARTS : 1); i++) {
        ok = open_part(skylight, i) || error_set(error, "out of memory for the sky's light");
    }
    if (!ok) {
        skylight_destroy(skylight);
    }
    return ok ? skylight : NULL;
}

void skylight_destroy(Skylight *skylight)
{
    if (skylight) {
        for (int i = 0; i < PARTS; i++) {
            sky_lattice_destroy(skylight->parts[i].lattice);
        }
        for (int set = 0; set < BEAM_SETS; set++) {
            free(skylight->shares[0][set]);
            free(skylight->shares[1][set]);
        }
        open_sky_close(&skylight->coarse_sky);
        open_sky_close(&skylight->sky);
        free(skylight);
    }
}

bool skylight_has_means(const Skylight *skylight, double roughness)
{
    return roughness >= skylight->parts[LOCAL].least_roughness[BEAM_SETS - 1];
}

static bool add_mean(const SkyPart *part, const double *place, const EnvFilterQuery *query,
                     SkyBlend *blend, Estimate *mean)
{
    int set = 0;
    while (set < BEAM_SETS - 1 && query->roughness < part->least_roughness[set]) {
        set++;
    }
    Estimate term;
    if (!sky_lattice_simplex(part->lattice, place, BEAM_GRADES[set], TABLE_LOBES + set, blend) ||
        !sky_lobes_read(blend, query, &term)) {
        return false;
    }
    *mean = estimate_add(*mean, term, rgb_splat(1.0));
    return true;
}

static bool mean_at(const Skylight *skylight, Vec3 point, const SkyPlace *place,
                    const EnvFilterQuery *query, SkyBlend last[PARTS], Estimate *mean)
{
    const OpenSky *sky = &skylight->sky;
    const Vec3 dir = query->dir;
    /* The ground, and what lies flat on it, needs no more than its own small tables. */
    if (sky->setup.keys->ground && query->roughness == 1.0 &&
        vec3_dot(dir, place->up) > 1.0 - 1e-10 &&
        fabs(media_altitude(physical_media(sky->setup.physical), point)) < 1e-6) {
        return open_sky_over_ground(sky, point, mean);
    }
    EnvFilterQuery local = *query;
    local.dir = (Vec3){vec3_dot(dir, place->sunward), vec3_dot(dir, place->up),
                       fabs(vec3_dot(dir, vec3_cross(place->sunward, place->up)))};
    *mean = (Estimate){0};
    if (sky->image) {
        bool ok = add_mean(&skylight->parts[IMAGE], place->image, query, &last[IMAGE], mean);
        Estimate sum = *mean;
        ok = ok && add_mean(&skylight->parts[COARSE_LOCAL], place->local, &local,
                            &last[COARSE_LOCAL], &sum);
        const double tolerance = COARSE_SHARE * sky->setup.tolerance;
        if (!ok ||
            estimate_is_within(sum.error, estimate_allowed(sum.value, tolerance, sky->dim))) {
            *mean = sum;
            return ok;
        }
    }
    return add_mean(&skylight->parts[LOCAL], place->local, &local, &last[LOCAL], mean);
}

bool skylight_means(const Skylight *skylight, const Vec3 *points, const EnvFilterQuery *queries,
                    int count, Estimate *means)
{
    assert(count <= BATCH);
    /* A place is a long chain of roots and quotients. In a loop of their own, several overlap. */
    SkyPlace places[BATCH];
    for (int i = 0; i < count; i++) {
        places[i] = open_sky_place(&skylight->sky, points[i]);
    }
    SkyBlend last[PARTS] = {0};
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = mean_at(skylight, points[i], &places[i], &queries[i], last, &means[i]);
    }
    return ok;
}

static void add_envfilters(const SkyBlend *blend, double own_error, SkyMix *mix)
{
    const double error = blend->relative_error + own_error;
    for (int i = 0; i < blend->count; i++) {
        const SkyFilter *table = blend->tables[i];
        mix->terms[mix->count++] = (SkyTerm){table->envfilter, blend->weights[i],
                                             error * blend->error_scale, table->view != NULL};
    }
}

bool skylight_mix(const Skylight *skylight, Vec3 point, double roughness, SkyMix *mix)
{
    const OpenSky *sky = &skylight->sky;
    const double lobe_rad = 2.0 * roughness * roughness;
    int grade = 0;
    while (grade < LATTICE_GRADES - 1 && lobe_rad < GRADE_RAD[grade]) {
        grade++;
    }
    const double blur =
        sky->setup.is_blur_counted
            ? sky_map_error(physical_media(sky->setup.physical), map_rows(sky, grade), lobe_rad)
            : 0.0;
    const bool is_drawn = blur <= MAP_SHARE * sky->setup.tolerance;
    const SkyPlace place = open_sky_place(sky, point);
    const Mat4 world_from_local = mat4_from_axes(
        place.sunward, place.up, vec3_cross(place.sunward, place.up), vec3_splat(0.0));
    const Mat4 local_from_world = mat4_transpose(&world_from_local);
    mix->turn = mat4_mul(&sky->origin_frame, &local_from_world);
    mix->count = 0;
    /* The image comes first, since that is where a traced lobe looks for small bright spots. */
    SkyBlend blend;
    if (sky->image) {
        if (!sky_lattice_blend(skylight->parts[IMAGE].lattice, place.image, grade, TABLE_RAY_FILTER,
                               &blend)) {
            return false;
        }
        add_envfilters(&blend, 0.0, mix);
    }
    if (!sky_lattice_blend(skylight->parts[LOCAL].lattice, place.local, grade,
                           is_drawn ? TABLE_FILTERS + grade : TABLE_RAY_FILTER, &blend)) {
        return false;
    }
    const double error = views_error(sky, &blend, is_drawn ? grade : LATTICE_GRADES - 1);
    add_envfilters(&blend, error + (is_drawn ? blur : 0.0), mix);
    return true;
}

RadianceSource skylight_source(const Skylight *skylight)
{
    return open_sky_source(&skylight->sky);
}
