/* The kept findings, which docs/findings.md lists. Those of Debian's packages are replayed. */
#include "proto/schedule.h"
#include "test/support/faultline.h"

#include <criterion/criterion.h>
#include <string.h>

/* An offset into a library holds for one build of it. */
static const char *before_offsets(const char *signature) {
    const char *offset = strstr(signature, "+0x");
    return offset ? test_format("%.*s", (int)(offset - signature), signature) : signature;
}

static void expect_replays(const char *target) {
    struct test_paths kept = test_glob(test_format("targets/%s/findings/*.txt", target));
    cr_assert_gt(kept.count, 0);
    for (size_t i = 0; i < kept.count; i++) {
        const char *path = kept.items[i];
        struct fl_schedule schedule = {0};
        struct fl_error err = {0};
        cr_assert_eq(fl_schedule_load(path, &schedule, &err), 0, "%s", err.message);
        cr_assert_not_null(schedule.signature, "%s has no signature", path);
        struct test_outcome outcome = TEST_OUTCOME(test_format("targets/%s", target), path);
        cr_expect_str_eq(before_offsets(outcome.signature), before_offsets(schedule.signature),
                         "%s: %s", path, outcome.message);
        fl_schedule_free(&schedule);
    }
}

Test(findings, of_libraft_replay) {
    expect_replays("libraft");
}

Test(findings, of_dqlite_replay) {
    expect_replays("dqlite");
}

Test(findings, of_etcd_replay) {
    expect_replays("etcd");
}

Test(findings, of_nats_replay) {
    expect_replays("nats");
}

Test(findings, of_redis_replay) {
    expect_replays("redis");
}

Test(findings, of_pysyncobj_replay) {
    expect_replays("pysyncobj");
}

Test(large_findings, of_zookeeper_replay) {
    expect_replays("zookeeper");
}

static void expect_listed(const char *pattern) {
    struct test_paths kept = test_glob(pattern);
    const char *manual = test_read("docs/findings.md", NULL);
    cr_assert_gt(kept.count, 0);
    for (size_t i = 0; i < kept.count; i++) {
        const char *path = kept.items[i];
        if (strstr(path, "/raftkv/") || strstr(path, "/microbench/"))
            continue; /* Planted. */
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

/* Without their offsets, libraft's crashes all have one signature. A history's is as broad. */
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
