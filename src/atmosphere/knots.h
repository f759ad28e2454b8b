#ifndef ATMOSPHERE_KNOTS_H
#define ATMOSPHERE_KNOTS_H

#include <stdbool.h>

/* Where a costly function of one number is known, for piecewise cubic interpolation. The caller
 * keeps the values, each in the slot that its knot was given. Zero is empty. */

enum { KNOTS_MAX = 96, STENCIL_MAX = 4 };

typedef struct {
    double at;
    int slot;
    /* Of the interval that follows. */
    double error;
    bool is_checked;
} Knot;

typedef struct {
    Knot knots[KNOTS_MAX]; /* ascending */
    int count;
    /* For the stencil from each knot on, the reciprocals of Lagrange's denominators. */
    double scales[KNOTS_MAX][STENCIL_MAX];
} Knots;

/* The value somewhere is Σ weights[i]·value(slots[i]). */
typedef struct {
    int count;
    int slots[STENCIL_MAX];
    double weights[STENCIL_MAX];
    double error; /* as the checks measured it */
} Stencil;

/* Adds a knot in slot `count`, unless there is one within `gap`. */
bool knots_add(Knots *knots, double at, double gap);

/* Beyond the outer knots, the value is theirs. */
Stencil knots_stencil(const Knots *knots, double at);

typedef struct {
    /* Puts the value at `at` in `slot`, and returns how far the stencil's is from it, or NaN on
     * failure. The slot is offered again if its value is not kept. */
    double (*check)(void *context, double at, int slot, const Stencil *stencil);
    void *context;
    double tolerance;
    int most; /* knots, under KNOTS_MAX */
    /* Keeps even the checks that pass, which leaves about an eighth of the error they measured. */
    bool keeps_all;
} Refinement;

/* Checks the middle of each interval, and halves those that fail. False if a check could not run.
 */
bool knots_refine(Knots *knots, const Refinement *refinement);

/* Where a refinement is likely to check next, beginning with the check in hand. Returns how many.
 */
int knots_next_checks(const Knots *knots, int most, double *places);

#endif
