#include "technique/probe_passes.h"

#include "probe/retouch.h"
#include "technique/air.h"
#include "technique/capture.h"
#include "technique/coverage.h"

#include <assert.h>
#include <stdlib.h>

/* A ray through exact probes recurses once for each bounce, on the thread's stack. */
enum { MAX_EXACT_BOUNCES = 8 };

/* What a capture sees is lit to this part of the tolerance, since its error is handed on. */
#define INNER_SHARE 0.3
/* The part of the tolerance for the noise in a texel's mean. */
#define TEXEL_SHARE 0.8

/* The scene at one frame. */
typedef struct CapturedFrame {
    struct CapturedFrame *next;
    int frame_number;
    const FrameScene *frame; /* the caller's, or `own_frame` */
    FrameScene own_frame;
} CapturedFrame;

/* The probes after so many bounces, at one frame. After 0 there is only the sky. */
typedef struct Pass {
    struct Pass *next;
    int bounce, frame_number;
    Capture **taken; /* for each probe, its capture at this frame, if there is one */
    Capture **seen;  /* for each probe, the capture in use at this frame; NULL until planned */
} Pass;

struct ProbePasses {
    RenderPlan plan;   /* a copy, since kept passes outlive the frame that made them */
    Shortage shortage; /* of the frames that they open */
    bool is_kept, is_lit, is_rough, has_exact;
    double least_roughness;
    double least_roughness_factor; /* the same before maps, and so of a whole material */
    Vec3 focus;                    /* of every frame */
    ProbeSet probes;
    DfgTable *dfg;
    AlbedoTables *albedos;
    EnvFilter *inner_sky;
    CapturedFrame *frames;
    Pass *all, *last, *before;
    double *seconds; /* for each probe, of the captures that were freed */
    Arena arena;
};

bool probe_passes_can_be_kept(const RenderPlan *plan)
{
    bool is_captured = false, is_updated = false;
    for (int i = 0; i < plan->probes.count; i++) {
        const ProbeKeys *keys = (const ProbeKeys *)plan->probes.items + i;
        is_captured |= !keys->cubemap;
        is_updated |= keys->update_every > 0;
    }
    return is_captured && !(is_updated && plan->objects_move);
}

static void survey(ProbePasses *passes, const World *world)
{
    const List probes = passes->plan.probes;
    /* The planet's ground is a surface too. */
    passes->is_lit = passes->is_rough = passes->plan.fog->is_medium;
    for (size_t i = 0; i < world->part_count; i++) {
        const MaterialKeys *given = &world->parts[i].material->keys;
        const bool is_mirror =
            given->roughness == 0.0 && given->metallic == 1.0 &&
            !world->parts[i].material->is_extended &&
            !texture_has_value(&world->parts[i].material->textures[SLOT_METALLIC]);
        if (probes.count > 0 && !given->unlit && given->specular > 0.0) {
            const Texture *map = &world->parts[i].material->textures[SLOT_ROUGHNESS];
            passes->least_roughness =
                min2(passes->least_roughness, given->roughness * texture_least_value(map));
            passes->least_roughness_factor = min2(passes->least_roughness_factor, given->roughness);
            if (given->clearcoat > 0.0) {
                map = &world->parts[i].material->textures[SLOT_CLEARCOAT_ROUGHNESS];
                passes->least_roughness = min2(
                    passes->least_roughness, given->clearcoat_roughness * texture_least_value(map));
            }
        }
        passes->is_lit |= !given->unlit;
        passes->is_rough |= !given->unlit && !is_mirror;
    }
    /* With no glossy surface, the probes are for `bake`, whose user may show them in a mirror. */
    passes->least_roughness = isinf(passes->least_roughness) ? 0.0 : passes->least_roughness;
    for (int i = 0; i < probes.count; i++) {
        passes->has_exact |= probe_keys_is_exact((const ProbeKeys *)probes.items + i);
    }
}

static double tolerance_after(const ProbePasses *passes, int bounce)
{
    const double whole = passes->plan.budget.quadrature;
    return bounce == passes->plan.probe_rules->bounces ? whole : INNER_SHARE * whole;
}

/* About how many points the sky or an earlier bounce lights, in captures and reflections. */
static double inner_queries(const ProbePasses *passes)
{
    const bool is_traced = passes->plan.reflections.is_traced;
    return max2(is_traced ? 4.0 * passes->plan.queries : 0.0, 1e6);
}

