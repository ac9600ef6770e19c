/* Runs that start from checkpoints after time 0 are the same as those that start from time 0. */
#include "base/buffer.h"
#include "base/rng.h"
#include "proto/exchange/shared_state.h"
#include "test/support/afl.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Schedules are the paths of a tree whose levels each last that long. */
enum { LEVELS = 3, LEVEL_MS = 400, RUNS_PER_TWIG = 5, FORKS = 2, DEFAULT_RUNS = 80 };
#define SETTINGS "set duration=600ms\nset rate=60\n"

static bool is_campaign; /* Only those have live runs. */

struct runs {
    const json_t **results;
    size_t count;
};

/* Runs the folder `in` through one forkserver. The maps go into the folder `name`. */
static struct test_process start(const char *target, const char *name, const char *mib,
                                 const char *timeout_ms) {
    const char *worker = NULL;
    if (is_campaign) {
        const char *folder = test_path(test_format("%s-campaign/default", name));
        TEST_STATUS(TEST_RUN("mkdir", "-p", folder), 0);
        worker = test_format(FL_WORKER_VARIABLE "=%s", folder);
    }
    return test_start((struct test_command){
        .argv = TEST_LIST("afl-showmap", "-i", test_path("in"), "-o", test_path(name), "-t",
                          timeout_ms, "--", test_built("faultline"), "run", target, "@@", "--json"),
        .env = TEST_LIST("AFL_DEBUG_CHILD=1", "FAULTLINE_WORKERS=1",
                         test_format("FAULTLINE_CHECKPOINT_MIB=%s", mib), worker),
        .cwd = test_path("."),
        .seconds = 1200});
}

static struct runs finish(struct test_process process, size_t count) {
    struct runs runs = {test_own(fl_alloc(count * sizeof(json_t *))), 0};
    for (const char *at = test_finish(process).out; (at = strstr(at, "{\"verdict\"")); at++) {
        cr_assert_lt(runs.count, count);
        runs.results[runs.count++] = test_json(test_format("%.*s", (int)strcspn(at, "\n"), at));
    }
    cr_assert_eq(runs.count, count);
    if (!json_object_get(runs.results[0], "own_ms"))
        cr_skip_test("this build or host allows only ptrace, which has no checkpoints");
    return runs;
}

static int64_t start_ms(const json_t *result) {
    return json_integer_value(json_object_get(result, "checkpoint_ms"));
}

static const char *without_cost(const json_t *result) {
    static const char *const cost[] = {"wall_ms",  "own_ms",          "stops",        "traps",
                                       "switches", "from_checkpoint", "checkpoint_ms"};
    json_t *copy = json_deep_copy(result);
    for (size_t i = 0; i < FL_COUNT(cost); i++)
        json_object_del(copy, cost[i]);
    const char *text = test_own(json_dumps(copy, JSON_COMPACT));
    json_decref(copy);
    return text;
}

static const char *input_name(size_t run) {
    return test_format("in/%05zu", run);
}

/* Returns the runs that had checkpoints. */
static struct runs compare(const char *target, const char *mib, size_t count) {
    struct runs plain = finish(start(target, "plain", "0", "60000"), count);
    struct runs branched = finish(start(target, "branched", mib, "60000"), count);
    for (size_t i = 0; i < count; i++) {
        cr_assert_eq(start_ms(plain.results[i]), 0);
        cr_assert_str_eq(without_cost(branched.results[i]), without_cost(plain.results[i]),
                         "from %ld ms, with FL_SEED=%lu:\n%s", start_ms(branched.results[i]),
                         test_seed(), test_read(test_path(input_name(i)), NULL));
    }
    TEST_STATUS(TEST_RUN("diff", "-r", test_path("plain"), test_path("branched")), 0);
    return branched;
}

/* The first step is at the level's very start, where the checkpoint is. Some triggers still wait
 * when the level ends. */
