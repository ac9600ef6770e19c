/* A scout alternates between two questions: what to do, and how long to wait before the next deed.
 *
 * A replay arms each step's timer at time 0, so the step comes before whatever else is due at that
 * instant. To keep that order, a scout arms a row of ticks at time 0, and acts only at a tick, or
 * at an event that a trigger counts from a tick.
 *
 * To act at an event of a node's code, the simulation stops its thread, and that takes virtual
 * time. So each act at an event is written down, even if it is in vain, and is never to do nothing.
 */
#include "search/scout.h"

#include "feedback/cues.h"
#include "proto/wire.h"
#include "search/actions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { TICKS = 2000, STEPS_MAX = 160 };
/* A cluster is starved once it has served nothing for so many paces, and failed so many requests.
 */
enum { STARVED_PACES = 2, STARVED_REQUESTS = 3 };

enum wait { WAIT_TICK, WAIT_MOMENT, WAIT_SPAN, WAITS };

/* A tick, and the first event after it. */
struct mark {
    uint32_t time_us;
    size_t event;
};

struct fl_scout {
    const struct fl_scout_order *order;
    struct fl_sim *sim;
    const struct fl_timeline *timeline;
    struct fl_nemesis *nemesis;
    int64_t origin;

    struct fl_schedule schedule;
    struct fl_profile profile;
    struct fl_rng rng;
    struct fl_generator generator;
    struct fl_actions *actions;
    struct fl_cue_reader *cues;
    struct fl_windower *windower;
    struct fl_scout_report report;
    uint64_t state; /* Of the last window. */
    size_t windows_placed;

    double pace_us;      /* In this run. */
    int64_t due_us;      /* When the wait ends, unless a cue ends it sooner. */
    int64_t span_end_us; /* Short waits in between do not put off the end of a long one. */
    bool busy;           /* With a deed, so that no cue can start another. */
    double eagerness;    /* About how often in a run it acts at each kind of cue. */
    struct mark since;   /* Where triggers count from. */
    bool marked;
    struct fl_cue cue; /* That it is about to act at. */
    int here;
    uint64_t last_choice;
    enum fl_deed last_deed;
    int64_t cut_noticed_us; /* When the cluster has had time to notice the last cut. */
    int64_t headless_us;    /* Since when the cluster has been so without a break, or -1. */
    uint64_t reign;         /* Of the newest holder of the first role at that time. */
    int64_t served_us;      /* When a request last succeeded. */
    unsigned unserved;      /* Requests that have ended otherwise since. */
};

void fl_scout_report_free(struct fl_scout_report *report) {
    fl_buffer_free(&report->schedule);
    free(report->decisions.items);
    free(report->windows.items);
    *report = (struct fl_scout_report){0};
}

static int64_t now_us(const struct fl_scout *scout) {
    return (fl_sim_now(scout->sim) - scout->origin) / FL_US;
}

static uint64_t hash_on(uint64_t hash, uint64_t more) {
    return XXH3_64bits_withSeed(&more, sizeof more, hash);
}

static double draw_fraction(struct fl_scout *scout) {
    return (double)(fl_rng_next(&scout->rng) >> 11) / 0x1p53;
}

static double draw_log_uniform(struct fl_scout *scout, double low, double high) {
    return low * pow(high / low, draw_fraction(scout));
}

/* ---- Observing ---- */

static void watch_requests(struct fl_scout *scout, const struct fl_event *event) {
    if (event->kind != FL_EVENT_CLIENT || fl_class_matches("invoke", event->class_name))
        return;
    scout->unserved++;
    if (fl_class_matches("ok", event->class_name)) {
        scout->served_us = now_us(scout);
        scout->unserved = 0;
    }
}

/* Slow disks, lossy links and changes of members add up in ways that no count of nodes shows. */
static bool is_starved(const struct fl_scout *scout) {
    return scout->unserved >= STARVED_REQUESTS &&
           now_us(scout) - scout->served_us > STARVED_PACES * scout->order->pace_us;
}

static struct fl_situation observe(struct fl_scout *scout, const struct fl_cue *cue) {
    struct fl_windows *windows = &scout->report.windows;
    fl_windower_advance(scout->windower, now_us(scout), windows);
    if (scout->windows_placed < windows->count)
        scout->state =
            fl_atlas_find(scout->order->atlas, &windows->items[windows->count - 1].sketch);
    scout->windows_placed = windows->count;

