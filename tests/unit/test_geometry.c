#include "check.h"
#include "refcast/geometry.h"
#include "refcast/render.h"

#include <stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    refcast_scene *scene;
    refcast_geometry *geometry;
} Loaded;

/* Apostrophes stand for quotes. */
static Loaded load(const char *camera, const char *rest, int frame)
{
    char text[2048];
    snprintf(text, sizeof text, "{'image': {'width': 12, 'height': 8}, 'camera': {%s}, %s}", camera,
             rest);
    for (char *at = text; (at = strchr(at, '\''));) {
        *at = '"';
    }
    refcast_error error;
    Loaded loaded = {refcast_scene_parse(text, strlen(text), "scene.json", NULL, &error), NULL};
    CHECK_OK(loaded.scene, error);
    loaded.geometry = refcast_geometry_create(loaded.scene, frame, &error);
    CHECK_OK(loaded.geometry, error);
    return loaded;
}

static void unload(Loaded loaded)
{
    refcast_geometry_destroy(loaded.geometry);
    refcast_scene_destroy(loaded.scene);
}

static Vec3 transform(const double m[16], Vec3 p)
{
    double out[4];
    for (int row = 0; row < 4; row++) {
        out[row] = m[4 * row] * p.x + m[4 * row + 1] * p.y + m[4 * row + 2] * p.z + m[4 * row + 3];
    }
    return vec3_scale(vec3(out[0], out[1], out[2]), 1.0 / out[3]);
}

#define LOOK_AT "'position': [1, 2, 3], 'target': [1, 2, 0]"
#define VIEW "'view': [0.8, 0, -0.6, 1, 0, 1, 0, -2, 0.6, 0, 0.8, 3, 0, 0, 0, 1]"
#define ROOM "'objects': [{'shape': 'box', 'size': [30, 40, 50], 'rotation_deg': [5, 10, 15]}]"

static void test_an_opengl_camera_comes_back_as_it_was_given(void **state)
{
    (void)state;
    const double view[] = {0.8, 0, -0.6, 1, 0, 1, 0, -2, 0.6, 0, 0.8, 3, 0, 0, 0, 1};
    const double projection[] = {1.5, 0, 0.2, 0, 0, 2, -0.1, 0, 0, 0, -1.25, -2.25, 0, 0, -1, 0};
    const Loaded loaded = load(VIEW ", 'convention': 'opengl', 'projection': [1.5, 0, 0.2, 0, "
                                    "0, 2, -0.1, 0, 0, 0, -1.25, -2.25, 0, 0, -1, 0]",
                               ROOM, 0);
    const refcast_camera *camera = &loaded.geometry->camera;
    for (int i = 0; i < 16; i++) {
        CHECK_NEAR(camera->view[i], view[i], 1e-12);
        CHECK_NEAR(camera->projection[i], projection[i], 1e-12);
    }
    /* (9 + 1)/(9 − 1) = 1.25 */
    CHECK_NEAR(camera->near_m, 1.0, 1e-12);
    CHECK_NEAR(camera->far_m, 9.0, 1e-12);
    unload(loaded);
}

