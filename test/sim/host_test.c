/* What differs between two hosts with the same programs does not show in a machine. */
#include "test/sim/lab.h"

#include <stdlib.h>
#include <string.h>

TestSuite(host, LAB_SETTINGS);

static void on_host(const char *script) {
    TEST_STATUS(test_run((struct test_command){.argv = TEST_LIST("sh", "-ec", script),
                                               .cwd = test_path("")}),
                0);
}

static const char *seen_with(const char *host_path, const char *guest_path, const char *script) {
    LAB_OPEN();
    fl_sim_expose(lab.sim, host_path, guest_path);
    int job = lab_shell(0, script);
    const char *output = test_format("%s", lab_finish(job));
    cr_assert_eq(lab.jobs[job].exit.code, 0, "%s", output);
    output = test_format("%sat %" PRId64, output, lab.jobs[job].lines.items[0].time);
    lab_close();
    return output;
}

/* The host's own, as if its first libraries were not installed, and pages of other ones were. */
static const char *another_library_cache(void) {
    enum { COUNT_AT = 20, ENTRIES_AT = 48, ENTRY_BYTES = 24, FEWER = 5, MORE_BYTES = 100000 };
    size_t size;
    const char *own = test_read("/etc/ld.so.cache", &size);
    char *cache = memcpy(test_own(fl_alloc(size + MORE_BYTES)), own, size);
    uint32_t count;
    memcpy(&count, cache + COUNT_AT, sizeof count);
    count -= FEWER;
    memcpy(cache + COUNT_AT, &count, sizeof count);
    memmove(cache + ENTRIES_AT, cache + ENTRIES_AT + (size_t)FEWER * ENTRY_BYTES,
            (size_t)count * ENTRY_BYTES);
    return test_write_bytes("cache", cache, size + MORE_BYTES);
}

Test(host, other_installed_libraries_move_no_address) {
    const char *script = "varying addresses; varying stack";
    EXPECT_TEXT(seen_with(another_library_cache(), "/etc/ld.so.cache", script),
                seen_with("/etc/ld.so.cache", "/etc/ld.so.cache", script));
}

Test(host, other_installed_locales_move_no_address) {
    const char *script = "grep -v locale-archive /proc/self/maps";
    const char *archive = "/usr/lib/locale/locale-archive";
    on_host("truncate -s 100K small; truncate -s 3M large");
    EXPECT_TEXT(seen_with(test_path("large"), archive, script),
                seen_with(test_path("small"), archive, script));
}

Test(host, two_copies_of_a_folder_look_the_same) {
    on_host("umask 022; mkdir -p one/shown/sub; cd one/shown; echo x >a; echo x >b; ln -s a link;"
            "cp /bin/readlink ..; cd ../..;"
            "umask 002; mkdir -p deep/er/two/shown/sub; cd deep/er/two/shown; echo x >b; ln b a;"
            "ln -s a link; cp /bin/readlink ..; touch -d 2001-02-03 a sub .;"
            "for n in $(seq 300); do mkdir sub/unused-$n; done");
    const char *script = "cd /shown; : sub/*; ls -fi;"
                         "stat -c '%n %i %d %h %s %b %a %u %x %y %z' . * .. /bin/sh /proc/uptime;"
                         "../readlink /proc/self/exe; cd -P ..; pwd -P; ls \"$(pwd -P)\"";
    const char *first = seen_with(test_path("one/shown"), "/shown", script);
    TEST_CONTAINS(first, "/shown-up/readlink\n/shown-up\nreadlink\nshown\n");
    EXPECT_TEXT(seen_with(test_path("deep/er/two/shown"), "/shown", script), first);
}

Test(host, files_have_numbers_of_their_own) {
    LAB_OPEN();
    EXPECT_TEXT(
        lab_finish(lab_shell(0, "stat -c %i /usr/bin/* /dev/* /tmp /data | sort | uniq -d")), "");
}

Test(host, files_of_another_root_have_another_time) {
    struct fl_error err = {0};
    const char *script = "stat -c %Y /shown";
    on_host("mkdir image; echo x >file");
    LAB_OPEN();
    fl_sim_expose(lab.sim, test_path("file"), "/shown");
    const char *before = lab_finish(lab_shell(0, script));
    cr_assert_eq(fl_sim_set_root(lab.sim, 0, test_path("image"), "new", &err), 0, "%s",
                 err.message);
    cr_assert_eq(fl_sim_set_root(lab.sim, 0, NULL, "host", &err), 0, "%s", err.message);
    cr_expect_gt(atol(lab_finish(lab_shell(0, script))), atol(before));
}

static const char *import_module(void) {
    return seen_with(test_path("code"), "/code",
                     "cd /code; /usr/bin/python3 -Sv -c 'import m; print(m.word)' 2>&1 | "
                     "grep -o '^# code object from .*/code/.*\\|^old$\\|^new$'");
}

Test(host, python_uses_compiled_files_until_their_source_is_edited) {
    test_write("code/m.py", "word = 'old'\n");
    on_host("touch -d 2020-01-01 code/m.py;"
            "/usr/bin/python3 -m compileall -q --invalidation-mode timestamp code");
    TEST_CONTAINS(import_module(), ".pyc'\nold\n");
    test_write("code/m.py", "word = 'new'\n");
    TEST_CONTAINS(import_module(), "m.py\nnew\n");
}

Test(host, a_touched_source_takes_no_longer_to_import) {
    const char *script = "cd /code; /usr/bin/python3 -SB -c 'import m; print(m.word)'";
    test_write("code/m.py", "word = 'old'\n");
    on_host("/usr/bin/python3 -m compileall -q --invalidation-mode timestamp code");
    const char *before = seen_with(test_path("code"), "/code", script);
    on_host("touch -d 2020-01-01 code/m.py");
    EXPECT_TEXT(seen_with(test_path("code"), "/code", script), before);
}

Test(host, a_stale_compiled_file_that_has_the_fixed_time_stays_stale) {
    test_write("code/m.py", "word = 'old'\n");
    long shown = atol(seen_with(test_path("code"), "/code", "stat -c %Y /code/m.py"));
    on_host(test_format("touch -d @%ld code/m.py;"
                        "/usr/bin/python3 -m compileall -q --invalidation-mode timestamp code",
                        shown));
    test_write("code/m.py", "word = 'new'\n");
    TEST_CONTAINS(import_module(), "m.py\nnew\n");
}
