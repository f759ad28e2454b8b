#include "probe/environment.h"

#include "probe/lobe.h"
#include "probe/reading.h"
#include "probe/walk.h"

#include <stdlib.h>
#include <string.h>

/* Points are sorted by field into this many open batches at a time. */
enum { OPEN_GROUPS = 16 };

/* The part of the tolerance that sampling may use, beside the error of the specular albedo. */
#define SAMPLED_SHARE 0.85

/* The points that one field lights, with its share of each. */
typedef struct {
    const Field *field;
    const Probe *probe; /* NULL for the sky */
    int count;
    int places[BATCH];
    double weights[BATCH], relative_errors[BATCH];
} Group;

typedef struct {
    const Environment *environment;
    const EnvironmentPoint *points;
    Vec3 reflected[BATCH];
    double sky_weights[BATCH]; /* 0 if the sky is constant, and so already added */
    /* The environment's two means, before the factors of the material. */
    Estimate diffuse[BATCH], specular[BATCH];
    Group groups[OPEN_GROUPS];
    int group_count;
    LobeCells *cells; /* NULL until a lobe is integrated */
} Batch;

static bool is_mirror(const EnvironmentPoint *point)
{
    return point->roughness < WALK_LEAST_ROUGHNESS;
}

/* Where the sky's share of a point's reflection comes from. */
typedef enum { SKY_UNUSED, SKY_MIXED, SKY_MIRROR_RAY, SKY_MEAN } SkyRoute;

static SkyRoute sky_route(const Environment *environment, const EnvironmentPoint *point)
{
    if (point->specular == 0.0 || environment->method == REFLECT_TRACED) {
        return SKY_UNUSED;
    }
    if (environment->sky.mirror.along && is_mirror(point)) {
        return SKY_MIRROR_RAY;
    }
    const bool is_mean = environment->method == REFLECT_SPLIT_SUM && point->roughness == 1.0 &&
                         environment->rules->filter_weight == FILTER_COSINE;
    return environment->sky.means && is_mean ? SKY_MEAN : SKY_MIXED;
}

static const Field *heaviest_field(const SkyMix *mix)
{
    int heaviest = 0;
    for (int i = 1; i < mix->count; i++) {
        heaviest = mix->weights[i] > mix->weights[heaviest] ? i : heaviest;
    }
    return mix->fields[heaviest];
}

static void add_share(const Group *group, int member, Estimate term, Estimate *sums)
{
    Estimate *sum = &sums[group->places[member]];
    term.error = vec3_add_scaled(term.error, vec3_abs(term.value), group->relative_errors[member]);
    *sum = estimate_add(*sum, term, vec3_splat(group->weights[member]));
}

static bool add_diffuse(Batch *batch, const Group *group)
{
    FieldQuery queries[BATCH];
    Estimate means[BATCH];
    int members[BATCH], count = 0;
    for (int i = 0; i < group->count; i++) {
        const EnvironmentPoint *point = &batch->points[group->places[i]];
        if (!vec3_is_zero(point->albedo)) {
            queries[count] = (FieldQuery){point->normal, 1.0, true};
            members[count++] = i;
        }
    }
    if (count > 0 && !field_filter(group->field, FILTER_COSINE, queries, count, means)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        add_share(group, members[i], means[i], batch->diffuse);
    }
    return true;
}

/* Readies a field, the room for its cells, and the question. */
static bool begin_lobe(Batch *batch, const Field *field, const EnvironmentPoint *point,
                       LobeQuery *query)
{
    Error error;
    Dfg dfg;
    batch->cells = batch->cells ? batch->cells : lobe_cells_create();
    if (!batch->cells || !field || !field_prepare(field, &error) ||
        !reading_dfg(batch->environment, point, &dfg)) {
        return false;
    }
    *query = (LobeQuery){point, vec3_add_scaled(vec3_splat(dfg.b), point->f0, dfg.a),
                         SAMPLED_SHARE * batch->environment->sampled_tolerance,
                         ESTIMATE_FLOOR / point->specular};
    return true;
}

