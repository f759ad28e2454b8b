#include "path/pilot_pass.h"

#include "numeric/sort.h"

#include <stdlib.h>

/* Virtual lamps bring all the light of this share of the first turns. */
#define FAR_SHARE 0.85
/* A path is lucky if it brings this many times the mean of the rest of its cell. */
#define LUCKY 50.0
/* Lucky paths that bring a smaller share of the light than this are ignored. */
#define LEAST_LUCKY_SHARE 0.005

/* Sums over paths of their size s, which is their largest channel, and of s times their value. The
 * quotient is the value of the path that a unit of light typically comes by. */
typedef struct {
    double sizes;
    Rgb products;
} PathMoments;

static void moments_add(PathMoments *moments, Rgb value, double weight)
{
    moments->sizes += weight * rgb_largest(value);
    moments->products = rgb_add_scaled(moments->products, value, weight * rgb_largest(value));
}

static Rgb moments_typical(PathMoments moments)
{
    return rgb_scale(moments.products, moments.sizes > 0.0 ? 1.0 / moments.sizes : 0.0);
}

/* How many equal paths would have these moments: Kish's effective sample size. */
static double moments_bearers(PathMoments moments)
{
    return moments.sizes > 0.0 ? moments.sizes / rgb_largest(moments_typical(moments)) : 0.0;
}

typedef struct {
    WalkLog log;
    double light;    /* all that the eye gets, summed over the paths */
    double found;    /* what the paths bring, in the mean of the channels */
    double variance; /* the sum of their squared differences from their roots' means */
    int root_count;
    PathMoments all[ROOT_KINDS], lucky[ROOT_KINDS];
} PilotCell;

typedef struct {
    const PilotDef *def;
    WalkDef walk;
    int number, rays;
    PilotCell cells[CELLS];
} PilotPass;

/* Makes what a log has heard since `before` as faint as the eye sees it. */
static void scale_log(AidLog *log, AidLog before, double factor)
{
    log->saved = mix(before.saved, log->saved, factor * factor);
    for (size_t i = before.count; i < log->count; i++) {
        log->points[i].weight *= factor;
    }
}

/* `values` receives each path's, over the root's reach. */
static void try_root(const PilotPass *pass, const PathRoot *root, Rgb transmittance,
                     PilotCell *cell, Rgb *values)
{
    const PathScene *scene = pass->def->scene;
    const double seen = root->surface ? rgb_largest(transmittance) : 1.0;
    const Rgb reach = root_reach(root, root->surface ? rgb_splat(1.0) : transmittance);
    if (!(seen * rgb_largest(reach) > 0.0)) {
        return;
    }
    const AidLog before[AIDS] = {cell->log.aids[0], cell->log.aids[1], cell->log.aids[2]};
    PathTally tally = {0};
    WalkDef def = pass->walk;
    def.log = &cell->log;
    walk(&def, root, REPLICATES, &tally);
    for (int aid = 0; aid < AIDS; aid++) {
        scale_log(&cell->log.aids[aid], before[aid], seen);
    }
    cell->root_count += rgb_is_zero(tally.lost) ? 1 : -MOST_CELL_RAYS;
    if (root->surface) {
        cell->light += REPLICATES * seen * rgb_largest(walk_exact_light(scene, root));
    }
    const Rgb least = rgb_scale(rgb_max(reach, rgb_splat(0.1 * rgb_largest(reach))),
                                1.0 / root_chance(scene, root, reach));
    double sizes = 0.0;
    for (int k = 0; k < REPLICATES; k++) {
        const Rgb sum = rgb_abs(tally.sums[k]);
        const double size = seen * rgb_largest(sum);
        values[k] = (Rgb){sum.r / least.r, sum.g / least.g, sum.b / least.b};
        sizes += size;
        cell->found += seen * rgb_dot(sum, rgb_splat(1.0 / 3.0));
        cell->variance += size * size;
    }
    cell->light += sizes;
    cell->variance -= sizes * sizes / REPLICATES;
}

