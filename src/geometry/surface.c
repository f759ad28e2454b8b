#include "geometry/surface.h"

#include "asset/pattern.h"
#include "geometry/chart.h"
#include "geometry/surface_extensions.h"

/* Sets `point`, `origin` and both normals, from a unit normal on either side. */
static void surface_place(Surface *surface, Ray ray, double distance, Vec3 normal, double size_m)
{
    surface->point = ray_at(ray, distance);
    surface->face_normal = vec3_dot(normal, ray.dir) > 0.0 ? vec3_scale(normal, -1.0) : normal;
    surface->normal = surface->face_normal;
    const double magnitude = vec3_largest(vec3_abs(ray.origin)) + distance + size_m;
    /* Backing up along the ray clears the other face too, where the hit lies on a crease. */
    surface->origin = vec3_add_scaled(ray_at(ray, distance - 4e-12 * magnitude),
                                      surface->face_normal, 1e-12 * magnitude);
}

static Vec3 interpolate(const float *a, const float *b, const float *c, const Hit *hit)
{
    const Vec3 first = vec3_from_floats(a);
    return vec3_add_scaled(vec3_add_scaled(first, vec3_sub(vec3_from_floats(b), first), hit->u),
                           vec3_sub(vec3_from_floats(c), first), hit->v);
}

static void chart_triangle(Chart *chart, const Part *part, const Hit *hit, Vec3 edge1, Vec3 edge2)
{
    const Mesh *mesh = part->piece->mesh;
    const uint32_t *at = part_corners(part, hit->triangle);
    for (int set = 0; set < MAX_UV_SETS && mesh->uvs[set]; set++) {
        chart->uvs[set] = part_uv(part, set, hit->triangle, hit->u, hit->v);
    }
    if (mesh->tangents) {
        Vec3 axes[2];
        for (int i = 0; i < 2; i++) {
            axes[i] = mat4_direction(&part->world_from_piece,
                                     interpolate(mesh->tangents[at[0]][i], mesh->tangents[at[1]][i],
                                                 mesh->tangents[at[2]][i], hit));
        }
        chart->along_u = axes[0];
        chart->along_v = vec3_scale(axes[1], -1.0);
        return;
    }
    const Uv *uvs = mesh->uvs[part->material->maps[SLOT_NORMAL].set];
    const Uv step1 = {uvs[at[1]].u - uvs[at[0]].u, uvs[at[1]].v - uvs[at[0]].v};
    const Uv step2 = {uvs[at[2]].u - uvs[at[0]].u, uvs[at[2]].v - uvs[at[0]].v};
    const double sign = copysign(1.0, step1.u * step2.v - step1.v * step2.u);
    chart->along_u = vec3_add_scaled(vec3_scale(edge1, sign * step2.v), edge2, -sign * step1.v);
    chart->along_v = vec3_add_scaled(vec3_scale(edge2, sign * step1.u), edge1, -sign * step2.u);
}

/* An instance's normals are rounded to floats as a copy's are, so that the two look the same. */
static Vec3 smooth_normal(const Part *part, const Hit *hit)
{
    const uint32_t *at = part_corners(part, hit->triangle);
    if (part->normals) {
        return vec3_normalize(
            interpolate(part->normals[at[0]], part->normals[at[1]], part->normals[at[2]], hit));
    }
    float normals[3][3];
    for (int i = 0; i < 3; i++) {
        vec3_to_floats(part_normal(part, part->piece->mesh->normals[at[i]]), normals[i]);
    }
    return vec3_normalize(interpolate(normals[0], normals[1], normals[2], hit));
}

/* Returns the normal of the front, before it is turned to the ray. */
static Vec3 place_on_triangle(Ray ray, const Hit *hit, Surface *surface, Chart *chart)
{
    const Part *part = surface->part;
    const Mesh *mesh = part->piece->mesh;
    Vec3 points[3];
    part_triangle(part, hit->triangle, points);
    const Vec3 edge1 = vec3_sub(points[1], points[0]);
    const Vec3 edge2 = vec3_sub(points[2], points[0]);
    Vec3 front =
        vec3_scale(vec3_normalize(vec3_cross(edge1, edge2)), part->is_mirrored ? -1.0 : 1.0);
    surface_place(surface, ray, hit->distance, front, vec3_largest(vec3_abs(edge1)));
    if (mesh->normals) {
        const Vec3 smooth = smooth_normal(part, hit);
        front = vec3_is_zero(smooth) ? front : smooth;
        surface->normal = vec3_scale(front, copysign(1.0, vec3_dot(front, surface->face_normal)));
    }
    if (mesh->colors) {
        const uint32_t *at = part_corners(part, hit->triangle);
        const Vec3 mixed =
            interpolate(mesh->colors[at[0]], mesh->colors[at[1]], mesh->colors[at[2]], hit);
        surface->base_color = rgb_mul(surface->base_color, (Rgb){mixed.x, mixed.y, mixed.z});
    }
    if (part->material->is_textured) {
        chart_triangle(chart, part, hit, edge1, edge2);
    }
    return front;
}

