/* Feeds a timeline with traffic, lines and syncs like libraft's, and fails if an event of a long
 * run costs much more than one of a short run. */
#include "timeline/timeline.h"

#include "base/rng.h"
#include "feedback/feedback.h"
#include "target/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { NODES = 3, LINE_KINDS = 150, EVENTS_IN_ROUND = 5, REPEATS = 3, GROWTH_MAX = 3 };

struct cost {
    double recording_ns, feedback_ns; /* For each event. */
};

static double cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void transmit(struct fl_timeline *timeline, int64_t now, struct fl_sim_traffic *link) {
    static const uint64_t handshake[] = {1, 1, 0}, result[] = {2, 24, 7, 0, 1234};
    link->bytes = link->offset == 0 ? (const void *)handshake : result;
    link->size = link->offset == 0 ? sizeof handshake : sizeof result;
    fl_timeline_sent(timeline, now, link);
    fl_timeline_received(timeline, now, link);
    link->offset += link->size;
}

static void record(struct fl_timeline *timeline, uint16_t port, int events) {
    struct fl_sim_traffic links[NODES];
    for (int i = 0; i < NODES; i++)
        links[i] =
            (struct fl_sim_traffic){.flow = i, .from = i, .to = (i + 1) % NODES, .to_port = port};
    struct fl_rng rng = fl_rng_from_seed(1);
    char line[] = "LIBRAFT   1704067200000000000 src/replication.c:123 step xx at index 42\n";
    for (int round = 0; round < events / EVENTS_IN_ROUND; round++) {
        int node = (int)fl_rng_below(&rng, NODES);
        int64_t now = round * 5 * FL_MS;
        transmit(timeline, now, &links[node]);
        for (int i = 0; i < 2; i++) {
            uint64_t kind = fl_rng_below(&rng, LINE_KINDS);
            line[57] = (char)('g' + kind % 20);
            line[58] = (char)('g' + kind / 20);
            fl_timeline_output(timeline, now, node, 2, line, sizeof line - 1);
        }
        struct fl_sim_disk_operation sync = {node, FL_DISK_SYNC, "/data/open-12", NULL, 0, 0};
        fl_timeline_disk(timeline, now, &sync);
    }
}

static struct cost measure(const struct fl_target *target, struct fl_guides guides, int events) {
    struct fl_timeline *timeline = fl_timeline_create(target, (struct fl_timeline_listener){0});
    struct fl_coverage coverage = {0};
    struct fl_error err = {0};
    double start = cpu_ns();
    record(timeline, fl_node_port(target->nodes.items, "raft"), events);
    double recorded = cpu_ns();
    const struct fl_feedback_input input = {.guides = &guides, .timeline = timeline};
    struct fl_feedback_progress progress = {0};
    fl_feedback_collect(&input, &progress, &coverage, &err);
    struct cost cost = {(recorded - start) / events, (cpu_ns() - recorded) / events};
    fl_feedback_progress_free(&progress);
    fl_coverage_free(&coverage);
    fl_timeline_destroy(timeline);
    return cost;
}

int main(int argc, char **argv) {
    struct fl_error err = {.message = "usage: bench-timeline targets/libraft"};
    struct fl_guides guides;
    struct fl_target *target = argc == 2 ? fl_target_load(argv[1], NULL, 0, &err) : NULL;
    if (!target || fl_guides_parse(FL_GUIDES_DEFAULT, &guides, &err) != 0) {
        fprintf(stderr, "error: %s\n", err.message);
        return 2;
    }
    double shortest = 0, total = 0;
    printf("%9s %14s %14s  (CPU time for each event, best of %d)\n", "events", "recording",
           "feedback", REPEATS);
    for (int events = 10000; events <= 1000000; events *= 10) {
        struct cost best = measure(target, guides, events);
        for (int i = 1; i < REPEATS; i++) {
            struct cost cost = measure(target, guides, events);
            best.recording_ns = FL_MIN(best.recording_ns, cost.recording_ns);
            best.feedback_ns = FL_MIN(best.feedback_ns, cost.feedback_ns);
        }
        printf("%9d %11.0f ns %11.0f ns\n", events, best.recording_ns, best.feedback_ns);
        total = best.recording_ns + best.feedback_ns;
        shortest = shortest > 0 ? shortest : total;
    }
    printf("An event of the longest run costs %.2f times one of the shortest (limit %d).\n",
           total / shortest, GROWTH_MAX);
    fl_target_free(target);
    return total / shortest > GROWTH_MAX;
}