static Ray aim(const PilotDef *def, int cell, Random *random)
{
    const Camera *camera = def->camera;
    const int column = cell % CELLS_ACROSS, row = cell / CELLS_ACROSS;
    const double x = (column + random_unit(random)) * camera->width / CELLS_ACROSS;
    const double y = (row + random_unit(random)) * camera->height / CELLS_ACROSS;
    if (camera->width == 0) {
        const double u = (row + random_unit(random)) / CELLS_ACROSS;
        const double v = (column + random_unit(random)) / CELLS_ACROSS;
        return (Ray){camera->eye, warp_to_cone((Vec3){0.0, 1.0, 0.0}, 2.0, u, v)};
    }
    return def->at_centres ? camera_ray(camera, floor(x) + 0.5, floor(y) + 0.5)
                           : camera_ray(camera, x, y);
}

static void sum_values(const Rgb *values, int count, PathMoments *all, PathMoments *lucky)
{
    for (int i = 0; i < count; i++) {
        moments_add(all, values[i], 1.0);
    }
    for (int i = 0; i < count; i++) {
        const double size = rgb_largest(values[i]);
        if (size * count > LUCKY * (all->sizes - size) && size > 0.0) {
            moments_add(lucky, values[i], 1.0 / all->sizes);
        }
    }
}

static void try_cell(PilotPass *pass, int index)
{
    const PilotDef *def = pass->def;
    const PathScene *scene = def->scene;
    PilotCell *cell = &pass->cells[index];
    Random random = {random_seed(def->seed, (uint64_t)pass->number * CELLS + (uint64_t)index)};
    Rgb(*values)[MOST_CELL_RAYS * REPLICATES] = calloc(ROOT_KINDS, sizeof *values);
    cell->log.is_short = !values;
    for (int i = 0; values && i < pass->rays && cell->root_count >= 0; i++) {
        const Ray ray = aim(def, index, &random);
        const Ray clipped = {
            ray_at(ray, camera_distance(def->camera, ray.dir, def->camera->near_m)), ray.dir};
        Hit hit;
        Surface surface;
        path_scene_find(scene, ALL_OBJECTS, &clipped, (Random *const[]){&random}, 1, &hit,
                        &surface);
        Rgb transmittance = rgb_splat(1.0);
        if (scene->media) {
            media_transmittance(scene->media, &clipped, &hit.distance, 1, &transmittance);
        }
        PathRoot root = {clipped, hit.distance, .seed = random_bits(&random),
                         .absorption_per_m = path_scene_absorption_at(scene, clipped.origin)};
        if (def->roots[ROOT_MEDIA]) {
            try_root(pass, &root, transmittance, cell, values[ROOT_MEDIA] + (size_t)i * REPLICATES);
        }
        if (def->roots[ROOT_SURFACE] && isfinite(hit.distance) && !surface.is_unlit) {
            root.surface = &surface;
            root.seed = random_bits(&random);
            try_root(pass, &root, transmittance, cell,
                     values[ROOT_SURFACE] + (size_t)i * REPLICATES);
        }
    }
    for (int kind = 0; values && kind < ROOT_KINDS; kind++) {
        sum_values(values[kind], pass->rays * REPLICATES, &cell->all[kind], &cell->lucky[kind]);
    }
    free(values);
}

static int compare_sizes(const void *a, const void *b)
{
    const double gap = rgb_largest(*(const Rgb *)a) - rgb_largest(*(const Rgb *)b);
    return (gap > 0.0) - (gap < 0.0);
}

/* The typical path of the median cell, or the typical lucky path if that brings more. If even the
 * longest pass has too few bearers, as deep in an absorbing medium, they say nothing of how bright
 * the next path may be, and that may be one in full sunlight. */
static Rgb find_windfall(const PilotPass *pass, int kind)
{
    Rgb typical[CELLS];
    PathMoments lucky = {0};
    int count = 0;
    double bearers = 0.0;
    for (const PilotCell *cell = pass->cells; cell < pass->cells + CELLS; cell++) {
        bearers += moments_bearers(cell->all[kind]);
        if (cell->all[kind].sizes > 0.0) {
            typical[count++] = moments_typical(cell->all[kind]);
            lucky.sizes += cell->lucky[kind].sizes;
            lucky.products = rgb_add(lucky.products, cell->lucky[kind].products);
        }
    }
    if (count == 0) {
        return rgb_splat(0.0);
    }
    qsort(typical, (size_t)count, sizeof *typical, compare_sizes);
    const Rgb seen = lucky.sizes > LEAST_LUCKY_SHARE * count
                         ? rgb_max(typical[count / 2], moments_typical(lucky))
                         : typical[count / 2];
    const Rgb sunlit = rgb_scale(pass->def->scene->lights->sun.irradiance, 1.0 / PI);
    const bool is_unresolved =
        pass->rays == MOST_CELL_RAYS && bearers * CELLS < ENOUGH_PATHS * count;
    return is_unresolved ? rgb_max(seen, sunlit) : seen;
}

