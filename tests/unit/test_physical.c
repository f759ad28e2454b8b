#include "physical_support.h"

#include "atmosphere/transmittance_table.h"
#include "numeric/simd.h"

#define FOG "'geometry': 'flat', 'sun_attenuation': false, 'height': {'scattering': 0.01}"

static const Vec3 UP = {0, 1, 0};
static const Vec3 LEVEL = {1, 0, 0};
static const Vec3 ORIGIN = {0, 0, 0};

static void test_air_at_the_zenith_and_the_horizon(void **state)
{
    (void)state;
    Atmosphere world = world_with(AIR, UP, 1e-3);
    const double depth = 13.558e-6 * 8000 * -expm1(-60000.0 / 8000);
    const Scattering zenith = look(&world, ORIGIN, UP, INFINITY);
    CHECK_NEAR(zenith.transmittance.g, 0.897265, 5e-7);
    CHECK_NEAR(zenith.inscatter.g, 0.0116104, 5e-8);
    CHECK_RELATIVE(zenith.inscatter.g, 3 * depth * exp(-depth) / (8 * PI), 1e-7);
    const Scattering level = look(&world, ORIGIN, LEVEL, INFINITY);
    CHECK_NEAR(-log(level.transmittance.g) / 13.558e-6, 282808, 0.5);
    atmosphere_release(&world);
}

static void test_a_near_wall_is_smooth_across_the_horizon(void **state)
{
    (void)state;
    Atmosphere world = world_with(AIR, UP, 1e-3);
    for (int i = -100; i <= 100; i++) {
        const double slope = 1e-5 * i;
        const double mean_altitude = 2 + 500 * slope + 1e6 / (6 * 6360e3);
        const double through = look(&world, vec3(0, 2, 0), vec3(1, slope, 0), 1000).transmittance.r;
        CHECK_NEAR(through, 0.98654, 5e-6);
        CHECK_NEAR(through, exp(-13.558e-3 * exp(-mean_altitude / 8000)), 1e-8);
    }
    atmosphere_release(&world);
}

static void test_the_planet_shadows_the_twilight_sky(void **state)
{
    (void)state;
    Atmosphere world = world_with(AIR, at_elevation(-6), 1e-3);
    CHECK(look(&world, ORIGIN, UP, 35025).inscatter.r == 0.0);
    CHECK(look(&world, ORIGIN, UP, 35035).inscatter.r > 0.0);
    double start;
    double end;
    CHECK(media_night(physical_media(world.physical), (Ray){ORIGIN, UP}, &start, &end));
    CHECK_NEAR(start, 0, 0);
    CHECK_RELATIVE(end, 6360e3 / cos(6 * RAD_PER_DEG) - 6360e3, 1e-9);
    Rgb shares[2];
    media_sunlight(physical_media(world.physical), (Vec3[]){{0, 35025, 0}, {0, 35035, 0}}, 2,
                   shares);
    CHECK(shares[0].r == 0.0);
    CHECK_RELATIVE(shares[1].r, exp(-2 * 282808 * 13.558e-6), 0.02);
    atmosphere_release(&world);

    world = world_with(AIR, at_elevation(-7.835), 1e-3);
    CHECK(look(&world, ORIGIN, UP, INFINITY).inscatter.r > 0.0);
    atmosphere_release(&world);
    world = world_with(AIR, at_elevation(-7.845), 1e-3);
    CHECK(look(&world, ORIGIN, UP, INFINITY).inscatter.r == 0.0);
    atmosphere_release(&world);
}

static void test_every_centimetre_up_clears_the_zenith(void **state)
{
    (void)state;
    Atmosphere world = world_with(AIR, UP, 1e-3);
    float before = 0;
    for (int cm = 0; cm <= 200; cm++) {
        const float through =
            (float)look(&world, vec3(0, 0.01 * cm, 0), UP, INFINITY).transmittance.r;
        CHECK(through > before);
        before = through;
    }
    atmosphere_release(&world);
}

static void test_phase_functions_at_the_sun(void **state)
{
    (void)state;
    const char *const names[] = {"henyey_greenstein", "cornette_shanks", "rayleigh", "isotropic"};
    const double values[] = {3.580986, 4.069303, 3 / (8 * PI), 1 / (4 * PI)};
    for (int i = 0; i < COUNT_OF(names); i++) {
        char text[200];
        snprintf(text, sizeof text,
                 "'sun_attenuation': false, 'mie': {'scattering': 0.01, 'phase': '%s'}", names[i]);
        const Vec3 sun = {0.3, 0.5, -0.8};
        Atmosphere world = world_with(text, sun, 1e-3);
        CHECK_NEAR(look(&world, UP, sun, 100).inscatter.r / -expm1(-1.0), values[i], 5e-7);
        atmosphere_release(&world);
    }
}

