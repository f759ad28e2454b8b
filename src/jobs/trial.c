#include "jobs/trial.h"

#include "image/exr_header.h"
#include "image/read.h"
#include "image/write.h"
#include "jobs/conventions.h"
#include "jobs/header.h"
#include "jobs/outputs.h"
#include "jobs/render.h"
#include "report/view.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    const SuiteCase *item;
    const refcast_check_options *options;
    const Scene *scene;
    refcast_render_options rendering;
    Job job;
    Image *reference, *test;
    Image *stale; /* the stored reference, if a new render has taken its place */
    const char *reference_label;
    bool is_updated;
    int failed_layers;
    json_t *record;
    Error *error;
} Trial;

static void add_note(void *user, const char *message)
{
    const Trial *trial = user;
    const Observer observer = render_observer(trial->options->observer);
    json_array_append_new(json_object_get(trial->record, "notes"), json_format("%s", message));
    observer_warn(&observer, "%s", message);
}

static bool pass_progress(void *user, const char *stage, double done)
{
    const refcast_observer *observer = &((const Trial *)user)->options->observer;
    return !observer->progress || observer->progress(observer->user, stage, done);
}

static Image *read_image(const char *path, Error *error)
{
    return image_read_with(path, &(ReadOptions){.keep_window = true}, NULL, error);
}

static Image *render(const Trial *trial)
{
    return render_run(trial->scene, &trial->rendering, trial->error);
}

static bool note_if_stale(const Trial *trial, const char *consequence)
{
    Error reason;
    const bool is_stale = !header_is_of_job(trial->reference, &trial->job, &reason);
    if (is_stale) {
        json_array_append_new(json_object_get(trial->record, "notes"),
                              json_format("the stored reference is stale (%s)%s; --update "
                                          "replaces it",
                                          reason.message, consequence));
    }
    return is_stale;
}

static bool has_same_pixels(const Image *a, const Image *b)
{
    bool is_same = a->channel_count == b->channel_count && image_pixels(a) == image_pixels(b);
    for (int c = 0; is_same && c < a->channel_count; c++) {
        const Channel *other = image_channel(b, a->channels[c].name);
        is_same = other && memcmp(a->channels[c].values, other->values,
                                  image_pixels(a) * sizeof(float)) == 0;
    }
    return is_same;
}

/* Whether the file is missing or empty, or has refcast's header, whatever befell its pixels. Any
 * other may be somebody's only copy. */
static bool is_expendable(const char *path)
{
    Bytes file;
    Error fault = {0};
    if (!file_read(path, FILE_MAX_BYTES, &file, &fault)) {
        return fault.system_code == ENOENT;
    }
    int origin[2];
    Image *header = exr_header_read(file.data, file.size, origin, &fault);
    const bool is_ours = header && image_text(header, "refcast.version");
    image_destroy(header);
    free(file.data);
    return is_ours || file.size == 0;
}

/* Only this build's own file is trusted unseen. Another build's is rendered again, but stays if no
 * bit differs, so that version control shows what has moved. */
static bool update_reference(Trial *trial)
{
    const char *path = trial->item->reference;
    Error reason, unused;
    Image *stored =
        trial->options->force
            ? NULL
            : image_read_with(path, &(ReadOptions){.use = IMAGE_DATA, .keep_window = true}, NULL,
                              &reason);
    const bool is_of_job = stored && header_is_of_job(stored, &trial->job, &unused) &&
                           image_is_stored_as(stored, EXR_DEFAULTS);
    if (is_of_job && header_is_of_build(stored, &unused)) {
        trial->reference = stored;
        return true;
    }
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (!trial->options->force && !is_expendable(path)) {
        if (stored) {
            error_set(&reason, "%s: refcast did not write it", path);
        }
        error_set(trial->error, "%s; only --force will replace it", reason.message);
    } else if (file_make_folder(dirname(folder), trial->error) &&
               outputs_check_scene(trial->scene, path, trial->error)) {
        trial->reference = render(trial);
    }
    trial->is_updated =
        trial->reference && !(is_of_job && has_same_pixels(trial->reference, stored));
    image_destroy(stored);
    return trial->is_updated ? image_write_exr(path, trial->reference, EXR_DEFAULTS, trial->error)
                             : trial->reference != NULL;
}

static bool read_reference(Trial *trial)
{
    const SuiteCase *item = trial->item;
    const bool is_stored = access(item->reference, F_OK) == 0;
    if (!is_stored && trial->options->engine && item->image) {
        trial->reference = render(trial);
        trial->reference_label = item->scene;
        return trial->reference;
    }
    if (!is_stored) {
        return error_set(trial->error, "%s: the reference is missing; --update renders it",
                         item->reference);
    }
    if (!item->image && !trial->options->self) {
        return error_set(trial->error,
                         "the case has no engine's image; give --images DIR or an \"image\", or "
                         "--self to compare refcast with itself");
    }
    /* Beside an engine's image, a damaged reference is stale, and the scene is rendered. */
    const ReadOptions options = {.keep_window = true, .takes_damaged = item->image != NULL};
    trial->reference = image_read_with(item->reference, &options, NULL, trial->error);
    if (trial->reference && item->image && note_if_stale(trial, ", so the scene was rendered")) {
        trial->stale = trial->reference;
        trial->reference = render(trial);
        trial->reference_label = item->scene;
    }
    return trial->reference;
}

/* An engine may match the pixels of a plain scene to the bit, but it never writes refcast's header.
 * A tool that converts to halves keeps that, so their rounding is allowed for. */
