#include "test/unit/tla_fixture.h"

#include <criterion/criterion.h>

/* x goes round 0, 1, 2, 3. Half counts in twos, and so stutters on every other step. */
#define RING                                                                 \
    "VARIABLE x  Next == x' = (x + 1) % 4  Spec == x = 0 /\\ [][Next]_x\n"   \
    "---- MODULE Clock ----\n"                                               \
    "CONSTANT n  VARIABLE t  Tick == t' = (t + 1) % n\n"                     \
    "Safe == t = 0 /\\ [][Tick]_t  Fair == Safe /\\ WF_t(Tick)\n"            \
    "====\n"                                                                 \
    "Half == INSTANCE Clock WITH n <- 2, t <- x \\div 2\n"                   \
    "Late == INSTANCE Clock WITH n <- 4, t <- (x + 1) % 4\n"                 \
    "Of(size) == INSTANCE Clock WITH n <- size, t <- x\n"                    \
    "Always(P) == []P  Both(F, G) == F /\\ G  Each(F(_)) == F(2) /\\ F(7)\n" \
    "Rise == [x' > x]_x\n"                                                   \
    "RECURSIVE Skips(_)  Skips(k) == IF k > 5 THEN TRUE ELSE [](x # k) /\\ Skips(k + 1)\n"

static struct test_exploration check(const char *formula) {
    return test_explore(test_format("%sClaim == %s", RING, formula),
                        "SPECIFICATION Spec PROPERTY Claim");
}

Test(tla_property, true_safety_properties_pass) {
    static const char *const formulas[] = {
        "x = 0",
        "ENABLED Next",
        "[](x < 4) /\\ x = 0 /\\ [][x' # x]_x",
        "[][FALSE]_(x \\div 4)",
        "[](ENABLED <<Next>>_x)",
        "Spec",
        "Half!Safe",
        "Of(4)!Safe",
        "\\A i \\in 0..2, j \\in {1} : [][x = i => x' = i + j]_x",
        "\\A i \\in {} : [](x = i)",
        "Skips(4)",
        "1 > 2 => <>(x = 9)",
    };
    for (size_t i = 0; i < FL_COUNT(formulas); i++) {
        struct test_exploration result = check(formulas[i]);
        cr_expect(result.verdict == FL_TLA_PASS && result.distinct == 4, "%s: %s", formulas[i],
                  result.message);
    }
}

#define TO_0 "initial state: 0"
#define TO_2 TO_0 "; Next: 1; Next: 2"
#define TO_3 TO_2 "; Next: 3"
#define ROUND TO_3 "; Next: 0"

Test(tla_property, a_false_one_has_a_shortest_counterexample) {
    static const struct {
        const char *formula, *trace, *message;
    } rows[] = {
        {"x = 1", TO_0, "false in an initial state"},
        {"[](x < 2)", TO_2, ": (x < 2)"},
        {"[][x' > x]_x", ROUND, ": x' > x"},
        {"[]Rise", ROUND, "false on the last step"},
        {"x = 0 /\\ [](x < 9) /\\ [](x >= 0 /\\ x # 3)", TO_3, ": x # 3"},
        {"<>(x = 1) /\\ [](x < 2)", TO_2, "x < 2"},
        {"\\A i \\in {3, 8} : [](\\A j \\in {0} : x # i + j)", TO_3, "has bound 3, 0"},
        {"\\A <<i, j>> \\in {<<1, 1>>} : WF_x(Next) /\\ [][x = i => x' = j]_x", TO_2, "<<1, 1>>"},
        {"LET low == [](x < 2) IN x = 0 /\\ low", TO_2, "x < 2"},
        {"Always(x < 3)", TO_3, "x < 3"},
        {"Both(x = 0, Both(TRUE, [](x < 2)))", TO_2, "x < 2"},
        {"Each(LAMBDA k : [](x # k))", TO_2, "x # k"},
        {"Skips(3)", TO_3, "x # k"},
        {"2 > 1 => [][](x < 2)", TO_2, "x < 2"},
        {"Late!Safe", TO_0, "t = 0"},
        {"Of(3)!Fair", TO_3, "t' = (t + 1) % n"},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++) {
        struct test_exploration result = check(rows[i].formula);
        cr_expect_str_eq(result.signature, "model:property:Claim", "%s: %s", rows[i].formula,
                         result.message);
        cr_expect_str_eq(result.trace, rows[i].trace, "%s: %s", rows[i].formula, result.trace);
        TEST_CONTAINS(result.message, rows[i].message);
    }
}

