/* Of the rays from one point, layered air tells apart only their rise and their cosine to the sun.
 * With u and v running from −1 to 1 over the bounds of those, and x over one stretch of distance,
 * the light that reaches the point from there, before any shadow, is
 *
 *   f(u, v, x) ≈ Σ powers[i, j][k]·T_i(u)·T_j(v)·x^k,   i < ROWS, j < COLUMNS, k < PANEL_NODES
 *
 * through the panels of rays at the Chebyshev-Lobatto grid. A ray then needs only ∫ vis·x^k dx, up
 * to its own end. Its error is that of the panels plus that of the series across them, and a ray
 * whose error misses the tolerance is integrated alone. */
#include "atmosphere/pencil.h"

#include "atmosphere/breakpoints.h"
#include "atmosphere/panel_moments.h"
#include "atmosphere/scatter_panel.h"
#include "atmosphere/single_scatter.h"
#include "atmosphere/sun_scatter.h"
#include "numeric/chebyshev.h"

#include <string.h>

/* Density is exponential in the rise, and only the phase changes much with the cosine. */
enum { ROWS = 7, COLUMNS = 4, NODES = ROWS * COLUMNS, FEWEST_RAYS = 3 * NODES, MAX_STRETCHES = 12 };

#define ROOT_THREE_QUARTERS 0.8660254037844386
static const double ROW_PLACES[ROWS] = {1.0,  ROOT_THREE_QUARTERS,  0.5, 0.0,
                                        -0.5, -ROOT_THREE_QUARTERS, -1.0};
static const double COLUMN_PLACES[COLUMNS] = {1.0, 0.5, -0.5, -1.0};

/* These set only the cost. Rays are not worth trying once they are so many scale heights apart. */
#define WIDEST_HEIGHTS 4.0
/* Of the tolerance: what a stretch's panels aim at, and the size of a term that is left out. */
#define PANEL_SHARE 0.7
#define TERM_SHARE 0.01
/* Wholly lit panels divide that aim, since every member has about this many. */
#define LIT_PANELS 3.0
/* Shadows may leave a ray only a far stretch, but seldom one with less of its light than this. */
#define FAINT_SHARE 0.05

typedef struct {
    double start, end;
    int count;         /* of terms */
    int orders[NODES]; /* i·COLUMNS + j */
    Rgb4 powers[NODES][PANEL_NODES];
    Rgb4 wholes[NODES]; /* their integrals over x */
    Rgb4 tail, spread;  /* the errors of f along x, and across u and v */
    Rgb4 depth_error;   /* from the point to its end */
} Stretch;

typedef struct {
    double low, high;
} PencilBounds;

typedef struct {
    int members[BATCH];
    int count;
    PencilBounds rise, cosine;
    RaySegment segments[NODES];
    ScatterIntegrand integrands[NODES];
    Stretch stretches[MAX_STRETCHES];
    int stretch_count;
    int head; /* it also stands for the stretches before it, which every member crosses fully lit */
} Pencil;

static PencilBounds widen(PencilBounds bounds, double value)
{
    return (PencilBounds){min2(bounds.low, value), max2(bounds.high, value)};
}

static bool is_beside(const RaySegment *segment, const RaySegment *first)
{
    return segment->length_m > 0.0 && segment->start_m == 0.0 &&
           segment->altitude_m == first->altitude_m && segment->sun_rise == first->sun_rise;
}

