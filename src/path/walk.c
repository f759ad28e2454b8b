/* A path estimates the radiance L along its ray from the transport equation,
 *
 *   L = T·(Le + ∫ f·cos·L dω) + ∫ T·∫ σs·p·L dω dt
 *
 * by drawing one distance and one direction at each step. All the paths of a wave take a step
 * together: their rays are traced, they fly through the media, and each turns at its vertex. A new
 * path takes the place of each one that ends. */
#include "medium/turns.h"
#include "numeric/sobol.h"
#include "path/wave.h"

#include <string.h>

/* Roulette starts at this share of the throughput that a path has at its root: on a surface, and
 * in the media, where a flight's own weight makes up for most of what would have been lost. */
#define WEAK 0.9
#define WEAK_IN_MEDIA 0.4
/* Media with a sharper forward peak than this get branches, with this chance at each vertex. */
#define BRANCH_LEAST_G 0.8
#define BRANCH_CHANCE 0.125
/* In a grid the chance is this on the sunlit side, and falls to 0 at this optical depth. */
#define SUNLIT_BRANCH_CHANCE 0.5
#define DEEPEST_BRANCH 10.0

/* Where nothing absorbs, a path may wander for ever. It is given up after this many events. */
enum { MOST_REFLECTIONS = 4096, MOST_SCATTERINGS = 100000 };

_Static_assert((int)WAVE_LANES <= (int)MOST_TURNS_AT_ONCE, "a wave turns at once");

typedef struct {
    Wave wave;
    double branch_g;     /* 0 for no branches */
    bool turns_together; /* its vertices in the media go to scatter_together() */
    double guidance;     /* of a path's first such turn */
    Path paths[WAVE_LANES];
    uint32_t keys[WAVE_LANES], reversed_indices[WAVE_LANES]; /* of their Sobol points */
    double draws[DRAW_COUNT][WAVE_LANES];
    double sun_depths[WAVE_LANES]; /* of their vertices, as media_guess_sun_depths() gives them */
    Vertex root_vertex;            /* with all its lobes, if the root is on a surface */
    int draw_count;
    int width; /* no lane from here on has been used */
    int live[WAVE_LANES], live_count;
    int idle[WAVE_LANES], idle_count;
} Walker;

void wave_begin(Wave *wave, const WalkDef *def, const PathRoot *root, PathTally *tally)
{
    wave->def = *def;
    wave->root = root;
    wave->tally = tally;
    wave->is_exact = false;
    for (int kind = 0; kind < SHADOW_KINDS; kind++) {
        wave->queues[kind].count = 0;
    }
}

SIMD_CLONES static void draw(Walker *walker)
{
    const int width = (walker->width + 7) / 8 * 8;
    for (int pair = 0; pair < walker->draw_count; pair += 2) {
#pragma omp simd
        for (int i = 0; i < width; i++) {
            walker->keys[i] += 0x9e3779b9U;
            sobol_point(walker->reversed_indices[i], walker->keys[i], &walker->draws[pair][i],
                        &walker->draws[pair + 1][i]);
        }
    }
}

static int take_lane(Walker *walker)
{
    const int lane = walker->idle[--walker->idle_count];
    walker->width = int_max(walker->width, lane + 1);
    return lane;
}

/* A new direction, with the path's throughput along it. */
typedef struct {
    Vec3 dir;
    double pdf; /* infinite for a mirror's */
    Rgb weight;
    bool is_straight; /* through a pane */
    double worth;     /* how many times its weight it counts for at roulette */
} Turn;

static bool turn_towards(const Wave *wave, const Event *event, Vec3 dir, Turn *turn)
{
    turn->dir = dir;
    turn->is_straight = false;
    const Rgb value = event_evaluate(wave, event, dir, &turn->pdf);
    turn->weight = rgb_scale(rgb_mul(event->path->throughput, value), 1.0 / turn->pdf);
    return turn->pdf > 0.0;
}

static Vec3 at_cosine(Vec3 axis, double cosine, double turn)
{
    cosine = clamp(cosine, -1.0, 1.0);
    return warp_about(axis, cosine, sqrt(1.0 - cosine * cosine), turn);
}

