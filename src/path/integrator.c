/* A ray has up to two roots, each with its own paths. With s the standard error of a root's mean by
 * its replicates, n its number of paths and w what one lucky path would bring, its error is
 *
 *   e² = (ESTIMATE_STANDARD_ERRORS·s)² + (UNSEEN_PATHS·w/n)²
 *
 * Stopping when the samples' own error is small would favour runs that have missed the rare bright
 * paths. So scouts, which are thrown away, decide how many paths are kept, and those can only ask
 * for more. */
#include "path/integrator.h"

/* A kind of path that n tries have all missed has a chance under 3/n, 19 times in 20. */
#define UNSEEN_PATHS 3.0
/* Scouts go on until they are this share of the paths that they ask for. */
#define SCOUT_SHARE 0.04
/* A contribution gets its shadow ray only by roulette if it is under this share of one path's
 * standard deviation. That balances the two if such a ray takes a tenth of a path's time. */
#define NEGLIGIBLE_SHARE 0.3
/* Of the sum that the rays of a pixel are thought to have, this much is relied on. */
#define PIXEL_SUM_SHARE 0.8
/* The most of the tolerance that may go to noise which the rays of a pixel have in common. */
#define MOST_COMMON_SHARE 0.8

bool integrator_open(Integrator *integrator, const IntegratorDef *def, Error *error)
{
    const Media *media = def->scene.media;
    const bool has_media = media && media_scatter_light(media);
    *integrator = (Integrator){def->scene, def->budget, .roots = {def->lights_surfaces, has_media}};
    const PilotDef pilot = {
        &integrator->scene, def->camera, def->at_centres,       {def->lights_surfaces, has_media},
        ~def->budget.seed,  false,       def->budget.tolerance, def->budget.max_paths,
        def->shortage};
    return !def->camera || pilot_run(&integrator->pilot, &pilot, error);
}

void integrator_close(Integrator *integrator)
{
    pilot_release(&integrator->pilot);
}

/* One root's work. Its colours are as the eye sees them. */
typedef struct {
    PathRoot root;
    Rgb factor; /* from its paths' radiance to the eye's */
    Rgb windfall;
    double chance; /* that a path can bring light */
    double negligible;
    PathTally tally;
    uint32_t wanted;
    Rgb mean, spread; /* the second is ESTIMATE_STANDARD_ERRORS·s */
} RootWork;

typedef struct {
    const Integrator *integrator;
    const PathQuery *query;
    Estimate known;
    RootWork roots[ROOT_KINDS];
    int count;
    const VirtualLamps *lamps; /* that its paths have now, or NULL */
} RayJob;

static double kept_sets(const RayJob *job)
{
    return (double)job->integrator->pilot.lamps.kept.def.round_count * REPLICATES;
}

/* About how many rays like this one its pixel has. */
static double rays_in_pixel(const RayJob *job, const RootWork *work)
{
    const double own = rgb_largest(rgb_abs(rgb_add(job->known.value, work->mean)));
    return max2(rgb_largest(job->query->pixel_sum) / max2(own, job->integrator->budget.floor), 1.0);
}

/* The noise of a pixel's k rays is added in squares, but they share their virtual lamps. With n
 * paths among S sets, two of them have at most n/S of their variance in common. So each counts its
 * standard error √(1 + (k − 1)·n/S) times. */
static double sharing(const RayJob *job, const RootWork *work)
{
    return sqrt(1.0 +
                (rays_in_pixel(job, work) - 1.0) * min2(work->tally.count / kept_sets(job), 1.0));
}

static void run(const RayJob *job, RootWork *work)
{
    const Integrator *integrator = job->integrator;
    WalkDef def = pilot_walk_def(&integrator->pilot, &integrator->scene);
    def = job->lamps ? walk_def_with_lamps(def, job->lamps) : def;
    def.negligible = work->negligible;
    PathTally *tally = &work->tally;
    walk(&def, &work->root, work->wanted, tally);
    const Estimate sum = replicates_sum(tally->sums);
    const Rgb per_path = rgb_scale(work->factor, 1.0 / tally->count);
    work->mean = rgb_mul(sum.value, per_path);
    work->spread = rgb_scale(rgb_mul(sum.error, per_path), job->lamps ? sharing(job, work) : 1.0);
}

