/* The agent alternates between two questions: what to do, and how long to wait before the next
 * action.
 *
 * In a replay a step comes before whatever else is due at its instant. To keep that order, the
 * agent has the nemesis arm a row of ticks, and acts only at a tick, or at an event that a trigger
 * counts from a tick.
 *
 * To act at an event of a node's code, the simulation stops its thread, and that takes virtual
 * time. So each act at an event is written down, even if it is in vain, and is never to do nothing.
 */
#include "search/agent.h"

#include "feedback/trigger_points.h"
#include "proto/wire.h"
#include "search/actions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { TICKS = 2000, DECISIONS_MAX = 320 };
enum { FIRST_POINTS_MAX = 15, UNDISTURBED_ONE_IN = 5 };
/* A cluster is starved once it has served nothing for so many paces, and failed so many requests.
 */
enum { STARVED_PACES = 2, STARVED_REQUESTS = 3 };

enum wait { WAIT_TICK, WAIT_MOMENT, WAIT_SPAN, WAITS };

/* A tick, and the first event after it. */
struct mark {
    uint32_t time_us;
    size_t event;
};

struct fl_agent {
    const struct fl_agent_input *input;
    struct fl_sim *sim;
    const struct fl_timeline *timeline;
    struct fl_nemesis *nemesis;
    int64_t origin;

    struct fl_schedule schedule;
    struct fl_profile profile;
    struct fl_rng rng;
    struct fl_generator generator;
    struct fl_actions *actions;
    struct fl_point_reader *points;
    struct fl_windower *windower;
    struct fl_agent_report report;
    uint64_t state; /* Of the last window. */
    size_t windows_placed;

    double pace_us;      /* In this run. */
    int64_t due_us;      /* When the wait ends, unless a trigger point ends it sooner. */
    int64_t span_end_us; /* Short waits in between do not put off the end of a long one. */
    bool busy;           /* With an action, so that no trigger point can start another. */
    double eagerness;    /* About how often in a run it acts at each kind of trigger point. */
    struct mark since;   /* Where triggers count from. */
    bool marked;
    struct fl_trigger_point point; /* That it is about to act at. */
    int here;
    int64_t points_to_pass; /* Before the first action of a branch. */
    uint64_t last_choice;
    enum fl_effect last_effect;
    enum fl_kind last_kind;
    int64_t cut_noticed_us; /* When the cluster has had time to notice the last cut. */
    int64_t leaderless_us;  /* Since when the cluster has been so without a break, or -1. */
    uint64_t reign;         /* Of the newest holder of the first role at that time. */
    int64_t served_us;      /* When a request last succeeded. */
    unsigned unserved;      /* Requests that have ended otherwise since. */
};

void fl_agent_report_free(struct fl_agent_report *report) {
    fl_buffer_free(&report->schedule);
    free(report->decisions.items);
    free(report->windows.items);
    *report = (struct fl_agent_report){0};
}

static int64_t now_us(const struct fl_agent *agent) {
    return (fl_sim_now(agent->sim) - agent->origin) / FL_US;
}

static uint64_t hash_on(uint64_t hash, uint64_t more) {
    return XXH3_64bits_withSeed(&more, sizeof more, hash);
}

static double draw_fraction(struct fl_agent *agent) {
    return (double)(fl_rng_next(&agent->rng) >> 11) / 0x1p53;
}

static double draw_log_uniform(struct fl_agent *agent, double low, double high) {
    return low * pow(high / low, draw_fraction(agent));
}

/* ---- Observing ---- */

static void watch_requests(struct fl_agent *agent, const struct fl_event *event) {
    if (event->kind != FL_EVENT_CLIENT || fl_class_matches("invoke", event->class_name))
        return;
    agent->unserved++;
    if (fl_class_matches("ok", event->class_name)) {
        agent->served_us = (event->time - agent->origin) / FL_US;
        agent->unserved = 0;
    }
}

/* Slow disks, lossy links and changes of members add up in ways that no count of nodes shows. */
static bool is_starved(const struct fl_agent *agent) {
    return agent->unserved >= STARVED_REQUESTS &&
           now_us(agent) - agent->served_us > STARVED_PACES * agent->input->pace_us;
}

static struct fl_situation observe(struct fl_agent *agent, const struct fl_trigger_point *point) {
    struct fl_windows *windows = &agent->report.windows;
    fl_windower_advance(agent->windower, now_us(agent), windows);
    if (agent->windows_placed < windows->count)
        agent->state =
            fl_state_table_find(agent->input->table, &windows->items[windows->count - 1].sketch, 0);
    agent->windows_placed = windows->count;

