#include "proto/wire.h"
#include "test/support/command.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static struct fl_buffer wire_of_text(const char *text) {
    struct fl_schedule schedule = test_schedule(text);
    struct fl_buffer bytes = test_wire(&schedule);
    fl_schedule_free(&schedule);
    return bytes;
}

/* NULL if the bytes are refused, with the reason in `err`. */
static const char *text_of_wire(const void *bytes, size_t size, struct fl_error *err) {
    struct fl_schedule schedule = {0};
    if (fl_schedule_parse(bytes, size, &schedule, err) != 0)
        return NULL;
    const char *text = test_schedule_text(&schedule);
    fl_schedule_free(&schedule);
    return text;
}

static void expect_lossless(const struct fl_buffer *wire) {
    struct fl_error err = {0};
    const char *text = text_of_wire(wire->data, wire->size, &err);
    cr_assert(text, "%s; FL_SEED=%" PRIu64, err.message, test_seed());
    struct fl_buffer again = wire_of_text(text);
    cr_assert(again.size == wire->size && memcmp(again.data, wire->data, again.size) == 0,
              "FL_SEED=%" PRIu64 " changed:\n%s", test_seed(), text);
    fl_buffer_free(&again);
}

/* Kept schedules depend on these bytes, so this test never changes. */
Test(schedule_wire, keeps_the_layout_of_version_1) {
    struct fl_buffer wire = wire_of_text("set a=b\n"
                                         "2s delay leader to n2 300ms after 5 fsync on n1\n"
                                         "profile nodes n1 n2\n");
    struct fl_buffer hex = {0};
    for (size_t i = 0; i < 73; i++)
        fl_buffer_printf(&hex, "%02x", (unsigned char)wire.data[i]);
    cr_expect_str_eq(hex.data,
                     "0a1e0d80841e0015040800001d0304500025e09304002d00000000350800bbf4" /* Step */
                     "10011a1c0a026e310a026e325a056673796e635a066c65616465726203613d62"
                     "25327f70a42ae40130" /* Check, and the start of the filler */);
    cr_expect_eq(wire.size, 300);
    fl_buffer_free(&hex);
    fl_buffer_free(&wire);
}

Test(schedule_wire, goes_to_text_and_back_also_after_steps_are_cut_out) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    for (int round = 0; round < 300; round++) {
        struct fl_schedule schedule = test_random_schedule(&rng);
        struct fl_buffer wire = test_wire(&schedule);
        expect_lossless(&wire);
        for (size_t left = schedule.steps.count; left > 0; left--) {
            char *record = wire.data + fl_rng_below(&rng, left) * FL_WIRE_STEP_BYTES;
            wire.size -= FL_WIRE_STEP_BYTES;
            memmove(record, record + FL_WIRE_STEP_BYTES, wire.data + wire.size - record);
            expect_lossless(&wire);
        }
        fl_buffer_free(&wire);
        fl_schedule_free(&schedule);
    }
}

static bool is_mark(size_t at, char byte, size_t steps) {
    size_t step = at / FL_WIRE_STEP_BYTES;
    return byte == '0' && step > 0 && step < steps && at % FL_WIRE_STEP_BYTES % 5 == 2;
}

/* Files that afl-tmin has written depend on these, so this test never changes either. */
Test(schedule_wire, the_last_mark_cuts_off_the_steps_up_to_its_own) {
    struct fl_buffer wire =
        wire_of_text("seed 7\n1s kill n1\n2s restart\n3s kill n2 after fsync\n4s heal\n");
    struct fl_error err = {0};
    cr_expect(fl_wire_is_intact(wire.data, wire.size));
    wire.data[FL_WIRE_STEP_BYTES + 7] = '0';
    cr_expect_str_eq(text_of_wire(wire.data, wire.size, &err),
                     "seed 2\n2s restart\n3s kill n2 after fsync\n4s heal\n");
    wire.data[2 * FL_WIRE_STEP_BYTES + 22] = '0';
    cr_expect_str_eq(text_of_wire(wire.data, wire.size, &err),
                     "seed 5\n4s kill n2 after fsync\n4s heal\n");
    wire.data[2 * FL_WIRE_STEP_BYTES + 2] = '0';
    cr_expect_null(text_of_wire(wire.data, wire.size, &err));
    fl_buffer_free(&wire);
}