/* An error, as the tolerance judges it. */
static Rgb judged(const RayJob *job, Rgb error)
{
    const ErrorMix *mix = &job->integrator->budget.mix;
    const Rgb mixed = rgb_add_scaled(
        rgb_add_scaled(rgb_scale(mix->weights[0], error.r), mix->weights[1], error.g),
        mix->weights[2], error.b);
    return rgb_is_zero(mix->reach) ? error : mixed;
}

/* The light that such an error is relative to. */
static Rgb yardstick(const RayJob *job, Rgb light)
{
    const Rgb reach = job->integrator->budget.mix.reach;
    return rgb_is_zero(reach) ? light : rgb_splat(rgb_largest(rgb_mul(light, reach)));
}

static double excess(const RayJob *job, Rgb error, Rgb allowed)
{
    return estimate_excess(judged(job, error), allowed);
}

static Rgb total(const RayJob *job)
{
    Rgb sum = job->known.value;
    for (int i = 0; i < job->count; i++) {
        sum = rgb_add(sum, job->roots[i].mean);
    }
    return rgb_max(yardstick(job, rgb_abs(sum)), rgb_splat(job->integrator->budget.floor));
}

/* The noise that the tolerance leaves room for. */
static Rgb allowed_noise(const RayJob *job)
{
    const Rgb own = total(job);
    const Rgb all = rgb_max(own, rgb_scale(yardstick(job, job->query->pixel_sum), PIXEL_SUM_SHARE));
    const Rgb allowed =
        rgb_scale(estimate_root(rgb_mul(own, all)), job->integrator->budget.tolerance);
    const Rgb spent = rgb_mul(judged(job, job->known.error),
                              estimate_root((Rgb){all.r / own.r, all.g / own.g, all.b / own.b}));
    return rgb_max(rgb_sub(allowed, spent), rgb_scale(allowed, 0.3));
}

static Rgb noise(const RayJob *job)
{
    Rgb squares = {0};
    for (const RootWork *work = job->roots; work < job->roots + job->count; work++) {
        const double rarity = min2(1.0 / work->tally.count, work->chance);
        const Rgb unseen = rgb_scale(work->windfall, UNSEEN_PATHS * rarity);
        squares =
            rgb_add(squares, rgb_add(rgb_mul(work->spread, work->spread), rgb_mul(unseen, unseen)));
    }
    return estimate_root(squares);
}

static uint32_t whole_rounds(double paths, double most)
{
    return REPLICATES * (uint32_t)max2(ceil(min2(paths, min2(most, 4e9)) / REPLICATES), 1.0);
}

/* How many paths each root needs. With a = e·√n over the noise allowed, the fewest in all are
 * nᵢ = aᵢ·Σa (Neyman 1934). Paths that get lost will not be helped by more. */
static void plan(const RayJob *job, uint32_t needs[ROOT_KINDS])
{
    const Rgb allowed = allowed_noise(job);
    double spreads[ROOT_KINDS], sum = 0.0;
    for (int i = 0; i < job->count; i++) {
        const RootWork *work = &job->roots[i];
        sum += spreads[i] = excess(job, work->spread, allowed) * sqrt(work->tally.count);
    }
    for (int i = 0; i < job->count; i++) {
        const RootWork *work = &job->roots[i];
        const double by_spread = spreads[i] * sum;
        const double by_luck = UNSEEN_PATHS * excess(job, work->windfall, allowed) * job->count;
        const bool is_too_rare_to_matter = work->chance < 1.0 && by_luck * work->chance < 0.5;
        const double need =
            0.5 * by_spread + hypot(0.5 * by_spread, is_too_rare_to_matter ? 0.0 : by_luck);
        const bool is_lost = rgb_largest(work->tally.lost) > 0.02 * work->tally.count;
        needs[i] =
            whole_rounds(is_lost ? 0.0 : need, job->integrator->budget.max_paths / job->count);
    }
}

