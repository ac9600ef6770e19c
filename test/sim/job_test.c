/* Jobs: how they start, take input and signals, and end. */
#include "test/sim/lab.h"

#include <signal.h>
#include <string.h>

TestSuite(jobs, LAB_SETTINGS);

Test(jobs, a_program_that_cannot_run_is_an_error_that_names_it) {
    static const char *const programs[] = {"missing", "/etc/passwd", "/usr"};
    LAB_OPEN();
    for (size_t i = 0; i < FL_COUNT(programs); i++) {
        struct fl_error err = {0};
        struct fl_job_spec spec = {.argv = TEST_LIST(programs[i])};
        cr_expect_eq(fl_sim_job_start(lab.sim, 0, &spec, &err), -1);
        TEST_CONTAINS(err.message, programs[i]);
    }
    EXPECT_TEXT(lab_finish(lab_start(0, "echo runs on")), "runs on\n");
}

Test(jobs, start_in_the_given_folder_and_environment) {
    LAB_OPEN();
    EXPECT_TEXT(lab_finish(lab_start(0, "pwd")), FL_SIM_DISK "\n");
    struct fl_job_spec spec = {.argv =
                                   TEST_LIST("sh", "-c", "pwd; echo $KEY $TZ; env | grep -c ^TZ"),
                               .env = TEST_LIST("KEY=a=b", "TZ=mine"),
                               .cwd = "/tmp"};
    EXPECT_TEXT(lab_finish(lab_start_job(0, spec)), "/tmp\na=b mine\n1\n");
}

Test(jobs, input_of_any_size_arrives_until_it_is_closed) {
    static const char zeroes[1 << 20];
    LAB_OPEN();
    int job = lab_start_job(0, (struct fl_job_spec){.argv = TEST_LIST("wc", "-c"), .input = true});
    fl_sim_job_input(lab.sim, job, zeroes, sizeof zeroes);
    lab_run_until_ms(1000);
    cr_expect(fl_sim_job_alive(lab.sim, job));
    fl_sim_job_input(lab.sim, job, "x", 1);
    fl_sim_job_close_input(lab.sim, job);
    EXPECT_TEXT(lab_finish(job), "1048577\n");
}

Test(jobs, last_while_any_descendant_lives) {
    LAB_OPEN();
    int job = lab_shell(0, "setsid sleep 5 & exit 3");
    lab_run_until_ms(4000);
    cr_expect(fl_sim_job_alive(lab.sim, job));
    lab_finish(job);
    EXPECT_TEXT(lab.exits.data, "n0 sh code 3 first\nn0 sleep code 0 last\n");

    fl_sim_job_input(lab.sim, job, "x", 1);
    fl_sim_job_close_input(lab.sim, job);
    fl_sim_job_signal(lab.sim, job, SIGTERM);
    fl_sim_job_pause(lab.sim, job, true);
    fl_sim_job_kill(lab.sim, job);
    lab_run_until_ms(9000);
    EXPECT_TEXT(lab.exits.data, "n0 sh code 3 first\nn0 sleep code 0 last\n");
}

Test(jobs, a_kill_ends_every_process_of_one_job_even_if_paused) {
    LAB_OPEN();
    int job = lab_shell(0, "setsid sleep 100 & wait; echo noticed");
    int other = lab_start(0, "sleep 100");
    lab_run_until_ms(1000);
    fl_sim_job_pause(lab.sim, job, true);
    fl_sim_job_kill(lab.sim, job);
    cr_expect(!fl_sim_job_alive(lab.sim, job) && fl_sim_job_alive(lab.sim, other));
    EXPECT_TEXT(lab_finish(job), "");
    TEST_CONTAINS(lab.exits.data, "n0 sh signal 9 injected first");
    TEST_CONTAINS(lab.exits.data, "n0 sleep signal 9 injected");
}

Test(jobs, a_signal_reaches_every_process_and_waits_for_a_paused_one) {
    LAB_OPEN();
    int job = lab_shell(0, "trap 'echo graceful; exit 0' TERM; sleep 100 & wait");
    lab_run_until_ms(1000);
    fl_sim_job_pause(lab.sim, job, true);
    fl_sim_job_signal(lab.sim, job, SIGTERM);
    lab_run_until_ms(3000);
    fl_sim_job_pause(lab.sim, job, false);
    lab_finish(job);
    EXPECT_BETWEEN(lab_printed_at_ms(job, "graceful"), 3000, 3010);
    TEST_CONTAINS(lab.exits.data, "n0 sleep signal 15 injected");
    TEST_CONTAINS(lab.exits.data, "n0 sh code 0 first");
}

Test(jobs, a_signal_from_a_program_is_not_injected) {
    LAB_OPEN();
    lab_finish(lab_shell(0, "kill -KILL $$"));
    EXPECT_TEXT(lab.exits.data, "n0 sh signal 9 first last\n");
}

Test(jobs, a_kill_releases_locks) {
    LAB_OPEN();
    int holder = lab_start(0, "flock file sleep 100");
    lab_run_until_ms(100);
    int waiter = lab_start(0, "flock file echo locked");
    lab_run_until_ms(2000);
    fl_sim_job_kill(lab.sim, holder);
    lab_finish(waiter);
    EXPECT_BETWEEN(lab_printed_at_ms(waiter, "locked"), 2000, 2100);
}

static const char *stack_of(const char *crash, int signal) {
    LAB_OPEN();
    int job = lab_start(0, test_format("crash %s", crash));
    lab_finish(job);
    cr_expect_eq(lab.jobs[job].exit.signal, signal);
    return lab.jobs[job].stack;
}

Test(jobs, a_fault_comes_with_the_stack_of_its_thread) {
    const char *stack = stack_of("in_thread", SIGSEGV);
    cr_expect_eq(strstr(stack, "crash write_nowhere crash.c:7\ncrash thread_body crash.c:11\n"),
                 stack, "%s", stack);
}

Test(jobs, a_failed_assertion_unwinds_through_the_c_library) {
    const char *stack = stack_of("assertion", SIGABRT);
    cr_expect_eq(strstr(stack, "libc.so.6 "), stack, "%s", stack);
    TEST_CONTAINS(stack, "\ncrash fail_assertion crash.c:16\ncrash main crash.c:");
}

Test(jobs, a_crash_handler_that_raises_the_signal_again_keeps_the_stack) {
    TEST_CONTAINS(stack_of("handled", SIGSEGV), "crash write_nowhere crash.c:7\n");
}

Test(jobs, a_stack_overflow_has_a_bounded_stack) {
    const char *stack = stack_of("overflow", SIGSEGV);
    TEST_CONTAINS(stack, "crash recurse crash.c:");
    cr_expect_lt(strlen(stack), 100000);
}

Test(jobs, asan_reports_a_use_after_free) {
    LAB_OPEN();
    int job = lab_start(0, "use_after_free_asan");
    TEST_CONTAINS(lab_finish(job), "AddressSanitizer: heap-use-after-free");
    TEST_CONTAINS(lab_output(job), "in main ");
    cr_expect(lab.jobs[job].exit.code != 0 || lab.jobs[job].exit.signal != 0);
}

Test(jobs, a_line_for_the_channel_does_not_stay_in_a_buffer) {
    LAB_OPEN();
    int job = lab_start(0, "steps print=" FL_SIM_CHANNEL " sleep=100000");
    lab_run_until_ms(100);
    EXPECT_TEXT(lab_output(job), "a line\n");
}
