/* Mappings of files and shared memory. Private anonymous memory stops the program only if it is
 * to be populated at once. */
#include "sim/fs/channel.h"
#include "sim/fs/disk.h"
#include "sim/fs/host_files.h"
#include "sim/fs/memfd.h"
#include "sim/io/devices.h"
#include "sim/proc/probes.h"
#include "sim/proc/virtual_cpu.h"
#include "sim/syscalls/table.h"

#include <string.h>
#include <sys/mman.h>

/* Shared memory is a file, so that a checkpoint can restore it. */
static long map_anonymous(struct fl_call *call, uint64_t arguments[6]) {
    struct fl_space *space = call->process->space;
    bool takes_pages = arguments[2] & (arguments[3] & MAP_SHARED ? ~UINT64_C(0) : PROT_WRITE);
    if (takes_pages && (arguments[3] & (MAP_POPULATE | MAP_LOCKED)) &&
        fl_memory_limit_enforce_ahead(call->process, arguments[1]))
        return FL_NO_RESULT;
    if (!(arguments[3] & MAP_SHARED))
        return fl_tracee_map(space->tracee, arguments, NULL, false);
    if (arguments[1] == 0 || arguments[5] % FL_PAGE_SIZE != 0 ||
        (arguments[3] & MAP_TYPE) != MAP_SHARED)
        return -EINVAL;
    struct fl_inode *memory =
        arguments[3] & MAP_HUGETLB ? NULL : fl_space_create_memory(call->machine, arguments[1]);
    if (!memory)
        return -ENOMEM;
    memory->name = fl_strdup("dev/zero");
    arguments[3] &= ~(uint64_t)MAP_ANONYMOUS;
    arguments[5] = 0;
    long address = fl_space_map(space, arguments, memory, true);
    fl_inode_unpin(memory);
    return address;
}

static long on_mmap(struct fl_call *call) {
    uint64_t arguments[6];
    memcpy(arguments, call->arg, sizeof arguments);
    if (arguments[3] & MAP_ANONYMOUS)
        return map_anonymous(call, arguments);
    const struct fl_file *file = fl_call_file(call, arguments[4]);
    if (!file)
        return -EBADF;
    bool shared = arguments[3] & MAP_SHARED;
    if (!fl_file_readable(file) ||
        (shared && (arguments[2] & PROT_WRITE) && !fl_file_writable(file)))
        return -EACCES;
    struct fl_inode *inode = file->inode;
    if (inode && S_ISCHR(inode->mode) && inode->index == FL_DEVICE_ZERO) {
        arguments[3] |= MAP_ANONYMOUS;
        return map_anonymous(call, arguments);
    }
    if (!inode || !S_ISREG(inode->mode) || inode->generate)
        return -ENODEV;
    if (shared && fl_seals_permit(inode, 0, true) != 0)
        return arguments[2] & PROT_WRITE
                   ? -EPERM
                   : fl_space_map(call->process->space, arguments, inode, false);
    if (shared && fl_file_writable(file) && fl_is_channel_file(inode))
        return fl_unmodelled(call->machine, ENODEV, "a writable mapping of " FL_SIM_CHANNEL_FILE);
    if (arguments[0] == 0 && !(arguments[3] & MAP_FIXED))
        arguments[0] = fl_host_inode_address(inode);
    inode->is_code |= (arguments[2] & PROT_EXEC) != 0;
    long address =
        fl_space_map(call->process->space, arguments, inode, shared && fl_file_writable(file));
    if (address >= 0 && (arguments[2] & PROT_EXEC) && !shared) {
        fl_probes_mapped(call->process, inode, (uint64_t)address, arguments[1], arguments[5],
                         arguments[2]);
        fl_virtual_cpu_mapped(call->process, inode, (uint64_t)address, arguments[1], arguments[5]);
    }
    return address;
}

static long on_msync(struct fl_call *call) {
    uint64_t address = call->arg[0];
    uint64_t size = (call->arg[1] + FL_PAGE_SIZE - 1) & -(uint64_t)FL_PAGE_SIZE;
    if (address % FL_PAGE_SIZE != 0 ||
        (call->arg[2] & (MS_SYNC | MS_ASYNC)) == (MS_SYNC | MS_ASYNC))
        return -EINVAL;
    if (!(call->arg[2] & MS_SYNC))
        return 0;
    struct fl_mapped_part part;
    FL_TRY(fl_space_on_disk(call->process->space, call->machine, address, size, &part));
    if (part.several)
        return fl_disk_sync(call, NULL, 0, -1);
    return part.inode ? fl_disk_sync(call, part.inode, part.start, part.end) : 0;
}

/* Every page counts as resident, because the truth varies with the host. */
static long on_mincore(struct fl_call *call) {
    if (call->arg[0] % FL_PAGE_SIZE != 0)
        return -EINVAL;
    for (uint64_t done = 0; done < call->arg[1]; done += FL_PAGE_SIZE) {
        char byte;
        if (fl_get(call, call->arg[0] + done, &byte, 1) != 0)
            return -ENOMEM;
        FL_TRY(fl_put(call, call->arg[2] + done / FL_PAGE_SIZE, "\1", 1));
    }
    return 0;
}

static const struct fl_syscall calls[] = {
    {SYS_mmap, on_mmap},
    {SYS_msync, on_msync},
    {SYS_mincore, on_mincore},
    {SYS_mlock, fl_syscall_succeed},
    {SYS_mlock2, fl_syscall_succeed},
    {SYS_munlock, fl_syscall_succeed},
    {SYS_mlockall, fl_syscall_succeed},
    {SYS_munlockall, fl_syscall_succeed},
};
const struct fl_family fl_family_memory = {calls, FL_COUNT(calls)};
