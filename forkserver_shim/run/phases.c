/* phases.c: the phases of a run. */
#include "run/session.h"

#include "oracle/hangs.h"
#include "sim/faults.h"

#include <stdlib.h>

#define AFTERMATH FL_SECOND /* The workload goes on for so long after the last step. */
#define TCP_PAUSE_MAX (120 * FL_SECOND)
#define UPGRADE_LOOK (100 * FL_MS)
#define JOIN_LOOK (10 * FL_MS)
#define LOGGING_LOOK FL_MS
#define LOGGING_WAIT_MAX (50 * FL_MS)
#define NO_DEADLINE (3600 * FL_SECOND)

/* A target may be ready before its nodes have started. Only a fault can excuse a failure. */
static int check_starts(const struct fl_record *record, struct fl_error *err) {
    bool disturbed = record->ready && fl_nemesis_counts(record->nemesis).applied > 0;
    return disturbed ? 0 : fl_cluster_check_starts(record->cluster, err);
}

static bool must_end_early(const struct fl_session *session) {
    return fl_nemesis_counts(session->record.nemesis).ended && !session->recovery.skipped;
}

/* True once nothing that could still happen would change the outcome. */
static bool is_over(const struct fl_session *session) {
    const struct fl_record *record = &session->record;
    struct fl_error ignored;
    return session->halt.message[0] || session->stopped || must_end_early(session) ||
           fl_suspects_has_stacks(session->suspects) || fl_findings_any(&record->findings) ||
           fl_crashes_boot_failure(session->crashes) || fl_workload_trouble(record->workload) ||
           fl_cluster_check_variants(record->cluster, &ignored) != 0 ||
           check_starts(record, &ignored) != 0;
}

/* Runs to `until`, or if `awaits`, at most until the workload's phase is complete. */
static void advance(struct fl_session *session, int64_t until, bool awaits) {
    struct fl_record *record = &session->record;
    enum fl_sim_status status = FL_SIM_STOPPED;
    bool stops =
        record->ready && session->stop_ns >= 0 && record->origin + session->stop_ns <= until;
    if (stops)
        until = record->origin + session->stop_ns;
    while (status == FL_SIM_STOPPED && !is_over(session) &&
           !(awaits && fl_workload_complete(record->workload)))
        status = fl_sim_run(record->sim, until, &session->halt);
    session->stopped |= stops && status == FL_SIM_REACHED;
}

/* Returns true if the phase completed in time. Reads of many keys get more while they get on. */
static bool run_phase(struct fl_session *session, enum fl_workload_phase phase, int64_t within) {
    struct fl_record *record = &session->record;
    if (is_over(session))
        return false;
    fl_workload_begin(record->workload, phase);
    for (size_t left = SIZE_MAX; fl_workload_reads_left(record->workload) < left;) {
        left = fl_workload_reads_left(record->workload);
        advance(session, fl_sim_now(record->sim) + within, true);
    }
    return !is_over(session) && fl_workload_complete(record->workload);
}

/* Nodes may join later than `ready` succeeds, or have no client through which it could go. */
static bool await_joining(struct fl_session *session, int64_t deadline) {
    struct fl_record *record = &session->record;
    if (record->target->workload.ready_nodes == FL_READY_NONE)
        return true;
    while (fl_cluster_yet_to_join(record->cluster)) {
        if (is_over(session) || fl_sim_now(record->sim) >= deadline)
            return false;
        advance(session, fl_sim_now(record->sim) + JOIN_LOOK, false);
    }
    return !is_over(session);
}

static void describe_joining(const struct fl_record *record, int index, struct fl_buffer *text) {
    const struct fl_node *node = &record->target->nodes.items[index];
    const char *error = fl_workload_joining_error(record->workload, index);
    fl_buffer_printf(text, "\n  %s has not ", node->name);
    if (!fl_cluster_is_joining(record->cluster, index)) {
        fl_buffer_printf(text, "started: it waits for the nodes of its `after`");
    } else if (node->joining.operation) {
        fl_buffer_printf(text, "joined: `%s`: %s",
                         json_string_value(json_object_get(node->joining.operation, "f")),
                         error ? error : "no answer yet");
    } else {
        fl_buffer_printf(text, "joined: it had no event ");
        fl_names_join(&node->joining.events, " or ", text);
    }
}

/* Those that are joining come first, as the others may only be waiting for them. */
static void quote_nodes(const struct fl_record *record, struct fl_buffer *text) {
    enum { NODES_QUOTED = 3 };
    int quoted = 0;
    for (int joining = 1; joining >= 0; joining--) {
        for (int node = 0; node < (int)record->target->nodes.count; node++) {
            if (fl_cluster_is_joining(record->cluster, node) != joining || quoted++ >= NODES_QUOTED)
                continue;
            char *output = fl_cluster_last_output(record->cluster, node);
            fl_buffer_printf(text, "\nThe last output of %s:\n%s",
                             record->target->nodes.items[node].name, output);
            free(output);
        }
    }
}

