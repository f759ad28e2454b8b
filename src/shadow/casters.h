#ifndef SHADOW_CASTERS_H
#define SHADOW_CASTERS_H

#include "geometry/world.h"
#include "image/mask_queue.h"
#include "shadow/core.h"

/* Everything that casts a shadow, in a hierarchy aligned with the sun. In light space z grows away
 * from the sun, and the origin is the scene's centre. An instance is one item, since its
 * mesh lies differently to the sun each time. */
typedef struct {
    const World *world;
    Vec3 sun;
    Mat4 light_from_world;
    float slack;    /* more than floats can be off by in a test against a box or triangle */
    Vec3 *vertices; /* of the meshes that are copied */
    Mask *masks;    /* one for each part; set only if it is masked */
    BoxTree tree;   /* of the world's primitives */
    ShadowCore core;
    Arena arena;
} Casters;

bool casters_build(Casters *casters, const World *world, Vec3 sun, Error *error);
void casters_release(Casters *casters);

#endif
