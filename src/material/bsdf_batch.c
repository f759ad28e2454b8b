#include "material/bsdf_batch.h"

/* Whether the keys leave the core material with nothing but its two lobes. */
static bool are_keys_plain(const ShadingKeys *keys)
{
    return !keys->diffuse && !keys->specular && keys->direct.coupling != COUPLING_FRESNEL;
}

static bool is_plain(const Bsdf *bsdf)
{
    return are_keys_plain(bsdf->shading.keys) && !bsdf->folds && !bsdf->has_glass &&
           !bsdf->is_shaped && bsdf->base.alpha_x == bsdf->base.alpha_y &&
           bsdf->weights[BSDF_LOBE_SHEEN] == 0.0 && bsdf->weights[BSDF_LOBE_COAT] == 0.0;
}

void bsdf_batch_begin(BsdfBatch *batch, Shading shading)
{
    batch->shading = shading;
    batch->count = batch->other_count = 0;
}

SIMD_INLINE void add_plain(BsdfBatch *batch, const Facets *base, Vec3 view, Rgb wide,
                           Fresnel fresnel)
{
    const int i = batch->count++;
    for (int c = 0; c < 3; c++) {
        batch->normals[c][i] = vec3_at(base->normal, c);
        batch->views[c][i] = vec3_at(view, c);
        batch->wide[c][i] = rgb_at(wide, c) * (1.0 / PI);
        batch->f0[c][i] = base->is_mirror ? 0.0 : rgb_at(fresnel.f0, c);
        batch->f90[c][i] = base->is_mirror ? 0.0 : rgb_at(fresnel.f90, c);
    }
    batch->a2[i] = base->is_mirror ? 1.0 : base->alpha_x * base->alpha_x;
    batch->n_dot_v[i] = base->v.z;
    batch->root_v[i] = base->root_v;
}

static void add_any(BsdfBatch *batch, const Surface *surface, Vec3 view)
{
    Bsdf *bsdf = &batch->others[batch->other_count];
    bsdf_make(bsdf, batch->shading, surface, view, BSDF_DIFFUSE | BSDF_SPECULAR);
    if (!is_plain(bsdf)) {
        batch->places[batch->other_count++] = batch->count;
    }
    add_plain(batch, &bsdf->base, view, bsdf->weights[BSDF_LOBE_WIDE] > 0.0 ? bsdf->wide : (Rgb){0},
              bsdf->weights[BSDF_LOBE_SPECULAR] > 0.0 ? bsdf->shares.specular : (Fresnel){0});
}

/* Most surfaces are plain on the face of it, and then most of a Bsdf, which serves for sampling, is
 * not worth making. */
void bsdf_batch_add(BsdfBatch *batch, const Surface *surface, Vec3 view)
{
    const ShadingKeys *keys = batch->shading.keys;
    if (surface->is_unlit || !shares_are_plain(surface, keys->direct) || !are_keys_plain(keys) ||
        keys->fold_at_face) {
        add_any(batch, surface, view);
        return;
    }
    Facets base;
    facets_make(&base, 0, surface->normal, view,
                shading_roughness(keys, surface->roughness, surface->normal_change, false),
                (Vec3){0});
    add_plain(batch, &base, view, surface_albedo(surface), shares_plain_specular(surface));
}

SIMD_CLONES static void evaluate_plain(const BsdfBatch *restrict batch,
                                       const BsdfLights *restrict lights,
                                       double (*restrict values)[BATCH])
{
    const int count = batch->count;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double nx = batch->normals[0][i], ny = batch->normals[1][i],
                     nz = batch->normals[2][i];
        const double lx = lights->dirs[0][i], ly = lights->dirs[1][i], lz = lights->dirs[2][i];
        const double n_dot_l = nx * lx + ny * ly + nz * lz, a2 = batch->a2[i];
        /* The half vector v + l, in its parts along and across the normal. */
        const double along = batch->n_dot_v[i] + n_dot_l;
        const double x = batch->views[0][i] + lx - along * nx;
        const double y = batch->views[1][i] + ly - along * ny;
        const double z = batch->views[2][i] + lz - along * nz;
        const double across2 = x * x + y * y + z * z;
        const double gloss =
            ggx_d(a2, across2, along * along) *
            smith_v(batch->n_dot_v[i], batch->root_v[i], n_dot_l, smith_root(a2, n_dot_l));
        const double grazing = schlick_weight(min2(0.5 * sqrt(across2 + along * along), 1.0));
        const double scale = n_dot_l * lights->factors[i];
        for (int c = 0; c < 3; c++) {
            const double f =
                batch->wide[c][i] + gloss * mix(batch->f0[c][i], batch->f90[c][i], grazing);
            values[c][i] = n_dot_l > 0.0 ? f * scale : 0.0;
        }
    }
}

void bsdf_batch_evaluate(const BsdfBatch *batch, const BsdfLights *lights, double values[3][BATCH])
{
    if (batch->other_count < batch->count) {
        evaluate_plain(batch, lights, values);
    }
    for (int k = 0; k < batch->other_count; k++) {
        const int i = batch->places[k];
        const Vec3 dir = {lights->dirs[0][i], lights->dirs[1][i], lights->dirs[2][i]};
        const Rgb value = lights->factors[i] != 0.0 ? bsdf_evaluate(&batch->others[k], dir, NULL)
                                                    : rgb_splat(0.0);
        for (int c = 0; c < 3; c++) {
            values[c][i] = rgb_at(value, c) * lights->factors[i];
        }
    }
}