static void scout(RayJob *job, uint32_t needs[ROOT_KINDS])
{
    for (int i = 0; i < job->count; i++) {
        job->roots[i].wanted = REPLICATES;
        run(job, &job->roots[i]);
    }
    for (bool is_short = true; is_short;) {
        plan(job, needs);
        is_short = false;
        for (int i = 0; i < job->count; i++) {
            RootWork *work = &job->roots[i];
            if (work->tally.count < SCOUT_SHARE * needs[i]) {
                work->wanted = whole_rounds(1.2 * SCOUT_SHARE * needs[i], 4.0 * work->tally.count);
                run(job, work);
                is_short = true;
            }
        }
    }
}

static bool has_converged(const RayJob *job)
{
    return estimate_is_within(judged(job, noise(job)), allowed_noise(job));
}

/* Replaces the scouts by kept paths, and adds to those until they suffice or a root has `most`. */
static void converge(RayJob *job, uint32_t needs[ROOT_KINDS], double most)
{
    const Rgb light = total(job);
    for (int i = 0; i < job->count; i++) {
        RootWork *work = &job->roots[i];
        const double deviation =
            excess(job, work->spread, light) * sqrt(work->tally.count) / ESTIMATE_STANDARD_ERRORS;
        work->negligible =
            NEGLIGIBLE_SHARE * min2(deviation, 2.0) / excess(job, work->factor, light);
        work->root.seed = random_seed(work->root.seed, 0);
        work->tally = (PathTally){0};
        work->wanted = needs[i];
        run(job, work);
    }
    for (bool grew = true; grew && !has_converged(job);) {
        plan(job, needs);
        grew = false;
        for (int i = 0; i < job->count; i++) {
            RootWork *work = &job->roots[i];
            const double count = work->tally.count;
            work->wanted = whole_rounds(min2(1.2 * needs[i], 4.0 * count), most);
            if (work->wanted > count && needs[i] > REPLICATES) {
                run(job, work);
                grew = true;
            }
        }
    }
}

/* Virtual lamps serve only so many paths. False if the ray needs more, and must do without them. It
 * has one root, since there are no media. */
static bool converge_with_lamps(RayJob *job)
{
    const Integrator *integrator = job->integrator;
    const LampTrial *lamps = &integrator->pilot.lamps;
    const double served = kept_sets(job) * LAMP_SET_USES;
    const double most = min2(served, integrator->budget.max_paths);
    RootWork *work = job->roots;
    /* The lucky paths of the eye still occur, though the trial may have met none. */
    work->windfall =
        rgb_max(work->windfall, rgb_mul(lamps->windfall, root_reach(&work->root, work->factor)));
    work->root.seed = random_seed(work->root.seed, 1);
    uint32_t needs[ROOT_KINDS];
    job->lamps = &lamps->tried;
    scout(job, needs);
    /* However many paths they take, the rays of a pixel keep the noise that they have in common. */
    const Rgb common =
        rgb_scale(work->spread, sqrt(work->tally.count / kept_sets(job)) / sharing(job, work));
    const bool is_too_common =
        rays_in_pixel(job, work) > 1.0 &&
        excess(job, common, total(job)) > MOST_COMMON_SHARE * integrator->budget.tolerance;
    if (is_too_common || (most == served && needs[0] > most)) {
        return false;
    }
    job->lamps = &lamps->kept;
    converge(job, needs, most);
    return most < served || has_converged(job);
}

static void meet_tolerance(RayJob *job)
{
    if (kept_sets(job) > 0.0) {
        const RootWork unstarted = job->roots[0];
        if (converge_with_lamps(job)) {
            return;
        }
        job->roots[0] = unstarted;
        job->lamps = NULL;
    }
    uint32_t needs[ROOT_KINDS];
    scout(job, needs);
    converge(job, needs, job->integrator->budget.max_paths / job->count);
}

