#include "technique/reading.h"

#include "base/memory.h"

#include <stdlib.h>

/* Adds an environment's part of a share whose lookup is set. */
static void explain_term(const Environment *environment, const Probe *probe,
                         const EnvironmentPoint *point, const SkyMix *mix, int index,
                         EnvironmentShare *share)
{
    const EnvFilter *envfilter = mix->terms[index].envfilter;
    const double part = mix->terms[index].weight;
    EnvFilterQuery along = reading_query(point, share->lookup);
    along.dir = mix->terms[index].is_turned ? mat4_direction(&mix->turn, along.dir) : along.dir;
    const EnvFilterQuery about = reading_irradiance_query(environment, probe, point);
    Estimate filtered, mean, mirror = {0};
    reading_filter(environment, probe, envfilter, &along, NULL, 1, &filtered);
    if (share->probe < 0 && environment->skylight) {
        reading_skylight_irradiance(environment, &point->point, &about, 1, &mean);
    } else {
        reading_irradiance(environment, probe, envfilter, &about, 1, &mean);
    }
    envfilter_read(envfilter, &along.dir, 1, &mirror.value);
    reading_settle(environment, probe, &(EnvFilterQuery){.dir = along.dir}, NULL, 1, &mirror);
    share->mip_level = reading_mip_level(environment, envfilter, along.roughness);
    share->has_texel = envfilter_locate(envfilter, along.dir, &share->texel);
    share->mirror = rgb_add_scaled(share->mirror, mirror.value, part);
    share->filtered = estimate_add(share->filtered, filtered, rgb_splat(part));
    share->mean = mean;
}

bool environment_explain(const Environment *environment, const EnvironmentPoint *point,
                         EnvironmentDetail *detail, Error *error)
{
    ProbeShare shares[PROBE_MAX_COUNT + 1] = {0};
    double sky;
    const Vec3 reflected = reading_reflect(environment, point);
    const int count = reading_blend(environment, point, reflected, shares, &sky);
    shares[count] = (ProbeShare){-1, sky};
    *detail = (EnvironmentDetail){vec3_normalize(reflected),
                                  reading_shading_dfg(environment, point), count + (sky > 0.0),
                                  memory_new(count + 1, sizeof(EnvironmentShare), error)};
    for (int i = 0; detail->shares && i < detail->count; i++) {
        const int index = shares[i].probe;
        const Probe *probe = index < 0 ? NULL : &environment->probes->probes[index];
        SkyMix mix;
        if (probe) {
            mix.terms[0] = (SkyTerm){reading_obtain_probe(environment, index), .weight = 1.0};
            mix.count = mix.terms[0].envfilter != NULL;
        } else {
            reading_sky(environment, point, &mix);
        }
        EnvironmentShare *share = &detail->shares[i];
        share->probe = index;
        share->weight = shares[i].weight;
        share->lookup = reading_look_up(environment, probe, point, reflected);
        for (int k = 0; k < mix.count; k++) {
            explain_term(environment, probe, point, &mix, k, share);
        }
    }
    return detail->shares != NULL;
}
