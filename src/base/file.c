#include "base/file.h"

#include "base/memory.h"
#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_system_error(const char *path, const char *action, Error *error)
{
    const int code = errno;
    error_set_kind(error, ERROR_FILE, "%s: cannot %s: %s", path, action, strerror(code));
    error->system_code = code;
    return false;
}

bool file_check_size(const char *path, size_t size, size_t max_bytes, Error *error)
{
    return size <= max_bytes || error_set(error, "%s: the file has %zu MiB; the limit is %zu MiB",
                                          path, size >> 20, max_bytes >> 20);
}

static bool read_all(int file, const char *path, size_t max_bytes, Bytes *bytes, Error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0) {
        return file_system_error(path, "read", error);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set_kind(error, ERROR_FILE, "%s: cannot read: it is %s", path,
                              S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    const size_t size = (size_t)status.st_size;
    if (!file_check_size(path, size, max_bytes, error)) {
        return false;
    }
    bytes->data = memory_new(size + 1, 1, error);
    if (!bytes->data) {
        return error_prefix(error, "%s", path);
    }
    while (bytes->size < size) {
        const ssize_t count = read(file, bytes->data + bytes->size, size - bytes->size);
        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            return file_system_error(path, "read", error);
        }
        bytes->size += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool file_read(const char *path, size_t max_bytes, Bytes *bytes, Error *error)
{
    *bytes = (Bytes){0};
    /* Opening a pipe would otherwise wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return file_system_error(path, "read", error);
    }
    const bool ok = read_all(file, path, max_bytes, bytes, error);
    close(file);
    if (!ok) {
        free(bytes->data);
        *bytes = (Bytes){0};
    }
    return ok;
}

bool file_write(const char *path, const void *data, size_t size, Error *error)
{
    Replacement *replacement = replace_begin(path, error);
    return replacement && replace_finish(replacement, data, size, error);
}

bool file_check_writable(const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        return error_set_kind(error, ERROR_FILE, "%s: cannot write: it is a folder", path);
    }
    return replace_is_possible(path) || file_system_error(path, "write", error);
}

bool file_make_folder(const char *path, Error *error)
{
    char part[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        if (mkdir(part, 0777) != 0 && errno != EEXIST) {
            return file_system_error(part, "make the folder", error);
        }
    }
    struct stat status;
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           error_set_kind(error, ERROR_FILE, "%s: it is not a folder", path);
}

FileIdentity file_identity(const char *path)
{
    FileIdentity identity;
    char above[PATH_MAX];
    size_t length = strnlen(path, PATH_MAX - 1);
    struct stat status = {0};
    /* The longest start of the path that exists, and then the rest. */
    for (;;) {
        snprintf(above, sizeof above, "%.*s", (int)length, path);
        if (stat(length ? above : ".", &status) == 0 || length == 0) {
            break;
        }
        const char *slash = memrchr(path, '/', length - 1);
        length = slash ? (size_t)(slash + 1 - path) : 0;
    }
    snprintf(identity.text, sizeof identity.text, "%jx:%jx:%s", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino, path + length);
    return identity;
}

bool file_is_same(const char *a, const char *b)
{
    return strcmp(file_identity(a).text, file_identity(b).text) == 0;
}

char *path_beside(const char *beside, const char *name)
{
    const char *slash = strrchr(beside, '/');
    const int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - beside) : 0;
    char *path;
    if (asprintf(&path, "%.*s%s", folder_length, beside, name) < 0) {
        return NULL;
    }
    for (char *c = path + folder_length; (c = strchr(c, '\\'));) {
        *c = '/';
    }
    return path;
}

bool path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}
