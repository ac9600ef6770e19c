#include "proto/cut.h"

#include <assert.h>
#include <string.h>

void fl_schedule_cut(struct fl_schedule *schedule, size_t count, unsigned variation) {
    assert(count >= 2 && count <= schedule->steps.count && variation < FL_CUT_VARIATIONS);
    struct fl_step *steps = schedule->steps.items;
    schedule->steps.count -= count - 1;
    memmove(steps + 1, steps + count, (schedule->steps.count - 1) * sizeof *steps);
    steps[0] = (struct fl_step){.kind = FL_STEP_SEED, .value = variation + 1};
    for (size_t i = schedule->steps.count - 1; variation % 2 == 0 && i > 0; i--) {
        if (steps[i - 1].trigger.event)
            steps[i - 1].time_us = FL_MAX(steps[i - 1].time_us, steps[i].time_us);
    }
}
