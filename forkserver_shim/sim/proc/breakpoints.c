#include "sim/proc/breakpoints.h"

#include "sim/host/sensitive.h"
#include "sim/proc/process.h"
#include "sim/proc/suspension.h"

#include <string.h>

static const struct fl_breakpoint *find(const struct fl_space *space, uint64_t address) {
    FL_EACH (breakpoint, &space->breakpoints)
        if (breakpoint->address == address)
            return breakpoint;
    return NULL;
}

bool fl_breakpoints_is_int3(enum fl_stop stop, const siginfo_t *fault) {
    return stop == FL_STOP_FAULT && fault->si_signo == SIGTRAP && fault->si_code == SI_KERNEL;
}

bool fl_breakpoints_has(const struct fl_space *space, uint64_t address) {
    return find(space, address) != NULL;
}

static bool read_code(const struct fl_space *space, struct fl_breakpoint *breakpoint) {
    const struct fl_breakpoint *twin = find(space, breakpoint->address);
    if (twin) {
        memcpy(breakpoint->code, twin->code, sizeof twin->code);
        return true;
    }
    size_t in_page = FL_PAGE_SIZE - breakpoint->address % FL_PAGE_SIZE;
    return fl_sim_peek(space, breakpoint->address, breakpoint->code, sizeof breakpoint->code) ||
           (in_page < sizeof breakpoint->code &&
            fl_sim_peek(space, breakpoint->address, breakpoint->code, in_page));
}

/* The size of an instruction that traps, which the simulation must find intact; otherwise 0. */
static size_t size_of_trapped(const uint8_t *code) {
    struct fl_sensitive sensitive;
    if (fl_sensitive_decode(code, FL_SENSITIVE_BYTES_MAX, &sensitive))
        return sensitive.size;
    if (memcmp(code, "\x0f\x05", 2) == 0 || memcmp(code, "\x0f\x31", 2) == 0)
        return 2;
    return memcmp(code, "\x0f\x01\xf9", 3) == 0 ? 3 : 0;
}

static bool place(struct fl_space *space, struct fl_breakpoint breakpoint) {
    if (!read_code(space, &breakpoint))
        return false;
    if (breakpoint.code[0] == FL_INT3)
        fl_coverage_has_site(space, breakpoint.address, &breakpoint.code[0]);
    size_t skipped = size_of_trapped(breakpoint.code);
    if (skipped > 0) {
        breakpoint.address += skipped;
        return place(space, breakpoint);
    }
    if (fl_tracee_patch(space->tracee, breakpoint.address, &(uint8_t){FL_INT3}, 1) != 0)
        return false;
    FL_PUSH(&space->breakpoints, breakpoint);
    return true;
}

bool fl_sim_break(struct fl_space *space, uint64_t address,
                  void (*hit)(void *context, const struct fl_sim_hit *), void *context) {
    return place(space, (struct fl_breakpoint){.address = address, .hit = hit, .context = context});
}

bool fl_breakpoints_mark(struct fl_space *space, uint64_t address) {
    return place(space, (struct fl_breakpoint){.address = address});
}

struct fl_breakpoint *fl_breakpoints_find_mark(const struct fl_space *space, uint64_t address) {
    struct fl_breakpoint *mark = NULL;
    FL_EACH (breakpoint, &space->breakpoints) {
        if (breakpoint->address == address && breakpoint->hit)
            return NULL;
        if (breakpoint->address == address)
            mark = breakpoint;
    }
    return mark;
}

void fl_breakpoints_remove(struct fl_space *space, const struct fl_breakpoint *breakpoint) {
    const struct fl_breakpoint removed = *breakpoint;
    FL_REMOVE(&space->breakpoints, (size_t)(breakpoint - space->breakpoints.items));
    uint8_t present = 0;
    /* Coverage may still need the int3, and takes it out when a thread gets there. */
    if (fl_coverage_has_site(space, removed.address, &present) && present == removed.code[0])
        return;
    /* munmap passes without a stop, so something else may be there by now. */
    if (!find(space, removed.address) && fl_sim_peek(space, removed.address, &present, 1) &&
        present == FL_INT3)
        fl_tracee_patch(space->tracee, removed.address, removed.code, 1);
}

