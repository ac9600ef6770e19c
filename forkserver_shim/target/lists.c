/* `lists`: one piece of text for each of some nodes, joined. */
#include "target/sections.h"

struct list {
    const struct fl_yaml *entry;
    const char *pieces[FL_NODES_MAX]; /* NULL for a node that is not in it. */
    const char *separator;
};

static int define(const struct list *list, struct fl_scope *scope, int left_out,
                  struct fl_error *err) {
    struct fl_buffer text = {0};
    const char *separator = "";
    for (int node = 0; node < FL_NODES_MAX; node++) {
        if (list->pieces[node] && node != left_out) {
            fl_buffer_printf(&text, "%s%s", separator, list->pieces[node]);
            separator = list->separator;
        }
    }
    size_t size = text.size;
    const char *value = fl_yaml_own(list->entry, fl_buffer_take(&text));
    fl_scope_add(scope, list->entry, list->entry->key, value)->is_list = true;
    return fl_yaml_charge(list->entry, size, err);
}

static int read_list(struct fl_target *target, const struct fl_yaml *entry, struct fl_error *err) {
    struct list list = {.entry = entry, .separator = " "};
    uint64_t members = UINT64_MAX;
    bool self = true;
    if (fl_scope_check_new_name(entry, err) ||
        fl_yaml_map(entry, FL_NAMES("each", "of", "join", "self"), err) ||
        !fl_yaml_require(entry, "each", err) ||
        fl_target_node_set(target, fl_yaml_get(entry, "of"), &members, err) ||
        fl_yaml_text(fl_yaml_get(entry, "join"), &list.separator, err) ||
        fl_yaml_bool(fl_yaml_get(entry, "self"), &self, err))
        return -1;
    int count = (int)target->nodes.count;
    for (int node = 0; node < count; node++)
        if (members >> node & 1 &&
            fl_node_text(target, node, fl_yaml_get(entry, "each"), NULL, &list.pieces[node], err))
            return -1;
    if (self)
        return define(&list, &entry->document->scope, -1, err);
    for (int node = 0; node < count; node++)
        if (define(&list, target->nodes.items[node].scope, node, err) != 0)
            return -1;
    return 0;
}

int fl_lists_read(struct fl_target *target, struct fl_error *err) {
    const struct fl_yaml *section = fl_yaml_get(target->root, "lists");
    if (fl_yaml_map(section, NULL, err) != 0)
        return -1;
    for (size_t i = 0; section && i < section->count; i++)
        if (read_list(target, &section->items[i], err) != 0)
            return -1;
    return 0;
}
