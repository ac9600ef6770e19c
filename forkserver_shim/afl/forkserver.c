#include "afl/forkserver.h"

#include "afl/bitmap.h"

#include <errno.h>
#include <unistd.h>

enum { REQUESTS_FD = 198, ANSWERS_FD = 199 };
enum { VERSION_1 = 0x41464c01, OPTION_MAP_SIZE = 1 };
static const uint32_t hello_with_map_size = 0xc0000001;

static bool send_words(const uint32_t *words, size_t count) {
    size_t size = count * sizeof *words;
    return TEMP_FAILURE_RETRY(write(ANSWERS_FD, words, size)) == (ssize_t)size;
}

bool fl_forkserver_greet(bool versioned) {
    uint32_t hello = versioned ? VERSION_1 : hello_with_map_size | (FL_BITMAP_CELLS - 1) << 1;
    if (!send_words(&hello, 1))
        return false;
    const uint32_t options[] = {OPTION_MAP_SIZE, FL_BITMAP_CELLS, VERSION_1};
    if (versioned && fl_forkserver_await())
        send_words(options, FL_COUNT(options));
    return true;
}

bool fl_forkserver_await(void) {
    uint32_t word;
    return TEMP_FAILURE_RETRY(read(REQUESTS_FD, &word, sizeof word)) == sizeof word;
}

/* If the tool has gone, the next wait says so. */
void fl_forkserver_answer(int32_t word) {
    send_words(&(uint32_t){(uint32_t)word}, 1);
}

void fl_forkserver_answer_untimed(int status) {
    send_words((const uint32_t[]){FL_FORKSERVER_NOBODY, (uint32_t)status}, 2);
}

void fl_forkserver_leave(void) {
    close(REQUESTS_FD);
    close(ANSWERS_FD);
}