static bool draw_turn(const Wave *wave, const Event *event, Turn *turn)
{
    const Vertex *vertex = event->vertex;
    const Rgb throughput = event->path->throughput;
    const double u = event->draws[DRAW_TURN_U], v = event->draws[DRAW_TURN_V];
    if (vertex->is_medium) {
        const double cosine = medium_sample(&vertex->medium, throughput, u);
        return turn_towards(wave, event, at_cosine(vertex->view, -cosine, v), turn);
    }
    BsdfSample sample;
    if (!bsdf_sample(&vertex->bsdf, event->draws[DRAW_LOBE], u, v, &sample) ||
        (!vertex->transmits && vec3_dot(sample.dir, vertex->normal) <= 0.0)) {
        return false;
    }
    if (event->branch_chance > 0.0 && !sample.is_delta) {
        return turn_towards(wave, event, sample.dir, turn);
    }
    *turn = (Turn){sample.dir, sample.is_delta ? INFINITY : sample.pdf,
                   rgb_mul(throughput, sample.weight),
                   sample.is_delta && sample.lobe == BSDF_TRANSMISSION && sample.eta == 1.0, 1.0};
    return true;
}

/* Under a forward peak, a path that heads for the sun gains far more than its throughput says.
 * `sunward` is the branches' lobe along it. */
static double sunward_worth(double sunward)
{
    return max2(4.0 * PI * sunward, 1.0);
}

static double worth_along(const Walker *walker, Vec3 dir)
{
    const double cosine = vec3_dot(dir, walker->wave.def.scene->lights->sun.direction);
    return walker->branch_g > 0.0 ? sunward_worth(henyey_greenstein(walker->branch_g, cosine))
                                  : 1.0;
}

/* Sends `path`, which is the event's or a copy of it, on from the event. False if it ends there. */
static inline bool leave(Walker *walker, const Event *event, const Turn *turn, double fate,
                         Path *path)
{
    Wave *wave = &walker->wave;
    const double survival = min2(rgb_largest(turn->weight) * turn->worth / path->weak, 1.0);
    if (!(fate < survival)) {
        return false;
    }
    if (path->events == 1 && wave->root->wants_parts) {
        direct_find_shares(wave, event->vertex, turn->dir, path->shares);
        path->shares[0] = isinf(turn->pdf) ? rgb_splat(1.0) : path->shares[0];
    }
    if (path->scatterings >= MOST_SCATTERINGS ||
        path->events - path->scatterings >= MOST_REFLECTIONS) {
        wave->tally->lost = rgb_add(wave->tally->lost, turn->weight);
        return false;
    }
    path->odds = path->is_joined ? direct_odds(wave, event, turn->dir) : INFINITY;
    if (isfinite(path->odds)) {
        const bool is_own = event->branch_chance == 0.0 && !event->vertex->is_medium;
        path->lobe_pdf = is_own ? turn->pdf : direct_lobe_pdf(event->vertex, turn->dir);
    }
    path->is_joined = wave->def.light_rays && direct_joins(wave, event) && isfinite(turn->pdf);
    path->was_lit_by_lamps =
        path->lamp_set && isfinite(turn->pdf) && vec3_dot(turn->dir, event->vertex->normal) > 0.0;
    path->mirrored_m = isfinite(turn->pdf) ? 0.0 : path->mirrored_m;
    path->from = vertex_receiver(event->vertex);
    path->ray = vertex_ray(event->vertex, turn->dir);
    path->absorption_per_m = vertex_absorption(event->vertex, turn->dir, path->absorption_per_m);
    path->seeks_sources = !(path->events == 1 && event->vertex->is_medium);
    path->has_cast_shadow_rays |=
        isfinite(turn->pdf) && !vertex_leads_inside(event->vertex, turn->dir);
    path->pdf = turn->pdf;
    path->throughput = rgb_scale(turn->weight, 1.0 / survival);
    return true;
}

