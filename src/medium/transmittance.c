#include "medium/column.h"

/* Transmittance is exp(−τ). The layers' τ is a closed form, and a volume's a sum over its cells. */

/* exp(−this) is 0 as a float. */
#define BLACK_DEPTH 104.0

void layers_transmittance(const Media *media, const Ray *rays, const double *lengths, int count,
                          Rgb *transmittance)
{
    if (media->layer_count == 0 && !media->has_ozone) {
        for (int i = 0; i < count; i++) {
            transmittance[i] = rgb_splat(1.0);
        }
    } else if (count > 0) {
        RaySegment segments[BATCH];
        media_segments(media, rays, lengths, count, segments);
        column_transmit(media, segments, count, transmittance);
    }
}

void layers_sunlight(const Media *media, const Ray *rays, int count, Rgb *share)
{
    bool is_day[BATCH];
    double lengths[BATCH];
    lengths[0] = 0.0;
    for (int i = 0; i < count; i++) {
        is_day[i] = isinf(media_ground_distance(media, rays[i]));
        lengths[i] = is_day[i] && media->def.dims_sun ? INFINITY : 0.0;
    }
    layers_transmittance(media, rays, lengths, count, share);
    for (int i = 0; i < count; i++) {
        share[i] = rgb_scale(share[i], is_day[i]);
    }
}

static Rgb volume_depth(const Volume *volume, Ray ray, double start, double end, double enough)
{
    const double column =
        volume_column(volume, ray, start, end, scatterer_opaque_column(&volume->scatterer, enough));
    return rgb_scale(volume->scatterer.extinction, column);
}

Rgb volumes_depth(const Media *media, Ray ray, double start, double end, double enough)
{
    Rgb depth = {0};
    for (int v = 0; v < media->volume_count; v++) {
        depth = rgb_add(depth, volume_depth(&media->volumes[v], ray, start, end, enough));
    }
    return depth;
}

static Rgb fade_of(Rgb depth)
{
    const double red = exp(-depth.r);
    return (Rgb){red, depth.g == depth.r ? red : exp(-depth.g),
                 depth.b == depth.r ? red : exp(-depth.b)};
}

void media_transmittance(const Media *media, const Ray *rays, const double *lengths, int count,
                         Rgb *transmittance)
{
    layers_transmittance(media, rays, lengths, count, transmittance);
    for (int i = 0; media->volume_count > 0 && i < count; i++) {
        transmittance[i] = rgb_mul(
            transmittance[i], fade_of(volumes_depth(media, rays[i], 0.0, lengths[i], BLACK_DEPTH)));
    }
}

void media_sunlight(const Media *media, const Vec3 *points, int count, Rgb *share)
{
    Ray rays[BATCH];
    if (count <= 0) {
        return;
    }
    for (int i = 0; i < count; i++) {
        rays[i] = (Ray){points[i], media->def.sun_direction};
    }
    layers_sunlight(media, rays, count, share);
    for (int i = 0; media->volume_count > 0 && media->def.dims_sun && i < count; i++) {
        share[i] =
            rgb_mul(share[i], fade_of(volumes_depth(media, rays[i], 0.0, INFINITY, BLACK_DEPTH)));
    }
}

void media_lamplight(const Media *media, const Ray *rays, const double *lengths, int count,
                     Rgb *share)
{
    if (media->def.dims_sun) {
        media_transmittance(media, rays, lengths, count, share);
    }
    for (int i = 0; i < count; i++) {
        const bool is_hidden = media_ground_distance(media, rays[i]) < lengths[i];
        share[i] = rgb_scale(media->def.dims_sun ? share[i] : rgb_splat(1.0), !is_hidden);
    }
}

/* Deep in a cloud most shadow rays carry nothing. A ray is followed to the depth ROULETTE_DEPTH +
 * x, with x drawn from exp(−x), and what gets through is divided by the chance of that. */
#define ROULETTE_DEPTH 3.0

void media_estimate_transmittance(const Media *media, const Ray *rays, const double *lengths,
                                  Random *streams, int count, Rgb *transmittance)
{
    layers_transmittance(media, rays, lengths, count, transmittance);
    for (int i = 0; media->volume_count > 0 && i < count; i++) {
        const double enough = ROULETTE_DEPTH - log(1.0 - random_unit(&streams[i]));
        Rgb depth = {0};
        double deepest = 0.0; /* of any one volume, in its clearest channel */
        for (int v = 0; v < media->volume_count && deepest <= enough; v++) {
            const Volume *volume = &media->volumes[v];
            const Rgb e = volume->scatterer.extinction;
            const double clearest = min2(e.r, min2(e.g, e.b));
            const double column =
                volume_column(volume, rays[i], 0.0, lengths[i], enough / clearest);
            depth = rgb_add_scaled(depth, e, column);
            deepest = max2(deepest, clearest * column);
        }
        const Rgb fade = fade_of(rgb_sub(depth, rgb_splat(max2(deepest - ROULETTE_DEPTH, 0.0))));
        transmittance[i] = deepest > enough ? rgb_splat(0.0) : rgb_mul(transmittance[i], fade);
    }
}

/* With G a guess from the lattice and T the true transmittance, G + (T − G)/p, whose second term is
 * taken with chance p, has the mean T. p follows how much the lattice's corners differ, which is
 * about four times the guess's error, and never falls under LEAST_CHANCE. */
#define LEAST_CHANCE (1.0 / 64.0)

static Rgb estimate_volume_sunlight(const Volume *volume, SunColumns *columns, Ray ray,
                                    Random *stream)
{
    const Rgb extinction = volume->scatterer.extinction;
    ColumnGuess column;
    if (!columns || !sun_columns_guess(columns, ray.origin, &column)) {
        return fade_of(volume_depth(volume, ray, 0.0, INFINITY, DARK_DEPTH));
    }
    const Rgb guess = fade_of(rgb_scale(extinction, column.mean));
    const double per_m = rgb_largest(extinction);
    const double spread =
        min2(per_m * (column.most - column.least), 1.0) * bounded_exp(-per_m * column.least);
    const double chance = max2(0.25 * spread, LEAST_CHANCE);
    if (random_unit(stream) >= chance) {
        return guess;
    }
    const Rgb exact = fade_of(volume_depth(volume, ray, 0.0, INFINITY, DARK_DEPTH));
    return rgb_add_scaled(guess, rgb_sub(exact, guess), 1.0 / chance);
}

void media_estimate_sunlight(const Media *media, const Ray *rays, Random *streams, int count,
                             Rgb *share)
{
    layers_sunlight(media, rays, count, share);
    for (int i = 0; media->volume_count > 0 && media->def.dims_sun && i < count; i++) {
        for (int v = 0; v < media->volume_count && !rgb_is_zero(share[i]); v++) {
            share[i] = rgb_mul(share[i],
                               estimate_volume_sunlight(&media->volumes[v], media->sun_columns[v],
                                                        rays[i], &streams[i]));
        }
    }
}

void media_guess_sun_depths(const Media *media, const Vec3 *points, int count, double *depths)
{
    for (int i = 0; i < count; i++) {
        depths[i] = -1.0;
    }
    for (int v = 0; media->def.dims_sun && v < media->volume_count; v++) {
        const Rgb e = media->volumes[v].scatterer.extinction;
        const double clearest = max2(min2(e.r, min2(e.g, e.b)), 1e-30);
        for (int i = 0; media->sun_columns[v] && i < count; i++) {
            depths[i] =
                max2(depths[i], clearest * sun_columns_nearest(media->sun_columns[v], points[i]));
        }
    }
}