/* By quadrature where that serves, or else by sampling. */
static bool integrate_lobe(Batch *batch, const LobeLight *light, const EnvironmentPoint *point,
                           Estimate *mean)
{
    LobeQuery query;
    *mean = (Estimate){0};
    if (field_is_constant(light->field, &mean->value)) {
        return true;
    }
    if (!begin_lobe(batch, light->field, point, &query)) {
        return false;
    }
    query.tolerance =
        max2(query.tolerance - field_options(light->field).relative_error, 0.3 * query.tolerance);
    if (!lobe_cells_mean(batch->cells, light, query, mean)) {
        *mean = lobe_sampled_mean(light, query);
    }
    return true;
}

static bool add_specular(Batch *batch, const Group *group)
{
    const Environment *environment = batch->environment;
    const LobeLight light = {group->field, group->probe, environment->rules};
    FieldQuery queries[BATCH];
    Estimate filtered[BATCH];
    int members[BATCH], count = 0;
    for (int i = 0; i < group->count; i++) {
        const int place = group->places[i];
        const EnvironmentPoint *point = &batch->points[place];
        if (point->specular == 0.0 ||
            (!group->probe && sky_route(environment, point) != SKY_MIXED)) {
            continue;
        }
        if (environment->method == REFLECT_LOBE && !is_mirror(point)) {
            Estimate mean;
            if (!integrate_lobe(batch, &light, point, &mean)) {
                return false;
            }
            add_share(group, i, mean, batch->specular);
        } else {
            queries[count] = reading_query(
                point, reading_look_up(environment, group->probe, point, batch->reflected[place]));
            members[count++] = i;
        }
    }
    if (count > 0 && !reading_filter(environment, group->field, queries, count, filtered)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        add_share(group, members[i], filtered[i], batch->specular);
    }
    return true;
}

static bool flush(Batch *batch)
{
    for (int i = 0; i < batch->group_count; i++) {
        const Group *group = &batch->groups[i];
        const bool has_means = !group->probe && batch->environment->sky.means;
        if ((!has_means && !add_diffuse(batch, group)) ||
            (batch->environment->method != REFLECT_TRACED && !add_specular(batch, group))) {
            return false;
        }
    }
    batch->group_count = 0;
    return true;
}

/* Queues a field's share of a point. Sums must be made in an order that the point alone decides,
 * so the group lies at or after `*next`, which then moves past it. */
static bool queue(Batch *batch, const Field *field, const Probe *probe, int place, double weight,
                  double relative_error, int *next)
{
    int at = *next;
    while (at < batch->group_count &&
           (batch->groups[at].field != field || batch->groups[at].probe != probe)) {
        at++;
    }
    if (at == OPEN_GROUPS) {
        if (!flush(batch)) {
            return false;
        }
        at = 0;
    }
    Group *group = &batch->groups[at];
    if (at == batch->group_count) {
        batch->group_count++;
        group->field = field;
        group->probe = probe;
        group->count = 0;
    }
    group->places[group->count] = place;
    group->weights[group->count] = weight;
    group->relative_errors[group->count++] = relative_error;
    *next = at + 1;
    return true;
}

/* Comes first for its point. */
static bool queue_sky(Batch *batch, int place, double weight, int *next)
{
    const Environment *environment = batch->environment;
    Vec3 colour;
    if (environment->sky.field && !field_is_constant(environment->sky.field, &colour)) {
        batch->sky_weights[place] = weight;
        return queue(batch, environment->sky.field, NULL, place, weight, 0.0, next);
    }
    if (environment->sky.field) {
        batch->diffuse[place].value = batch->specular[place].value = vec3_scale(colour, weight);
        return true;
    }
    const EnvironmentPoint *point = &batch->points[place];
    const SkyRoute route = sky_route(environment, point);
    batch->sky_weights[place] = weight;
    if (route != SKY_MIXED && (environment->sky.means || vec3_is_zero(point->albedo))) {
        return true;
    }
    const SkyMix mix = reading_sky(environment, point);
    for (int i = 0; i < mix.count; i++) {
        if (mix.weights[i] != 0.0 && !queue(batch, mix.fields[i], NULL, place,
                                            weight * mix.weights[i], mix.relative_error, next)) {
            return false;
        }
    }
    return true;
}

