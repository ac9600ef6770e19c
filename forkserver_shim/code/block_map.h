/* block_map.h: the blocks of one module that count for coverage, by function, and their calls.
 *
 * A module is a program or a library, and a block is a run of instructions that is entered at its
 * start. In a large module a whole function is one block. A campaign keeps a map of each module
 * that its runs have loaded, so that another process can tell which code they have not reached: a
 * block was reached if `at_boot` says so, or if the tally has its feature. After a rebuild or with
 * an upgrade, there is a map for each build of a module. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct fl_mapped_function {
    uint64_t address; /* In the file's own terms. 0 if the function is in another module. */
    uint32_t name;    /* For fl_block_map_name. */
    /* Its blocks are consecutive, and the first is its entry. It has none if it is only here
     * because a block calls it. */
    uint32_t first_block, block_count;
    uint32_t is_named; /* 1 if the file has a name for it. */
};

/* It points into bytes that another owns. */
struct fl_block_map {
    uint64_t id; /* A hash of the module's code. */
    uint32_t function_count, block_count, call_count, text_size;
    const struct fl_mapped_function *functions; /* In no order. */
    const uint32_t *offsets;                    /* Of each block within the file, ascending. */
    /* Block i calls the functions whose indexes are in `calls`, from first_calls[i] up to but not
     * including first_calls[i + 1]. Those are its direct calls, its jumps to the start of another
     * function, and its calls by name into other modules. A call through a pointer is missing. */
    const uint32_t *first_calls, *calls;
    /* For each block: 1 if the cluster reached it before time 0, in any configuration that was
     * booted. The runs of that configuration do not report it. */
    uint8_t *at_boot;
    const char *text; /* Starts with the name of the module's file, without its folder. */
};

/* As `events.functions` would name it, or else like "libstore.so.1+0x4f20". */
const char *fl_block_map_name(const struct fl_block_map *map, uint32_t function);
/* What runs report for the block at that offset. It is never 0. */
uint64_t fl_block_feature(uint64_t id, uint32_t offset);

/* Appends the form in which a map is kept. */
void fl_block_map_encode(const struct fl_block_map *map, struct fl_buffer *bytes);
/* Points the map into that form, which must be aligned as by malloc. Returns false if the bytes are
 * damaged. Otherwise every index and name in the map is in range. */
bool fl_block_map_decode(void *bytes, size_t size, struct fl_block_map *map);

/* Writes the map into the folder, which it creates. It keeps the `at_boot` of an earlier one. */
int fl_block_map_save(const struct fl_block_map *map, const char *folder, struct fl_error *err);

/* All zeroes is empty. */
struct fl_block_maps {
    struct fl_block_map *items; /* By the names of their modules. */
    size_t count, capacity;
    FL_VEC(struct fl_buffer) files; /* Private. */
};

/* Fills the empty `maps`, which the caller frees in any case. A missing folder has none, and a
 * damaged file is an error. It may be called while a campaign writes there. */
int fl_block_maps_read(const char *folder, struct fl_block_maps *maps, struct fl_error *err);
void fl_block_maps_free(struct fl_block_maps *maps);