static int fail_unready(struct fl_session *session, struct fl_error *err) {
    const struct fl_record *record = &session->record;
    struct fl_buffer text = {0};
    FL_EACH (count, fl_workload_answers(record->workload))
        if (count->ok == 0 && count->unmatched)
            fl_answer_explain(count, record->target, &text);
    fl_hangs_describe(record, &text);
    for (uint64_t late = fl_cluster_yet_to_join(record->cluster); late; late &= late - 1)
        describe_joining(record, __builtin_ctzll(late), &text);
    quote_nodes(record, &text);
    fl_error_set(err, "the cluster was not ready within %g virtual seconds: %s%s",
                 fl_seconds(record->target->oracles.boot_within_ns),
                 fl_workload_complete(record->workload) ? "not every node has joined"
                                                        : fl_workload_waiting_for(record->workload),
                 text.data);
    fl_buffer_free(&text);
    return fl_error_hint(err, "check the nodes' commands and the client's port, or raise "
                              "oracles.boot_within; `run --keep DIR` leaves the whole logs");
}

int fl_session_boot(struct fl_session *session, struct fl_error *err) {
    struct fl_record *record = &session->record;
    if (fl_cluster_boot(record->cluster, err) != 0)
        return -1;
    int64_t within = record->target->oracles.boot_within_ns;
    bool ready = run_phase(session, FL_WORKLOAD_PREPARE, within) && await_joining(session, within);
    if (fl_cluster_check_starts(record->cluster, err) != 0)
        return -1;
    if (fl_workload_trouble(record->workload))
        return fl_error_set(err, "%s", fl_workload_trouble(record->workload));
    if (!ready && !is_over(session))
        fl_hangs_judge(record);
    if (!ready)
        return is_over(session) ? 0 : fail_unready(session, err);
    for (size_t node = 0; node < record->target->nodes.count; node++)
        fl_sim_sync_disk(record->sim, (int)node);
    record->ready = true;
    record->origin = fl_sim_now(record->sim);
    fl_timeline_ready(record->timeline, record->origin);
    fl_blocks_begin(session->blocks);
    return 0;
}

int64_t fl_workload_length_ns(const struct fl_target *target,
                              const struct fl_run_settings *run_settings,
                              const struct fl_schedule *schedule) {
    int64_t length = run_settings->has_duration ? run_settings->duration_us * FL_US
                                                : target->workload.duration_ns;
    FL_EACH (step, &schedule->steps)
        if (step->time_us > 0)
            length = FL_MAX(length, step->time_us * FL_US + AFTERMATH);
    return length;
}

static void begin(struct fl_session *session) {
    struct fl_record *record = &session->record;
    if (session->begun)
        return;
    session->begun = true;
    fl_nemesis_start(record->nemesis);
    fl_workload_follow(record->workload, &session->run_settings);
    fl_workload_begin(record->workload, FL_WORKLOAD_GENERATE);
}

static void advance_to_end_of(struct fl_session *session, const struct fl_schedule *schedule) {
    const struct fl_record *record = &session->record;
    advance(session,
            record->origin +
                fl_workload_length_ns(record->target, &session->run_settings, schedule),
            false);
}

static void disturb(struct fl_session *session) {
    static const struct fl_schedule no_steps;
    begin(session);
    const struct fl_step_source *source = &session->source;
    if (source->start)
        source->start(source->context, &session->record);
    session->choosing = source->start != NULL;
    /* Such a source has added its last step by the end of the workload. */
    if (session->choosing)
        advance_to_end_of(session, &no_steps);
    advance_to_end_of(session, source->written);
}

/* A run that is over goes on until the simulation stops, and one that resumed here would not. */
bool fl_session_play_prefix(struct fl_session *session, const struct fl_schedule *schedule,
                            int64_t time_us) {
    session->source = (struct fl_step_source){.schedule = schedule, .written = schedule};
    fl_nemesis_load(session->record.nemesis, schedule);
    if (is_over(session))
        return false;
    begin(session);
    advance(session, session->record.origin + time_us * FL_US - 1, false);
    return !is_over(session);
}

/* A failure that a node has begun to report is named by the rest of the report, and by the exit
 * that follows. Until then the run goes on just as it would without its `end`. */
static void end_early(struct fl_session *session) {
    const struct fl_sim *sim = session->record.sim;
    session->recovery.skipped = true;
    session->recovery.skipped_at = fl_sim_now(sim);
    advance(session, fl_sim_now(sim), false);
    while (!is_over(session) && fl_crashes_node_is_logging(session->crashes) &&
           fl_sim_now(sim) < session->recovery.skipped_at + LOGGING_WAIT_MAX)
        advance(session, fl_sim_now(sim) + LOGGING_LOOK, false);
    advance(session, fl_crashes_judged_by(session->crashes), false);
}

