#include "technique/capture.h"

#include "base/clock.h"
#include "numeric/random.h"
#include "numeric/tiles.h"
#include "probe/retouch.h"
#include "probe/texel_draft.h"
#include "probe/texel_mean.h"
#include "technique/sample_offset.h"
#include "technique/shade.h"
#include "technique/targets.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* An exact probe takes a cube of this side too, only to learn the error of what its rays see. */
enum { EXACT_SURVEY_SIDE = 16 };

/* Filtering by rays for every ray of a later bounce would never end, so there an exact probe is
 * filtered from such a cube. Mirrors still cast their own rays. */
enum { EXACT_INNER_SIDE = 256, EXACT_INNER_SAMPLES = 4 };

/* A smaller cube has too few texels under a lobe for a draft to pay. */
enum { LEAST_DRAFTED_SIDE = 64 };

/* Of one tile's texels. */
typedef struct {
    Rgb radiance, error;
    Rgb variance;             /* the sum of their noise squared */
    double relative_variance; /* the same, each over its own value */
} Totals;

struct Capture {
    CapturePlan plan;
    int side, samples, tiles_a_side, tile_count;
    _Atomic(EnvFilter *) envfilter; /* set last */
    double started_s, seconds;

    pthread_mutex_t lock; /* over all that follows, but for the texels and totals of a tile */
    pthread_cond_t has_ended;
    bool is_open, has_failed;
    Error error;
    int tiles_begun, tiles_ended;
    ShadingContext shading;
    EnvmapChain chain;
    Envmap noise; /* of each texel's mean; empty unless they are averaged */
    TexelTargets targets;
    Totals *totals;
    bool is_drafted;
    Retouch *retouch; /* of a draft, once it is taken */
};

static bool is_exact(const Capture *capture)
{
    return probe_keys_is_exact(capture->plan.probe->keys);
}

/* Errors of shading add up over the texels, while their noise adds in squares. */
static void state_errors(const Capture *capture, EnvFilterOptions *options)
{
    Totals sum = {0};
    for (int i = 0; i < capture->tile_count; i++) {
        sum.radiance = rgb_add(sum.radiance, capture->totals[i].radiance);
        sum.error = rgb_add(sum.error, capture->totals[i].error);
        sum.variance = rgb_add(sum.variance, capture->totals[i].variance);
        sum.relative_variance += capture->totals[i].relative_variance;
    }
    const double texels = 6.0 * capture->side * capture->side;
    const Rgb size = estimate_allowed(sum.radiance, 1.0, ESTIMATE_FLOOR * texels);
    options->relative_error = estimate_excess(sum.error, size);
    if (capture->noise.rgb && !capture->is_drafted) {
        options->flux_noise = estimate_excess(estimate_root(sum.variance), size);
        options->noise = &capture->noise;
        options->relative_noise = sqrt(sum.relative_variance / texels);
    }
}

/* A lobe over N more texels averages their noise down by √(1 + N). */
static TexelTile tile_at(const Capture *capture, int index)
{
    const CapturePlan *plan = &capture->plan;
    const int across = capture->tiles_a_side, side = capture->side;
    const double lobe_texels = envfilter_lobe_texels(side, plan->least_roughness);
    TexelTile tile = {
        .source = shade_source(&capture->shading),
        .eye = plan->probe->capture,
        .world_from_cube = &plan->probe->world_from_cube,
        .face = index / (across * across),
        .side = side,
        .left = index % across * TEXEL_TILE,
        .top = index / across % across * TEXEL_TILE,
        .tolerance = plan->texel_tolerance,
        .averaging = min2(sqrt(1.0 + lobe_texels), 10.0),
        .seed = (uint64_t)index,
    };
    tile.width = int_min(side - tile.left, TEXEL_TILE);
    tile.height = int_min(side - tile.top, TEXEL_TILE);
    tile.targets = texel_targets_of(&capture->targets, index, &tile.target_count);
    return tile;
}

