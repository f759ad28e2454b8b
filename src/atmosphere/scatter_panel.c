#include "atmosphere/scatter_panel.h"

#include "atmosphere/panel_moments.h"
#include "medium/column.h"

#include <string.h>

/* Across a panel x runs from −1 to 1. The smooth part f of the integrand is replaced by the
 * polynomial Σ f_j·l_j(x) through its values at the nodes, so that
 *
 *   ∫ vis·f dx = Σ f_j·weights[j],   weights[j] = ∫ vis·l_j dx = Σ_k power[k][j]·∫ vis·x^k dx.
 *
 * The optical depth from the panel's start comes from the polynomial through the extinction.
 *
 * The error is estimated from f's Legendre coefficients, which fall geometrically for a smooth f,
 * so that the last one, `tail`, is larger than all that is left out. The factors that scale it are
 * margins and not fits: they decide how soon a panel is split, never its value, and
 * test_the_error_estimate_covers_the_error holds them to brute force. */

enum { GROUP = BATCH / PANEL_NODES, PAIRS = PANEL_NODES / 2, LAST = PANEL_NODES - 1 };

/* No polynomial is worth trying over rays that lie farther from their middle. */
#define WIDEST_RAD 0.08

/* The nodes of a group of panels. Absent media have zeros, which fixes the loops' lengths. */
typedef struct {
    AltitudeSamples places;
    Columns to_sun;
    double ozone[BATCH];
    Rgb4 both_ways[BATCH]; /* from the sun to the node to the panel's start */
    Rgb4 one_way[BATCH];
    Rgb4 fades[GROUP];
    Rgb4 depths[GROUP];
} PanelNodes;

/* Values at the nodes, as sums and differences of mirrored pairs. The rule is symmetric, so this
 * halves the work of applying it. */
typedef struct {
    Rgb4 even[PAIRS], odd[PAIRS];
} FoldedNodes;

SIMD_INLINE void fold(const Rgb4 *values, FoldedNodes *folded)
{
    for (int j = 0; j < PAIRS; j++) {
        folded->even[j] = values[j] + values[LAST - j];
        folded->odd[j] = values[j] - values[LAST - j];
    }
}

SIMD_INLINE void weigh_pairs(const double *weights, const Rgb4 *pairs, Rgb4 *sum)
{
    *sum = (weights[0] * pairs[0] + weights[1] * pairs[1]) +
           (weights[2] * pairs[2] + weights[3] * pairs[3]);
}

/* The size of what the nodes' polynomial leaves out. P6 stands in when P7 is small by chance. */
SIMD_INLINE void find_tail(const PanelRule *rule, const FoldedNodes *values, Rgb4 *tail)
{
    Rgb4 p6;
    Rgb4 p7;
    weigh_pairs(rule->tail[0], values->even, &p6);
    weigh_pairs(rule->tail[1], values->odd, &p7);
    *tail = 0.25 * RGB4_ABS(p6) + RGB4_ABS(p7);
}

/* The nodes' weights under the visibility, and the panel's lit fraction. */
SIMD_INLINE double weigh_nodes(const PanelRule *rule, const ScatterPanel *panel, double *weights)
{
    ScatterIntegrand *integrand = panel->integrand;
    memcpy(weights, rule->weight, sizeof rule->weight);
    if (!integrand->visibility) {
        return 1.0;
    }
    const double start = panel->start + integrand->segment->start_m;
    const double end = panel->end + integrand->segment->start_m;
    if (panel_is_lit(*integrand->visibility, start, end, &integrand->cursor)) {
        return 1.0;
    }
    double sums[PANEL_NODES];
    const double lit =
        panel_moments(*integrand->visibility, start, end, end, &integrand->cursor, sums);
#pragma omp simd
    for (int j = 0; j < PANEL_NODES; j++) {
        double weight = 0.0;
        for (int k = 0; k < PANEL_NODES; k++) {
            weight += sums[k] * rule->power[k][j];
        }
        weights[j] = weight;
    }
    return lit;
}

SIMD_INLINE void place_nodes(const Physical *physical, const ScatterPanel *panel, int first,
                             AltitudeSamples *places)
{
    const RaySegment segment = *panel->integrand->segment;
    /* A node at an end must see the panel's own side of a layer's edge there. */
    const double inset = physical->media->has_profiles ? 1e-7 * (panel->end - panel->start) : 0.0;
    const double half = 0.5 * (panel->end - panel->start) - inset;
    const double start = panel->start + inset;
    const double *node = physical->rule.node;
    if (physical->media->def.is_flat) {
#pragma omp simd
        for (int j = 0; j < PANEL_NODES; j++) {
            const double t = start + half * (1.0 + node[j]);
            places->altitude[first + j] =
                altitude_after(true, 0, segment.altitude_m, segment.rise, t);
            places->rise[first + j] = segment.sun_rise;
        }
        return;
    }
    const double radius = physical->media->def.radius_m;
    const double lowest = panel->integrand->passes_ground ? -INFINITY : 0.0;
#pragma omp simd
    for (int j = 0; j < PANEL_NODES; j++) {
        const double t = start + half * (1.0 + node[j]);
        places->altitude[first + j] =
            max2(altitude_after(false, radius, segment.altitude_m, segment.rise, t), lowest);
        places->rise[first + j] = segment.sun_rise + segment.sun_cosine * t;
    }
}

