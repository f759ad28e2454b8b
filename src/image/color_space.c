#include "image/color_space.h"

#include "base/memory.h"
#include "base/names.h"
#include "image/color.h"

#include <stdio.h>
#include <string.h>

enum { NO_CODE = -1 };

#define D65 0.3127F, 0.329F
#define WHITE_C 0.310F, 0.316F
#define WHITE_ACES 0.32168F, 0.33767F

static const struct {
    const char *interop;
    int cicp, khronos;
    float primaries[8];
} GAMUTS[] = {
    {"rec709 srgb", 1, 1, {0.64F, 0.33F, 0.3F, 0.6F, 0.15F, 0.06F, D65}},
    {"rec2020", 9, 4, {0.708F, 0.292F, 0.17F, 0.797F, 0.131F, 0.046F, D65}},
    {"p3d65 displayp3", 12, 10, {0.68F, 0.32F, 0.265F, 0.69F, 0.15F, 0.06F, D65}},
    {"adobergb", NO_CODE, 11, {0.64F, 0.33F, 0.21F, 0.71F, 0.15F, 0.06F, D65}},
    {"ap0", NO_CODE, 6, {0.7347F, 0.2653F, 0.0F, 1.0F, 0.0001F, -0.077F, WHITE_ACES}},
    {"ap1", NO_CODE, 7, {0.713F, 0.293F, 0.165F, 0.83F, 0.128F, 0.044F, WHITE_ACES}},
    {"ciexyzd65 xyzd65", 10, 5, {1.0F, 0.0F, 0.0F, 1.0F, 0.0F, 0.0F, 1.0F / 3, 1.0F / 3}},
    /* DCI-P3; BT.601 of 625 and of 525 lines; SMPTE 240M; NTSC of 1953 */
    {"", 11, NO_CODE, {0.68F, 0.32F, 0.265F, 0.69F, 0.15F, 0.06F, 0.314F, 0.351F}},
    {"", 5, 2, {0.64F, 0.33F, 0.29F, 0.6F, 0.15F, 0.06F, D65}},
    {"", 6, 3, {0.63F, 0.34F, 0.31F, 0.595F, 0.155F, 0.07F, D65}},
    {"", 7, NO_CODE, {0.63F, 0.34F, 0.31F, 0.595F, 0.155F, 0.07F, D65}},
    {"", 4, 8, {0.67F, 0.33F, 0.21F, 0.71F, 0.14F, 0.08F, WHITE_C}},
};

#define ADOBE_EXPONENT (563.0 / 256.0)

static const struct {
    const char *interop;
    int cicp, khronos;
    Transfer transfer;
    double exponent;
} CURVES[] = {
    {"lin", 8, 1, TRANSFER_LINEAR, 0.0},
    {"srgb srgbe", 13, 2, TRANSFER_SRGB, 0.0},
    {"g18", NO_CODE, NO_CODE, TRANSFER_POWER, 1.8},
    {"g22", 4, NO_CODE, TRANSFER_POWER, 2.2},
    {"g24", NO_CODE, 7, TRANSFER_POWER, 2.4},
    {"", 5, 14, TRANSFER_POWER, 2.8},
    {"", NO_CODE, 18, TRANSFER_POWER, ADOBE_EXPONENT},
    {"", 1, 3, TRANSFER_BT709, 0.0},
    {"", 6, NO_CODE, TRANSFER_BT709, 0.0},
    {"", 14, NO_CODE, TRANSFER_BT709, 0.0},
    {"", 15, NO_CODE, TRANSFER_BT709, 0.0},
    {"pq", 16, 10, TRANSFER_PQ, 0.0},
    {"hlg", 18, 8, TRANSFER_HLG, 0.0},
};

/* Rec. 709 as an ICC profile states it, adapted to D50. Editors copy these into headers. */
static const float SRGB_PROFILE[8] = {0.6484F, 0.3309F, 0.3212F, 0.5979F,
                                      0.1559F, 0.0660F, 0.3457F, 0.3585F};

/* Files round their chromaticities. The nearest other standard, BT.601, is 0.01 away. */
static bool are_near(const float a[8], const float b[8])
{
    bool near = true;
    for (int i = 0; i < 8; i++) {
        near &= fabsf(a[i] - b[i]) <= 2e-3F;
    }
    return near;
}

static Vec3 xyz_of(const float xy[2])
{
    return (Vec3){xy[0], xy[1], 1.0 - xy[0] - xy[1]};
}

static Vec3 white_of(const float primaries[8])
{
    return vec3_scale(xyz_of(primaries + 6), 1.0 / primaries[7]);
}

static Mat4 scaled_columns(const Mat4 *m, Vec3 by)
{
    return mat4_from_axes(vec3_scale(mat4_column(m, 0), by.x), vec3_scale(mat4_column(m, 1), by.y),
                          vec3_scale(mat4_column(m, 2), by.z), vec3_splat(0.0));
}

