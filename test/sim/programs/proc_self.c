/* /proc/self describes the calling process. */
#include "test/sim/support/program.h"

#include <dirent.h>

static int count_entries(const char *path) {
    DIR *listing = opendir(path);
    REQUIRE(listing);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

static int status_field(const char *name) {
    const char *line = strstr(contents("/proc/self/status"), name);
    return line ? atoi(line + strlen(name)) : -1;
}

static int stat_field(int number) {
    const char *at = strrchr(contents("/proc/self/stat"), ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? atoi(at) : -1;
}

static void *block(void *unused) {
    sleep_for_ever();
    return unused;
}

int main(int argc, char **argv) {
    char path[64];
    start_thread(block, NULL);
    CHECK(atoi(link_target("/proc/self")) == getpid());
    CHECK(argc == 1 && strcmp(contents("/proc/self/cmdline"), argv[0]) == 0);
    CHECK(strcmp(contents("/proc/self/environ"), environ[0]) == 0);
    SAME_TEXT(strrchr(link_target("/proc/self/exe"), '/'), "/proc_self");
    snprintf(path, sizeof path, "/proc/%d/comm", getpid());
    SAME_TEXT(contents(path), "proc_self\n");
    CHECK(status_field("\nPid:") == getpid() && status_field("\nPPid:") == getppid());
    CHECK(status_field("\nThreads:") == 2 && status_field("\nVmRSS:") > 0);
    CHECK(atoi(contents("/proc/self/stat")) == getpid() && stat_field(4) == getppid());
    CHECK(stat_field(20) == 2 && stat_field(24) >= 0 && stat_field(52) >= 0);
    CHECK(atoi(contents("/proc/self/statm")) > 0);
    CHECK(strstr(contents("/proc/self/maps"), "/proc_self\n"));
    CHECK(strstr(contents("/proc/self/limits"), "Max open files"));
    EQUALS(count_entries("/proc/self/task"), 2);

    EQUALS(create_file("file", "abc"), 3);
    EQUALS(count_entries("/proc/self/fd"), 5);
    SAME_TEXT(strrchr(link_target("/proc/self/fd/3"), '/'), "/file");
    SAME_TEXT(contents("/proc/self/cwd/file"), "abc");
    MUST(unlink("file"));
    SAME_TEXT(contents("/proc/self/fd/3"), "abc");
    SAME_TEXT(contents("/proc/self/fd/9"), "ENOENT");
    SAME_TEXT(contents("/proc/99999999/stat"), "ENOENT");
    return done();
}