static CapturedFrame *add_frame(ProbePasses *passes, int frame_number, Error *error)
{
    CapturedFrame *captured = arena_new(&passes->arena, 1, sizeof *captured, error);
    if (captured) {
        captured->next = passes->frames;
        captured->frame_number = frame_number;
        captured->frame = &captured->own_frame;
        passes->frames = captured;
    }
    return captured;
}

static const CapturedFrame *frame_at(ProbePasses *passes, int frame_number, Error *error)
{
    for (const CapturedFrame *captured = passes->frames; captured; captured = captured->next) {
        if (captured->frame_number == frame_number) {
            return captured;
        }
    }
    CapturedFrame *captured = add_frame(passes, frame_number, error);
    static const Observer silent = {0};
    const FrameSetup setup = {&passes->plan, frame_number, &passes->focus, &silent,
                              &passes->shortage};
    return captured && frame_scene_open(&captured->own_frame, &setup, error) ? captured : NULL;
}

static Pass *pass_at(ProbePasses *passes, int bounce, int frame_number, Error *error)
{
    Pass *pass = passes->all;
    while (pass && (pass->bounce != bounce || pass->frame_number != frame_number)) {
        pass = pass->next;
    }
    if (pass) {
        return pass;
    }
    pass = arena_new(&passes->arena, 1, sizeof *pass, error);
    Capture **taken =
        arena_new(&passes->arena, (size_t)passes->probes.count, sizeof(Capture *), error);
    if (!pass || !taken) {
        return NULL;
    }
    *pass = (Pass){passes->all, bounce, frame_number, taken, NULL};
    passes->all = pass;
    return pass;
}

static Pass *plan_pass(ProbePasses *passes, int bounce, int frame_number, Error *error);

/* What a pass and the sky make of a frame. `traced` is for the camera's surfaces. */
static Environment environment_of(const ProbePasses *passes, const Pass *pass,
                                  const FrameScene *frame, bool is_inner, const TracedScene *traced)
{
    const RenderPlan *plan = frame->plan;
    return (Environment){
        .rules = plan->probe_rules,
        .method = is_inner ? plan->inner_reflections : plan->reflections,
        .sky = frame->air.skylight ? NULL
               : is_inner          ? passes->inner_sky
                                   : frame->sky,
        .skylight = frame->air.skylight,
        .probes = pass->bounce > 0 ? &passes->probes : NULL,
        .captures = pass->seen,
        .dfg = passes->dfg,
        .shading = {plan->shading, passes->albedos},
        .traced = traced,
        .sampled_tolerance = plan->budget.sampled,
        .shortage = frame->shortage,
    };
}

/* Finds the frame that a capture is taken of, and what lights it. */
static bool plan_view(ProbePasses *passes, const Pass *owner, int index, const FrameScene **frame,
                      Environment *environment, Error *error)
{
    const CapturedFrame *captured = frame_at(passes, owner->frame_number, error);
    if (!captured) {
        return false;
    }
    if (!frame_scene_check_eye(captured->frame, passes->probes.probes[index].capture, error)) {
        const Error cause = *error;
        return error_set(error, "probes.%d.capture %s", index, cause.message);
    }
    const Pass *before = plan_pass(passes, owner->bounce - 1, owner->frame_number, error);
    if (before) {
        *frame = captured->frame;
        *environment = environment_of(passes, before, captured->frame, true, NULL);
    }
    return before != NULL;
}

/* A material that is sharp all over may show most of a cube, and so waste its draft. */
static bool may_draft(const ProbePasses *passes, const Probe *probe)
{
    return passes->plan.drafts_captures &&
           envfilter_lobe_texels(probe->keys->resolution, passes->least_roughness_factor) >=
               RETOUCH_NARROW_TEXELS;
}

/* A scene that stands still is captured at frame 0. */
static Capture *plan_capture(ProbePasses *passes, int bounce, int frame_number, int index,
                             Error *error)
{
    const Probe *probe = &passes->probes.probes[index];
    const EnvmapChain *file = &passes->plan.scene->cubemaps[index];
    const bool is_timeless = file->count > 0 || !passes->plan.objects_move;
    Pass *owner = pass_at(
        passes, bounce, is_timeless ? 0 : probe_keys_captured_at(probe->keys, frame_number), error);
    if (!owner || owner->taken[index]) {
        return owner ? owner->taken[index] : NULL;
    }
    const ReflectionsKeys *rules = passes->plan.probe_rules;
    const FrameScene *frame = NULL;
    Environment environment = {0};
    if (file->count == 0 && !plan_view(passes, owner, index, &frame, &environment, error)) {
        return NULL;
    }
    const CapturePlan plan = {
        .frame = frame,
        .environment = environment,
        .probe = probe,
        .rules = rules,
        .file = file,
        .tolerance = tolerance_after(passes, bounce),
        .queries = inner_queries(passes),
        .texel_tolerance = TEXEL_SHARE * passes->plan.budget.sampled,
        /* HDRP's rule reads a probe at no less than the roughness squared. */
        .least_roughness = pow(passes->least_roughness, rules->distance_roughness ? 2.0 : 1.0),
        .is_filtered_by_captures = bounce < rules->bounces && passes->is_rough,
        .may_draft = bounce == rules->bounces && may_draft(passes, probe),
    };

    owner->taken[index] = capture_create(&plan, error);

    return owner->taken[index];
}

