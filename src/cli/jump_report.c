#include "cli/jump_report.h"

#include <stdio.h>

static void print_jump(const char *what, const refcast_jump *jump)
{
    printf("%s %.4g", what, jump->size);
    if (jump->size > 0.0) {
        printf(" at (%d, %d) in %s", jump->x, jump->y, jump->channel);
    }
}

bool jump_report_add(JumpReport *report, refcast_image *image, int frame, refcast_error *error)
{
    refcast_jumps jumps;
    const bool ok = !report->previous || refcast_find_jumps(report->previous, image, &jumps, error);
    if (ok && report->previous) {
        printf("frame %d to %d: ", frame - 1, frame);
        print_jump("weight", &jumps.weight);
        print_jump("; reflection", &jumps.reflection);
        putchar('\n');
        if (!report->weight_frame || jumps.weight.size > report->largest.weight.size) {
            report->largest.weight = jumps.weight;
            report->weight_frame = frame;
        }
        if (!report->reflection_frame || jumps.reflection.size > report->largest.reflection.size) {
            report->largest.reflection = jumps.reflection;
            report->reflection_frame = frame;
        }
    }
    refcast_image_destroy(report->previous);
    report->previous = image;
    return ok;
}

void jump_report_print(const JumpReport *report)
{
    if (report->weight_frame) {
        print_jump("largest jump in weight:", &report->largest.weight);
        printf(", frame %d to %d\n", report->weight_frame - 1, report->weight_frame);
        print_jump("largest jump in reflection:", &report->largest.reflection);
        printf(", frame %d to %d\n", report->reflection_frame - 1, report->reflection_frame);
    }
}
