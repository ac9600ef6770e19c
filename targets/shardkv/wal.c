/* wal.c: one file of records, of which the last about each thing counts. */
#include "bug.h"
#include "node.h"
#include "targets/raftkv/disk.h"
#include "targets/raftkv/system.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RECORDS_PER_READ = 64 };

struct record {
    uint32_t checksum; /* Of the rest. */
    enum { SHARD_RECORD = 1, DECISION_RECORD, START_RECORD } kind;
    union {
        struct shard shard;
        struct decision decision;
        uint32_t incarnation;
    };
};

static int file;
static uint32_t count, count_max;

static uint32_t checksum_of(const struct record *record) {
    return checksum(0, &record->kind, sizeof *record - sizeof record->checksum);
}

static bool is_locked_for_writing(const struct shard *shard) {
    for (int slot = 0; slot < SLOTS; slot++) {
        if (shard->changes[slot] != 0)
            return shard->prepared != 0;
    }
    return false;
}

static void checkpoint(void) {
    struct record records[1 + SHARDS + TRANSACTIONS_MAX] = {0};
    records[0].kind = START_RECORD;
    records[0].incarnation = node.incarnation;
    count = 1;
    EACH_SHARD (shard) {
        records[count].kind = SHARD_RECORD;
        records[count].shard = *shard;
        if (bug(BUG_TORN_READ) && !is_locked_for_writing(shard))
            records[count].shard.prepared = 0;
        count++;
    }
    EACH_TRANSACTION (transaction) {
        if (transaction->state == COMMITTING) {
            records[count].kind = DECISION_RECORD;
            records[count++].decision = transaction->decision;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        records[i].checksum = checksum_of(&records[i]);
    close(file);
    file = disk_replace("wal", records, count * sizeof *records);
    fprintf(stderr, "wrote a checkpoint of %u records\n", count);
}

static void append(struct record *record, enum durability durability) {
    if (count >= count_max) {
        checkpoint();
        return;
    }
    record->checksum = checksum_of(record);
    disk_write(file, record, sizeof *record, count++ * sizeof *record);
    if (durability == SYNCED)
        disk_sync(file);
}

void wal_save_shard(const struct shard *shard, enum durability durability) {
    append(&(struct record){.kind = SHARD_RECORD, .shard = *shard}, durability);
}

void wal_save_decision(const struct decision *decision, enum durability durability) {
    struct record record = {.kind = DECISION_RECORD, .shard = {0}};
    record.decision = *decision;
    append(&record, durability);
}

/* Returns false if it stopped at a write that a power loss has torn. Nothing rests on that one, or
 * on any after it. */
static bool replay(void) {
    struct record chunk[RECORDS_PER_READ];
    size_t size;
    do {
        size = disk_read(file, chunk, sizeof chunk, count * sizeof *chunk);
        for (const struct record *record = chunk; record < chunk + size / sizeof *chunk; record++) {
            if (record->checksum != checksum_of(record))
                return false;
            if (record->kind == SHARD_RECORD)
                node.shards[record->shard.number] = record->shard;
            else if (record->kind == DECISION_RECORD)
                coordinator_recover(&record->decision);
            else
                node.incarnation = record->incarnation;
            count++;
        }
    } while (size == sizeof chunk);
    return size % sizeof *chunk == 0;
}

void wal_open(uint32_t threshold) {
    count_max = threshold;
    file = disk_open("wal");
    if (!replay()) {
        fprintf(stderr, "dropping the torn end of the log after %u records\n", count);
        disk_cut(file, count * sizeof(struct record));
        disk_sync(file);
    }
    EACH_SHARD (shard) {
        if (bug(BUG_DOUBLE_COMMIT) && shard->state == OWNED)
            memset(shard->last_committed, 0, sizeof shard->last_committed);
    }
    struct record record = {.kind = START_RECORD, .shard = {0}};
    record.incarnation = ++node.incarnation;
    append(&record, SYNCED);
}
