#include "search/search.h"

#include "base/file.h"
#include "search/reward.h"
#include "target/target.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

enum {
    WINDOWS_IN_RUN = 10, /* Unless the window is set. */
    PACES_MIN = 6,       /* In a run. */
    PACES_MAX = 30,
    /* Short windows give several new states in each run for ever, and Q learns nothing from a state
     * that never returns. */
    LEARNT_STATES_MAX = 4096,
    RECENT_RUNS_MAX = 512, /* Of a mutation, before its recent figures are halved. */
    YIELD_RUNS_MAX = 64,   /* Likewise, of a way. */
    PAYOFFS_EVERY = 16,    /* So many runs, their file is written. */
    RENEWAL_ODDS = 16,     /* Of a common feature's getting another moment. */
    GAIN_OF_KEEPING = 2,   /* In new states. */
    GAIN_OF_STATES_MAX = 3,
};

enum { KNOWLEDGE_VERSION = 1 };

struct fl_search {
    char *folder;
    struct fl_guides guides;
    uint32_t duration_us;
    struct fl_shared_state *shared;
    struct fl_state_file *measured; /* The campaign's. */
    /* The rest is only for live runs. */
    struct fl_state_rule rule;
    struct fl_knowledge *knowledge;
    struct fl_state_file *learnt;
    struct fl_agent_report report; /* Of the last run, if that was live. */
};

static int open_knowledge(struct fl_search *search, bool resuming, struct fl_error *err) {
    const struct fl_guides *guides = &search->guides;
    int64_t window_us = FL_MAX(search->duration_us / WINDOWS_IN_RUN, 1000);
    search->rule = (struct fl_state_rule){guides->window_us ? guides->window_us : window_us,
                                          guides->threshold, guides->per_node};
    char *path = fl_format("%s/.learner", search->folder);
    search->knowledge =
        fl_map_state(path, sizeof *search->knowledge, KNOWLEDGE_VERSION, !resuming, err);
    free(path);
    path = fl_format("%s/.learner-states", search->folder);
    if (!resuming)
        remove(path);
    search->learnt = fl_state_file_open(path, search->rule.threshold, LEARNT_STATES_MAX);
    free(path);
    return search->knowledge ? 0 : -1;
}

static bool has_bit(const uint8_t *bits, size_t size, uint64_t hash) {
    return bits[hash / CHAR_BIT % size] >> hash % CHAR_BIT & 1;
}

/* Returns true if the bit was not set. A store would dirty the page even if it was. */
static bool set_bit(uint8_t *bits, size_t size, uint64_t hash) {
    bool fresh = !has_bit(bits, size, hash);
    if (fresh)
        bits[hash / CHAR_BIT % size] |= 1U << hash % CHAR_BIT;
    return fresh;
}

/* What a run has from its parent says nothing of how rare it is. A common feature gets another
 * moment now and then, so that none depends for ever on the runs that had it first. */
static bool sight(void *context, uint64_t feature, uint32_t time_us) {
    struct fl_shared_state *shared = ((struct fl_search *)context)->shared;
    if (shared->output_branch_us > 0 && time_us <= shared->output_branch_us)
        return !has_bit(shared->known, sizeof shared->known, feature);
    if (shared->sighting_count < FL_SHARED_SIGHTINGS)
        shared->sightings[shared->sighting_count++] = feature % FL_FEATURE_SLOTS;
    return !has_bit(shared->common, sizeof shared->common, feature) ||
           (feature ^ shared->output_hash) / 256 % RENEWAL_ODDS == 0;
}