/* Returns a segment from the members' common point, as long as the longest of them. */
static RaySegment enlist(Pencil *pencil, const Media *media, const RaySegment *segments, int count)
{
    const RaySegment *first = segments;
    while (first < segments + count - 1 && !is_beside(first, first)) {
        first++;
    }
    PencilBounds rise = {INFINITY, -INFINITY};
    for (int i = 0; i < count; i++) {
        rise = is_beside(&segments[i], first) ? widen(rise, segments[i].rise) : rise;
    }
    double steepest = 0.0;
    for (int m = 0; m < media->layer_count; m++) {
        steepest = max2(steepest, media->layers[m].falloff_per_m);
    }
    const double heights_per_m =
        steepest * (rise.high - rise.low) / (media->def.is_flat ? 1.0 : media->def.radius_m);
    RaySegment longest = *first;
    longest.length_m = 0.0;
    pencil->count = 0;
    pencil->rise = pencil->cosine = (PencilBounds){INFINITY, -INFINITY};
    for (int i = 0; i < count; i++) {
        const RaySegment *segment = &segments[i];
        if (is_beside(segment, first) && segment->length_m * heights_per_m < WIDEST_HEIGHTS &&
            segment->length_m < ENDLESS) {
            pencil->members[pencil->count++] = i;
            pencil->rise = widen(pencil->rise, segment->rise);
            pencil->cosine = widen(pencil->cosine, segment->sun_cosine);
            longest.length_m = max2(longest.length_m, segment->length_m);
        }
    }
    return longest;
}

/* Nothing may hide between the nodes: not the planet's shadow, the top of the air or a phase
 * function's peak. */
static bool is_smooth(const Pencil *pencil, const Physical *physical, RaySegment longest)
{
    const MediaDef *def = &physical->media->def;
    const PencilBounds cosine = pencil->cosine;
    longest.sun_cosine = cosine.low;
    return scatter_is_in_daylight(physical, &longest) &&
           altitude_after(def->is_flat, def->radius_m, longest.altitude_m, pencil->rise.high,
                          longest.length_m) < def->top_m &&
           0.5 * (acos(cosine.low) - acos(cosine.high)) <
               scatter_smooth_rad(physical, 0.5 * (cosine.low + cosine.high));
}

static void place_nodes(Pencil *pencil, const Physical *physical, const RaySegment *longest)
{
    for (int n = 0; n < NODES; n++) {
        RaySegment *segment = &pencil->segments[n];
        *segment = *longest;
        segment->rise =
            mix(pencil->rise.low, pencil->rise.high, 0.5 + 0.5 * ROW_PLACES[n / COLUMNS]);
        segment->sun_cosine =
            mix(pencil->cosine.low, pencil->cosine.high, 0.5 + 0.5 * COLUMN_PLACES[n % COLUMNS]);
        pencil->integrands[n] = (ScatterIntegrand){.segment = segment, .passes_ground = true};
        scatter_integrand_light(physical, &pencil->integrands[n]);
    }
}

/* Every `stride`th node's panel over a stretch. */
static void sample(Pencil *pencil, const Physical *physical, const Stretch *stretch, int stride,
                   ScatterPanel *panels, PanelSamples *samples)
{
    ScatterPanel *list[NODES];
    int count = 0;
    for (int n = 0; n < NODES; n += stride, count++) {
        panels[count].integrand = &pencil->integrands[n];
        panels[count].start = stretch->start;
        panels[count].end = stretch->end;
        panels[count].samples = &samples[count];
        list[count] = &panels[count];
    }
    scatter_panels_evaluate(physical, list, count);
}

/* How far every member goes wholly lit. */
static double common_light_m(const Pencil *pencil, const RaySegment *segments,
                             const Visibility *visibility)
{
    double lit_m = INFINITY;
    for (int n = 0; n < pencil->count; n++) {
        const int i = pencil->members[n];
        lit_m = min2(lit_m, segments[i].length_m);
        if (visibility && !visibility_is_full(visibility[i], lit_m)) {
            lit_m = visibility_is_full(visibility[i], 0.0) ? visibility[i].segments->end : 0.0;
        }
    }
    return lit_m;
}

/* The highest ray or the lowest, as far as the stretches go. */
typedef struct {
    Rgb4 reach, light;
} Scout;

