/* Takes each argument, STEP or STEP=VALUE, in turn, and prints "STEP OUTCOME". */
#include "test/sim/support/program.h"

#include <linux/aio_abi.h>
#include <netdb.h>

/* Steps work on the descriptor that was opened last. Every machine uses the same port. */
enum { PORT = 7000, CHUNK = 64 * 1024 };

static int fd = -1;
static const char *step;
static uint64_t sent, received;
static unsigned char bytes[4 << 20];

static void say(const char *text) {
    dprintf(1, "%s %s\n", step, text);
}

static void say_status(long result) {
    say(result < 0 ? strerrorname_np(errno) : "ok");
}

static void say_count(long count) {
    if (count < 0)
        say_status(count);
    else
        dprintf(1, "%s %ld\n", step, count);
}

static void open_socket(const char *host, int type) {
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = type}, &found) != 0) {
        say("unknown host");
        return;
    }
    ((struct sockaddr_in *)found->ai_addr)->sin_port = htons(PORT);
    fd = MUST(socket(found->ai_family, type, 0));
    say_status(connect(fd, found->ai_addr, found->ai_addrlen));
    freeaddrinfo(found);
}

static void step_connect(const char *host) {
    open_socket(host, SOCK_STREAM);
}

static void step_udp(const char *host) {
    open_socket(host, SOCK_DGRAM);
}

static void step_listen(const char *address) {
    fd = MUST(socket(AF_INET6, SOCK_STREAM, 0));
    MUST(set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1));
    MUST(bind_to(fd, address_of(*address ? address : "::", PORT)));
    say_status(listen(fd, 8));
}

static void step_accept(const char *unused) {
    (void)unused;
    say_status(fd = accept(fd, NULL, NULL));
}

static void step_peer(const char *unused) {
    (void)unused;
    say(host_of(peer_address(fd)));
}

static long send_stream(long count) {
    for (long left = count; left > 0;) {
        long size = left < CHUNK ? left : CHUNK;
        for (long i = 0; i < size; i++)
            bytes[i] = stream_byte(sent + i);
        size = send(fd, bytes, size, MSG_NOSIGNAL);
        if (size < 0)
            return -1;
        sent += size;
        left -= size;
    }
    return count;
}

static void step_send(const char *count) {
    say_count(send_stream(atol(count)));
}

/* Sends a thousand bytes each millisecond. */
static void step_trickle(const char *ms) {
    for (long left = atol(ms); left > 0; left--, pause_ms(1))
        MUST(send_stream(1000));
}

/* Receives that many bytes, or up to the end, and checks each. */
static void step_recv(const char *count) {
    long total = 0;
    for (long size = 1; size > 0 && total < atol(count);) {
        long left = atol(count) - total;
        size = read(fd, bytes, left < CHUNK ? left : CHUNK);
        for (long i = 0; i < size; i++)
            REQUIRE(bytes[i] == stream_byte(received++));
        total = size < 0 ? -1 : total + size;
    }
    say_count(total);
}

/* After that many idle seconds, three probes a second apart. */
static void step_keepalive(const char *seconds) {
    MUST(set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1));
    MUST(set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, atoi(seconds)));
    MUST(set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 1));
    MUST(set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 3));
}

static void step_user_timeout(const char *ms) {
    MUST(set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, atoi(ms)));
}

/* Sends numbered datagrams, one each millisecond. */
static void step_scatter(const char *count) {
    for (int number = 0; number < atoi(count); number++, pause_ms(1))
        MUST(write(fd, &number, sizeof number));
}

static void step_gather(const char *unused) {
    (void)unused;
    fd = MUST(socket(AF_INET6, SOCK_DGRAM, 0));
    MUST(bind_to(fd, address_of("::", PORT)));
    for (int number; MUST(read(fd, &number, sizeof number)) == sizeof number;)
        dprintf(1, "datagram %d\n", number);
}

static void step_close(const char *unused) {
    (void)unused;
    MUST(close(fd));
}

static void step_open(const char *path) {
    say_status(fd = open(path, strcmp(path, ".") == 0 ? O_RDONLY : O_RDWR | O_CREAT, 0644));
}

static void step_write(const char *count) {
    say_count(write(fd, bytes, atol(count)));
}

/* Through the C library, without a flush. */
static void step_print(const char *path) {
    static FILE *stream;
    stream = fopen(path, "w");
    REQUIRE(stream);
    fputs("a line\n", stream);
}

static void step_aio(const char *count) {
    aio_context_t context = 0;
    struct io_event event;
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_PWRITE,
                           .aio_fildes = fd,
                           .aio_buf = (uintptr_t)bytes,
                           .aio_nbytes = atol(count),
                           .aio_offset = lseek(fd, 0, SEEK_CUR)};
    MUST(syscall(SYS_io_setup, 1, &context));
    MUST(syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}));
    REQUIRE(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1);
    if (event.res > 0)
        MUST(lseek(fd, event.res, SEEK_CUR));
    errno = -event.res;
    say_count(event.res);
}

static void step_fsync(const char *unused) {
    (void)unused;
    say_status(fsync(fd));
}

static void step_allocate(const char *size) {
    say_status(fallocate(fd, 0, 0, atol(size)));
}

static void step_sleep(const char *ms) {
    pause_ms(atol(ms));
}

static void step_calendar_sleep(const char *ms) {
    struct timespec deadline = timespec_of(now_ns(CLOCK_REALTIME) + atol(ms) * MS);
    say_status(syscall(SYS_clock_nanosleep, CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL));
}

static void step_clocks(const char *unused) {
    (void)unused;
    dprintf(1, "calendar %ld\n", now_ns(CLOCK_REALTIME) / MS);
    dprintf(1, "monotonic %ld\n", now_ns(CLOCK_MONOTONIC) / MS);
}

static const struct {
    const char *name;
    void (*take)(const char *value);
} steps[] = {
    {"connect", step_connect},
    {"udp", step_udp},
    {"listen", step_listen},
    {"accept", step_accept},
    {"peer", step_peer},
    {"send", step_send},
    {"trickle", step_trickle},
    {"recv", step_recv},
    {"keepalive", step_keepalive},
    {"user_timeout", step_user_timeout},
    {"scatter", step_scatter},
    {"gather", step_gather},
    {"close", step_close},
    {"open", step_open},
    {"write", step_write},
    {"aio", step_aio},
    {"print", step_print},
    {"fsync", step_fsync},
    {"allocate", step_allocate},
    {"sleep", step_sleep},
    {"calendar_sleep", step_calendar_sleep},
    {"clocks", step_clocks},
};

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        step = strsep(&value, "=");
        size_t chosen = 0;
        while (strcmp(steps[chosen].name, step) != 0)
            REQUIRE(++chosen < COUNT(steps));
        steps[chosen].take(value ? value : "");
    }
    return 0;
}
