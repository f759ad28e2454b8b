#include "check.h"

#include "numeric/simd.h"
#include "shadow/occlusion.h"

enum { CASCADE_COUNT = 3, DENSE_TAPS = 400000 };

typedef enum { DEPTHS_NOISE, DEPTHS_BLOCKS, DEPTHS_SLOPE } DepthStyle;

static float random_depth(DepthStyle style, uint64_t seed, int column, int row)
{
    const int shift = style == DEPTHS_BLOCKS ? 4 : 0;
    Random random = {random_seed(seed, (uint64_t)(column >> shift) * 4096 + (row >> shift))};
    const double value = random_unit(&random);
    if (style == DEPTHS_SLOPE) {
        return (float)(0.5 + 0.2 * sin(0.05 * column + (double)(seed % 7)) * cos(0.03 * row) +
                       0.002 * value);
    }
    return value > 0.8 ? INFINITY : (float)value;
}

/* Spheres that overlap in no particular order, and maps that do not quite cover them. */
static void random_cascades(Cascades *cascades, Random *random, DepthStyle style,
                            ShadowFilter filter)
{
    *cascades = (Cascades){.count = CASCADE_COUNT,
                           .view = camera_all_round(vec3_splat(0.0)),
                           .distance_m = INFINITY,
                           .kernel = shadow_kernel_make(&(ShadowKeys){.filter = filter})};
    for (int i = 0; i < CASCADE_COUNT; i++) {
        Cascade *cascade = &cascades->items[i];
        Error error;
        cascade->centre = random_point(random, 15.0);
        cascade->radius_m = 12.0 * (i + 1);
        const int width = style == DEPTHS_NOISE ? 23 : 301;
        const int height = style == DEPTHS_NOISE ? 16 : 200;
        CHECK_OK(depth_map_create(&cascade->map, width, height, &cascades->arena, &error), error);
        const uint64_t seed = random_bits(random);
        for (int k = 0; k < width * height; k++) {
            depth_map_row(&cascade->map, k / width)[k % width] =
                random_depth(style, seed, k % width, k / width);
        }
        depth_map_build_pyramid(&cascade->map);
        const double side = 1.7 * cascade->radius_m;
        const Mat4 turn = mat4_from_degrees(random_point(random, 180.0));
        const Mat4 stretch = mat4_compose(vec3(0.5 * width, 0.5 * height, 0.5), (Quat){0, 0, 0, 1},
                                          vec3(width / side, height / side, 1.0 / side));
        cascade->texel_from_world = mat4_mul(&stretch, &turn);
    }
}

static double defined_tap(const DepthMap *map, bool is_bilinear, Vec3 p)
{
    const int left = (int)floor(p.x - 0.5), top = (int)floor(p.y - 0.5);
    double sum = 0.0;
    for (int row = top; row <= top + 1; row++) {
        for (int column = left; column <= left + 1; column++) {
            const float depth = map->depths[int_clamp(row, 0, map->height - 1) * map->stride +
                                            int_clamp(column, 0, map->width - 1)];
            const double across = fabs(p.x - column - 0.5), down = fabs(p.y - row - 0.5);
            sum += (p.z <= depth) *
                   (is_bilinear ? (1.0 - across) * (1.0 - down) : across < 0.5 && down < 0.5);
        }
    }
    return sum;
}

/* vis written out from its definition, sharing nothing with the walk. */
static double defined_visibility(const Cascades *cascades, Vec3 point)
{
    for (const Cascade *c = cascades->items; c < cascades->items + cascades->count; c++) {
        if (vec3_length(vec3_sub(point, c->centre)) > c->radius_m) {
            continue;
        }
        const Vec3 p = mat4_point(&c->texel_from_world, point);
        const int width = c->map.width;
        const int height = c->map.height;
        if (p.x < 0 || p.y < 0 || p.x >= width || p.y >= height) {
            return 1.0;
        }
        double sum = 0.0, weights = 0.0;
        for (int k = 0; k < cascades->kernel.count; k++) {
            const ShadowTap tap = cascades->kernel.taps[k];
            sum += tap.weight * defined_tap(&c->map, cascades->kernel.is_bilinear,
                                            vec3(p.x + tap.column, p.y + tap.row, p.z));
            weights += tap.weight;
        }
        return sum / weights;
    }
    return 1.0;
}

static double dense_march(const Cascades *cascades, Ray ray, double length, bool is_sky)
{
    double sum = 0.0;
    for (int i = 0; i < DENSE_TAPS; i++) {
        const double x = (i + 0.5) / DENSE_TAPS;
        sum += defined_visibility(cascades, ray_at(ray, length * (is_sky ? x * x : x)));
    }
    return sum / DENSE_TAPS;
}