struct fl_search *fl_search_open(const char *worker_folder, struct fl_runner *runner, bool resuming,
                                 struct fl_error *err) {
    struct fl_search *search = fl_alloc(sizeof *search);
    search->folder = fl_strdup(worker_folder);
    search->guides = *fl_runner_guides(runner);
    search->duration_us =
        FL_MIN(fl_runner_target(runner)->workload.duration_ns / FL_US, FL_TIME_US_MAX);
    search->shared = fl_shared_state_create(worker_folder, !resuming, err);
    if (!search->shared || (fl_guides_with(search->guides.set, FL_GUIDE_IS_LIVE) &&
                            open_knowledge(search, resuming, err) != 0)) {
        fl_search_close(search);
        return NULL;
    }
    search->shared->guides = search->guides.set;
    search->shared->interval_us = search->guides.interval_us;
    search->shared->depth = search->guides.depth;
    search->shared->branch_share = search->guides.branch_share;
    search->shared->only_swaps = search->guides.only_swaps;
    memset(search->shared->crashes, 0, sizeof search->shared->crashes);
    /* AFL runs its queue again, which renews the moments: the target may have changed. */
    memset(search->shared->known, 0, sizeof search->shared->known);
    memset(search->shared->common, 0, sizeof search->shared->common);
    search->shared->output_hash = search->shared->output_branch_us = 0;
    search->shared->sighting_count = 0;
    if (fl_guides_with(search->guides.set, FL_GUIDE_IS_LIVE))
        fl_runner_want_moments(runner, (struct fl_moment_filter){search, sight});
    char *path = fl_format("%s/../.states", worker_folder);
    search->measured = fl_state_file_open(path, fl_state_measure.threshold, FL_STATES_MAX);
    free(path);
    return search;
}

void fl_search_close(struct fl_search *search) {
    if (!search)
        return;
    if (search->knowledge)
        munmap(search->knowledge, sizeof *search->knowledge);
    fl_state_file_close(search->learnt);
    fl_state_file_close(search->measured);
    fl_shared_state_close(search->shared);
    fl_agent_report_free(&search->report);
    free(search->folder);
    free(search);
}

void fl_search_refresh(struct fl_search *search) {
    fl_state_file_refresh(search->measured);
    if (search->learnt)
        fl_state_file_refresh(search->learnt);
}

static bool is_output(const struct fl_search *search, const struct fl_buffer *input) {
    return search->shared->output_hash == fl_input_hash(input->data, input->size);
}

struct fl_forecast fl_search_forecast(const struct fl_search *search,
                                      const struct fl_buffer *input) {
    return search && is_output(search, input) ? search->shared->output_forecast
                                              : (struct fl_forecast){0};
}

/* A little above the time of a failover, so that many faults last through one. */
static int64_t pace_of(const struct fl_search *search) {
    int64_t failover_us = search->knowledge->failover_us;
    if (search->guides.interval_us)
        return search->guides.interval_us;
    if (failover_us <= 0 || failover_us > search->duration_us)
        return search->duration_us / WINDOWS_IN_RUN;
    return FL_MIN(FL_MAX(failover_us * 5 / 4, search->duration_us / PACES_MAX),
                  search->duration_us / PACES_MIN);
}

int fl_search_run_live(struct fl_search *search, struct fl_runner *runner,
                       const struct fl_live_header *header, const struct fl_schedule *prefix,
                       struct fl_run_result *result, struct fl_buffer *written,
                       struct fl_error *err) {
    if (!search->knowledge)
        return fl_error_set(err, "the input is a live run, which this guide does not ask for");
    /* Copies, because shared memory is slow to reach from within a run. */
    struct fl_learner *learner = fl_realloc(NULL, sizeof *learner);
    struct fl_point_counts *point_counts = fl_realloc(NULL, sizeof *point_counts);
    *learner = search->knowledge->learner;
    *point_counts = search->shared->point_counts;
    bool uniform = fl_guides_has(search->guides.set, FL_GUIDE_UNIFORM);
    const struct fl_agent_input input = {.header = *header,
                                         .learner = learner,
                                         .point_counts = point_counts,
                                         .table = &search->learnt->table,
                                         .rule = search->rule,
                                         .temperature =
                                             uniform ? INFINITY : search->guides.temperature,
                                         .pace_us = pace_of(search)};
    int status = fl_agent_run(runner, &input, prefix, result, &search->report, err);
    fl_buffer_append(written, search->report.schedule.data, search->report.schedule.size);
    free(point_counts);
    free(learner);
    return status;
}

/* ---- After a run ---- */

static bool see(struct fl_shared_state *shared, uint64_t hash) {
    return set_bit(shared->seen, sizeof shared->seen, hash);
}

