#include "target/suggest.h"

#include "proto/base/text.h"

#include <string.h>

enum { LISTED_BYTES_MAX = 400 };

int fl_choice_find(const char *name, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (strcasecmp(name, names[i]) == 0)
            return i;
    return -1;
}

/* Of several near names, the one that starts most like `name`. */
static const char *nearest(const char *name, const char *const *names) {
    const char *best = NULL;
    size_t best_shared = 0;
    for (; *names; names++) {
        size_t shared = 0;
        while (name[shared] && strncasecmp(name + shared, *names + shared, 1) == 0)
            shared++;
        if ((!best || shared > best_shared) && fl_text_is_typo(name, *names)) {
            best = *names;
            best_shared = shared;
        }
    }
    return best;
}

int fl_error_unknown(struct fl_error *err, const char *what, const char *name,
                     const char *const *names) {
    fl_error_set(err, "unknown %s '%.200s'", what, name);
    const char *meant = nearest(name, names);
    if (meant)
        return fl_error_hint(err, "did you mean '%s'?", meant);
    if (!names[0])
        return fl_error_hint(err, "there is no %s to choose from", what);

    struct fl_buffer list = {0};
    for (; *names && list.size < LISTED_BYTES_MAX; names++)
        fl_buffer_printf(&list, "%s%s", list.size ? ", " : "", *names);
    fl_error_hint(err, "choose from: %s%s", list.data, *names ? ", ..." : "");
    fl_buffer_free(&list);
    return -1;
}
