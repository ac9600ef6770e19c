#include "sim/file_system.h"

const struct fl_file_system_model fl_file_system_models[FL_FILE_SYSTEMS] = {
    [FL_FS_POSIX] = {"posix", "a file system that keeps only what POSIX promises"},
    [FL_FS_JOURNAL] = {"journal", "XFS, and ext4 with noauto_da_alloc", .commits_journal = true},
    [FL_FS_EXT4] = {"ext4", "ext4 with its default options", .commits_journal = true,
                    .flushes_replacements = true},
};

const char *const *fl_file_system_names(void) {
    static const char *names[FL_FILE_SYSTEMS + 1];
    for (int model = 0; model < FL_FILE_SYSTEMS; model++)
        names[model] = fl_file_system_models[model].name;
    return names;
}
