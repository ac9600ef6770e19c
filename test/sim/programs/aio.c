/* Linux AIO writes, reads and syncs, and announces each completion on an eventfd. */
#include "test/sim/support/program.h"

#include <linux/aio_abi.h>
#include <sys/eventfd.h>

static aio_context_t context;
static int completions;

static long submit(struct iocb *request) {
    request->aio_flags = IOCB_FLAG_RESFD;
    request->aio_resfd = completions;
    return syscall(SYS_io_submit, context, 1, &request);
}

static long perform(int operation, int fd, const void *buffer, size_t size, off_t offset) {
    struct iocb request = {.aio_data = 77,
                           .aio_lio_opcode = operation,
                           .aio_fildes = fd,
                           .aio_buf = (uintptr_t)buffer,
                           .aio_nbytes = size,
                           .aio_offset = offset};
    if (submit(&request) != 1)
        return -1;
    eventfd_t count = 0;
    struct io_event events[2];
    REQUIRE(eventfd_read(completions, &count) == 0 && count == 1);
    REQUIRE(syscall(SYS_io_getevents, context, 1, 2, events, NULL) == 1);
    REQUIRE(events[0].data == 77 && events[0].obj == (uintptr_t)&request);
    return events[0].res;
}

int main(void) {
    char text[16] = "";
    int fd = MUST(open("file", O_CREAT | O_RDWR | O_DSYNC, 0644));
    completions = MUST(eventfd(0, 0));
    needs(syscall(SYS_io_setup, 4, &context) == 0, "Linux AIO");
    FAILS(syscall(SYS_io_setup, 4, &context), EINVAL);
    EQUALS(perform(IOCB_CMD_PWRITE, fd, "abc", 3, 0), 3);
    EQUALS(perform(IOCB_CMD_PWRITEV, fd, ((struct iovec[]){{"de", 2}, {"f", 1}}), 2, 3), 3);
    EQUALS(perform(IOCB_CMD_FDSYNC, fd, NULL, 0, 0), 0);
    EQUALS(perform(IOCB_CMD_PREAD, fd, text, sizeof text, 1), 5);
    SAME_TEXT(text, "bcdef");
    EQUALS(lseek(fd, 0, SEEK_CUR), 0);
    FAILS(perform(IOCB_CMD_PWRITE, 99, "abc", 3, 0), EBADF);
    FAILS(perform(IOCB_CMD_PWRITE, open("file", O_RDONLY), "abc", 3, 0), EBADF);
    struct io_event event;
    EQUALS(syscall(SYS_io_getevents, context, 1, 1, &event, &(struct timespec){0, MS}), 0);

    struct iocb last = {.aio_lio_opcode = IOCB_CMD_PWRITE,
                        .aio_fildes = fd,
                        .aio_buf = (uintptr_t) "A",
                        .aio_nbytes = 1};
    EQUALS(submit(&last), 1);
    EQUALS(syscall(SYS_io_destroy, context), 0);
    SAME_TEXT(contents("file"), "Abcdef");
    FAILS(syscall(SYS_io_destroy, context), EINVAL);
    return done();
}
