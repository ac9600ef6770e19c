/* Where the host allows no seccomp listener, syscalls stop under ptrace instead. */
#include "test/sim/lab.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

TestSuite(transport, LAB_SETTINGS);

static uint64_t hash_of_varied_work(void) {
    LAB_OPEN();
    int job = lab_shell(0, "varying thread_order && signal_mask && echo_static && date +%N | cat");
    const char *output = lab_finish(job);
    cr_assert_eq(lab.jobs[job].exit.code, 0, "%s", output);
    return lab.hash;
}

Test(transport, a_run_is_the_same_with_and_without_notifications) {
    uint64_t with = hash_of_varied_work();
    scmp_filter_ctx as_in_a_container = seccomp_init(SCMP_ACT_ALLOW);
    cr_assert_eq(seccomp_rule_add(as_in_a_container, SCMP_ACT_ERRNO(EPERM), SYS_pidfd_getfd, 0), 0);
    cr_assert_eq(seccomp_load(as_in_a_container), 0);
    seccomp_release(as_in_a_container);
    cr_assert(syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno == EPERM);
    cr_expect_eq(hash_of_varied_work(), with);
}
