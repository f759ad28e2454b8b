#include "path/light_rays.h"

#include <stdlib.h>

enum { SUN };
/* Among more emitters than this, too few rays would come from the ones that matter. */
enum { MOST_EMITTERS = 2048 };

/* Light that the media do not dim on its way in cannot be followed to a collision in them. */
static bool flies(const PathScene *scene)
{
    return scene->media && media_def(scene->media)->dims_sun;
}

/* A square before a ball round the objects, wide enough for a sun's slanting rays to cover that. */
static void place_square(LightRays *rays, const PathScene *scene)
{
    const Box bounds = scene->lights->world->bounds;
    const Sun *sun = &scene->lights->sun;
    const double radius = 0.505 * vec3_length(vec3_sub(bounds.max, bounds.min));
    const double half = radius * (1.0 + 2.0 * tan(acos(1.0 - sun->versine)));
    vec3_frame(sun->direction, &rays->across, &rays->down);
    rays->corner = vec3_add_scaled(
        vec3_add_scaled(vec3_mix(bounds.min, bounds.max, 0.5), sun->direction, radius),
        vec3_add(rays->across, rays->down), -half);
    rays->side_m = 2.0 * half;
}

bool light_rays_open(LightRays *rays, const PathScene *scene, bool from_emitters, Error *error)
{
    const Lights *lights = scene->lights;
    const bool has_emitters = from_emitters && lights->emitter_count > 0 &&
                              lights->emitter_count <= MOST_EMITTERS &&
                              !lights->world->has_blending && (!scene->media || flies(scene));
    const size_t count = 1 + lights->lamp_count + (has_emitters ? 2 * lights->emitter_count : 0);
    *rays = (LightRays){.priors = memory_new(count, sizeof(double), error)};
    if (!rays->priors) {
        return false;
    }
    double lamps = 0.0;
    for (size_t i = 0; scene->tracer && i < lights->lamp_count; i++) {
        const Lamp *lamp = &lights->lamps[i];
        lamps += rays->priors[1 + i] =
            lamp->casts_shadow * rgb_largest(lamp->intensity) * (1.0 - lamp->cos_outer);
    }
    for (size_t i = 1 + lights->lamp_count; i < count; i++) {
        const Emitter *emitter = &lights->emitters[(i - 1 - lights->lamp_count) / 2];
        const LightBounds bounds = emitter_light_bounds(emitter);
        lamps += rays->priors[i] = 0.5 * bounds.intensity * bounds.is_flat;
    }
    if (scene->tracer && lights->world->part_count > 0 && scene->shades_media &&
        !rgb_is_zero(lights->sun.irradiance)) {
        place_square(rays, scene);
        rays->priors[SUN] = !(rays->side_m > 0.0) ? 0.0 : lamps > 0.0 ? lamps : 1.0;
    }
    rays->source_count = lamps + rays->priors[SUN] > 0.0 ? count : 0;
    return rays->source_count == 0 ||
           guide_learn(&rays->guide, rays->priors, count, NULL, 0, error);
}

void light_rays_release(LightRays *rays)
{
    free(rays->priors);
    guide_release(&rays->guide);
    *rays = (LightRays){0};
}

/* A lamp's sphere sends no rays to what is inside it, or to the edge of its cone. */
bool light_rays_are_complete(const LightRays *rays, const Lights *lights)
{
    bool is_complete = !lights->has_lamp_spheres && !lights->misses_emission &&
                       (rays->priors[SUN] > 0.0 || rgb_is_zero(lights->sun.irradiance));
    for (size_t i = 0; i < lights->lamp_count; i++) {
        is_complete &= lights->lamps[i].casts_shadow;
    }
    for (size_t i = 1 + lights->lamp_count; i <= lights->lamp_count + 2 * lights->emitter_count;
         i++) {
        is_complete &= i < rays->source_count && rays->priors[i] > 0.0;
    }
    return is_complete;
}

static Vec3 lamp_axis(const Lamp *lamp)
{
    return vec3_is_zero(lamp->axis) ? (Vec3){0.0, 1.0, 0.0} : lamp->axis;
}

