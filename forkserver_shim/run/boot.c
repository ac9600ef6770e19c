/* boot.c: a cold boot that tells bad data from a bad set-up, and what kept a boot from its end. */
#include "run/session.h"

static bool has_data(const struct fl_target *target) {
    FL_EACH (node, &target->nodes)
        if (node->first->data)
            return true;
    return false;
}

static bool boots_without_data(const struct fl_target *target) {
    struct fl_error ignored = {0};
    struct fl_session *session = fl_session_create(target, NULL, &ignored);
    if (!session)
        return false;
    fl_cluster_leave_empty(session->record.cluster, NULL);
    bool ready = fl_session_boot(session, &ignored) == 0 && session->record.ready;
    fl_session_destroy(session);
    return ready;
}

struct fl_session *fl_boot(const struct fl_target *target, const char *keep,
                           const char *on_empty_disks, struct fl_block_cache *block_cache,
                           int *booted, struct fl_error *err) {
    struct fl_session *session = fl_session_create(target, keep, err);
    if (!session)
        return NULL;
    session->on_empty_disks = on_empty_disks;
    if (on_empty_disks)
        fl_cluster_leave_empty(session->record.cluster, on_empty_disks);
    fl_session_cover(session, block_cache);
    *booted = fl_session_boot(session, err);
    if (on_empty_disks || !has_data(target) || !fl_crashes_boot_failure(session->crashes))
        return session;

    fl_session_destroy(session); /* A process has one simulation at a time. */
    bool data_is_to_blame = boots_without_data(target);
    if (!(session = fl_session_create(target, keep, err)))
        return NULL;
    if (data_is_to_blame)
        fl_crashes_blame_data(session->crashes);
    fl_session_cover(session, block_cache);
    *booted = fl_session_boot(session, err);
    return session;
}

/* A stack takes milliseconds, and most refused calls do no harm. So the first boot takes none, and
 * this one, which goes the same way, only those that are wanted. */
static void fetch_stacks(struct fl_session *failed) {
    struct fl_error ignored = {0};
    struct fl_session *session = fl_session_create(failed->record.target, NULL, &ignored);
    if (!session)
        return;
    fl_suspects_take_stacks_for(session->suspects, failed->suspects);
    if (failed->on_empty_disks)
        fl_cluster_leave_empty(session->record.cluster, failed->on_empty_disks);
    int booted = fl_session_boot(session, &ignored);
    /* A node may fail just after time 0. Steps that a source chose then cannot be had again. */
    if (session->record.ready && !failed->source.start) {
        session->run_settings = failed->run_settings;
        fl_session_play(session, booted, &failed->source, &ignored);
    }
    fl_session_destroy(session);
}

char *fl_boot_diagnose(struct fl_session *session) {
    struct fl_record *record = &session->record;
    struct fl_error ignored;
    if (!record->sim)
        return NULL;
    bool ended = fl_crashes_boot_failure(session->crashes) ||
                 fl_workload_trouble(record->workload) ||
                 fl_cluster_check_starts(record->cluster, &ignored) != 0;
    if ((record->ready && !ended) || !fl_suspects_rank(session->suspects, ended))
        return NULL;
    fl_session_end(session); /* A process has one simulation at a time. */
    fetch_stacks(session);
    return fl_suspects_describe(session->suspects);
}
