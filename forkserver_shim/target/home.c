#include "target/home.h"

#include "target/suggest.h"

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool is_home(const char *folder) {
    char *targets = fl_format("%s/targets", folder);
    char *bin = fl_format("%s/bin", folder);
    bool found = is_folder(targets) && is_folder(bin);
    free(targets);
    free(bin);
    return found;
}

char *fl_home_path(const char *relative) {
    /* From the program's folder: in the build tree, installed, and for the test programs. */
    static const char *const places[] = {".", "../lib/faultline", ".."};
    /* Not realpath, which fails once a rebuild has replaced the program under a campaign. */
    char folder[PATH_MAX] = "";
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) < 0)
        return fl_strdup(relative);
    *strrchr(folder, '/') = '\0';
    char *home = NULL;
    for (size_t i = 0; !home && i < FL_COUNT(places); i++) {
        char *place = fl_format("%s/%s", folder, places[i]);
        if (is_home(place))
            home = realpath(place, NULL);
        free(place);
    }
    char *path = fl_format("%s/%s", home ? home : folder, relative);
    free(home);
    return path;
}

static char *file_in(const char *folder) {
    static const char *const names[] = {"target.yaml", "target.yml"};
    for (size_t i = 0; i < FL_COUNT(names); i++) {
        char *path =
            fl_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", names[i]);
        if (is_file(path))
            return path;
        free(path);
    }
    return NULL;
}

/* `shelf` is the folder of shipped targets. NULL if it has none of that name. */
static char *shipped_file(const char *shelf, const char *name) {
    char *folder = fl_format("%s/%s", shelf, name);
    char *path = name[0] == '.' ? NULL : file_in(folder);
    free(folder);
    return path;
}

static void explain_unknown(const char *shelf, const char *name, struct fl_error *err) {
    struct dirent **entries = NULL;
    int count = scandir(shelf, &entries, NULL, alphasort);
    FL_VEC(const char *) names = {0};
    for (int i = 0; i < count; i++) {
        char *path = shipped_file(shelf, entries[i]->d_name);
        if (path)
            FL_PUSH(&names, entries[i]->d_name);
        free(path);
    }
    FL_PUSH(&names, NULL);
    fl_error_unknown(err, "shipped target", name, names.items);
    fl_error_wrap(err, "no such file or folder");
    free(names.items);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

char *fl_home_find_target(const char *name, struct fl_error *err) {
    bool is_bare = name[0] != '\0' && !strchr(name, '/');
    char *shelf = fl_home_path("targets");
    char *path = is_folder(name) ? file_in(name) : NULL;
    /* Before a plain file, which may well be the server of that name. */
    if (!path && is_bare)
        path = shipped_file(shelf, name);
    if (!path && is_file(name))
        path = fl_strdup(name);

    if (!path && is_bare && !is_folder(name)) {
        explain_unknown(shelf, name, err);
    } else if (!path) {
        fl_error_set(err,
                     is_folder(name) ? "the folder '%s' has no target.yaml"
                                     : "the target '%s' does not exist",
                     name);
        fl_error_hint(err, "give a target.yaml, its folder, or the name of a shipped target");
    }
    free(shelf);
    return path;
}
