/* function_list.h: the functions of a module with their code, whether or not it has symbols. */
#pragma once

#include "code/disassembly.h"
#include "code/module.h"

struct fl_listed_function {
    struct fl_symbol symbol; /* Its name is NULL if the module has none. */
    const uint8_t *code;
    uint32_t size;
    bool is_libc; /* It seems to have come with the C library, in a static program. */
};

/* All zeroes is empty; free `items`. */
struct fl_function_list {
    struct fl_listed_function *items; /* By address. No two overlap. */
    size_t count, capacity;
};

/* Fills the empty list, which lasts until the module is closed. */
void fl_function_list_read(struct fl_module *module, struct fl_function_list *list);
/* The function that has the address, or NULL. */
struct fl_listed_function *fl_function_list_find(const struct fl_function_list *list,
                                                 uint64_t address);
/* As fl_disassemble. */
bool fl_function_disassemble(const struct fl_listed_function *function, struct fl_disassembly *all);
