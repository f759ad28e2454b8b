/* Light that reaches a vertex y straight from a source, on a path whose vertex before was x, can be
 * found in three ways: by a shadow ray from y, by y's own turn meeting the source, and by a light
 * ray that ends at y and is joined to x. The first two share by the power heuristic. Together they
 * share with the third by the balance heuristic, over the densities with which each finds y:
 *
 *   p_eye = pdf(x → y)·cos(y, x)/|x − y|²·(chance + pdf(y → source)/pdf(shadow ray))
 *   p_light = (light rays on a square metre)·cos(y, source)/pdf(shadow ray)
 *
 * where chance is that of picking the source at y. The term of y's own turn keeps light that a
 * sharp lobe reflects from being left to light rays, which would almost never bring it.
 *
 * In the media the cosines are 1, and both leave out σt, the transmittance and y's own turn. Any
 * weights that sum to 1 keep the mean.
 *
 * Where light rays bounce, the join may lie at any later edge too, as in bidirectional path tracing
 * (Veach 1997). Each step of it towards the eye multiplies the path's density by p_light/p_eye of
 * one more vertex. Both sides sum these products as they go: the eye's path in its `odds`, and the
 * light's in its `per_lobe_pdf`. */
#include "path/wave.h"

#include <string.h>

/* No path can find a point of light in a mirror, so light that a mirror throws on something else is
 * taken to come from a source of at least this angular radius, as that sees it. */
#define CAUSTIC_RAD 0.05
/* A ray between two vertices stops at this share of the way. */
#define JOIN_REACH (1.0 - 1e-7)
/* How many virtual lamps a vertex sends shadow rays to. */
enum { ROOT_PICKS = 4, LATER_PICKS = 2 };

void direct_find_shares(const Wave *wave, const Vertex *root, Vec3 dir, Rgb shares[MEDIUM_COUNT])
{
    double pdf;
    const Rgb whole = rgb_max(vertex_evaluate(root, dir, rgb_splat(1.0), &pdf), rgb_splat(1e-300));
    memset(shares, 0, MEDIUM_COUNT * sizeof *shares);
    if (!root->is_medium) {
        Bsdf specular;
        bsdf_make(&specular, wave->def.scene->shading, wave->root->surface, root->view,
                  BSDF_SPECULAR);
        shares[0] = rgb_min(bsdf_evaluate(&specular, dir, NULL), whole);
    }
    for (int k = 0; root->is_medium && k < root->medium.count; k++) {
        const Scatterer *scatterer = root->medium.parts[k].scatterer;
        const double phase = phase_evaluate(&scatterer->phase, -vec3_dot(root->view, dir));
        shares[scatterer->component] =
            rgb_add_scaled(shares[scatterer->component], scatterer->scattering,
                           root->medium.parts[k].density * phase);
    }
    for (int k = 0; k < MEDIUM_COUNT; k++) {
        shares[k] = (Rgb){shares[k].r / whole.r, shares[k].g / whole.g, shares[k].b / whole.b};
    }
}

/* Queues light of about `size`. NULL if it is black or loses at roulette. */
static Gain *offer(Wave *wave, const Event *event, ShadowKind kind, Vec3 dir, double length_m,
                   Rgb value, double size)
{
    Path *path = event->path;
    const double negligible = wave->def.negligible;
    if (!(size > 0.0) || (size < negligible && random_unit(&path->stream) * negligible >= size)) {
        return NULL;
    }
    const bool is_join = kind == SHADOW_OPEN && isfinite(length_m);
    if (!wave_takes_order(wave, event->path->events + is_join)) {
        return NULL;
    }
    Gain *gain = shadow_queue_add(wave, kind, vertex_ray(event->vertex, dir), length_m);
    gain->path = path;
    gain->stream.state = random_bits(&path->stream);
    gain->value = size < negligible ? rgb_scale(value, negligible / size) : value;
    gain->absorption_per_m = vertex_absorption(event->vertex, dir, path->absorption_per_m);
    gain->aided.eye_share = 0.0;
    gain->is_in_medium = event->vertex->is_medium;
    gain->is_veiled = path->is_veiled && (kind == SHADOW_OPEN || kind == SHADOW_EMITTER);
    gain->ignores_objects = gain->is_counted = gain->is_widened = false;
    if (wave->root->wants_parts && path->events > 1) {
        memcpy(gain->shares, path->shares, sizeof gain->shares);
    } else if (wave->root->wants_parts && (kind == SHADOW_SUN || kind == SHADOW_LAMP)) {
        memset(gain->shares, 0, sizeof gain->shares);
    } else if (wave->root->wants_parts) {
        direct_find_shares(wave, event->vertex, dir, gain->shares);
    }
    return gain;
}

