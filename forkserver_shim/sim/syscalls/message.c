/* Sending and receiving on sockets, with addresses, flags and passed descriptors. */
#include "sim/io/transfer.h"
#include "sim/net/socket.h"
#include "sim/syscalls/table.h"

#include <string.h>

enum { RIGHTS_MAX = 253 };

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(RIGHTS_MAX * sizeof(int))];
};

static long prepare(struct fl_call *call, uint64_t flags, struct fl_socket **socket,
                    struct fl_transfer *transfer) {
    *transfer =
        (struct fl_transfer){.call = call, .offset = FL_CURRENT_OFFSET, .flags = (int)flags};
    FL_TRY(fl_call_socket(call, socket));
    int unknown = transfer->flags & (MSG_OOB | MSG_FASTOPEN | MSG_ZEROCOPY);
    if (unknown)
        return fl_unmodelled(call->machine, EOPNOTSUPP, "socket message flags %#x", unknown);
    return transfer->flags & MSG_ERRQUEUE ? -EAGAIN : 0;
}

static long send_to(struct fl_socket *socket, const struct fl_spans *spans,
                    struct fl_transfer transfer, uint64_t address_at, uint64_t address_length) {
    struct fl_address address;
    if (address_at && address_length > 0 && socket->type != SOCK_STREAM) {
        FL_TRY(fl_address_get(transfer.call, address_at, address_length, &address));
        transfer.address = &address;
    }
    return fl_transfer_write(&socket->file, spans, &transfer, false);
}

static long on_sendto(struct fl_call *call) {
    struct fl_socket *socket = NULL;
    struct fl_transfer transfer;
    struct fl_spans spans;
    FL_TRY(prepare(call, call->arg[3], &socket, &transfer));
    fl_spans_one(&spans, call->arg[1], call->arg[2]);
    return send_to(socket, &spans, transfer, call->arg[4], (uint32_t)call->arg[5]);
}

static long get_rights(struct fl_call *call, const struct fl_socket *socket,
                       const struct msghdr *message, struct fl_rights *rights) {
    union control control;
    if (message->msg_controllen < sizeof control.header || call->progress > 0)
        return 0;
    size_t size = FL_MIN(message->msg_controllen, sizeof control);
    FL_TRY(fl_get(call, (uintptr_t)message->msg_control, &control, size));
    const struct cmsghdr *header = &control.header;
    if (header->cmsg_len < CMSG_LEN(0) || header->cmsg_len > size)
        return -EINVAL;
    if (socket->domain != AF_UNIX || header->cmsg_level != SOL_SOCKET ||
        header->cmsg_type != SCM_RIGHTS ||
        CMSG_ALIGN(header->cmsg_len) + sizeof *header <= message->msg_controllen)
        return fl_unmodelled(call->machine, EINVAL, "control messages other than one SCM_RIGHTS");
    for (size_t at = CMSG_LEN(0); at + sizeof(int) <= header->cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, control.bytes + at, sizeof fd);
        struct fl_file *file = fl_descriptor_file(&call->process->descriptors, fd);
        if (!file)
            return -EBADF;
        FL_PUSH(&rights->files, fl_file_hold(file));
    }
    return 0;
}

static long get_message(const struct fl_call *call, uint64_t address, struct msghdr *message,
                        struct fl_spans *spans) {
    FL_TRY(fl_get(call, address, message, sizeof *message));
    return fl_spans_get(spans, call, (uintptr_t)message->msg_iov, message->msg_iovlen);
}

static long send_message(struct fl_call *call, uint64_t address, uint64_t flags) {
    struct fl_socket *socket = NULL;
    struct fl_transfer transfer;
    struct msghdr message;
    struct fl_spans spans;
    FL_TRY(prepare(call, flags, &socket, &transfer));
    FL_TRY(get_message(call, address, &message, &spans));
    struct fl_rights rights = {0};
    transfer.rights = &rights;
    long result = get_rights(call, socket, &message, &rights);
    if (result == 0)
        result =
            send_to(socket, &spans, transfer, (uintptr_t)message.msg_name, message.msg_namelen);
    fl_rights_free(&rights);
    return result;
}

/* Like a read, and then stores the sender's address. */
static long receive_from(struct fl_socket *socket, const struct fl_spans *spans,
                         struct fl_transfer *transfer, uint64_t address_at, uint64_t length_at) {
    struct fl_address from = {0};
    transfer->address = &from;
    long count = fl_transfer_read(&socket->file, spans, transfer);
    transfer->address = NULL;
    FL_TRY(count);
    int domain = from.family == AF_UNSPEC ? AF_UNSPEC : socket->domain;
    FL_TRY(fl_address_put(transfer->call, &from, domain, address_at, length_at));
    bool whole_size = (transfer->flags & MSG_TRUNC) && socket->type != SOCK_STREAM;
    return whole_size ? (long)transfer->message_size : count;
}