    struct fl_situation situation = {.node_count = agent->profile.lists[FL_PROFILE_NODES].count,
                                     .last_effect = agent->last_effect,
                                     .freshly_delayed = agent->last_kind == FL_STEP_DELAY,
                                     .freshly_cut = now_us(agent) < agent->cut_noticed_us,
                                     .starved = is_starved(agent),
                                     .point = point,
                                     .here = point ? point->node : agent->here};
    const struct fl_names *roles = &agent->profile.lists[FL_PROFILE_ROLES];
    size_t impaired = 0;
    bool leaderless = roles->count > 0, has_faults = false;
    for (int node = 0; node < (int)situation.node_count; node++) {
        struct fl_active_faults active = fl_nemesis_active_faults(agent->nemesis, node);
        bool leader =
            roles->count > 0 && fl_timeline_role_since(agent->timeline, node, roles->items[0]);
        situation.nodes[node] = active;
        impaired += active.impairments != 0;
        has_faults |= active.undoings != 0;
        leaderless &= !leader || active.impairments;
        /* A sum, so that it does not matter which node plays which part. */
        situation.hash +=
            hash_on((uint64_t)(active.impairments ^ active.impairments >> 64), leader);
    }
    bool stuck = 2 * impaired >= situation.node_count || (situation.starved && has_faults);
    situation.health = stuck                             ? FL_STUCK
                       : leaderless || situation.starved ? FL_LEADERLESS
                       : impaired > 0                    ? FL_DEGRADED
                                                         : FL_HEALTHY;
    return situation;
}

static uint64_t newest_reign(const struct fl_agent *agent) {
    const char *role = agent->profile.lists[FL_PROFILE_ROLES].items[0];
    uint64_t newest = 0;
    for (size_t node = 0; node < agent->profile.lists[FL_PROFILE_NODES].count; node++)
        newest = FL_MAX(newest, fl_timeline_role_since(agent->timeline, (int)node, role));
    return newest;
}

static void begin_failover(struct fl_agent *agent, enum fl_health before, enum fl_health after) {
    if (after != FL_LEADERLESS) {
        agent->leaderless_us = -1;
    } else if (before == FL_HEALTHY) {
        agent->leaderless_us = now_us(agent);
        agent->reign = newest_reign(agent);
    }
}

static void watch_failover(struct fl_agent *agent) {
    if (agent->leaderless_us < 0 || newest_reign(agent) <= agent->reign)
        return;
    agent->report.failover_us = now_us(agent) - agent->leaderless_us;
    agent->leaderless_us = -1;
}

/* ---- Deciding ---- */

static size_t ask(struct fl_agent *agent, const struct fl_situation *situation, uint64_t stage,
                  uint64_t cause, const struct fl_option_weight *options, size_t count) {
    struct fl_decision decision = {
        .views = {[FL_VIEW_STAGE] = stage,
                  [FL_VIEW_SITUATION] = hash_on(situation->hash, count),
                  [FL_VIEW_CAUSE] = hash_on(cause, count),
                  [FL_VIEW_STATE] = hash_on(agent->state, count)},
        .time_us = now_us(agent),
    };
    size_t chosen = fl_learner_choose(agent->input->learner, agent->input->temperature, options,
                                      count, &agent->rng, &decision);
    FL_PUSH(&agent->report.decisions, decision);
    return chosen;
}

static void begin_wait(struct fl_agent *agent, enum wait wait) {
    double pace_us = agent->pace_us;
    int64_t now = now_us(agent);
    if (wait == WAIT_SPAN && agent->span_end_us <= now)
        agent->span_end_us = now + (int64_t)(draw_log_uniform(agent, 0.6, 3) * pace_us);
    agent->due_us = wait == WAIT_SPAN ? agent->span_end_us : now + 1;
    if (wait == WAIT_MOMENT)
        agent->due_us += (int64_t)(draw_log_uniform(agent, 0.01, 0.4) * pace_us);
}

static void choose_wait(struct fl_agent *agent, enum fl_health before) {
    /* Time is best spent where the cluster has something to recover from, and can. */
    static const double priors[FL_HEALTHS][WAITS] = {
        [FL_HEALTHY] = {0.3, 0.62, 0.08},
        [FL_DEGRADED] = {0.15, 0.45, 0.4},
        [FL_LEADERLESS] = {0.2, 0.4, 0.4},
        [FL_STUCK] = {0.45, 0.45, 0.1},
    };
    struct fl_situation situation = observe(agent, NULL);
    begin_failover(agent, before, situation.health);
    struct fl_option_weight options[WAITS];
    for (enum wait wait = 0; wait < WAITS; wait++)
        options[wait] = (struct fl_option_weight){1 + wait, priors[situation.health][wait]};
    begin_wait(agent, ask(agent, &situation, hash_on(WAITS, situation.health), agent->last_choice,
                          options, WAITS));
}

