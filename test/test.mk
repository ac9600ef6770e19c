SUPPORT_OBJECTS := $(call objects,$(call sources,test/support))

.PHONY: test-unit
test-unit: $(BUILD)/test/unit
	$<

$(BUILD)/test/unit: $(call objects,$(call sources,test/unit)) $(SUPPORT_OBJECTS) \
                    $(MUTATOR_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(ENGINE_LIBS) -lcriterion
