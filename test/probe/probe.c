/* probe.c: a node that prints what it meets. Usage: probe OWN-ADDRESS ADDRESS...
 *
 * Ten times a second it sends a beat to each peer by TCP and by UDP, and appends a byte to two
 * files, of which it syncs one. It leads while it hears from no node before it in the list. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PORT = 7000, NODES_MAX = 18, WATCHED_MAX = 128, TICK_MS = 100, SILENCE_MS = 350 };
enum { LISTENER, DATAGRAMS, FIRST_STREAM };

struct beat {
    int sender, number;
    char padding[92];
};

static struct sockaddr_in peers[NODES_MAX];
static int streams[NODES_MAX];
static long heard_ms[NODES_MAX];
static int node_count, self;
static struct pollfd watched[WATCHED_MAX];
static int watched_count = FIRST_STREAM;
static volatile sig_atomic_t stopping;

static long clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void on_stop(int signal) {
    stopping = signal;
}

static int open_log(const char *name) {
    int fd = open(name, O_RDWR | O_CREAT | O_APPEND, 0644);
    int size = 0;
    int damaged = 0;
    char bytes[512];
    for (ssize_t count; (count = read(fd, bytes, sizeof bytes)) > 0; size += count) {
        for (ssize_t i = 0; i < count; i++)
            damaged += bytes[i] != 'x';
    }
    printf("%s size %d\n%s damaged %d\n", name, size, name, damaged);
    return fd;
}

static int bound_socket(int type) {
    int fd = socket(AF_INET, type, 0);
    int yes = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    if (bind(fd, (struct sockaddr *)&peers[self], sizeof peers[self]) != 0)
        perror("bind");
    return fd;
}

static void send_beat(int peer, const struct beat *beat) {
    const struct sockaddr *address = (struct sockaddr *)&peers[peer];
    sendto(watched[DATAGRAMS].fd, beat, sizeof *beat, 0, address, sizeof peers[peer]);
    if (streams[peer] == 0) {
        streams[peer] = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
        (void)connect(streams[peer], address, sizeof peers[peer]);
    } else if (send(streams[peer], beat, sizeof *beat, MSG_NOSIGNAL) < 0 && errno != EAGAIN) {
        close(streams[peer]);
        streams[peer] = 0;
    }
}

static void announce_role(void) {
    static const char *last;
    const char *role = "leading";
    for (int peer = 0; peer < self; peer++) {
        if (clock_ms(CLOCK_MONOTONIC) - heard_ms[peer] < SILENCE_MS)
            role = "following";
    }
    if (role != last)
        puts(role);
    last = role;
}

static void tick(int synced, int unsynced) {
    static struct beat beat;
    beat.sender = self;
    beat.number++;
    printf("clock %ld\n", clock_ms(CLOCK_REALTIME));
    unsigned short random = 0;
    if (getentropy(&random, sizeof random) == 0)
        printf("random %u\n", random);
    announce_role();
    for (int peer = 0; peer < node_count; peer++) {
        if (peer != self)
            send_beat(peer, &beat);
    }
    bool stored = write(synced, "x", 1) == 1 && fsync(synced) == 0 && write(unsynced, "x", 1) == 1;
    printf("disk %s\n", stored ? "ok" : strerrorname_np(errno));
}

static void receive(int slot) {
    struct beat beat;
    ssize_t size = recv(watched[slot].fd, &beat, sizeof beat, slot == DATAGRAMS ? 0 : MSG_WAITALL);
    if (size == sizeof beat) {
        printf("%s n%d %d\n", slot == DATAGRAMS ? "udp" : "tcp", beat.sender + 1, beat.number);
        heard_ms[beat.sender] = clock_ms(CLOCK_MONOTONIC);
    } else if (slot != DATAGRAMS) {
        puts(size < 0 && errno == ECONNRESET ? "reset" : "closed");
        close(watched[slot].fd);
        watched[slot].fd = -1;
    }
}

static void serve_until(long deadline_ms) {
    for (long left; !stopping && (left = deadline_ms - clock_ms(CLOCK_MONOTONIC)) > 0;) {
        if (poll(watched, watched_count, (int)left) <= 0)
            continue;
        for (int slot = DATAGRAMS; slot < watched_count; slot++) {
            if (watched[slot].revents)
                receive(slot);
        }
        if (watched[LISTENER].revents && watched_count < WATCHED_MAX)
            watched[watched_count++] =
                (struct pollfd){.fd = accept(watched[LISTENER].fd, NULL, NULL), .events = POLLIN};
    }
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGTERM, on_stop);
    for (; node_count + 2 < argc && node_count < NODES_MAX; node_count++) {
        const char *address = argv[node_count + 2];
        peers[node_count] = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(PORT)};
        inet_pton(AF_INET, address, &peers[node_count].sin_addr);
        heard_ms[node_count] = clock_ms(CLOCK_MONOTONIC);
        self = strcmp(address, argv[1]) == 0 ? node_count : self;
    }
    int synced = open_log("synced");
    int unsynced = open_log("unsynced");
    fsync(open(".", O_RDONLY));
    watched[LISTENER] = (struct pollfd){.fd = bound_socket(SOCK_STREAM), .events = POLLIN};
    watched[DATAGRAMS] = (struct pollfd){.fd = bound_socket(SOCK_DGRAM), .events = POLLIN};
    listen(watched[LISTENER].fd, NODES_MAX);
    while (!stopping) {
        long next_ms = clock_ms(CLOCK_MONOTONIC) + TICK_MS;
        tick(synced, unsynced);
        serve_until(next_ms);
    }
    puts("stopped");
    return 0;
}
