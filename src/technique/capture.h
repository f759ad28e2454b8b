#ifndef TECHNIQUE_CAPTURE_H
#define TECHNIQUE_CAPTURE_H

#include "technique/shading_context.h"

/* One probe's radiance at one frame and bounce: captured, exact, or from its file. A
 * capture is shaded like any other view, so it may itself need the captures of an earlier bounce.
 */

/* All that it points to must outlive the capture. */
typedef struct {
    const FrameScene *frame; /* with a file, neither this nor the next is needed */
    Environment environment; /* lights what the capture sees */
    const ReflectionsKeys *rules;
    const Probe *probe;
    const EnvmapChain *file;      /* empty unless the probe names one */
    double tolerance, queries;    /* of its environment */
    double texel_tolerance;       /* of a texel's mean, where a mirror may show it */
    double least_roughness;       /* at which anything will read it */
    bool is_filtered_by_captures; /* it lights the rough surfaces of a later bounce */
    bool may_draft;               /* every read of it goes through capture_settle() */
} CapturePlan;

/* Quick: no ray is cast yet. */
Capture *capture_create(const CapturePlan *plan, Error *error);
/* Accepts NULL. */
void capture_destroy(Capture *capture);

/* Changes the plan's `queries`, between frames. */
void capture_expect(Capture *capture, double queries);

/* The units by which capture_take() advances its step. */
long capture_work(const Capture *capture);

/* Takes it now, on all threads, if that is still to do. */
bool capture_take(Capture *capture, Step *step, Error *error);

/* Takes it if that is still to do, together with any other threads that ask meanwhile. NULL for
 * want of memory. */
const EnvFilter *capture_obtain(Capture *capture);

/* False until it has been taken. */
bool capture_is_drafted(const Capture *capture);

/* Completes at most BATCH filtered reads of a capture that has been taken: adds its texels' noise
 * to their errors, after retouch_apply() if it is a draft. False for want of memory. */
bool capture_settle(Capture *capture, const EnvFilterQuery *queries, const Rgb *beside, int count,
                    Estimate *filtered);

/* How long it took to take; 0 if nothing was stored. */
double capture_seconds(const Capture *capture);

#endif
