/* disassembly.h: a function's x86-64 instructions, as far as they decide what runs next. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

enum fl_flow {
    FL_FLOW_NEXT,
    FL_FLOW_NOTHING, /* Goes on too, but may be padding. */
    FL_FLOW_SYSTEM,  /* Goes on too, but the simulation may trap or patch it. */
    FL_FLOW_CALL,
    FL_FLOW_BRANCH, /* To its target, or on. */
    FL_FLOW_JUMP,
    FL_FLOW_RETURN,
    FL_FLOW_TRAP, /* It faults, as padding does in some programs. */
};

struct fl_decoded {
    uint64_t address;
    uint64_t target; /* Of a direct call, branch or jump; otherwise 0. */
    uint64_t memory; /* An address that it names for an operand, or 0. */
    enum fl_flow flow;
    bool is_absolute; /* `memory` is a plain displacement, and perhaps no address at all. */
    bool is_read;     /* It uses what is at `memory`, and not only the address. */
};

/* All zeroes is empty; free `items`. */
struct fl_disassembly {
    struct fl_decoded *items;
    size_t count, capacity;
};

/* Decodes one instruction. Returns its size, or 0 if no compiler would have put it in a program. */
size_t fl_decode(const uint8_t *code, size_t size, uint64_t address, struct fl_decoded *decoded);
/* Replaces the items. Returns false unless such instructions fill the bytes exactly. */
bool fl_disassemble(const uint8_t *code, size_t size, uint64_t address, struct fl_disassembly *all);
/* The instruction that starts at the address, or NULL. */
const struct fl_decoded *fl_disassembly_find(const struct fl_disassembly *all, uint64_t address);