/* Sends a copy of the event's path along a turn, in an idle lane. */
static void send_copy(Walker *walker, const Event *event, const Turn *turn)
{
    const int lane = take_lane(walker);
    Path *copy = &walker->paths[lane];
    memcpy(copy, event->path,
           walker->wave.def.light_rays ? sizeof *copy : offsetof(Path, light_end));
    copy->stream.state = random_bits(&event->path->stream);
    walker->keys[lane] = (uint32_t)random_bits(&copy->stream);
    if (leave(walker, event, turn, random_unit(&copy->stream), copy)) {
        walker->live[walker->live_count++] = lane;
    } else {
        walker->idle[walker->idle_count++] = lane;
    }
}

/* `taken` of the idle lanes are spoken for. */
static double branch_chance(const Walker *walker, int lane, int taken)
{
    if (walker->branch_g == 0.0 || walker->idle_count <= taken) {
        return 0.0;
    }
    const double depth = walker->sun_depths[lane];
    return depth < 0.0 ? BRANCH_CHANCE
                       : SUNLIT_BRANCH_CHANCE * saturate(1.0 - depth / DEEPEST_BRANCH);
}

/* Sunlight is found by shadow rays, which gain a thousandfold at a vertex whose path already heads
 * for the sun. So that this is no rare luck, further paths are aimed there. They share with the
 * path's own turn by the balance heuristic, which can only lower its weight. */
static void branch(Walker *walker, const Event *event, double u)
{
    Wave *wave = &walker->wave;
    const Vec3 dir =
        at_cosine(wave->def.scene->lights->sun.direction,
                  henyey_greenstein_sample(event->branch_g, u), event->draws[DRAW_LIGHT_V]);
    Turn turn;
    if (!turn_towards(wave, event, dir, &turn)) {
        return;
    }
    direct_meet(wave, event, dir, turn.pdf, turn.weight);
    turn.worth = worth_along(walker, dir);
    send_copy(walker, event, &turn);
}

/* False if the path ends at this vertex. */
static bool visit(Walker *walker, int lane, const Vertex *vertex, double distance_m)
{
    Wave *wave = &walker->wave;
    Path *path = &walker->paths[lane];
    Event event = {.path = path, .vertex = vertex, .distance_m = distance_m};
    for (int k = 0; k < walker->draw_count; k++) {
        event.draws[k] = walker->draws[k][lane];
    }
    path->events++;
    path->scatterings += vertex->is_medium;
    path->mirrored_m += path->mirrored_m >= 0.0 ? distance_m : 0.0;
    if (vertex_has_density(vertex)) {
        event.branch_g = walker->branch_g;
        event.branch_chance = branch_chance(walker, lane, 0);
        direct_sample(wave, &event);
    }
    if (event.draws[DRAW_LIGHT_U] < event.branch_chance) {
        branch(walker, &event, event.draws[DRAW_LIGHT_U] / event.branch_chance);
    }
    Turn turn;
    if (!draw_turn(wave, &event, &turn)) {
        return false;
    }
    if (!(turn.is_straight && path->seeks_sources)) {
        direct_meet(wave, &event, turn.dir, turn.pdf, turn.weight);
    }
    turn.worth = worth_along(walker, turn.dir);
    return leave(walker, &event, &turn, event.draws[DRAW_FATE], path);
}

/* A veil covers specular reflections only, so a path that may still be one picks its lobe first. */
static int lobes_under_veil(Path *path, const Surface *surface)
{
    const double chance = min2(vertex_specular_share(surface), 0.9);
    const bool is_mirror = vertex_diffuse_bound(surface) == 0.0 && !surface->is_extended &&
                           surface->roughness < FACETS_LEAST_ROUGHNESS;
    path->is_veiled = is_mirror || random_unit(&path->stream) < chance;
    path->throughput = rgb_scale(path->throughput,
                                 is_mirror ? 1.0 : 1.0 / (path->is_veiled ? chance : 1.0 - chance));
    return path->is_veiled ? BSDF_ALL & ~BSDF_DIFFUSE : BSDF_DIFFUSE;
}

