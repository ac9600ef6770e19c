VDSO_SOURCES := $(addprefix forkserver_shim/sim/guest/,vdso.c vdso.ld layout.h)

$(BUILD)/gen/vdso.so: $(VDSO_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O2 -fPIC -fno-stack-protector -mgeneral-regs-only -shared \
	    -nostdlib -s -Wl,-T,$(word 2,$^),--hash-style=both,--build-id=none \
	    -Wl,-soname,linux-vdso.so.1 -o $@ $<

$(call objects,forkserver_shim/sim/host/stub.c): $(BUILD)/gen/vdso.so
$(call objects,forkserver_shim/sim/host/stub.c): COMPILE += -Wa,-I$(BUILD)/gen
