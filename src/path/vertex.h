#ifndef PATH_VERTEX_H
#define PATH_VERTEX_H

#include "path/scene.h"

/* A place where a path turns: on a surface, or in the media. */
typedef struct {
    Vec3 point;  /* on a surface, lifted clear of it on the eye's side */
    Vec3 behind; /* the same on the other side */
    Vec3 normal; /* of the face; zero in the media */
    Vec3 view;   /* towards the eye */
    bool is_medium;
    bool transmits;               /* light may come from behind the face */
    bool is_caster;               /* rays from the lights can end here */
    bool bounds_solid, is_inside; /* the second of the eye's side */
    Rgb absorption_per_m;         /* of that solid */
    union {
        Bsdf bsdf;
        MediumPoint medium;
    };
} Vertex;

static inline void vertex_on_surface(Vertex *vertex, Shading shading, const Surface *surface,
                                     Vec3 view, int lobes)
{
    bsdf_make(&vertex->bsdf, shading, surface, view, lobes);
    vertex->point = surface->origin;
    vertex->normal = surface->face_normal;
    vertex->view = view;
    vertex->is_medium = false;
    vertex->transmits = surface->is_extended && surface->extensions.transmission > 0.0;
    vertex->bounds_solid = vertex->transmits && surface->extensions.is_solid;
    if (vertex->bounds_solid) {
        vertex->is_inside = surface->extensions.is_inside;
        vertex->absorption_per_m = surface->extensions.absorption_per_m;
    }
    vertex->is_caster = !surface->part || surface->part->object->casts_shadow;
    if (vertex->transmits) {
        vertex->behind = vec3_add_scaled(surface->point, surface->face_normal,
                                         -vec3_length(vec3_sub(surface->origin, surface->point)));
    }
}

static inline void vertex_in_medium(Vertex *vertex, const MediumPoint *medium, Vec3 point,
                                    Vec3 view)
{
    vertex->medium.count = medium->count;
    for (int k = 0; k < medium->count; k++) {
        vertex->medium.parts[k] = medium->parts[k];
    }
    vertex->point = point;
    vertex->normal = vec3_splat(0.0);
    vertex->view = view;
    vertex->is_medium = vertex->is_caster = true;
    vertex->transmits = vertex->bounds_solid = false;
}

/* Whether light from a given direction can matter, as it cannot to a mirror. */
static inline bool vertex_has_density(const Vertex *vertex)
{
    return vertex->is_medium || bsdf_has_density(&vertex->bsdf);
}

/* Whether a ray that leaves it runs through the solid that it bounds. */
static inline bool vertex_leads_inside(const Vertex *vertex, Vec3 dir)
{
    return vertex->bounds_solid && (vec3_dot(dir, vertex->normal) < 0.0) != vertex->is_inside;
}

static inline Ray vertex_ray(const Vertex *vertex, Vec3 dir)
{
    const bool is_behind = vertex->transmits && vec3_dot(dir, vertex->normal) < 0.0;
    return (Ray){is_behind ? vertex->behind : vertex->point, dir};
}

/* The absorption along that ray, given that along the one before. Solids do not nest. */
static inline Rgb vertex_absorption(const Vertex *vertex, Vec3 dir, Rgb before)
{
    if (!vertex->bounds_solid) {
        return before;
    }
    return vertex_leads_inside(vertex, dir) ? vertex->absorption_per_m : rgb_splat(0.0);
}

static inline Receiver vertex_receiver(const Vertex *vertex)
{
    return (Receiver){vertex->point, vertex->transmits ? vec3_splat(0.0) : vertex->normal};
}

/* What turns a density over the area across `dir` into one over the surface. */
static inline double vertex_cosine(const Vertex *vertex, Vec3 dir)
{
    return vertex->is_medium ? 1.0 : fabs(vec3_dot(vertex->normal, dir));
}

/* f·|cos| on a surface, or σs·p in the media, for light from `dir`. `pdf` receives the density with
 * which a path of this throughput turns that way. */
static inline Rgb vertex_evaluate(const Vertex *vertex, Vec3 dir, Rgb throughput, double *pdf)
{
    if (vertex->is_medium) {
        return medium_evaluate(&vertex->medium, -vec3_dot(vertex->view, dir), throughput, pdf);
    }
    if (!vertex->transmits && vec3_dot(dir, vertex->normal) <= 0.0) {
        *pdf = 0.0;
        return rgb_splat(0.0);
    }
    return bsdf_evaluate(&vertex->bsdf, dir, pdf);
}

/* About the most that a surface reflects. */
static inline Rgb vertex_albedo_bound(const Surface *surface)
{
    const Rgb core = rgb_add(surface->base_color, rgb_splat(0.1 * surface->specular));
    if (!surface->is_extended) {
        return core;
    }
    const SurfaceExtensions *more = &surface->extensions;
    return rgb_add(rgb_add(core, more->dielectric_f0),
                   rgb_add(more->sheen_color, rgb_splat(0.3 * more->iridescence)));
}

/* About what its diffuse lobes reflect. */
static inline double vertex_diffuse_bound(const Surface *surface)
{
    return rgb_largest(surface->base_color) * (1.0 - surface->metallic * surface->specular);
}

/* About the share of its other lobes in what it scatters, and 0 only if it has none. */
static inline double vertex_specular_share(const Surface *surface)
{
    const double specular = surface->specular * (rgb_largest(surface_f0(surface)) + 0.1) +
                            (surface->is_extended ? surface->extensions.transmission : 0.0);
    return specular > 0.0 ? specular / (specular + vertex_diffuse_bound(surface)) : 0.0;
}

#endif
