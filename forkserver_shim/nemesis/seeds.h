/* seeds.h: random schedules with a target's faults, to start a campaign from. */
#ifndef FL_NEMESIS_SEEDS_H
#define FL_NEMESIS_SEEDS_H

#include "proto/base/error.h"

#include <stdint.h>

struct fl_target;

/* Writes `count` schedules into the folder, which it creates, as seed-0001 and so on. The first
 * few do not depend on `count`. Each carries the target's profile and those of its parameters that
 * were set, so that it and all that the mutator makes of it replay alone. */
int fl_seeds_write(const struct fl_target *target, const char *folder, uint64_t count,
                   uint64_t seed, struct fl_error *err);

#endif
