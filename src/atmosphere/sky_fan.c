#include "atmosphere/sky_fan.h"

#include "atmosphere/pencil.h"
#include "atmosphere/scatter_panel.h"
#include "medium/column.h"
#include "numeric/chebyshev.h"

#include <string.h>

/* On a plane across a tile's rays, with x and y from −1 to 1 over their bounds,
 *
 *   L(x, y) ≈ Σ terms[j][i]·T_i(x)·T_j(y),   i, j < FAN_SIDE,
 *
 * through single_scatter() at the Chebyshev-Lobatto grid. An error e at the nodes moves that by at
 * most Λ²·e, with Λ = 1.8 the Lebesgue constant of five such points. So nodes held to a fifth of
 * the tolerance use 65% of it, and leave the rest to truncation. */

enum { FAN_SIDE = 5, NODES = FAN_SIDE * FAN_SIDE, CHECKS = 4, FEWEST_RAYS = 3 * NODES };

/* Each node's share of the tolerance, and the most that interpolation magnifies their errors. */
#define NODE_SHARE 0.2
#define LEBESGUE 3.24

/* The Chebyshev-Lobatto points, and the matrix from values there to Chebyshev coefficients. */
#define ROOT_HALF 0.7071067811865476
static const double PLACES[FAN_SIDE] = {1.0, ROOT_HALF, 0.0, -ROOT_HALF, -1.0};
static const double TO_TERMS[FAN_SIDE][FAN_SIDE] = {
    {0.125, 0.25, 0.25, 0.25, 0.125},   {0.25, 0.5 * ROOT_HALF, 0.0, -0.5 * ROOT_HALF, -0.25},
    {0.25, 0.0, -0.5, 0.0, 0.25},       {0.25, -0.5 * ROOT_HALF, 0.0, 0.5 * ROOT_HALF, -0.25},
    {0.125, -0.25, 0.25, -0.25, 0.125},
};

/* One midway between each two rows of nodes, and between each two columns. */
static const double CHECK_PLACES[CHECKS][2] = {
    {0.383, 0.924}, {-0.924, 0.383}, {0.924, -0.383}, {-0.383, -0.924}};

typedef struct {
    int members[BATCH]; /* the rays that it serves */
    int count;
    double places[BATCH][2]; /* of those, from −1 to 1 across the grid */
    double from_m;
    bool is_grounded;               /* otherwise its rays leave the air */
    Rgb4 terms[FAN_SIDE][FAN_SIDE]; /* Chebyshev's, of the light as at `from_m` */
    Rgb4 error;
} SkyFan;

/* The directions middle + x·halves[0] + y·halves[1], for x and y from −1 to 1. */
typedef struct {
    Vec3 middle, halves[2];
} FanWindow;

/* Whether nothing on a ray has an edge but the scene's shadows: it starts in the air, and keeps
 * clear of the planet's shadow. A layer with a profile has edges too, which neither the ray nor the
 * sunlight may graze. */
static bool is_plain(const Physical *physical, const RaySegment *segment, bool is_grounded)
{
    const Media *media = physical->media;
    const bool may_graze = !media->def.is_flat && !media->has_profiles;
    double dusk, dawn;
    return segment->start_m == 0.0 && segment->length_m > 0.0 &&
           (is_grounded || segment->rise > 0.0 || (may_graze && media->def.has_ground)) &&
           (scatter_is_in_daylight(physical, segment) ||
            (may_graze && (!media_segment_night(media, segment, 0.0, &dusk, &dawn) ||
                           dusk > segment->length_m)));
}

/* Whether no object ends it. The altitude of its end rules most out quickly. */
static bool is_open(const Media *media, Ray ray, const RaySegment *segment, double length_m)
{
    return isinf(length_m) ||
           (altitude_after(media->def.is_flat, media->def.radius_m, segment->altitude_m,
                           segment->rise, segment->length_m) < 1.0 &&
            length_m == media_ground_distance(media, ray));
}

/* From here on a ray is wholly lit. */
static double last_shadow_m(const Visibility *visibility, double length_m)
{
    for (const Segment *piece = visibility->segments + visibility->count;
         piece > visibility->segments && piece[-1].end >= length_m; piece--) {
        if (piece[-1].start < length_m && piece[-1].c0 == 1.0 && segment_is_constant(&piece[-1])) {
            return piece[-1].start;
        }
    }
    return INFINITY;
}

