#include "campaign/summary.h"

#include "base/json.h"
#include "base/shell.h"
#include "base/text.h"
#include "campaign/configurations.h"
#include "campaign/folder.h"
#include "campaign/progress.h"
#include "campaign/results.h"
#include "campaign/unreached.h"
#include "proto/schedule.h"
#include "sim/sim.h"
#include "workload/run_settings.h"
#include "workload/unexpected.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FUNCTIONS_IN_TEXT = 5, FUNCTIONS_IN_JSON = 200 };

/* Fills the empty `names` with the keys of `map` that `except`, which may be NULL, lacks. */
static void keys_of(json_t *map, const json_t *except, struct fl_names *names) {
    const char *name;
    json_t *value;
    json_object_foreach (map, name, value) {
        if (!json_object_get(except, name))
            fl_names_add(names, name);
    }
}

static json_t *path_json(const struct fl_tally *tally, const char *name) {
    char *path = fl_format("%s/%s", tally->folder, name);
    json_t *string = fl_json_string(path);
    free(path);
    return string;
}

static uint64_t executions(const struct fl_tally *tally) {
    return tally->runs - tally->rejected;
}

/* AFL sees only the cells, and only while it calibrates. We compare the trace of every repeat. */
static struct fl_afl_figures figures_of(const struct fl_tally *tally) {
    struct fl_afl_figures afl = fl_afl_figures_read(tally->folder);
    if (tally->mismatches > 0) {
        uint64_t hundredths = 10000 * (tally->compared - tally->mismatches) / tally->compared;
        double alike = (double)hundredths / 100;
        afl.stability = afl.stability < 0 ? alike : FL_MIN(afl.stability, alike);
    }
    return afl;
}

static void append_command(struct fl_buffer *text, const char *command,
                           const struct fl_manifest *manifest, const struct fl_tally *tally,
                           const char *schedule, const char *options) {
    char *path = fl_format("%s/%s", tally->folder, schedule);
    const char *const words[] = {program_invocation_name, command, manifest->target, path};
    for (size_t i = 0; i < FL_COUNT(words); i++) {
        fl_buffer_printf(text, " ");
        fl_shell_quote(text, words[i]);
    }
    fl_buffer_printf(text, "%s\n", options);
    free(path);
}

