#ifndef MATERIAL_BSDF_BATCH_H
#define MATERIAL_BSDF_BATCH_H

#include "material/bsdf.h"

/* The reflection of up to BATCH surfaces that many lights will shine on. The plain ones, of
 * Lambert's lobe and an isotropic GGX lobe, are laid out for vector instructions. Its members are
 * for material/ alone. */
typedef struct {
    Shading shading;
    int count, other_count;
    int places[BATCH];  /* of those that are not plain */
    Bsdf others[BATCH]; /* in the same order */
    double normals[3][BATCH], views[3][BATCH];
    double a2[BATCH], n_dot_v[BATCH], root_v[BATCH];
    double wide[3][BATCH], f0[3][BATCH], f90[3][BATCH];
} BsdfBatch;

/* Empties it. */
void bsdf_batch_begin(BsdfBatch *batch, Shading shading);

/* Adds the lobes BSDF_DIFFUSE and BSDF_SPECULAR of what bsdf_make() would make. */
void bsdf_batch_add(BsdfBatch *batch, const Surface *surface, Vec3 view);

/* If so, no light from behind a surface's normal is reflected. */
static inline bool bsdf_batch_is_plain(const BsdfBatch *batch)
{
    return batch->other_count == 0;
}

/* A direction for each BSDF, by axis, and what the light from there is multiplied by. */
typedef struct {
    double dirs[3][BATCH], factors[BATCH];
} BsdfLights;

/* Sets `values`, by channel, to each bsdf_evaluate() times its factor. */
void bsdf_batch_evaluate(const BsdfBatch *batch, const BsdfLights *lights, double values[3][BATCH]);

#endif
