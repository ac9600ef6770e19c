/* backupkv and shardkv: correct without a planted bug, and broken by each. */
#include "test/support/faultline.h"

#include <criterion/criterion.h>
#include <string.h>

enum { OTHER_SEEDS = 24, RANDOM_SCHEDULES = 8 };

static void expect_pass(struct test_outcome outcome, const char *what) {
    cr_expect_str_eq(outcome.verdict, "pass", "%s: %s", what, outcome.message);
}

static void expect_correct(const char *target, int reference_steps) {
    struct test_outcome outcome =
        TEST_OUTCOME(target, test_format("targets/%s/reference.txt", target));
    expect_pass(outcome, "reference");
    cr_expect_eq(outcome.faults_applied, reference_steps);

    TEST_STATUS(TEST_FAULTLINE("seeds", target, "-o", test_path("seeds"), "--seed", "1", "-n",
                               test_format("%d", RANDOM_SCHEDULES)),
                0);
    struct test_paths seeds = test_glob(test_path("seeds/*"));
    int passes = 0;
    for (size_t i = 0; i < seeds.count; i++) {
        outcome = TEST_OUTCOME(target, seeds.items[i]);
        cr_expect_str_neq(outcome.verdict, "finding", "%s: %s", seeds.items[i], outcome.message);
        passes += strcmp(outcome.verdict, "pass") == 0;
    }
    cr_expect_gt(passes, RANDOM_SCHEDULES / 2);
}

/* Another C library may shift the timing, so other seeds follow the schedule's own. */
static void expect_each_bug_shown(const char *target) {
    struct test_paths kept = test_glob(test_format("targets/%s/findings/*.txt", target));
    cr_assert_gt(kept.count, 0);
    for (size_t i = 0; i < kept.count; i++) {
        const char *schedule = kept.items[i], *text = test_read(schedule, NULL);
        struct test_outcome outcome = TEST_OUTCOME(target, schedule);
        for (int seed = 101; seed <= 100 + OTHER_SEEDS && !*outcome.signature; seed++) {
            schedule = test_write("schedule.txt", test_format("%sseed %d\n", text, seed));
            outcome = TEST_OUTCOME(target, schedule);
        }
        cr_expect_str_eq(outcome.verdict, "finding", "%s shows no bug", kept.items[i]);
        expect_pass(TEST_OUTCOME(target, schedule, "--set", "bug=none"), kept.items[i]);
    }
}

Test(backupkv, is_correct_without_a_bug) {
    expect_correct("backupkv", 4);
}

Test(backupkv, each_kept_schedule_fails_with_its_bug_and_passes_without) {
    expect_each_bug_shown("backupkv");
}

Test(shardkv, is_correct_without_a_bug) {
    expect_correct("shardkv", 5);
}

Test(shardkv, each_kept_schedule_fails_with_its_bug_and_passes_without) {
    expect_each_bug_shown("shardkv");
}

Test(shardkv, a_shard_moves_while_transfers_go_on) {
    const char *schedule = test_write("s.txt", "300ms admin move-0 n2\n700ms admin move-0 n3\n");
    struct test_outcome outcome = TEST_OUTCOME("shardkv", schedule, "--keep", test_path("kept"));
    expect_pass(outcome, "moves");
    cr_expect_geq(outcome.ops_ok, 20);
    const char *events = test_read(test_path("kept/events.txt"), NULL);
    TEST_CONTAINS(events, "n2 log:adopted epoch=2 shard=0");
    TEST_CONTAINS(events, "n3 log:adopted epoch=3 shard=0");
}
