#ifndef TECHNIQUE_ENVIRONMENT_H
#define TECHNIQUE_ENVIRONMENT_H

#include "atmosphere/skylight.h"
#include "base/rgb.h"
#include "base/shortage.h"
#include "light/target.h"
#include "material/dfg.h"
#include "material/shading.h"
#include "probe/probe_set.h"
#include "technique/plan.h"

typedef struct Capture Capture;

/* What `traced` reflections see. */
typedef struct {
    RadianceSource scene;
    RadianceSource mirrored_scene; /* the same, for the rays of mirrors */
    SamplingTargets targets;       /* what they are aimed at */
} TracedScene;

/* All that lights surfaces but the lamps and the sun. It owns none of its parts. */
typedef struct {
    const ReflectionsKeys *rules;
    ReflectionPlan method;
    const EnvFilter *sky;     /* the same everywhere, or NULL if there is a skylight */
    const Skylight *skylight; /* the physical sky of each place */
    const ProbeSet *probes;   /* NULL for the sky alone */
    Capture *const *captures; /* for each probe; one is taken when a point first needs it */
    const DfgTable *dfg;
    Shading shading;
    const TracedScene *traced; /* NULL unless the method is */
    double sampled_tolerance;  /* of `lobe` and `traced`; the environments and the table have their
                                  own */
    Shortage *shortage;
} Environment;

typedef struct {
    Vec3 point;
    Vec3 origin;       /* of rays that leave the surface: the point, lifted off it */
    Vec3 normal, view; /* of unit length; `view` points to the eye, and normal·view ≥ 0 */
    /* `normal` is the reflection's, which anisotropy bends away from this. */
    Vec3 irradiance_normal;
    const Surface *surface; /* whose material weighs what is gathered */
    bool needs_irradiance;
    bool is_roughness_common; /* it comes from no texture */
    /* If it is known what else the pixel has, noise in the reflection is held to the tolerance of
     * the sum. Otherwise it is held to its own. */
    bool has_other_light;
    Rgb other_light;
    /* Over the lobe, light is weighted by specular·(f0 + (1 − f0)·(1 − v·h)⁵). */
    Rgb f0;
    double specular, roughness;
    uint64_t seed;
} EnvironmentPoint;

/* `view` points to the eye. The surface must outlive the point. */
void environment_point_make(EnvironmentPoint *restrict point, const ShadingKeys *keys,
                            const Surface *surface, Vec3 view, uint64_t seed);

static inline bool environment_is_mirror(const EnvironmentPoint *point)
{
    return point->roughness < ENVFILTER_LEAST_ROUGHNESS;
}

/* A light reaches only the side that faces it, whatever passes through the surface. A coat may face
 * it where the base does not. */
static inline bool environment_point_faces(const EnvironmentPoint *point, Vec3 to_light)
{
    const Surface *surface = point->surface;
    return vec3_dot(point->irradiance_normal, to_light) > 0.0 ||
           (surface->is_extended && vec3_dot(surface->extensions.coat_normal, to_light) > 0.0);
}

typedef struct {
    Rgb diffuse, specular; /* with their factors: the surface gains their sum */
    Rgb error;             /* of that sum */
    Rgb scattered;         /* the part of `specular` that comes of the irradiance */
    Rgb transmission;      /* as in AmbientResponse */
    double coat;
    /* The rest is set for `has_layers` only. It describes the heaviest probe; where there is none,
     * the lookup is the sky's and the hit is the point. */
    Vec3 lookup, proxy_hit;
    double mip_level;
    bool is_outside;
} EnvironmentLight;

/* Lights `count` points, at most BATCH. `weights`, which may be NULL, receives for each point in
 * turn the weight of every probe and then the sky's. */
void environment_light(const Environment *environment, const EnvironmentPoint *points, int count,
                       bool has_layers, EnvironmentLight *lights, float *weights);

/* Whether no light comes from it anywhere. */
bool environment_is_black(const Environment *environment);

/* Whether some probe that has been read is a draft, so that `other_light` may count. */
bool environment_has_draft(const Environment *environment);

/* What one probe, or the sky, gives a point. */
typedef struct {
    int probe; /* −1 for the sky */
    double weight;
    ProbeLookup lookup;
    double mip_level;
    bool has_texel; /* it stores a map, which is read at `texel` */
    EnvmapPoint texel;
    Rgb mirror;        /* L along the lookup */
    Estimate filtered; /* F, or the mips' read of it */
    Estimate mean;     /* the cosine-weighted mean about the normal */
} EnvironmentShare;

typedef struct {
    Vec3 reflected; /* of unit length, once bent */
    Dfg dfg;
    int count;
    EnvironmentShare *shares; /* those with weight, the sky last; release it with free() */
} EnvironmentDetail;

bool environment_explain(const Environment *environment, const EnvironmentPoint *point,
                         EnvironmentDetail *detail, Error *error);

#endif