/* Optical depths, still to be turned into transmittances. Those along the view come from the
 * polynomial through the extinction at the nodes. */
SIMD_INLINE void find_depths(const Physical *physical, int layers, ScatterPanel *panel, int index,
                             PanelNodes *nodes)
{
    const PanelRule *rule = &physical->rule;
    const int first = index * PANEL_NODES;
    const double half = 0.5 * (panel->end - panel->start);
    Rgb4 extinction[PANEL_NODES];
#pragma GCC unroll 8
    for (int j = 0; j < PANEL_NODES; j++) {
        extinction[j] = physical->media->ozone * nodes->ozone[first + j];
        for (int m = 0; m < layers; m++) {
            extinction[j] +=
                physical->media->layers[m].extinction * nodes->places.density[m][first + j];
        }
    }
    panel->front[0] = extinction[0];
    panel->front[1] = extinction[1];
    FoldedNodes folded;
    fold(extinction, &folded);
    Rgb4 tail;
    find_tail(rule, &folded, &tail);
    panel->depth_error = tail * (0.25 * half);

    Rgb4 whole;
    weigh_pairs(rule->weight, folded.even, &whole);
    Rgb4 *depths = &nodes->one_way[first];
    depths[0] = (Rgb4){0};
    depths[LAST] = nodes->fades[index] = nodes->depths[index] = whole * half;
#pragma GCC unroll 3
    for (int i = 1; i < PAIRS; i++) {
        Rgb4 even;
        Rgb4 odd;
        weigh_pairs(rule->running[0][i], folded.even, &even);
        weigh_pairs(rule->running[1][i], folded.odd, &odd);
        depths[i] = (even + odd) * half;
        depths[LAST - i] = (whole - even + odd) * half;
    }
#pragma GCC unroll 8
    for (int j = first; j < first + PANEL_NODES; j++) {
        Rgb4 to_sun = physical->media->ozone * nodes->to_sun.ozone[j];
        for (int m = 0; m < layers; m++) {
            to_sun += physical->media->layers[m].extinction * nodes->to_sun.media[m][j];
        }
        nodes->both_ways[j] = nodes->one_way[j] + to_sun;
    }
}

/* Adds ∫ Σ strength[m]·density[m]·transmittance under `weights`, and counts `residual` times what
 * the nodes' polynomial leaves out as its error. */
SIMD_INLINE void gather(const Physical *physical, int layers, const Rgb4 *strength,
                        const PanelNodes *nodes, const Rgb4 *transmittance, int first,
                        const double *weights, double residual, ScatterPanel *panel)
{
    const double half = 0.5 * (panel->end - panel->start);
    Rgb4 scales[MAX_LAYERED_MEDIA];
    for (int m = 0; m < layers; m++) {
        scales[m] = strength[m] * half;
    }
    Rgb4 samples[PANEL_NODES];
    Rgb4 light = {0};
#pragma GCC unroll 8
    for (int j = 0; j < PANEL_NODES; j++) {
        Rgb4 source = scales[0] * nodes->places.density[0][first + j];
        for (int m = 1; m < layers; m++) {
            source += scales[m] * nodes->places.density[m][first + j];
        }
        samples[j] = source * transmittance[first + j];
        light += samples[j] * weights[j];
    }
    panel->light += RGB4_MAX(light, (Rgb4){0});
    FoldedNodes folded;
    Rgb4 tail;
    fold(samples, &folded);
    find_tail(&physical->rule, &folded, &tail);
    panel->error += tail * residual;
    if (panel->samples) {
        memcpy(panel->samples->values, samples, sizeof samples);
        panel->samples->tail = tail;
    }
}

/* Where the nodes cannot follow the optical depth, all that is known is that scattered light is no
 * brighter than its source. At a depth of 12 the polynomial through exp(−τ) is off by 0.4% of
 * its peak, and an error of 0.02 in τ is as far as exp(−τ) is linear in it to 1%. */
SIMD_INLINE void bound_unresolved(const Physical *physical, const Rgb4 *depth, bool is_lit,
                                  ScatterPanel *panel)
{
    for (int c = 0; c < 3; c++) {
        if ((*depth)[c] <= 12.0 && panel->depth_error[c] <= 0.02) {
            continue;
        }
        double sun = 0.0;
        for (int m = 0; is_lit && m < physical->media->layer_count; m++) {
            sun = max2(panel->integrand->sunlit[m][c] / physical->media->layers[m].extinction[c],
                       sun);
        }
        panel->error[c] =
            min2((*depth)[c] + panel->depth_error[c], 1.0) * (physical->ambient[c] + sun);
        panel->light[c] = min2(panel->light[c], panel->error[c]);
        panel->depth_error[c] = min2(panel->depth_error[c], 1.0);
    }
}

