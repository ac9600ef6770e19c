#include "code/module.h"

#include "base/alloc.h"
#include "code/frames.h"
#include "code/go.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

struct fl_module {
    Dwfl *session;
    Dwfl_Module *symbols;
    Elf *elf;
    GElf_Addr bias;                           /* That libdw chose. */
    Elf_Scn *symbol_table, *exports, *frames; /* Each may be NULL. */
    FL_VEC(GElf_Shdr) stubs;                  /* The sections of the linkage table. */
    struct fl_go_table go;
};

static void read_sections(struct fl_module *module) {
    const Elf_Data *go_table = NULL, *go_module = NULL;
    uint64_t go_address = 0;
    size_t names = 0;
    if (elf_getshdrstrndx(module->elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB)
            module->symbol_table = section;
        if (header.sh_type == SHT_DYNSYM)
            module->exports = section;
        const char *name = elf_strptr(module->elf, names, header.sh_name);
        if (name && strstr(name, ".gopclntab")) {
            go_table = elf_rawdata(section, NULL);
            go_address = header.sh_addr;
        } else if (name && strcmp(name, ".go.module") == 0) {
            go_module = elf_rawdata(section, NULL);
        } else if (name && strcmp(name, ".eh_frame") == 0) {
            module->frames = section;
        } else if (name && strncmp(name, ".plt", strlen(".plt")) == 0) {
            FL_PUSH(&module->stubs, header);
        }
    }
    if (go_table && go_table->d_buf)
        module->go = (struct fl_go_table){.bytes = go_table->d_buf, .size = go_table->d_size};
    if (go_module && go_module->d_buf)
        module->go.code_start = fl_go_code_start(go_module->d_buf, go_module->d_size, go_address);
}

struct fl_module *fl_module_open(const char *path) {
    /* By build id only: the standard search would also ask a debuginfod server. */
    static const Dwfl_Callbacks files = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    struct fl_module *module = fl_alloc(sizeof *module);
    module->session = dwfl_begin(&files);
    if (module->session)
        module->symbols = dwfl_report_elf(module->session, path, path, -1, 0, true);
    if (module->symbols && dwfl_report_end(module->session, NULL, NULL) == 0)
        module->elf = dwfl_module_getelf(module->symbols, &module->bias);
    if (!module->elf) {
        fl_module_close(module);
        return NULL;
    }
    read_sections(module);
    return module;
}

void fl_module_close(struct fl_module *module) {
    dwfl_end(module->session);
    free(module->stubs.items);
    free(module);
}

bool fl_module_is_stripped(struct fl_module *module) {
    const char *debug_file = NULL;
    dwfl_module_getsymtab(module->symbols);
    dwfl_module_info(module->symbols, NULL, NULL, NULL, NULL, NULL, NULL, &debug_file);
    return !module->symbol_table && !debug_file && !fl_go_table_is_readable(module->go);
}

void fl_module_symbols(struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *), void *context) {
    fl_go_table_functions(module->go, visit, context);
    int count = dwfl_module_getsymtab(module->symbols);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(module->symbols, i, &entry, &address, NULL, NULL, NULL);
        if (!name || entry.st_shndx == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(entry.st_info);
        bool is_go = module->go.bytes && strchr(name, '.');
        if (type == STT_FUNC || type == STT_OBJECT)
            visit(context,
                  &(struct fl_symbol){name, address - module->bias, type == STT_FUNC, is_go});
    }
}

static Elf_Data *export_table(const struct fl_module *module, GElf_Shdr *header) {
    Elf_Scn *section = module->exports ? module->exports : module->symbol_table;
    return section && gelf_getshdr(section, header) ? elf_getdata(section, NULL) : NULL;
}

uint64_t fl_module_export(const struct fl_module *module, const char *name) {
    GElf_Shdr header;
    Elf_Data *table = export_table(module, &header);
    GElf_Sym entry;
    for (int i = 1; table && gelf_getsym(table, i, &entry); i++) {
        const char *found = elf_strptr(module->elf, header.sh_link, entry.st_name);
        if (found && entry.st_shndx != SHN_UNDEF && strcmp(found, name) == 0)
            return entry.st_value;
    }
    return 0;
}

void fl_module_exports(const struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *), void *context) {
    GElf_Shdr header;
    Elf_Data *table = export_table(module, &header);
    GElf_Sym entry;
    for (int i = 1; table && gelf_getsym(table, i, &entry); i++) {
        const char *name = elf_strptr(module->elf, header.sh_link, entry.st_name);
        if (name && entry.st_shndx != SHN_UNDEF && GELF_ST_TYPE(entry.st_info) == STT_FUNC)
            visit(context, &(struct fl_symbol){name, entry.st_value, true, false});
    }
}

struct extents {
    const struct fl_module *module;
    void (*visit)(void *context, const struct fl_symbol *, uint64_t size);
    void *context;
    struct fl_symbol last;
};

