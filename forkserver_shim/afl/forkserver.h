/* forkserver.h: the two pipes to an AFL tool. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* No process has this id, so a tool that is given it kills nothing at its timeout. */
enum { FL_FORKSERVER_NOBODY = INT32_MAX };

/* Announces the map's size, in the `versioned` protocol of AFL++ 4.20c and later or in the one that
 * every version speaks. False if the tool executed us directly, for one run. */
bool fl_forkserver_greet(bool versioned);
/* Waits until the tool asks for a run. False once it has gone. */
bool fl_forkserver_await(void);

/* Each run gets two answers: the pid to kill at a timeout, and then a wait status. The tool times
 * only the span between them. */
void fl_forkserver_answer(int32_t word);
/* Both answers at once, which no timeout can come between. */
void fl_forkserver_answer_untimed(int status);

/* For a forked child, which must not keep the pipes open. */
void fl_forkserver_leave(void);
