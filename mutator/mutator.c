#include "mutator/mutator.h"

#include "base/knob.h"
#include "mutator/baselines.h"
#include "mutator/branch.h"
#include "mutator/deliveries.h"
#include "mutator/ending.h"
#include "mutator/guess.h"
#include "mutator/mutations.h"
#include "mutator/reconfigure.h"
#include "mutator/trim.h"
#include "proto/exchange/short_runs.h"
#include "proto/generate/baselines.h"
#include "proto/generate/deliveries.h"
#include "proto/wire.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* AFL's own number is up to twenty times this, which at a few runs a second would spend minutes
     * on the first few entries. */
    MUTANTS_PER_PICK = 6,
    /* An entry of another configuration may well not do in this one what it was kept for. */
    MUTANTS_PER_FOREIGN_PICK = 2,
    /* The archive needs no pick, and with a long queue one costs AFL more than a run. */
    MUTANTS_PER_IDLE_PICK = 256,
    CHECKPOINTS_IN_RUN = 50, /* Moments that are close together share one. */
    STACK_MAX = 4,
    ATTEMPTS = 8,
    CHOOSY_ATTEMPTS = 3,
    LEAD_OUT_US_MAX = 1000000, /* A complete run goes on for so long after its last step. */
};

struct fl_mutator {
    struct fl_rng rng;
    struct fl_schedule known; /* The last profile seen and its settings, for inputs without one. */
    struct fl_buffer output, description;
    uint64_t mutations;         /* A bit for each behind the output. */
    enum fl_way way;            /* Of the output. */
    struct fl_live_header live; /* Its mark is set if the output is one. */
    char *folder;               /* That of afl-fuzz, once it has a shared state. */
    struct fl_shared_state *shared;
    struct fl_configuration_exchange *exchange; /* NULL unless the campaign explores. */
    struct fl_archive *archive;                 /* NULL unless the guides branch. */
    struct fl_pick pick;
    uint32_t branches_left;      /* From that pick. */
    bool is_branch;              /* The output is one. */
    struct fl_forecast forecast; /* Of the output. */
    unsigned seed;
    struct fl_trim trim;
    int32_t trim_rounds;
};

struct input {
    const uint8_t *bytes;
    size_t size;
};

struct fl_mutator *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    struct fl_mutator *mutator = fl_alloc(sizeof *mutator);
    mutator->seed = seed;
    mutator->rng = fl_rng_stream(seed, "mutator", 0);
    return mutator;
}

void afl_custom_deinit(struct fl_mutator *mutator) {
    fl_schedule_free(&mutator->known);
    fl_buffer_free(&mutator->output);
    fl_buffer_free(&mutator->description);
    fl_trim_free(&mutator->trim);
    fl_archive_destroy(mutator->archive);
    fl_shared_state_close(mutator->shared);
    fl_configuration_exchange_close(mutator->exchange);
    free(mutator->folder);
    free(mutator);
}

/* The shared state counts the mutations, then those of deliveries, the guides and `branch`. */
#define FIRST_DELIVERY_ROW fl_mutation_count
#define FIRST_GUIDE_ROW (FIRST_DELIVERY_ROW + FL_DELIVERY_MUTATIONS)
#define BRANCH_ROW (FIRST_GUIDE_ROW + FL_GUIDE_COUNT)
#define LIVE_ON_ROW (BRANCH_ROW + 1)

static const char *row_name(size_t row) {
    return row < FIRST_DELIVERY_ROW ? fl_mutations[row].name
           : row < FIRST_GUIDE_ROW  ? fl_delivery_mutations[row - FIRST_DELIVERY_ROW].name
           : row < BRANCH_ROW       ? fl_guide_name(row - FIRST_GUIDE_ROW)
           : row == BRANCH_ROW      ? "branch"
                                    : "live-on";
}

/* Another version may have left other rows. Those that this one lacks move to the end. */
static void place_payoff(struct fl_payoff *payoffs, size_t row) {
    size_t found = row;
    while (found < FL_SHARED_MUTATIONS - 1 && payoffs[found].name[0] &&
           strncmp(payoffs[found].name, row_name(row), sizeof payoffs->name) != 0)
        found++;
    struct fl_payoff payoff = payoffs[found];
    if (strncmp(payoff.name, row_name(row), sizeof payoff.name) != 0)
        payoff = (struct fl_payoff){0};
    snprintf(payoff.name, sizeof payoff.name, "%s", row_name(row));
    payoffs[found] = payoffs[row];
    payoffs[row] = payoff;
}

