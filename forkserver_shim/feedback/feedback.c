#include "feedback/feedback.h"

#include "feedback/typing.h"

#include <string.h>

static void collect_hb(const struct fl_timeline *timeline, struct fl_features *features) {
    struct fl_typing *typing = fl_typing_create(timeline);
    for (int type = 0; type < typing->input.type_count; type++)
        FL_PUSH(features, typing->types[type].hash);
    fl_typing_pairs(typing, typing->input.first, typing->input.end, features);
    fl_typing_destroy(typing);
}

static const struct guide {
    const char *name;
    bool available;
    void (*collect)(const struct fl_timeline *timeline, struct fl_features *features);
} guides_known[] = {
    {"hb", true, collect_hb}, {"random", true, NULL},  {"adaptive", false, NULL},
    {"model", false, NULL},   {"edges", false, NULL},  {"trace", false, NULL},
    {"pct", false, NULL},     {"jepsen", false, NULL},
};

static int add_guide(const char *name, size_t length, struct fl_guides *guides,
                     struct fl_error *err) {
    size_t i = 0;
    while (i < FL_COUNT(guides_known) && (strlen(guides_known[i].name) != length ||
                                          strncasecmp(guides_known[i].name, name, length) != 0))
        i++;
    if (i < FL_COUNT(guides_known) && guides_known[i].available) {
        guides->bits |= 1U << i;
        return 0;
    }
    if (i < FL_COUNT(guides_known))
        fl_error_set(err, "the guide '%s' is not available in this version", guides_known[i].name);
    else
        fl_error_set(err, "unknown guide '%.*s'", (int)length, name);
    return fl_error_hint(err, "use `hb` (happens-before feedback) or `random` (no feedback)");
}

int fl_guides_parse(const char *names, struct fl_guides *guides, struct fl_error *err) {
    *guides = (struct fl_guides){0};
    do {
        names += strspn(names, " ");
        size_t length = strcspn(names, ","), trimmed = length;
        while (trimmed > 0 && names[trimmed - 1] == ' ')
            trimmed--;
        if (add_guide(names, trimmed, guides, err) != 0)
            return -1;
        names += length;
    } while (*names++ == ',');
    return 0;
}

void fl_feedback_collect(struct fl_guides guides, const struct fl_timeline *timeline,
                         struct fl_features *features) {
    for (size_t i = 0; i < FL_COUNT(guides_known); i++)
        if (guides.bits >> i & 1 && guides_known[i].collect)
            guides_known[i].collect(timeline, features);
}
