#include "proto/length.h"

#include "check/check.h"
#include "test/support/schedules.h"

#include <criterion/criterion.h>

Test(short_runs, a_length_replaces_every_end_and_any_other_length) {
    struct fl_schedule schedule = test_schedule(
        "set nodes=5\nset RUN.duration=9s\n1s kill n1\n2s end\n2s end after fsync\n3s restart\n");
    fl_schedule_set_length(&schedule, 4500000);
    cr_expect_str_eq(test_schedule_text(&schedule),
                     "set nodes=5\nset run.duration=4500ms\n1s kill n1\n3s restart\n");
    fl_schedule_restore_length(&schedule);
    cr_expect_str_eq(test_schedule_text(&schedule), "set nodes=5\n1s kill n1\n3s restart\n");
    fl_schedule_free(&schedule);
}

Test(short_runs, a_read_that_lags_shows_no_loss_in_an_unfinished_history) {
    struct fl_history history = {0};
    json_t *one = json_integer(1), *empty = json_array();
    size_t add = fl_history_invoke(&history, &(struct fl_op){.function = "add", .value = one});
    fl_history_complete(&history, add, FL_OP_OK, NULL, NULL, 0);
    size_t read = fl_history_invoke(&history, &(struct fl_op){.function = "read"});
    fl_history_complete(&history, read, FL_OP_OK, empty, NULL, 0);
    for (int unfinished = 0; unfinished <= 1; unfinished++) {
        const struct fl_check_options options = {.model = fl_workload_kind_find("set"),
                                                 .unfinished = unfinished};
        struct fl_check_result result;
        struct fl_error err = {0};
        cr_assert_eq(fl_check_history(&history, &options, &result, &err), 0, "%s", err.message);
        cr_expect_eq(result.verdict, unfinished ? FL_CHECK_INCONCLUSIVE : FL_CHECK_FINDING);
        fl_check_result_free(&result);
    }
    json_decref(one);
    json_decref(empty);
    fl_history_free(&history);
}
