/* Virtual time, and the faults of one machine's clocks. */
#include "test/sim/lab.h"

TestSuite(clocks, LAB_SETTINGS);

#define DEFAULT_EPOCH_MS INT64_C(1704067200000)

static int64_t elapsed_ms(int job, const char *clock) {
    return lab_number(job, clock, 1) - lab_number(job, clock, 0);
}

/* The program reports its clocks, sleeps for ten seconds, and reports them again. */
static void expect_jump_moves_calendar_only(const char *program) {
    LAB_OPEN(.machines = 2);
    int jumped = lab_start(0, program);
    int steady = lab_start(1, program);
    lab_run_until_ms(1000);
    fl_sim_clock_jump(lab.sim, 0, -3600 * FL_SECOND);
    lab_run_until_ms(10500);
    EXPECT_BETWEEN(elapsed_ms(jumped, "calendar"), -3590000, -3589900);
    EXPECT_BETWEEN(elapsed_ms(jumped, "monotonic"), 10000, 10100);
    EXPECT_BETWEEN(elapsed_ms(steady, "calendar"), 10000, 10100);
}

static void expect_drift_changes_sleeps(const char *program) {
    LAB_OPEN(.machines = 2);
    int fast = lab_start(0, program);
    int slow = lab_start(1, program);
    lab_run_until_ms(2000);
    fl_sim_clock_drift(lab.sim, 0, 250000);
    fl_sim_clock_drift(lab.sim, 1, -500000);
    lab_finish(fast);
    EXPECT_BETWEEN(fl_sim_now(lab.sim) / FL_MS, 8400, 8500);
    lab_finish(slow);
    EXPECT_BETWEEN(fl_sim_now(lab.sim) / FL_MS, 18000, 18200);
    EXPECT_BETWEEN(elapsed_ms(fast, "monotonic"), 10000, 10100);
    EXPECT_BETWEEN(elapsed_ms(slow, "calendar"), 10000, 10100);
}

Test(clocks, a_jump_moves_the_calendar_of_one_machine) {
    expect_jump_moves_calendar_only("steps clocks sleep=10000 clocks");
}

Test(clocks, drift_changes_the_length_of_sleeps_in_progress) {
    expect_drift_changes_sleeps("steps clocks sleep=10000 clocks");
}

Test(go, sees_clock_jumps_and_drift, LAB_SETTINGS) {
    expect_jump_moves_calendar_only("clock_go");
    expect_drift_changes_sleeps("clock_go");
}

Test(clocks, the_calendar_starts_at_the_epoch_that_was_set) {
    LAB_OPEN();
    EXPECT_TEXT(lab_finish(lab_start(0, "date +%F/%R/%Z")), "2024-01-01/00:00/UTC\n");
    LAB_OPEN(.sim.epoch_s = INT64_C(4102444800));
    EXPECT_TEXT(lab_finish(lab_shell(0, "sleep 600; touch file; date -r file +%F/%R")),
                "2100-01-01/00:10\n");
}

Test(clocks, a_jump_moves_deadlines_on_the_calendar) {
    LAB_OPEN(.machines = 2);
    int early = lab_start(0, "steps calendar_sleep=10000");
    int late = lab_start(1, "steps calendar_sleep=10000");
    lab_run_until_ms(1000);
    fl_sim_clock_jump(lab.sim, 0, 20 * FL_SECOND);
    fl_sim_clock_jump(lab.sim, 1, -5 * FL_SECOND);
    lab_finish(late);
    EXPECT_BETWEEN(lab_printed_at_ms(early, "calendar_sleep ok"), 1000, 1010);
    EXPECT_BETWEEN(lab_printed_at_ms(late, "calendar_sleep ok"), 15000, 15100);
}

Test(clocks, a_reset_rights_the_calendar_and_never_turns_the_monotonic_clock_back) {
    LAB_OPEN();
    int job = lab_start(0, "steps clocks sleep=10000 clocks");
    lab_run_until_ms(1000);
    fl_sim_clock_drift(lab.sim, 0, 500000);
    fl_sim_clock_jump(lab.sim, 0, 99 * FL_SECOND);
    lab_run_until_ms(5000);
    fl_sim_clock_reset(lab.sim, 0);
    lab_finish(job);
    EXPECT_BETWEEN(elapsed_ms(job, "monotonic"), 10000, 10010);
    EXPECT_BETWEEN(lab_number(job, "calendar", 1) - DEFAULT_EPOCH_MS, 8000, 8100);
}

Test(clocks, time_passes_for_a_paused_job) {
    LAB_OPEN();
    int job = lab_start(0, "steps clocks sleep=1000 clocks");
    lab_run_until_ms(500);
    fl_sim_job_pause(lab.sim, job, true);
    lab_run_until_ms(7000);
    fl_sim_job_pause(lab.sim, job, false);
    lab_finish(job);
    EXPECT_BETWEEN(elapsed_ms(job, "monotonic"), 6900, 7010);
}

static void note(void *log, uint64_t label) {
    fl_buffer_printf(log, "%c at %" PRId64 "\n", (char)label, fl_sim_now(lab.sim));
    if (label == 'b') {
        fl_sim_at(lab.sim, 0, note, log, 'p');
        fl_sim_stop(lab.sim);
    }
}

Test(clocks, actions_run_in_order_of_time_and_then_of_request) {
    struct fl_buffer log = {0};
    LAB_OPEN();
    fl_sim_at(lab.sim, 30, note, &log, 'd');
    fl_sim_at(lab.sim, 10, note, &log, 'a');
    fl_sim_at(lab.sim, 20, note, &log, 'c');
    fl_sim_at(lab.sim, 10, note, &log, 'b');
    cr_expect_eq(fl_sim_run(lab.sim, FL_MS, &(struct fl_error){0}), FL_SIM_STOPPED);
    cr_expect_eq(fl_sim_now(lab.sim), 10);
    lab_run_until_ms(1);
    cr_expect_eq(fl_sim_now(lab.sim), FL_MS);
    EXPECT_TEXT(log.data, "a at 10\nb at 10\np at 10\nc at 20\nd at 30\n");
    fl_buffer_free(&log);
}