/* The columns are the primaries, each scaled so that together they make white. */
static bool find_xyz_from_rgb(const float primaries[8], Mat4 *xyz_from_rgb)
{
    const Mat4 unscaled = mat4_from_axes(xyz_of(primaries), xyz_of(primaries + 2),
                                         xyz_of(primaries + 4), vec3_splat(0.0));
    Mat4 inverse;
    if (!(primaries[7] > 0.0F) || !mat4_invert(&unscaled, &inverse)) {
        return false;
    }
    const Vec3 amounts = mat4_direction(&inverse, white_of(primaries));
    *xyz_from_rgb = scaled_columns(&unscaled, amounts);
    return amounts.x > 0.0 && amounts.y > 0.0 && amounts.z > 0.0 && isfinite(vec3_length(amounts));
}

/* Bradford's adaptation scales three cone responses by the ratio of the two whites. */
static Mat4 adaptation(Vec3 from, Vec3 to)
{
    static const Mat4 CONES = {{{0.8951, 0.2664, -0.1614, 0},
                                {-0.7502, 1.7135, 0.0367, 0},
                                {0.0389, -0.0685, 1.0296, 0},
                                {0, 0, 0, 1}}};
    Mat4 inverse;
    mat4_invert(&CONES, &inverse);
    const Vec3 a = mat4_direction(&CONES, from);
    const Vec3 b = mat4_direction(&CONES, to);
    const Mat4 scaled = scaled_columns(&inverse, (Vec3){b.x / a.x, b.y / a.y, b.z / a.z});
    return mat4_mul(&scaled, &CONES);
}

bool color_space_set_primaries(ColorSpace *space, const float primaries[8], Error *error)
{
    const float *p = primaries;
    space->has_matrix = !are_near(p, COLOR_REC709) && !are_near(p, SRGB_PROFILE);
    Mat4 xyz_from_file;
    if (!find_xyz_from_rgb(p, &xyz_from_file)) {
        return error_set(error,
                         "its primaries do not surround its white: red %.4g %.4g, green %.4g %.4g, "
                         "blue %.4g %.4g, white %.4g %.4g",
                         p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]);
    }
    /* A file of XYZ itself names equal energy only to fix its scale, so it is not adapted. */
    const bool is_xyz = p[0] == 1.0F && p[3] == 1.0F && p[4] == 0.0F && p[6] == p[7];
    const Mat4 adapt = is_xyz ? mat4_identity() : adaptation(white_of(p), white_of(COLOR_REC709));
    const Mat4 adapted = mat4_mul(&adapt, &xyz_from_file);
    Mat4 xyz_from_rec709;
    Mat4 rec709_from_xyz;
    find_xyz_from_rgb(COLOR_REC709, &xyz_from_rec709);
    mat4_invert(&xyz_from_rec709, &rec709_from_xyz);
    space->rec709_from_file = mat4_mul(&rec709_from_xyz, &adapted);
    return true;
}

bool color_space_set_colorants(ColorSpace *space, const Vec3 xyz[3], Error *error)
{
    float primaries[8];
    for (int i = 0; i < 8; i++) {
        const Vec3 v = i < 6 ? xyz[i / 2] : vec3_add(xyz[0], vec3_add(xyz[1], xyz[2]));
        primaries[i] = (float)(vec3_at(v, i % 2) / (v.x + v.y + v.z));
    }
    return color_space_set_primaries(space, primaries, error);
}

static void set_curve(ColorSpace *space, int index)
{
    space->transfer = CURVES[index].transfer;
    space->exponent = CURVES[index].exponent;
}

static bool set_codes(ColorSpace *space, bool is_cicp, int primaries, int transfer, Error *error)
{
    const int unspecified = is_cicp ? CICP_UNSPECIFIED : 0;
    bool has_curve = transfer == unspecified;
    for (int i = 0; i < COUNT_OF(CURVES); i++) {
        if (transfer == (is_cicp ? CURVES[i].cicp : CURVES[i].khronos)) {
            set_curve(space, i);
            has_curve = true;
        }
    }
    for (int i = 0; has_curve && i < COUNT_OF(GAMUTS); i++) {
        if (primaries == (is_cicp ? GAMUTS[i].cicp : GAMUTS[i].khronos)) {
            return color_space_set_primaries(space, GAMUTS[i].primaries, error);
        }
    }
    return (has_curve && primaries == unspecified) ||
           error_set(error,
                     "its %s states the %s %d, which refcast does not know; convert it to linear "
                     "Rec. 709",
                     is_cicp ? "cICP tag" : "format descriptor",
                     has_curve ? "primaries" : "transfer function",
                     has_curve ? primaries : transfer);
}

