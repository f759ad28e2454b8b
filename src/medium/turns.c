#include "medium/turns.h"

#include "medium/layered.h"
#include "numeric/warp.h"

/* The method is that of point.c, mixed with two guides for thin air, whose light is far from even.
 * With the chance h a turn goes towards the horizon, where the air is longest, and with the chance
 * s towards the sun's aureole. With μ the cosine to the zenith and w = HORIZON_WIDTH,
 *
 *   pdf = (1 − h − s)·own + h·w(1 + w)/(4π(|μ| + w)²) + s·HG(g, cosine to the sun)
 *
 * Only a broad phase function can follow the horizon's guide, so h is in proportion to their share.
 * The constants steer and change no expected value.
 *
 * A branch is a further turn, drawn from the sun's lobe alone. If it is taken with the chance b, it
 * and the path's own turn both have pdf = own + b·HG. */
#define HORIZON_CHANCE 0.75
#define HORIZON_WIDTH 0.4
#define SUN_CHANCE 0.17
/* The sun's guide has this share of the media's largest g, and so is a little wider than any peak.
 */
#define SUN_G_SHARE 0.9
#define BROAD_G 0.3

typedef double TurnRow[MOST_TURNS_AT_ONCE];

bool media_turn_together(const Media *media)
{
    return media->volume_count <= 1;
}

SIMD_INLINE int part_count(const Media *media)
{
    return media->layer_count + media->volume_count;
}

SIMD_INLINE const Scatterer *part_scatterer(const Media *media, int number)
{
    return number < media->layer_count ? &media->layers[number].scatterer
                                       : &media->volumes[number - media->layer_count].scatterer;
}

void medium_turns_begin(MediumTurns *turns, const Media *media, double branch_g)
{
    turns->count = 0;
    turns->branch_g = branch_g;
    memset(turns->densities, 0, (size_t)part_count(media) * sizeof *turns->densities);
}

double media_clearness(const Media *media)
{
    return media->volume_count > 0 ? 0.0 : media->clearness;
}

/* throughput·σs of part m, in proportion to which a turn picks it. */
SIMD_INLINE double turn_chance(const MediumTurns *turns, Rgb scattering, int m, int i)
{
    return turns->densities[m][i] *
           (turns->throughput[0][i] * scattering.r + turns->throughput[1][i] * scattering.g +
            turns->throughput[2][i] * scattering.b);
}

typedef struct {
    TurnRow horizon, sun; /* their chances */
    double g;
} Guides;

/* The number that picks the part is stretched to give the cosine too, which keeps its strata. */
SIMD_INLINE void draw_cosines(const Media *media, const MediumTurns *turns, const double *totals,
                              const Guides *guides, double *cosines)
{
    TurnRow left, within;
#pragma omp simd
    for (int i = 0; i < turns->count; i++) {
        const double guided = guides->horizon[i] + guides->sun[i];
        left[i] = (turns->u[i] - guided) / max2(1.0 - guided, 1e-9) * totals[i];
        cosines[i] = 1.0;
    }
    for (int m = 0; m < part_count(media); m++) {
        const Scatterer *scatterer = part_scatterer(media, m);
        const Rgb scattering = scatterer->scattering;
#pragma omp simd
        for (int i = 0; i < turns->count; i++) {
            const double chance = turn_chance(turns, scattering, m, i);
            within[i] = left[i] / chance;
            left[i] -= chance;
        }
        phase_sample_lanes(&scatterer->phase, within, turns->count, cosines);
    }
}

/* Sets `sums` to Σ σs·p(cosine) times the throughput. */
SIMD_INLINE void scatter_through(const Media *media, const MediumTurns *turns,
                                 const double *cosines, TurnRow sums[3])
{
    for (int m = 0; m < part_count(media); m++) {
        const Scatterer *scatterer = part_scatterer(media, m);
        TurnRow phases;
        phase_evaluate_lanes(&scatterer->phase, cosines, turns->count, phases);
        for (int c = 0; c < 3; c++) {
            const double scattering = rgb_at(scatterer->scattering, c);
#pragma omp simd
            for (int i = 0; i < turns->count; i++) {
                const double part =
                    scattering * turns->densities[m][i] * phases[i] * turns->throughput[c][i];
                sums[c][i] = (m > 0 ? sums[c][i] : 0.0) + part;
            }
        }
    }
}

