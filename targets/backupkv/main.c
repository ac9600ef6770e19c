/* main.c: the arguments and the event loops of backupkv, a key-value server with a primary, two
 * backups and a view server. */
#include "../raftkv/system.h"
#include "planted.h"
#include "replica.h"
#include "requests.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static uint32_t number(const char *text, long high) {
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > high)
        die("'%s' is not a number from 1 to %ld", text, high);
    return value;
}

static void wait_for(struct pollfd *watched, size_t count, int timeout_ms) {
    if (poll(watched, count, timeout_ms) < 0 && errno != EINTR)
        die("cannot poll: %s", strerror(errno));
}

__attribute__((noreturn)) static void serve_views(void) {
    view_server_start();
    struct pollfd watched = {.fd = peers_open(VIEW_SERVER), .events = POLLIN};
    for (;;) {
        wait_for(&watched, 1, -1);
        struct message message;
        if (peers_receive(&message))
            view_server_receive(&message);
    }
}

__attribute__((noreturn)) static void serve_data(uint32_t self, uint16_t client_port) {
    replica_start(self);
    struct pollfd watched[CLIENTS_MAX + 2] = {{.fd = peers_open(self), .events = POLLIN}};
    clients_listen(peers_host(self), client_port);
    for (;;) {
        int64_t now_ms = monotonic_ms();
        if (now_ms >= replica.tick_ms)
            replica_tick();
        size_t count = clients_watch(watched + 1);
        wait_for(watched, 1 + count, replica.tick_ms - now_ms);
        struct message message;
        if (watched[0].revents && peers_receive(&message))
            replica_receive(&message);
        clients_serve(watched + 1, count, requests_handle);
    }
}

int main(int argc, char **argv) {
    if (argc != 5)
        die("usage: backupkv ID ADDRESS:PORT,... CLIENT_PORT none|BUG,...\n"
            "Nodes 1 to 3 hold the data, and 4 is the view server. Files go in the current "
            "folder.");
    uint32_t self = number(argv[1], VIEW_SERVER);
    if (peers_parse(argv[2]) != VIEW_SERVER)
        die("'%s' is not %d of IPV4_ADDRESS:PORT, joined by commas", argv[2], VIEW_SERVER);
    uint16_t client_port = number(argv[3], UINT16_MAX);
    for (char *name = strtok(argv[4], ","); name; name = strtok(NULL, ",")) {
        if (!plant(name))
            die("no bug is called '%s'; target.yaml lists them", name);
    }
    if (self == VIEW_SERVER)
        serve_views();
    serve_data(self, client_port);
}
