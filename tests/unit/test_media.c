#include "check.h"

#include "medium/turns.h"

#include <stdlib.h>

static const PhaseDef PHASES[] = {
    {.kind = PHASE_ISOTROPIC},
    {.kind = PHASE_RAYLEIGH},
    {.kind = PHASE_HENYEY_GREENSTEIN, .g = -0.4},
    {.kind = PHASE_CORNETTE_SHANKS, .g = 0.8},
    {.kind = PHASE_TWO_LOBE, .g = 0.9, .second_g = -0.5, .second_share = 0.3},
    {.kind = PHASE_DROPLETS, .diameter_um = 20.0},
    {.kind = PHASE_TABLE},
};

/* 2π·∫ p dc over the angles below `angle`, by midpoints that crowd towards 0. */
static double share_within(const Phase *phase, double angle)
{
    enum { STEPS = 20000 };
    double sum = 0.0;
    for (int i = 0; i < STEPS; i++) {
        const double x = (i + 0.5) / STEPS;
        sum += phase_evaluate(phase, cos(angle * x * x)) * sin(angle * x * x) * 2.0 * angle * x /
               STEPS;
    }
    return 2.0 * PI * sum;
}

static void test_phase_functions_sum_to_1_and_are_drawn_as_they_say(void **state)
{
    (void)state;
    enum { DRAWS = 40000 };
    static const double ANGLES[] = {0.01, 0.1, 0.5, 1.0, 2.0, 2.8};
    Error error;
    PhaseTable *table = phase_table_of_values((double[]){0, 10, 60, 90, 180},
                                              (double[]){50, 9, 0, 0, 2}, 5, &error);
    CHECK_OK(table, error);
    for (size_t k = 0; k < sizeof PHASES / sizeof *PHASES; k++) {
        PhaseDef def = PHASES[k];
        def.table = table;
        const Phase phase = phase_make(&def);
        CHECK_NEAR(share_within(&phase, PI), 1.0, 1e-6);
        for (int a = 0; a < 6; a++) {
            int within = 0;
            for (int i = 0; i < DRAWS; i++) {
                within += phase_sample(&phase, (i + 0.5) / DRAWS) > cos(ANGLES[a]);
            }
            /* Four standard errors of a share of ½. */
            CHECK_NEAR((double)within / DRAWS, share_within(&phase, ANGLES[a]), 0.01);
        }
    }
    free(table);
}

/* Vector and scalar maths differ in the last bit, which must not send a path elsewhere. */
static void test_a_drawn_cosine_does_not_hang_on_the_last_bit(void **state)
{
    (void)state;
    const Phase phase = phase_make(&(PhaseDef){.kind = PHASE_CORNETTE_SHANKS, .g = 0.3});
    Random random = {7};
    for (int i = 0; i < 1000; i++) {
        const double u = random_unit(&random);
        CHECK_NEAR(phase_sample(&phase, nextafter(u, 1.0)), phase_sample(&phase, u), 1e-12);
    }
}

static void test_droplets_follow_the_published_fit(void **state)
{
    (void)state;
    /* Jendersie and d'Eon's formulas, worked out apart from this code, at 0°, 10°, 90° and 180°. */
    const Phase phase = phase_make(&(PhaseDef){.kind = PHASE_DROPLETS, .diameter_um = 10.0});
    CHECK_RELATIVE(phase_evaluate(&phase, 1.0), 586.85974, 1e-6);
    CHECK_RELATIVE(phase_evaluate(&phase, cos(10.0 * RAD_PER_DEG)), 0.64900934, 1e-6);
    CHECK_RELATIVE(phase_evaluate(&phase, 0.0), 0.0017256316, 1e-6);
    CHECK_RELATIVE(phase_evaluate(&phase, -1.0), 0.012714971, 1e-6);
}

static void test_legendre_moments_give_their_function(void **state)
{
    (void)state;
    /* Henyey-Greenstein's moments are the powers of g. */
    double moments[40];
    for (int l = 0; l < COUNT_OF(moments); l++) {
        moments[l] = pow(0.6, l);
    }
    Error error;
    PhaseTable *table = phase_table_of_moments(moments, COUNT_OF(moments), &error);
    CHECK_OK(table, error);
    for (int i = -20; i <= 20; i++) {
        CHECK_RELATIVE(phase_table_evaluate(table, i / 20.0),
                       0.64 / (4.0 * PI * pow(1.36 - 0.06 * i, 1.5)), 1e-5);
    }
    free(table);
    CHECK(!phase_table_of_moments(moments, 2, &error));
    CHECK_CONTAINS(error.message, "negative");
}

/* Where nothing absorbs, what scatters and what arrives sum to 1, and what arrives is the
 * transmittance, which the closed forms give by another road. */
