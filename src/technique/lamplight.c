#include "technique/lamplight.h"

#include "geometry/shaft.h"
#include "material/bsdf_batch.h"
#include "technique/lamp_falloff.h"

/* The points, as every lamp needs them. Arrays of three are by axis or by channel. */
typedef struct {
    const EnvironmentPoint *given;
    bool checks_sides; /* some BSDF may not be black from behind */
    double points[3][BATCH];
    BsdfBatch bsdfs;
    ShaftRays rays; /* towards the lamp in hand */
    double sums[3][BATCH];
} LampTargets;

/* Sets the factors to the lamp's share at each point. */
SIMD_CLONES static void view_lamp(Lamp lamp, const LampTargets *restrict targets, int count,
                                  BsdfLights *restrict lights, double *restrict distances_m)
{
    for (int k = 0; k < count; k++) {
        const LampView seen = lamp_view(
            &lamp, (Vec3){targets->points[0][k], targets->points[1][k], targets->points[2][k]});
        lights->dirs[0][k] = seen.dir.x;
        lights->dirs[1][k] = seen.dir.y;
        lights->dirs[2][k] = seen.dir.z;
        lights->factors[k] = seen.share;
        distances_m[k] = seen.distance_m;
    }
}

/* Only light that would be reflected gets a ray. */
SIMD_CLONES static void aim_rays(const BsdfLights *restrict lights, const double *distances_m,
                                 double values[3][BATCH], ShaftRays *restrict rays)
{
    memcpy(rays->dirs, lights->dirs, sizeof rays->dirs);
#pragma omp simd
    for (int k = 0; k < rays->count; k++) {
        const double size = fabs(values[0][k]) + fabs(values[1][k]) + fabs(values[2][k]);
        rays->lengths[k] = distances_m[k] * (size != 0.0 ? LAMP_SHADOW_REACH : 0.0);
    }
}

static void dim_by_media(const Media *media, const ShaftRays *rays, double values[3][BATCH])
{
    PackedRays open;
    Rgb through[BATCH];
    shaft_pack(rays, rays->lengths, &open);
    media_lamplight(media, open.rays, open.lengths, open.count, through);
    for (int k = 0; k < open.count; k++) {
        for (int c = 0; c < 3; c++) {
            values[c][open.places[k]] *= rgb_at(through[k], c);
        }
    }
}

SIMD_CLONES static void add_unblocked(LampTargets *restrict targets, Rgb intensity,
                                      double values[3][BATCH])
{
    for (int c = 0; c < 3; c++) {
        const double factor = rgb_at(intensity, c);
#pragma omp simd
        for (int k = 0; k < targets->rays.count; k++) {
            const double gain = values[c][k] * factor;
            targets->sums[c][k] += targets->rays.lengths[k] > 0.0 ? gain : 0.0;
        }
    }
}

static void add_lamp(const ShadingContext *shading, const Lamp *lamp, LampTargets *targets)
{
    const ShadingKeys *keys = shading->plan->shading;
    const int count = targets->rays.count;
    BsdfLights lights;
    double distances_m[BATCH], values[3][BATCH];
    view_lamp(*lamp, targets, count, &lights, distances_m);
    for (int k = 0; lamp_falloff_is_engines(keys) && k < count; k++) {
        lights.factors[k] = lamp_view_in_engine(keys, lamp, targets->given[k].point).share;
    }
    for (int k = 0; targets->checks_sides && k < count; k++) {
        const Vec3 dir = {lights.dirs[0][k], lights.dirs[1][k], lights.dirs[2][k]};
        lights.factors[k] =
            environment_point_faces(&targets->given[k], dir) ? lights.factors[k] : 0.0;
    }
    bsdf_batch_evaluate(&targets->bsdfs, &lights, values);
    aim_rays(&lights, distances_m, values, &targets->rays);
    if (lamp->casts_shadow) {
        shaft_drop_occluded(shading->frame->tracer, shading->roles | ROLE_CASTER, &targets->rays);
    }
    if (shading->frame->air.media) {
        dim_by_media(shading->frame->air.media, &targets->rays, values);
    }
    add_unblocked(targets, lamp->intensity, values);
}

void lamplight_add(const ShadingContext *shading, const EnvironmentPoint *points, const int *places,
                   int count, Rgb *radiance)
{
    LampTargets targets;
    targets.given = points;
    targets.rays.count = count;
    bsdf_batch_begin(&targets.bsdfs, shading->environment->shading);
    Box bounds = box_empty();
    for (int k = 0; k < count; k++) {
        bsdf_batch_add(&targets.bsdfs, points[k].surface, points[k].view);
        bounds = box_grow(bounds, points[k].point);
        for (int c = 0; c < 3; c++) {
            targets.points[c][k] = vec3_at(points[k].point, c);
            targets.rays.starts[c][k] = vec3_at(points[k].origin, c);
            targets.sums[c][k] = rgb_at(radiance[places[k]], c);
        }
    }
    targets.checks_sides = !bsdf_batch_is_plain(&targets.bsdfs);
    for (int i = 0; i < shading->frame->lamps.count; i++) {
        const Lamp lamp = lamp_make((const LightKeys *)shading->frame->lamps.items + i);
        if (lamp_reaches(shading->plan->shading, &lamp, bounds)) {
            add_lamp(shading, &lamp, &targets);
        }
    }
    for (int k = 0; k < count; k++) {
        radiance[places[k]] = (Rgb){targets.sums[0][k], targets.sums[1][k], targets.sums[2][k]};
    }
}
