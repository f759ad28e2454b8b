#ifndef CLI_FRAMES_H
#define CLI_FRAMES_H

#include "cli/arguments.h"

/* What --frames and --shard ask for. Without them it is frame 0 alone, under the name as given. */
typedef struct {
    bool is_numbered;
    int first, last, step;
} Frames;

/* Prints and fails on bad input. */
bool frames_read(const Arguments *arguments, Frames *frames);

/* The frame's number replaces the last run of # in the file's name, or else goes before the
 * extension. False if the result does not fit. */
bool frames_path(const Frames *frames, const char *pattern, int frame, char *path, size_t size);

#endif
