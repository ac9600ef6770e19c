#include "sim/host/stub.h"

#include <assert.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STUB_SIZE = FL_STUB_END - FL_STUB_GATE };

__asm__(".pushsection .rodata\n"
        "gate_call:\n"
        "    syscall\n"
        "    int3\n"
        "gate_map:\n"
        "    mov $2, %eax\n" /* open */
        "    syscall\n"
        "    test %rax, %rax\n"
        "    js 1f\n"
        "    mov %rax, %r8\n"
        "    mov %r12, %rdi\n"
        "    mov %r13, %rsi\n"
        "    mov %r14, %rdx\n"
        "    mov %r15, %r10\n"
        "    mov %rbx, %r9\n"
        "    mov $9, %eax\n" /* mmap */
        "    syscall\n"
        "    mov %rax, %rbx\n"
        "    mov %r8, %rdi\n"
        "    mov $3, %eax\n" /* close */
        "    syscall\n"
        "    mov %rbx, %rax\n"
        "1:  int3\n"
        "vdso_image:\n"
        "    .incbin \"vdso.so\"\n"
        "vdso_end:\n"
        ".popsection\n");

#pragma GCC visibility push(hidden)
extern const char gate_call[], gate_map[], vdso_image[], vdso_end[];
#pragma GCC visibility pop

static size_t span(const char *start, const char *end) {
    return (uintptr_t)end - (uintptr_t)start;
}

int fl_stub_open(struct fl_stub *stub, struct fl_error *err) {
    stub->fd = memfd_create("faultline", MFD_CLOEXEC);
    stub->pages = MAP_FAILED;
    if (stub->fd >= 0 && ftruncate(stub->fd, STUB_SIZE) == 0)
        stub->pages = mmap(NULL, STUB_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, stub->fd, 0);
    if (stub->pages == MAP_FAILED) {
        fl_error_set(err, "cannot create shared memory: %s", strerror(errno));
        if (stub->fd >= 0)
            close(stub->fd);
        return -1;
    }
    assert(span(vdso_image, vdso_end) <= FL_PAGE_SIZE);
    memcpy(stub->pages, gate_call, span(gate_call, vdso_image));
    memcpy(stub->pages + (FL_STUB_VDSO - FL_STUB_GATE), vdso_image, span(vdso_image, vdso_end));
    stub->clock = (void *)(stub->pages + (FL_STUB_CLOCK - FL_STUB_GATE));
    stub->argument = stub->pages + (FL_STUB_ARGUMENT - FL_STUB_GATE);
    stub->call = FL_STUB_GATE;
    stub->map = FL_STUB_GATE + span(gate_call, gate_map);
    return 0;
}

void fl_stub_close(struct fl_stub *stub) {
    munmap(stub->pages, STUB_SIZE);
    close(stub->fd);
}

#define LOAD(field, offset) \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + (offset))
#define MASK(bits) BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define ALLOW_IF(value) SKIP_UNLESS(value, 1), RETURN(SECCOMP_RET_ALLOW)

/* Written by hand because libseccomp cannot test the instruction pointer. */
static const struct sock_filter filter[] = {
    LOAD(arch, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
    RETURN(SECCOMP_RET_ERRNO | ENOSYS),
    LOAD(instruction_pointer, 4),
    SKIP_UNLESS(0, 4),
    LOAD(instruction_pointer, 0),
    MASK(~(FL_PAGE_SIZE - 1U)),
    ALLOW_IF(FL_STUB_GATE),
    LOAD(nr, 0),
    ALLOW_IF(SYS_brk),
    ALLOW_IF(SYS_munmap),
    ALLOW_IF(SYS_mprotect),
    ALLOW_IF(SYS_mremap),
    ALLOW_IF(SYS_madvise),
    ALLOW_IF(SYS_arch_prctl),
    SKIP_UNLESS(SYS_mmap, 4),
    LOAD(args[3], 0),
    MASK(MAP_ANONYMOUS | MAP_SHARED),
    ALLOW_IF(MAP_ANONYMOUS),
    RETURN(SECCOMP_RET_TRACE),
};

void fl_stub_load_filter(const struct fl_stub *stub, bool notifying) {
    struct sock_fprog *program = (void *)stub->argument;
    program->len = FL_COUNT(filter);
    program->filter = (void *)(FL_STUB_ARGUMENT + sizeof *program);
    struct sock_filter *copy = memcpy(program + 1, filter, sizeof filter);
    if (notifying)
        copy[FL_COUNT(filter) - 1].k = SECCOMP_RET_USER_NOTIF;
}
