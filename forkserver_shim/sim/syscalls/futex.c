/* futex. Priority inheritance is not modelled. */
#include "sim/syscalls/table.h"

#include <linux/futex.h>

static struct fl_futex_key key(const struct fl_call *call, uint64_t address) {
    return fl_futex_key(call->process, address, call->arg[1] & FUTEX_PRIVATE_FLAG);
}

static long expect(const struct fl_call *call, uint32_t value) {
    uint32_t word;
    FL_TRY(fl_get(call, call->arg[0], &word, sizeof word));
    return word == value ? 0 : -EAGAIN;
}

static long start_waiting(struct fl_call *call, uint32_t bits, bool absolute) {
    if (call->arg[3]) {
        int64_t time = fl_get_time(call, call->arg[3]);
        FL_TRY(time);
        if (absolute)
            fl_set_deadline(call, call->arg[1] & FUTEX_CLOCK_REALTIME ? FL_CALENDAR : FL_MONOTONIC,
                            time);
        else
            fl_set_timeout(call, time);
    }
    FL_TRY(bits == 0 ? -EINVAL : expect(call, (uint32_t)call->arg[2]));
    fl_futex_enqueue(call->thread, key(call, call->arg[0]), bits);
    return 0;
}

static long await_wake(struct fl_call *call, uint32_t bits, bool absolute) {
    if (!call->resumed)
        FL_TRY(start_waiting(call, bits, absolute));
    if (!call->thread->futex.queued)
        return 0;
    long result = -ETIMEDOUT;
    if (fl_time_left(call) > 0)
        result = fl_block(call, call->timed ? FL_INTERRUPTIBLE : FL_RESTARTABLE);
    if (result != FL_BLOCKED)
        fl_futex_dequeue(call->thread);
    return result;
}

static int wake(const struct fl_call *call, uint64_t address, uint32_t bits, int most) {
    return fl_futex_wake(call->machine, key(call, address), bits, most);
}

static int requeue(const struct fl_call *call) {
    int woken = wake(call, call->arg[0], FUTEX_BITSET_MATCH_ANY, (int)call->arg[2]);
    return woken + fl_futex_requeue(call->machine, key(call, call->arg[0]), key(call, call->arg[4]),
                                    (int)call->arg[3]);
}

static int32_t signed_12_bits(uint32_t bits) {
    return (int32_t)((bits & 0xfff) ^ 0x800) - 0x800;
}

static long change_and_wake(const struct fl_call *call) {
    uint32_t code = (uint32_t)call->arg[5];
    uint32_t operation = code >> 28 & 7;
    uint32_t comparison = code >> 24 & 15;
    uint32_t operand = (uint32_t)signed_12_bits(code >> 12);
    int32_t limit = signed_12_bits(code);
    if (code >> 28 & FUTEX_OP_OPARG_SHIFT)
        operand = UINT32_C(1) << (operand & 31);
    uint32_t word;
    FL_TRY(fl_get(call, call->arg[4], &word, sizeof word));
    int32_t old = (int32_t)word;
    const uint32_t results[] = {operand, word + operand, word | operand, word & ~operand,
                                word ^ operand};
    const bool holds[] = {old == limit, old != limit,  (old < limit),
                          old <= limit, (old > limit), old >= limit};
    if (operation >= FL_COUNT(results) || comparison >= FL_COUNT(holds))
        return -ENOSYS;
    FL_TRY(fl_put(call, call->arg[4], &results[operation], sizeof word));
    int woken = wake(call, call->arg[0], FUTEX_BITSET_MATCH_ANY, FL_MAX((int)call->arg[2], 1));
    if (holds[comparison])
        woken += wake(call, call->arg[4], FUTEX_BITSET_MATCH_ANY, FL_MAX((int)call->arg[3], 1));
    return woken;
}

static long on_futex(struct fl_call *call) {
    int command = (int)call->arg[1] & FUTEX_CMD_MASK;
    int most = FL_MAX((int)call->arg[2], 1);
    if (call->arg[0] % sizeof(uint32_t) != 0)
        return -EINVAL;
    switch (command) {
    case FUTEX_WAIT:
        return await_wake(call, FUTEX_BITSET_MATCH_ANY, false);
    case FUTEX_WAIT_BITSET:
        return await_wake(call, (uint32_t)call->arg[5], true);
    case FUTEX_WAKE:
        return wake(call, call->arg[0], FUTEX_BITSET_MATCH_ANY, most);
    case FUTEX_WAKE_BITSET:
        return wake(call, call->arg[0], (uint32_t)call->arg[5], most);
    case FUTEX_REQUEUE:
        return requeue(call);
    case FUTEX_CMP_REQUEUE:
        FL_TRY(expect(call, (uint32_t)call->arg[5]));
        return requeue(call);
    case FUTEX_WAKE_OP:
        return change_and_wake(call);
    default:
        return fl_unmodelled(call->machine, ENOSYS, "futex operation %d", command);
    }
}

static long on_set_robust_list(struct fl_call *call) {
    call->thread->robust_list_address = call->arg[0];
    return 0;
}

static long on_set_tid_address(struct fl_call *call) {
    call->thread->clear_tid_address = call->arg[0];
    return call->thread->tid;
}

static const struct fl_syscall calls[] = {
    {SYS_futex, on_futex},
    {SYS_set_robust_list, on_set_robust_list},
    {SYS_set_tid_address, on_set_tid_address},
};
const struct fl_family fl_family_futex = {calls, FL_COUNT(calls)};
