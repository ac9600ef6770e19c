#include "base/json.h"
#include "campaign/summary.h"
#include "campaign/unreached.h"
#include "cli/cli.h"

#include <stdio.h>

static int list_unreached(const struct fl_tally *tally, bool as_json, struct fl_buffer *text,
                          struct fl_error *err) {
    json_t *code = fl_unreached_json(tally, SIZE_MAX);
    int status = 0;
    if (json_is_null(code)) {
        fl_error_set(err, "the campaign in '%s' has recorded no blocks of code", tally->folder);
        status = fl_error_hint(err, "its guide must include `code`, and its nodes must run "
                                    "compiled code; `coverage` in target.yaml says which counts");
    } else if (as_json) {
        fl_json_append(text, json_incref(code), 0);
    } else {
        fl_unreached_append(code, text);
    }
    json_decref(code);
    return status;
}

static int run(const struct fl_arguments *arguments, struct fl_error *err) {
    const char *folder = arguments->operands[0];
    struct fl_manifest manifest = {0};
    struct fl_tally *tally = fl_tally_create(folder);
    int status = fl_tally_refresh(tally, err);
    if (status == 0 && !fl_manifest_exists(folder) && tally->error.message[0]) {
        *err = tally->error;
        status = fl_error_wrap(err, "the campaign in '%s' never started", folder);
    }
    if (status == 0)
        status = fl_manifest_read(&manifest, folder, err);
    if (status == 0) {
        struct fl_buffer text = {0};
        bool as_json = fl_option_given(arguments, "json");
        if (fl_option_given(arguments, "unreached"))
            status = list_unreached(tally, as_json, &text, err);
        else if (as_json)
            fl_summary_json(&manifest, tally, &text);
        else
            fl_summary_text(&manifest, tally, &text);
        if (status == 0)
            fputs(text.data, stdout);
        fl_buffer_free(&text);
    }
    fl_manifest_free(&manifest);
    fl_tally_destroy(tally);
    return status;
}

const struct fl_command fl_command_status = {
    .name = "status",
    .summary = "Show a campaign's runs, coverage and findings",
    .details = "DIR is the -o folder of `faultline fuzz` or of afl-fuzz, running or not.\n"
               "The exit status is 0 whatever the campaign found.\n",
    .syntax = {.operands = {"DIR"},
               .options = {{.name = "json", .help = "Print one JSON object"},
                           {.name = "unreached",
                            .help = "List all functions with code that no run reached"}}},
    .run = run,
};
