/* A ray takes a direction, from the sky's bright spots or evenly, and then a place: on the portals,
 * or on the disc across a ball round the objects. Its power is the sky's radiance over the product
 * of the two densities, the second on a square metre across the ray. */
#include "path/sky_rays.h"

#define SPOTS_CHANCE 0.5
#define DISC_CHANCE 0.25

static Vec3 draw_direction(const Lights *lights, double spots_chance, double u, double v)
{
    return u < spots_chance ? lights_sample_sky(lights, u / spots_chance, v)
                            : warp_to_cone((Vec3){0.0, 1.0, 0.0}, 2.0,
                                           (u - spots_chance) / (1.0 - spots_chance), v);
}

Rgb sky_ray_send(const Lights *lights, const Portals *portals, const double numbers[6], Ray *ray)
{
    const Box bounds = lights->world->bounds;
    const Vec3 centre = vec3_mix(bounds.min, bounds.max, 0.5);
    const double radius = 0.505 * vec3_length(vec3_sub(bounds.max, bounds.min));
    const double spots_chance = lights->has_sky_spots ? SPOTS_CHANCE : 0.0;
    Ray back = {.dir = draw_direction(lights, spots_chance, numbers[4], numbers[5])};
    Vec3 outward = back.dir;
    back.origin = numbers[2] < DISC_CHANCE
                      ? vec3_add_scaled(
                            centre, warp_about(back.dir, 0.0, sqrt(numbers[0]), numbers[1]), radius)
                      : portals_place(portals, (numbers[2] - DISC_CHANCE) / (1.0 - DISC_CHANCE),
                                      numbers[0], numbers[1], &outward);
    double enter, leave, spots_pdf;
    if (!(vec3_dot(outward, back.dir) > 0.0) || !ray_sphere(back, centre, radius, &enter, &leave)) {
        return rgb_splat(0.0);
    }
    Rgb radiance;
    lights_evaluate_sky(lights, &back.dir, 1, &radiance);
    lights_sky_pdfs(lights, &back.dir, 1, &spots_pdf);
    const double density =
        mix(1.0 / (4.0 * PI), spots_pdf, spots_chance) *
        mix(portals_density(portals, back), 1.0 / (PI * radius * radius), DISC_CHANCE);
    *ray = (Ray){ray_at(back, leave), vec3_scale(back.dir, -1.0)};
    return rgb_scale(radiance, 1.0 / density);
}
