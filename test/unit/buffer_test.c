#include "proto/base/buffer.h"
#include "proto/base/rng.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>

Test(buffer, keeps_bytes_in_order_through_appends_and_drops) {
    struct fl_rng rng = fl_rng_from_seed(test_seed());
    struct fl_buffer queue = {0};
    unsigned char written = 0;
    unsigned char expected = 0;
    fl_buffer_append(&queue, "", 0);

    for (int round = 0; round < 2000; round++) {
        for (uint64_t count = fl_rng_below(&rng, 40); count > 0; count--, written++)
            fl_buffer_append(&queue, &written, 1);
        size_t taken = fl_rng_below(&rng, queue.size + 1);
        for (size_t i = 0; i < taken; i++, expected++)
            cr_assert_eq((unsigned char)queue.data[i], expected, "FL_SEED=%" PRIu64, test_seed());
        fl_buffer_drop(&queue, taken);
    }
    fl_buffer_free(&queue);
}