/* NULL for the sun or a lamp. */
static const Emitter *emitter_of(const Lights *lights, uint32_t source)
{
    return source > lights->lamp_count ? &lights->emitters[(source - 1 - lights->lamp_count) / 2]
                                       : NULL;
}

/* Of twice its area in length. */
static Vec3 front_of(const Emitter *emitter)
{
    const Vec3 *at = emitter->corners;
    return vec3_cross(vec3_sub(at[1], at[0]), vec3_sub(at[2], at[0]));
}

uint32_t light_rays_source(const Lights *lights, size_t light, Vec3 dir)
{
    if (light < lights->lamp_count) {
        return 1 + (uint32_t)light;
    }
    const size_t emitter = light - lights->lamp_count;
    return (uint32_t)(1 + light + emitter) +
           (vec3_dot(front_of(&lights->emitters[emitter]), dir) > 0.0);
}

/* Rays leave as the cosine, so there are 1/(π·area) on a square metre across them and a steradian.
 */
static double emitter_density(const Emitter *emitter, Ray back, double pdf, GuidePoint *point)
{
    const Vec3 *at = emitter->corners;
    const Vec3 front = front_of(emitter),
               moment = vec3_cross(vec3_sub(at[0], back.origin), back.dir);
    const double scale = 1.0 / vec3_dot(front, back.dir);
    const double second = -vec3_dot(moment, vec3_sub(at[1], at[0])) * scale;
    const double both = second + vec3_dot(moment, vec3_sub(at[2], at[0])) * scale;
    point->u = both * both;
    point->v = second / both;
    return 2.0 / (PI * vec3_length(front) * pdf);
}

static double sun_density(const LightRays *rays, const Sun *sun, Ray back, GuidePoint *point)
{
    const double slant = vec3_dot(back.dir, sun->direction);
    const double distance = vec3_dot(vec3_sub(rays->corner, back.origin), sun->direction) / slant;
    const Vec3 start = vec3_sub(ray_at(back, distance), rays->corner);
    point->u = vec3_dot(start, rays->across) / rays->side_m;
    point->v = vec3_dot(start, rays->down) / rays->side_m;
    return distance > 0.0 ? 1.0 / (rays->side_m * rays->side_m * slant) : 0.0;
}

/* A sphere's rays start evenly over its outline, of area πr². */
static double lamp_density(const Lamp *lamp, Vec3 at, const LightSample *sample, GuidePoint *point)
{
    const Vec3 axis = lamp_axis(lamp), offset = vec3_sub(at, lamp->position);
    const double versine = 1.0 - lamp->cos_outer, squared = vec3_dot(offset, offset);
    const double radius_squared = lamp->radius_m * lamp->radius_m;
    Vec3 a, b;
    vec3_frame(axis, &a, &b);
    const double turn = atan2(-vec3_dot(sample->dir, b), -vec3_dot(sample->dir, a)) / (2.0 * PI);
    point->u = (1.0 + vec3_dot(sample->dir, axis)) / versine;
    point->v = turn < 0.0 ? turn + 1.0 : turn;
    return squared > radius_squared
               ? cone_pdf(versine) /
                     (isinf(sample->pdf) ? squared : PI * radius_squared * sample->pdf)
               : 0.0;
}

double light_rays_density(const LightRays *rays, const Lights *lights, Vec3 at,
                          const Incidence *incidence, GuidePoint *point)
{
    const uint32_t source = point->square = incidence->source;
    if (source >= rays->source_count || rays->priors[source] == 0.0) {
        return 0.0;
    }
    const Emitter *emitter = emitter_of(lights, source);
    const Ray back = {at, incidence->sample.dir};
    const double even =
        source == SUN ? sun_density(rays, &lights->sun, back, point)
        : emitter     ? emitter_density(emitter, back, incidence->sample.pdf, point)
                      : lamp_density(&lights->lamps[source - 1], at, &incidence->sample, point);
    return even > 0.0 && min2(point->u, point->v) >= 0.0 && max2(point->u, point->v) < 1.0
               ? even * guide_pdf(&rays->guide, source, point->u, point->v)
               : 0.0;
}