    struct fl_situation situation = {.node_count = scout->profile.lists[FL_PROFILE_NODES].count,
                                     .last_deed = scout->last_deed,
                                     .freshly_cut = now_us(scout) < scout->cut_noticed_us,
                                     .starved = is_starved(scout),
                                     .cue = cue,
                                     .here = cue ? cue->node : scout->here};
    const struct fl_names *roles = &scout->profile.lists[FL_PROFILE_ROLES];
    size_t impaired = 0;
    bool headless = roles->count > 0, burdened = false;
    for (int node = 0; node < (int)situation.node_count; node++) {
        struct fl_node_burden burden = fl_nemesis_burden(scout->nemesis, node);
        bool chief =
            roles->count > 0 && fl_timeline_role_since(scout->timeline, node, roles->items[0]);
        situation.nodes[node] = burden;
        impaired += burden.impairments != 0;
        burdened |= burden.undoings != 0;
        headless &= !chief || burden.impairments;
        /* A sum, so that it does not matter which node plays which part. */
        situation.hash += hash_on(burden.impairments, chief);
    }
    bool stuck = 2 * impaired >= situation.node_count || (situation.starved && burdened);
    situation.health = stuck                           ? FL_STUCK
                       : headless || situation.starved ? FL_HEADLESS
                       : impaired > 0                  ? FL_WOUNDED
                                                       : FL_HEALTHY;
    return situation;
}

static uint64_t newest_reign(const struct fl_scout *scout) {
    const char *role = scout->profile.lists[FL_PROFILE_ROLES].items[0];
    uint64_t newest = 0;
    for (size_t node = 0; node < scout->profile.lists[FL_PROFILE_NODES].count; node++)
        newest = FL_MAX(newest, fl_timeline_role_since(scout->timeline, (int)node, role));
    return newest;
}

static void begin_failover(struct fl_scout *scout, enum fl_health before, enum fl_health after) {
    if (after != FL_HEADLESS) {
        scout->headless_us = -1;
    } else if (before == FL_HEALTHY) {
        scout->headless_us = now_us(scout);
        scout->reign = newest_reign(scout);
    }
}

static void watch_failover(struct fl_scout *scout) {
    if (scout->headless_us < 0 || newest_reign(scout) <= scout->reign)
        return;
    scout->report.failover_us = now_us(scout) - scout->headless_us;
    scout->headless_us = -1;
}

/* ---- Deciding ---- */

static size_t ask(struct fl_scout *scout, const struct fl_situation *situation, uint64_t stage,
                  uint64_t cause, const struct fl_option_weight *options, size_t count) {
    struct fl_decision decision = {
        .views = {[FL_VIEW_STAGE] = stage,
                  [FL_VIEW_SITUATION] = hash_on(situation->hash, count),
                  [FL_VIEW_CAUSE] = hash_on(cause, count),
                  [FL_VIEW_STATE] = hash_on(scout->state, count)},
        .time_us = now_us(scout),
    };
    size_t chosen = fl_learner_choose(scout->order->learner, scout->order->temperature, options,
                                      count, &scout->rng, &decision);
    FL_PUSH(&scout->report.decisions, decision);
    return chosen;
}

static void begin_wait(struct fl_scout *scout, enum wait wait) {
    double pace_us = scout->pace_us;
    int64_t now = now_us(scout);
    if (wait == WAIT_SPAN && scout->span_end_us <= now)
        scout->span_end_us = now + (int64_t)(draw_log_uniform(scout, 0.6, 3) * pace_us);
    scout->due_us = wait == WAIT_SPAN ? scout->span_end_us : now + 1;
    if (wait == WAIT_MOMENT)
        scout->due_us += (int64_t)(draw_log_uniform(scout, 0.01, 0.4) * pace_us);
}

static void choose_wait(struct fl_scout *scout, enum fl_health before) {
    /* Time is best spent where the cluster has something to recover from, and can. */
    static const double priors[FL_HEALTHS][WAITS] = {
        [FL_HEALTHY] = {0.3, 0.62, 0.08},
        [FL_WOUNDED] = {0.15, 0.45, 0.4},
        [FL_HEADLESS] = {0.2, 0.4, 0.4},
        [FL_STUCK] = {0.45, 0.45, 0.1},
    };
    struct fl_situation situation = observe(scout, NULL);
    begin_failover(scout, before, situation.health);
    struct fl_option_weight options[WAITS];
    for (enum wait wait = 0; wait < WAITS; wait++)
        options[wait] = (struct fl_option_weight){1 + wait, priors[situation.health][wait]};
    begin_wait(scout, ask(scout, &situation, hash_on(WAITS, situation.health), scout->last_choice,
                          options, WAITS));
}

