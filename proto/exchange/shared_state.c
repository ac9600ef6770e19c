#include "proto/exchange/shared_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define SHARED_PATH "%s/.board"
/* Raise it when a field moves or changes its meaning. */
enum { SHARED_VERSION = 1 };

static uint64_t format_of(uint32_t version, size_t size) {
    return (uint64_t)version << 32 | size;
}

/* 0 unless the file is whole and of that version. */
static size_t size_of(int fd, uint32_t version) {
    struct stat status;
    uint64_t found = 0;
    bool fits = fstat(fd, &status) == 0 && pread(fd, &found, sizeof found, 0) == sizeof found &&
                found == format_of(version, (size_t)status.st_size);
    return fits ? (size_t)status.st_size : 0;
}

/* Takes the space now, because a store into a hole on a full disk would be a SIGBUS. */
static bool resize(int fd, size_t kept, size_t size, uint32_t version) {
    uint64_t format = format_of(version, size);
    return ftruncate(fd, (off_t)kept) == 0 && (errno = posix_fallocate(fd, 0, (off_t)size)) == 0 &&
           pwrite(fd, &format, sizeof format, 0) == sizeof format;
}

static void *map(int fd, size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *fl_map_state(const char *path, size_t size, uint32_t version, bool fresh,
                   struct fl_error *err) {
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    size_t stored = fd < 0 || fresh ? 0 : size_of(fd, version);
    bool usable =
        fd >= 0 && (stored == size || resize(fd, stored < size ? stored : 0, size, version));
    void *memory = usable ? map(fd, size) : NULL;
    if (!memory) {
        fl_error_set(err, "cannot write '%s': %s", path, strerror(errno));
        fl_error_hint(err, "make room on that disk, and resume the campaign");
    }
    if (fd >= 0)
        close(fd);
    return memory;
}

struct fl_shared_state *fl_shared_state_create(const char *worker_folder, bool fresh,
                                               struct fl_error *err) {
    char *path = fl_format(SHARED_PATH, worker_folder);
    struct fl_shared_state *shared = fl_map_state(path, sizeof *shared, SHARED_VERSION, fresh, err);
    free(path);
    return shared;
}

struct fl_shared_state *fl_shared_state_join(const char *worker_folder) {
    char *path = fl_format(SHARED_PATH, worker_folder);
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return NULL;
    struct fl_shared_state *shared =
        size_of(fd, SHARED_VERSION) == sizeof *shared ? map(fd, sizeof *shared) : NULL;
    close(fd);
    return shared;
}

void fl_shared_state_close(struct fl_shared_state *shared) {
    if (shared)
        munmap(shared, sizeof *shared);
}

uint64_t fl_input_hash(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

bool fl_live_detect(const void *bytes, size_t size, struct fl_live_header *header) {
    if (size < sizeof *header)
        return false;
    memcpy(header, bytes, sizeof *header);
    return header->mark == FL_LIVE_MARK;
}
