/* mutator.h: the entry points that AFL++ looks up in a custom mutator, from 4.04c on.
 * Output buffers belong to the mutator, and last until its next call. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

struct fl_mutator;

/* All that the mutator does follows from `seed` and its inputs. `afl` is not used. */
struct fl_mutator *afl_custom_init(void *afl, unsigned seed);
void afl_custom_deinit(struct fl_mutator *mutator);

/* How many mutants to make each time that AFL picks an entry. */
uint32_t afl_custom_fuzz_count(struct fl_mutator *mutator, const uint8_t *bytes, size_t size);
/* AFL has put a file into its queue. `origin` is NULL for a seed. Returns 0, for "unchanged". */
uint8_t afl_custom_queue_new_entry(struct fl_mutator *mutator, const char *path,
                                   const char *origin);
/* Gives a valid schedule whatever the bytes are, or 0 bytes if none fits in `max_size`.
 * `other` may be NULL. */
size_t afl_custom_fuzz(struct fl_mutator *mutator, const uint8_t *bytes, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size);
/* The mutations behind the last output, such as "retime+swap". */
const char *afl_custom_describe(struct fl_mutator *mutator, size_t max_length);
/* Changes nothing, but gives 0 bytes for an input that is not worth a run. */
size_t afl_custom_post_process(struct fl_mutator *mutator, uint8_t *bytes, size_t size,
                               uint8_t **out);

/* Trimming removes one step at a time, until no single step can go. The first call returns the
 * number of rounds, and the last how many are done. */
int32_t afl_custom_init_trim(struct fl_mutator *mutator, const uint8_t *bytes, size_t size);
size_t afl_custom_trim(struct fl_mutator *mutator, uint8_t **out);
int32_t afl_custom_post_trim(struct fl_mutator *mutator, unsigned char kept);

#pragma GCC visibility pop
