/* A sample is shared among the four nodes around it, which keeps its flux and its mean direction.
 * On a ring at zenith angle ζ, n·ω = n_y·cos ζ + (n_x·cos φ + n_z·sin φ)·sin ζ, which is positive
 * on one arc. So running sums of flux, flux·cos φ and flux·sin φ along each ring give any mean. */
#include "atmosphere/flux_grid.h"

#include "numeric/simd.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RINGS = 768, MAX_SPOKES = MAX_RINGS / 3 * 4, MAX_SPOTS = 2048, SLICES = 4 };

/* Rings are this much closer at the horizon than on average, since the air dims a low sky fast. */
#define CROWDING 0.15

/* The flux, and once finished the sums of it, of it·cos φ and of it·sin φ over earlier nodes. */
typedef struct {
    float sums[3][3];
} Node;

typedef struct {
    Vec3 dir;
    Rgb flux;
    double height_rad;
} Spot;

struct FluxGrid {
    int rings, spokes;
    int lit_rings; /* those after these are dark */
    double spot_flux;
    double cosines[MAX_RINGS], sines[MAX_RINGS];          /* of each ring's zenith angle */
    double easts[MAX_SPOKES + 1], norths[MAX_SPOKES + 1]; /* the cosine and sine of each spoke */
    /* Once finished, the whole sums of the rings between each and its nearer pole, times their
     * cosine, sine and sine. */
    Node caps[MAX_RINGS];
    int spot_count;
    Node *nodes; /* spokes + 1 to a ring, which follow the spots */
    Spot spots[];
};

static double ring_angle(const FluxGrid *grid, double ring)
{
    const double s = clamp(2.0 * ring / (grid->rings - 1) - 1.0, -1.0, 1.0);
    return 0.5 * PI * (1.0 + s * (CROWDING + (1.0 - CROWDING) * fabs(s)));
}

SIMD_INLINE double ring_at(const FluxGrid *grid, double angle)
{
    const double x = clamp(angle * (2.0 / PI) - 1.0, -1.0, 1.0);
    const double s =
        2.0 * x / (CROWDING + sqrt(CROWDING * CROWDING + 4.0 * (1.0 - CROWDING) * fabs(x)));
    return clamp(0.5 * (s + 1.0) * (grid->rings - 1), 0.0, grid->rings - 1.000001);
}

static FluxGrid *allocate(const FluxGrid *shape, int spots)
{
    FluxGrid *grid = calloc(1, sizeof *grid + sizeof(Spot) * spots +
                                   sizeof(Node) * shape->rings * (shape->spokes + 1));
    if (grid) {
        *grid = *shape;
        grid->nodes = (Node *)(grid->spots + spots);
    }
    return grid;
}

/* 256 spokes make flux_grid_error() 0.15 of a tolerance of 1e-3. */
FluxGrid *flux_grid_create(double tolerance, double spot_flux)
{
    /* A whole number of vectors of rings. */
    const int units = (int)clamp(ceil(8.0 * sqrt(1e-3 / tolerance)), 4.0, MAX_RINGS / 24.0);
    const int rings = 24 * units;
    const FluxGrid shape = {.rings = rings, .spokes = 32 * units, .spot_flux = spot_flux};
    FluxGrid *grid = allocate(&shape, isfinite(spot_flux) ? MAX_SPOTS : 0);
    if (grid) {
        for (int r = 0; r < rings; r++) {
            grid->cosines[r] = cos(ring_angle(grid, r));
            grid->sines[r] = sin(ring_angle(grid, r));
        }
        for (int i = 0; i < grid->spokes; i++) {
            grid->easts[i] = cos(i * flux_grid_step_rad(grid));
            grid->norths[i] = sin(i * flux_grid_step_rad(grid));
        }
    }
    return grid;
}

double flux_grid_step_rad(const FluxGrid *grid)
{
    return 2.0 * PI / grid->spokes;
}

