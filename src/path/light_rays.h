#ifndef PATH_LIGHT_RAYS_H
#define PATH_LIGHT_RAYS_H

#include "path/guide.h"
#include "path/vertex.h"

/* Rays from the sun, the lamps and the emitters, which find brightly lit places that rays from the
 * eye seldom meet: a patch of sunlight, a shaft, the fog next to a lamp. Each source has a unit
 * square that stands for its rays. The sun's is a square across its beam, a lamp's is its cone of
 * directions, and an emitter's is a side of its triangle. Source 0 is the sun, the lamps follow,
 * and then the front and the back of each emitter. */
typedef struct {
    Vec3 corner, across, down; /* of the sun's square; the last two have unit length */
    double side_m;
    double *priors; /* of each source; 0 if it sends no rays */
    size_t source_count;
    Guide guide;
    bool bounce; /* they go on from their first ends too (light_bounces.h) */
} LightRays;

/* Leaves `source_count` 0 if no source can send rays. Release them even after a failure. */
bool light_rays_open(LightRays *rays, const PathScene *scene, bool from_emitters, Error *error);
void light_rays_release(LightRays *rays);

/* Whether they stand for all the light of the sun, the lamps and the emitters. */
bool light_rays_are_complete(const LightRays *rays, const Lights *lights);

/* Light from a source at a vertex. */
typedef struct {
    uint32_t source;
    LightSample sample; /* its `light` is unset for the sun */
} Incidence;

/* The source of light that comes along `dir` from the light with this number. */
uint32_t light_rays_source(const Lights *lights, size_t light, Vec3 dir);

/* Whether a light ray can end at a vertex. */
bool light_rays_reach(const PathScene *scene, const Vertex *vertex);

/* How many light rays arrive like this one, on each square metre across them, for each ray that is
 * sent, over the pdf of the sample's direction. `point` receives its place in the source's square.
 */
double light_rays_density(const LightRays *rays, const Lights *lights, Vec3 at,
                          const Incidence *incidence, GuidePoint *point);

/* The ray at a place of a source's square. `u` and `v` choose among those that share it. */
Ray light_rays_emit(const LightRays *rays, const Lights *lights, GuidePoint point, double u,
                    double v);

/* Where a light ray ends. */
typedef struct {
    bool exists;
    bool is_medium;
    int events;      /* of its path, with itself */
    Surface surface; /* in the media, only its `origin` is set */
    Hit hit;         /* of a first end on a surface */
    MediumPoint medium;
    Incidence incidence; /* after a bounce, the vertex before is a source with a chance of 1 */
    GuidePoint place;
    double density;      /* as above */
    Rgb power;           /* the light that it stands for */
    double per_lobe_pdf; /* of light_vertex_eye_ways() */
} LightVertex;

/* The last factor of p_eye in direct.c, if the end turns a path to its light with this pdf. */
static inline double light_vertex_eye_ways(const LightVertex *end, double lobe_pdf)
{
    return end->incidence.sample.chance + lobe_pdf * end->per_lobe_pdf;
}

enum { LIGHT_RAY_NUMBERS = 6 };

/* Sends at most BATCH rays, each from its own numbers in [0, 1). */
void light_rays_send(const LightRays *rays, const PathScene *scene,
                     const double (*numbers)[LIGHT_RAY_NUMBERS], Random *const *streams, int count,
                     LightVertex *const *ends);

/* The end of a ray as a vertex of a path that comes from `view`. False if that is behind it. */
bool light_vertex_face(const LightVertex *end, const PathScene *scene, Vec3 view, Vertex *vertex);

#endif
