#ifndef LIGHT_LIGHTS_H
#define LIGHT_LIGHTS_H

#include "envfilter/envfilter.h"
#include "light/emitter.h"
#include "light/lamp.h"
#include "light/sun.h"

/* Every source of light in a frame. The sun and the sky are sampled on their own, and one tree
 * chooses among the local lights, which are the lamps and then the emitters. Any thread may use it.
 */
typedef struct {
    Sun sun;
    const EnvFilter *sky;
    bool has_sky;       /* it is not black */
    bool has_sky_spots; /* it has bright parts, which lights_sample_sky() draws */
    Lamp *lamps;
    size_t lamp_count;
    bool has_lamp_spheres; /* some lamp has a radius */
    Emitter *emitters;
    size_t emitter_count;
    bool misses_emission; /* some may lie outside the emitters, as in a texel that was not read */
    LightTree tree;

    /* From a hit to its emitter. */
    const World *world;
    uint32_t *first_cells; /* of each part; UINT32_MAX if it has none */
    EmissionCells cells;
    uint32_t *cell_lights; /* of each cell that is not cut; UINT32_MAX if it is black */
} Lights;

typedef struct {
    const SunKeys *sun;   /* may be NULL */
    List lamps;           /* of LightKeys */
    const EnvFilter *sky; /* this and the world must outlive the lights */
    const World *world;
} LightsDef;

/* Call it outside parallel regions. */
Lights *lights_create(const LightsDef *def, Error *error);
/* Accepts NULL. */
void lights_destroy(Lights *lights);

/* A direction towards a local light. */
typedef struct {
    size_t light; /* a lamp's index, or the number of lamps plus an emitter's */
    Vec3 dir;
    double chance; /* of choosing this light */
    double pdf;    /* of `dir` by solid angle, given the light; infinite for a point */
    /* The radiance over `pdf`. An emitter's is a guess, to be replaced by what the ray meets. */
    Rgb weight;
    double distance_m; /* to a lamp */
} LightSample;

/* The three numbers are in [0, 1). False if no light is chosen. */
bool lights_sample(const Lights *lights, const Receiver *receiver, double choice, double u,
                   double v, LightSample *sample);

/* The same for one lamp, with a chance of 1. */
bool lights_sample_lamp(const Lights *lights, size_t lamp, Vec3 point, double u, double v,
                        LightSample *sample);

/* The sample of a lamp with a radius that has this direction. False if that misses the lamp. */
bool lights_evaluate_lamp(const Lights *lights, size_t lamp, Ray ray, LightSample *sample);

/* The light that a hit belongs to. False if lights_sample() never aims at it. */
bool lights_find_emitter(const Lights *lights, const Hit *hit, size_t *light);

/* The chance times the pdf with which lights_sample() gives a direction that ends in this hit. */
double lights_emitter_pdf(const Lights *lights, const Receiver *receiver, Vec3 dir, const Hit *hit);

/* The sky, along unit directions. Sampling needs `has_sky_spots`. */
static inline void lights_evaluate_sky(const Lights *lights, const Vec3 *dirs, int count,
                                       Rgb *radiance)
{
    envfilter_read(lights->sky, dirs, count, radiance);
}

static inline Vec3 lights_sample_sky(const Lights *lights, double u, double v)
{
    return envfilter_sample_spots(lights->sky, u, v);
}

void lights_sky_pdfs(const Lights *lights, const Vec3 *dirs, int count, double *pdfs);

#endif
