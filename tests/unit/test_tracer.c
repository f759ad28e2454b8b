#include "check.h"
#include "staging.h"

#include "geometry/shaft.h"
#include "geometry/surface.h"
#include "numeric/simd.h"

static Hit first_hit(const Staging *staging, Ray ray)
{
    Hit hit;
    tracer_intersect(staging->tracer, ROLE_ANY, &ray, NULL, NULL, 1, &hit);
    return hit;
}

static const char *name_of(Hit hit)
{
    CHECK(isfinite(hit.distance));
    return hit.part->object->name;
}

static void test_surfaces_closer_than_a_float_keep_their_order(void **state)
{
    (void)state;
    Staging staging;
    staging_open(
        &staging,
        "{'objects': ["
        "{'name': 'decal', 'shape': 'quad', 'size': [9000, 9000], 'position': [0, 1e-6, 0]},"
        "{'name': 'floor', 'shape': 'quad', 'size': [20000, 20000]},"
        "{'name': 'rug', 'shape': 'quad', 'size': [4000, 4000], 'position': [7000, 0, 0]}]}");
    Random random = {7};
    for (int i = 0; i < 2000; i++) {
        const Vec3 eye = vec3_add(random_point(&random, 500.0), vec3(0, 900, 0));
        Vec3 target = vec3_mul(random_point(&random, 1900.0), vec3(1, 0, 1));
        const Ray ray = {eye, vec3_normalize(vec3_sub(target, eye))};
        const Hit hit = first_hit(&staging, ray);
        assert_string_equal(name_of(hit), "decal");
        CHECK_RELATIVE(hit.distance, (1e-6 - eye.y) / ray.dir.y, 1e-13);
        /* In one plane, the later object wins. */
        target.x += 7000.0;
        assert_string_equal(
            name_of(first_hit(&staging, (Ray){eye, vec3_normalize(vec3_sub(target, eye))})), "rug");
    }
    staging_close(&staging);
}

static void test_small_things_far_from_the_origin_are_hit_exactly(void **state)
{
    (void)state;
    Staging staging;
    staging_open(
        &staging,
        "{'objects': [{'shape': 'box', 'size': [0.02, 0.02, 0.02], 'position': [4e6, 3e5, 0]},"
        "{'shape': 'sphere', 'radius': 0.01, 'position': [4e6, 3e5, 1]}]}");
    for (int shape = 0; shape < 2; shape++) {
        CHECK_NEAR(first_hit(&staging, (Ray){{0, 3e5, shape}, {1, 0, 0}}).distance, 4e6 - 0.01,
                   1e-8);
        CHECK(isinf(first_hit(&staging, (Ray){{0, 3e5 + 0.0101, shape}, {1, 0, 0}}).distance));
    }
    staging_close(&staging);
}

/* A convex thing is lit exactly where it faces the light, however large the scene about it. */
static void test_a_surface_never_shadows_itself(void **state)
{
    (void)state;
    Staging staging;
    staging_open(
        &staging,
        "{'objects': [{'shape': 'box', 'segments': 9, 'rotation_deg': [10, 20, 30], 'position': "
        "[300, 0, 0]},"
        "{'shape': 'sphere', 'radius': 0.6, 'position': [-300, 0, 0]},"
        "{'shape': 'quad', 'size': [1e4, 1e4], 'position': [0, -50, 0], 'casts_shadow': false}]}");
    Random random = {8};
    for (int i = 0; i < 20000; i++) {
        const Vec3 dir = random_direction(&random);
        const Vec3 aim = vec3_add(vec3(i % 2 ? 300 : -300, 0, 0), random_point(&random, 0.28));
        const Ray ray = {vec3_add_scaled(aim, dir, -20.0), dir};
        const Hit hit = first_hit(&staging, ray);
        CHECK(hit.distance < 20.0);
        Surface surface;
        surface_at(ray, &hit, &surface);
        const Ray feeler = {surface.origin, random_direction(&random)};
        bool is_occluded;
        tracer_occluded(staging.tracer, ROLE_CASTER, &feeler, &(double){100.0}, 1, &is_occluded);
        CHECK(is_occluded == (vec3_dot(feeler.dir, surface.face_normal) < 0.0));
    }
    staging_close(&staging);
}

static void test_a_silhouette_is_right_to_a_microradian(void **state)
{
    (void)state;
    Staging staging;
    staging_open(&staging,
                 "{'objects': [{'shape': 'quad', 'size': [2, 2], 'position': [0, -3, 0]}]}");
    Random random = {11};
    for (int i = 0; i < 2000; i++) {
        const bool is_inside = i & 1;
        const double edge = (i & 2 ? 1 : -1) * tan(atan(1.0 / 3) + (is_inside ? -1e-6 : 1e-6)) * 3;
        const double along = 1.9 * random_unit(&random) - 0.95;
        const Vec3 target = i & 4 ? vec3(edge, -3, along) : vec3(along, -3, edge);
        CHECK(isfinite(first_hit(&staging, (Ray){{0, 0, 0}, vec3_normalize(target)}).distance) ==
              is_inside);
    }
    staging_close(&staging);
}

