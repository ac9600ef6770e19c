/* session.c: hands what each part observes to the parts that want it. */
#include "run/session.h"

#include "oracle/call_names.h"
#include "sim/faults.h"

#include <stdlib.h>
#include <xxhash.h>

static int64_t now(const struct fl_session *session) {
    return fl_sim_now(session->record.sim);
}

static void stop_at_finding(struct fl_session *session) {
    if (fl_findings_any(&session->record.findings))
        fl_sim_stop(session->record.sim);
}

static void on_sent(void *context, const struct fl_sim_traffic *traffic) {
    struct fl_session *session = context;
    int64_t epoch_s = session->record.target->epoch_s;
    if (session->kept.folder)
        fl_capture_add(&session->kept.capture,
                       (epoch_s > 0 ? epoch_s : FL_SIM_DEFAULT_EPOCH_S) * FL_SECOND + now(session),
                       traffic);
    fl_timeline_sent(session->record.timeline, now(session), traffic);
}

static bool holds(void *context, const struct fl_sim_traffic *traffic) {
    const struct fl_record *record = &((struct fl_session *)context)->record;
    return fl_nemesis_holds(record->nemesis, traffic, fl_timeline_write_cuts(record->timeline));
}

static void on_received(void *context, const struct fl_sim_traffic *traffic) {
    struct fl_session *session = context;
    fl_timeline_received(session->record.timeline, now(session), traffic);
}

static void on_lookup(void *context, const struct fl_sim_lookup *lookup) {
    struct fl_session *session = context;
    fl_timeline_lookup(session->record.timeline, now(session), lookup);
}

static void on_disk(void *context, const struct fl_sim_disk_operation *operation) {
    struct fl_session *session = context;
    fl_timeline_disk(session->record.timeline, now(session), operation);
}

static void on_channel(struct fl_session *session, int machine, const char *bytes, size_t size) {
    struct fl_record *record = &session->record;
    session->channel_hash =
        XXH3_64bits_withSeed(bytes, size, session->channel_hash + (uint64_t)now(session));
    char *where = fl_format("on %s %s", fl_timeline_machine_name(record->timeline, machine),
                            fl_record_moment(record, now(session)).text);
    struct fl_channel_write from = {.machine = machine, .time = now(session), .where = where};
    fl_timeline_events(record->timeline, &from.events);
    fl_assertions_input(&session->assertions, &record->findings, &from, bytes, size);
    free(where);
    fl_timeline_reported(record->timeline, now(session), machine, true, bytes, size);
    stop_at_finding(session);
}

static void on_output(void *context, int machine, int job, int stream, const char *bytes,
                      size_t size) {
    struct fl_session *session = context;
    struct fl_record *record = &session->record;
    if (stream == FL_SIM_CHANNEL_STREAM) {
        on_channel(session, machine, bytes, size);
        return;
    }
    /* What an operator's command prints is no part of the node's log. */
    int client = fl_workload_command_client(record->workload, job);
    int speaker = client < 0 ? machine : client;
    if (session->kept.folder)
        fl_buffer_append(&session->kept.output[speaker], bytes, size);
    fl_timeline_output(record->timeline, now(session), speaker, stream, bytes, size);
    fl_suspects_output(session->suspects, machine, bytes, size);
    if (!fl_workload_output(record->workload, machine, job, stream, bytes, size))
        fl_cluster_output(record->cluster, machine, bytes, size);
}

static void on_reported(void *context, int machine, const char *bytes, size_t size) {
    struct fl_session *session = context;
    fl_timeline_reported(session->record.timeline, now(session), machine, false, bytes, size);
}

static void on_exited(void *context, const struct fl_sim_exit *exit) {
    struct fl_session *session = context;
    struct fl_record *record = &session->record;
    fl_suspects_exited(session->suspects, exit);
    if (fl_workload_command_client(record->workload, exit->job) >= 0) {
        fl_workload_exited(record->workload, exit);
        return;
    }
    fl_timeline_exited(record->timeline, now(session), exit);
    if (exit->last)
        fl_assertions_cut(&session->assertions, exit->machine);
    if (fl_workload_exited(record->workload, exit))
        return;
    enum fl_exit_cause cause = fl_cluster_exited(record->cluster, exit);
    if (cause == FL_EXIT_OWN)
        fl_crashes_exited(session->crashes, exit);
    else if (cause == FL_EXIT_SEQUEL)
        fl_record_note(record, "that took %s down",
                       record->target->nodes.items[exit->machine].name);
}

static void on_unmodelled(void *context, int machine, const char *name) {
    struct fl_session *session = context;
    char *printable = fl_call_name(name);
    FL_PUSH(&session->unmodelled, printable);
    fl_unmodelled_note(&session->refused_after_fault, &session->record, machine, printable, false);
}

