#include "medium/column.h"
#include "medium/point.h"

/* Free flights by null collisions (Woodcock et al. 1965). Tentative collisions are drawn at the
 * rate of a grey majorant σ̄ ≥ σt. Each scatters or is null with chance in proportion to the
 * throughput that it would carry on, β·σs against β·(σ̄ − σt) (spectral tracking, Kutz et al. 2017).
 *
 * Altitude is convex along a line, so a layer is nowhere denser than it would be over the tangent
 * plane. There, with μ the slope and H the scale height, the majorant's optical depth is
 *
 *   τ(t) = σ̄(0)·(1 − exp(−k·t))/k,   k = μ/H,
 *
 * which has a closed inverse. That bound is exact if flat, and tight wherever flights are short.
 *
 * A flight pauses where it crosses a knot of a profile, so that one bound on that serves each step.
 *
 * A volume's majorant is its own largest channel, from which it draws by delta tracking. The layers
 * and the volumes each offer a collision, and the nearest is decided with the sum of the majorants.
 */

/* The flights that are still under way, each from its last null collision. */
typedef struct {
    int count;
    int index[BATCH];
    AltitudeSamples starts;
    double slope[BATCH];  /* μ */
    double length[BATCH]; /* within the media */
    double u[BATCH], end_worth[BATCH];
    double rivals[MAX_LAYERED_MEDIA][BATCH]; /* a further number for each layer but the first */
    /* With profiles: their bounds, and where on the segment the step pauses, or infinity. */
    double bounds[MAX_LAYERED_MEDIA][BATCH], pause[BATCH];

    double gain[BATCH];     /* of the weight */
    double flown[BATCH];    /* the whole length if there is no collision */
    double majorant[BATCH]; /* σ̄ there */
} Tracking;

/* Never 0, so that it can divide. */
SIMD_INLINE double decay_per_m(double slope, double falloff)
{
    const double decay = slope * falloff;
    return fabs(decay) > 1e-40 ? decay : 1e-40;
}

/* Each layer offers a collision and the nearest wins. One budget of optical depth is spent on one
 * layer after another until one collides; as flights have no memory, the rest then draw their own.
 */
SIMD_CLONES static void track(const Media *media, int count, Tracking *tracking)
{
    double depths[MAX_LAYERED_MEDIA][BATCH];
    double delays[MAX_LAYERED_MEDIA][BATCH]; /* until the bound rises above the least density */
    double budgets[BATCH];
    for (int i = 0; i < count; i++) {
        budgets[i] = tracking->majorant[i] = 0.0;
        tracking->flown[i] = tracking->length[i];
    }
    altitude_samples_find_densities(media, count, &tracking->starts);
    for (int m = 0; media->has_profiles && m < media->layer_count; m++) {
        for (int i = 0; i < count; i++) {
            tracking->starts.density[m][i] *= tracking->bounds[m][i];
        }
    }
    for (int m = 0; m < media->layer_count; m++) {
        const double most = RGB4_LARGEST(media->layers[m].extinction);
        const double falloff = media->layers[m].falloff_per_m;
        const double base = media->layers[m].base_m;
#pragma omp simd
        for (int i = 0; i < count; i++) {
            const double decay = decay_per_m(tracking->slope[i], falloff);
            const double lack = LEAST_EXPONENT + (tracking->starts.altitude[i] - base) * falloff;
            const double per_decay = 1.0 / decay;
            delays[m][i] = max2(-max2(lack, 0.0) * per_decay, 0.0);
            const double reach = max2(tracking->length[i] - delays[m][i], 0.0);
            const double change = expm1(clamp(-decay * reach, -50.0, 400.0));
            depths[m][i] = most * tracking->starts.density[m][i] * -change * per_decay;
            budgets[i] += depths[m][i];
        }
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double collides = -expm1(-min2(budgets[i], 50.0));
        const double total = collides + (1.0 - collides) * tracking->end_worth[i];
        const double drawn = tracking->u[i] * total;
        const double budget = -log1p(-drawn);
        tracking->gain[i] = drawn < collides ? total : total / max2(tracking->end_worth[i], 1e-100);
        budgets[i] = drawn < collides ? budget : INFINITY;
    }
    for (int m = 0; m < media->layer_count; m++) {
        const double most = RGB4_LARGEST(media->layers[m].extinction);
        const double falloff = media->layers[m].falloff_per_m;
        if (m > 0) {
#pragma omp simd
            for (int i = 0; i < count; i++) {
                const double fresh = -log(1.0 - tracking->rivals[m][i]);
                budgets[i] = budgets[i] < 0.0 ? fresh : budgets[i];
            }
        }
#pragma omp simd
        for (int i = 0; i < count; i++) {
            const double decay = decay_per_m(tracking->slope[i], falloff);
            const double budget = min2(budgets[i], 1e3);
            const double part = budget * decay / (most * tracking->starts.density[m][i]);
            const double t = delays[m][i] - log1p(-min2(part, 1.0 - 1e-15)) / decay;
            const double before = tracking->flown[i];
            const bool collides = budgets[i] < depths[m][i];
            tracking->flown[i] = collides ? min2(t, before) : before;
            budgets[i] = before < tracking->length[i] ? -1.0 : budgets[i] - depths[m][i];
        }
    }
    for (int m = 0; m < media->layer_count; m++) {
        const double most = RGB4_LARGEST(media->layers[m].extinction);
        const double falloff = media->layers[m].falloff_per_m;
        const double base = media->layers[m].base_m;
        for (int i = 0; media->has_profiles && i < count; i++) {
            const double h = tracking->starts.altitude[i] + tracking->slope[i] * tracking->flown[i];
            tracking->majorant[i] +=
                most * bounded_exp((base - h) * falloff) * tracking->bounds[m][i];
        }
        if (media->has_profiles) {
            continue;
        }
#pragma omp simd
        for (int i = 0; i < count; i++) {
            const double h = tracking->starts.altitude[i] + tracking->slope[i] * tracking->flown[i];
            tracking->majorant[i] += most * bounded_exp((base - h) * falloff);
        }
    }
}

