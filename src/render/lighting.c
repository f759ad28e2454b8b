#include "render/lighting.h"

#include "render/air.h"
#include "render/beacons.h"
#include "render/capture.h"
#include "render/coverage.h"
#include "render/shade.h"

#include <stdlib.h>

/* A ray through exact probes recurses once for each bounce, on the thread's stack. */
enum { MAX_EXACT_BOUNCES = 8 };

/* What a capture sees is lit to this part of the tolerance, since its error is handed on. */
#define INNER_SHARE 0.3

/* The scene at one frame. */
typedef struct Moment {
    struct Moment *next;
    Stage *stage; /* the caller's, or `own_stage` */
    Stage own_stage;
    EnvironmentSky sky;
} Moment;

/* The probes after so many bounces, at one moment. After 0 there is only the sky. */
typedef struct Pass {
    struct Pass *next;
    int bounce;
    const Moment *moment;
    Capture **taken; /* for each probe, its capture at this moment, if there is one */
    Capture **seen;  /* for each probe, the capture in use at this moment; NULL until planned */
    Environment environment;
} Pass;

struct Lighting {
    Stage *stage;
    const SceneKeys *keys;
    bool is_lit, is_rough, has_paths, has_exact;
    ProbeSet probes;
    DfgTable *dfg;
    Field *inner_sky;
    Moment *moments;
    Pass *passes, *last;
    double *coverage; /* for each probe, the part of the frame that it reaches */
    double *seconds;  /* for each probe, of the captures that were freed */
    View reflection;  /* for `traced` */
    Environment environment;
    Arena arena;
};

static void survey(Lighting *lighting)
{
    const SceneKeys *keys = lighting->keys;
    const World *world = &lighting->stage->world;
    /* The planet's ground is a surface too. */
    lighting->is_lit = lighting->is_rough = scene_has_model(lighting->stage->scene, MODEL_PHYSICAL);
    for (size_t i = 0; i < world->part_count; i++) {
        const Material *material = world->parts[i].material;
        const MaterialKeys *given = &material->keys;
        const bool is_mirror = given->roughness == 0.0 && given->metallic == 1.0;
        lighting->is_lit |= !given->unlit;
        lighting->is_rough |= !given->unlit && !is_mirror;
    }
    for (int i = 0; i < keys->objects.count; i++) {
        lighting->has_paths |= ((const ObjectKeys *)keys->objects.items)[i].path.count > 0;
    }
    for (int i = 0; i < keys->probes.count; i++) {
        lighting->has_exact |= probe_keys_is_exact((const ProbeKeys *)keys->probes.items + i);
    }
}

static double tolerance_after(const Lighting *lighting, int bounce)
{
    const double whole = scene_tolerance(lighting->stage->scene, false);
    return bounce == lighting->keys->reflections.bounces ? whole : INNER_SHARE * whole;
}

/* About how many points the sky or an earlier bounce lights, in captures and reflections. */
static double inner_queries(const Lighting *lighting)
{
    const bool is_traced = lighting->keys->reflections.method == REFLECT_TRACED;
    return max2(is_traced ? 4.0 * stage_queries(lighting->stage) : 0.0, 1e6);
}

static const Moment *moment_at(Lighting *lighting, int frame, Error *error)
{
    static const Observer silent = {0};
    const int now = lighting->stage->frame;
    const int wanted = lighting->has_paths ? frame : now;
    for (const Moment *moment = lighting->moments; moment; moment = moment->next) {
        if (moment->stage->frame == wanted) {
            return moment;
        }
    }
    Moment *moment = arena_new(&lighting->arena, 1, sizeof *moment, error);
    if (!moment) {
        return NULL;
    }
    moment->next = lighting->moments;
    moment->stage = wanted == now ? lighting->stage : &moment->own_stage;
    moment->sky.field = lighting->inner_sky;
    lighting->moments = moment;
    if (wanted != now &&
        !stage_open(moment->stage, lighting->stage->scene, wanted, false, &silent, error)) {
        return NULL;
    }
    Air *air = moment->stage->air;
    return !air || !lighting->is_lit || air_environment_sky(air, &moment->sky, error) ? moment
                                                                                      : NULL;
}

