#include "run/checkpoint.h"

#include "sim/checkpoint.h"

#include <stdlib.h>
#include <string.h>

bool fl_checkpoint_tried_for(const struct fl_checkpoint *checkpoint,
                             const struct fl_names *settings) {
    bool same = checkpoint->tried && checkpoint->settings.count == settings->count;
    for (size_t i = 0; same && i < settings->count; i++)
        same = strcmp(checkpoint->settings.items[i], settings->items[i]) == 0;
    return same;
}

void fl_checkpoint_make(struct fl_checkpoint *checkpoint, const struct fl_names *settings,
                        const struct fl_target *target, struct fl_target *own,
                        struct fl_block_cache *block_cache) {
    struct fl_error ignored = {0}; /* A cold run meets the same error, and reports it. */
    *checkpoint = (struct fl_checkpoint){
        .tried = true, .target = own, .obstacle = "the cluster does not become ready"};
    fl_names_add_all(&checkpoint->settings, settings);
    struct fl_session *session = target ? fl_session_create(target, NULL, &ignored) : NULL;
    if (!session)
        return;
    fl_session_cover(session, block_cache);
    if (fl_session_boot(session, &ignored) == 0 && session->record.ready)
        checkpoint->obstacle = fl_sim_freeze(session->record.sim);
    if (checkpoint->obstacle)
        fl_session_destroy(session);
    else
        checkpoint->session = session;
}

static struct fl_prefixes *prefixes_of(const struct fl_checkpoint *checkpoint,
                                       const struct fl_schedule *schedule,
                                       const struct fl_run_settings *run_settings) {
    struct fl_prefixes *prefixes = fl_realloc(NULL, sizeof *prefixes);
    fl_prefixes_of(checkpoint->session->record.target, schedule, run_settings, prefixes);
    return prefixes;
}

bool fl_checkpoint_fits(const struct fl_checkpoint *checkpoint, const struct fl_step_source *source,
                        const struct fl_names *parameters,
                        const struct fl_run_settings *run_settings) {
    if (!checkpoint->session || !fl_checkpoint_tried_for(checkpoint, parameters))
        return false;
    if (checkpoint->prefix.time_us == 0)
        return true;
    struct fl_prefixes *prefixes = prefixes_of(checkpoint, source->schedule, run_settings);
    if (source->start)
        fl_prefixes_open_at(prefixes, source->from_us);
    bool fits = fl_prefixes_have(prefixes, checkpoint->prefix);
    free(prefixes);
    return fits;
}

void fl_checkpoint_forget(struct fl_checkpoint *checkpoint) {
    *checkpoint = (struct fl_checkpoint){0};
}

static bool thaw(struct fl_session *session) {
    if (fl_sim_thaw(session->record.sim))
        return true;
    fl_sim_abandon(session->record.sim);
    return false;
}

struct fl_session *fl_checkpoint_take(struct fl_checkpoint *checkpoint) {
    struct fl_session *session = checkpoint->session;
    fl_checkpoint_forget(checkpoint);
    return thaw(session) ? session : NULL;
}

bool fl_checkpoint_advance(struct fl_checkpoint *checkpoint, const struct fl_schedule *schedule,
                           const struct fl_run_settings *run_settings, int64_t time_us,
                           bool *harmed) {
    struct fl_session *session = checkpoint->session;
    /* It lasts as long as the process, since the nemesis keeps names of its steps. */
    struct fl_schedule *earlier = fl_alloc(sizeof *earlier);
    FL_EACH (step, &schedule->steps) {
        if (step->time_us < time_us)
            fl_schedule_add(earlier, *step);
    }
    fl_schedule_sort(earlier);
    struct fl_prefixes *prefixes = prefixes_of(checkpoint, schedule, run_settings);
    checkpoint->prefix = fl_prefix_at(prefixes, time_us);
    free(prefixes);
    *harmed = !thaw(session);
    if (*harmed)
        return false;
    fl_session_follow(session, run_settings);
    if (fl_session_play_prefix(session, earlier, time_us) && !fl_sim_freeze(session->record.sim))
        return true;
    fl_sim_abandon(session->record.sim);
    return false;
}

bool fl_checkpoint_sweep(struct fl_checkpoint *checkpoint) {
    return !checkpoint->session || fl_sim_sweep(checkpoint->session->record.sim);
}

void fl_checkpoint_free(struct fl_checkpoint *checkpoint) {
    if (checkpoint->session)
        fl_session_destroy(checkpoint->session);
    fl_target_free(checkpoint->target);
    fl_names_free(&checkpoint->settings);
    *checkpoint = (struct fl_checkpoint){0};
}
