#include "path/lamp_trial.h"

/* Lamps are kept if paths with them have less than this share of the variance without. */
#define MOST_VARIANCE 0.5
/* They are not tried under a sun or a sky if the objects reach this many times as far as the paths
 * mostly do. Light from so far would come by photons too rare for any trial. */
#define MOST_SPRAWL 4.0
/* There are this many kept sets for each path of a typical ray, so that darker rays have enough. */
#define SETS_PER_PATH 5.0
/* Fewer pixels than this cannot repay the photons. */
enum { LEAST_PIXELS = 256 };
/* A round takes 0.2 MB. */
enum { LEAST_ROUNDS = 8, MOST_TRIED_ROUNDS = 32, MOST_ROUNDS = 512 };

static double diagonal_m(Box box)
{
    return vec3_length(vec3_sub(box.max, box.min));
}

static bool is_worth_trying(const PilotDef *def, const PhotonSources *sources,
                            const Findings *findings)
{
    const Lights *lights = def->scene->lights;
    const bool is_lit_from_afar = lights->has_sky || !rgb_is_zero(lights->sun.irradiance);
    return def->tolerance > 0.0 && def->roots[ROOT_SURFACE] &&
           (double)def->camera->width * def->camera->height >= LEAST_PIXELS &&
           findings->far_per_m2 > 0.0 && findings->variance > 0.0 &&
           !box_is_empty(findings->haunt) &&
           (!is_lit_from_afar ||
            diagonal_m(lights->world->bounds) < MOST_SPRAWL * diagonal_m(findings->haunt)) &&
           photons_suit(sources);
}

/* The relative variance of one path, in the mean over the image. */
static double path_variance(const Findings *findings)
{
    return findings->variance * findings->rays * REPLICATES / CELLS;
}

/* Whether paths with the lamps found as much light as those without, to three standard errors. Few
 * photons or none may get through a narrow gap, and their paths would then seem quiet. */
static bool finds_the_light(const Findings *with, const Findings *without, uint32_t sets)
{
    double missed = 0.0;
    for (int i = 0; i < CELLS; i++) {
        const double light = 0.5 * (with->lights[i] + without->lights[i]);
        missed += light > 0.0 ? (without->found[i] - with->found[i]) / (light * CELLS) : 0.0;
    }
    return missed <= 3.0 * sqrt(without->variance / (CELLS * CELLS) + path_variance(with) / sets);
}

static uint32_t rounds_for(double sets, double most)
{
    return (uint32_t)clamp(ceil(sets / REPLICATES), LEAST_ROUNDS, most);
}

bool lamp_trial_run(LampTrial *trial, const PilotDef *def, WalkDef walk,
                    const PhotonSources *sources, const Findings *without, Error *error)
{
    if (!is_worth_trying(def, sources, without)) {
        return true;
    }
    const double paths_per_variance = pow(ESTIMATE_STANDARD_ERRORS / def->tolerance, 2.0);
    VirtualLampsDef lamps = {*sources,
                             vec3_mix(without->haunt.min, without->haunt.max, 0.5),
                             without->far_per_m2,
                             rounds_for(0.1 * paths_per_variance, MOST_TRIED_ROUNDS),
                             random_seed(def->seed, UINT64_MAX),
                             def->shortage};
    Findings with = {0};
    bool ok = virtual_lamps_open(&trial->tried, &lamps, error) &&
              pilot_pass_run(def, walk_def_with_lamps(walk, &trial->tried), without->number,
                             without->rays, &with, error) &&
              shortage_check(def->shortage, error);
    findings_release(&with);
    const double paths = path_variance(&with) * paths_per_variance;
    if (ok && with.has_roots && virtual_lamps_are_whole(&trial->tried) &&
        with.variance < MOST_VARIANCE * without->variance &&
        finds_the_light(&with, without, lamps.round_count * REPLICATES) &&
        min2(paths, def->max_paths) < MOST_ROUNDS * REPLICATES * LAMP_SET_USES) {
        trial->windfall = with.windfall[ROOT_SURFACE];
        lamps.round_count = rounds_for(SETS_PER_PATH * min2(paths, def->max_paths), MOST_ROUNDS);
        lamps.seed = ~lamps.seed;
        ok = virtual_lamps_open(&trial->kept, &lamps, error);
    }
    return ok;
}

void lamp_trial_release(LampTrial *trial)
{
    virtual_lamps_release(&trial->tried);
    virtual_lamps_release(&trial->kept);
}
