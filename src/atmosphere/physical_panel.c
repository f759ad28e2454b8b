#include "atmosphere/physical_panel.h"

#include "atmosphere/physical_column.h"

#include <string.h>

enum { GROUP = BATCH / PANEL_NODES, PAIRS = PANEL_NODES / 2, LAST = PANEL_NODES - 1 };

/* The nodes of a group of panels. Absent media have zeros, which fixes the loops' lengths. */
typedef struct {
    Places places;
    Columns to_sun;
    double ozone[BATCH];
    Quad both_ways[BATCH]; /* from the sun to the node to the panel's start */
    Quad one_way[BATCH];
    Quad fades[GROUP];
    Quad depths[GROUP];
} Nodes;

/* Values at the nodes, as sums and differences of mirrored pairs. The rule is symmetric, so this
 * halves the work of applying it. */
typedef struct {
    Quad even[PAIRS], odd[PAIRS];
} Folded;

SIMD_INLINE void fold(const Quad *values, Folded *folded)
{
    for (int j = 0; j < PAIRS; j++) {
        folded->even[j] = values[j] + values[LAST - j];
        folded->odd[j] = values[j] - values[LAST - j];
    }
}

SIMD_INLINE void weigh_pairs(const double *weights, const Quad *pairs, Quad *sum)
{
    *sum = (weights[0] * pairs[0] + weights[1] * pairs[1]) +
           (weights[2] * pairs[2] + weights[3] * pairs[3]);
}

/* The size of what the nodes' polynomial leaves out. P6 stands in when P7 is small by chance. */
SIMD_INLINE void find_tail(const PanelRule *rule, const Folded *values, Quad *tail)
{
    Quad p6;
    Quad p7;
    weigh_pairs(rule->tail[0], values->even, &p6);
    weigh_pairs(rule->tail[1], values->odd, &p7);
    *tail = 0.25 * QUAD_ABS(p6) + QUAD_ABS(p7);
}

/* Adds ∫ vis·x^k dx over the part of a segment within a panel, x being −1 to 1 across the panel.
 * The four lanes are four Gauss points, which are exact for a constant segment. */
SIMD_INLINE void add_moments(const Segment *segment, double start, double end, double to_x,
                             Quad *moments)
{
    const Quad places = {0.0694318442029737, 0.3300094782075719, 0.6699905217924281,
                         0.9305681557970263};
    const Quad weights = {0.1739274225687269, 0.3260725774312731, 0.3260725774312731,
                          0.1739274225687269};
    const double from = max2(segment->start, start);
    const double width = min2(segment->end, end) - from;
    if (!(width > 0.0)) {
        return;
    }
    const Quad offsets = places * width;
    const Quad u = (offsets + (from - segment->start)) * (1.0 / (segment->end - segment->start));
    const Quad x = (offsets + (from - start)) * to_x - 1.0;
    const Quad x2 = x * x;
    Quad even = (segment->c0 + u * (segment->c1 + u * segment->c2)) * weights * (width * to_x);
#pragma GCC unroll 4
    for (int k = 0; k < PANEL_NODES; k += 2) {
        moments[k] += even;
        moments[k + 1] += even * x;
        even *= x2;
    }
}

/* The nodes' weights under the visibility, and the panel's lit fraction. */
SIMD_INLINE double weigh_nodes(const PanelRule *rule, const Panel *panel, double *weights)
{
    Integrand *integrand = panel->integrand;
    memcpy(weights, rule->weight, sizeof rule->weight);
    if (!integrand->visibility) {
        return 1.0;
    }
    const double start = panel->start + integrand->course->start_m;
    const double end = panel->end + integrand->course->start_m;
    const Segment *segments = integrand->visibility->segments;
    const int count = integrand->visibility->count;
    int at = integrand->cursor;
    while (at < count && segments[at].end <= start) {
        at++;
    }
    integrand->cursor = at;
    if (at < count && segments[at].start <= start && segments[at].end >= end &&
        segments[at].c0 == 1.0 && segment_is_constant(&segments[at])) {
        return 1.0;
    }
    const double to_x = 2.0 / (end - start);
    Quad moments[PANEL_NODES] = {0};
    for (; at < count && segments[at].start < end; at++) {
        add_moments(&segments[at], start, end, to_x, moments);
        integrand->cursor = at;
    }
    double sums[PANEL_NODES];
    for (int k = 0; k < PANEL_NODES; k++) {
        sums[k] = (moments[k][0] + moments[k][1]) + (moments[k][2] + moments[k][3]);
    }
#pragma omp simd
    for (int j = 0; j < PANEL_NODES; j++) {
        double weight = 0.0;
        for (int k = 0; k < PANEL_NODES; k++) {
            weight += sums[k] * rule->power[k][j];
        }
        weights[j] = weight;
    }
    return saturate(0.5 * sums[0]);
}

