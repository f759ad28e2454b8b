#include "path/virtual_lamps.h"

#include <stdlib.h>

/* Added to a vertex's cosine when lamps are picked, since a tilted normal sees the horizon. */
#define HORIZON_COSINE 0.05F

enum { PICK_LANES = 8, PICK_ROWS = SET_LAMPS / PICK_LANES };

struct LampRound {
    bool is_whole;
    LampSet sets[REPLICATES];
};

/* The intensity along `dir` that a unit of power gives a lamp's diffuse lobes. */
static Rgb reflect(const VirtualLamp *lamp, const PathScene *scene, Vec3 to_light, Vec3 dir,
                   double *cosine)
{
    const Hit hit = {0.0, lamp->part, lamp->triangle, lamp->u, lamp->v};
    Vertex vertex;
    photon_face(scene, &hit, lamp->origin, dir, BSDF_DIFFUSE, &vertex);
    *cosine = vec3_dot(vertex.normal, dir);
    const double arriving = vec3_dot(vertex.normal, to_light);
    double unused;
    return rgb_scale(vertex_evaluate(&vertex, to_light, rgb_splat(1.0), &unused),
                     arriving > 0.0 ? *cosine / arriving : 0.0);
}

static void store(LampSet *set, int index, const VirtualLampsDef *def, const Photon *photon,
                  double chance)
{
    VirtualLamp *lamp = &set->lamps[index];
    *lamp = (VirtualLamp){photon->origin, photon->hit.part,          photon->hit.triangle,
                          photon->events, .u = (float)photon->hit.u, .v = (float)photon->hit.v};
    Rgb power = rgb_scale(photon->power, 1.0 / chance);
    if (photon->is_matt) {
        double cosine;
        power = rgb_mul(power,
                        reflect(lamp, def->sources.scene, photon->normal, photon->normal, &cosine));
        lamp->part = NULL;
    }
    vec3_to_floats((Vec3){power.r, power.g, power.b}, lamp->power);
    vec3_to_floats(photon->is_matt ? photon->normal : photon->to_light, lamp->to_light);
    for (int axis = 0; axis < 3; axis++) {
        set->place[axis][index] = (float)vec3_at(vec3_sub(photon->origin, def->centre), axis);
        set->normal[axis][index] = (float)vec3_at(photon->normal, axis);
    }
    set->worth[index] = (float)max2(photon->worth / chance, 1e-12);
}

/* The factor c for which the chances min(c·worth, 1) add up to a little under a whole set. */
static double chance_per_worth(const Photons *photons)
{
    double factor = 0.0;
    for (int pass = 0; pass < 3; pass++) {
        double room = SET_LAMPS - 1e-6, worth = 0.0;
        for (const Photon *photon = photons->items; photon < photons->items + photons->count;
             photon++) {
            const bool is_certain = factor * photon->worth >= 1.0;
            room -= is_certain;
            worth += is_certain ? 0.0 : photon->worth;
        }
        factor = room / worth;
    }
    return factor;
}

/* Keeps all the photons, or a systematic sample of them. */
static void fill(LampSet *set, const VirtualLampsDef *def, const Photons *photons, double u)
{
    const double factor = photons->count > SET_LAMPS ? chance_per_worth(photons) : INFINITY;
    int count = 0;
    for (size_t i = 0; i < photons->count; i++) {
        const double chance = min2(factor * photons->items[i].worth, 1.0);
        u -= chance;
        if (u < 0.0) {
            store(set, count++, def, &photons->items[i], chance);
            u += 1.0;
        }
    }
}

/* NULL if memory runs out. */
static LampRound *make_round(const VirtualLampsDef *def, uint32_t number)
{
    LampRound *round = calloc(1, sizeof *round);
    FlashOutcome outcome = round ? FLASH_WHOLE : FLASH_SHORT;
    Photons photons = {0};
    for (int k = 0; k < REPLICATES && outcome == FLASH_WHOLE; k++) {
        Random stream = {random_seed(def->seed, (uint64_t)number * REPLICATES + k)};
        outcome = photons_flash(&def->sources, random_bits(&stream), &photons);
        fill(&round->sets[k], def, &photons, random_unit(&stream));
    }
    free(photons.items);
    if (!shortage_note(def->shortage, outcome != FLASH_SHORT)) {
        free(round);
        return NULL;
    }
    round->is_whole = outcome == FLASH_WHOLE;
    return round;
}

bool virtual_lamps_open(VirtualLamps *lamps, const VirtualLampsDef *def, Error *error)
{
    *lamps = (VirtualLamps){*def, memory_new(def->round_count, sizeof *lamps->rounds, error)};
    return lamps->rounds != NULL;
}

void virtual_lamps_release(VirtualLamps *lamps)
{
    for (uint32_t i = 0; lamps->rounds && i < lamps->def.round_count; i++) {
        free(lamps->rounds[i]);
    }
    free((void *)lamps->rounds);
    *lamps = (VirtualLamps){0};
}

