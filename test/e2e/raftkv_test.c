/* raftkv: correct without a planted bug, and broken by each. */
#include "test/support/faultline.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

enum { BUGS_MIN = 10, OTHER_SEEDS = 24 };

static const char *const REFERENCE = "targets/raftkv/reference.txt";

static struct test_paths lines_of(const char *text) {
    struct test_paths lines = {test_own(fl_alloc((strlen(text) + 1) * sizeof *lines.items)), 0};
    char *rest = test_own(fl_strdup(text));
    for (char *line; (line = strtok_r(NULL, "\n", &rest));)
        lines.items[lines.count++] = line;
    return lines;
}

/* The easy bugs, and then the deep ones. */
static struct test_paths bug_names(void) {
    const char *names = test_read("targets/raftkv/bugs.txt", NULL);
    struct test_paths deep = lines_of(test_read("targets/raftkv/deep-bugs.toml", NULL));
    for (size_t i = 0; i < deep.count; i++) {
        char name[64];
        if (sscanf(deep.items[i], "name = \"%63[^\"]", name) == 1)
            names = test_format("%s%s\n", names, name);
    }
    return lines_of(names);
}

static const char *kept_text(const char *bug) {
    return test_read(test_format("targets/raftkv/findings/%s.txt", bug), NULL);
}

static void expect_pass(struct test_outcome outcome, const char *what) {
    cr_expect_str_eq(outcome.verdict, "pass", "%s: %s", what, outcome.message);
}

Test(raftkv, the_reference_schedule_passes_repeats_and_is_cheap) {
    struct test_outcome first = TEST_OUTCOME("raftkv", REFERENCE);
    expect_pass(first, "reference");
    cr_expect_eq(first.faults_applied, 4);
    cr_expect_geq(first.ops_ok, 40);
    cr_expect_lt(test_json_integer(first.json, "syscalls"), 4000);
    cr_expect_str_eq(TEST_OUTCOME("raftkv", REFERENCE).trace_hash, first.trace_hash);
}

/* Another C library may shift the timing, so other seeds follow the schedule's own. */
Test(raftkv, each_kept_schedule_fails_with_its_bug_and_passes_without) {
    struct test_paths bugs = bug_names();
    cr_assert_geq(bugs.count, BUGS_MIN);
    cr_expect_eq(test_glob("targets/raftkv/findings/*").count, bugs.count);
    for (size_t i = 0; i < bugs.count; i++) {
        const char *bug = bugs.items[i], *text = kept_text(bug);
        TEST_CONTAINS(text, test_format("\nset bug=%s\n", bug));
        const char *schedule = test_write("schedule.txt", text);
        struct test_outcome outcome = TEST_OUTCOME("raftkv", schedule);
        for (int seed = 101; seed <= 100 + OTHER_SEEDS && !*outcome.signature; seed++) {
            schedule = test_write("schedule.txt", test_format("%sseed %d\n", text, seed));
            outcome = TEST_OUTCOME("raftkv", schedule);
        }
        cr_expect_str_eq(outcome.verdict, "finding", "%s was not found", bug);
        expect_pass(TEST_OUTCOME("raftkv", schedule, "--set", "bug=none"), bug);
    }
}

Test(raftkv, no_bug_shows_without_faults) {
    struct test_paths bugs = bug_names();
    const char *calm = test_write("calm.txt", "seed 1\n");
    for (size_t i = 0; i < bugs.count; i++)
        expect_pass(TEST_OUTCOME("raftkv", calm, "--set", test_format("bug=%s", bugs.items[i])),
                    bugs.items[i]);
}

Test(raftkv, random_schedules_give_no_finding_in_any_size_of_cluster) {
    for (int nodes = 1; nodes <= 5; nodes++) {
        const char *folder = test_path(test_format("seeds-%d", nodes));
        TEST_STATUS(TEST_FAULTLINE("seeds", "raftkv", "-o", folder, "-n", "8", "--seed", "1",
                                   "--set", test_format("nodes=%d", nodes)),
                    0);
        struct test_paths seeds = test_glob(test_format("%s/*", folder));
        cr_assert_eq(seeds.count, 8);
        for (size_t i = 0; i < seeds.count; i++) {
            struct test_outcome outcome = TEST_OUTCOME("raftkv", seeds.items[i]);
            cr_expect_str_neq(outcome.verdict, "finding", "%s: %s", seeds.items[i],
                              outcome.message);
        }
    }
}

Test(raftkv, reports_each_step_of_the_protocol) {
    const char *schedule = test_write("s.txt", "100ms isolate leader\n110ms admin remove follower\n"
                                               "500ms heal\n1s kill follower\n2500ms restart\n");
    expect_pass(TEST_OUTCOME("raftkv", schedule, "--keep", test_path("kept")), "protocol");
    const char *events = test_read(test_path("kept/events.txt"), NULL);
    const char *const *wanted =
        TEST_LIST("event:candidate term=2", "event:voted term=2 candidate=", "event:leader term=2",
                  "event:follower term=2", "event:proposed term=1 index=1",
                  "event:committed term=1 index=1 index_term=1 digest=", "event:truncated term=",
                  "event:compacted index=", "event:installed term=", "event:members term=1",
                  "event:recovered term=", "send:vote-request", "recv:vote-granted",
                  "previous=0 previous_term=0 commit=0 entries=1", "send:heartbeat",
                  "recv:append-ok", "recv:snapshot");
    for (; *wanted; wanted++)
        TEST_CONTAINS(events, *wanted);
}

Test(raftkv, drops_a_torn_write_and_goes_on) {
    int torn = 0;
    for (int seed = 1; seed <= 12; seed++) {
        const char *text = test_format("seed %d\n%dms power-loss trigger seed %d after fsync:log\n"
                                       "1500ms restart\n2s kill all\n",
                                       seed, 100 * seed, seed);
        expect_pass(TEST_OUTCOME("raftkv", test_write("s.txt", text), "--keep", test_path("kept")),
                    text);
        torn += strstr(test_read(test_path("kept/events.txt"), NULL), "event:torn") != NULL;
    }
    cr_expect_gt(torn, 0);
}

Test(raftkv, keeps_its_last_member) {
    struct test_outcome outcome =
        TEST_OUTCOME("raftkv", test_write("s.txt", "1s admin remove n1\n"), "--set", "nodes=1");
    expect_pass(outcome, "last member");
    cr_expect_geq(outcome.ops_ok, 50);
}

/* Each is refused before the server opens a file or a socket. */
Test(raftkv, refuses_bad_options) {
    const char *server = test_built("bin/raftkv");
    TEST_CONTAINS(TEST_STATUS(TEST_RUN(server), 2).err, "usage:");
    TEST_CONTAINS(TEST_STATUS(TEST_RUN(server, "--bug=typo"), 1).err, "bugs.txt");
    TEST_CONTAINS(TEST_STATUS(TEST_RUN(server, "--id=0"), 1).err, "from 1 to 9");
    TEST_CONTAINS(TEST_STATUS(TEST_RUN(server, "--nodes=127.0.0.1"), 1).err, "ADDRESS:PORT");
}
