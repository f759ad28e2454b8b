#include "technique/environment.h"

#include "geometry/world.h"
#include "material/ambient.h"
#include "material/shares.h"
#include "technique/gathering.h"

#include <stdlib.h>
#include <string.h>

static bool is_roughness_common(const Surface *surface)
{
    const Texture *textures = surface->part ? surface->part->material->textures : NULL;
    return surface->normal_change == 0.0 &&
           !(textures &&
             (textures[SLOT_ROUGHNESS].planes[0] || textures[SLOT_CLEARCOAT_ROUGHNESS].planes[0]));
}

/* Written in place: copying a struct that was just filled waits for each of its stores. */
void environment_point_make(EnvironmentPoint *restrict point, const ShadingKeys *keys,
                            const Surface *surface, Vec3 view, uint64_t seed)
{
    const Vec3 normal = surface_facing_normal(surface->normal, view);
    *point = (EnvironmentPoint){
        .point = surface->point,
        .origin = surface->origin,
        .normal = normal,
        .view = view,
        .irradiance_normal = normal,
        .surface = surface,
        .needs_irradiance = !surface->is_unlit && ambient_needs_irradiance(keys, surface),
        .f0 = surface_f0(surface),
        .specular = surface->is_unlit ? 0.0 : surface->specular,
        .roughness = shading_roughness(keys, surface->roughness, surface->normal_change, true),
        .is_roughness_common = is_roughness_common(surface),
        .has_other_light = false,
        .other_light = {0.0, 0.0, 0.0},
        .seed = seed,
    };
    if (surface->is_extended) {
        const SurfaceExtensions *more = &surface->extensions;
        const double f90 =
            mix(max2(more->specular_weight, more->iridescence), 1.0, surface->metallic);
        point->normal = ambient_bent_normal(surface, normal, view);
        point->f0 = rgb_scale(point->f0, f90 > 0.0 ? 1.0 / f90 : 0.0);
        point->specular *= f90;
    }
}

/* Must precede the point's probes, since a constant sky sets the sums and does not add to them. */
static void queue_sky(Gathering *gathering, int place, double weight, int *next)
{
    const Environment *environment = gathering->environment;
    const EnvironmentPoint *point = &gathering->points[place];
    Rgb colour;
    if (environment->sky && envfilter_is_constant(environment->sky, &colour)) {
        gathering->diffuse[place].value = gathering->specular[place].value =
            rgb_scale(colour, weight);
        return;
    }
    gathering->sky_weights[place] = weight;
    if (environment->skylight && gathering_sky_route(environment, point) != SKY_MIXED) {
        return;
    }
    SkyMix mix;
    reading_sky(environment, point, &mix);
    for (int i = 0; i < mix.count; i++) {
        SkyTerm *term = &mix.terms[i];
        term->weight *= weight;
        if (term->is_turned) {
            gathering->turns[place] = mix.turn;
        }
        if (term->weight != 0.0) {
            gathering_queue(gathering, term, NULL, place, next);
        }
    }
}

/* A skylight's own means, about the normals or about the reflections. */
static void add_skylight_means(Gathering *gathering, int count, bool is_specular)
{
    const Environment *environment = gathering->environment;
    Vec3 points[BATCH];
    EnvFilterQuery queries[BATCH];
    Estimate means[BATCH], *sums = is_specular ? gathering->specular : gathering->diffuse;
    int places[BATCH], wanted = 0;
    for (int i = 0; i < count; i++) {
        const EnvironmentPoint *point = &gathering->points[i];
        if (gathering->sky_weights[i] > 0.0 &&
            (is_specular ? gathering_sky_route(environment, point) == SKY_MEAN
                         : point->needs_irradiance)) {
            queries[wanted] = is_specular
                                  ? reading_query(point, reading_look_up(environment, NULL, point,
                                                                         gathering->reflected[i]))
                                  : (EnvFilterQuery){point->irradiance_normal, 1.0, true};
            if (is_specular) {
                queries[wanted].roughness =
                    level_curve_scaled(environment->rules, point->roughness);
            }
            points[wanted] = point->point;
            places[wanted++] = i;
        }
    }
    if (wanted > 0) {
        (is_specular ? reading_skylight_means
                     : reading_skylight_irradiance)(environment, points, queries, wanted, means);
    }
    for (int i = 0; i < wanted; i++) {
        const int place = places[i];
        sums[place] = estimate_add(sums[place], means[i], rgb_splat(gathering->sky_weights[place]));
    }
}

/* Reading the table is costly, so it is left out where nothing depends on it. */
static Dfg dfg_if_needed(const Gathering *gathering, int place)
{
    const Environment *environment = gathering->environment;
    const EnvironmentPoint *point = &gathering->points[place];
    const Estimate mean = gathering->specular[place];
    const ShadingKeys *keys = environment->shading.keys;
    const bool is_needed = !(rgb_is_zero(mean.value) && rgb_is_zero(mean.error)) ||
                           point->surface->is_extended || keys->irradiance_blend ||
                           shares_need_albedo(shading_environment_rules(keys));
    return point->specular != 0.0 && is_needed ? reading_shading_dfg(environment, point)
                                               : (Dfg){.a = 1.0};
}

