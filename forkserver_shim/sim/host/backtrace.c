#include "sim/host/backtrace.h"

#include "sim/host/mappings.h"

#include <assert.h>
#include <elfutils/libdwfl.h>
#include <string.h>

struct unwinding {
    struct fl_backtrace *trace;
    struct fl_tracee *tracee;
    const struct fl_cpu *cpu;
};

static pid_t next_thread(Dwfl *session, void *context, void **thread) {
    (void)session;
    if (*thread)
        return 0;
    *thread = context;
    return fl_tracee_pid(((struct unwinding *)context)->tracee);
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *context) {
    (void)session;
    return fl_tracee_read(((struct unwinding *)context)->tracee, address, word, sizeof *word) == 0;
}

static bool load_registers(Dwfl_Thread *thread, void *context) {
    const struct unwinding *unwinding = context;
    const struct user_regs_struct *r = &unwinding->cpu->regs;
    Dwarf_Word dwarf[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
                          r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip};
    /* After a call through a bad pointer only the return address tells where it happened. */
    if (!dwfl_addrmodule(unwinding->trace->session, r->rip) &&
        fl_tracee_read(unwinding->tracee, r->rsp, &dwarf[16], sizeof dwarf[16]) == 0)
        dwarf[7] += sizeof dwarf[16];
    return dwfl_thread_state_registers(thread, 0, FL_COUNT(dwarf), dwarf);
}

static struct fl_sim_frame describe(Dwfl *session, Dwarf_Addr address) {
    struct fl_sim_frame frame = {.module = "?"};
    Dwfl_Module *module = dwfl_addrmodule(session, address);
    if (!module)
        return frame;
    Dwarf_Addr start = 0;
    frame.module = basename(dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL));
    frame.offset = address - start;

    GElf_Off within;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &within, &symbol, NULL, NULL, NULL);
    if (name && within < symbol.st_size)
        frame.function = name;
    Dwfl_Line *line = dwfl_module_getsrc(module, address);
    if (line)
        frame.source = dwfl_lineinfo(line, NULL, &frame.line, NULL, NULL, NULL);
    return frame;
}

static int add_frame(Dwfl_Frame *state, void *context) {
    struct fl_backtrace *trace = context;
    Dwarf_Addr address;
    bool interrupted;
    if (!dwfl_frame_pc(state, &address, &interrupted))
        return DWARF_CB_ABORT;
    /* A return address may lie past the end of the function that made the call. */
    trace->frames[trace->count++] = describe(trace->session, interrupted ? address : address - 1);
    return trace->count < FL_FRAMES_MAX ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* As dwfl_linux_proc_report, which would take a stand-in for a file of its own. */
static bool report_files(Dwfl *session, pid_t pid) {
    struct fl_mappings mappings = {0};
    bool reported = fl_mappings_read(pid, &mappings);
    const struct fl_mapping *first = NULL;
    uint64_t end = 0;
    FL_EACH (mapping, &mappings) {
        if (mapping->name[0] != '/')
            continue;
        if (first && (first->inode != mapping->inode || strcmp(first->name, mapping->name) != 0)) {
            reported &= dwfl_report_module(session, first->name, first->start, end) != NULL;
            first = NULL;
        }
        first = first ? first : mapping;
        end = mapping->end;
    }
    if (first)
        reported &= dwfl_report_module(session, first->name, first->start, end) != NULL;
    fl_mappings_free(&mappings);
    return reported;
}

void fl_backtrace_take(struct fl_backtrace *trace, struct fl_tracee *tracee, struct fl_cpu *cpu) {
    /* By build id only: the standard search would also ask a debuginfod server. */
    static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = dwfl_build_id_find_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = load_registers};
    assert(!trace->session && trace->count == 0);
    struct unwinding unwinding = {trace, tracee, cpu};
    pid_t pid = fl_tracee_pid(tracee);
    trace->session = dwfl_begin(&files);
    if (trace->session && report_files(trace->session, pid) &&
        dwfl_report_end(trace->session, NULL, NULL) == 0 &&
        dwfl_attach_state(trace->session, NULL, pid, &threads, &unwinding))
        dwfl_getthread_frames(trace->session, pid, add_frame, trace);
}

void fl_backtrace_free(struct fl_backtrace *trace) {
    dwfl_end(trace->session);
}
