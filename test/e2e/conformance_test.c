#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

/* n1 prints the lines of `script`. `more` goes into the model's section. */
static const char *lock_target(const char *script, const char *more) {
    const char *spec = test_write(
        "Lock.tla",
        "---- MODULE Lock ----\n"
        "EXTENDS Naturals  CONSTANT Most  VARIABLES owner, total\n"
        "Init == owner = \"nobody\" /\\ total = 0\n"
        "Take(who) == owner = \"nobody\" /\\ owner' = who /\\ UNCHANGED total\n"
        "Add(who, n) == owner = who /\\ total' = total + 10 \\div n /\\ owner' = \"nobody\"\n"
        "Reset == total' = 0 /\\ UNCHANGED owner\n"
        "Next == Reset \\/ \\E who \\in {\"a\", \"b\", \"n1\"} : Take(who) \\/ \\E n \\in Nat : "
        "Add(who, n)\n"
        "Small == total <= Most\n"
        "Grows == [][total' > total]_total  Calm == [][total' < total + 10]_total\n"
        "Freed == [](total < 99) /\\ []<>(owner = \"nobody\")\n"
        "Held == owner # \"nobody\"\n"
        "====");
    test_write("Lock.cfg", "INIT Init NEXT Next INVARIANT Small CONSTANT Most = 100");
    return test_script_target(
        test_format("if [ $NODE = 1 ]; then for line in %s; do echo $line; done; fi", script),
        test_format("events:\n"
                    "  patterns:\n"
                    "    Take: '^take(?<who>.)?$'\n"
                    "    added: '^add(?<by>.)(?<amount>\\d)$'\n"
                    "    other: ^other\n"
                    "model:\n"
                    "  spec: %s\n"
                    "%s",
                    spec, more));
}

#define ADD "  actions: {'log:added': 'Add(by, amount)'}\n"

static int64_t count_of(struct test_outcome outcome, const char *key) {
    return test_json_integer(json_object_get(outcome.json, "model"), key);
}

Test(conformance, follows_named_mapped_and_inferred_steps) {
    struct test_outcome outcome =
        TEST_PASS(TEST_OUTCOME(lock_target("takea adda1 other take addb2", ADD)));
    TEST_CONTAINS(outcome.message, "the TLA+ model allowed every step");
    cr_expect_eq(count_of(outcome, "steps"), 4);
    TEST_PASS(
        TEST_OUTCOME(lock_target("take adda1", "  actions: {'log:added': 'Add(node, 5)'}\n")));
}

Test(conformance, a_step_that_is_not_allowed_is_a_finding_or_a_count) {
    struct test_outcome outcome =
        TEST_FINDING(TEST_OUTCOME(lock_target("takea addb1", ADD)), "model:mismatch:Add");
    TEST_CONTAINS(outcome.message, "log:added amount=1 by=b");
    TEST_CONTAINS(outcome.message, "Lock.tla:5:16: owner = who\n  /\\ owner = \"a\"");
    outcome = TEST_OUTCOME(lock_target("takea addb1 takeb adda1", ADD "  conformance: count\n"));
    cr_expect_str_neq(outcome.verdict, "finding");
    cr_expect_eq(count_of(outcome, "steps"), 4);
    cr_expect_eq(count_of(outcome, "skipped"), 2);
    TEST_FINDING(TEST_OUTCOME(lock_target("takea adda1", ADD "  constants: {Most: 9}\n")),
                 "model:invariant:Small");
}

Test(conformance, what_proves_nothing_is_inconclusive) {
    TEST_CONTAINS(
        TEST_INCONCLUSIVE(TEST_OUTCOME(lock_target("take addb1", ADD "  candidates: 1\n"))).message,
        "Raise `candidates`");
    TEST_CONTAINS(TEST_INCONCLUSIVE(TEST_OUTCOME(lock_target("takea adda0", ADD))).message,
                  "division by zero");
    TEST_CONTAINS(TEST_INCONCLUSIVE(TEST_OUTCOME(lock_target("other", ADD))).message,
                  "the model checked nothing");
}

static const char *with_property(const char *name) {
    return test_format(
        ADD "  config: %s\n",
        test_write("Property.cfg",
                   test_format("INIT Init NEXT Next CONSTANT Most = 100 PROPERTY %s", name)));
}

Test(conformance, safety_properties_are_checked_and_liveness_is_no_pass) {
    TEST_PASS(TEST_OUTCOME(lock_target("takea adda1", with_property("Grows"))));
    struct test_outcome outcome = TEST_FINDING(
        TEST_OUTCOME(lock_target("takea adda1", with_property("Calm"))), "model:property:Calm");
    TEST_CONTAINS(outcome.message,
                  "total' < total + 10; before the step, owner = \"a\", total = 0");
    const char *target = lock_target("takea adda1", with_property("Freed"));
    TEST_CONTAINS(TEST_INCONCLUSIVE(TEST_OUTCOME(target)).message, "PROPERTY Freed at ");
    TEST_CONTAINS(TEST_FAULTLINE("doctor", target, "-n", "1").out, "not checked: PROPERTY Freed");
}

