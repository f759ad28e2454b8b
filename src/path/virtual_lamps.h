#ifndef PATH_VIRTUAL_LAMPS_H
#define PATH_VIRTUAL_LAMPS_H

#include "base/shortage.h"
#include "path/photons.h"
#include "path/replicates.h"

/* Photons that are kept, and shine on the vertices of every pixel's paths as small lamps (Keller
 * 1997). One shadow ray to them then finds light of any number of bounces.
 *
 * They stand for what diffuse lobes reflect. Close to a vertex there are too few of them, so they
 * bring only a share of that light, and the vertex's own turn brings the rest (Kollig and Keller
 * 2006). They come in sets, each of which is an independent estimate of all the light. A replicate
 * has its own sets, so the replicates' spread includes their noise. */

enum { SET_LAMPS = 64 };
/* Once a root has used each set this often, most of its noise is the sets' own. */
enum { LAMP_SET_USES = 3 };

/* A photon, with fewer digits. On a matt surface it has no part: `to_light` is then the normal, and
 * `power` the intensity along that. */
typedef struct {
    Vec3 origin;
    const Part *part;
    uint32_t triangle;
    int events;
    float u, v, to_light[3], power[3];
} VirtualLamp;

/* The rows serve to choose among the lamps. Unused ones have no worth. */
typedef struct {
    float place[3][SET_LAMPS], normal[3][SET_LAMPS], worth[SET_LAMPS];
    VirtualLamp lamps[SET_LAMPS];
} LampSet;

/* A set for each replicate. */
typedef struct LampRound LampRound;

typedef struct {
    PhotonSources sources; /* what they point to must stay where it is */
    Vec3 centre;           /* from which places are measured */
    /* They bring all the light of a point that a turn finds with no more than this density. */
    double far_per_m2;
    uint32_t round_count; /* 0 if there are no lamps */
    uint64_t seed;
    Shortage *shortage;
} VirtualLampsDef;

/* A round is made when a path first needs it, so a small region pays for few. */
typedef struct {
    VirtualLampsDef def;
    _Atomic(LampRound *) *rounds;
} VirtualLamps;

/* Release them even after a failure. */
bool virtual_lamps_open(VirtualLamps *lamps, const VirtualLampsDef *def, Error *error);
void virtual_lamps_release(VirtualLamps *lamps);

/* The set of the index-th path of a root. NULL if a photon of its round went astray: the path must
 * then do without. */
const LampSet *virtual_lamps_set(const VirtualLamps *lamps, uint64_t seed, uint32_t index);

/* Whether no photon has gone astray so far. */
bool virtual_lamps_are_whole(const VirtualLamps *lamps);

/* Their share of the light from a point, which a turn with this pdf finds at this distance and
 * cosine to its face. */
static inline double virtual_lamps_share(const VirtualLamps *lamps, double pdf, double cosine,
                                         double squared_m2)
{
    return min2(lamps->def.far_per_m2 * squared_m2 / (pdf * cosine), 1.0);
}

typedef struct {
    const VirtualLamp *lamp;
    double weight; /* the times that it was picked, over the times that it is on average */
} LampPick;

/* Picks lamps `times` times, evenly from one number in [0, 1), by about how much they would light a
 * vertex if nothing were in the way. Returns how many different ones there are. */
int virtual_lamps_pick(const VirtualLamps *lamps, const LampSet *set, const Vertex *vertex,
                       double u, int times, LampPick *picks);

/* The intensity of a lamp along `dir`, which leaves it. `cosine` receives that to its face. */
Rgb virtual_lamp_shine(const VirtualLamp *lamp, const PathScene *scene, Vec3 dir, double *cosine);

#endif
