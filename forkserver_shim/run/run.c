/* run.c: chooses the target and the starting point for a schedule, and plays it. */
#include "run/runner.h"

#include "base/clock.h"
#include "sim/checkpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Passes the target through, checked and with its model open if that is wanted; or frees it. */
static struct fl_target *with_model(struct fl_target *target,
                                    const struct fl_runner_options *options,
                                    const struct fl_guides *guides, struct fl_error *err) {
    bool wanted = target && (fl_guides_with(guides->set, FL_GUIDE_NEEDS_MODEL) ||
                             (options->shows_model && target->model.yaml));
    if (!target || (fl_nemesis_check_procedures(target, err) == 0 &&
                    (!wanted || fl_model_section_open(target, err) == 0)))
        return target;
    fl_target_free(target);
    return NULL;
}

static struct fl_target *load(const struct fl_runner *runner, const struct fl_names *settings,
                              struct fl_error *err) {
    return fl_target_load(runner->options.target, (const char *const *)settings->items,
                          settings->count, err);
}

int fl_runner_read_settings(const struct fl_runner *runner, const struct fl_schedule *schedule,
                            struct fl_run_settings *run_settings, struct fl_names *rest,
                            struct fl_error *err) {
    struct fl_names all = {0};
    fl_names_add_all(&all, &schedule->settings);
    fl_names_add_all(&all, &runner->given_run_settings);
    int status = fl_run_settings_read(&all, run_settings, rest, err);
    fl_names_free(&all);
    if (runner->forced) {
        run_settings->has_file_system = true;
        run_settings->file_system = (enum fl_file_system)(runner->forced - fl_file_system_models);
    }
    return status;
}

static int sort_settings(struct fl_runner *runner, struct fl_error *err) {
    for (size_t i = 0; i < runner->options.setting_count; i++) {
        const char *setting = runner->options.settings[i];
        bool of_run = runner->options.takes_run_settings && fl_is_run_setting(setting);
        fl_names_add(of_run ? &runner->given_run_settings : &runner->parameters, setting);
    }
    return fl_run_settings_read(&runner->given_run_settings, &runner->run_settings,
                                &runner->parameters, err);
}

struct fl_runner *fl_runner_create(const struct fl_runner_options *options, struct fl_error *err) {
    struct fl_guides guides = {0};
    if (fl_guides_parse(options->guide, &guides, err) != 0)
        return NULL;
    struct fl_runner *runner = fl_alloc(sizeof *runner);
    *runner = (struct fl_runner){.options = *options, .guides = guides};
    bool covers = (options->searches || options->guide) && fl_guides_has(guides.set, FL_GUIDE_CODE);
    if (fl_budget_read(options->sharers, &runner->budget, err) != 0 ||
        (covers && !(runner->block_cache = fl_block_cache_create(err))) ||
        sort_settings(runner, err) != 0) {
        fl_runner_destroy(runner);
        return NULL;
    }
    struct fl_target *target = load(runner, &runner->parameters, &runner->unloaded);
    runner->target = with_model(target, options, &guides, &runner->unloaded);
    if (runner->target || (!target && options->replays))
        return runner;
    *err = runner->unloaded;
    fl_runner_destroy(runner);
    return NULL;
}

void fl_runner_destroy(struct fl_runner *runner) {
    if (runner->servers && runner->root == getpid())
        fl_servers_destroy(runner->servers);
    else if (runner->servers) /* The frozen programs are another process's. */
        fl_checkpoint_forget(&runner->checkpoint);
    fl_checkpoint_free(&runner->checkpoint);
    fl_block_cache_destroy(runner->block_cache);
    fl_target_free(runner->planned);
    fl_target_free(runner->target);
    fl_names_free(&runner->parameters);
    fl_names_free(&runner->given_run_settings);
    free(runner);
}

const struct fl_target *fl_runner_target(const struct fl_runner *runner) {
    return runner->target;
}

const struct fl_guides *fl_runner_guides(const struct fl_runner *runner) {
    return &runner->guides;
}

void fl_runner_force_file_system(struct fl_runner *runner, const enum fl_file_system *model) {
    runner->forced = model ? &fl_file_system_models[*model] : NULL;
}

void fl_runner_want_moments(struct fl_runner *runner, struct fl_moment_filter filter) {
    runner->moment_filter = filter;
}

