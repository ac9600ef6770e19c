/* A breakpoint in data or inside an instruction would change what a program does. So a function has
 * blocks only if it decodes exactly from its start to its end, every known jump into it meets an
 * instruction, and no instruction names a place in it as data. Within it, a block must be reached
 * by following jumps, or else follow one in a function that jumps through a table. */
#include "code/block_finder.h"

#include "base/table.h"
#include "code/block_map.h"
#include "code/function_list.h"
#include "code/go.h"
#include "code/symbol_name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STUB_BYTES = 16, OP_RETURN = 0xc3, OP_BREAK = 0xcc };

/* Of an instruction. */
enum { REACHED = 1, STARTS_BLOCK = 2 };

/* What is known of a listed function. */
struct notes {
    enum fl_block_choice choice;
    bool has_data;
    uint32_t number; /* Its index in the map plus 1, or 0. */
};

/* A word that the loader fills with the address of a function. */
struct import {
    struct fl_symbol symbol;
    uint32_t number;
};

struct finder {
    struct fl_module *module;
    const char *name;
    struct fl_function_list list;
    struct notes *notes;
    FL_VEC(uint64_t) entrances; /* Places within functions that others jump to. */
    FL_VEC(struct import) imports;
    struct fl_table import_numbers; /* From 1, by the word's address. */

    /* Of the function at hand. */
    struct fl_disassembly code;
    uint8_t *marks;
    FL_VEC(size_t) due;

    /* The map. */
    FL_VEC(struct fl_mapped_function) functions;
    FL_VEC(uint32_t) offsets, first_calls, calls;
    struct fl_buffer text;
};

static struct notes *notes_of(const struct finder *finder,
                              const struct fl_listed_function *function) {
    return &finder->notes[function - finder->list.items];
}

static bool is_within(const struct fl_listed_function *function, uint64_t address) {
    return address - function->symbol.address < function->size;
}

/* ---- What functions do to each other ---- */

static void note_references(struct finder *finder, const struct fl_listed_function *function) {
    bool is_fixed = fl_module_is_fixed(finder->module);
    fl_function_disassemble(function, &finder->code);
    FL_EACH (instruction, &finder->code) {
        const struct fl_listed_function *other = NULL;
        if (instruction->target && !is_within(function, instruction->target))
            other = fl_function_list_find(&finder->list, instruction->target);
        if (other && instruction->target != other->symbol.address)
            FL_PUSH(&finder->entrances, instruction->target);
        if (!instruction->memory || (instruction->is_absolute && !is_fixed))
            continue;
        other = fl_function_list_find(&finder->list, instruction->memory);
        if (other && (instruction->is_read || instruction->memory != other->symbol.address))
            notes_of(finder, other)->has_data = true;
    }
}

