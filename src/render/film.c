#include "render/film.h"

#include "numeric/random.h"
#include "render/edges.h"
#include "technique/sample_offset.h"
#include "technique/shade.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* One channel of the image, and where a batch has its values. */
typedef struct {
    float *plane;
    LayerId layer;
    int component;
} OutputChannel;

typedef struct {
    const CameraPass *pass;
    OutputChannel *channels; /* R, G and B first */
    int channel_count;
    bool has_geometric;
    float *edge;
    PixelHit *pixel_hits;
    int missed;
    int has_overflowed; /* not 0 if a layer that must be finite is not */
} Film;

void film_aim(const CameraPass *pass, Batch *batch, int index, int x, int y, int sample)
{
    const int samples = pass->job.scene->keys.image.samples;
    const PixelPosition offset = sample < 0 || samples == 1 ? (PixelPosition){.x = 0.5, .y = 0.5}
                                                            : sample_offset(sample, samples);
    batch->pixels[index] = (PixelPosition){
        .x = x + offset.x, .y = y + offset.y, .is_unwanted = !rect_holds(pass->job.region, x, y)};
    batch->noise_share[index] = 0.0;
    camera_aim(&pass->frame.camera, x + offset.x, y + offset.y, &batch->rays[index]);
    batch->seeds[index] = random_seed((uint64_t)y << 32 | (uint64_t)x,
                                      pass->plan.paths.seed << 32 | (uint64_t)int_max(sample, 0));
}

static bool add_channel(Film *film, Image *image, LayerId id, int component, const char *suffix,
                        Error *error)
{
    char name[256];
    snprintf(name, sizeof name, "%s%s", LAYERS[id].prefix, suffix);
    float *plane = image_add_channel(image, name, error);
    if (id == LAYER_EDGE) {
        film->edge = plane;
    } else {
        film->channels[film->channel_count++] = (OutputChannel){plane, id, component};
    }
    film->has_geometric = film->has_geometric || LAYERS[id].is_geometric;
    return plane != NULL;
}

static bool add_channels(Film *film, Image *image, Error *error)
{
    const List probes = film->pass->job.scene->keys.probes;
    film->channels =
        memory_new(3 * (size_t)LAYER_COUNT + probes.count, sizeof(OutputChannel), error);
    bool ok = film->channels != NULL;
    for (int id = 0; ok && id < LAYER_COUNT; id++) {
        const char *letters = LAYERS[id].letters;
        const int count = !(film->pass->job.layers & LAYER_BIT(id)) ? 0
                          : letters                                 ? (int)strlen(letters)
                                                                    : probes.count + 1;
        for (int c = 0; ok && c < count; c++) {
            char suffix[PROBE_NAME_SIZE] = "sky";
            if (letters) {
                snprintf(suffix, sizeof suffix, "%c", letters[c]);
            } else if (c < probes.count) {
                probe_keys_name((const ProbeKeys *)probes.items + c, c, suffix);
            }
            ok = add_channel(film, image, id, c, suffix, error);
        }
    }
    return ok;
}

/* A tile's values, a row of BATCH for each channel, then three rows of error that
 * adds, and three of the squares of noise. */
typedef double Sums[BATCH];

static void gather_channel(const Film *film, const OutputChannel *channel, const Batch *batch,
                           double weight, double *restrict sums)
{
    const SceneKeys *keys = &film->pass->job.scene->keys;
    const Layer *layer = &LAYERS[channel->layer];
    const int count = batch->count;
    if (channel->layer == LAYER_WEIGHTS) {
        for (int i = 0; i < count; i++) {
            sums[i] +=
                weight * batch->weights[i * ((size_t)keys->probes.count + 1) + channel->component];
        }
    } else if (channel->layer == LAYER_ID) {
        for (int i = 0; i < count; i++) {
            const Part *part = batch->surfaces[i].part;
            sums[i] +=
                weight *
                (part ? (double)(part->object - (const ObjectKeys *)keys->objects.items) : -1.0);
        }
    } else {
        const char *values =
            (const char *)batch + layer->offset + channel->component * sizeof(double);
        for (int i = 0; i < count; i++) {
            double value;
            memcpy(&value, values + i * layer->stride, sizeof value);
            sums[i] += weight * value;
        }
    }
}

