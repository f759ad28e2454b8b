#include "cli/frames.h"

#include <stdio.h>
#include <string.h>

bool frames_read(const Arguments *arguments, Frames *frames)
{
    const char *text = arguments_text(arguments, "frames");
    const bool is_range = text && strchr(text, '-');
    int range[2] = {0, 0};
    int shard;
    if (!arguments_integers(arguments, "frames", '-', is_range ? 2 : 1, range) ||
        !arguments_shard(arguments, &shard, &frames->step)) {
        return false;
    }
    frames->is_numbered = text != NULL;
    frames->first = range[0] + shard;
    frames->last = range[is_range];
    if (frames->last < range[0]) {
        command_fail("--frames is %s; the first frame must not come after the last", text);
        return false;
    }
    if (frames->step > 1 && (!text || arguments_text(arguments, "jumps"))) {
        command_fail(text ? "--jumps needs every frame, so it cannot go with --shard"
                          : "--shard splits --frames; to split one frame, use --region");
        return false;
    }
    return true;
}

bool frames_path(const Frames *frames, const char *pattern, int frame, char *path, size_t size)
{
    if (!frames->is_numbered) {
        return (size_t)snprintf(path, size, "%s", pattern) < size;
    }
    const char *slash = strrchr(pattern, '/');
    const char *name = slash ? slash + 1 : pattern;
    const char *last = strrchr(name, '#');
    if (last) {
        const char *first = last;
        while (first > name && first[-1] == '#') {
            first--;
        }
        return (size_t)snprintf(path, size, "%.*s%0*d%s", (int)(first - pattern), pattern,
                                (int)(last + 1 - first), frame, last + 1) < size;
    }
    if (frames->first == frames->last && frames->step == 1) {
        return (size_t)snprintf(path, size, "%s", pattern) < size;
    }
    const char *dot = strrchr(name, '.');
    dot = dot ? dot : name + strlen(name);
    return (size_t)snprintf(path, size, "%.*s.%04d%s", (int)(dot - pattern), pattern, frame, dot) <
           size;
}
