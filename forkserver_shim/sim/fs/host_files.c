#include "sim/fs/host_files.h"

#include "sim/fs/folder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void describe(struct fl_inode *inode, const char *host_path, const struct stat *status) {
    inode->host_path = fl_strdup(host_path);
    inode->mode = status->st_mode;
    inode->host_size = status->st_size;
    /* The true time, because Python compares it with the one in its compiled files. */
    int64_t modified = fl_ns_from_timespec(status->st_mtim);
    if (!S_ISDIR(inode->mode))
        inode->modified = FL_MAX(modified, 0);
    else
        inode->modified = inode->machine->sim->options.epoch_s * FL_SECOND;
    inode->accessed = inode->changed = inode->modified;

    char target[PATH_MAX];
    ssize_t length = S_ISLNK(inode->mode) ? readlink(host_path, target, sizeof target) : 0;
    if (length > 0)
        fl_content_write(&inode->content, 0, target, (size_t)length);
}

void fl_host_inode_bind(struct fl_inode *inode, const char *host_path) {
    struct stat status = {.st_mode = S_IFDIR};
    lstat(host_path, &status);
    describe(inode, host_path, &status);
}

struct fl_inode *fl_host_inode_lookup(struct fl_inode *folder, const char *name) {
    char *path = fl_format("%s/%s", folder->host_path[1] ? folder->host_path : "", name);
    struct fl_inode *inode = NULL;
    struct stat status;
    if (lstat(path, &status) == 0 &&
        (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode))) {
        inode = fl_inode_create(folder->machine, status.st_mode, NULL);
        describe(inode, path, &status);
        fl_folder_link(folder, name, inode);
    }
    free(path);
    return inode;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

void fl_host_inode_list(struct fl_inode *folder) {
    struct dirent **names = NULL;
    int count = scandir(folder->host_path, &names, NULL, by_name);
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i]->d_name, "..") != 0)
            fl_folder_lookup(folder, names[i]->d_name);
        free(names[i]);
    }
    free(names);
    folder->listed = true;
}

struct fl_inode *fl_host_inode_parent(const struct fl_inode *folder) {
    size_t length = (size_t)(strrchr(folder->host_path, '/') - folder->host_path);
    if (length == 0)
        return folder->machine->fs.root;
    FL_EACH (known, &folder->machine->fs.inodes) {
        const char *path = (*known)->moved ? (*known)->host_path : "";
        if (strlen(path) == length && strncmp(path, folder->host_path, length) == 0)
            return *known;
    }
    char *path = fl_strndup(folder->host_path, length);
    struct fl_inode *parent = fl_inode_create(folder->machine, S_IFDIR, NULL);
    fl_host_inode_bind(parent, path);
    parent->moved = true;
    parent->links = 1;
    free(path);
    return parent;
}
