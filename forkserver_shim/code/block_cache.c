#include "code/block_cache.h"

#include "code/block_finder.h"
#include "code/block_scope.h"
#include "code/module.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

/* Only what is used takes memory, and a map has a few MiB at most. */
enum { CACHE_BYTES = 256 << 20 };

/* The bytes of its map follow. It is linked in only when it is whole, as a run may be killed. */
struct entry {
    struct entry *next;
    uint64_t key;
    struct fl_block_map map;
    atomic_bool is_unsaved;
};

struct fl_block_cache {
    atomic_size_t used;
    struct entry *_Atomic first;
};

struct fl_block_cache *fl_block_cache_create(struct fl_error *err) {
    struct fl_block_cache *cache = mmap(NULL, CACHE_BYTES, PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (cache == MAP_FAILED) {
        fl_error_set(err, "cannot create shared memory: %s", strerror(errno));
        return NULL;
    }
    cache->used = sizeof *cache;
    return cache;
}

void fl_block_cache_destroy(struct fl_block_cache *cache) {
    if (cache)
        munmap(cache, CACHE_BYTES);
}

static uint64_t hash_on(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, hash);
}

/* Of all that a map depends on. Parameters may change the rules. */
static uint64_t key_of(const struct fl_sim_code *code, const struct fl_coverage_section *rules) {
    const struct fl_file_identity identity = fl_file_identify(code->host_path);
    uint64_t key =
        hash_on(hash_on(XXH3_64bits(&identity, sizeof identity), code->name), code->host_path);
    FL_EACH (rule, rules)
        key = hash_on(hash_on(key + rule->includes, rule->module), rule->function);
    return key;
}

static struct entry *add(struct fl_block_cache *cache, uint64_t key, const struct fl_buffer *map) {
    size_t size = (sizeof(struct entry) + map->size + sizeof key - 1) & -sizeof key;
    size_t at = atomic_fetch_add(&cache->used, size);
    if (at + size > CACHE_BYTES)
        return NULL;
    struct entry *entry = (void *)((char *)cache + at);
    entry->key = key;
    if (map->size > 0)
        entry->is_unsaved =
            fl_block_map_decode(memcpy(entry + 1, map->data, map->size), map->size, &entry->map);
    entry->next = cache->first;
    while (!atomic_compare_exchange_weak(&cache->first, &entry->next, entry))
        continue;
    return entry;
}

const struct fl_block_map *fl_block_cache_get(struct fl_block_cache *cache,
                                              const struct fl_sim_code *code,
                                              const struct fl_coverage_section *rules) {
    const struct fl_block_scope scope = fl_block_scope_of(rules, code->name, code->host_path);
    if (!scope.has_any)
        return NULL;
    uint64_t key = key_of(code, rules);
    struct entry *entry = cache->first;
    while (entry && entry->key != key)
        entry = entry->next;
    if (!entry) {
        struct fl_buffer map = {0};
        fl_block_finder_map(code->host_path, &scope, &map);
        entry = add(cache, key, &map);
        fl_buffer_free(&map);
    }
    return entry && entry->map.block_count > 0 ? &entry->map : NULL;
}

static int compare_offsets(const void *one, const void *other) {
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

void fl_block_cache_note_boot(struct fl_block_cache *cache, uint64_t id, uint32_t offset) {
    for (struct entry *entry = cache->first; entry; entry = entry->next) {
        const struct fl_block_map *map = &entry->map;
        if (map->block_count == 0 || map->id != id)
            continue;
        const uint32_t *found =
            bsearch(&offset, map->offsets, map->block_count, sizeof offset, compare_offsets);
        if (found && !map->at_boot[found - map->offsets]) {
            map->at_boot[found - map->offsets] = 1;
            entry->is_unsaved = true;
        }
    }
}

int fl_block_cache_save(struct fl_block_cache *cache, const char *folder, struct fl_error *err) {
    for (struct entry *entry = cache->first; entry; entry = entry->next) {
        if (!entry->is_unsaved)
            continue;
        if (fl_block_map_save(&entry->map, folder, err) != 0)
            return -1;
        entry->is_unsaved = false;
    }
    return 0;
}
