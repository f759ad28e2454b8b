#include "check.h"
#include "staging.h"

#include "geometry/surface.h"
#include "geometry/transmittance.h"
#include "numeric/simd.h"
#include "shadow/cast.h"
#include "shadow/occlusion.h"

/* Copies, which other tests hold to closed forms, go through other code at every step. */
typedef struct {
    Staging copied, shared;
} Twins;

/* Boxes and masked sheets that share one grid: turned, stretched, mirrored, and far from 0. */
static void open_twins(Twins *twins, Vec3 centre)
{
    char objects[8000];
    int length = 0;
    Random random = {3};
    for (int i = 0; i < 24; i++) {
        const Vec3 at = vec3_add(centre, random_point(&random, 9.0));
        const Vec3 turn = random_point(&random, 180.0);
        length += snprintf(objects + length, sizeof objects - length,
                           "{'shape': '%s, 'segments': 5, 'position': [%f, %f, %f], "
                           "'rotation_deg': [%f, %f, %f], 'scale': [%d, 1.5, %d]},",
                           i % 2 ? "box'" : "quad', 'material': 'leaf'", at.x, at.y, at.z, turn.x,
                           turn.y, turn.z, i % 3 ? 4 : -3, 1 + i % 7);
    }
    Staging *both[2] = {&twins->copied, &twins->shared};
    for (int i = 0; i < 2; i++) {
        staging_open(both[i],
                     "{'materials': {'leaf': {'pattern': {'type': 'cloud'}, 'alpha_cutoff': 0.4}},"
                     "'objects': [%s {'shape': 'sphere', 'position': [%f, %f, %f]}, "
                     "{'shape': 'box', 'position': [%f, %f, %f]}]}",
                     objects, centre.x, centre.y, centre.z, centre.x + 3, centre.y, centre.z);
    }
    staging_instance(&twins->shared);
    CHECK(twins->copied.world.prototype_count == 0 && twins->shared.world.triangle_count == 12);
}

static void close_twins(Twins *twins)
{
    staging_close(&twins->copied);
    staging_close(&twins->shared);
}

static Hit first_hit(const Staging *staging, Ray ray)
{
    Hit hit;
    tracer_intersect(staging->tracer, ROLE_ANY, &ray, NULL, NULL, 1, &hit);
    return hit;
}

static void test_an_instance_is_hit_where_its_copy_is(void **state)
{
    (void)state;
    Random random = {1};
    for (int is_far = 0; is_far < 2; is_far++) {
        const Vec3 centre = vec3_scale(vec3(5e5, 300, 4e6), is_far);
        Twins twins;
        open_twins(&twins, centre);
        int count = 0;
        for (int i = 0; i < 10000; i++) {
            const Ray ray = {vec3_add(centre, random_point(&random, 9.0)),
                             random_direction(&random)};
            const Hit expected = first_hit(&twins.copied, ray);
            const Hit hit = first_hit(&twins.shared, ray);
            bool is_occluded;
            tracer_occluded(twins.shared.tracer, ROLE_CASTER, &ray, &(double){5.0}, 1,
                            &is_occluded);
            CHECK(hit.distance == expected.distance && is_occluded == (expected.distance < 5.0));
            if (hit.part) {
                CHECK(hit.part - twins.shared.world.parts ==
                      expected.part - twins.copied.world.parts);
                CHECK(hit.triangle == expected.triangle && hit.u == expected.u);
                count++;
            }
        }
        CHECK(count > 1000);
        for (size_t i = 0; i < twins.shared.world.part_count; i++) {
            CHECK_VEC3_NEAR(twins.shared.world.parts[i].bounds.min,
                            twins.copied.world.parts[i].bounds.min, 0.0);
            CHECK_VEC3_NEAR(twins.shared.world.parts[i].bounds.max,
                            twins.copied.world.parts[i].bounds.max, 0.0);
        }
        close_twins(&twins);
    }
}

