/* A finding after a power loss says on which file systems it holds. */
#include "test/support/faultline.h"

#include <criterion/criterion.h>
#include <string.h>

/* The node saves a new state after the boot, and after a restart exits unless it finds that. */
static const char *target_that_saves(const char *how) {
    test_write("node.sh", test_format("if [ -e state ]; then\n"
                                      "    [ \"$(cat state)\" = new ] || exit 7\n"
                                      "else\n"
                                      "    echo old >state; : >log; sync; sleep 2\n"
                                      "    %s\n"
                                      "fi\n"
                                      "exec sleep 1000\n",
                                      how));
    return test_write("target.yaml", "version: 1\nfaults: {allow: [process, power-loss]}\n"
                                     "nodes: {server: {command: 'sh ${target}/node.sh'}}\n");
}

static const char *const NO_FOLDER_SYNC = "echo new >next; sync next; mv next state; "
                                          "echo x >>log; sync log";
static const char *const NO_DATA_SYNC = "echo new >next; mv next state; sync .";
static const char *const NO_SYNC = "echo new >next; mv next state";

static const char *power_loss(void) {
    return test_write("loss.txt", "3s power-loss n1\n3100ms restart n1\n");
}

static const json_t *file_systems(struct test_outcome outcome) {
    cr_assert_str_eq(outcome.signature, "exit:7", "%s", outcome.message);
    return json_object_get(outcome.json, "file_systems");
}

static const char *holds_under(const json_t *systems) {
    const json_t *models = json_object_get(systems, "models");
    const char *names = "";
    cr_assert_eq(json_array_size(models), 3);
    for (size_t i = 0; i < json_array_size(models); i++)
        if (json_is_true(json_object_get(json_array_get(models, i), "holds")))
            names = test_format("%s %s", names, test_json_text(json_array_get(models, i), "name"));
    return names;
}

Test(file_systems, a_finding_ranks_by_the_models_that_show_it) {
    const struct {
        const char *how, *models, *words;
        int rank;
    } rows[] = {
        {NO_SYNC, " posix journal ext4", "It holds on ext4", 1},
        {NO_DATA_SYNC, " posix journal", "It holds on XFS", 2},
        {NO_FOLDER_SYNC, " posix", "only what POSIX promises, and was not seen on ext4", 3},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++) {
        const char *target = target_that_saves(rows[i].how);
        const json_t *systems = file_systems(TEST_OUTCOME(target, power_loss()));
        cr_expect_str_eq(holds_under(systems), rows[i].models);
        cr_expect_eq(test_json_integer(systems, "rank"), rows[i].rank);
        TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target, power_loss()), 1).out,
                      rows[i].words);
        TEST_STATUS(TEST_FAULTLINE("report", target, power_loss(), "-o", test_path("page.html")),
                    0);
        TEST_CONTAINS(test_read(test_path("page.html"), NULL), rows[i].words);
    }
}

Test(file_systems, any_target_runs_under_any_model) {
    const char *target = target_that_saves(NO_DATA_SYNC);
    const char *on_ext4 =
        test_write("ext4.txt", "set run.file_system=ext4\n3s power-loss n1\n3100ms restart n1\n");
    cr_expect_str_empty(TEST_OUTCOME(target, on_ext4).signature);
    cr_expect_str_empty(
        TEST_OUTCOME(target, power_loss(), "--set", "run.file_system=ext4").signature);
    struct test_outcome overruled =
        TEST_OUTCOME(target, on_ext4, "--set", "run.file_system=journal");
    cr_expect_str_eq(holds_under(file_systems(overruled)), " posix journal");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target, "--set", "run.file_system=ext"), 2).err,
                  "ext4");
}

Test(file_systems, shrinking_keeps_the_model) {
    const char *kept = test_write(
        "kept.txt", "set run.file_system=journal\n2s pause n1\n3s power-loss n1\n4s restart n1\n");
    TEST_STATUS(TEST_FAULTLINE("shrink", target_that_saves(NO_DATA_SYNC), kept, "-o", kept), 0);
    TEST_CONTAINS(test_read(kept, NULL), "set run.file_system=journal");
}

/* One seed can spare a file under one model and not under the next. */
Test(file_systems, the_luck_of_one_seed_does_not_lower_the_rank) {
    const char *target = target_that_saves(": >a; : >b; : >c; echo x >>log; sync log; "
                                           "echo new >next; sync next; mv next state");
    int reseeded = 0;
    for (int seed = 1; seed <= 12; seed++) {
        const char *text = test_format("3s power-loss n1 seed %d\n3100ms restart n1\n", seed);
        struct test_outcome outcome = TEST_OUTCOME(target, test_write("seeded.txt", text));
        if (!*outcome.signature)
            continue;
        const json_t *systems = file_systems(outcome);
        cr_expect_eq(test_json_integer(systems, "rank"), 1, "seed %d", seed);
        reseeded +=
            test_json_integer(json_array_get(json_object_get(systems, "models"), 2), "tries") > 1;
    }
    cr_expect_gt(reseeded, 0);
}

Test(file_systems, nothing_is_said_unless_the_power_was_lost) {
    const char *target = target_that_saves("exit 7");
    cr_expect_null(file_systems(TEST_OUTCOME(target, power_loss())));
    cr_expect_null(strstr(TEST_FAULTLINE("run", target, power_loss()).out, "ext4"));
}