/* An image wraps it upright, as seen from outside, with its centre at +Z. */
static Vec3 place_on_sphere(Ray ray, const Hit *hit, Surface *surface, Chart *chart)
{
    const Part *part = surface->part;
    const Vec3 p = mat4_point(&part->piece_from_world, ray_at(ray, hit->distance));
    const Vec3 front = vec3_normalize(mat4_transposed_direction(&part->piece_from_world, p));
    const Vec3 size = mat4_direction(&part->world_from_piece, p);
    surface_place(surface, ray, hit->distance, front, vec3_largest(vec3_abs(size)));
    if (part->material->is_textured) {
        const Vec3 east = {p.z, 0.0, -p.x};
        chart->uvs[0] = (Uv){0.5 + atan2(p.x, p.z) / (2.0 * PI), acos(clamp(p.y, -1.0, 1.0)) / PI};
        chart->along_u = mat4_direction(&part->world_from_piece, east);
        chart->along_v = mat4_direction(&part->world_from_piece, vec3_cross(east, p));
    }
    return front;
}

/* The hit, moved by a step in its triangle's plane, maybe past an edge. */
static Hit hit_moved(Hit hit, Vec3 step)
{
    Vec3 corners[3];
    part_triangle(hit.part, hit.triangle, corners);
    const Vec3 edge1 = vec3_sub(corners[1], corners[0]);
    const Vec3 edge2 = vec3_sub(corners[2], corners[0]);
    const Vec3 normal = vec3_cross(edge1, edge2);
    const Vec3 dual = vec3_scale(normal, 1.0 / vec3_dot(normal, normal));
    hit.u += vec3_dot(step, vec3_cross(edge2, dual));
    hit.v += vec3_dot(step, vec3_cross(dual, edge1));
    return hit;
}

/* `steps` lie in the triangle's plane. */
static void chart_triangle_steps(Chart *chart, const Hit *hit, const Vec3 steps[2], int anisotropy)
{
    const Hit moved[2] = {hit_moved(*hit, steps[0]), hit_moved(*hit, steps[1])};
    for (int set = 0; set < MAX_UV_SETS && hit->part->piece->mesh->uvs[set]; set++) {
        Uv changes[2];
        for (int i = 0; i < 2; i++) {
            const Uv there = part_uv(hit->part, set, hit->triangle, moved[i].u, moved[i].v);
            changes[i] = (Uv){there.u - chart->uvs[set].u, there.v - chart->uvs[set].v};
        }
        chart->footprints[set] = (UvFootprint){changes[0], changes[1], anisotropy};
    }
}

static void chart_sphere_steps(Chart *chart, const Surface *surface, const Vec3 steps[2],
                               int anisotropy)
{
    const Mat4 *piece_from_world = &surface->part->piece_from_world;
    const Vec3 p = mat4_point(piece_from_world, surface->point);
    const double ring = max2(sqrt(p.x * p.x + p.z * p.z), 1e-9);
    Uv changes[2];
    for (int i = 0; i < 2; i++) {
        const Vec3 step = mat4_direction(piece_from_world, steps[i]);
        changes[i] =
            (Uv){(p.z * step.x - p.x * step.z) / (2.0 * PI * ring * ring), -step.y / (PI * ring)};
    }
    chart->footprints[0] = (UvFootprint){changes[0], changes[1], anisotropy};
}

static void chart_footprints(Chart *chart, Ray ray, const RaySpread *spread, const Hit *hit,
                             const Surface *surface)
{
    Vec3 steps[2];
    spread_on_plane(spread, ray, hit->distance, surface->face_normal, steps);
    if (hit->part->piece->mesh) {
        chart_triangle_steps(chart, hit, steps, spread->anisotropy);
    } else {
        chart_sphere_steps(chart, surface, steps, spread->anisotropy);
    }
}

