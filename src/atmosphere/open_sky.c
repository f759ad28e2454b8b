/* With T the transmittance, a ray from a point in direction ω sees
 *
 *   L = inscatter + T·(backdrop(ω), or albedo·(ambient + sunlight·cos/π) where it meets the ground)
 *
 * L is linear in its sources, and splits in two.
 *
 * - The local part has the sun, `ambient` and a backdrop of one colour. The atmosphere is the same
 *   all round the planet, so in axes with y up and x level towards the sun this part depends on the
 *   altitude h and the sun's zenith angle θ alone.
 * - The image part has a backdrop image, and the ground as that lights it. The image is fixed to
 *   the world, so this part depends on h and on both angles of the vertical, and is kept in world
 *   axes.
 *
 * A place is (u, longitude, latitude). The equator runs through the world's origin, at longitude 0,
 * and on under the sun. So the local part is that of longitude θ(origin) − θ on the equator.
 *
 *   h = ±ALTITUDE_SCALE_M·sinh²u
 *
 * makes u follow √h near the ground, as the horizon's dip does, and log h far above it.
 *
 * The ground's ambient light needs only rays that go up, which never meet the ground. It has
 * lattices of its own at h = 0, which the rays of all other tables read. */
#include "atmosphere/open_sky.h"

#include "atmosphere/sky_flux.h"
#include "numeric/simd.h"

#include <stdlib.h>

/* Root cells then end at 88 m, 840 m, 6.4 km and 48 km: ground fog, haze, air and ozone. */
#define ALTITUDE_SCALE_M 64.0

/* Shares of the tolerance (docs/tolerance.md has the budget). A sampled sky gives each axis more,
 * since its noise adds in squares and its nodes are dear. */
#define AXIS_SHARE 0.15
#define SAMPLED_AXIS_SHARE 0.25
#define VIEW_SHARE 0.6
#define NOISE_SHARE 0.55

/* Of the sun's irradiance. The Earth's sky is as dim with the sun about 7° down. */
#define DIM_SHARE 1e-5

/* The tables of a node on the ground, each an Estimate. They differ only in a sampled sky. */
enum { GROUND_TEST, GROUND_SAMPLED };

static double altitude_at(const double *place)
{
    return ALTITUDE_SCALE_M * sinh(place[0]) * fabs(sinh(place[0]));
}

static double dip_rad(const OpenSky *sky, const double *place)
{
    return media_horizon_dip_rad(physical_media(sky->setup.physical), altitude_at(place));
}

/* Under a sun at the zenith or the nadir, any level direction will do. */
static Vec3 sunward_of(Vec3 up, Vec3 sun)
{
    const Vec3 across = vec3_cross(up, sun);
    Vec3 sunward = vec3_cross(across, up), unused;
    if (vec3_dot(across, across) < 1e-18) {
        vec3_frame(up, &sunward, &unused);
    }
    return vec3_normalize(sunward);
}

/* Most places are within 200 km of the origin, where three terms of the series leave 3e-12 rad. */
static double angle_of(double sine, double cosine)
{
    const double t = sine / cosine;
    return fabs(sine) < 0.03 * cosine ? t + t * t * t * (0.2 * t * t - 1.0 / 3.0)
                                      : atan2(sine, cosine);
}

SkyPlace open_sky_place(const OpenSky *sky, Vec3 point)
{
    const SkySetup *setup = &sky->setup;
    const Vec3 sun = setup->sun_direction;
    const double altitude = media_altitude(physical_media(setup->physical), point);
    const double h = (setup->keys->ground ? max2(altitude, 0.0) : altitude) / ALTITUDE_SCALE_M;
    const double u = copysign(log(sqrt(fabs(h)) + sqrt(fabs(h) + 1.0)), h);
    Vec3 up = media_up(physical_media(setup->physical), point);
    up = vec3_is_zero(up) ? (Vec3){0.0, 1.0, 0.0} : up;
    SkyPlace place = {{u}, {u}, sunward_of(up, sun), up};
    const double sine = vec3_dot(sun, place.sunward), cosine = vec3_dot(sun, up);
    const Vec3 at_origin = mat4_transposed_direction(&sky->origin_frame, sun);
    place.local[1] = angle_of(at_origin.x * cosine - at_origin.y * sine,
                              at_origin.y * cosine + at_origin.x * sine);
    if (sky->image) {
        const Vec3 tilted = mat4_transposed_direction(&sky->origin_frame, up);
        place.image[1] = angle_of(tilted.x, tilted.y);
        place.image[2] = angle_of(tilted.z, sqrt(tilted.x * tilted.x + tilted.y * tilted.y));
    }
    return place;
}

