#include "render/sky_means.h"

#include "base/simd.h"

#include <stdlib.h>

/* The solid angle of a unit square of texels at a direction in the map's own axes. */
static double texel_solid_angle(const Envmap *map, Vec3 dir)
{
    const double across = envmap_span(map, map->width);
    if (map->projection == ENVMAP_CUBE) {
        const double major = vec3_largest(vec3_abs(dir));
        return 4.0 * major * major * major / (across * across);
    }
    return 2.0 * PI * PI * hypot(dir.x, dir.z) / (across * envmap_span(map, map->height));
}

/* The sky's image, cut into samples no wider than a grid needs. */
typedef struct {
    const Field *field;
    Envmap map;
    Mat4 world_from_map;
    double parts_x, parts_y; /* of a texel */
    int columns, rows;       /* on a face */
    int runs_in_row;
} Sampling;

/* Neighbouring samples of one row. */
typedef struct {
    int count;
    Vec3 dirs[BATCH], fluxes[BATCH];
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
    field_read(sampling->field, run->dirs, run->count, run->fluxes);
    for (int i = 0; i < run->count; i++) {
        run->fluxes[i] = vec3_scale(run->fluxes[i], solid_angles[i]);
    }
}

static Sampling plan_sampling(const Stage *stage, double finest_rad)
{
    Envmap map = stage->scene->sky.levels[0];
    map.on_edges = map.on_edges && map.width > 1 && map.height > 1;
    const double wide = envmap_span(&map, map.width);
    const double tall = envmap_span(&map, envmap_face_height(&map));
    const bool is_cube = map.projection == ENVMAP_CUBE;
    const double parts_x = ceil((is_cube ? 2.0 : 2.0 * PI) / wide / finest_rad);
    const double parts_y = ceil((is_cube ? 2.0 : PI) / tall / finest_rad);
    const int columns = (int)(wide * parts_x);
    return (Sampling){.field = stage->sky,
                      .map = map,
                      .world_from_map = scene_world_from_sky(stage->scene),
                      .parts_x = parts_x,
                      .parts_y = parts_y,
                      .columns = columns,
                      .rows = (int)(tall * parts_y),
                      .runs_in_row = (columns + BATCH - 1) / BATCH};
}

/* All threads sample, and one adds in order, so that the sums' bits do not depend on the threads.
 */
FluxGrid *sky_means_gather_image(const OpenSky *sky, Vec3 typical, Error *error)
{
    enum { RUNS_AT_ONCE = 128 };
    FluxGrid *grid = flux_grid_create(sky->up, sky->tolerance, 2e-3 * vec3_largest(typical), error);
    Run *runs = grid ? memory_new(RUNS_AT_ONCE, sizeof *runs, error) : NULL;
    if (!runs) {
        free(grid);
        return NULL;
    }
    const Sampling sampling = plan_sampling(sky->stage, 0.3 * flux_grid_step_rad(grid));
    const double height_rad = (sampling.map.projection == ENVMAP_CUBE ? 1.6 : PI) / sampling.rows;
    const int total = sampling.runs_in_row * sampling.rows * envmap_faces(&sampling.map);
    for (int first = 0; first < total; first += RUNS_AT_ONCE) {
        const int count = int_min(total - first, RUNS_AT_ONCE);
#pragma omp parallel for
        for (int i = 0; i < count; i++) {
            sample_run(&sampling, first + i, &runs[i]);
        }
        for (const Run *run = runs; run < runs + count; run++) {
            flux_grid_add(grid, run->dirs, run->fluxes, run->count, height_rad);
        }
    }
    free(runs);
    return grid;
}

typedef struct {
    const OpenSky *sky;
    const Panorama *panorama;
    Vec3 eye;
    bool adds_color;
    FluxGrid *grid;
} Filling;