void fl_runner_stop_at(struct fl_runner *runner, int64_t stop_ns) {
    runner->options.stops = stop_ns >= 0;
    runner->options.stop_ns = stop_ns;
}

struct fl_target *fl_runner_load(const struct fl_runner *runner, const struct fl_names *wanted,
                                 struct fl_error *err) {
    struct fl_names settings = {0};
    fl_names_add_all(&settings, wanted);
    fl_names_add_all(&settings, &runner->parameters);
    struct fl_target *target = load(runner, &settings, err);
    fl_names_free(&settings);
    if (!target && strcmp(err->message, runner->unloaded.message) != 0)
        fl_error_wrap(err, "with the schedule's settings");
    return with_model(target, &runner->options, &runner->guides, err);
}

/* A call that was refused is the likeliest reason why a good program does not start. */
static void diagnose_error(struct fl_session *session, struct fl_error *err) {
    static const char gap[] = " ...\n";
    char *diagnosis = fl_boot_diagnose(session);
    if (!diagnosis)
        return;
    size_t size = strlen(err->message), room = sizeof err->message - sizeof gap - strlen(diagnosis);
    size_t kept = FL_MIN(size, room);
    snprintf(err->message + kept, sizeof err->message - kept, "%s%s", kept < size ? gap : "\n",
             diagnosis);
    free(diagnosis);
}

/* A program that tries such a call for ever passes one of the simulation's limits. */
static void diagnose_halt(struct fl_session *session, struct fl_run_verdict *verdict) {
    char *diagnosis =
        !session->record.ready && session->halt.message[0] ? fl_boot_diagnose(session) : NULL;
    if (!diagnosis)
        return;
    char *message = fl_format("%s\n%s", verdict->message, diagnosis);
    free(verdict->message);
    verdict->message = message;
    free(diagnosis);
}

static int check_schedule(const struct fl_runner *runner, const struct fl_target *target,
                          const struct fl_schedule *schedule, struct fl_error *err) {
    const char *path = runner->options.schedule_path;
    const char *guide = fl_guides_with(runner->guides.set, FL_GUIDE_NEEDS_DELIVERY);
    if (guide && target->delivery.pace.steps == 0) {
        fl_error_set(err, "the guide '%s' orders held messages, and target %s holds none", guide,
                     target->name);
        return fl_error_hint(err, "it needs a `delivery` section, which a parameter may switch on");
    }
    if (fl_nemesis_check(target, schedule, err) == 0)
        return 0;
    return path ? fl_error_wrap(err, "%s", path) : -1;
}

static int collect_coverage(const struct fl_runner *runner, struct fl_session *session,
                            struct fl_coverage *coverage, struct fl_error *err) {
    const struct fl_feedback_input input = {.guides = &runner->guides,
                                            .timeline = session->record.timeline,
                                            .completed = session->completed,
                                            .edges = session->edges,
                                            .blocks = fl_blocks_hits(session->blocks),
                                            .model = &session->model,
                                            .assertions = &session->assertions.hits,
                                            .healed_event = session->healed_event,
                                            .filter = runner->moment_filter};
    FL_EACH (step, &session->taken)
        FL_PUSH(&coverage->moments.steps, *step);
    return fl_feedback_collect(&input, &session->feedback, coverage, err);
}

static int play(const struct fl_runner *runner, struct fl_session *session, int booted,
                const struct fl_step_source *source, struct fl_run_result *result,
                struct fl_error *err) {
    session->stop_ns = runner->options.stops ? runner->options.stop_ns : -1;
    fl_session_follow(session, &runner->run_settings);
    int status = fl_session_play(session, booted, source, err);
    if (status == 0) {
        fl_session_judge(session);
        fl_model_replay(&session->record, runner->options.shows_model, &session->model);
        fl_session_measure(session, result);
    }
    if (runner->options.inspect)
        runner->options.inspect(runner->options.context, session->record.timeline);
    struct fl_error lesser;
    if (session->kept.folder && fl_session_keep(session, status == 0 ? err : &lesser) != 0)
        status = -1;
    if (status == 0)
        status = collect_coverage(runner, session, &result->coverage, err);
    if (status == 0)
        status = fl_session_conclude(session, err);
    if (status == 0) {
        fl_session_hand_over(session, result);
        diagnose_halt(session, &result->verdict);
    } else {
        diagnose_error(session, err);
        fl_run_result_free(result);
    }
    return status;
}

