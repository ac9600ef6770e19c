/* tokens.h: what the tiny programs and the harness agree on. */
#ifndef FL_TEST_SIM_TOKENS_H
#define FL_TEST_SIM_TOKENS_H

#define TOKEN_DONE "done\n"
#define TOKEN_FAILED "FAILED"
enum { STATUS_UNAVAILABLE = 77 };

/* Where machines see the built programs. */
#define SIMULATED_PROGRAMS "/lab"

#endif
