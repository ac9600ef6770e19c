/* blocks.h: the blocks of their code that the nodes reach in one run, with no rebuild.
 *
 * Each block that counts (block_scope.h) has a breakpoint from the start of the boot, which fires
 * once for the whole cluster. So what the boot reaches costs a run from a checkpoint nothing, and
 * is no hit. The hits depend on the schedule and the target alone. */
#pragma once

#include "code/block_cache.h"
#include "timeline/hit.h"
#include "timeline/timeline.h"

struct fl_blocks;

/* Create it before the first job, and destroy it after the simulation. The cache must last as long.
 */
struct fl_blocks *fl_blocks_create(struct fl_sim *sim, const struct fl_timeline *timeline,
                                   struct fl_block_cache *cache);
struct fl_block_cache *fl_blocks_cache(const struct fl_blocks *blocks);

/* The rest accept NULL. */
void fl_blocks_destroy(struct fl_blocks *blocks);
/* Call at time 0. */
void fl_blocks_begin(struct fl_blocks *blocks);
/* Each block that was first reached since then, once, with its fl_block_feature. It grows as the
 * run goes on. NULL for NULL. */
const struct fl_hits *fl_blocks_hits(const struct fl_blocks *blocks);
