# The node program that reports what each fault does to it. It runs simulated, so it is never
# built with sanitizers.
test-e2e test-programs: $(BUILD)/test/probe

$(BUILD)/test/probe: test/probe/probe.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $<