bool color_space_set_cicp(ColorSpace *space, int primaries, int transfer, Error *error)
{
    return set_codes(space, true, primaries, transfer, error);
}

bool color_space_set_khronos(ColorSpace *space, int primaries, int transfer, Error *error)
{
    return set_codes(space, false, primaries, transfer, error);
}

/* A name is [namespace:]curve_gamut_state. */
bool color_space_set_interop(ColorSpace *space, const char *id, Error *error)
{
    const char *name = strrchr(id, ':') ? strrchr(id, ':') + 1 : id;
    if (names_find_word("data", name) == 0) {
        *space = (ColorSpace){0};
        return true;
    }
    if (!name[0] || names_find_word("unknown", name) == 0) {
        return true;
    }
    char curve[16] = "";
    char gamut[16] = "";
    sscanf(name, "%15[^_]_%15[^_]", curve, gamut);
    for (int c = 0; c < COUNT_OF(CURVES); c++) {
        for (int g = 0; g < COUNT_OF(GAMUTS); g++) {
            if (names_find_word(CURVES[c].interop, curve) >= 0 &&
                names_find_word(GAMUTS[g].interop, gamut) >= 0) {
                set_curve(space, c);
                if (space->exponent == 2.2 && names_find_word("adobergb", gamut) == 0) {
                    space->exponent = ADOBE_EXPONENT;
                }
                return color_space_set_primaries(space, GAMUTS[g].primaries, error);
            }
        }
    }
    return error_set(error,
                     "its colorInteropID is \"%.60s\", which refcast does not know; convert it to "
                     "lin_rec709_scene",
                     id);
}

/* SMPTE ST 2084, in cd/m². */
static double pq_decode(double encoded)
{
    const double root = pow(saturate(encoded), 32.0 / 2523.0);
    const double ratio = max2(root - 107.0 / 128.0, 0.0) / (2413.0 / 128.0 - 2392.0 / 128.0 * root);
    return 10000.0 * pow(ratio, 8192.0 / 1305.0);
}

/* The inverse of the HLG OETF of ITU-R BT.2100. */
static double hlg_decode(double encoded)
{
    return encoded <= 0.5 ? encoded * fabs(encoded) / 3.0
                          : (exp((encoded - 0.55991073) / 0.17883277) + 0.28466892) / 12.0;
}

double color_space_decode(const ColorSpace *space, double encoded)
{
    switch (isfinite(encoded) ? space->transfer : TRANSFER_LINEAR) {
    case TRANSFER_SRGB:
        return srgb_decode(encoded);
    case TRANSFER_POWER:
        return copysign(pow(fabs(encoded), space->exponent), encoded);
    case TRANSFER_BT709:
        return encoded < 0.081 ? encoded / 4.5 : pow((encoded + 0.099) / 1.099, 1.0 / 0.45);
    case TRANSFER_PQ:
        return pq_decode(encoded) / 203.0;
    case TRANSFER_HLG:
        return hlg_decode(encoded) / hlg_decode(0.75);
    default:
        return encoded;
    }
}

void color_space_linearize(const ColorSpace *space, ColorPixels pixels)
{
    for (int c = 0; space->transfer != TRANSFER_LINEAR && c < 3 && pixels.rgb[c]; c++) {
#pragma omp parallel for if (pixels.count > PARALLEL_PIXELS)
        for (size_t i = 0; i < pixels.count; i++) {
            float *value = pixels.rgb[c] + i * pixels.stride;
            *value = (float)color_space_decode(space, *value);
        }
    }
}

size_t color_space_convert(const ColorSpace *space, ColorPixels pixels, bool clips)
{
    /* A Rec. 709 primary that went through 8 bits of a wider gamut comes back this far below 0. */
    const double rounding = 5e-3;
    if (!space->has_matrix || !pixels.rgb[1]) {
        return 0;
    }
    size_t clipped = 0;
#pragma omp parallel for reduction(+ : clipped) if (pixels.count > PARALLEL_PIXELS)
    for (size_t i = 0; i < pixels.count; i++) {
        const size_t at = i * pixels.stride;
        const Vec3 stored = {pixels.rgb[0][at], pixels.rgb[1][at], pixels.rgb[2][at]};
        const Vec3 color = mat4_direction(&space->rec709_from_file, stored);
        const double least =
            clips ? min2(min2(stored.x, stored.y), min2(stored.z, 0.0)) : -INFINITY;
        bool is_clipped = false;
        for (int c = 0; c < 3; c++) {
            const double value = vec3_at(color, c);
            is_clipped |= value < least - rounding * vec3_largest(color);
            pixels.rgb[c][at] = (float)(value < least && isfinite(value) ? least : value);
        }
        clipped += is_clipped;
    }
    return clipped;
}
