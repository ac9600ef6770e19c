#include "log.h"

#include "bug.h"
#include "disk.h"
#include "sdk/faultline.h"
#include "system.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEAD_RECORDS_MAX = 40, /* With more, compaction writes the file anew. */
    RECORDS_PER_READ = 64,
};

struct record {
    struct entry entry;
    uint32_t checksum;
};

static struct record *records;
static uint32_t count, capacity;
static uint32_t base, base_term;

static int file;
static uint32_t records_in_file;
static bool is_synced = true;
static struct entry last_change_read;

const struct entry *log_last_change_read(void) {
    return &last_change_read;
}

uint32_t log_base(void) {
    return base;
}

uint32_t log_last(void) {
    return base + count;
}

const struct entry *log_entry(uint32_t index) {
    assert(index > base && index <= log_last());
    return &records[index - base - 1].entry;
}

uint32_t log_term(uint32_t index) {
    return index == base ? base_term : log_entry(index)->term;
}

bool log_has(uint32_t index, uint32_t term) {
    return index >= base && index <= log_last() && log_term(index) == term;
}

static void remember(const struct record *record) {
    uint32_t index = record->entry.index;
    assert(index > base && index <= log_last() + 1);
    count = index - base;
    if (count > capacity) {
        capacity = 2 * count;
        struct record *grown = realloc(records, capacity * sizeof *records);
        if (!grown)
            die("out of memory");
        records = grown;
    }
    records[count - 1] = *record;
}

static void forget_through(uint32_t index) {
    if (index <= base)
        return;
    base_term = log_term(index);
    count = log_last() - index;
    memmove(records, records + (index - base), count * sizeof *records);
    base = index;
}

/* The new file is the log for good only once the folder is synced. */
static void rewrite_file(void) {
    close(file);
    file = disk_swap_in("log", records, count * sizeof *records);
    records_in_file = count;
    is_synced = true;
}

void log_put(const struct entry *entry) {
    struct record record = {*entry, checksum(0, entry, sizeof *entry)};
    remember(&record);
    disk_write(file, &record, sizeof record, records_in_file++ * sizeof record);
    is_synced = false;
}

void log_sync(void) {
    if (!is_synced)
        disk_sync(file);
    is_synced = true;
}

void log_compact(uint32_t index) {
    forget_through(index);
    if (records_in_file <= count + DEAD_RECORDS_MAX)
        return;
    rewrite_file();
    if (!bug(BUG_LOG_GOES_BACK))
        disk_sync_folder();
}

void log_reset(uint32_t index, uint32_t term) {
    base = index;
    base_term = term;
    count = 0;
    rewrite_file();
    disk_sync_folder();
}

/* Returns false if it stopped at a write that a power loss has torn. Nobody was told of that one,
 * or of any after it. */
static bool replay_file(void) {
    struct record chunk[RECORDS_PER_READ];
    size_t size;
    do {
        size = disk_read(file, chunk, sizeof chunk, records_in_file * sizeof *chunk);
        for (const struct record *record = chunk; record < chunk + size / sizeof *chunk; record++) {
            if (record->checksum != checksum(0, &record->entry, sizeof record->entry))
                return false;
            if (records_in_file++ == 0)
                base = record->entry.index - 1;
            remember(record);
            if (record->entry.kind == ENTRY_MEMBERS)
                last_change_read = record->entry;
        }
    } while (size == sizeof chunk);
    return size % sizeof *chunk == 0;
}

void log_open(uint32_t snapshot_index, uint32_t snapshot_term) {
    file = disk_open("log");
    base = snapshot_index;
    if (!replay_file()) {
        FAULTLINE_EVENT("torn", "index", log_last() + 1);
        disk_cut(file, records_in_file * sizeof *records);
        disk_sync(file);
    }
    if (bug(BUG_STALE_LOG_OFFSET))
        records_in_file = count;

    assert(base <= snapshot_index);
    if (base == snapshot_index)
        base_term = snapshot_term;
    /* A crash can come between saving a leader's snapshot and dropping the log that it replaces. */
    if (!log_has(snapshot_index, snapshot_term) && !bug(BUG_INSTALL_NOT_ATOMIC))
        log_reset(snapshot_index, snapshot_term);
    forget_through(snapshot_index);
}