/* The densities of the ways in which a light path goes on from a vertex, over that of the way in
 * which it ends there. `odds` are those of the next vertex, which lies along `dir`. */
static double bounced_ways(const Wave *wave, const Vertex *vertex, Vec3 dir, double squared_m2,
                           double odds)
{
    return wave->def.light_rays->bounce ? light_bounce_pdf(vertex, dir) / (squared_m2 * odds) : 0.0;
}

double direct_odds(const Wave *wave, const Event *event, Vec3 dir)
{
    const Vertex *vertex = event->vertex;
    const Path *path = event->path;
    if (!path->is_joined || vec3_dot(dir, vertex->normal) < 0.0 ||
        !light_rays_reach(wave->def.scene, vertex)) {
        return INFINITY;
    }
    const double squared = event->distance_m * event->distance_m;
    return path->pdf * vertex_cosine(vertex, vertex->view) /
           (vertex_cosine(vertex, dir) * squared *
            (1.0 + bounced_ways(wave, vertex, vertex->view, squared, path->odds)));
}

double direct_lobe_pdf(const Vertex *vertex, Vec3 dir)
{
    double pdf = 0.0;
    if (!vertex->is_medium) {
        vertex_evaluate(vertex, dir, rgb_splat(1.0), &pdf);
    }
    return pdf;
}

/* The last factor of p_eye. */
static double eye_ways(const LightSample *sample, double lobe_pdf)
{
    return sample->chance + (sample->pdf > 0.0 ? lobe_pdf / sample->pdf : 0.0);
}

/* The weight of the eye's two ways together, for light that arrives at a point. */
static double share_with_light_rays(const Wave *wave, Vec3 at, double odds, double lobe_pdf,
                                    const Incidence *incidence, Aided *aided)
{
    aided->aid = AID_LIGHT_RAYS;
    aided->has_bounced = false;
    aided->eye_share = 0.0;
    const double light = isfinite(odds)
                             ? light_rays_density(wave->def.light_rays, wave->def.scene->lights, at,
                                                  incidence, &aided->place)
                             : 0.0;
    const double eye = light > 0.0 ? odds * eye_ways(&incidence->sample, lobe_pdf) : 0.0;
    return light > 0.0 ? (aided->eye_share = eye / (eye + light)) : 1.0;
}

static double share_at_event(const Wave *wave, const Event *event, double odds,
                             const Incidence *incidence, Aided *aided)
{
    const LightSample *sample = &incidence->sample;
    const double lobe_pdf =
        isfinite(odds) && isfinite(sample->pdf) ? direct_lobe_pdf(event->vertex, sample->dir) : 0.0;
    return share_with_light_rays(wave, event->vertex->point, odds, lobe_pdf, incidence, aided);
}

/* Shadow rays pass glass if it or the lamp casts no shadow. What the glass transmits of that source
 * must then not count again: not for a vertex behind it, and not at each face of a solid. */
static bool is_found_elsewhere(const Event *event, const Lamp *lamp, Vec3 dir)
{
    const Vertex *vertex = event->vertex;
    return vertex->transmits && (!vertex->is_caster || (lamp && !lamp->casts_shadow)) &&
           (vertex_leads_inside(vertex, dir) ||
            (event->path->has_cast_shadow_rays && vec3_dot(dir, vertex->normal) < 0.0));
}

