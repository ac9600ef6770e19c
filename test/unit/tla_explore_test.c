#include "test/unit/tla_fixture.h"

#include <criterion/criterion.h>
#include <inttypes.h>

#define PLAIN "INIT Init NEXT Next "
#define ENDING PLAIN "CHECK_DEADLOCK FALSE "

static void expect_counts(const char *units, const char *config, uint64_t distinct,
                          uint64_t generated) {
    struct test_exploration result = test_explore(units, config);
    cr_expect(result.verdict == FL_TLA_PASS && result.distinct == distinct &&
                  result.generated == generated,
              "%s\n%s\nhas %" PRIu64 " and %" PRIu64 " states. %s", units, config, result.distinct,
              result.generated, result.message);
}

Test(tla_explore, each_branch_is_a_generated_state) {
    expect_counts("VARIABLE x  Init == x \\in 0..2  Next == x' \\in 0..2 /\\ x' # x", PLAIN, 3, 9);
    expect_counts("VARIABLE x  Init == x = 0  Next == (TRUE \\/ TRUE) /\\ x' = 0", PLAIN, 1, 3);
    expect_counts("VARIABLE x  Init == x = 0  Next == x' = 0 /\\ (TRUE \\/ TRUE)", PLAIN, 1, 2);
    expect_counts("VARIABLE x  Init == x = {}  Next == x' \\subseteq {1, 2}", PLAIN, 4, 17);
    expect_counts("VARIABLE x  Init == x = 0  Next == x' = 1 /\\ UNCHANGED x", ENDING, 1, 1);
}

Test(tla_explore, assignments_are_found_behind_names_and_conditions) {
    expect_counts("VARIABLES x, y\n"
                  "Set(v, e) == v' = e  Put(p, e) == p = e  rest == <<<<y>>>>\n"
                  "Init == x = 0 /\\ y = x\n"
                  "Next == LET step == Set(x, (x + 1) % 3) IN\n"
                  "        CASE x = 2 -> step /\\ Put(y', 1 - y)\n"
                  "          [] OTHER -> \\A i \\in {1} : (TRUE => step) /\\ UNCHANGED rest",
                  PLAIN, 6, 7);
}

Test(tla_explore, remembered_values_follow_primes_and_branches) {
    expect_counts("VARIABLES x, y\n"
                  "Grows(e) == e < e' /\\ e' > e\n"
                  "Init == LET d == 2 * x IN x \\in 0..1 /\\ y = d\n"
                  "Next == LET n == x' IN x' \\in 0..3 /\\ y' = 2 * n /\\ Grows(x + y) /\\ "
                  "Grows([i \\in {1} |-> x][1])\n"
                  "Double == y = 2 * x",
                  ENDING "INVARIANT Double", 4, 8);
    expect_counts("VARIABLE x  Init == x = 0\n"
                  "Next == LET f[i \\in {0}] == x + i IN x' \\in 0..2 /\\ f[0] + 1 = f[0]'",
                  ENDING, 3, 3);
}

Test(tla_explore, a_function_may_recur_only_under_a_prime) {
    expect_counts(
        "VARIABLE x  Init == x = 0  Grows(g) == g # <<>> /\\ g' # g\n"
        "Next == LET f[i \\in 0..1] == IF x * i = 0 THEN x ELSE f[0] IN x' = 1 /\\ Grows(f)",
        ENDING, 2, 2);
}

Test(tla_explore, enabled_has_a_next_state_of_its_own) {
    expect_counts("VARIABLE x  Init == x = 0  Up == x < 2 /\\ x' = x + 1\n"
                  "Next == Up \\/ (x' = 0 /\\ ~ENABLED Up)\n"
                  "Right == (ENABLED Up) = (x < 2) /\\ ~ENABLED <<x' = x>>_x /\\ ENABLED [FALSE]_x",
                  PLAIN "INVARIANT Right", 3, 4);
}

