/* afl.h: inputs for tests that drive AFL's tools on targets/libraft, and their results. */
#pragma once

#include "test/support/faultline.h"

/* The words that end an AFL tool's command line. */
#define TEST_SHIM(target) "--", test_built("faultline"), "run", target, "@@"

/* What keeps afl-fuzz from refusing a busy or untuned machine. */
#define TEST_ANY_MACHINE \
    "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1"
/* The least that a person must set to run it by hand, on any machine. */
#define TEST_AFL_SETTINGS                                                                \
    test_format("AFL_CUSTOM_MUTATOR_LIBRARY=%s", test_built("libfaultline-mutator.so")), \
        TEST_ANY_MACHINE

/* The texts of schedules that make libraft crash, and serve a stale read. */
#define TEST_ROLLBACK "2s isolate leader\n2020ms admin demote follower\n5s heal\n"
#define TEST_STALE_READ "set reads=local\n1s isolate leader\n"

/* Each returns test_path(name), where it wrote random schedules, or the wire form of `text`. */
const char *test_seeds(const char *name, int count);
const char *test_encode(const char *name, const char *text);

/* A copy of libraft's folder, with a sed script applied to its target.yaml. */
const char *test_libraft_with(const char *sed_script);

/* What `faultline status --json` prints. */
const json_t *test_campaign(const char *folder);