/* Sharing blurs a sample by a variance of step²/6 each way, which moves a mean by step²/12 of its
 * Laplacian. That is twice the mean under a single beam, and three times is allowed for. */
double flux_grid_error(const FluxGrid *grid)
{
    return 0.25 * flux_grid_step_rad(grid) * flux_grid_step_rad(grid);
}

/* Samples' zenith angles, and where they lie among the rings and round them. */
typedef struct {
    double angles[BATCH], rings[BATCH], turns[BATCH];
} Bearings;

SIMD_CLONES static void find_bearings(const FluxGrid *grid, const Vec3 *dirs, int count,
                                      Bearings *bearings)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const Vec3 dir = {dirs[i].x, dirs[i].y, dirs[i].z};
        bearings->angles[i] = acos(clamp(dir.y, -1.0, 1.0));
        bearings->turns[i] = atan2(dir.z, dir.x) * (0.5 / PI) + 1.0;
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        bearings->rings[i] = ring_at(grid, bearings->angles[i]);
    }
}

static inline void share_out(FluxGrid *grid, double y, double turn, Rgb flux)
{
    const double x = turn * grid->spokes;
    const int ring = (int)y;
    const int spoke = (int)x - ((int)x >= grid->spokes ? grid->spokes : 0);
    const int spokes[2] = {spoke, spoke + 1 < grid->spokes ? spoke + 1 : 0};
    grid->lit_rings = int_max(grid->lit_rings, ring + 2);
    for (int j = 0; j < 2; j++) {
        Node *row = &grid->nodes[(ring + j) * (grid->spokes + 1)];
        for (int i = 0; i < 2; i++) {
            const double weight =
                (j ? y - ring : 1.0 - (y - ring)) * (i ? x - (int)x : 1.0 - (x - (int)x));
            float *sum = row[spokes[i]].sums[0];
            sum[0] += (float)(weight * flux.r);
            sum[1] += (float)(weight * flux.g);
            sum[2] += (float)(weight * flux.b);
        }
    }
}

void flux_grid_add(FluxGrid *grid, const Vec3 *dirs, const Rgb *fluxes, int count,
                   double height_rad)
{
    Bearings at;
    find_bearings(grid, dirs, count, &at);
    for (int i = 0; i < count; i++) {
        if (rgb_is_zero(fluxes[i])) {
            continue;
        }
        if (rgb_largest(fluxes[i]) > grid->spot_flux && grid->spot_count < MAX_SPOTS) {
            grid->spots[grid->spot_count++] = (Spot){dirs[i], fluxes[i], height_rad};
            continue;
        }
        /* Only near the horizon are the rings closer than the samples. */
        if (!(height_rad > 0.0 && fabs(at.angles[i] - 0.5 * PI) < 0.2)) {
            share_out(grid, at.rings[i], at.turns[i], fluxes[i]);
            continue;
        }
        for (int k = 0; k < SLICES; k++) {
            const double angle = at.angles[i] + height_rad * ((k + 0.5) / SLICES - 0.5);
            share_out(grid, ring_at(grid, angle), at.turns[i], rgb_scale(fluxes[i], 1.0 / SLICES));
        }
    }
}

/* Samples are evenly spaced in ±√|sine − horizon|. */
static double root_of(const FluxDimming *dimming, double sine)
{
    return copysign(sqrt(fabs(sine - dimming->horizon)), sine - dimming->horizon);
}

double flux_dimming_sine(const FluxDimming *dimming, int sample)
{
    /* The first is lifted, so that its ray clears the ground. */
    const double root = mix(root_of(dimming, dimming->lowest) + 1e-4, root_of(dimming, 1.0),
                            sample / (DIMMING_SAMPLES - 1.0));
    return min2(dimming->horizon + root * fabs(root), 1.0);
}

