all: $(BUILD)/bin/libraft-kv

$(BUILD)/bin/libraft-kv: $(wildcard targets/libraft/*.[ch])
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter %.c,$^) -lraft -luv
