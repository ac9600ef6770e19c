#include "test/support/afl.h"

#include <cpuid.h>
#include <criterion/criterion.h>

/* One libraft node behind programs/misbehave.c, with further sections. */
static const char *target_that_will(const char *mode, const char *sections) {
    TEST_STATUS(TEST_RUN("cc", "-o", test_path("misbehave"), "test/e2e/programs/misbehave.c"), 0);
    return test_write(
        "target.yaml",
        test_format("version: 1\n"
                    "nodes:\n"
                    "  server:\n"
                    "    ports: {raft: 9000, client: 9001}\n"
                    "    command: ${target}/misbehave %s ${bin}/libraft-kv --id 1\n"
                    "      --members ${address}:9000 --port 9001 --data ${data}\n"
                    "workload:\n"
                    "  kind: register\n"
                    "  mix: {read: 1, write: 1}\n"
                    "  ready: {f: write, key: ready, value: 0}\n"
                    "client:\n"
                    "  protocol: line\n"
                    "  port: client\n"
                    "  operations:\n"
                    "    read: {send: 'read ${key}', ok: '^ok (nil|(?<value>\\S+))$'}\n"
                    "    write: {send: 'write ${key} ${value}', ok: ^ok$}\n"
                    "  fail: ^fail\n"
                    "%s",
                    mode, sections));
}

static void need_rdrand(void) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_RDRND))
        cr_skip_test("this CPU has no RDRAND");
}

Test(doctor, checks_the_machine_alone) {
    const char *out = TEST_STATUS(TEST_FAULTLINE("doctor"), 0).out;
    TEST_CONTAINS(out, "ok       this machine can simulate\nok       AFL++ ");
}

Test(doctor, names_the_remedy_when_afl_is_missing) {
    struct test_command command = {.argv = TEST_LIST(test_built("faultline"), "doctor"),
                                   .env = TEST_LIST(test_format("PATH=%s", test_path("")))};
    const char *out = TEST_STATUS(test_run(command), 1).out;
    TEST_CONTAINS(out, "FAILED   afl-fuzz is not in PATH\n   hint: install AFL++");
}

Test(doctor, passes_a_sound_target) {
    const char *out = TEST_STATUS(TEST_FAULTLINE("doctor", "targets/libraft", "-n", "2"), 0).out;
    TEST_CONTAINS(out, "with no faults: the cluster boots");
    TEST_CONTAINS(out, "ran alike twice: all 3");
    TEST_CONTAINS(out, "framings: all 2 matched");
    cr_expect_null(strstr(out, "lost step"), "%s", out);
}

Test(doctor, says_whether_runs_can_start_from_a_checkpoint) {
    const char *const *argv = TEST_LIST(test_built("faultline"), "doctor", "libraft", "--set",
                                        "duration=1s", test_write("none.txt", "seed 1\n"));
    const char *out = TEST_STATUS(test_run((struct test_command){.argv = argv}), 0).out;
    /* Only the transport that allows checkpoints measures own_ms. */
    if (strstr(TEST_FAULTLINE("run", "libraft", "--set", "duration=1s", "--json").out, "own_ms"))
        TEST_CONTAINS(out, "ok       runs can start from a checkpoint");
    struct test_command cold = {.argv = argv, .env = TEST_LIST("FAULTLINE_TRANSPORT=ptrace")};
    out = TEST_STATUS(test_run(cold), 0).out;
    TEST_CONTAINS(out, "warning  runs cannot start from a checkpoint: ");
    TEST_CONTAINS(out, "ran alike twice: all 2");
}

Test(doctor, shows_the_line_at_which_two_runs_part) {
    need_rdrand();
    const char *out = TEST_STATUS(TEST_FAULTLINE("doctor", target_that_will("print", "")), 1).out;
    TEST_CONTAINS(out, "two runs differ");
    const char *first = strstr(TEST_CONTAINS(out, "  first "), "  first ");
    const char *second = strstr(TEST_CONTAINS(first, "  second "), "  second ");
    TEST_CONTAINS(test_format("%.*s", (int)(second - first), first), "n1 line:session-id | ");
    TEST_CONTAINS(second, "n1 line:session-id | ");
    TEST_CONTAINS(out, "RDRAND");
}

