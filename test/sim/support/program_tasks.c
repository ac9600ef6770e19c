#include "test/sim/support/program.h"

volatile sig_atomic_t caught[NSIG];

int64_t now_ns(clockid_t clock) {
    struct timespec time;
    MUST(clock_gettime(clock, &time));
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

struct timespec timespec_of(int64_t ns) {
    return (struct timespec){ns / (1000 * MS), ns % (1000 * MS)};
}

void pause_ms(int64_t ms) {
    struct timespec left = timespec_of(ms * MS);
    while (nanosleep(&left, &left) != 0)
        REQUIRE(errno == EINTR);
}

void tick_every_ms(int ms) {
    struct timeval interval = {0, ms * 1000};
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL));
}

pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

void *join_thread(pthread_t thread) {
    void *result = NULL;
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

int outcome(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) == -1)
        REQUIRE(errno == EINTR);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

void sleep_for_ever(void) {
    for (;;)
        pause();
}

void count_signal(int signal) {
    caught[signal]++;
}

void handle(int signal, void (*handler)(int), int flags) {
    MUST(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL));
}

void handle_with_info(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO};
    MUST(sigaction(signal, &action, NULL));
}

sigset_t set_of(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

void set_blocked(int signal, bool blocked) {
    sigset_t set = set_of(signal);
    MUST(sigprocmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL));
}

bool is_blocked(int signal) {
    sigset_t set;
    MUST(sigprocmask(SIG_BLOCK, NULL, &set));
    return sigismember(&set, signal);
}

bool is_pending(int signal) {
    sigset_t set;
    MUST(sigpending(&set));
    return sigismember(&set, signal);
}
