#include "oracle/consistency.h"

void fl_consistency_judge(const struct fl_history *history, const struct fl_check_options *options,
                          struct fl_findings *findings) {
    struct fl_check_result result;
    struct fl_error err = {0};
    if (fl_check_history(history, options, &result, &err) != 0) {
        fl_findings_doubt(findings, "The history does not fit its model: %s", err.message);
        return;
    }
    FL_EACH (finding, &result.findings) {
        fl_findings_add(findings, finding->signature, "%s", finding->message);
    }
    if (result.undecided)
        fl_findings_doubt(findings, "The history could not be judged: %s", result.undecided);
    fl_check_result_free(&result);
}
