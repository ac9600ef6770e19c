#include "mutator/trim.h"

#include "proto/cut.h"
#include "proto/wire.h"

#include <stdlib.h>

static void expect_gains(struct fl_trim *trim) {
    size_t count = trim->schedule.steps.count;
    trim->needed = 0;
    trim->cuts = count > 1 ? (count - 1) * FL_CUT_VARIATIONS : 0;
}

/* From the end, because a late step changes the least. */
static void begin_pass(struct fl_trim *trim, size_t length) {
    trim->end = trim->schedule.steps.count;
    trim->length = FL_MAX(FL_MIN(length, trim->end / 2), 1);
}

void fl_trim_start(struct fl_trim *trim, const void *bytes, size_t size) {
    struct fl_error ignored;
    fl_trim_free(trim);
    if (fl_wire_decode(bytes, size, &trim->schedule, &ignored) != 0)
        return;
    fl_names_free(&trim->schedule.spare);
    expect_gains(trim);
    begin_pass(trim, SIZE_MAX);
}

static bool is_cutting(const struct fl_trim *trim) {
    return trim->needed == trim->schedule.steps.count;
}

size_t fl_trim_left(const struct fl_trim *trim) {
    return is_cutting(trim) && trim->cuts == 0 ? 0 : trim->schedule.steps.count;
}

/* The deepest cut comes first. */
static void apply_offer(const struct fl_trim *trim, struct fl_schedule *schedule) {
    if (is_cutting(trim)) {
        size_t cut = trim->cuts - 1;
        fl_schedule_cut(schedule, 2 + cut / FL_CUT_VARIATIONS,
                        FL_CUT_VARIATIONS - 1 - cut % FL_CUT_VARIATIONS);
        return;
    }
    for (size_t i = trim->end; i > 0 && trim->end - i < trim->length; i--)
        FL_REMOVE(&schedule->steps, i - 1);
}

void fl_trim_offer(const struct fl_trim *trim, struct fl_buffer *bytes) {
    struct fl_schedule shorter = trim->schedule; /* Borrows all but the steps. */
    shorter.steps.items = NULL;
    shorter.steps.count = shorter.steps.capacity = 0;
    FL_EACH (step, &trim->schedule.steps)
        FL_PUSH(&shorter.steps, *step);
    apply_offer(trim, &shorter);
    struct fl_error impossible; /* Part of a valid schedule is valid. */
    fl_wire_encode(&shorter, bytes, &impossible);
    free(shorter.steps.items);
}

void fl_trim_answer(struct fl_trim *trim, bool accepted) {
    bool was_cut = is_cutting(trim);
    if (accepted) {
        apply_offer(trim, &trim->schedule);
        expect_gains(trim);
    } else if (was_cut) {
        trim->cuts--;
    } else {
        trim->needed += trim->length == 1;
    }
    trim->end -= FL_MIN(trim->end, trim->length);
    if (was_cut || trim->end == 0)
        begin_pass(trim, trim->length / 2);
}

void fl_trim_free(struct fl_trim *trim) {
    fl_schedule_free(&trim->schedule);
    *trim = (struct fl_trim){0};
}
