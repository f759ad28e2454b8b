#include "atmosphere/panorama.h"

#include "atmosphere/knots.h"
#include "base/memory.h"
#include "base/simd.h"

/* A grid of rings and spokes on each side of the horizon. A ring's coordinate is the square root of
 * its angle from the horizon, where the sky changes fastest. */

enum { SKY, GROUND, SIDES };
enum { MAX_SPOKES = 64 };

/* Keeps a ray along the horizon on its own side. */
#define CLEARANCE_RAD 1e-6

struct Panorama {
    PanoramaOptions options;
    Vec3 sunward, across;
    int sides;
    Knots rings[SIDES], spokes;
    Vec3 dim;                               /* errors are relative to the radiance plus this */
    double ray_count, value_sum, error_sum; /* over the rays */
    /* By slot, how much of a spoke's worst error would show in a mean along it. */
    double spoke_shares[MAX_SPOKES];
    Vec3 values[SIDES][KNOTS_MAX][MAX_SPOKES];
};

/* A line of the grid. */
typedef struct {
    int count;
    Ray rays[BATCH];
    Vec3 *places[BATCH];
    Vec3 guesses[BATCH];
    Vec3 misses[BATCH]; /* of the guesses, beyond what noise explains */
} Line;

static double zenith_angle(const Panorama *panorama, int side, double ring)
{
    const double off = max2(ring * ring, CLEARANCE_RAD);
    return panorama->options.horizon_rad + (side == SKY ? -off : off);
}

static Vec3 level_direction(const Panorama *panorama, double spoke)
{
    return vec3_add_scaled(vec3_scale(panorama->sunward, cos(spoke)), panorama->across, sin(spoke));
}

static Vec3 direction(const Panorama *panorama, int side, double ring, double spoke)
{
    const double angle = zenith_angle(panorama, side, ring);
    return vec3_add_scaled(vec3_scale(panorama->options.up, cos(angle)),
                           level_direction(panorama, spoke), sin(angle));
}

/* With a stencil, guesses the node from others that lie `stride` apart for each slot. */
static void add_node(Panorama *panorama, int side, const Knot *ring, const Knot *spoke,
                     const Stencil *stencil, const Vec3 *others, int stride, Line *line)
{
    const int i = line->count++;
    line->rays[i] = (Ray){panorama->options.eye, direction(panorama, side, ring->at, spoke->at)};
    line->places[i] = &panorama->values[side][ring->slot][spoke->slot];
    line->guesses[i] = vec3_splat(0.0);
    for (int k = 0; stencil && k < stencil->count; k++) {
        line->guesses[i] = vec3_add_scaled(line->guesses[i], others[stencil->slots[k] * stride],
                                           stencil->weights[k]);
    }
}

static double relative(const Panorama *panorama, Vec3 miss, Vec3 value)
{
    const Vec3 size = vec3_add(value, panorama->dim);
    return vec3_largest((Vec3){miss.x / size.x, miss.y / size.y, miss.z / size.z});
}

/* Fills a line, and returns the worst of its misses as a relative error. */
static double trace(Panorama *panorama, Line *line)
{
    const RadianceSource *source = &panorama->options.source;
    Vec3 values[BATCH];
    Vec3 errors[BATCH];
    if (panorama->options.is_noisy) {
#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < line->count; i++) {
            source->along(source->context, &line->rays[i], 1, 0, &values[i], &errors[i]);
        }
    } else {
        source->along(source->context, line->rays, line->count, 0, values, errors);
    }
    double worst = 0.0;
    for (int i = 0; i < line->count; i++) {
        *line->places[i] = values[i];
        panorama->ray_count++;
        panorama->value_sum += vec3_largest(values[i]);
        panorama->error_sum += vec3_largest(errors[i]);
        const Vec3 off = vec3_add_scaled(vec3_abs(vec3_sub(values[i], line->guesses[i])), errors[i],
                                         panorama->options.is_noisy ? -4.0 : 0.0);
        line->misses[i] = vec3_max(off, vec3_splat(0.0));
        worst = max2(relative(panorama, line->misses[i], values[i]), worst);
    }
    return worst;
}