Test(schedule_wire, refuses_every_changed_byte_but_a_mark_and_every_truncation) {
    struct fl_buffer wire = wire_of_text("set a=b\nseed 7\n2s isolate n1\n4s heal\n");
    struct fl_error err = {0};
    for (size_t i = 0; i < wire.size; i++) {
        cr_assert_null(text_of_wire(wire.data, i, &err), "accepted the first %zu bytes", i);
        const char original = wire.data[i];
        const char others[] = {'0', 0, (char)(original ^ 1), (char)(original ^ 0x80)};
        for (size_t k = 0; k < FL_COUNT(others); k++) {
            wire.data[i] = others[k];
            cr_assert(others[k] == original || !fl_wire_is_intact(wire.data, wire.size), "%zu", i);
            cr_assert(others[k] == original || is_mark(i, others[k], 3) ||
                          !text_of_wire(wire.data, wire.size, &err),
                      "accepted %#x at byte %zu", others[k], i);
        }
        wire.data[i] = original;
    }
    fl_buffer_append(&wire, "\x30\x01", 2); /* Valid protobuf: a field that we do not know. */
    cr_assert_null(text_of_wire(wire.data, wire.size, &err));
    fl_buffer_free(&wire);
}

Test(schedule_wire, accepts_damaged_bytes_only_as_themselves) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    int refused = 0;
    for (int round = 0; round < 1500; round++) {
        struct fl_schedule schedule = test_random_schedule(&rng);
        struct fl_buffer wire = test_wire(&schedule);
        struct fl_error err = {0};
        test_damage(&rng, &wire);
        if (!text_of_wire(wire.data, wire.size, &err))
            refused++;
        else if (fl_wire_is_intact(wire.data, wire.size)) /* Or else it has a mark. */
            expect_lossless(&wire);
        fl_buffer_free(&wire);
        fl_schedule_free(&schedule);
    }
    cr_expect_gt(refused, 1200);
}

/* Changes one byte of the first step, and gives the step the check that goes with it. */
static const char *refusal_of_forged(int field, int byte, char value) {
    struct fl_buffer wire = wire_of_text("2s kill n1\n");
    char *fields = wire.data + 3;
    fields[field * 5 + byte] = value;
    char checked[24];
    for (size_t i = 0; i < 6; i++)
        memcpy(checked + i * 4, fields + i * 5, 4);
    checked[22] = checked[23] = 0;
    uint16_t check = (uint16_t)XXH3_64bits(checked, sizeof checked);
    memcpy(fields + 27, &check, sizeof check);

    struct fl_error err = {0};
    cr_assert_null(text_of_wire(wire.data, wire.size, &err));
    fl_buffer_free(&wire);
    return test_format("%s", err.message);
}

Test(schedule_wire, refuses_what_a_newer_faultline_may_write) {
    TEST_CONTAINS(refusal_of_forged(5, 0, 99),
                  "step 1: this faultline does not know steps of kind 99");
    TEST_CONTAINS(refusal_of_forged(5, 1, 1), "would not write");
    TEST_CONTAINS(refusal_of_forged(3, 0, 1), "the value of `kill` is out of range");
    TEST_CONTAINS(refusal_of_forged(1, 0, 9), "`kill` needs a node or role");

    struct fl_buffer wire = wire_of_text("2s kill n1\n");
    struct fl_error err = {0};
    wire.data[FL_WIRE_STEP_BYTES + 1] = 2;
    cr_assert_null(text_of_wire(wire.data, wire.size, &err));
    TEST_CONTAINS(err.message, "format version 2, and this faultline reads version 1");
    fl_buffer_free(&wire);
}