static void test_height_fog_has_no_seam_at_level(void **state)
{
    (void)state;
    Atmosphere world = world_with(
        "'geometry': 'flat', 'height': {'scattering': 0.02, 'scale_height': 10}", UP, 1e-3);
    for (int i = -1; i <= 1; i++) {
        const Scattering seen = look(&world, vec3(0, 10, 0), vec3(1, i * 1e-9, 0), 100);
        CHECK_NEAR(seen.transmittance.r, 0.479142, 5e-7);
        /* A level ray without end is opaque, and lit through the fog above it. */
        const Scattering endless = look(&world, vec3(0, 10, 0), vec3(1, i * 1e-9, 0), INFINITY);
        CHECK((float)endless.transmittance.r == 0.0F);
        CHECK_RELATIVE(endless.inscatter.r, exp(-0.2 / exp(1)) / (4 * PI), 1e-4);
    }
    atmosphere_release(&world);
}

static void test_fog_is_lit_only_where_the_sun_is_seen(void **state)
{
    (void)state;
    Atmosphere world = world_with(FOG, UP, 1e-3);
    const Ray ray = {UP, vec3_normalize(vec3(1, 0, 1))};
    const Scattering lit = look_among(&world, ray, 100, NULL);
    CHECK_NEAR(lit.transmittance.r, 0.367879, 5e-7);
    CHECK_NEAR(lit.inscatter.r, 0.0503026, 5e-8);
    const Visibility shaft = {&(Segment){20, 40, 1, 0, 0}, 1};
    const Scattering part = look_among(&world, ray, 100, &shaft);
    CHECK_NEAR(part.inscatter.r, 0.0118101, 5e-8);
    CHECK_NEAR(part.components[MEDIUM_HEIGHT].r, 0.0503026, 5e-8);
    CHECK(rgb_is_zero(part.components[MEDIUM_MIE]));
    const Scattering dark = look_among(&world, ray, 100, &(Visibility){0});
    CHECK(rgb_is_zero(dark.inscatter) && rgb_is_zero(dark.error));
    atmosphere_release(&world);
}

static void test_ambient_light_fills_thick_fog(void **state)
{
    (void)state;
    Atmosphere world = world_with(FOG ", 'ambient': 1", ORIGIN, 1e-3);
    CHECK_NEAR(look(&world, UP, LEVEL, 1000).inscatter.r, 0.9999546, 5e-8);
    atmosphere_release(&world);
}

static void test_no_media_change_nothing(void **state)
{
    (void)state;
    Atmosphere world = world_with("'orders': 'all', 'ambient': 1", UP, 1e-3);
    const Scattering seen = look(&world, UP, LEVEL, INFINITY);
    CHECK_RGB_NEAR(seen.transmittance, rgb_splat(1), 0);
    CHECK(rgb_is_zero(seen.inscatter) && rgb_is_zero(seen.error));
    atmosphere_release(&world);
}

static void test_the_ground_bounds_rays_and_eyes(void **state)
{
    (void)state;
    Atmosphere world = world_with(AIR, UP, 1e-3);
    const Vec3 down = {0, -1, 0};
    CHECK_RELATIVE(media_ground_distance(physical_media(world.physical), (Ray){{0, 0.01, 0}, down}),
                   0.01, 1e-12);
    CHECK_RELATIVE(media_ground_distance(physical_media(world.physical), (Ray){{0, 1e11, 0}, down}),
                   1e11, 1e-15);
    const double dip = acos(6360e3 / 6361e3) / RAD_PER_DEG;
    const Vec3 peak = {0, 1000, 0};
    CHECK(isinf(media_ground_distance(physical_media(world.physical),
                                      (Ray){peak, at_elevation(-dip + 1e-6)})));
    CHECK_RELATIVE(media_ground_distance(physical_media(world.physical),
                                         (Ray){peak, at_elevation(-dip - 1e-9)}),
                   sqrt(6361e3 * 6361e3 - 6360e3 * 6360e3), 1e-4);
    Error error;
    CHECK(media_check_eye(physical_media(world.physical), vec3(1e5, -700, 0), &error));
    CHECK(!media_check_eye(physical_media(world.physical), vec3(0, -3, 0), &error));
    CHECK_CONTAINS(error.message, "3 m under");
    atmosphere_release(&world);
}

/* The slow, independent method: the definitions, by Simpson's rule. */

static double altitude_of(const PhysicalKeys *keys, Vec3 p)
{
    const double radius = keys->planet_radius;
    return keys->geometry == GEOMETRY_FLAT ? p.y
                                           : vec3_length(vec3(p.x, p.y + radius, p.z)) - radius;
}

static double density_of(const MediumKeys *medium, double h)
{
    return isnan(medium->scale_height) ? 1 : exp((medium->base - h) / medium->scale_height);
}

