#include "oracle/checker.h"

#include "cluster/cluster.h"
#include "oracle/death.h"
#include "oracle/evidence.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define TIME_LIMIT (600 * FL_SECOND)
enum { SPIN_LIMIT_MS = 10000, QUOTED_BYTES = 1500 };

struct checker {
    struct fl_sim *sim;
    struct fl_buffer out, errors;
    struct fl_buffer failure; /* How it ended, unless with status 0. */
    bool ended;
};

static void on_output(void *context, int machine, int job, int stream, const char *bytes,
                      size_t size) {
    (void)machine, (void)job;
    struct checker *checker = context;
    if (stream == 1 || stream == 2)
        fl_buffer_append(stream == 1 ? &checker->out : &checker->errors, bytes, size);
}

static void on_exited(void *context, const struct fl_sim_exit *exit) {
    struct checker *checker = context;
    if (!exit->first)
        return;
    if (exit->signal != 0 || exit->code != 0)
        fl_death_describe(exit, &checker->failure);
    checker->ended = true;
    fl_sim_stop(checker->sim);
}

static int execute(struct checker *checker, const struct fl_target *target,
                   const struct fl_buffer *history, const struct fl_buffer *events,
                   struct fl_error *err) {
    struct fl_sim *sim = checker->sim;
    int machine =
        fl_sim_add_machine(sim, &(struct fl_machine_spec){.name = "checker", .beside = -1});
    fl_cluster_expose(target, sim);
    struct fl_job_spec job = {.argv = target->oracles.checker->argv,
                              .env = target->oracles.checker->env};
    if (fl_sim_write_file(sim, machine, FL_SIM_DISK "/history.jsonl", history->data, history->size,
                          0644, err) != 0 ||
        fl_sim_write_file(sim, machine, FL_SIM_DISK "/events.jsonl", events->data, events->size,
                          0644, err) != 0 ||
        fl_sim_job_start(sim, machine, &job, err) < 0)
        return fl_error_wrap(err, "start the checker");
    struct fl_error halt = {0};
    if (fl_sim_run(sim, TIME_LIMIT, &halt) == FL_SIM_HALTED)
        fl_buffer_printf(&checker->failure, "was halted: %s", halt.message);
    else if (!checker->ended)
        fl_buffer_printf(&checker->failure, "did not end within %d virtual seconds",
                         (int)(TIME_LIMIT / FL_SECOND));
    return 0;
}

/* {"verdict": "pass" | "finding" | "inconclusive", "signature": TEXT, "message": TEXT} */
static bool take_verdict(const json_t *answer, struct fl_findings *findings) {
    const char *verdict = json_string_value(json_object_get(answer, "verdict"));
    const char *name = json_string_value(json_object_get(answer, "signature"));
    const char *message = json_string_value(json_object_get(answer, "message"));
    if (!verdict)
        return false;
    if (!message)
        message = "it gave no message";
    if (strcmp(verdict, "inconclusive") == 0) {
        fl_findings_doubt(findings, "The checker could not decide: %s", message);
        return true;
    }
    if (strcmp(verdict, "finding") != 0 || !name || !*name)
        return strcmp(verdict, "pass") == 0;
    char *signature = fl_format("checker:%s", name);
    fl_findings_add(findings, signature, "The checker reports: %s", message);
    free(signature);
    return true;
}

static void take_answers(char *text, struct fl_findings *findings) {
    bool answered = false;
    char *rest;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        json_t *answer = json_loads(line, 0, NULL);
        if (!take_verdict(answer, findings))
            fl_findings_doubt(findings,
                              "The checker printed a line that is no verdict: %.300s\n  It must be "
                              "{\"verdict\": \"pass\"}, or {\"verdict\": \"finding\", "
                              "\"signature\": \"NAME\", \"message\": \"TEXT\"}.",
                              line);
        json_decref(answer);
        answered = true;
    }
    if (!answered)
        fl_findings_doubt(findings, "The checker printed no verdict.");
}

int fl_checker_judge(const struct fl_target *target, const struct fl_buffer *history,
                     const struct fl_buffer *events, struct fl_findings *findings,
                     struct fl_error *err) {
    struct checker checker = {0};
    struct fl_sim_options options = {
        .observer = {.context = &checker, .output = on_output, .exited = on_exited},
        .limits = target->limits,
        .epoch_s = target->epoch_s,
    };
    /* A checker computes where a server waits. */
    options.limits.spin_ms = FL_MAX(options.limits.spin_ms, SPIN_LIMIT_MS);
    checker.sim = fl_sim_create(&options, err);
    if (!checker.sim)
        return -1;
    int status = execute(&checker, target, history, events, err);
    fl_sim_destroy(checker.sim);
    size_t skipped = checker.errors.size - FL_MIN(checker.errors.size, (size_t)QUOTED_BYTES);
    char *out = fl_buffer_take(&checker.out), *errors = fl_buffer_take(&checker.errors);
    if (checker.failure.size > 0)
        fl_findings_doubt(findings, "The checker %s.\n%s", checker.failure.data, errors + skipped);
    if (status == 0)
        take_answers(out, findings);
    fl_evidence_tested(findings, "checker", "the checker found nothing");
    free(out);
    free(errors);
    fl_buffer_free(&checker.failure);
    return status;
}
