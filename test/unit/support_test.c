#include "test/support/command.h"

#include <criterion/criterion.h>
#include <signal.h>

Test(support, a_command_gets_its_input_folder_and_environment) {
    test_write("folder/file", "from a file\n");
    struct test_result result = test_run((struct test_command){
        .argv = TEST_LIST("sh", "-c", "cat - file; echo $WORD >&2; exit 3"),
        .env = TEST_LIST("WORD=hello"),
        .cwd = test_path("folder"),
        .input = "from input\n",
        .unprivileged = true,
    });
    cr_expect_eq(result.status, 3);
    cr_expect_str_eq(result.out, "from input\nfrom a file\n");
    cr_expect_str_eq(result.err, "hello\n");
}

Test(support, death_by_a_signal_is_not_success) {
    struct test_result result = TEST_RUN("sh", "-c", "kill -TERM $$");
    cr_expect_eq(result.signal, SIGTERM);
    cr_expect_neq(result.status, 0);
}
