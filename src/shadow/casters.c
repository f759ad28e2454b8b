#include "shadow/casters.h"

#include "shadow/fit.h"

/* A query is a line across the map that reaches all the way to the sun, so a split along z is worth
 * less than one across it. This steers the tree's shape, and changes no result. */
#define DEPTH_WEIGHT 0.6F
/* Relative to the scene's size: about 16 roundings of a float. */
#define BOX_SLACK 2e-6

static Box primitive_bounds(const void *context, size_t primitive)
{
    const Casters *casters = context;
    const World *world = casters->world;
    const Part *part = world_part(world, primitive);
    Box box = box_empty();
    if (!part_has_roles(part, ROLE_CASTER)) {
        return box;
    }
    if (primitive >= world->triangle_count) {
        return part_bounds(part, &casters->light_from_world);
    }
    for (int corner = 0; corner < 3; corner++) {
        box = box_grow(box, casters->vertices[world->triangles[primitive][corner]]);
    }
    return box;
}

/* For a mask that only the vertices' alpha cuts. */
static const float ONE = 1.0F;
static const Texture SOLID = {.planes = {&ONE}, .width = 1, .height = 1};

static bool is_same_mask(const Mask *mask, const Texture *texture, double threshold)
{
    const Texture *own = mask->texture;
    return mask->threshold == threshold &&
           own->planes[own->channel] == texture->planes[texture->channel] &&
           own->wrap_u == texture->wrap_u && own->wrap_v == texture->wrap_v &&
           own->filter == texture->filter;
}

/* Parts with one image, sampler and threshold share a mask. */
static bool build_masks(Casters *casters, Error *error)
{
    const World *world = casters->world;
    Mask *distinct = arena_new(&casters->arena, world->part_count, sizeof(Mask), error);
    casters->masks = arena_new(&casters->arena, world->part_count, sizeof(Mask), error);
    size_t count = 0;
    for (size_t i = 0; distinct && casters->masks && i < world->part_count; i++) {
        if (!world->parts[i].is_masked) {
            continue;
        }
        const Texture *texture = &world->parts[i].material->textures[SLOT_ALPHA];
        texture = texture_has_value(texture) ? texture : &SOLID;
        const double threshold = material_mask_threshold(world->parts[i].material);
        size_t k = 0;
        while (k < count && !is_same_mask(&distinct[k], texture, threshold)) {
            k++;
        }
        if (k == count &&
            !mask_build(&distinct[count++], texture, threshold, &casters->arena, error)) {
            return false;
        }
        casters->masks[i] = distinct[k];
    }
    return distinct && casters->masks;
}

bool casters_build(Casters *casters, const World *world, Vec3 sun, Error *error)
{
    *casters = (Casters){.world = world, .sun = sun, .light_from_world = fit_light_from_world(sun)};
    if (world->primitive_count == 0) {
        return true;
    }
    const Vec3 centre = mat4_direction(&casters->light_from_world,
                                       vec3_mix(world->bounds.min, world->bounds.max, 0.5));
    for (int row = 0; row < 3; row++) {
        casters->light_from_world.m[row][3] = -vec3_at(centre, row);
    }
    casters->slack =
        (float)(BOX_SLACK * vec3_length(vec3_sub(world->bounds.max, world->bounds.min)));
    Arena *arena = &casters->arena;
    casters->vertices = arena_new(arena, world->vertex_count, sizeof(Vec3), error);
    if (!casters->vertices || !build_masks(casters, error)) {
        return false;
    }
#pragma omp parallel for
    for (size_t i = 0; i < world->vertex_count; i++) {
        casters->vertices[i] = mat4_point(&casters->light_from_world, world->positions[i]);
    }
    const BoxTreeDef def = {world->primitive_count, primitive_bounds, casters, casters->slack,
                            DEPTH_WEIGHT};
    return box_tree_build(&casters->tree, &def, arena, error) &&
           shadow_core_build(&casters->core, world, &casters->light_from_world, casters->vertices,
                             arena, error);
}

void casters_release(Casters *casters)
{
    arena_release(&casters->arena);
}
