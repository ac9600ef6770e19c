#include "campaign/summary.h"
#include "cli/cli.h"

#include <stdio.h>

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
        if (fl_option_given(arguments, "json"))
            fl_summary_json(&manifest, tally, &text);
        else
            fl_summary_text(&manifest, tally, &text);
        fputs(text.data, stdout);
        fl_buffer_free(&text);
    }
    fl_manifest_free(&manifest);
    fl_tally_destroy(tally);
    return status;
}

const struct fl_command fl_command_status = {
    .name = "status",
    .summary = "Show a campaign's runs, states and findings",
    .details = "DIR is the -o folder of `faultline fuzz` or of afl-fuzz, running or not.\n"
               "The exit status is 0 whatever the campaign found.\n",
    .syntax = {.operands = {"DIR"}, .options = {{.name = "json", .help = "Print one JSON object"}}},
    .run = run,
};
