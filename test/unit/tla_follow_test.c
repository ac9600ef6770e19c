#include "test/unit/tla_fixture.h"
#include "tla/follow.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define ANY \
    { FL_TLA_UNKNOWN, .number = 0 }
#define INTEGER(n) \
    { FL_TLA_INTEGER, .number = (n) }
#define NAME(name) \
    { FL_TLA_NAME, .text = (name) }
#define STEP(action, ...) step(action, (const struct fl_tla_argument[]){__VA_ARGS__})

static const char lock[] = "CONSTANT Node  VARIABLES owner, total\n"
                           "Init == owner = {} /\\ total = 0\n"
                           "Take(n) == /\\ owner = {}\n"
                           "           /\\ owner' = {n} /\\ UNCHANGED total\n"
                           "Add(n, k) == /\\ owner = {n}\n"
                           "             /\\ total' = total + k /\\ owner' = {}\n"
                           "Steal(n) == owner' = owner \\cup {n} /\\ UNCHANGED total\n"
                           "Set(v) == total' = v /\\ UNCHANGED owner\n"
                           "Work(n) == Take(n) \\/ \\E k \\in Nat : Add(n, k)\n"
                           "Next == \\/ \\E n \\in Node : Work(n)\n"
                           "        \\/ IF total > 5 THEN \\E n \\in Node : Steal(n) ELSE FALSE\n"
                           "Alone == Cardinality(owner) <= 1\n"
                           "Held == owner # {}\n"
                           "Total == total\n"
                           "Sample == [tags |-> {1, 2}, path |-> <<\"a\", TRUE>>]";

static struct fl_tla_model *model;
static struct fl_tla_follower *follower;

static void start(const char *units, const char *config, size_t candidates) {
    struct fl_error err;
    model = test_model(units, config, (struct fl_tla_limits){.memory = 1 << 20, .steps = 100000});
    follower = fl_tla_follower_create(model, candidates, &err);
    cr_assert(follower, "%s", err.message);
}

static void start_lock(size_t candidates) {
    start(lock, "INIT Init NEXT Next INVARIANT Alone CONSTANT Node = {a, b, c}", candidates);
}

static void stop(void) {
    fl_tla_follower_free(follower);
    fl_tla_free(model);
}

TestSuite(tla_follow, .fini = stop);

static const struct fl_tla_operator *find(const char *name) {
    struct fl_error err;
    const struct fl_tla_operator *found = fl_tla_operator(model, name, &err);
    cr_assert(found, "%s", err.message);
    return found;
}

static enum fl_tla_outcome step(const char *action, const struct fl_tla_argument *arguments) {
    return fl_tla_follow(follower, find(action), arguments);
}

static const char *explanation(void) {
    return test_own(fl_tla_explain(follower));
}

static uint64_t hash_of(const char *abstraction, size_t candidate) {
    struct fl_error err;
    uint64_t hash;
    cr_assert_eq(
        fl_tla_hash(follower, candidate, abstraction ? find(abstraction) : NULL, &hash, &err), 0,
        "%s", err.message);
    return hash;
}