/* A step that still waits for its trigger belongs to the future that the agent replaces. */
static void withdraw_waiting_steps(struct fl_agent *agent) {
    for (size_t i = agent->schedule.steps.count; i-- > 0;) {
        if (fl_nemesis_withdraw(agent->nemesis, i))
            FL_REMOVE(&agent->schedule.steps, i);
    }
}

static bool is_done(const struct fl_agent *agent) {
    return now_us(agent) >= agent->input->header.until_us ||
           agent->report.decisions.count >= DECISIONS_MAX;
}

/* Faults that come before the first success can keep the whole run from testing anything. */
static bool is_too_early(const struct fl_agent *agent) {
    const struct fl_workload_section *workload = &fl_timeline_target(agent->timeline)->workload;
    return agent->served_us == 0 && workload->client.nodes != 0 &&
           workload->ready_nodes != FL_READY_NONE && now_us(agent) < agent->profile.duration_us / 4;
}

/* At a tick, `time_us` is that of the tick and `point` is NULL. */
static void act(struct fl_agent *agent, uint32_t time_us, const struct fl_trigger_point *point) {
    agent->busy = true;
    watch_failover(agent);
    if (agent->report.decisions.count == 0)
        withdraw_waiting_steps(agent);
    struct fl_situation situation = observe(agent, point);
    size_t count = 0;
    const struct fl_option_weight *options = fl_actions_weigh(agent->actions, &situation, &count);
    size_t chosen =
        ask(agent, &situation, hash_on(situation.health, point ? point->sort : FL_POINT_NONE),
            point ? XXH3_64bits(point->class_name, strlen(point->class_name)) : agent->last_choice,
            options, count);
    agent->last_choice = options[chosen].name;

    struct fl_step step = fl_actions_step(agent->actions, chosen, &situation);
    step.time_us = time_us;
    if (point)
        fl_trigger_point_await(&agent->generator, point, &step);
    uint64_t victims = 0;
    bool applied = step.kind && fl_nemesis_strike(agent->nemesis, &step, &victims);
    if (applied || point)
        fl_schedule_add(&agent->schedule, step);
    if (applied) {
        agent->last_effect = fl_actions_effect(agent->actions, chosen, &situation);
        agent->last_kind = step.kind;
    }
    if (applied && agent->last_effect == FL_EFFECT_CUT)
        agent->cut_noticed_us = now_us(agent) + agent->input->pace_us * 3 / 4;
    /* The subject of an operation is not where it happens. */
    if (applied && step.kind != FL_STEP_ADMIN && __builtin_popcountll(victims) == 1)
        agent->here = __builtin_ctzll(victims);
    if (applied || !step.kind)
        choose_wait(agent, situation.health);
    else
        begin_wait(agent, WAIT_TICK);
    agent->busy = false;
    agent->marked &= point != NULL;
}

static void act_at_point(void *context, uint64_t unused) {
    (void)unused;
    struct fl_agent *agent = context;
    act(agent, 0, &agent->point);
}

static void tick(void *context, uint64_t time_us) {
    struct fl_agent *agent = context;
    watch_failover(agent);
    if (is_done(agent))
        return;
    if ((int64_t)time_us >= agent->due_us && !agent->busy && !is_too_early(agent))
        act(agent, time_us, NULL);
    /* Not long before the event, or else the count would grow large and break at any change. */
    if (!agent->marked || (int64_t)(time_us - agent->since.time_us) > agent->input->pace_us / 4) {
        agent->since.time_us = time_us;
        fl_timeline_events(agent->timeline, &agent->since.event);
        agent->marked = true;
    }
}

/* Every kind gets about the same share of the actions, however common it is. Each run also favours
 * some classes of its own. */
static bool is_tempting(struct fl_agent *agent, uint64_t kind, const struct fl_event *event,
                        size_t index) {
    const struct fl_agent_input *input = agent->input;
    const char *class_name = event->class_name;
    if (agent->report.decisions.count == 0 && input->header.event)
        return index >= input->header.event && event->machine == agent->here &&
               agent->points_to_pass-- <= 0;
    double per_run = (fl_point_count_of(input->point_counts, kind).events + 1.0) /
                     ((double)input->point_counts->runs + 1);
    bool favoured =
        XXH3_64bits_withSeed(class_name, strlen(class_name), input->header.seed) % 3 == 0;
    return draw_fraction(agent) < agent->eagerness / fmax(per_run, 0.2) * (favoured ? 2.4 : 0.3);
}