/* x keeps to the way that longitude grows, even past the sun, so that tables change smoothly. */
Mat4 open_sky_frame(const OpenSky *sky, const double *place)
{
    const double c = cos(place[1]), s = sin(place[1]);
    const Vec3 east = mat4_direction(&sky->origin_frame, (Vec3){c, -s, 0.0});
    const Vec3 up = mat4_direction(&sky->origin_frame,
                                   (Vec3){s * cos(place[2]), c * cos(place[2]), sin(place[2])});
    const Vec3 ground =
        vec3_scale(vec3_sub(up, (Vec3){0.0, 1.0, 0.0}), sky->setup.keys->planet_radius);
    return mat4_from_axes(east, up, vec3_cross(east, up),
                          vec3_add_scaled(ground, up, altitude_at(place)));
}

/* The local part is tested along a cell's floor, where the air is densest, and up its sunward side,
 * which is the last to go dark. */
SkyLatticeOptions open_sky_lattice_options(const OpenSky *sky, bool is_image)
{
    const double side_rad =
        sky->setup.keys->geometry == GEOMETRY_FLAT ? 0.0 : 2.0 * PI / LATTICE_ROOTS;
    const double share = sky->first_order ? SAMPLED_AXIS_SHARE : AXIS_SHARE;
    return (SkyLatticeOptions){.sides = {1.0, side_rad, is_image ? side_rad : 0.0},
                               .anchor = {is_image ? 2 : 0, is_image ? 2 : 4, 2},
                               .tolerance = share * sky->setup.tolerance,
                               .floor_error = share * sky->setup.tolerance * sky->dim,
                               .context = sky};
}

typedef enum { PART_LOCAL = 1, PART_IMAGE = 2, PART_BOTH = 3 } SkyParts;

static bool add_ambient(SkyLattice *lattice, const double *place, int kind, Estimate *mean)
{
    SkyBlend blend;
    if (!sky_lattice_blend(lattice, place, 0, kind, &blend)) {
        return false;
    }
    Estimate sum = {0};
    for (int i = 0; i < blend.count; i++) {
        sum = estimate_add(sum, *(const Estimate *)blend.tables[i], rgb_splat(blend.weights[i]));
    }
    *mean = estimate_add(*mean, sky_blend_finish(&blend, sum), rgb_splat(1.0));
    return true;
}

static bool find_ambient(const OpenSky *sky, Vec3 point, SkyParts parts, bool is_sampled,
                         Estimate *mean)
{
    const SkyPlace place = open_sky_place(sky, point);
    *mean = (Estimate){0};
    return (!(parts & PART_LOCAL) ||
            add_ambient(sky->ground_local, place.local, is_sampled ? GROUND_SAMPLED : GROUND_TEST,
                        mean)) &&
           (!(parts & PART_IMAGE) || !sky->image ||
            add_ambient(sky->ground_image, place.image, GROUND_TEST, mean));
}

bool open_sky_over_ground(const OpenSky *sky, Vec3 point, Estimate *mean)
{
    return find_ambient(sky, point, PART_BOTH, sky->first_order != NULL, mean);
}

typedef struct {
    const OpenSky *sky;
    const Physical *physical;
    SkyParts parts;
} Look;

/* The radiance at the far end of each ray, and how far that is. */
static void look_behind(const Look *look, const Ray *rays, int count, double *lengths,
                        Rgb *radiance, Rgb *errors)
{
    const OpenSky *sky = look->sky;
    const SkySetup *setup = &sky->setup;
    Vec3 points[BATCH];
    Rgb sunlight[BATCH];
    int places[BATCH], found = 0;
    const bool sees_backdrop =
        setup->backdrop && look->parts & (sky->image ? PART_IMAGE : PART_LOCAL);
    for (int i = 0; i < count; i++) {
        lengths[i] = media_ground_distance(physical_media(look->physical), rays[i]);
        radiance[i] = errors[i] = rgb_splat(0.0);
        if (isinf(lengths[i]) && sees_backdrop) {
            envfilter_read(setup->backdrop, &rays[i].dir, 1, &radiance[i]);
        } else if (isfinite(lengths[i]) && !rgb_is_zero(setup->keys->ground_albedo)) {
            places[found] = i;
            points[found++] = ray_at(rays[i], lengths[i]);
        }
    }
    if (found > 0 && look->parts & PART_LOCAL) {
        media_sunlight(physical_media(look->physical), points, found, sunlight);
    }
    for (int k = 0; k < found; k++) {
        Estimate light;
        if (!find_ambient(sky, points[k], look->parts, physical_is_sampled(look->physical),
                          &light)) {
            light.error = rgb_splat(INFINITY);
        }
        if (look->parts & PART_LOCAL) {
            const Vec3 up = media_up(physical_media(look->physical), points[k]);
            light.value = rgb_add_scaled(light.value, rgb_mul(setup->sun_irradiance, sunlight[k]),
                                         max2(vec3_dot(up, setup->sun_direction), 0.0) / PI);
        }
        radiance[places[k]] = rgb_mul(light.value, setup->keys->ground_albedo);
        errors[places[k]] = rgb_mul(light.error, setup->keys->ground_albedo);
    }
}