static Rgb extinction_at(const PhysicalKeys *keys, Vec3 p)
{
    const double h = altitude_of(keys, p);
    const double tent = fmax(0, fmin(h - 10e3, 40e3 - h) / 15e3);
    Rgb sum = keys->ozone ? rgb_scale(keys->ozone->absorption, tent) : rgb_splat(0.0);
    for (int m = 0; m < MEDIUM_COUNT; m++) {
        const MediumKeys *medium = keys->media[m];
        if (medium) {
            sum = rgb_add_scaled(sum, rgb_add(medium->scattering, medium->absorption),
                                 density_of(medium, h));
        }
    }
    return sum;
}

/* Where the ray's line is below an altitude; empty as (0, 0). */
static void below(const PhysicalKeys *keys, Ray ray, double h, double *enter, double *leave)
{
    const double t = (h - ray.origin.y) / ray.dir.y;
    *enter = ray.dir.y > 0 ? -INFINITY : t;
    *leave = ray.dir.y > 0 ? t : INFINITY;
    const double radius = keys->planet_radius;
    if (keys->geometry != GEOMETRY_FLAT &&
        !ray_sphere(ray, vec3(0, -radius, 0), radius + h, enter, leave)) {
        *enter = *leave = 0;
    }
}

static bool sees_sun(const Atmosphere *world, Vec3 p)
{
    double enter;
    double leave;
    below(&world->keys, (Ray){p, world->sun}, -1e-6, &enter, &leave);
    return leave <= 0;
}

/* Steps crowd at `from`, as the cube of their number. */
static Rgb depth_from(const PhysicalKeys *keys, Ray ray, double from, double to)
{
    enum { STEPS = 240 };
    Rgb sum = {0};
    for (int i = 1; i <= STEPS && from != to; i++) {
        const double u = (double)i / STEPS;
        const double weight = (i == STEPS ? 1 : i % 2 ? 4 : 2) * u * u * fabs(to - from) / STEPS;
        sum =
            rgb_add_scaled(sum, extinction_at(keys, ray_at(ray, mix(from, to, u * u * u))), weight);
    }
    return sum;
}

static double lowest_on(const PhysicalKeys *keys, Ray ray, double from, double to)
{
    const Vec3 centred = vec3_add(ray.origin, vec3(0, keys->planet_radius, 0));
    return clamp(keys->geometry == GEOMETRY_FLAT ? -ray.dir.y * 1e99 : -vec3_dot(centred, ray.dir),
                 from, to);
}

static Rgb fade(Rgb depth)
{
    return rgb(exp(-depth.r), exp(-depth.g), exp(-depth.b));
}

static Rgb sunlight_at(const Atmosphere *world, Vec3 p)
{
    const Ray ray = {p, world->sun};
    double enter;
    double leave;
    below(&world->keys, ray, world->keys.top, &enter, &leave);
    leave = fmax(leave, 0);
    const double low = lowest_on(&world->keys, ray, 0, leave);
    return fade(
        rgb_add(depth_from(&world->keys, ray, low, 0), depth_from(&world->keys, ray, low, leave)));
}

static Rgb scattering_at(const Atmosphere *world, Vec3 p, double c)
{
    Rgb sum = {0};
    for (int m = 0; m < MEDIUM_COUNT; m++) {
        const MediumKeys *medium = world->keys.media[m];
        if (medium) {
            const double g = medium->phase.g;
            const double lobe = (1 - g * g) / (4 * PI * pow(1 + g * g - 2 * g * c, 1.5));
            const double phases[] = {1 / (4 * PI), 3 * (1 + c * c) / (16 * PI), lobe,
                                     lobe * 3 * (1 + c * c) / (2 * (2 + g * g))};
            sum = rgb_add_scaled(sum, medium->scattering,
                                 phases[medium->phase.kind] *
                                     density_of(medium, altitude_of(&world->keys, p)));
        }
    }
    return sum;
}

/* Adds a stretch that is wholly lit or wholly dark. Steps crowd at both ends. */
static void add_stretch(const Atmosphere *world, Ray ray, double from, double to, Rgb *depth,
                        Rgb *sum)
{
    enum { STEPS = 300 };
    const bool is_lit = sees_sun(world, ray_at(ray, 0.5 * (from + to)));
    double before = from;
    for (int i = 1; i <= STEPS && to > from; i++) {
        const double angle = PI * i / STEPS;
        const double t = mix(from, to, 0.5 - 0.5 * cos(angle));
        for (int k = 0; k < 3; k++) {
            const Rgb here = extinction_at(&world->keys, ray_at(ray, mix(before, t, 0.5 * k)));
            *depth = rgb_add_scaled(*depth, here, (t - before) * (k == 1 ? 4 : 1) / 6);
        }
        before = t;
        const Vec3 p = ray_at(ray, t);
        if (is_lit) {
            const Rgb light = rgb_mul(rgb_mul(fade(*depth), sunlight_at(world, p)),
                                      scattering_at(world, p, vec3_dot(ray.dir, world->sun)));
            *sum = rgb_add_scaled(*sum, light,
                                  (i % 2 ? 4 : 2) * (to - from) * PI * sin(angle) / (6 * STEPS));
        }
    }
}

