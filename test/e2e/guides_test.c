/* The guides in real campaigns, on raftkv. */
#include "proto/exchange/moments.h"
#include "search/reward.h"
#include "test/support/afl.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define FUZZ(...)                                                                          \
    TEST_FAULTLINE("fuzz", "raftkv", "--no-shrink", "-o", test_path("out"), "--seed", "1", \
                   __VA_ARGS__)

static void write_one_seed(const char *folder, const char *setting) {
    TEST_STATUS(
        TEST_FAULTLINE("seeds", "raftkv", "-o", test_path(folder), "-n", "1", "--set", setting), 0);
}

/* The first column of mutations.tsv for those whose names start so. */
static long runs_of(const char *mutation) {
    const char *table = test_read(test_path("out/default/mutations.tsv"), NULL);
    TEST_CONTAINS(table, "mutation\truns\tkept\tstates\tfindings\n");
    const char *start = test_format("\n%s", mutation);
    long runs = 0;
    for (const char *row = table; (row = strstr(row, start)); row++)
        runs += strtol(strchr(row, '\t'), NULL, 10);
    return runs;
}

/* How far the learner's values are from what the decisions of a run went on to earn, and how far
 * those of a learner are that knows nothing. Both are sums of squares. */
struct misses {
    double learnt, ignorant;
};

static void add_misses(const struct fl_agent_input *input, const struct fl_agent_report *report,
                       struct misses *misses) {
    double earned = 0;
    int64_t later_us = INT32_MAX;
    for (size_t i = report->decisions.count; i-- > 0;) {
        const struct fl_decision *decision = &report->decisions.items[i];
        double windows = (double)(later_us - decision->time_us) / (double)input->rule.window_us;
        earned = decision->reward + pow(FL_DISCOUNT, windows) * earned;
        later_us = decision->time_us;
        double q = fl_learner_q(input->learner, decision->views, decision->choice);
        misses->learnt += pow(earned - q, 2);
        misses->ignorant += pow(earned, 2);
    }
}

/* Makes live runs that the campaign never saw, with what its worker has stored. */
static void expect_learnt(void) {
    enum { LIVE_RUNS = 4, ELECTION_US = 150000 };
    struct fl_knowledge *knowledge = (void *)test_read(test_path("out/default/.learner"), NULL);
    const struct fl_shared_state *shared = (void *)test_read(test_path("out/default/.board"), NULL);
    cr_expect(knowledge->failover_us > ELECTION_US / 2 && knowledge->failover_us < 4 * ELECTION_US,
              "a failover takes %ld us", knowledge->failover_us);

    struct fl_error err = {0};
    struct fl_runner *runner =
        fl_runner_create(&(struct fl_runner_options){.target = "raftkv"}, &err);
    struct fl_state_file *states =
        fl_state_file_open(test_path("out/default/.learner-states"), 0.7, FL_STATES_MAX);
    struct fl_agent_input input = {.header = {.until_us = 2700000},
                                   .learner = &knowledge->learner,
                                   .point_counts = &shared->point_counts,
                                   .table = &states->table,
                                   .rule = {.window_us = 300000, .threshold = 0.7},
                                   .temperature = 0.1,
                                   .pace_us = knowledge->failover_us};
    struct misses misses = {0};
    while (input.header.seed++ < LIVE_RUNS) {
        struct fl_run_result result;
        struct fl_agent_report report = {0};
        cr_assert_eq(fl_agent_run(runner, &input, &(struct fl_schedule){0}, &result, &report, &err),
                     0, "%s", err.message);
        fl_rewards_give(&knowledge->rewards, states, input.rule.window_us, input.point_counts,
                        &result.coverage.points, &report);
        add_misses(&input, &report, &misses);
        fl_agent_report_free(&report);
        fl_run_result_free(&result);
    }
    cr_expect_lt(misses.learnt, misses.ignorant / 3, "it does not foresee what decisions earn");
    fl_state_file_close(states);
    fl_runner_destroy(runner);
}

static long count_updates(void) {
    const struct fl_knowledge *knowledge =
        (void *)test_read(test_path("out/default/.learner"), NULL);
    long updates = 0;
    for (size_t slot = 0; slot < FL_LEARNER_SLOTS; slot++)
        updates += knowledge->learner.weights[FL_VIEW_STAGE][slot].updates;
    return updates;
}

