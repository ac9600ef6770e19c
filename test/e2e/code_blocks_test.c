/* The blocks that runs reach in unmodified programs. The toy node is test/code/node.c. */
#include "proto/schedule.h"
#include "run/session.h"
#include "test/support/afl.h"
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

static const char *toy(const char *build, const char *task, const char *more) {
    return test_write("target.yaml",
                      test_format("version: 1\n"
                                  "parameters:\n"
                                  "  folder: {default: '%s', path: true}\n"
                                  "nodes:\n"
                                  "  toy: {count: 2, command: ['${folder}/%s', %s]}\n"
                                  "faults: {allow: [process], at_once: all}\n"
                                  "%s\n",
                                  test_built("test/code"), build, task, more));
}

/* Fails the test unless the run is the same as without coverage. */
static int64_t blocks_of(const char *target, const char *steps) {
    const char *schedule = test_write("steps.txt", test_format("seed 1\n%s", steps));
    struct test_outcome plain = TEST_OUTCOME(target, schedule);
    struct test_outcome covered = TEST_OUTCOME(target, schedule, "--guide", "code");
    cr_expect_str_eq(covered.trace_hash, plain.trace_hash);
    cr_expect_str_eq(covered.signature, plain.signature);
    cr_expect_str_eq(covered.message, plain.message);
    cr_expect_eq(test_json_integer(plain.json, "blocks"), 0);
    return test_json_integer(covered.json, "blocks");
}

Test(code_blocks, a_handler_that_only_one_fault_runs_is_seen_in_any_build) {
    static const char *const builds[] = {"plain", "stripped", "static"};
    for (size_t i = 0; i < FL_COUNT(builds); i++) {
        const char *target = toy(builds[i], "commit", "");
        int64_t killed = blocks_of(target, "1s kill n1\n");
        cr_expect(killed > 0 && killed < 200, "%s has %ld", builds[i], killed);
        cr_expect_eq(blocks_of(target, "1s stop n1\n"), killed + 2, "%s", builds[i]);
    }
}

Test(code_blocks, the_target_chooses_files_and_functions) {
    const char *stop = "1s stop n1\n";
    int64_t all = blocks_of(toy("plain", "commit", ""), stop);
    cr_expect_lt(blocks_of(toy("plain", "commit", "coverage: {exclude: 'libtoy*'}"), stop), all);
    cr_expect_eq(blocks_of(toy("plain", "commit", "coverage: {exclude: '*:on_stop'}"), stop),
                 all - 2);
    cr_expect_gt(blocks_of(toy("plain", "commit", "coverage: {include: 'libc.so*'}"), stop),
                 all + 50);
    const char *wrong = toy("plain", "commit", "coverage: {exclude: [lib/toy]}");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", wrong), 2).err,
                  "target.yaml:7: coverage.exclude");
}

Test(code_blocks, crashes_and_breakpoints_of_others_stay_as_they_are) {
    cr_expect_gt(blocks_of("libraft", TEST_ROLLBACK), 0);
    TEST_CONTAINS(TEST_FAULTLINE("run", toy("plain", "trap", ""), "--guide", "code").err,
                  "died of SIGTRAP");
    const char *watched = "events: {functions: {apply: {symbol: toy_apply}, on_stop: {}}}";
    int64_t alone = blocks_of(toy("plain", "commit", ""), "1s stop n1\n");
    cr_expect_eq(blocks_of(toy("plain", "commit", watched), "1s stop n1\n"), alone);
    cr_expect_gt(blocks_of(toy("plain", "count", ""), "1s stop n1\n2s restart\n"), 0);
}

Test(code_blocks, beside_a_baseline_they_are_only_counted) {
    const char *target = toy("stripped", "commit", "");
    struct test_outcome guided = TEST_OUTCOME(target, "--guide", "code");
    struct test_outcome counted = TEST_OUTCOME(target, "--guide", "jepsen,code");
    int64_t blocks = test_json_integer(guided.json, "blocks");
    cr_expect_eq(guided.features, blocks + 1, "one more for the assertion");
    cr_expect_eq(test_json_integer(counted.json, "blocks"), blocks);
    cr_expect_eq(counted.features, 0);
}

/* A campaign of one seed, of which `status --unreached` gives the text. */
static const char *unreached_after(const char *folder, const char *seed) {
    const char *seeds = test_format("%s-in", folder);
    test_encode(test_format("%s/a", seeds), seed);
    TEST_STATUS(
        test_run((struct test_command){
            .argv = TEST_LIST("afl-fuzz", "-i", test_path(seeds), "-o", test_path(folder), "-E",
                              "1", TEST_SHIM(toy("plain", "commit", "")), "--guide", "code"),
            .env = TEST_LIST(TEST_AFL_SETTINGS)}),
        0);
    return TEST_STATUS(TEST_FAULTLINE("status", "--unreached", test_path(folder)), 0).out;
}

