#include "image/envmap_file.h"

#include "base/memory.h"
#include "base/names.h"
#include "image/color_space.h"
#include "image/container.h"
#include "image/read.h"

#include <stdlib.h>
#include <string.h>

/* How an image holds the six faces: the cell of each, and a bit for each face whose columns or
 * whose rows run backwards. */
typedef struct {
    int columns, rows;
    int cells[6][2];
    unsigned mirrored_s, mirrored_t;
} FaceGrid;

static const FaceGrid GRIDS[] = {
    [LAYOUT_HORIZONTAL_STRIP] = {6, 1, {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}}, 0, 0},
    [LAYOUT_VERTICAL_STRIP] = {1, 6, {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4}, {0, 5}}, 0, 0},
    [LAYOUT_HORIZONTAL_CROSS] = {4, 3, {{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {3, 1}}, 0, 0},
    [LAYOUT_VERTICAL_CROSS] = {3, 4, {{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {1, 3}}, 0x20, 0x20},
    [LAYOUT_VERTICAL_CROSS_UPRIGHT] =
        {3, 4, {{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {1, 3}}, 0, 0},
    [LAYOUT_OPENEXR] = {1, 6, {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4}, {0, 5}}, 0x33, 0x0c},
};

static const char *const FACE_ENDINGS[] = {
    "px nx py ny pz nz",
    "posx negx posy negy posz negz",
    "PX NX PY NY PZ NZ",
    "PosX NegX PosY NegY PosZ NegZ",
    "pos_x neg_x pos_y neg_y pos_z neg_z",
    "pos-x neg-x pos-y neg-y pos-z neg-z",
    "xpos xneg ypos yneg zpos zneg",
    "+x -x +y -y +z -z",
    "+X -X +Y -Y +Z -Z",
};

/* Lossy compression leaves real skies a little below 0 where they are black. Down to this share of
 * the map's mean, or of the texel's brightest channel, such a value is read as 0. */
static const double COMPRESSION_NOISE = 0.05;

/* An image is shortened each time that this many pixels have been copied from it. */
enum { POURED_PIXELS = 1 << 20 };

static size_t texel_count(const Envmap *map)
{
    return (size_t)map->width * (size_t)map->height;
}

/* Returns the first that is too negative for noise, or else the count of values. */
static size_t clear_negatives(Envmap *map, double mean)
{
    const size_t count = 3 * texel_count(map);
    size_t bad = count;
#pragma omp parallel for reduction(min : bad) if (texel_count(map) > PARALLEL_PIXELS)
    for (size_t first = 0; first < count; first += 3) {
        float *texel = map->rgb + first;
        for (int c = 0; c < 3; c++) {
            if (texel[c] >= 0.0F) {
                continue;
            }
            if (-texel[c] <=
                COMPRESSION_NOISE * max2(mean, vec3_largest(vec3_from_floats(texel)))) {
                texel[c] = 0.0F;
            } else if (first + c < bad) {
                bad = first + c;
            }
        }
    }
    return bad;
}

/* Finds the first value that cannot be radiance; returns the count of values if there is none. */
static size_t settle_radiance(Envmap *map)
{
    const size_t count = 3 * texel_count(map);
    double sum = 0.0;
    int has_negative = 0;
#pragma omp simd reduction(+ : sum) reduction(| : has_negative)
    for (size_t i = 0; i < count; i++) {
        sum += map->rgb[i];
        has_negative |= map->rgb[i] < 0.0F;
    }
    for (size_t i = 0; !isfinite(sum) && i < count; i++) {
        if (!isfinite(map->rgb[i])) {
            return i;
        }
    }
    return has_negative ? clear_negatives(map, sum / (double)count) : count;
}

/* Where the grid keeps a texel of a cube. */
static void grid_pixel(const FaceGrid *grid, int side, int face, int *x, int *y)
{
    *x = grid->cells[face][0] * side + (grid->mirrored_s >> face & 1 ? side - 1 - *x : *x);
    *y = grid->cells[face][1] * side + (grid->mirrored_t >> face & 1 ? side - 1 - *y : *y);
}

/* A cube's bad texel is named by its pixel in `grid`, or with no grid by its face. */
static bool check_radiance(Envmap *map, const FaceGrid *grid, Error *error)
{
    const size_t bad = settle_radiance(map);
    if (bad == 3 * texel_count(map)) {
        return true;
    }
    const int face = (int)(bad / 3 / map->width) / envmap_face_height(map);
    int x = (int)(bad / 3 % map->width);
    int y = (int)(bad / 3 / map->width) % envmap_face_height(map);
    char where[16] = "";
    if (grid) {
        grid_pixel(grid, map->width, face, &x, &y);
    } else if (map->projection == ENVMAP_CUBE) {
        snprintf(where, sizeof where, " of face %c%c", "+-"[face % 2], "XYZ"[face / 2]);
    }
    char value[24] = "NaN";
    if (!isnan(map->rgb[bad])) {
        snprintf(value, sizeof value, isinf(map->rgb[bad]) ? "infinite" : "%g", map->rgb[bad]);
    }
    return error_set(error,
                     "channel %c is %s at pixel (%d, %d)%s; radiance must be finite and not "
                     "negative",
                     "RGB"[bad % 3], value, x, y, where);
}

/* Copies a face's part, if any, of one row of the image. */
static void copy_row(const float *const planes[3], int width, int y, const FaceGrid *grid, int face,
                     Envmap *map)
{
    const int rows = envmap_face_height(map);
    int x = 0, top = 0;
    if (grid) {
        grid_pixel(grid, map->width, face, &x, &top);
    }
    if (y / rows != top / rows) {
        return;
    }
    const int step = grid && grid->mirrored_s >> face & 1 ? -1 : 1;
    float *to = map->rgb + 3 * ((size_t)face * rows + abs(y - top)) * map->width;
    for (int column = 0; column < map->width; column++) {
        for (int c = 0; c < 3; c++) {
            *to++ = planes[c][(size_t)y * width + (x + step * column)];
        }
    }
}

/* Frees the rows from `rows` on. Where that fails they only stay. */
static void shorten(Image *image, int rows)
{
    image->height = rows;
    for (Channel *channel = image->channels; channel < image->channels + image->channel_count;
         channel++) {
        float *values = realloc(channel->values, image_pixels(image) * sizeof(float));
        channel->values = values ? values : channel->values;
    }
}

/* Fills every face from a grid or, if that is NULL, just `face`. The image is used up from its last
 * row to its first, so that a large sky is never held twice. */
static bool pour(Image *image, const FaceGrid *grid, int face, Envmap *map, Error *error)
{
    const Channel *channels[4];
    if (!image_color_channels(image, channels, error)) {
        return false;
    }
    map->clipped_texels += image->clipped_pixels;
    const int rows_at_once = (POURED_PIXELS - 1) / image->width + 1;
    for (int end = image->height; end > 0; end -= rows_at_once) {
        const int top = int_max(end - rows_at_once, 0);
        const float *const planes[3] = {channels[0]->values, channels[1]->values,
                                        channels[2]->values};
#pragma omp parallel for if (image_pixels(image) > PARALLEL_PIXELS)
        for (int y = top; y < end; y++) {
            for (int i = 0; i < (grid ? 6 : 1); i++) {
                copy_row(planes, image->width, y, grid, face + i, map);
            }
        }
        if (top > 0) {
            shorten(image, top);
        }
    }
    return true;
}

static bool create_cube(Envmap *map, int side, Error *error)
{
    return side <= ENVMAP_MAX_CUBE_SIDE
               ? envmap_create(map, ENVMAP_CUBE, side, 6 * side, error)
               : error_set(error, "its faces are %d texels wide; the limit is %d", side,
                           ENVMAP_MAX_CUBE_SIDE);
}

static bool fits(const Image *image, const FaceGrid *grid)
{
    return image->width % grid->columns == 0 &&
           image->height == image->width / grid->columns * grid->rows;
}

static bool read_grid(Image *image, EnvmapLayout layout, Envmap *map, Error *error)
{
    const FaceGrid *grid = &GRIDS[layout];
    if (!fits(image, grid)) {
        char name[32];
        names_get(ENVMAP_LAYOUT_NAMES, layout, name, sizeof name);
        return error_set(error, "it is %d × %d, but the layout %s is %d × %d square faces",
                         image->width, image->height, name, grid->columns, grid->rows);
    }
    const bool ok = create_cube(map, image->width / grid->columns, error);
    map->on_edges = layout == LAYOUT_OPENEXR;
    return ok && pour(image, grid, 0, map, error) && check_radiance(map, grid, error);
}

static bool read_equirect(Image *image, EnvmapLayout layout, Envmap *map, Error *error)
{
    if (!envmap_create(map, ENVMAP_EQUIRECT, image->width, image->height, error)) {
        return false;
    }
    /* OpenEXR's u = ½ − atan2(x, z)/2π is ours less a quarter. */
    map->on_edges = layout == LAYOUT_OPENEXR;
    map->turn = layout == LAYOUT_OPENEXR ? 0.75 : 0.0;
    return pour(image, NULL, 0, map, error) && check_radiance(map, NULL, error);
}

/* The list of endings of which the file's name has one, and where that starts; or NULL. */
static const char *find_face_ending(const char *path, size_t *start)
{
    const char *dot = strrchr(path, '.');
    const size_t end = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    char ending[8];
    for (int set = 0; set < COUNT_OF(FACE_ENDINGS); set++) {
        for (int face = 0; names_get(FACE_ENDINGS[set], face, ending, sizeof ending); face++) {
            const size_t length = strlen(ending);
            if (end >= length && memcmp(path + end - length, ending, length) == 0) {
                *start = end - length;
                return FACE_ENDINGS[set];
            }
        }
    }
    return NULL;
}

static bool read_face_file(const char *path, int face, Assets *assets, Envmap *map, Error *error)
{
    Image *image = image_read(path, IMAGE_LIGHT, assets, error);
    if (!image) {
        return false;
    }
    const bool ok = image->width == map->width && image->height == map->width
                        ? pour(image, NULL, face, map, error)
                        : error_set(error, "it is %d × %d, but each face must be %d × %d",
                                    image->width, image->height, map->width, map->width);
    image_destroy(image);
    return ok || error_prefix(error, "%s", path);
}

static bool read_six_files(const char *path, int side, Assets *assets, Envmap *map, Error *error)
{
    size_t start = 0;
    const char *endings = find_face_ending(path, &start);
    if (!endings) {
        return error_set(error, "the names of six files must end in %s, or in %s", FACE_ENDINGS[0],
                         FACE_ENDINGS[1]);
    }
    char *sibling = memory_new(strlen(path) + 1, 1, error);
    bool ok = sibling && create_cube(map, side, error);
    for (int face = 0; ok && face < 6; face++) {
        char ending[8];
        names_get(endings, face, ending, sizeof ending);
        sprintf(sibling, "%.*s%s%s", (int)start, path, ending, path + start + strlen(ending));
        ok = read_face_file(sibling, face, assets, map, error);
    }
    free(sibling);
    return ok && check_radiance(map, NULL, error);
}

/* The lowest face of a vertical cross joins the one above it: by its first row if it is turned, and
 * otherwise by its last row, reversed. A seam that is much the smoother tells which. */
static bool infer_vertical_cross(const Image *image, EnvmapLayout *layout, Error *error)
{
    const float *planes[4];
    if (!image_color_planes(image, planes, error)) {
        return false;
    }
    const size_t width = image->width, side = width / 3;
    double steps[2] = {0};
    for (size_t i = 0; i < 3 * side; i++) {
        const float *rows = planes[i / side] + side;
        const size_t x = i % side;
        const double above = rows[(3 * side - 1) * width + x];
        const double below[2] = {rows[3 * side * width + x],
                                 rows[(4 * side - 1) * width + side - 1 - x]};
        for (int k = 0; k < 2; k++) {
            steps[k] += fabs(above - below[k]) / (fabs(above) + fabs(below[k]) + 1e-30);
        }
    }
    *layout = steps[0] < steps[1] ? LAYOUT_VERTICAL_CROSS : LAYOUT_VERTICAL_CROSS_UPRIGHT;
    return 3.0 * min2(steps[0], steps[1]) < max2(steps[0], steps[1]) ||
           error_set(error, "this vertical cross is ambiguous: set \"layout\" to "
                            "\"vertical_cross\" if its lowest face is turned by 180°, as cmgen "
                            "writes it, or else to \"vertical_cross_upright\"");
}

static bool infer_layout(const char *path, const Image *image, EnvmapLayout *layout, Error *error)
{
    size_t start;
    /* Resizing and a repeated seam leave many panoramas a pixel or two off 2:1. */
    const int excess = abs(image->width - 2 * image->height);
    *layout = excess <= image->width / 128 ? LAYOUT_EQUIRECT : LAYOUT_UNSTATED;
    if (image->width == image->height && find_face_ending(path, &start)) {
        *layout = LAYOUT_SIX_FILES;
    }
    for (int grid = LAYOUT_HORIZONTAL_STRIP; grid <= LAYOUT_HORIZONTAL_CROSS; grid++) {
        *layout = fits(image, &GRIDS[grid]) ? grid : *layout;
    }
    if (fits(image, &GRIDS[LAYOUT_VERTICAL_CROSS])) {
        return infer_vertical_cross(image, layout, error);
    }
    return *layout != LAYOUT_UNSTATED ||
           error_set(error, "its shape, %d × %d, does not tell how it is laid out; set \"layout\"",
                     image->width, image->height);
}

static bool read_image(const char *path, Image *image, EnvmapLayout layout, Assets *assets,
                       Envmap *map, Error *error)
{
    const Attribute *mark = image_attribute(image, "envmap");
    const bool is_marked = mark && mark->size == 1;
    const bool is_cube =
        is_marked ? *(const char *)mark->data == 1 : fits(image, &GRIDS[LAYOUT_OPENEXR]);
    if (is_marked && is_cube && layout != LAYOUT_UNSTATED && layout != LAYOUT_OPENEXR) {
        return error_set(error, "its header marks it as OpenEXR's own cube, whose faces are "
                                "mirrored; leave \"layout\" out, or set it to \"openexr\"");
    }
    if (layout == LAYOUT_UNSTATED && is_marked) {
        layout = LAYOUT_OPENEXR;
    }
    if (layout == LAYOUT_UNSTATED && !infer_layout(path, image, &layout, error)) {
        return false;
    }
    if (layout == LAYOUT_SIX_FILES) {
        return read_six_files(path, image->width, assets, map, error);
    }
    return layout == LAYOUT_EQUIRECT || (layout == LAYOUT_OPENEXR && !is_cube)
               ? read_equirect(image, layout, map, error)
               : read_grid(image, layout, map, error);
}

static bool read_container(Excerpt file, EnvmapLayout layout, EnvmapChain *chain, Error *error)
{
    if (layout != LAYOUT_UNSTATED) {
        return error_set(error, "a %s cubemap has its own layout; leave \"layout\" out",
                         container_name(file));
    }
    bool ok = container_decode_cubemap(file, chain, error);
    for (int level = 0; ok && level < chain->count; level++) {
        ok = check_radiance(&chain->levels[level], NULL, error) ||
             error_prefix(error, "level %d", level);
    }
    return ok;
}

/* A flip pairs the texels off, so it is done by swapping. On a cube it swaps the two faces of its
 * axis, and mirrors the columns or else the rows of each face. */
static void flip_map(Envmap *map, EnvmapFlip flip)
{
    const bool is_cube = map->projection == ENVMAP_CUBE;
    const int axis = (int)flip - FLIP_X;
    const int rows = envmap_face_height(map);
    for (int row = 0; row < map->height; row++) {
        const int face = row / rows;
        const bool mirrors_rows = flip == FLIP_Y || (flip == FLIP_Z && face / 2 == 1);
        const int other_row = (is_cube && face / 2 == axis ? face ^ 1 : face) * rows +
                              (mirrors_rows ? rows - 1 - row % rows : row % rows);
        for (int x = 0; x < map->width; x++) {
            const int other_x = mirrors_rows ? x : map->width - 1 - x;
            float *a = map->rgb + 3 * ((size_t)row * map->width + x);
            float *b = map->rgb + 3 * ((size_t)other_row * map->width + other_x);
            for (int c = 0; a < b && c < 3; c++) {
                const float kept = a[c];
                a[c] = b[c];
                b[c] = kept;
            }
        }
    }
    /* Mirrored columns negate the azimuth, as negating z does. Negating x adds half a turn. */
    if (!is_cube && flip != FLIP_Y) {
        map->turn = fmod((flip == FLIP_X ? 1.5 : 1.0) - map->turn, 1.0);
    }
}

bool envmap_file_read(const char *path, EnvmapLayout layout, EnvmapFlip flip, Assets *assets,
                      EnvmapChain *chain, Error *error)
{
    *chain = (EnvmapChain){0};
    Bytes file;
    if (!assets_read(assets, path, &file, error)) {
        return false;
    }
    const Excerpt whole = {file.data, file.size};
    const bool is_container = container_holds_cubemap(whole);
    bool ok = is_container && read_container(whole, layout, chain, error);
    Image *image = is_container ? NULL : image_decode(file.data, file.size, IMAGE_LIGHT, error);
    free(file.data);
    if (image) {
        ok = read_image(path, image, layout, assets, &chain->levels[chain->count++], error);
        image_destroy(image);
    }
    if (!ok) {
        envmap_chain_release(chain);
        return error_prefix(error, "%s", path);
    }
    for (int level = 0; flip != FLIP_NONE && level < chain->count; level++) {
        flip_map(&chain->levels[level], flip);
    }
    return true;
}