/* What track() gives where there is no air. */
static void track_nothing(Tracking *tracking)
{
    for (int i = 0; i < tracking->count; i++) {
        tracking->length[i] = tracking->flown[i] = tracking->majorant[i] = 0.0;
        tracking->pause[i] = INFINITY;
        tracking->gain[i] = 1.0;
    }
}

/* How far each flight has come. */
typedef struct {
    RaySegment segments[BATCH];
    double done[BATCH];                /* along the segment */
    double in_volume[BATCH];           /* along the ray: the volumes' next tentative collision */
    int waiting[BATCH], waiting_count; /* the flights for which that is still to be found */
    double u[BATCH];                   /* that decides it */
} FlightProgress;

static void progress_await_volumes(FlightProgress *progress, int index, double u)
{
    progress->in_volume[index] = INFINITY;
    progress->u[index] = u;
    progress->waiting[progress->waiting_count++] = index;
}

static double altitude_along(const Media *media, const RaySegment *segment, double t)
{
    return t == 0.0 ? segment->altitude_m
                    : altitude_after(media->def.is_flat, media->def.radius_m, segment->altitude_m,
                                     segment->rise, t);
}

/* Ends lane n's step at the next knot, and bounds the profiles on the way. No bound is 0, since
 * track() divides by it. */
static void pause_at_knot(const Media *media, const RaySegment *segment, double done, int n,
                          Tracking *tracking)
{
    double next = INFINITY;
    for (const LayeredMedium *layer = media->layers; layer < media->layers + media->layer_count;
         layer++) {
        for (int k = 0; k < layer->profile.count; k++) {
            double at[2];
            media_segment_crossings(media, segment, layer->profile.altitudes_m[k], at);
            next = at[0] > done ? min2(at[0], next) : at[1] > done ? min2(at[1], next) : next;
        }
    }
    tracking->pause[n] = next - done < tracking->length[n] ? next : INFINITY;
    if (isfinite(tracking->pause[n])) {
        tracking->length[n] = next - done;
        tracking->end_worth[n] = 1.0;
    }
    const double h = altitude_along(media, segment, done + 0.5 * min2(tracking->length[n], 1e3));
    for (int m = 0; m < media->layer_count; m++) {
        tracking->bounds[m][n] = max2(profile_bound(&media->layers[m].profile, h), 1e-100);
    }
}