SIMD_INLINE void place_nodes(const Physical *physical, const Panel *panel, int first,
                             Places *places)
{
    const Course course = *panel->integrand->course;
    const double half = 0.5 * (panel->end - panel->start);
    const double start = panel->start;
    const double *node = physical->rule.node;
    if (physical->is_flat) {
#pragma omp simd
        for (int j = 0; j < PANEL_NODES; j++) {
            const double t = start + half * (1.0 + node[j]);
            places->altitude[first + j] =
                altitude_after(true, 0, course.altitude_m, course.rise, t);
            places->rise[first + j] = course.sun_rise;
        }
        return;
    }
    const double radius = physical->radius_m;
#pragma omp simd
    for (int j = 0; j < PANEL_NODES; j++) {
        const double t = start + half * (1.0 + node[j]);
        places->altitude[first + j] =
            max2(altitude_after(false, radius, course.altitude_m, course.rise, t), 0.0);
        places->rise[first + j] = course.sun_rise + course.sun_cosine * t;
    }
}

/* Optical depths, still to be turned into transmittances. Those along the view come from the
 * polynomial through the extinction at the nodes. */
SIMD_INLINE void find_depths(const Physical *physical, Panel *panel, int index, Nodes *nodes)
{
    const PanelRule *rule = &physical->rule;
    const int first = index * PANEL_NODES;
    const double half = 0.5 * (panel->end - panel->start);
    Quad extinction[PANEL_NODES];
#pragma GCC unroll 8
    for (int j = 0; j < PANEL_NODES; j++) {
        extinction[j] = physical->ozone * nodes->ozone[first + j];
        for (int m = 0; m < MEDIUM_COUNT; m++) {
            extinction[j] += physical->media[m].extinction * nodes->places.density[m][first + j];
        }
    }
    panel->front[0] = extinction[0];
    panel->front[1] = extinction[1];
    Folded folded;
    fold(extinction, &folded);
    Quad tail;
    find_tail(rule, &folded, &tail);
    panel->depth_error = tail * (0.25 * half);

    Quad whole;
    weigh_pairs(rule->weight, folded.even, &whole);
    Quad *depths = &nodes->one_way[first];
    depths[0] = (Quad){0};
    depths[LAST] = nodes->fades[index] = nodes->depths[index] = whole * half;
#pragma GCC unroll 3
    for (int i = 1; i < PAIRS; i++) {
        Quad even;
        Quad odd;
        weigh_pairs(rule->running[0][i], folded.even, &even);
        weigh_pairs(rule->running[1][i], folded.odd, &odd);
        depths[i] = (even + odd) * half;
        depths[LAST - i] = (whole - even + odd) * half;
    }
#pragma GCC unroll 8
    for (int j = first; j < first + PANEL_NODES; j++) {
        Quad to_sun = physical->ozone * nodes->to_sun.ozone[j];
        for (int m = 0; m < MEDIUM_COUNT; m++) {
            to_sun += physical->media[m].extinction * nodes->to_sun.media[m][j];
        }
        nodes->both_ways[j] = nodes->one_way[j] + to_sun;
    }
}

/* Adds ∫ Σ strength[m]·density[m]·transmittance under `weights`, and counts `residual` times what
 * the nodes' polynomial leaves out as its error. */
SIMD_INLINE void gather(const Physical *physical, const Quad *strength, const Nodes *nodes,
                        const Quad *transmittance, int first, const double *weights,
                        double residual, Panel *panel)
{
    const double half = 0.5 * (panel->end - panel->start);
    Quad scales[MEDIUM_COUNT];
    for (int m = 0; m < MEDIUM_COUNT; m++) {
        scales[m] = strength[m] * half;
    }
    Quad samples[PANEL_NODES];
    Quad light = {0};
#pragma GCC unroll 8
    for (int j = 0; j < PANEL_NODES; j++) {
        Quad source = scales[0] * nodes->places.density[0][first + j];
        for (int m = 1; m < MEDIUM_COUNT; m++) {
            source += scales[m] * nodes->places.density[m][first + j];
        }
        samples[j] = source * transmittance[first + j];
        light += samples[j] * weights[j];
    }
    panel->light += QUAD_MAX(light, (Quad){0});
    Folded folded;
    Quad tail;
    fold(samples, &folded);
    find_tail(&physical->rule, &folded, &tail);
    panel->error += tail * residual;
}