/* Not at the start, because the shim makes the shared state only at its first run. */
static void join_shared(struct fl_mutator *mutator) {
    const char *folder = getenv(FL_WORKER_VARIABLE);
    if (mutator->shared || !folder || !(mutator->shared = fl_shared_state_join(folder)))
        return;
    mutator->folder = fl_strdup(folder);
    mutator->exchange = fl_configuration_exchange_join(folder);
    if (fl_guides_with(mutator->shared->guides, FL_GUIDE_BRANCHES) &&
        fl_guides_baseline(mutator->shared->guides) == FL_GUIDE_COUNT)
        mutator->archive = fl_archive_create(folder);
    assert(LIVE_ON_ROW < FL_SHARED_MUTATIONS);
    for (size_t row = 0; row <= LIVE_ON_ROW; row++)
        place_payoff(mutator->shared->payoffs, row);
}

static bool has_profile(const struct fl_schedule *schedule) {
    return schedule->profile.lists[FL_PROFILE_NODES].count > 0 && schedule->profile.duration_us > 0;
}

static bool same_names(const struct fl_names *left, const struct fl_names *right) {
    for (size_t i = 0; i < left->count && i < right->count; i++) {
        if (strcmp(left->items[i], right->items[i]) != 0)
            return false;
    }
    return left->count == right->count;
}

/* Bytes that are no schedule read as the empty one. A mutant is no longer the finding that its
 * parent was, so it loses the signature, and it is short only by a draw of its own. */
static void read_input(struct fl_mutator *mutator, struct input input,
                       struct fl_schedule *schedule) {
    struct fl_error ignored = {0};
    fl_schedule_parse(input.bytes, input.size, schedule, &ignored);
    fl_schedule_restore_length(schedule);
    fl_schedule_sort(schedule);
    fl_names_free(&schedule->spare);
    free(schedule->signature);
    schedule->signature = NULL;
    schedule->revision = 0;
    fl_names_free(&schedule->origin);
    if (has_profile(schedule)) {
        fl_schedule_free(&mutator->known);
        fl_profile_copy(&schedule->profile, &mutator->known.profile);
        fl_names_add_all(&mutator->known.settings, &schedule->settings);
    }
}

/* Other settings may mean other nodes, so the known profile does not serve for those. */
static void adopt_known_profile(const struct fl_mutator *mutator, struct fl_schedule *schedule) {
    if (has_profile(schedule) || !has_profile(&mutator->known))
        return;
    if (schedule->settings.count == 0)
        fl_names_add_all(&schedule->settings, &mutator->known.settings);
    if (!same_names(&schedule->settings, &mutator->known.settings))
        return;
    fl_profile_free(&schedule->profile);
    fl_profile_copy(&mutator->known.profile, &schedule->profile);
}

static void note_mutation(struct fl_mutator *mutator, size_t row) {
    fl_buffer_printf(&mutator->description, "%s%s", mutator->mutations ? "+" : "", row_name(row));
    mutator->mutations |= UINT64_C(1) << row;
}

static void begin_output(struct fl_mutator *mutator) {
    fl_buffer_free(&mutator->description);
    mutator->mutations = 0;
    mutator->live.mark = 0;
}

/* A baseline takes only the profile and the settings from the parent. */
static bool apply_baseline(struct fl_mutator *mutator, const struct fl_generator *generator) {
    enum fl_guide guide = fl_guides_baseline(mutator->shared ? mutator->shared->guides : 0);
    if (!fl_baseline_generate(guide, generator, mutator->shared))
        return false;
    note_mutation(mutator, FIRST_GUIDE_ROW + guide);
    return true;
}

static void apply_stack(struct fl_mutator *mutator, const struct fl_mutant *mutant) {
    const struct fl_mutation *mutation = NULL;
    int applied = 0;
    do {
        mutation = fl_mutate(mutant, applied == 0);
        note_mutation(mutator, mutation - fl_mutations);
    } while (!mutation->alone && ++applied < STACK_MAX && fl_rng_one_in(&mutator->rng, 2));
}

