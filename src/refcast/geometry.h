#ifndef REFCAST_GEOMETRY_H
#define REFCAST_GEOMETRY_H

#include "scene.h"

#include <stdint.h>

/* A scene at one frame as a rasteriser wants it, for drawing the same scene in an engine. Matrices
 * are written row by row and act on column vectors. */

typedef enum { REFCAST_WRAP_REPEAT, REFCAST_WRAP_CLAMP, REFCAST_WRAP_MIRROR } refcast_wrap;

/* Linear values, row 0 at the top, where v = 0. */
typedef struct {
    const float *planes[4]; /* R, G, B and, unless NULL, alpha; all NULL for no texture */
    int width, height;
    int channel; /* the plane that a slot of one number reads; a NULL plane reads as 1 */
    refcast_wrap wrap_u, wrap_v;
    bool nearest;
} refcast_texture;

typedef enum {
    REFCAST_TEXTURE_BASE_COLOR,
    REFCAST_TEXTURE_METALLIC,
    REFCAST_TEXTURE_ROUGHNESS,
    REFCAST_TEXTURE_SPECULAR,
    REFCAST_TEXTURE_EMISSION,
    REFCAST_TEXTURE_NORMAL,
    REFCAST_TEXTURE_ALPHA,
    REFCAST_TEXTURE_COUNT,
} refcast_texture_slot;

/* The scene keys of the same names. */
typedef struct {
    double base_color[3], emission[3];
    double metallic, roughness, specular;
    double alpha, alpha_cutoff; /* the cutoff is 0 if it is opaque or a cloud's */
    double normal_scale, uv_scale[2], uv_offset[2];
    bool unlit;
    bool has_pattern; /* a built-in pattern paints it, which these values leave out */
    refcast_texture textures[REFCAST_TEXTURE_COUNT];
} refcast_material;

typedef enum {
    REFCAST_MESH_TRIANGLES,
    /* refcast draws the exact unit sphere under `world_from_local`; the triangles lie inside it. */
    REFCAST_MESH_SPHERE,
    REFCAST_MESH_CLOUD, /* a blended card */
} refcast_mesh_kind;

/* A part of an object that has one material. Both sides are drawn, and the winding is arbitrary. */
typedef struct {
    refcast_mesh_kind kind;
    int object; /* its index in the scene's `objects` */
    bool capture, casts_shadow;
    refcast_material material;
    size_t vertex_count, triangle_count;
    const float *positions;      /* x, y, z for each vertex, in world space */
    const float *normals;        /* the same, of unit length; NULL or 0 leaves the face's own */
    const float *uvs;            /* u, v, or NULL */
    const float *colors;         /* r, g, b, which multiply the base colour, or NULL */
    const uint32_t *indices;     /* three for each triangle */
    double world_from_local[16]; /* already applied */
} refcast_mesh;

typedef enum {
    REFCAST_CAMERA_PERSPECTIVE,
    REFCAST_CAMERA_ORTHOGRAPHIC,
    REFCAST_CAMERA_EQUIRECTANGULAR, /* no matrix can project it: `projection` is all 0 */
} refcast_camera_kind;

/* In OpenGL's convention, whatever the scene's: view space is in metres and looks down −Z, the top
 * row is at y/w = 1, and z/w runs from −1 at `near_m` to 1 at `far_m`. Jitter is included. */
typedef struct {
    refcast_camera_kind kind;
    int width, height;
    double eye[3], forward[3];
    /* The scene's own planes. Lacking them, the far one lies behind all geometry, and a
     * perspective's near one at 1e-4 of it; refcast itself then cuts nothing. */
    double near_m, far_m;
    double view[16], projection[16];
} refcast_camera;

typedef struct {
    const refcast_mesh *meshes; /* in the order of `objects`, with cloud cards last */
    size_t mesh_count;
    refcast_camera camera;
    bool has_sun;
    double sun_direction[3]; /* the unit vector to the sun; straight down without one */
    double sun_irradiance[3];
} refcast_geometry;

/* The scene must outlive the result. */
REFCAST_API refcast_geometry *refcast_geometry_create(const refcast_scene *scene, int frame,
                                                      refcast_error *error);
REFCAST_API void refcast_geometry_destroy(refcast_geometry *geometry);

#endif
