#include "check.h"
#include "staging.h"

#include "numeric/simd.h"
#include "shadow/cast.h"
#include "shadow/occlusion.h"

/* The lit fraction of one ray among `objects`. */
static double lit_fraction(const char *objects, Vec3 sun, Ray ray, double length)
{
    Staging staging;
    Casters casters;
    Error error;
    staging_open(&staging, "{'objects': [%s]}", objects);
    CHECK_OK(casters_build(&casters, &staging.world, vec3_normalize(sun), &error), error);
    const Occlusion traced = {
        .method = OCCLUSION_TRACED, .casters = &casters, .roles = ROLE_CASTER};
    SegmentBuffer buffer = {0};
    Visibility visibility;
    ray.dir = vec3_normalize(ray.dir);
    CHECK(occlusion_along(&traced, &ray, &length, &(bool){false}, 1, &buffer, &visibility));
    const double lit = visibility_fraction(visibility, length, false);
    free(buffer.segments);
    casters_release(&casters);
    staging_close(&staging);
    return lit;
}

static const Ray ALONG_X = {{0, 0, 0}, {1, 0, 0}};
static const char BOX[] = "{'shape': 'box', 'position': [50, 10, 0], 'size': [8, 4, 6]}";
static const char SPHERE[] = "{'shape': 'sphere', 'position': [50, 10, 3], 'radius': 5}";

static void test_a_box_darkens_its_outline(void **state)
{
    (void)state;
    CHECK_NEAR(lit_fraction(BOX, vec3(0, 1, 0), ALONG_X, 100), 0.92, 1e-12);
    /* At 45° its height adds to its width. */
    CHECK_NEAR(lit_fraction(BOX, vec3(1, 1, 0), ALONG_X, 100), 0.88, 1e-12);
    CHECK_NEAR(lit_fraction(BOX, vec3(0, 1, 0), ALONG_X, 50), 46.0 / 50, 1e-12);
    CHECK_NEAR(lit_fraction(BOX, vec3(0, -1, 0), ALONG_X, 100), 1.0, 0.0);
    CHECK_NEAR(lit_fraction("{'shape': 'box', 'position': [50, 10, 0], 'casts_shadow': false}",
                            vec3(0, 1, 0), ALONG_X, 100),
               1.0, 0.0);
}

static void test_a_sphere_darkens_the_chord_of_its_cylinder(void **state)
{
    (void)state;
    /* 3 m off the axis of a cylinder of radius 5, the chord is 8 m. */
    CHECK_NEAR(lit_fraction(SPHERE, vec3(0, 1, 0), ALONG_X, 100), 0.92, 1e-12);
    CHECK_NEAR(lit_fraction(SPHERE, vec3(1, 1, 0), ALONG_X, 100), 1.0 - 0.08 * sqrt(2.0), 1e-12);
    CHECK_NEAR(lit_fraction(SPHERE, vec3(0, -1, 0), ALONG_X, 100), 1.0, 0.0);
    CHECK_NEAR(lit_fraction(
                   "{'shape': 'sphere', 'position': [50, 10, 3], 'radius': 5, 'scale': [2, 1, 1]}",
                   vec3(0, 1, 0), ALONG_X, 100),
               0.84, 1e-12);
}

static void test_a_thin_pole_far_away_is_never_missed(void **state)
{
    (void)state;
    Random random = {4};
    for (int i = 0; i < 20; i++) {
        char pole[200];
        snprintf(pole, sizeof pole,
                 "{'shape': 'box', 'position': [%.17g, 0, -7], 'size': [0.01, 20, 0.01]}",
                 random_between(&random, 1000, 1001));
        CHECK_NEAR(lit_fraction(pole, vec3(0, 0.3, -1), ALONG_X, 2000), 1.0 - 0.01 / 2000, 1e-13);
    }
}

