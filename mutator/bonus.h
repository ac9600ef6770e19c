/* bonus.h: what an input earns by being the first to reach states of the target's model. */
#pragma once

#include "mutator/mutations.h"

/* NULL if the input has none, or if `shared` is NULL. */
struct fl_bonus *fl_bonus_find(struct fl_shared_state *shared, const void *input, size_t size);

/* How many more mutants the input gets at this pick. Accepts NULL. */
uint32_t fl_bonus_claim(struct fl_bonus *bonus);

/* Under the guide `model`, draws a way by the new states that each has brought lately. Otherwise,
 * and for NULL, it is FL_WAY_MUTATE. */
enum fl_way fl_way_draw(const struct fl_shared_state *shared, struct fl_rng *rng);

/* Keeps the schedule up to one of its new states, so that the run gets there again, and draws the
 * rest anew. False, with the schedule unchanged, if nothing can follow or `bonus` is
 * NULL. */
bool fl_bonus_branch(const struct fl_mutant *mutant, const struct fl_bonus *bonus);
