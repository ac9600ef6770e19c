/* consistency.h: hands a run's history to the checker of the target's model. */
#ifndef FL_ORACLE_CONSISTENCY_H
#define FL_ORACLE_CONSISTENCY_H

#include "oracle/findings.h"
#include "oracle/history/check.h"

void fl_consistency_judge(const struct fl_history *history, const struct fl_check_options *options,
                          struct fl_findings *findings);

#endif
