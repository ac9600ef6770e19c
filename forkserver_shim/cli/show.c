#include "cli/cli.h"
#include "proto/text_form.h"

#include <stdio.h>

static int show(const struct fl_arguments *arguments, struct fl_error *err) {
    struct fl_schedule schedule = {0};
    if (fl_schedule_load(arguments->operands[0], &schedule, err) != 0)
        return -1;
    struct fl_buffer text = {0};
    fl_schedule_print(&schedule, &text);
    fputs(text.data, stdout);
    fl_buffer_free(&text);
    fl_schedule_free(&schedule);
    return FL_EXIT_PASS;
}

const struct fl_command fl_command_show = {
    .name = "show",
    .summary = "Print a schedule as text",
    .details = "`faultline encode` turns that text back into the same bytes.\n",
    .syntax = {.operands = {"SCHEDULE"}},
    .run = show,
};
