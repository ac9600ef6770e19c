#include "test/unit/tla_fixture.h"

#include <criterion/criterion.h>

/* The seed for fuzzing has an assumption for each override, with the result that TLC gives. */
Test(tla_community, each_override_gives_what_tlc_does) {
    size_t size;
    const char *text = test_read("test/tla/seeds/community.txt", &size);
    struct fl_error err;
    struct fl_tla_model *model = test_tla_load(text, size, (struct fl_tla_limits){0}, &err);
    cr_assert(model, "%s", err.message);
    test_expect_model_passes(model);
}

static struct test_exploration with_module(const char *module, const char *definitions,
                                           const char *units, const char *config) {
    return test_explore(test_format("INSTANCE %s\n%s\n====\n---- MODULE %s ----\n%s", module, units,
                                    module, definitions),
                        config);
}

Test(tla_community, another_module_or_other_parameters_keep_their_text) {
    const char *fold = "FoldBag(f(_, _), a, b) == 7", *use = "ASSUME FoldBag(+, 0, <<>>) = 7";
    cr_expect_eq(with_module("MyBags", fold, use, "").verdict, FL_TLA_PASS);
    cr_expect_eq(with_module("BagsExt", fold, use, "").verdict, FL_TLA_FINDING);
    cr_expect_eq(
        with_module("BagsExt", "FoldBag(a, b, c) == 7", "ASSUME FoldBag(0, 0, 0) = 7", "").verdict,
        FL_TLA_PASS);
}

Test(tla_community, a_fold_sees_each_state_and_its_successor) {
    struct test_exploration result =
        with_module("FiniteSetsExt", "FoldSet(f(_, _), a, b) == 0",
                    "VARIABLE x  Init == x = 0  Next == x' = (x + 1) % 3\n"
                    "Sum == FoldSet(LAMBDA n, sum : sum + n * x, 0, {1, 2})\n"
                    "Right == [](Sum = 3 * x) /\\ [][Sum' = 3 * x']_x",
                    "INIT Init NEXT Next PROPERTY Right");
    cr_expect(result.verdict == FL_TLA_PASS && result.distinct == 3, "%s", result.message);
}

Test(tla_community, what_has_no_result_is_an_error) {
    static const char *const rows[][4] = {
        {"Statistics", "ChiSquare(a, b, c) == TRUE", "ChiSquare(1, 2, 3)",
         "ChiSquare is not supported"},
        {"BagsExt", "FoldBag(f(_, _), a, b) == 0", "FoldBag(+, 0, <<0>>)", "expected a bag"},
        {"BagsExt", "FoldBag(f(_, _), a, b) == 0", "FoldBag(+, 0, <<2^60>>)", "steps"},
        {"SequencesExt", "SetToSeq(a) == 0", "SetToSeq(<<>>)", ":3:17: expected a set"},
        {"SequencesExt", "SelectInSubSeq(a, b, c, f(_)) == 0",
         "SelectInSubSeq(<<1>>, 1, 2, LAMBDA n : FALSE)", "1..2 is outside"},
        {"SequencesExt", "LongestCommonPrefix(a) == 0", "LongestCommonPrefix({1})",
         "expected a sequence"},
        {"FiniteSetsExt", "kSubset(a, b) == 0", "kSubset(30, 1..60)", "steps"},
        {"Graphs", "SimplePath(a) == 0", "SimplePath([node |-> {}])", "no field 'edge'"},
        {"Combinatorics", "choose(a, b) == 0", "choose(200, 100)", "too large"},
        {"IOUtils", "atoi(a) == 0", "atoi(\"1x\")", "is not an integer"},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++) {
        struct test_exploration result =
            with_module(rows[i][0], rows[i][1], test_format("ASSUME %s", rows[i][2]), "");
        cr_expect_eq(result.verdict, FL_TLA_ERROR, "%s", rows[i][2]);
        TEST_CONTAINS(result.message, rows[i][3]);
    }
}