/* A capture sees the probes of the bounce before as they stood at its own frame. */
static Pass *plan_pass(ProbePasses *passes, int bounce, int frame_number, Error *error)
{
    Pass *pass = pass_at(passes, bounce, frame_number, error);
    if (!pass || pass->seen || bounce == 0) {
        return pass;
    }
    pass->seen = arena_new(&passes->arena, (size_t)passes->probes.count, sizeof(Capture *), error);
    for (int i = 0; pass->seen && i < passes->probes.count; i++) {
        pass->seen[i] = plan_capture(passes, bounce, frame_number, i, error);
        if (!pass->seen[i]) {
            return NULL;
        }
    }
    return pass->seen ? pass : NULL;
}

static bool take(const ProbePasses *passes, Capture *capture, Step *step, Error *error)
{
    return capture_take(capture, step, error) &&
           (!passes->is_rough || envfilter_prepare(capture_obtain(capture), error)) &&
           step_advance(step, 1);
}

/* Earlier bounces are always taken ahead, or taking the last would recurse through them all. Of the
 * last, only what the frame is known to need is. */
static bool is_taken_ahead(const ProbePasses *passes, const Pass *pass, const double *coverage,
                           int probe)
{
    const ReflectionsKeys *rules = passes->plan.probe_rules;
    const bool is_needed =
        coverage[probe] > 0.0 && (!passes->plan.reflections.is_traced || passes->is_rough);
    return pass->taken[probe] && passes->is_lit && (pass->bounce < rules->bounces || is_needed);
}

static long work_ahead(const ProbePasses *passes, const double *coverage)
{
    long work = 0;
    for (const Pass *pass = passes->all; pass; pass = pass->next) {
        for (int i = 0; i < passes->probes.count; i++) {
            work +=
                is_taken_ahead(passes, pass, coverage, i) ? 1 + capture_work(pass->taken[i]) : 0;
        }
    }
    return work;
}

/* Frees a bounce that the next has used, unless rays are still to be cast through that one. */
static void release_bounce(ProbePasses *passes, int bounce)
{
    for (Pass *pass = passes->all; pass && !passes->has_exact; pass = pass->next) {
        for (int i = 0; pass->bounce == bounce && i < passes->probes.count; i++) {
            if (pass->taken[i]) {
                passes->seconds[i] += capture_seconds(pass->taken[i]);
                capture_destroy(pass->taken[i]);
                pass->taken[i] = NULL;
            }
        }
    }
}

static bool take_captures(ProbePasses *passes, const Observer *observer, const double *coverage,
                          Error *error)
{
    const int bounces = passes->plan.probe_rules->bounces;
    const long work = work_ahead(passes, coverage);
    if (work == 0) {
        return true;
    }
    Step step = step_begin(observer, "probes", work);
    bool ok = true;
    for (int bounce = 1; ok && bounce <= bounces; bounce++) {
        for (Pass *pass = passes->all; pass; pass = pass->next) {
            for (int i = 0; ok && pass->bounce == bounce && i < passes->probes.count; i++) {
                ok = !is_taken_ahead(passes, pass, coverage, i) ||
                     take(passes, pass->taken[i], &step, error);
            }
        }
        if (bounce < bounces) {
            release_bounce(passes, bounce - 1);
        }
    }
    return step_end(&step, error) && ok;
}

static bool open_passes(ProbePasses *passes, const FrameScene *frame, Error *error)
{
    const RenderPlan *plan = &passes->plan;
    survey(passes, &frame->world);
    if (passes->has_exact && plan->probe_rules->bounces > MAX_EXACT_BOUNCES) {
        return error_set(error,
                         "reflections.bounces is %d; with an exact probe it may be at most %d",
                         plan->probe_rules->bounces, MAX_EXACT_BOUNCES);
    }
    EnvFilterOptions sky = envfilter_options(frame->sky);
    sky.tolerance = tolerance_after(passes, 0);
    sky.queries = inner_queries(passes);
    passes->inner_sky = envfilter_create(&sky, error);
    passes->albedos = albedo_tables_create(error);
    passes->dfg = passes->albedos ? dfg_table_create(passes->plan.budget.quadrature, error) : NULL;
    passes->seconds = arena_new(&passes->arena, (size_t)plan->probes.count, sizeof(double), error);
    return passes->inner_sky && passes->dfg && passes->seconds &&
           probe_set_build(&passes->probes, plan->probes, plan->probe_rules, error);
}

