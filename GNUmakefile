# Everything is built under $(BUILD). The *.mk files beside the code add their own goals.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
            $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iforkserver_shim -isystem $(BUILD)/gen
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

PROTO_LIBS := -lprotobuf-c -lxxhash
ENGINE_LIBS := $(PROTO_LIBS) -lyaml -ljansson -lpcre2-8 -lseccomp -ldw -lZydis -lm
# Links a program that simulates into the reserved address range, which the in-process transport
# needs. A sanitizer's shadow memory could not be shared, so a sanitized build uses ptrace.
RESERVED_RANGE_LDFLAGS := $(if $(SANITIZE),,-pie -Wl,-Ttext-segment=0x7e8000000000,-z,now)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# These two folders hold code that runs inside the simulation, and have their own rules.
GUEST_CODE := forkserver_shim/clients/% forkserver_shim/sim/guest/%
GENERATED := $(patsubst %.proto,$(BUILD)/gen/%.pb-c.c,$(wildcard proto/*.proto))
PROTO_OBJECTS := $(call objects,$(call sources,proto)) $(GENERATED:.c=.o)
BASE_OBJECTS := $(call objects,$(call sources,forkserver_shim/base))
MUTATOR_OBJECTS := $(call objects,$(call sources,mutator))
CLI_OBJECTS := $(call objects,$(call sources,forkserver_shim/cli))
ENGINE_OBJECTS := $(call objects,$(filter-out $(GUEST_CODE) forkserver_shim/cli/%,\
                                               $(call sources,forkserver_shim))) \
                  $(BUILD)/obj/forkserver_shim/sim/host/in_process/switch.o

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all: $(BUILD)/faultline $(BUILD)/libfaultline-mutator.so

clean:
	rm -rf $(BUILD)

$(BUILD)/faultline: $(CLI_OBJECTS) $(BUILD)/libengine.a
	$(CC) $(SANITIZERS) $(RESERVED_RANGE_LDFLAGS) $(LDFLAGS) -o $@ $^ $(ENGINE_LIBS)

$(BUILD)/libfaultline-mutator.so: $(MUTATOR_OBJECTS) $(PROTO_OBJECTS) $(BUILD)/libbase.a
	$(CC) -shared $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(PROTO_LIBS) -lm

# Appended with `q`, because modules in different folders share file names.
$(BUILD)/libbase.a: $(BASE_OBJECTS)
$(BUILD)/libengine.a: $(ENGINE_OBJECTS) $(PROTO_OBJECTS)
$(BUILD)/libbase.a $(BUILD)/libengine.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -fPIC -fvisibility=hidden -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/gen/%.pb-c.c: %.proto
	@mkdir -p $(BUILD)/gen
	protoc-c --c_out=$(BUILD)/gen $<

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(COMPILE) $(SANITIZERS) -fPIC -fvisibility=hidden -c -o $@ $<

include $(sort $(shell find forkserver_shim targets test -name '*.mk' 2>/dev/null))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
