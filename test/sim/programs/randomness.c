/* Every source of randomness fills its buffer, and never twice alike, even after a fork. */
#include "test/sim/support/program.h"

#include <sys/auxv.h>
#include <sys/random.h>
#include <x86intrin.h>

static uint64_t *values;

static void draw_in_child(void) {
    REQUIRE(getrandom(&values[0], 8, 0) == 8);
}

int main(void) {
    enum { VALUES = 8 };
    values = MUST(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    EQUALS(getentropy(&values[1], 8), 0);
    EQUALS(outcome(start_child(draw_in_child)), 0);
    EQUALS(getrandom(&values[2], 8, GRND_NONBLOCK), 8);
    EQUALS(read(open("/dev/urandom", O_RDONLY), &values[3], 8), 8);
    EQUALS(read(open("/dev/random", O_RDONLY), &values[4], 8), 8);
    memcpy(&values[5], (void *)getauxval(AT_RANDOM), 16);
    for (int i = 0; i < VALUES; i++)
        for (int j = 0; j < i; j++)
            REQUIRE(values[i] != values[j]);
    EQUALS(getrandom(values, 0, 0), 0);
    FAILS(getrandom(values, 8, 0x100), EINVAL);
    EQUALS(strlen(contents("/proc/sys/kernel/random/uuid")), 37);

    unsigned cpu = 0;
    uint64_t before = __rdtsc();
    pause_ms(1);
    CHECK(__rdtscp(&cpu) > before);
    return done();
}
