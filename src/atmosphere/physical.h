#ifndef ATMOSPHERE_PHYSICAL_H
#define ATMOSPHERE_PHYSICAL_H

#include "base/shortage.h"
#include "medium/media.h"
#include "scene/physical_keys.h"
#include "shadow/casters.h"
#include "shadow/visibility.h"

/* Radiative transfer through Rayleigh, Mie and height media and ozone (docs/physical.md). Any
 * thread may call these. A ray's result does not depend on the rest of its batch, except that close
 * rays from one point share work (sky_fan.h and pencil.h). */
typedef struct Physical Physical;

typedef struct {
    Vec3 sun_direction; /* unit, towards the sun */
    Rgb sun_irradiance; /* zero without a sun */
    double sun_radius_rad;
    List lamps; /* of LightKeys */
    const VolumeDef *volumes;
    int volume_count;
    Shortage *shortage;    /* raised if lamps or the sun's disc run out of memory */
    double disc_tolerance; /* relative, of the mean over the sun's disc */
    double tolerance;      /* relative, of the first order's quadrature */
    double max_paths;      /* of the higher orders, for one ray; 0 if there are none */
} PhysicalSetup;

/* Copies what it needs of both, but for the volumes' grids and tables. */
Physical *physical_create(const PhysicalKeys *keys, const PhysicalSetup *setup, Error *error);
/* A copy that scatters light only once, and must not outlive `physical`. */
Physical *physical_first_order(const Physical *physical, Error *error);
void physical_destroy(Physical *physical);

const Media *physical_media(const Physical *physical);
/* The same air without its volumes and lamps, which is what the sky's tables hold. */
const Physical *physical_sky(const Physical *physical);

/* Whether results hold Monte Carlo noise. */
bool physical_is_sampled(const Physical *physical);
/* For one ray. */
double physical_max_paths(const Physical *physical);

typedef struct HigherOrders HigherOrders;

typedef struct {
    int count; /* at most BATCH */
    const Ray *rays;
    const double *lengths;             /* to the surface or the ground; infinite on the sky */
    const Visibility *visibility;      /* NULL: only the planet casts a shadow */
    const Rgb *behind;                 /* radiance at the far end, which hides noise; or NULL */
    const Rgb *behind_errors;          /* or NULL */
    const HigherOrders *higher_orders; /* NULL leaves them to the caller */
    /* If not 0, the rays are for a table: higher orders take this many paths, up to `max_paths`,
     * and the quadrature leaves room for the table's own error. */
    double table_paths;
    bool wants_components, skips_first_order;
    bool sees_sun_disc; /* otherwise the sun is a point */
    /* What shades the lamps and the rim of that disc, or NULL; and the rays that it spares, or
     * NULL. */
    const Casters *casters;
    unsigned caster_roles;
    const bool *is_exempt;
} PhysicalRays;

typedef struct {
    Rgb transmittance, inscatter;
    Rgb components[MEDIUM_COUNT]; /* in-scatter without the scene's shadows, if wanted */
    Rgb error;                    /* absolute, of behind·transmittance + inscatter */
} Scattering;

/* Adds to `results`, which hold the first order, the rest. */
struct HigherOrders {
    void (*add)(const void *context, const PhysicalRays *rays, Scattering *results);
    const void *context;
};

void physical_scatter(const Physical *physical, const PhysicalRays *rays, Scattering *results);

#endif