static Rgb painted(const Part *part, Rgb color, const Chart *chart, int face, bool is_back)
{
    const Material *material = part->material;
    if (material->keys.pattern) {
        const Uv uv = chart->uvs[0];
        const Uv span = part->piece->span;
        const PatternPoint point = {
            {(uv.u - 0.5) * span.u, (uv.v - 0.5) * span.v}, span, face, is_back};
        color = pattern_color(material->keys.pattern, color, point);
    }
    return rgb_mul(color, slot_color(material, SLOT_BASE_COLOR, chart));
}

void surface_of_card(Ray ray, const RaySpread *spread, const Hit *hit, Surface *surface)
{
    const Part *card = hit->part;
    const Material *material = card->material;
    *surface = (Surface){.part = card,
                         .point = ray_at(ray, hit->distance),
                         .face_normal = vec3_normalize(mat4_row(&card->piece_from_world, 1)),
                         .is_unlit = true};
    Chart chart = {.uvs = {part_uv(card, 0, hit->triangle, hit->u, hit->v)}};
    if (spread && material->has_minified) {
        chart_footprints(&chart, ray, spread, hit, surface);
    }
    const Rgb color =
        painted(card, material->keys.base_color, &chart, pattern_face(surface->face_normal), false);
    const double alpha = slot_value(material, SLOT_ALPHA, &chart);
    /* A card is blended, though its material does not say so. */
    const bool holds_alpha = material->textures[SLOT_ALPHA].is_premultiplied &&
                             !material->textures[SLOT_BASE_COLOR].is_premultiplied;
    surface->base_color = holds_alpha ? rgb_scale(color, alpha > 0.0 ? 1.0 / alpha : 0.0) : color;
    surface->transparency = 1.0 - material->keys.alpha * alpha;
}

static void apply_textures(Surface *surface, const Chart *chart, Vec3 front)
{
    const Part *part = surface->part;
    const Material *material = part->material;
    surface->base_color =
        painted(part, surface->base_color, chart,
                part->piece->face >= 0 ? part->piece->face : pattern_face(front),
                vec3_dot(vec3_cross(chart->along_v, chart->along_u), surface->face_normal) < 0.0);
    surface->emission = rgb_mul(surface->emission, slot_color(material, SLOT_EMISSION, chart));
    surface->metallic *= slot_value(material, SLOT_METALLIC, chart);
    surface->roughness *= slot_value(material, SLOT_ROUGHNESS, chart);
    surface->roughness = material->has_gloss ? 1.0 - surface->roughness : surface->roughness;
    surface->specular *= slot_value(material, SLOT_SPECULAR, chart);
    surface->occlusion =
        material->keys.occlusion_strength * (1.0 - slot_value(material, SLOT_OCCLUSION, chart));
    surface->normal = slot_normal(material, SLOT_NORMAL, material->keys.normal_scale, chart, front,
                                  surface->normal);
}

static double blended_alpha(const Hit *hit, const Chart *chart)
{
    const Part *part = hit->part;
    const double of_vertices =
        part->piece->mesh ? part_vertex_alpha(part, hit->triangle, hit->u, hit->v) : 1.0;
    return saturate(part->material->keys.alpha * slot_value(part->material, SLOT_ALPHA, chart) *
                    of_vertices);
}

void surface_at(Ray ray, const Hit *hit, Surface *surface)
{
    surface_over(ray, NULL, hit, surface);
}

/* A surface that has its shape, but not yet its textures. */
typedef struct {
    Chart chart;
    Vec3 front;
} Unpainted;

static void shape(Ray ray, const RaySpread *spread, const Hit *hit, Surface *surface,
                  Unpainted *unpainted)
{
    surface->part = hit->part;
    surface->veil = NULL;
    const Material *material = surface->part->material;
    surface->base_color = material->keys.base_color;
    surface->emission = material->keys.emission;
    surface->metallic = material->keys.metallic;
    surface->roughness = material->keys.roughness;
    surface->specular = material->keys.specular;
    surface->is_unlit = material->keys.unlit;
    Chart *chart = &unpainted->chart;
    /* Clearing a whole chart is slow, and a plain texture reads no footprint. */
    if (material->is_extended || material->has_minified) {
        *chart = (Chart){0};
    } else {
        memset(chart->uvs, 0, sizeof chart->uvs);
        chart->located = 0;
    }
    unpainted->front = hit->part->piece->mesh ? place_on_triangle(ray, hit, surface, chart)
                                              : place_on_sphere(ray, hit, surface, chart);
    if (spread && material->has_minified) {
        chart_footprints(chart, ray, spread, hit, surface);
    }
}

