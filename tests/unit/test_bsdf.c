#include "check.h"

#include "material/bsdf_batch.h"

static const ShadingKeys PLAIN = {0};
static const ShadingKeys CONSERVING = {
    .direct = {.scattering = SCATTERING_KULLA_CONTY, .coupling = COUPLING_ALBEDO},
    .fold_at_face = true};
static const Vec3 UP = {0, 0, 1};

static Vec3 above(Random *random)
{
    const Vec3 dir = random_direction(random);
    return (Vec3){dir.x, dir.y, fabs(dir.z)};
}

/* A quarter of the values lie at each end. */
static double random_share(Random *random)
{
    return saturate(random_between(random, -0.5, 1.5));
}

static Surface random_surface(Random *random)
{
    Surface surface = {.face_normal = UP, .normal = UP};
    surface.base_color = (Rgb){random_unit(random), random_unit(random), random_unit(random)};
    surface.metallic = random_share(random);
    surface.roughness = saturate(random_between(random, -0.1, 1.1));
    surface.specular = saturate(random_between(random, -0.2, 2.0));
    return surface;
}

/* Each extension is on a third of the time. */
static void extend(Surface *surface, Random *random)
{
    const double ior = random_between(random, 1.05, 2.5), turn = random_between(random, 0.0, 7.0);
    double on[5];
    for (int i = 0; i < 5; i++) {
        on[i] = random_unit(random) < 0.33 ? saturate(random_between(random, 0.2, 1.4)) : 0.0;
    }
    surface->is_extended = true;
    SurfaceExtensions *more = &surface->extensions;
    *more = (SurfaceExtensions){.ior = ior,
                                .transmission = on[0],
                                .coat_reflectance = 0.3 * on[1],
                                .coat_normal = UP,
                                .sheen_color = {on[2], 0.5 * on[2], 0.0},
                                .anisotropy = {on[3] * cos(turn), on[3] * sin(turn), 0.0},
                                .iridescence = on[4],
                                .film_ior = 1.3};
    more->specular_weight = saturate(random_between(random, -0.2, 2.0));
    more->dielectric_f0 =
        rgb_scale((Rgb){1.0, 0.7, 0.2}, more->specular_weight * fresnel_f0(ior, 1.0));
    more->is_solid = random_unit(random) < 0.6;
    more->is_inside = random_unit(random) < 0.5;
    more->coat_roughness = random_share(random);
    more->sheen_roughness = random_between(random, 0.07, 1.0);
    more->film_thickness_nm = random_between(random, 100.0, 800.0);
}

/* The mean weight as a share of the flux, over a lattice from the generalised golden ratio. */
static Rgb sampled_albedo(const Bsdf *bsdf, bool has_deltas)
{
    enum { COUNT = 16384 };
    Rgb sum = {0};
    for (int i = 0; i < COUNT; i++) {
        BsdfSample sample;
        if (bsdf_sample(bsdf, (i + 0.5) / COUNT, fmod(0.5 + i * 0.7548776662466927, 1.0),
                        fmod(0.5 + i * 0.5698402909980532, 1.0), &sample) &&
            (has_deltas || !sample.is_delta)) {
            sum = rgb_add_scaled(sum, sample.weight, sample.eta * sample.eta / COUNT);
        }
    }
    return sum;
}

static void test_white_vanishes_in_the_furnace(void **state)
{
    Random random = {1};
    for (int i = 0; i < 100; i++) {
        Surface surface = random_surface(&random);
        surface.base_color = rgb_splat(1.0);
        surface.normal = i % 3 ? UP : vec3_normalize(vec3_add(UP, random_point(&random, 0.5)));
        Bsdf bsdf;
        bsdf_make(&bsdf, (Shading){&CONSERVING, *state}, &surface, above(&random), BSDF_ALL);
        /* The lattice's own error reaches 1e-3. */
        CHECK_RGB_NEAR(sampled_albedo(&bsdf, true), rgb_splat(1.0), 2e-3);
    }
}

static void test_white_vanishes_with_every_extension(void **state)
{
    Random random = {5};
    for (int i = 0; i < 200; i++) {
        Surface surface = random_surface(&random);
        surface.base_color = rgb_splat(1.0);
        surface.normal = i % 3 ? UP : vec3_normalize(vec3_add(UP, random_point(&random, 0.5)));
        extend(&surface, &random);
        Bsdf bsdf;
        bsdf_make(&bsdf, (Shading){&CONSERVING, *state}, &surface, above(&random), BSDF_ALL);
        /* Their tables are coarser, and the lattice is shared among more lobes. */
        CHECK_RGB_NEAR(sampled_albedo(&bsdf, true), rgb_splat(1.0), 5e-3);
    }
}