Test(tla_property, any_other_conjunct_is_named_once_and_is_no_pass) {
    static const char *const rows[][2] = {
        {"[](x < 4) /\\ <>(x = 3)", ": <>(x = 3)"},
        {"[]<>(x = 3)", ": []<>(x = 3)"},
        {"Half!Fair", ": WF_t(Tick)"},
        {"\\A i \\in 0..3 : x = i ~> x # i", ": x = i ~> x # i"},
        {"[](x = 1 => [](x > 0))", ": [](x = 1 => [](x > 0))"},
        {"x = 0 => [](x = 0)", ": x = 0 => [](x = 0)"},
        {"[](x = 0) \\/ [](x = 1)", ": [](x = 0) \\/"},
        {"[](x = 0) <=> TRUE", ": [](x = 0) <=> TRUE"},
        {"~Always(x = 0)", ": ~Always"},
        {"\\E i \\in {9} : [](x = i)", ": \\E i"},
        {"\\A i \\in {x} : [](x = i)", ": \\A i"},
        {"\\A i \\in Nat : [](x # i)", ": \\A i"},
        {"\\EE y : [](x = y)", ": \\EE y"},
        {"x = 3 => x' = 9", "Claim"},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++) {
        cr_expect_eq(check(rows[i][0]).verdict, FL_TLA_INCONCLUSIVE, "%s", rows[i][0]);
        struct fl_tla_model *model =
            test_model(test_format("%sClaim == %s", RING, rows[i][0]),
                       "SPECIFICATION Spec PROPERTY Claim", (struct fl_tla_limits){0});
        cr_assert(fl_tla_unchecked(model, 0), "%s", rows[i][0]);
        TEST_CONTAINS(fl_tla_unchecked(model, 0), rows[i][1]);
        cr_expect_null(fl_tla_unchecked(model, 1), "%s", rows[i][0]);
        fl_tla_free(model);
    }
}

Test(tla_property, a_step_beyond_the_constraints_is_checked) {
    const char *units = RING "Low == x < 3  Short == x' < 3  Claim == [][x' # 3]_x";
    cr_expect_str_eq(test_explore(units, "SPECIFICATION Spec CONSTRAINT Low PROPERTY Claim").trace,
                     TO_3);
    cr_expect_str_eq(
        test_explore(units, "SPECIFICATION Spec ACTION_CONSTRAINT Short PROPERTY Claim").trace,
        TO_3);
}

Test(tla_property, a_state_that_a_view_or_a_symmetry_merges_is_still_checked) {
    const char *units = RING "Parity == x % 2  Low == x < 2  Claim == []Low";
    cr_expect_str_eq(test_explore(units, "SPECIFICATION Spec VIEW Parity PROPERTY Claim").trace,
                     TO_2);
    cr_expect_str_eq(test_explore(units, "SPECIFICATION Spec VIEW Parity INVARIANT Low").trace,
                     TO_2);
    units = "CONSTANTS a, b  VARIABLE x  Swap == Permutations({a, b})\n"
            "Spec == x \\in {a, b} /\\ [][x' \\in {a, b}]_x  First == x = a  Still == [][FALSE]_x";
    const char *config = "SPECIFICATION Spec CONSTANTS a = a b = b SYMMETRY Swap PROPERTY";
    cr_expect_str_eq(test_explore(units, test_format("%s First", config)).trace,
                     "initial state: b");
    cr_expect_str_eq(test_explore(units, test_format("%s Still", config)).trace,
                     "initial state: a; Spec: b");
}