static const char counter[] = "VARIABLE x  Init == x = 0  Up(n) == x' = x + n\n"
                              "Next == \\E n \\in {1, 3} : Up(n)\n"
                              "Small == x < 5  Slow == x' = x + 1  Parity == x % 2\n"
                              "NotFive == /\\ x >= 0\n"
                              "           /\\ \\A bad \\in {5, 9} : x # bad";

Test(tla_explore, constraints_and_views_bound_the_states) {
    expect_counts(counter, PLAIN "CONSTRAINT Small", 5, 11);
    expect_counts(counter, PLAIN "CONSTRAINT Small ACTION_CONSTRAINT Slow", 5, 11);
    expect_counts(counter, PLAIN "VIEW Parity", 2, 5);
    cr_expect_eq(test_explore(counter, PLAIN "CONSTRAINT Small").depth, 3);
    cr_expect_eq(test_explore(counter, PLAIN "CONSTRAINT Small ACTION_CONSTRAINT Slow").depth, 5);
    cr_expect_eq(test_explore(counter, PLAIN).verdict, FL_TLA_INCONCLUSIVE);
}

Test(tla_explore, a_search_that_checked_nothing_is_no_pass) {
    const char *units = "VARIABLE x  Init == x = 0  Next == x' = x + 1  Zero == x = 0  No == FALSE";
    cr_expect_eq(test_explore(units, "").verdict, FL_TLA_INCONCLUSIVE);
    cr_expect_eq(test_explore(units, PLAIN "CONSTRAINT Zero").verdict, FL_TLA_INCONCLUSIVE);
    TEST_CONTAINS(test_explore(units, PLAIN "ACTION_CONSTRAINT No").message, "exclude every step");
    TEST_CONTAINS(test_explore(units, PLAIN "CONSTRAINT No").message, "no initial state");
    TEST_CONTAINS(test_explore(units, "PROPERTY Zero").message, "no states to check this on");
}

Test(tla_explore, a_counterexample_is_shortest_and_names_the_conjunct) {
    /* The state that breaks the invariant is beyond the constraint, and TLC checks it too. */
    struct test_exploration result =
        test_explore(counter, PLAIN "CONSTRAINT Small INVARIANT NotFive");
    cr_expect_str_eq(result.signature, "model:invariant:NotFive");
    cr_expect_str_eq(result.trace, "initial state: 0; Up(1): 1; Up(1): 2; Up(3): 5");
    TEST_CONTAINS(result.message, ":6:35: x # bad, where \\A has bound 5");
}

Test(tla_explore, deadlocks_assertions_and_assumptions_are_findings) {
    const char *stuck = "VARIABLE x  Init == x = 0  Next == x < 1 /\\ x' = x + 1";
    cr_expect_str_eq(test_explore(stuck, PLAIN).signature, "model:deadlock");
    cr_expect_str_eq(test_explore(stuck, PLAIN).trace, "initial state: 0; Next: 1");
    expect_counts(stuck, ENDING, 2, 2);
    struct test_exploration result = test_explore(
        "VARIABLE x  Init == x = 0  Next == Assert(x < 1, \"big\") /\\ x' = x + 1", PLAIN);
    cr_expect_str_eq(result.signature, "model:assertion");
    cr_expect_str_eq(result.trace, "initial state: 0; Next: 1");
    cr_expect_str_eq(test_explore("ASSUME Named == 1 > 2", "").signature, "model:assumption");
}

Test(tla_explore, symmetry_counts_orbits) {
    /* There are 4, 11 and 16 graphs: simple on 3 and 4 nodes, and directed on 3. */
    const char *graphs =
        "CONSTANT N  VARIABLE g  Init == g = {}  Swaps == Permutations(N)  Self == g\n"
        "Next == \\E a, b \\in N : a # b /\\ g' = g \\cup {{a, b}}\n"
        "Arrow == \\E a, b \\in N : a # b /\\ g' = [g EXCEPT ![a] = @ \\cup {b}]\n"
        "Empty == g = [n \\in N |-> {}]";
    for (int i = 0; i < 2; i++) {
        const char *common = i ? "SYMMETRY Swaps VIEW Self" : "SYMMETRY Swaps";
        expect_counts(graphs, test_format(PLAIN "%s CONSTANT N = {a, b, c}", common), 4, 25);
        expect_counts(graphs, test_format(PLAIN "%s CONSTANT N = {a, b, c, d}", common), 11, 133);
        expect_counts(
            graphs, test_format("INIT Empty NEXT Arrow %s CONSTANT N = {a, b, c}", common), 16, 97);
    }
}