static void test_the_sun_may_lie_along_the_ray_or_behind_it(void **state)
{
    (void)state;
    const char *const blockers[] = {"{'shape': 'box', 'position': [50, 0, 0], 'size': [8, 4, 6]}",
                                    "{'shape': 'sphere', 'position': [50, 0, 0], 'radius': 4}"};
    const char *const overhead[] = {"{'shape': 'box', 'position': [0, 50, 0], 'size': [6, 8, 6]}",
                                    "{'shape': 'sphere', 'position': [0, 50, 0], 'radius': 4}"};
    const Ray up = {{0, 0, 0}, {0, 1, 0}};
    for (int i = 0; i < 2; i++) {
        /* The ray runs through the middle of the blocker, along a diagonal of the box's faces. */
        CHECK_NEAR(lit_fraction(blockers[i], vec3(1, 0, 0), ALONG_X, 100), 0.46, 1e-12);
        CHECK_NEAR(lit_fraction(blockers[i], vec3(1, 0, 0), ALONG_X, 40), 0.0, 0.0);
        CHECK_NEAR(lit_fraction(blockers[i], vec3(-1, 0, 0), ALONG_X, 200), 0.23, 1e-12);
        CHECK_NEAR(lit_fraction(blockers[i], vec3(-1, 0, 0), ALONG_X, 46), 1.0, 1e-12);
        CHECK_NEAR(lit_fraction(blockers[i], vec3(1, 1e-9, 0), ALONG_X, 100), 0.46, 1e-8);
        CHECK_NEAR(lit_fraction(overhead[i], vec3(0, 1, 0), up, 100), 0.46, 1e-12);
        CHECK_NEAR(lit_fraction(overhead[i], vec3(0, 1, 0), (Ray){{9, 0, 0}, {0, 1, 0}}, 100), 1.0,
                   0.0);
    }
}

typedef struct {
    Ray rays[BATCH];
    double lengths[BATCH];
    bool is_sky[BATCH];
    Visibility results[BATCH];
    SegmentBuffer buffer;
} Rays;

static void trace_all(const Staging *staging, Vec3 sun, Rays *rays)
{
    Casters casters;
    Error error;
    CHECK_OK(casters_build(&casters, &staging->world, sun, &error), error);
    const Occlusion traced = {
        .method = OCCLUSION_TRACED, .casters = &casters, .roles = ROLE_CASTER};
    CHECK(occlusion_along(&traced, rays->rays, rays->lengths, rays->is_sky, BATCH, &rays->buffer,
                          rays->results));
    casters_release(&casters);
}

static void test_no_light_enters_a_closed_box(void **state)
{
    (void)state;
    Random random = {5};
    Rays rays = {0};
    const double thicknesses[] = {0.0, 1e-6, 0.01, 3.0};
    for (int round = 0; round < 24; round++) {
        const double outer = 2.0 * thicknesses[round % 4];
        const Vec3 turn = round < 8 ? vec3_splat(0.0) : random_point(&random, 180.0);
        Staging staging;
        staging_open(&staging,
                     "{'objects': [{'shape': 'box', 'size': [10, 8, 6], 'segments': %d, "
                     "'rotation_deg': [%g, %g, %g]},"
                     "{'shape': 'box', 'size': [%.9g, %.9g, %.9g], 'rotation_deg': [%g, %g, %g]}]}",
                     1 + round % 3, turn.x, turn.y, turn.z, 10 + outer, 8 + outer, 6 + outer,
                     turn.x, turn.y, turn.z);
        Hit hits[BATCH];
        for (int i = 0; i < BATCH; i++) {
            /* From the centre, whole-number directions meet edges and corners exactly. */
            const Vec3 lattice = vec3(5 * (i % 3 - 1), 4 * (i / 3 % 3 - 1), 3 * (i / 9 % 3 - 1));
            const bool is_lattice = i < 27 && i != 13;
            rays.rays[i] = is_lattice
                               ? (Ray){vec3_splat(0.0), vec3_normalize(lattice)}
                               : (Ray){random_point(&random, 1.5), random_direction(&random)};
        }
        tracer_intersect(staging.tracer, ROLE_ANY, rays.rays, NULL, NULL, BATCH, hits);
        for (int i = 0; i < BATCH; i++) {
            CHECK(isfinite(hits[i].distance));
            rays.lengths[i] = hits[i].distance;
        }
        trace_all(&staging,
                  round < 4   ? vec3(0, 1, 0)
                  : round < 8 ? vec3_normalize(vec3(5, 4, 3))
                              : random_direction(&random),
                  &rays);
        for (int i = 0; i < BATCH; i++) {
            CHECK_NEAR(visibility_fraction(rays.results[i], rays.lengths[i], false), 0.0, 0.0);
        }
        staging_close(&staging);
    }
    free(rays.buffer.segments);
}

