/* session.c: hands what each part observes to the parts that want it. */
#include "run/session.h"

#include "proto/base/text.h"

#include <stdlib.h>
#include <xxhash.h>

static int64_t now(const struct fl_session *session) {
    return fl_sim_now(session->scene.sim);
}

static void stop_at_finding(struct fl_session *session) {
    if (fl_findings_any(&session->scene.findings))
        fl_sim_stop(session->scene.sim);
}

static void on_sent(void *context, const struct fl_sim_traffic *traffic) {
    struct fl_session *session = context;
    int64_t epoch_s = session->scene.target->epoch_s;
    if (session->kept.folder)
        fl_capture_add(&session->kept.capture,
                       (epoch_s > 0 ? epoch_s : FL_SIM_DEFAULT_EPOCH_S) * FL_SECOND + now(session),
                       traffic);
    fl_timeline_sent(session->scene.timeline, now(session), traffic);
}

static bool holds(void *context, const struct fl_sim_traffic *traffic) {
    const struct fl_scene *scene = &((struct fl_session *)context)->scene;
    return fl_nemesis_holds(scene->nemesis, traffic, fl_timeline_write_cuts(scene->timeline));
}

static void on_received(void *context, const struct fl_sim_traffic *traffic) {
    struct fl_session *session = context;
    fl_timeline_received(session->scene.timeline, now(session), traffic);
}

static void on_disk(void *context, const struct fl_sim_disk_operation *operation) {
    struct fl_session *session = context;
    fl_timeline_disk(session->scene.timeline, now(session), operation);
}

static void on_channel(struct fl_session *session, int machine, const char *bytes, size_t size) {
    struct fl_scene *scene = &session->scene;
    session->channel_hash =
        XXH3_64bits_withSeed(bytes, size, session->channel_hash + (uint64_t)now(session));
    char *where = fl_format("on %s %s", fl_timeline_machine_name(scene->timeline, machine),
                            fl_scene_moment(scene, now(session)).text);
    fl_assertions_input(&session->assertions, &scene->findings, machine, where, bytes, size);
    free(where);
    fl_timeline_reported(scene->timeline, now(session), machine, true, bytes, size);
    stop_at_finding(session);
}

static void on_output(void *context, int machine, int job, int stream, const char *bytes,
                      size_t size) {
    struct fl_session *session = context;
    struct fl_scene *scene = &session->scene;
    if (stream == FL_SIM_CHANNEL_STREAM) {
        on_channel(session, machine, bytes, size);
        return;
    }
    if (session->kept.folder)
        fl_buffer_append(&session->kept.output[machine], bytes, size);
    fl_timeline_output(scene->timeline, now(session), machine, stream, bytes, size);
    if (!fl_workload_output(scene->workload, machine, job, stream, bytes, size))
        fl_cluster_output(scene->cluster, machine, bytes, size);
}

static void on_reported(void *context, int machine, const char *bytes, size_t size) {
    struct fl_session *session = context;
    fl_timeline_reported(session->scene.timeline, now(session), machine, false, bytes, size);
}

static void on_exited(void *context, const struct fl_sim_exit *exit) {
    struct fl_session *session = context;
    struct fl_scene *scene = &session->scene;
    fl_timeline_exited(scene->timeline, now(session), exit);
    if (exit->last)
        fl_assertions_cut(&session->assertions, exit->machine);
    if (!fl_workload_exited(scene->workload, exit) &&
        fl_cluster_exited(scene->cluster, exit) == FL_EXIT_OWN)
        fl_crashes_exited(session->crashes, exit);
}

static void on_unmodelled(void *context, int machine, const char *name) {
    struct fl_session *session = context;
    char *printable = fl_text_printable(name);
    FL_PUSH(&session->unmodelled, printable);
    fl_unmodelled_note(&session->refused_after_fault, &session->scene, machine, printable, false);
}

static void on_absent(void *context, int machine, const char *name) {
    struct fl_session *session = context;
    fl_unmodelled_note(&session->refused_after_fault, &session->scene, machine, name, true);
}

static void on_event(void *context, const struct fl_event *event) {
    struct fl_session *session = context;
    struct fl_scene *scene = &session->scene;
    fl_nemesis_event(scene->nemesis, event->class_name, event->machine);
    if (session->scout)
        fl_scout_event(session->scout);
    fl_crashes_event(session->crashes, event);
    fl_invariants_event(session->invariants, event);
    stop_at_finding(session);
}

static void on_started(void *context, int node) {
    struct fl_session *session = context;
    fl_timeline_started(session->scene.timeline, now(session), node);
}

static void on_client(void *context, const char *name) {
    struct fl_session *session = context;
    fl_timeline_add_client(session->scene.timeline, name);
}

static void on_operation(void *context, int machine, int process, const char *stage,
                         const char *function, const char *detail) {
    struct fl_session *session = context;
    fl_timeline_operation(session->scene.timeline, now(session), machine, process, stage, function,
                          detail);
}

static uint64_t role_since(void *context, int node, const char *role) {
    struct fl_session *session = context;
    return fl_timeline_role_since(session->scene.timeline, node, role);
}

static bool administer(void *context, const char *operation, int subject, int via) {
    struct fl_session *session = context;
    return fl_workload_admin(session->scene.workload, operation, subject, via);
}

static bool inquire(void *context, const char *operation, int subject, int via) {
    struct fl_session *session = context;
    return fl_workload_inquire(session->scene.workload, operation, subject, via);
}

