#ifndef MEDIUM_MEDIA_H
#define MEDIUM_MEDIA_H

#include "base/error.h"
#include "base/matrix.h"
#include "base/rgb.h"
#include "medium/grid.h"
#include "medium/phase.h"
#include "medium/profile.h"
#include "numeric/random.h"

/* All that scatters or absorbs light between surfaces, and the ground under it. Coefficients are
 * per metre and by channel. Any thread may call these; a `count` is at most BATCH, and may be 0. */
typedef struct Media Media;

/* What a medium is made of: its coefficients at density 1, and its phase function. */
typedef struct {
    Rgb scattering, absorption;
    PhaseDef phase;
} ScattererDef;

/* A medium of density exp((base − altitude)/scale height), times its profile. */
typedef struct {
    ScattererDef scatterer;
    double base_m, scale_height_m; /* the latter is infinite for a uniform medium */
    Profile profile;
    int component; /* MEDIUM_RAYLEIGH and so on */
} LayeredMediumDef;

/* Light is also reported by the component that scattered it towards the eye. */
enum { MEDIUM_RAYLEIGH, MEDIUM_MIE, MEDIUM_HEIGHT, MEDIUM_COUNT };
/* Inner loops are unrolled over the first COMMON_LAYERS. */
enum { MAX_LAYERED_MEDIA = 10, COMMON_LAYERS = 3 };

typedef enum { DENSITY_BOX, DENSITY_SPHERE, DENSITY_GRID } DensityShape;

/* A grid that repeats does so this many times each way. */
enum { MAX_VOLUMES = 256, VOLUME_REPEATS = 1024 };

/* A local medium. It adds to the others, and counts as the component MEDIUM_HEIGHT. */
typedef struct {
    ScattererDef scatterer;
    DensityShape shape;
    Mat4 world_from_local;
    Vec3 half_size; /* about the local origin; a sphere's radius on every axis */

    const DensityGrid *grid;
    Mat4 local_from_index;
    bool has_border; /* density falls to the border's values; otherwise it ends halfway there */
    bool is_nearest, repeats[3];

    /* See volume_fade.h; zeros give no fade. Lengths are local, but for the height. */
    double edge_fade, edge_distance;
    double ramps[6], ramp_power; /* from the faces −x, +x, −y, +y, −z and +z */
    double height_falloff_per_m;
} VolumeDef;

typedef struct {
    bool is_flat, has_ground; /* a planet is a sphere whose top is the origin */
    double radius_m, top_m;
    Rgb ground_albedo;
    LayeredMediumDef layers[MAX_LAYERED_MEDIA]; /* zero coefficients where there is none */
    Rgb ozone;                                  /* the absorption at its peak */
    const VolumeDef *volumes;
    int volume_count;
    Vec3 sun_direction; /* unit, towards the sun */
    bool dims_sun;      /* whether light is dimmed on its way in */
} MediaDef;

/* What the descriptor points to must outlive the result. */
Media *media_create(const MediaDef *def, Error *error);
void media_destroy(Media *media);
/* The descriptor that they were made from. */
const MediaDef *media_def(const Media *media);
bool media_scatter_light(const Media *media);
/* The largest `peak_g` of their phase functions. */
double media_peak_g(const Media *media);

double media_altitude(const Media *media, Vec3 point);
/* The ground's normal below a point. */
Vec3 media_up(const Media *media, Vec3 point);
/* How far the horizon lies below level, from an altitude. */
double media_horizon_dip_rad(const Media *media, double altitude_m);

/* Fails for a point under the ground. The message lacks a subject: "is 3 m under the ground". */
bool media_check_eye(const Media *media, Vec3 eye, Error *error);
/* Infinite if the ray misses the ground. */
double media_ground_distance(const Media *media, Ray ray);
/* The stretch of a ray that lies in the ground's own shadow; false if there is none. */
bool media_night(const Media *media, Ray ray, double *start, double *end);

