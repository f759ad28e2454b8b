#include "atmosphere/single_scatter.h"

#include "atmosphere/breakpoints.h"
#include "atmosphere/scatter_panel.h"
#include "atmosphere/sun_scatter.h"
#include "base/memory.h"

#include <string.h>

/* With T the transmittance, E the sun's irradiance and c the cosine to the sun, the first order is
 *
 *   L = ∫ T(0, t)·Σ σs(t)·(p(c)·E·T(t, sun)·vis(t) + ambient) dt.
 *
 * A segment is cut into panels, each with its own `light` and transmittance `fade`, so that from
 * the far end L ← light + fade·L. They are split until the sum of their errors meets the tolerance.
 * Most rays need no split, so the first panels of a run of rays are evaluated together. */

enum { MAX_PANELS = 128 + MAX_BREAKPOINTS, RUN_PANELS = 24 };

/* The panels of one ray, in order. */
typedef struct {
    ScatterPanel *panels;
    int count;
} PanelRun;

/* Totals the panels. Returns the error as a share of what is allowed, and in `blame` each panel's
 * part of that. An error in a panel's optical depth scales all that lies in and behind it. */
SIMD_CLONES static double total(const Physical *physical, PanelRun integral, double tolerance,
                                Rgb4 *blame, Estimate *result)
{
    Rgb4 light = {0};
    for (int i = integral.count - 1; i >= 0; i--) {
        const ScatterPanel *panel = &integral.panels[i];
        light = panel->light + panel->fade * light;
        blame[i] = panel->error + panel->depth_error * light;
    }
    const Rgb4 black = BLACK_SHARE * (physical->irradiance + physical->ambient) + 1e-300;
    const Rgb4 per_allowed = 1.0 / (tolerance * (light + black));
    Rgb4 reach = {1.0, 1.0, 1.0, 1.0};
    Rgb4 error = {0};
    for (int i = 0; i < integral.count; i++) {
        error += reach * blame[i];
        blame[i] *= reach * per_allowed;
        reach *= integral.panels[i].fade;
    }
    *result = (Estimate){RGB_OF(light), RGB_OF(error + COLUMN_ERROR * light)};
    return RGB4_LARGEST(error * per_allowed);
}

/* An opaque panel shows only its front, and halving would take long to find that. Nodes can
 * follow an optical depth of about 12 (see bound_unresolved()), so the cut goes at half of it. */
static double find_cut(const PanelRule *rule, const ScatterPanel *panel, const Rgb4 *blame)
{
    const double worst = RGB4_LARGEST(*blame);
    const int c = (*blame)[0] == worst ? 0 : (*blame)[1] == worst ? 1 : 2;
    const double half = 0.5 * (panel->end - panel->start);
    const double near = half * (1.0 + rule->node[1]);
    const double reach = panel->front[1][c] * near > 6.0 ? near : half;
    return panel->start + (panel->front[0][c] * reach > 12.0 ? 6.0 / panel->front[0][c] : reach);
}

/* Splits the panels that are nearly as bad as the worst. False if none can be split. */
static bool split_worst(const Physical *physical, PanelRun *integral, const Rgb4 *blame)
{
    double worst = 0.0;
    for (int i = 0; i < integral->count; i++) {
        worst = max2(worst, RGB4_LARGEST(blame[i]));
    }
    ScatterPanel *halves[MAX_PANELS];
    int count = 0;
    const int before = integral->count;
    for (int i = 0; i < before && integral->count < MAX_PANELS; i++) {
        const int at = i + count / 2;
        ScatterPanel *panel = &integral->panels[at];
        const double cut = find_cut(&physical->rule, panel, &blame[i]);
        if (RGB4_LARGEST(blame[i]) >= min2(0.5 * worst, 1.0) && cut > panel->start &&
            cut < panel->end) {
            memmove(panel + 1, panel, (size_t)(integral->count++ - at) * sizeof *panel);
            panel[0].end = panel[1].start = cut;
            panel->integrand->cursor = 0;
            halves[count++] = &panel[0];
            halves[count++] = &panel[1];
        }
    }
    scatter_panels_evaluate(physical, halves, count);
    return count > 0;
}

static void finish(const Physical *physical, PanelRun integral, double tolerance, Estimate *result)
{
    Rgb4 blame[MAX_PANELS];
    if (!(total(physical, integral, tolerance, blame, result) > 1.0)) {
        return;
    }
    ScatterPanel room[MAX_PANELS];
    integral.panels = memcpy(room, integral.panels, (size_t)integral.count * sizeof(ScatterPanel));
    while (split_worst(physical, &integral, blame) &&
           total(physical, integral, tolerance, blame, result) > 1.0) {
    }
}

/* Lays out the first panels of a ray whose integrand has only its segment and visibility. */
static PanelRun begin(const Physical *physical, ScatterIntegrand *integrand, ScatterPanel *panels)
{
    const RaySegment *segment = integrand->segment;
    if (segment->length_m == 0.0 || physical->media->layer_count == 0 ||
        !(physical->has_sun || physical->has_ambient)) {
        return (PanelRun){panels, 0};
    }
    scatter_integrand_light(physical, integrand);
    Breakpoints breakpoints;
    breakpoints_find(physical, segment, &breakpoints);
    integrand->cursor = 0;
    integrand->passes_ground = false;
    integrand->night_start = breakpoints.night_start;
    integrand->night_end = breakpoints.night_end;
    for (int i = 0; i < breakpoints.count - 1; i++) {
        panels[i].integrand = integrand;
        panels[i].start = breakpoints.cuts[i];
        panels[i].end = breakpoints.cuts[i + 1];
        panels[i].samples = NULL;
    }
    return (PanelRun){panels, breakpoints.count - 1};
}

void single_scatter(const Physical *physical, const RaySegment *segments,
                    const Visibility *visibility, int count, double tolerance, Estimate *results)
{
    ScatterIntegrand integrands[RUN_PANELS];
    PanelRun integrals[RUN_PANELS];
    ScatterPanel panels[RUN_PANELS + MAX_BREAKPOINTS];
    ScatterPanel *list[RUN_PANELS + MAX_BREAKPOINTS];
    for (int i = 0; i < COUNT_OF(list); i++) {
        list[i] = &panels[i];
    }
    for (int first = 0, rays; first < count; first += rays) {
        int used = 0;
        for (rays = 0; rays < int_min(count - first, RUN_PANELS) && used < RUN_PANELS; rays++) {
            integrands[rays].segment = &segments[first + rays];
            integrands[rays].visibility = visibility ? &visibility[first + rays] : NULL;
            integrals[rays] = begin(physical, &integrands[rays], &panels[used]);
            used += integrals[rays].count;
        }
        scatter_panels_evaluate(physical, list, used);
        for (int i = 0; i < rays; i++) {
            finish(physical, integrals[i], tolerance, &results[first + i]);
        }
    }
}
