#include "sim/host/mappings.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A stand-in's name has this, and then the number and the path of its file. */
#define STAND_IN "for:"
#define DELETED " (deleted)"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

int fl_mappings_create_stand_in(const char *path, uint64_t inode) {
    char real[PATH_MAX];
    if (!realpath(path, real) || strchr(real, '\n'))
        return -1;
    char *name = fl_format(STAND_IN "%" PRIu64 "%s", inode, real);
    int fd = memfd_create(name, MFD_CLOEXEC);
    free(name);
    return fd;
}

static char *read_name(const char *name, uint64_t *inode) {
    static const char start[] = "/memfd:" STAND_IN;
    if (!starts_with(name, start))
        return fl_strdup(name);
    char *path = NULL;
    *inode = strtoull(name + strlen(start), &path, 10);
    return fl_strndup(path, FL_MAX(strlen(path), strlen(DELETED)) - strlen(DELETED));
}

static bool parse_heading(char *line, struct fl_mapping *mapping) {
    struct fl_mapping found = {0};
    char access[5];
    int name = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &found.start,
               &found.end, access, &found.offset, &found.inode, &name) != 5)
        return false;
    line[strcspn(line, "\n")] = '\0';
    found.readable = access[0] == 'r';
    found.writable = access[1] == 'w';
    found.executable = access[2] == 'x';
    found.shared = access[3] == 's';
    found.name = read_name(line + FL_MIN((size_t)name, strlen(line)), &found.inode);
    *mapping = found;
    return true;
}

static void parse_detail(const char *line, struct fl_mapping *mapping) {
    if (starts_with(line, "Anonymous:") || starts_with(line, "Swap:"))
        mapping->written += strtoull(strchr(line, ':') + 1, NULL, 10) * 1024;
    if (starts_with(line, "VmFlags:")) {
        mapping->wiped_at_fork = strstr(line, " wf");
        mapping->dropped_at_fork = strstr(line, " dc");
        mapping->not_for_dumps = strstr(line, " dd");
    }
}

/* "smaps" is "maps" with lines of detail after each mapping's. */
static bool read_list(pid_t pid, const char *list, struct fl_mappings *mappings) {
    char line[PATH_MAX + 128];
    snprintf(line, sizeof line, "/proc/%d/%s", pid, list);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    while (fgets(line, sizeof line, file)) {
        struct fl_mapping mapping;
        if (parse_heading(line, &mapping))
            FL_PUSH(mappings, mapping);
        else if (mappings->count > 0)
            parse_detail(line, &mappings->items[mappings->count - 1]);
    }
    fclose(file);
    return true;
}

bool fl_mappings_read(pid_t pid, struct fl_mappings *mappings) {
    return read_list(pid, "maps", mappings);
}

bool fl_mappings_read_details(const struct fl_tracee *tracee, struct fl_mappings *mappings) {
    if (!read_list(fl_tracee_pid(tracee), "smaps", mappings))
        return false;
    size_t kept = 0;
    FL_EACH (mapping, mappings) {
        if (fl_tracee_hides(mapping->start) || fl_mapping_is_kernels(mapping))
            free(mapping->name);
        else
            mappings->items[kept++] = *mapping;
    }
    mappings->count = kept;
    return true;
}

void fl_mappings_free(struct fl_mappings *mappings) {
    FL_EACH (mapping, mappings)
        free(mapping->name);
    free(mappings->items);
}

bool fl_mapping_is_kernels(const struct fl_mapping *mapping) {
    return starts_with(mapping->name, "[v");
}

bool fl_mapping_is_simulated_file(const struct fl_mapping *mapping) {
    return starts_with(mapping->name, "/memfd:");
}
