#include "test/support/afl.h"

#include <criterion/criterion.h>

const char *test_seeds(const char *name, int count) {
    const char *folder = test_path(name);
    TEST_STATUS(TEST_FAULTLINE("seeds", "libraft", "-o", folder, "-n", test_format("%d", count),
                               "--seed", "1"),
                0);
    return folder;
}

const char *test_encode(const char *name, const char *text) {
    const char *path = test_write(name, "");
    TEST_STATUS(TEST_FAULTLINE("encode", test_write("encode.txt", text), "-o", path), 0);
    return path;
}

const char *test_libraft_with(const char *sed_script) {
    const char *folder = test_path("changed target");
    TEST_STATUS(TEST_RUN("cp", "-rT", "targets/libraft", folder), 0);
    const char *changed =
        TEST_STATUS(TEST_RUN("sed", sed_script, "targets/libraft/target.yaml"), 0).out;
    cr_assert_str_neq(changed, test_read("targets/libraft/target.yaml", NULL), "%s", sed_script);
    test_write("changed target/target.yaml", changed);
    return folder;
}

const json_t *test_campaign(const char *folder) {
    return test_json(TEST_STATUS(TEST_FAULTLINE("status", "--json", folder), 0).out);
}