/* The first ray that qualifies sets the eye, and whether the members end on the ground. */
static void enlist(SkyFan *fan, const Physical *physical, const PhysicalRays *rays,
                   const RaySegment *segments)
{
    double shortest = INFINITY;
    fan->count = 0;
    fan->from_m = 0.0;
    for (int i = 0; i < rays->count; i++) {
        const int first = fan->count > 0 ? fan->members[0] : i;
        const double length_m = rays->lengths[i];
        if (is_open(physical->media, rays->rays[i], &segments[i], length_m) &&
            !isinf(length_m) == !isinf(rays->lengths[first]) &&
            is_plain(physical, &segments[i], !isinf(length_m)) &&
            vec3_is_zero(vec3_sub(rays->rays[i].origin, rays->rays[first].origin))) {
            fan->members[fan->count++] = i;
            fan->is_grounded = !isinf(length_m);
            shortest = min2(shortest, segments[i].length_m);
            fan->from_m =
                max2(fan->from_m,
                     rays->visibility ? last_shadow_m(&rays->visibility[i], length_m) : 0.0);
        }
    }
    fan->count = fan->from_m < shortest ? fan->count : 0;
}

/* Bounds the members' directions on a plane across the first, and places them there. The window is
 * upright, because the sky changes most with elevation. */
static bool frame(SkyFan *fan, const Physical *physical, const Ray *rays, FanWindow *window)
{
    const Ray first = rays[fan->members[0]];
    Vec3 axes[2] = {vec3_cross(first.dir, media_up(physical->media, first.origin))};
    if (vec3_length(axes[0]) < 1e-6) {
        return false;
    }
    axes[0] = vec3_normalize(axes[0]);
    axes[1] = vec3_cross(axes[0], first.dir);
    double low[2] = {-1e-9, -1e-9};
    double high[2] = {1e-9, 1e-9};
    for (int i = 0; i < fan->count; i++) {
        const Vec3 dir = rays[fan->members[i]].dir;
        const double along = vec3_dot(dir, first.dir);
        if (along < 0.5) {
            return false;
        }
        for (int k = 0; k < 2; k++) {
            fan->places[i][k] = vec3_dot(dir, axes[k]) / along;
            low[k] = min2(low[k], fan->places[i][k]);
            high[k] = max2(high[k], fan->places[i][k]);
        }
    }
    window->middle = first.dir;
    for (int k = 0; k < 2; k++) {
        const double middle = 0.5 * (low[k] + high[k]);
        const double per_half = 2.0 / (high[k] - low[k]);
        window->middle = vec3_add_scaled(window->middle, axes[k], middle);
        window->halves[k] = vec3_scale(axes[k], high[k] - middle);
        for (int i = 0; i < fan->count; i++) {
            fan->places[i][k] = (fan->places[i][k] - middle) * per_half;
        }
    }
    return true;
}

static bool is_narrow(const Physical *physical, const FanWindow *window)
{
    const double radius = vec3_length(vec3_add(window->halves[0], window->halves[1]));
    const double c = vec3_dot(vec3_normalize(window->middle), physical->setup.sun_direction);
    return radius < scatter_smooth_rad(physical, c);
}

static void find_terms(SkyFan *fan, const Estimate *nodes)
{
    memset(fan->terms, 0, sizeof fan->terms);
    for (int y = 0; y < FAN_SIDE; y++) {
        for (int i = 0; i < FAN_SIDE; i++) {
            Rgb4 term = {0};
            for (int x = 0; x < FAN_SIDE; x++) {
                term += TO_TERMS[i][x] * RGB4_OF(nodes[y * FAN_SIDE + x].value);
            }
            for (int j = 0; j < FAN_SIDE; j++) {
                fan->terms[j][i] += TO_TERMS[j][y] * term;
            }
        }
    }
}

SIMD_INLINE void light_at(const SkyFan *fan, const double place[2], Rgb4 *light)
{
    double across[FAN_SIDE];
    double up[FAN_SIDE];
    chebyshev_values(place[0], FAN_SIDE, across);
    chebyshev_values(place[1], FAN_SIDE, up);
    Rgb4 sum = {0};
    for (int j = 0; j < FAN_SIDE; j++) {
        Rgb4 row = fan->terms[j][0];
        for (int i = 1; i < FAN_SIDE; i++) {
            row += across[i] * fan->terms[j][i];
        }
        sum += up[j] * row;
    }
    *light = RGB4_MAX(sum, (Rgb4){0});
}

/* The last terms estimate what the polynomial leaves out. Those before stand in when the last are
 * small by chance, and the checks, which follow the nodes, when both are. */