/* Virtual lamps have brought the vertex before a share w of what this surface's diffuse lobes
 * reflect. What is left is 1 − w of all its lobes, and w of the others, which plays roulette. */
static int lobes_beside_lamps(Walker *walker, int lane, const Surface *surface, double distance_m)
{
    Path *path = &walker->paths[lane];
    if (!path->was_lit_by_lamps) {
        return BSDF_ALL;
    }
    const double share = virtual_lamps_share(walker->wave.def.virtual_lamps, path->pdf,
                                             -vec3_dot(path->ray.dir, surface->face_normal),
                                             distance_m * distance_m);
    const double drawn = walker->draws[DRAW_REST][lane];
    if (drawn >= share) {
        return BSDF_ALL;
    }
    const double chance = vertex_specular_share(surface);
    if (drawn >= share * chance) {
        return 0;
    }
    path->throughput = rgb_scale(path->throughput, 1.0 / chance);
    return BSDF_ALL & ~BSDF_DIFFUSE;
}

static bool visit_surface(Walker *walker, int lane, const Surface *surface, double distance_m)
{
    Path *path = &walker->paths[lane];
    const int lobes = path->is_veiled ? lobes_under_veil(path, surface)
                                      : lobes_beside_lamps(walker, lane, surface, distance_m);
    if (!lobes) {
        return false;
    }
    if (path->events == 0 && lobes == BSDF_ALL) {
        return visit(walker, lane, &walker->root_vertex, distance_m);
    }
    Vertex vertex;
    vertex_on_surface(&vertex, walker->wave.def.scene->shading, surface,
                      vec3_scale(path->ray.dir, -1.0), lobes);
    return visit(walker, lane, &vertex, distance_m);
}

/* The paths of one step, with where their rays end. */
typedef struct {
    int count;
    int first_new; /* those from here on have just started, along the root's ray */
    int lanes[WAVE_LANES];
    Ray rays[WAVE_LANES];
    Hit hits[WAVE_LANES];
    Surface surfaces[WAVE_LANES];
    Flight flights[WAVE_LANES];
} Stride;

static void send_light_rays(Walker *walker, const Stride *stride)
{
    double numbers[WAVE][LIGHT_RAY_NUMBERS];
    Random *streams[WAVE];
    LightVertex *ends[WAVE], *bounced[WAVE];
    const int count = stride->count - stride->first_new;
    for (int i = 0; i < count; i++) {
        const int lane = stride->lanes[stride->first_new + i];
        for (int k = 0; k < LIGHT_RAY_NUMBERS; k += 2) {
            sobol_point(walker->reversed_indices[lane], ~walker->keys[lane] + (uint32_t)k,
                        &numbers[i][k], &numbers[i][k + 1]);
        }
        streams[i] = &walker->paths[lane].stream;
        ends[i] = &walker->paths[lane].light_end;
        bounced[i] = &walker->paths[lane].bounced_end;
        bounced[i]->exists = false;
    }
    if (count > 0) {
        light_rays_send(walker->wave.def.light_rays, walker->wave.def.scene,
                        (const double(*)[LIGHT_RAY_NUMBERS])numbers, streams, count, ends);
    }
    if (count > 0 && walker->wave.def.light_rays->bounce) {
        light_bounces_follow(walker->wave.def.scene, ends, streams, count, bounced);
    }
}

