#include "mutator/trim.h"

#include "proto/wire.h"

#include <stdlib.h>

void fl_trim_start(struct fl_trim *trim, const void *bytes, size_t size) {
    struct fl_error ignored;
    fl_trim_free(trim);
    if (fl_wire_decode(bytes, size, &trim->schedule, &ignored) != 0)
        return;
    fl_names_free(&trim->schedule.spare);
    /* From the end, because a late step changes the least. */
    trim->next = trim->schedule.steps.count - 1;
}

size_t fl_trim_left(const struct fl_trim *trim) {
    return trim->schedule.steps.count - trim->needed;
}

void fl_trim_offer(const struct fl_trim *trim, struct fl_buffer *bytes) {
    struct fl_schedule shorter = trim->schedule; /* Borrows all but the steps. */
    shorter.steps.items = NULL;
    shorter.steps.count = shorter.steps.capacity = 0;
    for (size_t i = 0; i < trim->schedule.steps.count; i++) {
        if (i != trim->next)
            FL_PUSH(&shorter.steps, trim->schedule.steps.items[i]);
    }
    struct fl_error impossible; /* Part of a valid schedule is valid. */
    fl_wire_encode(&shorter, bytes, &impossible);
    free(shorter.steps.items);
}

void fl_trim_answer(struct fl_trim *trim, bool accepted) {
    if (accepted)
        FL_REMOVE(&trim->schedule.steps, trim->next);
    trim->needed = accepted ? 0 : trim->needed + 1;
    trim->next = (trim->next > 0 ? trim->next : trim->schedule.steps.count) - 1;
}

void fl_trim_free(struct fl_trim *trim) {
    fl_schedule_free(&trim->schedule);
    *trim = (struct fl_trim){0};
}
