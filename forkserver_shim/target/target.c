#include "target/target.h"

#include "base/file.h"
#include "base/text.h"
#include "target/home.h"
#include "target/sections.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

struct section {
    const char *keys[6]; /* At the top of the file. */
    int (*read)(struct fl_target *target, struct fl_error *err);
    /* May be NULL. Also called when `read` has failed or never ran. */
    void (*free)(struct fl_target *target);
};

/* Read in this order, each also when the file has none of its keys. */
static const struct section sections[] = {
    {{"nodes", "lists"}, fl_nodes_read, NULL},
    {{"simulation"}, fl_simulation_section_read, NULL},
    {{"messages", "events", "roles"}, fl_events_section_read, fl_events_section_free},
    {{"workload", "client", "admin"}, fl_workload_section_read, fl_workload_section_free},
    {{NULL}, fl_joining_read, fl_joining_free},
    {{"oracles"}, fl_oracles_section_read, fl_oracles_section_free},
    {{"faults"}, fl_faults_section_read, fl_faults_section_free},
    {{"upgrades", "procedures"}, fl_upgrades_section_read, fl_upgrades_section_free},
    {{"delivery"}, fl_delivery_section_read, fl_delivery_section_free},
    {{"model"}, fl_model_section_read, fl_model_section_free},
    {{"coverage"}, fl_coverage_section_read, NULL},
};

static int check_version(const struct fl_yaml *root, struct fl_error *err) {
    const struct fl_yaml *entry = fl_yaml_get(root, "version");
    int64_t version = 0;
    if (fl_yaml_int(entry, 1, INT32_MAX, &version, err) != 0)
        return -1;
    if (version <= FL_TARGET_VERSION)
        return 0;
    fl_yaml_fail(entry, err, "the file is of version %d, but this faultline reads up to %d",
                 (int)version, FL_TARGET_VERSION);
    return fl_error_hint(err, "use a newer faultline");
}

static int check_top_level(const struct fl_yaml *root, struct fl_error *err) {
    const char *keys[4 + FL_COUNT(sections) * FL_COUNT(sections[0].keys)] = {"version", "name",
                                                                             "parameters"};
    size_t count = 3;
    for (size_t i = 0; i < FL_COUNT(sections); i++)
        for (const char *const *key = sections[i].keys; *key; key++)
            keys[count++] = *key;
    /* The version goes first, because a newer file may have keys that we do not know. */
    if (check_version(root, err) != 0 || fl_yaml_map(root, keys, err) != 0)
        return -1;
    if (!fl_yaml_require(root, "version", err))
        return fl_error_hint(err, "start the file with `version: %d`", FL_TARGET_VERSION);
    return 0;
}

/* Text that was copied from a web page has no-break spaces, which cause puzzling errors. */
static void mention_no_break_space(const char *text, struct fl_error *err) {
    for (int line = 1; text; line++) {
        if (memmem(text, strcspn(text, "#\n"), FL_NO_BREAK_SPACE, strlen(FL_NO_BREAK_SPACE))) {
            char *hint = fl_strdup(err->hint);
            fl_error_hint(err, "line %d has a no-break space, which YAML takes for a letter%s%s",
                          line, *hint ? "; otherwise, " : "", hint);
            free(hint);
            return;
        }
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
}

static int read_file(struct fl_target *target, const char *path, struct fl_buffer *contents,
                     struct fl_error *err) {
    if (fl_file_read(path, FL_YAML_BYTES_MAX, contents, err) != 0)
        return -1;
    target->root = fl_yaml_parse(path, contents->data, contents->size, err);
    if (!target->root)
        return -1;

    char *folder = realpath(dirname(fl_yaml_own(target->root, fl_strdup(path))), NULL);
    if (!folder)
        return fl_error_set(err, "cannot find the folder of '%s'", path);
    const char *slash = strrchr(path, '/');
    target->folder = fl_yaml_own(target->root, folder);
    target->path = FL_YAML_FORMAT(target->root, "%s/%s", folder, slash ? slash + 1 : path);
    target->name = strrchr(folder, '/') + 1;
    return 0;
}

static int read_sections(struct fl_target *target, const char *const *settings,
                         size_t setting_count, struct fl_error *err) {
    const struct fl_yaml *root = target->root;
    struct fl_scope *scope = &root->document->scope;
    fl_scope_add(scope, root, "data", FL_SIM_DISK);
    fl_scope_add(scope, root, "target", FL_GUEST_TARGET);
    fl_scope_add(scope, root, "bin", FL_GUEST_BIN);
    fl_scope_add(scope, root, "packages", FL_GUEST_PACKAGES);
    if (check_top_level(root, err) || fl_parameters_read(target, settings, setting_count, err))
        return -1;
    root = fl_conditions_decide(root, scope, fl_yaml_get(root, "nodes"), err);
    if (!root || fl_yaml_text(fl_yaml_get(root, "name"), &target->name, err) != 0)
        return -1;
    target->root = root;
    for (size_t i = 0; i < FL_COUNT(sections); i++)
        if (sections[i].read(target, err) != 0)
            return -1;
    return 0;
}

struct fl_target *fl_target_load(const char *name, const char *const *settings,
                                 size_t setting_count, struct fl_error *err) {
    char *path = fl_home_find_target(name, err);
    struct fl_target *target = fl_alloc(sizeof *target);
    struct fl_buffer contents = {0};
    if (!path || read_file(target, path, &contents, err) ||
        read_sections(target, settings, setting_count, err)) {
        mention_no_break_space(contents.data, err);
        fl_target_free(target);
        target = NULL;
    }
    fl_buffer_free(&contents);
    free(path);
    return target;
}

void fl_target_free(struct fl_target *target) {
    if (!target)
        return;
    for (size_t i = FL_COUNT(sections); i-- > 0;)
        if (sections[i].free)
            sections[i].free(target);
    FL_EACH (node, &target->nodes) {
        free(node->ports.items);
        FL_EACH (variant, &node->variants)
            free(variant->files.items);
        free(node->variants.items);
    }
    free(target->nodes.items);
    free(target->parameters.items);
    free(target->host_paths.items);
    fl_names_free(&target->templates);
    fl_yaml_free(target->root);
    free(target);
}