/* Queues light from the sun or a lamp. Unless `is_shared`, no light ray could have found it. */
static Gain *offer_source(Wave *wave, const Event *event, const Incidence *incidence, Rgb value,
                          bool is_shared)
{
    const PathScene *scene = wave->def.scene;
    const Vertex *vertex = event->vertex;
    const LightSample *sample = &incidence->sample;
    const Lamp *lamp = incidence->source ? &scene->lights->lamps[incidence->source - 1] : NULL;
    if (rgb_is_zero(value) || is_found_elsewhere(event, lamp, sample->dir)) {
        return NULL;
    }
    Aided aided;
    const double odds = is_shared ? direct_odds(wave, event, sample->dir) : INFINITY;
    value = rgb_scale(value, share_at_event(wave, event, odds, incidence, &aided));
    value = rgb_scale(value, lamp && vertex->is_medium ? lamp->scattering : 1.0);
    Gain *gain = offer(wave, event, lamp ? SHADOW_LAMP : SHADOW_SUN, sample->dir,
                       sample->distance_m * LAMP_SHADOW_REACH, value, rgb_largest(value));
    if (gain) {
        gain->aided = aided;
        gain->is_counted = event->path->events == 1 && vertex->is_medium;
        gain->ignores_objects =
            lamp ? !lamp->casts_shadow : vertex->is_medium && !scene->shades_media;
    }
    return gain;
}

/* What the path makes of light from a sample's direction, with its weight beside the turn. */
static Rgb weigh(const Wave *wave, const Event *event, const LightSample *sample)
{
    double pdf;
    const Rgb turned = event_evaluate(wave, event, sample->dir, &pdf);
    return rgb_scale(rgb_mul(event->path->throughput, turned),
                     power_heuristic(sample->chance * sample->pdf, pdf) / sample->chance);
}

static Incidence sun_towards(const Sun *sun, Vec3 dir)
{
    return (Incidence){0, {0, dir, 1.0, sun_pdf(sun), sun_weight(sun), INFINITY}};
}

/* At the root, the light that has no need of noise is left out. */
static bool is_left_out(const Event *event, const LightSample *sample)
{
    return event->path->events == 1 && (event->vertex->is_medium || isinf(sample->pdf));
}

static void add_source(Wave *wave, const Event *event, const Incidence *incidence)
{
    const LightSample *sample = &incidence->sample;
    offer_source(wave, event, incidence, rgb_mul(weigh(wave, event, sample), sample->weight), true);
}

static void sample_source(Wave *wave, const Event *event, const Incidence *incidence)
{
    const LightSample *sample = &incidence->sample;
    if (!is_left_out(event, sample)) {
        add_source(wave, event, incidence);
    } else if (event->vertex->is_medium && wave->def.scene->dims_first_order) {
        double pdf;
        const Rgb turned =
            rgb_mul(event->path->throughput, event_evaluate(wave, event, sample->dir, &pdf));
        offer_source(wave, event, incidence,
                     rgb_scale(rgb_mul(turned, sample->weight), 1.0 / sample->chance), false);
    }
}

static void sample_local(Wave *wave, const Event *event)
{
    const Lights *lights = wave->def.scene->lights;
    const Receiver receiver = vertex_receiver(event->vertex);
    const double *draws = event->draws;
    Incidence incidence;
    const LightSample *sample = &incidence.sample;
    if (!lights_sample(lights, &receiver, draws[DRAW_LIGHT], draws[DRAW_LIGHT_U],
                       draws[DRAW_LIGHT_V], &incidence.sample)) {
        return;
    }
    incidence.source = light_rays_source(lights, sample->light, sample->dir);
    if (sample->light < lights->lamp_count) {
        sample_source(wave, event, &incidence);
        return;
    }
    Aided aided;
    const Rgb weight = rgb_scale(
        weigh(wave, event, sample),
        share_at_event(wave, event, direct_odds(wave, event, sample->dir), &incidence, &aided));
    Gain *gain =
        offer(wave, event, SHADOW_EMITTER, sample->dir, INFINITY,
              rgb_scale(weight, 1.0 / sample->pdf), rgb_largest(weight) * sample->weight.r);
    if (gain) {
        gain->emitter = sample->light;
        gain->aided = aided;
    }
}

