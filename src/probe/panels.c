#include "probe/panels.h"

#include "base/simd.h"

/* The lobe's own rays serve better for a panel that is wider than this. */
#define WIDEST_SR 1.0
/* A glint is covered by rectangles that reach 2, 8, 32 and 128 times as far as its core, since
 * GGX's tail holds 1/k² of the light beyond k times. The lobe's own rays find a wider tail. */
enum { GLINT_LAYERS = 4 };
#define WIDEST_TAIL_RAD 0.12

static Vec3 in_axes(const PanelViewer *viewer, Vec3 v)
{
    return (Vec3){vec3_dot(viewer->axes[0], v), vec3_dot(viewer->axes[1], v),
                  vec3_dot(viewer->axes[2], v)};
}

/* GGX's D towards a unit direction. */
static double lobe_towards(const PanelViewer *viewer, Vec3 dir)
{
    const Vec3 half = vec3_add((Vec3){dir.x, dir.y, max2(dir.z, 0.0)}, viewer->view);
    const double alpha = viewer->alpha;
    const double root = alpha * vec3_dot(half, half) /
                        (half.x * half.x + half.y * half.y + alpha * alpha * half.z * half.z);
    return root * root / PI;
}

/* Keeps the panels sorted by appeal. `middle` and the half sides are in the world's axes. */
static void offer(Panels *panels, const PanelViewer *viewer, Vec3 middle, Vec3 across, Vec3 down,
                  double radiance)
{
    middle = in_axes(viewer, vec3_sub(middle, viewer->origin));
    across = in_axes(viewer, across);
    down = in_axes(viewer, down);
    const double distance = vec3_length(middle);
    const double solid_angle =
        4.0 * fabs(vec3_dot(middle, vec3_cross(across, down))) / (distance * distance * distance);
    const double size = (vec3_dot(across, across) + vec3_dot(down, down)) / (distance * distance);
    const bool is_edge_on = !(solid_angle > 1e-6 * size + 1e-18);
    if (is_edge_on || solid_angle > WIDEST_SR || middle.z + fabs(across.z) + fabs(down.z) <= 0.0) {
        return;
    }
    const Panel panel = {
        vec3_sub(middle, vec3_add(across, down)), vec3_scale(across, 2.0), vec3_scale(down, 2.0),
        radiance * solid_angle * lobe_towards(viewer, vec3_scale(middle, 1.0 / distance))};
    int at = panels->count;
    panels->count += panels->count < PANELS_MAX;
    for (; at > 0 && panels->panels[at - 1].appeal < panel.appeal; at--) {
        if (at < PANELS_MAX) {
            panels->panels[at] = panels->panels[at - 1];
        }
    }
    if (at < PANELS_MAX) {
        panels->panels[at] = panel;
    }
}

/* The faces that are turned to a point cover a block's outline exactly. */
static void offer_glow(Panels *panels, const PanelViewer *viewer, const Glow *glow)
{
    const Block *block = &glow->block;
    for (int axis = 0; axis < 3; axis++) {
        const Vec3 across = block->halves[(axis + 1) % 3], down = block->halves[(axis + 2) % 3];
        const Vec3 normal = vec3_cross(across, down);
        const double height = vec3_dot(normal, vec3_sub(viewer->origin, block->centre));
        const double depth = vec3_dot(normal, block->halves[axis]);
        if (fabs(height) > fabs(depth)) {
            const Vec3 middle =
                vec3_add_scaled(block->centre, block->halves[axis], copysign(1.0, height * depth));
            offer(panels, viewer, middle, across, down, glow->radiance);
        }
    }
}

/* Where a surface mirrors a light to the viewer. */
typedef struct {
    Vec3 point, normal;
    double curvature_per_m;
} Glint;

static Vec3 towards_shine(const Shine *shine, Vec3 point)
{
    return shine->is_distant ? shine->place : vec3_normalize(vec3_sub(shine->place, point));
}

static double irradiance_at(const Shine *shine, Vec3 point)
{
    const Vec3 offset = vec3_sub(shine->place, point);
    return shine->is_distant ? shine->strength : shine->strength / vec3_dot(offset, offset);
}