SIMD_INLINE void sum_panel(const Physical *physical, int layers, const PanelNodes *nodes, int index,
                           ScatterPanel *panel)
{
    const ScatterIntegrand *integrand = panel->integrand;
    const int first = index * PANEL_NODES;
    const double middle = 0.5 * (panel->start + panel->end);
    const bool is_day =
        physical->has_sun && !(middle > integrand->night_start && middle < integrand->night_end);
    panel->light = panel->error = (Rgb4){0};
    double weights[PANEL_NODES];
    const double lit = is_day ? weigh_nodes(&physical->rule, panel, weights) : 0.0;
    if (lit > 0.0) {
        gather(physical, layers, integrand->sunlit, nodes, nodes->both_ways, first, weights,
               panel_residual_share(lit), panel);
    }
    if (physical->has_ambient) {
        Rgb4 strength[MAX_LAYERED_MEDIA];
        for (int m = 0; m < layers; m++) {
            strength[m] = physical->media->layers[m].scattering * physical->ambient;
        }
        gather(physical, layers, strength, nodes, nodes->one_way, first, physical->rule.weight,
               panel_residual_share(1.0), panel);
    }
    bound_unresolved(physical, &nodes->depths[index], lit > 0.0, panel);
    panel->fade = nodes->fades[index];
}

SIMD_INLINE void evaluate_layers(const Physical *physical, int layers, ScatterPanel *const *panels,
                                 int count)
{
    const int node_count = count * PANEL_NODES;
    const size_t size = (size_t)node_count * sizeof(double);
    const bool is_dimmed = physical->has_sun && physical->media->def.dims_sun;
    PanelNodes nodes;
    for (int i = 0; i < count; i++) {
        place_nodes(physical, panels[i], i * PANEL_NODES, &nodes.places);
    }
    altitude_samples_find_densities(physical->media, node_count, &nodes.places);
    altitude_samples_shape(physical->media, node_count, &nodes.places);
#pragma omp simd
    for (int i = 0; i < node_count; i++) {
        nodes.ozone[i] = ozone_density(nodes.places.altitude[i]);
    }
    if (is_dimmed) {
        column_to_space(physical->media, node_count, &nodes.places, &nodes.to_sun);
    } else {
        memset(nodes.to_sun.ozone, 0, size);
    }
    for (int m = is_dimmed ? physical->media->layer_count : 0; m < layers; m++) {
        memset(nodes.to_sun.media[m], 0, size);
    }
    for (int m = physical->media->layer_count; m < layers; m++) {
        memset(nodes.places.density[m], 0, size);
    }
    for (int i = 0; i < count; i++) {
        find_depths(physical, layers, panels[i], i, &nodes);
    }
    column_fade(node_count, nodes.both_ways);
    column_fade(count, nodes.fades);
    if (physical->has_ambient) {
        column_fade(node_count, nodes.one_way);
    }
    for (int i = 0; i < count; i++) {
        sum_panel(physical, layers, &nodes, i, panels[i]);
    }
}

SIMD_CLONES static void evaluate(const Physical *physical, ScatterPanel *const *panels, int count)
{
    if (physical->media->layer_count <= COMMON_LAYERS) {
        evaluate_layers(physical, COMMON_LAYERS, panels, count);
    } else {
        evaluate_layers(physical, physical->media->layer_count, panels, count);
    }
}

void scatter_integrand_light(const Physical *physical, ScatterIntegrand *integrand)
{
    for (int m = 0; m < int_max(physical->media->layer_count, COMMON_LAYERS); m++) {
        const LayeredMedium *medium = &physical->media->layers[m];
        integrand->sunlit[m] =
            medium->scattering * physical->irradiance *
            phase_evaluate(&medium->scatterer.phase, integrand->segment->sun_cosine);
    }
}

bool scatter_is_in_daylight(const Physical *physical, const RaySegment *segment)
{
    const double turn =
        physical->media->def.is_flat ? 0.0 : min2(segment->sun_cosine, 0.0) * segment->length_m;
    return segment->sun_rise + turn > 0.0;
}

double scatter_smooth_rad(const Physical *physical, double sun_cosine)
{
    double widest = WIDEST_RAD;
    for (int m = 0; m < physical->media->layer_count; m++) {
        const Phase *phase = &physical->media->layers[m].scatterer.phase;
        widest = min2(widest, 0.25 * phase_smooth_rad(phase, sun_cosine));
    }
    return widest;
}

void scatter_panels_evaluate(const Physical *physical, ScatterPanel *const *panels, int count)
{
    for (int first = 0; first < count; first += GROUP) {
        evaluate(physical, panels + first, int_min(count - first, GROUP));
    }
}
