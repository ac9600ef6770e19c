#include "nemesis/seeds.h"
#include "cli/cli.h"
#include "target/target.h"

enum { COUNT_DEFAULT = 16, COUNT_MAX = 1000000 };

static int seeds(const struct fl_arguments *arguments, struct fl_error *err) {
    uint64_t count = COUNT_DEFAULT;
    uint64_t seed = 1;
    if (fl_option_number(arguments, "count", 1, COUNT_MAX, &count, err) != 0 ||
        fl_option_number(arguments, "seed", 0, UINT64_MAX, &seed, err) != 0)
        return -1;
    struct fl_target *target = fl_target_load(arguments->operands[0], arguments->settings.items,
                                              arguments->settings.count, err);
    if (!target)
        return -1;
    int status = fl_seeds_write(target, fl_option_text(arguments, "output"), count, seed, err);
    fl_target_free(target);
    return status == 0 ? FL_EXIT_PASS : -1;
}

const struct fl_command fl_command_seeds = {
    .name = "seeds",
    .summary = "Write random schedules with a target's faults",
    .details = "Each one tells the mutator the target's nodes, roles, faults and events, and\n"
               "carries the parameters given with --set.\n",
    .syntax = {.operands = {"TARGET"},
               .options =
                   {{.name = "output",
                     .letter = 'o',
                     .value = "DIR",
                     .help = "The folder to write them into",
                     .required = true},
                    {.name = "count", .letter = 'n', .value = "N", .help = "How many (default 16)"},
                    {.name = "seed",
                     .value = "S",
                     .help = "The same seed gives the same schedules (default 1)"},
                    FL_OPTION_SET}},
    .run = seeds,
};