typedef struct {
    Ray rays[BATCH];
    double lengths[BATCH];
    bool is_sky[BATCH];
    Visibility results[BATCH];
} Rays;

/* A narrow fan from one point, as a tile is, or rays with nothing in common. */
static void random_rays(Rays *rays, Random *random, bool is_fan)
{
    const Ray lead = {random_point(random, 10.0), random_direction(random)};
    for (int i = 0; i < BATCH; i++) {
        const Vec3 dir = vec3_add(lead.dir, random_point(random, is_fan ? 0.004 : 10.0));
        rays->rays[i] =
            (Ray){is_fan ? lead.origin : random_point(random, 40.0), vec3_normalize(dir)};
        rays->lengths[i] = random_between(random, 5.0, 70.0);
        rays->is_sky[i] = i % 2;
    }
}

static void test_exact_meets_a_dense_march_on_random_maps(void **state)
{
    (void)state;
    Random random = {1};
    SegmentBuffer buffer = {0};
    int partly_lit = 0;
    for (int round = 0; round < 12; round++) {
        Cascades cascades;
        Rays rays;
        random_cascades(&cascades, &random, round % 3,
                        round / 3 % 2 ? FILTER_NEAREST : FILTER_BILINEAR);
        random_rays(&rays, &random, round < 6);
        const Occlusion exact = {.method = OCCLUSION_EXACT, .cascades = &cascades};
        CHECK(occlusion_along(&exact, rays.rays, rays.lengths, rays.is_sky, BATCH, &buffer,
                              rays.results));
        double fractions[BATCH];
        CHECK(occlusion_fractions(&exact, rays.rays, rays.lengths, rays.is_sky, BATCH, fractions));
        for (int i = 0; i < BATCH; i += 51) {
            const double lit =
                visibility_fraction(rays.results[i], rays.lengths[i], rays.is_sky[i]);
            const double marched =
                dense_march(&cascades, rays.rays[i], rays.lengths[i], rays.is_sky[i]);
            CHECK_NEAR(lit, marched, 1e-4);
            CHECK_NEAR(fractions[i], marched, 1e-4);
            partly_lit += lit > 0.05 && lit < 0.95;
        }
        cascades_release(&cascades);
    }
    free(buffer.segments);
    CHECK(partly_lit > 30);
}

static double segments_at(Visibility visibility, double t)
{
    double previous_end = 0.0;
    double value = 0.0;
    for (const Segment *s = visibility.segments; s < visibility.segments + visibility.count; s++) {
        CHECK(s->start >= previous_end && s->end > s->start);
        previous_end = s->end;
        const double x = (t - s->start) / (s->end - s->start);
        value = t >= s->start && t < s->end ? s->c0 + x * (s->c1 + x * s->c2) : value;
    }
    return value;
}

/* Far sharper than a mean: a beam that is wrongly taken as lit or dark shows at once. */
static void test_segments_are_sorted_and_equal_vis_at_every_point(void **state)
{
    (void)state;
    Random random = {2};
    SegmentBuffer buffer = {0};
    for (int round = 0; round < 48; round++) {
        Cascades cascades;
        Rays rays;
        random_cascades(&cascades, &random, round % 3, round / 3 % 5);
        if (round >= 30 && round < 36) {
            ShadowTap taps[] = {{-1.3, 0.4, 1.0}, {2.6, -2.0, 3.0}, {0.0, 0.75, 0.5}};
            cascades.kernel = shadow_kernel_make(
                &(ShadowKeys){.filter = round / 3 % 5, .taps = {taps, COUNT_OF(taps)}});
        }
        random_rays(&rays, &random, round % 4 != 0);
        /* Along the light, and along a row of texels. */
        Mat4 world_from_texel;
        CHECK(mat4_invert(&cascades.items[0].texel_from_world, &world_from_texel));
        rays.rays[BATCH - 1].dir = vec3_normalize(mat4_column(&world_from_texel, 2));
        rays.rays[BATCH - 2].dir = vec3_normalize(mat4_column(&world_from_texel, 0));
        const Occlusion exact = {.method = OCCLUSION_EXACT, .cascades = &cascades};
        CHECK(occlusion_along(&exact, rays.rays, rays.lengths, rays.is_sky, BATCH, &buffer,
                              rays.results));
        for (int i = 0; i < 20 * BATCH; i++) {
            const double t = rays.lengths[i % BATCH] * random_unit(&random);
            const Vec3 point = ray_at(rays.rays[i % BATCH], t);
            const double defined = defined_visibility(&cascades, point);
            CHECK_NEAR(segments_at(rays.results[i % BATCH], t), defined, 1e-9);
            CHECK_NEAR(cascades_visibility(&cascades, point, vec3_splat(0.0), 0.0), defined, 1e-9);
        }
        cascades_release(&cascades);
    }
    free(buffer.segments);
}