/* False if the target has no delivery schedules. */
static bool apply_to_deliveries(struct fl_mutator *mutator, const struct fl_mutant *mutant) {
    if (!fl_profile_delivers(mutant->generator.profile))
        return false;
    uint32_t applied = fl_mutate_deliveries(mutant, mutator->shared && mutator->shared->only_swaps);
    for (size_t i = 0; i < FL_DELIVERY_MUTATIONS; i++) {
        if (applied >> i & 1)
            note_mutation(mutator, FIRST_DELIVERY_ROW + i);
    }
    return true;
}

/* False if the mutant is to be an ordinary one. */
static bool apply_for_model(struct fl_mutator *mutator, const struct fl_mutant *mutant,
                            const struct fl_bonus *bonus) {
    mutator->way = fl_way_draw(mutator->shared, &mutator->rng);
    if (mutator->way == FL_WAY_AFRESH) {
        mutant->generator.schedule->steps.count = 0;
        fl_generate_random(&mutant->generator, 0);
        note_mutation(mutator, FIRST_GUIDE_ROW + FL_GUIDE_RANDOM);
    } else if (mutator->way == FL_WAY_BRANCH && fl_branch(mutant, bonus)) {
        note_mutation(mutator, BRANCH_ROW);
    } else {
        mutator->way = FL_WAY_MUTATE;
    }
    return mutator->way != FL_WAY_MUTATE;
}

static void mutate(struct fl_mutator *mutator, struct fl_schedule *schedule,
                   const struct fl_schedule *other, const struct fl_bonus *bonus) {
    bool live_runs = mutator->shared && fl_guides_with(mutator->shared->guides, FL_GUIDE_IS_LIVE);
    struct fl_profile guessed = {0};
    struct fl_mutant mutant = {.generator = {schedule, &schedule->profile, &mutator->rng},
                               .other = other,
                               .shared = mutator->shared,
                               .live = live_runs ? &mutator->live : NULL};
    if (!has_profile(schedule)) {
        fl_guess_profile(schedule, &guessed);
        mutant.generator.profile = &guessed;
    }
    begin_output(mutator);
    if (mutator->archive && !live_runs && !fl_profile_delivers(mutant.generator.profile) &&
        fl_rng_below(&mutator->rng, 100) >= (uint64_t)K("edit", 10)) {
        schedule->steps.count = 0;
        fl_generate_random(&mutant.generator,
                           mutant.generator.profile->duration_us /
                               fl_log_uniform(&mutator->rng, K("ilo", 4), K("ihi", 20)));
        note_mutation(mutator, FIRST_GUIDE_ROW + FL_GUIDE_RANDOM);
    } else if (!apply_for_model(mutator, &mutant, bonus) &&
               !apply_baseline(mutator, &mutant.generator) &&
               !apply_to_deliveries(mutator, &mutant))
        apply_stack(mutator, &mutant);
    fl_profile_free(&guessed);
}

/* Leaves out steps from the end until it fits. */
static bool write_output(struct fl_mutator *mutator, struct fl_schedule *schedule,
                         size_t max_size) {
    struct fl_error ignored;
    for (;;) {
        fl_buffer_free(&mutator->output);
        if (mutator->live.mark)
            fl_buffer_append(&mutator->output, &mutator->live, sizeof mutator->live);
        if (fl_wire_encode(schedule, &mutator->output, &ignored) != 0)
            return false;
        if (mutator->output.size <= max_size)
            return true;
        size_t excess = (mutator->output.size - max_size - 1) / FL_WIRE_STEP_BYTES + 1;
        if (excess > schedule->steps.count)
            return false;
        schedule->steps.count -= excess;
    }
}

/* The time of the first fault, up to a twentieth of the workload. One that comes sooner often keeps
 * every request from succeeding, and the run then tests nothing. */
static uint32_t lead_in(const struct fl_schedule *schedule) {
    uint32_t lead_us = schedule->profile.duration_us / 20;
    FL_EACH (step, &schedule->steps)
        if (fl_kind_is_fault(step->kind) && !fl_profile_delivers(&schedule->profile))
            lead_us = FL_MIN(lead_us, step->time_us);
    return lead_us;
}

/* The mutants that are left complete are the sample that can show a bug of recovery although it
 * reaches nothing new. To choose it beforehand costs less than to run those twice. */