static void paint(Ray ray, const Hit *hit, const Unpainted *unpainted, Surface *surface)
{
    const Material *material = surface->part->material;
    const Chart *chart = &unpainted->chart;
    surface->smooth_normal = surface->normal;
    surface->occlusion = surface->normal_change = 0.0;
    if (material->is_textured) {
        apply_textures(surface, chart, unpainted->front);
    }
    surface->is_extended = material->is_extended;
    if (material->is_extended) {
        surface_extend(surface, chart, unpainted->front, ray.dir);
    }
    surface->transparency = material->is_blended ? 1.0 - blended_alpha(hit, chart) : 0.0;
}

void surface_over(Ray ray, const RaySpread *spread, const Hit *hit, Surface *surface)
{
    Unpainted unpainted;
    shape(ray, spread, hit, surface, &unpainted);
    paint(ray, hit, &unpainted, surface);
}

/* The core slots of a material that are read at one place, as those of a set of maps are. */
typedef struct {
    const Material *material;
    unsigned slots; /* a bit for each */
} SlotSet;

static bool is_read_alike(const Material *material, int a, int b)
{
    const UvMap *first = &material->maps[a], *second = &material->maps[b];
    bool is_alike = first->set == second->set &&
                    texture_shares_points(&material->textures[a], &material->textures[b]);
    for (int i = 0; i < 6; i++) {
        is_alike &= first->m[i / 3][i % 3] == second->m[i / 3][i % 3];
    }
    return is_alike;
}

static SlotSet slot_set_of(const Material *material)
{
    SlotSet set = {material, 0};
    for (int slot = 0; material->is_textured && !material->has_minified && slot <= SLOT_OCCLUSION;
         slot++) {
        const Texture *texture = &material->textures[slot];
        if (texture->planes[0] && !texture->is_premultiplied &&
            (!set.slots || is_read_alike(material, __builtin_ctz(set.slots), slot))) {
            set.slots |= 1U << slot;
        }
    }
    return set;
}

static void locate_texels(const SlotSet *set, Chart *chart)
{
    const Texture *textures = set->material->textures;
    const int first = __builtin_ctz(set->slots);
    texture_locate(&textures[first], slot_uv(set->material, first, chart), &chart->point);
    chart->located = set->slots;
    for (unsigned left = set->slots; left; left &= left - 1) {
        texture_prefetch(&textures[__builtin_ctz(left)], &chart->point);
    }
}

void surfaces_at(const Ray *rays, const Hit *hits, const int *chosen, int count, Surface *surfaces)
{
    enum { LEAD = 8 };
    Unpainted waiting[LEAD];
    SlotSet set = {0};
    for (int k = 0; k < count + LEAD; k++) {
        Unpainted *unpainted = &waiting[k % LEAD];
        if (k >= LEAD) {
            const int i = chosen[k - LEAD];
            paint(rays[i], &hits[i], unpainted, &surfaces[i]);
        }
        if (k < count) {
            const int i = chosen[k];
            shape(rays[i], NULL, &hits[i], &surfaces[i], unpainted);
            set =
                hits[i].part->material == set.material ? set : slot_set_of(hits[i].part->material);
            if (set.slots) {
                locate_texels(&set, &unpainted->chart);
            }
        }
    }
}

void surface_beside(Ray ray, const RaySpread *spread, const Hit *hit, const Surface *surface,
                    int axis, double sign, Surface *beside)
{
    const Ray next = {vec3_add_scaled(ray.origin, spread->origin[axis], sign),
                      vec3_normalize(vec3_add_scaled(ray.dir, spread->dir[axis], sign))};
    const Vec3 normal = surface->face_normal;
    const double distance = vec3_dot(vec3_sub(surface->point, next.origin), normal) /
                            min2(vec3_dot(next.dir, normal), -1e-9);
    Hit moved = hit->part->piece->mesh
                    ? hit_moved(*hit, vec3_sub(ray_at(next, distance), surface->point))
                    : *hit;
    moved.distance = distance;
    surface_over(next, spread, &moved, beside);
}