static void test_rendered_points_project_to_their_pixel_centres(void **state)
{
    (void)state;
    const char *const cameras[] = {
        LOOK_AT ", 'up': [1, 2, 0], 'fov_y_deg': 70, 'jitter': [0.25, -0.4]",
        LOOK_AT ", 'type': 'orthographic', 'height': 5, 'jitter': [-0.3, 0.1]",
        VIEW ", 'convention': 'direct3d', 'reversed_z': true, "
             "'projection': [1, 0.1, 0.3, 0, 0, 2, 0, 0, 0, 0, 0, 0.1, 0, 0, 1, 0]",
        VIEW ", 'convention': 'vulkan', "
             "'projection': [0.2, 0, 0, 0.1, 0, -0.3, 0, 0.2, 0, 0, -0.01, 0.05, 0, 0, 0, 1]",
    };
    for (int c = 0; c < COUNT_OF(cameras); c++) {
        const Loaded loaded = load(cameras[c], ROOM, 0);
        refcast_error error;
        const refcast_render_options options = {.layers = "position,depth"};
        refcast_image *image = refcast_render(loaded.scene, &options, &error);
        CHECK_OK(image, error);
        for (int i = 0; i < 12 * 8; i++) {
            const int x = i % 12, y = i / 12;
            const Vec3 seen = transform(loaded.geometry->camera.view,
                                        vec3(refcast_image_channel(image, "position.X")[i],
                                             refcast_image_channel(image, "position.Y")[i],
                                             refcast_image_channel(image, "position.Z")[i]));
            const Vec3 ndc = transform(loaded.geometry->camera.projection, seen);
            /* The layers are floats. */
            CHECK_NEAR((ndc.x + 1.0) * 6.0, x + 0.5, 1e-4);
            CHECK_NEAR((1.0 - ndc.y) * 4.0, y + 0.5, 1e-4);
            CHECK_NEAR(-seen.z, refcast_image_channel(image, "Z")[i], 1e-4);
            CHECK(fabs(ndc.z) < 1.0);
        }
        refcast_image_destroy(image);
        unload(loaded);
    }
}

static void test_a_mesh_is_placed_at_its_frame_with_its_material(void **state)
{
    (void)state;
    const Loaded loaded = load(
        LOOK_AT,
        "'sun': {'direction': [0, 3, 4], 'irradiance': [1, 2, 3]}, "
        "'materials': {'m': {'base_color': [0.1, 0.2, 0.3], 'roughness': 0.4, 'metallic': 0.5}}, "
        "'objects': [{'shape': 'cloud'}, {'shape': 'quad', 'size': [2, 6], 'material': 'm', "
        "'capture': false, 'rotation_deg': [0, 0, 90], "
        "'path': [{'frame': 0, 'position': [0, 0, 0]}, {'frame': 4, 'position': [8, 0, 0]}]}]",
        1);
    const refcast_geometry *geometry = loaded.geometry;
    const refcast_mesh *quad = &geometry->meshes[0];
    CHECK(geometry->mesh_count == 2 && geometry->meshes[1].kind == REFCAST_MESH_CLOUD);
    CHECK(quad->object == 1 && quad->triangle_count == 2 && !quad->capture && quad->casts_shadow);
    for (int i = 0; i < 6; i++) {
        const uint32_t at = quad->indices[i];
        const Vec3 expected = {2.0, 2.0 * quad->uvs[2 * at] - 1.0, 6.0 * quad->uvs[2 * at + 1] - 3};
        CHECK_VEC3_NEAR(vec3_from_floats(quad->positions + 3 * at), expected, 0.0);
    }
    CHECK(quad->material.base_color[2] == 0.3 && quad->material.roughness == 0.4);
    CHECK(quad->material.metallic == 0.5 && quad->material.alpha_cutoff == 0.0);
    CHECK(geometry->has_sun && geometry->sun_irradiance[2] == 3.0);
    CHECK_NEAR(geometry->sun_direction[2], 0.8, 1e-15);
    unload(loaded);
}

static void test_a_stretched_sphere_has_the_volume_and_normals_of_its_ellipsoid(void **state)
{
    (void)state;
    const Loaded loaded =
        load(LOOK_AT, "'objects': [{'shape': 'sphere', 'radius': 2, 'scale': [1, 2, 3]}]", 0);
    const refcast_mesh *mesh = loaded.geometry->meshes;
    CHECK(mesh->kind == REFCAST_MESH_SPHERE && mesh->world_from_local[10] == 6.0);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const Vec3 p = vec3_from_floats(mesh->positions + 3 * i);
        const Vec3 gradient = {p.x / 4.0, p.y / 16.0, p.z / 36.0};
        CHECK_NEAR(vec3_dot(p, gradient), 1.0, 1e-6);
        CHECK_VEC3_NEAR(vec3_from_floats(mesh->normals + 3 * i), vec3_normalize(gradient), 1e-6);
    }
    double volume = 0.0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        Vec3 p[3];
        for (int k = 0; k < 3; k++) {
            p[k] = vec3_from_floats(mesh->positions + 3 * mesh->indices[3 * i + k]);
        }
        volume += vec3_dot(p[0], vec3_cross(p[1], p[2])) / 6.0;
    }
    /* Three times the 0.07% by which a face may lie inside. */
    CHECK_RELATIVE(fabs(volume), 4.0 / 3.0 * PI * 2 * 4 * 6, 2.1e-3);
    unload(loaded);
}