/* The error of a scout's next panel, relative to the least light that a member may have there. */
static double relative_error(const Scout *scout, const ScatterPanel *panel, double lit_m)
{
    const bool is_lit = panel->end <= lit_m;
    const double residual = is_lit ? panel_residual_share(1.0) : 2.0;
    const Rgb4 light = scout->reach * panel->light;
    const Rgb4 error = residual * scout->reach * panel->samples->tail + panel->depth_error * light;
    const Rgb4 shares = error / (light + (is_lit ? 1.0 : FAINT_SHARE) * scout->light + 1e-300);
    return (is_lit ? LIT_PANELS : 1.0) * RGB4_LARGEST(shares);
}

/* Halves each stretch until it suits both scouts. False if that takes too many. */
static bool lay_out(Pencil *pencil, const Physical *physical, double lit_m, double tolerance)
{
    enum { SCOUTS = 2, MAX_HALVINGS = 6 };
    Breakpoints breakpoints;
    breakpoints_find(physical, &pencil->segments[NODES / 2], &breakpoints);
    Scout scouts[SCOUTS] = {{.reach = {1.0, 1.0, 1.0, 1.0}}, {.reach = {1.0, 1.0, 1.0, 1.0}}};
    double start = 0.0;
    pencil->stretch_count = pencil->head = 0;
    for (int cut = 1; cut < breakpoints.count; cut += start == breakpoints.cuts[cut]) {
        if (pencil->stretch_count == MAX_STRETCHES) {
            return false;
        }
        Stretch *stretch = &pencil->stretches[pencil->stretch_count++];
        stretch->start = start;
        stretch->end = breakpoints.cuts[cut];
        ScatterPanel panels[SCOUTS];
        PanelSamples samples[SCOUTS];
        for (int halvings = 0;; halvings++) {
            sample(pencil, physical, stretch, NODES - 1, panels, samples);
            if (max2(relative_error(&scouts[0], &panels[0], lit_m),
                     relative_error(&scouts[1], &panels[1], lit_m)) <= PANEL_SHARE * tolerance) {
                break;
            }
            if (halvings == MAX_HALVINGS) {
                return false;
            }
            stretch->end = 0.5 * (start + stretch->end);
        }
        for (int n = 0; n < SCOUTS; n++) {
            scouts[n].light += scouts[n].reach * panels[n].light;
            scouts[n].reach *= panels[n].fade;
        }
        start = stretch->end;
        pencil->head = start <= lit_m ? pencil->stretch_count - 1 : pencil->head;
    }
    return true;
}

/* Turns values at `count` Chebyshev-Lobatto places, `stride` apart, into the terms of their series:
 *
 *   c_i = 2/(count − 1)·Σ″ f_n·T_i(x_n),   where ″ halves both ends, as are the first and last c.
 */
SIMD_INLINE void find_terms(const double *places, int count, int stride, PanelSamples *values)
{
    Rgb4 terms[ROWS][PANEL_NODES];
    memset(terms, 0, (size_t)count * sizeof terms[0]);
    for (int n = 0; n < count; n++) {
        double polynomials[ROWS];
        chebyshev_values(places[n], count, polynomials);
        for (int i = 0; i < count; i++) {
            const double share = (n % (count - 1) ? 2.0 : 1.0) * (i % (count - 1) ? 1.0 : 0.5);
            for (int k = 0; k < PANEL_NODES; k++) {
                terms[i][k] +=
                    polynomials[i] * share * (1.0 / (count - 1)) * values[n * stride].values[k];
            }
        }
    }
    for (int i = 0; i < count; i++) {
        memcpy(values[i * stride].values, terms[i], sizeof terms[i]);
    }
}

SIMD_INLINE void keep_term(const PanelRule *rule, const Rgb4 *values, int order, Stretch *stretch)
{
    Rgb4 whole = {0};
    for (int k = 0; k < PANEL_NODES; k++) {
        Rgb4 power = {0};
        for (int n = 0; n < PANEL_NODES; n++) {
            power += rule->power[k][n] * values[n];
        }
        stretch->powers[stretch->count][k] = power;
        whole += rule->weight[k] * values[k];
    }
    stretch->wholes[stretch->count] = whole;
    stretch->orders[stretch->count++] = order;
}