const LampSet *virtual_lamps_set(const VirtualLamps *lamps, uint64_t seed, uint32_t index)
{
    const uint32_t number = ((uint32_t)(seed >> 33) + index / REPLICATES) % lamps->def.round_count;
    LampRound *round = lamps->rounds[number];
    if (!round) {
        LampRound *made = make_round(&lamps->def, number);
        if (atomic_compare_exchange_strong(&lamps->rounds[number], &round, made)) {
            round = made;
        } else {
            free(made);
        }
    }
    if (!round || !round->is_whole) {
        return NULL;
    }
    /* The rows come from memory while the path finds its first vertex. */
    const LampSet *set = &round->sets[index % REPLICATES];
    for (size_t byte = 0; byte < offsetof(LampSet, lamps); byte += 64) {
        __builtin_prefetch((const char *)set + byte, 0, 2);
    }
    return set;
}

bool virtual_lamps_are_whole(const VirtualLamps *lamps)
{
    for (uint32_t i = 0; i < lamps->def.round_count; i++) {
        const LampRound *round = lamps->rounds[i];
        if (round && !round->is_whole) {
            return false;
        }
    }
    return true;
}

/* worth·min(cos·cos/d², π·far) for each lamp, and the sums of every PICK_LANES-th. */
SIMD_CLONES static void rate(const LampSet *restrict set, const float at[3], const float normal[3],
                             float most, float *restrict rates, float *restrict sums)
{
    const float x = at[0], y = at[1], z = at[2], nx = normal[0], ny = normal[1], nz = normal[2];
#pragma omp simd
    for (int i = 0; i < SET_LAMPS; i++) {
        const float dx = set->place[0][i] - x, dy = set->place[1][i] - y, dz = set->place[2][i] - z;
        const float squared = dx * dx + dy * dy + dz * dz;
        const float received = dx * nx + dy * ny + dz * nz;
        const float sent =
            -(dx * set->normal[0][i] + dy * set->normal[1][i] + dz * set->normal[2][i]);
        const float form =
            (received + HORIZON_COSINE * sqrtf(squared)) * sent / (squared * squared);
        const float rated = set->worth[i] * float_min(form, most);
        rates[i] = float_min(received, sent) > 0.0F ? rated : 0.0F;
    }
#pragma omp simd
    for (int lane = 0; lane < PICK_LANES; lane++) {
        float sum = 0.0F;
#pragma GCC unroll 16
        for (int i = 0; i < SET_LAMPS; i += PICK_LANES) {
            sum += rates[i + lane];
        }
        sums[lane] = sum;
    }
}

/* The item whose stretch of the running sum holds `*left`, which becomes the place within it. */
static int find(const float *items, int count, int stride, float *left)
{
    int found = 0;
    float before = 0.0F, sum = 0.0F;
    for (int i = 0; i < count; i++) {
        sum += items[(ptrdiff_t)i * stride];
        found += sum <= *left;
        before = sum <= *left ? sum : before;
    }
    *left -= before;
    return found;
}

int virtual_lamps_pick(const VirtualLamps *lamps, const LampSet *set, const Vertex *vertex,
                       double u, int times, LampPick *picks)
{
    float at[3], normal[3], rates[SET_LAMPS], sums[PICK_LANES], total = 0.0F;
    vec3_to_floats(vec3_sub(vertex->point, lamps->def.centre), at);
    vec3_to_floats(vertex->normal, normal);
    rate(set, at, normal, (float)(PI * lamps->def.far_per_m2), rates, sums);
    for (int lane = 0; lane < PICK_LANES; lane++) {
        total += sums[lane];
    }
    int count = 0;
    for (int k = 0; k < times && total > 0.0F; k++) {
        float left = (float)((k + u) / times) * total;
        const int lane = find(sums, PICK_LANES, 1, &left);
        const int row =
            lane < PICK_LANES ? find(rates + lane, PICK_ROWS, PICK_LANES, &left) : PICK_ROWS;
        if (row == PICK_ROWS) {
            continue; /* rounding took it past the last, about once in 10⁷ */
        }
        const int index = row * PICK_LANES + lane;
        if (count == 0 || picks[count - 1].lamp != &set->lamps[index]) {
            picks[count++] = (LampPick){&set->lamps[index], 0.0};
            __builtin_prefetch(&set->lamps[index]);
            __builtin_prefetch(&set->lamps[index].power[2]);
        }
        picks[count - 1].weight += total / ((double)rates[index] * times);
    }
    return count;
}

Rgb virtual_lamp_shine(const VirtualLamp *lamp, const PathScene *scene, Vec3 dir, double *cosine)
{
    const Rgb power = {lamp->power[0], lamp->power[1], lamp->power[2]};
    const Vec3 to_light = vec3_from_floats(lamp->to_light);
    if (lamp->part) {
        return rgb_mul(power, reflect(lamp, scene, to_light, dir, cosine));
    }
    *cosine = max2(vec3_dot(to_light, dir), 0.0);
    return rgb_scale(power, *cosine);
}
