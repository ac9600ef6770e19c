/* tokens.h: how a tiny program tells the harness how it went. */
#ifndef FL_TEST_SIM_TOKENS_H
#define FL_TEST_SIM_TOKENS_H

#define TOKEN_DONE "done\n"
#define TOKEN_FAILED "FAILED"
enum { STATUS_UNAVAILABLE = 77 };

#endif
