# Each folder of tests is one Criterion program. ONLY='suite/*' picks tests by name.
SUPPORT_OBJECTS := $(call objects,$(call sources,test/support))
CRITERION_FLAGS = $(if $(ONLY),--filter '$(ONLY)')

# $(call run_without,GROUPS) runs the rule's first prerequisite. Unless ONLY is set, it leaves out
# the tests that each LEFT_OUT_group names, and prints them with the reason in WHY_group.
space := $() $()
left_out = $(foreach group,$(1),$(LEFT_OUT_$(group)))
run_without = $(if $(ONLY),$< $(CRITERION_FLAGS),\
    $(foreach group,$(1),printf '[SKIP] %s: $(WHY_$(group))\n' $(LEFT_OUT_$(group):%='%');) \
    $< --filter '!($(subst $(space),|,$(strip $(call left_out,$(1)))))')

LEFT_OUT_large := large_*/*
WHY_large := it is long, or needs a large toolchain; `make test-all` runs it

.PHONY: test test-all test-programs test-unit test-e2e test-sanitized sanitized-programs
# Builds on every core, and then runs one program at a time, as each uses every core itself.
test: setup-test
	@$(MAKE) $(SUBMAKE_FLAGS) test-programs
	@$(MAKE) $(SUBMAKE_FLAGS) sanitized-programs
	@$(MAKE) --no-print-directory -j1 --keep-going test-unit test-sim test-e2e test-sanitized \
	    test-findings test-bench test-docs

# Adds the long tests, and those that need large toolchains.
test-all: setup-test-all
	@$(MAKE) --no-print-directory test
	@$(MAKE) --no-print-directory test-sim-all test-browser
	@$(MAKE) --no-print-directory $(AVAILABLE_LARGE_TARGETS:%=target-%)
	@$(MAKE) --no-print-directory test-unit test-e2e ONLY='large_*/*'
	@$(MAKE) --no-print-directory test-findings test-deep-bugs

test-programs: all targets $(BUILD)/test/unit $(BUILD)/test/e2e $(SIM_TEST)-tests $(SIM_BINARIES)

test-unit: $(BUILD)/test/unit
	@$(call run_without,large)

# AFL_DIR names a folder with the tools of another AFL++.
test-e2e: $(BUILD)/test/e2e all
	@$(if $(AFL_DIR),test -x '$(AFL_DIR)/afl-fuzz' && PATH='$(abspath $(AFL_DIR))':"$$PATH" &&) \
	    $(call run_without,large $(if $(SANITIZE),install checkpoint long))

$(BUILD)/test/unit: $(call objects,$(call sources,test/unit)) $(MUTATOR_OBJECTS)
$(BUILD)/test/e2e: $(call objects,$(wildcard test/e2e/*.c))
$(BUILD)/test/unit $(BUILD)/test/e2e: $(SUPPORT_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(BUILD)/libengine.a $(ENGINE_LIBS) \
	    -lcriterion

# ---- The same tests under ASan and UBSan ----

SANITIZED := $(BUILD)/asan
# What runs inside the simulation is never sanitized, and afl-fuzz cannot load a sanitized mutator,
# which the unit tests cover. So the sanitized build has hard links to these, and skips `all`.
NEVER_SANITIZED := bin packages libfaultline-mutator.so test/sim
SANITIZED_FLAGS := --no-print-directory BUILD=$(SANITIZED) SANITIZE=1 --assume-old=all

sanitized-programs: all targets $(SIM_BINARIES)
	@mkdir -p $(SANITIZED)/test
	@for name in $(NEVER_SANITIZED); do \
	    rm -rf $(SANITIZED)/$$name && cp -alH $(BUILD)/$$name $(SANITIZED)/$$name || exit; done
	@$(MAKE) $(SANITIZED_FLAGS) $(SANITIZED)/faultline test-programs

test-sanitized: sanitized-programs
	@$(MAKE) $(SANITIZED_FLAGS) -j1 --keep-going test-unit test-sim test-e2e

LEFT_OUT_install := install/*
WHY_install := a sanitized build is not for installing
LEFT_OUT_checkpoint := image/runs_repeat_under_ptrace_from_a_checkpoint_* branches/*
WHY_checkpoint := a sanitized build uses ptrace, which has no checkpoints
# Most of these make hundreds of runs. Shorter tests of the same commands stay in.
LEFT_OUT_long := */afl_tmin_* afl_leftovers/* afl_tools/afl_cmin_* afl_tools/a_map_is_the_same_* \
    afl_tools/afl_fuzz_saves_* afl_defaults/* \
    campaign_findings/two_bugs_* campaign_findings/a_resume_is_green_* \
    campaign_findings/one_that_only_the_strictest_* campaign_findings/a_run_that_fails_after_* \
    doctor/passes_a_sound_target fuzz/several_workers_* fuzz/the_queue_grows_* fuzz/a_full_disk_* \
    fuzz/a_resume_runs_the_queue_* origin/the_findings_of_a_campaign_* procedure/campaigns_* \
    raftkv/random_schedules_* redis/fuzzing_finds_* triage/slurm_gets_* tutorial/* \
    explore/* guides/a_live_run_* guides/by_default_* replay/random_schedules_* \
    procedure/shrinking_* threads/a_campaign_* redis/one_server_keeps_* tls/* live/* findings/* \
    campaign_findings/a_shrunk_schedule_* campaign_findings/a_finding_whose_replays_* \
    triage/neighbours_fail_* file_systems/the_luck_* \
    raftkv/each_kept_schedule_* backupkv/* shardkv/* microbench/mutations_and_pct_*
WHY_long := it takes too long in a sanitized build

ifdef SANITIZE
$(BUILD)/faultline: $(call objects,test/support/report_path.c)
# As shared libraries, the two sanitizers would not agree on where reports go.
$(BUILD)/faultline: private SANITIZERS += -static-libasan -static-libubsan
# The C library's own CPU_FEATURE_PRESENT shifts a 1 into the sign bit of an int.
$(call objects,forkserver_shim/run/origin.c): SANITIZERS += -fno-sanitize=shift-base
endif