/* Rays from one point are integrated together, and list no segments. The fans run every way, from
 * narrow to all round, and along the light, a row, a column and a diagonal of the map. */
static void test_fractions_of_a_fan_are_those_of_its_segments(void **state)
{
    (void)state;
    static const double SPREADS[] = {0.0, 0.004, 0.05, 10.0};
    static const Vec3 AXES[] = {{0, 0, 1}, {0, 0, -1}, {1, 0, 0}, {0, -1, 0}, {-1, 1, 0.001}};
    Random random = {4};
    SegmentBuffer buffer = {0};
    int partly_lit = 0;
    for (int round = 0; round < 420; round++) {
        Cascades cascades;
        Rays rays;
        const int filter = round / 3 % 7;
        random_cascades(&cascades, &random, round % 3, filter < 5 ? filter : FILTER_BILINEAR);
        random_rays(&rays, &random, true);
        Mat4 world_from_texel;
        CHECK(mat4_invert(&cascades.items[0].texel_from_world, &world_from_texel));
        const int axis = round / 21 % 10;
        const Vec3 lead = axis < COUNT_OF(AXES)
                              ? vec3_normalize(mat4_direction(&world_from_texel, AXES[axis]))
                              : rays.rays[0].dir;
        const int count = round % 11 ? BATCH : 37;
        for (int i = 0; i < count; i++) {
            rays.rays[i].dir =
                vec3_normalize(vec3_add(lead, random_point(&random, SPREADS[round % 4])));
        }
        rays.lengths[1] = 0.0;
        const Occlusion exact = {.method = OCCLUSION_EXACT, .cascades = &cascades};
        double fractions[BATCH];
        CHECK(occlusion_fractions(&exact, rays.rays, rays.lengths, rays.is_sky, count, fractions));
        CHECK(occlusion_along(&exact, rays.rays, rays.lengths, rays.is_sky, count, &buffer,
                              rays.results));
        for (int i = 0; i < count; i++) {
            const double lit =
                visibility_fraction(rays.results[i], rays.lengths[i], rays.is_sky[i]);
            /* The sums are in floats, and the sky's measure is linear within a column. */
            CHECK_NEAR(fractions[i], lit, lit == 0.0 ? 0.0 : rays.is_sky[i] ? 1e-5 : 2e-6);
            CHECK(!visibility_is_full(rays.results[i], rays.lengths[i]) || fractions[i] == 1.0);
            partly_lit += lit > 0.05 && lit < 0.95;
        }
        cascades_release(&cascades);
    }
    free(buffer.segments);
    CHECK(partly_lit > 30000);
}

static void test_marched_is_the_mean_of_the_published_taps(void **state)
{
    (void)state;
    Random random = {3};
    SegmentBuffer buffer = {0};
    Cascades cascades;
    Rays rays;
    random_cascades(&cascades, &random, DEPTHS_NOISE, FILTER_BILINEAR);
    random_rays(&rays, &random, false);
    const int steps = 64;
    const Occlusion marched = {.method = OCCLUSION_MARCHED, .cascades = &cascades, .steps = steps};
    CHECK(occlusion_along(&marched, rays.rays, rays.lengths, rays.is_sky, BATCH, &buffer,
                          rays.results));
    for (int i = 0; i < BATCH; i++) {
        double sum = 0.0;
        for (int k = 0; k < steps; k++) {
            const double share = rays.is_sky[i] ? pow((double)k / steps, 2) : k / (steps - 1.0);
            sum += defined_visibility(&cascades, ray_at(rays.rays[i], rays.lengths[i] * share));
        }
        CHECK_NEAR(visibility_fraction(rays.results[i], rays.lengths[i], rays.is_sky[i]),
                   sum / steps, 1e-12);
    }
    cascades_release(&cascades);
    free(buffer.segments);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exact_meets_a_dense_march_on_random_maps),
        cmocka_unit_test(test_segments_are_sorted_and_equal_vis_at_every_point),
        cmocka_unit_test(test_fractions_of_a_fan_are_those_of_its_segments),
        cmocka_unit_test(test_marched_is_the_mean_of_the_published_taps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