/* Returns how many are new to AFL, which sees only those of a clean run. */
static uint32_t learn_features(struct fl_shared_state *shared, const struct fl_run_result *result) {
    uint32_t news = 0;
    for (size_t i = 0; i < result->coverage.features.count && fl_verdict_is_clean(&result->verdict);
         i++)
        news += set_bit(shared->known, sizeof shared->known, result->coverage.features.items[i]);
    return news;
}

static struct fl_payoff news_of(struct fl_search *search, const struct fl_run_result *result,
                                const struct fl_features *states) {
    struct fl_payoff news = {.runs = 1};
    FL_EACH (state, states)
        news.states += see(search->shared, *state);
    const struct fl_run_verdict *verdict = &result->verdict;
    if (verdict->outcome == FL_OUTCOME_FINDING)
        news.findings =
            see(search->shared, XXH3_64bits(verdict->signature, strlen(verdict->signature)));
    return news;
}

static void write_payoffs(const struct fl_search *search) {
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, "mutation\truns\tkept\tstates\tfindings\n");
    for (size_t i = 0; i < FL_SHARED_MUTATIONS; i++) {
        const struct fl_payoff *payoff = &search->shared->payoffs[i];
        if (payoff->runs > 0)
            fl_buffer_printf(&text, "%.*s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n",
                             (int)sizeof payoff->name, payoff->name, payoff->runs, payoff->kept,
                             payoff->states, payoff->findings);
    }
    char *path = fl_format("%s/mutations.tsv", search->folder);
    struct fl_error ignored = {0}; /* The ledger reports a full disk. */
    fl_file_write(path, text.data, text.size, &ignored);
    free(path);
    fl_buffer_free(&text);
}

static void credit_mutations(struct fl_search *search, struct fl_payoff news) {
    struct fl_shared_state *shared = search->shared;
    for (size_t i = 0; i < FL_SHARED_MUTATIONS; i++) {
        struct fl_payoff *payoff = &shared->payoffs[i];
        if (!(shared->output_mutations >> i & 1))
            continue;
        payoff->runs++;
        payoff->kept += news.kept;
        payoff->states += news.states;
        payoff->findings += news.findings;
        payoff->recent_gain +=
            GAIN_OF_KEEPING * (news.kept + news.findings) + FL_MIN(news.states, GAIN_OF_STATES_MAX);
        if (++payoff->recent_runs >= RECENT_RUNS_MAX) {
            payoff->recent_runs /= 2;
            payoff->recent_gain /= 2;
        }
    }
    shared->output_hash = shared->output_branch_us = 0;
    /* Replacing the file costs some percent of a quick run. */
    uint64_t credited = shared->credited++;
    if (news.findings || credited < PAYOFFS_EVERY || credited % PAYOFFS_EVERY == 0)
        write_payoffs(search);
}

static void count_points(struct fl_point_counts *point_counts,
                         const struct fl_trigger_points *points) {
    point_counts->runs++;
    FL_EACH (point, points) {
        struct fl_point_count *slot = &point_counts->slots[point->kind % FL_POINT_COUNT_SLOTS];
        slot->runs++;
        slot->events = FL_MIN((uint64_t)slot->events + point->occurrences, UINT32_MAX);
    }
}

static void learn(struct fl_search *search, const struct fl_trigger_points *points,
                  struct fl_agent_report *report) {
    struct fl_knowledge *knowledge = search->knowledge;
    fl_rewards_give(&knowledge->rewards, search->learnt, search->rule.window_us,
                    &search->shared->point_counts, points, report);
    fl_learner_train(&knowledge->learner, report->decisions.items, report->decisions.count,
                     search->rule.window_us);
    int64_t known_us = knowledge->failover_us;
    if (report->failover_us > 0)
        knowledge->failover_us =
            known_us > 0 ? known_us + (report->failover_us - known_us) / 16 : report->failover_us;
}

static void hand_back(struct fl_shared_state *shared, const struct fl_buffer *schedule) {
    if (schedule->size > sizeof shared->found)
        return;
    memcpy(shared->found, schedule->data, schedule->size);
    shared->found_size = schedule->size;
}

