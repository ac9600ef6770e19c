#include "mutator/mutator.h"

#include "mutator/bonus.h"
#include "mutator/reconfigure.h"
#include "mutator/stages.h"
#include "mutator/state.h"
#include "proto/generate/deliveries.h"
#include "proto/length.h"

#include <stdlib.h>

enum {
    /* AFL's own number is up to twenty times this, which at a few runs a second would spend minutes
     * on the first few entries. */
    MUTANTS_PER_PICK = 6,
    /* An entry of another configuration may well not do in this one what it was kept for. */
    MUTANTS_PER_FOREIGN_PICK = 2,
    /* The archive needs no pick, and with a long queue one costs AFL more than a run. */
    MUTANTS_PER_IDLE_PICK = 256,
    PICKS_PER_SCAN = MUTANTS_PER_IDLE_PICK / MUTANTS_PER_PICK,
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
    fl_output_free(&mutator->output);
    fl_trim_free(&mutator->trim);
    fl_archive_destroy(mutator->archive);
    fl_shared_state_close(mutator->shared);
    fl_configuration_exchange_close(mutator->exchange);
    free(mutator);
}

/* Not at the start, because the shim makes the shared state only at its first run. */
static void join_shared(struct fl_mutator *mutator) {
    const char *folder = getenv(FL_WORKER_VARIABLE);
    if (mutator->shared || !folder || !(mutator->shared = fl_shared_state_join(folder)))
        return;
    mutator->exchange = fl_configuration_exchange_join(folder);
    if (fl_guides_with(mutator->shared->guides, FL_GUIDE_IS_LIVE))
        mutator->archive = fl_archive_create(folder);
    fl_output_name_rows(mutator->shared);
}

/* Tells the shim of the entry, and returns true if its mutants will have other settings. */
static bool note_pick(struct fl_mutator *mutator, struct fl_bytes entry) {
    struct fl_schedule schedule = {0};
    struct fl_error ignored = {0};
    if (fl_schedule_parse(entry.data, entry.size, &schedule, &ignored) == 0) {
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
    fl_parent_read(&mutator->known, (struct fl_bytes){bytes, size}, &schedule);
    fl_schedule_free(&schedule);
    bool is_foreign = mutator->exchange && note_pick(mutator, (struct fl_bytes){bytes, size});
    if (branches(mutator) && !fl_guides_with(mutator->shared->guides, FL_GUIDE_MUTATES)) {
        fl_archive_scan(mutator->archive);
        return MUTANTS_PER_IDLE_PICK;
    }
    if (branches(mutator) && mutator->picks++ % PICKS_PER_SCAN == 0)
        fl_archive_scan(mutator->archive);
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

/* AFL 4.04c wants a buffer even for 0 bytes. */
static size_t hand_over(struct fl_mutator *mutator, uint8_t **out) {
    fl_buffer_append(&mutator->output.bytes, "", 0);
    *out = (uint8_t *)mutator->output.bytes.data;
    return mutator->output.bytes.size;
}

static void replace_bytes(struct fl_output *output, const void *bytes, size_t size) {
    fl_buffer_free(&output->bytes);
    fl_buffer_append(&output->bytes, bytes, size);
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
    replace_bytes(&mutator->output, shared->found, size);
    if (mutator->output.description.size == 0)
        fl_buffer_printf(&mutator->output.description, "live");
    return true;
}

/* The shim empties the slot when it gets the input. */
static bool take_untried(struct fl_mutator *mutator, size_t max_size) {
    const struct fl_schedule_slot *slot = mutator->exchange ? &mutator->exchange->untried : NULL;
    if (!slot || slot->size == 0 || slot->size > FL_MIN(max_size, sizeof slot->bytes))
        return false;
    fl_output_free(&mutator->output);
    replace_bytes(&mutator->output, slot->bytes, slot->size);
    fl_output_note(&mutator->output, "configuration");
    return true;
}

size_t afl_custom_fuzz(struct fl_mutator *mutator, const uint8_t *bytes, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size) {
    join_shared(mutator);
    if (mutator->archive)
        fl_archive_count(mutator->archive, mutator->shared);
    if (take_found(mutator, max_size) || take_untried(mutator, max_size))
        return hand_over(mutator, out);
    if (!branches(mutator) || !fl_make_branch(mutator, max_size))
        fl_make_mutant(mutator, (struct fl_bytes){bytes, size},
                       (struct fl_bytes){other, other ? other_size : 0}, max_size);
    if (mutator->shared)
        fl_output_announce(&mutator->output, mutator->shared);
    return hand_over(mutator, out);
}

const char *afl_custom_describe(struct fl_mutator *mutator, size_t max_length) {
    if (mutator->output.description.size == 0)
        return "";
    if (mutator->output.description.size > max_length)
        mutator->output.description.data[max_length] = '\0';
    return mutator->output.description.data;
}

size_t afl_custom_post_process(struct fl_mutator *mutator, uint8_t *bytes, size_t size,
                               uint8_t **out) {
    *out = bytes;
    return fl_stages_want_run(&mutator->output.bytes, bytes, size) ? size : 0;
}

int32_t afl_custom_init_trim(struct fl_mutator *mutator, const uint8_t *bytes, size_t size) {
    if (!fl_stages_want_trimming())
        return 0;
    fl_trim_start(&mutator->trim, bytes, size);
    mutator->trim_rounds = (int32_t)fl_trim_left(&mutator->trim);
    return mutator->trim_rounds;
}

size_t afl_custom_trim(struct fl_mutator *mutator, uint8_t **out) {
    fl_buffer_free(&mutator->output.bytes);
    if (fl_trim_left(&mutator->trim) > 0)
        fl_trim_offer(&mutator->trim, &mutator->output.bytes);
    return hand_over(mutator, out);
}

int32_t afl_custom_post_trim(struct fl_mutator *mutator, unsigned char kept) {
    if (fl_trim_left(&mutator->trim) > 0)
        fl_trim_answer(&mutator->trim, kept);
    return mutator->trim_rounds - (int32_t)fl_trim_left(&mutator->trim);
}