static void append_indented(struct fl_buffer *text, const char *lines) {
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fl_buffer_printf(text, "    %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void append_first_run(struct fl_buffer *text, uint64_t count, uint64_t first_run,
                             const char *message, unsigned revision) {
    fl_buffer_printf(text, "%" PRIu64 " run%s, first in run %" PRIu64 "\n", count,
                     count == 1 ? "" : "s", first_run);
    append_indented(text, message);
    if (revision != FL_SIM_REVISION)
        fl_buffer_printf(text, "  Kept at simulation revision %u; at %d it may run differently.\n",
                         revision, FL_SIM_REVISION);
}

static void append_commands(struct fl_buffer *text, const struct fl_manifest *manifest,
                            const struct fl_tally *tally, const char *schedule) {
    fl_buffer_printf(text, "  Replay:");
    append_command(text, "run", manifest, tally, schedule, "");
    fl_buffer_printf(text, "  Report:");
    append_command(text, "report", manifest, tally, schedule, " -o report.html");
}

static size_t count_causes(const struct fl_results *results, const struct fl_signature_runs *runs) {
    size_t count = 0;
    FL_EACH (finding, &results->findings)
        count += finding->of == runs;
    return count;
}

static void append_cause(struct fl_buffer *text, const struct fl_results *results,
                         const struct fl_finding *finding) {
    const json_t *needs = json_object_get(finding->kept->note, "needs");
    const char *stack = fl_note_text(finding->kept, "stack");
    size_t causes = count_causes(results, finding->of);
    if (causes > 1)
        fl_buffer_printf(text, "  One of %zu causes that share this signature and its runs%s%s.\n",
                         causes, *stack ? ", in " : "", stack);
    if (!needs)
        return;
    fl_buffer_printf(text, "  Needs: %s", json_array_size(needs) > 0 ? "" : "no fault");
    for (size_t i = 0; i < json_array_size(needs); i++)
        fl_buffer_printf(text, "%s%s", i ? ", " : "", fl_json_text(json_array_get(needs, i)));
    fl_buffer_printf(text, "\n");
}

/* Fills the empty `settings` with the parameters that its best schedule sets, and the campaign's
 * command does not. */
static void own_settings(const struct fl_manifest *manifest, const struct fl_tally *tally,
                         const struct fl_finding *finding, struct fl_names *settings) {
    char *path = fl_format("%s/%s", tally->folder, finding->replay);
    struct fl_schedule schedule = {0};
    fl_schedule_load(path, &schedule, &(struct fl_error){0});
    FL_EACH (setting, &schedule.settings)
        if (!fl_is_run_setting(*setting) && fl_names_find(&manifest->settings, *setting) < 0)
            fl_names_add(settings, *setting);
    fl_schedule_free(&schedule);
    free(path);
}

static void append_settings(struct fl_buffer *text, const struct fl_manifest *manifest,
                            const struct fl_tally *tally, const struct fl_finding *finding) {
    struct fl_names settings = {0};
    own_settings(manifest, tally, finding, &settings);
    if (settings.count > 0) {
        fl_buffer_printf(text, "  Settings: ");
        fl_names_join(&settings, " ", text);
        bool is_shrunk = json_object_get(finding->kept->note, "needs");
        fl_buffer_printf(text, "%s\n", is_shrunk ? "" : " (not yet shrunk)");
    }
    fl_names_free(&settings);
}

static void append_finding(struct fl_buffer *text, const struct fl_manifest *manifest,
                           const struct fl_tally *tally, const struct fl_results *results,
                           const struct fl_finding *finding) {
    static const char *const headings[] = {[FL_FINDING_FAILS] = "Finding",
                                           [FL_FINDING_UNJUDGED] = "Finding that cannot be judged",
                                           [FL_FINDING_FIXED] = "Finding that no longer fails"};
    const struct fl_kept *kept = finding->kept;
    const json_t *systems = json_object_get(kept->note, "file_systems");
    fl_buffer_printf(text, "\n%s: %s\n  ", headings[finding->state], finding->of->signature);
    append_first_run(text, finding->of->runs, kept->run, kept->message, kept->revision);
    append_cause(text, results, finding);
    append_settings(text, manifest, tally, finding);
    if (json_is_object(systems))
        fl_buffer_printf(text, "  File systems: %s\n",
                         fl_json_text(json_object_get(systems, "summary")));
    if (*finding->evidence)
        fl_buffer_printf(text, "  Judged again: %s\n", finding->evidence);
    append_commands(text, manifest, tally, finding->replay);
}

static void append_names(struct fl_buffer *text, const char *heading, json_t *map,
                         const json_t *except) {
    struct fl_names names = {0};
    keys_of(map, except, &names);
    if (names.count > 0)
        fl_buffer_printf(text, "\n%s:\n", heading);
    FL_EACH (name, &names)
        append_indented(text, *name);
    fl_names_free(&names);
}

static void append_figures(struct fl_buffer *text, const struct fl_tally *tally) {
    struct fl_afl_figures afl = figures_of(tally);
    fl_buffer_printf(text,
                     "Runs:      %" PRIu64 " (%" PRIu64 " passed, %" PRIu64 " with a finding, "
                     "%" PRIu64 " inconclusive, %" PRIu64 " rejected)\n",
                     tally->runs, tally->passed, tally->failed, tally->inconclusive,
                     tally->rejected);
    if (tally->short_runs > 0)
        fl_buffer_printf(
            text, "Short:     %" PRIu64 " of the inconclusive runs ended early with no finding\n",
            tally->short_runs);
    fl_buffer_printf(text,
                     "Schedules: %" PRIu64 " new, %" PRIu64 " run again, %" PRIu64
                     " repeats answered from the result cache\n",
                     tally->new_schedules, executions(tally) - tally->new_schedules,
                     tally->from_memory);
    fl_buffer_printf(text, "States:    %" PRIu64 "\nCorpus:    %zu\n", tally->states, afl.corpus);
    if (tally->model_states > 0)
        fl_buffer_printf(text, "Model:     %" PRIu64 " states\n", tally->model_states);
    if (json_object_size(tally->edges) > 0)
        fl_buffer_printf(text, "Edges:     %zu\n", json_object_size(tally->edges));
    if (tally->blocks.count > 0)
        fl_buffer_printf(text, "Blocks:    %zu\n", tally->blocks.count);
    if (afl.stability >= 0)
        fl_buffer_printf(text, "Stability: %.2f%%%s\n", afl.stability,
                         afl.stability < 100 ? " (runs differ; `faultline doctor` shows where)"
                                             : "");
    if (afl.map_used >= 0)
        fl_buffer_printf(text, "AFL's map: %.2f%% full\n", afl.map_used);
}

static void append_counts(struct fl_buffer *text, const struct fl_results *results) {
    size_t failing = fl_results_count(results, FL_FINDING_FAILS);
    fl_buffer_printf(text, "Findings:  %zu", results->findings.count);
    if (failing < results->findings.count)
        fl_buffer_printf(text, " (%zu failing, %zu unjudged, %zu fixed)", failing,
                         fl_results_count(results, FL_FINDING_UNJUDGED),
                         fl_results_count(results, FL_FINDING_FIXED));
    fl_buffer_printf(text, "\n");
}

void fl_summary_text(const struct fl_manifest *manifest, const struct fl_tally *tally,
                     struct fl_buffer *text) {
    struct fl_buffer raw = {0};
    fl_buffer_printf(&raw, "Target:    %s", manifest->name);
    FL_EACH (setting, &manifest->settings)
        fl_buffer_printf(&raw, " %s", *setting);
    fl_buffer_printf(&raw, "\n");
    append_figures(&raw, tally);
    struct fl_results results;
    fl_results_read(tally, &results);
    append_counts(&raw, &results);
    fl_configurations_append_runs(tally->configurations, &raw);
    fl_progress_append(tally, &raw);
    json_t *code = fl_unreached_json(tally, FUNCTIONS_IN_TEXT);
    fl_unreached_append(code, &raw);
    json_decref(code);
    FL_EACH (finding, &results.findings)
        append_finding(&raw, manifest, tally, &results, finding);
    fl_results_free(&results);
    FL_EACH (doubt, &tally->doubts) {
        fl_buffer_printf(&raw, "\nInconclusive: ");
        append_first_run(&raw, doubt->count, doubt->first_run, doubt->message, doubt->revision);
        append_commands(&raw, manifest, tally, doubt->schedule);
    }
    fl_configurations_append_set_aside(tally->configurations, manifest, &raw);
    if (tally->unstable) {
        fl_buffer_printf(&raw,
                         "\nUnstable: %" PRIu64 " of %" PRIu64 " repeats differed from the first "
                         "run. After one does, every repeat is run.\n  Examine:",
                         tally->mismatches, tally->compared);
        append_command(&raw, "doctor", manifest, tally, tally->unstable, "");
    }
    if (tally->rejection) {
        fl_buffer_printf(&raw, "\nRejected inputs were no schedules for this target. The first:\n");
        append_indented(&raw, tally->rejection);
    }
    append_names(&raw, "Assertions never reached", tally->wanted, tally->reached);
    append_names(&raw, "Suppressed signatures that occurred", tally->suppressed, NULL);
    append_names(&raw, "Exceptions that nodes caught and logged", tally->caught, NULL);
    append_names(&raw, "Calls that the simulation does not model", tally->unmodelled, NULL);
    if (json_object_size(tally->unexpected) > 0) {
        fl_buffer_printf(&raw, "\nReplies that the target does not declare:");
        fl_unexpected_list(tally->unexpected, &raw);
        fl_buffer_printf(&raw, "\n");
    }
    if (tally->error.message[0]) {
        fl_buffer_printf(&raw, "\nA worker stopped with an error:\n");
        append_indented(&raw, tally->error.message);
    }
    fl_text_append_printable(text, raw.data, raw.size);
    fl_buffer_free(&raw);
}

static json_t *doubts_json(const struct fl_tally *tally) {
    json_t *array = json_array();
    FL_EACH (group, &tally->doubts) {
        json_array_append_new(array,
                              json_pack("{s:s, s:o, s:I, s:I, s:s, s:i, s:n}", "reason", group->key,
                                        "schedule", path_json(tally, group->schedule), "first_run",
                                        (json_int_t)group->first_run, "runs",
                                        (json_int_t)group->count, "message", group->message,
                                        "revision", (int)group->revision, "shrunk"));
    }
    return array;
}

static json_t *examples_json(const struct fl_tally *tally, const struct fl_finding *finding) {
    json_t *array = json_array();
    FL_EACH (kept, &finding->of->kept) {
        char *example = fl_example_schedule(kept);
        if (fl_finding_has_example(finding, kept))
            json_array_append_new(array, path_json(tally, example));
        free(example);
    }
    return array;
}

static json_t *finding_json(const struct fl_manifest *manifest, const struct fl_tally *tally,
                            const struct fl_finding *finding) {
    const struct fl_kept *kept = finding->kept;
    const char *stack = fl_note_text(kept, "stack");
    json_t *object = json_pack(
        "{s:s, s:o, s:I, s:I, s:s, s:i, s:o?}", "signature", finding->of->signature, "schedule",
        path_json(tally, finding->schedule), "first_run", (json_int_t)kept->run, "runs",
        (json_int_t)finding->of->runs, "message", kept->message, "revision", (int)kept->revision,
        "shrunk", finding->shrunk ? path_json(tally, finding->shrunk) : NULL);
    json_object_update_new(
        object,
        json_pack("{s:s, s:s?, s:o, s:O?, s:s?, s:o, s:i, s:O?}", "state",
                  fl_finding_state_name(finding->state), "evidence",
                  *finding->evidence ? finding->evidence : NULL, "replay",
                  path_json(tally, finding->replay), "needs", json_object_get(kept->note, "needs"),
                  "stack", *stack ? stack : NULL, "examples", examples_json(tally, finding), "rank",
                  finding->rank, "file_systems", json_object_get(kept->note, "file_systems")));
    struct fl_names settings = {0};
    own_settings(manifest, tally, finding, &settings);
    json_object_set_new(object, "settings", fl_json_strings(&settings));
    fl_names_free(&settings);
    return object;
}

static json_t *findings_json(const struct fl_manifest *manifest, const struct fl_tally *tally) {
    json_t *array = json_array();
    struct fl_results results;
    fl_results_read(tally, &results);
    FL_EACH (finding, &results.findings)
        json_array_append_new(array, finding_json(manifest, tally, finding));
    fl_results_free(&results);
    return array;
}

static json_t *names_json(json_t *map, const json_t *except) {
    struct fl_names names = {0};
    keys_of(map, except, &names);
    json_t *array = fl_json_strings(&names);
    fl_names_free(&names);
    return array;
}

static json_t *percent_json(double percent) {
    return percent < 0 ? json_null() : json_real(percent);
}

json_t *fl_summary_object(const struct fl_manifest *manifest, const struct fl_tally *tally) {
    struct fl_afl_figures afl = figures_of(tally);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"target", fl_json_string(manifest->target)},
        {"settings", fl_json_strings(&manifest->settings)},
        {"runs", json_integer((json_int_t)tally->runs)},
        {"passed", json_integer((json_int_t)tally->passed)},
        {"failed", json_integer((json_int_t)tally->failed)},
        {"inconclusive", json_integer((json_int_t)tally->inconclusive)},
        {"short", json_integer((json_int_t)tally->short_runs)},
        {"unconfirmed", json_integer((json_int_t)tally->unconfirmed)},
        {"rejected", json_integer((json_int_t)tally->rejected)},
        {"executions", json_integer((json_int_t)executions(tally))},
        {"new_schedules", json_integer((json_int_t)tally->new_schedules)},
        {"from_memory", json_integer((json_int_t)tally->from_memory)},
        {"compared", json_integer((json_int_t)tally->compared)},
        {"mismatches", json_integer((json_int_t)tally->mismatches)},
        {"unstable", tally->unstable ? path_json(tally, tally->unstable) : json_null()},
        {"states", json_integer((json_int_t)tally->states)},
        {"corpus", json_integer((json_int_t)afl.corpus)},
        {"stability", percent_json(afl.stability)},
        {"map_used", percent_json(afl.map_used)},
        {"findings", findings_json(manifest, tally)},
        {"explored", fl_configurations_runs_json(tally->configurations)},
        {"set_aside", fl_configurations_set_aside_json(tally->configurations)},
        {"inconclusive_reasons", doubts_json(tally)},
        {"assertions_reached", names_json(tally->reached, NULL)},
        {"assertions_unreached", names_json(tally->wanted, tally->reached)},
        {"suppressed", names_json(tally->suppressed, NULL)},
        {"untested", names_json(tally->untested, tally->tested)},
        {"caught", names_json(tally->caught, NULL)},
        {"model_states", json_integer((json_int_t)tally->model_states)},
        {"edges", json_integer((json_int_t)json_object_size(tally->edges))},
        {"blocks", json_integer((json_int_t)tally->blocks.count)},
        {"unmodelled", names_json(tally->unmodelled, NULL)},
        {"unexpected_replies", json_copy(tally->unexpected)},
        {"error", tally->error.message[0] ? fl_json_string(tally->error.message) : json_null()},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < FL_COUNT(fields); i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    json_object_update_new(object, fl_progress_json(tally));
    json_object_set_new(object, "code", fl_unreached_json(tally, FUNCTIONS_IN_JSON));
    return object;
}

void fl_summary_json(const struct fl_manifest *manifest, const struct fl_tally *tally,
                     struct fl_buffer *text) {
    fl_json_append(text, fl_summary_object(manifest, tally), FL_SUMMARY_JSON_FLAGS);
}