/* In the plane of the centre, the eye and the light, the normal turns from the eye's side to the
 * light's, and leans less and less to the first: bisection finds where it halves their angle. */
static bool find_on_ball(const Block *ball, const Shine *shine, Vec3 eye, Glint *glint)
{
    const double radius = vec3_length(ball->halves[0]);
    Vec3 first = vec3_normalize(vec3_sub(eye, ball->centre));
    Vec3 last = towards_shine(shine, ball->centre), to_eye = first;
    for (int step = 0; step < 24; step++) {
        const Vec3 normal = vec3_normalize(vec3_add(first, last));
        *glint = (Glint){vec3_add_scaled(ball->centre, normal, radius), normal, 1.0 / radius};
        to_eye = vec3_normalize(vec3_sub(eye, glint->point));
        const bool is_past =
            vec3_dot(normal, to_eye) < vec3_dot(normal, towards_shine(shine, glint->point));
        *(is_past ? &last : &first) = normal;
    }
    return vec3_dot(glint->normal, to_eye) > 0.0;
}

/* The block is flat along its last half. */
static bool find_on_flat(const Block *flat, const Shine *shine, Vec3 eye, Glint *glint)
{
    const Vec3 area = vec3_cross(flat->halves[0], flat->halves[1]);
    const Vec3 normal = vec3_normalize(area);
    const double height = vec3_dot(normal, vec3_sub(eye, flat->centre));
    const Vec3 image = vec3_add_scaled(eye, normal, -2.0 * height);
    const Vec3 dir = towards_shine(shine, image);
    const double distance = height / vec3_dot(normal, dir);
    *glint = (Glint){vec3_add_scaled(image, dir, distance), normal, 0.0};
    const Vec3 offset = vec3_sub(glint->point, flat->centre);
    const double along = fabs(vec3_dot(normal, vec3_cross(offset, flat->halves[1])));
    const double beside = fabs(vec3_dot(normal, vec3_cross(offset, flat->halves[0])));
    return distance > 0.0 && max2(along, beside) < vec3_length(area) &&
           (shine->is_distant ||
            height * vec3_dot(normal, vec3_sub(shine->place, flat->centre)) > 0.0);
}

/* As the viewer's ray turns by 1, its reflection at distance d turns from the light by
 *
 *   1 + d/(the light's distance) + 2·d·curvature/cos θ
 *
 * in the plane of incidence, and across it by the same with cos θ for 1/cos θ. The light spreads by
 * its own radius and by 2α, which across that plane is 2α·cos θ. */
static void offer_glint(Panels *panels, const PanelViewer *viewer, const Gloss *gloss,
                        const Shine *shine)
{
    Glint glint;
    if (gloss->alpha + shine->radius_rad == 0.0 ||
        !(gloss->is_ball ? find_on_ball : find_on_flat)(&gloss->block, shine, viewer->origin,
                                                        &glint)) {
        return;
    }
    const Vec3 offset = vec3_sub(glint.point, viewer->origin), dir = vec3_normalize(offset);
    const double distance = vec3_length(offset);
    const double cosine = fabs(vec3_dot(dir, glint.normal));
    const double nearness =
        shine->is_distant ? 0.0 : 1.0 / vec3_length(vec3_sub(shine->place, glint.point));
    const double flat = 1.0 + distance * nearness, bend = 2.0 * distance * glint.curvature_per_m;
    const double spreads[2] = {2.0 * gloss->alpha + shine->radius_rad,
                               2.0 * gloss->alpha * cosine + shine->radius_rad};
    const double widths[2] = {spreads[0] / (flat + bend / cosine),
                              spreads[1] / (flat + bend * cosine)};
    const double width = sqrt(widths[0] * widths[1]);
    Vec3 sides[2];
    vec3_frame(dir, &sides[0], &sides[1]);
    if (cosine < 1.0 - 1e-9) {
        sides[1] = vec3_normalize(vec3_cross(dir, glint.normal));
        sides[0] = vec3_cross(sides[1], dir);
    }
    const double irradiance = irradiance_at(shine, glint.point);
    for (int layer = 0; layer < (gloss->alpha > 0.0 ? GLINT_LAYERS : 1); layer++) {
        const double reach = 2 << 2 * layer;
        if (layer > 0 && reach * width > WIDEST_TAIL_RAD) {
            return;
        }
        offer(panels, viewer, glint.point, vec3_scale(sides[0], reach * widths[0] * distance),
              vec3_scale(sides[1], reach * widths[1] * distance),
              irradiance / (spreads[0] * spreads[1] * pow(reach, 4.0)));
    }
}