static const char CLUTTER[] =
    "{'materials': {'leaf': {'pattern': {'type': 'cloud', 'seed': 3}, 'alpha_cutoff': 0.4}},"
    "'objects': [{'shape': 'terrain', 'size': [60, 12, 60], 'position': [0, -14, 0], 'noise': "
    "{'resolution': 40}},"
    "{'shape': 'sphere', 'position': [4, 6, -3], 'radius': 3, 'scale': [1, 2, 0.5], "
    "'rotation_deg': [20, 0, 40]},"
    "{'shape': 'box', 'position': [-6, 5, 4], 'size': [3, 4, 9], 'rotation_deg': [10, 50, 0]},"
    "{'shape': 'quad', 'position': [0, 9, 6], 'size': [25, 20], 'rotation_deg': [15, 20, 0], "
    "'material': 'leaf'},"
    "{'shape': 'quad', 'position': [8, 3, -9], 'size': [15, 20], 'rotation_deg': [70, 0, 0], "
    "'material': 'leaf', 'segments': 3}]}";

/* Shadow rays through Embree are another method altogether. */
static void test_segments_agree_with_shadow_rays(void **state)
{
    (void)state;
    Random random = {6};
    Staging staging;
    staging_open(&staging, "%s", CLUTTER);
    Rays rays = {0};
    int dark = 0;
    int differing = 0;
    const int rounds = 8 * 30;
    for (int round = 0; round < 8; round++) {
        const Vec3 sun = vec3_normalize(vec3_add(random_direction(&random), vec3(0, 0.8, 0)));
        for (int i = 0; i < BATCH; i++) {
            rays.rays[i] = (Ray){random_point(&random, 12.0), random_direction(&random)};
            rays.lengths[i] = i % 8 ? 30.0 : INFINITY;
        }
        trace_all(&staging, sun, &rays);
        for (int k = 0; k < rounds / 8; k++) {
            Ray feelers[BATCH];
            bool is_occluded[BATCH];
            const double t = random_between(&random, 0.0, 30.0);
            for (int i = 0; i < BATCH; i++) {
                feelers[i] = (Ray){ray_at(rays.rays[i], t), sun};
            }
            tracer_occluded(staging.tracer, ROLE_CASTER, feelers, NULL, BATCH, is_occluded);
            for (int i = 0; i < BATCH; i++) {
                bool is_lit = false;
                for (int s = 0; s < rays.results[i].count; s++) {
                    is_lit = is_lit || (t >= rays.results[i].segments[s].start &&
                                        t < rays.results[i].segments[s].end);
                }
                dark += is_occluded[i];
                differing += is_lit == is_occluded[i];
            }
        }
    }
    CHECK(dark > rounds * BATCH / 10 && dark < rounds * BATCH * 9 / 10);
    CHECK_THAT(differing == 0, "%d points differ", differing);
    free(rays.buffer.segments);
    staging_close(&staging);
}

/* Rough ground, a closed box, a masked sheet, and two sheets with a slit of 5 cm between them. */
static const char FINE_MESHES[] =
    "{'materials': {'leaf': {'pattern': {'type': 'cloud', 'seed': 3}, 'alpha_cutoff': 0.4}},"
    "'objects': [{'shape': 'terrain', 'size': [60, 20, 60], 'position': [0, -22, 0], 'noise': "
    "{'resolution': 120, 'octaves': 8, 'gain': 0.6}},"
    "{'shape': 'box', 'position': [-12, 5, 4], 'size': [6, 8, 9], 'segments': 30},"
    "{'shape': 'quad', 'position': [0, 12, -15], 'size': [25, 20], 'segments': 40, 'material': "
    "'leaf'},"
    "{'shape': 'quad', 'position': [5, 9, 10], 'size': [10, 20], 'segments': 40},"
    "{'shape': 'quad', 'position': [15.05, 9, 10], 'size': [10, 20], 'segments': 40}]}";

static void test_the_core_is_most_of_the_shadow_and_nothing_else(void **state)
{
    (void)state;
    Random random = {8};
    Staging staging;
    staging_open(&staging, "%s", FINE_MESHES);
    int dark = 0, certain = 0;
    for (int round = 0; round < 12; round++) {
        const Vec3 low = {cos(round), 0.002 + 0.02 * round * round, sin(round)};
        const Vec3 sun = round == 11 ? vec3(0, 1, 0) : vec3_normalize(low);
        Casters casters;
        Error error;
        CHECK_OK(casters_build(&casters, &staging.world, sun, &error), error);
        for (int k = 0; k < 100; k++) {
            Ray feelers[BATCH];
            bool is_occluded[BATCH];
            for (int i = 0; i < BATCH; i++) {
                const Vec3 slit = {10.025, 9, random_between(&random, 0.0, 20.0)};
                feelers[i] = (Ray){
                    i % 8 ? random_point(&random, 32.0) : vec3_add_scaled(slit, sun, -8.0), sun};
            }
            tracer_occluded(staging.tracer, ROLE_CASTER, feelers, NULL, BATCH, is_occluded);
            for (int i = 0; i < BATCH; i++) {
                const Vec3 p = mat4_point(&casters.core.texel_from_world, feelers[i].origin);
                const bool is_certain =
                    p.z > depth_map_at(&casters.core.map, int_floor(p.x), int_floor(p.y));
                CHECK(is_occluded[i] || !is_certain);
                dark += is_occluded[i];
                certain += is_certain;
            }
        }
        casters_release(&casters);
    }
    CHECK_THAT(certain > dark / 2, "%d of %d", certain, dark);
    staging_close(&staging);
}

