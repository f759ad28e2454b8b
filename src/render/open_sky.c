#include "render/open_sky.h"

#include "base/simd.h"

#include <stdlib.h>

static bool is_black(const Field *field)
{
    Vec3 color;
    return field_is_constant(field, &color) && vec3_is_zero(color);
}

Estimate open_sky_over_ground(const OpenSky *sky, Vec3 point)
{
    Estimate mean = {0};
    if (sky->angles.count == 0) {
        return mean;
    }
    const double cosine = vec3_dot(physical_up(sky->physical, point), sky->stage->sun);
    const Stencil stencil = knots_stencil(&sky->angles, acos(clamp(cosine, -1.0, 1.0)));
    for (int i = 0; i < stencil.count; i++) {
        mean = estimate_add(mean, sky->means[stencil.slots[i]], vec3_splat(stencil.weights[i]));
    }
    mean.value = vec3_max(mean.value, vec3_splat(0.0));
    mean.error =
        vec3_add_scaled(mean.error, vec3_add(mean.value, vec3_splat(sky->dim)), stencil.error);
    return estimate_add(mean, sky->backdrop, vec3_splat(1.0));
}

/* The radiance that leaves the ground where each ray meets it, or 0. */
static void read_ground(const OpenSky *sky, const Ray *rays, const double *lengths, int count,
                        Vec3 *radiance, Vec3 *errors)
{
    const SunKeys *sun = sky->stage->scene->keys.sun;
    Vec3 points[BATCH];
    Vec3 shares[BATCH];
    int places[BATCH];
    int found = 0;
    for (int i = 0; i < count; i++) {
        radiance[i] = errors[i] = vec3_splat(0.0);
        if (isfinite(lengths[i]) && sky->angles.count > 0) {
            places[found] = i;
            points[found++] = ray_at(rays[i], lengths[i]);
        }
    }
    if (found > 0) {
        physical_sunlight(sky->physical, points, found, shares);
    }
    for (int k = 0; k < found; k++) {
        Estimate light = open_sky_over_ground(sky, points[k]);
        if (sun) {
            const double cosine = vec3_dot(physical_up(sky->physical, points[k]), sky->stage->sun);
            light.value = vec3_add_scaled(light.value, vec3_mul(sun->irradiance, shares[k]),
                                          max2(cosine, 0.0) / PI);
        }
        radiance[places[k]] = vec3_mul(light.value, sky->keys->ground_albedo);
        errors[places[k]] = vec3_mul(light.error, sky->keys->ground_albedo);
    }
}

static void look(const OpenSky *sky, const Ray *rays, int count, bool is_panorama, Vec3 *radiance,
                 Vec3 *errors)
{
    double lengths[BATCH] = {0};
    Vec3 behind[BATCH];
    Vec3 behind_errors[BATCH];
    for (int i = 0; i < count; i++) {
        lengths[i] = physical_ground_distance(sky->physical, rays[i]);
    }
    read_ground(sky, rays, lengths, count, behind, behind_errors);
    for (int i = 0; !is_panorama && i < count; i++) {
        if (isinf(lengths[i])) {
            field_read(sky->stage->sky, &rays[i].dir, 1, &behind[i]);
        }
    }
    const PhysicalRays batch = {.count = count,
                                .rays = rays,
                                .lengths = lengths,
                                .behind = behind,
                                .behind_errors = behind_errors,
                                .table_noise = is_panorama ? sky->noise : 0.0,
                                .dim = is_panorama ? sky->dim : 0.0};
    Scattering results[BATCH];
    physical_scatter(sky->physical, &batch, results);
    for (int i = 0; i < count; i++) {
        radiance[i] = vec3_add(vec3_mul(behind[i], results[i].transmittance), results[i].inscatter);
        if (errors) {
            errors[i] = results[i].error;
        }
    }
}

static void look_whole(const void *context, const Ray *rays, int count, uint64_t seed,
                       Vec3 *radiance, Vec3 *errors)
{
    (void)seed;
    look(context, rays, count, false, radiance, errors);
}

static void look_for_panorama(const void *context, const Ray *rays, int count, uint64_t seed,
                              Vec3 *radiance, Vec3 *errors)
{
    (void)seed;
    look(context, rays, count, true, radiance, errors);
}

RadianceSource open_sky_source(const OpenSky *sky)
{
    return (RadianceSource){look_whole, sky};
}

void open_sky_add_backdrop(const OpenSky *sky, const Ray *rays, int count, const Vec3 *color,
                           Vec3 *radiance)
{
    Ray open[BATCH];
    Vec3 dirs[BATCH];
    double lengths[BATCH];
    int places[BATCH];
    int found = 0;
    for (int i = 0; !is_black(sky->stage->sky) && i < count; i++) {
        if (isinf(physical_ground_distance(sky->physical, rays[i]))) {
            open[found] = rays[i];
            dirs[found] = rays[i].dir;
            lengths[found] = INFINITY;
            places[found++] = i;
        }
    }
    if (found == 0) {
        return;
    }
    Vec3 backdrop[BATCH];
    Vec3 shares[BATCH];
    field_read(sky->stage->sky, dirs, color ? 0 : found, backdrop);
    physical_transmittance(sky->physical, open, lengths, found, shares);
    for (int k = 0; k < found; k++) {
        radiance[places[k]] =
            vec3_add(radiance[places[k]], vec3_mul(color ? *color : backdrop[k], shares[k]));
    }
}

