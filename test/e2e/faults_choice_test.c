/* Which steps apply, when, and to whom: selectors, triggers, claims and seeds. */
#include "test/support/probe.h"

#include <criterion/criterion.h>
#include <string.h>

static int64_t skipped(struct test_outcome outcome) {
    return test_json_integer(outcome.json, "faults_skipped");
}

Test(faults_choice, a_role_is_its_latest_holder_and_undoing_remembers_the_victim) {
    struct test_probe probe = test_probe("500ms pause leader\n1500ms kill LEADER\n"
                                         "2s restart leader\n2s resume leader\n");
    TEST_CONTAINS(probe.notes, "paused n1 (leader)\nkilled n2 (LEADER)\n"
                               "restarted n2 (leader)\nresumed n1 (leader)\n");
    cr_expect_eq(test_printed(&probe, 2, "", 1500, 2000), 0);
}

Test(faults_choice, selectors_name_groups_sets_and_earlier_victims) {
    struct test_probe probe = test_probe("set spares=2\n"
                                         "1s clock-jump follower:all 1s\n"
                                         "1s clock-jump spare 1s\n"
                                         "1s isolate spare:2,node:2,leader\n"
                                         "2s kill previous\n");
    TEST_CONTAINS(probe.notes, "of n2,n3,n4,n5 (follower:all)");
    TEST_CONTAINS(probe.notes, "of n4 (spare)");
    TEST_CONTAINS(probe.notes, "killed n1,n2,n5 (previous)");
}

Test(faults_choice, a_trigger_strikes_at_the_kth_event_before_it_completes) {
    struct test_probe probe =
        test_probe("1050ms power-loss trigger after 3 fsync on n2\n2s restart\n");
    TEST_CONTAINS(probe.notes, "cut the power of n2 (trigger), at event 3 of fsync");
    cr_expect_eq(test_printed(&probe, 2, "clock", 1050, 2000), 3);
    cr_expect_eq(test_first_value(&probe, 2, "synced size", 2000),
                 test_printed(&probe, 2, "clock", -1000, 2000) - 1);
}

Test(faults_choice, a_trigger_finds_the_node_on_which_something_happens) {
    struct test_probe probe = test_probe("500ms pause trigger after log:leading\n1s kill n1\n");
    TEST_CONTAINS(probe.notes, "paused n2 (trigger)");
    int struck = test_first_time(&probe, 2, "leading", 1000);
    cr_expect_eq(test_printed(&probe, 2, "disk", struck, 3000), 0);
}

Test(faults_choice, steps_that_cannot_apply_are_counted_and_leave_the_run_as_it_was) {
    struct test_probe plain = test_probe("# No steps.\n");
    struct test_probe probe = test_probe_claiming("allow: [network, process]",
                                                  "1s restart n1\n1s heal\n1s resume\n1s ring\n"
                                                  "1s kill leader:2\n1s wipe n1\n"
                                                  "1s kill n1 after log:leading\n");
    cr_expect_eq(probe.outcome.faults_applied, 0);
    cr_expect_eq(skipped(probe.outcome), 7);
    cr_expect_str_eq(probe.outcome.trace_hash, plain.outcome.trace_hash);
    TEST_CONTAINS(probe.notes, "skipped `1s kill leader:2`: no node is leader:2");
    TEST_CONTAINS(probe.notes, "faults.allow does not include wipe");
    TEST_CONTAINS(probe.notes, "its trigger saw 0 of 1 events");
}

Test(faults_choice, no_more_nodes_are_out_of_service_than_the_target_claims) {
    struct test_probe probe = test_probe_claiming("allow: [process, disk], at_once: minority",
                                                  "200ms kill n1,n2\n400ms pause n1\n"
                                                  "600ms kill n2\n600ms disk-error n3\n"
                                                  "600ms power-loss n1\n1s restart\n2s kill n2\n");
    cr_expect_eq(probe.outcome.faults_applied, 4, "%s", probe.notes);
    cr_expect_eq(skipped(probe.outcome), 3);
    TEST_CONTAINS(probe.notes, "2 would be out of service, and the target's faults.at_once is 1");
    cr_expect_gt(test_printed(&probe, 2, "clock", 700, 2000), 10);
    cr_expect_eq(test_printed(&probe, 3, "disk EIO", 0, 3000), 0);
    cr_expect_eq(test_printed(&probe, 2, "", 2000, 3000), 0);
}

Test(faults_choice, claims_hold_for_each_group_and_for_lost_data) {
    struct test_probe probe = test_probe_claiming("allow: [kill, wipe], at_once: {spare: 0}",
                                                  "set spares=1\n1s kill n4\n1s kill voter:all\n"
                                                  "1s wipe n1\n2s wipe n1\n2s wipe n2\n");
    TEST_CONTAINS(probe.notes, "skipped `1s kill n4`");
    TEST_CONTAINS(probe.notes, "skipped `2s wipe n2`: 2 would have lost data");
    cr_expect_eq(probe.outcome.faults_applied, 3);
}