static bool redo_tile(const void *capture, int index, RetouchGrade grade, TexelMeans *result)
{
    const TexelTile tile = tile_at(capture, index);
    return (grade == RETOUCH_FINE_DRAFT ? texel_draft_finely : texel_means)(&tile, result);
}

/* The view stays open, for the tiles that are retouched later. */
static bool make_retouch(Capture *capture, Error *error)
{
    const RetouchPlan plan = {.draft = capture->chain.levels,
                              .noise = &capture->noise,
                              .world_from_cube = capture->plan.probe->world_from_cube,
                              .intensity = capture->plan.probe->keys->intensity,
                              .tolerance = capture->plan.texel_tolerance,
                              .redo = redo_tile,
                              .context = capture};
    capture->retouch = retouch_create(&plan, error);
    envmap_release(&capture->noise);
    return capture->retouch != NULL;
}

static bool make_envfilter(Capture *capture, Error *error)
{
    const CapturePlan *plan = &capture->plan;
    EnvFilterOptions options = envfilter_default_options();
    options.tint = rgb_splat(plan->probe->keys->intensity);
    options.world_from_map = plan->probe->world_from_cube;
    options.tolerance = plan->tolerance;
    options.queries = plan->queries;
    options.rules = plan->rules;
    options.chain = plan->file->count > 0 ? plan->file : &capture->chain;
    if (capture->tile_count > 0) {
        state_errors(capture, &options);
    }
    if (is_exact(capture)) {
        options.chain = plan->is_filtered_by_captures ? options.chain : NULL;
        options.source = shade_source(&capture->shading);
        options.capture = plan->probe->capture;
        options.backdrop = plan->frame->sky;
    } else if (capture->is_drafted) {
        if (!make_retouch(capture, error)) {
            return false;
        }
    } else if (capture->is_open) {
        shading_close(&capture->shading);
        capture->is_open = false;
        capture->seconds = clock_seconds() - capture->started_s;
    }
    capture->envfilter = envfilter_create(&options, error);
    return capture->envfilter != NULL;
}

Capture *capture_create(const CapturePlan *plan, Error *error)
{
    Capture *capture = memory_new(1, sizeof *capture, error);
    if (!capture) {
        return NULL;
    }
    capture->plan = *plan;
    pthread_mutex_init(&capture->lock, NULL);
    pthread_cond_init(&capture->has_ended, NULL);
    if (plan->file->count == 0) {
        capture->side = is_exact(capture) ? EXACT_SURVEY_SIDE : plan->probe->keys->resolution;
        capture->samples = is_exact(capture) ? 1 : plan->probe->keys->samples;
        if (is_exact(capture) && plan->is_filtered_by_captures) {
            capture->side = EXACT_INNER_SIDE;
            capture->samples = EXACT_INNER_SAMPLES;
        }
        capture->tiles_a_side = (capture->side + TILE_SIDE - 1) / TILE_SIDE;
        capture->tile_count = 6 * capture->tiles_a_side * capture->tiles_a_side;
    } else if (!make_envfilter(capture, error)) {
        capture_destroy(capture);
        return NULL;
    }
    return capture;
}

void capture_destroy(Capture *capture)
{
    if (!capture) {
        return;
    }
    envfilter_destroy(capture->envfilter);
    retouch_destroy(capture->retouch);
    if (capture->is_open) {
        shading_close(&capture->shading);
    }
    envmap_chain_release(&capture->chain);
    envmap_release(&capture->noise);
    free(capture->targets.items);
    free(capture->totals);
    pthread_cond_destroy(&capture->has_ended);
    pthread_mutex_destroy(&capture->lock);
    free(capture);
}

void capture_expect(Capture *capture, double queries)
{
    capture->plan.queries = queries;
    if (capture->envfilter) {
        envfilter_expect(capture->envfilter, queries);
    }
}

long capture_work(const Capture *capture)
{
    return capture->envfilter ? 0 : capture->tile_count;
}

double capture_seconds(const Capture *capture)
{
    return capture->seconds;
}

