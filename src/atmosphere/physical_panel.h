#ifndef ATMOSPHERE_PHYSICAL_PANEL_H
#define ATMOSPHERE_PHYSICAL_PANEL_H

#include "atmosphere/physical_model.h"

/* The first order over one stretch of a course. The smooth part of the integrand is sampled at
 * eight nodes, and the visibility only changes their weights, so a segment costs a few
 * multiplications. The samples' last two Legendre coefficients estimate the error. */

/* What the panels of one ray share. */
typedef struct {
    const Course *course;
    const Visibility *visibility;  /* may be NULL */
    int cursor;                    /* no earlier segment reaches the panel in hand */
    double night_start, night_end; /* see Plan */
    Quad sunlit[MEDIUM_COUNT];     /* scattering × phase × irradiance */
} Integrand;

/* Light is as it arrives at the panel's start. */
typedef struct {
    Integrand *integrand;
    double start, end;

    Quad fade;     /* the transmittance across it */
    Quad front[2]; /* the extinction at the first two nodes */
    Quad light, error;
    Quad depth_error; /* of its optical depth */
} Panel;

/* Fills in the rest of each panel from its first three members. The panels may be of many rays, and
 * are quickest when there are many. Those of one ray come in order, with its cursor at 0. */
void panels_evaluate(const Physical *physical, Panel *const *panels, int count);

#endif