bool light_rays_reach(const PathScene *scene, const Vertex *vertex)
{
    return vertex->is_medium ? flies(scene) : vertex->is_caster;
}

Ray light_rays_emit(const LightRays *rays, const Lights *lights, GuidePoint point, double u,
                    double v)
{
    const Emitter *emitter = emitter_of(lights, point.square);
    if (emitter) {
        const Vec3 *at = emitter->corners;
        const double side = (point.square - 1 - lights->lamp_count) % 2 ? -1.0 : 1.0;
        const Vec3 normal = vec3_scale(vec3_normalize(front_of(emitter)), side);
        const Vec3 start = vec3_mix(at[0], vec3_mix(at[1], at[2], point.v), sqrt(point.u));
        const double size =
            vec3_largest(vec3_add(vec3_abs(start), vec3_abs(vec3_sub(at[1], at[0]))));
        return (Ray){vec3_add_scaled(start, normal, 1e-11 * size),
                     warp_about(normal, sqrt(1.0 - u), sqrt(u), v)};
    }
    if (point.square == SUN) {
        const Vec3 offset = vec3_add_scaled(vec3_scale(rays->across, point.u), rays->down, point.v);
        return (Ray){vec3_add_scaled(rays->corner, offset, rays->side_m),
                     vec3_scale(sun_sample(&lights->sun, u, v), -1.0)};
    }
    const Lamp *lamp = &lights->lamps[point.square - 1];
    const Vec3 dir = warp_to_cone(lamp_axis(lamp), 1.0 - lamp->cos_outer, point.u, point.v);
    /* A point lamp's rays skip what its shadow rays do, at a metre's distance. */
    return (Ray){lamp->radius_m > 0.0
                     ? vec3_add_scaled(lamp->position, warp_about(dir, sqrt(1.0 - u), sqrt(u), v),
                                       lamp->radius_m)
                     : vec3_add_scaled(lamp->position, dir, 1.0 - LAMP_SHADOW_REACH),
                 dir};
}

/* As for any emitter, what the ray back meets says whether its light arrives, and how much. */
static bool see_emitter(const PathScene *scene, uint32_t source, Ray back, const Hit *hit,
                        LightSample *sample)
{
    const Lights *lights = scene->lights;
    const Emitter *emitter = emitter_of(lights, source);
    if (!lights_find_emitter(lights, hit, &sample->light) ||
        &lights->emitters[sample->light - lights->lamp_count] != emitter) {
        return false;
    }
    sample->dir = back.dir;
    sample->distance_m = hit->distance;
    sample->pdf = emitter_pdf(emitter, back.origin, back.dir);
    sample->weight = rgb_scale(emission_of_hit(back, hit), 1.0 / sample->pdf);
    return sample->pdf > 0.0;
}

/* Sets the rest of an end whose place and source are known. `through` is what the way lets pass,
 * and `hit` is what the way back meets if the source is an emitter. */
static bool arrive(const LightRays *rays, const PathScene *scene, Ray back, const Hit *hit,
                   Rgb through, LightVertex *end)
{
    const Lights *lights = scene->lights;
    const uint32_t source = end->incidence.source;
    LightSample *sample = &end->incidence.sample;
    *sample =
        (LightSample){0, back.dir, 1.0, sun_pdf(&lights->sun), sun_weight(&lights->sun), INFINITY};
    if (source != SUN) {
        const Lamp *lamp = emitter_of(lights, source) ? NULL : &lights->lamps[source - 1];
        if (!(!lamp ? see_emitter(scene, source, back, hit, sample)
              : lamp->radius_m > 0.0
                  ? lights_evaluate_lamp(lights, source - 1, back, sample)
                  : lights_sample_lamp(lights, source - 1, back.origin, 0.0, 0.0, sample))) {
            return false;
        }
        Vertex vertex;
        light_vertex_face(end, scene, back.dir, &vertex);
        const Receiver receiver = vertex_receiver(&vertex);
        sample->chance = light_tree_chance(&lights->tree, &receiver, sample->light);
        through = rgb_scale(through, lamp && end->is_medium ? lamp->scattering : 1.0);
    }
    end->events = 1;
    end->per_lobe_pdf = !end->is_medium && sample->pdf > 0.0 ? 1.0 / sample->pdf : 0.0;
    end->density = light_rays_density(rays, lights, back.origin, &end->incidence, &end->place);
    end->power = rgb_scale(rgb_mul(sample->weight, through), 1.0 / end->density);
    return end->density > 0.0 && !rgb_is_zero(through);
}

