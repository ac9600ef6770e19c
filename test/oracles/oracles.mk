# Not optimised, so that the tests know its stacks.
$(BUILD)/test/e2e: | $(BUILD)/test/oracle-node

$(BUILD)/test/oracle-node: test/oracles/node.c forkserver_shim/sdk/faultline.h
	@mkdir -p $(@D)
	$(COMPILE) -O0 -g -UNDEBUG $(LDFLAGS) -o $@ $<

$(BUILD)/test/e2e: | $(BUILD)/test/numeric-node

$(BUILD)/test/numeric-node: test/oracles/numeric.c forkserver_shim/sdk/faultline.h
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $<
