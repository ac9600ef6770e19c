/* completion.h: replays for those who need a pass, which a short run cannot give. */
#pragma once

#include "proto/length.h"
#include "triage/replay.h"

/* As fl_replay_run. If the run is short and finds nothing, `replay` is that of the schedule without
 * its `end`. In any case `schedule` is left without one. */
int fl_replay_to_completion(struct fl_runner *runner, struct fl_schedule *schedule,
                            struct fl_replay *replay, struct fl_error *err);
