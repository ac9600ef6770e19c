#include "afl/bitmap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <xxhash.h>

/* AFL reads the first four cells as a word. Cells only ever hold 1, because afl-showmap 4.04c
 * drops most other counts. */
enum { CONSTANT_CELL = 4, FIRST_FREE_CELL = 5 };
static const uint32_t exec_failed = 0xfee1dead;

/* The id of the System V segment that the variable names, or -1. */
static int find_segment(const char *variable, struct shmid_ds *segment) {
    const char *name = getenv(variable);
    char *end = NULL;
    int id = name ? (int)strtol(name, &end, 10) : -1;
    return name && end != name && !*end && shmctl(id, IPC_STAT, segment) == 0 ? id : -1;
}

/* Otherwise the segment outlives an afl-fuzz that gets SIGKILL. Linux keeps it, and lets later
 * processes attach it, for as long as the tool has it attached. */
static void remove_with_tool(const char *variable) {
    struct shmid_ds segment;
    int id = find_segment(variable, &segment);
    if (id >= 0 && segment.shm_nattch > 0)
        shmctl(id, IPC_RMID, NULL);
}

uint8_t *fl_bitmap_attach(struct fl_error *err) {
    remove_with_tool(FL_BITMAP_VARIABLE);
    remove_with_tool("__AFL_SHM_FUZZ_ID"); /* For inputs; we take ours from a file. */
    struct shmid_ds segment;
    int id = find_segment(FL_BITMAP_VARIABLE, &segment);
    if (id < 0) {
        fl_error_set(err, "%s does not name a System V shared memory segment", FL_BITMAP_VARIABLE);
        fl_error_hint(err, "unset it outside AFL; AFL++ built with USEMMAP is not supported");
        return NULL;
    }
    if (segment.shm_segsz < FL_BITMAP_CELLS) {
        fl_error_set(err, "AFL's map has %zu cells, and faultline needs %d", segment.shm_segsz,
                     FL_BITMAP_CELLS);
        fl_error_hint(err, "set AFL_MAP_SIZE=%d", FL_BITMAP_CELLS);
        return NULL;
    }
    void *cells = shmat(id, NULL, 0);
    if (cells == (void *)-1) {
        fl_error_set(err, "cannot attach AFL's map: %s", strerror(errno));
        return NULL;
    }
    return cells;
}

static uint32_t cell_of(uint64_t hash) {
    return FIRST_FREE_CELL + hash % (FL_BITMAP_CELLS - FIRST_FREE_CELL);
}

void fl_cells_of_features(struct fl_cells *cells, const uint64_t *features, size_t count) {
    cells->count = 0;
    FL_PUSH(cells, CONSTANT_CELL);
    for (size_t i = 0; i < count; i++)
        FL_PUSH(cells, cell_of(features[i]));
}

void fl_cells_of_signature(struct fl_cells *cells, const char *signature) {
    cells->count = 0;
    FL_PUSH(cells, cell_of(XXH3_64bits(signature, strlen(signature))));
}

bool fl_cells_equal(const struct fl_cells *left, const struct fl_cells *right) {
    uint8_t *maps = fl_alloc(2 * (size_t)FL_BITMAP_CELLS);
    fl_bitmap_show(maps, left->items, left->count);
    fl_bitmap_show(maps + FL_BITMAP_CELLS, right->items, right->count);
    bool equal = memcmp(maps, maps + FL_BITMAP_CELLS, FL_BITMAP_CELLS) == 0;
    free(maps);
    return equal;
}

void fl_bitmap_show(uint8_t *map, const uint32_t *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        map[cells[i] % FL_BITMAP_CELLS] = 1;
}

void fl_bitmap_show_broken(uint8_t *map) {
    memcpy(map, &exec_failed, sizeof exec_failed);
}

bool fl_bitmap_is_broken(const uint8_t *map) {
    return memcmp(map, &exec_failed, sizeof exec_failed) == 0;
}
