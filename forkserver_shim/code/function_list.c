#include "code/function_list.h"

#include <stdlib.h>

struct reading {
    const struct fl_module *module;
    struct fl_function_list *list;
};

static void add(void *context, const struct fl_symbol *symbol, uint64_t size) {
    const struct reading *reading = context;
    const uint8_t *code = fl_module_code(reading->module, symbol->address, size);
    if (code && size > 0 && size <= UINT32_MAX)
        FL_PUSH(reading->list, (struct fl_listed_function){*symbol, code, (uint32_t)size, false});
}

static uint64_t end_of(const struct fl_listed_function *function) {
    return function->symbol.address + function->size;
}

static int compare_functions(const void *one, const void *other) {
    uint64_t a = ((const struct fl_listed_function *)one)->symbol.address;
    uint64_t b = ((const struct fl_listed_function *)other)->symbol.address;
    return (a > b) - (a < b);
}

static void drop_overlaps(struct fl_function_list *list) {
    size_t kept = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct fl_listed_function function = list->items[i];
        if (function.symbol.address >= end &&
            (i + 1 == list->count || list->items[i + 1].symbol.address >= end_of(&function)))
            list->items[kept++] = function;
        end = FL_MAX(end, end_of(&function));
    }
    list->count = kept;
}

static int compare_address(const void *key, const void *item) {
    const struct fl_listed_function *function = item;
    uint64_t address = *(const uint64_t *)key;
    return (address >= end_of(function)) - (address < function->symbol.address);
}

struct fl_listed_function *fl_function_list_find(const struct fl_function_list *list,
                                                 uint64_t address) {
    return list->count > 0
               ? bsearch(&address, list->items, list->count, sizeof *list->items, compare_address)
               : NULL;
}

bool fl_function_disassemble(const struct fl_listed_function *function,
                             struct fl_disassembly *all) {
    return fl_disassemble(function->code, function->size, function->symbol.address, all);
}

static void give_name(void *list, const struct fl_symbol *symbol) {
    struct fl_listed_function *function = fl_function_list_find(list, symbol->address);
    if (function && symbol->is_function && function->symbol.address == symbol->address &&
        !function->symbol.name)
        function->symbol.name = symbol->name;
}

/* A static program has the C library after its own objects, and of that first the object with
 * __libc_start_main, which the entry point calls. NULL if it is not laid out so. */
static struct fl_listed_function *first_of_libc(const struct fl_module *module,
                                                const struct fl_function_list *list,
                                                struct fl_disassembly *code) {
    const struct fl_listed_function *start = fl_function_list_find(list, fl_module_start(module));
    if (!start || !fl_function_disassemble(start, code))
        return NULL;
    FL_EACH (instruction, code) {
        struct fl_listed_function *callee = fl_function_list_find(list, instruction->target);
        if (instruction->flow == FL_FLOW_CALL && callee && callee > start + 1)
            return callee;
    }
    return NULL;
}

/* The linker moves the library's cold parts to the front. They are known by who jumps there, since
 * the library reaches the program's own functions only through pointers. */
static void mark_libc(const struct fl_module *module, struct fl_function_list *list) {
    struct fl_disassembly code = {0};
    FL_VEC(const struct fl_listed_function *) due = {0};
    struct fl_listed_function *function = first_of_libc(module, list, &code);
    for (; function && function < list->items + list->count; function++) {
        function->is_libc = true;
        FL_PUSH(&due, function);
    }
    while (due.count > 0) {
        fl_function_disassemble(due.items[--due.count], &code);
        FL_EACH (instruction, &code) {
            function =
                instruction->target ? fl_function_list_find(list, instruction->target) : NULL;
            if (function && !function->is_libc) {
                function->is_libc = true;
                FL_PUSH(&due, function);
            }
        }
    }
    free(due.items);
    free(code.items);
}

void fl_function_list_read(struct fl_module *module, struct fl_function_list *list) {
    fl_module_extents(module, add, &(struct reading){module, list});
    if (list->count == 0)
        return;
    qsort(list->items, list->count, sizeof *list->items, compare_functions);
    drop_overlaps(list);
    if (list->items[0].symbol.is_go)
        return;
    fl_module_symbols(module, give_name, list);
    if (fl_module_has_own_runtime(module))
        mark_libc(module, list);
}
