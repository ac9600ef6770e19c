#include "triage/fault_class.h"

#include <string.h>

static const char *const names_by_bit[] = {"delay",      "restart", "power-loss", "clock",
                                           "disk-error", "damage",  "admin",      "upgrade"};

unsigned fl_classes_of_kind(enum fl_kind kind) {
    switch (kind) {
    case FL_STEP_KILL:
    case FL_STEP_STOP:
        return FL_CLASS_RESTART;
    case FL_STEP_POWER_LOSS:
        return FL_CLASS_RESTART | FL_CLASS_POWER_LOSS;
    case FL_STEP_CLOCK_JUMP:
    case FL_STEP_CLOCK_DRIFT:
        return FL_CLASS_CLOCK;
    case FL_STEP_DISK_ERROR:
    case FL_STEP_DISK_FULL:
        return FL_CLASS_DISK_ERROR;
    case FL_STEP_WIPE:
    case FL_STEP_BIT_FLIP:
    case FL_STEP_TRUNCATE:
        return FL_CLASS_DAMAGE;
    case FL_STEP_ADMIN:
        return FL_CLASS_ADMIN;
    case FL_STEP_UPGRADE:
    case FL_STEP_PROCEDURE:
        return FL_CLASS_UPGRADE;
    default:
        return fl_kind_is_fault(kind) ? FL_CLASS_DELAY : 0;
    }
}

void fl_classes_names(unsigned classes, struct fl_names *names) {
    for (size_t bit = 0; bit < FL_COUNT(names_by_bit); bit++) {
        if (classes & 1u << bit)
            fl_names_add(names, names_by_bit[bit]);
    }
}

unsigned fl_class_named(const char *name) {
    for (size_t bit = 0; bit < FL_COUNT(names_by_bit); bit++) {
        if (strcmp(name, names_by_bit[bit]) == 0)
            return 1u << bit;
    }
    return 0;
}