static int compare_addresses(const void *one, const void *other) {
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

/* ---- The blocks of one function ---- */

/* Returns false if no instruction starts there. */
static bool start_block(struct finder *finder, uint64_t address) {
    const struct fl_decoded *instruction = fl_disassembly_find(&finder->code, address);
    if (!instruction)
        return false;
    size_t index = (size_t)(instruction - finder->code.items);
    finder->marks[index] |= STARTS_BLOCK;
    FL_PUSH(&finder->due, index);
    return true;
}

static bool goes_on(const struct fl_decoded *instruction) {
    return instruction->flow != FL_FLOW_JUMP && instruction->flow != FL_FLOW_RETURN &&
           instruction->flow != FL_FLOW_TRAP;
}

/* Returns false if a jump leads into an instruction. */
static bool follow(struct finder *finder, const struct fl_listed_function *function) {
    const struct fl_disassembly *code = &finder->code;
    while (finder->due.count > 0) {
        size_t i = finder->due.items[--finder->due.count];
        for (; i < code->count && !(finder->marks[i] & REACHED); i++) {
            const struct fl_decoded *instruction = &code->items[i];
            finder->marks[i] |= REACHED;
            if (is_within(function, instruction->target) &&
                !start_block(finder, instruction->target))
                return false;
            if (instruction->flow == FL_FLOW_BRANCH && i + 1 < code->count)
                finder->marks[i + 1] |= STARTS_BLOCK;
            if (!goes_on(instruction))
                break;
        }
    }
    return true;
}

/* A jump through a word at a fixed place is a call of another function. */
static bool jumps_through_table(const struct finder *finder) {
    FL_EACH (instruction, &finder->code) {
        if (finder->marks[instruction - finder->code.items] & REACHED &&
            instruction->flow == FL_FLOW_JUMP && !instruction->target &&
            (!instruction->memory || instruction->is_absolute))
            return true;
    }
    return false;
}

/* A call within a function leaves an address on the stack, by which it may read what follows. */
static bool calls_into_itself(const struct finder *finder,
                              const struct fl_listed_function *function) {
    FL_EACH (instruction, &finder->code) {
        if (instruction->flow == FL_FLOW_CALL && is_within(function, instruction->target) &&
            instruction->target != function->symbol.address)
            return true;
    }
    return false;
}

/* Sets the marks, and returns whether they are certain. `entrances` are those into it. */
static bool divide(struct finder *finder, const struct fl_listed_function *function,
                   const uint64_t *entrances, size_t entrance_count) {
    const struct fl_disassembly *code = &finder->code;
    if (notes_of(finder, function)->has_data || !fl_function_disassemble(function, &finder->code) ||
        calls_into_itself(finder, function))
        return false;
    finder->marks = memset(fl_realloc(finder->marks, code->count), 0, code->count);
    finder->due.count = 0;
    bool certain = start_block(finder, function->symbol.address);
    for (size_t i = 0; i < entrance_count; i++)
        certain &= start_block(finder, entrances[i]);
    if (!certain || !follow(finder, function))
        return false;
    if (!jumps_through_table(finder))
        return true;
    for (size_t i = 1; i < code->count; i++) {
        if (!goes_on(&code->items[i - 1]))
            start_block(finder, code->items[i].address);
    }
    return follow(finder, function);
}

/* ---- The map ---- */

/* Returns its index. */
static uint32_t add_function(struct finder *finder, const struct fl_symbol *symbol,
                             uint32_t *number) {
    char room[FL_SYMBOL_NAME_SIZE];
    if (*number > 0)
        return *number - 1;
    FL_PUSH(&finder->functions, (struct fl_mapped_function){.address = symbol->address,
                                                            .name = (uint32_t)finder->text.size,
                                                            .is_named = symbol->name != NULL});
    if (symbol->name)
        fl_buffer_printf(&finder->text, "%s", fl_symbol_short_name(symbol, room));
    else
        fl_buffer_printf(&finder->text, "%s+0x%" PRIx64, finder->name, symbol->address);
    fl_buffer_append(&finder->text, "", 1);
    *number = (uint32_t)finder->functions.count;
    return *number - 1;
}

static void add_import(void *context, const struct fl_symbol *symbol, uint64_t word) {
    struct finder *finder = context;
    FL_PUSH(&finder->imports, (struct import){*symbol, 0});
    fl_table_put(&finder->import_numbers, word, finder->imports.count);
}

/* The word that a stub of the linkage table jumps through, or 0. */
static uint64_t word_of_stub(const struct finder *finder, uint64_t address) {
    static const char landing[] = "\xf3\x0f\x1e\xfa"; /* endbr64 */
    const uint8_t *code = fl_module_code(finder->module, address, STUB_BYTES);
    size_t at = code && memcmp(code, landing, strlen(landing)) == 0 ? strlen(landing) : 0;
    struct fl_decoded jump;
    bool jumps = code && fl_decode(code + at, STUB_BYTES - at, address + at, &jump) > 0 &&
                 jump.flow == FL_FLOW_JUMP;
    return jumps ? jump.memory : 0;
}

/* The index in the map of the function that the instruction enters, or -1. */
static int64_t callee_of(struct finder *finder, const struct fl_listed_function *caller,
                         const struct fl_decoded *instruction) {
    bool jumps = instruction->flow == FL_FLOW_JUMP || instruction->flow == FL_FLOW_BRANCH;
    if (jumps ? is_within(caller, instruction->target) : instruction->flow != FL_FLOW_CALL)
        return -1;
    uint64_t address = instruction->target;
    const struct fl_listed_function *callee = fl_function_list_find(&finder->list, address);
    if (!callee) {
        uint64_t word = address ? word_of_stub(finder, address) : instruction->memory;
        uint64_t number = fl_table_get(&finder->import_numbers, word);
        if (number == 0)
            return -1;
        struct import *import = &finder->imports.items[number - 1];
        address = import->symbol.address;
        if (!(callee = fl_function_list_find(&finder->list, address)))
            return add_function(finder, &import->symbol, &import->number);
    }
    if (callee->symbol.address != address)
        return -1;
    return add_function(finder, &callee->symbol, &notes_of(finder, callee)->number);
}

/* To the last block. */
static void add_call(struct finder *finder, uint32_t callee) {
    for (size_t i = finder->first_calls.items[finder->first_calls.count - 1];
         i < finder->calls.count; i++) {
        if (finder->calls.items[i] == callee)
            return;
    }
    FL_PUSH(&finder->calls, callee);
}

/* Go's compiler adds blocks of its own: to grow the stack, for the garbage collector, and for an
 * index out of range. The block starts with the instruction of that index. */
static bool is_made_by_go(const struct finder *finder, const struct fl_listed_function *function,
                          size_t index) {
    static const char *const helpers[] = {"runtime.morestack",  "runtime.gcWriteBarrier",
                                          "runtime.wb",         "runtime.panicIndex",
                                          "runtime.panicSlice", "runtime.panicBounds"};
    const struct fl_decoded *instruction = &finder->code.items[index];
    if (instruction->address - function->symbol.address <=
        fl_go_stack_check_size(function->code, function->size))
        return true;
    while (instruction->flow < FL_FLOW_CALL && ++index < finder->code.count &&
           !(finder->marks[index] & STARTS_BLOCK))
        instruction++;
    const struct fl_listed_function *callee =
        fl_function_list_find(&finder->list, instruction->target);
    for (size_t i = 0; callee && i < FL_COUNT(helpers); i++) {
        if (strncmp(callee->symbol.name, helpers[i], strlen(helpers[i])) == 0)
            return true;
    }
    return false;
}

/* Between a return and an int3, a breakpoint would look like the padding into which the simulation
 * puts jumps of its own. */
static bool would_look_like_padding(const struct finder *finder, uint64_t address) {
    const uint8_t *code = fl_module_code(finder->module, address - 1, 3);
    return code && code[0] == OP_RETURN && code[2] == OP_BREAK;
}

/* A block's breakpoint goes on its first instruction that the simulation leaves alone. */
static void add_blocks(struct finder *finder, const struct fl_listed_function *function,
                       bool is_divided) {
    int64_t offset = fl_module_offset(finder->module, function->symbol.address);
    size_t first = finder->offsets.count;
    if (offset < 0 || offset + function->size > UINT32_MAX ||
        (first > 0 && offset <= finder->offsets.items[first - 1]))
        return;
    bool starts = false;
    for (size_t i = 0; i < finder->code.count; i++) {
        const struct fl_decoded *instruction = &finder->code.items[i];
        if (!(finder->marks[i] & REACHED))
            continue;
        if (finder->marks[i] & STARTS_BLOCK)
            starts |= i == 0 || (is_divided &&
                                 !(function->symbol.is_go && is_made_by_go(finder, function, i)));
        if (instruction->flow == FL_FLOW_TRAP ||
            (starts && would_look_like_padding(finder, instruction->address)))
            starts = false;
        if (starts && instruction->flow != FL_FLOW_NOTHING && instruction->flow != FL_FLOW_SYSTEM) {
            starts = false;
            FL_PUSH(&finder->offsets,
                    (uint32_t)((uint64_t)offset + instruction->address - function->symbol.address));
            FL_PUSH(&finder->first_calls, (uint32_t)finder->calls.count);
        }
        int64_t callee =
            finder->offsets.count > first ? callee_of(finder, function, instruction) : -1;
        if (callee >= 0)
            add_call(finder, (uint32_t)callee);
    }
    if (finder->offsets.count == first)
        return;
    uint32_t index = add_function(finder, &function->symbol, &notes_of(finder, function)->number);
    finder->functions.items[index].first_block = (uint32_t)first;
    finder->functions.items[index].block_count = (uint32_t)(finder->offsets.count - first);
}

static void find_blocks(struct finder *finder, const struct fl_block_scope *scope) {
    uint64_t bytes = 0;
    FL_EACH (function, &finder->list) {
        struct notes *notes = notes_of(finder, function);
        notes->choice = fl_block_scope_choose(scope, &function->symbol, function->is_libc);
        if (notes->choice == FL_FUNCTION_LEFT_OUT)
            continue;
        bytes += function->size;
        note_references(finder, function);
    }
    FL_PUSH(&finder->entrances, UINT64_MAX);
    qsort(finder->entrances.items, finder->entrances.count, sizeof(uint64_t), compare_addresses);
    const uint64_t *entrances = finder->entrances.items;
    FL_EACH (function, &finder->list) {
        enum fl_block_choice choice = notes_of(finder, function)->choice;
        size_t count = 0;
        while (is_within(function, entrances[count]))
            count++;
        if (choice != FL_FUNCTION_LEFT_OUT && divide(finder, function, entrances, count))
            add_blocks(finder, function,
                       bytes <= FL_BLOCKS_CODE_BYTES_MAX || choice == FL_FUNCTION_ASKED_FOR);
        entrances += count;
    }
}

static void encode(struct finder *finder, struct fl_buffer *bytes) {
    FL_PUSH(&finder->first_calls, (uint32_t)finder->calls.count);
    const struct fl_block_map map = {.id = fl_module_code_hash(finder->module),
                                     .function_count = (uint32_t)finder->functions.count,
                                     .block_count = (uint32_t)finder->offsets.count,
                                     .call_count = (uint32_t)finder->calls.count,
                                     .text_size = (uint32_t)finder->text.size,
                                     .functions = finder->functions.items,
                                     .offsets = finder->offsets.items,
                                     .first_calls = finder->first_calls.items,
                                     .calls = finder->calls.items,
                                     .at_boot = fl_alloc(finder->offsets.count),
                                     .text = finder->text.data};
    fl_block_map_encode(&map, bytes);
    free(map.at_boot);
}

void fl_block_finder_map(const char *path, const struct fl_block_scope *scope,
                         struct fl_buffer *map) {
    struct finder finder = {.module = fl_module_open(path), .name = scope->name};
    if (!finder.module)
        return;
    if (!fl_module_checks_its_code(finder.module))
        fl_function_list_read(finder.module, &finder.list);
    finder.notes = fl_alloc(finder.list.count * sizeof *finder.notes);
    fl_buffer_append(&finder.text, scope->name, strlen(scope->name) + 1);
    fl_module_imports(finder.module, add_import, &finder);
    find_blocks(&finder, scope);
    if (finder.offsets.count > 0)
        encode(&finder, map);
    void *const arrays[] = {
        finder.list.items,        finder.notes,           finder.entrances.items,
        finder.imports.items,     finder.code.items,      finder.marks,
        finder.due.items,         finder.functions.items, finder.offsets.items,
        finder.first_calls.items, finder.calls.items};
    for (size_t i = 0; i < FL_COUNT(arrays); i++)
        free(arrays[i]);
    fl_table_free(&finder.import_numbers);
    fl_buffer_free(&finder.text);
    fl_module_close(finder.module);
}