/* Two rows of three texels. Texel i has the codes 40i + 10, + 20, + 30 and + 40. */
static void write_texture(char *path)
{
    unsigned char codes[6][4];
    for (int i = 0; i < 24; i++) {
        codes[i / 4][i % 4] = (unsigned char)(10 * (i + 1));
    }
    const int file = mkstemps(path, 4);
    CHECK(file >= 0 && close(file) == 0 && stbi_write_png(path, 3, 2, 4, codes, 0));
}

static void test_textures_are_linear_upright_and_keep_their_options(void **state)
{
    (void)state;
    char path[] = "/tmp/refcast-XXXXXX.png";
    write_texture(path);
    char rest[1024];
    snprintf(
        rest, sizeof rest,
        "'materials': {'m': {'base_color_texture': {'file': '%s', 'wrap': 'mirror', "
        "'filter': 'nearest'}, 'alpha_cutoff': 0.1, 'uv_scale': [2, 3], "
        "'roughness_texture': {'file': '%s', 'channel': 'g', 'wrap': 'clamp'}}, "
        "'puff': {'pattern': {'type': 'cloud'}}}, "
        "'objects': [{'shape': 'quad', 'material': 'm'}, {'shape': 'cloud', 'material': 'puff'}]",
        path, path);
    const Loaded loaded = load(LOOK_AT, rest, 0);
    remove(path);
    const refcast_material *material = &loaded.geometry->meshes[0].material;
    const refcast_texture *color = &material->textures[REFCAST_TEXTURE_BASE_COLOR];
    const refcast_texture *rough = &material->textures[REFCAST_TEXTURE_ROUGHNESS];
    const refcast_texture *alpha = &material->textures[REFCAST_TEXTURE_ALPHA];
    CHECK(color->width == 3 && color->height == 2 && color->nearest && !rough->nearest);
    CHECK(color->wrap_v == REFCAST_WRAP_MIRROR && rough->wrap_u == REFCAST_WRAP_CLAMP);
    CHECK(material->base_color[0] == 1.0 && material->alpha_cutoff == 0.1);
    CHECK(material->uv_scale[1] == 3.0 && !material->textures[REFCAST_TEXTURE_NORMAL].planes[0]);
    for (int i = 0; i < 6; i++) {
        /* The planes are floats. */
        CHECK_NEAR(color->planes[2][i], pow(((40 * i + 30) / 255.0 + 0.055) / 1.055, 2.4), 1e-6);
        CHECK_NEAR(rough->planes[rough->channel][i], (40 * i + 20) / 255.0, 1e-6);
        CHECK_NEAR(alpha->planes[alpha->channel][i], (40 * i + 40) / 255.0, 1e-6);
    }
    const refcast_material *puff = &loaded.geometry->meshes[1].material;
    CHECK(puff->textures[REFCAST_TEXTURE_ALPHA].planes[0] && !puff->has_pattern);
    CHECK(puff->alpha_cutoff == 0.0 && puff->unlit);
    unload(loaded);
}

static void test_a_negative_frame_is_refused(void **state)
{
    (void)state;
    const Loaded loaded = load(LOOK_AT, "'objects': []", 0);
    refcast_error error;
    CHECK(!refcast_geometry_create(loaded.scene, -1, &error));
    CHECK_CONTAINS(error.message, "frames count from 0");
    unload(loaded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_opengl_camera_comes_back_as_it_was_given),
        cmocka_unit_test(test_rendered_points_project_to_their_pixel_centres),
        cmocka_unit_test(test_a_mesh_is_placed_at_its_frame_with_its_material),
        cmocka_unit_test(test_a_stretched_sphere_has_the_volume_and_normals_of_its_ellipsoid),
        cmocka_unit_test(test_textures_are_linear_upright_and_keep_their_options),
        cmocka_unit_test(test_a_negative_frame_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