static void add_level(struct fl_buffer *text, int level, uint64_t name) {
    static const char *const steps[] = {"kill leader",
                                        "restart",
                                        "isolate follower",
                                        "heal",
                                        "pause n1",
                                        "resume",
                                        "hold n1 to n2",
                                        "release",
                                        "admin remove follower",
                                        "power-loss n2",
                                        "delay n3 20ms",
                                        "rate 7",
                                        "clients 5",
                                        "value-size 31B",
                                        "silence 450ms",
                                        "burst 10",
                                        "request write via trigger after 60 send on all",
                                        "kill n3 after 40 send",
                                        "heal after 30 ok",
                                        "restart after 200 recv"};
    struct fl_rng rng = fl_rng_stream(test_seed(), "level", name);
    int from_ms = level * LEVEL_MS;
    fl_buffer_printf(text, "%dms seed %lu\n", from_ms, name);
    for (int i = 0; i < 3; i++)
        fl_buffer_printf(text, "%lums %s\n", from_ms + fl_rng_below(&rng, 4) * LEVEL_MS / 4,
                         steps[fl_rng_below(&rng, FL_COUNT(steps))]);
}

/* Every other file has its levels last to first, as the order of lines must not matter. */
static void write_path(size_t run, const uint64_t names[LEVELS + 1]) {
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, SETTINGS);
    for (int i = 0; i <= LEVELS; i++) {
        int level = run % 2 ? LEVELS - i : i;
        add_level(&text, level, names[level]);
    }
    test_write(input_name(run), text.data);
    fl_buffer_free(&text);
}

/* The runs of one trunk first part at each level in turn, so that each checkpoint is taken from the
 * one before. All come back later with other endings, by when few checkpoints are left. */
Test(branches, three_levels_deep_and_with_eviction_give_the_runs_from_time_0) {
    const char *wanted = getenv("BRANCHED_RUNS");
    size_t count = wanted ? strtoul(wanted, NULL, 10) : DEFAULT_RUNS;
    enum { TRUNK_RUNS = (LEVELS - 1 + FORKS) * RUNS_PER_TWIG };
    size_t trunks = FL_MAX(count / TRUNK_RUNS * 3 / 4, 1);
    for (size_t run = 0; run < count; run++) {
        uint64_t trunk = run / TRUNK_RUNS % trunks, twig = run % TRUNK_RUNS / RUNS_PER_TWIG;
        uint64_t names[LEVELS + 1];
        for (uint64_t level = 0; level <= LEVELS; level++)
            names[level] = level > twig || level == LEVELS ? 1000000 + run * 4 + level
                           : level == LEVELS - 1           ? trunk * 100 + 10 + twig
                                                           : trunk * 100 + level;
        write_path(run, names);
    }
    struct runs runs = compare("raftkv", "16", count);
    size_t from_level[LEVELS + 1] = {0};
    for (size_t run = 0; run < count; run++)
        from_level[FL_MIN(start_ms(runs.results[run]) / LEVEL_MS, LEVELS)]++;
    for (int level = 1; level <= LEVELS; level++)
        cr_expect_geq(from_level[level], count / 20, "level %d", level);
    size_t deep = LEVELS * RUNS_PER_TWIG - 1,
           again = trunks * TRUNK_RUNS + deep + 1 - RUNS_PER_TWIG;
    cr_assert_lt(again, count);
    cr_expect_eq(start_ms(runs.results[deep]), LEVELS * LEVEL_MS);
    cr_expect_lt(start_ms(runs.results[again]), LEVELS * LEVEL_MS, "nothing was evicted");
    cr_log_info("%zu of %zu runs started after time 0", count - from_level[0], count);
}