static const Field *seen_field(const void *context, int probe)
{
    return capture_field(((const Pass *)context)->seen[probe]);
}

static Pass *pass_at(Lighting *lighting, int bounce, int frame, Error *error)
{
    const Moment *moment = moment_at(lighting, frame, error);
    Pass *pass = lighting->passes;
    while (pass && (pass->bounce != bounce || pass->moment != moment)) {
        pass = pass->next;
    }
    if (pass || !moment) {
        return pass;
    }
    pass = arena_new(&lighting->arena, 1, sizeof *pass, error);
    Capture **taken =
        arena_new(&lighting->arena, (size_t)lighting->probes.count, sizeof(Capture *), error);
    if (!pass || !taken) {
        return NULL;
    }
    const ReflectionsKeys *rules = &lighting->keys->reflections;
    *pass = (Pass){
        lighting->passes,
        bounce,
        moment,
        taken,
        NULL,
        (Environment){.rules = rules,
                      .method = rules->method == REFLECT_MIPS ? REFLECT_MIPS : REFLECT_SPLIT_SUM,
                      .sky = moment->sky,
                      .probes = bounce > 0 ? &lighting->probes : NULL,
                      .fields = {seen_field, pass},
                      .dfg = lighting->dfg}};
    lighting->passes = pass;
    return pass;
}

static Pass *plan_pass(Lighting *lighting, int bounce, int frame, Error *error);

static Capture *plan_capture(Lighting *lighting, int bounce, int frame, int index, Error *error)
{
    const Probe *probe = &lighting->probes.probes[index];
    const EnvmapChain *file = &lighting->stage->scene->cubemaps[index];
    const int taken_at =
        file->count > 0 ? lighting->stage->frame : probe_keys_captured_at(probe->keys, frame);
    Pass *owner = pass_at(lighting, bounce, taken_at, error);
    if (!owner || owner->taken[index]) {
        return owner ? owner->taken[index] : NULL;
    }
    const Stage *stage = owner->moment->stage;
    if (file->count == 0 && stage->air && !air_check_eye(stage->air, probe->capture, error)) {
        const Error cause = *error;
        error_format(error, "probes.%d.capture %s", index, cause.message);
        return NULL;
    }
    const Pass *before = plan_pass(lighting, file->count > 0 ? 0 : bounce - 1, taken_at, error);
    if (before) {
        const bool is_last = bounce == lighting->keys->reflections.bounces;
        const double least = 1.0 / (COVERAGE_SIDE * COVERAGE_SIDE);
        const CapturePlan plan = {
            .stage = stage,
            .environment = &before->environment,
            .probe = probe,
            .file = file,
            .tolerance = tolerance_after(lighting, bounce),
            .is_filtered_by_captures = !is_last && lighting->is_rough,
            .queries = is_last
                           ? max2(lighting->coverage[index], least) * stage_queries(lighting->stage)
                           : inner_queries(lighting),
        };
        owner->taken[index] = capture_create(&plan, error);
    }
    return owner->taken[index];
}

/* A capture sees the probes of the bounce before as they stood at its own frame. */
static Pass *plan_pass(Lighting *lighting, int bounce, int frame, Error *error)
{
    Pass *pass = pass_at(lighting, bounce, frame, error);
    if (!pass || pass->seen || bounce == 0) {
        return pass;
    }
    pass->seen =
        arena_new(&lighting->arena, (size_t)lighting->probes.count, sizeof(Capture *), error);
    for (int i = 0; pass->seen && i < lighting->probes.count; i++) {
        pass->seen[i] = plan_capture(lighting, bounce, frame, i, error);
        if (!pass->seen[i]) {
            return NULL;
        }
    }
    return pass->seen ? pass : NULL;
}