static void maybe_end_early(struct fl_mutator *mutator, struct fl_schedule *schedule) {
    double share = mutator->shared ? mutator->shared->short_share : 0;
    if (share <= 0 || !has_profile(schedule) ||
        (double)fl_rng_below(&mutator->rng, 100) >= share * 100)
        return;
    uint64_t duration_us = schedule->profile.duration_us, last_us = 0;
    bool open = mutator->live.mark; /* A step may apply at any time in the workload. */
    FL_EACH (step, &schedule->steps) {
        last_us = FL_MAX(last_us, step->time_us);
        open |= step->trigger.event != NULL;
    }
    uint64_t end_us = last_us + FL_MIN(duration_us / 10, LEAD_OUT_US_MAX);
    end_us = FL_MIN(open ? FL_MAX(end_us, duration_us) : end_us, FL_TIME_US_MAX);
    fl_schedule_add(schedule, (struct fl_step){.kind = FL_STEP_END, .time_us = end_us});
}

/* A schedule that loses all its steps on the way gets new ones. */
static bool reconfigure(struct fl_mutator *mutator, struct fl_schedule *schedule) {
    bool changed = fl_reconfigure(mutator->exchange, schedule);
    if (changed && schedule->steps.count == 0 && has_profile(schedule))
        fl_generate_schedule(&(struct fl_generator){schedule, &schedule->profile, &mutator->rng});
    return changed;
}

/* Fails if the mutant is its parent again, or passes a limit, or if names in the profile make
 * no valid step; and if `choosy`, also if a mutation has shortened its lead-in. */
static bool try_mutant(struct fl_mutator *mutator, struct input parent, struct input partner,
                       size_t max_size, bool choosy) {
    struct fl_schedule schedule = {0};
    struct fl_schedule other = {0};
    read_input(mutator, partner, &other);
    read_input(mutator, parent, &schedule);
    adopt_known_profile(mutator, &schedule);
    bool is_foreign = reconfigure(mutator, &schedule);
    if (other.steps.count > 0)
        fl_reconfigure(mutator->exchange, &other);
    if (!same_names(&schedule.settings, &other.settings))
        fl_schedule_free(&other);
    uint32_t lead_us = lead_in(&schedule);
    /* What the parent's run did says nothing of a run in another configuration. */
    mutate(mutator, &schedule, &other,
           is_foreign ? NULL : fl_bonus_find(mutator->shared, parent.bytes, parent.size));
    bool mutated = mutator->mutations & ((UINT64_C(1) << fl_mutation_count) - 1);
    bool hasty = choosy && mutated && lead_in(&schedule) < lead_us;
    maybe_end_early(mutator, &schedule);
    bool written = !hasty && write_output(mutator, &schedule, max_size);
    fl_schedule_free(&schedule);
    fl_schedule_free(&other);
    return written && (mutator->output.size != parent.size ||
                       memcmp(mutator->output.data, parent.bytes, parent.size) != 0);
}

/* Tells the shim of the entry, and returns true if its mutants will have other settings. */
static bool note_pick(struct fl_mutator *mutator, struct input entry) {
    struct fl_schedule schedule = {0};
    struct fl_error ignored = {0};
    if (fl_schedule_parse(entry.bytes, entry.size, &schedule, &ignored) == 0) {
        fl_schedule_restore_length(&schedule);
        fl_slot_store(&mutator->exchange->picked, &schedule, &ignored);
    }
    mutator->exchange->seed = mutator->seed;
    bool is_foreign = fl_reconfigure(mutator->exchange, &schedule);
    fl_schedule_free(&schedule);
    return is_foreign;
}

/* Only schedules of faults have moments to branch from. */
static bool branches(const struct fl_mutator *mutator) {
    return mutator->archive && !fl_profile_delivers(&mutator->known.profile);
}

uint32_t afl_custom_fuzz_count(struct fl_mutator *mutator, const uint8_t *bytes, size_t size) {
    join_shared(mutator);
    struct fl_schedule schedule = {0};
    read_input(mutator, (struct input){bytes, size}, &schedule);
    fl_schedule_free(&schedule);
    bool is_foreign = mutator->exchange && note_pick(mutator, (struct input){bytes, size});
    if (branches(mutator)) {
        fl_archive_scan(mutator->archive);
        return MUTANTS_PER_IDLE_PICK;
    }
    if (is_foreign)
        return MUTANTS_PER_FOREIGN_PICK;
    return MUTANTS_PER_PICK + fl_bonus_claim(fl_bonus_find(mutator->shared, bytes, size));
}