static bool append_log(AidLog *all, const AidLog *log, Error *error)
{
    if (!memory_reserve(&all->points, &all->capacity, all->count + log->count + 1,
                        sizeof(GuidePoint), error)) {
        return false;
    }
    for (size_t i = 0; i < log->count; i++) {
        all->points[all->count++] = log->points[i];
    }
    all->saved += log->saved;
    return true;
}

/* Earlier points are kept while there are few. */
static bool gather(PilotPass *pass, Findings *findings, Error *error)
{
    for (AidLog *all = findings->aids; all < findings->aids + AIDS; all++) {
        all->count = all->count < ENOUGH_PATHS ? all->count : 0;
        all->saved = 0.0;
    }
    findings->variance = findings->bearers = 0.0;
    findings->has_roots = false;
    bool ok = true;
    for (PilotCell *cell = pass->cells; cell < pass->cells + CELLS; cell++) {
        const double factor = cell->light > 0.0 ? 1.0 / cell->light : 0.0;
        ok = ok && (!cell->log.is_short || error_set(error, "out of memory"));
        for (int aid = 0; aid < AIDS; aid++) {
            scale_log(&cell->log.aids[aid], (AidLog){0}, factor);
            ok = ok && append_log(&findings->aids[aid], &cell->log.aids[aid], error);
            free(cell->log.aids[aid].points);
        }
        findings->variance += cell->variance * factor * factor;
        findings->bearers +=
            moments_bearers(cell->all[ROOT_SURFACE]) + moments_bearers(cell->all[ROOT_MEDIA]);
        findings->lights[cell - pass->cells] = cell->light;
        findings->found[cell - pass->cells] = cell->found;
        findings->has_roots |= cell->root_count > 0;
    }
    return ok;
}

static void find_places(const PilotPass *pass, Findings *findings)
{
    Vec3 vertices[CELLS * LOGGED_VERTICES];
    double densities[CELLS * LOGGED_VERTICES];
    size_t vertex_count = 0, density_count = 0;
    for (const PilotCell *cell = pass->cells; cell < pass->cells + CELLS; cell++) {
        for (size_t i = 0; i < cell->log.vertex_count && i < LOGGED_VERTICES; i++) {
            vertices[vertex_count++] = cell->log.vertices[i];
        }
        for (size_t i = 0; i < cell->log.density_count && i < LOGGED_VERTICES; i++) {
            densities[density_count++] = cell->log.densities[i];
        }
    }
    findings->far_per_m2 =
        density_count > 0
            ? sort_select(densities, density_count, (size_t)(FAR_SHARE * (double)density_count))
            : 0.0;
    findings->haunt = portals_fit_box(vertices, vertex_count, densities);
}

bool pilot_pass_run(const PilotDef *def, WalkDef walk, int number, int rays, Findings *findings,
                    Error *error)
{
    PilotPass *pass = memory_new(1, sizeof *pass, error);
    if (!pass) {
        return false;
    }
    pass->def = def;
    pass->walk = walk;
    pass->number = findings->number = number;
    pass->rays = findings->rays = rays;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < CELLS; i++) {
        try_cell(pass, i);
    }
    const bool ok = gather(pass, findings, error);
    find_places(pass, findings);
    for (int kind = 0; kind < ROOT_KINDS; kind++) {
        findings->windfall[kind] = find_windfall(pass, kind);
    }
    free(pass);
    return ok;
}

void findings_release(Findings *findings)
{
    for (int aid = 0; aid < AIDS; aid++) {
        free(findings->aids[aid].points);
    }
}