static void look_along(const void *context, const Ray *rays, int count, double table_paths,
                       Rgb *radiance, Rgb *errors)
{
    const Look *look = context;
    double lengths[BATCH] = {0};
    Rgb behind[BATCH], behind_errors[BATCH];
    look_behind(look, rays, count, lengths, behind, behind_errors);
    Scattering results[BATCH];
    if (look->parts == PART_IMAGE) {
        Rgb shares[BATCH];
        media_transmittance(physical_media(look->physical), rays, lengths, count, shares);
        for (int i = 0; i < count; i++) {
            results[i] = (Scattering){.transmittance = shares[i],
                                      .error = rgb_mul(behind_errors[i], shares[i])};
        }
    } else {
        const PhysicalRays batch = {.count = count,
                                    .rays = rays,
                                    .lengths = lengths,
                                    .behind = behind,
                                    .behind_errors = behind_errors,
                                    .higher_orders = &look->sky->setup.higher_orders,
                                    .table_paths = table_paths};
        physical_scatter(look->physical, &batch, results);
    }
    for (int i = 0; i < count; i++) {
        radiance[i] = rgb_add(rgb_mul(behind[i], results[i].transmittance), results[i].inscatter);
        if (errors) {
            errors[i] = results[i].error;
        }
    }
}

static void look_at_both(const void *context, const Ray *rays, int count, uint64_t seed,
                         Rgb *radiance, Rgb *errors)
{
    (void)seed;
    const OpenSky *sky = context;
    look_along(&(Look){sky, sky->setup.physical, PART_BOTH}, rays, count, 0.0, radiance, errors);
}

static void look_at_image(const void *context, const Ray *rays, int count, uint64_t seed,
                          Rgb *radiance, Rgb *errors)
{
    (void)seed;
    const OpenSky *sky = context;
    look_along(&(Look){sky, sky->setup.physical, PART_IMAGE}, rays, count, 0.0, radiance, errors);
}

RadianceSource open_sky_source(const OpenSky *sky)
{
    return (RadianceSource){look_at_both, sky};
}

RadianceSource open_sky_image_source(const OpenSky *sky)
{
    return (RadianceSource){look_at_image, sky};
}

SkyViewTable *open_sky_view(const OpenSky *sky, const double *place, double solid_angle,
                            bool skips_ground)
{
    const SkySetup *setup = &sky->setup;
    const Look once = {sky, sky->first_order ? sky->first_order : setup->physical, PART_LOCAL};
    SkyViewTable *view = sky_view_create(&(SkyViewOptions){
        .look = look_along,
        .context = &once,
        .world_from_local = open_sky_frame(sky, place),
        .sun = sky->setup.sun_direction,
        .horizon_rad = 0.5 * PI + dip_rad(sky, place),
        .skips_ground = skips_ground,
        .tolerance = sky->view_tolerance,
        .floor = sky->dim,
    });
    const double noise = NOISE_SHARE * setup->tolerance;
    const SkyViewSampling sampling = {
        .context = &(Look){sky, setup->physical, PART_LOCAL},
        .solid_angle = solid_angle,
        .noise = noise,
        .shared_noise = skips_ground ? 0.0 : noise * rgb_largest(setup->keys->ground_albedo),
        .max_paths = physical_max_paths(setup->physical)};
    if (view && sky->first_order && solid_angle > 0.0 && !sky_view_sample(view, &sampling)) {
        free(view);
        return NULL;
    }
    return view;
}

