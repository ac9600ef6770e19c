#include "oracle/findings.h"
#include "oracle/signature.h"
#include "oracle/stack.h"
#include "test/support/scratch.h"

#include <criterion/criterion.h>

#define LIBC(name) \
    { .module = "libc.so.6", .function = (name), .offset = 0x3c050 }
#define OWN(name) \
    { .module = "server", .function = (name), .offset = 0x1a2b }
#define STACK(...)                                    \
    stack((const struct fl_sim_frame[]){__VA_ARGS__}, \
          FL_COUNT(((const struct fl_sim_frame[]){__VA_ARGS__})))

static const char *stack(const struct fl_sim_frame *frames, size_t count) {
    struct fl_buffer signature = {0};
    fl_signature_stack(&signature, frames, count);
    return test_own(fl_buffer_take(&signature));
}

Test(oracle_signature, names_the_two_innermost_frames_of_the_program) {
    cr_expect_str_eq(STACK(LIBC(NULL), OWN("decode.part.0"), OWN("roll_back"), OWN("main")),
                     ":decode<roll_back");
    cr_expect_str_eq(STACK(OWN(NULL), OWN("main")), ":server+0x1a2b<main");
    cr_expect_str_eq(STACK(OWN("main"), LIBC("__libc_start_main"), OWN(NULL)), ":main");
    cr_expect_str_eq(STACK({.module = "?", .offset = 0x4141}, OWN("call")), ":call");
    cr_expect_str_eq(STACK(LIBC("strlen")), ":strlen");
}

Test(oracle_signature, looks_past_a_handler_that_raises_the_signal_again) {
    cr_expect_str_eq(STACK(LIBC("kill"), OWN("report_end"), OWN("on_segv"), LIBC(NULL), OWN("get"),
                           OWN("serve"), LIBC("__libc_start_main")),
                     ":get<serve");
    cr_expect_str_eq(STACK(LIBC("raise"), OWN("die"), OWN("main"), LIBC(NULL),
                           LIBC("__libc_start_main"), OWN(NULL)),
                     ":die<main");
    cr_expect_str_eq(
        STACK(LIBC("raise"), LIBC("abort"), OWN("compare"), LIBC("qsort"), OWN("sort")),
        ":compare<sort");
}

Test(oracle_signature, a_failed_check_in_cpp_is_named_by_its_place) {
    cr_expect_str_eq(STACK(LIBC("abort"), OWN("_ZN6google10LogMessage4FailEv"),
                           OWN("_ZN6google15LogMessageFatalD1Ev"),
                           OWN("_ZN4raft3Log8truncateEl.cold"), OWN("_ZN4raft4Node4stepEv")),
                     ":raft::Log::truncate<raft::Node::step");
}

#define THIRD(...)                                    \
    third((const struct fl_sim_frame[]){__VA_ARGS__}, \
          FL_COUNT(((const struct fl_sim_frame[]){__VA_ARGS__})))

static const char *third(const struct fl_sim_frame *frames, size_t count) {
    struct fl_buffer signature = {0};
    fl_signature_third_frame(&signature, frames, count);
    return test_own(fl_buffer_take(&signature));
}

Test(oracle_signature, a_third_frame_counts_only_behind_what_may_be_helpers) {
    cr_expect_str_eq(THIRD(OWN("decode"), OWN("roll_back"), OWN("step")), "");
    cr_expect_str_eq(THIRD(LIBC("strlen"), OWN("send"), OWN("reply"), OWN("on_write")),
                     " @ on_write");
    cr_expect_str_eq(THIRD(OWN("trap"), OWN("log_fatal"), OWN("diePlease"), OWN("step")),
                     " @ step");
    cr_expect_str_eq(
        THIRD(LIBC("abort"), OWN("stop"), OWN("work"), LIBC("__libc_start_main"), OWN("_start")),
        "");
}

Test(oracle_signature, codes_are_told_from_dates_nodes_and_positions) {
    static const char *const rows[][2] = {
        {"fatal error E1001", " @ E1001"},
        {"n2: cannot write entry 17: errno=28", " @ 28"},
        {"ORA-600 at term 4, error: -5", " @ ORA-600 -5"},
        {"failed (code 0x8004)", " @ 0x8004"},
        {"E0131 00:00:03.120 17 server.cpp:12] cannot start", ""},
        {"2024-01-01T00:00:03Z ERROR 4711 cannot reach N1", ""},
        {"error: 10.0.0.2:9000 is gone; error 3s ago", ""},
    };
    for (size_t i = 0; i < FL_COUNT(rows); i++) {
        struct fl_buffer codes = {0};
        fl_signature_codes(&codes, rows[i][0]);
        cr_expect_str_eq(test_own(fl_buffer_take(&codes)), rows[i][1]);
    }
}