/* Sets out on what is left of each flight, and fills the last vector with copies. */
static int set_out(const Media *media, const FlightDef *defs, const FlightProgress *progress,
                   bool is_first, Random *streams, Tracking *tracking)
{
    const int padded = lanes_round_up(tracking->count);
    for (int n = 0; n < padded; n++) {
        const int i = tracking->index[int_min(n, tracking->count - 1)];
        const RaySegment *segment = &progress->segments[i];
        const double done = progress->done[i];
        const double h = altitude_along(media, segment, done);
        tracking->starts.altitude[n] = h;
        tracking->slope[n] =
            media->def.is_flat
                ? segment->rise
                : clamp((segment->rise + done) / (media->def.radius_m + h), -1.0, 1.0);
        tracking->length[n] =
            max2(min2(segment->length_m, progress->in_volume[i] - segment->start_m) - done, 0.0);
        tracking->end_worth[n] = isinf(progress->in_volume[i]) ? defs[i].end_worth : 1.0;
        if (media->has_profiles) {
            pause_at_knot(media, segment, done, n, tracking);
        }
        const bool is_real = n < tracking->count;
        tracking->u[n] = !is_first && is_real ? random_unit(&streams[i]) : defs[i].u;
        for (int m = 1; m < media->layer_count; m++) {
            tracking->rivals[m][n] = is_real ? random_unit(&streams[i]) : 0.5;
        }
    }
    return padded;
}

/* Finds the nearest of the volumes' tentative collisions for the listed flights, from where they
 * are. Each `u` goes to the first volume that its ray meets. */
static void collide_in_volumes(const Media *media, const FlightDef *defs, const Flight *flights,
                               const int *list, int count, double *u, Random *streams,
                               double *nearest)
{
    for (const Volume *volume = media->volumes; volume < media->volumes + media->volume_count;
         volume++) {
        for (int k = 0; k < count;) {
            VolumeCrossing crossings[MOST_CROSSINGS];
            int indices[MOST_CROSSINGS], found = 0;
            for (; k < count && found < MOST_CROSSINGS; k++) {
                const int i = indices[found] = list[k];
                VolumeCrossing *crossing = &crossings[found];
                *crossing = (VolumeCrossing){
                    defs[i].ray, flights[i].distance_m, min2(defs[i].length_m, nearest[i]),
                    u[i],        &streams[i],           INFINITY};
                found += volume_clip(volume, crossing->ray, &crossing->start, &crossing->end);
            }
            volume_collide(volume, crossings, found);
            for (int n = 0; n < found; n++) {
                const int i = indices[n];
                nearest[i] = min2(nearest[i], crossings[n].collision);
                u[i] = random_unit(&streams[i]);
            }
        }
    }
}

bool media_crosses_volume(const Media *media, Ray ray, double length_m)
{
    for (int v = 0; v < media->volume_count; v++) {
        double from = 0.0, to = length_m;
        if (volume_clip(&media->volumes[v], ray, &from, &to)) {
            return true;
        }
    }
    return false;
}

/* Decides a tentative collision at a point that has its layers, whose majorant is given. True if it
 * is null, and the flight goes on. */
static bool collide(const Media *media, const FlightDef *def, double majorant, double worth,
                    Random *stream, Flight *flight)
{
    MediumPoint *point = &flight->point;
    Rgb extinction = {0};
    for (int k = 0; k < point->count; k++) {
        extinction = rgb_add_scaled(extinction, point->parts[k].scatterer->extinction,
                                    point->parts[k].density);
    }
    if (media->volume_count == 1 && point->count == 0) {
        /* With nothing else here, its density cancels between the point and the weight. */
        const Scatterer *scatterer = &media->volumes[0].scatterer;
        point->parts[point->count].scatterer = scatterer;
        point->parts[point->count++].density = 1.0;
        extinction = scatterer->extinction;
        majorant += rgb_largest(extinction);
    } else if (media->volume_count > 0) {
        double grey;
        extinction = rgb_add(extinction,
                             medium_point_add_volumes(media, ray_at(def->ray, flight->distance_m),
                                                      stream, point, &grey));
        majorant += grey;
    }
    const Rgb null = rgb_max(rgb_sub(rgb_splat(majorant), extinction), rgb_splat(0.0));
    const Rgb beta = rgb_mul(def->throughput, flight->weight);
    const double scatters = rgb_dot(beta, medium_scattering(point));
    const double passes = rgb_dot(beta, null) * worth;
    const double total = scatters + passes;
    if (!(total > 0.0)) {
        flight->weight = rgb_splat(0.0);
        return false;
    }
    flight->scatters = random_unit(stream) * total < scatters;
    flight->weight = flight->scatters
                         ? rgb_scale(flight->weight, total / scatters / majorant)
                         : rgb_mul(flight->weight, rgb_scale(null, total / passes / majorant));
    return !flight->scatters;
}

