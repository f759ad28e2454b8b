#include "image/icc.h"

#include "base/memory.h"
#include "image/color.h"

#include <assert.h>
#include <lcms2.h>
#include <stdlib.h>

enum { RUN = 256 };

static bool refuse_damaged(Error *error)
{
    return error_set(error, "its ICC profile is damaged; save it again, or remove the profile");
}

/* Profiles hold sRGB's curve as a table, some of as few as 26 points. Such a file is to read as
 * one with no profile does. A power of 2.2 is 0.009 away. */
static bool is_srgb(const cmsToneCurve *curve)
{
    bool is_near = true;
    for (int code = 0; code <= 255; code++) {
        const double encoded = code / 255.0;
        is_near &= fabs(cmsEvalToneCurveFloat(curve, (float)encoded) - srgb_decode(encoded)) < 1e-3;
    }
    return is_near;
}

/* Floats may pass 1, where a curve that is held as a table would clamp them. */
static void apply_curve_to_floats(const cmsToneCurve *curve, float *values, ColorPixels pixels)
{
    const bool is_standard = is_srgb(curve);
    const size_t count = cmsIsToneCurveLinear(curve) ? 0 : pixels.count;
#pragma omp parallel for if (count > PARALLEL_PIXELS)
    for (size_t i = 0; i < count; i++) {
        float *value = values + i * pixels.stride;
        if (isfinite(*value)) {
            *value =
                is_standard ? (float)srgb_decode(*value) : cmsEvalToneCurveFloat(curve, *value);
        }
    }
}

static bool apply_curve(const cmsToneCurve *curve, int largest_code, float *values,
                        ColorPixels pixels, Error *error)
{
    if (largest_code == ICC_FLOATS) {
        apply_curve_to_floats(curve, values, pixels);
        return true;
    }
    float *table = memory_new((size_t)largest_code + 1, sizeof *table, error);
    if (!table) {
        return false;
    }
    const bool is_standard = is_srgb(curve);
    for (int code = 0; code <= largest_code; code++) {
        const double encoded = (double)code / largest_code;
        table[code] = is_standard ? (float)srgb_decode(encoded)
                                  : cmsEvalToneCurveFloat(curve, (float)encoded);
    }
#pragma omp parallel for if (pixels.count > PARALLEL_PIXELS)
    for (size_t i = 0; i < pixels.count; i++) {
        float *value = values + i * pixels.stride;
        *value = table[(int)((double)*value * largest_code + 0.5)];
    }
    free(table);
    return true;
}

/* The usual profile: a curve for each channel, and then a matrix. */
static bool apply_shaper(cmsHPROFILE profile, int largest_code, ColorPixels pixels,
                         ColorSpace *space, Error *error)
{
    static const cmsTagSignature CURVES[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    static const cmsTagSignature COLORANTS[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                                cmsSigBlueColorantTag};
    const bool is_grey = cmsGetColorSpace(profile) == cmsSigGrayData;
    Vec3 xyz[3];
    for (int c = 0; c < 3; c++) {
        const cmsToneCurve *curve = cmsReadTag(profile, is_grey ? cmsSigGrayTRCTag : CURVES[c]);
        const cmsCIEXYZ *colorant = is_grey ? cmsD50_XYZ() : cmsReadTag(profile, COLORANTS[c]);
        if (!curve || !colorant) {
            return refuse_damaged(error);
        }
        xyz[c] = (Vec3){colorant->X, colorant->Y, colorant->Z};
        if (pixels.rgb[c] && !apply_curve(curve, largest_code, pixels.rgb[c], pixels, error)) {
            return false;
        }
    }
    return is_grey || color_space_set_colorants(space, xyz, error) ||
           error_prefix(error, "its ICC profile");
}

static void transform_run(cmsHTRANSFORM transform, ColorPixels pixels, size_t first)
{
    const size_t count = pixels.count - first < RUN ? pixels.count - first : RUN;
    assert(pixels.rgb[0]);
    float given[RUN][3] = {{0}};
    float xyz[RUN][3];
    for (size_t i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++) {
            given[i][c] = pixels.rgb[pixels.rgb[c] ? c : 0][(first + i) * pixels.stride];
        }
    }
    cmsDoTransform(transform, given, xyz, (cmsUInt32Number)count);
    const double white[3] = {cmsD50X, cmsD50Y, cmsD50Z};
    for (size_t i = 0; i < count; i++) {
        for (int c = 0; c < 3 && pixels.rgb[c]; c++) {
            const int axis = pixels.rgb[1] ? c : 1;
            pixels.rgb[c][(first + i) * pixels.stride] = (float)(xyz[i][axis] / white[axis]);
        }
    }
}

