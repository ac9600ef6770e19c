#include "proto/step.h"

#include "base/text.h"
#include "proto/selector.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

static const struct fl_kind_info kinds[FL_STEP_KINDS_END] = {
#define KIND(constant, number, word, effect, ...) [constant] = {.name = (word), __VA_ARGS__},
#include "proto/kinds.def"
};

const char *const fl_seed_purposes[FL_SEED_PURPOSES] = {
    [FL_SEED_THREADS] = "threads",
    [FL_SEED_LATENCY] = "latency",
    [FL_SEED_ENTROPY] = "entropy",
    [FL_SEED_WORKLOAD] = "workload",
};

const struct fl_kind_info *fl_kind_info(unsigned kind) {
    return kind >= FL_STEP_SEED && kind < FL_STEP_KINDS_END ? &kinds[kind] : NULL;
}

enum fl_kind fl_kind_named(const char *name) {
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++) {
        if (strcasecmp(kinds[kind].name, name) == 0)
            return kind;
    }
    return 0;
}

bool fl_kind_is_fault(enum fl_kind kind) {
    return kind != FL_STEP_SEED && kind != FL_STEP_END && !kinds[kind].is_undo &&
           !kinds[kind].of_workload;
}

bool fl_kind_has(enum fl_kind kind, enum fl_trait trait) {
    return kinds[kind].traits & trait;
}

fl_kinds fl_kinds_with(enum fl_trait trait) {
    fl_kinds set = 0;
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++)
        set |= fl_kind_has(kind, trait) ? FL_KIND_BIT(kind) : 0;
    return set;
}

fl_kinds fl_kinds_undone_by(enum fl_kind undo) {
    fl_kinds set = 0;
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++)
        set |= kinds[kind].undo == undo ? FL_KIND_BIT(kind) : 0;
    return set;
}

fl_kinds fl_faults_named(const char *word) {
    fl_kinds set = 0;
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++) {
        const char *family = kinds[kind].family;
        if (fl_kind_is_fault(kind) &&
            (strcasecmp(word, kinds[kind].name) == 0 || (family && strcasecmp(word, family) == 0)))
            set |= FL_KIND_BIT(kind);
    }
    return set;
}

void fl_kind_names(fl_kinds set, struct fl_names *names) {
    for (enum fl_kind kind = FL_STEP_SEED; kind < FL_STEP_KINDS_END; kind++) {
        if (set & FL_KIND_BIT(kind))
            fl_names_add(names, kinds[kind].name);
    }
}

int fl_name_check(const char *name, struct fl_error *err) {
    size_t length = strlen(name);
    if (length == 0 || length > FL_NAME_BYTES_MAX)
        return fl_error_set(err, "a name has %zu bytes, not 1 to %d", length, FL_NAME_BYTES_MAX);
    size_t ascii = 0; /* Most names are, and a delivery schedule has a thousand to check. */
    while (name[ascii] >= ' ' && name[ascii] <= '~')
        ascii++;
    if (ascii == length)
        return 0;
    char *printable = fl_text_printable(name);
    bool plain = strcmp(printable, name) == 0 && !strpbrk(name, "\n\t");
    free(printable);
    return plain ? 0 : fl_error_set(err, "'%.80s' is not plain UTF-8 text on one line", name);
}

static int check_selector(const char *selector, struct fl_error *err) {
    if (!selector)
        return 0;
    if (fl_name_check(selector, err) != 0)
        return -1;
    if (fl_selector_is_valid(selector))
        return 0;
    fl_error_set(err, "'%.80s' does not name nodes", selector);
    return fl_error_hint(err, "write them like n1, n1,n2, leader, follower:2 or follower:all");
}

static int check_nodes(const struct fl_step *step, const char *selector, enum fl_use use,
                       const char *noun, struct fl_error *err) {
    const char *kind = kinds[step->kind].name;
    if (selector ? use == FL_NEVER : use == FL_REQUIRED)
        return fl_error_set(err, "`%s` %s %s", kind, selector ? "takes no" : "needs a", noun);
    if (check_selector(selector, err) != 0)
        return -1;
    if (step->trigger.event || !fl_selector_mentions(selector, FL_SELECT_TRIGGER))
        return 0;
    fl_error_set(err, "`%s` names the node of a trigger, but has none", kind);
    return fl_error_hint(err, "add one, such as `after fsync`");
}

static int check_purpose(const char *name, struct fl_error *err) {
    for (int purpose = 0; purpose < FL_SEED_PURPOSES; purpose++) {
        if (strcasecmp(name, fl_seed_purposes[purpose]) == 0)
            return 0;
    }
    fl_error_set(err, "'%.80s' has no seed", name);
    return fl_error_hint(err, "name threads, latency, entropy or workload, or nothing for all");
}

static int check_name(const struct fl_step *step, struct fl_error *err) {
    const struct fl_kind_info *info = &kinds[step->kind];
    if (info->needs_name)
        return step->name ? fl_name_check(step->name, err)
                          : fl_error_set(err, "`%s` needs %s", info->name, info->needs_name);
    if (!step->name)
        return 0;
    if (step->kind == FL_STEP_SEED)
        return check_purpose(step->name, err);
    return fl_error_set(err, "`%s` takes no name", info->name);
}

static int check_trigger(const struct fl_step *step, struct fl_error *err) {
    if (!step->trigger.event) {
        bool stray = step->trigger.on || step->trigger.count > 0;
        return stray ? fl_error_set(err, "its trigger has no event") : 0;
    }
    if (step->trigger.count == 0 || step->trigger.count > FL_TRIGGER_COUNT_MAX)
        return fl_error_set(err, "a trigger waits for 1 to %d events, not %u", FL_TRIGGER_COUNT_MAX,
                            step->trigger.count);
    if (fl_name_check(step->trigger.event, err) != 0 || check_selector(step->trigger.on, err) != 0)
        return -1;
    if (fl_selector_mentions(step->trigger.on, FL_SELECT_TRIGGER))
        return fl_error_set(err, "a trigger cannot wait on the node where it will fire");
    return 0;
}

int fl_step_check(const struct fl_step *step, struct fl_error *err) {
    const struct fl_kind_info *info = fl_kind_info(step->kind);
    if (!info) {
        fl_error_set(err, "this faultline does not know steps of kind %u", step->kind);
        return fl_error_hint(err, "a newer one wrote the schedule; upgrade");
    }
    if (!fl_quantity_in_range(FL_QUANTITY_TIME, step->time_us))
        return fl_error_set(err, "the time of `%s` is out of range", info->name);
    if (!fl_quantity_in_range(info->value, step->value) && !(info->value_word && step->value == 0))
        return fl_error_set(err, "the value of `%s` is out of range", info->name);
    if (check_nodes(step, step->victim, info->victim, "node or role", err) != 0 ||
        check_nodes(step, step->peer, info->peer,
                    info->of_workload ? "node after `via`" : "second node or role", err) != 0 ||
        check_name(step, err) != 0)
        return -1;
    return check_trigger(step, err);
}

uint64_t fl_step_hash(const struct fl_step *step) {
    const int64_t numbers[] = {step->kind, step->time_us, step->value, step->trigger.count};
    const char *const names[] = {step->victim, step->peer, step->name, step->trigger.event,
                                 step->trigger.on};
    uint64_t hash = XXH3_64bits(numbers, sizeof numbers);
    for (size_t i = 0; i < FL_COUNT(names); i++)
        hash = XXH3_64bits_withSeed(names[i], names[i] ? strlen(names[i]) + 1 : 0, hash);
    return hash;
}
