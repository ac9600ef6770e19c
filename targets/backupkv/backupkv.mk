# raftkv's log asks its `bug` for switches, which nothing turns on here.
BACKUPKV_BORROWED := bug clients disk log peers store system
BACKUPKV_SOURCES := $(wildcard targets/backupkv/*.[ch]) forkserver_shim/sdk/faultline.h \
                    $(foreach part,$(BACKUPKV_BORROWED),$(wildcard targets/raftkv/$(part).[ch]))

all: $(BUILD)/bin/backupkv

# Static, so that a restart takes few system calls.
$(BUILD)/bin/backupkv: $(BACKUPKV_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -static -o $@ $(filter %.c,$^)
