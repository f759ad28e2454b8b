#include "scene/sky_keys.h"

#include "image/envmap_file.h"

static bool check_sky(const void *value, Error *error)
{
    const SkyKeys *sky = value;
    const bool has_layout = sky->layout >= 0;
    return sky->image || (!has_layout && sky->flip == FLIP_NONE) ||
           error_set(error, "%s does nothing without \"image\"", has_layout ? "layout" : "flip");
}

static const Key SKY_KEYS[] = {
    {"color", KEY_COLOR, AT(SkyKeys, color), "0", "a uniform radiance", .excludes = "image"},
    {"image", KEY_FILE, AT(SkyKeys, image), NULL, "a panorama or cubemap"},
    {"layout", KEY_CHOICE, AT(SkyKeys, layout), NULL,
     "how the image holds the sphere; needed when its shape leaves that open",
     .choices = ENVMAP_LAYOUT_NAMES},
    {"flip", KEY_CHOICE, AT(SkyKeys, flip), "\"none\"",
     "the axis to negate before a direction indexes the image", .choices = ENVMAP_FLIP_NAMES},
    {"rotation_deg", KEY_NUMBERS, AT(SkyKeys, rotation_deg), "[0, 0, 0]",
     "turns the sky about world X, then Y, then Z", .count = 3},
    {"follows_sun", KEY_BOOL, AT(SkyKeys, follows_sun), "false",
     "then turns it about Y, so that what lay at +X lies under the sun"},
    {"intensity", KEY_NUMBER, AT(SkyKeys, intensity), "1", "multiplies the sky", NON_NEGATIVE},
    {"tint", KEY_COLOR, AT(SkyKeys, tint), "1", "multiplies the sky, channel by channel"},
};
const Table SKY_TABLE = {TABLE(SkyKeys, SKY_KEYS), check_sky};