/* A density that is not the sampler's would give the two a different mean. */
static void test_sampling_agrees_with_a_plain_sum(void **state)
{
    enum { SIDE = 200 };
    Random random = {2};
    for (int i = 0; i < 48; i++) {
        Surface surface = random_surface(&random);
        surface.roughness = random_between(&random, 0.45, 1.0);
        surface.normal = i % 3 ? UP : vec3_normalize(vec3_add(UP, random_point(&random, 0.3)));
        if (i >= 16) {
            extend(&surface, &random);
            surface.extensions.coat_roughness = surface.roughness;
            surface.extensions.sheen_roughness = surface.roughness;
            surface.extensions.ior += 0.5;
        }
        Bsdf bsdf;
        bsdf_make(&bsdf, (Shading){i % 2 ? &CONSERVING : &PLAIN, *state}, &surface,
                  vec3_normalize(vec3_add_scaled(above(&random), UP, 0.5)), BSDF_ALL);
        Rgb sum = {0};
        for (int row = 0; row < SIDE; row++) {
            const double polar = (row + 0.5) * PI / SIDE, area = 2 * PI * PI / (SIDE * SIDE);
            for (int column = 0; column < SIDE; column++) {
                const double turn = column * 2.0 * PI / SIDE;
                const Vec3 dir = {sin(polar) * cos(turn), sin(polar) * sin(turn), cos(polar)};
                sum = rgb_add_scaled(sum, bsdf_evaluate(&bsdf, dir, NULL),
                                     area * sin(polar) * (dir.z < 0.0 ? bsdf.eta * bsdf.eta : 1.0));
            }
        }
        CHECK_RGB_NEAR(sampled_albedo(&bsdf, false), sum, 2e-3);
    }
}

static void test_exchanging_the_directions_changes_nothing(void **state)
{
    Random random = {3};
    for (int i = 0; i < 400; i++) {
        Surface surface = random_surface(&random);
        surface.roughness = round(8.0 * surface.roughness) / 8.3;
        const Shading shading = {i % 2 ? &CONSERVING : &PLAIN, *state};
        const Vec3 v = above(&random), l = above(&random);
        Bsdf forth, back;
        bsdf_make(&forth, shading, &surface, v, BSDF_ALL);
        bsdf_make(&back, shading, &surface, l, BSDF_ALL);
        /* The tables hold floats. */
        CHECK_RGB_NEAR(rgb_scale(bsdf_evaluate(&forth, l, NULL), v.z),
                       rgb_scale(bsdf_evaluate(&back, v, NULL), l.z), 1e-6);
    }
}

static void test_no_specular_is_lambertian(void **state)
{
    Random random = {4};
    for (int i = 0; i < 20; i++) {
        Surface surface = random_surface(&random);
        surface.specular = 0.0;
        const Vec3 l = above(&random);
        Bsdf bsdf;
        bsdf_make(&bsdf, (Shading){&CONSERVING, *state}, &surface, above(&random), BSDF_ALL);
        double pdf;
        const Rgb value = bsdf_evaluate(&bsdf, l, &pdf);
        CHECK_RGB_NEAR(value, rgb_scale(surface.base_color, l.z / PI), 1e-15);
        CHECK_NEAR(pdf, l.z / PI, 1e-15);
    }
}

/* Head-on, D = 1/(π·α²), V = ¼ and F = f0. */
static void test_the_default_head_on(void **state)
{
    const Surface surface = {.face_normal = UP,
                             .normal = UP,
                             .base_color = {0.5, 0.5, 0.5},
                             .roughness = 0.5,
                             .specular = 1.0};
    Bsdf bsdf;
    bsdf_make(&bsdf, (Shading){&PLAIN, *state}, &surface, UP, BSDF_ALL);
    CHECK_NEAR(bsdf_evaluate(&bsdf, UP, NULL).r, (0.5 + 0.04 * 16.0 / 4.0) / PI, 1e-15);
}

static int create_tables(void **state)
{
    Error error;
    *state = albedo_tables_create(&error);
    return !*state;
}

static int destroy_tables(void **state)
{
    free(*state);
    return 0;
}

static void check_batch(Shading shading)
{
    Random random = {12};
    static Bsdf bsdfs[BATCH];
    static BsdfBatch batch;
    BsdfLights lights;
    double values[3][BATCH];
    Vec3 dirs[BATCH];
    bsdf_batch_begin(&batch, shading);
    for (int i = 0; i < BATCH; i++) {
        Surface surface = random_surface(&random);
        surface.normal = vec3_normalize(vec3_add(UP, random_point(&random, 0.5)));
        if (i % 4 == 0) {
            extend(&surface, &random);
        }
        const Vec3 view = above(&random);
        bsdf_make(&bsdfs[i], shading, &surface, view, BSDF_DIFFUSE | BSDF_SPECULAR);
        bsdf_batch_add(&batch, &surface, view);
        dirs[i] = i % 5 ? above(&random) : random_direction(&random);
        lights.factors[i] = random_share(&random);
        for (int axis = 0; axis < 3; axis++) {
            lights.dirs[axis][i] = vec3_at(dirs[i], axis);
        }
    }
    bsdf_batch_evaluate(&batch, &lights, values);
    for (int i = 0; i < BATCH; i++) {
        const Rgb one = rgb_scale(bsdf_evaluate(&bsdfs[i], dirs[i], NULL), lights.factors[i]);
        CHECK_RGB_NEAR(((Rgb){values[0][i], values[1][i], values[2][i]}), one, 1e-10);
    }
}

static void test_a_batch_gives_what_each_bsdf_does(void **state)
{
    check_batch((Shading){&PLAIN, *state});
    check_batch((Shading){&CONSERVING, *state});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_white_vanishes_in_the_furnace),
        cmocka_unit_test(test_white_vanishes_with_every_extension),
        cmocka_unit_test(test_sampling_agrees_with_a_plain_sum),
        cmocka_unit_test(test_exchanging_the_directions_changes_nothing),
        cmocka_unit_test(test_no_specular_is_lambertian),
        cmocka_unit_test(test_the_default_head_on),
        cmocka_unit_test(test_a_batch_gives_what_each_bsdf_does),
    };
    return cmocka_run_group_tests(tests, create_tables, destroy_tables);
}
