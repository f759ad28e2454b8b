#ifndef PATH_WAVE_H
#define PATH_WAVE_H

#include "path/walk.h"

/* What walk.c, direct.c and shadow_queue.c share: the paths of one root that are under way. */

/* New paths start while fewer than WAVE are under way. The other lanes are for branches. */
enum { WAVE = 64, WAVE_LANES = 96 };

/* The numbers in [0, 1) that a path draws for each step. Those of a pair are stratified together.
 */
enum {
    DRAW_TURN_U,
    DRAW_TURN_V,
    DRAW_LIGHT_U,
    DRAW_LIGHT_V,
    DRAW_LOBE,
    DRAW_FLIGHT,
    DRAW_LIGHT,
    DRAW_FATE,
    DRAW_LAMPS, /* these two only with virtual lamps */
    DRAW_REST,
    DRAW_COUNT,
};

typedef struct {
    Ray ray;              /* that it follows next */
    Rgb throughput;       /* what it makes of the radiance along that ray */
    Rgb absorption_per_m; /* of the solid that the ray is in */
    double weak;          /* roulette starts at this throughput */
    int events, scatterings;
    int replicate;

    /* Of the vertex that the ray leaves. */
    Receiver from;
    double pdf;            /* of its direction; infinite after a mirror */
    bool is_joined;        /* it was joined to the light ray's end */
    bool was_lit_by_lamps; /* virtual ones, from the ray's side */
    double odds;           /* direct_odds() of the ray's direction there */
    double lobe_pdf;       /* direct_lobe_pdf() of it, if those odds are finite */
    bool seeks_sources;    /* its shadow rays found the sun and the lamps beyond any panes */
    bool is_veiled;        /* the eye sees it by specular reflections alone, and there is a veil */
    /* How far it has come since it last turned other than as in a mirror; negative if it never has.
     */
    double mirrored_m;
    bool has_cast_shadow_rays; /* from some vertex, other than into a solid that it bounds */

    const LampSet *lamp_set; /* its virtual lamps, if there are any */
    Random stream;
    Rgb shares[MEDIUM_COUNT]; /* of its light that belong to each of the tally's parts */
    LightVertex light_end, bounced_end;
} Path;

/* What lies at the far end of a shadow ray, which says what may block it. */
typedef enum {
    SHADOW_SUN,
    SHADOW_LAMP,
    SHADOW_OPEN, /* the sky, or a light ray's end */
    SHADOW_EMITTER,
    SHADOW_KINDS,
} ShadowKind;

/* For a pilot's log: light that an aid can find too. */
typedef struct {
    int aid;
    GuidePoint place;
    double eye_share; /* of the densities, which is not the aid's; 0 if it cannot */
    bool has_bounced; /* it came by a light ray that has */
} Aided;

/* Light that a path gains if its ray is clear. */
typedef struct {
    const Path *path;
    Random stream; /* its own, so that the path's does not depend on which rays are followed */
    Rgb value;     /* an emitter's is still to be multiplied by its radiance */
    Rgb absorption_per_m; /* along the ray */
    size_t emitter;       /* the light that the ray must meet */
    Aided aided;
    bool is_in_medium; /* of the vertex that the light shines on */
    bool is_veiled;
    bool ignores_objects;
    bool is_counted; /* it is known already, so the path only loses what blended parts stop */
    bool is_widened; /* its source is, and the ray meets that disc at `in_disc`, in radii */
    Vec3 in_disc;
    Rgb shares[MEDIUM_COUNT];
} Gain;

typedef struct {
    int count;
    Ray rays[WAVE];
    double lengths[WAVE];
    Gain gains[WAVE];
} ShadowQueue;

typedef struct {
    WalkDef def;
    const PathRoot *root;
    PathTally *tally;
    bool is_exact; /* the media's transmittance must have no noise */
    ShadowQueue queues[SHADOW_KINDS];
} Wave;

/* A path at a vertex. */
typedef struct {
    Path *path;
    const Vertex *vertex;
    double draws[DRAW_COUNT];
    double distance_m;    /* from the vertex before */
    double branch_chance; /* of a further path, aimed about the sun */
    double branch_g;      /* of the Henyey-Greenstein lobe that aims it */
} Event;

/* vertex_evaluate() with the pdf of the path and its branch together. */
static inline Rgb event_evaluate(const Wave *wave, const Event *event, Vec3 dir, double *pdf)
{
    const Rgb value = vertex_evaluate(event->vertex, dir, event->path->throughput, pdf);
    if (event->branch_chance > 0.0) {
        const double cosine = vec3_dot(dir, wave->def.scene->lights->sun.direction);
        *pdf += event->branch_chance * henyey_greenstein(event->branch_g, cosine);
    }
    return value;
}

/* The weight of the way with density `own` beside another's (Veach and Guibas 1995). */
static inline double power_heuristic(double own, double other)
{
    const double ratio = other / own;
    return isinf(own) ? 1.0 : 1.0 / (1.0 + ratio * ratio);
}

/* Whether light that has turned this many times is wanted. */
static inline bool wave_takes_order(const Wave *wave, int events)
{
    return events >= wave->def.scene->fewest_events || wave->root->surface;
}

void wave_begin(Wave *wave, const WalkDef *def, const PathRoot *root, PathTally *tally);

/* direct.c: whether the event is joined to the end of its path's light ray, should that have one.
 */
bool direct_joins(const Wave *wave, const Event *event);

/* Queues the light that an event gets straight from the sources, and from the end of the
 * path's light ray. */
void direct_sample(Wave *wave, const Event *event);

/* Whether shadow rays to the sun are all that a vertex in the media has to send. Then
 * direct_add_sun() may stand for direct_sample() and direct_meet(). `turned` is what the path makes
 * of light from `dir`, which sun_sample() gave. */
bool direct_is_sun_alone(const WalkDef *def);
void direct_add_sun(Wave *wave, const Event *event, Vec3 dir, Rgb turned);

/* p_eye/p_light of direct.c for light from `dir`, but for the source's own factors. Infinite if no
 * light ray can bring it. */
double direct_odds(const Wave *wave, const Event *event, Vec3 dir);

/* The pdf with which a surface's own lobes turn towards `dir`; 0 in the media. */
double direct_lobe_pdf(const Vertex *vertex, Vec3 dir);

/* Add what a path's ray sees at its end: an emitter, or the sky with its radiance and its pdf. */
void direct_see_emitter(Wave *wave, const Path *path, const Hit *hit, Rgb emission);
void direct_see_sky(Wave *wave, const Path *path, Rgb radiance, double spots_pdf);

/* Queues the sun's disc and the lamps' spheres, where a direction that was drawn with this pdf
 * meets them. `weight` is the path's throughput along it. */
void direct_meet(Wave *wave, const Event *event, Vec3 dir, double pdf, Rgb weight);

/* Splits what the root reflects from `dir` among the tally's parts. */
void direct_find_shares(const Wave *wave, const Vertex *root, Vec3 dir, Rgb shares[MEDIUM_COUNT]);

/* shadow_queue.c: room for a gain, for the caller to fill in at once. */
Gain *shadow_queue_add(Wave *wave, ShadowKind kind, Ray ray, double length_m);
void shadow_queue_flush(Wave *wave);

/* Adds light that needs no shadow ray. `aided` may be NULL. */
void wave_gain(Wave *wave, const Path *path, Rgb value, const Aided *aided);

#endif