static bool trace_lobe(Batch *batch, int place)
{
    const Environment *environment = batch->environment;
    const EnvironmentPoint *point = &batch->points[place];
    const SkyMix mix = reading_sky(environment, point);
    const Field *sky = heaviest_field(&mix);
    LobeQuery query;
    if (!begin_lobe(batch, sky, point, &query)) {
        return false;
    }
    batch->specular[place] = lobe_traced_mean(environment, sky, batch->cells, query);
    return true;
}

/* The sky's own means, about the normals or about the reflections. */
static bool add_sky_means(Batch *batch, int count, bool is_specular)
{
    const Environment *environment = batch->environment;
    const EnvironmentPoint *points[BATCH];
    Vec3 dirs[BATCH];
    Estimate means[BATCH], *sums = is_specular ? batch->specular : batch->diffuse;
    int wanted = 0;
    for (int i = 0; i < count; i++) {
        const EnvironmentPoint *point = &batch->points[i];
        if (batch->sky_weights[i] > 0.0 && (is_specular ? sky_route(environment, point) == SKY_MEAN
                                                        : !vec3_is_zero(point->albedo))) {
            dirs[wanted] = is_specular ? vec3_normalize(batch->reflected[i]) : point->normal;
            points[wanted++] = point;
        }
    }
    if (wanted > 0 &&
        !environment->sky.means(environment->sky.context, points, dirs, wanted, means)) {
        return false;
    }
    for (int i = 0; i < wanted; i++) {
        const ptrdiff_t place = points[i] - batch->points;
        sums[place] = estimate_add(sums[place], means[i], vec3_splat(batch->sky_weights[place]));
    }
    return true;
}

/* Mirrors that are traced, or that see the sky through its own rays. */
static void add_mirror_rays(Batch *batch, int count)
{
    const Environment *environment = batch->environment;
    const bool is_traced = environment->method == REFLECT_TRACED;
    const RadianceSource source = is_traced ? environment->scene : environment->sky.mirror;
    Ray rays[BATCH];
    int places[BATCH], mirrors = 0;
    for (int i = 0; source.along && i < count; i++) {
        if (batch->points[i].specular != 0.0 && is_mirror(&batch->points[i]) &&
            (is_traced || batch->sky_weights[i] > 0.0)) {
            rays[mirrors] = (Ray){batch->points[i].origin, vec3_normalize(batch->reflected[i])};
            places[mirrors++] = i;
        }
    }
    Vec3 radiance[BATCH], errors[BATCH];
    if (mirrors > 0) {
        source.along(source.context, rays, mirrors, batch->points[places[0]].seed, radiance,
                     errors);
    }
    for (int i = 0; i < mirrors; i++) {
        const int place = places[i];
        batch->specular[place] =
            estimate_add(batch->specular[place], (Estimate){radiance[i], errors[i]},
                         vec3_splat(is_traced ? 1.0 : batch->sky_weights[place]));
    }
}

static bool trace(Batch *batch, int count)
{
    for (int i = 0; i < count; i++) {
        const EnvironmentPoint *point = &batch->points[i];
        batch->specular[i] = (Estimate){0};
        if (point->specular != 0.0 && !is_mirror(point) && !trace_lobe(batch, i)) {
            return false;
        }
    }
    return true;
}

static bool apply_material(const Batch *batch, int place, EnvironmentLight *light)
{
    const EnvironmentPoint *point = &batch->points[place];
    const Estimate mean = batch->specular[place];
    const Estimate diffuse = estimate_add((Estimate){0}, batch->diffuse[place], point->albedo);
    Estimate specular = {0};
    if (point->specular != 0.0 && !(vec3_is_zero(mean.value) && vec3_is_zero(mean.error))) {
        Dfg dfg;
        if (!reading_dfg(batch->environment, point, &dfg)) {
            return false;
        }
        const Vec3 albedo = vec3_add_scaled(vec3_splat(dfg.b), point->f0, dfg.a);
        const Vec3 doubt = vec3_add_scaled(vec3_splat(dfg.b_error), point->f0, dfg.a_error);
        specular.error = vec3_scale(vec3_mul(vec3_abs(mean.value), doubt), point->specular);
        specular = estimate_add(specular, mean, vec3_scale(albedo, point->specular));
    }
    /* A mix may have negative weights, and so overshoot below black. */
    const Vec3 least = vec3_splat(batch->environment->sky.field ? -INFINITY : 0.0);
    light->diffuse = vec3_max(least, diffuse.value);
    light->specular = vec3_max(least, specular.value);
    light->error = vec3_add(diffuse.error, specular.error);
    return true;
}

