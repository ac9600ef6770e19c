/* The numeric assertions of faultline.h, in test/oracles/numeric.c. */
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

static struct test_outcome run(const char *arguments) {
    if (!test_exists(test_path("numeric")))
        TEST_STATUS(TEST_RUN("cp", test_built("test/numeric-node"), test_path("numeric")), 0);
    const char *script =
        test_format("sleep 1; [ $NODE = 2 ] || ${0%%/*}/numeric %s || exit", arguments);
    return TEST_OUTCOME(test_script_target(script, ""));
}

Test(numeric_assertions, closer_runs_have_more_features_and_a_violation_is_a_finding) {
    struct test_outcome far = TEST_PASS(run("count 998976")); /* 1024 short. */
    TEST_CONTAINS(far.message, "the assertions held (3 reached)");
    cr_expect_eq(TEST_PASS(run("count 999487")).features, far.features);
    cr_expect_eq(TEST_PASS(run("count 999488")).features, far.features + 1);
    cr_expect_eq(TEST_PASS(run("count 999993")).features, far.features + 8);

    struct test_outcome over = TEST_FINDING(run("count 1000001"), "always:the count fits");
    TEST_CONTAINS(over.message, "in main at test/oracles/numeric.c:");
    TEST_CONTAINS(over.message, "details: {\"left\": 1000001, \"right\": 1000000}");
    cr_expect_lt(test_json_integer(over.json, "syscalls"), 2000, "it reports too often");
}

Test(numeric_assertions, each_form_has_its_comparison_and_its_direction) {
    static const struct {
        const char *form;
        int side;    /* Of `right`, on which `left` still has some way to go. */
        bool at_tie; /* Equal numbers break an "always" or meet a "sometimes". */
    } cases[] = {{"always-lt", -1, true},     {"always-le", -1, false},   {"always-gt", 1, true},
                 {"always-ge", 1, false},     {"sometimes-lt", 1, false}, {"sometimes-le", 1, true},
                 {"sometimes-gt", -1, false}, {"sometimes-ge", -1, true}};
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        const char *form = cases[i].form;
        int64_t far = TEST_PASS(run(test_format("%s %d 0", form, 3 * cases[i].side))).features;
        int64_t near = TEST_PASS(run(test_format("%s %d 0", form, 2 * cases[i].side))).features;
        cr_expect_eq(near, far + 1, "%s", form);
        struct test_outcome tie = run(test_format("%s 0 0", form));
        const char *met = test_format("%s\",\"wanted\":true,\"reached\":true", form);
        bool decided = form[0] == 'a' ? strcmp(tie.signature, test_format("always:%s", form)) == 0
                                      : strstr(test_outcome_key(tie, "assertions"), met) != NULL;
        cr_expect_eq(decided, cases[i].at_tie, "%s: %s", form, tie.message);
    }
}

Test(numeric_assertions, a_finding_shows_floats) {
    static const char *const cases[][2] = {
        {"always-lt 0.25 -1e22", "{\"left\": 0.25, \"right\": -1e22}"},
        {"always-lt nan -inf", "{\"left\": \"NaN\", \"right\": \"-Infinity\"}"},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++)
        TEST_CONTAINS(TEST_FINDING(run(cases[i][0]), "always:always-lt").message, cases[i][1]);
}

Test(numeric_assertions, they_compile_cleanly_and_do_nothing_outside) {
    static const struct {
        const char *compiler, *language, *mode;
        int status; /* 1 if the operands were not evaluated. */
    } cases[] = {{"cc", "c", "-std=c89", 0},
                 {"clang", "c++", "-std=c++11", 0},
                 {"cc", "c", "-DFAULTLINE_DISABLE", 1}};
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        TEST_STATUS(TEST_RUN(cases[i].compiler, "-x", cases[i].language, cases[i].mode, "-Wall",
                             "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror",
                             "-Iforkserver_shim", "test/oracles/numeric.c", "-o",
                             test_path("main")),
                    0);
        struct test_result result =
            TEST_STATUS(TEST_RUN(test_path("main"), "always-lt", "2", "1"), cases[i].status);
        cr_expect_str_empty(result.out);
        cr_expect_str_empty(result.err);
    }
}

Test(numeric_assertions, operands_that_would_be_cut_are_refused) {
    const char *source =
        test_write("main.c", "#include \"sdk/faultline.h\"\n"
                             "void f(__int128 n) { FAULTLINE_ALWAYS_LT(1, n, \"a\"); }\n");
    TEST_CONTAINS(TEST_STATUS(TEST_RUN("cc", "-fsyntax-only", "-Iforkserver_shim", source), 1).err,
                  "at_most_64_bits");
}