/* The share of the light that clears the ground, times the dimming in the middle of that part. */
SIMD_CLONES static void find_shares(const FluxDimming *dimming, const double *sines, double reach,
                                    int count, Rgb *shares)
{
    const double lowest = dimming->lowest > -1.0 ? dimming->lowest : -INFINITY;
    const double horizon = dimming->horizon, first = root_of(dimming, dimming->lowest);
    const double scale = (DIMMING_SAMPLES - 1.0) / (root_of(dimming, 1.0) - first);
    double places[MAX_SPOKES], parts[MAX_SPOKES];
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double low = max2(sines[i] - reach, lowest), high = sines[i] + reach;
        const double off = 0.5 * (low + high) - horizon;
        parts[i] = max2(high - low, 0.0) * (0.5 / reach);
        places[i] = clamp((copysign(sqrt(fabs(off)), off) - first) * scale, 0.0,
                          DIMMING_SAMPLES - 1.000001);
    }
    for (int i = 0; i < count; i++) {
        const Rgb *pair = &dimming->shares[(int)places[i]];
        shares[i] = rgb_scale(rgb_mix(pair[0], pair[1], places[i] - (int)places[i]), parts[i]);
    }
}

void flux_dimming_shares(const FluxDimming *dimming, const double *sines, double reach, int count,
                         Rgb *shares)
{
    find_shares(dimming, sines, reach, count, shares);
}

static Rgb dim_spot(const FluxDimming *dimming, const Spot *spot)
{
    Rgb share;
    find_shares(dimming, &(double){vec3_dot(spot->dir, dimming->up)}, 0.5 * spot->height_rad, 1,
                &share);
    return rgb_mul(spot->flux, share);
}

/* The fluxes of a ring's nodes. Each is spread over half the spacing of the rings either way, and
 * as far as the vertical leans, of the spokes. False if all of the ring is under the ground. */
static bool dim_ring(const FluxGrid *grid, const FluxDimming *dimming, int r, Rgb *fluxes)
{
    const Vec3 up = dimming->up;
    const double lean = hypot(up.x, up.z) * grid->sines[r];
    const double reach = 0.25 * (ring_angle(grid, r + 1.0) - ring_angle(grid, r - 1.0)) +
                         0.5 * lean * flux_grid_step_rad(grid);
    if (up.y * grid->cosines[r] + lean + reach < dimming->lowest) {
        return false;
    }
    double sines[MAX_SPOKES] = {0};
    for (int i = 0; i < grid->spokes; i++) {
        sines[i] = up.y * grid->cosines[r] +
                   grid->sines[r] * (up.x * grid->easts[i] + up.z * grid->norths[i]);
    }
    find_shares(dimming, sines, reach, grid->spokes, fluxes);
    for (int i = 0; i < grid->spokes; i++) {
        const Node *node = &grid->nodes[r * (grid->spokes + 1) + i];
        fluxes[i] = rgb_mul(fluxes[i], rgb_from_floats(node->sums[0]));
    }
    return true;
}

FluxGrid *flux_grid_dimmed(const FluxGrid *grid, const FluxDimming *dimming)
{
    FluxGrid *copy = allocate(grid, grid->spot_count);
    if (!copy) {
        return NULL;
    }
    copy->spot_flux = INFINITY;
    for (int r = 0; r < grid->rings; r++) {
        Rgb fluxes[MAX_SPOKES];
        const int count = dim_ring(grid, dimming, r, fluxes) ? grid->spokes : 0;
        copy->lit_rings = count > 0 || r == 0 ? r + 1 : copy->lit_rings;
        for (int i = 0; i < count; i++) {
            rgb_to_floats(fluxes[i], copy->nodes[r * (grid->spokes + 1) + i].sums[0]);
        }
    }
    for (int i = 0; i < grid->spot_count; i++) {
        copy->spots[i] = grid->spots[i];
        copy->spots[i].flux = dim_spot(dimming, &grid->spots[i]);
    }
    return copy;
}