static void apply_material(const Gathering *gathering, int place, EnvironmentLight *light)
{
    const Environment *environment = gathering->environment;
    const EnvironmentPoint *point = &gathering->points[place];
    const Estimate mean = gathering->specular[place], irradiance = gathering->diffuse[place];
    const Dfg dfg = dfg_if_needed(gathering, place);
    const AmbientQuery query = {point->irradiance_normal,
                                point->view,
                                point->roughness,
                                {dfg.a, dfg.b},
                                environment->method.is_traced};
    const AmbientResponse response =
        point->surface->is_unlit ? (AmbientResponse){0}
                                 : ambient_response(environment->shading, point->surface, &query);
    const Estimate diffuse = estimate_add((Estimate){0}, irradiance, response.diffuse);
    const Rgb albedo_error = rgb_add_scaled(rgb_splat(dfg.b_error), point->f0, dfg.a_error);
    Estimate specular = {
        .error = rgb_scale(rgb_mul(rgb_abs(mean.value), albedo_error), point->specular)};
    specular = estimate_add(estimate_add(specular, mean, response.reflection), irradiance,
                            response.scattered);
    light->scattered = rgb_mul(irradiance.value, response.scattered);
    light->transmission = response.transmission;
    light->coat = response.coat;
    /* A mix may have negative weights, and so overshoot below black. */
    const Rgb least = rgb_splat(gathering->environment->sky ? -INFINITY : 0.0);
    light->diffuse = rgb_max(least, diffuse.value);
    light->specular = rgb_max(least, specular.value);
    light->error = rgb_add(diffuse.error, specular.error);
}

/* NULL if there is none. */
static const ProbeShare *heaviest_share(const ProbeShare *shares, int count)
{
    const ProbeShare *heaviest = NULL;
    for (int i = 0; i < count; i++) {
        heaviest = !heaviest || shares[i].weight > heaviest->weight ? &shares[i] : heaviest;
    }
    return heaviest;
}

static void set_layers(const Gathering *gathering, int place, const ProbeShare *heaviest,
                       EnvironmentLight *light)
{
    const Environment *environment = gathering->environment;
    const EnvironmentPoint *point = &gathering->points[place];
    const Probe *probe = heaviest ? &environment->probes->probes[heaviest->probe] : NULL;
    const ProbeLookup lookup =
        reading_look_up(environment, probe, point, gathering->reflected[place]);
    const EnvFilter *envfilter =
        heaviest ? reading_obtain_probe(environment, heaviest->probe) : environment->sky;
    light->lookup = lookup.dir;
    light->proxy_hit = lookup.hit;
    light->mip_level = reading_mip_level(environment, envfilter, lookup.roughness);
    light->is_outside = lookup.is_outside;
}

static void queue_point(Gathering *gathering, int place, EnvironmentLight *layers, float *weights)
{
    const Environment *environment = gathering->environment;
    const EnvironmentPoint *point = &gathering->points[place];
    ProbeShare shares[PROBE_MAX_COUNT];
    double sky;
    gathering->reflected[place] = reading_reflect(environment, point);
    gathering->diffuse[place] = gathering->specular[place] = (Estimate){0};
    const int count = reading_blend(environment, point, gathering->reflected[place], shares, &sky);
    gathering->sky_weights[place] = 0.0;
    if (layers) {
        set_layers(gathering, place, heaviest_share(shares, count), layers);
    }
    if (weights) {
        const int probe_count = environment->probes ? environment->probes->count : 0;
        weights += (size_t)place * (probe_count + 1);
        memset(weights, 0, probe_count * sizeof(float));
        weights[probe_count] = (float)sky;
        for (int i = 0; i < count; i++) {
            weights[shares[i].probe] = (float)shares[i].weight;
        }
    }
    if (!point->needs_irradiance && (point->specular == 0.0 || environment->method.is_traced)) {
        return;
    }
    int next = 0;
    if (sky > 0.0) {
        queue_sky(gathering, place, sky, &next);
    }
    for (int i = 0; i < count; i++) {
        const int probe = shares[i].probe;
        const EnvFilter *envfilter = reading_obtain_probe(environment, probe);
        if (envfilter) {
            gathering_queue(gathering,
                            &(SkyTerm){.envfilter = envfilter, .weight = shares[i].weight},
                            &environment->probes->probes[probe], place, &next);
        }
    }
}

void environment_light(const Environment *environment, const EnvironmentPoint *points, int count,
                       bool has_layers, EnvironmentLight *lights, float *weights)
{
    Gathering gathering;
    gathering.environment = environment;
    gathering.points = points;
    gathering.group_count = 0;
    gathering.cells = NULL;
    gathering.quads = (SamplingQuads){0};
    for (int i = 0; i < count; i++) {
        queue_point(&gathering, i, has_layers ? &lights[i] : NULL, weights);
    }
    gathering_flush(&gathering);
    if (environment->method.is_traced) {
        gathering_trace_lobes(&gathering, count);
    }
    if (environment->skylight) {
        add_skylight_means(&gathering, count, false);
        add_skylight_means(&gathering, count, true);
    }
    gathering_add_mirror_rays(&gathering, count);
    free(gathering.cells);
    sampling_quads_release(&gathering.quads);
    for (int i = 0; i < count; i++) {
        apply_material(&gathering, i, &lights[i]);
    }
}

bool environment_is_black(const Environment *environment)
{
    Rgb colour;
    return environment->sky && envfilter_is_constant(environment->sky, &colour) &&
           rgb_is_zero(colour) && !environment->method.is_traced &&
           !(environment->probes && environment->probes->count > 0);
}

bool environment_has_draft(const Environment *environment)
{
    bool has_draft = false;
    for (int i = 0; environment->probes && i < environment->probes->count && !has_draft; i++) {
        has_draft = capture_is_drafted(environment->captures[i]);
    }
    return has_draft;
}
