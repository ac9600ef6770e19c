# The comparison of guides, its suite of deep bugs, and the tests of the benchmarks' scripts.
# docs/guidance.md has the variables.
GUIDANCE = $(PYTHON) test/bench/guidance.py $(TARGET) $(if $(REPORT),--report) \
    $(if $(ABLATION),--ablation) $(if $(RESULTS),--folder '$(RESULTS)') \
    $(call option,--half,$(HALF)) $(call option,--part,$(PART)) $(call option,--bugs,$(BUGS)) \
    $(call option,--guides,$(GUIDES)) $(call option,--baselines,$(BASELINES)) \
    $(call option,--count,$(COUNT)) $(call option,--seed,$(SEED)) $(call option,--time,$(TIME)) \
    $(call option,--jobs,$(JOBS))
# Bad options give no targets here, and their error when the benchmark starts.
GUIDANCE_TARGETS = $(shell $(GUIDANCE) --list-targets 2>/dev/null)
DEEP_TARGETS = $(or $(TARGET),$(patsubst targets/%/deep-bugs.toml,%,$(wildcard targets/*/deep-bugs.toml)))

.PHONY: bench-guidance deep-bugs-lot test-deep-bugs test-bench
bench-guidance: setup
	@+$(if $(REPORT),true,$(call build_for,$(GUIDANCE_TARGETS)))
	@$(GUIDANCE)

deep-bugs-lot:
	@$(PYTHON) test/bench/deep_bugs_lot.py

test-deep-bugs: setup
	@+$(call build_for,$(DEEP_TARGETS))
	@$(PYTHON) test/bench/deep_bugs_replay.py $(DEEP_TARGETS)

test-bench: all
	$(PYTHON) -m unittest discover --start-directory test/bench --pattern '*_test.py'