static void heal(struct fl_session *session) {
    struct fl_record *record = &session->record;
    fl_timeline_events(record->timeline, &session->healed_event);
    fl_cluster_heal_processes(record->cluster);
    fl_nemesis_finish(record->nemesis);
    session->recovery.healed = fl_sim_now(record->sim);
    bool disturbed = fl_nemesis_counts(record->nemesis).applied > 0;
    fl_record_note(record, "ended the workload%s",
                   disturbed ? ", healed every fault and restarted every node that was down" : "");
    run_phase(session, FL_WORKLOAD_DRAIN, NO_DEADLINE);
    session->recovery.served = fl_workload_history(record->workload)->ok_count;
    if (disturbed)
        advance(session, session->recovery.healed + record->target->oracles.settle_ns, false);
}

/* Faults outlast the heal: TCP doubles its pauses, so after an outage it can stay silent for as
 * long again, and a slow write that has begun takes its time. That is not held against the system.
 */
static int64_t patience(const struct fl_session *session) {
    int64_t healed = session->recovery.healed;
    int64_t outage = session->first_outage ? healed - session->first_outage : 0;
    int64_t lingering = FL_MAX(FL_MIN(outage, TCP_PAUSE_MAX), session->disk_delay_ns);
    int64_t silence = healed + lingering - fl_sim_now(session->record.sim);
    return session->record.target->oracles.recover_within_ns + FL_MAX(silence, 0);
}

static bool require_phase(struct fl_session *session, enum fl_workload_phase phase) {
    struct fl_record *record = &session->record;
    int64_t within = patience(session) + fl_workload_extra_time(record->workload, phase);
    if (run_phase(session, phase, within))
        return true;
    if (!is_over(session)) {
        session->recovery.phase = phase;
        session->recovery.waited_ns = within;
        free(session->recovery.waiting_for);
        session->recovery.waiting_for = fl_strdup(fl_workload_waiting_for(record->workload));
    }
    return false;
}

static void note_stuck(struct fl_session *session, const struct fl_backlog *backlog,
                       int64_t waited_ns, bool restored) {
    const struct fl_record *record = &session->record;
    /* A removal whose outcome is unknown may take effect at any time. */
    bool may_be_removed = false;
    FL_EACH (operation, &record->target->workload.admin)
        may_be_removed |= operation->takes_out && session->applied[FL_STEP_ADMIN] > 0;
    session->recovery.stuck = (struct fl_stuck_procedure){
        .name = backlog->procedure,
        .message = fl_format("Everything was healed and restarted %s, but the procedure %s did not "
                             "get past `%s` within %.4g s%s%s",
                             fl_record_moment(record, session->recovery.healed).text,
                             backlog->procedure, backlog->line, fl_seconds(waited_ns),
                             *backlog->reason ? ":\n  " : ".", backlog->reason),
        .is_finding = backlog->awaits_service && restored && !may_be_removed};
}

/* Waits until the procedure that is under way is over or stuck. */
static void await_procedure(struct fl_session *session, bool restored) {
    struct fl_record *record = &session->record;
    int64_t start = fl_sim_now(record->sim), within = patience(session);
    struct fl_backlog backlog = fl_nemesis_backlog(record->nemesis);
    while (!is_over(session) && backlog.procedure &&
           fl_sim_now(record->sim) < FL_MAX(start, backlog.due) + within) {
        advance(session, fl_sim_now(record->sim) + UPGRADE_LOOK, false);
        backlog = fl_nemesis_backlog(record->nemesis);
    }
    if (!is_over(session) && backlog.procedure)
        note_stuck(session, &backlog, within, restored);
}

static bool may_owe_undo(const struct fl_session *session) {
    FL_EACH (operation, &session->record.target->workload.admin)
        if (operation->undo >= 0 && session->applied[FL_STEP_ADMIN] > 0)
            return true;
    return false;
}

/* Does what the target's operator would after an outage. Returns false if that did not come to its
 * end, so that the cluster cannot be expected to serve. */
static bool repair(struct fl_session *session) {
    struct fl_record *record = &session->record;
    if (record->target->upgrades.recovery.tasks.count == 0)
        return true;
    bool restored = !may_owe_undo(session);
    while (!is_over(session) && !fl_nemesis_begin_recovery(record->nemesis))
        advance(session, fl_sim_now(record->sim) + JOIN_LOOK, false);
    await_procedure(session, restored);
    if (is_over(session) || session->recovery.stuck.message)
        return false;
    fl_nemesis_end_recovery(record->nemesis);
    return true;
}

