#ifndef BASE_TEAM_H
#define BASE_TEAM_H

#include "base/error.h"

/* Starts the calling thread's OpenMP team, or fails if the system will not give that many threads.
 * Left to itself, the OpenMP runtime would end the process at the first parallel loop. */
bool team_start(Error *error);

/* How many of `wanted` more threads the system will give now, found by starting them. */
int team_spare_threads(int wanted);

#endif