static void start_paths(Walker *walker, uint32_t wanted, Stride *stride)
{
    const PathRoot *root = walker->wave.root;
    PathTally *tally = walker->wave.tally;
    stride->count = stride->first_new = walker->live_count;
    memcpy(stride->lanes, walker->live, sizeof walker->live);
    walker->live_count = 0;
    const VirtualLamps *lamps = walker->wave.def.virtual_lamps;
    const Rgb start = root_throughput(root);
    for (; stride->count < WAVE && tally->count < wanted; tally->count++) {
        const int lane = stride->lanes[stride->count++] = take_lane(walker);
        Path *path = &walker->paths[lane];
        path->ray = root->ray;
        path->throughput = start;
        path->weak = root->surface
                         ? WEAK * rgb_largest(rgb_mul(start, vertex_albedo_bound(root->surface)))
                         : 0.0;
        path->events = path->scatterings = 0;
        path->replicate = (int)(tally->count % REPLICATES);
        path->absorption_per_m = root->absorption_per_m;
        path->is_joined = path->was_lit_by_lamps = false;
        path->seeks_sources = path->has_cast_shadow_rays = false;
        path->is_veiled = walker->wave.def.scene->veil.apply != NULL;
        path->mirrored_m = -1.0;
        path->lamp_set = lamps ? virtual_lamps_set(lamps, root->seed, tally->count) : NULL;
        path->stream.state = random_seed(root->seed, REPLICATES + (uint64_t)tally->count);
        walker->keys[lane] = (uint32_t)random_seed(root->seed, (uint64_t)path->replicate);
        walker->reversed_indices[lane] = bits_reverse(tally->count / REPLICATES);
    }
    if (walker->wave.def.light_rays) {
        send_light_rays(walker, stride);
    }
}

static void trace(Walker *walker, Stride *stride)
{
    Random *streams[WAVE_LANES];
    for (int i = 0; i < stride->count; i++) {
        stride->rays[i] = walker->paths[stride->lanes[i]].ray;
        streams[i] = &walker->paths[stride->lanes[i]].stream;
        stride->flights[i].scatters = false;
    }
    if (stride->first_new > 0) {
        path_scene_find(walker->wave.def.scene, ALL_OBJECTS, stride->rays, streams,
                        stride->first_new, stride->hits, stride->surfaces);
    }
}

/* No path is spent on an end that gives no light. */
static double end_worth(const PathScene *scene, const Hit *hit, const Surface *surface)
{
    return isinf(hit->distance) ? scene->lights->has_sky
           : hit->part          ? 1.0
                                : min2(2.0 * rgb_largest(surface->base_color), 1.0);
}

static void fly(Walker *walker, Stride *stride)
{
    const PathScene *scene = walker->wave.def.scene;
    const PathRoot *root = walker->wave.root;
    const int count = root->surface ? stride->first_new : stride->count;
    FlightDef defs[WAVE_LANES];
    Random streams[WAVE_LANES];
    for (int i = 0; i < count; i++) {
        Path *path = &walker->paths[stride->lanes[i]];
        const bool is_new = i >= stride->first_new;
        defs[i] =
            (FlightDef){stride->rays[i], is_new ? root->length_m : stride->hits[i].distance,
                        path->throughput, walker->draws[DRAW_FLIGHT][stride->lanes[i]],
                        is_new ? 0.0 : end_worth(scene, &stride->hits[i], &stride->surfaces[i])};
        streams[i] = (Random){random_bits(&path->stream)};
    }
    if (count > 0) {
        media_fly(scene->media, defs, streams, count, stride->flights);
    }
    for (int i = 0; i < count; i++) {
        Path *path = &walker->paths[stride->lanes[i]];
        path->throughput = rgb_mul(path->throughput, stride->flights[i].weight);
    }
}

static void guess_sun_depths(Walker *walker, const Stride *stride)
{
    Vec3 points[WAVE_LANES];
    int lanes[WAVE_LANES], count = 0;
    for (int i = 0; i < stride->count; i++) {
        walker->sun_depths[stride->lanes[i]] = -1.0;
        if (stride->flights[i].scatters) {
            points[count] = ray_at(stride->rays[i], stride->flights[i].distance_m);
            lanes[count++] = stride->lanes[i];
        }
    }
    double depths[WAVE_LANES];
    if (count > 0) {
        media_guess_sun_depths(walker->wave.def.scene->media, points, count, depths);
    }
    for (int k = 0; k < count; k++) {
        walker->sun_depths[lanes[k]] = depths[k];
    }
}