/* Any other profile goes through lcms2 to XYZ, as fractions of its white, D50. */
static bool apply_tables(cmsHPROFILE profile, ColorPixels pixels, ColorSpace *space, Error *error)
{
    const bool is_grey = cmsGetColorSpace(profile) == cmsSigGrayData;
    cmsHPROFILE target = cmsCreateXYZProfile();
    cmsHTRANSFORM transform =
        target ? cmsCreateTransform(profile, is_grey ? TYPE_GRAY_FLT | EXTRA_SH(2) : TYPE_RGB_FLT,
                                    target, TYPE_XYZ_FLT, INTENT_RELATIVE_COLORIMETRIC,
                                    cmsFLAGS_NOCACHE)
               : NULL;
    if (target) {
        cmsCloseProfile(target);
    }
    if (!transform) {
        return refuse_damaged(error);
    }
#pragma omp parallel for if (pixels.count > PARALLEL_PIXELS)
    for (size_t first = 0; first < pixels.count; first += RUN) {
        transform_run(transform, pixels, first);
    }
    cmsDeleteTransform(transform);
    const Vec3 axes[3] = {{cmsD50X, 0, 0}, {0, cmsD50Y, 0}, {0, 0, cmsD50Z}};
    return color_space_set_colorants(space, axes, error);
}

static bool apply_profile(cmsHPROFILE profile, int largest_code, ColorPixels pixels,
                          ColorSpace *space, Error *error)
{
    if (cmsGetColorSpace(profile) != cmsSigRgbData && cmsGetColorSpace(profile) != cmsSigGrayData) {
        return error_set(error, "its ICC profile is for neither RGB nor grey; save it as RGB");
    }
    /* In a profile for PQ or HLG, only this tag tells of light above white. */
    enum { CICP_TAG = 0x63696370 };
    unsigned char cicp[12] = {0};
    if (cmsReadRawTag(profile, (cmsTagSignature)CICP_TAG, cicp, sizeof cicp) == sizeof cicp &&
        color_space_set_cicp(space, cicp[8], cicp[9], error) &&
        (space->transfer == TRANSFER_PQ || space->transfer == TRANSFER_HLG)) {
        color_space_linearize(space, pixels);
        space->transfer = TRANSFER_LINEAR;
        return true;
    }
    *space = (ColorSpace){0};
    const bool is_shaper = cmsIsMatrixShaper(profile) && cmsGetPCS(profile) == cmsSigXYZData &&
                           !cmsIsTag(profile, cmsSigAToB0Tag) && !cmsIsTag(profile, cmsSigAToB1Tag);
    return is_shaper ? apply_shaper(profile, largest_code, pixels, space, error)
                     : apply_tables(profile, pixels, space, error);
}

bool icc_linearize(Bytes profile, int largest_code, ColorPixels pixels, ColorSpace *space,
                   Error *error)
{
    *space = (ColorSpace){0};
    cmsHPROFILE opened = cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size);
    if (!opened) {
        return refuse_damaged(error);
    }
    const bool ok = apply_profile(opened, largest_code, pixels, space, error);
    cmsCloseProfile(opened);
    return ok;
}
