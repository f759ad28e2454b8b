#ifndef TECHNIQUE_PLAN_H
#define TECHNIQUE_PLAN_H

#include "numeric/estimate.h"
#include "scene/scene.h"

/* What the scene's keys ask of a render, with every default and every interplay of methods worked
 * out. render/resolve.c makes it, and the code in this folder reads it and never the keys. */

/* Relative errors. docs/tolerance.md shows how each is shared out. */
typedef struct {
    double quadrature; /* of what is integrated without noise */
    double sampled;    /* of sampled lobes and texels */
    double paths;      /* of light that is found by paths */
    double pixel;      /* the looser of those that the image holds */
} ErrorBudget;

typedef struct {
    bool shines;
    Vec3 direction; /* towards it; straight down if it does not shine */
    Rgb irradiance;
    double radius_rad;   /* NaN for a sun that is not drawn */
    const SunKeys *keys; /* NULL if it does not shine */
    bool has_penumbra;   /* shadow rays go to all of its disc */
    bool shades_glow;    /* its shadow on a surface, lit or not, dims the fog in front of that */
} SunPlan;

typedef struct {
    const EnvmapChain *image; /* NULL for a plain colour */
    Rgb tint;
    Mat4 world_from_image;
} SkyPlan;

/* Who is looking. */
typedef enum {
    VIEWER_CAMERA,
    VIEWER_CAPTURE,    /* sees only captured objects, with cascades of its own about the eye */
    VIEWER_REFLECTION, /* rays from anywhere */
    VIEWER_COUNT,
} Viewer;

/* Where one viewer's shadows come from. */
typedef struct {
    OcclusionMethod occlusion; /* in the air */
    bool maps_surfaces;        /* surfaces read the cascades; otherwise they cast shadow rays */
    bool casts_maps;
    bool has_march_buffer; /* the air's are marched at a lower resolution and upsampled */
} ShadowPlan;

/* How a surface's reflection of its environment is found: one row for each method. */
typedef struct {
    bool is_split;   /* one filtered read along a bent ray, times the DFG terms */
    bool reads_mips; /* that read is of a mip chain, and those terms are of a small table */
    bool is_traced;  /* rays into the scene; if neither split nor traced, the lobe is integrated */
} ReflectionPlan;

/* What is left to paths. A count is INT_MAX where it has no limit. */
typedef struct {
    bool is_whole; /* all the light that the camera sees; otherwise only higher orders */
    int bounces;   /* if it is */
    int orders;    /* of scattering in media; 1 without any */
    const ShadingKeys *shading;
    double max_paths;
    int lowest_order; /* of the in-scatter */
    uint64_t seed;
    bool at_centres; /* each pixel has one ray */
    ErrorMix mix;    /* of the camera's rays */
} PathPlan;

static inline bool path_plan_is_used(const PathPlan *paths)
{
    return paths->is_whole || paths->orders > 1;
}

typedef struct FogModel FogModel;

typedef struct {
    const Scene *scene; /* for building a frame's geometry, camera and cascades */
    ErrorBudget budget;
    double queries; /* about how many surface points a whole frame lights */
    double rays;    /* about how many it casts; infinite where that is many times as much */
    bool objects_move;
    int texture_anisotropy; /* 0 reads level 0 alone, which paths integrate over a pixel */
    const Replay *replay;   /* NULL unless the camera's rays read an engine's buffers */

    PathPlan paths;
    SunPlan sun;
    SkyPlan sky;
    List volumes; /* of FogVolumeKeys */
    List probes;  /* of ProbeKeys */
    const ShadingKeys *shading;
    const ReflectionsKeys *probe_rules;
    ReflectionPlan reflections;       /* on the surfaces that the camera sees */
    ReflectionPlan inner_reflections; /* on those in captures and reflections */
    bool drafts_captures;             /* only filtered reads will see the last bounce's texels */

    const FogModel *fog;
    const AtmosphereKeys *atmosphere; /* that model's parameters; NULL in clear air */
    ShadowPlan shadows[VIEWER_COUNT];
    bool needs_casters;         /* some viewer traces the shadows in the air */
    const OcclusionKeys *march; /* its steps and its buffer */
    bool shades_air;            /* shadows fall on the air at all */
    bool shades_sky;            /* shadows fall on the air in front of the sky too */
    double sky_depth_m;         /* the view depth to which they are taken; NaN leaves it to `fog` */
} RenderPlan;

#endif