Test(doctor, blames_no_event_before_two_boots_part) {
    need_rdrand();
    const char *out = TEST_STATUS(TEST_FAULTLINE("doctor", target_that_will("dawdle", "")), 1).out;
    const char *first = strstr(TEST_CONTAINS(out, "  first "), "  first ");
    TEST_CONTAINS(test_format("%.*s", (int)(first - out), out), "  both ");
    cr_expect_null(strstr(first, " n1 start"), "%s", out);
    cr_expect_null(strstr(first, "line:waiting"), "%s", out);
}

Test(doctor, notices_when_only_the_bytes_differ) {
    need_rdrand();
    const char *out = TEST_STATUS(TEST_FAULTLINE("doctor", target_that_will("store", "")), 1).out;
    TEST_CONTAINS(out, "n1 write:session 16B | session\n         The event is the same, but not");
}

Test(doctor, is_where_a_campaign_sends_a_target_that_does_not_repeat) {
    need_rdrand();
    const char *target = target_that_will("print", "");
    const char *out =
        TEST_STATUS(
            TEST_FAULTLINE("fuzz", target, "--no-shrink", "-o", test_path("out"), "--runs", "6"), 0)
            .out;
    const json_t *status = test_campaign(test_path("out"));
    cr_expect(json_is_real(json_object_get(status, "stability")));
    cr_expect_lt(json_real_value(json_object_get(status, "stability")), 100);
    cr_expect_geq(test_json_integer(status, "mismatches"), 4);
    cr_expect_eq(test_json_integer(status, "from_memory"), 0);
    const char *unstable = test_json_text(status, "unstable");
    TEST_CONTAINS(out, test_format(" doctor %s %s\n", target, unstable));
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("doctor", target, unstable), 1).out, "runs differ");
}

Test(doctor, lists_unmodelled_calls_and_what_never_matched) {
    const char *target = target_that_will(
        "call", "messages: {client: {framing: binary, length: u64be(0)}, raft: resp}\n"
                "events: {patterns: {leader: now leader, typo: now laeder}, log_files: a.log}\n"
                "roles: {leader: log:leader, spare: log:typo}\n");
    const char *schedule = test_write("schedule.txt", "1s kill n1\n2s restart n1\n");
    const char *out = TEST_STATUS(TEST_FAULTLINE("doctor", target, schedule), 0).out;
    TEST_CONTAINS(out, "ran alike twice: all 2");
    TEST_CONTAINS(out, "warning  unmodelled syscalls: lookup_dcookie");
    TEST_CONTAINS(out, "framings that never matched: client, raft\n");
    TEST_CONTAINS(out, "patterns that never matched: typo\n");
    TEST_CONTAINS(out, "log files that never matched: a.log\n");
    TEST_CONTAINS(out, "roles that never matched: spare\n");
    TEST_CONTAINS(out, "port client: the framing lost step");
}

Test(doctor, fails_a_target_that_does_not_boot) {
    const char *out = TEST_STATUS(TEST_FAULTLINE("doctor", target_that_will("quit", "")), 1).out;
    TEST_CONTAINS(out, "FAILED   with no faults: ");
    TEST_CONTAINS(out, "bad configuration");
}

Test(doctor, bad_input_is_an_error) {
    const char *schedule = test_write("schedule.txt", "1s kill n9\n");
    TEST_STATUS(TEST_FAULTLINE("doctor", test_path("absent")), 2);
    TEST_STATUS(TEST_FAULTLINE("doctor", "-n", "3"), 2);
    TEST_STATUS(TEST_FAULTLINE("doctor", "targets/libraft", test_path("absent")), 2);
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("doctor", "targets/libraft", schedule), 2).err, "n9");
}