ProbePasses *probe_passes_create(const FrameScene *frame, bool is_kept, Error *error)
{
    ProbePasses *passes = memory_new(1, sizeof *passes, error);
    if (!passes) {
        return NULL;
    }
    *passes = (ProbePasses){.plan = *frame->plan,
                            .is_kept = is_kept,
                            .least_roughness = INFINITY,
                            .least_roughness_factor = 1.0,
                            .focus = frame->focus};
    if (!open_passes(passes, frame, error)) {
        probe_passes_destroy(passes);
        return NULL;
    }
    return passes;
}

void probe_passes_destroy(ProbePasses *passes)
{
    if (!passes) {
        return;
    }
    for (Pass *pass = passes->all; pass; pass = pass->next) {
        for (int i = 0; i < passes->probes.count; i++) {
            capture_destroy(pass->taken[i]);
        }
    }
    for (CapturedFrame *captured = passes->frames; captured; captured = captured->next) {
        if (captured->frame == &captured->own_frame) {
            frame_scene_close(&captured->own_frame);
        }
    }
    envfilter_destroy(passes->inner_sky);
    dfg_table_destroy(passes->dfg);
    free(passes->albedos);
    probe_set_release(&passes->probes);
    arena_release(&passes->arena);
    free(passes);
}

bool probe_passes_suit(const ProbePasses *passes, const FrameScene *frame)
{
    return vec3_is_zero(vec3_sub(passes->focus, frame->focus));
}

const ProbeSet *probe_passes_probes(const ProbePasses *passes)
{
    return &passes->probes;
}

bool probe_passes_have_rough(const ProbePasses *passes)
{
    return passes->is_rough;
}

/* Captures of the caller's own frame need no frame of their own, nor do those of a still scene. */
static bool borrow(ProbePasses *passes, const FrameScene *frame, Error *error)
{
    CapturedFrame *captured =
        add_frame(passes, passes->plan.objects_move ? frame->number : 0, error);
    if (captured) {
        captured->frame = frame;
    }
    return captured != NULL;
}

bool probe_passes_take(ProbePasses *passes, const FrameScene *frame, const double *coverage,
                       Error *error)
{
    const int bounces = passes->plan.probe_rules->bounces;
    const int frame_number = passes->is_kept ? 0 : frame->number;
    assert(bounces > 0);
    if (!passes->is_kept && !borrow(passes, frame, error)) {
        return false;
    }
    passes->last = plan_pass(passes, bounces, frame_number, error);
    passes->before = passes->last && passes->plan.reflections.is_traced
                         ? plan_pass(passes, bounces - 1, frame_number, error)
                         : passes->last;
    if (!passes->before) {
        return false;
    }
    for (int i = 0; i < passes->probes.count; i++) {
        const double share = max2(coverage[i], 1.0 / (COVERAGE_SIDE * COVERAGE_SIDE));
        capture_expect(passes->last->seen[i], share * passes->plan.queries);
    }
    return take_captures(passes, frame->observer, coverage, error);
}

Environment probe_passes_environment(const ProbePasses *passes, const FrameScene *frame,
                                     const TracedScene *traced)
{
    return environment_of(passes, passes->last, frame, false, traced);
}

Environment probe_passes_reflected(const ProbePasses *passes, const FrameScene *frame)
{
    return environment_of(passes, passes->before, frame, true, NULL);
}

bool probe_passes_check(const ProbePasses *passes, Error *error)
{
    return shortage_check(&passes->shortage, error);
}

const EnvFilter *probe_passes_envfilter(const ProbePasses *passes, int probe, Error *error)
{
    Capture *capture = passes->last->seen[probe];
    return capture_take(capture, NULL, error) ? capture_obtain(capture) : NULL;
}

double probe_passes_seconds(const ProbePasses *passes, int probe)
{
    double seconds = passes->seconds[probe];
    for (const Pass *pass = passes->all; pass; pass = pass->next) {
        seconds += pass->taken[probe] ? capture_seconds(pass->taken[probe]) : 0.0;
    }
    return seconds;
}
