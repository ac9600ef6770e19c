/* signal.h: what the signals share. A signal follows a run event by event, and says which features
 * each event shows. Private to feedback/. */
#pragma once

#include "base/table.h"
#include "proto/exchange/moments.h"
#include "timeline/timeline.h"

/* An event of a node, with what each signal would otherwise work out for itself. */
struct fl_sighting {
    const struct fl_event *event;
    uint64_t class_hash;
    uint64_t role_hash;               /* Of the node's role after the event, or 0. */
    const struct fl_kind_info *fault; /* If the event is a fault or its undoing. */
    enum fl_kind fault_kind;
    bool is_undeclared_line, is_between_nodes;
};

/* Each feature of the run so far, where it first occurred. */
struct fl_firsts {
    FL_VEC(struct fl_first {
        uint64_t feature;
        uint32_t event;
        uint8_t family;
    })
    list;
    struct fl_table known;
    bool is_open;         /* Features count only from time 0. */
    uint32_t event;       /* The present one. */
    uint8_t disagreement; /* At present. */
};

/* Far quicker than hashing bytes. The order of the two matters. */
static inline uint64_t fl_mix(uint64_t hash, uint64_t more) {
    hash = (hash * UINT64_C(0x9e3779b97f4a7c15) ^ more) * UINT64_C(0xd6e8feb86659fd93);
    return (hash ^ hash >> 32) + 1;
}

/* The present event shows this feature. */
void fl_firsts_add(struct fl_firsts *firsts, enum fl_family family, uint64_t feature);