static void check_flights(const Media *media, Ray ray, double length, double end_worth)
{
    enum { ROUNDS = 200 };
    FlightDef defs[BATCH];
    Random streams[BATCH];
    Flight flights[BATCH];
    Rgb scattered = {0};
    Rgb arrived = {0};
    Random random = {1};
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < BATCH; i++) {
            streams[i].state = random_bits(&random);
            defs[i] =
                (FlightDef){ray, length, {1, 1, 1}, (i + random_unit(&random)) / BATCH, end_worth};
        }
        media_fly(media, defs, streams, BATCH, flights);
        for (int i = 0; i < BATCH; i++) {
            const Rgb weight = rgb_scale(flights[i].weight, 1.0 / (ROUNDS * BATCH));
            if (flights[i].scatters) {
                scattered =
                    rgb_add(scattered, rgb_mul(weight, medium_scattering(&flights[i].point)));
            } else {
                arrived = rgb_add(arrived, weight);
            }
        }
    }
    Rgb expected;
    media_transmittance(media, &ray, &length, 1, &expected);
    for (int c = 0; c < 3; c++) {
        /* About four standard errors. */
        CHECK_NEAR(rgb_at(scattered, c), 1.0 - rgb_at(expected, c), 0.015);
        CHECK_NEAR(rgb_at(arrived, c), end_worth > 0.0 ? rgb_at(expected, c) : 0.0, 0.015);
    }
}

static void test_free_flights_follow_the_transmittance(void **state)
{
    (void)state;
    for (int is_flat = 0; is_flat < 2; is_flat++) {
        const MediaDef def = {
            .is_flat = is_flat,
            .has_ground = true,
            .radius_m = 6.36e6,
            .top_m = 6e4,
            .layers = {{.scatterer = {.scattering = {5.8e-6, 13.6e-6, 33.1e-6}},
                        .scale_height_m = 8000.0},
                       {.scatterer = {.scattering = {4e-6, 4e-6, 4e-6}}, .scale_height_m = 1200.0},
                       {.scatterer = {.scattering = {1e-3, 1e-3, 2e-3}}, .scale_height_m = 50.0}},
        };
        Error error;
        Media *media = media_create(&def, &error);
        CHECK_OK(media, error);
        for (int k = 0; k < 3; k++) {
            check_flights(media, (Ray){{0, 2, 0}, {0, 1, 0}}, INFINITY, 0.5 * k);
            check_flights(media, (Ray){{0, 9e3, 0}, {1, 0, 0}}, 5e5, 0.5 * k);
            check_flights(media, (Ray){{0, 8e4, 0}, {0.6, -0.8, 0}}, 9.99e4, 0.5 * k);
        }
        media_destroy(media);
    }
}

/* The estimates that paths take have the exact values as their means. */
static void check_estimates(const Media *media, Vec3 point)
{
    enum { ROUNDS = 200 };
    Ray rays[BATCH];
    double lengths[BATCH];
    Random streams[BATCH];
    for (int i = 0; i < BATCH; i++) {
        rays[i] = (Ray){point, media_def(media)->sun_direction};
        lengths[i] = INFINITY;
        streams[i].state = random_seed(7, i);
    }
    Rgb exact;
    Rgb means[2] = {0};
    media_sunlight(media, &point, 1, &exact);
    for (int round = 0; round < ROUNDS; round++) {
        Rgb found[2][BATCH];
        media_estimate_sunlight(media, rays, streams, BATCH, found[0]);
        media_estimate_transmittance(media, rays, lengths, streams, BATCH, found[1]);
        for (int i = 0; i < 2 * BATCH; i++) {
            means[i % 2] =
                rgb_add_scaled(means[i % 2], found[i % 2][i / 2], 1.0 / (ROUNDS * BATCH));
        }
    }
    /* About four standard errors of the noisier. */
    CHECK_RGB_RELATIVE(means[0], exact, 0.03);
    CHECK_RGB_RELATIVE(means[1], exact, 0.03);
}

static void test_flights_and_estimates_in_volumes_are_unbiased(void **state)
{
    (void)state;
    Arena arena = {0};
    Error error;
    Random random = {3};
    float values[12 * 12 * 12];
    for (int i = 0; i < COUNT_OF(values); i++) {
        values[i] = (float)max2(random_between(&random, -1.0, 2.0), 0.0);
    }
    VolumeDef volumes[8] = {{
        .scatterer.scattering = {0.2, 0.3, 0.4},
        .shape = DENSITY_GRID,
        .world_from_local = mat4_compose((Vec3){-5, 0, -5}, (Quat){0, 0.2, 0, 1}, vec3_splat(1.0)),
        .grid = grid_of_values((int[]){12, 12, 12}, values, (bool[3]){0}, &arena, &error),
        .local_from_index = mat4_identity(),
    }};
    /* More overlap than a point has parts. */
    for (int v = 1; v < COUNT_OF(volumes); v++) {
        volumes[v] = (VolumeDef){
            .scatterer.scattering = {0.01 * v, 0.03, 0.08 - 0.01 * v},
            .shape = v % 2 ? DENSITY_BOX : DENSITY_SPHERE,
            .world_from_local =
                mat4_compose((Vec3){0.3 * v, 4, 0}, (Quat){0, 0, 0, 1}, vec3_splat(1.0)),
            .half_size = vec3_splat(4.0),
            .edge_fade = 0.3 * (v % 3),
            .edge_distance = 3.0,
            .height_falloff_per_m = 0.2 * (v % 4),
        };
    }
    for (int has_fog = 0; has_fog < 2; has_fog++) {
        const MediaDef def = {
            .is_flat = true,
            .top_m = 6.0,
            .layers = {{.scatterer = {.scattering = {0.05 * has_fog, 0.02 * has_fog, 0.0}},
                        .scale_height_m = 5.0}},
            .volumes = volumes,
            .volume_count = COUNT_OF(volumes),
            .sun_direction = {0.36, 0.8, 0.48},
            .dims_sun = true,
        };
        Media *media = media_create(&def, &error);
        CHECK_OK(media, error);
        for (int k = 0; k < 3; k++) {
            check_flights(media, (Ray){{-1, 9, 0.5}, {0.6, -0.8, 0}}, 5.0 + k, 0.5 * k);
            check_estimates(media, (Vec3){0.3 - k, 7.7 - 3 * k, -2.1});
        }
        media_destroy(media);
    }
    arena_release(&arena);
}

