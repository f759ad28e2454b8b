#ifndef PROBE_RETOUCH_H
#define PROBE_RETOUCH_H

#include "envfilter/envfilter.h"
#include "probe/texel_tile.h"

/* Holds the filtered reads of a drafted cube to the tolerance. Where a lobe is too narrow to
 * average the draft's noise away, better means are found for the texels under its core, and the
 * read is corrected by what they change. Any thread may use it, and a result depends on its query
 * alone. */
typedef struct Retouch Retouch;

/* A lobe over fewer texels needs each of them converged. */
#define RETOUCH_NARROW_TEXELS 3.0

/* How a tile's texels are found anew: by texel_draft_finely(), or by texel_means(). */
typedef enum { RETOUCH_FINE_DRAFT, RETOUCH_CONVERGED, RETOUCH_GRADES } RetouchGrade;

/* All that it points to must outlive it. */
typedef struct {
    const Envmap *draft, *noise; /* cubes, of which the second is read only by retouch_create() */
    Mat4 world_from_cube;
    double intensity; /* by which the reads have been multiplied */
    double tolerance;
    /* Finds the means of a tile, numbered as in TexelTarget. False for want of memory. */
    bool (*redo)(const void *context, int tile, RetouchGrade grade, TexelMeans *result);
    const void *context;
} RetouchPlan;

Retouch *retouch_create(const RetouchPlan *plan, Error *error);
/* Accepts NULL. */
void retouch_destroy(Retouch *retouch);

/* Corrects at most BATCH filtered reads of the draft, and adds the noise that is left to their
 * errors. `beside`, which may be NULL, has the other light in each one's pixel, as the read that
 * would give as much: the tolerance is then of the sum. False for want of memory. */
bool retouch_apply(Retouch *retouch, const EnvFilterQuery *queries, const Rgb *beside, int count,
                   Estimate *filtered);

#endif
