#include "feedback/hb.h"

#include "feedback/typing.h"

#include <stdlib.h>

void fl_hb_collect(const struct fl_timeline *timeline, struct fl_features *features) {
    struct fl_typing *typing = fl_typing_create(timeline);
    struct fl_summary summary = fl_summarise(&typing->input);
    for (int after = 0; after < typing->input.type_count; after++) {
        FL_PUSH(features, typing->types[after].hash);
        for (int before = 0; before < typing->input.type_count; before++)
            if (fl_summary_has(&summary, before, after))
                FL_PUSH(features, fl_typing_pair(typing, 0, before, after));
    }
    free(summary.rows);
    fl_typing_destroy(typing);
}
