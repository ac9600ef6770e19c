#include "test/support/faultline.h"

#include <criterion/criterion.h>

static const char *init(const char *template) {
    const char *folder = test_path(test_format("my %s", template));
    TEST_STATUS(TEST_FAULTLINE("init", folder, "--template", template), 0);
    return folder;
}

Test(init, every_template_works_as_written) {
    for (const char *const *name = TEST_LIST("line", "RESP", "http", "client"); *name; name++) {
        const char *folder = init(*name);
        struct test_outcome quiet = TEST_OUTCOME(folder);
        cr_expect_str_eq(quiet.verdict, "pass", "%s: %s", *name, quiet.message);
        cr_expect_geq(quiet.ops_ok, 90, "%s", *name);
        cr_expect_eq(test_json_integer(quiet.json, "ops_unknown"), 0, "%s", *name);
        cr_expect_eq(test_json_integer(quiet.json, "ops_failed"), 0, "%s", *name);
        struct test_outcome faulty = TEST_OUTCOME(folder, test_format("%s/faults.txt", folder));
        cr_expect_str_eq(faulty.verdict, "pass", "%s: %s", *name, faulty.message);
        cr_expect_eq(faulty.faults_applied, 6, "%s", *name);
    }
}

Test(init, a_template_notices_lost_data) {
    const char *folder = init("line");
    TEST_STATUS(
        TEST_RUN("sed", "-i", "s/allow: .*/allow: [wipe]/", test_format("%s/target.yaml", folder)),
        0);
    TEST_CONTAINS(
        TEST_OUTCOME(folder, test_write("wipe.txt", "set run.requests=0s-3s\n3s wipe n1\n"))
            .signature,
        "history:");
}

Test(init, replaces_no_file) {
    const char *mine = test_write("folder/faults.txt", "mine");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("init", test_path("folder")), 2).err, "exists");
    cr_expect_str_eq(test_read(mine, NULL), "mine");
    cr_expect_not(test_exists(test_path("folder/target.yaml")));
}

Test(init, suggests_the_template_that_was_meant) {
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("init", test_path("new"), "-t", "htpp"), 2).err,
                  "did you mean 'http'?");
    cr_expect_not(test_exists(test_path("new")));
}

/* What doctor says of the line template, once a sed script has changed it. */
static const char *doctor_after(const char *script, int status) {
    const char *folder = init("line");
    TEST_STATUS(TEST_RUN("sed", "-i", script, test_format("%s/target.yaml", folder)), 0);
    return TEST_STATUS(TEST_FAULTLINE("doctor", folder, "-n", "1"), status).out;
}

Test(doctor, names_the_faults_that_change_nothing) {
    const char *out = doctor_after("s/allow: .*/allow: [isolate, kill, disk-slow, udp-loss]/", 0);
    TEST_CONTAINS(out, "warning  faults that changed nothing: udp-loss\n   hint: ");
}

Test(doctor, shows_the_reply_to_an_operation_that_never_succeeds) {
    const char *out = doctor_after("s/(none|value /(nil|val /", 1);
    TEST_CONTAINS(out, "The `ok` pattern: ^(nil|val (?<value>");
    TEST_CONTAINS(out, "A real reply:     value ");
}

Test(init, a_no_break_space_in_the_target_is_named) {
    const char *file = test_format("%s/target.yaml", init("line"));
    TEST_STATUS(TEST_RUN("sed", "-i", "s/{binary} /{binary}\u00a0/", file), 0);
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", file), 2).err, "it has no-break spaces");
    TEST_STATUS(TEST_RUN("sed", "-i", "s/^version: /version:\u00a0/", file), 0);
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", file), 2).err, "line 4 has a no-break space");
}
