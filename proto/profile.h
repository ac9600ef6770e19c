/* profile.h: what the mutator needs to know about a target. Each schedule carries a copy. */
#ifndef FL_PROTO_PROFILE_H
#define FL_PROTO_PROFILE_H

#include "proto/names.h"

#include <stdint.h>

enum fl_profile_list {
    FL_PROFILE_NODES,
    FL_PROFILE_GROUPS, /* Only if there are several. */
    FL_PROFILE_ROLES,
    FL_PROFILE_EVENTS,            /* Classes to aim triggers at. */
    FL_PROFILE_OPERATIONS,        /* Administrative ones that concern no particular member. */
    FL_PROFILE_MEMBER_OPERATIONS, /* Those that do. */
    FL_PROFILE_UNDO_OPERATIONS,   /* Those that do, and that reverse another. */
    FL_PROFILE_LISTS,
};

/* All zeroes is empty. */
struct fl_profile {
    struct fl_names lists[FL_PROFILE_LISTS];
    uint64_t faults;      /* FL_KIND_BIT of each kind that the target claims to survive. */
    uint32_t duration_us; /* Of the workload. */
    uint32_t at_once;     /* Most nodes that may be out of service at a time. */
};

/* Fills the empty `copy`. */
void fl_profile_copy(const struct fl_profile *profile, struct fl_profile *copy);
/* Leaves the profile empty and usable. */
void fl_profile_free(struct fl_profile *profile);

#endif