static Scattering brute_force(const Atmosphere *world, Ray ray, double length)
{
    double from;
    double to;
    below(&world->keys, ray, world->keys.top, &from, &to);
    from = fmax(from, 0);
    to = fmin(to, fmin(length, media_ground_distance(physical_media(world->physical), ray)));
    Rgb depth = {0};
    Rgb sum = {0};
    const double low = lowest_on(&world->keys, ray, from, to);
    const double ends[3] = {from, low, to};
    for (int half = 0; half < 2 && to > from; half++) {
        double start = ends[half];
        for (int i = 0; i < 200; i++) {
            double a = mix(ends[half], ends[half + 1], i / 200.0);
            double b = mix(ends[half], ends[half + 1], (i + 1) / 200.0);
            const bool was_lit = sees_sun(world, ray_at(ray, a));
            if (was_lit != sees_sun(world, ray_at(ray, b))) {
                for (int k = 0; k < 50; k++) {
                    const double middle = 0.5 * (a + b);
                    *(sees_sun(world, ray_at(ray, middle)) == was_lit ? &a : &b) = middle;
                }
                add_stretch(world, ray, start, a, &depth, &sum);
                start = a;
            }
        }
        add_stretch(world, ray, start, ends[half + 1], &depth, &sum);
    }
    return (Scattering){.transmittance = fade(depth), .inscatter = sum};
}

static const char *const WORLDS[] = {
    EARTH,
    EARTH ", " MIST,
    EARTH ", 'geometry': 'flat', " MIST,
    EARTH ", 'top': 30000, 'planet_radius': 900000",
    ("'planet_radius': 5000, 'top': 20000, 'rayleigh': {'scattering': 3e-4, 'scale_height': 900},"
     "'mie': {'absorption': 1e-5, 'scattering': 2e-5, 'phase': 'henyey_greenstein', 'g': -0.3}"),
};

/* In turn: anywhere, at the horizon, at twilight, and from space. */
static Ray random_case(Random *random, int kind, double radius, Vec3 *sun, double *length)
{
    *sun = at_elevation(kind == 2 ? random_between(random, -9, 2) : random_between(random, -5, 90));
    Ray ray = {{0, pow(10, random_between(random, -1, 4.7)), 0}, random_direction(random)};
    *length = random_unit(random) < 0.3 ? pow(10, random_between(random, 0, 5.5)) : INFINITY;
    if (kind == 1) {
        ray.dir.y *= 0.02;
    } else if (kind == 3) {
        const double distance = radius + pow(10, random_between(random, 5, 10));
        const double sine = (radius + random_between(random, -0.01 * radius, 40e3)) / distance;
        ray = (Ray){{0, distance - radius, 0}, {sine, -sqrt(1 - sine * sine), 0}};
        *sun = random_direction(random);
        *length = INFINITY;
    }
    ray.dir = vec3_normalize(ray.dir);
    return ray;
}

static void test_first_order_matches_brute_force(void **state)
{
    (void)state;
    Random random = {1};
    for (int i = 0; i < 240; i++) {
        const char *text = WORLDS[i / 4 % COUNT_OF(WORLDS)];
        Atmosphere world = world_with(text, UP, 1e-3);
        Vec3 sun;
        double length;
        const Ray ray = random_case(&random, i % 4, world.keys.planet_radius, &sun, &length);
        atmosphere_release(&world);
        world = world_with(text, sun, 1e-3);
        const Scattering ours = look_among(&world, ray, length, NULL);
        const Scattering slow = brute_force(&world, ray, length);
        /* The brute force is itself good to a few parts in 1e4 at worst. */
        check_rgb(ours.inscatter, slow.inscatter, 1e-12, 1e-3, text, i);
        check_rgb(ours.transmittance, slow.transmittance, 1e-12, 1e-4, text, i);
        atmosphere_release(&world);
    }
}

