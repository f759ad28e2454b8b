#ifndef MEDIUM_VOLUME_H
#define MEDIUM_VOLUME_H

#include "medium/media.h"
#include "numeric/float4.h"

/* A medium whose density is a function of place: its shape's, times its fades. */
typedef struct {
    VolumeDef def;
    Scatterer scatterer;
    bool has_fades;
    Mat4 local_from_world;
    /* In "shape space" a box or grid lies within `bounds`, and a sphere is the ball within them. A
     * grid's shape space is its grid space. */
    Mat4 shape_from_world;
    Box bounds;
    Box tile; /* the part of a grid that repeats */
} Volume;

Volume volume_make(const VolumeDef *def);

double volume_density(const Volume *volume, Vec3 point);

/* Narrows [start, end] to where a ray is within the bounds. False if nothing is left. */
bool volume_clip(const Volume *volume, Ray ray, double *start, double *end);

/* Over [start, end] of a ray, the density is the cubic through `values` at the places PIECE_NODES.
 * That is exact in a grid's cell, where trilinear density is cubic along any line. */
typedef struct {
    double start, end;
    Float4 values;
} DensityPiece;

/* Gauss and Legendre's four nodes on [0, 1], and their weights. */
#define PIECE_NODES 0.0694318442029737, 0.3300094782075719, 0.6699905217924281, 0.9305681557970263
#define PIECE_WEIGHTS 0.1739274225687269, 0.3260725774312731, 0.3260725774312731, 0.1739274225687269

/* A bound on the relative error of a column: of floats in a grid, and of the cubics through a fade.
 * tests/cli/test_volumes.py holds both to brute force. */
#define VOLUME_COLUMN_ERROR 2e-5

/* The coefficients of 1, x, x² and x³, with x from 0 to 1 across the piece.
 * In y = 2x − 1 the nodes are ±a and ±b, and the cubic's even and odd parts are lines in y². */
SIMD_INLINE void density_piece_cubic(const DensityPiece *piece, double cubic[4])
{
    static const double NODES[4] = {PIECE_NODES};
    const double a = 2.0 * NODES[2] - 1.0;
    const double b = 2.0 * NODES[3] - 1.0;
    const double f[4] = {piece->values[0], piece->values[1], piece->values[2], piece->values[3]};
    const double even = 0.5 * (f[2] + f[1]);
    const double odd = (f[2] - f[1]) * (0.5 / a);
    const double y2 = (0.5 * (f[3] + f[0]) - even) * (1.0 / (b * b - a * a));
    const double y3 = ((f[3] - f[0]) * (0.5 / b) - odd) * (1.0 / (b * b - a * a));
    const double y0 = even - y2 * a * a;
    const double y1 = odd - y3 * a * a;
    cubic[0] = y0 - y1 + y2 - y3;
    cubic[1] = 2.0 * y1 - 4.0 * y2 + 6.0 * y3;
    cubic[2] = 4.0 * y2 - 12.0 * y3;
    cubic[3] = 8.0 * y3;
}

/* Lists the pieces between `start` and `end` in order, without those that are empty. Returns how
 * many there are, or −1 if over `room`. */
int volume_pieces(const Volume *volume, Ray ray, double start, double end, DensityPiece *pieces,
                  int room);

/* ∫ density dt, in metres. Once it is past `enough` it may stop short. */
double volume_column(const Volume *volume, Ray ray, double start, double end, double enough);

/* A stretch that volume_clip() gave, and the first collision on it. */
typedef struct {
    Ray ray;
    double start, end;
    double u; /* decides the first tentative collision */
    Random *stream;
    double collision; /* the result: infinite if there is none before `end` */
} VolumeCrossing;

enum { MOST_CROSSINGS = 32 };

/* Finds collisions at the rate of its largest channel, by delta tracking. The crossings take their
 * steps together, so that they wait for memory at the same time. */
void volume_collide(const Volume *volume, VolumeCrossing *crossings, int count);

#endif
