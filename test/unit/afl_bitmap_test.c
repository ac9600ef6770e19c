#include "afl/bitmap.h"
#include "base/rng.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static uint8_t cells[FL_BITMAP_CELLS];

static struct fl_cells list;

/* Shows the list in an empty map. */
static size_t count_set(void) {
    memset(cells, 0, sizeof cells);
    fl_bitmap_show(cells, list.items, list.count);
    size_t count = 0;
    for (size_t i = 0; i < FL_BITMAP_CELLS; i++) {
        if (cells[i]) {
            cr_assert_eq(cells[i], 1, "afl-showmap drops most other counts");
            count++;
        }
    }
    return count;
}

static const uint8_t *only_cell(const char *signature) {
    fl_cells_of_signature(&list, signature);
    cr_assert_eq(count_set(), 1);
    return memchr(cells, 1, sizeof cells);
}

Test(afl_bitmap, is_never_empty) {
    fl_cells_of_features(&list, NULL, 0);
    cr_expect_eq(count_set(), 1);
}

Test(afl_bitmap, features_spread_out_and_leave_the_first_word_to_afl) {
    enum { FEATURES = 1000 };
    uint64_t features[FEATURES] = {0, 1, 2, 3, FL_BITMAP_CELLS, UINT64_MAX};
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    for (size_t i = 6; i < FEATURES; i++)
        features[i] = fl_rng_next(&rng);
    fl_cells_of_features(&list, features, FEATURES);
    cr_expect_gt(count_set(), FEATURES * 98 / 100);
    cr_expect_eq(memcmp(cells, "\0\0\0\0", 4), 0);
}

Test(afl_bitmap, a_signature_replaces_all_else_with_its_own_cell) {
    fl_bitmap_show_broken(cells);
    cr_expect(fl_bitmap_is_broken(cells));
    const uint8_t *first = only_cell("first");
    cr_expect_not(fl_bitmap_is_broken(cells));
    cr_expect_neq(only_cell("second"), first);
    cr_expect_eq(only_cell("first"), first);
}

Test(afl_bitmap, lists_are_equal_if_they_set_the_same_cells) {
    struct fl_cells other = {0};
    fl_cells_of_features(&list, (const uint64_t[]){1, 2, 3}, 3);
    fl_cells_of_features(&other, (const uint64_t[]){3, 1, 2, 1}, 4);
    cr_expect(fl_cells_equal(&list, &other));
    fl_cells_of_features(&other, (const uint64_t[]){1, 2, 4}, 3);
    cr_expect_not(fl_cells_equal(&list, &other));
    free(other.items);
}

Test(afl_bitmap, a_name_that_is_no_segment_is_refused) {
    const char *const names[] = {"", "/afl_1_2", "12x", "-1"};
    for (size_t i = 0; i < FL_COUNT(names); i++) {
        struct fl_error err = {0};
        setenv(FL_BITMAP_VARIABLE, names[i], 1);
        cr_expect_null(fl_bitmap_attach(&err));
        cr_expect_not_null(strstr(err.message, FL_BITMAP_VARIABLE));
    }
}