/* The states come in order of their hashes, so the first few are a fair sample. */
static struct fl_bonus model_news_of(struct fl_shared_state *shared,
                                     const struct fl_run_result *result) {
    struct fl_bonus bonus = {0};
    FL_EACH (state, &result->model.states) {
        if (!see(shared, ~state->hash)) /* Inverted, as it may be a feature too. */
            continue;
        if (bonus.states < FL_BONUS_TIMES)
            bonus.times_us[bonus.states] = FL_MIN(state->ns / FL_US, FL_TIME_US_MAX);
        bonus.states++;
    }
    return bonus;
}

static void credit_way(struct fl_shared_state *shared, uint32_t states) {
    struct fl_yield *yield = &shared->yields[shared->output_way % FL_WAYS];
    yield->states += states;
    if (++yield->runs >= YIELD_RUNS_MAX)
        *yield = (struct fl_yield){yield->runs / 2, yield->states / 2};
}

static void grant_bonus(struct fl_shared_state *shared, const struct fl_buffer *schedule,
                        struct fl_bonus bonus) {
    bonus.input_hash = fl_input_hash(schedule->data, schedule->size);
    shared->bonuses[bonus.input_hash % FL_BONUS_SLOTS] = bonus;
}

static uint64_t hash_of_crash(const char *signature) {
    return XXH3_64bits(signature, strlen(signature)) | 1;
}

bool fl_search_has_crash(const struct fl_search *search, const char *signature) {
    uint64_t hash = hash_of_crash(signature);
    for (size_t i = 0; i < FL_SHARED_CRASHES; i++)
        if (search->shared->crashes[i] == hash)
            return true;
    return false;
}

/* Returns true if it is the first of its signature. */
static bool note_crash(struct fl_search *search, const struct fl_run_verdict *verdict) {
    if (verdict->outcome != FL_OUTCOME_FINDING || fl_search_has_crash(search, verdict->signature))
        return false;
    for (size_t i = 0; i < FL_SHARED_CRASHES; i++) {
        if (search->shared->crashes[i] == 0) {
            search->shared->crashes[i] = hash_of_crash(verdict->signature);
            break;
        }
    }
    return true;
}

void fl_search_note(struct fl_search *search, const struct fl_buffer *input,
                    const struct fl_run_result *result, struct fl_reached *reached) {
    fl_state_file_visit(search->measured, &result->coverage.windows, &reached->states);
    struct fl_payoff news = news_of(search, result, &reached->states);
    uint32_t new_features = learn_features(search->shared, result);
    news.kept = new_features > 0;
    struct fl_bonus bonus = model_news_of(search->shared, result);
    reached->new_model_states = bonus.states;
    bool is_mutant = is_output(search, input);
    if (is_mutant && fl_guides_has(search->guides.set, FL_GUIDE_MODEL))
        credit_way(search->shared, bonus.states);
    if (is_mutant)
        credit_mutations(search, news);
    /* Only PCT's own runs count, since the seeds leave most of their slots empty. */
    if (is_mutant && fl_guides_has(search->guides.set, FL_GUIDE_PCT))
        search->shared->horizon_us =
            FL_MAX(search->shared->horizon_us, result->counts.last_delivery_us);
    if (result->verdict.outcome == FL_OUTCOME_INCONCLUSIVE && !result->verdict.is_short)
        return;
    struct fl_agent_report *report = &search->report;
    bool live = report->schedule.size > 0;
    if (live)
        learn(search, &result->coverage.points, report);
    count_points(&search->shared->point_counts, &result->coverage.points);
    const struct fl_buffer *schedule = live ? &report->schedule : input;
    if (news.kept && result->coverage.moments.count > 0)
        fl_moments_save(search->folder, fl_input_hash(schedule->data, schedule->size),
                        &result->coverage.moments);
    if (news.kept && fl_guides_has(search->guides.set, FL_GUIDE_MODEL))
        grant_bonus(search->shared, schedule, bonus);
    /* AFL saves no crash of a seed. */
    bool new_crash = is_mutant && note_crash(search, &result->verdict);
    if (live && (news.kept || news.findings || new_crash))
        hand_back(search->shared, &report->schedule);
}
