/* tracee.h: an address space, held by one host process. Only this folder knows how to reach
 * it. A simulated thread is no more than a register set, loaded into that process to run.
 *
 * If the host ends a tracee, memory access fails with EFAULT and the next run reports it lost. */
#pragma once

#include "sim/host/cpu.h"
#include "sim/host/host.h"

#include <signal.h>
#include <sys/types.h>
#include <sys/uio.h>

struct fl_tracee;

struct fl_program {
    int fd; /* An ELF file. */
    char *const *argv;
    char *const *env;
    uint8_t random[16]; /* For AT_RANDOM. */
    unsigned user;      /* For AT_UID and its kin. */
};

/* Loads a program, stopped before its first instruction, and fills `cpu`. Returns 0, or the
 * negated errno of execve. If the host refuses tracing instead, `err` says so. */
int fl_tracee_spawn(struct fl_host *host, const struct fl_program *program,
                    struct fl_tracee **spawned, struct fl_cpu *cpu, struct fl_error *err);
/* Copies the address space as fork does. NULL if the host refuses. */
struct fl_tracee *fl_tracee_fork(struct fl_tracee *tracee);
void fl_tracee_destroy(struct fl_tracee *tracee);
pid_t fl_tracee_pid(const struct fl_tracee *tracee);
/* Whether a mapping that starts there is ours, and varies from one host to another. */
bool fl_tracee_hides(uint64_t address);

enum fl_stop {
    FL_STOP_SYSCALL, /* It has not been made. Its number is in regs.orig_rax. */
    FL_STOP_FAULT,   /* The CPU raised the signal in `fault`. */
    FL_STOP_SPIN,    /* It passed the host's patience_ns, at no instruction in particular. */
    FL_STOP_LOST,    /* The host ended the tracee. */
};

enum fl_stop fl_tracee_run(struct fl_tracee *tracee, struct fl_cpu *cpu, siginfo_t *fault);

/* Return 0, or -EFAULT. `spans` are addresses in the tracee that hold `size` bytes or more. */
int fl_tracee_read(struct fl_tracee *tracee, uint64_t address, void *bytes, size_t size);
int fl_tracee_write(struct fl_tracee *tracee, uint64_t address, const void *bytes, size_t size);
int fl_tracee_gather(struct fl_tracee *tracee, const struct iovec *spans, size_t count, void *bytes,
                     size_t size);
int fl_tracee_scatter(struct fl_tracee *tracee, const struct iovec *spans, size_t count,
                      const void *bytes, size_t size);

/* Writes into private memory that the program may only read or execute. Returns 0, or -EFAULT. */
int fl_tracee_patch(struct fl_tracee *tracee, uint64_t address, const void *bytes, size_t size);

/* A real syscall of the tracee's process. Returns its result, or a negated errno. */
long fl_tracee_call(struct fl_tracee *tracee, long number, const uint64_t arguments[6]);
/* Opens a host path in the tracee's process. Returns the descriptor, or a negated errno. */
long fl_tracee_open(struct fl_tracee *tracee, const char *path, bool writable);
/* Writes to the file behind such a descriptor, if the host allows it. */
void fl_tracee_write_byte(struct fl_tracee *tracee, long fd, uint64_t offset, uint8_t byte);
/* mmap with its six arguments, of a host path in place of the descriptor, or anonymous if that is
 * NULL. Returns the address or a negated errno. */
long fl_tracee_map(struct fl_tracee *tracee, const uint64_t arguments[6], const char *path,
                   bool writable);
