/* workload_section.h: the `workload`, `client` and `admin` sections of target.yaml.
 * docs/clients.md is their reference. */
#ifndef FL_TARGET_WORKLOAD_SECTION_H
#define FL_TARGET_WORKLOAD_SECTION_H

#include "oracle/history/check.h"

/* Whom the nemesis asks to do an administrative operation, unless the step says. */
enum fl_admin_via { FL_ADMIN_VIA_SUBJECT, FL_ADMIN_VIA_LEADER };

/* An operation that the nemesis may ask for. It has one node as its subject. */
struct fl_admin_operation {
    const char *name;
    enum fl_admin_via via;
    int undo;       /* Index of the operation that reverses it, or -1. */
    bool takes_out; /* Until it is undone, the subject counts as a node that is down. */
};

struct fl_workload_section {
    bool custom;               /* The user's generator makes the operations; no `model` applies. */
    enum fl_check_model model; /* The kind of workload, and so the checker for its history. */
    int64_t duration_ns;       /* How long a run with no faults generates operations. */
    FL_VEC(struct fl_admin_operation) admin;
};

#endif
