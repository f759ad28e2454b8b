#ifndef ATMOSPHERE_OPEN_SKY_H
#define ATMOSPHERE_OPEN_SKY_H

#include "atmosphere/flux_grid.h"
#include "atmosphere/physical.h"
#include "atmosphere/sky_lattice.h"
#include "atmosphere/sky_view.h"
#include "base/rgb.h"
#include "envfilter/envfilter.h"

/* All that the sky's light depends on. What it points to must outlive the sky. */
typedef struct {
    const Physical *physical;
    const PhysicalKeys *keys; /* those it was made from */
    Vec3 sun_direction;
    Rgb sun_irradiance;
    const EnvFilter *backdrop; /* the colour or image behind the air; NULL for black */
    double tolerance;
    double first_order_tolerance; /* tighter, in a sampled sky */
    /* For the environments that blur the sky, as in EnvFilterOptions. */
    double queries;
    const ReflectionsKeys *mip_rules;
    bool is_blur_counted; /* false where the reader's own mips blur far more than a SkyMap does */
    HigherOrders higher_orders;
} SkySetup;

/* The physical atmosphere with nothing in it: what rays see of its sky and its ground, without
 * shadows and without the sun's disc. Any thread may use it. It must stay where it was opened. */
typedef struct {
    SkySetup setup;
    Physical *first_order; /* NULL unless the sky is sampled */
    Mat4 origin_frame;     /* the local axes at the world's origin */
    double dim;            /* a radiance that needs no more digits */
    double view_tolerance; /* as in SkyViewOptions */
    FluxGrid *image;       /* the backdrop, or NULL if that is a colour */
    /* The two parts of the ambient light on the ground. */
    SkyLattice *ground_local, *ground_image;
} OpenSky;

/* Call it outside parallel regions. Close the sky even after a failure. */
bool open_sky_open(OpenSky *sky, const SkySetup *setup, Error *error);
void open_sky_close(OpenSky *sky);

/* (∫cos)²/∫cos² over a hemisphere. */
#define COSINE_SOLID_ANGLE (1.5 * PI)

/* Where a point lies on the lattices of the two parts. */
typedef struct {
    double local[LATTICE_AXES], image[LATTICE_AXES];
    Vec3 sunward, up; /* its local x and y */
} SkyPlace;

SkyPlace open_sky_place(const OpenSky *sky, Vec3 point);

/* The point at a place of either lattice, as the origin of its local axes. */
Mat4 open_sky_frame(const OpenSky *sky, const double *place);

/* The sides, anchor and tolerance of a lattice for one part. */
SkyLatticeOptions open_sky_lattice_options(const OpenSky *sky, bool is_image);

/* The cosine-weighted mean of the sky over the ground at a point. False for want of memory. */
bool open_sky_over_ground(const OpenSky *sky, Vec3 point, Estimate *mean);

/* What any ray sees, and the image part of that. Where memory runs out, the error is infinite. */
RadianceSource open_sky_source(const OpenSky *sky);
RadianceSource open_sky_image_source(const OpenSky *sky);

/* The local part from a place, or NULL for want of memory. A sampled sky holds the noise of a mean
 * over `solid_angle` to its share, and 0 asks for its first order alone. Release it with free(). */
SkyViewTable *open_sky_view(const OpenSky *sky, const double *place, double solid_angle,
                            bool skips_ground);

/* How the air and the planet dim the image at a place. */
void open_sky_dimming(const OpenSky *sky, const double *place, FluxDimming *dimming);

#endif
