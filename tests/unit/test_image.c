#include "check.h"
#include "image/color.h"
#include "image/exr_encode.h"
#include "image/preview.h"
#include "image/read.h"

static const char *const NAMES[] = {"R", "a.name.that.is.longer.than.thirty.one.bytes", "B", "G"};

/* Noise, or noise in a few bits, which compresses. */
static Image *make_image(Random *random, int width, int height, int channels)
{
    Error error;
    Image *image = image_create(width, height, &error);
    CHECK_OK(image, error);
    const double grain = random_unit(random) < 0.5 ? 0x1p-3 : 0x1p-30;
    for (int c = 0; c < channels; c++) {
        float *values = image_add_channel(image, NAMES[c], &error);
        CHECK_OK(values, error);
        for (size_t i = 0; i < image_pixels(image); i++) {
            values[i] = (float)(grain * floor(random_between(random, -2.0, 2.0) / grain));
        }
    }
    return image;
}

static void test_what_is_written_reads_back_with_its_windows(void **state)
{
    (void)state;
    Random random = {1};
    for (int trial = 0; trial < 240; trial++) {
        Image *image = make_image(&random,
                                  1 + (int)(random_bits(&random) % (trial < 90    ? 3
                                                                    : trial < 228 ? 200
                                                                                  : 3000)),
                                  1 + (int)(random_bits(&random) % 70), 1 + trial % 4);
        image->x = trial % 7;
        image->y = trial % 11;
        image->full_width += 9;
        image->full_height += 13;
        const ExrOptions options = {(Compression)(trial % 3), trial % 5 == 0};
        Error error;
        Bytes file = {0};
        CHECK_OK(image_set_text(image, "note", "text", &error), error);
        CHECK_OK(exr_encode(image, options, NULL, &file, &error), error);
        Image *back =
            image_decode_with(file.data, file.size, &(ReadOptions){.keep_window = true}, &error);
        CHECK_OK(back, error);
        CHECK(memcmp(back, image, offsetof(Image, channels)) == 0);
        CHECK(strcmp(image_text(back, "note"), "text") == 0);
        CHECK(back->integrity == INTEGRITY_INTACT);
        for (int c = 0; c < image->channel_count; c++) {
            const float *values = image_channel(back, NAMES[c])->values;
            for (size_t i = 0; i < image_pixels(image); i++) {
                CHECK_NEAR(values[i], image->channels[c].values[i], options.half ? 0x1p-11 : 0.0);
            }
        }
        free(file.data);
        image_destroy(back);
        image_destroy(image);
    }
}

static void test_half_refuses_what_would_become_infinite(void **state)
{
    (void)state;
    Image *image = make_image(&(Random){2}, 4, 3, 1);
    const ExrOptions half = {.half = true};
    Error error;
    image->channels[0].values[0] = INFINITY;
    image->channels[0].values[9] = 65519.0F;
    CHECK_OK(image_write_exr("/dev/null", image, half, &error), error);
    image->channels[0].values[9] = -65520.0F;
    CHECK(!image_write_exr("/dev/null", image, half, &error));
    CHECK_CONTAINS(error.message, "channel R is -65520 at pixel (1, 2)");
    image_destroy(image);
}

static void test_an_exr_cut_anywhere_is_refused(void **state)
{
    (void)state;
    Image *image = make_image(&(Random){3}, 5, 40, 2);
    Error error;
    Bytes file = {0};
    CHECK_OK(exr_encode(image, (ExrOptions){.compression = COMPRESSION_ZIP}, NULL, &file, &error),
             error);
    for (size_t size = 0; size < file.size; size++) {
        unsigned char *cut = malloc(size + !size);
        CHECK(cut);
        CHECK(!image_decode(memcpy(cut, file.data, size), size, IMAGE_COLOR, &error));
        free(cut);
    }
    free(file.data);
    image_destroy(image);
}

static void test_a_value_that_is_not_finite_is_located_and_shown(void **state)
{
    (void)state;
    Image *image = make_image(&(Random){4}, 4, 3, 4);
    Error error;
    CHECK_OK(image_check_finite(image, &error), error);
    image_channel(image, "G")->values[7] = NAN;
    image_channel(image, "R")->values[0] = 2.118872F / 2; /* the curve is 0.85 at twice this */
    CHECK(!image_check_finite(image, &error));
    CHECK_CONTAINS(error.message, "channel G is NaN at pixel (3, 1)");
    unsigned char *rgb = preview_pixels(image, 1.0, &error);
    CHECK_OK(rgb, error);
    CHECK(rgb[0] == 237 && memcmp(rgb + 21, "\xff\0\xff", 3) == 0);
    free(rgb);
    image_destroy(image);
}

static void test_srgb_codes_survive_decoding(void **state)
{
    (void)state;
    CHECK_NEAR(srgb_decode(0.5), 0.21404114, 1e-8);
    for (int code = 0; code < 256; code++) {
        CHECK(srgb_code(srgb_decode(code / 255.0)) == code);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_is_written_reads_back_with_its_windows),
        cmocka_unit_test(test_half_refuses_what_would_become_infinite),
        cmocka_unit_test(test_an_exr_cut_anywhere_is_refused),
        cmocka_unit_test(test_a_value_that_is_not_finite_is_located_and_shown),
        cmocka_unit_test(test_srgb_codes_survive_decoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