void direct_see_emitter(Wave *wave, const Path *path, const Hit *hit, Rgb emission)
{
    const Lights *lights = wave->def.scene->lights;
    Incidence incidence = {.sample.dir = path->ray.dir};
    LightSample *sample = &incidence.sample;
    Aided aided = {0};
    double weight = 1.0;
    if (isfinite(path->pdf) && lights_find_emitter(lights, hit, &sample->light)) {
        incidence.source = light_rays_source(lights, sample->light, sample->dir);
        sample->chance = light_tree_chance(&lights->tree, &path->from, sample->light);
        sample->pdf = emitter_pdf(&lights->emitters[sample->light - lights->lamp_count],
                                  path->from.point, sample->dir);
        weight =
            power_heuristic(path->pdf, sample->chance * sample->pdf) *
            share_with_light_rays(wave, path->from.point, sample->pdf > 0.0 ? path->odds : INFINITY,
                                  path->lobe_pdf, &incidence, &aided);
    }
    wave_gain(wave, path, rgb_scale(rgb_mul(path->throughput, emission), weight), &aided);
}

/* The sky is found by a turn, by its bright spots and through portals. These share by the power
 * heuristic, so the weight of each way over its pdf is that pdf over this sum. */
static double sky_squares(const Wave *wave, Ray ray, double turn_pdf, double spots_pdf,
                          double *portal_pdf, Aided *aided)
{
    *portal_pdf = wave->def.portals ? portals_pdf(wave->def.portals, ray, &aided->place) : 0.0;
    aided->aid = AID_PORTALS;
    aided->has_bounced = false;
    aided->eye_share =
        *portal_pdf > 0.0 ? 1.0 - *portal_pdf / (*portal_pdf + turn_pdf + spots_pdf) : 0.0;
    return turn_pdf * turn_pdf + spots_pdf * spots_pdf + *portal_pdf * *portal_pdf;
}

void direct_see_sky(Wave *wave, const Path *path, Rgb radiance, double spots_pdf)
{
    Aided aided = {0};
    double portal_pdf;
    const double weight = isinf(path->pdf)
                              ? 1.0
                              : path->pdf * path->pdf /
                                    sky_squares(wave, (Ray){path->from.point, path->ray.dir},
                                                path->pdf, spots_pdf, &portal_pdf, &aided);
    wave_gain(wave, path, rgb_scale(rgb_mul(path->throughput, radiance), weight), &aided);
}

static void add_sky(Wave *wave, const Event *event, Vec3 dir, bool is_through_portal)
{
    const Lights *lights = wave->def.scene->lights;
    double turn_pdf, spots_pdf, portal_pdf;
    const Rgb turned = event_evaluate(wave, event, dir, &turn_pdf);
    if (rgb_is_zero(turned)) {
        return;
    }
    Rgb radiance;
    Aided aided;
    lights_sky_pdfs(lights, &dir, 1, &spots_pdf);
    lights_evaluate_sky(lights, &dir, 1, &radiance);
    const double squares = sky_squares(wave, (Ray){event->vertex->point, dir}, turn_pdf, spots_pdf,
                                       &portal_pdf, &aided);
    const Rgb value = rgb_scale(rgb_mul(rgb_mul(event->path->throughput, turned), radiance),
                                (is_through_portal ? portal_pdf : spots_pdf) / squares);
    Gain *gain = offer(wave, event, SHADOW_OPEN, dir, INFINITY, value, rgb_largest(rgb_abs(value)));
    if (gain) {
        gain->aided = aided;
    }
}