typedef struct {
    Panorama *panorama;
    int side;
} Side;

static double check_ring(void *context, double at, int slot, const Stencil *stencil)
{
    const Side *side = context;
    Panorama *panorama = side->panorama;
    Line line;
    line.count = 0;
    for (int i = 0; i < panorama->spokes.count; i++) {
        const Knot *spoke = &panorama->spokes.knots[i];
        add_node(panorama, side->side, &(Knot){.at = at, .slot = slot}, spoke, stencil,
                 &panorama->values[side->side][0][0] + spoke->slot, MAX_SPOKES, &line);
    }
    return trace(panorama, &line);
}

/* The relative error of the mean along a spoke, by solid angle, on the worse side. */
static double mean_miss(const Panorama *panorama, const Line *line)
{
    double worst = 0.0;
    for (int side = 0, first = 0; side < panorama->sides; first += panorama->rings[side++].count) {
        const Knots *rings = &panorama->rings[side];
        Vec3 miss = vec3_splat(0.0);
        Vec3 value = vec3_splat(0.0);
        double total = 0.0;
        for (int i = 0; i < rings->count; i++) {
            const double before = rings->knots[int_max(i - 1, 0)].at;
            const double after = rings->knots[int_min(i + 1, rings->count - 1)].at;
            const double weight = fabs(cos(zenith_angle(panorama, side, before)) -
                                       cos(zenith_angle(panorama, side, after)));
            miss = vec3_add_scaled(miss, line->misses[first + i], weight);
            value = vec3_add_scaled(value, *line->places[first + i], weight);
            total += weight;
        }
        worst =
            max2(relative(panorama, vec3_scale(miss, 1.0 / total), vec3_scale(value, 1.0 / total)),
                 worst);
    }
    return worst;
}

static double check_spoke(void *context, double at, int slot, const Stencil *stencil)
{
    Panorama *panorama = context;
    Line line;
    line.count = 0;
    for (int side = 0; side < panorama->sides; side++) {
        for (int i = 0; i < panorama->rings[side].count; i++) {
            const Knot *ring = &panorama->rings[side].knots[i];
            add_node(panorama, side, ring, &(Knot){.at = at, .slot = slot}, stencil,
                     panorama->values[side][ring->slot], 1, &line);
        }
    }
    const double worst = trace(panorama, &line);
    panorama->spoke_shares[slot] = worst > 0.0 ? mean_miss(panorama, &line) / worst : 0.0;
    return worst;
}

/* A ring passes through the sun and another through the point opposite, so that no narrow lobe of a
 * phase function can hide. */
static void lay_out(Panorama *panorama)
{
    const PanoramaOptions *options = &panorama->options;
    const double sun_angle = acos(clamp(vec3_dot(options->sun, options->up), -1.0, 1.0));
    for (int i = 0; i <= 4; i++) {
        knots_add(&panorama->spokes, PI * (i * i + 2.0 * i) / 24.0, 0.0);
        panorama->spoke_shares[i] = 1.0;
    }
    Vec3 sum = vec3_splat(0.0);
    int count = 0;
    for (int side = 0; side < panorama->sides; side++) {
        Knots *rings = &panorama->rings[side];
        const double sign = side == SKY ? -1.0 : 1.0;
        const double last = sqrt(side == SKY ? options->horizon_rad : PI - options->horizon_rad);
        knots_add(rings, 0.0, 0.0);
        knots_add(rings, last, 0.0);
        knots_add(rings, sqrt(max2(sign * (sun_angle - options->horizon_rad), 0.0)), 0.01 * last);
        knots_add(rings, sqrt(max2(sign * (PI - sun_angle - options->horizon_rad), 0.0)),
                  0.01 * last);
        for (int i = 1; i < 5; i++) {
            knots_add(rings, last * i / 5.0, 0.1 * last);
        }
        for (const Knot *ring = rings->knots; ring < rings->knots + rings->count; ring++) {
            check_ring(&(Side){panorama, side}, ring->at, ring->slot, NULL);
            sum = vec3_add(sum, panorama->values[side][ring->slot][2]);
            count++;
        }
    }
    panorama->dim = vec3_add_scaled(vec3_splat(options->floor + 1e-30), sum, 0.2 / count);
}