Test(conformance, a_wrong_mapping_is_refused) {
    static const char *const rows[][2] = {
        {"  actions: {'log:added': 'Add(by, amuont)'}\n", "unknown field 'amuont'"},
        {"  actions: {'log:added': 'Add(by)'}\n", "too few arguments for Add"},
        {"  actions: {'log:added': 'Add(by, _, _)'}\n", "too many arguments for Add"},
        {"  actions: {'log:added': 'Add(by'}\n", "write an action like"},
        {"  actions: {'log:added': Tkae}\n", "did you mean 'Take'?"},
        {"  actions: {'log:gone': Take}\n", "unknown event class"},
        {"  abstraction: Take\n", "can have no parameters"},
        {"  constants: {Msot: 1}\n", "has no constant"},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++)
        TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", lock_target("other", rows[i][0])), 2).err,
                      rows[i][1]);
    TEST_CONTAINS(
        TEST_STATUS(TEST_FAULTLINE("run", test_script_target("true", ""), "--guide", "model"), 2)
            .err,
        "has no model");
}

Test(conformance, the_doctor_lists_what_is_left_over) {
    const char *text =
        TEST_FAULTLINE("doctor", lock_target("takea adda1 other", ADD), "-n", "1").out;
    TEST_CONTAINS(text, "actions never taken: Reset\n");
    TEST_CONTAINS(text, "events that map to nothing: log:other\n");
}

Test(conformance, raftkv_fits_its_model_until_a_bug_shows) {
    const char *reference = "targets/raftkv/reference.txt";
    struct test_outcome plain = TEST_PASS(TEST_OUTCOME("raftkv", reference));
    struct test_outcome checked =
        TEST_PASS(TEST_OUTCOME("raftkv", reference, "--set", "conformance=check"));
    cr_expect_gt(count_of(checked, "steps"), 100);
    cr_expect_str_eq(checked.trace_hash, plain.trace_hash);
    struct test_outcome faulty = TEST_OUTCOME(
        "raftkv", "targets/raftkv/findings/vote-by-length.txt", "--set", "conformance=check");
    cr_expect_eq(count_of(faulty, "skipped"), 1);
}

Test(conformance, the_guide_shows_abstract_states) {
    const char *reference = "targets/raftkv/reference.txt";
    struct test_outcome outline = TEST_OUTCOME("raftkv", reference, "--guide", "model");
    struct test_outcome whole =
        TEST_OUTCOME("raftkv", reference, "--guide", "model", "--set", "abstraction=vars");
    cr_expect_gt(count_of(outline, "states"), 5);
    cr_expect_gt(count_of(whole, "states"), count_of(outline, "states"));
    cr_expect_eq(whole.features - outline.features,
                 count_of(whole, "states") - count_of(outline, "states"));
    cr_expect_gt(TEST_OUTCOME("raftkv", reference, "--guide", "model,hb").features,
                 outline.features);
}

Test(conformance, a_campaign_counts_states_and_branches_off_at_new_ones) {
    const char *folder = test_path("out");
    TEST_STATUS(TEST_FAULTLINE("fuzz", "microbench", "-o", folder, "--guide", "model", "--runs",
                               "60", "--set", "bug=off", "--seed", "1"),
                0);
    const json_t *status = test_json(TEST_FAULTLINE("status", "--json", folder).out);
    cr_expect_gt(test_json_integer(status, "model_states"), 10);
    TEST_CONTAINS(test_read(test_path("out/default/mutations.tsv"), NULL), "\nbranch\t");
}

Test(conformance, the_doctor_lists_what_is_left_over_where_conformance_is_off) {
    const char *target = lock_target("takea adda1", ADD "  conformance: off\n");
    TEST_CONTAINS(TEST_FAULTLINE("doctor", target, "-n", "0").out, "actions never taken: Reset\n");
}

Test(conformance, libraft_fits_the_raft_model_but_for_a_second_leader) {
    struct test_outcome outcome = TEST_PASS(
        TEST_OUTCOME("libraft", "targets/libraft/reference.txt", "--set", "conformance=check"));
    cr_expect_gt(count_of(outcome, "steps"), 300);
    outcome = TEST_OUTCOME("libraft", "targets/libraft/findings/two-leaders-in-a-term.txt", "--set",
                           "conformance=check");
    cr_expect_eq(count_of(outcome, "skipped"), 1);
}