Test(oracle_signature, a_stored_one_covers_its_details_and_nothing_longer) {
    cr_expect(fl_signature_covers("exit:1", "exit:1"));
    cr_expect(fl_signature_covers("exit:1", "exit:1 @ load @ E1"));
    cr_expect(fl_signature_covers("exit:1 @ load", "exit:1 @ load @ E1"));
    cr_expect_not(fl_signature_covers("exit:1", "exit:12"));
    cr_expect_not(fl_signature_covers("exit:1", "exit:1:cannot load"));
    cr_expect_not(fl_signature_covers("exit:1 @ load", "exit:1"));
    cr_expect_not(fl_signature_covers("exit:1", ""));
    cr_expect(fl_signature_matches("crash:*<fatal", "crash:SIGABRT:stop<fatal @ load"));
    cr_expect(fl_signature_matches("crash:* @ load", "crash:SIGABRT:stop<fatal @ load @ E1"));
    cr_expect_not(fl_signature_matches("crash:* @ load", "crash:SIGABRT:stop<fatal @ loader"));
}

Test(oracle_findings, a_long_signature_is_covered_by_what_it_is_without_details) {
    for (int length = 170; length < 210; length++) {
        struct fl_findings plain = {0}, detailed = {0};
        const char *text = test_format("%0*d", length, 0);
        fl_findings_add(&plain, text, ".");
        fl_findings_add(&detailed, test_format("%s @ a detail of some length", text), ".");
        cr_expect(fl_signature_covers(plain.verdict.signature, detailed.verdict.signature), "%d",
                  length);
        fl_findings_free(&plain);
        fl_findings_free(&detailed);
    }
}

Test(oracle_signature, words_leave_out_what_varies) {
    const char *line =
        "Sun 31 Dec 2023T23:59:03 n2 fatal: cannot read entry 17 at 0x7ffe: I/O error";
    struct fl_buffer words = {0};
    fl_signature_words(&words, line, strlen(line), 5);
    cr_expect_str_eq(words.data, "fatal cannot read entry at");
    fl_buffer_free(&words);
}

Test(oracle_findings, the_first_finding_beats_doubts_and_later_findings) {
    struct fl_findings findings = {0};
    fl_findings_doubt(&findings, "unsure");
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_INCONCLUSIVE);
    fl_findings_add(&findings, "first\x1b[2J\n", "one\x07\n");
    fl_findings_add(&findings, "second", "two");
    fl_findings_doubt(&findings, "unsure");
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_FINDING);
    cr_expect_str_eq(findings.verdict.signature, "first\\x1b[2J ");
    cr_expect_str_eq(findings.verdict.message, "one\\x07");
    fl_findings_free(&findings);
}

Test(oracle_findings, suppresses_whole_signatures_with_stars_only) {
    struct fl_names suppress = {0};
    fl_names_add(&suppress, "assert:f:a[i] > 0");
    fl_names_add(&suppress, "crash:*:decode*");
    struct fl_findings findings = {.suppress = &suppress};
    cr_expect_not(fl_findings_add(&findings, "assert:f:a[i] > 0", "."));
    cr_expect_not(fl_findings_add(&findings, "crash:SIGSEGV:decode<load", "."));
    cr_expect_not(fl_findings_add(&findings, "crash:SIGSEGV:decode<load", "."));
    cr_expect_eq(findings.suppressed.count, 2);
    cr_expect_eq(findings.verdict.outcome, FL_OUTCOME_PASS);
    cr_expect(fl_findings_add(&findings, "assert:f:a[i] > 01", "."));
    cr_expect(fl_findings_add(&findings, "crash:SIGSEGV:load<decode", "."));
    fl_findings_free(&findings);
    fl_names_free(&suppress);
}

Test(oracle_findings, long_signatures_stay_apart_and_whole_characters) {
    struct fl_findings findings[2] = {0};
    for (int i = 0; i < 2; i++) {
        struct fl_buffer name = {0};
        fl_buffer_printf(&name, "x");
        for (int letter = 0; letter < 150; letter++)
            fl_buffer_printf(&name, "é");
        fl_buffer_printf(&name, "%d", i);
        fl_findings_add(&findings[i], name.data, ".");
        cr_expect(strstr(findings[i].verdict.signature, "é~"));
        fl_buffer_free(&name);
    }
    cr_expect_str_neq(findings[0].verdict.signature, findings[1].verdict.signature);
    fl_findings_free(&findings[0]);
    fl_findings_free(&findings[1]);
}