static void on_absent(void *context, int machine, const char *name) {
    struct fl_session *session = context;
    fl_unmodelled_note(&session->refused_after_fault, &session->record, machine, name, true);
}

static void on_refused(void *context, const struct fl_sim_refusal *refusal) {
    fl_suspects_refused(((struct fl_session *)context)->suspects, refusal);
}

static void on_joining(void *context, int node, bool joining) {
    struct fl_record *record = &((struct fl_session *)context)->record;
    if (joining)
        fl_workload_watch_joining(record->workload, node);
    else if (record->ready)
        fl_record_note(record, "%s has joined", record->target->nodes.items[node].name);
}

static void on_event(void *context, const struct fl_event *event) {
    struct fl_session *session = context;
    struct fl_record *record = &session->record;
    fl_cluster_event(record->cluster, event->class_name, event->machine);
    fl_nemesis_event(record->nemesis, event->class_name, event->machine);
    if (session->choosing)
        session->source.event(session->source.context);
    fl_crashes_event(session->crashes, event);
    fl_invariants_event(session->invariants, event);
    stop_at_finding(session);
}

static void on_started(void *context, int node) {
    struct fl_session *session = context;
    fl_timeline_started(session->record.timeline, now(session), node);
}

static void on_client(void *context, const char *name) {
    struct fl_session *session = context;
    fl_timeline_add_client(session->record.timeline, name);
}

static void on_operation(void *context, int machine, int process, const char *stage,
                         const char *function, const char *detail) {
    struct fl_session *session = context;
    fl_timeline_operation(session->record.timeline, now(session), machine, process, stage, function,
                          detail);
}

static uint64_t role_since(void *context, int node, const char *role) {
    struct fl_session *session = context;
    return fl_timeline_role_since(session->record.timeline, node, role);
}

static bool administer(void *context, const char *operation, int subject, int via) {
    struct fl_session *session = context;
    return fl_workload_admin(session->record.workload, operation, subject, via);
}

static bool inquire(void *context, const char *operation, int subject, int via) {
    struct fl_session *session = context;
    return fl_workload_inquire(session->record.workload, operation, subject, via);
}

static void on_answer(void *context, bool ok, const char *error) {
    struct fl_session *session = context;
    fl_nemesis_answered(session->record.nemesis, ok, error);
}

static void on_note(void *context, const char *words) {
    struct fl_session *session = context;
    fl_record_note(&session->record, "%s", words);
}

static bool taken_out(void *context, int node) {
    struct fl_session *session = context;
    return fl_workload_taken_out(session->record.workload, node);
}

static void reseed_workload(void *context, uint64_t seed) {
    struct fl_session *session = context;
    fl_workload_reseed(session->record.workload, seed);
}

static const char *vary_workload(void *context, const struct fl_step *step, uint64_t via) {
    struct fl_session *session = context;
    return fl_workload_vary(session->record.workload, step, via);
}

static void note_clock_fault(struct fl_record *record, const struct fl_step *step) {
    struct fl_clock_faults *clocks = &record->clocks;
    if (!clocks->any)
        clocks->first_ns = fl_sim_now(record->sim) - record->origin;
    clocks->any = true;
    if (step->kind == FL_STEP_CLOCK_DRIFT)
        clocks->drift_ppm = FL_MAX(clocks->drift_ppm, step->value);
}

static void on_step(void *context, const struct fl_nemesis_report *report) {
    struct fl_session *session = context;
    struct fl_record *record = &session->record;
    fl_steps_note(&session->steps, record, report);
    size_t events = 0;
    fl_timeline_events(record->timeline, &events);
    /* A trigger that fires in vain still stops a thread, which takes time. */
    if (report->outcome == FL_STEP_APPLIED ||
        (report->step->trigger.event && report->outcome != FL_STEP_UNFIRED))
        FL_PUSH(&session->taken, (struct fl_taken_step){fl_step_hash(report->step), events});
    if (report->outcome != FL_STEP_APPLIED)
        return;
    session->applied[report->step->kind]++;
    if (fl_kind_info(report->step->kind)->classes & FL_CLASS_CLOCK)
        note_clock_fault(record, report->step);
    session->upgraded |= fl_kind_info(report->step->kind)->classes & FL_CLASS_UPGRADE;
    if (session->first_outage == 0 && fl_kind_has(report->step->kind, FL_DROPS_PACKETS))
        session->first_outage = FL_MAX(now(session), 1);
    if (fl_kind_has(report->step->kind, FL_SLOWS_DISK))
        session->disk_delay_ns = FL_MAX(session->disk_delay_ns, report->step->value * FL_US);
    const char *kind = fl_kind_info(report->step->kind)->name;
    for (size_t i = 0; i < report->node_count; i++)
        fl_timeline_fault(record->timeline, now(session), report->nodes[i], kind, report->words);
    if (report->node_count == 0)
        fl_timeline_fault(record->timeline, now(session), FL_NO_MACHINE, kind, report->words);
}

