#include "atmosphere/sky_flux.h"

#include "numeric/simd.h"

#include <stdlib.h>

/* The solid angle of a unit square of texels at a direction in the map's own axes. */
static double texel_solid_angle(const Envmap *map, Vec3 dir)
{
    const double across = envmap_span(map, map->width);
    if (map->projection == ENVMAP_CUBE) {
        const double major = vec3_largest(vec3_abs(dir));
        return 4.0 * major * major * major / (across * across);
    }
    return 2.0 * PI * PI * sqrt(dir.x * dir.x + dir.z * dir.z) /
           (across * envmap_span(map, map->height));
}

/* The sky's image, cut into samples no wider than a grid needs. */
typedef struct {
    const EnvFilter *envfilter;
    Envmap map;
    Mat4 world_from_map;
    double parts_x, parts_y; /* of a texel */
    int columns, rows;       /* on a face */
    int runs_in_row;
    double height_rad; /* of a sample */
} Sampling;

/* Neighbouring samples of one row. */
typedef struct {
    int count;
    Vec3 dirs[BATCH];
    Rgb fluxes[BATCH];
} Run;

static void sample_run(const Sampling *sampling, int index, Run *run)
{
    const Envmap *map = &sampling->map;
    const int row = index / sampling->runs_in_row;
    const int first = index % sampling->runs_in_row * BATCH;
    const double y = (row % sampling->rows + 0.5) / sampling->parts_y - envmap_margin(map);
    double solid_angles[BATCH];
    run->count = int_min(sampling->columns - first, BATCH);
    for (int i = 0; i < run->count; i++) {
        const double x = (first + i + 0.5) / sampling->parts_x - envmap_margin(map);
        const Vec3 dir = envmap_point_direction(map, (EnvmapPoint){row / sampling->rows, x, y});
        solid_angles[i] = texel_solid_angle(map, dir) / (sampling->parts_x * sampling->parts_y);
        run->dirs[i] = mat4_direction(&sampling->world_from_map, dir);
    }
    envfilter_read(sampling->envfilter, run->dirs, run->count, run->fluxes);
    for (int i = 0; i < run->count; i++) {
        run->fluxes[i] = rgb_scale(run->fluxes[i], solid_angles[i]);
    }
}

/* Three samples to a step of the grid keep their own spacing from showing. */
static Sampling plan_sampling(const EnvFilter *image, const FluxGrid *grid)
{
    const double finest_rad = 0.3 * flux_grid_step_rad(grid);
    const EnvFilterOptions options = envfilter_options(image);
    Envmap map = options.chain->levels[0];
    map.on_edges = map.on_edges && map.width > 1 && map.height > 1;
    const double wide = envmap_span(&map, map.width);
    const double tall = envmap_span(&map, envmap_face_height(&map));
    const bool is_cube = map.projection == ENVMAP_CUBE;
    const double parts_x = ceil((is_cube ? 2.0 : 2.0 * PI) / wide / finest_rad);
    const double parts_y = ceil((is_cube ? 2.0 : PI) / tall / finest_rad);
    const int columns = (int)(wide * parts_x);
    return (Sampling){.envfilter = image,
                      .map = map,
                      .world_from_map = options.world_from_map,
                      .parts_x = parts_x,
                      .parts_y = parts_y,
                      .columns = columns,
                      .rows = (int)(tall * parts_y),
                      .runs_in_row = (columns + BATCH - 1) / BATCH,
                      .height_rad = (is_cube ? 1.6 : PI) / (tall * parts_y)};
}

/* A texel is read as a tent. An odd number of samples to a texel, one of them at its centre, has a
 * variance less than the tent's by a sixth of their spacing squared, and others a twelfth more. */
double sky_flux_missing_variance(const EnvFilter *image, const FluxGrid *grid)
{
    const Sampling sampling = plan_sampling(image, grid);
    const bool has_centres = (int)sampling.parts_y % 2 == 1 && !sampling.map.on_edges;
    return sampling.height_rad * sampling.height_rad * (has_centres ? 1.0 / 6.0 : -1.0 / 12.0);
}

/* The mean radiance, from a spiral of evenly spread directions. */
static double typical_radiance(const EnvFilter *image)
{
    enum { SAMPLES = 4096 };
    double sum = 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        const double y = (2.0 * i + 1.0) / SAMPLES - 1.0, turn = i * PI * (3.0 - sqrt(5.0));
        const Vec3 dir = {sqrt(1.0 - y * y) * cos(turn), y, sqrt(1.0 - y * y) * sin(turn)};
        Rgb radiance;
        envfilter_read(image, &dir, 1, &radiance);
        sum += rgb_largest(radiance) / SAMPLES;
    }
    return sum;
}

/* Threads sample side by side and add in order, so that the sums' bits do not depend on the
 * threads. A sample counts as a spot if its flux is that of a patch of typical sky 2.5° across. */
FluxGrid *sky_flux_of_image(const EnvFilter *image, double tolerance)
{
    enum { RUNS_AT_ONCE = 16 };
    FluxGrid *grid = flux_grid_create(tolerance, 2e-3 * typical_radiance(image));
    if (!grid) {
        return NULL;
    }
    const Sampling sampling = plan_sampling(image, grid);
    const int total = sampling.runs_in_row * sampling.rows * envmap_faces(&sampling.map);
#pragma omp parallel for ordered schedule(dynamic)
    for (int first = 0; first < total; first += RUNS_AT_ONCE) {
        const int count = int_min(total - first, RUNS_AT_ONCE);
        Run runs[RUNS_AT_ONCE];
        for (int i = 0; i < count; i++) {
            sample_run(&sampling, first + i, &runs[i]);
        }
#pragma omp ordered
        for (const Run *run = runs; run < runs + count; run++) {
            flux_grid_add(grid, run->dirs, run->fluxes, run->count, sampling.height_rad);
        }
    }
    return grid;
}

/* A table's samples lie on one side of the sun and stand for both. */
static void add_both_sides(void *grid, const Vec3 *dirs, const Rgb *fluxes, int count)
{
    Rgb halves[BATCH];
    Vec3 mirrored[BATCH];
    for (int i = 0; i < count; i++) {
        halves[i] = rgb_scale(fluxes[i], 0.5);
        mirrored[i] = (Vec3){dirs[i].x, dirs[i].y, -dirs[i].z};
    }
    flux_grid_add(grid, dirs, halves, count, 0.0);
    flux_grid_add(grid, mirrored, halves, count, 0.0);
}

FluxGrid *sky_flux_of_view(const SkyViewTable *view, double tolerance)
{
    FluxGrid *grid = flux_grid_create(tolerance, INFINITY);
    if (grid) {
        sky_view_visit(view, flux_grid_step_rad(grid), add_both_sides, grid);
    }
    return grid;
}
