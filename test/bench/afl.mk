# AFL's tools with their default settings. docs/benchmarks.md has the methods.
WITH_AFL = $(if $(AFL_DIR),PATH='$(abspath $(AFL_DIR))':"$$PATH")

.PHONY: bench-afl bench-tmin
bench-afl: setup
	@+$(call build_for,$(ONE_TARGET))
	@$(WITH_AFL) $(PYTHON) test/bench/afl_by_hand.py $(ONE_TARGET) $(SETTINGS) \
	    $(call option,--time,$(TIME))

bench-tmin: setup
	@+$(call build_for,$(ONE_TARGET))
	@$(WITH_AFL) $(PYTHON) test/bench/tmin.py $(ONE_TARGET) $(SETTINGS) \
	    $(call option,--runs,$(RUNS)) $(call option,--seed,$(SEED)) $(call option,--count,$(COUNT))
