#include "atmosphere/knots.h"

#include "base/vec.h"

#include <assert.h>
#include <string.h>

/* Neighbouring queries take the same branches, which makes this quicker than a bisection. */
static int interval_at(const Knots *knots, double at)
{
    int index = 0;
    for (int step = 8; step > 0; step /= 8) {
        while (index + step < knots->count - 1 && knots->knots[index + step].at <= at) {
            index += step;
        }
    }
    return index;
}

static void find_scales(Knots *knots)
{
    const int width = int_min(knots->count, STENCIL_MAX);
    for (int first = 0; first + width <= knots->count; first++) {
        const Knot *run = &knots->knots[first];
        for (int i = 0; i < width; i++) {
            double product = 1.0;
            for (int j = 0; j < width; j++) {
                product *= i == j ? 1.0 : run[i].at - run[j].at;
            }
            knots->scales[first][i] = 1.0 / product;
        }
    }
}

bool knots_add(Knots *knots, double at, double gap)
{
    assert(knots->count < KNOTS_MAX);
    int place = 0;
    for (int i = 0; i < knots->count; i++) {
        if (!(fabs(knots->knots[i].at - at) > gap)) {
            return false;
        }
        place += knots->knots[i].at < at;
    }
    Knot *knot = &knots->knots[place];
    memmove(knot + 1, knot, (size_t)(knots->count - place) * sizeof *knot);
    *knot = (Knot){.at = at, .slot = knots->count++};
    find_scales(knots);
    return true;
}

Stencil knots_stencil(const Knots *knots, double at)
{
    at = clamp(at, knots->knots[0].at, knots->knots[knots->count - 1].at);
    const int index = interval_at(knots, at);
    const int count = int_min(knots->count, STENCIL_MAX);
    const int first = int_clamp(index - 1, 0, knots->count - count);
    const Knot *run = &knots->knots[first];
    const double *scales = knots->scales[first];
    const double a = at - run[0].at;
    const double b = count > 1 ? at - run[1].at : 1.0;
    const double c = count > 2 ? at - run[2].at : 1.0;
    const double d = count > 3 ? at - run[3].at : 1.0;
    return (Stencil){count,
                     {run[0].slot, run[1].slot, run[2].slot, run[3].slot},
                     {scales[0] * b * (c * d), scales[1] * a * (c * d), scales[2] * d * (a * b),
                      scales[3] * c * (a * b)},
                     knots->knots[index].error};
}

/* Width counts, or a kink would take every knot that there is room for. */
static double doubt(const Knot *knot)
{
    return knot->error * (knot[1].at - knot[0].at);
}

/* Of the intervals still to check, one never measured, or else the most in doubt. */
static Knot *most_doubtful(Knots *knots)
{
    Knot *worst = NULL;
    for (Knot *knot = knots->knots; knot < knots->knots + knots->count - 1; knot++) {
        if (!knot->is_checked && knot->error == 0.0) {
            return knot;
        }
        worst = !knot->is_checked && (!worst || doubt(knot) > doubt(worst)) ? knot : worst;
    }
    return worst;
}

static double middle_of(const Knot *knot)
{
    return 0.5 * (knot[0].at + knot[1].at);
}

int knots_next_checks(const Knots *knots, int most, double *places)
{
    Knots rest = *knots;
    int count = 0;
    for (Knot *knot; count < most && (knot = most_doubtful(&rest)); knot->is_checked = true) {
        places[count++] = middle_of(knot);
    }
    return count;
}

bool knots_refine(Knots *knots, const Refinement *refinement)
{
    for (Knot *knot; (knot = most_doubtful(knots));) {
        const bool has_room = knots->count < refinement->most;
        if (!has_room && knot->error > 0.0) {
            break;
        }
        const double middle = middle_of(knot);
        const Stencil stencil = knots_stencil(knots, middle);
        const double error = refinement->check(refinement->context, middle, knots->count, &stencil);
        if (isnan(error)) {
            return false;
        }
        const bool passes = error <= refinement->tolerance;
        knot->error = error;
        knot->is_checked = true;
        if (has_room && (!passes || refinement->keeps_all) && knots_add(knots, middle, 0.0)) {
            knot[0].error = knot[1].error = passes ? error / 8.0 : error / 2.0;
            knot[0].is_checked = knot[1].is_checked = passes;
        }
    }
    return true;
}
