#ifndef API_SUITE_H
#define API_SUITE_H

#include "compare/diff.h"
#include "scene/table.h"

/* The suite file of `refcast check`. Once it is loaded, each case and layer holds what it inherits,
 * and paths are usable from the working folder. */

typedef struct {
    Limits numbers;
    const char *mask;
} SuiteLimits;

typedef struct {
    const char *tier;
    double size[2];
    int samples, frame;
    json_t *set;
} SuiteOptions;

typedef struct {
    const char *name;
    const char *image; /* a file that holds this layer alone, or NULL */
    const char *reason;
    SuiteLimits limits;
} SuiteLayer;

typedef struct {
    const char *name, *scene, *reference, *image, *reason;
    SuiteOptions options;
    SuiteLimits limits;
    List layers; /* of SuiteLayer, as listed; the picture is first if it is not listed */
    const char **settings;
    int setting_count;
    const char *rendered_layers;
} SuiteCase;

typedef struct {
    const char *references, *images;
    SuiteOptions options;
    SuiteLimits limits;
    List cases;
    json_t *document;
    Arena arena;
} Suite;

/* `images` is a folder that replaces the suite's images, or NULL. Release the suite either way. */
bool suite_load(Suite *suite, const char *path, const char *images, Error *error);
void suite_release(Suite *suite);

#endif
