#include "proto/exchange/guides.h"

#include "base/names.h"
#include "base/text.h"
#include "proto/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define THRESHOLD 0.7
#define TEMPERATURE 0.1
#define BRANCH_SHARE 0.5
enum { TIME_US_MIN = 10000, DEPTH = 3, DEPTH_MAX = 100 };

static const struct row {
    const char *name, *features, *generator;
    unsigned traits;
} rows[] = {
#define ROW(id, name, features, generator, traits, help) {name, #features, #generator, traits},
    FL_GUIDE_TABLE(ROW)};

static int add_guide(const char *name, struct fl_guides *guides, struct fl_error *err) {
    for (enum fl_guide guide = 0; guide < FL_GUIDE_COUNT; guide++) {
        if (strcasecmp(rows[guide].name, name) == 0) {
            guides->set |= 1U << guide;
            return 0;
        }
    }
    fl_error_set(err, "unknown guide '%.60s'", name);
    struct fl_names names = {0};
    for (enum fl_guide guide = 0; guide < FL_GUIDE_COUNT; guide++)
        fl_names_add(&names, rows[guide].name);
    fl_names_suggest(&names, name, "guides", err);
    fl_names_free(&names);
    return -1;
}

static int read_time(const char *text, int64_t *time_us, struct fl_error *err) {
    if (fl_quantity_parse(FL_QUANTITY_TIME, text, time_us, err) != 0)
        return -1;
    return *time_us >= TIME_US_MIN ? 0 : fl_error_set(err, "'%.60s' is below 10ms", text);
}

static int read_number(const char *text, double low, double high, double *number,
                       struct fl_error *err) {
    char *end = NULL;
    *number = strtod(text, &end);
    if (end != text && !*end && *number >= low && *number <= high)
        return 0;
    return fl_error_set(err, "'%.60s' is no number from %g to %g", text, low, high);
}

static int read_window(const char *text, struct fl_guides *guides, struct fl_error *err) {
    return read_time(text, &guides->window_us, err);
}

static int read_interval(const char *text, struct fl_guides *guides, struct fl_error *err) {
    return read_time(text, &guides->interval_us, err);
}

static int read_threshold(const char *text, struct fl_guides *guides, struct fl_error *err) {
    return read_number(text, 0, 0.99, &guides->threshold, err);
}

static int read_temperature(const char *text, struct fl_guides *guides, struct fl_error *err) {
    return read_number(text, 0.001, 1000, &guides->temperature, err);
}

static int read_summary(const char *text, struct fl_guides *guides, struct fl_error *err) {
    guides->per_node = strcasecmp(text, "node") == 0;
    if (guides->per_node || strcasecmp(text, "merged") == 0)
        return 0;
    return fl_error_set(err, "'%.60s' is neither `merged` nor `node`", text);
}

static int read_depth(const char *text, struct fl_guides *guides, struct fl_error *err) {
    if (fl_quantity_parse(FL_QUANTITY_COUNT, text, &guides->depth, err) != 0 || guides->depth < 1 ||
        guides->depth > DEPTH_MAX)
        return fl_error_set(err, "'%.60s' is no whole number from 1 to %d", text, DEPTH_MAX);
    return 0;
}

static int read_mutations(const char *text, struct fl_guides *guides, struct fl_error *err) {
    guides->only_swaps = strcasecmp(text, "swaps") == 0;
    if (guides->only_swaps || strcasecmp(text, "all") == 0)
        return 0;
    return fl_error_set(err, "'%.60s' is neither `all` nor `swaps`", text);
}

static int read_branches(const char *text, struct fl_guides *guides, struct fl_error *err) {
    return read_number(text, 0, 1, &guides->branch_share, err);
}

static const struct {
    const char *key;
    int (*read)(const char *text, struct fl_guides *guides, struct fl_error *err);
} settings[] = {
    {"window", read_window},           {"threshold", read_threshold}, {"summary", read_summary},
    {"temperature", read_temperature}, {"interval", read_interval},   {"depth", read_depth},
    {"mutations", read_mutations},     {"branches", read_branches},
};

