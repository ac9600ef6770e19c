#include "sim/fs/bytecode.h"

#include "sim/fs/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Python 3.7 put flags before the time (PEP 552). The magic numbers of Python 2 are higher. */
enum { FIRST_WITH_FLAGS = 3392, FIRST_OF_PYTHON_2 = 20000 };

struct header {
    uint16_t magic;
    char line_end[2];
    uint32_t words[2];
};

/* Points into `header`. NULL if the file has no time, as when it holds a hash of its source. */
static uint32_t *read_time(int fd, struct header *header) {
    if (pread(fd, header, sizeof *header, 0) != sizeof *header ||
        memcmp(header->line_end, "\r\n", sizeof header->line_end) != 0)
        return NULL;
    if (header->magic < FIRST_WITH_FLAGS || header->magic >= FIRST_OF_PYTHON_2)
        return &header->words[0];
    return header->words[0] == 0 ? &header->words[1] : NULL;
}

static bool is_compiled(const char *name) {
    const char *extension = name ? strrchr(name, '.') : NULL;
    return extension && strcmp(extension, ".pyc") == 0;
}

static bool is_cache(const struct fl_inode *folder) {
    return folder->name && strcmp(folder->name, "__pycache__") == 0;
}

/* Of __pycache__/NAME.TAG.pyc that is NAME.py one folder up, and of NAME.pyc it lies beside it. */
static const struct fl_inode *source_of(struct fl_inode *folder, const char *compiled) {
    char *name = fl_format("%s%.*s.py", is_cache(folder) ? "../" : "", (int)strcspn(compiled, "."),
                           compiled);
    struct fl_path path;
    int result = fl_path_walk(folder, NULL, name, FL_PATH_FOLLOW, &path);
    free(name);
    return result == 0 ? path.inode : NULL;
}

static bool is_fresh(uint32_t time, const struct fl_inode *source) {
    return source && source->host_path && time == (uint32_t)source->host_modified_s;
}

bool fl_bytecode_is_stale(struct fl_inode *folder, const char *name, const char *host_path) {
    int fd = is_cache(folder) && is_compiled(name) ? open(host_path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    struct header header;
    const uint32_t *time = read_time(fd, &header);
    close(fd);
    const struct fl_inode *source = time ? source_of(folder, name) : NULL;
    return source && !is_fresh(*time, source);
}

void fl_bytecode_translate(const struct fl_inode *inode, int fd, int64_t offset, char *bytes,
                           size_t size) {
    struct header header;
    uint32_t *time =
        offset < (int64_t)sizeof header && is_compiled(inode->name) ? read_time(fd, &header) : NULL;
    if (!time)
        return;
    uint32_t shown = (uint32_t)(inode->modified / FL_SECOND);
    if (is_fresh(*time, source_of(inode->parent, inode->name)))
        *time = shown;
    else if (*time == shown)
        ++*time;
    memcpy(bytes, (char *)&header + offset, FL_MIN(size, sizeof header - (size_t)offset));
}
