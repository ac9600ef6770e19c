/* generate.h: random steps for a profile, shared by `faultline seeds` and the mutator.
 *
 * Bugs tend to need a few related steps close together, so the unit is the episode: a fault,
 * perhaps one or two more steps soon after and often on the same victim, and their undoing.
 * Times scale with the profile's duration. */
#pragma once

#include "base/rng.h"
#include "proto/schedule.h"

struct fl_generator {
    struct fl_schedule *schedule;     /* Takes the steps, and owns the names that are returned. */
    const struct fl_profile *profile; /* Has nodes and a duration. */
    struct fl_rng *rng;
};

/* ---- draw.c: the parts of a step ---- */

/* Each doubling between the bounds is about as likely as any other. `low` is above 0. */
uint64_t fl_log_uniform(struct fl_rng *rng, uint64_t low, uint64_t high);
/* A moment in the workload, early enough for a fault to have consequences. */
uint32_t fl_draw_time(const struct fl_generator *generator);
/* A short while: from a message's round trip to about an election timeout. */
uint32_t fl_draw_moment(const struct fl_generator *generator);
/* How long a fault lasts: mostly long enough for the cluster to react. */
uint32_t fl_draw_span(const struct fl_generator *generator);
/* Faults that follow each other through a whole run stop at this time. */
uint32_t fl_faults_end(const struct fl_profile *profile);
/* Keeps a time within the workload. */
uint32_t fl_clamp_time(const struct fl_generator *generator, int64_t time_us);

/* How often a fault is drawn; 0 if the profile has no use for it. */
unsigned fl_kind_weight(const struct fl_generator *generator, enum fl_kind kind);
/* A kind of fault that the profile allows, or 0 if there is none. */
enum fl_kind fl_draw_kind(const struct fl_generator *generator);
/* Each fills that part of a step whose kind is set. A name from a list counts as a value. */
void fl_draw_nodes(const struct fl_generator *generator, struct fl_step *step);
void fl_draw_value(const struct fl_generator *generator, struct fl_step *step);
/* Does nothing if the profile has no events. May aim the step at the node where it fires. */
void fl_draw_trigger(const struct fl_generator *generator, struct fl_step *step);
/* How many nodes one fault of that kind can strike. */
size_t fl_most_victims(const struct fl_generator *generator, enum fl_kind kind);
/* One node, mostly by its role. */
const char *fl_draw_node(const struct fl_generator *generator);
/* `size` nodes by name, or all. */
const char *fl_draw_named(const struct fl_generator *generator, size_t size);
/* Some nodes by name, and not all unless there is only one. */
const char *fl_draw_subset(const struct fl_generator *generator);
/* An administrative operation that may reverse another on the same member, or NULL. */
const char *fl_draw_undo_operation(const struct fl_generator *generator);
/* A whole step without a trigger. */
struct fl_step fl_draw_step(const struct fl_generator *generator, enum fl_kind kind,
                            uint32_t time_us);

/* ---- generate.c ---- */

/* What ends the fault, without a time. Its kind is 0 if nothing does. */
struct fl_step fl_draw_undoing(const struct fl_generator *generator, const struct fl_step *fault);

/* Each of the rest appends steps, or returns false if the profile allows no fault. */

/* A fault and, some time later, its undoing. */
bool fl_generate_fault(const struct fl_generator *generator, uint32_t time_us);
/* The same, close to the given step and related to it. */
bool fl_generate_sequel(const struct fl_generator *generator, struct fl_step first);
bool fl_generate_episode(const struct fl_generator *generator, uint32_t time_us);
/* A seed and a few episodes, in order of time, now and then with steps of the workload.
 * If the profile has delivery schedules, one of those. */
void fl_generate_schedule(const struct fl_generator *generator);