static void add_root(RayJob *job, int kind, Rgb factor)
{
    const PathQuery *query = job->query;
    const Integrator *integrator = job->integrator;
    const PathRoot root = {query->ray,
                           query->length_m,
                           kind == ROOT_SURFACE ? query->surface : NULL,
                           random_seed(random_seed(integrator->budget.seed, query->seed), kind),
                           query->wants_parts,
                           query->absorption_per_m};
    const Rgb reach = root_reach(&root, query->transmittance);
    if (rgb_largest(reach) > 0.0) {
        const double chance = root_chance(&integrator->scene, &root, reach);
        const Rgb windfall = rgb_mul(integrator->pilot.windfall[kind], reach);
        job->roots[job->count++] =
            (RootWork){root, factor, rgb_scale(windfall, 1.0 / chance), .chance = chance};
    }
}

PathLight integrator_estimate(const Integrator *integrator, const PathQuery *query)
{
    RayJob job;
    job.integrator = integrator;
    job.query = query;
    job.known = query->known;
    job.count = 0;
    job.lamps = NULL;
    PathLight light = {0};
    if (integrator->roots[ROOT_SURFACE] && query->surface) {
        light.reflected = walk_exact_light(
            &integrator->scene, &(PathRoot){query->ray, query->length_m, query->surface,
                                            .absorption_per_m = query->absorption_per_m});
        job.known.value = rgb_add(job.known.value, rgb_mul(light.reflected, query->transmittance));
        add_root(&job, ROOT_SURFACE, query->transmittance);
    }
    if (integrator->roots[ROOT_MEDIA]) {
        add_root(&job, ROOT_MEDIA, rgb_splat(1.0));
    }
    for (int i = 0; query->fixed_paths > 0.0 && i < job.count; i++) {
        job.roots[i].wanted = whole_rounds(query->fixed_paths, integrator->budget.max_paths);
        run(&job, &job.roots[i]);
    }
    if (query->fixed_paths == 0.0 && job.count > 0) {
        meet_tolerance(&job);
    }
    light.noise = noise(&job);
    for (const RootWork *work = job.roots; work < job.roots + job.count; work++) {
        const PathTally *tally = &work->tally;
        Rgb *whole = work->root.surface ? &light.reflected : &light.scattered;
        for (int k = 0; k < REPLICATES; k++) {
            *whole = rgb_add_scaled(*whole, tally->sums[k], 1.0 / tally->count);
        }
        for (int k = 0; k < MEDIUM_COUNT; k++) {
            Rgb *part = work->root.surface ? &light.specular : &light.components[k];
            *part = rgb_add_scaled(*part, tally->parts[k], 1.0 / tally->count);
        }
        /* A path that was given up counts as much as a white surface in the sun, or as the mean. */
        const Rgb unknown =
            rgb_max(rgb_scale(integrator->scene.lights->sun.irradiance, 1.0 / PI), work->mean);
        const Rgb blur = rgb_mul(caustic_blur_error(&tally->blur), work->factor);
        light.noise = rgb_add_scaled(light.noise, rgb_add(rgb_mul(tally->lost, unknown), blur),
                                     1.0 / tally->count);
    }
    return light;
}

typedef struct {
    const PathScene *scene;
    Ray ray;
    double length_m;
    Rgb sum;
} LampSearch;

static void see_lamp(void *context, size_t light)
{
    LampSearch *search = context;
    const PathScene *scene = search->scene;
    LightSample sample;
    if (light < scene->lights->lamp_count &&
        lights_evaluate_lamp(scene->lights, light, search->ray, &sample) &&
        sample.distance_m < search->length_m) {
        Rgb through = rgb_splat(1.0);
        if (scene->media) {
            media_transmittance(scene->media, &search->ray, &sample.distance_m, 1, &through);
        }
        through =
            rgb_mul(through, surface_absorb(path_scene_absorption_at(scene, search->ray.origin),
                                            sample.distance_m));
        search->sum = rgb_add_scaled(search->sum, rgb_mul(sample.weight, through), sample.pdf);
    }
}

Rgb integrator_see_lamps(const Integrator *integrator, Ray ray, double length_m)
{
    LampSearch search = {&integrator->scene, ray, length_m, {0, 0, 0}};
    if (integrator->scene.lights->has_lamp_spheres) {
        light_tree_cross(&integrator->scene.lights->tree, ray, 0.0, see_lamp, &search);
    }
    return search.sum;
}
