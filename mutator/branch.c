#include "base/knob.h"
#include "mutator/ending.h"
#include "mutator/state.h"
#include "proto/length.h"

enum {
    CHECKPOINTS_IN_RUN = 50, /* Moments that are close together share one. */
};

static void go_on_live(struct fl_mutator *mutator, const struct fl_schedule *prefix) {
    const struct fl_rare_moment *moment = mutator->pick.moment;
    struct fl_live_header *live = &mutator->output.live;
    *live = (struct fl_live_header){FL_LIVE_MARK, fl_rng_next(&mutator->rng),
                                    moment->point.time_us / 1000 * 1000,
                                    moment->family == FL_FAMILY_POINT ? moment->point.kind : 0};
    FL_EACH (step, &prefix->steps)
        live->from_us = FL_MAX(live->from_us, step->time_us);
    fl_output_note(&mutator->output, "live-on");
}

static void add_ending(struct fl_mutator *mutator, struct fl_schedule *schedule) {
    uint32_t end_us =
        fl_draw_ending(&(struct fl_generator){schedule, &schedule->profile, &mutator->rng},
                       mutator->archive, mutator->pick);
    fl_schedule_set_length(schedule, end_us);
    fl_schedule_sort(schedule);
    uint32_t grid_us = FL_MAX(schedule->profile.duration_us / CHECKPOINTS_IN_RUN, 1);
    mutator->output.forecast = (struct fl_forecast){
        mutator->pick.moment->point.since_us / grid_us * grid_us, mutator->branches_left + 1};
    fl_output_note(&mutator->output, "branch");
}

/* Half of the picks keep to the configuration that is being explored, so that each has its turn.
 * The others may go on in any, so that none loses what it has reached. */
static bool pick(struct fl_mutator *mutator) {
    struct fl_schedule current = {0};
    bool keeps_to_it = mutator->exchange && fl_rng_one_in(&mutator->rng, 2) &&
                       fl_slot_load(&mutator->exchange->current, &current);
    bool picked = fl_archive_pick(mutator->archive, &mutator->rng,
                                  keeps_to_it ? &current.settings : NULL, &mutator->pick);
    fl_schedule_free(&current);
    return picked;
}

bool fl_make_branch(struct fl_mutator *mutator, size_t max_size) {
    bool is_live = fl_guides_with(mutator->shared->guides, FL_GUIDE_IS_LIVE);
    if (mutator->branches_left == 0) {
        if (is_live ? !fl_rng_one_in(&mutator->rng, 7)
                    : mutator->fresh_runs <
                          K("warm", 100) + mutator->branch_runs * K("fresh", 50) / 100) {
            mutator->fresh_runs++;
            return false;
        }
        if (!pick(mutator))
            return false;
        mutator->branches_left = is_live ? 1 : K("burst", 8);
    }
    mutator->branch_runs++;
    mutator->branches_left--;
    const struct fl_entry *entry = mutator->pick.entry;
    const struct fl_trigger_point *point = &mutator->pick.moment->point;
    struct fl_schedule schedule = {0};
    fl_parent_read(&mutator->known, (struct fl_bytes){entry->bytes.data, entry->bytes.size},
                   &schedule);
    fl_parent_adopt_profile(&mutator->known, &schedule);
    int node_count = (int)schedule.profile.lists[FL_PROFILE_NODES].count;
    bool made = fl_has_profile(&schedule) && FL_MAX(point->node, point->peer) < node_count;
    if (made) {
        fl_output_free(&mutator->output);
        fl_moments_cut(&entry->moments, mutator->pick.moment, &schedule);
        if (is_live)
            go_on_live(mutator, &schedule);
        else
            add_ending(mutator, &schedule);
        mutator->output.branch_us = point->time_us;
        fl_buffer_printf(&mutator->output.description, ",from:%06u", entry->id);
        made = fl_output_write(&mutator->output, &schedule, max_size);
    }
    fl_schedule_free(&schedule);
    return made;
}
