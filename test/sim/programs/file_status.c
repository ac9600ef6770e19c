/* Modes, owners and times are kept, and every way to ask for them agrees. */
#include "test/sim/support/program.h"

#include <sys/statvfs.h>

static int64_t ns_of(struct timespec time) {
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

int main(void) {
    umask(027);
    int fd = MUST(open("file", O_CREAT | O_RDWR, 0666));
    put(fd, "abc");
    struct stat status = status_of("file");
    EQUALS(status.st_mode, S_IFREG | 0640);
    CHECK(status.st_uid == geteuid() && status.st_blksize >= 512);
    CHECK(status.st_dev == status_of(".").st_dev && status.st_ino != status_of(".").st_ino);
    CHECK(labs(status.st_mtime - time(NULL)) < 60);
    EQUALS(fchmod(fd, 0604), 0);
    EQUALS(fchown(fd, geteuid(), -1), 0);
    EQUALS(access("file", R_OK | W_OK), 0);
    FAILS(access("file", X_OK), EACCES);

    EQUALS(futimens(fd, (struct timespec[]){{1000, 0}, {2000, 0}}), 0);
    EQUALS(utimensat(AT_FDCWD, "file", (struct timespec[]){{3000, 0}, {0, UTIME_OMIT}}, 0), 0);
    struct statx extended;
    EQUALS(statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &extended), 0);
    CHECK(extended.stx_atime.tv_sec == 3000 && extended.stx_mtime.tv_sec == 2000);
    CHECK(extended.stx_size == 3 && extended.stx_ino == status.st_ino);
    EQUALS(extended.stx_mode, S_IFREG | 0604);
    put(fd, "d");
    CHECK(ns_of(status_of("file").st_mtim) >= ns_of(status.st_mtim));

    EQUALS(utimes(".", (struct timeval[]){{1000, 0}, {1000, 0}}), 0);
    EQUALS(status_of(".").st_mtime, 1000);
    MUST(unlink("file"));
    CHECK(status_of(".").st_mtime > 1000);

    struct statvfs space;
    EQUALS(statvfs(".", &space), 0);
    CHECK(space.f_bsize >= 512 && space.f_bavail <= space.f_blocks && space.f_namemax >= 100);
    CHECK(!(space.f_flag & ST_RDONLY));
    return done();
}
