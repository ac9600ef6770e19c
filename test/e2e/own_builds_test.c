/* The targets that run a build of the user's own. */
#include "test/support/faultline.h"
#include "test/support/scratch.h"

#include <criterion/criterion.h>

Test(own_builds, a_missing_setting_is_named_with_what_to_build) {
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", "braft"), 2).err,
                  "add --set binary=PATH: the atomic_server of your own build");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", "redisraft"), 2).err,
                  "add --set module=PATH: the redisraft.so of your own build");
    TEST_CONTAINS(
        TEST_STATUS(TEST_FAULTLINE("run", "redisraft", "--set", "module=/bin/true"), 2).err,
        "add --set binary=PATH: a redis-server of version 7.2");
}

Test(own_builds, a_schedule_may_bring_the_setting) {
    const char *target =
        test_write("target.yaml", "version: 1\n"
                                  "parameters: {script: {}}\n"
                                  "nodes: {server: {command: [sh, -c, '${script}']}}\n");
    const char *kept = test_write("kept.txt", "set \"script=sleep 3; exit 7\"\n1s pause n1\n");
    const char *shrunk = test_path("shrunk.txt");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target, kept), 1).out, "exit:7");
    TEST_STATUS(TEST_FAULTLINE("shrink", target, kept, "-o", shrunk), 0);
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target, shrunk, "--around", "1"), 1).out,
                  "exit:7");
    TEST_STATUS(TEST_FAULTLINE("report", target, shrunk, "-o", test_path("page.html")), 0);
    TEST_CONTAINS(
        TEST_STATUS(TEST_FAULTLINE("run", target, test_write("bare.txt", "1s pause n1\n")), 2).err,
        "add --set script=VALUE");
}

Test(own_builds, a_package_that_is_not_unpacked_names_its_goal) {
    struct test_command command = {
        .argv = TEST_LIST(test_built("faultline"), "run", "zookeeper", "--set", "java=/bin/true"),
        .env = TEST_LIST(test_format("FAULTLINE_PACKAGES=%s", test_path("")))};
    TEST_CONTAINS(TEST_STATUS(test_run(command), 2).err, "run `make target-zookeeper`");
}

Test(own_builds, an_edit_to_an_unpacked_python_package_takes_effect) {
    const char *module = test_path("lib/pysyncobj");
    TEST_STATUS(TEST_RUN("mkdir", test_path("lib")), 0);
    TEST_STATUS(TEST_RUN("cp", "-a", test_built("packages/usr/lib/python3/dist-packages/pysyncobj"),
                         module),
                0);
    cr_assert_gt(test_glob(test_format("%s/__pycache__/syncobj.*.pyc", module)).count, 0);
    test_write("lib/pysyncobj/syncobj.py", "raise SystemExit('edited')\n");
    TEST_CONTAINS(
        TEST_STATUS(TEST_FAULTLINE("run", "pysyncobj", "--set", test_format("module=%s", module)),
                    2)
            .err,
        "edited");
}

Test(own_builds, a_wrong_path_is_named) {
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", "braft", "--set", "binary=/no/such"), 2).err,
                  "parameter binary: cannot find '/no/such'");
}

/* With a program that ends at once, all of the file must have been read to get so far. */
Test(own_builds, the_rest_of_each_target_is_valid) {
    const char *binary = "binary=/bin/false";
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", "braft", "--set", binary), 2).err, "status 1");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", "redisraft", "--set", binary, "--set",
                                             "module=/bin/true", "--set", "conformance=count"),
                              2)
                      .err,
                  "status 1");
}
