#include "mutator/mutator.h"
#include "proto/exchange/shared_state.h"
#include "test/support/scratch.h"

#include <criterion/criterion.h>
#include <stdlib.h>

Test(mutator_stages, under_afl_fuzz_only_our_mutants_run_and_nothing_is_trimmed) {
    unsetenv("AFL_CUSTOM_MUTATOR_ONLY");
    struct fl_mutator *mutator = afl_custom_init(NULL, 1);
    uint8_t other[] = "1s heal\n", *mutant = NULL, *out = NULL;
    size_t size = afl_custom_fuzz(mutator, other, sizeof other - 1, &mutant, NULL, 0, 1 << 20);
    cr_expect_eq(afl_custom_post_process(mutator, other, sizeof other, &out), sizeof other);
    cr_expect_gt(afl_custom_init_trim(mutator, mutant, size), 0);

    setenv(FL_WORKER_VARIABLE, test_path(""), 1);
    cr_expect_eq(afl_custom_post_process(mutator, other, sizeof other, &out), 0);
    cr_expect_eq(afl_custom_post_process(mutator, mutant, size, &out), size);
    cr_expect_eq(out, mutant);
    cr_expect_eq(afl_custom_init_trim(mutator, mutant, size), 0);
    afl_custom_deinit(mutator);
}
