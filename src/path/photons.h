#ifndef PATH_PHOTONS_H
#define PATH_PHOTONS_H

#include "path/light_rays.h"
#include "path/portals.h"

/* Whole paths of light, from every source to where they are absorbed. A photon is the arrival of
 * one at a surface, and the photons of one flash stand for all the light that surfaces receive. */

typedef struct {
    Hit hit;
    Vec3 origin, normal; /* the surface's `origin` and `face_normal`, on the lit side */
    Vec3 to_light;
    Rgb power;
    double worth; /* about how much it adds to the image, beside the rest of its flash; > 0 */
    bool is_matt; /* its surface is Lambertian */
    int events;   /* of its path, with itself */
} Photon;

typedef GROWING(Photon) Photons;

typedef struct {
    const PathScene *scene;
    const LightRays *light_rays; /* with no sources if the sky is the only one */
    const Portals *portals;      /* taught, if there is a sky */
    double sky_share;            /* about the sky's share of the light */
} PhotonSources;

/* Whether photons can carry all the light that the eye's paths would find. */
bool photons_suit(const PhotonSources *sources);

typedef enum {
    FLASH_WHOLE,
    FLASH_ASTRAY, /* a path could not be followed, so its light is missing */
    FLASH_SHORT,  /* of memory */
} FlashOutcome;

/* Replaces `photons` by those of one flash. Release their `items` with free(). */
FlashOutcome photons_flash(const PhotonSources *sources, uint64_t seed, Photons *photons);

/* The vertex that a path from the eye would have at a photon's place, coming from `view`. */
void photon_face(const PathScene *scene, const Hit *hit, Vec3 origin, Vec3 view, int lobes,
                 Vertex *vertex);

#endif
