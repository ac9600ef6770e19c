/* Works out which writes each read and swap can have found: those of its value that began in time
 * and were not surely replaced. With none, the history is wrong in a way that has a name. With one,
 * that write had taken effect when the observer ended, which in turn rules out more. */
#include "oracle/history/register.h"

#include <stdlib.h>

/* Each round may show that more operations of unknown outcome happened. The search does the rest.
 */
enum { ROUNDS_MAX = 6 };

/* Proof that what took effect before `start` was gone by the time `access` ended, unless it left
 * the value `spares`. `start` belongs to `access` or to its holder. */
struct barrier {
    uint32_t start, access, spares;
};

/* The latest barrier so far, and the latest of those that spare another value than that one. */
struct barriers {
    struct barrier latest, other;
};

struct value {
    uint32_t last, second; /* Of its writers that have begun, the two that may end last. */
    uint32_t shared_from;  /* Writers that end after this may be one of several sources. */
    bool wanted;
};

struct finder {
    struct fl_register *reg;
    struct fl_access *accesses;
    size_t count;
    uint32_t *by_end;
    size_t certain;
    struct barriers *barriers; /* Parallel to `by_end`: those of all accesses up to there. */
    struct value *values;      /* By value, and then by token for the appends that have no place. */
    uint32_t *cutoffs;         /* By access: its source cannot have ended before this. */
    bool *shared; /* By access: something that has several possible sources has this one. */
    bool sound, learned;
};

static void add_barrier(struct barriers *barriers, struct barrier barrier) {
    if (barrier.start > barriers->latest.start) {
        if (barrier.spares != barriers->latest.spares)
            barriers->other = barriers->latest;
        barriers->latest = barrier;
    } else if (barrier.start > barriers->other.start && barrier.spares != barriers->latest.spares) {
        barriers->other = barrier;
    }
}

/* Writes make for plainer explanations than reads, so the first rounds leave reads out. */
static void list_barriers(struct finder *finder, bool with_reads) {
    struct barriers barriers = {{0, FL_NONE, FL_UNSEEN}, {0, FL_NONE, FL_UNSEEN}};
    for (size_t i = 0; i < finder->certain; i++) {
        uint32_t index = finder->by_end[i];
        const struct fl_access *access = &finder->accesses[index];
        if (access->kind != FL_ACCESS_READ)
            add_barrier(&barriers, (struct barrier){access->start, index, FL_UNSEEN});
        else if (with_reads)
            add_barrier(&barriers, (struct barrier){access->start, index, access->expects});
        if (with_reads && access->holder != FL_NONE)
            add_barrier(&barriers, (struct barrier){finder->accesses[access->holder].start, index,
                                                    access->leaves});
        finder->barriers[i] = barriers;
    }
}

static struct barrier barrier_before(const struct finder *finder, const struct fl_access *access) {
    size_t low = 0, high = finder->certain; /* The initial write ends before all else starts. */
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (finder->accesses[finder->by_end[middle]].end < access->start)
            low = middle;
        else
            high = middle;
    }
    const struct barriers *barriers = &finder->barriers[low];
    return barriers->latest.spares == access->expects ? barriers->other : barriers->latest;
}

static uint32_t last_token(const struct fl_register *reg, uint32_t value) {
    return reg->growth ? reg->growth[value].token : 0;
}

