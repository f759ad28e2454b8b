#include "light/lights.h"

#include <stdlib.h>
#include <string.h>

/* Parts are sampled until they have this many triangles in all. Rays still find the rest. */
enum { MOST_TRIANGLES = 1 << 21 };

typedef struct {
    Lights *lights;
    size_t capacity;
    Error *error;
} Collector;

static bool add_emitter(Collector *collector, uint32_t cell, Emitter emitter)
{
    Lights *lights = collector->lights;
    if (!(emitter_light_bounds(&emitter).intensity > 0.0)) {
        lights->misses_emission |= emitter.radiance == 0.0;
        return true;
    }
    if (!memory_reserve(&lights->emitters, &collector->capacity, lights->emitter_count + 1,
                        sizeof emitter, collector->error)) {
        return false;
    }
    lights->cell_lights[cell] = (uint32_t)(lights->lamp_count + lights->emitter_count);
    lights->emitters[lights->emitter_count++] = emitter;
    return true;
}

static bool add_cell(Collector *collector, const Part *part, size_t triangle, uint32_t index,
                     CellShape shape)
{
    const EmissionCell cell = collector->lights->cells.items[index];
    if (!cell.children) {
        Emitter emitter = {.part = part, .radiance = cell.radiance};
        emission_cell_corners(part, triangle, shape, emitter.corners);
        return add_emitter(collector, index, emitter);
    }
    bool ok = true;
    for (int k = 0; ok && k < 4; k++) {
        ok = add_cell(collector, part, triangle, cell.children + k, emission_child_shape(shape, k));
    }
    return ok;
}

/* No point of the sphere is further from its centre than the root of the largest row sum of MᵀM. */
static Emitter sphere_emitter(const Part *part)
{
    const Mat4 *matrix = &part->world_from_piece;
    double squared = 0.0;
    for (int i = 0; i < 3; i++) {
        double sum = 0.0;
        for (int k = 0; k < 3; k++) {
            sum += fabs(vec3_dot(mat4_column(matrix, i), mat4_column(matrix, k)));
        }
        squared = max2(squared, sum);
    }
    return (Emitter){part, {mat4_column(matrix, 3)}, sqrt(squared), emission_of_part(part)};
}

static bool split_parts(Lights *lights, Error *error)
{
    const World *world = lights->world;
    EmissionCells *cells = &lights->cells;
    size_t triangles = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < world->part_count; i++) {
        const Part *part = &world->parts[i];
        const Mesh *mesh = part->piece->mesh;
        lights->first_cells[i] = UINT32_MAX;
        if (emission_of_part(part) == 0.0) {
            continue;
        }
        if (mesh && triangles + mesh->triangle_count > MOST_TRIANGLES) {
            lights->misses_emission = true;
            continue;
        }
        lights->first_cells[i] = (uint32_t)cells->count;
        if (mesh) {
            triangles += mesh->triangle_count;
            ok = emission_split(part, cells, error);
        } else if ((ok = memory_reserve(&cells->items, &cells->capacity, cells->count + 1,
                                        sizeof(EmissionCell), error))) {
            cells->items[cells->count++] = (EmissionCell){0};
        }
    }
    return ok;
}

static bool find_emitters(Lights *lights, Error *error)
{
    const World *world = lights->world;
    lights->first_cells = memory_new(world->part_count, sizeof(uint32_t), error);
    if (!lights->first_cells || !split_parts(lights, error)) {
        return false;
    }
    lights->cell_lights = memory_new(lights->cells.count, sizeof(uint32_t), error);
    if (!lights->cell_lights) {
        return false;
    }
    memset(lights->cell_lights, 0xff, lights->cells.count * sizeof(uint32_t));
    Collector collector = {lights, 0, error};
    bool ok = true;
    for (size_t i = 0; ok && i < world->part_count; i++) {
        const Part *part = &world->parts[i];
        const Mesh *mesh = part->piece->mesh;
        const uint32_t first = lights->first_cells[i];
        if (first == UINT32_MAX) {
            continue;
        }
        ok = mesh || add_emitter(&collector, first, sphere_emitter(part));
        for (uint32_t k = 0; ok && mesh && k < mesh->triangle_count; k++) {
            ok = add_cell(&collector, part, k, first + k, WHOLE_TRIANGLE);
        }
    }
    return ok;
}

static bool build_tree(Lights *lights, Error *error)
{
    const size_t count = lights->lamp_count + lights->emitter_count;
    LightBounds *bounds = memory_new(count, sizeof *bounds, error);
    for (size_t i = 0; bounds && i < lights->lamp_count; i++) {
        const Lamp *lamp = &lights->lamps[i];
        bounds[i] = (LightBounds){.centre = lamp->position,
                                  .radius_m = lamp->radius_m,
                                  .intensity = rgb_largest(lamp->intensity),
                                  .reach_m = 1.0 / sqrt(lamp->per_range_squared),
                                  .axis = lamp->axis,
                                  .cos_spread = lamp->cos_outer};
    }
    for (size_t i = 0; bounds && i < lights->emitter_count; i++) {
        bounds[lights->lamp_count + i] = emitter_light_bounds(&lights->emitters[i]);
    }
    const bool ok = bounds && light_tree_build(&lights->tree, bounds, count, error);
    free(bounds);
    return ok;
}

