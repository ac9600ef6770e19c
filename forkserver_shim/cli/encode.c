#include "cli/cli.h"
#include "proto/wire.h"

static int encode(const struct fl_arguments *arguments, struct fl_error *err) {
    struct fl_schedule schedule = {0};
    if (fl_schedule_load(arguments->operands[0], &schedule, err) != 0)
        return -1;
    int status = fl_wire_save(&schedule, fl_option_text(arguments, "output"), err);
    fl_schedule_free(&schedule);
    return status == 0 ? FL_EXIT_PASS : -1;
}

const struct fl_command fl_command_encode = {
    .name = "encode",
    .summary = "Turn a text schedule into the wire form",
    .details = "afl-tmin needs the wire form. `faultline run` reads both.\n",
    .syntax = {.operands = {"TEXT"},
               .options = {{.name = "output",
                            .letter = 'o',
                            .value = "FILE",
                            .help = "The file to write",
                            .required = true}}},
    .run = encode,
};
