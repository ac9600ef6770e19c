#include "mutator/parent.h"

#include "proto/length.h"

#include <stdlib.h>
#include <string.h>

bool fl_has_profile(const struct fl_schedule *schedule) {
    return schedule->profile.lists[FL_PROFILE_NODES].count > 0 && schedule->profile.duration_us > 0;
}

bool fl_same_settings(const struct fl_schedule *left, const struct fl_schedule *right) {
    for (size_t i = 0; i < left->settings.count && i < right->settings.count; i++) {
        if (strcmp(left->settings.items[i], right->settings.items[i]) != 0)
            return false;
    }
    return left->settings.count == right->settings.count;
}

void fl_parent_read(struct fl_schedule *known, struct fl_bytes bytes,
                    struct fl_schedule *schedule) {
    struct fl_error ignored = {0};
    fl_schedule_parse(bytes.data, bytes.size, schedule, &ignored);
    fl_schedule_restore_length(schedule);
    fl_schedule_sort(schedule);
    fl_names_free(&schedule->spare);
    free(schedule->signature);
    schedule->signature = NULL;
    schedule->revision = 0;
    fl_names_free(&schedule->origin);
    if (fl_has_profile(schedule)) {
        fl_schedule_free(known);
        fl_profile_copy(&schedule->profile, &known->profile);
        fl_names_add_all(&known->settings, &schedule->settings);
    }
}

void fl_parent_adopt_profile(const struct fl_schedule *known, struct fl_schedule *schedule) {
    if (fl_has_profile(schedule) || !fl_has_profile(known))
        return;
    if (schedule->settings.count == 0)
        fl_names_add_all(&schedule->settings, &known->settings);
    if (!fl_same_settings(schedule, known))
        return;
    fl_profile_free(&schedule->profile);
    fl_profile_copy(&known->profile, &schedule->profile);
}