/* What the media do to the sun's rays before they start. */
static Rgb sunlight_before(const PathScene *scene, Ray ray, const LightVertex *end, Random *stream)
{
    Rgb share = rgb_splat(1.0);
    if (scene->media && end->incidence.source == SUN) {
        const Ray back = {ray.origin, vec3_scale(ray.dir, -1.0)};
        media_estimate_sunlight(scene->media, &back, stream, 1, &share);
    }
    return share;
}

void light_rays_send(const LightRays *rays, const PathScene *scene,
                     const double (*numbers)[LIGHT_RAY_NUMBERS], Random *const *streams, int count,
                     LightVertex *const *ends)
{
    if (count <= 0) {
        return;
    }
    Ray sent[BATCH];
    for (int i = 0; i < count; i++) {
        const GuidePoint point =
            guide_sample(&rays->guide, numbers[i][2], numbers[i][0], numbers[i][1]);
        ends[i]->incidence.source = point.square;
        sent[i] = light_rays_emit(rays, scene->lights, point, numbers[i][4], numbers[i][5]);
    }
    Hit hits[BATCH];
    Surface surfaces[BATCH];
    path_scene_find(scene, CASTERS_ONLY, sent, streams, count, hits, surfaces);
    FlightDef defs[BATCH];
    Flight flights[BATCH];
    Random own[BATCH];
    for (int i = 0; i < count; i++) {
        own[i] = (Random){random_bits(streams[i])};
        defs[i] = (FlightDef){sent[i], hits[i].distance, rgb_splat(1.0), numbers[i][3],
                              isfinite(hits[i].distance)};
        flights[i].scatters = false;
        flights[i].weight = rgb_splat(1.0);
    }
    if (flies(scene)) {
        media_fly(scene->media, defs, own, count, flights);
    }
    Ray backs[BATCH];
    Random *back_streams[BATCH];
    int back_count = 0;
    backs[0] = sent[0];
    back_streams[0] = streams[0];
    for (int i = 0; i < count; i++) {
        LightVertex *end = ends[i];
        end->is_medium = flights[i].scatters;
        end->exists = hits[i].distance > 0.0 &&
                      (end->is_medium || (isfinite(hits[i].distance) && !surfaces[i].is_unlit));
        if (end->is_medium) {
            end->medium = flights[i].point;
            end->surface.origin = ray_at(sent[i], flights[i].distance_m);
        } else if (end->exists) {
            end->surface = surfaces[i];
            end->hit = hits[i];
        }
        if (end->exists && emitter_of(scene->lights, end->incidence.source)) {
            backs[back_count] = (Ray){end->surface.origin, vec3_scale(sent[i].dir, -1.0)};
            back_streams[back_count++] = streams[i];
        }
    }
    path_scene_intersect(scene, ALL_OBJECTS, backs, back_streams, back_count, hits);
    const Hit *hit = hits;
    for (int i = 0; i < count; i++) {
        LightVertex *end = ends[i];
        if (end->exists) {
            const Rgb through =
                rgb_mul(flights[i].weight, sunlight_before(scene, sent[i], end, &own[i]));
            end->exists =
                arrive(rays, scene, (Ray){end->surface.origin, vec3_scale(sent[i].dir, -1.0)}, hit,
                       through, end);
            hit += emitter_of(scene->lights, end->incidence.source) != NULL;
        }
    }
}

bool light_vertex_face(const LightVertex *end, const PathScene *scene, Vec3 view, Vertex *vertex)
{
    if (end->is_medium) {
        vertex_in_medium(vertex, &end->medium, end->surface.origin, view);
        return true;
    }
    vertex_on_surface(vertex, scene->shading, &end->surface, view, BSDF_ALL);
    return vec3_dot(view, end->surface.face_normal) > 0.0;
}
