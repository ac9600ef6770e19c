/* AFL's tools with their default settings and timeouts. */
#include "afl/bitmap.h"
#include "test/support/afl.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define BRIEF "--set", "duration=1s"

static struct test_result with_mutator(const char *const *argv) {
    return test_run((struct test_command){
        .argv = argv, .env = TEST_LIST(TEST_AFL_SETTINGS, "FAULTLINE_NO_EXPLORE=1")});
}

static const char *one_seed(void) {
    TEST_STATUS(
        TEST_FAULTLINE("seeds", "raftkv", "-o", test_path("in"), "-n", "1", "--seed", "1", BRIEF),
        0);
    return test_path("in");
}

static long statistic(const char *worker, const char *name) {
    const char *all = test_read(test_path(test_format("out/%s/fuzzer_stats", worker)), NULL);
    return strtol(strchr(strstr(TEST_CONTAINS(all, name), name), ':') + 1, NULL, 10);
}

/* With -s, afl-fuzz guesses its shortest timeout, of 20 ms. */
Test(afl_defaults, the_mutator_alone_loses_no_run_and_wastes_none) {
    struct test_result result =
        with_mutator(TEST_LIST("afl-fuzz", "-i", one_seed(), "-o", test_path("out"), "-s", "1",
                               "-E", "100", TEST_SHIM("raftkv"), BRIEF));
    cr_expect_null(strstr(TEST_STATUS(result, 0).out, "Old fork server"));
    cr_expect_null(strstr(result.err, "faultline: warning"));
    const json_t *status = test_campaign(test_path("out"));
    cr_expect_eq(test_json_integer(status, "rejected"), 0);
    cr_expect_geq(test_json_integer(status, "new_schedules"), 8);
    cr_expect_leq(test_json_integer(status, "runs"),
                  test_json_integer(status, "new_schedules") + 4);
    cr_expect_null(strstr(test_read(test_path("out/default/faultline.jsonl"), NULL), "timeout"));
    cr_expect_eq(statistic("default", "saved_hangs"), 0);
}

Test(afl_defaults, without_the_mutator_the_terminal_and_status_give_the_remedy) {
    struct test_result result = test_run((struct test_command){
        .argv = TEST_LIST("afl-fuzz", "-i", one_seed(), "-o", test_path("out"), "-s", "1", "-E",
                          "100", TEST_SHIM("raftkv"), BRIEF),
        .env = TEST_LIST(TEST_ANY_MACHINE)});
    const char *remedy = "AFL_CUSTOM_MUTATOR_LIBRARY=/";
    TEST_CONTAINS(TEST_STATUS(result, 0).err, remedy);
    TEST_CONTAINS(TEST_FAULTLINE("status", test_path("out")).out, remedy);
}

Test(afl_defaults, a_secondary_imports_the_queue_of_the_main_instance) {
    const char *seeds = one_seed();
    TEST_STATUS(
        with_mutator(TEST_LIST("afl-fuzz", "-M", "main", "-i", seeds, "-o", test_path("out"), "-s",
                               "1", "-E", "40", TEST_SHIM("raftkv"), BRIEF)),
        0);
    test_write("out/main/is_main_node", ""); /* As while it runs. */
    setenv("AFL_IMPORT_FIRST", "1", 1);
    TEST_STATUS(with_mutator(TEST_LIST("afl-fuzz", "-S", "second", "-i", seeds, "-o",
                                       test_path("out"), "-E", "40", TEST_SHIM("raftkv"), BRIEF)),
                0);
    cr_expect_gt(statistic("second", "corpus_imported"), 0);
}

Test(afl_defaults, afl_cmin_can_ask_for_the_size_of_the_map) {
    struct test_result result = TEST_RUN("env", "AFL_DUMP_MAP_SIZE=1", test_built("faultline"));
    cr_expect_str_eq(TEST_STATUS(result, 0).out, test_format("%d\n", FL_BITMAP_CELLS));
}

Test(afl_defaults, a_run_past_the_users_timeout_ends_and_leaves_the_checkpoint) {
    test_write("in/a", "set run.duration=1s\n");
    test_write("in/b", "set run.duration=1s\nseed 1\n");
    test_write("in/c", "set run.duration=1000s\n");
    test_write("in/d", "set run.duration=1s\nseed 2\n");
    const char *out =
        TEST_RUN("env", "AFL_DEBUG_CHILD=1", "afl-showmap", "-t", "2000", "-i", test_path("in"),
                 "-o", test_path("maps"), TEST_SHIM("raftkv"), "--json")
            .out;
    const char *next = strchr(strstr(TEST_CONTAINS(out, "time was up"), "time was up"), '\n');
    TEST_CONTAINS(next, TEST_OUTCOME("raftkv", test_path("in/d")).trace_hash);
    if (strstr(out, "\"own_ms\"")) /* Or else this build or host allows only ptrace. */
        TEST_CONTAINS(next, "\"from_checkpoint\":true");
}

/* Its runs take over a second, which is the most that the tools allow by themselves. */
Test(large_afl_defaults, no_tool_times_out_on_a_slow_target) {
    test_encode("in/a", "set run.duration=900s\n");
    TEST_STATUS(with_mutator(TEST_LIST("afl-fuzz", "-i", test_path("in"), "-o", test_path("out"),
                                       "-E", "1", TEST_SHIM("raftkv"))),
                0);
    cr_expect_geq(test_json_integer(test_campaign(test_path("out")), "passed"), 1);
    setenv("AFL_ALLOW_TMP", "1", 1);
    TEST_STATUS(
        TEST_RUN("afl-cmin", "-i", test_path("in"), "-o", test_path("small"), TEST_SHIM("raftkv")),
        0);
    cr_expect_eq(test_glob(test_path("small/*")).count, 1);
}
