#ifndef BASE_REPLACE_H
#define BASE_REPLACE_H

#include "base/error.h"

#include <stddef.h>

/* file_write() in steps, so that the start of a large file can go to the disk while the rest is
 * being made. The thread that begins one must end it, by finishing or abandoning it. */
typedef struct Replacement Replacement;

/* `path` must outlive the result. */
Replacement *replace_begin(const char *path, Error *error);

/* Tells it that the file's bytes from `start` to `end` are final. Each range starts where the last
 * one ended. Any one thread at a time may call this, and replace_finish() reports its failure. */
void replace_advance(Replacement *replacement, const unsigned char *data, size_t start, size_t end);

/* Takes the whole file, with the ranges that it has had. */
bool replace_finish(Replacement *replacement, const void *data, size_t size, Error *error);

/* Leaves the path as it was. */
void replace_abandon(Replacement *replacement);

/* If not, the cause is in errno. */
bool replace_is_possible(const char *path);

#endif