static bool take(const Lighting *lighting, Capture *capture, Step *step, Error *error)
{
    return capture_take(capture, step, error) &&
           (!lighting->is_rough || field_prepare(capture_field(capture), error)) &&
           step_advance(step, 1);
}

/* Earlier bounces are always taken ahead, or taking the last would recurse through them all. Of the
 * last, only what the frame is known to need is. */
static bool is_taken_ahead(const Lighting *lighting, const Pass *pass, int probe)
{
    const ReflectionsKeys *rules = &lighting->keys->reflections;
    const bool is_needed =
        lighting->coverage[probe] > 0.0 && (rules->method != REFLECT_TRACED || lighting->is_rough);
    return pass->taken[probe] && lighting->is_lit && (pass->bounce < rules->bounces || is_needed);
}

static long work_ahead(const Lighting *lighting)
{
    long work = 0;
    for (const Pass *pass = lighting->passes; pass; pass = pass->next) {
        for (int i = 0; i < lighting->probes.count; i++) {
            work += is_taken_ahead(lighting, pass, i) ? 1 + capture_work(pass->taken[i]) : 0;
        }
    }
    return work;
}

/* Frees a bounce that the next has used, unless rays are still to be cast through that one. */
static void release_bounce(Lighting *lighting, int bounce)
{
    for (Pass *pass = lighting->passes; pass && !lighting->has_exact; pass = pass->next) {
        for (int i = 0; pass->bounce == bounce && i < lighting->probes.count; i++) {
            if (pass->taken[i]) {
                lighting->seconds[i] += capture_seconds(pass->taken[i]);
                capture_destroy(pass->taken[i]);
                pass->taken[i] = NULL;
            }
        }
    }
}

static bool take_captures(Lighting *lighting, Error *error)
{
    const int bounces = lighting->keys->reflections.bounces;
    const long work = work_ahead(lighting);
    if (work == 0) {
        return true;
    }
    Step step = step_begin(lighting->stage->observer, "probes", work);
    bool ok = true;
    for (int bounce = 1; ok && bounce <= bounces; bounce++) {
        for (Pass *pass = lighting->passes; pass; pass = pass->next) {
            for (int i = 0; ok && pass->bounce == bounce && i < lighting->probes.count; i++) {
                ok = !is_taken_ahead(lighting, pass, i) ||
                     take(lighting, pass->taken[i], &step, error);
            }
        }
        if (bounce < bounces) {
            release_bounce(lighting, bounce - 1);
        }
    }
    return step_end(&step, error) && ok;
}

static bool open_tables(Lighting *lighting, Error *error)
{
    FieldOptions sky = field_options(lighting->stage->sky);
    sky.tolerance = tolerance_after(lighting, 0);
    sky.queries = inner_queries(lighting);
    lighting->inner_sky = field_create(&sky, error);
    lighting->dfg = dfg_table_create(scene_tolerance(lighting->stage->scene, false), error);
    lighting->seconds =
        arena_new(&lighting->arena, (size_t)lighting->probes.count, sizeof(double), error);
    lighting->coverage =
        arena_new(&lighting->arena, (size_t)lighting->probes.count, sizeof(double), error);
    return lighting->coverage && lighting->inner_sky && lighting->dfg && lighting->seconds;
}

/* What traced rays hit is lit as in the last capture. */
static bool open_reflection(Lighting *lighting, const Camera *camera, Error *error)
{
    const Stage *stage = lighting->stage;
    const Pass *before =
        plan_pass(lighting, lighting->keys->reflections.bounces - 1, stage->frame, error);
    if (!before || !view_open(&lighting->reflection, stage, VIEW_REFLECTION, camera, error)) {
        return false;
    }
    lighting->reflection.environment = &before->environment;
    lighting->environment.scene = shade_source(&lighting->reflection);
    return true;
}