static void test_no_ray_passes_between_tiles(void **state)
{
    (void)state;
    char objects[4000];
    int length = 0;
    for (int i = 0; i < 16; i++) {
        length += snprintf(objects + length, sizeof objects - length,
                           "%s{'shape': 'quad', 'segments': 3, 'size': [0.7, 0.7], 'position': "
                           "[%.1f, 0.3, %.1f], 'rotation_deg': [0, %d, 0]}",
                           i ? "," : "", 100 + 0.7 * (i % 4), 0.7 * (i >> 2), 90 * (i % 3));
    }
    Staging staging;
    staging_open(&staging, "{'objects': [%s]}", objects);
    staging_instance(&staging);
    Random random = {2};
    for (int i = 0; i < 20000; i++) {
        /* Aimed at a seam, or within a float's rounding of it. */
        const double seam =
            0.35 + 0.7 * (i % 3) + (i % 5 ? 1e-6 * (random_unit(&random) - 0.5) : 0);
        const double along = 2.0 * random_unit(&random);
        const Vec3 target = i % 2 ? vec3(100 + seam, 0.3, along) : vec3(100 + along, 0.3, seam);
        const Vec3 eye = vec3_add(random_point(&random, 40.0), vec3(100, 41, 0));
        const Vec3 offset = vec3_sub(target, eye);
        const Ray ray = {eye, vec3_normalize(offset)};
        const Hit hit = first_hit(&staging, ray);
        CHECK_RELATIVE(hit.distance, vec3_length(offset), 1e-12);
        Surface surface;
        surface_at(ray, &hit, &surface);
        const Ray leaving = {surface.origin, random_direction(&random)};
        CHECK(isfinite(first_hit(&staging, leaving).distance) == (leaving.dir.y < 0.0));
    }
    staging_close(&staging);
}

static void lit_fractions(const Staging *staging, Vec3 sun, const Ray *rays, double *fractions)
{
    Casters casters;
    Error error;
    CHECK_OK(casters_build(&casters, &staging->world, sun, &error), error);
    const Occlusion traced = {
        .method = OCCLUSION_TRACED, .casters = &casters, .roles = ROLE_CASTER};
    double lengths[BATCH];
    for (int i = 0; i < BATCH; i++) {
        lengths[i] = 25.0;
    }
    SegmentBuffer buffer = {0};
    Visibility results[BATCH];
    CHECK(occlusion_along(&traced, rays, lengths, (bool[BATCH]){0}, BATCH, &buffer, results));
    for (int i = 0; i < BATCH; i++) {
        fractions[i] = visibility_fraction(results[i], lengths[i], false);
    }
    free(buffer.segments);
    casters_release(&casters);
}

static void test_an_instance_darkens_the_air_as_its_copy_does(void **state)
{
    (void)state;
    Twins twins;
    open_twins(&twins, vec3(2e4, 0, -3e4));
    Random random = {4};
    double sum = 0.0;
    for (int round = 0; round < 6; round++) {
        const Vec3 sun = round ? random_direction(&random) : vec3(0, 1, 0);
        Ray rays[BATCH];
        for (int i = 0; i < BATCH; i++) {
            rays[i] = (Ray){vec3_add(vec3(2e4, 0, -3e4), random_point(&random, 9.0)),
                            i % 9 ? random_direction(&random) : vec3_scale(sun, i % 2 ? 1 : -1)};
        }
        double expected[BATCH];
        double found[BATCH];
        lit_fractions(&twins.copied, sun, rays, expected);
        lit_fractions(&twins.shared, sun, rays, found);
        for (int i = 0; i < BATCH; i++) {
            CHECK_NEAR(found[i], expected[i], 1e-9);
            sum += found[i] / (6 * BATCH);
        }
    }
    CHECK(sum > 0.3 && sum < 0.95);
    close_twins(&twins);
}