/* An upgrade that has begun is carried through, or else a run could pass without testing it. */
static void finish_upgrades(struct fl_session *session, bool restored) {
    struct fl_record *record = &session->record;
    if (!session->upgraded)
        return;
    await_procedure(session, restored);
    if (is_over(session))
        return;
    fl_nemesis_close(record->nemesis);
    while (!is_over(session) && fl_nemesis_backlog(record->nemesis).upgrading)
        advance(session, fl_sim_now(record->sim) + UPGRADE_LOOK, false);
    advance(session, fl_sim_now(record->sim) + record->target->oracles.settle_ns, false);
}

static bool restore(struct fl_session *session) {
    struct fl_record *record = &session->record;
    free(session->recovery.not_undone);
    session->recovery.not_undone = NULL;
    if (run_phase(session, FL_WORKLOAD_RESTORE, patience(session)))
        return true;
    if (!is_over(session)) {
        session->recovery.not_undone = fl_strdup(fl_workload_waiting_for(record->workload));
        fl_record_note(record, "gave up undoing the administrative operations: %s",
                       session->recovery.not_undone);
    }
    return false;
}

/* The write that shows service would cover up a lost one. Returns false if the read failed. */
static bool read_before_writing(struct fl_session *session) {
    const struct fl_target *target = session->record.target;
    if (!target->oracles.check_history ||
        !fl_workload_recovery_overwrites(session->record.workload))
        return true;
    bool reads_lag = fl_check_any_may_lag(&target->oracles.history);
    if (reads_lag && fl_recovery_compares(target) &&
        !run_phase(session, FL_WORKLOAD_COMPARE, patience(session)))
        return false;
    return run_phase(session, FL_WORKLOAD_READ_KEYS, patience(session));
}

static void exercise(struct fl_session *session) {
    if (!fl_workload_lacks_kind(session->record.workload))
        return;
    run_phase(session, FL_WORKLOAD_EXERCISE, patience(session));
    run_phase(session, FL_WORKLOAD_DRAIN, NO_DEADLINE);
}

static void recover(struct fl_session *session) {
    struct fl_record *record = &session->record;
    session->recovery.broken_off = !repair(session);
    if (session->recovery.broken_off)
        return;
    if (record->target->workload.client.nodes == 0) {
        finish_upgrades(session, true);
        return;
    }
    finish_upgrades(session, restore(session));
    session->recovery.broken_off = session->recovery.stuck.is_finding;
    if (session->recovery.broken_off)
        return;
    session->recovery.overwrote_unread = !read_before_writing(session);
    if (!require_phase(session, FL_WORKLOAD_RECOVER))
        return;
    fl_record_note(record, "the cluster serves");
    /* A new leader may change no member until it has committed a write of its own. */
    if (session->recovery.not_undone && restore(session))
        fl_record_note(record, "undid the administrative operations at the second try");
    exercise(session);
    const char *state = NULL;
    /* First, so that the final reads cannot meet a replica that only lags. */
    if (fl_recovery_compares(record->target) && require_phase(session, FL_WORKLOAD_COMPARE) &&
        fl_workload_agreeing(record->workload, &state) > 1)
        fl_record_note(record, "the replicas agree");
    if (!require_phase(session, FL_WORKLOAD_READ_BACK))
        return;
    if (!fl_workload_has_followers(record->workload) ||
        run_phase(session, FL_WORKLOAD_CATCH_UP, patience(session)))
        fl_record_note(record, "read the final state");
}

int fl_session_play(struct fl_session *session, int booted, const struct fl_step_source *source,
                    struct fl_error *err) {
    int status = booted;
    session->source = *source;
    fl_nemesis_load(session->record.nemesis, source->schedule);
    if (status == 0 && !is_over(session))
        disturb(session);
    if (must_end_early(session)) {
        end_early(session);
    } else if (status == 0 && !is_over(session)) {
        heal(session);
        recover(session);
    }
    session->completed = status == 0 && !is_over(session) && !session->recovery.skipped;
    if (session->completed)
        status = fl_functions_check(session->functions, err);
    /* Half a line could have half a number, and break an invariant. */
    if (!session->recovery.skipped)
        fl_timeline_finish(session->record.timeline, fl_sim_now(session->record.sim));
    if (session->choosing)
        source->finish(source->context);
    if (status == 0 && (fl_cluster_check_variants(session->record.cluster, err) != 0 ||
                        check_starts(&session->record, err) != 0))
        return -1;
    if (!fl_crashes_boot_failure(session->crashes))
        return status;
    fl_error_set(err, "%s", fl_crashes_boot_failure(session->crashes));
    return fl_error_hint(err, "check the node's command, environment and files in %s",
                         session->record.target->path);
}