static bool prepare_averaging(Capture *capture, Error *error)
{
    const Probe *probe = capture->plan.probe;
    SamplingTargets bright;
    const bool ok =
        targets_find(&bright, capture->plan.frame, error) &&
        texel_targets_find(&capture->targets, &bright, probe->capture, &probe->world_from_cube,
                           capture->side, error) &&
        envmap_create(&capture->noise, ENVMAP_CUBE, capture->side, 6 * capture->side, error);
    targets_release(&bright);
    return ok;
}

/* A draft keeps its view open, so that must hold neither shadow maps nor the tables of paths. */
static bool is_worth_drafting(const Capture *capture)
{
    if (!capture->plan.may_draft || capture->samples >= 0 || capture->side < LEAST_DRAFTED_SIDE ||
        capture->shading.shadows.casts_maps || capture->shading.transport) {
        return false;
    }
    const TexelTile tile = tile_at(capture, 0);
    return texel_draft_pays(&tile);
}

static void open_view(Capture *capture)
{
    const CapturePlan *plan = &capture->plan;
    const ShadingSetup setup = {
        plan->frame, VIEWER_CAPTURE, camera_all_round(plan->probe->capture),
        .environment = &plan->environment,
        .cube = {&plan->probe->world_from_cube, is_exact(capture) ? 0 : capture->side}};
    Error *error = &capture->error;
    capture->started_s = clock_seconds();
    capture->is_open = true;
    capture->chain.count = 1;
    capture->has_failed =
        !shading_open(&capture->shading, &setup, error) ||
        !envmap_create(capture->chain.levels, ENVMAP_CUBE, capture->side, 6 * capture->side, error);
    if (!capture->has_failed) {
        capture->totals = memory_new((size_t)capture->tile_count, sizeof(Totals), error);
        capture->has_failed =
            !capture->totals || (capture->samples < 0 && !prepare_averaging(capture, error));
    }
    capture->is_drafted = !capture->has_failed && is_worth_drafting(capture);
}

/* In squares of 4 × 4, which is how rays share a packet. */
static Tile tile_texels(const Capture *capture, int index)
{
    const int left = index % capture->tiles_a_side * TILE_SIDE;
    const int top = index / capture->tiles_a_side % capture->tiles_a_side * TILE_SIDE;
    Tile tile = {0};
    for (int k = 0; k < TILE_SIDE * TILE_SIDE; k++) {
        tile.x[tile.count] = left + k % 4 + k / 16 % 4 * 4;
        tile.y[tile.count] = top + k / 4 % 4 + k / 64 * 4;
        tile.count += tile.x[tile.count] < capture->side && tile.y[tile.count] < capture->side;
    }
    return tile;
}

static void store_texel(Envmap *cube, int face, int x, int y, Rgb value)
{
    rgb_to_floats(value, cube->rgb + 3 * (((size_t)face * cube->width + y) * cube->width + x));
}

static void average_tile(Capture *capture, int index)
{
    const TexelTile tile = tile_at(capture, index);
    TexelMeans result;
    if (!shortage_note(capture->plan.frame->shortage,
                       (capture->is_drafted ? texel_draft : texel_means)(&tile, &result))) {
        return;
    }
    const Estimate *means = result.means;
    const Rgb *noise = result.noise;
    Totals *totals = &capture->totals[index];
    for (int i = 0; i < tile.width * tile.height; i++) {
        const int x = i % tile.width, y = i / tile.width, at = y * TEXEL_TILE + x;
        const Rgb value = means[at].value;
        store_texel(capture->chain.levels, tile.face, tile.left + x, tile.top + y, value);
        store_texel(&capture->noise, tile.face, tile.left + x, tile.top + y, noise[at]);
        const double relative =
            min2(rgb_largest(noise[at]) / max2(rgb_largest(value), ESTIMATE_FLOOR), 1.0);
        totals->radiance = rgb_add(totals->radiance, value);
        totals->error = rgb_add(totals->error, means[at].error);
        totals->variance = rgb_add(totals->variance, rgb_mul(noise[at], noise[at]));
        totals->relative_variance += relative * relative;
    }
}