static int run_on(const struct fl_runner *runner, const struct fl_target *target,
                  const struct fl_step_source *source, const char *keep,
                  struct fl_run_result *result, struct fl_error *err) {
    if (check_schedule(runner, target, source->schedule, err) != 0 ||
        fl_cluster_check_programs(target, err) != 0 || (keep && fl_keep_prepare(keep, err) != 0))
        return -1;
    int booted;
    struct fl_session *session =
        fl_boot(target, keep, runner->options.on_empty_disks, runner->block_cache, &booted, err);
    if (!session)
        return -1;
    int status = play(runner, session, booted, source, result, err);
    fl_session_destroy(session);
    return status;
}

static int run_cold(const struct fl_runner *runner, const struct fl_step_source *source,
                    const struct fl_names *settings, const char *keep, struct fl_run_result *result,
                    struct fl_error *err) {
    struct fl_target *own = NULL;
    if ((settings->count > 0 || !runner->target) && !(own = fl_runner_load(runner, settings, err)))
        return -1;
    int status = run_on(runner, own ? own : runner->target, source, keep, result, err);
    fl_target_free(own);
    return status;
}

/* This process is a child that ends soon, so freeing would only cost time. */
static int run_booted(const struct fl_runner *runner, struct fl_session *session,
                      const struct fl_step_source *source, struct fl_run_result *result,
                      struct fl_error *err) {
    int status = check_schedule(runner, session->record.target, source->schedule, err);
    if (status == 0)
        status = play(runner, session, 0, source, result, err);
    if (session->record.sim)
        fl_sim_abandon(session->record.sim);
    result->cost.from_checkpoint = true;
    const struct fl_run_counts *counts = &result->counts;
    if (status == 0 && runner->servers)
        fl_servers_note_run(runner->servers,
                            (counts->healed_ns >= 0 ? counts->healed_ns : counts->virtual_ns) /
                                FL_US);
    return status;
}

/* Any run spends the checkpoint: a cold one takes the place of its simulation in this process. */
static struct fl_session *take_checkpoint(struct fl_runner *runner, bool fits) {
    if (!fits || (runner->servers && fl_servers_harmed(runner->servers))) {
        fl_checkpoint_forget(&runner->checkpoint);
        return NULL;
    }
    struct fl_session *session = fl_checkpoint_take(&runner->checkpoint);
    if (!session && runner->servers)
        fl_servers_note_harm(runner->servers);
    return session;
}

int fl_runner_play(struct fl_runner *runner, const struct fl_step_source *source, const char *keep,
                   struct fl_run_result *result, struct fl_error *err) {
    int64_t start = fl_host_clock_ns(CLOCK_MONOTONIC);
    *result = (struct fl_run_result){0};
    struct fl_names settings = {0};
    int status =
        fl_runner_read_settings(runner, source->schedule, &runner->run_settings, &settings, err);
    if (status == 0) {
        int64_t checkpoint_ns = runner->checkpoint.prefix.time_us * FL_US;
        struct fl_session *booted =
            take_checkpoint(runner, !keep && fl_checkpoint_fits(&runner->checkpoint, source,
                                                                &settings, &runner->run_settings));
        status = booted ? run_booted(runner, booted, source, result, err)
                        : run_cold(runner, source, &settings, keep, result, err);
        result->cost.checkpoint_ns = checkpoint_ns;
    } else if (runner->options.schedule_path) {
        fl_error_wrap(err, "%s", runner->options.schedule_path);
    }
    fl_names_free(&settings);
    result->cost.wall_ns = fl_host_clock_ns(CLOCK_MONOTONIC) - start;
    return status;
}

int fl_runner_run(struct fl_runner *runner, const struct fl_schedule *schedule, const char *keep,
                  struct fl_run_result *result, struct fl_error *err) {
    static const struct fl_schedule no_faults;
    if (!schedule)
        schedule = &no_faults;
    const struct fl_step_source source = {.schedule = schedule, .written = schedule};
    return fl_runner_play(runner, &source, keep, result, err);
}
