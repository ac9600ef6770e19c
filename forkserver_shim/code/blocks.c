#include "code/blocks.h"

#include "base/table.h"
#include "sim/coverage.h"
#include "target/target.h"

#include <stdlib.h>
#include <string.h>

struct block {
    uint64_t id; /* Of its map. */
    uint32_t offset;
};

struct fl_blocks {
    const struct fl_sim *sim;
    const struct fl_timeline *timeline;
    struct fl_block_cache *cache;
    bool begun;
    FL_VEC(struct block) at_boot; /* Until then. */
    struct fl_table reached;      /* Nodes may run the same code from several files. */
    struct fl_hits hits;
};

static struct fl_sim_sites sites_of(void *context, const struct fl_sim_code *code) {
    const struct fl_blocks *blocks = context;
    const struct fl_target *target = fl_timeline_target(blocks->timeline);
    const struct fl_block_map *map =
        (size_t)code->machine < target->nodes.count
            ? fl_block_cache_get(blocks->cache, code, &target->coverage)
            : NULL;
    return map ? (struct fl_sim_sites){map->id, map->offsets, map->block_count}
               : (struct fl_sim_sites){0};
}

static void on_reached(void *context, uint64_t id, uint32_t offset, int machine) {
    struct fl_blocks *blocks = context;
    struct fl_hit hit = {fl_block_feature(id, offset), fl_sim_now(blocks->sim), 0, machine};
    if (fl_table_get(&blocks->reached, hit.feature))
        return;
    fl_table_put(&blocks->reached, hit.feature, hit.feature);
    fl_timeline_events(blocks->timeline, &hit.events);
    if (blocks->begun)
        FL_PUSH(&blocks->hits, hit);
    else
        FL_PUSH(&blocks->at_boot, (struct block){id, offset});
}

struct fl_blocks *fl_blocks_create(struct fl_sim *sim, const struct fl_timeline *timeline,
                                   struct fl_block_cache *cache) {
    struct fl_blocks *blocks = fl_alloc(sizeof *blocks);
    *blocks = (struct fl_blocks){
        .sim = sim, .timeline = timeline, .cache = cache, .reached.is_set = true};
    fl_sim_cover(sim, (struct fl_sim_coverage){blocks, sites_of, on_reached});
    return blocks;
}

struct fl_block_cache *fl_blocks_cache(const struct fl_blocks *blocks) {
    return blocks->cache;
}

void fl_blocks_destroy(struct fl_blocks *blocks) {
    if (!blocks)
        return;
    free(blocks->at_boot.items);
    free(blocks->hits.items);
    fl_table_free(&blocks->reached);
    free(blocks);
}

void fl_blocks_begin(struct fl_blocks *blocks) {
    if (!blocks)
        return;
    blocks->begun = true;
    FL_EACH (block, &blocks->at_boot)
        fl_block_cache_note_boot(blocks->cache, block->id, block->offset);
    free(blocks->at_boot.items);
    memset(&blocks->at_boot, 0, sizeof blocks->at_boot);
}

const struct fl_hits *fl_blocks_hits(const struct fl_blocks *blocks) {
    return blocks ? &blocks->hits : NULL;
}