/* A step that still waits for its trigger belongs to the future that the scout replaces. */
static void withdraw_waiting_steps(struct fl_scout *scout) {
    for (size_t i = scout->schedule.steps.count; i-- > 0;) {
        if (fl_nemesis_withdraw(scout->nemesis, i))
            FL_REMOVE(&scout->schedule.steps, i);
    }
}

static bool is_done(const struct fl_scout *scout) {
    return now_us(scout) >= fl_faults_end(&scout->profile) ||
           scout->schedule.steps.count >= STEPS_MAX;
}

/* Faults that come before the first success can keep the whole run from testing anything. */
static bool is_too_early(const struct fl_scout *scout) {
    const struct fl_workload_section *workload = &fl_timeline_target(scout->timeline)->workload;
    return scout->served_us == 0 && workload->client.nodes != 0 &&
           workload->ready_nodes != FL_READY_NONE && now_us(scout) < scout->profile.duration_us / 4;
}

/* At a tick, `time_us` is that of the tick and `cue` is NULL. */
static void act(struct fl_scout *scout, uint32_t time_us, const struct fl_cue *cue) {
    scout->busy = true;
    watch_failover(scout);
    if (scout->report.decisions.count == 0)
        withdraw_waiting_steps(scout);
    struct fl_situation situation = observe(scout, cue);
    size_t count = 0;
    const struct fl_option_weight *options = fl_actions_weigh(scout->actions, &situation, &count);
    size_t chosen =
        ask(scout, &situation, hash_on(situation.health, cue ? cue->sort : FL_CUE_NONE),
            cue ? XXH3_64bits(cue->class_name, strlen(cue->class_name)) : scout->last_choice,
            options, count);
    scout->last_choice = options[chosen].name;

    struct fl_step step = fl_actions_step(scout->actions, chosen, &situation);
    step.time_us = time_us;
    if (cue)
        fl_cue_await(&scout->generator, cue, &step);
    uint64_t victims = 0;
    bool applied = step.kind && fl_nemesis_strike(scout->nemesis, &step, &victims);
    if (applied || cue)
        fl_schedule_add(&scout->schedule, step);
    if (applied)
        scout->last_deed = fl_actions_deed(scout->actions, chosen, &situation);
    if (applied && scout->last_deed == FL_DEED_CUT)
        scout->cut_noticed_us = now_us(scout) + scout->order->pace_us * 3 / 4;
    /* The subject of an operation is not where it happens. */
    if (applied && step.kind != FL_STEP_ADMIN && __builtin_popcountll(victims) == 1)
        scout->here = __builtin_ctzll(victims);
    if (applied || !step.kind)
        choose_wait(scout, situation.health);
    else
        begin_wait(scout, WAIT_TICK);
    scout->busy = false;
    scout->marked &= cue != NULL;
}

static void act_at_cue(void *context, uint64_t unused) {
    (void)unused;
    struct fl_scout *scout = context;
    act(scout, 0, &scout->cue);
}

static void tick(void *context, uint64_t time_us) {
    struct fl_scout *scout = context;
    watch_failover(scout);
    if (is_done(scout))
        return;
    if ((int64_t)time_us >= scout->due_us && !scout->busy && !is_too_early(scout))
        act(scout, time_us, NULL);
    /* Not long before the event, or else the count would grow large and break at any change. */
    if (!scout->marked || (int64_t)(time_us - scout->since.time_us) > scout->order->pace_us / 4) {
        scout->since.time_us = time_us;
        fl_timeline_events(scout->timeline, &scout->since.event);
        scout->marked = true;
    }
}

/* Every kind gets about the same share of the deeds, however common it is. Each run also favours
 * some classes of its own. */
static bool is_tempting(struct fl_scout *scout, uint64_t kind, const char *class_name) {
    const struct fl_scout_order *order = scout->order;
    if (scout->report.decisions.count == 0 && order->header.cue_kind)
        return kind == order->header.cue_kind;
    double per_run =
        (fl_census_of(order->census, kind).events + 1.0) / ((double)order->census->runs + 1);
    bool favoured =
        XXH3_64bits_withSeed(class_name, strlen(class_name), order->header.seed) % 3 == 0;
    return draw_fraction(scout) < scout->eagerness / fmax(per_run, 0.2) * (favoured ? 2.4 : 0.3);
}

