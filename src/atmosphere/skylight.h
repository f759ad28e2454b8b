#ifndef ATMOSPHERE_SKYLIGHT_H
#define ATMOSPHERE_SKYLIGHT_H

#include "atmosphere/open_sky.h"

/* The open sky as the environment of surfaces, each of which takes that of its own place. */
typedef struct Skylight Skylight;

/* Call it outside parallel regions. Tables are made later, where they are first read. */
Skylight *skylight_create(const SkySetup *setup, Error *error);
/* Accepts NULL. */
void skylight_destroy(Skylight *skylight);

/* Four nodes along each axis of a lattice in three dimensions, and of one in two. */
enum { SKY_MIX_MAX = 64 + 16 };

typedef struct {
    const EnvFilter *envfilter;
    double weight;
    double relative_error; /* of its radiance, against the sky that it stands for */
    bool is_turned;
} SkyTerm;

/* The sky at one point: a weighted sum of environments. */
typedef struct {
    int count;
    SkyTerm terms[SKY_MIX_MAX];
    Mat4 turn; /* takes the point's directions to those of the turned terms */
} SkyMix;

/* Any thread may call the next two. They make tables, and return false if memory runs out. */

/* The environments to filter for a reflection of this roughness at a point. */
bool skylight_mix(const Skylight *skylight, Vec3 point, double roughness, SkyMix *mix);

/* Whether skylight_means() serves this roughness. It always serves 1, the cosine-weighted mean. */
bool skylight_has_means(const Skylight *skylight, double roughness);

/* What envfilter_convolve() gives for the mix under FILTER_COSINE, but much sooner. Takes at most
 * BATCH points. */
bool skylight_means(const Skylight *skylight, const Vec3 *points, const EnvFilterQuery *queries,
                    int count, Estimate *means);

/* What mirrors see. Where memory runs out, its error is infinite. */
RadianceSource skylight_source(const Skylight *skylight);

#endif