static void absorb(Walker *walker, const Stride *stride)
{
    for (int i = 0; i < stride->count; i++) {
        Path *path = &walker->paths[stride->lanes[i]];
        const Flight *flight = &stride->flights[i];
        if (!rgb_is_zero(path->absorption_per_m) && (i < stride->first_new || flight->scatters)) {
            const double length_m =
                flight->scatters ? flight->distance_m : stride->hits[i].distance;
            path->throughput =
                rgb_mul(path->throughput, surface_absorb(path->absorption_per_m, length_m));
        }
    }
}

static void veil(Walker *walker, const Stride *stride)
{
    const ViewEffect *cover = &walker->wave.def.scene->veil;
    Ray rays[WAVE_LANES];
    Hit hits[WAVE_LANES];
    Surface surfaces[WAVE_LANES];
    Path *paths[WAVE_LANES];
    int count = 0;
    for (int i = 0; i < stride->first_new; i++) {
        if (walker->paths[stride->lanes[i]].is_veiled) {
            rays[count] = stride->rays[i];
            hits[count] = stride->hits[i];
            surfaces[count] = isinf(hits[count].distance) ? (Surface){0} : stride->surfaces[i];
            paths[count++] = &walker->paths[stride->lanes[i]];
        }
    }
    Rgb transmittance[WAVE_LANES], added[WAVE_LANES];
    if (count > 0) {
        cover->apply(cover->context, rays, hits, surfaces, count, transmittance, added);
    }
    for (int k = 0; k < count; k++) {
        wave_gain(&walker->wave, paths[k], rgb_mul(paths[k]->throughput, added[k]), NULL);
        paths[k]->throughput = rgb_mul(paths[k]->throughput, transmittance[k]);
    }
}

static void see_sky(Walker *walker, const Stride *stride)
{
    const Lights *lights = walker->wave.def.scene->lights;
    Vec3 dirs[WAVE_LANES];
    const Path *paths[WAVE_LANES];
    int count = 0;
    for (int i = 0; i < stride->first_new; i++) {
        if (!stride->flights[i].scatters && isinf(stride->hits[i].distance)) {
            dirs[count] = stride->rays[i].dir;
            paths[count++] = &walker->paths[stride->lanes[i]];
        }
    }
    Rgb radiance[WAVE_LANES];
    double pdfs[WAVE_LANES];
    if (count > 0) {
        lights_evaluate_sky(lights, dirs, count, radiance);
        lights_sky_pdfs(lights, dirs, count, pdfs);
    }
    for (int k = 0; k < count; k++) {
        direct_see_sky(&walker->wave, paths[k], radiance[k], pdfs[k]);
    }
}

static void log_surface(const Walker *walker, const Surface *surface)
{
    WalkLog *log = walker->wave.def.log;
    if (log && surface) {
        log->vertices[log->vertex_count++ % LOGGED_VERTICES] = surface->point;
    }
}

static void log_density(const Walker *walker, const Path *path, const Hit *hit,
                        const Surface *surface)
{
    WalkLog *log = walker->wave.def.log;
    if (log && path->events == 1 && isfinite(path->pdf)) {
        log->densities[log->density_count++ % LOGGED_VERTICES] =
            -path->pdf * vec3_dot(path->ray.dir, surface->face_normal) /
            (hit->distance * hit->distance);
    }
}

static void collision_vertex(Vertex *vertex, const Path *path, const Flight *flight)
{
    vertex_in_medium(vertex, &flight->point, ray_at(path->ray, flight->distance_m),
                     vec3_scale(path->ray.dir, -1.0));
}

/* For the index-th path of the stride, which has collided. A root there sets its roulette. */
static bool may_scatter(Walker *walker, const Stride *stride, int index)
{
    const PathScene *scene = walker->wave.def.scene;
    Path *path = &walker->paths[stride->lanes[index]];
    if (index >= stride->first_new) {
        path->weak =
            WEAK_IN_MEDIA * rgb_largest(rgb_mul(path->throughput,
                                                medium_scattering(&stride->flights[index].point)));
    }
    return rgb_largest(path->throughput) > 0.0 && path->events < scene->most_events &&
           path->scatterings < scene->most_scatterings;
}

