/* main.c: the options and the event loop of raftkv, a key-value server that Raft replicates. */
#include "bug.h"
#include "raft.h"
#include "requests.h"
#include "system.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint16_t client_port;

__attribute__((noreturn)) static void usage(void) {
    fputs("usage: raftkv --id N --nodes ADDRESS:PORT,... --port CLIENT_PORT\n"
          "              [--snapshot-threshold N] [--snapshot-trailing N] [--bug NAME]\n"
          "It keeps its files in the current folder.\n",
          stderr);
    exit(2);
}

static uint32_t number(const char *text, long low, long high) {
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < low || value > high)
        die("'%s' is not a number from %ld to %ld", text, low, high);
    return value;
}

static void read_options(int argc, char **argv) {
    static const struct option options[] = {
        {"id", required_argument, NULL, 'i'},
        {"nodes", required_argument, NULL, 'n'},
        {"port", required_argument, NULL, 'p'},
        {"snapshot-threshold", required_argument, NULL, 's'},
        {"snapshot-trailing", required_argument, NULL, 't'},
        {"bug", required_argument, NULL, 'b'},
        {0},
    };
    raft.snapshot_threshold = 1000;
    raft.snapshot_trailing = 100;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'i':
            raft.self = number(optarg, 1, NODES_MAX);
            break;
        case 'n':
            raft.nodes = peers_parse(optarg);
            if (!raft.nodes)
                die("--nodes takes up to %d of IPV4_ADDRESS:PORT, joined by commas", NODES_MAX);
            break;
        case 'p':
            client_port = number(optarg, 1, UINT16_MAX);
            break;
        case 's':
            raft.snapshot_threshold = number(optarg, 1, INT32_MAX);
            break;
        case 't':
            raft.snapshot_trailing = number(optarg, 0, INT32_MAX);
            break;
        case 'b':
            if (!bug_plant(optarg))
                die("no bug is called '%s'; bugs.txt and deep-bugs.toml list them", optarg);
            break;
        default:
            usage();
        }
    }
    if (optind < argc || !raft.self || raft.self > raft.nodes || !client_port)
        usage();
}

int main(int argc, char **argv) {
    read_options(argc, argv);
    raft_start();
    struct pollfd watched[CLIENTS_MAX + 2] = {{.fd = peers_open(raft.self), .events = POLLIN}};
    clients_listen(peers_host(raft.self), client_port);
    for (;;) {
        size_t count = clients_watch(watched + 1);
        int64_t wait_ms = raft.deadline_ms - monotonic_ms();
        if (poll(watched, 1 + count, MAX(wait_ms, 0)) < 0 && errno != EINTR)
            die("cannot poll: %s", strerror(errno));
        struct message message;
        if (watched[0].revents && peers_receive(&message))
            raft_receive(&message);
        clients_serve(watched + 1, count, requests_handle);
        if (monotonic_ms() >= raft.deadline_ms)
            raft_time_out();
    }
}
