#ifndef SHADOW_CORE_H
#define SHADOW_CORE_H

#include "geometry/world.h"
#include "shadow/depth_map.h"

/* The roles of every part that the core is made from. It serves a query for any of them. */
#define CORE_ROLES ((unsigned)(ROLE_CASTER | ROLE_CAPTURED))

/* A coarse map of where the shadows of finely divided meshes are certain. Every point of a texel
 * that lies beyond its depth is dark. Of any other point it says nothing. */
typedef struct {
    DepthMap map; /* without depths if the world has no such mesh */
    Mat4 texel_from_world;
    double reach_m; /* how far along a ray it is worth asking */
} ShadowCore;

/* `vertices` are the world's positions in light space. `arena` owns the result. */
bool shadow_core_build(ShadowCore *core, const World *world, const Mat4 *light_from_world,
                       const Vec3 *vertices, Arena *arena, Error *error);

#endif
