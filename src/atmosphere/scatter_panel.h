#ifndef ATMOSPHERE_SCATTER_PANEL_H
#define ATMOSPHERE_SCATTER_PANEL_H

#include "atmosphere/physical_model.h"

/* The first order over one stretch of a segment. The smooth part of the integrand is sampled at
 * eight nodes, and the visibility only changes their weights, so a piece of it costs a few
 * multiplications. The samples' last two Legendre coefficients estimate the error. */

/* What the panels of one ray share. */
typedef struct {
    const RaySegment *segment;
    const Visibility *visibility;   /* may be NULL */
    int cursor;                     /* see panel_moments.h */
    bool passes_ground;             /* the air goes on under it, so that there is no kink */
    double night_start, night_end;  /* see Breakpoints */
    Rgb4 sunlit[MAX_LAYERED_MEDIA]; /* scattering × phase × irradiance */
} ScatterIntegrand;

/* Sets `sunlit` from the segment. */
void scatter_integrand_light(const Physical *physical, ScatterIntegrand *integrand);

/* Whether the sun is above the horizon all along a segment. */
bool scatter_is_in_daylight(const Physical *physical, const RaySegment *segment);

/* How far from their middle rays may lie, for no peak of a phase function to hide among them. */
double scatter_smooth_rad(const Physical *physical, double sun_cosine);

/* The smooth part at the nodes, for x from −1 to 1, and the size of what its polynomial leaves out.
 */
typedef struct {
    Rgb4 values[PANEL_NODES], tail;
} PanelSamples;

/* Light is as it arrives at the panel's start. */
typedef struct {
    ScatterIntegrand *integrand;
    double start, end;
    PanelSamples *samples; /* NULL, or room for those of a sunlit panel with no ambient light */

    Rgb4 fade;     /* the transmittance across it */
    Rgb4 front[2]; /* the extinction at the first two nodes */
    Rgb4 light, error;
    Rgb4 depth_error; /* of its optical depth */
} ScatterPanel;

/* Fills in the rest of each panel from its first four members. The panels may be of many rays, and
 * are quickest when there are many. Those of one ray come in order, with its cursor at 0. */
void scatter_panels_evaluate(const Physical *physical, ScatterPanel *const *panels, int count);

#endif