static void join(Wave *wave, const Event *event, const LightVertex *end)
{
    const PathScene *scene = wave->def.scene;
    const Path *path = event->path;
    if (!end->exists || end->events > scene->most_events - path->events ||
        (end->is_medium && path->scatterings >= scene->most_scatterings)) {
        return;
    }
    const Vec3 offset = vec3_sub(end->surface.origin, event->vertex->point);
    const double squared = vec3_dot(offset, offset), distance = sqrt(squared);
    const Vec3 dir = vec3_scale(offset, 1.0 / distance), to_light = end->incidence.sample.dir;
    double pdf, other;
    if (!(squared > 0.0)) {
        return;
    }
    const Rgb turned = event_evaluate(wave, event, dir, &pdf);
    Vertex far;
    if (rgb_is_zero(turned) || !light_vertex_face(end, scene, vec3_scale(dir, -1.0), &far)) {
        return;
    }
    const Rgb sent = rgb_mul(vertex_evaluate(&far, to_light, rgb_splat(1.0), &other), end->power);
    const double eye = pdf * vertex_cosine(&far, dir) * light_vertex_eye_ways(end, other);
    const double odds = wave->def.light_rays->bounce ? direct_odds(wave, event, dir) : INFINITY;
    const double light = end->density * vertex_cosine(&far, to_light) * squared *
                         (1.0 + bounced_ways(wave, &far, dir, squared, odds));
    /* cos(y, x)/(cos(y, source)·d²), times the light ray's share. */
    const Rgb value = rgb_scale(rgb_mul(rgb_mul(path->throughput, turned), sent),
                                vertex_cosine(&far, dir) * end->density / (eye + light));
    Gain *gain = offer(wave, event, SHADOW_OPEN, dir, distance * JOIN_REACH, value,
                       rgb_largest(rgb_abs(value)));
    if (gain) {
        gain->aided =
            (Aided){AID_LIGHT_RAYS, end->place, max2(eye / (eye + light), 1e-12), end->events > 1};
        /* The light ray came from the same side, and so through the same solid. */
        gain->value = rgb_mul(gain->value, path_scene_absorb(scene, gain->absorption_per_m,
                                                             (Ray){far.point, to_light},
                                                             end->incidence.sample.distance_m));
    }
}

static void add_virtual_lamp(Wave *wave, const Event *event, LampPick pick)
{
    const PathScene *scene = wave->def.scene;
    const Vec3 offset = vec3_sub(pick.lamp->origin, event->vertex->point);
    const double squared = vec3_dot(offset, offset), distance = sqrt(squared);
    const Vec3 dir = vec3_scale(offset, 1.0 / distance);
    if (pick.lamp->events > scene->most_events - event->path->events ||
        !(vec3_dot(dir, event->vertex->normal) > 0.0)) {
        return;
    }
    double pdf, cosine;
    const Rgb turned = rgb_mul(event->path->throughput, event_evaluate(wave, event, dir, &pdf));
    const Rgb sent = virtual_lamp_shine(pick.lamp, scene, vec3_scale(dir, -1.0), &cosine);
    const double share = virtual_lamps_share(wave->def.virtual_lamps, pdf, cosine, squared);
    const Rgb value = rgb_scale(rgb_mul(turned, sent), pick.weight * share / squared);
    offer(wave, event, SHADOW_OPEN, dir, distance * JOIN_REACH, value, rgb_largest(rgb_abs(value)));
}

static int pick_virtual_lamps(const Wave *wave, const Event *event, LampPick *picks)
{
    const Path *path = event->path;
    return path->lamp_set && path->events < wave->def.scene->most_events
               ? virtual_lamps_pick(wave->def.virtual_lamps, path->lamp_set, event->vertex,
                                    event->draws[DRAW_LAMPS],
                                    path->events == 1 ? ROOT_PICKS : LATER_PICKS, picks)
               : 0;
}