static void report_no_writer(struct finder *finder, const struct fl_access *observer) {
    struct fl_register *reg = finder->reg;
    const struct fl_access *later = NULL, *failed = NULL;
    for (size_t i = 0; i < finder->count && !later; i++) {
        const struct fl_access *access = &finder->accesses[i];
        uint32_t wanted = access->kind == FL_ACCESS_APPEND ? last_token(reg, observer->expects)
                                                           : observer->expects;
        if (access->leaves != wanted || access->kind == FL_ACCESS_READ ||
            access->kind == FL_ACCESS_DROPPED)
            continue;
        if (access->failed && access->start < observer->end)
            failed = access;
        else if (!access->failed)
            later = access;
    }
    const char *found = fl_register_name_observer(reg, observer);
    if (failed)
        fl_judge_report(reg->judge, FL_FAILED_WRITE_VISIBLE, FL_CULPRITS(observer->op, failed->op),
                        "%s, but %s failed %s", found, fl_register_name_change(reg, failed),
                        fl_name_end(reg->judge, failed->op));
    else if (later)
        fl_judge_report(reg->judge, FL_FUTURE_READ,
                        FL_CULPRITS(observer->op, later->op, observer->witness),
                        "%s, but %s began only %s", found, fl_register_name_change(reg, later),
                        fl_name_start(reg->judge, later->op));
    else
        fl_judge_report(reg->judge, FL_NEVER_WRITTEN, FL_CULPRITS(observer->op, observer->witness),
                        "%s, which nobody wrote", found);
}

/* An old value may be only this reader's view. If the final state or a change rests on it, then
 * the newer write is gone for good. */
static void report_replaced(struct finder *finder, const struct fl_access *observer,
                            const struct fl_access *writer, struct barrier barrier) {
    struct fl_register *reg = finder->reg;
    struct fl_judge *judge = reg->judge;
    const struct fl_access *newer = &finder->accesses[barrier.access];
    bool by_write = barrier.spares == FL_UNSEEN;
    bool lasts = observer->kind == FL_ACCESS_SWAP || judge->ops[observer->op].final;
    enum fl_anomaly anomaly = by_write && lasts ? FL_LOST_WRITE : FL_STALE_READ;
    finder->sound = false;
    if (!fl_judge_wants(judge, anomaly))
        return;
    const char *proof;
    if (newer->kind == FL_ACCESS_READ)
        proof = fl_name(judge, "the earlier %s", fl_register_name_observer(reg, newer));
    else
        proof = fl_name(judge, "%s was %s %s", fl_register_name_change(reg, newer),
                        newer->witness == newer->op ? "acknowledged" : "seen",
                        fl_name_end(judge, newer->witness));
    uint32_t holder =
        by_write || newer->holder == FL_NONE ? FL_NONE : finder->accesses[newer->holder].op;
    fl_judge_report(
        judge, anomaly,
        FL_CULPRITS(observer->op, newer->op, newer->witness, holder, writer->op, writer->witness),
        "%s, but %s", fl_register_name_observer(reg, observer), proof);
}

static void add_writer(const struct fl_access *accesses, struct value *value, uint32_t index) {

    if (value->last == FL_NONE || accesses[index].end > accesses[value->last].end) {
        value->second = value->last;
        value->last = index;
    } else if (value->second == FL_NONE || accesses[index].end > accesses[value->second].end) {
        value->second = index;
    }
}

static struct value *token_writers(const struct finder *finder, uint32_t token) {
    return &finder->values[finder->reg->values.nodes.count + token];
}

static void offer_writer(struct finder *finder, uint32_t index) {
    const struct fl_access *access = &finder->accesses[index];
    if (access->kind == FL_ACCESS_APPEND)
        add_writer(finder->accesses, token_writers(finder, access->leaves), index);
    else if (fl_access_produces(access) && access->leaves != FL_UNSEEN)
        add_writer(finder->accesses, &finder->values[access->leaves], index);
}

static void find_source(struct finder *finder, uint32_t index, bool *told_no_writer) {
    struct fl_access *accesses = finder->accesses, *observer = &accesses[index];
    struct barrier barrier = barrier_before(finder, observer);
    finder->cutoffs[index] = barrier.start;
    struct value writers = finder->values[observer->expects];
    uint32_t token = last_token(finder->reg, observer->expects);
    if (token == FL_NONE)
        return;
    if (token != 0 && token_writers(finder, token)->last != FL_NONE)
        add_writer(accesses, &writers, token_writers(finder, token)->last);
    if (writers.last == FL_NONE) {
        if (!*told_no_writer) /* It takes a pass over all accesses. */
            report_no_writer(finder, observer);
        *told_no_writer = true;
        finder->sound = false;
    } else if (accesses[writers.last].end < barrier.start) {
        report_replaced(finder, observer, &accesses[writers.last], barrier);
    } else if (accesses[writers.last].kind != FL_ACCESS_APPEND &&
               (writers.second == FL_NONE || accesses[writers.second].end < barrier.start)) {
        finder->learned |= observer->source == FL_NONE;
        observer->source = writers.last;
    }
}

