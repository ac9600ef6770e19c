#include "campaign/page.h"

#include "base/json.h"
#include "base/shell.h"
#include "campaign/summary.h"
#include "proto/schedule.h"
#include "report/page.h"
#include "report/run_page.h"
#include "sim/sim.h"

#include <stdlib.h>
#include <string.h>

/* `steps` is the text of the schedule, and `operands` those that replay it. */
static json_t *kept_json(const struct fl_manifest *manifest, const char *path) {
    char *steps;
    struct fl_schedule schedule = {0};
    struct fl_error err = {0};
    if (fl_schedule_load(path, &schedule, &err) == 0)
        steps = fl_report_schedule(&schedule);
    else
        steps = fl_format("# %s", err.message);
    struct fl_buffer operands = {0};
    fl_shell_quote(&operands, manifest->target);
    fl_buffer_printf(&operands, " ");
    fl_shell_quote(&operands, path);
    json_t *kept = json_pack("{so so}", "steps", fl_json_string(steps), "operands",
                             fl_json_string(operands.data));
    fl_buffer_free(&operands);
    fl_schedule_free(&schedule);
    free(steps);
    return kept;
}

/* For each item of one of the status's lists, the schedule under `key`. */
static json_t *schedules_json(const struct fl_manifest *manifest, const json_t *status,
                              const char *list, const char *key) {
    json_t *array = json_array();
    const json_t *items = json_object_get(status, list);
    for (size_t i = 0; i < json_array_size(items); i++)
        json_array_append_new(
            array,
            kept_json(manifest, fl_json_text(json_object_get(json_array_get(items, i), key))));
    return array;
}

static bool has_evidence(const struct fl_tally *tally) {
    char *untested = fl_tally_untested(tally);
    bool enough = !untested && tally->passed > 0 && tally->unconfirmed == 0 &&
                  fl_enough_were_judged(tally->runs - tally->short_runs,
                                        tally->inconclusive - tally->short_runs + tally->rejected);
    free(untested);
    return enough;
}

static void increase(json_t *object, const char *key, bool by) {
    json_object_set_new(object, key,
                        json_integer(json_integer_value(json_object_get(object, key)) + by));
}

/* `faults` has for each kind the runs that had it, those in which it took effect, and those of the
 * latter with a finding. `unrecorded` counts the runs whose lines do not give their faults. */
static void count_faults(void *rest, const char *worker, json_t *line) {
    (void)worker;
    const char *verdict = fl_json_text(json_object_get(line, "verdict")), *kind;
    json_t *all = json_object_get(rest, "faults"), *faults = json_object_get(line, "faults");
    json_t *steps;
    increase(rest, "unrecorded", !faults && *verdict && strcmp(verdict, "rejected") != 0);
    json_object_foreach (faults, kind, steps) {
        if (!json_object_get(all, kind))
            json_object_set_new(all, kind, json_object());
        json_t *counts = json_object_get(all, kind);
        bool applied = json_integer_value(steps) > 0;
        increase(counts, "tried", true);
        increase(counts, "applied", applied);
        increase(counts, "findings", applied && strcmp(verdict, "finding") == 0);
    }
}

/* The first block is what `status --json` prints, and the second has the rest. */
static void append_page(const struct fl_manifest *manifest, const struct fl_tally *tally,
                        struct fl_buffer *page) {
    json_t *status = fl_summary_object(manifest, tally);
    json_t *rest = json_pack("{s{} si}", "faults", "unrecorded", 0);
    fl_tally_visit_lines(tally, count_faults, rest);
    json_object_update_new(
        rest, json_pack("{so si so so}", "name", fl_json_string(manifest->name), "revision",
                        FL_SIM_REVISION, "findings",
                        schedules_json(manifest, status, "findings", "replay"), "doubts",
                        schedules_json(manifest, status, "inconclusive_reasons", "schedule")));
    json_object_set_new(rest, "has_evidence", json_boolean(has_evidence(tally)));
    struct fl_buffer json = {0};
    fl_page_start(FL_PAGE_CAMPAIGN, page);
    fl_json_append(&json, status, FL_SUMMARY_JSON_FLAGS);
    fl_page_data("status", &json, page);
    fl_buffer_free(&json);

    fl_json_append(&json, rest, 0);
    fl_page_data("campaign", &json, page);
    fl_buffer_free(&json);
    fl_page_end(FL_PAGE_CAMPAIGN, page);
}

int fl_campaign_page(const char *folder, struct fl_buffer *page, struct fl_error *err) {
    struct fl_manifest manifest = {0};
    struct fl_tally *tally = fl_tally_create(folder);
    int status = fl_manifest_read(&manifest, folder, err);
    if (status == 0)
        status = fl_tally_refresh(tally, err);
    if (status == 0)
        append_page(&manifest, tally, page);
    fl_tally_destroy(tally);
    fl_manifest_free(&manifest);
    return status;
}