/* Sets the new directions. `cosines` are those of the unguided turns, and then of all. */
SIMD_INLINE void draw_directions(const Media *media, const Guides *guides, MediumTurns *turns,
                                 double *cosines)
{
    const Vec3 sun = media->def.sun_direction;
    TurnRow axes[3], drawn;
#pragma omp simd
    for (int i = 0; i < turns->count; i++) {
        const double u = turns->u[i], h = guides->horizon[i], s = guides->sun[i];
        const double side = min2(2.0 * u / max2(h, 1e-9) - 1.0, 1.0);
        const double level = HORIZON_WIDTH * side / (1.0 + HORIZON_WIDTH - fabs(side));
        const double sunward =
            henyey_greenstein_sample(guides->g, saturate((u - h) / max2(s, 1e-9)));
        const double own = cosines[i];
        drawn[i] = clamp(u < h ? level : u < h + s ? sunward : own, -1.0, 1.0);
    }
    for (int c = 0; c < 3; c++) {
        const double sunward = vec3_at(sun, c);
#pragma omp simd
        for (int i = 0; i < turns->count; i++) {
            const double u = turns->u[i], h = guides->horizon[i];
            const double up = turns->up[c][i], ahead = turns->dir[c][i];
            const double other = u < h + guides->sun[i] ? sunward : ahead;
            axes[c][i] = u < h ? up : other;
        }
    }
    for (int i = 0; i < turns->count; i++) {
        const Vec3 dir = warp_about((Vec3){axes[0][i], axes[1][i], axes[2][i]}, drawn[i],
                                    sqrt(1.0 - drawn[i] * drawn[i]), turns->v[i]);
        const double turned =
            vec3_dot(dir, (Vec3){turns->dir[0][i], turns->dir[1][i], turns->dir[2][i]});
        const double own = cosines[i];
        cosines[i] =
            turns->u[i] < guides->horizon[i] + guides->sun[i] ? clamp(turned, -1.0, 1.0) : own;
        turns->dir[0][i] = dir.x;
        turns->dir[1][i] = dir.y;
        turns->dir[2][i] = dir.z;
    }
}

SIMD_CLONES static void turn_all(const Media *media, MediumTurns *turns)
{
    TurnRow totals = {0}, broad = {0}, cosines, turned[3] = {{0}};
    for (int m = 0; m < part_count(media); m++) {
        const Scatterer *scatterer = part_scatterer(media, m);
        const Rgb scattering = scatterer->scattering;
        const double is_broad = fabs(scatterer->phase.peak_g) < BROAD_G;
#pragma omp simd
        for (int i = 0; i < turns->count; i++) {
            const double chance = turn_chance(turns, scattering, m, i);
            totals[i] += chance;
            broad[i] += is_broad * chance;
        }
    }
    Guides guides;
    guides.g = turns->branch_g > 0.0 ? turns->branch_g : SUN_G_SHARE * media_peak_g(media);
    const double sun_chance = guides.g < BROAD_G ? 0.0 : SUN_CHANCE;
#pragma omp simd
    for (int i = 0; i < turns->count; i++) {
        guides.horizon[i] =
            HORIZON_CHANCE * turns->guidance[i] * broad[i] / max2(totals[i], 1e-300);
        guides.sun[i] = sun_chance * turns->guidance[i] + turns->is_branch[i];
    }
    draw_cosines(media, turns, totals, &guides, cosines);
    draw_directions(media, &guides, turns, cosines);
    scatter_through(media, turns, turns->light_cosine, turns->lit);
    scatter_through(media, turns, cosines, turned);
    const Vec3 sun = media->def.sun_direction;
#pragma omp simd
    for (int i = 0; i < turns->count; i++) {
        const double x = turns->dir[0][i], y = turns->dir[1][i], z = turns->dir[2][i];
        const double level =
            fabs(x * turns->up[0][i] + y * turns->up[1][i] + z * turns->up[2][i]) + HORIZON_WIDTH;
        const double own = (turned[0][i] + turned[1][i] + turned[2][i]) / max2(totals[i], 1e-300);
        const double guided = guides.sun[i] - turns->is_branch[i];
        turns->sunward[i] = henyey_greenstein(guides.g, x * sun.x + y * sun.y + z * sun.z);
        const double pdf = (1.0 - guides.horizon[i] - guided) * own +
                           guides.horizon[i] *
                               (HORIZON_WIDTH * (1.0 + HORIZON_WIDTH) / (4.0 * PI)) /
                               (level * level) +
                           (guided + turns->branch_chance[i]) * turns->sunward[i];
        const double per_pdf = 1.0 / max2(pdf, 1e-300);
        turns->pdf[i] = own > 0.0 ? pdf : 0.0;
        turns->aim[i] = pdf / max2(own, 1e-300);
        turns->throughput[0][i] = turned[0][i] * per_pdf;
        turns->throughput[1][i] = turned[1][i] * per_pdf;
        turns->throughput[2][i] = turned[2][i] * per_pdf;
    }
}

void media_turn(const Media *media, MediumTurns *turns)
{
    turn_all(media, turns);
}
