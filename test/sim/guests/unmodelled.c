/* Makes calls that the simulation does not model, each twice. */
#include "test/sim/support/program.h"

int main(void) {
    for (int i = 0; i < 2; i++) {
        FAILS(syscall(SYS_ptrace, -1, 0, 0, 0), ENOSYS);
        FAILS(syscall(999), ENOSYS);
        FAILS(ioctl(open_pipe(0).reader, 0x7777), ENOTTY);
    }
    return done();
}
