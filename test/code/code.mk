# One program, built in each way that the tests of events from code need.
CODE_TEST := $(BUILD)/test/code
CODE_SOURCES := test/code/node.c test/code/node.h forkserver_shim/sdk/faultline.h
CODE_FLAGS = $(SOURCE_FLAGS) $(WARNINGS) -O1 -pthread
CODE_LINK = -L$(CODE_TEST) -l:libtoy.so.1 -Wl,-rpath,'$$ORIGIN'

$(BUILD)/test/unit $(BUILD)/test/e2e: | $(addprefix $(CODE_TEST)/,plain static stripped edges)

$(CODE_TEST)/libtoy.so.1: test/code/library.c test/code/node.h
	@mkdir -p $(@D)
	$(CC) $(CODE_FLAGS) -shared -fPIC -s -o $@ $<

$(CODE_TEST)/plain: $(CODE_SOURCES) $(CODE_TEST)/libtoy.so.1
	$(CC) $(CODE_FLAGS) -o $@ $< $(CODE_LINK)

$(CODE_TEST)/stripped: $(CODE_TEST)/plain
	strip -o $@ $<

$(CODE_TEST)/static: $(CODE_SOURCES) test/code/library.c | $(CODE_TEST)/libtoy.so.1
	$(CC) $(CODE_FLAGS) -static -o $@ $(filter %.c,$^)

$(CODE_TEST)/edges: $(CODE_SOURCES) $(CODE_TEST)/libtoy.so.1
	AFL_QUIET=1 afl-cc $(CODE_FLAGS) -s -o $@ $< $(CODE_LINK)