/* Bruneton's mapping, run forwards from a ray to its texel by bisection, against Simpson's rule. */
static void test_tables_hold_the_transmittance_to_the_top(void **state)
{
    (void)state;
    enum { WIDTH = 33, HEIGHT = 9 };
    const double top = 6420e3;
    const double reach = sqrt(top * top - 6360e3 * 6360e3);
    Atmosphere world = world_with(EARTH, UP, 1e-3);
    for (int layout = 0; layout < 2; layout++) {
        float rgb[HEIGHT][WIDTH][3];
        Error error;
        CHECK_OK(physical_table(world.physical, layout, WIDTH, HEIGHT, &rgb[0][0][0], &error),
                 error);
        const double inset = layout == TABLE_HILLAIRE ? 0.5 : 0;
        for (int i = 0; i < WIDTH * (HEIGHT - 1); i++) {
            const int row = i / WIDTH;
            const double rho = reach * (row + inset) / (HEIGHT - 1 + 2 * inset);
            const double r = hypot(rho, 6360e3);
            const double wanted = (i % WIDTH + inset) / (WIDTH - 1 + 2 * inset);
            double mu = 1;
            double d = 0;
            for (int k = 0; k < 50; k++) {
                d = sqrt(top * top - r * r * (1 - mu * mu)) - r * mu;
                mu += ldexp((d - top + r) / (rho + reach - top + r) > wanted ? 1 : -1, -k);
                mu = fmin(mu, 1);
            }
            const Ray ray = {{0, r - 6360e3, 0}, {sqrt(1 - mu * mu), mu, 0}};
            const double low = lowest_on(&world.keys, ray, 0, d);
            const Rgb depth =
                rgb_add(depth_from(&world.keys, ray, low, 0), depth_from(&world.keys, ray, low, d));
            CHECK_RGB_RELATIVE(rgb_from_floats(rgb[row][i % WIDTH]), fade(depth), 5e-4);
        }
    }
    atmosphere_release(&world);
}

static int random_segments(Random *random, double reach, Segment *segments, int most)
{
    const int count = (int)pow(most, random_unit(random));
    for (int i = 0; i < count; i++) {
        const double start = reach * (i + random_unit(random)) / count;
        const double a = random_unit(random);
        const double b = random_unit(random);
        const double c = random_unit(random);
        const double end = mix(start, reach * (i + 1) / count, pow(random_unit(random), 3));
        segments[i] = (Segment){start, end, a, 2 * (b - a), a - 2 * b + c};
    }
    return count;
}

static void test_quadratic_visibility_weights_the_integrand(void **state)
{
    (void)state;
    Random random = {2};
    Atmosphere world = world_with(FOG, UP, 1e-3);
    for (int trial = 0; trial < 100; trial++) {
        Segment segments[300];
        const Visibility visibility = {segments, random_segments(&random, 900, segments, 300)};
        double expected = 0;
        for (const Segment *s = segments; s < segments + visibility.count; s++) {
            for (int k = 0; k < 1000; k++) {
                const double x = (k + 0.5) / 1000;
                expected += (s->c0 + s->c1 * x + s->c2 * x * x) * (s->end - s->start) / 1000 *
                            0.01 * exp(-0.01 * mix(s->start, s->end, x)) / (4 * PI);
            }
        }
        const Scattering ours = look_among(&world, (Ray){UP, LEVEL}, 900, &visibility);
        CHECK_NEAR(ours.inscatter.r, expected, ours.error.r + 3e-6 * expected);
        CHECK(ours.error.r <= 1.001e-3 * expected);
    }
    atmosphere_release(&world);
}

/* The truth here is a run to 1e-8, which the brute force above vouches for. */
static void test_the_error_estimate_covers_the_error(void **state)
{
    (void)state;
    static const char *const HARSH[] = {
        EARTH ", 'height': {'scattering': [0.02, 0.03, 0.05], 'scale_height': 10}, 'ambient': 0.01",
        "'height': {'scattering': [1e-4, 0, 3], 'scale_height': 2, 'base': 50}",
        "'geometry': 'flat', 'ground': false, 'height': {'scattering': 1e-3, 'scale_height': 30}",
        "'top': 200, 'mie': {'scattering': [1e-6, 1e-3, 1]}",
    };
    enum { TRIALS = 9000 };
    Random random = {3};
    int uncovered = 0;
    for (int i = 0; i < TRIALS; i++) {
        const int which = i / 4 % (COUNT_OF(WORLDS) + COUNT_OF(HARSH));
        const char *text =
            which < COUNT_OF(WORLDS) ? WORLDS[which] : HARSH[which - COUNT_OF(WORLDS)];
        Vec3 sun;
        double length;
        const Ray ray = random_case(&random, i % 4, 6360e3, &sun, &length);
        Segment segments[21];
        const double reach = fmin(length, 2e4);
        const int count = random_segments(&random, reach, segments, 20);
        segments[count] = (Segment){reach, INFINITY, 1, 0, 0};
        const Visibility *visibility = i % 3 ? &(Visibility){segments, count + 1} : NULL;
        Atmosphere world = world_with(text, sun, 1e-3);
        Atmosphere tight = world_with(text, sun, 1e-8);
        const Scattering ours = look_among(&world, ray, length, visibility);
        const Rgb truth = look_among(&tight, ray, length, visibility).inscatter;
        CHECK_THAT(rgb_largest(rgb_add_scaled(ours.error, ours.inscatter, -1e-3)) <= 2e-12,
                   "%s: %d", text, i);
        CHECK(ours.inscatter.r >= 0 && ours.inscatter.g >= 0 && ours.inscatter.b >= 0);
        check_rgb(ours.inscatter, truth, 2e-12, 1e-3, text, i);
        const Rgb off = rgb_abs(rgb_sub(ours.inscatter, truth));
        uncovered += rgb_largest(rgb_sub(off, ours.error)) > 1e-20;
        atmosphere_release(&world);
        atmosphere_release(&tight);
    }
    CHECK_THAT(uncovered <= TRIALS / 200, "%d rays", uncovered);
}