static int add_setting(const char *key, const char *value, struct fl_guides *guides,
                       struct fl_error *err) {
    for (size_t i = 0; i < FL_COUNT(settings); i++) {
        if (strcasecmp(settings[i].key, key) != 0)
            continue;
        if (settings[i].read(value, guides, err) != 0)
            return fl_error_wrap(err, "the guide's %s", settings[i].key);
        return 0;
    }
    fl_error_set(err, "guides have no setting '%.60s'", key);
    struct fl_names keys = {0};
    for (size_t i = 0; i < FL_COUNT(settings); i++)
        fl_names_add(&keys, settings[i].key);
    fl_names_suggest(&keys, key, "settings", err);
    fl_names_free(&keys);
    return -1;
}

static int add_all(const char *text, struct fl_guides *guides, struct fl_error *err) {
    char *copy = fl_strdup(text);
    int status = 0;
    for (char *rest = copy; rest && status == 0;) {
        char *value = strsep(&rest, ",");
        const char *name = fl_text_trim(strsep(&value, "="));
        status = value ? add_setting(name, fl_text_trim(value), guides, err)
                       : add_guide(name, guides, err);
    }
    free(copy);
    return status;
}

int fl_guides_parse(const char *text, struct fl_guides *guides, struct fl_error *err) {
    *guides = (struct fl_guides){.threshold = THRESHOLD,
                                 .temperature = TEMPERATURE,
                                 .branch_share = BRANCH_SHARE,
                                 .depth = DEPTH};
    if ((text && add_all(text, guides, err) != 0) ||
        (guides->set == 0 && add_all(FL_GUIDES_DEFAULT, guides, err) != 0))
        return -1;
    const char *first = fl_guides_with(guides->set, FL_GUIDE_CHOOSES);
    for (enum fl_guide guide = 0; guide < FL_GUIDE_COUNT; guide++) {
        const char *other = fl_guides_with(guides->set & 1U << guide, FL_GUIDE_CHOOSES);
        if (other && other != first) {
            fl_error_set(err, "`%s` and `%s` each choose the faults in their own way", first,
                         other);
            return fl_error_hint(err, "name only one of them");
        }
    }
    return 0;
}

const char *fl_guide_name(enum fl_guide guide) {
    return rows[guide].name;
}

bool fl_guides_has(fl_guide_set set, enum fl_guide guide) {
    return set >> guide & 1;
}

const char *fl_guides_with(fl_guide_set set, enum fl_guide_trait trait) {
    for (enum fl_guide guide = 0; guide < FL_GUIDE_COUNT; guide++)
        if (fl_guides_has(set, guide) && rows[guide].traits & trait)
            return rows[guide].name;
    return NULL;
}

/* Beside a baseline, `code` only counts blocks, so that the baseline stays what it is. */
bool fl_guides_blind(fl_guide_set set) {
    if (set != 1U << FL_GUIDE_CODE)
        set &= ~(1U << FL_GUIDE_CODE);
    for (enum fl_guide guide = 0; guide < FL_GUIDE_COUNT; guide++)
        if (fl_guides_has(set, guide) && strcmp(rows[guide].features, "none") != 0)
            return false;
    return !fl_guides_with(set, FL_GUIDE_IS_SIGNAL);
}

/* A generator that does not choose gives way to any other guide. */
enum fl_guide fl_guides_baseline(fl_guide_set set) {
    bool alone = fl_guides_blind(set) && !fl_guides_with(set, FL_GUIDE_CHOOSES);
    for (enum fl_guide guide = 0; guide < FL_GUIDE_COUNT; guide++)
        if (fl_guides_has(set, guide) && strcmp(rows[guide].generator, "none") != 0 &&
            (alone || rows[guide].traits & FL_GUIDE_CHOOSES))
            return guide;
    return FL_GUIDE_COUNT;
}
