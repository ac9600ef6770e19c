/* A schedule gives the same run in any process. `make bench-replay` tries many more. */
#include "test/support/afl.h"

#include <criterion/criterion.h>
#include <signal.h>

enum { SCHEDULES = 15 };

/* Any user can reach this copy, wherever the checkout is. */
static const char *copy_of_build(void) {
    TEST_STATUS(TEST_RUN("mkdir", "-p", test_path("copy/targets")), 0);
    TEST_STATUS(TEST_RUN("cp", "-r", test_built("faultline"), test_built("bin"), test_path("copy")),
                0);
    TEST_STATUS(TEST_RUN("cp", "-r", "targets/libraft", test_path("copy/targets")), 0);
    TEST_STATUS(TEST_RUN("chmod", "-R", "a+rX", test_path("")), 0);
    return test_path("copy/faultline");
}

Test(replay, random_schedules_repeat_under_load_and_for_an_unprivileged_user_elsewhere) {
    test_seeds("in", SCHEDULES);
    struct test_paths schedules = test_glob(test_path("in/*"));
    cr_assert_eq(schedules.count, SCHEDULES);
    const char *copy = copy_of_build();
    const char *previous = "";
    for (size_t i = 0; i < schedules.count; i++) {
        const char *schedule = schedules.items[i];
        const char *hash = TEST_OUTCOME("libraft", schedule).trace_hash;
        cr_expect_str_neq(hash, previous, "different schedules must give different traces");
        previous = hash;

        struct test_process load =
            test_start((struct test_command){.argv = TEST_LIST("sh", "-c", "while :; do :; done")});
        const char *under_load = TEST_OUTCOME("libraft", schedule).trace_hash;
        kill(load.pid, SIGKILL);
        test_finish(load);
        cr_expect_str_eq(under_load, hash, "%s under load", schedule);

        struct test_result unprivileged = test_run(
            (struct test_command){.argv = TEST_LIST(copy, "run", "--json", "libraft", schedule),
                                  .env = TEST_LIST("TZ=Asia/Tokyo", "LANG=de_DE.UTF-8"),
                                  .cwd = "/",
                                  .unprivileged = true});
        cr_expect_str_eq(test_outcome(unprivileged).trace_hash, hash, "%s as nobody", schedule);
    }
}