/* The last terms estimate what the series leaves out. Those before stand in when the last are small
 * by chance. */
SIMD_INLINE double left_out_weight(int order, int count)
{
    return order == count - 1 ? 1.0 : order == count - 2 ? 0.1 : 0.0;
}

/* `samples` hold f at the nodes, and are used up. */
SIMD_INLINE void fit(const PanelRule *rule, PanelSamples *samples, double tolerance,
                     Stretch *stretch)
{
    for (int i = 0; i < ROWS; i++) {
        find_terms(COLUMN_PLACES, COLUMNS, 1, samples + i * COLUMNS);
    }
    for (int j = 0; j < COLUMNS; j++) {
        find_terms(ROW_PLACES, ROWS, COLUMNS, samples + j);
    }
    stretch->count = 0;
    stretch->spread = (Rgb4){0};
    keep_term(rule, samples[0].values, 0, stretch);
    const Rgb4 negligible = 0.5 * TERM_SHARE * tolerance * stretch->wholes[0];
    for (int n = 1; n < NODES; n++) {
        Rgb4 size = {0};
        for (int k = 0; k < PANEL_NODES; k++) {
            const Rgb4 own = RGB4_ABS(samples[n].values[k]);
            size = RGB4_MAX(size, own);
        }
        double weight =
            max2(left_out_weight(n / COLUMNS, ROWS), left_out_weight(n % COLUMNS, COLUMNS));
        if (RGB4_LARGEST(size - negligible) > 0.0) {
            keep_term(rule, samples[n].values, n, stretch);
        } else {
            weight += 1.0;
        }
        stretch->spread += weight * size;
    }
}

/* The light of the stretches before the head is spread evenly over it, since only its integral
 * counts. */
SIMD_CLONES static void fit_stretches(Pencil *pencil, const Physical *physical, double tolerance)
{
    Rgb4 reach[NODES], depth_errors[NODES] = {0}, earlier[NODES] = {0}, earlier_tails[NODES] = {0};
    for (int n = 0; n < NODES; n++) {
        reach[n] = (Rgb4){1.0, 1.0, 1.0, 1.0};
    }
    for (int s = 0; s < pencil->stretch_count; s++) {
        Stretch *stretch = &pencil->stretches[s];
        ScatterPanel panels[NODES];
        PanelSamples samples[NODES];
        sample(pencil, physical, stretch, 1, panels, samples);
        const double carried = s < pencil->head;
        stretch->tail = stretch->depth_error = (Rgb4){0};
        for (int n = 0; n < NODES; n++) {
            for (int k = 0; k < PANEL_NODES; k++) {
                samples[n].values[k] = reach[n] * samples[n].values[k] + 0.5 * earlier[n];
            }
            const Rgb4 tail = reach[n] * samples[n].tail + earlier_tails[n];
            stretch->tail = RGB4_MAX(stretch->tail, tail);
            depth_errors[n] += panels[n].depth_error;
            stretch->depth_error = RGB4_MAX(stretch->depth_error, depth_errors[n]);
            earlier[n] = carried * (earlier[n] + reach[n] * panels[n].light);
            earlier_tails[n] = carried * tail;
            reach[n] *= panels[n].fade;
        }
        if (s >= pencil->head) {
            fit(&physical->rule, samples, tolerance, stretch);
        }
    }
}

/* False if the rays have no pencil. */
static bool bind(Pencil *pencil, const Physical *physical, const RaySegment *segments,
                 const Visibility *visibility, int count, double tolerance)
{
    const Media *media = physical->media;
    if (count < FEWEST_RAYS || !physical->has_sun || physical->has_ambient ||
        media->layer_count == 0 || media->has_profiles) {
        return false;
    }
    const RaySegment longest = enlist(pencil, media, segments, count);
    if (pencil->count < FEWEST_RAYS || !is_smooth(pencil, physical, longest)) {
        return false;
    }
    place_nodes(pencil, physical, &longest);
    if (!lay_out(pencil, physical, common_light_m(pencil, segments, visibility), tolerance)) {
        return false;
    }
    fit_stretches(pencil, physical, tolerance);
    return true;
}