Test(faults_choice, a_removed_member_is_out_of_service_until_it_joins) {
    struct test_probe probe =
        test_probe_claiming("at_once: 1", "200ms admin remove n2\n"
                                          "500ms kill n3\n500ms admin remove n3\n"
                                          "1s admin join n2\n2s kill n3\n");
    TEST_CONTAINS(probe.notes, "asked for remove of n2 via n1\n");
    TEST_CONTAINS(probe.notes, "skipped `500ms kill n3`: 2 would be out of service");
    TEST_CONTAINS(probe.notes, "skipped `500ms admin remove n3`: 2 would be out of service");
    TEST_CONTAINS(probe.notes, "killed n3");
}

Test(faults_choice, the_last_member_is_not_removed) {
    struct test_probe probe =
        test_probe_claiming("at_once: all", "200ms admin remove n2\n400ms admin remove n3\n"
                                            "600ms admin remove n1\n"
                                            "1s admin join n2\n2s admin remove n1\n");
    TEST_CONTAINS(probe.notes,
                  "skipped `600ms admin remove n1`: it might take out the last member");
    TEST_CONTAINS(probe.notes, "asked for remove of n1");
}

Test(faults_choice, a_name_that_the_target_lacks_is_an_error) {
    const char *const cases[][3] = {
        {"2s kill n4", "`2s kill n4`: target libraft has no node, role or group 'n4'",
         "n1, n2, n3"},
        {"2s kill n1,laeder", "'laeder'", "did you mean 'leader'?"},
        {"2s block n1 to nobody", "'nobody'", "the names are"},
        {"2s kill follower:4", "no follower:4 among 3 nodes", ""},
        {"2s kill n1:2", "'n1' is no role or group", ""},
        {"2s kill n1 after fsnyc", "unknown event class 'fsnyc'", "fsync"},
        {"2s kill n1 after fsync on n9", "'n9'", ""},
        {"2s admin remoev n1", "no administrative operation 'remoev'", "did you mean 'remove'?"},
        {"2s admin remove", "'remove' concerns one member", "admin remove NODE"},
        {"2s admin remove n1,n2", "'remove' concerns one member", ""},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        const char *path = test_write("typo.txt", cases[i][0]);
        struct test_result result = TEST_STATUS(TEST_FAULTLINE("run", "targets/libraft", path), 2);
        TEST_CONTAINS(TEST_CONTAINS(result.err, cases[i][1]), cases[i][2]);
    }
}

Test(faults_choice, a_broken_faults_section_names_its_line_and_key) {
    const char *const cases[][2] = {
        {"allow: [netwrok]", "faults.allow"},
        {"allow: [netwrok]", "did you mean 'network'?"},
        {"at_once: most", "a number, `minority` or `all`"},
        {"at_once: {voters: 1}", "unknown group 'voters'"},
        {"at_onec: 1", "at_once"},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        struct test_result result = TEST_FAULTLINE("run", test_probe_target(cases[i][0]));
        TEST_CONTAINS(TEST_CONTAINS(TEST_STATUS(result, 2).err, "target.yaml:"), cases[i][1]);
    }
}

static const char *events_of_libraft(const char *schedule) {
    struct test_outcome outcome =
        TEST_OUTCOME("targets/libraft", test_write("s.txt", schedule), "--keep", test_path("kept"));
    cr_assert_str_eq(outcome.verdict, "pass", "%s", outcome.message);
    cr_assert_eq(skipped(outcome), 0);
    return test_read(test_path("kept/events.txt"), NULL);
}

Test(faults_choice, an_operation_goes_to_its_role_and_concerns_its_subject) {
    const char *events =
        events_of_libraft("1s admin transfer n2\n3s admin transfer n3\n5s isolate leader\n");
    TEST_CONTAINS(events, "asked for transfer of n3 via n2");
    TEST_CONTAINS(events, "isolated n3 (leader)");
}

Test(faults_choice, each_purpose_has_its_own_seed_which_leaves_the_past_alone) {
    const char *plain = events_of_libraft("seed 1\n");
    size_t past = strstr(TEST_CONTAINS(plain, " 4.9"), " 4.9") - plain;
    const char *const purposes[] = {"threads", "latency", "workload", ""};
    const char *previous = plain;
    for (size_t i = 0; i < FL_COUNT(purposes); i++) {
        const char *events = events_of_libraft(test_format("seed 1\n5s seed 2 %s\n", purposes[i]));
        cr_expect(strncmp(events, plain, past) == 0, "%s changed the past", purposes[i]);
        cr_expect(strcmp(events, plain) != 0 && strcmp(events, previous) != 0, "%s changed nothing",
                  purposes[i]);
        previous = events;
    }
}

static long random_after(const char *schedule) {
    struct test_probe probe = test_probe(schedule);
    return test_first_value(&probe, 1, "random", 1050);
}

Test(faults_choice, only_the_seed_of_entropy_changes_what_nodes_draw) {
    long plain = random_after("seed 1\n");
    cr_expect_neq(random_after("seed 1\n1s seed 2 entropy\n"), plain);
    cr_expect_eq(random_after("seed 1\n1s seed 2 threads\n1s seed 2 latency\n"), plain);
}
