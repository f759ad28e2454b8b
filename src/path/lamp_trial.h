#ifndef PATH_LAMP_TRIAL_H
#define PATH_LAMP_TRIAL_H

#include "path/pilot_pass.h"

/* Whether virtual lamps pay, and how many to keep. Lamps that seem quiet may only have missed the
 * rare bright photons, so those that are judged by are not those that are kept. */
typedef struct {
    VirtualLamps tried; /* by the pilot, and then by each ray's scouts */
    VirtualLamps kept;  /* none if they do not pay */
    Rgb windfall;       /* as the pilot's, of a path that has them */
} LampTrial;

/* Repeats with virtual lamps the pass of `walk` that found `without`. Runs on all threads. Start
 * from zero, and release the trial even after a failure. */
bool lamp_trial_run(LampTrial *trial, const PilotDef *def, WalkDef walk,
                    const PhotonSources *sources, const Findings *without, Error *error);
void lamp_trial_release(LampTrial *trial);

#endif
