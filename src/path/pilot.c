#include "path/pilot.h"

/* Passes go on, each twice as long, until ENOUGH_PATHS of the last have borne its light. Aids take
 * LEARNING_PASSES at least. */
enum { FIRST_RAYS = 4, LEARNING_PASSES = 4 };
/* Light rays try bouncing in this pass, when they have learnt where to go. */
enum { BOUNCE_PASS = 2 };

/* An aid is kept if the paths' variance would be larger by this share without it, which is about
 * what it adds to their time. Of what bounces save, the logs hear only about a quarter. */
static const double LEAST_SAVING[AIDS] = {
    [AID_LIGHT_RAYS] = 0.6, [AID_PORTALS] = 0.3, [AID_BOUNCES] = 0.15};
static const double EVEN_FACES[PORTAL_FACES] = {1, 1, 1, 1, 1, 1};

static bool teach(Guide *guide, const double *priors, const AidLog *log, Error *error)
{
    const size_t squares = guide->square_count;
    guide_release(guide);
    return guide_learn(guide, priors, squares, log->points, log->count, error);
}

static bool learn(Pilot *pilot, const Lights *lights, const Findings *findings, Error *error)
{
    for (int kind = 0; kind < ROOT_KINDS; kind++) {
        const Rgb windfall = findings->windfall[kind];
        pilot->windfall[kind] = rgb_is_zero(windfall) ? pilot->windfall[kind] : windfall;
    }
    if (pilot->uses_light_rays && !teach(&pilot->light_rays.guide, pilot->light_rays.priors,
                                         &findings->aids[AID_LIGHT_RAYS], error)) {
        return false;
    }
    if (findings->number == 0 && lights->has_sky && lights->world->part_count > 0 &&
        !box_is_empty(findings->haunt)) {
        pilot->uses_portals = true;
        pilot->portals.box = findings->haunt;
        return guide_learn(&pilot->portals.guide, EVEN_FACES, PORTAL_FACES, NULL, 0, error);
    }
    return !pilot->uses_portals ||
           teach(&pilot->portals.guide, EVEN_FACES, &findings->aids[AID_PORTALS], error);
}

static bool is_useful(const Findings *findings, int aid)
{
    return findings->aids[aid].saved > LEAST_SAVING[aid] * findings->variance;
}

/* Returns whether any aid was dropped. */
static bool drop_useless(Pilot *pilot, const Findings *findings)
{
    const int before = pilot->uses_light_rays + pilot->uses_portals;
    pilot->uses_light_rays &= is_useful(findings, AID_LIGHT_RAYS);
    pilot->uses_portals &= is_useful(findings, AID_PORTALS);
    return pilot->uses_light_rays + pilot->uses_portals < before;
}

static double logged_light(const AidLog *log)
{
    double sum = 0.0;
    for (size_t i = 0; i < log->count; i++) {
        sum += log->points[i].weight;
    }
    return sum;
}

static double find_sky_share(const Findings *findings)
{
    const double sky = logged_light(&findings->aids[AID_PORTALS]);
    const double rest = logged_light(&findings->aids[AID_LIGHT_RAYS]);
    return clamp(sky > 0.0 ? sky / (sky + rest) : 0.0, 0.1, 0.9);
}

bool pilot_run(Pilot *pilot, const PilotDef *def, Error *error)
{
    *pilot = (Pilot){0};
    const Lights *lights = def->scene->lights;
    bool ok = light_rays_open(&pilot->light_rays, def->scene, !def->is_for_patches, error);
    pilot->uses_light_rays = pilot->light_rays.source_count > 0;
    Findings findings = {0};
    double sky_share = 0.0;
    bool goes_on = def->is_for_patches ? pilot->uses_light_rays
                                       : lights->has_sky || lights->tree.count > 0 ||
                                             !rgb_is_zero(lights->sun.irradiance);
    bool is_settled = false; /* which aids there are */
    for (int number = 0, rays = FIRST_RAYS; ok && goes_on; number++) {
        LightRays *light_rays = &pilot->light_rays;
        light_rays->bounce |= number == BOUNCE_PASS && pilot->uses_light_rays &&
                              !def->is_for_patches && light_bounces_suit(def->scene);
        ok = pilot_pass_run(def, pilot_walk_def(pilot, def->scene), number, rays, &findings,
                            error) &&
             learn(pilot, lights, &findings, error);
        sky_share = is_settled ? sky_share : find_sky_share(&findings);
        light_rays->bounce &= number != BOUNCE_PASS || is_useful(&findings, AID_BOUNCES);
        const WalkDef aids = pilot_walk_def(pilot, def->scene);
        const bool is_learning = !is_settled && (aids.light_rays || aids.portals);
        const bool is_enough =
            is_learning
                ? (!aids.light_rays || findings.aids[AID_LIGHT_RAYS].count >= ENOUGH_PATHS) &&
                      (!aids.portals || findings.aids[AID_PORTALS].count >= ENOUGH_PATHS)
                : findings.bearers >= ENOUGH_PATHS;
        goes_on = findings.has_roots && ((!is_enough && rays < MOST_CELL_RAYS) ||
                                         (is_learning && number + 1 < LEARNING_PASSES));
        /* Once aids have found light, passes need not grow as fast. */
        rays = int_min(is_enough ? 2 * FIRST_RAYS : 2 * rays, MOST_CELL_RAYS);
        if (!goes_on && is_learning && !def->is_for_patches) {
            /* What a lucky path brings depends on the aids. */
            goes_on = drop_useless(pilot, &findings) && findings.bearers > 0.0;
            is_settled = true;
            rays = 2 * FIRST_RAYS;
        }
    }
    findings_release(&findings);
    const PhotonSources sources = {def->scene, &pilot->light_rays, &pilot->portals, sky_share};
    return ok && lamp_trial_run(&pilot->lamps, def, pilot_walk_def(pilot, def->scene), &sources,
                                &findings, error);
}

void pilot_release(Pilot *pilot)
{
    light_rays_release(&pilot->light_rays);
    guide_release(&pilot->portals.guide);
    lamp_trial_release(&pilot->lamps);
}
