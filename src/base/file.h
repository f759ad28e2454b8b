#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/error.h"

#include <stddef.h>
#include <stdio.h>

/* Errors from this module start with the path. */

/* A whole file, followed by a zero that `size` does not count. Release `data` with free(). */
typedef struct {
    unsigned char *data;
    size_t size;
} Bytes;

#define FILE_MAX_BYTES ((size_t)16 << 30)

/* Sets the error "PATH: cannot ACTION: " and the cause in errno. Returns false. */
bool file_system_error(const char *path, const char *action, Error *error);

bool file_check_size(const char *path, size_t size, size_t max_bytes, Error *error);

/* Reads a regular file of at most `max_bytes`. */
bool file_read(const char *path, size_t max_bytes, Bytes *bytes, Error *error);

/* Leaves `path` either whole or as it was; this thread takes no SIGINT, SIGTERM or SIGHUP
 * meanwhile. A device, a pipe or a descriptor such as /dev/stdout is written in place, a symbolic
 * link is followed, a read-only file is refused. */
bool file_write(const char *path, const void *data, size_t size, Error *error);

/* Fails if file_write() plainly would, so that a long job can stop before it starts. */
bool file_check_writable(const char *path, Error *error);

/* Makes a folder and those above it. */
bool file_make_folder(const char *path, Error *error);

/* The same text for each path to one file, through links or not, even before it exists. */
typedef struct {
    char text[4096 + 40];
} FileIdentity;

FileIdentity file_identity(const char *path);
bool file_is_same(const char *a, const char *b);

/* Where `name` leads when the file at `beside` names it. Backslashes count as slashes. The caller
 * frees the result; NULL means no memory. */
char *path_beside(const char *beside, const char *name);

/* Ignores case. `extension` includes its dot. */
bool path_has_extension(const char *path, const char *extension);

#endif
