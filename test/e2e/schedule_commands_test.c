/* The commands show, encode and seeds, and what stock afl-tmin makes of their files. */
#include "test/support/probe.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *shown(const char *path) {
    return TEST_STATUS(TEST_FAULTLINE("show", path), 0).out;
}

static const char *encoded(const char *text) {
    TEST_STATUS(TEST_FAULTLINE("encode", test_write("my text", text), "-o", test_path("wire")), 0);
    return test_path("wire");
}

static struct test_paths seeds(const char *folder, const char *count, const char *seed) {
    TEST_STATUS(TEST_FAULTLINE("seeds", "targets/libraft", "-o", test_path(folder), "-n", count,
                               "--seed", seed, "--set", "nodes=25"),
                0);
    return test_glob(test_format("%s/*", test_path(folder)));
}

Test(schedule_commands, both_forms_give_the_same_run) {
    const char *steps = "seed 7\n2s isolate n1\n4s heal\n4500ms kill n2\n6s restart n2\n";
    const char *wire = encoded(test_format("# A comment.\n\n%s", steps));
    cr_expect_str_eq(shown(wire), steps);

    struct test_outcome outcome = TEST_OUTCOME("targets/libraft", wire);
    cr_expect_eq(outcome.faults_applied, 4);
    cr_expect_str_eq(outcome.trace_hash,
                     TEST_OUTCOME("targets/libraft", test_path("my text")).trace_hash);
}

Test(schedule_commands, a_bad_schedule_leaves_the_output_file_alone) {
    const char *output = test_write("wire", "earlier");
    struct test_result result =
        TEST_FAULTLINE("encode", test_write("bad.txt", "1s heal\n2s kil n1\n"), "-o", output);
    TEST_CONTAINS(TEST_STATUS(result, 2).err, "bad.txt: line 2: unknown step 'kil'");
    cr_expect_str_eq(test_read(output, NULL), "earlier");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("show", "/dev/zero"), 2).err, "/dev/zero");
}

Test(schedule_commands, seeds_follow_from_their_seed_and_survive_the_text_form) {
    struct test_paths first = seeds("a/b", "8", "1");
    cr_assert_eq(first.count, 8);
    cr_expect_str_eq(shown(seeds("same", "2", "1").items[1]), shown(first.items[1]));
    cr_expect_str_neq(shown(seeds("other", "2", "2").items[1]), shown(first.items[1]));
    for (size_t i = 0; i < first.count; i++) {
        const char *text = TEST_CONTAINS(shown(first.items[i]), "set nodes=25\n");
        TEST_STATUS(TEST_RUN("cmp", first.items[i], encoded(TEST_CONTAINS(text, " n24 n25\n"))), 0);
    }
}

Test(schedule_commands, seeds_use_what_the_target_allows_and_mostly_apply) {
    const char *target = test_probe_target("allow: [isolate, kill]");
    TEST_STATUS(TEST_FAULTLINE("seeds", target, "-o", test_path("seeds"), "-n", "12"), 0);
    struct test_paths paths = test_glob(test_path("seeds/*"));
    int applied = 0;
    int skipped = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct test_result result = TEST_FAULTLINE("run", "--json", target, paths.items[i]);
        cr_expect_null(strstr(result.out, "faults.allow"));
        applied += test_outcome(result).faults_applied;
        skipped += test_json_integer(test_outcome(result).json, "faults_skipped");
    }
    cr_expect(applied > 24 && applied > skipped, "%d applied, %d skipped", applied, skipped);
}

/* The probe fails when it starts on a damaged file, so two of the steps matter. */
static void expect_minimized(int padding, const char *profile) {
    const char *claims = test_read(test_probe_target("allow: [kill, bit-flip]"), NULL);
    const char *target =
        test_write("probe/target.yaml",
                   test_format("%soracles: {errors: {damage: ^synced damaged 1}}\n", claims));
    const char *text = profile;
    for (int i = 0; i <= padding; i++) {
        const char *wanted = i == padding / 3 ? "340ms bit-flip n1 seed 120\n" : "";
        text = test_format("%s%s", text, wanted);
        if (i < padding)
            text = test_format("%s%dms resume n%d,n%d\n", text, 7 * i, i % 2 + 1, i % 3 + 1);
    }
    const char *input = encoded(test_format("%s560ms kill n1\n", text));
    TEST_STATUS(TEST_RUN("afl-tmin", "-t", "20000", "-i", input, "-o", test_path("small"), "--",
                         test_built("faultline"), "run", target, "@@"),
                0);
    const char *small = shown(test_path("small"));
    const char *left = "340ms bit-flip n1 seed 120\n560ms kill n1\n\n#";
    cr_expect(strncmp(small, left, strlen(left)) == 0, "%s", small);
    TEST_STATUS(TEST_RUN("cmp", test_path("small"), encoded(small)), 0);
}

Test(schedule_commands, afl_tmin_removes_whole_steps_with_the_shortest_and_a_long_trailer) {
    expect_minimized(1, "");
    expect_minimized(38, strstr(shown(seeds("seeds", "1", "1").items[0]), "profile nodes"));
}
