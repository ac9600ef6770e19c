/* Prints what its argument names: something that differs between runs on Linux. */
#include "test/sim/support/program.h"

#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <x86intrin.h>

static void dump(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const unsigned char *)bytes)[i]);
    printf("\n");
}

static void random_bytes(void) {
    char bytes[16];
    MUST(getrandom(bytes, sizeof bytes, 0));
    dump(bytes, sizeof bytes);
}

static void start_up_bytes(void) {
    dump((void *)getauxval(AT_RANDOM), 16);
}

static void *print_letter(void *letter) {
    for (int i = 0; i < 20; i++)
        put(1, letter);
    return NULL;
}

static void thread_order(void) {
    pthread_t one = start_thread(print_letter, "a");
    pthread_t two = start_thread(print_letter, "b");
    print_letter("c");
    join_thread(one);
    join_thread(two);
}

static void counters(void) {
    unsigned cpu = 0;
    printf("%llu %d\n", __rdtsc(), sched_getcpu());
    printf("%llu", __rdtscp(&cpu));
    printf(" %u\n", cpu);
    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_BOOTTIME; clock++)
        printf("%ld\n", now_ns(clock));
}

static void addresses(void) {
    void *mapped = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("%p %p %p %p %p %lx\n", (void *)&mapped, mapped, sbrk(0), (void *)dump, (void *)printf,
           getauxval(AT_SYSINFO_EHDR));
}

static void usage(void) {
    static struct rusage used;
    static struct tms ticks;
    static struct sysinfo info;
    MUST(getrusage(RUSAGE_SELF, &used));
    MUST(sysinfo(&info));
    printf("%ld\n", times(&ticks));
    dump(&used, sizeof used);
    dump(&ticks, sizeof ticks);
    dump(&info, sizeof info);
}

static void ports(void) {
    struct ends ends = tcp_pair();
    printf("%d %d\n", port_of(local_address(ends.reader)), port_of(local_address(ends.writer)));
}

/* What a program with an uninitialised variable would read. */
static void stack(void) {
    handle(SIGUSR1, count_signal, 0);
    raise(SIGUSR1);
    uint64_t sum = 0;
    const uint64_t *frame = __builtin_frame_address(0);
    for (int i = -4096; i < 64; i++)
        sum = sum * 31 + frame[i];
    printf("%lx\n", sum);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*print)(void);
    } topics[] = {
        {"getrandom", random_bytes},
        {"at_random", start_up_bytes},
        {"thread_order", thread_order},
        {"counters", counters},
        {"addresses", addresses},
        {"usage", usage},
        {"ports", ports},
        {"stack", stack},
    };
    for (size_t i = 0; argc == 2 && i < COUNT(topics); i++) {
        if (strcmp(argv[1], topics[i].name) == 0) {
            topics[i].print();
            return 0;
        }
    }
    return 2;
}
