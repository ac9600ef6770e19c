#include "target/coverage_section.h"

#include "target/target.h"

#include <string.h>

static int read_rule(const struct fl_yaml *item, struct fl_coverage_rule *rule,
                     struct fl_error *err) {
    const char *text = "";
    if (fl_yaml_text(item, &text, err) != 0)
        return -1;
    size_t length = strcspn(text, ":");
    rule->module = fl_yaml_own(item, fl_strndup(text, length));
    rule->function = text[length] ? text + length + 1 : NULL;
    if (length > 0 && !strchr(rule->module, '/') &&
        (!rule->function || (*rule->function && *rule->function != ':')))
        return 0;
    fl_yaml_fail(item, err, "expected FILE or FILE:FUNCTION, but found '%.60s'", text);
    return fl_error_hint(err, "name a file without its folder, like 'libstore.so*', or functions "
                              "in any file, like '*:log_*'");
}

int fl_coverage_section_read(struct fl_target *target, struct fl_error *err) {
    const struct fl_yaml *section = fl_yaml_get(target->root, "coverage");
    if (fl_yaml_map(section, FL_NAMES("include", "exclude"), err) != 0)
        return -1;
    const struct fl_yaml_list lists[] = {fl_yaml_list(fl_yaml_get(section, "include")),
                                         fl_yaml_list(fl_yaml_get(section, "exclude"))};
    struct fl_coverage_section *rules = &target->coverage;
    rules->items =
        fl_yaml_alloc(target->root, (lists[0].count + lists[1].count) * sizeof *rules->items);
    for (size_t i = 0; i < FL_COUNT(lists); i++) {
        FL_EACH (item, &lists[i]) {
            struct fl_coverage_rule *rule = &rules->items[rules->count++];
            rule->includes = i == 0;
            if (read_rule(item, rule, err) != 0)
                return -1;
        }
    }
    return 0;
}