Panorama *panorama_create(const PanoramaOptions *options, Error *error)
{
    Panorama *panorama = memory_new(1, sizeof *panorama, error);
    if (!panorama) {
        return NULL;
    }
    panorama->options = *options;
    panorama->sides = options->skips_ground ? 1 : SIDES;
    const Vec3 across = vec3_cross(options->up, options->sun);
    if (vec3_length(across) > 1e-9) {
        panorama->across = vec3_normalize(across);
        panorama->sunward = vec3_cross(panorama->across, options->up);
    } else {
        vec3_frame(options->up, &panorama->sunward, &panorama->across);
    }
    lay_out(panorama);
    for (int side = 0; side < panorama->sides; side++) {
        knots_refine(&panorama->rings[side],
                     &(Refinement){check_ring, &(Side){panorama, side}, options->tolerance,
                                   KNOTS_MAX - 1, true});
    }
    knots_refine(&panorama->spokes,
                 &(Refinement){check_spoke, panorama, options->tolerance, MAX_SPOKES - 1, true});
    return panorama;
}

/* With `shares`, each interval's error is scaled by that of the knot whose check made it. */
static double mean_error(const Knots *knots, const double *shares)
{
    double sum = 0.0;
    for (const Knot *knot = knots->knots; knot < knots->knots + knots->count - 1; knot++) {
        const double share = shares ? shares[int_max(knot[0].slot, knot[1].slot)] : 1.0;
        sum += share * knot->error * (knot[1].at - knot[0].at);
    }
    return sum / knots->knots[knots->count - 1].at;
}

double panorama_noise(const Panorama *panorama)
{
    return panorama->error_sum / max2(panorama->value_sum, 1e-300);
}

/* The rays are unevenly spread and a lobe sees half of them, so it averages about a sixth. */
static double error_with(const Panorama *panorama, const double *spoke_shares)
{
    double rings = 0.0;
    for (int side = 0; side < panorama->sides; side++) {
        rings = max2(rings, mean_error(&panorama->rings[side], NULL));
    }
    const double left = panorama->options.is_noisy ? sqrt(6.0 / panorama->ray_count) : 1.0;
    return rings + mean_error(&panorama->spokes, spoke_shares) + left * panorama_noise(panorama);
}

double panorama_error(const Panorama *panorama)
{
    return error_with(panorama, NULL);
}

/* At dusk the planet's shadow has an edge that crosses every spoke, but each in one place only. */
double panorama_cosine_error(const Panorama *panorama)
{
    return error_with(panorama, panorama->spoke_shares);
}

SIMD_CLONES static void find_angles(const Panorama *panorama, const Vec3 *dirs, int count,
                                    double *offs, double *spokes)
{
    /* A whole number of vectors, so that a direction's angles do not depend on its place. */
    const int padded = (count + 7) / 8 * 8;
    for (int i = 0; i < padded; i++) {
        const Vec3 dir = dirs[int_min(i, count - 1)];
        const double a = vec3_dot(dir, panorama->sunward);
        const double b = vec3_dot(dir, panorama->across);
        offs[i] = clamp(vec3_dot(dir, panorama->options.up), -1.0, 1.0);
        spokes[i] = clamp(a / sqrt(a * a + b * b), -1.0, 1.0);
    }
    const double horizon = panorama->options.horizon_rad;
#pragma omp simd
    for (int i = 0; i < padded; i++) {
        offs[i] = acos(offs[i]) - horizon;
        spokes[i] = acos(spokes[i]);
    }
}

