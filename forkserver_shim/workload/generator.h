/* generator.h: the built-in operations of each kind of workload, and when they are due.
 *
 * Each client has a row of numbered turns. What it does in a turn, and when, depends on the seed,
 * the client and the turn alone, so a fault that delays one operation moves no other. An operation
 * is a new JSON object with `f`, and `key` and `value` where it has them. */
#ifndef FL_WORKLOAD_GENERATOR_H
#define FL_WORKLOAD_GENERATOR_H

#include "target/workload_section.h"

struct fl_turn {
    uint64_t seed;
    int64_t client; /* From 0, below fl_turn_clients. */
    int64_t number; /* From 0. */
};

/* At least one for each node that has clients, though only the first `section->clients` are paced.
 */
int64_t fl_turn_clients(const struct fl_workload_section *section);

/* The time from 0 at which the turn is due. It grows with the turn's number. */
int64_t fl_turn_due(const struct fl_workload_section *section, struct fl_turn turn);
/* The first turn whose share of time does not end before `time`. */
int64_t fl_turn_at(const struct fl_workload_section *section, int64_t time);
/* Random bits of the turn's own, for a user's generator. Exact as a JSON double. */
int64_t fl_turn_seed(struct fl_turn turn);

/* No two turns write the same value. `latest` is an object that has, for each key, the value
 * which a compare-and-set should expect. */
json_t *fl_generate(const struct fl_workload_section *section, struct fl_turn turn,
                    const json_t *latest);
/* As fl_generate, but always a write that succeeds when the cluster serves. */
json_t *fl_generate_write(const struct fl_workload_section *section, struct fl_turn turn);
/* Whether that write replaces the value of a key that fl_generate uses. */
bool fl_generate_write_overwrites(const struct fl_workload_section *section);
/* The function of the mix that builds on a written value, "cas" or "append"; or NULL. */
const char *fl_generate_dependent_function(const struct fl_workload_section *section);
/* An operation of that function which succeeds straight after `write`, from fl_generate_write. */
json_t *fl_generate_dependent(const struct fl_workload_section *section, struct fl_turn turn,
                              const json_t *write);
/* A read of `key`, which may be NULL for the first key that is generated. */
json_t *fl_generate_read(const struct fl_workload_section *section, json_t *key);

/* A read of each key that the history names, in order of first use, as a new array. */
json_t *fl_generate_final_reads(const struct fl_workload_section *section,
                                const struct fl_history *history);

#endif