/* The ray of a tile's pixel, where those are `pixel_rad` apart. */
static Ray tile_ray(Vec3 eye, Vec3 aim, double pixel_rad, int i)
{
    Vec3 a;
    Vec3 b;
    vec3_frame(aim, &a, &b);
    const Vec3 row = vec3_add_scaled(aim, b, pixel_rad * ((i >> 4) - 5));
    return (Ray){eye, vec3_normalize(vec3_add_scaled(row, a, pixel_rad * (i % 16 - 4)))};
}

/* Tiles of sky at random, some with shadows near the eye and some on a sharp aureole. */
static void test_sky_rays_that_share_work_keep_the_tolerance(void **state)
{
    (void)state;
    static const char *const SKIES[] = {
        EARTH,
        (EARTH ", 'ambient': 0.01, " MIST),
        AIR ", 'mie': {'scattering': 1e-11, 'scale_height': 1200, 'g': 0.9999}",
        "'geometry': 'flat', " EARTH ", " MIST,
        "'planet_radius': 2e5, " EARTH,
    };
    enum { TRIALS = 400 };
    Random random = {5};
    int shared[2] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        const char *text = SKIES[trial % COUNT_OF(SKIES)];
        const Vec3 sun = at_elevation(90 * pow(random_unit(&random), 3) - 1);
        Atmosphere world = world_with(text, sun, 1e-4);
        Atmosphere tight = world_with(text, sun, 1e-8);
        const Vec3 eye = {0, pow(3e4, random_unit(&random)), 0};
        const Vec3 aside = {2 * random_unit(&random) - 1, pow(random_unit(&random), 2),
                            2 * random_unit(&random) - 1};
        const Vec3 aim = trial % 3 == 0 ? sun : vec3_normalize(aside);
        const double pixel = 1e-4 * pow(50, random_unit(&random));
        const bool has_shadows = trial % 2;
        Ray rays[BATCH];
        double lengths[BATCH];
        Segment segments[BATCH][5];
        Visibility visibility[BATCH];
        for (int i = 0; i < BATCH; i++) {
            rays[i] = tile_ray(eye, aim, pixel, i);
            lengths[i] = media_ground_distance(physical_media(world.physical), rays[i]);
            const double reach = has_shadows * 1e3 * random_unit(&random);
            const int count = has_shadows ? random_segments(&random, reach, segments[i], 4) : 0;
            segments[i][count] = (Segment){reach, INFINITY, 1, 0, 0};
            visibility[i] = (Visibility){segments[i], count + 1};
        }
        Scattering ours[BATCH];
        const PhysicalRays tile = {.count = BATCH,
                                   .rays = rays,
                                   .lengths = lengths,
                                   .visibility = visibility,
                                   .wants_components = true};
        physical_scatter(world.physical, &tile, ours);
        for (int i = 0; i < BATCH; i += 7) {
            const Scattering truth = look_among(&tight, rays[i], INFINITY, &visibility[i]);
            check_rgb(ours[i].inscatter, truth.inscatter, 2e-13, 1e-4, text, trial);
            for (int m = 0; m < MEDIUM_COUNT; m++) {
                check_rgb(ours[i].components[m], truth.components[m], 2e-13, 1e-4, text, trial);
            }
            const Scattering alone = look_among(&world, rays[i], INFINITY, &visibility[i]);
            if (alone.inscatter.r != ours[i].inscatter.r) {
                const Rgb off = rgb_abs(rgb_sub(ours[i].inscatter, truth.inscatter));
                CHECK_THAT(rgb_largest(rgb_sub(off, ours[i].error)) <= 0, "%s: %d", text, trial);
                shared[has_shadows] += i == 0;
            }
        }
        atmosphere_release(&world);
        atmosphere_release(&tight);
    }
    CHECK_THAT(int_min(shared[0], shared[1]) > TRIALS / 8, "%d and %d", shared[0], shared[1]);
}

/* Tiles that see surfaces at mixed distances, the ground, or the sky near the horizon, where the
 * sun sets along a ray. The truth is each ray alone, to 1e-8. */