struct fl_session *fl_session_create(const struct fl_target *target, const char *keep,
                                     struct fl_error *err) {
    struct fl_session *session = fl_alloc(sizeof *session);
    struct fl_record *record = &session->record;
    struct fl_sim_options options = {
        .observer = {.context = session,
                     .sent = on_sent,
                     .holds = holds,
                     .received = on_received,
                     .lookup = on_lookup,
                     .disk = on_disk,
                     .output = on_output,
                     .reported = on_reported,
                     .exited = on_exited,
                     .unmodelled = on_unmodelled,
                     .absent = on_absent,
                     .refused = on_refused},
        .limits = target->limits,
        .epoch_s = target->epoch_s,
        .file_system = target->file_system,
        .host_cpu = target->host_cpu,
    };
    record->sim = fl_sim_create(&options, err);
    if (!record->sim) {
        free(session);
        return NULL;
    }
    struct fl_nemesis_hooks hooks = {.context = session,
                                     .role_since = role_since,
                                     .admin = administer,
                                     .taken_out = taken_out,
                                     .inquire = inquire,
                                     .note = on_note,
                                     .reseed_workload = reseed_workload,
                                     .vary_workload = vary_workload,
                                     .report = on_step};
    session->kept.folder = keep;
    session->stop_ns = -1;
    if (keep)
        fl_session_watch_failures(session);
    record->target = target;
    record->findings.suppress = &target->oracles.suppress;
    record->timeline = fl_timeline_create(target, (struct fl_timeline_listener){session, on_event});
    session->functions = fl_functions_create(record->sim, record->timeline);
    session->edges = fl_edges_create(record->sim, target->nodes.count);
    record->cluster = fl_cluster_create(target, record->sim);
    fl_cluster_on_start(record->cluster, on_started, session);
    record->workload = fl_workload_create(target, record->sim,
                                          (struct fl_workload_listener){.context = session,
                                                                        .machine = on_client,
                                                                        .operation = on_operation,
                                                                        .note = on_note,
                                                                        .answered = on_answer});
    fl_workload_use_cluster(record->workload, record->cluster);
    fl_cluster_on_joining(record->cluster, (struct fl_join_listener){session, on_joining});
    record->nemesis = fl_nemesis_create(target, record->sim, record->cluster, &hooks);
    session->crashes = fl_crashes_create(record);
    session->suspects = fl_suspects_create(record);
    session->invariants = fl_invariants_create(record);
    return session;
}

void fl_session_cover(struct fl_session *session, struct fl_block_cache *cache) {
    if (cache)
        session->blocks = fl_blocks_create(session->record.sim, session->record.timeline, cache);
}

void fl_session_follow(struct fl_session *session, const struct fl_run_settings *run_settings) {
    session->run_settings = *run_settings;
    if (run_settings->has_file_system)
        fl_sim_set_file_system(session->record.sim, run_settings->file_system);
}

void fl_session_end(struct fl_session *session) {
    struct fl_record *record = &session->record;
    if (!record->sim)
        return;
    fl_nemesis_destroy(record->nemesis);
    fl_workload_destroy(record->workload);
    fl_cluster_destroy(record->cluster);
    fl_sim_destroy(record->sim);
    record->nemesis = NULL;
    record->workload = NULL;
    record->cluster = NULL;
    record->sim = NULL;
}

void fl_session_destroy(struct fl_session *session) {
    struct fl_record *record = &session->record;
    fl_session_end(session);
    fl_invariants_destroy(session->invariants);
    fl_crashes_destroy(session->crashes);
    fl_suspects_destroy(session->suspects);
    fl_functions_destroy(session->functions);
    fl_edges_destroy(session->edges);
    fl_blocks_destroy(session->blocks);
    fl_assertions_free(&session->assertions);
    fl_model_replay_free(&session->model);
    fl_timeline_destroy(record->timeline);
    fl_findings_free(&record->findings);
    FL_EACH (note, &record->notes) {
        free(note->text);
    }
    free(record->notes.items);
    free(session->recovery.waiting_for);
    free(session->recovery.stuck.message);
    free(session->recovery.not_undone);
    fl_names_free(&session->unmodelled);
    fl_refused_calls_free(&session->refused_after_fault);
    fl_steps_seen_free(&session->steps);
    free(session->taken.items);
    fl_feedback_progress_free(&session->feedback);
    fl_names_free(&session->kept.core_commands);
    fl_capture_free(&session->kept.capture);
    for (size_t i = 0; i < FL_COUNT(session->kept.output); i++)
        fl_buffer_free(&session->kept.output[i]);
    free(session);
}
