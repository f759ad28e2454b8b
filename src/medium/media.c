#include "medium/column.h"

#include "base/memory.h"
#include "numeric/quadrature.h"

#include <stdlib.h>

Scatterer scatterer_make(const ScattererDef *def, int component)
{
    return (Scatterer){def->scattering, rgb_add(def->scattering, def->absorption),
                       phase_make(&def->phase), .component = component};
}

double scatterer_opaque_column(const Scatterer *scatterer, double depth)
{
    double least = INFINITY;
    for (int c = 0; c < 3; c++) {
        const double extinction = rgb_at(scatterer->extinction, c);
        least = extinction > 0.0 ? min2(least, extinction) : least;
    }
    return depth / least;
}

static bool is_clear(const ScattererDef *def)
{
    return rgb_is_zero(def->scattering) && rgb_is_zero(def->absorption);
}

static LayeredMedium make_layer(const MediaDef *all, int index)
{
    const LayeredMediumDef *def = &all->layers[index];
    const Rgb extinction = rgb_add(def->scatterer.scattering, def->scatterer.absorption);
    LayeredMedium layer = {
        .scatterer = scatterer_make(&def->scatterer, def->component),
        .scattering = RGB4_OF(def->scatterer.scattering),
        .extinction = RGB4_OF(extinction),
        .base_m = def->base_m,
        .profile = def->profile,
        .falloff_per_m = 1.0 / def->scale_height_m,
    };
    layer.top_density = layer_density(&layer, all->top_m);
    /* What lies above the top is no deeper than its density there over a planet's radius. */
    layer.reaches_top =
        rgb_largest(extinction) * layer.top_density * (all->radius_m + all->top_m) > 1e-14;
    return layer;
}

static bool add_volumes(Media *media, Error *error)
{
    const MediaDef *def = &media->def;
    media->volumes = arena_new(&media->arena, def->volume_count, sizeof(Volume), error);
    media->sun_columns = arena_new(&media->arena, def->volume_count, sizeof(SunColumns *), error);
    bool ok = media->volumes && media->sun_columns;
    for (int v = 0; ok && v < def->volume_count; v++) {
        const VolumeDef *given = &def->volumes[v];
        if (is_clear(&given->scatterer) || (given->grid && given->grid->most == 0.0F)) {
            continue;
        }
        const int at = media->volume_count++;
        media->volumes[at] = volume_make(given);
        media->volumes[at].scatterer.number = media->layer_count + at;
        if (given->grid) {
            media->sun_columns[at] =
                sun_columns_create(&media->volumes[at], def->sun_direction, &media->arena, error);
            ok = media->sun_columns[at] != NULL;
        }
    }
    return ok;
}

Media *media_create(const MediaDef *def, Error *error)
{
    Media *media = memory_new(1, sizeof *media, error);
    if (!media) {
        return NULL;
    }
    *media =
        (Media){.def = *def, .has_ozone = !rgb_is_zero(def->ozone), .ozone = RGB4_OF(def->ozone)};
    quadrature_gauss(COLUMN_NODES, media->gauss_nodes, media->gauss_weights);
    for (int m = 0; m < MAX_LAYERED_MEDIA; m++) {
        if (!is_clear(&def->layers[m].scatterer)) {
            const int at = media->layer_count++;
            media->layers[at] = make_layer(def, m);
            media->layers[at].scatterer.number = at;
            media->has_profiles |= def->layers[m].profile.count > 0;
        }
    }
    if (def->has_ground) {
        Rgb column;
        layers_transmittance(media, &(Ray){.dir.y = 1.0}, &def->top_m, 1, &column);
        media->clearness = column.g;
    }
    if (!add_volumes(media, error)) {
        media_destroy(media);
        return NULL;
    }
    return media;
}

void media_destroy(Media *media)
{
    if (media) {
        arena_release(&media->arena);
    }
    free(media);
}

const MediaDef *media_def(const Media *media)
{
    return &media->def;
}

double media_peak_g(const Media *media)
{
    double g = 0.0;
    for (int m = 0; m < media->layer_count; m++) {
        g = max2(g, media->layers[m].scatterer.phase.peak_g);
    }
    for (int v = 0; v < media->volume_count; v++) {
        g = max2(g, media->volumes[v].scatterer.phase.peak_g);
    }
    return g;
}

bool media_scatter_light(const Media *media)
{
    return media->layer_count > 0 || media->volume_count > 0;
}