/* The turns of a stride's collisions. A branch comes just before its path's own turn. */
typedef struct {
    MediumTurns turns;
    int indices[WAVE_LANES]; /* in the stride */
    Vec3 to_sun[WAVE_LANES];
    int branch_count;
} Turning;

static void add_turns(const Walker *walker, const Stride *stride, int index, Turning *turning)
{
    const PathScene *scene = walker->wave.def.scene;
    const int lane = stride->lanes[index];
    const Path *path = &walker->paths[lane];
    const Flight *flight = &stride->flights[index];
    MediumTurns *turns = &turning->turns;
    const double u = walker->draws[DRAW_LIGHT_U][lane], v = walker->draws[DRAW_LIGHT_V][lane];
    const Vec3 to_sun = sun_sample(&scene->lights->sun, u, v);
    const double chance = branch_chance(walker, lane, turning->branch_count);
    if (u < chance) {
        turning->branch_count++;
        turning->indices[turns->count] = index;
        medium_turns_add(turns, &flight->point, path->ray.dir, path->throughput, u / chance, v,
                         to_sun);
        medium_turns_branch(turns, chance, true);
    }
    turning->indices[turns->count] = index;
    turning->to_sun[turns->count] = to_sun;
    medium_turns_add(turns, &flight->point, path->ray.dir, path->throughput,
                     walker->draws[DRAW_TURN_U][lane], walker->draws[DRAW_TURN_V][lane], to_sun);
    medium_turns_branch(turns, chance, false);
    if (walker->guidance > 0.0) {
        medium_turns_guide(turns, walker->guidance / sqrt(1.0 + path->scatterings),
                           media_up(scene->media, ray_at(path->ray, flight->distance_m)));
    }
}

/* visit() for all the paths that have collided, with their turns taken in vectors. Marks those that
 * go on. */
static void scatter_together(Walker *walker, const Stride *stride, bool *lives)
{
    const Media *media = walker->wave.def.scene->media;
    Turning turning;
    const MediumTurns *turns = &turning.turns;
    medium_turns_begin(&turning.turns, media, walker->branch_g);
    turning.branch_count = 0;
    for (int i = 0; i < stride->count; i++) {
        if (stride->flights[i].scatters && may_scatter(walker, stride, i)) {
            add_turns(walker, stride, i, &turning);
            walker->paths[stride->lanes[i]].events++;
            walker->paths[stride->lanes[i]].scatterings++;
        }
    }
    media_turn(media, &turning.turns);
    Vertex vertex;
    Event event = {.vertex = &vertex};
    for (int k = 0; k < turns->count; k++) {
        const int i = turning.indices[k], lane = stride->lanes[i];
        Path *path = event.path = &walker->paths[lane];
        collision_vertex(&vertex, path, &stride->flights[i]);
        /* Roulette undoes what a guide has taken from the weight. */
        const Turn turn = {
            {turns->dir[0][k], turns->dir[1][k], turns->dir[2][k]},
            turns->pdf[k],
            {turns->throughput[0][k], turns->throughput[1][k], turns->throughput[2][k]},
            false,
            walker->branch_g > 0.0 ? sunward_worth(turns->sunward[k]) : max2(turns->aim[k], 1.0)};
        if (turns->is_branch[k] == 0.0) {
            direct_add_sun(&walker->wave, &event, turning.to_sun[k],
                           (Rgb){turns->lit[0][k], turns->lit[1][k], turns->lit[2][k]});
            lives[i] = turn.pdf > 0.0 &&
                       leave(walker, &event, &turn, walker->draws[DRAW_FATE][lane], path);
        } else if (turn.pdf > 0.0) {
            send_copy(walker, &event, &turn);
        }
    }
}