SIMD_INLINE double place_in(PencilBounds bounds, double value)
{
    return ((value - bounds.low) - (bounds.high - value)) / max2(bounds.high - bounds.low, 1e-300);
}

/* Sets `light` to ∫ vis·f dx as far as `length_m`, and returns the lit fraction of the stretch. */
SIMD_INLINE double integrate(const Stretch *stretch, const double *basis, Visibility visibility,
                             double length_m, int *cursor, Rgb4 *light)
{
    *light = (Rgb4){0};
    if (panel_is_lit(visibility, stretch->start, stretch->end, cursor) &&
        length_m >= stretch->end) {
        for (int n = 0; n < stretch->count; n++) {
            *light += basis[stretch->orders[n]] * stretch->wholes[n];
        }
        return 1.0;
    }
    double moments[PANEL_NODES];
    const double lit =
        panel_moments(visibility, stretch->start, stretch->end, length_m, cursor, moments);
    for (int n = 0; lit > 0.0 && n < stretch->count; n++) {
        const Rgb4 *powers = stretch->powers[n];
        Rgb4 even = moments[0] * powers[0], odd = moments[1] * powers[1];
        for (int k = 2; k < PANEL_NODES; k += 2) {
            even += moments[k] * powers[k];
            odd += moments[k + 1] * powers[k + 1];
        }
        *light += basis[stretch->orders[n]] * (even + odd);
    }
    return lit;
}

/* Returns whether the result meets the tolerance. */
SIMD_CLONES static bool read_ray(const Pencil *pencil, const Physical *physical,
                                 const RaySegment *segment, Visibility visibility, double tolerance,
                                 Estimate *result)
{
    double rows[ROWS], columns[COLUMNS], basis[NODES];
    chebyshev_values(place_in(pencil->rise, segment->rise), ROWS, rows);
    chebyshev_values(place_in(pencil->cosine, segment->sun_cosine), COLUMNS, columns);
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            basis[i * COLUMNS + j] = rows[i] * columns[j];
        }
    }
    Rgb4 sum = {0}, error = {0};
    int cursor = 0;
    for (const Stretch *stretch = pencil->stretches + pencil->head;
         stretch < pencil->stretches + pencil->stretch_count && stretch->start < segment->length_m;
         stretch++) {
        Rgb4 light;
        const double lit =
            integrate(stretch, basis, visibility, segment->length_m, &cursor, &light);
        light = RGB4_MAX(light, (Rgb4){0});
        sum += light;
        error += panel_residual_share(lit) * stretch->tail + 2.0 * lit * stretch->spread +
                 light * stretch->depth_error;
    }
    *result = (Estimate){RGB_OF(sum), RGB_OF(error + COLUMN_ERROR * sum)};
    return estimate_is_within(RGB_OF(error),
                              RGB_OF(tolerance * (sum + BLACK_SHARE * physical->irradiance)));
}

void pencil_scatter(const Physical *physical, const RaySegment *segments,
                    const Visibility *visibility, int count, double tolerance, Estimate *results)
{
    Pencil pencil;
    if (!bind(&pencil, physical, segments, visibility, count, tolerance)) {
        single_scatter(physical, segments, visibility, count, tolerance, results);
        return;
    }
    bool is_served[BATCH] = {0};
    for (int n = 0; n < pencil.count; n++) {
        const int i = pencil.members[n];
        is_served[i] =
            read_ray(&pencil, physical, &segments[i],
                     visibility ? visibility[i] : visibility_all_lit(), tolerance, &results[i]);
    }
    for (int first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && !is_served[end];) {
            end++;
        }
        if (end > first) {
            single_scatter(physical, segments + first, visibility ? visibility + first : NULL,
                           end - first, tolerance, results + first);
        }
    }
}