/* A ball's glint has an appeal of about E·D·(R/2d)² at most, which spares finding most of those in
 * a crowd. */
static bool is_outshone(const Panels *panels, const PanelViewer *viewer, const Gloss *gloss,
                        const Shine *shine)
{
    if (!gloss->is_ball || panels->count < PANELS_MAX) {
        return false;
    }
    const Block *ball = &gloss->block;
    const Vec3 offset = in_axes(viewer, vec3_sub(ball->centre, viewer->origin));
    const double size = vec3_dot(ball->halves[0], ball->halves[0]) / vec3_dot(offset, offset);
    return irradiance_at(shine, ball->centre) * lobe_towards(viewer, vec3_normalize(offset)) *
               0.25 * size <
           panels->panels[PANELS_MAX - 1].appeal;
}

void panels_choose(Panels *panels, const Beacons *beacons, const PanelViewer *viewer)
{
    panels->count = 0;
    for (size_t i = 0; i < beacons->glow_count; i++) {
        offer_glow(panels, viewer, &beacons->glows[i]);
    }
    for (size_t i = 0; i < beacons->gloss_count; i++) {
        for (size_t k = 0; k < beacons->shine_count; k++) {
            if (!is_outshone(panels, viewer, &beacons->glosses[i], &beacons->shines[k])) {
                offer_glint(panels, viewer, &beacons->glosses[i], &beacons->shines[k]);
            }
        }
    }
    panels->columns = 1;
    while (2 * panels->columns * panels->columns < panels->count) {
        panels->columns *= 2;
    }
    const int tiles = 2 * panels->columns * panels->columns;
    for (int i = 0; i < panels->count; i++) {
        const Panel *panel = &panels->panels[i];
        const double over = 1.0 / vec3_dot(panel->corner, vec3_cross(panel->across, panel->down));
        const int copies = tiles / panels->count + (i < tiles % panels->count);
        panels->duals[i][0] = vec3_scale(vec3_cross(panel->across, panel->down), over);
        panels->duals[i][1] = vec3_scale(vec3_cross(panel->down, panel->corner), over);
        panels->duals[i][2] = vec3_scale(vec3_cross(panel->corner, panel->across), over);
        panels->scales[i] = fabs(over) * copies / tiles;
    }
}

Vec3 panels_sample(const Panels *panels, double u, double v)
{
    const double x = u * panels->columns, y = v * 2.0 * panels->columns;
    const Panel *panel = &panels->panels[((int)y * panels->columns + (int)x) % panels->count];
    return vec3_normalize(vec3_add_scaled(vec3_add_scaled(panel->corner, panel->across, x - (int)x),
                                          panel->down, y - (int)y));
}

SIMD_CLONES static void add_density(const Vec3 duals[3], double scale, const double *x,
                                    const double *y, const double *z, int count, double *densities)
{
    const Vec3 a = duals[0], b = duals[1], c = duals[2];
#pragma omp simd
    for (int k = 0; k < count; k++) {
        const double s = a.x * x[k] + a.y * y[k] + a.z * z[k];
        const double u = b.x * x[k] + b.y * y[k] + b.z * z[k];
        const double v = c.x * x[k] + c.y * y[k] + c.z * z[k];
        const double density = scale / (s * s * s);
        densities[k] += min2(min2(u, v), s - max2(u, v)) > 0.0 ? density : 0.0;
    }
}

void panels_add_densities(const Panels *panels, const double *x, const double *y, const double *z,
                          int count, double *densities)
{
    for (int i = 0; i < panels->count; i++) {
        add_density(panels->duals[i], panels->scales[i], x, y, z, count, densities);
    }
}