Test(code_blocks, status_lists_a_handler_until_a_run_has_reached_it) {
    const char *killed = unreached_after("killed", "1s kill n1\n");
    TEST_CONTAINS(TEST_CONTAINS(killed, "libtoy.so.1"), "Functions never reached");
    const char *line = strstr(TEST_CONTAINS(killed, " on_stop "), " on_stop ");
    cr_expect(strstr(line, "3 blocks\n") < strchr(line, '\n'), "%s", killed);
    cr_expect_null(strstr(killed, " toy_apply  "), "%s", killed);
    cr_expect_null(strstr(killed, "faultline_"), "%s", killed);
    TEST_CONTAINS(unreached_after("stopped", "1s stop n1\n"), "1 of 3 blocks not reached");
}

Test(code_blocks, a_hit_says_where_it_came_and_can_be_read_while_the_run_goes_on) {
    struct fl_error err = {0};
    struct fl_schedule schedule = {0};
    const char *steps = "seed 1\n2s stop n2\n";
    struct fl_target *target = fl_target_load(toy("stripped", "commit", ""), NULL, 0, &err);
    struct fl_block_cache *cache = fl_block_cache_create(&err);
    cr_assert(target && cache, "%s", err.message);
    cr_assert_eq(fl_schedule_parse(steps, strlen(steps), &schedule, &err), 0, "%s", err.message);
    int booted = -1;
    struct fl_session *session = fl_boot(target, NULL, NULL, cache, &booted, &err);
    cr_assert(session && booted == 0, "%s", err.message);
    fl_session_follow(session, &(struct fl_run_settings){0});
    const struct fl_hits *hits = fl_blocks_hits(session->blocks);
    cr_expect_eq(hits->count, 0);

    cr_assert(fl_session_play_prefix(session, &(struct fl_schedule){0}, 1000000));
    size_t early = hits->count, events = 0;
    fl_timeline_events(session->record.timeline, &events);
    cr_assert(fl_session_play_prefix(session, &schedule, 3000000));
    cr_assert(early > 0 && hits->count == early + 2, "%zu, then %zu", early, hits->count);
    const struct fl_hit *handler = &hits->items[early];
    cr_expect_eq((handler->time - session->record.origin) / FL_MS, 2000);
    cr_expect_eq(handler->machine, 1);
    cr_expect(hits->items[early - 1].events <= events && handler->events > events);
    fl_session_destroy(session);
    fl_block_cache_destroy(cache);
    fl_target_free(target);
    fl_schedule_free(&schedule);
}

/* Later runs share a prefix with earlier ones, which have taken other breakpoints out since. */
Test(branches, a_map_of_blocks_is_that_of_the_schedule_alone) {
    static const char *const endings[] = {"kill leader", "isolate leader", "power-loss n2",
                                          "admin remove follower"};
    enum { RUNS = 3 * FL_COUNT(endings) };
    for (size_t i = 0; i < RUNS; i++)
        test_write(test_format("in/%02zu", i),
                   test_format("set duration=1s\n100ms kill n1\n300ms restart\n"
                               "800ms seed %zu\n800ms %s\n",
                               i, endings[i % FL_COUNT(endings)]));
    struct test_result served = test_run((struct test_command){
        .argv = TEST_LIST("afl-showmap", "-i", test_path("in"), "-o", test_path("maps"),
                          TEST_SHIM("raftkv"), "--guide", "code", "--json"),
        .env = TEST_LIST("AFL_DEBUG_CHILD=1", "FAULTLINE_CHECKPOINT_MIB=64"),
        .cwd = test_path(".")});
    if (!strstr(served.out, "\"own_ms\""))
        cr_skip_test("this host allows only ptrace, which has no checkpoints");
    TEST_CONTAINS(served.out, "\"checkpoint_ms\":800");
    const char *previous = "";
    for (size_t i = RUNS - FL_COUNT(endings); i < RUNS; i++) {
        test_run((struct test_command){
            .argv = TEST_LIST("afl-showmap", "-o", test_path("alone"), "-t", "60000", "--",
                              test_built("faultline"), "run", "raftkv",
                              test_path(test_format("in/%02zu", i)), "--guide", "code"),
            .env = TEST_LIST(i % 2 ? "FAULTLINE_TRANSPORT=ptrace" : NULL)});
        const char *alone = test_read(test_path("alone"), NULL);
        cr_expect_str_eq(test_read(test_path(test_format("maps/%02zu", i)), NULL), alone);
        cr_expect_str_neq(alone, previous);
        previous = alone;
    }
}

/* Debian's etcd is stripped. */
Test(large_code_blocks, go_has_them_too) {
    cr_expect_gt(blocks_of("etcd", "set duration=2s\n500ms kill leader\n1s restart\n"), 1000);
}