static void gather(const Film *film, const Batch *batch, bool is_centre, double share, Sums *sums)
{
    for (int t = 0; t < film->channel_count; t++) {
        const OutputChannel *channel = &film->channels[t];
        const double weight = LAYERS[channel->layer].is_geometric ? is_centre : share;
        if (weight > 0.0) {
            gather_channel(film, channel, batch, weight, sums[t]);
        }
    }
    Sums *errors = sums + film->channel_count;
    for (int i = 0; i < batch->count; i++) {
        for (int c = 0; c < 3; c++) {
            const double error = share * rgb_at(batch->error[i], c);
            const double noise = error * batch->noise_share[i];
            errors[c][i] += error - noise;
            errors[3 + c][i] += noise * noise;
        }
    }
}

static bool may_be_infinite(const OutputChannel *channel)
{
    return channel->layer == LAYER_DEPTH || channel->layer == LAYER_DISTANCE;
}

static void store(Film *film, const Tile *tile, Sums *sums)
{
    const Rect region = film->pass->job.region;
    const double tolerance = film->pass->plan.budget.pixel;
    Sums *errors = sums + film->channel_count;
    for (int c = 0; film->pass->shading.transport && c < 3; c++) {
        for (int i = 0; i < tile->count; i++) {
            errors[c][i] += sqrt(errors[3 + c][i]);
        }
    }
    int places[BATCH], count = 0, missed = 0, overflows = 0;
    size_t offsets[BATCH];
    for (int i = 0; i < tile->count; i++) {
        if (rect_holds(region, tile->x[i], tile->y[i])) {
            offsets[count] = (size_t)(tile->y[i] - region.y) * region.width + tile->x[i] - region.x;
            places[count++] = i;
            const Rgb allowed = estimate_allowed((Rgb){sums[0][i], sums[1][i], sums[2][i]},
                                                 tolerance, ESTIMATE_FLOOR);
            missed += !estimate_is_within((Rgb){errors[0][i], errors[1][i], errors[2][i]}, allowed);
        }
    }
    for (int t = 0; t < film->channel_count; t++) {
        const OutputChannel channel = film->channels[t];
        const double *values = channel.layer == LAYER_ERROR ? errors[channel.component] : sums[t];
        bool is_finite = true;
        for (int k = 0; k < count; k++) {
            const float value = (float)values[places[k]];
            channel.plane[offsets[k]] = value;
            is_finite &= fabsf(value) <= FLT_MAX;
        }
        overflows += !is_finite && !may_be_infinite(&channel);
    }
    if (missed || overflows) {
#pragma omp atomic
        film->missed += missed;
#pragma omp atomic
        film->has_overflowed |= overflows;
    }
}

/* `batch` holds the pixels' centres, and is then used for other rays. */
static void note_pixel_hits(const Film *film, const Tile *tile, Batch *batch)
{
    const Rect area = film->pass->area;
    PixelHit *hits[BATCH] = {0};
    for (int i = 0; i < tile->count; i++) {
        if (rect_holds(area, tile->x[i], tile->y[i])) {
            hits[i] =
                &film->pixel_hits[(size_t)(tile->y[i] - area.y) * area.width + tile->x[i] - area.x];
            *hits[i] = edges_pixel_hit(batch, i);
        }
    }
    if (!film->pass->plan.replay) {
        edges_look_between(&film->pass->shading, tile, batch, hits);
    }
}

/* With as few paths as there can be, finds about what each pixel's rays add up to. That tells each
 * how much noise it may have. */
static void preview(const CameraPass *pass, const Tile *tile, Batch *batch, Rgb *totals)
{
    for (int sample = 0; sample < pass->job.scene->keys.image.samples; sample++) {
        for (int i = 0; i < tile->count; i++) {
            film_aim(pass, batch, i, tile->x[i], tile->y[i], sample);
            batch->seeds[i] = ~batch->seeds[i];
            batch->pixels[i].sum = rgb_splat(FLT_MAX);
            batch->pixels[i].step = tile->step;
        }
        shade_batch(&pass->shading, batch);
        for (int i = 0; i < tile->count; i++) {
            totals[i] = rgb_add(totals[i], batch->radiance[i]);
        }
    }
}

