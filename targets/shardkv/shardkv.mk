SHARDKV_SOURCES := $(wildcard targets/shardkv/*.[ch]) targets/raftkv/store.h \
                   $(foreach part,clients disk system,targets/raftkv/$(part).c targets/raftkv/$(part).h)

all: $(BUILD)/bin/shardkv

# Static, so that a restart takes few system calls.
$(BUILD)/bin/shardkv: $(SHARDKV_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -static -o $@ $(filter %.c,$^)