static void report_two_consumers(struct finder *finder, const struct fl_access *observer,
                                 const struct fl_access *source) {
    struct fl_register *reg = finder->reg;
    const struct fl_access *other = &finder->accesses[source->consumer];
    finder->sound = false;
    if (fl_judge_wants(reg->judge, FL_LOST_WRITE))
        fl_judge_report(
            reg->judge, FL_LOST_WRITE,
            FL_CULPRITS(observer->op, other->op, source->op, observer->witness, other->witness),
            "%s: %s and %s both directly followed %s", fl_name_call(reg->judge, observer->op),
            fl_register_name_change(reg, observer), fl_register_name_change(reg, other),
            fl_register_name_change(reg, source));
}

static void tie_to_source(struct finder *finder, uint32_t index) {
    struct fl_access *accesses = finder->accesses, *observer = &accesses[index];
    struct fl_access *source = &accesses[observer->source];
    if (source->holder == FL_NONE || observer->start > accesses[source->holder].start)
        source->holder = index;
    if (observer->kind == FL_ACCESS_SWAP && source->consumer == FL_NONE)
        source->consumer = index;
    else if (observer->kind == FL_ACCESS_SWAP && source->consumer != index)
        report_two_consumers(finder, observer, source);
    while (source && source->end > observer->end && source->start < observer->end) {
        source->end = observer->end;
        source->witness = observer->witness;
        source = source->source == FL_NONE ? NULL : &accesses[source->source];
    }
}

/* A swap replaces its source even if the two overlap, which no barrier shows. */
static void check_consumer(struct finder *finder, const struct fl_access *source) {
    if (source->consumer == FL_NONE)
        return;
    const struct fl_access *holder = &finder->accesses[source->holder];
    if (finder->accesses[source->consumer].end < holder->start)
        report_replaced(finder, holder, source, (struct barrier){0, source->consumer, FL_UNSEEN});
}

static void run_round(struct finder *finder, bool with_reads) {
    free(finder->by_end);
    finder->by_end = fl_register_by_end(finder->reg, &finder->certain);
    list_barriers(finder, with_reads);
    for (size_t i = 0; i < finder->reg->values.nodes.count + finder->reg->tokens.nodes.count; i++)
        finder->values[i] = (struct value){FL_NONE, FL_NONE, FL_NEVER, false};
    finder->learned = false;
    bool told_no_writer = false;
    for (size_t i = 0, begun = 0; i < finder->certain; i++) {
        const struct fl_access *access = &finder->accesses[finder->by_end[i]];
        while (begun < finder->count && finder->accesses[begun].start < access->end)
            offer_writer(finder, begun++);
        if (fl_access_observes(access))
            find_source(finder, finder->by_end[i], &told_no_writer);
    }
    for (size_t i = 0; i < finder->certain; i++)
        if (finder->accesses[finder->by_end[i]].source != FL_NONE)
            tie_to_source(finder, finder->by_end[i]);
    for (size_t i = 0; i < finder->count; i++)
        check_consumer(finder, &finder->accesses[i]);
}

/* Marks the values that an observer with no single source may need, also by way of appends and
 * of swaps of unknown outcome. For those two, any writer of the value will do. */
static void mark_wanted_values(struct finder *finder) {
    for (size_t i = 0; finder->reg->growth && i < finder->reg->values.nodes.count; i++)
        if (finder->reg->growth[i].extended)
            finder->values[i] = (struct value){.shared_from = 0, .wanted = true};
    for (size_t i = 0; i < finder->count; i++) {
        const struct fl_access *access = &finder->accesses[i];
        if (fl_access_observes(access) && access->end != FL_NEVER && access->source == FL_NONE)
            finder->values[access->expects].wanted = true;
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = finder->count; i-- > 0;) {
            const struct fl_access *access = &finder->accesses[i];
            if (!fl_access_observes(access) || access->end != FL_NEVER ||
                !finder->values[access->leaves].wanted)
                continue;
            grew |= !finder->values[access->expects].wanted;
            finder->values[access->expects].wanted = true;
            finder->values[access->expects].shared_from = 0;
        }
    }
}

