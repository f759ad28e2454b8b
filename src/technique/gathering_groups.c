#include "technique/gathering.h"

#include "material/ggx.h"

/* Rough facets reflect about this much, even where Schlick's term is 0. */
#define LEAST_REFLECTANCE 0.01

static void add_share(const Group *group, int member, Estimate term, Estimate *sums)
{
    Estimate *sum = &sums[group->places[member]];
    term.error = rgb_add_scaled(term.error, rgb_abs(term.value), group->relative_errors[member]);
    *sum = estimate_add(*sum, term, rgb_splat(group->weights[member]));
}

static void add_diffuse(Gathering *gathering, const Group *group)
{
    EnvFilterQuery queries[BATCH];
    Estimate means[BATCH];
    int members[BATCH], count = 0;
    for (int i = 0; i < group->count; i++) {
        const EnvironmentPoint *point = &gathering->points[group->places[i]];
        if (point->needs_irradiance) {
            queries[count] = reading_irradiance_query(gathering->environment, group->probe, point);
            members[count++] = i;
        }
    }
    if (count > 0) {
        reading_irradiance(gathering->environment, group->probe, group->envfilter, queries, count,
                           means);
    }
    for (int i = 0; i < count; i++) {
        add_share(group, members[i], means[i], gathering->diffuse);
    }
}

/* As retouch_apply() takes it. Schlick's term stands for the reflectance, which comes later. */
static Rgb light_beside(const Gathering *gathering, int place)
{
    const EnvironmentPoint *point = &gathering->points[place];
    const Surface *surface = point->surface;
    if (!point->has_other_light || surface->is_extended) {
        return rgb_splat(0.0);
    }
    const Rgb diffuse = rgb_mul(surface_albedo(surface), gathering->diffuse[place].value);
    const Rgb other = rgb_add_scaled(point->other_light, diffuse, 1.0 - surface->occlusion);
    const double grazing = schlick_weight(saturate(vec3_dot(point->normal, point->view)));
    const Rgb reflectance = rgb_scale(rgb_mix(point->f0, rgb_splat(1.0), grazing), point->specular);
    return rgb_scale(rgb_max(other, rgb_splat(0.0)),
                     1.0 / max2(rgb_largest(reflectance), LEAST_REFLECTANCE));
}

static void add_specular(Gathering *gathering, const Group *group)
{
    const Environment *environment = gathering->environment;
    const LobeLight light = {group->envfilter, group->probe, environment->rules};
    EnvFilterQuery queries[BATCH];
    Rgb beside[BATCH];
    Estimate filtered[BATCH];
    int members[BATCH], count = 0;
    for (int i = 0; i < group->count; i++) {
        const int place = group->places[i];
        const EnvironmentPoint *point = &gathering->points[place];
        if (point->specular == 0.0 ||
            (!group->probe && gathering_sky_route(environment, point) != SKY_MIXED)) {
            continue;
        }
        Vec3 reflected = gathering->reflected[place];
        EnvironmentPoint turned;
        if (group->is_turned) {
            turned = *point;
            turned.normal = mat4_direction(&gathering->turns[place], point->normal);
            turned.view = mat4_direction(&gathering->turns[place], point->view);
            reflected = mat4_direction(&gathering->turns[place], reflected);
            point = &turned;
        }
        queries[count] =
            reading_query(point, reading_look_up(environment, group->probe, point, reflected));
        beside[count] = group->probe ? light_beside(gathering, place) : rgb_splat(0.0);
        if (!environment->method.is_split && !environment_is_mirror(point)) {
            Estimate mean = gathering_integrate_lobe(gathering, &light, point);
            reading_settle(environment, group->probe, &queries[count], NULL, 1, &mean);
            add_share(group, i, mean, gathering->specular);
        } else {
            members[count++] = i;
        }
    }
    if (count == 0) {
        return;
    }
    reading_filter(environment, group->probe, group->envfilter, queries, beside, count, filtered);
    for (int i = 0; i < count; i++) {
        add_share(group, members[i], filtered[i], gathering->specular);
    }
}

/* The diffuse light comes first, since light_beside() counts it. */
void gathering_flush(Gathering *gathering)
{
    for (int i = 0; i < gathering->group_count; i++) {
        const Group *group = &gathering->groups[i];
        if (group->probe || !gathering->environment->skylight) {
            add_diffuse(gathering, group);
        }
    }
    for (int i = 0; !gathering->environment->method.is_traced && i < gathering->group_count; i++) {
        add_specular(gathering, &gathering->groups[i]);
    }
    gathering->group_count = 0;
}

void gathering_queue(Gathering *gathering, const SkyTerm *term, const Probe *probe, int place,
                     int *next)
{
    int at = *next;
    while (at < gathering->group_count && (gathering->groups[at].envfilter != term->envfilter ||
                                           gathering->groups[at].probe != probe)) {
        at++;
    }
    if (at == OPEN_GROUPS) {
        gathering_flush(gathering);
        at = 0;
    }
    Group *group = &gathering->groups[at];
    if (at == gathering->group_count) {
        gathering->group_count++;
        group->envfilter = term->envfilter;
        group->is_turned = term->is_turned;
        group->probe = probe;
        group->count = 0;
    }
    group->places[group->count] = place;
    group->weights[group->count] = term->weight;
    group->relative_errors[group->count++] = term->relative_error;
    *next = at + 1;
}
