/* PFM, and what we read of Radiance HDR, PNG and JPEG around stb_image. */
#include "fuzz.h"

#include "image/tags.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {""};
    if (size == 0 || data[0] == 'P' || data[0] == '#') {
        Image *image = image_decode(data, size, IMAGE_COLOR, &error);
        require_outcome(image, error.message);
        image_destroy(image);
    } else {
        const bool ok =
            (data[0] == 0xff ? tags_check_jpeg : tags_check_png)(data, size, IMAGE_COLOR, &error);
        require_outcome(ok, error.message);
    }
    return 0;
}
