/* `journal METHOD OMITTED` stores numbered records, and prints a line once it takes each to be
 * durable. OMITTED is the sync to leave out: nothing, data or folder.
 * `journal` alone prints how many records it finds intact. */
#include "test/sim/support/program.h"

#include <linux/aio_abi.h>

enum { RECORD = 5000, RECORDS_MAX = 200 };

static bool sync_data, sync_folder;
static int journal;
static unsigned char record[RECORD];

static void compose(int number) {
    for (int i = 0; i < RECORD; i++)
        record[i] = stream_byte(number * RECORD + i);
    memcpy(record, &number, sizeof number);
}

static void make_name_durable(void) {
    int folder = MUST(open(".", O_RDONLY));
    if (sync_folder)
        MUST(fsync(folder));
    close(folder);
}

static void open_journal(int flags, off_t size) {
    journal = MUST(open("journal", O_RDWR | O_CREAT | flags, 0644));
    if (size)
        MUST(fallocate(journal, 0, 0, size));
    MUST(fsync(journal));
    make_name_durable();
}

static void write_record(int fd, int (*sync)(int)) {
    REQUIRE(write(fd, record, RECORD) == RECORD);
    if (sync && sync_data)
        MUST(sync(fd));
}

static void append(int number) {
    if (number == 0)
        open_journal(O_APPEND, 0);
    write_record(journal, fsync);
}

static void preallocate(int number) {
    if (number == 0)
        open_journal(0, RECORDS_MAX * RECORD);
    write_record(journal, fdatasync);
}

static void dsync(int number) {
    if (number == 0)
        open_journal(sync_data ? O_DSYNC : 0, 0);
    write_record(journal, NULL);
}

static void aio(int number) {
    static aio_context_t context;
    if (number == 0) {
        open_journal(0, RECORDS_MAX * RECORD);
        MUST(syscall(SYS_io_setup, 1, &context));
    }
    struct iocb request = {.aio_lio_opcode = IOCB_CMD_PWRITE,
                           .aio_rw_flags = sync_data ? RWF_DSYNC : 0,
                           .aio_fildes = journal,
                           .aio_buf = (uintptr_t)record,
                           .aio_nbytes = RECORD,
                           .aio_offset = number * RECORD};
    struct io_event event;
    REQUIRE(syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}) == 1);
    REQUIRE(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1 && event.res == RECORD);
}

static void map(int number) {
    static char *memory;
    if (number == 0) {
        open_journal(0, RECORDS_MAX * RECORD);
        memory = MUST(mmap(NULL, RECORDS_MAX * RECORD, READ_WRITE, MAP_SHARED, journal, 0));
    }
    REQUIRE(memory);
    size_t start = number * RECORD;
    memcpy(memory + start, record, RECORD);
    MUST(msync(memory + start - start % PAGE, RECORD + start % PAGE,
               sync_data ? MS_SYNC : MS_ASYNC));
}

/* Grows the file and its mapping, which moves, for each record. */
static void remap(int number) {
    static char *memory;
    size_t start = number * RECORD;
    if (number == 0) {
        /* The journal's mapping moves to where another file's once was. */
        int other = create_file("other", "");
        void *vacant = MUST(mmap(NULL, RECORDS_MAX * RECORD, READ_WRITE, MAP_SHARED, other, 0));
        open_journal(0, 0);
        memory = MUST(mmap(NULL, 1, READ_WRITE, MAP_SHARED, journal, 0));
        MUST(munmap(vacant, RECORDS_MAX * RECORD));
        memory = MUST(mremap(memory, 1, 1, MREMAP_MAYMOVE | MREMAP_FIXED, vacant));
    }
    MUST(ftruncate(journal, start + RECORD));
    memory = MUST(mremap(memory, start ? start : 1, start + RECORD, MREMAP_MAYMOVE));
    memcpy(memory + start, record, RECORD);
    MUST(msync(memory, start + RECORD, sync_data ? MS_SYNC : MS_ASYNC));
}

static void write_file(const char *name) {
    int fd = create_file(name, "");
    write_record(fd, fsync);
    close(fd);
}

static void replace(int number) {
    (void)number;
    write_file("next");
    MUST(rename("next", "latest"));
    make_name_durable();
}

static const char *file_name(int number) {
    static char name[16];
    snprintf(name, sizeof name, "%d", number);
    return name;
}

static void add_file(int number) {
    write_file(file_name(number));
    make_name_durable();
}

static bool holds(const char *name, off_t offset, int number) {
    unsigned char found[RECORD];
    int fd = open(name, O_RDONLY);
    ssize_t size = pread(fd, found, RECORD, offset);
    close(fd);
    compose(number);
    return size == RECORD && memcmp(found, record, RECORD) == 0;
}

static int count_intact(void) {
    int count = 0;
    if (read(open("latest", O_RDONLY), &count, sizeof count) == sizeof count)
        return holds("latest", 0, count) ? count + 1 : 0;
    while (holds("journal", count * RECORD, count) || holds(file_name(count), 0, count))
        count++;
    return count;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*store)(int number);
    } methods[] = {{"append", append},  {"preallocate", preallocate},
                   {"dsync", dsync},    {"aio", aio},
                   {"map", map},        {"remap", remap},
                   {"rename", replace}, {"files", add_file}};
    if (argc == 1)
        return dprintf(1, "intact %d\n", count_intact()) < 0;

    REQUIRE(argc == 3);
    size_t chosen = 0;
    while (strcmp(methods[chosen].name, argv[1]) != 0)
        REQUIRE(++chosen < COUNT(methods));
    sync_data = strcmp(argv[2], "data") != 0;
    sync_folder = strcmp(argv[2], "folder") != 0;
    for (int number = 0; number < RECORDS_MAX; number++) {
        compose(number);
        methods[chosen].store(number);
        put(1, "stored\n");
        pause_ms(1);
    }
    sleep_for_ever();
}