static void test_rays_that_end_anywhere_share_work_and_keep_the_tolerance(void **state)
{
    (void)state;
    static const char *const AIRS[] = {
        (EARTH ", " MIST),
        EARTH,
        "'geometry': 'flat', " EARTH ", " MIST,
        EARTH ", 'height': {'scattering': [0.02, 0.03, 0.05], 'scale_height': 10}",
        AIR ", 'mie': {'scattering': 1e-5, 'scale_height': 1200, 'g': 0.99}",
        "'planet_radius': 2e5, 'top': 20000, " EARTH,
        "'geometry': 'flat', 'ground': false, 'height': {'scattering': 1e-3, 'scale_height': 30}",
    };
    enum { TRIALS = 1400 };
    Random random = {6};
    int shared[2] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        const char *text = AIRS[trial % COUNT_OF(AIRS)];
        const Vec3 sun = at_elevation(90 * pow(random_unit(&random), 3) - 1);
        Atmosphere world = world_with(text, sun, 1e-3);
        Atmosphere tight = world_with(text, sun, 1e-8);
        const Vec3 eye = {0, pow(5e4, random_unit(&random)), 0};
        Vec3 aim = random_direction(&random);
        aim.y *= pow(random_unit(&random), 3);
        aim = trial % 5 == 0 ? sun : vec3_normalize(aim);
        const double pixel = 1e-4 * pow(30, random_unit(&random));
        const bool has_surfaces = trial % 2;
        const double distance = has_surfaces ? pow(1e5, random_unit(&random)) : INFINITY;
        Ray rays[BATCH];
        double lengths[BATCH];
        Segment segments[BATCH][5];
        Visibility visibility[BATCH];
        for (int i = 0; i < BATCH; i++) {
            rays[i] = tile_ray(eye, aim, pixel, i);
            lengths[i] = fmin(distance * random_between(&random, i % 9 ? 0.9 : 0.01, 1),
                              media_ground_distance(physical_media(world.physical), rays[i]));
            const double reach = (has_surfaces ? lengths[i] : eye.y) * random_unit(&random);
            const int count = random_segments(&random, reach, segments[i], 4);
            segments[i][count] = (Segment){reach, lengths[i], 1, 0, 0};
            visibility[i] = (Visibility){segments[i], count + (!has_surfaces || i % 4)};
        }
        Scattering ours[BATCH];
        const PhysicalRays tile = {
            .count = BATCH, .rays = rays, .lengths = lengths, .visibility = visibility};
        physical_scatter(world.physical, &tile, ours);
        for (int i = trial % 17; i < BATCH; i += 17) {
            const Scattering alone = look_among(&world, rays[i], lengths[i], &visibility[i]);
            if (alone.inscatter.r == ours[i].inscatter.r) {
                continue;
            }
            const Rgb truth = look_among(&tight, rays[i], lengths[i], &visibility[i]).inscatter;
            check_rgb(ours[i].inscatter, truth, 2e-12, 1e-3, text, trial);
            CHECK(rgb_largest(rgb_add_scaled(ours[i].error, ours[i].inscatter, -1e-3)) <= 2e-12);
            const Rgb off = rgb_abs(rgb_sub(ours[i].inscatter, truth));
            CHECK_THAT(rgb_largest(rgb_sub(off, ours[i].error)) <= 1e-20, "%s: %d", text, trial);
            shared[has_surfaces] += i < 17;
        }
        atmosphere_release(&world);
        atmosphere_release(&tight);
    }
    CHECK_THAT(int_min(shared[0], shared[1]) > TRIALS / 8, "%d and %d", shared[0], shared[1]);
}

/* Low fog bends the sky sharply at the horizon. Over a sweep of its density, the last terms of a
 * tile's polynomial pass through zero while its error does not. */
static void test_shared_work_follows_fog_on_the_horizon(void **state)
{
    (void)state;
    Ray rays[BATCH];
    double lengths[BATCH];
    for (int i = 0; i < BATCH; i++) {
        const double turn = 0.64 - 1.5e-3 * (i % 16);
        const Vec3 dir = {cos(turn), 1.534e-3 * ((i >> 4) + 0.5), sin(turn)};
        rays[i] = (Ray){{0, 0, 0}, vec3_normalize(dir)};
        lengths[i] = INFINITY;
    }
    for (int trial = 0; trial < 300; trial++) {
        char text[200];
        snprintf(text, sizeof text,
                 EARTH ", 'ambient': 0.0757, 'height': {'scattering': %g, 'scale_height': 53,"
                       "'phase': 'henyey_greenstein', 'g': 0.5}",
                 2e-5 + 1e-6 * trial);
        Atmosphere world = world_with(text, at_elevation(2.05), 1e-3);
        Atmosphere tight = world_with(text, at_elevation(2.05), 1e-8);
        Scattering ours[BATCH];
        physical_scatter(world.physical,
                         &(PhysicalRays){.count = BATCH, .rays = rays, .lengths = lengths}, ours);
        for (int i = 16; i < 48; i += 15) {
            const Rgb truth = look_among(&tight, rays[i], INFINITY, NULL).inscatter;
            check_rgb(ours[i].inscatter, truth, 0, 1e-3, text, trial);
        }
        atmosphere_release(&world);
        atmosphere_release(&tight);
    }
}

