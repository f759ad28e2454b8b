#include "shadow/packet.h"

#include <stdlib.h>

/* Stands in for an infinite length. */
#define LONGEST_M 1e15

static void load_lane(Packet *packet, int i, const Casters *casters, Ray ray, double length)
{
    const Vec3 origin = mat4_point(&casters->light_from_world, ray.origin);
    const Vec3 dir = mat4_direction(&casters->light_from_world, ray.dir);
    const double across = sqrt(dir.x * dir.x + dir.y * dir.y);
    const bool is_parallel = across < LEAST_ACROSS;
    packet->x[i] = origin.x;
    packet->y[i] = origin.y;
    packet->z[i] = origin.z;
    packet->ex[i] = is_parallel ? 0.6 : dir.x / across;
    packet->ey[i] = is_parallel ? 0.8 : dir.y / across;
    packet->across[i] = max2(across, LEAST_ACROSS);
    packet->per_across[i] = 1.0 / packet->across[i];
    packet->down[i] = dir.z;
    packet->length[i] = min2(length, LONGEST_M);
    packet->open_start[i] = INFINITY;
    packet->open_end[i] = -INFINITY;
    packet->added[i] = (Interval){INFINITY, -INFINITY};
    const double slack = 1e-6 * vec3_largest(vec3_abs(origin));
    const double slope = dir.z / packet->across[i];
    packet->rough.x[i] = (float)origin.x;
    packet->rough.y[i] = (float)origin.y;
    packet->rough.z[i] = (float)(origin.z + slack);
    packet->rough.ex[i] = (float)packet->ex[i];
    packet->rough.ey[i] = (float)packet->ey[i];
    packet->rough.slack[i] = (float)slack;
    packet->rough.per_x[i] = (float)clamp(1.0 / packet->ex[i], -1e12, 1e12);
    packet->rough.per_y[i] = (float)clamp(1.0 / packet->ey[i], -1e12, 1e12);
    packet->rough.slope[i] = (float)(slope + 1e-6 * fabs(slope));
}

void packet_load(Packet *packet, const Casters *casters, const Ray *rays, const double *lengths,
                 int count)
{
    packet->rays = rays;
    packet->count = count;
    for (int i = 0; i < PACKET_LANES; i++) {
        load_lane(packet, i, casters, rays[i < count ? i : 0], i < count ? lengths[i] : 0.0);
    }
}

void packet_darken(Packet *packet, int i, double start, double end)
{
    start = max2(start, 0.0);
    end = min2(end, packet->length[i]);
    if (!(start < end)) {
        return;
    }
    IntervalSet *darkness = &packet->darkness[i];
    if (packet->open_start[i] < packet->added[i].start ||
        packet->open_end[i] > packet->added[i].end) {
        interval_set_add(darkness, packet->open_start[i], packet->open_end[i]);
    }
    const Interval *joined = interval_set_add(darkness, start, end);
    if (joined) {
        packet->added[i] = *joined;
        packet->open_start[i] = joined->start;
        packet->open_end[i] = joined->end;
    }
}

void packet_finish(Packet *packet, const Casters *casters, SegmentBuffer *buffer,
                   Visibility *results)
{
    mask_queue_flush(&packet->cuts.queue);
    const Box bounds = casters->world->bounds;
    const double size = vec3_length(vec3_sub(bounds.max, bounds.min));
    for (int i = 0; i < packet->count; i++) {
        const double sliver = 1e-11 * (size + vec3_length(packet->rays[i].origin));
        packet_darken(packet, i, packet->open_start[i], packet->open_end[i]);
        results[i] = interval_set_finish(&packet->darkness[i], packet->length[i], sliver, buffer);
    }
}

void packet_release(Packet *packet)
{
    for (int i = 0; i < PACKET_LANES; i++) {
        free(packet->darkness[i].intervals);
    }
}