Test(guides, under_plain_afl_fuzz_live_runs_leave_only_schedules_that_replay_alone) {
    write_one_seed("in", "bug=vote-not-saved");
    TEST_STATUS(
        test_run((struct test_command){
            .argv = TEST_LIST("afl-fuzz", "-i", test_path("in"), "-o", test_path("out"), "-s", "1",
                              "-E", "5000", TEST_SHIM("raftkv"), "--guide", "adaptive"),
            .env = TEST_LIST(TEST_AFL_SETTINGS, "AFL_BENCH_UNTIL_CRASH=1")}),
        0);
    const json_t *campaign = test_campaign(test_path("out"));
    const json_t *finding = json_array_get(json_object_get(campaign, "findings"), 0);
    struct test_paths crashes = test_glob(test_path("out/default/crashes/id*"));
    cr_assert(finding && crashes.count == 1);
    cr_expect_str_eq(TEST_OUTCOME("raftkv", crashes.items[0]).signature,
                     test_json_text(finding, "signature"));
    cr_expect_eq(test_json_integer(campaign, "rejected"), 0);
    struct test_paths queue = test_glob(test_path("out/default/queue/id*"));
    for (size_t i = 0; i < FL_MIN(queue.count, 10); i++)
        cr_expect_str_eq(TEST_OUTCOME("raftkv", queue.items[i]).verdict, "pass");
}

Test(guides, a_live_run_is_the_run_of_its_schedule_and_what_was_learnt_survives_a_restart) {
    write_one_seed("out/seeds", "bug=none");
    TEST_STATUS(FUZZ("--guide", "adaptive", "--runs", "40"), 0);
    const json_t *campaign = test_campaign(test_path("out"));
    /* With one seed, the repeats that are really run compare live runs with their schedules. */
    cr_expect_geq(test_json_integer(campaign, "compared"), 2);
    cr_expect_eq(test_json_integer(campaign, "mismatches"), 0);
    cr_expect_geq(test_glob(test_path("out/default/queue/*live*")).count, 10);
    long live_runs = runs_of("live");
    long updates = count_updates();
    cr_expect_geq(live_runs, 8);

    TEST_STATUS(FUZZ("--guide", "adaptive", "--runs", "2"), 0);
    cr_expect(runs_of("live") >= live_runs && count_updates() >= updates);
    expect_learnt();
}

/* The events of a schedule's run, up to that many. */
static const char *events_of(const char *schedule, size_t count) {
    static int runs;
    const char *folder = test_path(test_format("kept-%d", runs++));
    TEST_FAULTLINE("run", "raftkv", schedule, "--keep", folder);
    const char *events = test_read(test_format("%s/events.jsonl", folder), NULL), *end = events;
    for (size_t i = 0; i < count; i++)
        cr_assert_not_null(end = strchr(end + 1, '\n'));
    return test_format("%.*s", (int)(end - events), events);
}

/* The earliest event at which the mutator may have branched from that schedule. */
static size_t first_moment(const char *schedule) {
    size_t size = 0;
    const char *bytes = test_read(schedule, &size);
    struct fl_moments moments = {0};
    fl_moments_load(test_path("out/default"), fl_input_hash(bytes, size), &moments);
    size_t first = SIZE_MAX;
    FL_EACH (moment, &moments)
        first = FL_MIN(first, moment->event);
    fl_moments_free(&moments);
    return first;
}

Test(guides, by_default_live_runs_branch_and_each_branch_repeats_its_parent_up_to_a_moment) {
    TEST_STATUS(FUZZ("--no-explore", "--guide", "branches=1", "--runs", "110"), 0);
    cr_expect_eq(test_json_integer(test_campaign(test_path("out")), "mismatches"), 0);
    cr_expect_geq(runs_of("live-on"), 10);
    struct test_paths branches = test_glob(test_path("out/default/queue/*,from:*"));
    cr_assert_geq(branches.count, 5);
    for (size_t i = 0; i < 5; i++) {
        const char *branch = branches.items[i * branches.count / 5];
        const char *id = strstr(branch, ",from:") + strlen(",from:");
        const char *parent =
            test_glob(test_path(test_format("out/default/queue/id:%.6s,*", id))).items[0];
        size_t shared = first_moment(parent);
        cr_expect_str_eq(events_of(branch, shared), events_of(parent, shared), "%s", branch);
    }
}

Test(guides, hb_mutates_and_makes_no_live_runs) {
    write_one_seed("out/seeds", "bug=none");
    TEST_STATUS(FUZZ("--guide", "hb", "--runs", "20"), 0);
    cr_expect(runs_of("insert") > 0 && runs_of("live") == 0);
    cr_expect_gt(test_json_integer(test_campaign(test_path("out")), "corpus"), 5);
}

Test(guides, a_baseline_gets_no_feedback_and_its_states_still_count) {
    write_one_seed("out/seeds", "bug=none");
    TEST_STATUS(FUZZ("--guide", "jepsen,interval=500ms", "--runs", "12"), 0);
    const json_t *campaign = test_campaign(test_path("out"));
    cr_expect_eq(test_json_integer(campaign, "corpus"), 1);
    cr_expect_gt(test_json_integer(campaign, "states"), 3);
    cr_expect_geq(runs_of("jepsen"), 1);
}

Test(guides, a_live_run_is_no_schedule) {
    const struct fl_live_header header = {.mark = FL_LIVE_MARK};
    const char *path = test_write_bytes("live", &header, sizeof header);
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", "raftkv", path), 2).err, path);
}