/* A seed has not run yet, and so has no moments. */
uint8_t afl_custom_queue_new_entry(struct fl_mutator *mutator, const char *path,
                                   const char *origin) {
    if (origin && branches(mutator))
        fl_archive_add(mutator->archive, path);
    return 0;
}

static void go_on_live(struct fl_mutator *mutator, const struct fl_schedule *prefix) {
    const struct fl_rare_moment *moment = mutator->pick.moment;
    struct fl_live_header *live = &mutator->live;
    *live = (struct fl_live_header){FL_LIVE_MARK, fl_rng_next(&mutator->rng),
                                    moment->point.time_us / 1000 * 1000,
                                    moment->family == FL_FAMILY_POINT ? moment->point.kind : 0};
    FL_EACH (step, &prefix->steps)
        live->from_us = FL_MAX(live->from_us, step->time_us);
    note_mutation(mutator, LIVE_ON_ROW);
}

static void add_ending(struct fl_mutator *mutator, const struct fl_generator *generator) {
    struct fl_schedule *schedule = generator->schedule;
    uint32_t end_us = fl_draw_ending(generator, mutator->archive, mutator->pick);
    if (fl_rng_below(&mutator->rng, 100) < (uint64_t)K("short", 60))
        fl_schedule_add(schedule, (struct fl_step){.kind = FL_STEP_END, .time_us = end_us});
    else
        fl_schedule_set_length(schedule, end_us);
    fl_schedule_sort(schedule);
    uint32_t grid_us = FL_MAX(generator->profile->duration_us / CHECKPOINTS_IN_RUN, 1);
    mutator->forecast = (struct fl_forecast){
        mutator->pick.moment->point.since_us / grid_us * grid_us, mutator->branches_left + 1};
    note_mutation(mutator, BRANCH_ROW);
}

/* False if the mutant is to come from AFL's own pick. */
static bool try_branch(struct fl_mutator *mutator, size_t max_size) {
    bool is_live = fl_guides_with(mutator->shared->guides, FL_GUIDE_IS_LIVE);
    if (mutator->branches_left == 0) {
        if (fl_rng_below(&mutator->rng, 100) < (uint64_t)(is_live ? 85 : K("fresh", 25)) ||
            !fl_archive_pick(mutator->archive, &mutator->rng, &mutator->pick))
            return false;
        mutator->branches_left = is_live ? 1 : K("burst", 6);
    }
    mutator->branches_left--;
    const struct fl_entry *entry = mutator->pick.entry;
    const struct fl_trigger_point *point = &mutator->pick.moment->point;
    struct fl_schedule schedule = {0};
    read_input(mutator, (struct input){(const uint8_t *)entry->bytes.data, entry->bytes.size},
               &schedule);
    adopt_known_profile(mutator, &schedule);
    bool made = has_profile(&schedule) && FL_MAX(point->node, point->peer) <
                                              (int)schedule.profile.lists[FL_PROFILE_NODES].count;
    if (made) {
        begin_output(mutator);
        fl_moments_cut(&entry->moments, mutator->pick.moment, &schedule);
        if (is_live)
            go_on_live(mutator, &schedule);
        else
            add_ending(mutator,
                       &(struct fl_generator){&schedule, &schedule.profile, &mutator->rng});
        fl_buffer_printf(&mutator->description, ",from:%06u", entry->id);
        made = write_output(mutator, &schedule, max_size);
    }
    fl_schedule_free(&schedule);
    return made;
}

static void count_last_run(struct fl_mutator *mutator) {
    struct fl_shared_state *shared = mutator->shared;
    fl_archive_count(mutator->archive, mutator->is_branch ? &mutator->pick : NULL, shared->features,
                     FL_MIN(shared->feature_count, FL_SHARED_FEATURES), shared->news);
    shared->feature_count = shared->news = 0;
    mutator->is_branch = false;
    mutator->forecast = (struct fl_forecast){0};
}

/* AFL 4.04c wants a buffer even for 0 bytes. */
static size_t hand_over(struct fl_mutator *mutator, uint8_t **out) {
    fl_buffer_append(&mutator->output, "", 0);
    *out = (uint8_t *)mutator->output.data;
    return mutator->output.size;
}

