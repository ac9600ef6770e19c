/* module.h: the symbols of a program or a library. Addresses are those of the file, to which a
 * process adds the bias at which it loaded it. */
#pragma once

#include "sim/probes.h"

struct fl_module;

/* Returns NULL if the file is no ELF file that can be read. */
struct fl_module *fl_module_open(const char *path);
void fl_module_close(struct fl_module *module);

struct fl_symbol {
    const char *name; /* Lasts until the module is closed. */
    uint64_t address;
    bool is_function;
    bool is_go;
};

/* Visits each function and variable in the symbol table, or in that of the file's debug package. Of
 * a stripped file it visits those that it exports, and every Go function. Some come twice. */
void fl_module_symbols(struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *), void *context);
/* The address of a symbol that the file exports, or that a static program has; or 0. It reads no
 * debug package, and so is quick. */
uint64_t fl_module_export(const struct fl_module *module, const char *name);
/* Visits the functions among those symbols. */
void fl_module_exports(const struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *), void *context);
/* Visits each function whose size the file tells: all that Go compiled, or in a module without Go
 * all that have an entry in .eh_frame. Only the former have names. */
void fl_module_extents(const struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *, uint64_t size),
                       void *context);
/* Visits each word that the loader fills with the address of a symbol. That address is 0 here
 * unless the module defines the symbol itself. */
void fl_module_imports(const struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *, uint64_t word),
                       void *context);
/* Of a program: whether it is linked statically or written in Go. */
bool fl_module_has_own_runtime(const struct fl_module *module);
/* The address of a program's first instruction. */
uint64_t fl_module_start(const struct fl_module *module);
/* True if it names no more than what it exports. */
bool fl_module_is_stripped(struct fl_module *module);

/* An address that each call of the function passes once, with its arguments still in place. */
uint64_t fl_module_entry(const struct fl_module *module, const struct fl_symbol *function);
/* Where in the file the bytes of an address are, or -1. */
int64_t fl_module_offset(const struct fl_module *module, uint64_t address);

/* The bytes at an address, until the module is closed. NULL unless all are x86-64 code. */
const uint8_t *fl_module_code(const struct fl_module *module, uint64_t address, uint64_t size);
/* A hash of all such bytes. */
uint64_t fl_module_code_hash(const struct fl_module *module);
/* Whether it is always loaded at the addresses of the file. */
bool fl_module_is_fixed(const struct fl_module *module);
/* Whether it is known to hash its own code in memory, and to stop if that has changed. */
bool fl_module_checks_its_code(const struct fl_module *module);

/* Tells files apart without reading them. All zeroes if there is no such file. */
struct fl_file_identity {
    uint64_t device, inode, size, changed_ns;
};

struct fl_file_identity fl_file_identify(const char *path);
bool fl_file_same(struct fl_file_identity a, struct fl_file_identity b);

/* The address at which the code has that byte of its file, or 0 if it does not have it. */
uint64_t fl_code_address(const struct fl_sim_code *code, int64_t offset);