static long on_recvfrom(struct fl_call *call) {
    struct fl_socket *socket = NULL;
    struct fl_transfer transfer;
    struct fl_spans spans;
    FL_TRY(prepare(call, call->arg[3], &socket, &transfer));
    fl_spans_one(&spans, call->arg[1], call->arg[2]);
    return receive_from(socket, &spans, &transfer, call->arg[4], call->arg[5]);
}

/* Gives the program the files that fit, and updates the message's control length and flags. */
static long put_rights(const struct fl_transfer *transfer, struct msghdr *message) {
    union control control = {0};
    size_t length = CMSG_LEN(0);
    FL_EACH (file, &transfer->rights->files) {
        int fd = -1;
        if (length + sizeof fd <= FL_MIN(message->msg_controllen, sizeof control))
            fd = (int)fl_descriptor_add(transfer->call->process, fl_file_hold(*file),
                                        transfer->flags & MSG_CMSG_CLOEXEC);
        if (fd < 0) {
            message->msg_flags |= MSG_CTRUNC;
            break;
        }
        memcpy(control.bytes + length, &fd, sizeof fd);
        length += sizeof fd;
    }
    control.header.cmsg_len = length;
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    message->msg_controllen =
        length == CMSG_LEN(0) ? 0 : FL_MIN(CMSG_ALIGN(length), message->msg_controllen);
    return fl_put(transfer->call, (uintptr_t)message->msg_control, &control,
                  message->msg_controllen);
}

static long receive_message(struct fl_call *call, uint64_t address, uint64_t flags) {
    struct fl_socket *socket = NULL;
    struct fl_transfer transfer;
    struct msghdr message;
    struct fl_spans spans;
    FL_TRY(prepare(call, flags, &socket, &transfer));
    FL_TRY(get_message(call, address, &message, &spans));
    struct fl_rights rights = {0};
    transfer.rights = &rights;
    long count = receive_from(socket, &spans, &transfer, (uintptr_t)message.msg_name,
                              address + offsetof(struct msghdr, msg_namelen));
    message.msg_flags = transfer.message_size > spans.size ? MSG_TRUNC : 0;
    long result = count < 0 ? count : put_rights(&transfer, &message);
    fl_rights_free(&rights);
    FL_TRY(result);
    const size_t tail = offsetof(struct msghdr, msg_controllen);
    FL_TRY(fl_put(call, address + tail, (char *)&message + tail, sizeof message - tail));
    return count;
}

static long on_sendmsg(struct fl_call *call) {
    return send_message(call, call->arg[1], call->arg[2]);
}

static long on_recvmsg(struct fl_call *call) {
    return receive_message(call, call->arg[1], call->arg[2]);
}

/* The call's `stage` counts the messages done. */
static long on_many_messages(struct fl_call *call) {
    bool sending = call->number == SYS_sendmmsg;
    if (!sending && call->arg[4])
        return fl_unmodelled(call->machine, EINVAL, "recvmmsg with a timeout");
    for (; (unsigned)call->stage < FL_MIN((unsigned)call->arg[2], IOV_MAX); call->stage++) {
        uint64_t address = call->arg[1] + call->stage * sizeof(struct mmsghdr);
        uint64_t flags = call->arg[3] & ~(uint64_t)MSG_WAITFORONE;
        if (call->stage > 0 && (call->arg[3] & MSG_WAITFORONE))
            flags |= MSG_DONTWAIT;
        long count = (sending ? send_message : receive_message)(call, address, flags);
        if (count < 0)
            return count == FL_BLOCKED || call->stage == 0 ? count : call->stage;
        call->progress = 0;
        FL_TRY(fl_put(call, address + offsetof(struct mmsghdr, msg_len), &(unsigned){count},
                      sizeof(unsigned)));
    }
    return call->stage;
}

static const struct fl_syscall calls[] = {
    {SYS_sendto, on_sendto},   {SYS_recvfrom, on_recvfrom},      {SYS_sendmsg, on_sendmsg},
    {SYS_recvmsg, on_recvmsg}, {SYS_sendmmsg, on_many_messages}, {SYS_recvmmsg, on_many_messages},
};
const struct fl_family fl_family_message = {calls, FL_COUNT(calls)};
