/* The stock AFL tools, run by hand. */
#include "base/rng.h"
#include "proto/schedule.h"
#include "test/support/afl.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { SHOWMAP_CRASH = 2 };

static size_t count_lines(const char *path) {
    size_t count = 0;
    for (const char *at = test_read(path, NULL); *at; at++)
        count += *at == '\n';
    return count;
}

/* Executes the shim directly, and writes the cells to test_path("map"). */
static struct test_result showmap(const char *target, const char *schedule, const char *pin) {
    return test_run((struct test_command){
        .argv = TEST_LIST("afl-showmap", "-t", "60000", "-o", test_path("map"), "--",
                          test_built("faultline"), "run", target, schedule),
        .env = TEST_LIST(test_format("FAULTLINE_SIGNATURE=%s", pin))});
}

/* Every cell that any schedule in the folder sets, through the forkserver. */
static const char *cells_of(const char *folder) {
    const char *map = test_format("%s.map", folder);
    TEST_STATUS(TEST_RUN("afl-showmap", "-C", "-i", folder, "-o", map, TEST_SHIM("libraft")), 0);
    return test_read(map, NULL);
}

static struct test_result afl_fuzz(const char *target, const char *seeds, const char *runs) {
    return test_run(
        (struct test_command){.argv = TEST_LIST("afl-fuzz", "-i", seeds, "-o", test_path("out"),
                                                "-s", "1", "-E", runs, TEST_SHIM(target)),
                              .env = TEST_LIST(TEST_AFL_SETTINGS)});
}

Test(afl_tools, a_map_is_the_same_directly_through_the_forkserver_and_on_standard_input) {
    const char *schedule = test_encode("in/a", "1s kill n1\n2s restart n1\n");
    TEST_STATUS(showmap("libraft", schedule, ""), 0);
    const char *direct = test_read(test_path("map"), NULL);
    int64_t features = TEST_OUTCOME("libraft", schedule).features;
    cr_expect_gt(features, 20);
    cr_expect_gt((int64_t)count_lines(test_path("map")), features * 9 / 10);

    test_encode("in/b", "1s kill n1\n2s restart n1\n");
    test_encode("in/c", "seed 1\n");
    TEST_STATUS(TEST_RUN("afl-showmap", "-i", test_path("in"), "-o", test_path("maps"), "--",
                         test_built("faultline"), "run", "libraft"),
                0);
    cr_expect_str_eq(test_read(test_path("maps/a"), NULL), direct);
    cr_expect_str_eq(test_read(test_path("maps/b"), NULL), direct);
    cr_expect_str_neq(test_read(test_path("maps/c"), NULL), direct);
}

Test(afl_tools, json_shows_that_a_run_from_the_checkpoint_is_as_a_cold_one) {
    const char *schedule = test_write("in/a", "set duration=2s\n1s kill n1\n");
    test_write("in/b", "set duration=2s\n1s kill n1\n");
    const char *out =
        TEST_STATUS(TEST_RUN("env", "AFL_DEBUG_CHILD=1", "afl-showmap", "-i", test_path("in"), "-o",
                             test_path("maps"), TEST_SHIM("libraft"), "--json"),
                    0)
            .out;
    const char *trace = TEST_OUTCOME("libraft", schedule).trace_hash;
    const char *second = strchr(strstr(TEST_CONTAINS(out, trace), trace), '\n');
    TEST_CONTAINS(second, trace);
    cr_expect_lt(
        strstr(TEST_CONTAINS(out, "\"from_checkpoint\":false"), "\"from_checkpoint\":false"),
        second);
    if (strstr(out, "\"own_ms\"")) /* Or else this build or host allows only ptrace. */
        TEST_CONTAINS(second, "\"from_checkpoint\":true");
}

Test(afl_tools, a_finding_is_a_crash_with_one_cell_unless_another_signature_is_pinned) {
    const char *schedule = test_write("stale.txt", TEST_STALE_READ);
    TEST_STATUS(showmap("libraft", schedule, ""), SHOWMAP_CRASH);
    cr_expect_eq(count_lines(test_path("map")), 1);
    TEST_STATUS(showmap("libraft", schedule, TEST_OUTCOME("libraft", schedule).signature),
                SHOWMAP_CRASH);
    TEST_STATUS(showmap("libraft", schedule, "another signature"), 0);
}

static struct test_paths write_bad_inputs(void) {
    uint8_t *bytes = test_own(fl_alloc(FL_SCHEDULE_BYTES_MAX + 1));
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    fl_rng_fill(&rng, bytes, 500);
    test_write_bytes("in/garbage", bytes, 500);
    size_t size = 0;
    const char *failing = test_read(test_encode("whole", TEST_STALE_READ), &size);
    test_write_bytes("in/truncated", failing, size - 1);
    test_write("in/empty", "");
    memset(bytes, '\n', FL_SCHEDULE_BYTES_MAX + 1);
    test_write_bytes("in/oversized", bytes, FL_SCHEDULE_BYTES_MAX + 1);
    test_write("in/unknown-node", "1s kill n9\n");
    test_write("in/unknown-setting", "set colour=red\n");
    return test_glob(test_path("in/*"));
}

Test(afl_tools, bad_inputs_are_errors_on_the_command_line_and_harmless_under_afl) {
    struct test_paths inputs = write_bad_inputs();
    for (size_t i = 0; i < inputs.count; i++) {
        TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", "libraft", inputs.items[i]), 2).err,
                      "error: ");
        TEST_STATUS(showmap("libraft", inputs.items[i], ""), 0);
        cr_expect_eq(count_lines(test_path("map")), 1, "%s", inputs.items[i]);
    }
}

