/* Live runs on raftkv, without a campaign around them. */
#include "proto/schedule.h"
#include "search/agent.h"

#include <criterion/criterion.h>
#include <inttypes.h>

/* Returns the steps that were in vain. */
static uint64_t compare_with_replay(struct fl_runner *runner, const struct fl_agent_input *input) {
    struct fl_error err = {0};
    struct fl_run_result live, replayed;
    struct fl_agent_report report = {0};
    struct fl_schedule written = {0};
    cr_assert_eq(fl_agent_run(runner, input, &written, &live, &report, &err), 0, "%s", err.message);
    const struct fl_buffer *bytes = &report.schedule;
    cr_assert_eq(fl_schedule_parse(bytes->data, bytes->size, &written, &err), 0, "%s", err.message);
    cr_assert_eq(fl_runner_run(runner, &written, NULL, &replayed, &err), 0, "%s", err.message);
    cr_expect_eq(live.trace_hash, replayed.trace_hash, "live run %" PRIu64, input->header.seed);
    uint64_t in_vain = replayed.counts.faults_skipped;
    fl_run_result_free(&live);
    fl_run_result_free(&replayed);
    fl_agent_report_free(&report);
    fl_schedule_free(&written);
    return in_vain;
}

Test(live, gives_the_run_of_its_schedule_even_when_it_acts_in_vain_at_an_event) {
    enum { LIVE_RUNS = 12 };
    struct fl_error err = {0};
    const char *const settings[] = {"duration=1s"};
    const struct fl_runner_options options = {
        .target = "raftkv", .settings = settings, .setting_count = FL_COUNT(settings)};
    struct fl_runner *runner = fl_runner_create(&options, &err);
    cr_assert(runner, "%s", err.message);
    static const struct fl_learner learner;
    /* Every kind of trigger point looks rare, so the agent acts at many. */
    static struct fl_point_counts point_counts;
    point_counts.runs = 1000;
    struct fl_state_table table = fl_state_table_make(fl_state_measure.threshold, FL_STATES_MAX);
    uint64_t in_vain = 0;
    for (uint64_t seed = 1; seed <= LIVE_RUNS; seed++) {
        const struct fl_agent_input input = {
            .header = {.mark = FL_LIVE_MARK, .seed = seed, .until_us = 900000},
            .learner = &learner,
            .point_counts = &point_counts,
            .table = &table,
            .rule = fl_state_measure,
            .temperature = 1,
            .pace_us = 200000};
        in_vain += compare_with_replay(runner, &input);
    }
    cr_expect_geq(in_vain, 5);
    fl_runner_destroy(runner);
}
