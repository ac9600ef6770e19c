/* The kept findings, which docs/findings.md lists. `make test-findings` replays them. */
#include "proto/schedule.h"
#include "sim/sim.h"
#include "test/support/faultline.h"

#include <criterion/criterion.h>
#include <string.h>

static bool is_planted(const char *path) {
    static const char *const ours[] = {"/raftkv/", "/backupkv/", "/shardkv/", "/racekv/",
                                       "/microbench/"};
    for (size_t i = 0; i < FL_COUNT(ours); i++) {
        if (strstr(path, ours[i]))
            return true;
    }
    return false;
}

static void expect_listed(const char *pattern) {
    struct test_paths kept = test_glob(pattern);
    const char *manual = test_read("docs/findings.md", NULL);
    cr_assert_gt(kept.count, 0);
    for (size_t i = 0; i < kept.count; i++) {
        const char *path = kept.items[i];
        if (is_planted(path))
            continue;
        struct fl_schedule schedule = {0};
        struct fl_error err = {0};
        cr_assert_eq(fl_schedule_load(path, &schedule, &err), 0, "%s", err.message);
        cr_expect_not_null(schedule.signature, "%s has no signature", path);
        cr_expect_null(strstr(test_read(path, NULL), "=/"), "%s has a path of one machine", path);
        cr_expect(strstr(manual, path), "docs/findings.md has no link to %s", path);
        fl_schedule_free(&schedule);
    }
}

Test(findings, of_every_build_are_readable_and_in_the_manual) {
    expect_listed("targets/*/findings/*.txt");
    expect_listed("targets/*/findings/*/*.txt");
}

/* A signature alone can stand for several bugs. */
Test(findings, show_their_own_symptoms) {
    static const char *const rows[][3] = {
        {"libraft", "configuration-rollback", "roll back membership"},
        {"libraft", "removed-leader-will-not-vote", "no write succeeded"},
        {"redis", "failover-loses-writes", "acknowledged elements are lost"},
        {"pysyncobj", "term-not-saved", "assert idx > self.__raftLastApplied"},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++) {
        const char *path = test_format("targets/%s/findings/%s.txt", rows[i][0], rows[i][1]);
        TEST_CONTAINS(TEST_OUTCOME(rows[i][0], path).message, rows[i][2]);
    }
}

/* ---- test/findings/replay.py, on a target of the test's own ---- */

#define REPLAY(...)                                                                        \
    TEST_RUN("python3", "test/findings/replay.py", "--build", test_built(""), "--targets", \
             test_path("targets"), __VA_ARGS__)
#define ALL "--only=*"

static const char *shelve(const char *name, const char *text) {
    test_write("targets/tiny/target.yaml",
               "version: 1\nparameters: {code: 7, word: a}\n"
               "nodes: {n: {command: [sh, -c, 'echo 1${word}; sleep 2; exit ${code}']}}\n");
    return test_write(test_format("targets/tiny/findings/%s", name), text);
}

Test(findings, one_that_no_longer_comes_fails_the_replay_and_is_not_stamped) {
    shelve("good.txt", "signature exit:7\n");
    TEST_CONTAINS(TEST_STATUS(REPLAY(ALL), 0).out, "1 reproduced, 0 failed");
    const char *lost = shelve("lost.txt", "signature exit:8\n");
    TEST_CONTAINS(TEST_STATUS(REPLAY(ALL), 1).out, "kept for exit:8, and gives exit:7");
    TEST_STATUS(REPLAY("--stamp"), 1);
    cr_expect_str_eq(test_read(lost, NULL), "signature exit:8\n");
    shelve("lost.txt", "signature exit:7\nset absent=1\n");
    TEST_CONTAINS(TEST_STATUS(REPLAY(ALL), 1).out, "unknown parameter");
}

Test(findings, those_of_another_build_are_skipped_until_it_is_given) {
    shelve("good.txt", "signature exit:7\n");
    shelve("2.0/README", "These need `code`.\n");
    shelve("2.0/new.txt", "signature exit:9\n");
    TEST_CONTAINS(TEST_STATUS(REPLAY(ALL), 0).out, "new.txt: These need `code`.");
    TEST_CONTAINS(TEST_STATUS(REPLAY("tiny/2.0:code=9"), 0).out,
                  "2 reproduced, 0 failed, 0 skipped");
    TEST_CONTAINS(TEST_STATUS(REPLAY("tiny/2.1:code=9"), 2).err, "one of tiny, tiny/2.0");
    TEST_CONTAINS(TEST_STATUS(REPLAY("--only", "tiny/2.0"), 1).err, "nothing was replayed");
}

Test(findings, a_stamped_trace_that_differs_is_reported_and_does_not_fail) {
    const char *kept = shelve("good.txt", "# Why.\nsignature exit:7\nrevision 1\n500ms pause n1\n");
    TEST_STATUS(REPLAY("--stamp"), 0);
    const char *text = test_read(kept, NULL);
    TEST_CONTAINS(text, test_format("\nrevision %d\norigin trace=%s\n", FL_SIM_REVISION,
                                    TEST_OUTCOME(test_path("targets/tiny"), kept).trace_hash));
    TEST_CONTAINS(TEST_CONTAINS(text, "# Why.\nsignature "), "\n500ms pause n1\n");
    cr_expect_null(strstr(TEST_STATUS(REPLAY("--stamp"), 0).out, "Since"));
    cr_expect_str_eq(test_read(kept, NULL), text);
    TEST_CONTAINS(TEST_STATUS(REPLAY("tiny:word=b"), 0).out, "the trace has changed");
}

Test(findings, other_offsets_are_allowed_only_in_a_rebuilt_library) {
    const char *original = "targets/libraft/findings/configuration-rollback.txt";
    const char *kept = test_write("targets/libraft/findings/kept.txt", test_read(original, NULL));
    test_write("targets/libraft/target.yaml", test_read("targets/libraft/target.yaml", NULL));
    TEST_STATUS(REPLAY("--stamp"), 0);
    TEST_STATUS(TEST_RUN("sed", "-i", "/^signature/s/+0x/&f/", kept), 0);
    TEST_STATUS(REPLAY(ALL), 1);
    TEST_STATUS(TEST_RUN("sed", "-i", "/^origin .*libraft/s/=/=f/", kept), 0);
    TEST_CONTAINS(TEST_STATUS(REPLAY(ALL), 0).out, "has changed");
}