static void test_an_instance_casts_the_map_that_its_copy_does(void **state)
{
    (void)state;
    enum { SIDE = 70 };
    Twins twins;
    open_twins(&twins, vec3_splat(0.0));
    const Mat4 turn = mat4_from_degrees(vec3(-55, 31, 8));
    /* From triangles that fall between texels to a map that holds a part of the scene. */
    for (int zoom = 1; zoom < 20; zoom *= 3) {
        const Mat4 stretch = mat4_compose(vec3(0.5 * SIDE, 0.5 * SIDE, 100), (Quat){0, 0, 0, 1},
                                          vec3(zoom, zoom, 1));
        const Mat4 texel_from_world = mat4_mul(&stretch, &turn);
        const SlopeBias bias = {
            .factor = 1.0, .follows_eye = true, .standpoint.is_sealed = zoom == 3};
        Arena arena = {0};
        DepthMap maps[2];
        Error error;
        for (int i = 0; i < 2; i++) {
            const World *world = i ? &twins.shared.world : &twins.copied.world;
            CHECK_OK(depth_map_create(&maps[i], SIDE, SIDE, &arena, &error), error);
            CHECK_OK(cast_depths(&maps[i], &texel_from_world, world, ROLE_CASTER, &bias, &error),
                     error);
        }
        int filled = 0;
        for (int i = 0; i < SIDE * SIDE; i++) {
            const float depth = depth_map_at(&maps[1], i % SIDE, i / SIDE);
            CHECK(depth_map_at(&maps[0], i % SIDE, i / SIDE) == depth);
            filled += isfinite(depth) != 0;
        }
        CHECK(filled > 50);
        arena_release(&arena);
    }
    close_twins(&twins);
}

/* Two blended boxes, one of them mirrored, a blended ball, and a wall. */
static void test_copies_and_instances_are_culled_and_let_light_through_alike(void **state)
{
    (void)state;
    Staging staging;
    staging_open(
        &staging,
        "{'materials': {'m': {'blend': true, 'alpha': 0.5, 'double_sided': false}}, 'objects': ["
        "{'shape': 'box', 'segments': 4, 'material': 'm', 'position': [2, 0, 0]},"
        "{'shape': 'box', 'segments': 4, 'material': 'm', 'position': [4, 0, 0], 'scale': [1, -1, "
        "1]},"
        "{'shape': 'box', 'material': 'm', 'position': [6, 0, 0], 'casts_shadow': false},"
        "{'shape': 'sphere', 'radius': 0.5, 'material': 'm', 'position': [8, 0, 0]},"
        "{'shape': 'box', 'position': [10, 0, 0]}]}");
    static const double LENGTHS[] = {1, 2, 3, 4, 7, 8, 9, 10};
    static const double SHARES[] = {1, 0.5, 0.25, 0.125, 0.0625, 0.03125, 0.015625, 0};
    Random random = {5};
    for (int round = 0; round < 200; round++) {
        if (round == 100) {
            staging_instance(&staging);
        }
        /* Some go through vertices, where six triangles meet. */
        const Vec3 offset = round % 10 ? random_point(&random, 0.3) : vec3(0, 0.25, 0);
        const Ray ray = {{0, offset.y, offset.z}, {1, 0, 0}};
        for (int i = 0; i < COUNT_OF(LENGTHS); i++) {
            double share;
            tracer_transmittance(staging.tracer, ROLE_ANY, &ray, &LENGTHS[i], 1, &share);
            CHECK_NEAR(share, SHARES[i], 0.0);
        }
        Hit hit = first_hit(&staging, ray);
        for (int box = 0; box < 3; box++) {
            CHECK_NEAR(hit.distance, 1.5 + 2 * box, 1e-12);
            tracer_intersect_beyond(staging.tracer, ROLE_ANY, &ray, NULL, 1, &hit);
        }
    }
    staging_close(&staging);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_instance_is_hit_where_its_copy_is),
        cmocka_unit_test(test_no_ray_passes_between_tiles),
        cmocka_unit_test(test_an_instance_darkens_the_air_as_its_copy_does),
        cmocka_unit_test(test_an_instance_casts_the_map_that_its_copy_does),
        cmocka_unit_test(test_copies_and_instances_are_culled_and_let_light_through_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
