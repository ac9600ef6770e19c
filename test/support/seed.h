/* seed.h: the one seed from which every random test replays. */
#ifndef FL_TEST_SEED_H
#define FL_TEST_SEED_H

#include <stdint.h>

/* FL_SEED from the environment, or 1. A failing test prints it. */
uint64_t test_seed(void);

#endif
