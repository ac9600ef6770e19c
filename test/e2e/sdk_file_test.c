/* Assertions that programs write to $ANTITHESIS_OUTPUT_DIR/sdk.jsonl themselves. */
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

#define RECORD                                                                                  \
    "{\"antithesis_assert\": {\"assert_type\": \"always\", \"message\": \"m\", \"hit\": true, " \
    "\"must_hit\": true, \"condition\": false}}"

/* In the script, `line` prints a failed assertion, and $D and $F are the folder and the file. */
static void write_script(const char *script) {
    test_write("script.sh", test_format("line() { echo '" RECORD "'; }\n"
                                        "D=$ANTITHESIS_OUTPUT_DIR F=$D/sdk.jsonl\n%s\n",
                                        script));
}

static struct test_outcome run_node(const char *script, const char *schedule) {
    write_script(test_format("sleep 2\n%s\nexec sleep 1000", script));
    return TEST_OUTCOME(test_write("target.yaml",
                                   "version: 1\nfaults: {allow: [process, disk]}\n"
                                   "nodes: {server: {command: 'sh -e ${target}/script.sh'}}\n"),
                        test_write("schedule.txt", schedule));
}

Test(sdk_file, counts_however_it_is_written) {
    static const char *const scripts[] = {
        "line >>$F",
        "line >$F",
        "mkdir -p $D; touch $F; chmod 600 $F; line | tee -a $F; sync $F",
        "if [ -d $D ] && [ -w $D ] && [ -f $F ]; then line >>$F; fi",
        "line | dd of=$F conv=nocreat,notrunc oflag=append,dsync bs=7",
        "cd $D; echo other >>other.jsonl; line >>sdk.jsonl",
        "rm $F; line >>$F",
        "line >$D/next; mv $D/next $F",
        "line >/data/next; mv /data/next $F",
        "ln -s $F /data/link; line >>/data/link",
        "fallocate -l 512M /tmp/all; line >>$F",
    };
    for (size_t i = 0; i < FL_COUNT(scripts); i++) {
        struct test_outcome outcome = run_node(scripts[i], "seed 1\n");
        cr_expect_str_eq(outcome.signature, "always:m", "%s: %s", scripts[i], outcome.message);
    }
}

Test(sdk_file, other_files_do_not_count) {
    struct test_outcome outcome =
        run_node("line | tee $D/other.jsonl /tmp/sdk.jsonl >sdk.jsonl", "seed 1\n");
    cr_expect_str_empty(outcome.signature);
}

Test(sdk_file, faults_of_the_disk_do_not_touch_it) {
    static const char *const schedules[] = {
        "1s disk-error n1\n",
        "1s disk-full n1\n",
        "1s disk-stall n1\n",
        "1s power-loss n1\n1100ms restart n1\n",
    };
    for (size_t i = 0; i < FL_COUNT(schedules); i++) {
        struct test_outcome outcome = run_node("test -f $F; line >>$F", schedules[i]);
        TEST_FINDING(outcome, "always:m");
        cr_expect_gt(outcome.faults_applied, 0, "%s", schedules[i]);
        cr_expect_lt(outcome.virtual_ms, 4000, "%s", schedules[i]);
    }
}

Test(sdk_file, counts_for_a_client) {
    write_script("line >>$F");
    const char *target =
        test_write("target.yaml", "version: 1\nnodes: {server: {command: sleep 1000}}\n"
                                  "workload: {kind: register, mix: {read: 1}, ready_nodes: none}\n"
                                  "client: {command: 'sh ${target}/script.sh'}\n");
    TEST_FINDING(TEST_OUTCOME(target), "always:m");
}

Test(sdk_file, counts_in_an_image) {
    write_script("line >>$F; read -r never");
    TEST_STATUS(TEST_RUN("mkdir", test_path("image")), 0);
    TEST_STATUS(TEST_RUN("cp", "-L", "--parents", "/bin/sh", "/lib64/ld-linux-x86-64.so.2",
                         "/lib/x86_64-linux-gnu/libc.so.6", test_path("image")),
                0);
    const char *target = test_write(
        "target.yaml",
        "version: 1\nnodes: {server: {image: image, command: '/bin/sh ${target}/script.sh'}}\n");
    TEST_FINDING(TEST_OUTCOME(target), "always:m");
}
