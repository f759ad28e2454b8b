#ifndef SCENE_PLY_H
#define SCENE_PLY_H

#include "base/file.h"
#include "scene/survey.h"

/* assimp trusts a PLY header: on a file that is cut short it loops, aborts or invents faces. This
 * checks that the body holds what the header promises, surveys it, and may replace `file`'s data.
 */
bool ply_prepare(Bytes *file, Survey *survey, Error *error);

#endif