static void test_the_core_changes_no_lit_fraction(void **state)
{
    (void)state;
    Random random = {9};
    Staging staging;
    staging_open(&staging, "%s", FINE_MESHES);
    Casters casters[2];
    Error error;
    CHECK_OK(casters_build(&casters[0], &staging.world, vec3_normalize(vec3(1, 0.3, 0.4)), &error),
             error);
    casters[1] = casters[0];
    casters[1].core = (ShadowCore){0};
    for (int round = 0; round < 40; round++) {
        Rays rays = {0};
        const Ray lead = {random_point(&random, 25.0),
                          round ? random_direction(&random) : vec3_scale(casters[0].sun, -1.0)};
        for (int i = 0; i < BATCH; i++) {
            rays.rays[i] =
                (Ray){lead.origin, vec3_normalize(vec3_add(lead.dir, random_point(&random, 0.01)))};
            rays.lengths[i] = random_between(&random, 0.0, i % 16 ? 60.0 : 5000.0);
        }
        double fractions[2][BATCH];
        for (int k = 0; k < 2; k++) {
            const Occlusion traced = {
                .method = OCCLUSION_TRACED, .casters = &casters[k], .roles = ROLE_CASTER};
            CHECK(occlusion_fractions(&traced, rays.rays, rays.lengths, rays.is_sky, BATCH,
                                      fractions[k]));
        }
        for (int i = 0; i < BATCH; i++) {
            CHECK_NEAR(fractions[0][i], fractions[1][i], 1e-9);
        }
    }
    casters_release(&casters[0]);
    staging_close(&staging);
}

static void test_a_cast_map_holds_what_a_ray_a_texel_finds(void **state)
{
    (void)state;
    enum { WIDTH = 150, HEIGHT = 97 };
    Staging staging;
    staging_open(&staging, "%s", CLUTTER);
    const Mat4 turn = mat4_from_degrees(vec3(-55, 31, 8));
    const Mat4 stretch =
        mat4_compose(vec3(0.5 * WIDTH, 0.5 * HEIGHT, 100), (Quat){0, 0, 0, 1}, vec3(2.5, 1.7, 1));
    const Mat4 texel_from_world = mat4_mul(&stretch, &turn);
    Mat4 world_from_texel;
    CHECK(mat4_invert(&texel_from_world, &world_from_texel));
    Arena arena = {0};
    DepthMap map;
    Error error;
    CHECK_OK(depth_map_create(&map, WIDTH, HEIGHT, &arena, &error), error);
    CHECK_OK(
        cast_depths(&map, &texel_from_world, &staging.world, ROLE_CASTER, &(SlopeBias){0}, &error),
        error);
    int empty = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int row = i / WIDTH;
        const Ray ray = {mat4_point(&world_from_texel, vec3(i % WIDTH + 0.5, row + 0.5, 0)),
                         mat4_column(&world_from_texel, 2)};
        Hit hit;
        tracer_intersect(staging.tracer, ROLE_CASTER, &ray, NULL, NULL, 1, &hit);
        empty += isinf(hit.distance);
        CHECK_NEAR(1.0 / depth_map_at(&map, i % WIDTH, row), 1.0 / hit.distance, 1e-9);
    }
    CHECK(empty > 100 && empty < WIDTH * HEIGHT / 2);
    arena_release(&arena);
    staging_close(&staging);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_box_darkens_its_outline),
        cmocka_unit_test(test_a_sphere_darkens_the_chord_of_its_cylinder),
        cmocka_unit_test(test_a_thin_pole_far_away_is_never_missed),
        cmocka_unit_test(test_the_sun_may_lie_along_the_ray_or_behind_it),
        cmocka_unit_test(test_no_light_enters_a_closed_box),
        cmocka_unit_test(test_segments_agree_with_shadow_rays),
        cmocka_unit_test(test_the_core_is_most_of_the_shadow_and_nothing_else),
        cmocka_unit_test(test_the_core_changes_no_lit_fraction),
        cmocka_unit_test(test_a_cast_map_holds_what_a_ray_a_texel_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
