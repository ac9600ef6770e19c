#include "test/sim/support/program.h"

static __thread char returned[16 * 1024];

struct ends open_pipe(int flags) {
    int fds[2];
    MUST(pipe2(fds, flags));
    return (struct ends){fds[0], fds[1]};
}

void put(int fd, const char *text) {
    REQUIRE(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
}

static const char *text_or_error(ssize_t size) {
    if (size < 0)
        return strerrorname_np(errno);
    returned[size] = '\0';
    return returned;
}

const char *take(int fd, size_t limit) {
    REQUIRE(limit < sizeof returned);
    return text_or_error(read(fd, returned, limit));
}

long drain(int fd) {
    long total = 0;
    for (ssize_t size; (size = MUST(read(fd, returned, sizeof returned))) > 0;)
        total += size;
    return total;
}

long fill(int fd) {
    long total = 0;
    for (ssize_t size; (size = write(fd, returned, sizeof returned)) > 0;) {
        total += size;
        REQUIRE(total < 256 << 20);
    }
    REQUIRE(errno == EAGAIN);
    return total;
}

void set_nonblocking(int fd, bool nonblocking) {
    int flags = MUST(fcntl(fd, F_GETFL));
    MUST(fcntl(fd, F_SETFL, nonblocking ? flags | O_NONBLOCK : flags & ~O_NONBLOCK));
}

int unread_bytes(int fd) {
    int count = 0;
    MUST(ioctl(fd, FIONREAD, &count));
    return count;
}

int readiness(int fd) {
    struct pollfd entry = {.fd = fd, .events = POLLIN | POLLOUT | POLLRDHUP};
    MUST(poll(&entry, 1, 0));
    return entry.revents;
}

int await(int fd, int events) {
    struct pollfd entry = {.fd = fd, .events = events};
    REQUIRE(poll(&entry, 1, 15000) == 1);
    return readiness(fd);
}

void watch(int epoll, int operation, int fd, uint32_t events) {
    MUST(epoll_ctl(epoll, operation, fd, &(struct epoll_event){events, {.fd = fd}}));
}

uint32_t next_events(int epoll, int timeout_ms) {
    struct epoll_event events[2] = {0};
    int count = MUST(epoll_wait(epoll, events, 2, timeout_ms));
    REQUIRE(count < 2);
    return count ? events[0].events : 0;
}

int create_file(const char *path, const char *text) {
    int fd = MUST(open(path, O_RDWR | O_CREAT | O_TRUNC, 0644));
    put(fd, text);
    MUST(lseek(fd, 0, SEEK_SET));
    return fd;
}

const char *contents(const char *path) {
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return text_or_error(-1);
    size_t size = 0;
    for (ssize_t got; (got = MUST(read(fd, returned + size, sizeof returned - 1 - size))) > 0;)
        size += got;
    close(fd);
    return text_or_error(size);
}

const char *link_target(const char *path) {
    return text_or_error(readlink(path, returned, sizeof returned - 1));
}

struct stat status_of(const char *path) {
    struct stat status;
    MUST(lstat(path, &status));
    return status;
}

unsigned char stream_byte(uint64_t offset) {
    return (offset + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 56;
}