static bool meets_tolerance(SkyFan *fan, const Estimate *nodes, double tolerance)
{
    Rgb dimmest = rgb_splat(INFINITY);
    Rgb worst = rgb_splat(0.0);
    for (int n = 0; n < NODES; n++) {
        dimmest = rgb_min(dimmest, nodes[n].value);
        worst = rgb_max(worst, nodes[n].error);
    }
    Rgb4 left_out = {0};
    for (int j = 0; j < FAN_SIDE; j++) {
        for (int i = 0; i < FAN_SIDE; i++) {
            const int degree = int_max(i, j);
            const double weight = degree == FAN_SIDE - 1 ? 1.0 : degree == FAN_SIDE - 2 ? 0.1 : 0.0;
            left_out += weight * RGB4_ABS(fan->terms[j][i]);
        }
    }
    for (int k = 0; k < CHECKS; k++) {
        Rgb4 light;
        light_at(fan, CHECK_PLACES[k], &light);
        const Rgb4 miss = 2.0 * RGB4_ABS(light - RGB4_OF(nodes[NODES + k].value));
        left_out = RGB4_MAX(left_out, miss);
    }
    fan->error = LEBESGUE * RGB4_OF(worst) + left_out;
    return fan->error[0] <= tolerance * dimmest.r && fan->error[1] <= tolerance * dimmest.g &&
           fan->error[2] <= tolerance * dimmest.b;
}

static bool fit(SkyFan *fan, const Physical *physical, Vec3 eye, const FanWindow *window,
                double tolerance)
{
    RaySegment segments[NODES + CHECKS];
    for (int n = 0; n < NODES + CHECKS; n++) {
        const double x = n < NODES ? PLACES[n % FAN_SIDE] : CHECK_PLACES[n - NODES][0];
        const double y = n < NODES ? PLACES[n / FAN_SIDE] : CHECK_PLACES[n - NODES][1];
        const Vec3 row = vec3_add_scaled(window->middle, window->halves[1], y);
        const Vec3 dir = vec3_normalize(vec3_add_scaled(row, window->halves[0], x));
        const double length_m = media_ground_distance(physical->media, (Ray){eye, dir});
        const Ray rest = {vec3_add_scaled(eye, dir, fan->from_m), dir};
        segments[n] = media_segment(physical->media, rest, max2(length_m - fan->from_m, 0.0));
        if (!isinf(length_m) != fan->is_grounded ||
            !is_plain(physical, &segments[n], fan->is_grounded)) {
            return false;
        }
    }
    Estimate nodes[NODES + CHECKS];
    single_scatter(physical, segments, NULL, NODES + CHECKS, NODE_SHARE * tolerance, nodes);
    find_terms(fan, nodes);
    return meets_tolerance(fan, nodes, tolerance);
}

/* False if the rays have no fan. */
static bool spread(SkyFan *fan, const Physical *physical, const PhysicalRays *rays,
                   const RaySegment *segments, double tolerance)
{
    enlist(fan, physical, rays, segments);
    FanWindow window;
    return fan->count >= FEWEST_RAYS && tolerance >= 2.0 * LEBESGUE * COLUMN_ERROR &&
           frame(fan, physical, rays->rays, &window) && is_narrow(physical, &window) &&
           fit(fan, physical, rays->rays[fan->members[0]].origin, &window, tolerance);
}

SIMD_CLONES static void add_members(const SkyFan *fan, const Rgb *through, Estimate *results)
{
    for (int n = 0; n < fan->count; n++) {
        Rgb4 light;
        light_at(fan, fan->places[n], &light);
        Estimate *result = &results[fan->members[n]];
        *result = estimate_add(*result, (Estimate){RGB_OF(light), RGB_OF(fan->error)}, through[n]);
    }
}

void fan_scatter(const Physical *physical, const PhysicalRays *rays, const RaySegment *segments,
                 double tolerance, Estimate *results)
{
    SkyFan fan;
    if (!spread(&fan, physical, rays, segments, tolerance)) {
        pencil_scatter(physical, segments, rays->visibility, rays->count, tolerance, results);
        return;
    }
    RaySegment cut[BATCH];
    RaySegment heads[BATCH];
    Rgb through[BATCH];
    memcpy(cut, segments, (size_t)rays->count * sizeof *cut);
    for (int i = 0; i < fan.count; i++) {
        cut[fan.members[i]].length_m = fan.from_m;
        heads[i] = cut[fan.members[i]];
        through[i] = rgb_splat(1.0);
    }
    pencil_scatter(physical, cut, rays->visibility, rays->count, tolerance, results);
    if (fan.from_m > 0.0) {
        column_transmit(physical->media, heads, fan.count, through);
    }
    add_members(&fan, through, results);
}