void panorama_read(const Panorama *panorama, const Vec3 *dirs, int count, Vec3 *radiance)
{
    double offs[BATCH];
    double spokes[BATCH];
    find_angles(panorama, dirs, count, offs, spokes);
    for (int i = 0; i < count; i++) {
        const int side = offs[i] > 0.0 ? GROUND : SKY;
        Vec3 sum = vec3_splat(0.0);
        if (side < panorama->sides) {
            const Stencil down = knots_stencil(&panorama->rings[side], sqrt(fabs(offs[i])));
            const Stencil round = knots_stencil(&panorama->spokes, spokes[i]);
            for (int j = 0; j < STENCIL_MAX; j++) {
                const Vec3 *ring = panorama->values[side][down.slots[j]];
                Vec3 along = vec3_splat(0.0);
                for (int k = 0; k < STENCIL_MAX; k++) {
                    along = vec3_add_scaled(along, ring[round.slots[k]], round.weights[k]);
                }
                sum = vec3_add_scaled(sum, along, down.weights[j]);
            }
        }
        radiance[i] = vec3_max(sum, vec3_splat(0.0));
    }
}

enum { MAX_POINTS = 1024 };

/* Two Gauss points on each piece of each interval. */
typedef struct {
    int count;
    double at[MAX_POINTS], weights[MAX_POINTS];
} Points;

static void spread_points(const Knots *knots, bool is_ring, double step_rad, Points *points)
{
    const double piece_rad = 2.0 * max2(step_rad, 2.0 * PI / MAX_POINTS);
    points->count = 0;
    for (const Knot *knot = knots->knots; knot < knots->knots + knots->count - 1; knot++) {
        const double width = knot[1].at - knot[0].at;
        const double span = width * (is_ring ? knot[1].at + knot[0].at : 1.0);
        const int pieces = (int)max2(ceil(span / piece_rad), 1.0);
        for (int i = 0; i < 2 * pieces; i++) {
            const int piece = i / 2;
            const double place = piece + 0.5 + (i % 2 - 0.5) / sqrt(3.0);
            points->at[points->count] = knot->at + width * place / pieces;
            points->weights[points->count++] = 0.5 * width / pieces;
        }
    }
}

void panorama_visit(const Panorama *panorama, double step_rad, PanoramaVisit *visit, void *context)
{
    Points spokes;
    Vec3 levels[MAX_POINTS];
    spread_points(&panorama->spokes, false, step_rad, &spokes);
    for (int i = 0; i < spokes.count; i++) {
        levels[i] = level_direction(panorama, spokes.at[i]);
    }
    for (int side = 0; side < panorama->sides; side++) {
        Points rings;
        spread_points(&panorama->rings[side], true, step_rad, &rings);
        for (int j = 0; j < rings.count; j++) {
            const double angle = zenith_angle(panorama, side, rings.at[j]);
            const double sine = sin(angle);
            const Vec3 rise = vec3_scale(panorama->options.up, cos(angle));
            for (int first = 0; first < spokes.count; first += BATCH) {
                const int count = int_min(spokes.count - first, BATCH);
                Vec3 dirs[BATCH];
                double solid_angles[BATCH];
                for (int i = 0; i < count; i++) {
                    dirs[i] = vec3_add_scaled(rise, levels[first + i], sine);
                    solid_angles[i] =
                        4.0 * rings.at[j] * rings.weights[j] * sine * spokes.weights[first + i];
                }
                visit(context, dirs, solid_angles, count);
            }
        }
    }
}

Vec3 panorama_sunward(const Panorama *panorama)
{
    return panorama->sunward;
}

double panorama_horizon_rad(const Panorama *panorama)
{
    return panorama->options.horizon_rad;
}