/* Where the nodes cannot follow the optical depth, all that is known is that scattered light is no
 * brighter than its source. */
SIMD_INLINE void doubt(const Physical *physical, const Quad *depth, bool is_lit, Panel *panel)
{
    for (int c = 0; c < 3; c++) {
        if ((*depth)[c] <= 12.0 && panel->depth_error[c] <= 0.02) {
            continue;
        }
        double sun = 0.0;
        for (int m = 0; is_lit && m < physical->medium_count; m++) {
            sun = max2(panel->integrand->sunlit[m][c] / physical->media[m].extinction[c], sun);
        }
        panel->error[c] =
            min2((*depth)[c] + panel->depth_error[c], 1.0) * (physical->ambient[c] + sun);
        panel->light[c] = min2(panel->light[c], panel->error[c]);
        panel->depth_error[c] = min2(panel->depth_error[c], 1.0);
    }
}

/* The residual of the nodes' polynomial oscillates, so it largely cancels over a whole panel, and
 * may not over a part. */
SIMD_INLINE double residual_share(double lit)
{
    return min2(2.0 * lit, 4.25 - 4.0 * lit);
}

SIMD_INLINE void sum_panel(const Physical *physical, const Nodes *nodes, int index, Panel *panel)
{
    const Integrand *integrand = panel->integrand;
    const int first = index * PANEL_NODES;
    const double middle = 0.5 * (panel->start + panel->end);
    const bool is_day =
        physical->has_sun && !(middle > integrand->night_start && middle < integrand->night_end);
    panel->light = panel->error = (Quad){0};
    double weights[PANEL_NODES];
    const double lit = is_day ? weigh_nodes(&physical->rule, panel, weights) : 0.0;
    if (lit > 0.0) {
        gather(physical, integrand->sunlit, nodes, nodes->both_ways, first, weights,
               residual_share(lit), panel);
    }
    if (physical->has_ambient) {
        Quad strength[MEDIUM_COUNT];
        for (int m = 0; m < MEDIUM_COUNT; m++) {
            strength[m] = physical->media[m].scattering * physical->ambient;
        }
        gather(physical, strength, nodes, nodes->one_way, first, physical->rule.weight,
               residual_share(1.0), panel);
    }
    doubt(physical, &nodes->depths[index], lit > 0.0, panel);
    panel->fade = nodes->fades[index];
}

SIMD_CLONES static void evaluate(const Physical *physical, Panel *const *panels, int count)
{
    const int node_count = count * PANEL_NODES;
    const size_t size = (size_t)node_count * sizeof(double);
    const bool is_dimmed = physical->has_sun && physical->dims_sun;
    Nodes nodes;
    for (int i = 0; i < count; i++) {
        place_nodes(physical, panels[i], i * PANEL_NODES, &nodes.places);
    }
    places_find_densities(physical, node_count, &nodes.places);
#pragma omp simd
    for (int i = 0; i < node_count; i++) {
        nodes.ozone[i] = ozone_density(nodes.places.altitude[i]);
    }
    if (is_dimmed) {
        column_to_space(physical, node_count, &nodes.places, &nodes.to_sun);
    } else {
        memset(nodes.to_sun.ozone, 0, size);
    }
    for (int m = is_dimmed ? physical->medium_count : 0; m < MEDIUM_COUNT; m++) {
        memset(nodes.to_sun.media[m], 0, size);
    }
    for (int m = physical->medium_count; m < MEDIUM_COUNT; m++) {
        memset(nodes.places.density[m], 0, size);
    }
    for (int i = 0; i < count; i++) {
        find_depths(physical, panels[i], i, &nodes);
    }
    column_fade(node_count, nodes.both_ways);
    column_fade(count, nodes.fades);
    if (physical->has_ambient) {
        column_fade(node_count, nodes.one_way);
    }
    for (int i = 0; i < count; i++) {
        sum_panel(physical, &nodes, i, panels[i]);
    }
}

void panels_evaluate(const Physical *physical, Panel *const *panels, int count)
{
    for (int first = 0; first < count; first += GROUP) {
        evaluate(physical, panels + first, int_min(count - first, GROUP));
    }
}