static void add_to_sides(Rgb flux, double cosine, Rgb *front, Rgb *back)
{
    *front = rgb_add_scaled(*front, flux, max2(cosine, 0.0) * (1.0 / PI));
    *back = rgb_add_scaled(*back, flux, max2(-cosine, 0.0) * (1.0 / PI));
}

void flux_grid_dimmed_means(const FluxGrid *grid, const FluxDimming *dimming, const Vec3 *normals,
                            int count, Rgb *means, Rgb *opposites)
{
    for (int k = 0; k < count; k++) {
        means[k] = opposites[k] = rgb_splat(0.0);
        for (const Spot *spot = grid->spots; spot < grid->spots + grid->spot_count; spot++) {
            add_to_sides(dim_spot(dimming, spot), vec3_dot(spot->dir, normals[k]), &means[k],
                         &opposites[k]);
        }
    }
    for (int r = 0; r < grid->rings; r++) {
        Rgb fluxes[MAX_SPOKES];
        const bool is_lit = dim_ring(grid, dimming, r, fluxes);
        for (int k = 0; is_lit && k < count; k++) {
            const Vec3 n = normals[k];
            Rgb front = means[k], back = opposites[k];
            for (int i = 0; i < grid->spokes; i++) {
                const double level = n.x * grid->easts[i] + n.z * grid->norths[i];
                add_to_sides(fluxes[i], n.y * grid->cosines[r] + level * grid->sines[r], &front,
                             &back);
            }
            means[k] = front;
            opposites[k] = back;
        }
    }
}

static void sum_cap(FluxGrid *grid, int pole, int step)
{
    double sums[3][3] = {0};
    for (int r = pole; r != pole + step * (grid->rings / 2); r += step) {
        const Node *whole = &grid->nodes[r * (grid->spokes + 1) + grid->spokes];
        for (int k = 0; k < 3; k++) {
            const double factor = k == 0 ? grid->cosines[r] : grid->sines[r];
            for (int c = 0; c < 3; c++) {
                grid->caps[r].sums[k][c] = (float)sums[k][c];
                sums[k][c] += r < grid->lit_rings ? factor * whole->sums[k][c] : 0.0;
            }
        }
    }
}

FluxGrid *flux_grid_finish(FluxGrid *grid)
{
    for (int r = 0; r < grid->lit_rings; r++) {
        double sums[3][3] = {0};
        for (int i = 0; i <= grid->spokes; i++) {
            Node *node = &grid->nodes[r * (grid->spokes + 1) + i];
            const Node given = *node;
            const double factors[3] = {1.0, grid->easts[i], grid->norths[i]};
            for (int k = 0; k < 3; k++) {
                for (int c = 0; c < 3; c++) {
                    node->sums[k][c] = (float)sums[k][c];
                    sums[k][c] += factors[k] * given.sums[0][c];
                }
            }
        }
    }
    sum_cap(grid, 0, 1);
    sum_cap(grid, grid->rings - 1, -1);
    const size_t start = (size_t)((char *)grid->nodes - (char *)grid);
    FluxGrid *lit = realloc(grid, start + sizeof(Node) * grid->lit_rings * (grid->spokes + 1));
    grid = lit ? lit : grid;
    grid->nodes = (Node *)((char *)grid + start);
    return grid;
}

/* All but the last of a node's nine sums. */
typedef float EightSums __attribute__((vector_size(32), aligned(4), may_alias));

/* On a ring, n·ω = a + b·cos(φ − φn), which is positive within acos(−a/b) of φn. That cuts only the
 * rings that are nearer the horizon than the normal is to a pole. Those beyond count whole on the
 * normal's side, and not at all on the other. */