static void mark_shared_writers(struct finder *finder) {
    free(finder->by_end);
    finder->by_end = fl_register_by_end(finder->reg, &finder->certain);
    size_t unseen = finder->certain;
    for (size_t i = finder->count; i-- > 0;) {
        const struct fl_access *writer = &finder->accesses[i];
        for (; unseen > 0 && finder->accesses[finder->by_end[unseen - 1]].end > writer->start;
             unseen--) {
            uint32_t index = finder->by_end[unseen - 1];
            const struct fl_access *observer = &finder->accesses[index];
            if (!fl_access_observes(observer) || observer->source != FL_NONE)
                continue;
            uint32_t *from = &finder->values[observer->expects].shared_from;
            *from = FL_MIN(*from, finder->cutoffs[index]);
        }
        finder->shared[i] = fl_access_produces(writer) && writer->leaves != FL_UNSEEN &&
                            finder->values[writer->leaves].shared_from < writer->end;
    }
}

/* A write and all that found its value stay together in any order. If they have a moment in
 * common, they can all be put there and act as one write. `merged` marks the sources of reads that
 * have no more to say. */
static void merge_observers(struct finder *finder, uint32_t index, bool *merged) {
    struct fl_access *write = &finder->accesses[index];
    while (write->kind == FL_ACCESS_WRITE && write->holder != FL_NONE && !finder->shared[index]) {
        uint32_t start = FL_MAX(write->start, finder->accesses[write->holder].start);
        if (start > write->end)
            return;
        merged[index] = true;
        write->start = start;
        write->holder = FL_NONE;
        if (write->consumer == FL_NONE)
            return;
        struct fl_access *swap = &finder->accesses[write->consumer];
        write->kind = FL_ACCESS_DROPPED;
        swap->kind = FL_ACCESS_WRITE;
        swap->source = FL_NONE;
        swap->start = start;
        swap->end = write->end;
        index = write->consumer;
        write = swap;
    }
}

static void simplify(struct finder *finder) {
    mark_wanted_values(finder);
    mark_shared_writers(finder);
    bool *merged = fl_alloc(finder->count * sizeof *merged);
    for (size_t i = 0; i < finder->count; i++)
        merge_observers(finder, i, merged);
    for (size_t i = 0; i < finder->count; i++) {
        struct fl_access *access = &finder->accesses[i];
        if (access->kind == FL_ACCESS_READ && access->source != FL_NONE && merged[access->source])
            access->kind = FL_ACCESS_DROPPED;
        else if (fl_access_produces(access) && access->holder == FL_NONE && !finder->shared[i])
            access->leaves = FL_UNSEEN;
    }
    free(merged);
}

bool fl_register_find_sources(struct fl_register *reg) {
    size_t count = reg->accesses.count;
    struct finder finder = {
        .reg = reg,
        .accesses = reg->accesses.items,
        .count = count,
        .barriers = fl_alloc(count * sizeof *finder.barriers),
        .values =
            fl_alloc((reg->values.nodes.count + reg->tokens.nodes.count) * sizeof *finder.values),
        .cutoffs = fl_alloc(count * sizeof *finder.cutoffs),
        .shared = fl_alloc(count * sizeof *finder.shared),
        .sound = true,
    };
    for (int round = 0; round < ROUNDS_MAX && finder.sound && (round < 3 || finder.learned);
         round++)
        run_round(&finder, round >= 2);
    if (finder.sound)
        simplify(&finder);
    free(finder.by_end);
    free(finder.barriers);
    free(finder.values);
    free(finder.cutoffs);
    free(finder.shared);
    return finder.sound;
}