Test(afl_tools, status_reads_a_folder_of_afl_fuzz_and_has_the_seed_that_failed) {
    test_seeds("in", 1);
    test_encode("in/fails", TEST_STALE_READ);
    test_write("in/garbage", "no schedule");
    TEST_STATUS(afl_fuzz("libraft", test_path("in"), "8"), 0);

    /* AFL skips a seed that crashes, and saves nothing of it. */
    const json_t *status = test_campaign(test_path("out"));
    const json_t *finding = json_array_get(json_object_get(status, "findings"), 0);
    cr_assert_not_null(finding);
    cr_expect_str_eq(TEST_OUTCOME("libraft", test_json_text(finding, "schedule")).signature,
                     test_json_text(finding, "signature"));
    cr_expect_geq(test_json_integer(status, "rejected"), 1);
    cr_expect_geq(test_json_integer(status, "passed"), 2);
    const char *statistics = test_read(test_path("out/default/fuzzer_stats"), NULL);
    const char *executions = strstr(TEST_CONTAINS(statistics, "execs_done"), "execs_done");
    cr_expect_geq(test_json_integer(status, "runs") + test_json_integer(status, "from_memory"),
                  strtol(strchr(executions, ':') + 1, NULL, 10), "every request is recorded");
}

Test(afl_tools, afl_fuzz_saves_one_crash_file_for_each_signature) {
    /* AFL imports the queue of another instance, so the test can choose what crashes. */
    test_write("out/other/is_main_node", "");
    for (int i = 0; i < 4; i++) {
        const char *name = test_format("out/other/queue/id:%06d", i);
        test_encode(name, test_format("%s%ds heal n1 after 4000 fsync\n",
                                      i % 2 ? TEST_STALE_READ : TEST_ROLLBACK, i + 1));
    }
    test_encode("in/passes", "seed 1\n");
    setenv("AFL_IMPORT_FIRST", "1", 1);
    TEST_STATUS(afl_fuzz("libraft", test_path("in"), "1"), 0);

    const json_t *status = test_campaign(test_path("out"));
    cr_expect_geq(test_json_integer(status, "failed"), 4);
    struct test_paths crashes = test_glob(test_path("out/default/crashes/id*"));
    cr_assert_eq(crashes.count, 2);
    cr_expect_eq(json_array_size(json_object_get(status, "findings")), 2);
    cr_expect_str_neq(TEST_OUTCOME("libraft", crashes.items[0]).signature,
                      TEST_OUTCOME("libraft", crashes.items[1]).signature);
}

Test(afl_tools, a_broken_target_stops_them_with_its_error) {
    const char *seeds = test_seeds("in", 1);
    const struct {
        const char *change, *error;
    } cases[] = {
        {"s/^version:/versoin:/", "versoin"},
        {"s/libraft-kv/no-such-program/", "no-such-program"},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        const char *target = test_libraft_with(cases[i].change);
        struct test_result fuzzed = afl_fuzz(target, seeds, "1000000");
        cr_expect_neq(fuzzed.status, 0);
        TEST_CONTAINS(fuzzed.err, cases[i].error);
        struct test_result status = TEST_FAULTLINE("status", test_path("out"));
        TEST_CONTAINS(test_format("%s%s", status.out, status.err), cases[i].error);
        struct test_result shown = showmap(target, test_glob(test_path("in/*")).items[0], "");
        cr_expect_neq(shown.status, 0);
        TEST_CONTAINS(shown.err, cases[i].error);
    }
}

Test(afl_tools, afl_cmin_gives_a_smaller_corpus_with_the_same_cells) {
    test_encode("in/kill", "1s kill n1\n3s restart n1\n");
    test_encode("in/isolate", "1s isolate leader\n4s heal\n");
    test_encode("in/nothing", "1s resume n1\n");
    test_encode("in/nothing-at-length", "1s resume n1\n2s resume n2\n");
    test_write("in/garbage", "no schedule");
    TEST_STATUS(
        test_run((struct test_command){.argv = TEST_LIST("afl-cmin", "-i", test_path("in"), "-o",
                                                         test_path("small"), TEST_SHIM("libraft")),
                                       .env = TEST_LIST("AFL_ALLOW_TMP=1")}),
        0);
    size_t kept = test_glob(test_path("small/*")).count;
    cr_expect(kept >= 2 && kept < 5, "kept %zu", kept);
    cr_expect_str_eq(cells_of(test_path("small")), cells_of(test_path("in")));
}

Test(afl_tools, afl_tmin_takes_40_steps_down_to_those_that_matter) {
    static const char *const padding[] = {"resume n1", "pause follower", "resume all",
                                          "restart n2"};
    const char *text = TEST_STALE_READ;
    for (int i = 0; i < 39; i++)
        text = test_format("%s%dms %s\n", text, 6000 + 50 * i, padding[i % FL_COUNT(padding)]);
    const char *padded = test_encode("padded", text);
    const char *signature = TEST_OUTCOME("libraft", padded).signature;
    cr_assert_str_not_empty(signature);

    TEST_STATUS(test_run((struct test_command){
                    .argv = TEST_LIST("afl-tmin", "-i", padded, "-o", test_path("small"),
                                      TEST_SHIM("libraft")),
                    .env = TEST_LIST(test_format("FAULTLINE_SIGNATURE=%s", signature))}),
                0);
    struct fl_schedule small = {0};
    struct fl_error err = {0};
    cr_assert_eq(fl_schedule_load(test_path("small"), &small, &err), 0, "%s", err.message);
    cr_expect_leq(small.steps.count, 2);
    fl_schedule_free(&small);
    cr_expect_str_eq(TEST_OUTCOME("libraft", test_path("small")).signature, signature);
}