Test(branches, the_settings_of_a_run_count_from_when_they_matter) {
    static const char *const settings[] = {
        "",
        "",
        "set run.duration=3s\n",
        "set run.requests=0s-1500ms\n",
        "set run.requests=0s-1500ms,1700ms-2s\n",
        "set run.requests=0s-200ms\n",
        "set run.requests=none\n",
        "set run.duration=1100ms\n",
        "set run.duration=1200ms\n",
        "set run.file_system=posix\n",
    };
    for (size_t run = 0; run < FL_COUNT(settings); run++)
        test_write(input_name(run),
                   test_format("set duration=2s\n%s100ms power-loss leader seed 3\n%s",
                               settings[run],
                               run < 7 ? test_format("1800ms seed %zu\n", run) : ""));
    struct runs runs = compare("raftkv", "1000", FL_COUNT(settings));
    cr_expect_eq(start_ms(runs.results[2]), 1800);
    cr_expect_gt(start_ms(runs.results[4]), 1000);
    cr_expect_eq(start_ms(runs.results[FL_COUNT(settings) - 1]), 0);
}

/* The first run is cold. Each set of parameters then has a boot, and a checkpoint after it. With
 * too little memory, only the parameters of the last run have one. */
Test(branches, each_set_of_parameters_keeps_its_checkpoints) {
    static const char *const parameters[] = {"", "set nodes=5\n", "set rate=30\n"};
    enum { SETS = FL_COUNT(parameters), RUNS = 3 * SETS + 1 };
    for (size_t run = 0; run < RUNS; run++)
        test_write(input_name(run), test_format("set duration=600ms\n%s500ms seed %zu\n",
                                                parameters[run % SETS], run));
    struct runs runs = compare("raftkv", "1000", RUNS);
    for (size_t run = RUNS - SETS; run < RUNS; run++)
        cr_expect_eq(start_ms(runs.results[run]), 500);
    struct runs tight = finish(start("raftkv", "tight", "1", "60000"), RUNS);
    for (size_t run = 0; run < RUNS; run++) {
        cr_expect_eq(json_is_true(json_object_get(runs.results[run], "from_checkpoint")), run > 0);
        cr_expect_str_eq(without_cost(tight.results[run]), without_cost(runs.results[run]));
    }
}

Test(branches, a_seed_step_draws_the_rest_afresh) {
    static const char *const purposes[] = {"", "threads", "latency", "entropy", "workload"};
    size_t count = 2 * FL_COUNT(purposes);
    for (size_t run = 0; run < count; run++)
        test_write(
            input_name(run),
            test_format("set duration=1s\n500ms seed %zu %s\n600ms kill all\n700ms restart\n",
                        1 + run % 2, purposes[run / 2]));
    struct runs runs = compare("libraft", "1000", count);
    for (size_t run = 0; run < count; run += 2) {
        cr_expect_eq(start_ms(runs.results[run + 1]), run > 0 ? 500 : 0);
        cr_expect_str_neq(test_json_text(runs.results[run], "trace_hash"),
                          test_json_text(runs.results[run + 1], "trace_hash"), "seed %s",
                          purposes[run / 2]);
    }
}

Test(branches, the_agent_of_a_live_run_makes_the_same_choices) {
    enum { LIVE_RUNS = 8 };
    static const char prefix[] = "set duration=2s\n300ms kill n1\n500ms restart\n";
    is_campaign = true;
    for (size_t run = 0; run < LIVE_RUNS; run++) {
        struct fl_live_header header = {.mark = FL_LIVE_MARK,
                                        .seed = run,
                                        .from_us = 1100000 + run % 3 * 1000,
                                        .until_us = 2700000};
        struct fl_buffer input = {0};
        fl_buffer_append(&input, &header, sizeof header);
        fl_buffer_append(&input, prefix, strlen(prefix));
        test_write_bytes(input_name(run), input.data, input.size);
        fl_buffer_free(&input);
    }
    struct runs runs = compare("raftkv", "1000", LIVE_RUNS);
    int64_t chosen = 0;
    for (size_t run = LIVE_RUNS / 2; run < LIVE_RUNS; run++) {
        cr_expect_geq(start_ms(runs.results[run]), 1100);
        chosen += test_json_integer(runs.results[run], "faults_applied") - 2;
    }
    cr_expect_gt(chosen, 0);
}