void fl_scout_event(struct fl_scout *scout) {
    uint64_t kind = fl_cue_reader_advance(scout->cues);
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(scout->timeline, &count);
    watch_requests(scout, &events[count - 1]);
    if (!kind || scout->busy || !scout->marked || is_done(scout) || is_too_early(scout))
        return;
    if (!is_tempting(scout, kind, events[count - 1].class_name) ||
        !fl_cue_describe(scout->timeline, scout->since.event, count - 1, kind, &scout->cue))
        return;
    scout->cue.since_us = scout->since.time_us;
    scout->busy = true;
    fl_sim_at(scout->sim, fl_sim_now(scout->sim), act_at_cue, scout, 0);
}

/* ---- The course of a run ---- */

static void copy_schedule(const struct fl_schedule *from, struct fl_schedule *to) {
    fl_names_add_all(&to->settings, &from->settings);
    fl_profile_copy(&from->profile, &to->profile);
    FL_EACH (step, &from->steps)
        fl_schedule_add(to, *step);
}

struct fl_scout *fl_scout_start(const struct fl_scout_order *order,
                                const struct fl_schedule *prefix, struct fl_sim *sim,
                                const struct fl_timeline *timeline, struct fl_nemesis *nemesis) {
    struct fl_scout *scout = fl_alloc(sizeof *scout);
    *scout = (struct fl_scout){
        .order = order,
        .sim = sim,
        .timeline = timeline,
        .nemesis = nemesis,
        .origin = fl_sim_now(sim),
        .rng = fl_rng_stream(order->header.seed, "scout", 0),
        .generator = {&scout->schedule, &scout->profile, &scout->rng},
        .cues = fl_cue_reader_create(timeline),
        .windower = fl_windower_create(timeline, order->rule),
        .here = -1,
        .headless_us = -1,
    };
    copy_schedule(prefix, &scout->schedule);
    fl_nemesis_profile(fl_timeline_target(timeline), &scout->profile);
    scout->actions = fl_actions_create(&scout->generator);

    uint64_t tick_us = FL_MAX(scout->profile.duration_us / TICKS / 1000, 1) * 1000;
    for (uint64_t time_us = order->header.from_us; time_us < fl_faults_end(&scout->profile);
         time_us += tick_us)
        fl_sim_at(sim, scout->origin + (int64_t)time_us * FL_US, tick, scout, time_us);
    /* Leisurely runs find as much as hasty ones, and other things. */
    double leisure = draw_log_uniform(scout, 0.6, 2.5);
    scout->pace_us = fmin(leisure * (double)order->pace_us,
                          fmax(scout->profile.duration_us / 4.0, (double)order->pace_us));
    bool has_faults = fl_draw_kind(&scout->generator) != 0;
    scout->eagerness = has_faults * draw_log_uniform(scout, 0.04, 0.5) / leisure;
    scout->due_us = (int64_t)(order->header.from_us + tick_us);
    if (!order->header.cue_kind)
        scout->due_us += (int64_t)(draw_fraction(scout) * (double)order->pace_us / 2);
    return scout;
}

void fl_scout_destroy(struct fl_scout *scout) {
    if (!scout)
        return;
    fl_scout_report_free(&scout->report);
    fl_windower_destroy(scout->windower);
    fl_cue_reader_destroy(scout->cues);
    fl_actions_destroy(scout->actions);
    fl_profile_free(&scout->profile);
    fl_schedule_free(&scout->schedule);
    free(scout);
}

int64_t fl_scout_last_step(const struct fl_scout *scout) {
    uint32_t last_us = 0;
    FL_EACH (step, &scout->schedule.steps)
        last_us = FL_MAX(last_us, step->time_us);
    return scout->origin + last_us * FL_US;
}

void fl_scout_finish(struct fl_scout *scout, struct fl_scout_report *report) {
    struct fl_error too_large = {0};
    fl_windower_advance(scout->windower, INT64_MAX, &scout->report.windows);
    if (fl_wire_encode(&scout->schedule, &scout->report.schedule, &too_large) != 0)
        fl_buffer_free(&scout->report.schedule);
    *report = scout->report;
    scout->report = (struct fl_scout_report){0};
}