bool direct_joins(const Wave *wave, const Event *event)
{
    return wave->def.light_rays && !event->path->is_veiled &&
           event->path->events < wave->def.scene->most_events;
}

void direct_sample(Wave *wave, const Event *event)
{
    const PathScene *scene = wave->def.scene;
    const Lights *lights = scene->lights;
    /* These come from memory while the sources are sampled. */
    LampPick picks[ROOT_PICKS];
    const int pick_count = pick_virtual_lamps(wave, event, picks);
    if (!rgb_is_zero(lights->sun.irradiance)) {
        const Incidence sun =
            sun_towards(&lights->sun, sun_sample(&lights->sun, event->draws[DRAW_LIGHT_U],
                                                 event->draws[DRAW_LIGHT_V]));
        sample_source(wave, event, &sun);
    }
    if (scene->tracer && lights->tree.count > 0) {
        sample_local(wave, event);
    }
    if (lights->has_sky_spots) {
        add_sky(wave, event,
                lights_sample_sky(lights, event->draws[DRAW_LIGHT_U], event->draws[DRAW_LIGHT_V]),
                false);
    }
    Vec3 dir;
    if (wave->def.portals &&
        portals_sample(wave->def.portals, event->vertex->point, event->draws[DRAW_LIGHT],
                       event->draws[DRAW_LIGHT_U], event->draws[DRAW_LIGHT_V], &dir)) {
        add_sky(wave, event, dir, true);
    }
    if (direct_joins(wave, event)) {
        join(wave, event, &event->path->light_end);
        join(wave, event, &event->path->bounced_end);
    }
    for (int k = 0; k < pick_count; k++) {
        add_virtual_lamp(wave, event, picks[k]);
    }
}

bool direct_is_sun_alone(const WalkDef *def)
{
    const PathScene *scene = def->scene;
    return !def->light_rays && !def->portals && !scene->dims_first_order &&
           !scene->lights->has_sky_spots && !(scene->tracer && scene->lights->tree.count > 0);
}

void direct_add_sun(Wave *wave, const Event *event, Vec3 dir, Rgb turned)
{
    const PathScene *scene = wave->def.scene;
    const Rgb value = rgb_mul(turned, sun_weight(&scene->lights->sun));
    Gain *gain = event->path->events > 1
                     ? offer(wave, event, SHADOW_SUN, dir, INFINITY, value, rgb_largest(value))
                     : NULL;
    if (gain) {
        gain->ignores_objects = !scene->shades_media;
    }
}

typedef struct {
    Wave *wave;
    const Event *event;
    Ray ray;
    double pdf;
    Rgb weight;
    bool is_caustic;
} Meeting;

static Gain *meet_source(const Meeting *meeting, const Incidence *incidence)
{
    const LightSample *sample = &incidence->sample;
    const double share = power_heuristic(meeting->pdf, sample->chance * sample->pdf);
    return offer_source(meeting->wave, meeting->event, incidence,
                        rgb_scale(rgb_mul(meeting->weight, sample->weight), sample->pdf * share),
                        isfinite(meeting->pdf));
}

/* A source that is widened to this versine keeps its irradiance, and its own shadow ray. */
static void meet_widened(const Meeting *meeting, Incidence incidence, double versine)
{
    if (cone_holds(incidence.sample.dir, versine, meeting->ray.dir) &&
        vec3_dot(incidence.sample.dir, meeting->event->vertex->normal) *
                vec3_dot(meeting->ray.dir, meeting->event->vertex->normal) >
            0.0) {
        incidence.sample.pdf = cone_pdf(versine);
        Gain *gain = meet_source(meeting, &incidence);
        if (gain) {
            gain->is_widened = true;
            gain->in_disc = vec3_scale(vec3_sub(meeting->ray.dir, incidence.sample.dir),
                                       1.0 / sqrt(2.0 * versine));
        }
    }
}