/* The probes that the frame is known to need show where the scene is brightly lit. */
static bool find_beacons(Lighting *lighting, Error *error)
{
    Beacons *beacons = &lighting->environment.beacons;
    bool ok = beacons_find(beacons, lighting->stage, error);
    for (int i = 0; ok && i < lighting->probes.count; i++) {
        ok = lighting->coverage[i] == 0.0 ||
             beacons_add_patches(beacons, lighting->stage, capture_field(lighting->last->seen[i]),
                                 lighting->probes.probes[i].capture, error);
    }
    return ok;
}

static bool open_lighting(Lighting *lighting, const Camera *camera, Error *error)
{
    const Stage *stage = lighting->stage;
    const ReflectionsKeys *rules = &lighting->keys->reflections;
    survey(lighting);
    if (lighting->has_exact && rules->bounces > MAX_EXACT_BOUNCES) {
        return error_set(error,
                         "reflections.bounces is %d; with an exact probe it may be at most %d",
                         rules->bounces, MAX_EXACT_BOUNCES);
    }
    if (!probe_set_build(&lighting->probes, lighting->keys->probes, rules, error) ||
        !open_tables(lighting, error)) {
        return false;
    }
    coverage_measure(stage, camera, &lighting->probes, lighting->coverage);
    lighting->last = plan_pass(lighting, rules->bounces, stage->frame, error);
    if (!lighting->last) {
        return false;
    }
    Environment *environment = &lighting->environment;
    *environment = lighting->last->environment;
    environment->method = rules->method;
    environment->sampled_tolerance = scene_tolerance(stage->scene, true);
    if (environment->sky.field == lighting->inner_sky) {
        environment->sky.field = stage->sky;
    }
    /* With probes about, either sky may never be filtered, and is left until it is. */
    const bool filters_sky =
        lighting->is_rough && environment->sky.field && lighting->probes.count == 0;
    return (!filters_sky || field_prepare(environment->sky.field, error)) &&
           (rules->method != REFLECT_TRACED || open_reflection(lighting, camera, error)) &&
           take_captures(lighting, error) &&
           (rules->method != REFLECT_TRACED || !lighting->is_rough || find_beacons(lighting, error));
}

Lighting *lighting_create(Stage *stage, const Camera *camera, Error *error)
{
    Lighting *lighting = memory_new(1, sizeof *lighting, error);
    if (!lighting) {
        return NULL;
    }
    lighting->stage = stage;
    lighting->keys = &stage->scene->keys;
    if (!open_lighting(lighting, camera, error)) {
        lighting_destroy(lighting);
        return NULL;
    }
    return lighting;
}

void lighting_destroy(Lighting *lighting)
{
    if (!lighting) {
        return;
    }
    for (Pass *pass = lighting->passes; pass; pass = pass->next) {
        for (int i = 0; i < lighting->probes.count; i++) {
            capture_destroy(pass->taken[i]);
        }
    }
    beacons_release(&lighting->environment.beacons);
    view_close(&lighting->reflection);
    for (Moment *moment = lighting->moments; moment; moment = moment->next) {
        if (moment->stage != lighting->stage) {
            stage_close(moment->stage);
        }
    }
    field_destroy(lighting->inner_sky);
    dfg_table_destroy(lighting->dfg);
    probe_set_release(&lighting->probes);
    arena_release(&lighting->arena);
    free(lighting);
}

const Environment *lighting_environment(const Lighting *lighting)
{
    return &lighting->environment;
}

const Field *lighting_probe_field(const Lighting *lighting, int probe, Error *error)
{
    Capture *capture = lighting->last->seen[probe];
    return capture_take(capture, NULL, error) ? capture_field(capture) : NULL;
}

double lighting_capture_seconds(const Lighting *lighting, int probe)
{
    double seconds = lighting->seconds[probe];
    for (const Pass *pass = lighting->passes; pass; pass = pass->next) {
        seconds += pass->taken[probe] ? capture_seconds(pass->taken[probe]) : 0.0;
    }
    return seconds;
}
