/* dqlite-node ID ADDRESS:PORT FOLDER LATENCY_MS SNAPSHOT_THRESHOLD SNAPSHOT_TRAILING: one Dqlite
 * node, with the settings that dqlite-demo has no options for. Node 1 founds the cluster, and the
 * others wait to be added. It stops at SIGTERM. */
#include <dqlite.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned number(const char *text) {
    return (unsigned)strtoul(text, NULL, 10);
}

int main(int argc, char **argv) {
    if (argc != 7) {
        fputs("usage: dqlite-node ID ADDRESS:PORT FOLDER LATENCY_MS SNAPSHOT_THRESHOLD "
              "SNAPSHOT_TRAILING\n",
              stderr);
        return 2;
    }
    /* Before any thread starts, so that only sigwait takes it. */
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);

    dqlite_node *node = NULL;
    if (dqlite_node_create(number(argv[1]), argv[2], argv[3], &node) != 0)
        errx(1, "cannot create the node: %s", node ? dqlite_node_errmsg(node) : "no reason given");
    if (dqlite_node_set_bind_address(node, argv[2]) != 0)
        errx(1, "cannot listen on %s", argv[2]);
    if (dqlite_node_set_network_latency_ms(node, number(argv[4])) != 0)
        errx(1, "cannot use a latency of %s ms", argv[4]);
    if (dqlite_node_set_snapshot_params(node, number(argv[5]), number(argv[6])) != 0)
        errx(1, "cannot use those snapshot settings: keep at least 4 entries, and no fewer than "
                "the threshold");
    if (dqlite_node_start(node) != 0)
        errx(1, "cannot start: %s", dqlite_node_errmsg(node));

    int received;
    sigwait(&stop, &received);
    if (dqlite_node_stop(node) != 0)
        errx(1, "cannot stop: %s", dqlite_node_errmsg(node));
    dqlite_node_destroy(node);
    return 0;
}