static void sample_tile(Capture *capture, int index)
{
    const Probe *probe = capture->plan.probe;
    const Tile tile = tile_texels(capture, index);
    const int face = index / (capture->tiles_a_side * capture->tiles_a_side);
    const int samples = capture->samples;
    const double texel = 2.0 / capture->side;
    Rgb sums[BATCH] = {0};
    Totals totals = {0};
    Batch batch;
    batch.count = tile.count;
    batch.layers = LAYER_BIT(LAYER_RGB);
    for (int sample = 0; sample < samples; sample++) {
        const PixelPosition offset = sample_offset(sample, samples);
        const uint64_t seed = random_seed((uint64_t)index, (uint64_t)sample);
        for (int i = 0; i < tile.count; i++) {
            const Vec3 dir = envmap_cube_direction(face, (tile.x[i] + offset.x) * texel - 1.0,
                                                   (tile.y[i] + offset.y) * texel - 1.0);
            batch.rays[i] =
                (Ray){probe->capture, vec3_normalize(mat4_direction(&probe->world_from_cube, dir))};
            batch.seeds[i] = random_seed(seed, (uint64_t)i);
        }
        shade_batch(&capture->shading, &batch);
        for (int i = 0; i < tile.count; i++) {
            sums[i] = rgb_add_scaled(sums[i], batch.radiance[i], 1.0 / samples);
            totals.error = rgb_add_scaled(totals.error, batch.error[i], 1.0 / samples);
        }
    }
    for (int i = 0; i < tile.count; i++) {
        store_texel(capture->chain.levels, face, tile.x[i], tile.y[i], sums[i]);
        totals.radiance = rgb_add(totals.radiance, rgb_abs(sums[i]));
    }
    capture->totals[index] = totals;
}

/* Takes tiles while there are any, and then waits for the other threads to end theirs. A tile may
 * need the captures of an earlier bounce, but never this one. */
static void join(Capture *capture, Step *step)
{
    pthread_mutex_lock(&capture->lock);
    if (capture->chain.count == 0) {
        open_view(capture);
    }
    while (!capture->has_failed && capture->tiles_begun < capture->tile_count) {
        const int index = capture->tiles_begun++;
        pthread_mutex_unlock(&capture->lock);
        (capture->samples < 0 ? average_tile : sample_tile)(capture, index);
        const bool ok =
            !capture->plan.frame->shortage->is_raised && (!step || step_advance(step, 1));
        pthread_mutex_lock(&capture->lock);
        if (!ok) {
            capture->has_failed = true;
            error_format(&capture->error, "out of memory");
        } else if (++capture->tiles_ended == capture->tile_count) {
            capture->has_failed = !make_envfilter(capture, &capture->error);
        }
    }
    pthread_cond_broadcast(&capture->has_ended);
    while (!capture->envfilter && !capture->has_failed) {
        pthread_cond_wait(&capture->has_ended, &capture->lock);
    }
    pthread_mutex_unlock(&capture->lock);
}

bool capture_take(Capture *capture, Step *step, Error *error)
{
    if (capture->envfilter) {
        return true;
    }
    if (capture->chain.count == 0) {
        open_view(capture);
    }
#pragma omp parallel
    join(capture, step);
    if (!capture->envfilter) {
        *error = capture->error;
    }
    return capture->envfilter != NULL;
}

bool capture_is_drafted(const Capture *capture)
{
    return capture->envfilter && capture->is_drafted;
}

bool capture_settle(Capture *capture, const EnvFilterQuery *queries, const Rgb *beside, int count,
                    Estimate *filtered)
{
    envfilter_add_noise(capture->envfilter, queries, count, filtered);
    return !capture->retouch || retouch_apply(capture->retouch, queries, beside, count, filtered);
}

const EnvFilter *capture_obtain(Capture *capture)
{
    if (!atomic_load_explicit(&capture->envfilter, memory_order_acquire)) {
        join(capture, NULL);
    }
    return capture->envfilter;
}
