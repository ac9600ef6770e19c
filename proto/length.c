#include "proto/length.h"

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

bool fl_schedule_complete(struct fl_schedule *schedule) {
    size_t count = schedule->steps.count, kept = 0;
    FL_EACH (step, &schedule->steps)
        if (step->kind != FL_STEP_END)
            schedule->steps.items[kept++] = *step;
    schedule->steps.count = kept;
    return kept < count;
}

void fl_schedule_set_length(struct fl_schedule *schedule, uint32_t length_us) {
    fl_schedule_restore_length(schedule);
    struct fl_buffer setting = {0};
    fl_buffer_printf(&setting, FL_DURATION_SETTING);
    fl_quantity_print(FL_QUANTITY_TIME, length_us, &setting);
    FL_PUSH(&schedule->settings, fl_buffer_take(&setting));
}

void fl_schedule_restore_length(struct fl_schedule *schedule) {
    fl_schedule_complete(schedule);
    for (size_t i = schedule->settings.count; i-- > 0;) {
        char *setting = schedule->settings.items[i];
        if (strncasecmp(setting, FL_DURATION_SETTING, strlen(FL_DURATION_SETTING)) == 0) {
            free(setting);
            FL_REMOVE(&schedule->settings, i);
        }
    }
}