/* Each ends where the next one starts. */
static void visit_go_extent(void *context, const struct fl_symbol *symbol) {
    struct extents *extents = context;
    if (extents->last.name)
        extents->visit(extents->context, &extents->last, symbol->address - extents->last.address);
    extents->last = *symbol;
}

static void visit_frame(void *context, uint64_t start, uint64_t size) {
    const struct extents *extents = context;
    FL_EACH (stubs, &extents->module->stubs) {
        if (start - stubs->sh_addr < stubs->sh_size)
            return;
    }
    extents->visit(extents->context, &(struct fl_symbol){NULL, start, true, false}, size);
}

void fl_module_extents(const struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *, uint64_t size),
                       void *context) {
    struct extents extents = {.module = module, .visit = visit, .context = context};
    if (module->go.bytes)
        fl_go_table_functions(module->go, visit_go_extent, &extents);
    else if (module->frames)
        fl_frames_visit(module->elf, module->frames, visit_frame, &extents);
}

void fl_module_imports(const struct fl_module *module,
                       void (*visit)(void *context, const struct fl_symbol *, uint64_t word),
                       void *context) {
    GElf_Shdr symbols, header;
    Elf_Data *table = module->exports ? export_table(module, &symbols) : NULL;
    for (Elf_Scn *section = NULL; table && (section = elf_nextscn(module->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            header.sh_link != elf_ndxscn(module->exports))
            continue;
        Elf_Data *relocations = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
            uint64_t type = GELF_R_TYPE(relocation.r_info);
            GElf_Sym entry;
            if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
                !gelf_getsym(table, (int)GELF_R_SYM(relocation.r_info), &entry))
                continue;
            const char *name = elf_strptr(module->elf, symbols.sh_link, entry.st_name);
            uint64_t address = entry.st_shndx == SHN_UNDEF ? 0 : entry.st_value;
            if (name)
                visit(context, &(struct fl_symbol){name, address, true, false},
                      relocation.r_offset);
        }
    }
}

bool fl_module_has_own_runtime(const struct fl_module *module) {
    GElf_Phdr segment;
    for (int i = 0; !module->go.bytes && gelf_getphdr(module->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return false;
    return true;
}

uint64_t fl_module_start(const struct fl_module *module) {
    GElf_Ehdr header;
    return gelf_getehdr(module->elf, &header) ? header.e_entry : 0;
}

int64_t fl_module_offset(const struct fl_module *module, uint64_t address) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return (int64_t)(segment.p_offset + (address - segment.p_vaddr));
    return -1;
}

uint64_t fl_module_entry(const struct fl_module *module, const struct fl_symbol *function) {
    size_t size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(module->elf, &size);
    int64_t offset = fl_module_offset(module, function->address);
    if (!function->is_go || !file || offset < 0 || (size_t)offset >= size)
        return function->address;
    return function->address + fl_go_stack_check_size(file + offset, size - (size_t)offset);
}

/* NULL unless the segment is x86-64 code, all of which the file has. */
static const uint8_t *code_of(const struct fl_module *module, const GElf_Phdr *segment) {
    size_t size = 0;
    GElf_Ehdr header;
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
        !gelf_getehdr(module->elf, &header) || header.e_machine != EM_X86_64)
        return NULL;
    const uint8_t *file = (const uint8_t *)elf_rawfile(module->elf, &size);
    bool fits = file && segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset;
    return fits ? file + segment->p_offset : NULL;
}

const uint8_t *fl_module_code(const struct fl_module *module, uint64_t address, uint64_t size) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr;
        const uint8_t *code = code_of(module, &segment);
        if (code && within < segment.p_filesz && size <= segment.p_filesz - within)
            return code + within;
    }
    return NULL;
}

uint64_t fl_module_code_hash(const struct fl_module *module) {
    uint64_t hash = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
        const uint8_t *code = code_of(module, &segment);
        if (code)
            hash = XXH3_64bits_withSeed(code, segment.p_filesz, hash);
    }
    return hash;
}

bool fl_module_is_fixed(const struct fl_module *module) {
    GElf_Ehdr header;
    return gelf_getehdr(module->elf, &header) && header.e_type == ET_EXEC;
}

/* The FIPS builds of BoringSSL and AWS-LC do, and have this message. In a Go program they hash only
 * their own code, which is none of Go's. */
bool fl_module_checks_its_code(const struct fl_module *module) {
    static const char message[] = "FIPS integrity test";
    size_t size = 0;
    const char *file = elf_rawfile(module->elf, &size);
    return !module->go.bytes && file && memmem(file, size, message, strlen(message));
}

struct fl_file_identity fl_file_identify(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct fl_file_identity){0};
    int64_t changed = status.st_mtim.tv_sec * FL_SECOND + status.st_mtim.tv_nsec;
    return (struct fl_file_identity){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                     (uint64_t)changed};
}

bool fl_file_same(struct fl_file_identity a, struct fl_file_identity b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

uint64_t fl_code_address(const struct fl_sim_code *code, int64_t offset) {
    uint64_t within = (uint64_t)offset - code->offset;
    return offset >= 0 && within < code->size ? code->address + within : 0;
}
