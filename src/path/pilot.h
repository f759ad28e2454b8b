#ifndef PATH_PILOT_H
#define PATH_PILOT_H

#include "path/lamp_trial.h"

/* What some paths over the whole image teach about the scene, before any pixel is rendered. None of
 * them is kept. It depends on neither the region nor the threads. */
typedef struct {
    LightRays light_rays;
    Portals portals;
    bool uses_light_rays, uses_portals; /* they are there, and they pay */
    /* What one lucky path brings, for each unit of the root's reach. */
    Rgb windfall[ROOT_KINDS];
    LampTrial lamps;
} Pilot;

/* Runs on all threads. Release the pilot even after a failure. */
bool pilot_run(Pilot *pilot, const PilotDef *def, Error *error);
void pilot_release(Pilot *pilot);

/* For paths with the aids that it has, other than virtual lamps. */
static inline WalkDef pilot_walk_def(const Pilot *pilot, const PathScene *scene)
{
    return (WalkDef){.scene = scene,
                     .light_rays = pilot->uses_light_rays ? &pilot->light_rays : NULL,
                     .portals = pilot->uses_portals ? &pilot->portals : NULL};
}

#endif