/* False if the index-th path of the stride ends. */
static bool arrive(Walker *walker, const Stride *stride, int index)
{
    const PathScene *scene = walker->wave.def.scene;
    const int lane = stride->lanes[index];
    Path *path = &walker->paths[lane];
    const Flight *flight = &stride->flights[index];
    const bool is_new = index >= stride->first_new, goes_on = path->events < scene->most_events;
    if (!(rgb_largest(path->throughput) > 0.0)) {
        return false;
    }
    if (flight->scatters) {
        Vertex vertex;
        collision_vertex(&vertex, path, flight);
        return may_scatter(walker, stride, index) &&
               visit(walker, lane, &vertex, flight->distance_m);
    }
    if (is_new) {
        const Surface *surface = walker->wave.root->surface;
        log_surface(walker, surface);
        return surface && visit_surface(walker, lane, surface, 0.0);
    }
    const Hit *hit = &stride->hits[index];
    const Surface *surface = &stride->surfaces[index];
    if (isinf(hit->distance)) {
        return false;
    }
    log_surface(walker, surface);
    log_density(walker, path, hit, surface);
    if (!rgb_is_zero(emission_at(surface))) {
        direct_see_emitter(&walker->wave, path, hit, emission_at(surface));
    }
    return goes_on && !surface->is_unlit && visit_surface(walker, lane, surface, hit->distance);
}

static void step(Walker *walker, uint32_t wanted)
{
    const PathScene *scene = walker->wave.def.scene;
    Stride stride;
    start_paths(walker, wanted, &stride);
    draw(walker);
    trace(walker, &stride);
    if (scene->media) {
        fly(walker, &stride);
    }
    if (walker->branch_g > 0.0) {
        guess_sun_depths(walker, &stride);
    }
    absorb(walker, &stride);
    if (scene->veil.apply) {
        veil(walker, &stride);
    }
    if (scene->lights->has_sky) {
        see_sky(walker, &stride);
    }
    bool scattered[WAVE_LANES] = {0};
    if (walker->turns_together) {
        scatter_together(walker, &stride, scattered);
    }
    int ended[WAVE_LANES], ended_count = 0;
    for (int i = 0; i < stride.count; i++) {
        const bool lives = walker->turns_together && stride.flights[i].scatters
                               ? scattered[i]
                               : arrive(walker, &stride, i);
        *(lives ? &walker->live[walker->live_count++] : &ended[ended_count++]) = stride.lanes[i];
    }
    /* The queued rays refer to their paths, whose lanes are free only after them. */
    shadow_queue_flush(&walker->wave);
    for (int i = 0; i < ended_count; i++) {
        walker->idle[walker->idle_count++] = ended[i];
    }
}

void walk(const WalkDef *def, const PathRoot *root, uint32_t count, PathTally *tally)
{
    const PathScene *scene = def->scene;
    Walker walker;
    wave_begin(&walker.wave, def, root, tally);
    const double g = scene->media ? media_peak_g(scene->media) : 0.0;
    walker.branch_g = g > BRANCH_LEAST_G && !rgb_is_zero(scene->lights->sun.irradiance) ? g : 0.0;
    /* Shadow rays alone are a poor way to find a sun that is wider than the peak. */
    const bool is_sun_wide =
        scene->lights->sun.versine > 0.5 * (1.0 - walker.branch_g) * (1.0 - walker.branch_g);
    walker.turns_together = scene->media && media_turn_together(scene->media) && !is_sun_wide &&
                            direct_is_sun_alone(def);
    /* The guides suppose that all light is the sun's. */
    walker.guidance = walker.turns_together && walker.branch_g == 0.0 && !scene->lights->has_sky
                          ? media_clearness(scene->media)
                          : 0.0;
    if (root->surface) {
        vertex_on_surface(&walker.root_vertex, scene->shading, root->surface,
                          vec3_scale(root->ray.dir, -1.0), BSDF_ALL);
    }
    walker.draw_count = def->virtual_lamps ? DRAW_COUNT : DRAW_LAMPS;
    walker.width = walker.live_count = 0;
    walker.idle_count = WAVE_LANES;
    for (int i = 0; i < WAVE_LANES; i++) {
        walker.idle[i] = WAVE_LANES - 1 - i;
        walker.live[i] = 0;
        walker.keys[i] = walker.reversed_indices[i] = 0;
    }
    while (tally->count < count || walker.live_count > 0) {
        step(&walker, count);
    }
}
