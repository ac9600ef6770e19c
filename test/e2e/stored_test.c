/* What a release stored opens whole. test/stored/README.md describes the files. */
#include "test/support/afl.h"
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

#define V1 "test/stored/v1"
#define LOST "history:lost-write"

static const char *in_v1(const char *name) {
    return test_format(V1 "/%s", name);
}

Test(stored, schedules_keep_every_line_and_byte) {
    for (const char *const *name = TEST_LIST("schedule", "seed"); *name; name++) {
        const char *wire = test_format(V1 "/%s.bin", *name),
                   *text = test_format(V1 "/%s.txt", *name);
        cr_expect_str_eq(TEST_STATUS(TEST_FAULTLINE("show", wire), 0).out, test_read(text, NULL));
        TEST_STATUS(TEST_FAULTLINE("encode", text, "-o", test_path("again")), 0);
        TEST_STATUS(TEST_RUN("cmp", wire, test_path("again")), 0);
    }
}

Test(stored, a_finding_replays_on_its_target_and_passes_once_mended) {
    for (const char *const *path = TEST_LIST(in_v1("schedule.bin"), in_v1("schedule.txt")); *path;
         path++) {
        cr_expect_eq(TEST_FINDING(TEST_OUTCOME(V1, *path), LOST).faults_applied, 4);
        TEST_PASS(TEST_OUTCOME(V1, *path, "--set", "folder=/data"));
    }
    cr_expect_gt(TEST_PASS(TEST_OUTCOME(V1, in_v1("seed.bin"))).faults_applied, 0);
}

Test(stored, a_history_gets_its_verdict) {
    for (const char *const *path = TEST_LIST(in_v1("history.jsonl"), in_v1("history.edn")); *path;
         path++) {
        const json_t *result = test_json(
            TEST_STATUS(TEST_FAULTLINE("check", "--model", "register", "--json", *path), 1).out);
        cr_expect_str_eq(test_json_text(result, "signature"), LOST);
        cr_expect_eq(test_json_integer(result, "ops_ok"), 16);
    }
}

static const json_t *only(const json_t *status, const char *key) {
    cr_assert_eq(json_array_size(json_object_get(status, key)), 1, "%s", key);
    return json_array_get(json_object_get(status, key), 0);
}

Test(stored, a_campaign_opens_and_resumes) {
    const char *folder = test_path("campaign");
    TEST_STATUS(TEST_RUN("tar", "-xzf", in_v1("campaign.tar.gz"), "-C", test_path("")), 0);
    const json_t *status = test_campaign(folder);
    static const struct {
        const char *key;
        int count;
    } counts[] = {{"runs", 6},         {"passed", 2}, {"failed", 1},
                  {"inconclusive", 3}, {"states", 5}, {"corpus", 3}};
    for (size_t i = 0; i < FL_COUNT(counts); i++)
        cr_expect_eq(test_json_integer(status, counts[i].key), counts[i].count, "%s",
                     counts[i].key);
    cr_expect_eq(test_json_integer(only(status, "inconclusive_reasons"), "runs"), 3);
    cr_expect(json_is_null(json_object_get(status, "code")));
    cr_expect_eq(
        test_json_integer(json_object_get(json_object_get(status, "last_new"), "finding"), "run"),
        6);
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("status", "--unreached", folder), 2).err,
                  "recorded no blocks");
    const json_t *finding = only(status, "findings");
    cr_expect_str_eq(test_json_text(finding, "signature"), LOST);
    TEST_FINDING(TEST_OUTCOME(V1, test_json_text(finding, "schedule")), LOST);
    TEST_FINDING(TEST_OUTCOME(V1, test_json_text(finding, "shrunk")), LOST);
    TEST_STATUS(TEST_FAULTLINE("report", folder, "-o", test_path("page.html")), 0);

    TEST_STATUS(TEST_FAULTLINE("fuzz", V1, "-o", folder, "--set", "folder=/tmp", "--runs", "8",
                               "--seed", "1", "--no-shrink"),
                1);
    status = test_campaign(folder);
    cr_expect_geq(test_json_integer(status, "runs"), 14);
    cr_expect_geq(test_json_integer(status, "corpus"), 3);
    finding = json_array_get(json_object_get(status, "findings"), 0);
    cr_expect_eq(test_json_integer(finding, "first_run"), 6);
}
