#ifndef PATH_GUIDE_H
#define PATH_GUIDE_H

#include "base/memory.h"

#include <stdint.h>

/* A density over several unit squares, learnt from weighted points: a chance for each square, and a
 * quadtree within it. It is nowhere 0 in a square that has a chance. */
typedef struct GuideNode GuideNode;

typedef struct {
    size_t square_count;
    double *before;   /* the chance of the squares before each one, and then 1 */
    GuideNode *nodes; /* the squares' roots first */
    size_t node_count, capacity;
    double even_share; /* of points that fall evenly over their square; 0 once it has learnt */
} Guide;

typedef struct {
    uint32_t square;
    double u, v, weight;
} GuidePoint;

/* `priors` weighs each square before any point is seen, and is not all 0. Release the guide even
 * after a failure. */
bool guide_learn(Guide *guide, const double *priors, size_t square_count, const GuidePoint *points,
                 size_t count, Error *error);
void guide_release(Guide *guide);

/* Turns three numbers in [0, 1) into a point. */
GuidePoint guide_sample(const Guide *guide, double choice, double u, double v);

/* The square's chance times the density within it. */
double guide_pdf(const Guide *guide, size_t square, double u, double v);

#endif
