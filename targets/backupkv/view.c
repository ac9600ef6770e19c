#include "view.h"

#include "../raftkv/disk.h"
#include "../raftkv/system.h"
#include "planted.h"
#include "sdk/faultline.h"

#include <string.h>

/* The file lies within one sector, so a write cannot tear it. */
static struct view view = {
    .epoch = 1, .version = 1, .primary = 1, .in_sync = NODE_BIT(REPLICAS + 1) - 1};
static int file;
static int64_t primary_heard_ms;

static void report(void) {
    FAULTLINE_EVENT("view", "epoch", view.epoch, "version", view.version, "primary", view.primary,
                    "in_sync", view.in_sync);
}

void view_server_start(void) {
    file = disk_open("view");
    struct view saved = {0};
    disk_read(file, &saved, sizeof saved, 0);
    if (saved.version)
        view = saved;
    primary_heard_ms = monotonic_ms();
    report();
}

static void send_view(uint32_t node) {
    peers_send(node, (struct header){.type = VIEW, .term = view.epoch, .size = sizeof view}, &view);
}

static void write_next_version(void) {
    view.version++;
    disk_write(file, &view, sizeof view, 0);
}

static void promote(uint32_t node, uint32_t in_sync) {
    view.epoch++;
    view.primary = node;
    view.in_sync = in_sync;
    write_next_version();
    disk_sync(file);
    report();
}

static void grant(uint32_t in_sync) {
    view.in_sync = in_sync;
    write_next_version();
    if (planted(BUG_GRANT_BEFORE_SYNC))
        send_view(view.primary);
    disk_sync(file);
    report();
}

static void on_primary_ping(const struct ping *ping) {
    /* It has restarted, and forgotten what it sent and proposed in this epoch. */
    if (!ping->is_primary)
        promote(view.primary, view.in_sync);
    else if (ping->proposed && ping->proposed != view.in_sync &&
             (ping->version == view.version || planted(BUG_VERSION_UNCHECKED)))
        grant(ping->proposed);
}

void view_server_receive(const struct message *message) {
    const struct header *header = &message->header;
    struct ping ping;
    if (header->type != PING || header->size != sizeof ping)
        return;
    memcpy(&ping, message->entries, sizeof ping);

    if (header->from == view.primary) {
        if (header->term == view.epoch)
            on_primary_ping(&ping);
    } else if (view.in_sync & NODE_BIT(header->from) &&
               monotonic_ms() - primary_heard_ms > SILENCE_MS) {
        promote(header->from, view.in_sync & ~NODE_BIT(view.primary));
    }
    if (header->from == view.primary)
        primary_heard_ms = monotonic_ms();
    if (ping.version != view.version)
        send_view(header->from);
}
