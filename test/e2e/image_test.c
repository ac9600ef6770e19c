/* Nodes that run in an unpacked root file system, or start from a folder of data. */
#include "test/support/afl.h"
#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>
#include <string.h>

static void shell(const char *script) {
    TEST_STATUS(test_run((struct test_command){.argv = TEST_LIST("sh", "-ec", script),
                                               .cwd = test_path("")}),
                0);
}

/* The loader is reached by an absolute link, which means nothing on the host. */
static void make_image(const char *name, const char *program) {
    test_write(test_format("%s/etc/release", name), name);
    shell(test_format("cd '%s'; mkdir -p bin only/in/images lib/x86_64-linux-gnu\n"
                      "cp '%s' bin/dweller; cp -L /lib64/ld-linux-x86-64.so.2 lib/loader\n"
                      "cp -L /lib/x86_64-linux-gnu/libc.so.6 lib/x86_64-linux-gnu\n"
                      "ln -s /lib/loader only/in/images/ld.so; ln -s ../../../../.. up\n",
                      name, test_built(program)));
}

static const char *two_images(const char *arguments) {
    make_image("old image", "test/dweller-pie");
    make_image("new image", "test/dweller-no-pie");
    return test_write(
        "target.yaml",
        test_format("version: 1\nnodes:\n  server:\n"
                    "    command: dweller %s\n"
                    "    variants: {old: {image: old image}, new: {image: new image}}\n"
                    "upgrades: {from: old, to: new, rollback: always}\n",
                    arguments));
}

static const char *listing(const char *folder) {
    return TEST_STATUS(TEST_RUN("find", test_path(folder), "-printf", "%p %s %T@ %C@\n"), 0).out;
}

Test(image, a_node_sees_its_image_and_not_the_host_and_cannot_change_it) {
    const char *target = two_images("/etc/release /up/etc/release /etc/hostname /bin/sh "
                                    "+/etc/release +/made /data/f +/data/f /tmp/f +/tmp/f");
    const char *before = listing("old image");
    TEST_OUTCOME(target, test_write("s", "1s upgrade n1 new\n2s upgrade n1 old\n"), "--keep",
                 test_path("kept"));
    const char *expected = "";
    for (int life = 0; life < 3; life++) {
        const char *release = life == 1 ? "new image" : "old image";
        expected = test_format("%s/bin/dweller has the sum 16\n"
                               "read /etc/release: %s\nread /up/etc/release: %s\n"
                               "read /etc/hostname: n1\nread /bin/sh: ENOENT\n"
                               "write /etc/release: EROFS\nwrite /made: EROFS\n"
                               "read /data/f: %s\nwrite /data/f: done\n"
                               "read /tmp/f: ENOENT\nwrite /tmp/f: done\n",
                               expected, release, release, life == 0 ? "ENOENT" : "changed");
    }
    cr_expect_str_eq(test_read(test_path("kept/logs/n1.log"), NULL), expected);
    cr_expect_str_eq(listing("old image"), before);
}

Test(image, runs_repeat_under_ptrace_from_a_checkpoint_and_without_privileges) {
    const char *target = two_images("/etc/release +/data/f");
    const char *schedule = test_write("in/a", "1s upgrade n1 new\n2s upgrade n1 old\n");
    const char *hash = TEST_OUTCOME(target, schedule).trace_hash;
    shell(test_format("cp '%s' .; chmod -R a+rX .", test_built("faultline")));
    const struct test_command commands[] = {
        {.argv = TEST_LIST(test_built("faultline"), "run", "--json", target, schedule),
         .env = TEST_LIST("FAULTLINE_TRANSPORT=ptrace")},
        {.argv = TEST_LIST(test_path("faultline"), "run", "--json", target, schedule),
         .cwd = "/",
         .unprivileged = true},
    };
    for (size_t i = 0; i < FL_COUNT(commands); i++)
        cr_expect_str_eq(test_outcome(test_run(commands[i])).trace_hash, hash);
    const char *out = TEST_FAULTLINE("doctor", target, schedule).out;
    TEST_CONTAINS(out, "ran alike twice: all 2");
    TEST_CONTAINS(out, "runs can start from a checkpoint");
}

Test(image, a_crash_has_its_symbols_and_the_origin_tells_the_images_apart) {
    const char *target = two_images("!/data/f +/data/f");
    const char *schedule = test_write("s", "1s upgrade n1 new\n"), *small = test_path("small");
    struct test_outcome outcome =
        TEST_FINDING(TEST_OUTCOME(target, schedule, "--keep", test_path("kept")),
                     "upgrade:old>new:crash:SIGILL:main<_start");
    TEST_CONTAINS(test_outcome_key(outcome, "cores"),
                  test_format("set sysroot %s", test_path("new image")));
    const char *origin = test_outcome_key(outcome, "origin");
    TEST_CONTAINS(origin, "/bin/dweller in the image of old=");
    TEST_CONTAINS(origin, "/lib/loader in the image of new=");
    TEST_STATUS(TEST_FAULTLINE("shrink", target, schedule, "-o", small), 0);
    shell("echo >>'new image/bin/dweller'");
    cr_expect_str_eq(test_outcome_key(TEST_OUTCOME(target, small), "changes"),
                     "[\"/bin/dweller in the image of new has changed\"]");
    shell("cd 'new image/lib/x86_64-linux-gnu'; mv libc.so.6 ..");
    test_write("small", test_format("%s2s pause n1\n", test_read(small, NULL)));
    TEST_CONTAINS(test_outcome_key(TEST_OUTCOME(target, small), "changes"),
                  "/lib/x86_64-linux-gnu/libc.so.6 in the image of new is missing");
}

Test(image, what_it_lacks_is_named) {
    const char *target = two_images("");
    shell("rm 'old image/lib/loader'");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target), 2).err, "the loader");
    shell("rm -r 'new image'; touch 'new image'");
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", target), 2).err, "unpack an archive first");
}

static const char *from_backup(const char *more) {
    return test_write(
        "target.yaml",
        test_format("version: 1\n"
                    "faults: {allow: [wipe, power-loss]}\nnodes:\n  server:\n"
                    "    data: backups/${name}\n    files: {conf: given}\n%s"
                    "    prepare: sh -c 'cat a/b/log >copy'\n"
                    "    command: sh -c 'echo $(cat link copy conf) $(wc -c <big) $(ls);"
                    " echo more >>a/b/log; sync; exec sleep 99'\n",
                    more));
}

Test(image, an_empty_disk_starts_as_a_durable_copy_of_the_data) {
    test_write("backups/n1/a/b/log", "saved\n");
    test_write("backups/n1/conf", "replaced");
    shell("cd backups/n1; ln -s a/b/log link; mkdir empty; mkfifo pipe; truncate -s 300M big\n"
          "chmod a-w a/b/log");
    const char *before = listing("backups");
    TEST_OUTCOME(from_backup(""), test_write("s", "1s power-loss n1\n1s restart\n2s wipe n1\n"),
                 "--keep", test_path("kept"));
#define REST " saved given 314572800 a big conf copy empty link\n"
    cr_expect_str_eq(test_read(test_path("kept/logs/n1.log"), NULL),
                     "saved" REST "saved more" REST "saved" REST);
    cr_expect_str_eq(listing("backups"), before);
    TEST_CONTAINS(TEST_STATUS(TEST_FAULTLINE("run", from_backup("    disk: 1M\n")), 2).err,
                  "a larger `disk`");
}
