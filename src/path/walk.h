#ifndef PATH_WALK_H
#define PATH_WALK_H

#include "path/caustic_blur.h"
#include "path/light_bounces.h"
#include "path/virtual_lamps.h"

/* Where paths begin: on the surface at the end of an eye's ray, or anywhere in the media along it.
 */
typedef struct {
    Ray ray;
    double length_m;
    const Surface *surface; /* NULL for the media */
    uint64_t seed;
    bool wants_parts;
    Rgb absorption_per_m; /* of the solid that the eye is in */
} PathRoot;

/* Sums over a root's paths. Zero is none. */
typedef struct {
    uint32_t count;
    Rgb sums[REPLICATES];
    /* If wanted. In the media: by the component that scatters the light to the eye, and without the
     * objects' shadows on the media. On a surface the first is its reflection of the surroundings.
     */
    Rgb parts[MEDIUM_COUNT];
    Rgb lost; /* the throughput of paths that were given up */
    CausticBlur blur;
} PathTally;

/* Ways of finding light that a pilot must teach. */
enum { AID_LIGHT_RAYS, AID_PORTALS, AID_BOUNCES, AIDS };

/* The light that an aid found, or could have. Release `points` with free(). */
typedef struct {
    GuidePoint *points;
    size_t count, capacity;
    double saved; /* how much larger the sum of the contributions squared would be without it */
} AidLog;

enum { LOGGED_VERTICES = 64 };

/* What a pilot hears of its paths. */
typedef struct {
    AidLog aids[AIDS];
    Vec3 vertices[LOGGED_VERTICES]; /* the latest few on surfaces */
    size_t vertex_count;            /* of all */
    /* Of the latest few first turns that met a surface: the density of that point, on a m². */
    double densities[LOGGED_VERTICES];
    size_t density_count;
    bool is_short; /* of memory */
} WalkLog;

typedef struct {
    const PathScene *scene;
    const LightRays *light_rays; /* these three may be NULL */
    const Portals *portals;
    const VirtualLamps *virtual_lamps; /* never with light rays */
    double negligible; /* a smaller contribution gets its shadow ray only by roulette */
    WalkLog *log;      /* may be NULL */
} WalkDef;

/* The same paths with virtual lamps, which take the place of light rays. */
static inline WalkDef walk_def_with_lamps(WalkDef def, const VirtualLamps *lamps)
{
    def.light_rays = NULL;
    def.virtual_lamps = lamps;
    return def;
}

/* Adds paths to the tally until it has `count`, a multiple of REPLICATES. They leave out what has
 * no need of noise: a root surface's emission and walk_exact_light(), and in the media the light
 * that comes straight from the sun and the lamps. */
void walk(const WalkDef *def, const PathRoot *root, uint32_t count, PathTally *tally);

/* What a root's surface reflects of the sun and the lamps that are points. */
Rgb walk_exact_light(const PathScene *scene, const PathRoot *root);

/* That with which its paths start: what the eye's solid leaves of a surface's light. */
static inline Rgb root_throughput(const PathRoot *root)
{
    return root->surface && !rgb_is_zero(root->absorption_per_m)
               ? surface_absorb(root->absorption_per_m, root->length_m)
               : rgb_splat(1.0);
}

#endif
