/* breakpoints.h: int3 in a program's code, and how a thread gets past it. */
#pragma once

#include "sim/host/tracee.h"
#include "sim/probes.h"

struct fl_thread;

enum { FL_TRAP_FLAG = 0x100, FL_INT3 = 0xcc };

struct fl_breakpoint {
    uint64_t address;
    uint8_t code[8];                                       /* What the program has there. */
    void (*hit)(void *context, const struct fl_sim_hit *); /* NULL in a mark. */
    void *context;
    int credit; /* Of a mark: how many more stops it may cost in vain. */
};

/* Whether the thread has stopped just behind an int3, ours or the program's. */
bool fl_breakpoints_is_int3(enum fl_stop stop, const siginfo_t *fault);
bool fl_breakpoints_has(const struct fl_space *space, uint64_t address);

/* A mark is a breakpoint that reports nothing. spin.c sets and passes them. */
bool fl_breakpoints_mark(struct fl_space *space, uint64_t address);
/* NULL if there is none, or if a breakpoint that reports is there too. */
struct fl_breakpoint *fl_breakpoints_find_mark(const struct fl_space *space, uint64_t address);

/* Takes one of the space's list out of the code. Not from a breakpoint's callback. */
void fl_breakpoints_remove(struct fl_space *space, const struct fl_breakpoint *breakpoint);

/* Runs one instruction, which lies under `breakpoint` unless that is NULL. Returns false if the
 * instruction caused a stop. */
bool fl_breakpoints_step(struct fl_thread *thread, const struct fl_breakpoint *breakpoint,
                         enum fl_stop *stop, siginfo_t *fault);

/* Forgets those in memory that a new mapping has replaced. */
void fl_breakpoints_forget(struct fl_space *space, uint64_t address, uint64_t size);

/* If the stop is at a breakpoint, reports it and gets the thread past it. Returns false if the
 * stop is the program's own, or if that instruction caused one, which then replaces it. */
bool fl_breakpoints_pass(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault);
