#include "api/job.h"

bool job_from_options(const Scene *scene, const refcast_render_options *options, Job *job,
                      Error *error)
{
    const refcast_render_options given = options ? *options : refcast_default_render_options();
    const ImageKeys *image = &scene->keys.image;
    const int *region = given.region;
    *job =
        (Job){.scene = scene, .frame = given.frame, .region = {0, 0, image->width, image->height}};
    if (region[0] || region[1] || region[2] || region[3]) {
        job->region = (Rect){region[0], region[1], region[2], region[3]};
        if (region[0] < 0 || region[1] < 0 || region[2] <= 0 || region[3] <= 0 ||
            region[2] > image->width - region[0] || region[3] > image->height - region[1]) {
            return error_set(error, "the region %d,%d,%d,%d does not lie within the %d × %d image",
                             region[0], region[1], region[2], region[3], image->width,
                             image->height);
        }
    }
    if (given.frame < 0) {
        return error_set(error, "the frame is %d; frames count from 0", given.frame);
    }
    return layers_parse(given.layers, scene->keys.replay != NULL, &job->layers, error);
}

Observer job_observer(const refcast_render_options *options)
{
    const refcast_observer given = options ? options->observer : (refcast_observer){0};
    return (Observer){given.progress, given.stage, given.warning, given.user};
}

void job_warn_of_scene(const Scene *scene, const Observer *observer)
{
    for (size_t i = 0; i < json_array_size(scene->store.warnings); i++) {
        observer_warn(observer, "%s", json_string_value(json_array_get(scene->store.warnings, i)));
    }
}