static void on_answer(void *context, bool ok, const char *error) {
    struct fl_session *session = context;
    fl_nemesis_answered(session->scene.nemesis, ok, error);
}

static void on_note(void *context, const char *words) {
    struct fl_session *session = context;
    fl_scene_note(&session->scene, "%s", words);
}

static bool taken_out(void *context, int node) {
    struct fl_session *session = context;
    return fl_workload_taken_out(session->scene.workload, node);
}

static void reseed_workload(void *context, uint64_t seed) {
    struct fl_session *session = context;
    fl_workload_reseed(session->scene.workload, seed);
}

static bool drops_packets(enum fl_kind kind) {
    return kind == FL_STEP_ISOLATE || kind == FL_STEP_PARTITION || kind == FL_STEP_BLOCK ||
           kind == FL_STEP_RING || kind == FL_STEP_BRIDGE || kind == FL_STEP_POWER_LOSS;
}

static void on_step(void *context, const struct fl_nemesis_report *report) {
    struct fl_session *session = context;
    struct fl_scene *scene = &session->scene;
    fl_steps_note(&session->steps, scene, report);
    if (report->outcome != FL_STEP_APPLIED)
        return;
    session->applied[report->step->kind]++;
    if (session->first_outage == 0 && drops_packets(report->step->kind))
        session->first_outage = FL_MAX(now(session), 1);
    if (report->step->kind == FL_STEP_DISK_SLOW)
        session->disk_delay_ns = FL_MAX(session->disk_delay_ns, report->step->value * FL_US);
    const char *kind = fl_kind_info(report->step->kind)->name;
    for (size_t i = 0; i < report->node_count; i++)
        fl_timeline_fault(scene->timeline, now(session), report->nodes[i], kind, report->words);
    if (report->node_count == 0)
        fl_timeline_fault(scene->timeline, now(session), FL_NO_MACHINE, kind, report->words);
}

struct fl_session *fl_session_create(const struct fl_target *target, const char *keep,
                                     struct fl_error *err) {
    struct fl_session *session = fl_alloc(sizeof *session);
    struct fl_scene *scene = &session->scene;
    struct fl_sim_options options = {
        .observer = {.context = session,
                     .sent = on_sent,
                     .holds = holds,
                     .received = on_received,
                     .disk = on_disk,
                     .output = on_output,
                     .reported = on_reported,
                     .exited = on_exited,
                     .unmodelled = on_unmodelled,
                     .absent = on_absent},
        .limits = target->limits,
        .epoch_s = target->epoch_s,
        .file_system = target->file_system,
    };
    scene->sim = fl_sim_create(&options, err);
    if (!scene->sim) {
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
                                     .report = on_step};
    session->kept.folder = keep;
    session->stop_ns = -1;
    if (keep)
        fl_session_watch_failures(session);
    scene->target = target;
    scene->findings.suppress = &target->oracles.suppress;
    scene->timeline = fl_timeline_create(target, (struct fl_timeline_listener){session, on_event});
    session->functions = fl_functions_create(scene->sim, scene->timeline);
    session->edges = fl_edges_create(scene->sim, target->nodes.count);
    scene->cluster = fl_cluster_create(target, scene->sim);
    fl_cluster_on_start(scene->cluster, on_started, session);
    scene->workload = fl_workload_create(target, scene->sim,
                                         (struct fl_workload_listener){.context = session,
                                                                       .machine = on_client,
                                                                       .operation = on_operation,
                                                                       .answered = on_answer});
    scene->nemesis = fl_nemesis_create(target, scene->sim, scene->cluster, &hooks);
    session->crashes = fl_crashes_create(scene);
    session->invariants = fl_invariants_create(scene);
    return session;
}

void fl_session_end(struct fl_session *session) {
    struct fl_scene *scene = &session->scene;
    if (!scene->sim)
        return;
    fl_nemesis_destroy(scene->nemesis);
    fl_workload_destroy(scene->workload);
    fl_cluster_destroy(scene->cluster);
    fl_sim_destroy(scene->sim);
    scene->nemesis = NULL;
    scene->workload = NULL;
    scene->cluster = NULL;
    scene->sim = NULL;
}

void fl_session_destroy(struct fl_session *session) {
    struct fl_scene *scene = &session->scene;
    fl_session_end(session);
    fl_scout_destroy(session->scout);
    fl_invariants_destroy(session->invariants);
    fl_crashes_destroy(session->crashes);
    fl_functions_destroy(session->functions);
    fl_edges_destroy(session->edges);
    fl_assertions_free(&session->assertions);
    fl_model_replay_free(&session->model);
    fl_timeline_destroy(scene->timeline);
    fl_findings_free(&scene->findings);
    FL_EACH (note, &scene->notes) {
        free(note->text);
    }
    free(scene->notes.items);
    free(session->recovery.waiting_for);
    free(session->recovery.stuck.message);
    free(session->recovery.not_undone);
    fl_names_free(&session->unmodelled);
    fl_refused_calls_free(&session->refused_after_fault);
    fl_steps_seen_free(&session->steps);
    fl_names_free(&session->kept.core_commands);
    fl_capture_free(&session->kept.capture);
    for (size_t i = 0; i < FL_COUNT(session->kept.output); i++)
        fl_buffer_free(&session->kept.output[i]);
    free(session);
}