/* Without noise, whether or not the ground is in the way of a finite length. */
void media_transmittance(const Media *media, const Ray *rays, const double *lengths, int count,
                         Rgb *transmittance);
/* The share of sunlight that reaches each point: 0 in the ground's shadow, and otherwise 1 unless
 * `dims_sun`. */
void media_sunlight(const Media *media, const Vec3 *points, int count, Rgb *share);

/* The same of a lamp's light, along rays that end at it. */
void media_lamplight(const Media *media, const Ray *rays, const double *lengths, int count,
                     Rgb *share);

/* For paths: unbiased estimates of the first two, which may be far quicker in local volumes. Each
 * item has its own stream of random numbers, and an estimate of sunlight may be negative. `rays`
 * point at the sun's disc. */
void media_estimate_transmittance(const Media *media, const Ray *rays, const double *lengths,
                                  Random *streams, int count, Rgb *transmittance);
void media_estimate_sunlight(const Media *media, const Ray *rays, Random *streams, int count,
                             Rgb *share);

/* Roughly the optical depth towards the sun, in the clearest channel, of the deepest grid that
 * holds each point. Negative if none does. */
void media_guess_sun_depths(const Media *media, const Vec3 *points, int count, double *depths);

typedef struct {
    Rgb scattering, extinction; /* at density 1 */
    Phase phase;
    int component; /* MEDIUM_RAYLEIGH and so on */
    int number;    /* among the media's layers, and then their volumes */
} Scatterer;

Scatterer scatterer_make(const ScattererDef *def, int component);

/* Light behind this optical depth, 1e-10 of it, counts as none. */
#define DARK_DEPTH 23.0

/* The column that gives every channel which is dimmed at all this optical depth. */
double scatterer_opaque_column(const Scatterer *scatterer, double depth);

enum { MEDIUM_POINT_PARTS = MAX_LAYERED_MEDIA + 2 };

/* The media at a point. If more than these overlap, one of the rest is drawn to stand for them. */
typedef struct {
    int count;
    struct {
        const Scatterer *scatterer;
        double density;
    } parts[MEDIUM_POINT_PARTS];
} MediumPoint;

/* σs, summed over the media. */
Rgb medium_scattering(const MediumPoint *point);
/* Σ σs·p(cosine), per metre and steradian. Unless NULL, `pdf` gets the density per steradian with
 * which medium_sample() draws that cosine for a path of this throughput. */
Rgb medium_evaluate(const MediumPoint *point, double cosine, Rgb throughput, double *pdf);
/* The cosine of a turn, from one number in [0, 1). */
double medium_sample(const MediumPoint *point, Rgb throughput, double u);

typedef struct {
    Ray ray;
    double length_m; /* to a surface or the ground; infinite on the sky */
    Rgb throughput;  /* of the path, which steers choices among coloured media; not black */
    double u;        /* in [0, 1): decides most of the distance, so stratify it */
    /* From 0 to 1: how much of its natural chance to give to reaching the end, for which the weight
     * makes up. 1 is plain tracking. 0 forces a collision, if the end is known to give no light. */
    double end_worth;
} FlightDef;

/* Whether a ray meets the bounds of a volume, where a collision is never forced. */
bool media_crosses_volume(const Media *media, Ray ray, double length_m);

/* Where a free flight ends. The radiance along the ray is estimated without bias by
 *
 *   weight·∫ medium_evaluate(point)·L dω   if it scatters,   weight·L(end)   if not. */
typedef struct {
    bool scatters;
    double distance_m; /* these two are set if it scatters */
    MediumPoint point; /* its densities may be scaled, and the weight then makes up for that */
    Rgb weight;        /* without the path's throughput; black if nothing is left to follow */
} Flight;

/* Null collisions are passed inside, and absorption only lowers the weight. */
void media_fly(const Media *media, const FlightDef *defs, Random *streams, int count,
               Flight *flights);

#endif
