/* guides.h: what `--guide` says: the guides of a search, and their settings. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A row for each guide: its identifier, name, features, generator, traits and help.
 *
 * The shim calls fl_features_FEATURES (feedback/feedback.h) on the record of each run. The mutator
 * calls fl_baseline_GENERATOR (mutator/baselines.h) in place of mutating the queue. Either may be
 * `none`. */
// clang-format off
#define FL_GUIDE_TABLE(ROW) \
    ROW(ADAPTIVE, "adaptive", hb,    none,   FL_GUIDE_LIVE_TRAITS, \
        "an agent learns which faults to choose during each run, as in Mallory") \
    ROW(UNIFORM,  "uniform",  hb,    none,   FL_GUIDE_LIVE_TRAITS, \
        "the same, but the agent ignores what it has learnt") \
    ROW(HB,       "hb",       hb,    none,   FL_GUIDE_MUTATES | FL_GUIDE_HAS_POINTS, \
        "mutates schedules that showed a new happens-before order") \
    ROW(MODEL,    "model",    model, none,   FL_GUIDE_MUTATES | FL_GUIDE_NEEDS_MODEL, \
        "mutates those that reached new states of the TLA+ model, as in ModelFuzz") \
    ROW(EDGES,    "edges",    edges, none,   FL_GUIDE_MUTATES, \
        "mutates those that took new edges in nodes built with afl-cc") \
    ROW(TRACE,    "trace",    trace, none,   FL_GUIDE_MUTATES, \
        "mutates those that gave any new sequence of events") \
    ROW(PCT,      "pct",      none,  pct,    FL_GUIDE_CHOOSES | FL_GUIDE_NEEDS_DELIVERY, \
        "a baseline that orders held messages by random priorities") \
    ROW(JEPSEN,   "jepsen",   none,  jepsen, FL_GUIDE_CHOOSES, \
        "a baseline that chooses faults as Jepsen's combined nemesis does") \
    ROW(RANDOM,   "random",   none,  random, 0, \
        "a baseline that draws a new random schedule for each run") \
    ROW(CODE,     "code",     none,  none,   FL_GUIDE_IS_SIGNAL, \
        "a signal: the blocks of the nodes' code, with no rebuild") \
    ROW(STATES,   "states",   none,  none,   FL_GUIDE_IS_SIGNAL, \
        "a signal: roles, faults in force, and how the replicas lag") \
    ROW(ORDERS,   "orders",   none,  none,   FL_GUIDE_IS_SIGNAL, \
        "a signal: the order of unusual events that are close together")
// clang-format on

#define FL_GUIDES_DEFAULT "adaptive,code,states,orders"

#define FL_GUIDE_HELP_LINE(id, name, features, generator, traits, help) "  " name ": " help "\n"
#define FL_GUIDES_HELP FL_GUIDE_TABLE(FL_GUIDE_HELP_LINE)

#define FL_GUIDE_ID(id, ...) FL_GUIDE_##id,
enum fl_guide { FL_GUIDE_TABLE(FL_GUIDE_ID) FL_GUIDE_COUNT };

enum fl_guide_trait {
    FL_GUIDE_CHOOSES = 1 << 0, /* It decides how faults are chosen, so a search has at most one. */
    FL_GUIDE_IS_LIVE = 1 << 1,
    FL_GUIDE_NEEDS_MODEL = 1 << 2,
    FL_GUIDE_NEEDS_DELIVERY = 1 << 3,
    FL_GUIDE_IS_SIGNAL = 1 << 4,  /* Its features have moments, at which live runs can branch. */
    FL_GUIDE_HAS_POINTS = 1 << 5, /* Its features include the kinds of trigger point. */
    FL_GUIDE_MUTATES = 1 << 6,    /* Its features have no moments, so it needs mutants. */
    FL_GUIDE_LIVE_TRAITS = FL_GUIDE_CHOOSES | FL_GUIDE_IS_LIVE | FL_GUIDE_HAS_POINTS,
};

/* A bit for each enum fl_guide. */
typedef uint32_t fl_guide_set;

/* All zeroes gives no features. */
struct fl_guides {
    fl_guide_set set;
    /* These two are 0 unless given, because their defaults follow the workload's duration. */
    int64_t window_us, interval_us;
    double threshold, temperature;
    double branch_share; /* Of the live runs. */
    bool per_node;       /* Summaries take nothing in at a receive. */
    int64_t depth;       /* Of PCT. */
    bool only_swaps;     /* Delivery schedules get ModelFuzz's mutations and no others. */
};

/* Reads guides and KEY=VALUE settings, joined by commas. NULL, or settings alone, mean the default
 * guide. One that is unknown is an error. */
int fl_guides_parse(const char *text, struct fl_guides *guides, struct fl_error *err);

const char *fl_guide_name(enum fl_guide guide);
bool fl_guides_has(fl_guide_set set, enum fl_guide guide);
/* The name of the first guide of the set with that trait, or NULL. */
const char *fl_guides_with(fl_guide_set set, enum fl_guide_trait trait);
/* True if AFL is shown no features at all. */
bool fl_guides_blind(fl_guide_set set);
/* The guide whose generator makes the schedules, or FL_GUIDE_COUNT if they are mutants. */
enum fl_guide fl_guides_baseline(fl_guide_set set);