/* Looking up from 12 scale heights, the fog's light is its optical depth over 4π. The air's is
 * a million times that, and dims it by under 3e-5. */
static void test_a_faint_medium_meets_the_tolerance_by_itself(void **state)
{
    (void)state;
    Atmosphere world = world_with("'geometry': 'flat', 'sun_attenuation': false, " AIR
                                  ", 'height': {'scattering': 0.01, 'scale_height': 2}",
                                  UP, 1e-3);
    const Ray ray = {{0, 24, 0}, UP};
    const Visibility shaft = {&(Segment){20, 40, 1, 0, 0}, 1};
    const double expected = 0.01 * 2 * exp(-12.0) / (4 * PI);
    for (int i = 0; i < 2; i++) {
        const Scattering seen = look_among(&world, ray, INFINITY, i ? &shaft : NULL);
        CHECK_RELATIVE(seen.components[MEDIUM_HEIGHT].r, expected, 1e-3);
    }
    atmosphere_release(&world);
}

static void test_a_ray_does_not_depend_on_its_batch(void **state)
{
    (void)state;
    Random random = {4};
    Atmosphere world = world_with(EARTH ", 'orders': 2, " MIST, at_elevation(1), 0.2);
    Ray rays[BATCH - 3];
    double lengths[COUNT_OF(rays)];
    Scattering together[COUNT_OF(rays)];
    for (int i = 0; i < COUNT_OF(rays); i++) {
        rays[i] = random_case(&random, i % 4, 6360e3, &(Vec3){0}, &lengths[i]);
        lengths[i] =
            fmin(lengths[i], media_ground_distance(physical_media(world.physical), rays[i]));
    }
    const PhysicalRays batch = {.count = COUNT_OF(rays), .rays = rays, .lengths = lengths};
    physical_scatter(world.physical, &batch, together);
    for (int i = 0; i < COUNT_OF(rays); i++) {
        const Scattering alone = look_among(&world, rays[i], lengths[i], NULL);
        CHECK_RGB_NEAR(alone.inscatter, together[i].inscatter, 0);
        CHECK_RGB_NEAR(alone.transmittance, together[i].transmittance, 0);
    }
    atmosphere_release(&world);
}

static void test_keys_that_would_mislead_are_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"'ground': false", "flat"},
        {"'top': 0", "above the ground"},
        {"'mie': {'g': 1}", "mie.g is 1"},
        {"'orders': 'many'", "must be \"all\""},
        {"'ozone': {'scattering': 1}", "unknown key"},
        {"'height': {'base': 2000, 'scale_height': 10}", "200 scale heights"},
    };
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        Atmosphere world;
        Error error;
        CHECK(!world_read(&world, CASES[i][0], &error));
        CHECK_CONTAINS(error.message, CASES[i][1]);
        atmosphere_release(&world);
    }
    Atmosphere world =
        world_with("'height': {'scattering': 0.01}, 'sun_attenuation': true", UP, 1e-3);
    atmosphere_release(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_air_at_the_zenith_and_the_horizon),
        cmocka_unit_test(test_a_near_wall_is_smooth_across_the_horizon),
        cmocka_unit_test(test_the_planet_shadows_the_twilight_sky),
        cmocka_unit_test(test_every_centimetre_up_clears_the_zenith),
        cmocka_unit_test(test_phase_functions_at_the_sun),
        cmocka_unit_test(test_height_fog_has_no_seam_at_level),
        cmocka_unit_test(test_fog_is_lit_only_where_the_sun_is_seen),
        cmocka_unit_test(test_ambient_light_fills_thick_fog),
        cmocka_unit_test(test_no_media_change_nothing),
        cmocka_unit_test(test_the_ground_bounds_rays_and_eyes),
        cmocka_unit_test(test_first_order_matches_brute_force),
        cmocka_unit_test(test_tables_hold_the_transmittance_to_the_top),
        cmocka_unit_test(test_quadratic_visibility_weights_the_integrand),
        cmocka_unit_test(test_the_error_estimate_covers_the_error),
        cmocka_unit_test(test_sky_rays_that_share_work_keep_the_tolerance),
        cmocka_unit_test(test_rays_that_end_anywhere_share_work_and_keep_the_tolerance),
        cmocka_unit_test(test_shared_work_follows_fog_on_the_horizon),
        cmocka_unit_test(test_a_faint_medium_meets_the_tolerance_by_itself),
        cmocka_unit_test(test_a_ray_does_not_depend_on_its_batch),
        cmocka_unit_test(test_keys_that_would_mislead_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
