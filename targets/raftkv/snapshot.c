/* snapshot.c: the file `snapshot`, a copy of the store that stands for the start of the log. */
#include "bug.h"
#include "disk.h"
#include "log.h"
#include "raft.h"
#include "sdk/faultline.h"
#include "system.h"

#include <string.h>
#include <unistd.h>

void snapshot_load(void) {
    int file = disk_open("snapshot");
    size_t size = disk_read(file, &raft.snapshot, sizeof raft.snapshot, 0);
    close(file);
    if (size > 0 && !store_is_whole(&raft.snapshot, size))
        die("the snapshot is damaged");
    /* A new cluster has all nodes as its members. */
    if (size == 0 || bug(BUG_MEMBERS_FORGOTTEN))
        raft.snapshot.members = NODE_BIT(raft.nodes + 1) - 1;
    raft.store = raft.snapshot;
}

static void save(void) {
    raft.snapshot = raft.store;
    close(disk_replace("snapshot", &raft.snapshot, store_size(&raft.snapshot)));
}

void snapshot_take_if_due(void) {
    uint32_t index = raft.store.index;
    if (index - raft.snapshot.index < raft.snapshot_threshold)
        return;
    log_sync();
    save();
    log_compact(index - MIN(index, raft.snapshot_trailing));
    FAULTLINE_EVENT("compacted", "index", index, "index_term", raft.store.term);
}

void snapshot_install(const struct store *snapshot) {
    memcpy(&raft.store, snapshot, store_size(snapshot));
    /* In this order, a crash loses nothing. log_open finishes the job. */
    save();
    FAULTLINE_EVENT("installed", "term", raft.term, "index", snapshot->index, "index_term",
                    snapshot->term);
    log_reset(snapshot->index, snapshot->term);
    members_refresh();
}