SIMD_CLONES static Rgb sum_rings(const FluxGrid *grid, Vec3 normal)
{
    const double up = normal.y;
    const double east = normal.x;
    const double north = normal.z;
    const double level = sqrt(east * east + north * north) + 1e-100;
    const int spokes = grid->spokes;
    /* A shade generous, so that rounding cannot drop a node from a whole ring. */
    const double per_rad = (1.0 + 1e-9) * spokes / (2.0 * PI);
    const double centre = atan2(north, east) * per_rad + spokes;
    const int uncut = (int)ring_at(grid, asin(min2(fabs(up), 1.0))) / 4 * 4;
    const int bottom = int_min(grid->rings - uncut, grid->lit_rings);
    const int padded = (bottom + 3) / 4 * 4;
    double halves[MAX_RINGS];
#pragma omp simd
    for (int r = uncut; r < padded; r++) {
        const double edge = -up * grid->cosines[r] / (level * grid->sines[r] + 1e-100);
        halves[r] = clamp(edge, -1.0, 1.0);
    }
/* In one loop the compiler would take acos() before the clamp, on its slow path for errors. */
#pragma omp simd
    for (int r = uncut; r < padded; r++) {
        halves[r] = acos(halves[r]) * per_rad;
    }
    /* The nodes are rarely cached, so all are asked for before any is read. */
    const float *firsts[MAX_RINGS], *lasts[MAX_RINGS], *wraps[MAX_RINGS];
    for (int r = uncut; r < bottom; r++) {
        const Node *row = &grid->nodes[r * (spokes + 1)];
        const int from = (int)(centre - halves[r] + 1.0);
        const int first = from < spokes ? from : from - spokes;
        const int end = first + int_min((int)(centre + halves[r]) + 1 - from, spokes);
        __builtin_prefetch(firsts[r] = (const float *)&row[first]);
        __builtin_prefetch(lasts[r] = (const float *)&row[end > spokes ? end - spokes : end]);
        wraps[r] = (const float *)&row[end > spokes ? spokes : 0];
    }
    const float *caps = (const float *)&grid->caps[up > 0.0 ? uncut : grid->rings - 1 - uncut];
    EightSums sums = *(const EightSums *)caps;
    float ninth = caps[8];
    for (int r = uncut; r < bottom; r++) {
        const float c = (float)grid->cosines[r], s = (float)grid->sines[r];
        sums += (EightSums){c, c, c, s, s, s, s, s} *
                (*(const EightSums *)wraps[r] - *(const EightSums *)firsts[r] +
                 *(const EightSums *)lasts[r]);
        ninth += s * (wraps[r][8] - firsts[r][8] + lasts[r][8]);
    }
    const Rgb level_part = rgb_add_scaled(rgb_scale((Rgb){sums[3], sums[4], sums[5]}, east),
                                          (Rgb){sums[6], sums[7], ninth}, north);
    return rgb_add_scaled(level_part, (Rgb){sums[0], sums[1], sums[2]}, up);
}

Rgb flux_grid_mean_of_rings(const FluxGrid *grid, Vec3 normal)
{
    return rgb_scale(rgb_max(sum_rings(grid, normal), rgb_splat(0.0)), 1.0 / PI);
}

/* A function with fewer than n waves in a turn is Σ f(x_j)·K(x − x_j) over 2n evenly spaced x_j,
 * where K(x) = (1 + 2·Σ_(0 < k < n) cos kx)/2n. So a flux at x may be shared out by K. Sharing
 * among nodes `step` apart has already dimmed wave k by sinc²(k·step/2), which this undoes.
 * `shares` are for x_j = π·(j + ½)/n, and `cosines` holds cos(π·i/2n) over a turn. */
static void share_among_beams(double x, double step, int n, const float *cosines, float *shares)
{
    for (int j = 0; j < 2 * n; j++) {
        shares[j] = 0.5F / (float)n;
    }
    for (int k = 1; k < n; k++) {
        const double half = min2(0.5 * k * step, 0.5 * PI), gain = pow(half / sin(half), 2.0) / n;
        const float even = (float)(gain * cos(k * x)), odd = (float)(gain * sin(k * x));
        for (int j = 0, i = k; j < 2 * n; j++, i += 2 * k - (i + 2 * k >= 4 * n ? 4 * n : 0)) {
            shares[j] += even * cosines[i] + odd * cosines[i + 3 * n];
        }
    }
}

