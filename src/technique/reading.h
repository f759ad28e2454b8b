#ifndef TECHNIQUE_READING_H
#define TECHNIQUE_READING_H

#include "base/rgb.h"
#include "envfilter/level_curve.h"
#include "numeric/simd.h"
#include "probe/convention.h"
#include "technique/capture.h"

#include <string.h>

/* The steps of reading an environment at a point, which lighting and explaining share. */

/* Takes the probe's capture if no point has needed it yet. NULL after a shortage. */
static inline const EnvFilter *reading_obtain_probe(const Environment *environment, int probe)
{
    const EnvFilter *envfilter = capture_obtain(environment->captures[probe]);
    shortage_note(environment->shortage, envfilter != NULL);
    return envfilter;
}

/* The lobe's own directions stand in for bending, which only imitates them. */
static inline Vec3 reading_reflect(const Environment *environment, const EnvironmentPoint *point)
{
    return convention_reflect(environment->method.is_split ? environment->rules->bend : BEND_NONE,
                              point->normal, point->view, point->roughness);
}

static inline ProbeLookup reading_look_up(const Environment *environment, const Probe *probe,
                                          const EnvironmentPoint *point, Vec3 reflected)
{
    if (probe) {
        return probe_lookup(probe, environment->rules, point->point, reflected, point->roughness);
    }
    return (ProbeLookup){
        .dir = vec3_normalize(reflected), .hit = point->point, .roughness = point->roughness};
}

/* `envfilter` is NULL for a mixed sky. */
static inline double reading_mip_level(const Environment *environment, const EnvFilter *envfilter,
                                       double roughness)
{
    const ReflectionsKeys *rules = environment->rules;
    return level_curve_level(rules->level_curve,
                             envfilter
                                 ? envfilter_level_count(envfilter)
                                 : level_curve_count(rules, envfilter_default_options().ray_side),
                             roughness);
}

static inline void reading_sky(const Environment *environment, const EnvironmentPoint *point,
                               SkyMix *mix)
{
    mix->count = 1;
    mix->terms[0] = (SkyTerm){.envfilter = environment->sky, .weight = 1.0};
    if (environment->skylight &&
        !shortage_note(environment->shortage,
                       skylight_mix(environment->skylight, point->point, point->roughness, mix))) {
        mix->count = 0;
    }
}

static inline void reading_skylight_means(const Environment *environment, const Vec3 *points,
                                          const EnvFilterQuery *queries, int count, Estimate *means)
{
    if (!shortage_note(environment->shortage,
                       skylight_means(environment->skylight, points, queries, count, means))) {
        memset(means, 0, (size_t)count * sizeof *means);
    }
}

/* Completes reads of a probe's filter with its capture_settle(). `probe` is NULL for the sky, here
 * and below. */
static inline void reading_settle(const Environment *environment, const Probe *probe,
                                  const EnvFilterQuery *queries, const Rgb *beside, int count,
                                  Estimate *filtered)
{
    if (probe) {
        Capture *capture = environment->captures[probe - environment->probes->probes];
        shortage_note(environment->shortage,
                      capture_settle(capture, queries, beside, count, filtered));
    }
}

/* F, or under `mips` their read of it. */
static inline void reading_filter(const Environment *environment, const Probe *probe,
                                  const EnvFilter *envfilter, const EnvFilterQuery *queries,
                                  const Rgb *beside, int count, Estimate *filtered)
{
    const ReflectionsKeys *rules = environment->rules;
    EnvFilterQuery scaled[BATCH];
    bool ok;
    if (environment->method.reads_mips) {
        Vec3 dirs[BATCH];
        double levels[BATCH];
        for (int i = 0; i < count; i++) {
            dirs[i] = queries[i].dir;
            levels[i] = reading_mip_level(environment, envfilter, queries[i].roughness);
        }
        ok = envfilter_read_mips(envfilter, dirs, levels, count, filtered);
    } else {
        for (int i = 0; i < count; i++) {
            scaled[i] = queries[i];
            scaled[i].roughness = level_curve_scaled(rules, queries[i].roughness);
        }
        ok = envfilter_convolve(envfilter, rules->filter_weight, scaled, count, filtered);
        queries = scaled;
    }
    if (!shortage_note(environment->shortage, ok)) {
        memset(filtered, 0, (size_t)count * sizeof *filtered);
    }
    reading_settle(environment, probe, queries, beside, count, filtered);
}

static inline EnvFilterQuery reading_irradiance_query(const Environment *environment,
                                                      const Probe *probe,
                                                      const EnvironmentPoint *point)
{
    const Vec3 normal = point->irradiance_normal;
    return (EnvFilterQuery){probe && environment->rules->diffuse_parallax
                                ? reading_look_up(environment, probe, point, normal).dir
                                : normal,
                            1.0, true};
}

