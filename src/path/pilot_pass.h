#ifndef PATH_PILOT_PASS_H
#define PATH_PILOT_PASS_H

#include "path/walk.h"
#include "scene/camera.h"

/* The image is cut into cells, and a pass of the pilot sends a few rays through each. Light counts
 * by its share of its cell's, so that dark parts of the image are served as well as bright ones. */

enum { ROOT_SURFACE, ROOT_MEDIA, ROOT_KINDS };
enum { CELLS_ACROSS = 8, CELLS = CELLS_ACROSS * CELLS_ACROSS };
/* The longest pass has 2¹⁷ paths of each kind. */
enum { MOST_CELL_RAYS = 64 };
/* This many paths that bring light are enough to learn from. */
enum { ENOUGH_PATHS = 400 };

typedef struct {
    const PathScene *scene;
    const Camera *camera;   /* without pixels, it looks all round */
    bool at_centres;        /* the image has rays through its pixels' centres only */
    bool roots[ROOT_KINDS]; /* which there will be */
    uint64_t seed;
    bool is_for_patches; /* only the sun and the lamps send light rays, whether or not they pay */
    double tolerance, max_paths; /* that virtual lamps must serve; 0 for none of them */
    Shortage *shortage;          /* for those lamps */
} PilotDef;

/* What a pass found. Zero before the first. */
typedef struct {
    int number, rays;
    /* These three are summed over the cells, each over its own light. */
    AidLog aids[AIDS];
    double variance, bearers;
    bool has_roots;
    double lights[CELLS];     /* all that the eye gets, in each path's largest channel */
    double found[CELLS];      /* what the paths bring, in the mean of the channels */
    Rgb windfall[ROOT_KINDS]; /* black if no path found light */
    Box haunt;                /* where the paths spend their time; may be empty */
    double far_per_m2;        /* as in VirtualLamps; 0 if no first turn met a surface */
} Findings;

/* Sends `rays` through each cell, on all threads. Passes of the same number have the same rays. */
bool pilot_pass_run(const PilotDef *def, WalkDef walk, int number, int rays, Findings *findings,
                    Error *error);
/* Frees the aids' logs, and leaves the rest. */
void findings_release(Findings *findings);

/* About the share of the light round a root that it sends to the eye, through `transmittance`. */
static inline Rgb root_reach(const PathRoot *root, Rgb transmittance)
{
    return root->surface ? rgb_mul(vertex_albedo_bound(root->surface), transmittance)
                         : rgb_max(rgb_sub(rgb_splat(1.0), transmittance), rgb_splat(0.0));
}

/* About the share of a root's paths that can bring light. Surfaces and layers turn every path, but
 * in a volume one collides only by its natural chance, and then brings that much more. */
static inline double root_chance(const PathScene *scene, const PathRoot *root, Rgb reach)
{
    return !root->surface && media_crosses_volume(scene->media, root->ray, root->length_m)
               ? rgb_largest(reach)
               : 1.0;
}

#endif
