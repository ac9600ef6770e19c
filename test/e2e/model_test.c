#include "test/support/faultline.h"

#include <criterion/criterion.h>

static const char *write_counter(void) {
    test_write("my specs/Base.tla", "Notes come first.\n"
                                    "---- MODULE Base ----\n"
                                    "EXTENDS Naturals\n"
                                    "VARIABLES x, name\n"
                                    "====\n"
                                    "And \"last.");
    return test_write("my specs/Counter.tla",
                      "---- MODULE Counter ----\n"
                      "EXTENDS Base, TLC\n"
                      "Init == x = 0 /\\ name = \"c\" /\\ PrintT(\"hello\")\n"
                      "Up(n) == x' = (x + n) % 4 /\\ UNCHANGED name\n"
                      "Spec == Init /\\ [][Up(1)]_x\n"
                      "Low == x < 2\n"
                      "Odd == 1 \\div (2 - x) >= 0\n"
                      "Live == <>(x = 3)\n"
                      "Bounded == [](x < 4)  Rises == [][x' > x]_x\n"
                      "====");
}

Test(model, passes_and_says_what_it_ignored) {
    const char *spec = write_counter();
    test_write("my specs/Counter.cfg", "SPECIFICATION Spec\nPROPERTY Bounded\nALIAS Low\n");
    struct test_result result = TEST_STATUS(TEST_FAULTLINE("model", spec), 0);
    cr_expect_str_eq(result.out,
                     "pass\nstates: 4 distinct, 5 generated, depth 4\nignored: ALIAS Low\n");
    result = TEST_STATUS(TEST_FAULTLINE("model", "--json", spec), 0);
    const json_t *report = test_json(result.out);
    cr_expect_str_eq(test_json_text(report, "verdict"), "pass");
    cr_expect_eq(test_json_integer(report, "distinct_states"), 4);
    cr_expect_eq(test_json_integer(report, "generated_states"), 5);
    TEST_CONTAINS(result.err, "hello");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", spec, "--max-states", "3"), 3).out,
                  "inconclusive: there are more than 3 states");
}

Test(model, what_is_not_checked_is_no_pass) {
    const char *spec = write_counter();
    test_write("my specs/Counter.cfg",
               "SPECIFICATION Spec PROPERTIES Bounded Live POSTCONDITION Low");
    const char *text = TEST_STATUS(TEST_FAULTLINE("model", spec), 3).out;
    TEST_CONTAINS(text, "inconclusive: nothing was found, but");
    TEST_CONTAINS(TEST_CONTAINS(text, "not checked: PROPERTY Live at "),
                  "Counter.tla:8:9: <>(x = 3)\nnot checked: POSTCONDITION Low\n");
    const json_t *report = test_json(TEST_STATUS(TEST_FAULTLINE("model", "--json", spec), 3).out);
    cr_expect_str_eq(test_json_text(report, "verdict"), "inconclusive");
    cr_expect_eq(json_array_size(json_object_get(report, "not_checked")), 2);
}

Test(model, a_broken_property_is_a_finding_beside_one_that_is_not_checked) {
    const char *spec = write_counter();
    test_write("my specs/Counter.cfg", "SPECIFICATION Spec PROPERTIES Live Rises");
    const char *text = TEST_STATUS(TEST_FAULTLINE("model", spec), 1).out;
    TEST_CONTAINS(text, "finding: model:property:Rises\n");
    TEST_CONTAINS(text, "4. Up(1)\n   x = 3\n5. Up(1)\n   x = 0\n");
}

Test(model, shows_a_counterexample) {
    const char *spec = write_counter(),
               *config = test_write("low.cfg", "SPECIFICATION Spec INVARIANT Low");
    const char *text = TEST_STATUS(TEST_FAULTLINE("model", spec, "--config", config), 1).out;
    TEST_CONTAINS(text, "finding: model:invariant:Low\n");
    TEST_CONTAINS(text, "Counter.tla:6:8: x < 2\n");
    TEST_CONTAINS(
        text,
        "1. initial state\n   x = 0\n   name = \"c\"\n2. Up(1)\n   x = 1\n3. Up(1)\n   x = 2\n");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", spec, "--config", config, "--json"), 1).out,
                  "{\"action\":\"Up(1)\",\"state\":{\"x\":\"2\",\"name\":\"\\\"c\\\"\"}}]");
}

Test(model, an_error_shows_the_way_to_it) {
    const char *spec = write_counter();
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", spec), 2).err, "there is no configuration");
    test_write("my specs/Counter.cfg", "SPECIFICATION Spec INVARIANT Odd");
    struct test_result result = TEST_STATUS(TEST_FAULTLINE("model", spec), 2);
    TEST_CONTAINS(result.err, "Counter.tla:7:8: division by zero");
    TEST_CONTAINS(result.out, "3. Up(1)\n   x = 2\n");
}

