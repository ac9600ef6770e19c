#include "sim/proc/exec.h"

#include "sim/fs/mounts.h"
#include "sim/fs/path.h"
#include "sim/host/loader.h"
#include "sim/proc/probes.h"
#include "sim/proc/process.h"
#include "sim/proc/virtual_cpu.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SCRIPT_DEPTH_MAX = 4, SCRIPT_LINE_MAX = 256 };

void fl_strings_free(struct fl_strings *strings) {
    FL_EACH (string, &strings->list)
        free(*string);
    free(strings->list.items);
}

static void prepend(struct fl_strings *strings, const char *text) {
    FL_PUSH(&strings->list, NULL);
    char **items = strings->list.items;
    memmove(items + 1, items, (strings->list.count - 1) * sizeof *items);
    items[0] = fl_strdup(text);
}

/* Turns the arguments of the script at `path` into its interpreter's. `line` follows the "#!". */
static long apply_interpreter(char *line, const char *path, struct fl_strings *argv) {
    size_t length = strcspn(line, "\n");
    while (length > 0 && (line[length - 1] == ' ' || line[length - 1] == '\t'))
        length--;
    line[length] = '\0';
    char *interpreter = line + strspn(line, " \t");
    char *gap = interpreter + strcspn(interpreter, " \t");
    const char *option = gap + strspn(gap, " \t");
    if (gap == interpreter)
        return -ENOEXEC;
    char *old_name = argv->list.items[0];
    argv->list.items[0] = fl_strdup(path);
    free(old_name);
    if (*option)
        prepend(argv, option);
    *gap = '\0';
    prepend(argv, interpreter);
    return 0;
}

static bool is_runnable_elf(const char *head) {
    Elf64_Ehdr header;
    memcpy(&header, head, sizeof header);
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
           header.e_machine == EM_X86_64;
}

/* Follows "#!" lines to an ELF file, and returns a host descriptor for it. */
static long open_program(struct fl_call *call, int at, const char *path, struct fl_strings *argv,
                         struct fl_inode **program) {
    for (int depth = 0; depth <= SCRIPT_DEPTH_MAX; depth++) {
        FL_TRY(fl_path_find(call, at, path, FL_PATH_FOLLOW | FL_PATH_EMPTY, program));
        if (!S_ISREG((*program)->mode) || !((*program)->mode & 0111))
            return -EACCES;
        char host_path[PATH_MAX];
        FL_TRY(fl_inode_host_path(*program, host_path));
        int fd = open(host_path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return -errno;
        (*program)->is_code = true;
        char head[SCRIPT_LINE_MAX + 1] = {0};
        if (read(fd, head, SCRIPT_LINE_MAX) > 0 && is_runnable_elf(head))
            return fd;
        close(fd);
        if (strncmp(head, "#!", 2) != 0)
            return -ENOEXEC;
        FL_TRY(apply_interpreter(head + 2, path, argv));
        at = AT_FDCWD;
        path = argv->list.items[0];
    }
    return -ELOOP;
}

/* A program in an image needs the loader that goes with that image's libraries. A mount may
 * hold a loader too. */
static long spawn(struct fl_call *call, const struct fl_program *program,
                  struct fl_inode *executable, struct fl_tracee **tracee, struct fl_cpu *cpu,
                  struct fl_error *refusal) {
    char path[PATH_MAX], loader_path[PATH_MAX];
    bool is_image = fl_filesystem_is_image(&call->machine->fs);
    int wanted =
        is_image || call->machine->fs.mounts.count > 0 ? fl_loader_wanted(program->fd, path) : 0;
    if (wanted <= 0)
        return wanted < 0 ? wanted
                          : fl_tracee_spawn(&call->sim->host, program, tracee, cpu, refusal);
    struct fl_inode *loader = NULL;
    FL_TRY(fl_path_find(call, AT_FDCWD, path, FL_PATH_FOLLOW, &loader));
    if (!is_image && !fl_mount_of(loader))
        return fl_tracee_spawn(&call->sim->host, program, tracee, cpu, refusal);
    if (!S_ISREG(loader->mode))
        return -EACCES;
    FL_TRY(fl_inode_host_path(loader, loader_path));
    FL_TRY(fl_inode_host_path(executable, path));
    loader->is_code = true;
    return fl_loader_spawn(&call->sim->host, program, path, loader_path, tracee, cpu, refusal);
}

static void reset_signals(struct fl_thread *thread) {
    for (int signal = 1; signal <= FL_SIGNAL_MAX; signal++) {
        struct fl_signal_action *action = &thread->process->signals.actions[signal];
        bool ignored = action->handler == (uintptr_t)SIG_IGN;
        *action = (struct fl_signal_action){.handler = (uintptr_t)(ignored ? SIG_IGN : SIG_DFL)};
    }
    thread->signals.stack = thread->signals.stack_size = 0;
}

static void replace_program(struct fl_thread *thread, struct fl_tracee *tracee,
                            const struct fl_cpu *cpu, const char *path) {
    struct fl_process *process = thread->process;
    fl_futex_release_locks(thread);
    fl_process_drop_program(process, thread);
    process->space = fl_space_create(tracee);
    fl_descriptors_close_on_exec(process);
    reset_signals(thread);
    thread->cpu = *cpu;
    thread->tid = process->pid;
    thread->clear_tid_address = thread->robust_list_address = 0;
    snprintf(process->program, sizeof process->program, "%s", basename(path));
    snprintf(thread->name, sizeof thread->name, "%s", basename(path));
}

static void join(struct fl_buffer *joined, char *const *strings) {
    for (; *strings; strings++)
        fl_buffer_append(joined, *strings, strlen(*strings) + 1);
}

long fl_exec(struct fl_call *call, int at, const char *path, struct fl_strings *argv,
             struct fl_strings *env) {
    if (argv->list.count == 0)
        prepend(argv, "");
    struct fl_inode *executable = NULL;
    long fd = open_program(call, at, path, argv, &executable);
    if (fd < 0)
        return fd;
    FL_PUSH(&argv->list, NULL);
    FL_PUSH(&env->list, NULL);
    struct fl_program program = {(int)fd, argv->list.items, env->list.items, {0}, FL_USER};
    fl_rng_fill(&call->machine->random[FL_SIM_ENTROPY], program.random, sizeof program.random);

    struct fl_tracee *tracee = NULL;
    struct fl_cpu cpu = {0};
    struct fl_error refusal = {0};
    long result = spawn(call, &program, executable, &tracee, &cpu, &refusal);
    close((int)fd);
    if (refusal.message[0])
        fl_halt(call->machine, refusal.hint, "%s", refusal.message);
    if (result < 0)
        return result;
    replace_program(call->thread, tracee, &cpu, *path ? path : executable->name);
    join(&call->process->command_line, program.argv);
    join(&call->process->environment, program.env);
    fl_get(call, cpu.regs.rsp + sizeof(long), &call->process->command_line_address, sizeof(long));
    call->process->executable = executable;
    fl_space_hold(call->process->space, executable);
    call->host_only = false;
    fl_probes_executed(call->process);
    fl_virtual_cpu_executed(call);
    return 0;
}