/* The run numbered ENDLESS starts three checkpoints deep, and takes minutes. */
enum { ENDLESS = 7, AROUND_ENDLESS = 12, POLL_US = 5000, POLLS_MAX = 12000 };

static void write_around_endless_run(void) {
    for (size_t run = 0; run < AROUND_ENDLESS; run++)
        test_write(input_name(run),
                   test_format(SETTINGS "100ms kill n1\n200ms restart\n400ms seed %zu\n"
                                        "800ms seed %zu\n1200ms seed %zu\n%s",
                               run < 2 ? run : 9, run < 4 ? run : 9, run,
                               run == ENDLESS ? "set run.duration=1h\n" : ""));
}

struct family {
    int server_depth; /* The longest line of faultline's own processes. */
    pid_t youngest;   /* The last in that line. */
};

static void survey(pid_t pid, int depth, struct family *family) {
    char path[64], name[32] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    FILE *file = fopen(path, "re");
    depth += file && fgets(name, sizeof name, file) && strcmp(name, "faultline\n") == 0;
    if (file)
        fclose(file);
    if (depth > family->server_depth)
        *family = (struct family){depth, pid};
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    file = fopen(path, "re");
    for (char child[16]; file && fscanf(file, "%15s", child) == 1;)
        survey((pid_t)strtol(child, NULL, 10), depth, family);
    if (file)
        fclose(file);
}

/* Returns the process of that run, which is below the forkserver and three servers. */
static pid_t await_endless_run(pid_t tool) {
    char path[64];
    for (int polls = 0; polls < POLLS_MAX; polls++, usleep(POLL_US)) {
        snprintf(path, sizeof path, "out/%05d", ENDLESS - 1);
        struct family family = {0};
        if (test_exists(test_path(path)))
            survey(tool, 0, &family);
        if (family.server_depth == 1 + LEVELS + 1)
            return family.youngest;
    }
    cr_assert_fail("no run is three checkpoints deep");
    return 0;
}

static void expect_no_process(void) {
    for (int polls = 0; waitpid(-1, NULL, WNOHANG | __WALL) >= 0 || errno != ECHILD;) {
        cr_assert_lt(polls++, POLLS_MAX, "a process lives on");
        usleep(POLL_US);
    }
}

static void require_checkpoints(void) {
    if (!json_object_get(TEST_OUTCOME("raftkv", "--set", "duration=100ms").json, "own_ms"))
        cr_skip_test("this build or host allows only ptrace, which has no checkpoints");
    cr_assert_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
}

Test(branches, none_outlives_a_sigkill_of_the_tool, .init = require_checkpoints) {
    write_around_endless_run();
    struct test_process tool = start("raftkv", "out", "1000", "600000");
    await_endless_run(tool.pid);
    kill(tool.pid, SIGKILL);
    cr_expect_eq(test_finish(tool).signal, SIGKILL);
    expect_no_process();
}

Test(branches, runs_after_one_that_was_killed_are_sound, .init = require_checkpoints) {
    write_around_endless_run();
    struct test_process tool = start("raftkv", "out", "1000", "600000");
    kill(await_endless_run(tool.pid), SIGKILL); /* As AFL does at its timeout. */
    struct runs runs = finish(tool, AROUND_ENDLESS - 1);
    for (size_t run = ENDLESS + 1; run < AROUND_ENDLESS; run++)
        cr_expect_str_eq(without_cost(runs.results[run - 1]),
                         without_cost(TEST_OUTCOME("raftkv", test_path(input_name(run)), "--guide",
                                                   FL_GUIDES_DEFAULT)
                                          .json));
    expect_no_process();
}

Test(branches, a_bad_budget_is_an_error) {
    struct test_result result =
        TEST_RUN("env", "FAULTLINE_CHECKPOINT_MIB=2G", test_built("faultline"), "run", "raftkv");
    TEST_CONTAINS(TEST_STATUS(result, 2).err, "FAULTLINE_CHECKPOINT_MIB is '2G'");
}
