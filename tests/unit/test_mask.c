#include "check.h"

#include "image/mask_queue.h"

enum { WIDTH = 61, HEIGHT = 40, MOST_STRETCHES = 2000 };

typedef struct {
    int count;
    double ends[MOST_STRETCHES][2];
} Stretches;

static void keep(void *context, int line, double from, double to)
{
    Stretches *found = (Stretches *)context + line;
    CHECK(found->count < MOST_STRETCHES && from <= to);
    CHECK(found->count == 0 || from >= found->ends[found->count - 1][1]);
    found->ends[found->count][0] = from;
    found->ends[found->count++][1] = to;
}

static bool is_covered(const Stretches *found, double t)
{
    bool is_in = false;
    for (int i = 0; i < found->count; i++) {
        is_in = is_in || (t >= found->ends[i][0] && t <= found->ends[i][1]);
    }
    return is_in;
}

/* Wide plains, which the walk skips, with lone texels in them, which it must not. */
static void test_stretches_are_where_a_plain_read_passes(void **state)
{
    (void)state;
    Random random = {9};
    float plane[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int row = i / WIDTH;
        const double wave = 0.5 + 0.4 * sin(0.08 * (i % WIDTH) + 1.0) * cos(0.1 * row);
        plane[i] = (float)(random_unit(&random) < 0.004 ? wave < 0.5 : wave);
    }
    for (int round = 0; round < 12; round++) {
        const Texture texture = {.planes = {plane},
                                 .width = WIDTH,
                                 .height = HEIGHT,
                                 .wrap_u = round % 3,
                                 .wrap_v = (round + 1) % 3,
                                 .filter = round / 3 % 2};
        Arena arena = {0};
        Mask mask;
        Error error;
        CHECK_OK(mask_build(&mask, &texture, 0.55, &arena, &error), error);
        Stretches *found = arena_new(&arena, MASK_LINES, sizeof *found, &error);
        MaskQueue queue = {.visit = keep, .context = found};
        for (int line = 0; line < MASK_LINES; line++) {
            const Vec3 a = random_point(&random, 1.6);
            Vec3 b = random_point(&random, 1.6);
            b = line % 10 == 0 ? vec3(a.x, b.y, 0) : line % 10 == 1 ? a : b;
            const double first = line % 2 ? 0.0 : 0.5 * random_unit(&random);
            const double last = line % 3 ? 1.0 : 1.0 - 0.5 * random_unit(&random);
            /* A third of the lines have vertex alpha. */
            const MaskEnd start = {{a.x, a.y}, line % 3 == 1 ? random_between(&random, 0.5, 1) : 1};
            const MaskEnd end = {{b.x, b.y}, line % 6 == 1 ? random_between(&random, 0.5, 1) : 1};
            CHECK(mask_queue_add(&queue, &mask, (MaskLine){start, end, first, last}) == line);
        }
        mask_queue_flush(&queue);
        for (int i = 0; i < 500 * MASK_LINES; i++) {
            const MaskLine *line = &queue.lines[i % MASK_LINES];
            const double t = random_unit(&random);
            const Uv uv = {mix(line->start.uv.u, line->end.uv.u, t),
                           mix(line->start.uv.v, line->end.uv.v, t)};
            const double value =
                mix(line->start.weight, line->end.weight, t) * texture_value(&texture, uv);
            CHECK(is_covered(&found[i % MASK_LINES], t) ==
                  (t > line->first && t < line->last && value >= 0.55));
        }
        arena_release(&arena);
    }
}

/* Halfway between a row of ones and a row of zeros the value is exactly ½, the usual cutoff. */
static void test_a_line_on_which_the_value_equals_the_threshold_holds_throughout(void **state)
{
    (void)state;
    float plane[] = {1, 1, 0, 0};
    const Texture texture = {.planes = {plane}, .width = 2, .height = 2};
    Arena arena = {0};
    Mask mask;
    Error error;
    CHECK_OK(mask_build(&mask, &texture, 0.5, &arena, &error), error);
    Stretches *found = arena_new(&arena, 2, sizeof *found, &error);
    MaskQueue queue = {.visit = keep, .context = found};
    for (int line = 0; line < 2; line++) {
        const double v = 0.5 * line;
        mask_queue_add(&queue, &mask, (MaskLine){{{0.0, v}, 1.0}, {{1.0, v}, 1.0}, 0.0, 1.0});
    }
    mask_queue_flush(&queue);
    for (int line = 0; line < 2; line++) {
        CHECK(found[line].count == 1);
        CHECK(found[line].ends[0][0] == 0.0 && found[line].ends[0][1] == 1.0);
    }
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stretches_are_where_a_plain_read_passes),
        cmocka_unit_test(test_a_line_on_which_the_value_equals_the_threshold_holds_throughout)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
