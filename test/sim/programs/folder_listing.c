/* A listing shows each entry once with its type, also while entries are being removed. */
#include "test/sim/support/program.h"

#include <dirent.h>

enum { FILES = 60 };

/* Reads a few entries at a time, and removes each file that it meets. */
static int remove_files(int folder) {
    _Alignas(struct dirent64) char bytes[128];
    int count = 0;
    for (ssize_t size; (size = MUST(getdents64(folder, bytes, sizeof bytes))) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(bytes + at);
            if (entry->d_name[0] == 'f')
                count += MUST(unlink(entry->d_name)) == 0;
            at += entry->d_reclen;
        }
    }
    return count;
}

int main(void) {
    for (int i = 0; i < FILES; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%d", i * 7 % FILES);
        close(create_file(name, ""));
    }
    MUST(mkdir("sub", 0755));
    MUST(symlink("sub", "link"));
    int folder = MUST(open(".", O_RDONLY));
    FAILS(getdents64(folder, (char[8]){0}, 8), EINVAL);
    EQUALS(remove_files(folder), FILES);

    DIR *listing = fdopendir(folder);
    REQUIRE(listing);
    rewinddir(listing);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing)); count++) {
        struct stat status = status_of(entry->d_name);
        REQUIRE(entry->d_type == DT_UNKNOWN || entry->d_type == IFTODT(status.st_mode));
        REQUIRE(entry->d_ino != 0);
    }
    EQUALS(count, 4);
    closedir(listing);
    return done();
}
