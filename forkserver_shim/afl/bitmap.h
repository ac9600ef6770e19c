/* bitmap.h: AFL's shared coverage map. A run's cells travel as a list, because a forked child
 * would pay a page fault for each page of the map that it touched. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* AFL's usual 64 KiB would fill up with states. Its memory for each queue entry grows with this. */
enum { FL_BITMAP_CELLS = 1 << 19 };

/* The variable in which an AFL tool names the map. */
#define FL_BITMAP_VARIABLE "__AFL_SHM_ID"

/* Maps the cells for the rest of the process's life. Returns NULL on error. */
uint8_t *fl_bitmap_attach(struct fl_error *err);

/* The numbers of the cells that are set, in any order and perhaps more than once. All zeroes is
 * empty; free `items`. */
struct fl_cells {
    uint32_t *items;
    size_t count, capacity;
};

/* These two replace the list. The first gives a cell for each feature, and one that is always set,
 * because AFL gives up on an empty map. The second gives one cell alone, so that AFL saves one
 * crash file for each signature. */
void fl_cells_of_features(struct fl_cells *cells, const uint64_t *features, size_t count);
void fl_cells_of_signature(struct fl_cells *cells, const char *signature);
/* Whether they set the same cells. */
bool fl_cells_equal(const struct fl_cells *left, const struct fl_cells *right);

/* The map must be empty, as AFL's tools leave it before each run. */
void fl_bitmap_show(uint8_t *map, const uint32_t *cells, size_t count);
/* The mark for "the target cannot be executed", at which every AFL tool stops. */
void fl_bitmap_show_broken(uint8_t *map);
bool fl_bitmap_is_broken(const uint8_t *map);
