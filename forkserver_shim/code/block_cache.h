/* block_cache.h: the maps of the modules that runs have loaded, so that each is disassembled once.
 *
 * It is shared with every process that is forked after its creation, in both directions. It lies
 * outside the heap, which each run from a checkpoint has to copy. */
#pragma once

#include "code/block_map.h"
#include "sim/probes.h"
#include "target/coverage_section.h"

struct fl_block_cache;

/* Returns NULL on error. */
struct fl_block_cache *fl_block_cache_create(struct fl_error *err);
/* Accepts NULL. */
void fl_block_cache_destroy(struct fl_block_cache *cache);

/* The map of that code's file, which lasts as long as the cache; or NULL if it has no blocks. */
const struct fl_block_map *fl_block_cache_get(struct fl_block_cache *cache,
                                              const struct fl_sim_code *code,
                                              const struct fl_coverage_section *rules);
/* Sets `at_boot` for the block at that offset, in the maps with that id. */
void fl_block_cache_note_boot(struct fl_block_cache *cache, uint64_t id, uint32_t offset);

/* Saves the maps that are new or have changed since the last call. Quick if there are none. */
int fl_block_cache_save(struct fl_block_cache *cache, const char *folder, struct fl_error *err);
