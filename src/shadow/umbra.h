#ifndef SHADOW_UMBRA_H
#define SHADOW_UMBRA_H

#include "shadow/packet.h"

/* Each adds the shadow of one primitive to the darkness of a packet's rays. A triangle cuts a ray's
 * plane in a segment, and what lies of that on the sun's side darkens one interval. `vertices` are
 * in light space. The shadow of a masked triangle waits for the packet's queue to be flushed. */

void umbra_add_triangle(Packet *packet, const Vec3 vertices[3]);
void umbra_add_masked(Packet *packet, const Part *part, const Mask *mask, size_t triangle,
                      const Vec3 vertices[3]);
void umbra_add_sphere(Packet *packet, const Part *part, Vec3 world_sun);

/* The ends of a triangle's cut in its mask. They lie at `shares` of the way from the corners
 * `firsts` to corners 1 and 2. */
void umbra_mask_ends(const Part *part, size_t triangle, const int firsts[2], const double shares[2],
                     MaskEnd ends[2]);

#endif
