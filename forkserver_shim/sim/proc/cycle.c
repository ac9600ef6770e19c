#include "sim/proc/cycle.h"

#include "sim/proc/counter.h"
#include "sim/proc/process.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    /* Between these two, XSAVE's format has notes that vary with how it was saved. */
    LEGACY_VECTORS_END = 416,
    EXTENDED_VECTORS_START = 576,
    ARITHMETIC_FLAGS = 0x8d5,
    DIRECTION_FLAG = 0x400,
    WORDS_PER_STEP_MAX = FL_ACCESSES_MAX * (FL_ACCESS_BYTES_MAX / 8 + 1),
};

struct look {
    struct fl_cpu start;
    struct fl_thread *thread;
    struct fl_cycle *cycle;
    FL_VEC(struct fl_difference) words; /* That have changed at some time. */
    struct fl_table word_numbers;       /* From 1, by address. */
    size_t differing;
};

uint64_t fl_word_read(const struct fl_space *space, uint64_t address) {
    uint64_t value;
    return fl_sim_peek(space, address, &value, sizeof value) ? value : UINT64_C(0xbadadd7e55);
}

static uint64_t hash_vectors(const struct fl_cpu *cpu) {
    return XXH3_64bits(cpu->vector, LEGACY_VECTORS_END) +
           XXH3_64bits(cpu->vector + EXTENDED_VECTORS_START,
                       sizeof cpu->vector - EXTENDED_VECTORS_START);
}

static uint64_t hash_registers(struct fl_cpu *cpu) {
    uint64_t values[FL_GENERAL_REGISTERS + 2] = {
        [FL_GENERAL_REGISTERS] = cpu->regs.eflags & (ARITHMETIC_FLAGS | DIRECTION_FLAG),
        hash_vectors(cpu)};
    for (unsigned i = 0; i < FL_GENERAL_REGISTERS; i++)
        values[i] = *fl_general_register(&cpu->regs, i);
    return XXH3_64bits(values, sizeof values);
}

static bool decode_next(const struct fl_thread *thread, const struct fl_breakpoint *mark,
                        struct fl_instruction *instruction) {
    const struct fl_space *space = thread->process->space;
    const struct user_regs_struct *regs = &thread->cpu.regs;
    uint8_t code[FL_INSTRUCTION_BYTES_MAX];
    size_t size = sizeof code;
    if (fl_tracee_hides(regs->rip) || (regs->eflags & FL_TRAP_FLAG))
        return false;
    if (!fl_sim_peek(space, regs->rip, code, size)) {
        size = FL_MIN(size, FL_PAGE_SIZE - regs->rip % FL_PAGE_SIZE);
        if (!fl_sim_peek(space, regs->rip, code, size))
            return false;
    }
    if (mark)
        code[0] = mark->code[0];
    else if (code[0] == FL_INT3 && !fl_breakpoints_has(space, regs->rip))
        fl_coverage_has_site(space, regs->rip, &code[0]);
    return fl_instruction_decode(code, size, regs, instruction);
}

static void note_store(struct look *look, struct fl_word old) {
    uint64_t value = fl_word_read(look->thread->process->space, old.address);
    if (value == old.value)
        return;
    FL_PUSH(&look->cycle->stores,
            (struct fl_cycle_store){look->cycle->steps.count, old.address, old.value, value});
    uint64_t number = fl_table_get(&look->word_numbers, old.address);
    if (number == 0) {
        FL_PUSH(&look->words, (struct fl_difference){old.address, old.value, old.value});
        fl_table_put(&look->word_numbers, old.address, number = look->words.count);
    }
    assert(number <= look->words.count && look->words.items);
    struct fl_difference *word = &look->words.items[number - 1];
    look->differing -= word->after != word->before;
    word->after = value;
    look->differing += word->after != word->before;
}

static bool is_back(struct look *look) {
    struct fl_cpu *cpu = &look->thread->cpu;
    if (cpu->regs.rip != look->start.regs.rip || cpu->regs.rsp != look->start.regs.rsp)
        return false;
    if (look->differing == 0 && hash_registers(cpu) == look->cycle->steps.items[0].registers_hash)
        return true;
    return look->differing <= FL_COUNTERS_MAX &&
           look->cycle->steps.count <= FL_COUNTING_CYCLE_STEPS_MAX &&
           !((cpu->regs.eflags ^ look->start.regs.eflags) & DIRECTION_FLAG) &&
           hash_vectors(cpu) == hash_vectors(&look->start) &&
           fl_counters_find(look->cycle, &look->start.regs, &cpu->regs, look->words.items,
                            look->words.count);
}

static enum fl_look follow(struct look *look, size_t limit, enum fl_stop *stop, siginfo_t *fault) {
    struct fl_thread *thread = look->thread;
    const struct fl_space *space = thread->process->space;
    while (look->cycle->steps.count < limit) {
        struct fl_cycle_step step = {.rip = thread->cpu.regs.rip,
                                     .rsp = thread->cpu.regs.rsp,
                                     .registers_hash = hash_registers(&thread->cpu)};
        const struct fl_breakpoint *mark = fl_breakpoints_find_mark(space, step.rip);
        if (!decode_next(thread, mark, &step.instruction))
            break;
        struct fl_word old[WORDS_PER_STEP_MAX];
        size_t count = 0;
        for (size_t i = 0; i < step.instruction.access_count; i++) {
            if (step.instruction.accesses[i].writes)
                FL_EACH_WORD(word, &step.instruction.accesses[i])
            old[count++] = (struct fl_word){word, fl_word_read(space, word)};
        }
        if (!fl_breakpoints_step(thread, mark, stop, fault))
            return FL_LOOK_STOPPED;
        for (size_t i = 0; i < count; i++)
            note_store(look, old[i]);
        FL_PUSH(&look->cycle->steps, step);
        if (is_back(look))
            return FL_LOOK_CYCLE;
    }
    return FL_LOOK_NOTHING;
}

enum fl_look fl_cycle_look(struct fl_thread *thread, size_t limit, struct fl_cycle *cycle,
                           enum fl_stop *stop, siginfo_t *fault) {
    struct look look = {.start = thread->cpu, .thread = thread, .cycle = cycle};
    cycle->steps.count = cycle->stores.count = 0;
    cycle->counter_count = 0;
    enum fl_look seen = follow(&look, FL_MIN(limit, (size_t)FL_CYCLE_STEPS_MAX), stop, fault);
    free(look.words.items);
    fl_table_free(&look.word_numbers);
    return seen;
}

void fl_cycle_free(struct fl_cycle *cycle) {
    free(cycle->steps.items);
    free(cycle->stores.items);
}