Test(model, reads_files_as_windows_saves_them_and_modules_from_elsewhere) {
    test_write("library/Sizes.tla", "---- MODULE Sizes ----\r\nTop == 2\r\n====\r\n");
    test_write("Win.cfg", "\xef\xbb\xbfINIT Init\r\n\r\nNEXT Next \\* note\r\n");
    const char *spec = test_write(
        "Win.tla", "\xef\xbb\xbf---- MODULE Win ----\r\nEXTENDS Naturals, Sizes\r\nVARIABLE "
                   "x\r\nInit == x = 0\r\nNext == \\/ x' \\in 0..Top\r\n\t\\/ x' = 7\r\n====\r\n");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", spec), 2).err,
                  "Win.tla:2:19: the module Sizes is not built in");
    TEST_CONTAINS(
        TEST_STATUS(TEST_FAULTLINE("model", spec, "--modules", test_path("library")), 0).out,
        "4 distinct");
}

Test(model, a_community_module_is_overridden_wherever_its_file_is) {
    const char *bags = "---- MODULE BagsExt ----\nFoldBag(f(_, _), a, b) == a\n====";
    const char *spec =
        test_write("Count.tla", "---- MODULE Count ----\nEXTENDS Naturals, BagsExt\n"
                                "ASSUME FoldBag(LAMBDA n, e : n + 1, 0, <<2, 3>>) = 5\n"
                                "====");
    test_write("Count.cfg", "");
    test_write("library/BagsExt.tla", bags);
    TEST_STATUS(TEST_FAULTLINE("model", spec, "--modules", test_path("library")), 0);
    test_write("BagsExt.tla", bags);
    TEST_STATUS(TEST_FAULTLINE("model", spec), 0);
}

Test(model, the_raft_model_is_safe_and_its_invariants_can_fail) {
    const char *raft = test_read("targets/raftkv/model/Raft.tla", NULL);
    const char *config =
        "SPECIFICATION Spec SYMMETRY Symmetry INVARIANTS OneLeaderPerTerm CommitsAgree\n"
        "CONSTANTS Server = {n1, n2, n3} Terms = {0, 1} Indexes = {0, 1}\n";
    test_write("Raft.tla", raft);
    test_write("Check.cfg", config);
    const char *spec = test_write(
        "Check.tla", "---- MODULE Check ----\nEXTENDS Raft\nAnyone(some, all) == some # {}\n====");
    TEST_STATUS(TEST_FAULTLINE("model", spec), 0);
    test_write("Check.cfg", test_format("%sIsMajority <- Anyone", config));
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", spec), 1).out, "OneLeaderPerTerm");
}

Test(model, endless_states_and_recursions_end) {
    const char *spec =
        test_write("Grow.tla", "---- MODULE Grow ----\n"
                               "EXTENDS Naturals  VARIABLE x  Init == x = 0  Next == x' = x + 1\n"
                               "RECURSIVE Down(_)  Down(n) == IF n = 0 THEN TRUE ELSE Down(n - 1)\n"
                               "Deep == Down(5000) /\\ x' = x  Endless == Down(0 - 1)\n"
                               "====");
    test_write("Grow.cfg", "INIT Init NEXT Next");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", spec, "--memory", "4"), 3).out,
                  "the states take more than 4 MiB");
    test_write("Grow.cfg", "INIT Init NEXT Deep");
    TEST_STATUS(TEST_FAULTLINE("model", spec), 0);
    test_write("Grow.cfg", "INIT Init NEXT Endless");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", spec), 2).err, "does a recursion end?");
}

/* Server 1 lets a new leader replace its entry, and crashes twice before it has acknowledged that.
 */
Test(model, raft_lets_a_server_restart_twice_with_a_replaced_log) {
    test_write("Raft.tla", test_read("targets/raftkv/model/Raft.tla", NULL));
    const char *story = test_write(
        "Story.tla",
        "---- MODULE Story ----\n"
        "EXTENDS Raft  VARIABLE at\n"
        "Step(n, action) == at = n /\\ at' = n + 1 /\\ action\n"
        "Start == Init /\\ at = 0\n"
        "Tell == \\/ Step(0, Campaign(1, 1)) \\/ Step(1, Follow(2, 1)) \\/ Step(2, Vote(2, 1, 1))\n"
        "        \\/ Step(3, Lead(1, 1, Root)) \\/ Step(4, Propose(1, <<1, 1>>, Server))\n"
        "        \\/ Step(5, Campaign(2, 2)) \\/ Step(6, Follow(3, 2)) \\/ Step(7, Vote(3, 2, 2))\n"
        "        \\/ Step(8, Lead(2, 2, Root)) \\/ Step(9, Propose(2, <<1, 2>>, Server))\n"
        "        \\/ Step(10, Follow(1, 2)) \\/ Step(11, Recover(1, 2, <<1, 2>>, Server))\n"
        "        \\/ Step(12, Recover(1, 3, <<1, 2>>, Server))\n"
        "Unfinished == at < 13\n"
        "====\n");
    test_write("Story.cfg", "INIT Start NEXT Tell INVARIANT Unfinished CHECK_DEADLOCK FALSE\n"
                            "CONSTANTS Server = {1, 2, 3} Terms = {} Indexes = {}\n");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("model", story), 1).out, "Unfinished");
}