/* Each ray is aimed exactly at the edge between a wall and the ceiling. Were rounding to choose the
 * side, it would vary along the edge, and from one instruction set to another. */
static void test_rays_along_an_edge_all_take_one_side(void **state)
{
    (void)state;
    Staging staging;
    staging_open(&staging,
                 "{'objects': [{'shape': 'box', 'size': [8, 3.6, 6], 'position': [0, 1.8, 0]}]}");
    const Vec3 eye = {0.8, 1.5, 0.4};
    int on_the_wall = 0;
    for (int i = 0; i < 100; i++) {
        const Vec3 offset = vec3_sub(vec3(4, 3.6, 0.05 * i - 2.5), eye);
        const Hit hit = first_hit(&staging, (Ray){eye, vec3_normalize(offset)});
        CHECK_RELATIVE(hit.distance, vec3_length(offset), 1e-14);
        on_the_wall += hit.part->piece->face == 0;
    }
    CHECK(on_the_wall % 100 == 0);
    staging_close(&staging);
}

static void test_a_hierarchy_built_for_few_rays_finds_the_same_hits(void **state)
{
    (void)state;
    Staging staging;
    staging_open(&staging, "{'objects': [{'shape': 'terrain', 'size': [9, 2, 9], "
                           "'noise': {'resolution': 129}}, {'shape': 'sphere'}, "
                           "{'shape': 'box', 'size': [30, 30, 30]}]}");
    Error error;
    Tracer *quick = tracer_create(&staging.world, vec3_splat(0.0), 1.0, &error);
    CHECK_OK(quick, error);
    Random random = {9};
    for (int i = 0; i < 20000; i++) {
        const Ray ray = {random_point(&random, 3.0), random_direction(&random)};
        const Hit expected = first_hit(&staging, ray);
        Hit hit;
        tracer_intersect(quick, ROLE_ANY, &ray, NULL, NULL, 1, &hit);
        CHECK(hit.part == expected.part && hit.triangle == expected.triangle);
        CHECK_NEAR(hit.distance, expected.distance, 0.0);
    }
    tracer_destroy(quick);
    staging_close(&staging);
}

static void test_a_shaft_finds_the_shadows_that_tracing_does(void **state)
{
    (void)state;
    Staging staging;
    staging_open(
        &staging,
        "{'objects': [{'shape': 'box', 'size': [9, 5, 9], 'rotation_deg': [0, 20, 5]},"
        "{'shape': 'quad', 'size': [4, 4], 'position': [0, -1, 0]},"
        "{'shape': 'box', 'position': [2, 0, 1]}, {'shape': 'sphere', 'position': [-2, 0, 0]},"
        "{'shape': 'box', 'segments': 5, 'position': [0, 1, -2]}]}");
    Random random = {13};
    int shadowed = 0;
    for (int tile = 0; tile < 400; tile++) {
        const Vec3 aim = random_direction(&random), lamp = random_point(&random, 3.0);
        Ray rays[64];
        double lengths[64];
        for (int i = 0; i < 64; i++) {
            const Ray ray = {{0, 0, 0}, vec3_normalize(vec3_add(aim, random_point(&random, 0.2)))};
            const Hit hit = first_hit(&staging, ray);
            Surface surface;
            surface_at(ray, &hit, &surface);
            const Vec3 way = vec3_sub(lamp, surface.origin);
            rays[i] = (Ray){surface.origin, vec3_normalize(way)};
            lengths[i] = vec3_length(way);
        }
        ShaftRays shaft = {.count = 64};
        for (int i = 0; i < 64; i++) {
            for (int axis = 0; axis < 3; axis++) {
                shaft.starts[axis][i] = vec3_at(rays[i].origin, axis);
                shaft.dirs[axis][i] = vec3_at(rays[i].dir, axis);
            }
            shaft.lengths[i] = i % 7 == 6 ? 0.0 : lengths[i];
        }
        bool traced[64];
        tracer_occluded(staging.tracer, ROLE_CASTER, rays, lengths, 64, traced);
        shaft_drop_occluded(staging.tracer, ROLE_CASTER, &shaft);
        for (int i = 0; i < 64; i++) {
            CHECK(shaft.lengths[i] == (traced[i] || i % 7 == 6 ? 0.0 : lengths[i]));
        }
        shadowed += traced[0];
    }
    CHECK(shadowed > 40 && shadowed < 360);
    staging_close(&staging);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_surfaces_closer_than_a_float_keep_their_order),
        cmocka_unit_test(test_small_things_far_from_the_origin_are_hit_exactly),
        cmocka_unit_test(test_a_silhouette_is_right_to_a_microradian),
        cmocka_unit_test(test_rays_along_an_edge_all_take_one_side),
        cmocka_unit_test(test_a_surface_never_shadows_itself),
        cmocka_unit_test(test_a_hierarchy_built_for_few_rays_finds_the_same_hits),
        cmocka_unit_test(test_a_shaft_finds_the_shadows_that_tracing_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