static bool render_tile(void *context, const Tile *tile)
{
    Film *film = context;
    const CameraPass *pass = film->pass;
    const SceneKeys *keys = &pass->job.scene->keys;
    const int samples = keys->image.samples;
    Batch batch;
    batch.count = tile->count;
    batch.layers = pass->job.layers;
    batch.weights = batch_wants(&batch, LAYER_WEIGHTS)
                        ? malloc(sizeof(float) * BATCH * (keys->probes.count + 1))
                        : NULL;
    Sums *sums = calloc(film->channel_count + 6, sizeof *sums);
    bool ok = sums && (batch.weights || !batch_wants(&batch, LAYER_WEIGHTS));
    Rgb totals[BATCH] = {0};
    if (ok && samples > 1 && pass->shading.transport) {
        preview(pass, tile, &batch, totals);
    }
    for (int sample = samples > 1 && film->has_geometric ? -1 : 0;
         ok && sample < samples && step_goes_on(tile->step); sample++) {
        for (int i = 0; i < tile->count; i++) {
            film_aim(pass, &batch, i, tile->x[i], tile->y[i], sample);
            batch.pixels[i].sum = totals[i];
            batch.pixels[i].step = tile->step;
            batch.pixels[i].is_unwanted |= sample < 0;
        }
        shade_batch(&pass->shading, &batch);
        ok = !pass->shortage.is_raised;
        const bool is_centre = sample < 0 || samples == 1;
        if (ok) {
            gather(film, &batch, is_centre, sample < 0 ? 0.0 : 1.0 / samples, sums);
        }
        if (ok && is_centre && film->pixel_hits) {
            note_pixel_hits(film, tile, &batch);
        }
    }
    if (ok) {
        store(film, tile, sums);
    }
    free(sums);
    free(batch.weights);
    return ok;
}

static bool check_finite(const Film *film, const Image *image, Error *error)
{
    for (int t = 0; film->has_overflowed && t < film->channel_count; t++) {
        const OutputChannel *channel = &film->channels[t];
        for (size_t i = 0; !may_be_infinite(channel) && i < image_pixels(image); i++) {
            if (!isfinite(channel->plane[i])) {
                return error_set(
                    error,
                    "pixel (%zu, %zu) of %s came out as %g: the scene's values are too "
                    "large for a float",
                    image->x + i % image->width, image->y + i / image->width,
                    LAYERS[channel->layer].name, channel->plane[i]);
            }
        }
    }
    return true;
}

static bool render_channels(Film *film, Image *image, Error *error)
{
    const CameraPass *pass = film->pass;
    const Rect area = pass->area;
    if (!add_channels(film, image, error)) {
        return false;
    }
    if (film->edge) {
        film->pixel_hits = memory_new((size_t)area.width * area.height, sizeof(PixelHit), error);
        if (!film->pixel_hits) {
            return false;
        }
    }
    if (!tiles_visit(image->full_width, image->full_height, area, pass->frame.observer, "pixels",
                     render_tile, film, error)) {
        return false;
    }
    if (film->edge) {
        edges_mark(film->pixel_hits, area, pass->job.region, film->edge);
    }
    return camera_pass_check(pass, error) && check_finite(film, image, error);
}

Image *film_render(const CameraPass *pass, int *missed, Error *error)
{
    const Rect region = pass->job.region;
    Image *image = image_create(region.width, region.height, error);
    if (!image) {
        return NULL;
    }
    image->x = region.x;
    image->y = region.y;
    image->full_width = pass->frame.camera.width;
    image->full_height = pass->frame.camera.height;
    Film film = {.pass = pass};
    const bool ok = render_channels(&film, image, error);
    *missed = film.missed;
    free(film.channels);
    free(film.pixel_hits);
    if (!ok) {
        image_destroy(image);
    }
    return ok ? image : NULL;
}