/* NULL if there is none. */
static const ProbeShare *heaviest_share(const ProbeShare *shares, int count)
{
    const ProbeShare *heaviest = NULL;
    for (int i = 0; i < count; i++) {
        heaviest = !heaviest || shares[i].weight > heaviest->weight ? &shares[i] : heaviest;
    }
    return heaviest;
}

static bool set_layers(const Batch *batch, int place, const ProbeShare *heaviest,
                       EnvironmentLight *light)
{
    const Environment *environment = batch->environment;
    const EnvironmentPoint *point = &batch->points[place];
    const Probe *probe = heaviest ? &environment->probes->probes[heaviest->probe] : NULL;
    const ProbeLookup lookup = reading_look_up(environment, probe, point, batch->reflected[place]);
    const Field *field =
        heaviest ? reading_probe_field(environment, heaviest->probe) : environment->sky.field;
    light->lookup = lookup.dir;
    light->proxy_hit = lookup.hit;
    light->mip_level = reading_mip_level(environment, field, lookup.roughness);
    light->is_outside = lookup.is_outside;
    return field || !heaviest;
}

static bool queue_point(Batch *batch, int place, EnvironmentLight *layers, float *weights)
{
    const Environment *environment = batch->environment;
    const EnvironmentPoint *point = &batch->points[place];
    ProbeShare shares[PROBE_MAX_COUNT];
    double sky;
    batch->reflected[place] = reading_reflect(environment, point);
    batch->diffuse[place] = batch->specular[place] = (Estimate){0};
    const int count = reading_blend(environment, point, batch->reflected[place], shares, &sky);
    batch->sky_weights[place] = 0.0;
    if (layers && !set_layers(batch, place, heaviest_share(shares, count), layers)) {
        return false;
    }
    if (weights) {
        const int probe_count = environment->probes ? environment->probes->count : 0;
        weights += (size_t)place * (probe_count + 1);
        memset(weights, 0, probe_count * sizeof(float));
        weights[probe_count] = (float)sky;
        for (int i = 0; i < count; i++) {
            weights[shares[i].probe] = (float)shares[i].weight;
        }
    }
    if (vec3_is_zero(point->albedo) &&
        (point->specular == 0.0 || environment->method == REFLECT_TRACED)) {
        return true;
    }
    int next = 0;
    if (sky > 0.0 && !queue_sky(batch, place, sky, &next)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        const int probe = shares[i].probe;
        const Field *field = reading_probe_field(environment, probe);
        if (!field || !queue(batch, field, &environment->probes->probes[probe], place,
                             shares[i].weight, 0.0, &next)) {
            return false;
        }
    }
    return true;
}

bool environment_light(const Environment *environment, const EnvironmentPoint *points, int count,
                       bool has_layers, EnvironmentLight *lights, float *weights)
{
    Batch batch;
    batch.environment = environment;
    batch.points = points;
    batch.group_count = 0;
    batch.cells = NULL;
    const bool is_traced = environment->method == REFLECT_TRACED;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = queue_point(&batch, i, has_layers ? &lights[i] : NULL, weights);
    }
    ok = ok && flush(&batch) && (!is_traced || trace(&batch, count));
    ok = ok && (!environment->sky.means ||
                (add_sky_means(&batch, count, false) && add_sky_means(&batch, count, true)));
    if (ok) {
        add_mirror_rays(&batch, count);
    }
    free(batch.cells);
    for (int i = 0; ok && i < count; i++) {
        ok = apply_material(&batch, i, &lights[i]);
    }
    return ok;
}
