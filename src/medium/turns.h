#ifndef MEDIUM_TURNS_H
#define MEDIUM_TURNS_H

#include "medium/media.h"

/* medium_sample() and medium_evaluate() for many paths at once, in media with at most one volume.
 */

enum { MOST_TURNS_AT_ONCE = 96 };

/* Vectors and colours have a row for each component. */
typedef struct {
    int count;
    double branch_g; /* of the Henyey-Greenstein lobe that aims branches at the sun; 0 for none */
    double densities[MEDIUM_POINT_PARTS][MOST_TURNS_AT_ONCE]; /* by their scatterers' numbers */
    double dir[3][MOST_TURNS_AT_ONCE];        /* of travel, before the turn and then after it */
    double throughput[3][MOST_TURNS_AT_ONCE]; /* the same */
    double u[MOST_TURNS_AT_ONCE], v[MOST_TURNS_AT_ONCE]; /* draw the cosine and the azimuth */
    double light_cosine[MOST_TURNS_AT_ONCE];             /* between `dir` and the way to a light */
    /* How far the guides of turns.c steer the turn, from 0 to 1, and the zenith that they need. */
    double guidance[MOST_TURNS_AT_ONCE], up[3][MOST_TURNS_AT_ONCE];
    /* The chance of a branch at its point, and 1 if it is that branch. Never with guides. */
    double branch_chance[MOST_TURNS_AT_ONCE], is_branch[MOST_TURNS_AT_ONCE];

    double sunward[MOST_TURNS_AT_ONCE]; /* the branches' lobe along the new direction */
    double aim[MOST_TURNS_AT_ONCE];     /* the pdf over that of the phase functions alone */
    double pdf[MOST_TURNS_AT_ONCE];     /* of the new direction; 0 if there is none */
    double lit[3][MOST_TURNS_AT_ONCE];  /* the throughput times Σ σs·p towards the light */
} MediumTurns;

bool media_turn_together(const Media *media);

/* The transmittance from their ground to their top, or 0 without a ground or with volumes. Guides
 * help where it is near 1. Along the long paths of dense fog their weights would compound. */
double media_clearness(const Media *media);

void medium_turns_begin(MediumTurns *turns, const Media *media, double branch_g);

static inline void medium_turns_add(MediumTurns *turns, const MediumPoint *point, Vec3 dir,
                                    Rgb throughput, double u, double v, Vec3 to_light)
{
    const int i = turns->count++;
    for (int m = 0; m < point->count; m++) {
        turns->densities[point->parts[m].scatterer->number][i] = point->parts[m].density;
    }
    turns->dir[0][i] = dir.x;
    turns->dir[1][i] = dir.y;
    turns->dir[2][i] = dir.z;
    turns->throughput[0][i] = throughput.r;
    turns->throughput[1][i] = throughput.g;
    turns->throughput[2][i] = throughput.b;
    turns->u[i] = u;
    turns->v[i] = v;
    turns->light_cosine[i] = vec3_dot(dir, to_light);
    turns->guidance[i] = turns->up[0][i] = turns->up[1][i] = turns->up[2][i] = 0.0;
    turns->branch_chance[i] = turns->is_branch[i] = 0.0;
}

/* These two are for the turn that was added last. */
static inline void medium_turns_branch(MediumTurns *turns, double chance, bool is_branch)
{
    turns->branch_chance[turns->count - 1] = chance;
    turns->is_branch[turns->count - 1] = is_branch;
}

static inline void medium_turns_guide(MediumTurns *turns, double guidance, Vec3 up)
{
    const int i = turns->count - 1;
    turns->guidance[i] = guidance;
    turns->up[0][i] = up.x;
    turns->up[1][i] = up.y;
    turns->up[2][i] = up.z;
}

void media_turn(const Media *media, MediumTurns *turns);

#endif