static bool is_copy(const Image *image, const Image *reference)
{
    const char *scene = image_text(image, "refcast.scene");
    const char *own = reference ? image_text(reference, "refcast.scene") : NULL;
    bool is_same =
        scene && own && strcmp(scene, own) == 0 && image_pixels(image) == image_pixels(reference);
    for (int c = 0; is_same && c < image->channel_count; c++) {
        const Channel *channel = &image->channels[c];
        const Channel *twin = channel->values ? image_channel(reference, channel->name) : NULL;
        const float rounding = channel->storage == STORAGE_HALF ? 0x1p-10F : 0.0F;
        for (size_t i = 0; twin && is_same && i < image_pixels(image); i++) {
            const float value = channel->values[i];
            is_same = value == twin->values[i] ||
                      fabsf(value - twin->values[i]) < rounding * (fabsf(value) + 0x1p-14F);
        }
    }
    return is_same;
}

static bool check_not_copy(const Trial *trial, const Image *image, const char *path)
{
    return !(is_copy(image, trial->reference) || is_copy(image, trial->stale)) ||
           error_set(trial->error,
                     "%s: it is a copy of the reference, with refcast's own header, and not an "
                     "engine's image",
                     path);
}

/* A layer's own file may be left from an earlier run, and would hide the one in the case's file. */
static bool check_one_source(Trial *trial, const SuiteLayer *layer)
{
    const char *path = trial->item->image;
    if (!layer->is_found || !layer->image || !path || access(path, F_OK) != 0 ||
        file_is_same(path, layer->image)) {
        return true;
    }
    trial->test = trial->test ? trial->test : read_image(path, trial->error);
    return trial->test && (!pair_finds_layer(trial->test, layer->name) ||
                           error_set(trial->error, "both %s and %s hold %s; remove one", path,
                                     layer->image, layer->name));
}

static bool check_limits(const SuiteCase *item, Error *error)
{
    const SuiteLayer *layers = item->layers;
    for (int i = 0; i < item->layer_count; i++) {
        if (!limits_check_inherited(&layers[i].options.limits, layers[i].above,
                                    COUNT_OF(layers[i].above), error)) {
            return error_prefix(error, "case \"%s\", layer %s", item->name, layers[i].name);
        }
    }
    return true;
}

static bool check_layer(Trial *trial, const SuiteLayer *layer)
{
    const SuiteCase *item = trial->item;
    Error *error = trial->error;
    const char *path = layer->image ? layer->image : item->image;
    if (!check_one_source(trial, layer)) {
        return false;
    }
    Image *own = layer->image ? pair_read(path, NULL, layer->name, false, error) : NULL;
    if (!layer->image && !trial->test) {
        trial->test = path ? read_image(path, trial->error) : render(trial);
    }
    const Image *test = layer->image ? own : trial->test;
    DiffOptions options = layer->options;
    options.for_view = trial->options->report != NULL;
    options.is_exact = !path;
    const char *const labels[] = {trial->reference_label, path ? path : item->scene};
    Diff diff = {0};
    bool ok = test && (!path || check_not_copy(trial, test, path)) &&
              diff_run(&diff, trial->reference, test, labels, &options, error);
    if (ok && layer->reason) {
        json_object_set_new(diff.record, "reason", json_string(layer->reason));
    }
    ok = ok &&
         (!options.for_view ||
          !json_object_set_new(diff.record, "view",
                               view_pack(&diff, diff.passed ? VIEW_PREVIEW : VIEW_GATE, error)));
    ok = ok && (!json_array_append(json_object_get(trial->record, "layers"), diff.record) ||
                error_set(error, "out of memory"));
    trial->failed_layers += !diff.passed;
    diff_release(&diff);
    image_destroy(own);
    return ok;
}

static bool check_layers(Trial *trial)
{
    const SuiteCase *item = trial->item;
    for (int i = 0; i < item->layer_count && (item->image || !trial->options->update); i++) {
        if (!check_layer(trial, &item->layers[i])) {
            return false;
        }
    }
    if (trial->failed_layers > 0 && !item->image) {
        note_if_stale(trial, "");
    }
    /* Any other layer that fails already says where to look. */
    const bool is_sought =
        item->image && trial->test && (trial->failed_layers == 1 || trial->options->diagnose);
    for (int i = 0; is_sought && i < item->layer_count; i++) {
        const SuiteLayer *layer = &item->layers[i];
        json_t *record = json_array_get(json_object_get(trial->record, "layers"), (size_t)i);
        if (strcasecmp(layer->name, PAIR_PICTURE) == 0 && !layer->image &&
            json_is_false(json_object_get(record, "passed"))) {
            return conventions_suggest(item, layer, trial->scene, trial->test, trial->options,
                                       record, trial->error);
        }
    }
    return true;
}

const char *trial_run(const SuiteCase *item, const Scene *scene,
                      const refcast_check_options *options, json_t *record, Error *error)
{
    Trial trial = {
        .item = item,
        .options = options,
        .scene = scene,
        .rendering = {.layers = item->rendered_layers,
                      .frame = item->frame,
                      .observer = {.progress = pass_progress, .warning = add_note, .user = &trial}},
        .reference_label = item->reference,
        .record = record,
        .error = error};
    const bool ok = check_limits(item, error) &&
                    render_job(scene, &trial.rendering, &trial.job, error) &&
                    (options->update ? update_reference(&trial) : read_reference(&trial)) &&
                    check_layers(&trial);
    image_destroy(trial.reference);
    image_destroy(trial.stale);
    image_destroy(trial.test);
    const char *after_update = trial.is_updated ? "updated" : "current";
    return !ok ? NULL : options->update ? after_update : "passed";
}
