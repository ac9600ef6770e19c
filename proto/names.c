#include "proto/names.h"

#include "proto/base/text.h"

#include <stdlib.h>
#include <string.h>

void fl_names_add(struct fl_names *names, const char *name) {
    FL_PUSH(names, fl_strdup(name));
}

void fl_names_add_all(struct fl_names *names, const struct fl_names *more) {
    FL_EACH (name, more)
        fl_names_add(names, *name);
}

const char *fl_names_intern(struct fl_names *names, const char *name) {
    int index = fl_names_find(names, name);
    if (index >= 0)
        return names->items[index];
    fl_names_add(names, name);
    return names->items[names->count - 1];
}

int fl_names_find(const struct fl_names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0)
            return (int)i;
    }
    return -1;
}

void fl_names_join(const struct fl_names *names, const char *separator, struct fl_buffer *text) {
    for (size_t i = 0; i < names->count; i++)
        fl_buffer_printf(text, "%s%s", i > 0 ? separator : "", names->items[i]);
}

int fl_names_suggest(const struct fl_names *names, const char *typed, const char *plural,
                     struct fl_error *err) {
    const char *meant = NULL;
    size_t near = 0;
    FL_EACH (name, names) {
        if (fl_text_is_typo(typed, *name)) {
            meant = *name;
            near++;
        }
    }
    if (near == 1)
        return fl_error_hint(err, "did you mean '%s'?", meant);
    if (names->count == 0)
        return fl_error_hint(err, "there are no %s", plural);
    struct fl_buffer list = {0};
    fl_names_join(names, ", ", &list);
    fl_error_hint(err, "the %s are %s", plural, list.data);
    fl_buffer_free(&list);
    return -1;
}

void fl_names_free(struct fl_names *names) {
    FL_EACH (name, names)
        free(*name);
    free(names->items);
    *names = (struct fl_names){0};
}
