#include "proto/exchange/short_runs.h"

#include "proto/wire.h"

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

/* The workload need not go on to its usual end. */
static bool complete_at_end(struct fl_schedule *schedule) {
    FL_EACH (step, &schedule->steps) {
        if (step->kind == FL_STEP_END && !step->trigger.event) {
            fl_schedule_set_length(schedule, step->time_us);
            return true;
        }
    }
    return fl_schedule_complete(schedule);
}

bool fl_completion_encode(const struct fl_buffer *input, struct fl_buffer *completion) {
    struct fl_schedule schedule = {0};
    struct fl_error ignored = {0};
    bool encoded = fl_schedule_parse(input->data, input->size, &schedule, &ignored) == 0 &&
                   complete_at_end(&schedule) &&
                   fl_wire_encode(&schedule, completion, &ignored) == 0;
    fl_schedule_free(&schedule);
    return encoded;
}

/* They form a stack, in which each is followed by its size. */
void fl_completions_add(struct fl_shared_state *shared, const struct fl_buffer *completion) {
    uint32_t size = completion->size;
    size_t top = shared->completions_size;
    if (top + completion->size + sizeof size > sizeof shared->completions)
        return;
    memcpy(shared->completions + top, completion->data, size);
    memcpy(shared->completions + top + size, &size, sizeof size);
    shared->completions_size = top + size + sizeof size;
}

bool fl_completions_take(struct fl_shared_state *shared, struct fl_buffer *completion) {
    uint32_t size = 0;
    size_t top = shared->completions_size;
    if (top >= sizeof size && top <= sizeof shared->completions)
        memcpy(&size, shared->completions + top - sizeof size, sizeof size);
    bool whole = size > 0 && size + sizeof size <= top; /* The file may be damaged. */
    shared->completions_size = whole ? top - sizeof size - size : 0;
    if (!whole)
        return false;
    fl_buffer_free(completion);
    fl_buffer_append(completion, shared->completions + shared->completions_size, size);
    return true;
}
