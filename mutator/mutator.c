#include "mutator/mutator.h"

#include "mutator/guess.h"
#include "mutator/mutations.h"
#include "mutator/trim.h"
#include "proto/wire.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* AFL's own number is up to ten times this, which at a few runs a second would spend minutes
     * on the first few entries. */
    MUTANTS_PER_PICK = 12,
    STACK_MAX = 4,
    ATTEMPTS = 8,
};

struct fl_mutator {
    struct fl_rng rng;
    struct fl_schedule known; /* The last profile seen and its settings, for inputs without one. */
    struct fl_buffer output, description;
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
    mutator->rng = fl_rng_stream(seed, "mutator", 0);
    return mutator;
}

void afl_custom_deinit(struct fl_mutator *mutator) {
    fl_schedule_free(&mutator->known);
    fl_buffer_free(&mutator->output);
    fl_buffer_free(&mutator->description);
    fl_trim_free(&mutator->trim);
    free(mutator);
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
 * parent was, so it loses the signature. */
static void read_input(struct fl_mutator *mutator, struct input input,
                       struct fl_schedule *schedule) {
    struct fl_error ignored = {0};
    fl_schedule_parse(input.bytes, input.size, schedule, &ignored);
    fl_schedule_sort(schedule);
    fl_names_free(&schedule->spare);
    free(schedule->signature);
    schedule->signature = NULL;
    schedule->revision = 0;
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

static void apply_stack(struct fl_mutator *mutator, struct fl_schedule *schedule,
                        const struct fl_schedule *other) {
    struct fl_profile guessed = {0};
    struct fl_mutant mutant = {{schedule, &schedule->profile, &mutator->rng}, other};
    if (!has_profile(schedule)) {
        fl_guess_profile(schedule, &guessed);
        mutant.generator.profile = &guessed;
    }
    fl_buffer_free(&mutator->description);
    int applied = 0;
    do {
        fl_buffer_printf(&mutator->description, "%s%s", applied > 0 ? "+" : "",
                         fl_mutate(&mutant)->name);
    } while (++applied < STACK_MAX && fl_rng_one_in(&mutator->rng, 2));
    fl_profile_free(&guessed);
}

/* Leaves out steps from the end until it fits. */
static bool write_output(struct fl_mutator *mutator, struct fl_schedule *schedule,
                         size_t max_size) {
    struct fl_error ignored;
    for (;;) {
        fl_buffer_free(&mutator->output);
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

/* Fails if the mutant is its parent again, or passes a limit, or if names in the profile make
 * no valid step. */
static bool try_mutant(struct fl_mutator *mutator, struct input parent, struct input partner,
                       size_t max_size) {
    struct fl_schedule schedule = {0};
    struct fl_schedule other = {0};
    read_input(mutator, partner, &other);
    read_input(mutator, parent, &schedule);
    adopt_known_profile(mutator, &schedule);
    if (!same_names(&schedule.settings, &other.settings))
        fl_schedule_free(&other);
    apply_stack(mutator, &schedule, &other);
    bool written = write_output(mutator, &schedule, max_size);
    fl_schedule_free(&schedule);
    fl_schedule_free(&other);
    return written && (mutator->output.size != parent.size ||
                       memcmp(mutator->output.data, parent.bytes, parent.size) != 0);
}

uint32_t afl_custom_fuzz_count(struct fl_mutator *mutator, const uint8_t *bytes, size_t size) {
    (void)mutator, (void)bytes, (void)size;
    return MUTANTS_PER_PICK;
}

/* AFL 4.04c wants a buffer even for 0 bytes. */
static size_t hand_over(struct fl_mutator *mutator, uint8_t **out) {
    fl_buffer_append(&mutator->output, "", 0);
    *out = (uint8_t *)mutator->output.data;
    return mutator->output.size;
}

size_t afl_custom_fuzz(struct fl_mutator *mutator, const uint8_t *bytes, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size) {
    struct input parent = {bytes, size};
    struct input partner = {other, other ? other_size : 0};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (try_mutant(mutator, parent, partner, max_size))
            return hand_over(mutator, out);
    }
    struct fl_schedule fresh = {0};
    apply_stack(mutator, &fresh, &(struct fl_schedule){0});
    if (!write_output(mutator, &fresh, max_size))
        fl_buffer_free(&mutator->output);
    fl_schedule_free(&fresh);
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