Test(tla_follow, a_mismatch_names_the_conjunct_and_can_be_skipped) {
    start_lock(8);
    cr_expect_eq(STEP("Take", NAME("a")), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Add", NAME("b"), INTEGER(1)), FL_TLA_MISMATCH);
    TEST_CONTAINS(explanation(), ":6:17: owner = {n}\n/\\ owner = {a}\n/\\ total = 0\n");
    cr_expect_eq(STEP("Add", NAME("a"), INTEGER(1000)), FL_TLA_FOLLOWED);
    TEST_CONTAINS(explanation(), "total = 1000");
}

Test(tla_follow, the_sets_and_guards_of_next_apply) {
    start_lock(8);
    cr_expect_eq(STEP("Take", NAME("stranger")), FL_TLA_MISMATCH);
    cr_expect_eq(STEP("Steal", NAME("a")), FL_TLA_MISMATCH);
    cr_expect_eq(STEP("Take", NAME("a")), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Add", NAME("a"), INTEGER(-1)), FL_TLA_MISMATCH);
    cr_expect_eq(STEP("Add", NAME("a"), ANY), FL_TLA_FAILED);
    TEST_CONTAINS(explanation(), "Nat is infinite");
    cr_expect_eq(STEP("Add", NAME("a"), INTEGER(6)), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Steal", NAME("a")), FL_TLA_FOLLOWED);
}

Test(tla_follow, later_events_settle_unknown_arguments) {
    start_lock(8);
    cr_expect_eq(STEP("Take", ANY), FL_TLA_FOLLOWED);
    cr_assert_eq(fl_tla_candidates(follower), 3);
    cr_expect_neq(hash_of(NULL, 0), hash_of(NULL, 2));
    cr_expect_eq(hash_of("Held", 0), hash_of("Held", 2));
    uint64_t held = hash_of("Held", 0);
    cr_expect_eq(STEP("Add", NAME("c"), INTEGER(1)), FL_TLA_FOLLOWED);
    cr_expect_eq(fl_tla_candidates(follower), 1);
    cr_expect_neq(hash_of("Held", 0), held);
    cr_expect_not(fl_tla_overflowed(follower));
}

Test(tla_follow, an_overflow_lasts_until_the_next_run) {
    start_lock(2);
    uint64_t initial = hash_of(NULL, 0);
    cr_expect_eq(STEP("Take", ANY), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Add", NAME("c"), INTEGER(1)), FL_TLA_MISMATCH);
    cr_expect_eq(STEP("Add", NAME("a"), INTEGER(1)), FL_TLA_FOLLOWED);
    cr_expect(fl_tla_overflowed(follower));
    fl_tla_follower_reset(follower);
    cr_expect_not(fl_tla_overflowed(follower));
    cr_expect_eq(hash_of(NULL, 0), initial);
}

Test(tla_follow, an_invariant_is_broken_only_if_no_candidate_keeps_it) {
    start_lock(8);
    cr_expect_eq(STEP("Set", INTEGER(9)), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Take", NAME("b")), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Steal", ANY), FL_TLA_FOLLOWED);
    cr_expect_eq(fl_tla_candidates(follower), 1);
    cr_expect_null(fl_tla_violation(follower).name);
    cr_expect_eq(STEP("Steal", NAME("c")), FL_TLA_VIOLATION);
    cr_expect_str_eq(fl_tla_violation(follower).name, "Alone");
    TEST_CONTAINS(explanation(), "Cardinality(owner) <= 1\n/\\ owner = {b, c}");
}

static const char dial[] = "VARIABLE x  Init == x \\in {0, 5}\n"
                           "Set(n) == x' = n  Next == \\E n \\in 0..9 : Set(n)\n"
                           "Low == [](x < 9)  FromZero == x = 0\n"
                           "Rises == [][x' > x]_x  Falls == [][x' < x]_x  Never == x = 7";

Test(tla_follow, a_property_of_states_or_of_steps_can_be_broken) {
    start(dial, "INIT Init NEXT Next PROPERTIES FromZero Low Rises", 8);
    cr_expect_eq(fl_tla_candidates(follower), 1);
    cr_expect_eq(STEP("Set", INTEGER(3)), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Set", INTEGER(3)), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Set", INTEGER(2)), FL_TLA_VIOLATION);
    cr_expect_str_eq(fl_tla_violation(follower).kind, "property");
    cr_expect_str_eq(fl_tla_violation(follower).name, "Rises");
    TEST_CONTAINS(explanation(), ": x' > x; before the step, x = 3\n/\\ x = 2\n");
    cr_expect_eq(STEP("Set", INTEGER(9)), FL_TLA_VIOLATION);
    cr_expect_str_eq(fl_tla_violation(follower).name, "Low");
}

Test(tla_follow, a_step_breaks_a_property_only_if_it_does_from_every_candidate) {
    start(dial, "INIT Init NEXT Next PROPERTY Falls", 8);
    cr_expect_eq(STEP("Set", INTEGER(3)), FL_TLA_FOLLOWED);
    cr_expect_eq(STEP("Set", ANY), FL_TLA_FOLLOWED);
    cr_expect_eq(fl_tla_candidates(follower), 4);
    cr_expect_eq(STEP("Set", INTEGER(4)), FL_TLA_VIOLATION);
    cr_expect_eq(fl_tla_candidates(follower), 1);
}

Test(tla_follow, some_initial_state_must_keep_the_properties) {
    struct fl_error err;
    model = test_model(dial, "INIT Init NEXT Next PROPERTY Never", (struct fl_tla_limits){0});
    cr_assert_null(fl_tla_follower_create(model, 8, &err));
    TEST_CONTAINS(err.message, "every initial state breaks this property");
}

Test(tla_follow, an_action_outside_next_needs_every_argument) {
    start_lock(8);
    cr_expect(fl_tla_is_in_next(find("Add")) && !fl_tla_is_in_next(find("Set")));
    cr_expect_eq(STEP("Set", ANY), FL_TLA_FAILED);
    TEST_CONTAINS(explanation(), "the argument v cannot be inferred");
    const struct fl_tla_argument tags[] = {INTEGER(2), INTEGER(1), INTEGER(2)};
    const struct fl_tla_argument path[] = {{FL_TLA_STRING, .text = "a"},
                                           {FL_TLA_BOOLEAN, .number = 1}};
    const struct fl_tla_argument fields[] = {
        {FL_TLA_SEQUENCE, .field = "path", .items = path, .count = 2},
        {FL_TLA_SET, .field = "tags", .items = tags, .count = 3}};
    cr_expect_eq(STEP("Set", {FL_TLA_RECORD, .items = fields, .count = 2}), FL_TLA_FOLLOWED);
    cr_expect_eq(hash_of("Total", 0), hash_of("Sample", 0));
}

Test(tla_follow, actions_and_parameters_are_listed) {
    start_lock(1);
    cr_expect_str_eq(fl_tla_action_name(model, 0), "Take");
    cr_expect_str_eq(fl_tla_action_name(model, 1), "Add");
    cr_expect_str_eq(fl_tla_action_name(model, 2), "Steal");
    cr_expect_null(fl_tla_action_name(model, 3));
    cr_expect_str_eq(fl_tla_parameter(find("Add"), 1), "k");
    cr_expect_null(fl_tla_parameter(find("Add"), 2));
    struct fl_error err;
    cr_expect_null(fl_tla_operator(model, "Tkae", &err));
    TEST_CONTAINS(err.message, "did you mean 'Take'?");
}

Test(tla_follow, a_disjunction_is_blamed_as_a_whole_or_not_at_all) {
    start("VARIABLE x  Init == x = 0\n"
          "A == (x = 0 \\/ (x < 1 /\\ x < 2 /\\ x > 3)) /\\ x > 4 /\\ x' = 1\n"
          "B == (x = 1 \\/ x = 2) /\\ x' = 1",
          "INIT Init NEXT A", 1);
    cr_expect_eq(step("A", NULL), FL_TLA_MISMATCH);
    TEST_CONTAINS(explanation(), ": x > 4\n");
    cr_expect_eq(step("B", NULL), FL_TLA_MISMATCH);
    TEST_CONTAINS(explanation(), ": (x = 1 \\/ x = 2)\n");
}

Test(tla_follow, guards_with_many_witnesses_do_not_multiply) {
    start("VARIABLE x  Init == x = 0\n"
          "Next == (\\A i \\in 1..30 : \\E j \\in 1..9 : j > 1) /\\ x' = x + 1",
          "INIT Init NEXT Next", 1);
    cr_expect_eq(step("Next", NULL), FL_TLA_FOLLOWED);
}

Test(tla_follow, a_long_run_stays_within_its_memory) {
    start("VARIABLES x, kept  Init == x = [i \\in 1..50 |-> i] /\\ kept = <<>>\n"
          "Next == /\\ x' = [x EXCEPT ![1] = @ + 1]\n"
          "        /\\ kept' = IF kept = <<>> THEN <<{x[1]}>> ELSE kept",
          "INIT Init NEXT Next", 1);
    const struct fl_tla_operator *next = find("Next");
    for (int i = 0; i < 20000; i++) {
        if (fl_tla_follow(follower, next, NULL) != FL_TLA_FOLLOWED)
            cr_assert_fail("step %d: %s", i, explanation());
    }
    TEST_CONTAINS(TEST_CONTAINS(explanation(), "x = <<20001, 2, 3,"), "kept = <<{1}>>");
}