/* Takes the flight in lane n to its next tentative collision, or its end. True if it goes on. */
static bool advance(const Media *media, const FlightDef *def, const Tracking *tracking, int n,
                    Random *stream, FlightProgress *progress, Flight *flight)
{
    const int i = tracking->index[n];
    const RaySegment *segment = &progress->segments[i];
    const bool in_layers = tracking->flown[n] < tracking->length[n];
    if (!in_layers && media->has_profiles && isfinite(tracking->pause[n])) {
        progress->done[i] = tracking->pause[n];
        return true;
    }
    const bool arrives = !in_layers && isinf(progress->in_volume[i]);
    flight->weight =
        rgb_scale(flight->weight, arrives && def->end_worth == 0.0 ? 0.0 : tracking->gain[n]);
    progress->done[i] += tracking->flown[n];
    if (arrives) {
        return false;
    }
    flight->distance_m = in_layers ? segment->start_m + progress->done[i] : progress->in_volume[i];
    const double t = flight->distance_m - segment->start_m;
    const bool has_layers = in_layers || (t >= 0.0 && t < segment->length_m);
    medium_point_of_layers(
        media,
        has_layers ? min2(altitude_along(media, segment, progress->done[i]), media->def.top_m)
                   : INFINITY,
        &flight->point);
    /* What passes here counts only if it collides again or its end gives light. In thin air, about
     * half of this stretch's chance of that is left. */
    const double worth = clamp(0.5 * tracking->gain[n] * (1.0 + tracking->gain[n]), 0.02, 1.0);
    const bool goes_on =
        collide(media, def, has_layers ? tracking->majorant[n] : 0.0, worth, stream, flight);
    if (goes_on && !in_layers) {
        progress_await_volumes(progress, i, random_unit(stream));
    }
    return goes_on;
}

/* Ozone only absorbs, so it weakens a flight instead of colliding with it. */
static void cross_ozone(const Media *media, const RaySegment *segments, const double *done,
                        int count, Flight *flights)
{
    AltitudeSamples starts;
    double lengths[BATCH];
    const int padded = lanes_round_up(count);
    for (int n = 0; n < padded; n++) {
        const int i = int_min(n, count - 1);
        starts.altitude[n] = segments[i].altitude_m;
        starts.rise[n] = segments[i].rise;
        lengths[n] = done[i];
    }
    Columns columns;
    column_along(media, padded, &starts, lengths, true, &columns);
    Rgb4 fades[BATCH];
    for (int i = 0; i < count; i++) {
        fades[i] = media->ozone * columns.ozone[i];
    }
    column_fade(count, fades);
    for (int i = 0; i < count; i++) {
        flights[i].weight = rgb_mul(flights[i].weight, RGB_OF(fades[i]));
    }
}

void media_fly(const Media *media, const FlightDef *defs, Random *streams, int count,
               Flight *flights)
{
    FlightProgress progress;
    Tracking tracking;
    const bool has_layers = media->layer_count > 0;
    progress.waiting_count = 0;
    for (int i = 0; i < count; i++) {
        const FlightDef *def = &defs[i];
        progress.segments[i] = has_layers || media->has_ozone
                                   ? media_segment(media, def->ray, def->length_m)
                                   : (RaySegment){0};
        progress.done[i] = 0.0;
        progress_await_volumes(&progress, i,
                               has_layers && media->volume_count > 0 ? random_unit(&streams[i])
                                                                     : def->u);
        flights[i].distance_m = 0.0;
        flights[i].scatters = false;
        flights[i].weight = rgb_splat(1.0);
        tracking.index[i] = i;
    }
    tracking.count = count;
    for (bool is_first = true; tracking.count > 0; is_first = false) {
        collide_in_volumes(media, defs, flights, progress.waiting, progress.waiting_count,
                           progress.u, streams, progress.in_volume);
        progress.waiting_count = 0;
        if (has_layers || media->has_ozone) {
            track(media, set_out(media, defs, &progress, is_first, streams, &tracking), &tracking);
        } else {
            track_nothing(&tracking);
        }
        int left = 0;
        for (int n = 0; n < tracking.count; n++) {
            const int i = tracking.index[n];
            if (advance(media, &defs[i], &tracking, n, &streams[i], &progress, &flights[i])) {
                tracking.index[left++] = i;
            }
        }
        tracking.count = left;
    }
    if (media->has_ozone && count > 0) {
        cross_ozone(media, progress.segments, progress.done, count, flights);
    }
}
