/* replica.c: epochs, snapshots and the dispatch of messages. */
#include "replica.h"

#include "../raftkv/disk.h"
#include "../raftkv/log.h"
#include "../raftkv/system.h"
#include "requests.h"
#include "sdk/faultline.h"

#include <string.h>
#include <unistd.h>

enum { SNAPSHOT_EVERY = 8, ENTRIES_KEPT = 3 /* Behind a snapshot, for backups that lag. */ };

struct replica replica;
static int epoch_file;
static uint32_t snapshot_index;

void replica_start(uint32_t self) {
    replica.self = self;
    epoch_file = disk_open("epoch");
    disk_read(epoch_file, &replica.epoch, sizeof replica.epoch, 0);
    int file = disk_open("snapshot");
    size_t size = disk_read(file, &replica.store, sizeof replica.store, 0);
    close(file);
    if (size > 0 && !store_is_whole(&replica.store, size))
        die("the snapshot is damaged");
    snapshot_index = replica.store.index;
    log_open(snapshot_index, replica.store.term);
    FAULTLINE_EVENT("recovered", "epoch", replica.epoch, "last", log_last(), "commit",
                    snapshot_index);
}

static void save_snapshot(void) {
    close(disk_replace("snapshot", &replica.store, store_size(&replica.store)));
    snapshot_index = replica.store.index;
}

void replica_reset(const struct store *snapshot) {
    memcpy(&replica.store, snapshot, store_size(snapshot));
    /* In this order, a crash loses nothing. log_open finishes the job. */
    save_snapshot();
    log_reset(snapshot_index, replica.store.term);
}

void replica_commit(uint32_t index) {
    struct store *store = &replica.store;
    while (store->index < index) {
        const char *result = store_apply(store, log_entry(store->index + 1));
        FAULTLINE_EVENT("committed", "epoch", replica.epoch, "index", store->index, "digest",
                        store->digest);
        requests_on_commit(store->index, result);
    }
    if (store->index - snapshot_index >= SNAPSHOT_EVERY) {
        save_snapshot();
        log_compact(snapshot_index - ENTRIES_KEPT);
        FAULTLINE_EVENT("compacted", "index", snapshot_index);
    }
}

static void enter_epoch(uint32_t epoch) {
    disk_write(epoch_file, &epoch, sizeof epoch, 0);
    disk_sync(epoch_file);
    requests_abandon();
    replica.epoch = epoch;
    replica.primary = 0;
    replica.proposed = 0;
}

static void on_view(const struct message *message) {
    struct view view;
    memcpy(&view, message->entries, sizeof view);
    if (view.epoch < replica.epoch || view.version <= replica.view.version)
        return;
    bool is_new = view.epoch > replica.epoch;
    if (is_new)
        enter_epoch(view.epoch);
    replica.view = view;
    replica.proposed = 0;
    if (view.primary != replica.self) {
        replica.primary = view.primary;
        if (is_new)
            FAULTLINE_EVENT("backup", "epoch", replica.epoch);
    } else if (is_primary()) {
        FAULTLINE_EVENT("in-sync", "epoch", replica.epoch, "set", view.in_sync);
        primary_advance();
    } else if (is_new) {
        primary_start();
    }
}

void replica_receive(const struct message *message) {
    const struct header *header = &message->header;
    if (header->from == VIEW_SERVER) {
        if (header->type == VIEW && header->size == sizeof(struct view))
            on_view(message);
        return;
    }
    if (header->term > replica.epoch) {
        enter_epoch(header->term);
        FAULTLINE_EVENT("backup", "epoch", replica.epoch);
    }
    if (header->type == APPEND || header->type == SNAPSHOT)
        backup_receive(message);
    else if (header->type == APPEND_REPLY && is_primary() && header->term == replica.epoch)
        primary_on_reply(header);
}

void replica_ping(void) {
    struct ping ping = {replica.view.version, is_primary(), replica.proposed};
    peers_send(VIEW_SERVER,
               (struct header){.type = PING, .term = replica.epoch, .size = sizeof ping}, &ping);
}

void replica_tick(void) {
    if (is_primary())
        primary_tick();
    replica_ping();
    replica.tick_ms = monotonic_ms() + HEARTBEAT_MS;
}