static void on_event(void *context) {
    struct fl_agent *agent = context;
    uint64_t kind = fl_point_reader_advance(agent->points);
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(agent->timeline, &count);
    watch_requests(agent, &events[count - 1]);
    if (!kind || agent->busy || !agent->marked || is_done(agent) || is_too_early(agent))
        return;
    if (!is_tempting(agent, kind, &events[count - 1], count - 1) ||
        !fl_trigger_point_describe(agent->timeline, agent->since.event, count - 1, kind,
                                   &agent->point))
        return;
    agent->point.since_us = agent->since.time_us;
    agent->busy = true;
    fl_sim_at(agent->sim, fl_sim_now(agent->sim), act_at_point, agent, 0);
}

/* ---- Start and finish ---- */

static void copy_schedule(const struct fl_schedule *from, struct fl_schedule *to) {
    fl_names_add_all(&to->settings, &from->settings);
    fl_profile_copy(&from->profile, &to->profile);
    FL_EACH (step, &from->steps)
        fl_schedule_add(to, *step);
}

/* What is rare is seldom one event, so the first action may also come at any of the node's next
 * few, or leave it to finish. */
static void await_moment(struct fl_agent *agent) {
    agent->here = (int)agent->input->header.node;
    agent->points_to_pass = fl_rng_one_in(&agent->rng, UNDISTURBED_ONE_IN)
                                ? INT64_MAX
                                : (int64_t)fl_log_uniform(&agent->rng, 1, FIRST_POINTS_MAX) - 1;
}

static void start(void *context, const struct fl_record *record) {
    struct fl_agent *agent = context;
    const struct fl_agent_input *input = agent->input;
    agent->sim = record->sim;
    agent->timeline = record->timeline;
    agent->nemesis = record->nemesis;
    agent->origin = record->origin;
    agent->points = fl_point_reader_create(record->timeline);
    agent->windower = fl_windower_create(record->timeline, input->rule);
    fl_nemesis_profile(record->target, &agent->profile);
    agent->actions = fl_actions_create(&agent->generator);
    size_t count = 0;
    const struct fl_event *events = fl_timeline_events(record->timeline, &count);
    for (size_t i = fl_timeline_origin(record->timeline); i < count; i++)
        watch_requests(agent, &events[i]);

    uint64_t tick_us = FL_MAX(agent->profile.duration_us / TICKS / 1000, 1) * 1000;
    for (uint64_t time_us = input->header.from_us; time_us < input->header.until_us;
         time_us += tick_us)
        fl_nemesis_at(agent->nemesis, (uint32_t)time_us, tick, agent);
    /* Leisurely runs find as much as hasty ones, and other things. */
    double leisure = draw_log_uniform(agent, 0.6, 3.5);
    agent->pace_us = fmin(leisure * (double)input->pace_us,
                          fmax(agent->profile.duration_us / 4.0, (double)input->pace_us));
    bool has_faults = fl_draw_kind(&agent->generator) != 0;
    agent->eagerness = has_faults * draw_log_uniform(agent, 0.015, 0.5) / leisure;
    double wait = draw_fraction(agent) / 2;
    if (input->header.event && input->header.node < record->target->nodes.count) {
        await_moment(agent);
        wait = draw_log_uniform(agent, 0.1, 1);
    }
    agent->due_us =
        (int64_t)(input->header.from_us + tick_us) + (int64_t)(wait * (double)input->pace_us);
}

static void finish(void *context) {
    struct fl_agent *agent = context;
    struct fl_error too_large = {0};
    fl_windower_advance(agent->windower, INT64_MAX, &agent->report.windows);
    if (fl_wire_encode(&agent->schedule, &agent->report.schedule, &too_large) != 0)
        fl_buffer_free(&agent->report.schedule);
    fl_windower_destroy(agent->windower);
    fl_point_reader_destroy(agent->points);
    fl_actions_destroy(agent->actions);
}

int fl_agent_run(struct fl_runner *runner, const struct fl_agent_input *input,
                 const struct fl_schedule *prefix, struct fl_run_result *result,
                 struct fl_agent_report *report, struct fl_error *err) {
    struct fl_agent agent = {
        .input = input,
        .rng = fl_rng_stream(input->header.seed, "live", 0),
        .generator = {&agent.schedule, &agent.profile, &agent.rng},
        .here = -1,
        .leaderless_us = -1,
    };
    copy_schedule(prefix, &agent.schedule);
    const struct fl_step_source source = {prefix, &agent.schedule,      &agent, start, on_event,
                                          finish, input->header.from_us};
    int status = fl_runner_play(runner, &source, NULL, result, err);
    if (status == 0)
        *report = agent.report;
    else
        fl_agent_report_free(&agent.report);
    fl_profile_free(&agent.profile);
    fl_schedule_free(&agent.schedule);
    return status;
}
