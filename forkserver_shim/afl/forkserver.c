#include "afl/forkserver.h"

#include "afl/bitmap.h"

#include <errno.h>
#include <unistd.h>

enum { REQUESTS_FD = 198, ANSWERS_FD = 199 };
static const uint32_t hello_with_map_size = 0xc0000001;

static bool send_word(uint32_t word) {
    return TEMP_FAILURE_RETRY(write(ANSWERS_FD, &word, sizeof word)) == sizeof word;
}

bool fl_forkserver_greet(void) {
    return send_word(hello_with_map_size | (FL_BITMAP_CELLS - 1) << 1);
}

bool fl_forkserver_await(void) {
    uint32_t word;
    return TEMP_FAILURE_RETRY(read(REQUESTS_FD, &word, sizeof word)) == sizeof word;
}

void fl_forkserver_answer(int32_t word) {
    send_word((uint32_t)word); /* If the tool has gone, the next wait says so. */
}

void fl_forkserver_leave(void) {
    close(REQUESTS_FD);
    close(ANSWERS_FD);
}