static bool fill(Lights *lights, const LightsDef *def, Error *error)
{
    Rgb radiance;
    const bool is_constant = envfilter_is_constant(def->sky, &radiance);
    if (!is_constant && !envfilter_prepare(def->sky, error)) {
        return false;
    }
    *lights = (Lights){.sun = sun_make(def->sun),
                       .sky = def->sky,
                       .has_sky = !is_constant || !rgb_is_zero(radiance),
                       .has_sky_spots = !is_constant && envfilter_has_spots(def->sky),
                       .lamps = memory_new((size_t)def->lamps.count, sizeof(Lamp), error),
                       .lamp_count = (size_t)def->lamps.count,
                       .world = def->world};
    for (size_t i = 0; lights->lamps && i < lights->lamp_count; i++) {
        lights->lamps[i] = lamp_make((const LightKeys *)def->lamps.items + i);
        lights->has_lamp_spheres |= lights->lamps[i].radius_m > 0.0;
    }
    return lights->lamps && find_emitters(lights, error) && build_tree(lights, error);
}

Lights *lights_create(const LightsDef *def, Error *error)
{
    Lights *lights = memory_new(1, sizeof *lights, error);
    if (lights && !fill(lights, def, error)) {
        lights_destroy(lights);
        return NULL;
    }
    return lights;
}

void lights_destroy(Lights *lights)
{
    if (lights) {
        light_tree_release(&lights->tree);
        free(lights->lamps);
        free(lights->emitters);
        free(lights->first_cells);
        free(lights->cells.items);
        free(lights->cell_lights);
        free(lights);
    }
}

/* Aims at the centre. `versine` receives the size of the cone that the lamp fills. */
static LightSample view_lamp(const Lamp *lamp, size_t index, Vec3 point, double *versine)
{
    const LampView view = lamp_view(lamp, point);
    LightSample sample = {
        index, view.dir, 1.0, INFINITY, rgb_scale(lamp->intensity, view.share), view.distance_m};
    const double sine = lamp->radius_m / view.distance_m;
    *versine = cone_versine(sine * sine);
    if (*versine > 0.0) {
        sample.pdf = cone_pdf(*versine);
        sample.weight = rgb_scale(sample.weight, 2.0 * *versine / min2(sine * sine, 1.0));
        sample.dir = *versine < 2.0 ? sample.dir : (Vec3){0.0, 0.0, 1.0};
    }
    return sample;
}

static double distance_to_sphere(const Lamp *lamp, Ray ray)
{
    double enter, leave;
    ray_sphere(ray, lamp->position, lamp->radius_m, &enter, &leave);
    return enter > 0.0 ? enter : leave;
}

bool lights_sample_lamp(const Lights *lights, size_t lamp, Vec3 point, double u, double v,
                        LightSample *sample)
{
    double versine;
    *sample = view_lamp(&lights->lamps[lamp], lamp, point, &versine);
    if (versine > 0.0) {
        sample->dir = warp_to_cone(sample->dir, versine, u, v);
        sample->distance_m = distance_to_sphere(&lights->lamps[lamp], (Ray){point, sample->dir});
    }
    return !rgb_is_zero(sample->weight);
}

bool lights_evaluate_lamp(const Lights *lights, size_t lamp, Ray ray, LightSample *sample)
{
    double versine;
    *sample = view_lamp(&lights->lamps[lamp], lamp, ray.origin, &versine);
    if (!(versine > 0.0) || !cone_holds(sample->dir, versine, ray.dir)) {
        return false;
    }
    sample->dir = ray.dir;
    sample->distance_m = distance_to_sphere(&lights->lamps[lamp], ray);
    return !rgb_is_zero(sample->weight);
}

bool lights_sample(const Lights *lights, const Receiver *receiver, double choice, double u,
                   double v, LightSample *sample)
{
    size_t light;
    const double chance = light_tree_sample(&lights->tree, receiver, choice, &light);
    if (!(chance > 0.0)) {
        return false;
    }
    if (light < lights->lamp_count) {
        const bool is_lit = lights_sample_lamp(lights, light, receiver->point, u, v, sample);
        sample->chance = chance;
        return is_lit;
    }
    const Emitter *emitter = &lights->emitters[light - lights->lamp_count];
    sample->light = light;
    sample->chance = chance;
    sample->pdf = emitter_sample(emitter, receiver->point, u, v, &sample->dir);
    sample->weight = rgb_splat(emitter->radiance / sample->pdf);
    sample->distance_m = INFINITY;
    return sample->pdf > 0.0;
}

bool lights_find_emitter(const Lights *lights, const Hit *hit, size_t *light)
{
    const uint32_t first =
        hit->part ? lights->first_cells[hit->part - lights->world->parts] : UINT32_MAX;
    if (first == UINT32_MAX) {
        return false;
    }
    uint32_t cell = first + hit->triangle;
    for (Uv at = {hit->u, hit->v}; lights->cells.items[cell].children;) {
        cell = lights->cells.items[cell].children + (uint32_t)emission_find_child(&at);
    }
    *light = lights->cell_lights[cell];
    return *light != UINT32_MAX;
}

double lights_emitter_pdf(const Lights *lights, const Receiver *receiver, Vec3 dir, const Hit *hit)
{
    size_t light;
    return lights_find_emitter(lights, hit, &light)
               ? light_tree_chance(&lights->tree, receiver, light) *
                     emitter_pdf(&lights->emitters[light - lights->lamp_count], receiver->point,
                                 dir)
               : 0.0;
}

void lights_sky_pdfs(const Lights *lights, const Vec3 *dirs, int count, double *pdfs)
{
    if (lights->has_sky_spots) {
        envfilter_spot_densities(lights->sky, dirs, count, pdfs);
    } else {
        memset(pdfs, 0, (size_t)count * sizeof *pdfs);
    }
}