static bool is_flat(const OpenSky *sky)
{
    return sky->keys->geometry == GEOMETRY_FLAT;
}

/* How far the horizon lies below level, which is also how far round the planet it is. */
static double dip_rad(const OpenSky *sky, double altitude_m)
{
    const double radius = sky->keys->planet_radius;
    const double h = max2(altitude_m, 0.0);
    return is_flat(sky) ? 0.0 : atan2(sqrt(h * (2.0 * radius + h)), radius);
}

static PanoramaOptions panorama_options(const OpenSky *sky, Vec3 eye, double altitude_m)
{
    return (PanoramaOptions){.source = {look_for_panorama, sky},
                             .is_noisy = physical_is_sampled(sky->physical),
                             .eye = eye,
                             .up = physical_up(sky->physical, eye),
                             .sun = sky->stage->sun,
                             .horizon_rad = 0.5 * PI + dip_rad(sky, altitude_m),
                             .tolerance = 0.6 * sky->tolerance,
                             .floor = sky->dim};
}

Panorama *open_sky_panorama(const OpenSky *sky, double altitude_m, Error *error)
{
    const PanoramaOptions options =
        panorama_options(sky, vec3_add_scaled(sky->site, sky->up, altitude_m), altitude_m);
    return panorama_create(&options, error);
}

typedef struct {
    const Panorama *panorama;
    Vec3 up, sum;
} Gathering;

static void gather(void *context, const Vec3 *dirs, const double *solid_angles, int count)
{
    Gathering *gathering = context;
    Vec3 radiance[BATCH];
    panorama_read(gathering->panorama, dirs, count, radiance);
    for (int i = 0; i < count; i++) {
        gathering->sum = vec3_add_scaled(gathering->sum, radiance[i],
                                         solid_angles[i] * vec3_dot(dirs[i], gathering->up) / PI);
    }
}

typedef struct {
    OpenSky *sky;
    Error *error;
} Builder;

static double check_angle(void *context, double angle, int slot, const Stencil *stencil)
{
    const Builder *builder = context;
    OpenSky *sky = builder->sky;
    Vec3 place = sky->site;
    if (!is_flat(sky)) {
        Vec3 aside;
        Vec3 unused;
        vec3_frame(sky->stage->sun, &aside, &unused);
        const Vec3 up = vec3_add_scaled(vec3_scale(sky->stage->sun, cos(angle)), aside, sin(angle));
        place = vec3_scale(vec3_sub(up, (Vec3){0.0, 1.0, 0.0}), sky->keys->planet_radius);
    }
    PanoramaOptions options = panorama_options(sky, place, 0.0);
    options.skips_ground = true;
    Panorama *panorama = panorama_create(&options, builder->error);
    if (!panorama) {
        return NAN;
    }
    Gathering gathering = {panorama, options.up, vec3_splat(0.0)};
    panorama_visit(panorama, PI, gather, &gathering);
    const Estimate mean = {gathering.sum,
                           vec3_scale(gathering.sum, panorama_cosine_error(panorama))};
    free(panorama);
    sky->means[slot] = mean;
    Estimate off = mean;
    for (int i = 0; stencil && i < stencil->count; i++) {
        off = estimate_add(off, sky->means[stencil->slots[i]], vec3_splat(-stencil->weights[i]));
    }
    double worst = 0.0;
    for (int c = 0; c < 3; c++) {
        const double noise = options.is_noisy ? vec3_at(off.error, c) : 0.0;
        worst = max2((fabs(vec3_at(off.value, c)) - noise) / (vec3_at(mean.value, c) + sky->dim),
                     worst);
    }
    return worst;
}

/* How far round the planet from the site some ground can be seen from a point. */
static double reach_from(const OpenSky *sky, Vec3 point)
{
    const double chord = vec3_length(vec3_sub(physical_up(sky->physical, point), sky->up));
    return 2.0 * asin(min2(0.5 * chord, 1.0)) +
           dip_rad(sky, physical_altitude(sky->physical, point));
}

static Ray corner_ray(const OpenSky *sky, const Camera *camera, int index)
{
    const ImageKeys *image = &sky->stage->scene->keys.image;
    return camera_ray(camera, index & 1 ? image->width : 0, index & 2 ? image->height : 0);
}