static void meet_lamp(void *context, size_t light)
{
    const Meeting *meeting = context;
    const Lights *lights = meeting->wave->def.scene->lights;
    if (light >= lights->lamp_count) {
        return;
    }
    const Lamp *lamp = &lights->lamps[light];
    Incidence incidence = {.source = 1 + (uint32_t)light};
    if (meeting->is_caustic) {
        const LampView view = lamp_view(lamp, meeting->ray.origin);
        const double sine =
            min2(CAUSTIC_RAD * (1.0 + meeting->event->path->mirrored_m / view.distance_m), 0.2);
        if (lamp->radius_m < sine * view.distance_m) {
            incidence.sample = (LightSample){
                light,          view.dir, 1.0, INFINITY, rgb_scale(lamp->intensity, view.share),
                view.distance_m};
            meet_widened(meeting, incidence, cone_versine(sine * sine));
            return;
        }
    }
    if (lights_evaluate_lamp(lights, light, meeting->ray, &incidence.sample)) {
        const Receiver receiver = vertex_receiver(meeting->event->vertex);
        incidence.sample.chance = light_tree_chance(&lights->tree, &receiver, light);
        meet_source(meeting, &incidence);
    }
}

void direct_meet(Wave *wave, const Event *event, Vec3 dir, double pdf, Rgb weight)
{
    const PathScene *scene = wave->def.scene;
    const Lights *lights = scene->lights;
    const Sun *sun = &lights->sun;
    const bool is_caustic = isinf(pdf) && event->path->mirrored_m >= 0.0;
    if ((!is_caustic && sun->versine == 0.0 && !lights->has_lamp_spheres) ||
        (event->path->events == 1 && event->vertex->is_medium)) {
        return;
    }
    Meeting meeting = {wave, event, vertex_ray(event->vertex, dir), pdf, weight, is_caustic};
    const double least = cone_versine(CAUSTIC_RAD * CAUSTIC_RAD);
    if (is_caustic && sun->versine < least) {
        meet_widened(&meeting, sun_towards(sun, sun->direction), least);
    } else if (sun->versine > 0.0 && cone_holds(sun->direction, sun->versine, dir)) {
        const Incidence incidence = sun_towards(sun, dir);
        meet_source(&meeting, &incidence);
    }
    if (scene->tracer && (is_caustic ? lights->lamp_count > 0 : lights->has_lamp_spheres)) {
        light_tree_cross(&lights->tree, meeting.ray, is_caustic ? 0.21 : 0.0, meet_lamp, &meeting);
    }
}

Rgb walk_exact_light(const PathScene *scene, const PathRoot *root)
{
    const Lights *lights = scene->lights;
    const PathRoot whole = {.surface = root->surface};
    PathTally tally;
    tally.sums[0] = rgb_splat(0.0);
    Wave wave;
    wave_begin(&wave, &(WalkDef){.scene = scene}, &whole, &tally);
    wave.is_exact = true;
    Vertex vertex;
    vertex_on_surface(&vertex, scene->shading, root->surface, vec3_scale(root->ray.dir, -1.0),
                      BSDF_ALL);
    Path path = {.throughput = root_throughput(root),
                 .absorption_per_m = root->absorption_per_m,
                 .events = 1};
    const Event event = {.path = &path, .vertex = &vertex};
    Incidence incidence = sun_towards(&lights->sun, lights->sun.direction);
    if (lights->sun.versine == 0.0) {
        add_source(&wave, &event, &incidence);
    }
    for (size_t i = 0; i < lights->lamp_count; i++) {
        incidence.source = 1 + (uint32_t)i;
        if (lights_sample_lamp(lights, i, vertex.point, 0.5, 0.5, &incidence.sample) &&
            isinf(incidence.sample.pdf)) {
            add_source(&wave, &event, &incidence);
        }
    }
    shadow_queue_flush(&wave);
    return tally.sums[0];
}