/* The mean cosines are 0, g and, for two lobes, their shares of theirs. */
static void check_turns_taken_together(double guidance)
{
    enum { ROUNDS = 4000, COUNT = MOST_TURNS_AT_ONCE - 3 };
    const MediaDef def = {
        .is_flat = true,
        .top_m = 10.0,
        .sun_direction = {0, 1, 0},
        .layers = {{{.scattering = {1, 2, 4}, .phase = PHASES[1]}, .scale_height_m = INFINITY},
                   {{.scattering = {2, 1, 0}, .phase = PHASES[2]}, .scale_height_m = INFINITY},
                   {{.scattering = {1, 1, 1}, .phase = PHASES[4]}, .scale_height_m = INFINITY}}};
    Error error;
    Media *media = media_create(&def, &error);
    CHECK_OK(media, error);
    const Scatterer layers[3] = {{.number = 0}, {.number = 1}, {.number = 2}};
    const MediumPoint point = {3, {{&layers[0], 1.0}, {&layers[1], 0.5}, {&layers[2], 2.0}}};
    const Vec3 ahead = {2.0 / 7, -3.0 / 7, 6.0 / 7};
    double red = 0.0;
    Vec3 flux = {0};
    for (int round = 0; round < ROUNDS; round++) {
        MediumTurns turns;
        medium_turns_begin(&turns, media, 0.0);
        for (int i = 0; i < COUNT; i++) {
            medium_turns_add(&turns, &point, ahead, (Rgb){1.0, 0.5, 0.25},
                             (round + (i + 0.5) / COUNT) / ROUNDS,
                             fmod(0.618033988749895 * (round * COUNT + i), 1.0), ahead);
            medium_turns_guide(&turns, guidance, (Vec3){0.6, 0.8, 0.0});
        }
        media_turn(media, &turns);
        for (int i = 0; i < COUNT; i++) {
            const Vec3 dir = {turns.dir[0][i], turns.dir[1][i], turns.dir[2][i]};
            const double weight = turns.throughput[0][i] / (ROUNDS * COUNT);
            CHECK_NEAR(vec3_length(dir), 1.0, 1e-14);
            red += weight;
            flux = vec3_add_scaled(flux, dir, weight);
        }
        /* Straight on, Rayleigh's is 1.5/4π and Henyey-Greenstein's (1 + g)/(4π(1 − g)²). */
        CHECK_RELATIVE(4.0 * PI * turns.lit[0][round % COUNT],
                       1.5 + 0.6 / 1.96 + 2.0 * (0.7 * 190.0 + 0.3 * 0.5 / 2.25), 1e-6);
    }
    CHECK_RELATIVE(red, 4.0, 1e-3);
    const double along = -0.4 + 2.0 * (0.7 * 0.9 - 0.3 * 0.5);
    CHECK_NEAR(vec3_dot(flux, ahead), along, 1e-3);
    CHECK_NEAR(vec3_length(vec3_add_scaled(flux, ahead, -along)), 0.0, 1e-3);
    media_destroy(media);
}

static void test_turns_taken_together_keep_the_light_and_the_mean_cosine(void **state)
{
    (void)state;
    check_turns_taken_together(0.0);
}

static void test_guided_turns_keep_them_too(void **state)
{
    (void)state;
    check_turns_taken_together(1.0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_phase_functions_sum_to_1_and_are_drawn_as_they_say),
        cmocka_unit_test(test_a_drawn_cosine_does_not_hang_on_the_last_bit),
        cmocka_unit_test(test_droplets_follow_the_published_fit),
        cmocka_unit_test(test_legendre_moments_give_their_function),
        cmocka_unit_test(test_free_flights_follow_the_transmittance),
        cmocka_unit_test(test_flights_and_estimates_in_volumes_are_unbiased),
        cmocka_unit_test(test_turns_taken_together_keep_the_light_and_the_mean_cosine),
        cmocka_unit_test(test_guided_turns_keep_them_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