static void dim_image(const void *context, const double *angles, int count, Vec3 *shares)
{
    const Filling *filling = context;
    Ray rays[BATCH];
    for (int i = 0; i < count; i++) {
        const Vec3 level = vec3_scale(panorama_sunward(filling->panorama), sin(angles[i]));
        rays[i] = (Ray){filling->eye, vec3_add_scaled(level, filling->sky->up, cos(angles[i]))};
        shares[i] = vec3_splat(0.0);
    }
    open_sky_add_backdrop(filling->sky, rays, count, &(Vec3){1.0, 1.0, 1.0}, shares);
}

/* The directions lie on one ring, on one side of the sun. */
static void add_ring(void *context, const Vec3 *dirs, const double *solid_angles, int count)
{
    const Filling *filling = context;
    Vec3 backdrop = vec3_splat(0.0);
    if (filling->adds_color) {
        open_sky_add_backdrop(filling->sky, &(Ray){filling->eye, dirs[0]}, 1, NULL, &backdrop);
    }
    const Vec3 across = vec3_cross(filling->sky->up, panorama_sunward(filling->panorama));
    Vec3 fluxes[BATCH];
    Vec3 mirrored[BATCH];
    panorama_read(filling->panorama, dirs, count, fluxes);
    for (int i = 0; i < count; i++) {
        fluxes[i] = vec3_scale(vec3_add(fluxes[i], backdrop), 0.5 * solid_angles[i]);
        mirrored[i] = vec3_add_scaled(dirs[i], across, -2.0 * vec3_dot(dirs[i], across));
    }
    flux_grid_add(filling->grid, dirs, fluxes, count, 0.0);
    flux_grid_add(filling->grid, mirrored, fluxes, count, 0.0);
}

bool sky_means_build(SkyMeans *means, const OpenSky *sky, const FluxGrid *image,
                     const Panorama *panorama, Vec3 eye, double tolerance, Error *error)
{
    means->grid = flux_grid_create(sky->up, sky->tolerance, INFINITY, error);
    if (!means->grid) {
        return false;
    }
    Filling filling = {sky, panorama, eye, image == NULL, means->grid};
    if (image) {
        flux_grid_copy(means->grid, image, dim_image, &filling);
    }
    panorama_visit(panorama, flux_grid_step_rad(means->grid), add_ring, &filling);
    flux_grid_finish(means->grid);
    means->relative_error = panorama_cosine_error(panorama) + flux_grid_error(means->grid);
    const double typical = vec3_largest(flux_grid_mean_of_rings(means->grid, sky->up));
    means->atlas = atlas_create(&(AtlasOptions){
        .faces = 6,
        .first_depth = 1,
        .last_depth = 6,
        .tolerance = max2(tolerance - means->relative_error, 0.5 * means->relative_error),
        .floor = min2(ESTIMATE_FLOOR, 0.01 * typical) + 1e-30,
    });
    return means->atlas || error_set(error, "out of memory for the sky's light");
}

void sky_means_release(SkyMeans *means)
{
    free(means->grid);
    atlas_destroy(means->atlas);
}

static bool mean_at(void *context, AtlasPoint point, Estimate *mean)
{
    const Vec3 dir = envmap_cube_direction(point.face, 2.0 * point.u - 1.0, 2.0 * point.v - 1.0);
    *mean = (Estimate){.value = flux_grid_mean_of_rings(context, vec3_normalize(dir))};
    return true;
}

bool sky_means_read(const SkyMeans *means, Vec3 dir, Estimate *mean)
{
    double s;
    double t;
    const int face = envmap_cube_face(dir, &s, &t);
    const AtlasPoint point = {face, 0.5 + 0.5 * s, 0.5 + 0.5 * t};
    const AtlasResult result =
        atlas_read(means->atlas, (AtlasFunction){mean_at, means->grid}, point, mean);
    if (result == ATLAS_TOO_ROUGH) {
        mean_at(means->grid, point, mean);
    }
    mean->value = vec3_add(mean->value, flux_grid_mean_of_spots(means->grid, dir));
    mean->error = vec3_add_scaled(mean->error, vec3_abs(mean->value), means->relative_error);
    return result != ATLAS_FAILED;
}
