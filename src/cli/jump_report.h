#ifndef CLI_JUMP_REPORT_H
#define CLI_JUMP_REPORT_H

#include "refcast/jumps.h"

/* Follows the frames in order, to print each jump and in the end the largest. Zero is fresh. */
typedef struct {
    refcast_image *previous;
    refcast_jumps largest;
    int weight_frame, reflection_frame;
} JumpReport;

/* Takes over `image`. */
bool jump_report_add(JumpReport *report, refcast_image *image, int frame, refcast_error *error);
void jump_report_print(const JumpReport *report);

#endif
