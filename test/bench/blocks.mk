# What recording blocks costs. docs/benchmarks.md has the method.
.PHONY: bench-blocks
bench-blocks: setup
	@+$(call build_for,$(or $(TARGET),raftkv libraft))
	@$(PYTHON) test/bench/blocks.py $(or $(TARGET),raftkv libraft) $(SETTINGS) \
	    $(call option,--count,$(COUNT)) $(call option,--seed,$(SEED))
