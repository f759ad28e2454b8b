#include "medium/volume_fade.h"

#include "numeric/sort.h"

/* Along a ray the fade is cut at its kinks, and then halved until cubics follow it. */

/* A cubic through Gauss nodes strays most at its ends, and the miss oscillates, so that its
 * integral over any part of a piece is under a twentieth of miss·length. A piece is kept when
 * miss·length is this share of the peak times the whole stretch. */
#define MISS_SHARE 1e-4

enum { MAX_KINKS = 2 + 1 + 2 * VOLUME_FACES + VOLUME_FACES * (VOLUME_FACES - 1) / 2 };

void fade_line_make(FadeLine *line, const Volume *volume, Ray ray)
{
    const VolumeDef *def = &volume->def;
    line->volume = volume;
    line->ray = ray;
    line->local = (Ray){mat4_point(&volume->local_from_world, ray.origin),
                        mat4_direction(&volume->local_from_world, ray.dir)};
    line->is_bent =
        def->height_falloff_per_m != 0.0 || def->edge_fade > 0.0 || def->ramp_power != 1.0;
#pragma GCC unroll 6
    for (int k = 0; k < VOLUME_FACES; k++) {
        const double sign = k % 2 ? -1.0 : 1.0;
        const double per_m = def->ramps[k] > 0.0 ? 1.0 / def->ramps[k] : 0.0;
        line->distances[k] =
            vec3_at(def->half_size, k / 2) + sign * vec3_at(line->local.origin, k / 2);
        line->rates[k] = sign * vec3_at(line->local.dir, k / 2);
        line->ramps[k] = def->ramps[k] > 0.0 ? line->distances[k] * per_m : 1.0;
        line->ramp_rates[k] = line->rates[k] * per_m;
    }
}

double volume_height_fade(const Volume *volume, double y)
{
    const double rise = y - volume->def.world_from_local.m[1][3];
    const double halvings = volume->def.height_falloff_per_m * rise;
    return halvings > 0.0 ? exp2(-halvings) : 1.0;
}

/* The distance to the volume's surface. */
static double depth_at(const FadeLine *line, double t)
{
    if (line->volume->def.shape == DENSITY_SPHERE) {
        return line->volume->def.half_size.x - vec3_length(ray_at(line->local, t));
    }
    double nearest = INFINITY;
    for (int k = 0; k < VOLUME_FACES; k++) {
        nearest = min2(nearest, line->distances[k] + line->rates[k] * t);
    }
    return nearest;
}

double fade_line_bend(const FadeLine *line, double t, double ramps)
{
    const VolumeDef *def = &line->volume->def;
    const double edge =
        def->edge_fade > 0.0 ? saturate(depth_at(line, t) / def->edge_distance) : 1.0;
    return volume_height_fade(line->volume, ray_at(line->ray, t).y) *
           (edge < 1.0 ? pow(edge, def->edge_fade) : 1.0) *
           (ramps < 1.0 && def->ramp_power != 1.0 ? pow(ramps, def->ramp_power) : ramps);
}

static bool is_nearest_face(const FadeLine *line, int face, double t)
{
    const double own = line->distances[face] + line->rates[face] * t;
    return own <= depth_at(line, t) + 1e-9 * fabs(own);
}

/* Some lie outside the stretch, or are not numbers. */
static int find_kinks(const FadeLine *line, double *kinks)
{
    const VolumeDef *def = &line->volume->def;
    int count = 0;
    if (def->height_falloff_per_m != 0.0) {
        kinks[count++] = (def->world_from_local.m[1][3] - line->ray.origin.y) / line->ray.dir.y;
    }
    if (def->shape == DENSITY_SPHERE) {
        const double speed = vec3_length(line->local.dir);
        double enter;
        double leave;
        ray_sphere((Ray){line->local.origin, vec3_scale(line->local.dir, 1.0 / speed)},
                   vec3_splat(0.0), max2(def->half_size.x - def->edge_distance, 0.0), &enter,
                   &leave);
        kinks[count++] = enter / speed;
        kinks[count++] = leave / speed;
        return count;
    }
    const double *distances = line->distances, *rates = line->rates;
    for (int k = 0; k < VOLUME_FACES; k++) {
        if (def->ramps[k] > 0.0) {
            kinks[count++] = (def->ramps[k] - distances[k]) / rates[k];
        }
        for (int j = 0; def->edge_fade > 0.0 && j <= k; j++) {
            kinks[count] = j == k ? (def->edge_distance - distances[k]) / rates[k]
                                  : (distances[j] - distances[k]) / (rates[k] - rates[j]);
            count += is_nearest_face(line, k, kinks[count]);
        }
    }
    return count;
}

SIMD_CLONES static int cut(const FadeLine *line, double start, double end, DensityPiece *pieces)
{
    /* The ends that are still to be reached, the nearest last, and the fade at each. */
    double ends[MAX_FADE_PIECES];
    double fades[MAX_FADE_PIECES];
    double kinks[MAX_KINKS];
    const int kink_count = sort_within(kinks, find_kinks(line, kinks), start, end);
    int waiting = 0;
    double first = fade_line_at(line, start);
    double peak = first;
    for (int k = kink_count; k >= 0; k--) {
        ends[waiting] = k == kink_count ? end : kinks[k];
        fades[waiting] = fade_line_at(line, ends[waiting]);
        peak = max2(peak, fades[waiting++]);
    }
    int count = 0;
    for (double from = start; waiting > 0;) {
        DensityPiece *piece = &pieces[count];
        *piece =
            (DensityPiece){from, ends[waiting - 1], fade_line_read(line, from, ends[waiting - 1])};
        for (int k = 0; k < 4; k++) {
            peak = max2(peak, piece->values[k]);
        }
        double c[4];
        density_piece_cubic(piece, c);
        const double near = fabs(c[0] - first);
        const double far = fabs(c[0] + c[1] + c[2] + c[3] - fades[waiting - 1]);
        if (max2(near, far) * (piece->end - from) > MISS_SHARE * peak * (end - start) &&
            count + waiting < MAX_FADE_PIECES) {
            /* A miss at one end alone is a power's singularity there. */
            ends[waiting] = mix(from, piece->end,
                                near > 4.0 * far   ? 0.25
                                : far > 4.0 * near ? 0.75
                                                   : 0.5);
            fades[waiting] = fade_line_at(line, ends[waiting]);
            waiting++;
        } else {
            count++;
            from = piece->end;
            first = fades[--waiting];
        }
    }
    return count;
}

int fade_line_pieces(const FadeLine *line, double start, double end,
                     DensityPiece pieces[MAX_FADE_PIECES])
{
    return cut(line, start, end, pieces);
}