/* What stands for the cosine-weighted means. */
static inline void reading_irradiance(const Environment *environment, const Probe *probe,
                                      const EnvFilter *envfilter, const EnvFilterQuery *queries,
                                      int count, Estimate *means)
{
    const IrradianceKind kind = environment->shading.keys->irradiance;
    if (probe && !isnan(probe->keys->ambient.r)) {
        for (int i = 0; i < count; i++) {
            means[i] = (Estimate){.value = probe->keys->ambient};
        }
    } else if (kind == IRRADIANCE_LAST_LEVEL) {
        reading_filter(environment, probe, envfilter, queries, NULL, count, means);
    } else if (!shortage_note(
                   environment->shortage,
                   kind == IRRADIANCE_SH9
                       ? envfilter_sh9_means(envfilter, queries, count, means)
                       : envfilter_convolve(envfilter, FILTER_COSINE, queries, count, means))) {
        memset(means, 0, (size_t)count * sizeof *means);
    } else {
        reading_settle(environment, probe, queries, NULL, count, means);
    }
}

/* The same of a skylight, which has quicker tables of the true means only. */
static inline void reading_skylight_irradiance(const Environment *environment, const Vec3 *points,
                                               const EnvFilterQuery *queries, int count,
                                               Estimate *means)
{
    if (environment->shading.keys->irradiance == IRRADIANCE_COSINE) {
        reading_skylight_means(environment, points, queries, count, means);
        return;
    }
    for (int i = 0; i < count; i++) {
        SkyMix mix;
        reading_sky(environment, &(EnvironmentPoint){.point = points[i], .roughness = 1.0}, &mix);
        means[i] = (Estimate){0};
        for (const SkyTerm *term = mix.terms; term < mix.terms + mix.count; term++) {
            const EnvFilterQuery query = {
                term->is_turned ? mat4_direction(&mix.turn, queries[i].dir) : queries[i].dir, 1.0,
                true};
            Estimate part;
            reading_irradiance(environment, NULL, term->envfilter, &query, 1, &part);
            part.error = rgb_add_scaled(part.error, rgb_abs(part.value), term->relative_error);
            means[i] = estimate_add(means[i], part, rgb_splat(term->weight));
        }
    }
}

static inline EnvFilterQuery reading_query(const EnvironmentPoint *point, ProbeLookup lookup)
{
    return (EnvFilterQuery){lookup.dir, lookup.roughness,
                            point->is_roughness_common && lookup.roughness == point->roughness};
}

/* Babylon.js's antialiasing widens the lobe, but leaves its albedo alone. */
static inline double reading_albedo_roughness(const ShadingKeys *keys,
                                              const EnvironmentPoint *point)
{
    return keys->antialiasing == ANTIALIAS_BABYLONJS && point->surface
               ? shading_roughness(keys, point->surface->roughness, 0.0, true)
               : point->roughness;
}

/* Even under `mips` a mirror has Schlick's term itself, which no texel of the table holds. */
static inline Dfg reading_dfg(const Environment *environment, const EnvironmentPoint *point,
                              Vec3 normal)
{
    const double n_dot_v = saturate(vec3_dot(normal, point->view));
    const double f0 = min2(point->f0.r, min2(point->f0.g, point->f0.b));
    const double roughness = reading_albedo_roughness(environment->shading.keys, point);
    Dfg dfg = {0};
    shortage_note(environment->shortage,
                  environment->method.reads_mips && roughness > 0.0
                      ? dfg_table_read_texels(environment->dfg, environment->rules->dfg_resolution,
                                              n_dot_v, roughness, f0, &dfg)
                      : dfg_table_read(environment->dfg, n_dot_v, roughness, f0, &dfg));
    return dfg;
}

/* The terms that the shading model has in their place. */
static inline Dfg reading_shading_dfg(const Environment *environment, const EnvironmentPoint *point)
{
    const DfgKind kind = environment->shading.keys->dfg;
    if (kind == DFG_INTEGRATED) {
        return reading_dfg(environment, point, point->irradiance_normal);
    }
    const SplitAlbedo fitted =
        shading_fitted_dfg(kind, saturate(vec3_dot(point->irradiance_normal, point->view)),
                           reading_albedo_roughness(environment->shading.keys, point));
    return (Dfg){.a = fitted.a, .b = fitted.b};
}

static inline int reading_blend(const Environment *environment, const EnvironmentPoint *point,
                                Vec3 reflected, ProbeShare *shares, double *sky)
{
    *sky = 1.0;
    return environment->probes ? probe_set_blend(environment->probes, point->point, point->normal,
                                                 reflected, shares, sky)
                               : 0;
}

#endif