static void make_mutant(struct fl_mutator *mutator, struct input parent, struct input partner,
                        size_t max_size) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (try_mutant(mutator, parent, partner, max_size, attempt < CHOOSY_ATTEMPTS))
            return;
    }
    struct fl_schedule fresh = {0};
    mutate(mutator, &fresh, &(struct fl_schedule){0}, NULL);
    if (!write_output(mutator, &fresh, max_size))
        fl_buffer_free(&mutator->output);
    fl_schedule_free(&fresh);
}

/* The description stays, as it is that of the live run. */
static bool take_found(struct fl_mutator *mutator, size_t max_size) {
    struct fl_shared_state *shared = mutator->shared;
    size_t size = shared ? shared->found_size : 0;
    if (size == 0)
        return false;
    shared->found_size = 0;
    if (size > FL_MIN(max_size, sizeof shared->found))
        return false;
    fl_buffer_free(&mutator->output);
    fl_buffer_append(&mutator->output, shared->found, size);
    if (mutator->description.size == 0)
        fl_buffer_printf(&mutator->description, "live");
    return true;
}

static bool take_completion(struct fl_mutator *mutator, size_t max_size) {
    if (!mutator->shared || !fl_completions_take(mutator->shared, &mutator->output) ||
        mutator->output.size > max_size)
        return false;
    fl_buffer_free(&mutator->description);
    fl_buffer_printf(&mutator->description, "complete");
    mutator->mutations = 0;
    return true;
}

/* The shim empties the slot when it gets the input. */
static bool take_untried(struct fl_mutator *mutator, size_t max_size) {
    const struct fl_schedule_slot *slot = mutator->exchange ? &mutator->exchange->untried : NULL;
    if (!slot || slot->size == 0 || slot->size > FL_MIN(max_size, sizeof slot->bytes))
        return false;
    fl_buffer_free(&mutator->output);
    fl_buffer_append(&mutator->output, slot->bytes, slot->size);
    fl_buffer_free(&mutator->description);
    fl_buffer_printf(&mutator->description, "configuration");
    return true;
}

size_t afl_custom_fuzz(struct fl_mutator *mutator, const uint8_t *bytes, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size) {
    join_shared(mutator);
    if (mutator->archive)
        count_last_run(mutator);
    if (take_found(mutator, max_size))
        return hand_over(mutator, out);
    if (!take_completion(mutator, max_size)) {
        if (take_untried(mutator, max_size))
            return hand_over(mutator, out);
        mutator->is_branch = branches(mutator) && try_branch(mutator, max_size);
        if (!mutator->is_branch)
            make_mutant(mutator, (struct input){bytes, size},
                        (struct input){other, other ? other_size : 0}, max_size);
    }
    if (mutator->shared) {
        mutator->shared->output_hash = fl_input_hash(mutator->output.data, mutator->output.size);
        mutator->shared->output_mutations = mutator->mutations;
        mutator->shared->output_way = mutator->way;
        mutator->shared->output_branch_us =
            mutator->is_branch ? mutator->pick.moment->point.time_us : 0;
        mutator->shared->output_forecast = mutator->forecast;
    }
    return hand_over(mutator, out);
}

const char *afl_custom_describe(struct fl_mutator *mutator, size_t max_length) {
    if (mutator->description.size == 0)
        return "";
    if (mutator->description.size > max_length)
        mutator->description.data[max_length] = '\0';
    return mutator->description.data;
}

int32_t afl_custom_init_trim(struct fl_mutator *mutator, const uint8_t *bytes, size_t size) {
    fl_trim_start(&mutator->trim, bytes, size);
    mutator->trim_rounds = (int32_t)fl_trim_left(&mutator->trim);
    return mutator->trim_rounds;
}

size_t afl_custom_trim(struct fl_mutator *mutator, uint8_t **out) {
    fl_buffer_free(&mutator->output);
    if (fl_trim_left(&mutator->trim) > 0)
        fl_trim_offer(&mutator->trim, &mutator->output);
    return hand_over(mutator, out);
}

int32_t afl_custom_post_trim(struct fl_mutator *mutator, unsigned char kept) {
    if (fl_trim_left(&mutator->trim) > 0)
        fl_trim_answer(&mutator->trim, kept);
    return mutator->trim_rounds - (int32_t)fl_trim_left(&mutator->trim);
}