/* Rays start at the camera, at captures and on surfaces. */
static double reach_rad(const OpenSky *sky, const Camera *camera)
{
    const SceneKeys *keys = &sky->stage->scene->keys;
    const Box bounds = sky->stage->world.bounds;
    double reach = 0.0;
    for (int i = 0; i < 8; i++) {
        reach = max2(reach_from(sky, corner_ray(sky, camera, i).origin), reach);
        reach = max2(box_is_empty(bounds) ? 0.0 : reach_from(sky, box_corner(bounds, i)), reach);
    }
    for (int i = 0; i < keys->probes.count; i++) {
        const ProbeKeys *probe = (const ProbeKeys *)keys->probes.items + i;
        reach = max2(reach_from(sky, probe->capture), reach);
    }
    return 1.1 * reach;
}

/* With nothing else in the scene, a camera whose corners all look upwards never sees the ground. */
static bool may_see_ground(const OpenSky *sky, const Camera *camera)
{
    const SceneKeys *keys = &sky->stage->scene->keys;
    bool may = camera->type == CAMERA_EQUIRECTANGULAR || keys->probes.count > 0 ||
               sky->stage->world.part_count > 0;
    for (int i = 0; i < 4; i++) {
        const Ray ray = corner_ray(sky, camera, i);
        may = may || vec3_dot(ray.dir, physical_up(sky->physical, ray.origin)) < 0.0 ||
              physical_altitude(sky->physical, ray.origin) < 0.0;
    }
    return may && sky->keys->ground;
}

static bool tabulate_ground(OpenSky *sky, const Camera *camera, Error *error)
{
    const double middle = acos(clamp(vec3_dot(sky->up, sky->stage->sun), -1.0, 1.0));
    const double reach = reach_rad(sky, camera);
    const double first = max2(middle - reach, 0.0);
    const double last = min2(middle + reach, PI);
    Builder builder = {sky, error};
    Knots angles = {0};
    const double seeds[] = {first, last, clamp(0.5 * PI, first, last)};
    for (int i = 0; i < COUNT_OF(seeds); i++) {
        if (knots_add(&angles, seeds[i], 0.05 * (last - first) + 1e-7) &&
            isnan(check_angle(&builder, seeds[i], angles.count - 1, NULL))) {
            return false;
        }
        sky->dim = min2(ESTIMATE_FLOOR, 0.1 * vec3_largest(sky->means[0].value)) + 1e-30;
    }
    const bool ok = knots_refine(
        &angles, &(Refinement){check_angle, &builder, sky->tolerance, KNOTS_MAX - 1, true});
    sky->angles = angles;
    return ok;
}

static void look_at_backdrop(const void *context, const Ray *rays, int count, uint64_t seed,
                             Vec3 *radiance, Vec3 *errors)
{
    (void)seed;
    for (int i = 0; i < count; i++) {
        radiance[i] = vec3_splat(0.0);
        if (errors) {
            errors[i] = vec3_splat(0.0);
        }
    }
    open_sky_add_backdrop(context, rays, count, NULL, radiance);
}

static bool gather_backdrop(OpenSky *sky, Error *error)
{
    FieldOptions options = field_default_options();
    options.source = (RadianceSource){look_at_backdrop, sky};
    options.capture = sky->site;
    options.ray_side = open_sky_ray_side(sky);
    options.backdrop = sky->stage->sky;
    options.tolerance = 0.3 * sky->tolerance;
    Field *field = field_create(&options, error);
    const bool ok = field && field_prepare(field, error) &&
                    (field_filter(field, FILTER_COSINE, &(FieldQuery){sky->up, 1.0, false}, 1,
                                  &sky->backdrop) ||
                     error_set(error, "out of memory for filtering the sky"));
    field_destroy(field);
    return ok;
}

bool open_sky_build(OpenSky *sky, const Stage *stage, const Physical *physical, Error *error)
{
    Camera camera;
    if (!scene_camera(stage->scene, stage->frame, &camera, error)) {
        return false;
    }
    const Box bounds = stage->world.bounds;
    const Vec3 middle = box_is_empty(bounds) ? camera.eye : vec3_mix(bounds.min, bounds.max, 0.5);
    Vec3 up = physical_up(physical, middle);
    up = vec3_is_zero(up) ? (Vec3){0.0, 1.0, 0.0} : up;
    *sky = (OpenSky){.stage = stage,
                     .physical = physical,
                     .keys = &stage->scene->keys.atmosphere->physical,
                     .tolerance = scene_tolerance(stage->scene, physical_is_sampled(physical)),
                     .site = vec3_add_scaled(middle, up, -physical_altitude(physical, middle)),
                     .up = up};
    /* A mean averages hundreds of rays, but each must be clear enough to guide refinement. */
    sky->noise = clamp(0.015 / sky->tolerance, 1.0, 4.0);
    return !may_see_ground(sky, &camera) || vec3_is_zero(sky->keys->ground_albedo) ||
           (tabulate_ground(sky, &camera, error) &&
            (is_black(stage->sky) || gather_backdrop(sky, error)));
}