void fl_breakpoints_forget(struct fl_space *space, uint64_t address, uint64_t size) {
    for (size_t i = space->breakpoints.count; i-- > 0;)
        if (space->breakpoints.items[i].address - address < size)
            FL_REMOVE(&space->breakpoints, i);
}

static bool push(struct fl_tracee *tracee, struct user_regs_struct *r, unsigned number) {
    const uint64_t values[] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
                               r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    if (fl_tracee_write(tracee, r->rsp - sizeof *values, &values[number], sizeof *values) != 0)
        return false;
    r->rsp -= sizeof *values;
    return true;
}

/* Most functions start with one of these few, which saves a stop and two changes to the code. */
static bool emulate(struct fl_tracee *tracee, struct user_regs_struct *regs, const uint8_t *code) {
    enum { PUSH = 0x50, REGISTER = 7, HIGH_REGISTERS = 0x41 };
    if (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) { /* endbr64 */
        regs->rip += 4;
        return true;
    }
    if (memcmp(code, "\x48\x83\xec", 3) == 0) { /* sub rsp, imm8 */
        regs->rsp -= (uint64_t)(int8_t)code[3];
        regs->rip += 4;
        return true;
    }
    unsigned prefix = code[0] == HIGH_REGISTERS;
    if ((code[prefix] & ~REGISTER) != PUSH ||
        !push(tracee, regs, prefix * 8 + (code[prefix] & REGISTER)))
        return false;
    regs->rip += prefix + 1;
    return true;
}

/* No other thread runs while the instruction is back in place, so none can miss the breakpoint. */
bool fl_breakpoints_step(struct fl_thread *thread, const struct fl_breakpoint *breakpoint,
                         enum fl_stop *stop, siginfo_t *fault) {
    struct fl_tracee *tracee = thread->process->space->tracee;
    *stop = FL_STOP_LOST;
    if (breakpoint && fl_tracee_patch(tracee, breakpoint->address, breakpoint->code, 1) != 0)
        return false;
    thread->cpu.regs.eflags |= FL_TRAP_FLAG;
    do
        *stop = fl_coverage_run(thread, fault);
    while (*stop == FL_STOP_SPIN);
    thread->cpu.regs.eflags &= ~(uint64_t)FL_TRAP_FLAG;
    if (breakpoint && fl_tracee_patch(tracee, breakpoint->address, &(uint8_t){FL_INT3}, 1) != 0)
        *stop = FL_STOP_LOST;
    return *stop == FL_STOP_FAULT && fault->si_signo == SIGTRAP && fault->si_code != SI_KERNEL;
}

bool fl_breakpoints_pass(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault) {
    if (!fl_breakpoints_is_int3(*stop, fault))
        return false;
    const struct fl_space *space = thread->process->space;
    struct user_regs_struct *regs = &thread->cpu.regs;
    if (!find(space, regs->rip - 1))
        return false;
    regs->rip--;
    const struct fl_sim_hit hit = {thread->process->machine->index, space, regs};
    /* A callback may add breakpoints, which moves the list. */
    for (size_t i = 0, count = space->breakpoints.count; i < count; i++) {
        const struct fl_breakpoint *breakpoint = &space->breakpoints.items[i];
        if (breakpoint->address == regs->rip && breakpoint->hit)
            breakpoint->hit(breakpoint->context, &hit);
    }
    fl_suspensions_tidy(thread->process->machine);
    const struct fl_breakpoint *first = find(space, regs->rip);
    if (!first || fl_breakpoints_find_mark(space, regs->rip))
        return true;
    return emulate(space->tracee, regs, first->code) ||
           fl_breakpoints_step(thread, first, stop, fault);
}
