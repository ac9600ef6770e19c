#include "disk.h"

#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static ssize_t must(ssize_t result, const char *action) {
    if (result < 0)
        die("disk failure: cannot %s: %s", action, strerror(errno));
    return result;
}

void disk_sync_folder(void) {
    static int folder = -1;
    if (folder < 0)
        folder = must(open(".", O_RDONLY | O_DIRECTORY), "open the folder");
    must(fsync(folder), "sync the folder");
}

int disk_open(const char *name) {
    int file = must(open(name, O_RDWR | O_CREAT, 0644), "open");
    disk_sync(file);
    /* After a failed sync the cache holds bytes that the disk lacks, and no sync will save them. */
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    disk_sync_folder();
    return file;
}

size_t disk_read(int file, void *bytes, size_t size, off_t offset) {
    return must(pread(file, bytes, size, offset), "read");
}

void disk_write(int file, const void *bytes, size_t size, off_t offset) {
    for (size_t done = 0; done < size;)
        done += must(pwrite(file, (const char *)bytes + done, size - done, offset + done), "write");
}

void disk_cut(int file, off_t size) {
    must(ftruncate(file, size), "truncate");
}

void disk_sync(int file) {
    must(fdatasync(file), "sync");
}

int disk_swap_in(const char *name, const void *bytes, size_t size) {
    char draft[32];
    snprintf(draft, sizeof draft, "%s.new", name);
    int file = must(open(draft, O_RDWR | O_CREAT | O_TRUNC, 0644), "create");
    disk_write(file, bytes, size, 0);
    disk_sync(file);
    must(rename(draft, name), "rename");
    return file;
}

int disk_replace(const char *name, const void *bytes, size_t size) {
    int file = disk_swap_in(name, bytes, size);
    disk_sync_folder();
    return file;
}
