/* libraft-kv: a small key-value server on libraft and libuv. It knows nothing of faultline.
 * requests.h describes its protocol. */
#include "requests.h"
#include "store.h"

#include <err.h>
#include <getopt.h>
#include <raft/uv.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define USAGE                                                                 \
    "usage: libraft-kv --id N --members HOST:PORT,... --port N --data FOLDER" \
    " [--snapshot-threshold N] [--snapshot-trailing N] [--reads log|local] [--pre-vote on|off]"

struct options {
    unsigned id, port, snapshot_threshold, snapshot_trailing;
    const char *data;
    bool pre_vote;
};

struct server server;

static unsigned positive(const char *text) {
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > INT32_MAX)
        errx(2, "'%s' is not a positive number", text);
    return (unsigned)number;
}

static void read_members(char *list) {
    while (list && server.member_count < MEMBERS_MAX)
        server.members[server.member_count++] = strsep(&list, ",");
}

static struct options read_options(int argc, char **argv) {
    static const struct option known[] = {
        {"id", required_argument, NULL, 'i'},
        {"members", required_argument, NULL, 'm'},
        {"port", required_argument, NULL, 'p'},
        {"data", required_argument, NULL, 'd'},
        {"snapshot-threshold", required_argument, NULL, 's'},
        {"snapshot-trailing", required_argument, NULL, 't'},
        {"reads", required_argument, NULL, 'r'},
        {"pre-vote", required_argument, NULL, 'v'},
        {0},
    };
    struct options options = {.snapshot_threshold = 1024, .snapshot_trailing = 2048};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (letter == 'i')
            options.id = positive(optarg);
        else if (letter == 'm')
            read_members(optarg);
        else if (letter == 'p')
            options.port = positive(optarg);
        else if (letter == 'd')
            options.data = optarg;
        else if (letter == 's')
            options.snapshot_threshold = positive(optarg);
        else if (letter == 't')
            options.snapshot_trailing = positive(optarg);
        else if (letter == 'r' && (strcmp(optarg, "log") == 0 || strcmp(optarg, "local") == 0))
            server.local_reads = strcmp(optarg, "local") == 0;
        else if (letter == 'v' && (strcmp(optarg, "on") == 0 || strcmp(optarg, "off") == 0))
            options.pre_vote = strcmp(optarg, "on") == 0;
        else
            errx(2, USAGE);
    }
    if (!options.id || options.id > server.member_count || !options.port || !options.data)
        errx(2, USAGE);
    return options;
}

/* `detail` is read after the call that gave `error`, and so holds its message. */
static void check(int error, const char *action, const char *detail) {
    if (error)
        errx(1, "cannot %s: %s", action, detail[0] ? detail : raft_strerror(error));
}

/* On an empty disk, all members start as voters. */
static void bootstrap(void) {
    struct raft_configuration members;
    raft_configuration_init(&members);
    for (unsigned i = 0; i < server.member_count; i++)
        check(raft_configuration_add(&members, i + 1, server.members[i], RAFT_VOTER),
              "list the members", "");
    int error = raft_bootstrap(&server.raft, &members);
    check(error == RAFT_CANTBOOTSTRAP ? 0 : error, "bootstrap", server.raft.errmsg);
    raft_configuration_close(&members);
}

static void start_raft(uv_loop_t *loop, const struct options *options) {
    static struct raft_uv_transport transport;
    static struct raft_io io;
    struct raft *raft = &server.raft;
#ifdef RAFT_VERSION_MAJOR /* From 0.17 on. */
    transport.version = 1;
#endif
    check(raft_uv_tcp_init(&transport, loop), "set up the network", transport.errmsg);
    check(raft_uv_init(&io, loop, options->data, &transport), "set up the disk", io.errmsg);
    check(raft_init(raft, &io, &store_fsm, options->id, server.members[options->id - 1]),
          "open the data folder", raft->errmsg);
    raft_set_snapshot_threshold(raft, options->snapshot_threshold);
    raft_set_snapshot_trailing(raft, options->snapshot_trailing);
    raft_set_pre_vote(raft, options->pre_vote);
    bootstrap();
    check(raft_start(raft), "start", raft->errmsg);
}

/* libraft has no callback for this, so look each time before the loop waits. */
static void watch_role(uv_prepare_t *handle) {
    static const char *const roles[] = {"unavailable", "follower", "candidate", "leader"};
    static int state;
    static raft_term term;
    (void)handle;
    if (state == raft_state(&server.raft) && term == server.raft.current_term)
        return;
    state = raft_state(&server.raft);
    term = server.raft.current_term;
    fprintf(stderr, "now %s in term %llu\n", roles[state], term);
    /* That is how libraft ends after an error that it cannot handle, such as an unsaved vote. */
    if (state == RAFT_UNAVAILABLE && !server.stopping)
        errx(1, "libraft has given up: %s",
             server.raft.io->errmsg[0] ? server.raft.io->errmsg : server.raft.errmsg);
}

static void on_raft_closed(struct raft *raft) {
    (void)raft;
    uv_stop(uv_default_loop());
}

static void on_stop_signal(uv_signal_t *handle, int number) {
    (void)number;
    uv_signal_stop(handle);
    server.stopping = true;
    raft_close(&server.raft, on_raft_closed);
}

int main(int argc, char **argv) {
    static uv_prepare_t before_waiting;
    static uv_signal_t stop_signal;
    struct options options = read_options(argc, argv);
    uv_loop_t *loop = uv_default_loop();
    signal(SIGPIPE, SIG_IGN);

    start_raft(loop, &options);
    int error = connection_listen(loop, (int)options.port, serve_request);
    if (error)
        errx(1, "cannot listen on port %u: %s", options.port, uv_strerror(error));
    uv_prepare_init(loop, &before_waiting);
    uv_prepare_start(&before_waiting, watch_role);
    uv_signal_init(loop, &stop_signal);
    uv_signal_start(&stop_signal, on_stop_signal, SIGTERM);
    uv_run(loop, UV_RUN_DEFAULT);
    return 0;
}
