#ifndef MATERIAL_SHARES_H
#define MATERIAL_SHARES_H

#include "material/fresnel.h"
#include "material/shading.h"

typedef struct {
    EnergyRules rules;
    double n_dot_v, roughness;
    SplitAlbedo albedo; /* of the specular lobe; read only if shares_need_albedo() */
} SharesQuery;

/* How a surface shares out the light that it sends one way. Each lobe's factor includes what the
 * layers above it take. */
typedef struct {
    Fresnel specular; /* of the opaque part's single reflection */
    Rgb scattered;    /* the albedo of what its facets reflect more than once */
    Rgb diffuse;      /* the albedo of the base */
    Rgb lambertian;   /* that of the part of a metal that `specular` turns matt */
    /* The dielectric's own curve, and the share of its missing light that comes back wide. They are
     * set only where there is glass or coupling. */
    Fresnel dielectric;
    Rgb returned;
    Rgb glass; /* the weight of the part that transmits what `dielectric` does not reflect */
    Rgb sheen; /* multiplies sheen_lobe()/(n·v) */
    Rgb sheen_albedo;
    double coat; /* multiplies a lobe with F = 1 */
} Shares;

static inline bool shares_need_albedo(EnergyRules rules)
{
    return rules.scattering != SCATTERING_NONE || rules.coupling >= COUPLING_ALBEDO;
}

/* For any surface and rules. */
void shares_work_out(Shares *shares, const AlbedoTables *tables, const Surface *surface,
                     const SharesQuery *query);

/* True of what most pixels have: the core material under the default rules, or a matt one, which no
 * rule changes. It then has only a diffuse lobe of surface_albedo(), and the specular one below. */
SIMD_INLINE bool shares_are_plain(const Surface *surface, EnergyRules rules)
{
    const bool is_matt = surface->specular == 0.0 && surface->metallic == 0.0;
    return !surface->is_extended &&
           (is_matt || !(rules.fresnel | rules.scattering | rules.coupling));
}

SIMD_INLINE Fresnel shares_plain_specular(const Surface *surface)
{
    return (Fresnel){rgb_scale(surface_f0(surface), surface->specular),
                     rgb_splat(surface->specular)};
}

/* As shares_work_out(), with the plain case inline. */
SIMD_INLINE void shares_make(Shares *shares, const AlbedoTables *tables, const Surface *surface,
                             SharesQuery query)
{
    if (!shares_are_plain(surface, query.rules)) {
        const SharesQuery stored = query; /* so that the plain case keeps it in registers */
        shares_work_out(shares, tables, surface, &stored);
        return;
    }
    shares->specular = shares->dielectric = shares_plain_specular(surface);
    shares->diffuse = surface_albedo(surface);
    shares->scattered = shares->lambertian = shares->glass = shares->sheen = shares->sheen_albedo =
        rgb_splat(0.0);
    shares->coat = 0.0;
}

/* What a reflectance leaves to the layer below: by its largest channel as in glTF, which gives the
 * base no inverse colour, or else by channel, which loses nothing. */
static inline Rgb shares_remainder(Rgb reflectance, bool is_by_channel)
{
    return rgb_sub(rgb_splat(1.0),
                   is_by_channel ? reflectance : rgb_splat(rgb_largest(reflectance)));
}

#endif
