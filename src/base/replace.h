#ifndef BASE_REPLACE_H
#define BASE_REPLACE_H

#include <stdbool.h>
#include <stddef.h>

/* The system calls behind file_write() and file_check_writable(). A failure's cause is in errno. */

bool replace_file(const char *path, const void *data, size_t size);
bool replace_is_possible(const char *path);

#endif
