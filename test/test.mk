# Each folder of tests is one Criterion program. ONLY='suite/*' picks tests by name.
SUPPORT_OBJECTS := $(call objects,$(call sources,test/support))
CRITERION_FLAGS = $(if $(ONLY),--filter '$(ONLY)')

.PHONY: test-unit test-e2e
test-unit: $(BUILD)/test/unit
	$< $(CRITERION_FLAGS)

test-e2e: $(BUILD)/test/e2e all
	$< $(CRITERION_FLAGS)

$(BUILD)/test/unit: $(call objects,$(call sources,test/unit)) $(MUTATOR_OBJECTS)
$(BUILD)/test/e2e: $(call objects,$(wildcard test/e2e/*.c))
$(BUILD)/test/unit $(BUILD)/test/e2e: $(SUPPORT_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(BUILD)/libengine.a $(ENGINE_LIBS) \
	    -lcriterion