Test(tla_explore, a_specification_is_taken_apart) {
    expect_counts("VARIABLE x\n"
                  "---- MODULE Clock ----\n"
                  "CONSTANT n  VARIABLE t\n"
                  "Tick == t' = (t + 1) % n\n"
                  "Safe == t \\in 0..1 /\\ [][Tick]_t\n"
                  "====\n"
                  "C(n) == INSTANCE Clock WITH t <- x\n"
                  "Fair == \\A i \\in {1} : WF_x(C(4)!Tick)\n"
                  "Whole == LET size == 4 IN C(size)!Safe /\\ Fair /\\ x = 1\n"
                  "THEOREM Whole => []TRUE\n"
                  "  <1>1. ASSUME NEW y PROVE y = y OBVIOUS\n"
                  "  <1> g(y) == y\n"
                  "  <1> QED BY <1>1 DEF Whole\n"
                  "After == x < 4",
                  "SPECIFICATION Whole INVARIANT After", 4, 5);
}

Test(tla_explore, fairness_may_stand_behind_a_local_name) {
    const char *units = "VARIABLE x  Flip == x' = 1 - x\n"
                        "Fair == LET weak == WF_x(Flip) IN x = 0 /\\ [][Flip]_x /\\ weak\n"
                        "Twice == LET more == [][FALSE]_x IN Fair /\\ more";
    expect_counts(units, "SPECIFICATION Fair", 2, 3);
    TEST_CONTAINS(test_explore(units, "SPECIFICATION Twice").message, "a local name can stand");
}

Test(tla_explore, false_turns_an_action_off) {
    expect_counts("VARIABLE x  Init == x = 0  Leap == x' = 7  Next == Leap \\/ x' = 1",
                  PLAIN "CONSTANT Leap <- FALSE", 2, 3);
}

Test(tla_explore, a_replacement_can_use_the_original_through_an_instance) {
    test_write("Base.tla", "---- MODULE Base ----\nSize == 1\nUse == Size\n====");
    const char *spec =
        test_write("Top.tla", "---- MODULE Top ----\nEXTENDS Base, Naturals\nCONSTANT All\n"
                              "Old == INSTANCE Base\nMore == Old!Size + 1\nASSUME Use = 2 /\\ "
                              "Old!Use = 2 /\\ 99 \\in All\n====");
    struct fl_error err;
    struct fl_tla_model *model = fl_tla_load(
        &(struct fl_tla_options){
            spec, .config = test_write("Top.cfg", "CONSTANTS Size <- More All <- Nat")},
        &err);
    cr_assert(model, "%s", err.message);
    test_expect_model_passes(model);
}

Test(tla_explore, the_configuration_replaces_definitions) {
    const char *units =
        "CONSTANTS S, F(_)  VARIABLE x\n"
        "---- MODULE Part ----\n"
        "CONSTANT k  Size == k  Twice == 2 * Size\n"
        "====\n"
        "P == INSTANCE Part WITH k <- 1\n"
        "None == CHOOSE n : n \\notin S\n"
        "Few == 0..2  Three == 3  Next1(n) == n + 1\n"
        "Init == x \\in {F(n) : n \\in Nat} \\cup {None} \\cup S \\cup {10 * P!Twice}\n"
        "Next == UNCHANGED x\n"
        "Known == x \\in {1, 2, 3, None, 60, -4, \"s\", TRUE}";
    expect_counts(
        units,
        PLAIN
        "INVARIANT Known \\* a comment\n"
        "CONSTANTS S = {-4, \"s\", TRUE} F <- Next1 Nat <- Few None = None Size <- [Part] Three",
        8, 16);
}