struct FluxGridShares {
    int rows;
    float shares[]; /* 2·rows for each spoke, and then for each ring */
};

FluxGridShares *flux_grid_shares(double tolerance, int rows)
{
    FluxGrid *grid = flux_grid_create(tolerance, INFINITY);
    FluxGridShares *made =
        grid ? malloc(sizeof *made + sizeof(float) * 2 * rows * (grid->spokes + grid->rings))
             : NULL;
    float cosines[7 * FLUX_GRID_MAX_ROWS] = {0};
    for (int i = 0; i < 7 * rows; i++) {
        cosines[i] = (float)cos(0.5 * PI * i / rows);
    }
    for (int i = 0; made && i < grid->spokes + grid->rings; i++) {
        const int r = i - grid->spokes;
        const double step = r < 0 ? flux_grid_step_rad(grid)
                                  : ring_angle(grid, r + 0.5) - ring_angle(grid, r - 0.5);
        made->rows = rows;
        share_among_beams(r < 0 ? i * step : ring_angle(grid, r), step, rows, cosines,
                          made->shares + 2 * rows * i);
    }
    free(grid);
    return made;
}

typedef float BeamRow[3][2 * FLUX_GRID_MAX_ROWS];

/* The rows go on over the poles, where they meet the columns of the far side. */
SIMD_CLONES static void share_ring(const FluxGrid *grid, const FluxGridShares *shares, int r,
                                   BeamRow *sums)
{
    const int rows = shares->rows;
    const Node *nodes = &grid->nodes[r * (grid->spokes + 1)];
    float ring[3][3 * FLUX_GRID_MAX_ROWS] = {0};
    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < grid->spokes; i++) {
            const float flux = nodes[i].sums[0][c];
#pragma omp simd
            for (int j = 0; j < 2 * rows; j++) {
                ring[c][j] += flux * shares->shares[2 * rows * i + j];
            }
        }
        memcpy(ring[c] + 2 * rows, ring[c], rows * sizeof(float));
        const float *down = shares->shares + 2 * rows * (grid->spokes + r);
        for (int row = 0; row < rows; row++) {
            const float near = down[row], far = down[2 * rows - 1 - row];
#pragma omp simd
            for (int j = 0; j < 2 * rows; j++) {
                sums[row][c][j] += near * ring[c][j] + far * ring[c][j + rows];
            }
        }
    }
}

Beams *flux_grid_beams(const FluxGrid *grid, const FluxGridShares *shares)
{
    const int rows = shares ? shares->rows : 0;
    Beams *beams = beams_create(grid->spot_count + 2 * rows * rows);
    BeamRow *sums = beams ? calloc(rows + 1, sizeof *sums) : NULL;
    if (!sums) {
        free(beams);
        return NULL;
    }
    for (int r = 0; shares && r < grid->lit_rings; r++) {
        share_ring(grid, shares, r, sums);
    }
    int count = 0;
    for (; count < grid->spot_count; count++) {
        beams_set(beams, count, grid->spots[count].dir, grid->spots[count].flux);
    }
    for (int j = 0; j < 2 * rows; j++) {
        const Vec3 level = {cos(PI * (j + 0.5) / rows), 0.0, sin(PI * (j + 0.5) / rows)};
        for (int row = 0; row < rows; row++) {
            const double angle = PI * (row + 0.5) / rows;
            beams_set(beams, count++,
                      vec3_add_scaled((Vec3){0.0, cos(angle), 0.0}, level, sin(angle)),
                      (Rgb){sums[row][0][j], sums[row][1][j], sums[row][2][j]});
        }
    }
    free(sums);
    return beams;
}
