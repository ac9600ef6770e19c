#include "proto/selector.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Returns 0 unless the text is "all" or a number in range. */
static int read_pick(const char *text, size_t length) {
    if (length == 3 && strncasecmp(text, "all", length) == 0)
        return FL_PICK_ALL;
    int pick = 0;
    for (size_t i = 0; i < length; i++) {
        if (!isdigit((unsigned char)text[i]))
            return 0;
        pick = pick * 10 + (text[i] - '0');
        if (pick > FL_PICK_MAX)
            return 0;
    }
    return pick;
}

bool fl_selector_next(const char **rest, struct fl_selector_part *part) {
    const char *text = *rest;
    if (!text)
        return false;
    size_t whole = strcspn(text, ",");
    *part = (struct fl_selector_part){.name = text, .length = strcspn(text, ",:")};
    if (part->length < whole)
        part->pick = read_pick(text + part->length + 1, whole - part->length - 1);
    *rest = text[whole] ? text + whole + 1 : NULL;
    return true;
}

bool fl_selector_is_valid(const char *selector) {
    struct fl_selector_part part;
    while (fl_selector_next(&selector, &part)) {
        if (part.length == 0 || (part.name[part.length] == ':' && part.pick == 0))
            return false;
    }
    return true;
}

bool fl_selector_part_is(const struct fl_selector_part *part, const char *name) {
    return strncasecmp(part->name, name, part->length) == 0 && name[part->length] == '\0';
}

bool fl_selector_mentions(const char *selector, const char *name) {
    struct fl_selector_part part;
    while (fl_selector_next(&selector, &part)) {
        if (fl_selector_part_is(&part, name))
            return true;
    }
    return false;
}
