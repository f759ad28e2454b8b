#include "technique/sun_visibility.h"

#include "technique/marched.h"

#include <stdlib.h>
#include <string.h>

static void find_lengths(const ShadingContext *shading, const Batch *batch, double *lengths)
{
    for (int i = 0; i < batch->count; i++) {
        lengths[i] = !batch->is_sky[i]           ? batch->hits[i].distance
                     : shading->plan->shades_sky ? shading_sky_length(shading, batch->rays[i].dir)
                                                 : 0.0;
    }
}

void sun_visibility_find(const ShadingContext *shading, const Batch *batch, bool is_endless,
                         SunVisibility *lines)
{
    const bool shades_sky = shading->plan->shades_sky;
    is_endless = is_endless && shades_sky && shading->occlusion.method != OCCLUSION_MARCHED;
    double reaches[BATCH];
    find_lengths(shading, batch, lines->lengths);
    for (int i = 0; i < batch->count; i++) {
        reaches[i] = batch->is_sky[i] && is_endless ? INFINITY : lines->lengths[i];
    }
    lines->buffer = (SegmentBuffer){0};
    if (batch->count > 0 &&
        !shortage_note(shading->frame->shortage,
                       occlusion_along(&shading->occlusion, batch->rays, reaches, batch->is_sky,
                                       batch->count, &lines->buffer, lines->visibility))) {
        memset(lines->visibility, 0, sizeof lines->visibility);
    }
}

void sun_visibility_release(SunVisibility *lines)
{
    free(lines->buffer.segments);
}

void sun_visibility_fractions(const ShadingContext *shading, Batch *batch)
{
    if (shading->marched) {
        for (int i = 0; i < batch->count; i++) {
            batch->lit_fraction[i] =
                marched_upsample(shading->marched, batch->pixels[i], batch->depth[i]);
        }
        return;
    }
    double lengths[BATCH];
    find_lengths(shading, batch, lengths);
    if (batch->count > 0) {
        shortage_note(shading->frame->shortage,
                      occlusion_fractions(&shading->occlusion, batch->rays, lengths, batch->is_sky,
                                          batch->count, batch->lit_fraction));
    }
}
