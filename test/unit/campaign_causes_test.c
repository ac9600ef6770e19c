/* Which shrunk schedules count as one cause. */
#include "triage/cause.h"
#include "triage/fault_class.h"

#include <criterion/criterion.h>

enum {
    DELAY = FL_CLASS_DELAY,
    RESTART = FL_CLASS_RESTART,
    ADMIN = FL_CLASS_ADMIN,
    FRAGILE = false,
    ROBUST = true,
};

Test(campaign_causes, differ_by_their_stacks_or_by_what_they_surely_need) {
    static const struct {
        struct fl_cause known, later;
        bool explains;
    } rows[] = {
        {{"", 0, RESTART, ROBUST}, {"", 0, RESTART | DELAY, ROBUST}, true},
        {{"", 0, DELAY, ROBUST}, {"", 0, RESTART | DELAY, FRAGILE}, true},
        {{"", 0, DELAY, ROBUST}, {"", 0, RESTART | DELAY, ROBUST}, false},
        {{"", 0, RESTART | DELAY, FRAGILE}, {"", 0, DELAY, FRAGILE}, false},
        {{"", 0, DELAY, FRAGILE}, {"", 0, RESTART, FRAGILE}, false},
        {{"", 0, ADMIN, FRAGILE}, {"", 0, RESTART, FRAGILE}, false},
        {{"get<load", 0, RESTART, ROBUST}, {"get<apply", 0, RESTART, ROBUST}, false},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++)
        cr_expect_eq(fl_cause_explains(&rows[i].known, &rows[i].later), rows[i].explains, "row %zu",
                     i);
}

Test(campaign_causes, every_fault_has_a_class_whose_name_reads_back) {
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++) {
        struct fl_names names = {0};
        unsigned classes = 0;
        fl_classes_names(fl_classes_of_kind(kind), &names);
        FL_EACH (name, &names)
            classes |= fl_class_named(*name);
        cr_expect_eq(classes, fl_classes_of_kind(kind));
        cr_expect_eq(classes != 0, fl_kind_is_fault(kind), "%s", fl_kind_info(kind)->name);
        fl_names_free(&names);
    }
}
