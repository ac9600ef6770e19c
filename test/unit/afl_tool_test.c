#include "afl/tool.h"
#include "test/support/command.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

static struct fl_afl_tool tool_of(const char *command) {
    struct fl_names words = {0};
    char *rest = test_own(fl_strdup(command));
    for (char *word; (word = strsep(&rest, " "));)
        fl_names_add(&words, word);
    struct fl_afl_tool tool = fl_afl_tool_of_command(&words);
    fl_names_free(&words);
    return tool;
}

Test(afl_tool, only_the_option_t_is_a_limit) {
    const struct {
        const char *command;
        int limit_ms;
        bool times_runs_by_it;
    } cases[] = {
        {"afl-fuzz -i in -o out -- faultline run -t 5 @@", 0, false},
        {"/usr/bin/afl-fuzz -i in -t 500 -o out faultline run x @@", 500, true},
        {"afl-fuzz -iinput -otmp5 -T -t9 -- faultline", 0, false},
        {"afl-fuzz -Dt70 -- faultline", 70, true},
        {"afl-fuzz -t 500+ -- faultline", 500, false},
        {"afl-fuzz -9 future -t 20 -- faultline", 20, true},
        {"afl-showmap -m none -t none -Z -- faultline", 0, false},
        {"afl-showmap -e -t 30 -- faultline", 30, true},
        {"afl-tmin -x -t 40 -- faultline", 40, true},
        {"afl-tmin -t", 0, false},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        struct fl_afl_tool tool = tool_of(cases[i].command);
        cr_expect(tool.is_known && tool.limit_ms == cases[i].limit_ms &&
                      tool.times_runs_by_it == cases[i].times_runs_by_it,
                  "%s", cases[i].command);
    }
}

Test(afl_tool, only_the_first_run_of_afl_cmin_is_a_probe) {
    cr_expect_not(tool_of("afl-showmap -o - -Z -- faultline").only_probes);
    setenv("AFL_CMIN_ALLOW_ANY", "1", 1);
    cr_expect(tool_of("afl-showmap -o - -Z -- faultline").only_probes);
    cr_expect(tool_of("afl-showmap -o out/.traces/.run_test -Z -- faultline").only_probes);
    cr_expect_not(tool_of("afl-showmap -o out/.traces/a -Z -- faultline").only_probes);
    cr_expect_not(tool_of("afl-showmap -o - -- faultline").only_probes);
}

Test(afl_tool, another_program_is_unknown) {
    cr_expect_not(tool_of("python3 -t 5").is_known);
    struct fl_afl_tool self = fl_afl_tool_study(getpid());
    cr_expect_not(self.is_known || self.is_versioned || fl_afl_tool_study(-1).is_known);
}
