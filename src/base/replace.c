#include "base/replace.h"

#include "base/file.h"
#include "base/memory.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

/* A file is filled as a draft and then renamed. A draft's name follows from its target's, so the
 * next writer of that target finds what a killed one left. A writer holds a lock on its draft,
 * which NFS shares between machines and death releases, and none removes a draft that it cannot
 * lock.
 *
 * A stream is written in place instead: a device, a pipe, or whatever a descriptor such as
 * /dev/stdout is open on. That may be a regular file, but it is a log that others also write. */

enum { MAX_DRAFTS = 1000, MAX_LINKS = 40 };

/* What a path leads to, or will. */
typedef struct {
    char path[PATH_MAX];
    char folder[PATH_MAX]; /* ends with a slash */
    uint64_t name_hash;
    bool exists, is_stream;
    int descriptor; /* the one of ours that it names, or −1 */
    struct stat status;
} Target;

struct Replacement {
    const char *path;
    Target target;
    /* A stream has none of the rest. */
    char draft[PATH_MAX];
    int file;
    size_t start, end; /* of the bytes that the draft has had */
    int cause;         /* the errno of a failure to write them, or 0 */
    sigset_t signals;  /* the thread's own mask */
};

static bool write_all(int file, const unsigned char *data, size_t size)
{
    while (size > 0) {
        const ssize_t count = write(file, data, size);
        if (count < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        } else if (count < 0 && errno != EINTR) {
            return false;
        }
        data += count > 0 ? (size_t)count : 0;
        size -= count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool close_after(int file, bool ok)
{
    const int cause = errno;
    const bool is_closed = close(file) == 0;
    errno = ok ? errno : cause;
    return ok && is_closed;
}

static bool aim(Target *target, const char *folder, const char *rest)
{
    errno = ENAMETOOLONG;
    if (snprintf(target->path, PATH_MAX, "%s%s", folder, rest) >= PATH_MAX) {
        return false;
    }
    const char *slash = strrchr(target->path, '/');
    const char *name = slash ? slash + 1 : target->path;
    snprintf(target->folder, PATH_MAX, "%.*s", slash ? (int)(name - target->path) : 2,
             slash ? target->path : "./");
    target->name_hash = XXH3_64bits(name, strlen(name));
    errno = ENOENT;
    return name[0];
}

/* /dev/stdout and /dev/fd/N lead to /proc/PID/fd, whose links stand for open files and not names.
 */
static bool is_in_proc(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static int own_descriptor(const Target *target)
{
    char *end;
    const long number = strtol(target->path + strlen(target->folder), &end, 10);
    const bool is_ours = file_is_same(target->folder, "/proc/self/fd") ||
                         file_is_same(target->folder, "/proc/thread-self/fd");
    return is_ours && !*end && number <= INT_MAX ? (int)number : -1;
}

static bool is_open_for_writing(int descriptor)
{
    const int flags = fcntl(descriptor, F_GETFL);
    errno = EBADF;
    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

/* Unlike realpath(), this follows a link to a file that is yet to be made. */
static bool find_target(const char *path, Target *target)
{
    bool ok = aim(target, "", path);
    for (int links = 0; ok && links < MAX_LINKS && !is_in_proc(target->folder); links++) {
        char link[PATH_MAX] = "";
        if (readlink(target->path, link, sizeof link - 1) < 0) {
            break;
        }
        ok = aim(target, link[0] == '/' ? "" : target->folder, link);
    }
    if (!ok) {
        return false;
    }
    target->is_stream = is_in_proc(target->folder);
    target->descriptor = target->is_stream ? own_descriptor(target) : -1;
    if (target->descriptor >= 0) {
        return is_open_for_writing(target->descriptor);
    }
    target->exists = stat(target->path, &target->status) == 0;
    target->is_stream |= target->exists && !S_ISREG(target->status.st_mode);
    /* A rename would replace a read-only file too. */
    return target->exists ? access(target->path, W_OK) == 0 : errno == ENOENT && !target->is_stream;
}

/* A copy of a descriptor shares its position, so that later output follows ours. */
static bool write_stream(const Target *target, const void *data, size_t size)
{
    const int file = target->descriptor >= 0 ? fcntl(target->descriptor, F_DUPFD_CLOEXEC, 0)
                                             : open(target->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return file >= 0 && close_after(file, write_all(file, data, size));
}

static bool is_named(int file, const char *name)
{
    struct stat held;
    struct stat named;
    return fstat(file, &held) == 0 && lstat(name, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

static void remove_if_abandoned(const char *draft)
{
    const int file = open(draft, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0) {
        if (flock(file, LOCK_EX | LOCK_NB) == 0 && is_named(file, draft)) {
            unlink(draft);
        }
        close(file);
    }
}

/* The name is free afterwards, unless another writer is using it. */
static bool name_draft(const Target *target, int index, char draft[PATH_MAX])
{
    if (index == MAX_DRAFTS || snprintf(draft, PATH_MAX, "%s.refcast-%016" PRIx64 "-%d.tmp",
                                        target->folder, target->name_hash, index) >= PATH_MAX) {
        errno = index == MAX_DRAFTS ? EEXIST : ENAMETOOLONG;
        return false;
    }
    remove_if_abandoned(draft);
    return true;
}

/* Where there are no locks, no draft is ever taken for abandoned. */
static bool claim(int file)
{
    return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Only root may give a file away, but others may keep a group of their own. */
static void take_ownership_and_mode(int file, const struct stat *earlier)
{
    if (fchown(file, earlier->st_uid, earlier->st_gid) != 0) {
        (void)!fchown(file, (uid_t)-1, earlier->st_gid);
    }
    fchmod(file, earlier->st_mode & 0777);
}

/* Unlike mkstemp(), this leaves the permissions to the umask. Returns −1 on failure. */
static int open_draft(const Target *target, char draft[PATH_MAX])
{
    for (int index = 0; name_draft(target, index, draft); index++) {
        const int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno != EEXIST) {
            break;
        }
        /* Another writer may take it for abandoned just before it is locked. */
        if (file >= 0 && claim(file) && is_named(file, draft)) {
            return file;
        }
        if (file >= 0) {
            close(file);
        }
    }
    return -1;
}

static void hold_signals(Replacement *replacement)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGHUP);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, &replacement->signals);
}

static void release_signals(const Replacement *replacement)
{
    const int cause = errno;
    pthread_sigmask(SIG_SETMASK, &replacement->signals, NULL);
    errno = cause;
}

static bool begin_draft(Replacement *replacement)
{
    hold_signals(replacement);
    replacement->file = open_draft(&replacement->target, replacement->draft);
    if (replacement->file < 0) {
        release_signals(replacement);
    } else if (replacement->target.exists) {
        take_ownership_and_mode(replacement->file, &replacement->target.status);
    }
    return replacement->file >= 0;
}

Replacement *replace_begin(const char *path, Error *error)
{
    Replacement *replacement = memory_new(1, sizeof *replacement, NULL);
    if (!replacement || !find_target(path, &replacement->target) ||
        !(replacement->target.is_stream || begin_draft(replacement))) {
        file_system_error(path, "write", error);
        free(replacement);
        return NULL;
    }
    replacement->path = path;
    return replacement;
}

static bool write_range(int file, const unsigned char *data, size_t start, size_t end)
{
    return lseek(file, (off_t)start, SEEK_SET) >= 0 && write_all(file, data + start, end - start);
}

void replace_advance(Replacement *replacement, const unsigned char *data, size_t start, size_t end)
{
    if (replacement->target.is_stream || replacement->cause) {
        return;
    }
    assert(replacement->end == 0 || replacement->end == start);
    replacement->start = replacement->end == 0 ? start : replacement->start;
    replacement->end = end;
    if (!write_range(replacement->file, data, start, end)) {
        replacement->cause = errno;
    } else if (replacement->target.exists) {
        /* This only sets the disk going, so that fsync() has little to wait for. */
        sync_file_range(replacement->file, (off_t)start, (off_t)(end - start),
                        SYNC_FILE_RANGE_WRITE);
    }
}

static bool fill_draft(const Replacement *replacement, const void *data, size_t size)
{
    const int file = replacement->file;
    if (replacement->cause) {
        errno = replacement->cause;
        return false;
    }
    /* NFS reports a full disk on closing. Closing a copy hears of that and keeps the lock. */
    const int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || !close_after(copy, write_range(copy, data, 0, replacement->start) &&
                                           write_range(copy, data, replacement->end, size))) {
        return false;
    }
    /* The rename may reach the disk before the data, and a power cut would then lose both files. */
    return !replacement->target.exists || fsync(file) == 0 || errno == EINVAL;
}

/* Moves the draft into place if it is whole, or else removes it. */
static bool end_draft(const Replacement *replacement, bool is_whole)
{
    /* With locks that do not reach other machines, the name may be another writer's by now. */
    const bool is_ours = is_named(replacement->file, replacement->draft);
    bool ok = is_ours && is_whole && rename(replacement->draft, replacement->target.path) == 0;
    const int cause = is_ours ? errno : EBUSY;
    if (is_ours && !ok) {
        unlink(replacement->draft);
    }
    errno = cause;
    ok = close_after(replacement->file, ok);
    release_signals(replacement);
    return ok;
}

bool replace_finish(Replacement *replacement, const void *data, size_t size, Error *error)
{
    const bool ok = replacement->target.is_stream
                        ? write_stream(&replacement->target, data, size)
                        : end_draft(replacement, fill_draft(replacement, data, size));
    if (!ok) {
        file_system_error(replacement->path, "write", error);
    }
    free(replacement);
    return ok;
}

void replace_abandon(Replacement *replacement)
{
    if (!replacement->target.is_stream) {
        end_draft(replacement, false);
    }
    free(replacement);
}

bool replace_is_possible(const char *path)
{
    Target target;
    return find_target(path, &target) &&
           (target.is_stream || access(target.folder, W_OK | X_OK) == 0);
}