void open_sky_dimming(const OpenSky *sky, const double *place, FluxDimming *dimming)
{
    const Mat4 frame = open_sky_frame(sky, place);
    dimming->up = mat4_column(&frame, 1);
    dimming->horizon = -sin(dip_rad(sky, place));
    dimming->lowest = sky->setup.keys->ground ? dimming->horizon : -1.0;
    for (int first = 0; first < DIMMING_SAMPLES; first += BATCH) {
        Ray rays[BATCH];
        double lengths[BATCH];
        for (int i = 0; i < BATCH; i++) {
            const double y = flux_dimming_sine(dimming, first + i);
            rays[i] = (Ray){mat4_column(&frame, 3),
                            mat4_direction(&frame, (Vec3){sqrt(1.0 - y * y), y, 0.0})};
            lengths[i] = INFINITY;
        }
        media_transmittance(physical_media(sky->setup.physical), rays, lengths, BATCH,
                            dimming->shares + first);
    }
}

static void add_upward(void *sum, const Vec3 *dirs, const Rgb *fluxes, int count)
{
    for (int i = 0; i < count; i++) {
        *(Rgb *)sum = rgb_add_scaled(*(Rgb *)sum, fluxes[i], dirs[i].y / PI);
    }
}

static void *make_local_ambient(const void *context, SkyNode *node, int kind)
{
    SkyViewTable *view = open_sky_view(context, sky_node_place(node),
                                       kind == GROUND_SAMPLED ? COSINE_SOLID_ANGLE : 0.0, true);
    Estimate *mean = view ? calloc(1, sizeof *mean) : NULL;
    if (mean) {
        sky_view_visit(view, PI, add_upward, &mean->value);
        mean->error = rgb_scale(mean->value, sky_view_cosine_error(view));
    }
    free(view);
    return mean;
}

static void *make_image_ambient(const void *context, SkyNode *node, int kind)
{
    (void)kind;
    const OpenSky *sky = context;
    Estimate *mean = calloc(1, sizeof *mean);
    if (mean) {
        FluxDimming dimming;
        open_sky_dimming(sky, sky_node_place(node), &dimming);
        Rgb opposite;
        flux_grid_dimmed_means(sky->image, &dimming, &dimming.up, 1, &mean->value, &opposite);
        mean->error = rgb_scale(mean->value, flux_grid_error(sky->image));
    }
    return mean;
}

static void test_ambient(const void *context, SkyNode *node, int grade, const double *centre,
                         TestIntegrals *integrals)
{
    (void)grade, (void)centre;
    const OpenSky *sky = context;
    const Estimate *mean = sky_node_table(node, GROUND_TEST);
    *integrals = (TestIntegrals){.values = {mean->value}, .floor = rgb_splat(sky->dim), .count = 1};
}

static void free_ambient(void *table, int kind)
{
    (void)kind;
    free(table);
}

static SkyLattice *ground_lattice(const OpenSky *sky, bool is_image)
{
    SkyLatticeOptions options = open_sky_lattice_options(sky, is_image);
    options.sides[0] = 0.0;
    options.make = is_image ? make_image_ambient : make_local_ambient;
    options.destroy = free_ambient;
    options.test = test_ambient;
    options.tested_kind = GROUND_TEST;
    return sky_lattice_create(&options);
}

bool open_sky_open(OpenSky *sky, const SkySetup *setup, Error *error)
{
    const Vec3 up = {0.0, 1.0, 0.0};
    const Vec3 sunward = sunward_of(up, setup->sun_direction);
    *sky = (OpenSky){
        .setup = *setup,
        .origin_frame = mat4_from_axes(sunward, up, vec3_cross(sunward, up), vec3_splat(0.0)),
        .view_tolerance = VIEW_SHARE * setup->tolerance,
        .dim = min2(DIM_SHARE * rgb_largest(setup->sun_irradiance), ESTIMATE_FLOOR) + 1e-30};
    bool ok = true;
    if (physical_is_sampled(setup->physical)) {
        sky->first_order = physical_first_order(setup->physical, error);
        ok = sky->first_order != NULL;
    }
    Rgb color;
    if (ok && setup->backdrop && !envfilter_is_constant(setup->backdrop, &color)) {
        sky->image = sky_flux_of_image(setup->backdrop, setup->tolerance);
        ok = sky->image != NULL;
    }
    sky->ground_local = ground_lattice(sky, false);
    sky->ground_image = ground_lattice(sky, true);
    return (ok && sky->ground_local && sky->ground_image) ||
           error_set(error, "out of memory for the sky's light");
}

void open_sky_close(OpenSky *sky)
{
    sky_lattice_destroy(sky->ground_local);
    sky_lattice_destroy(sky->ground_image);
    physical_destroy(sky->first_order);
    free(sky->image);
}
