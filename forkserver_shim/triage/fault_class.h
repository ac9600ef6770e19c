/* fault_class.h: faults that can stand in for each other as the cause of a bug. */
#ifndef FL_TRIAGE_FAULT_CLASS_H
#define FL_TRIAGE_FAULT_CLASS_H

#include "proto/step.h"

/* Bits of a set. */
enum fl_fault_class {
    FL_CLASS_DELAY = 1 << 0, /* Messages are late or lost, also because a node is slow. */
    FL_CLASS_RESTART = 1 << 1,
    FL_CLASS_POWER_LOSS = 1 << 2,
    FL_CLASS_CLOCK = 1 << 3,
    FL_CLASS_DISK_ERROR = 1 << 4,
    FL_CLASS_DAMAGE = 1 << 5,
    FL_CLASS_ADMIN = 1 << 6,
    FL_CLASS_UPGRADE = 1 << 7,
    FL_CLASSES_END = 1 << 8,
};

/* Empty for what is no fault. A power loss is also a restart. */
unsigned fl_classes_of_kind(enum fl_kind kind);

/* Appends the name of each. */
void fl_classes_names(unsigned classes, struct fl_names *names);
/* Empty for a name that it does not know. */
unsigned fl_class_named(const char *name);

#endif
