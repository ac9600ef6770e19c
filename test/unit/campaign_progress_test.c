/* What tells a user whether to go on: growth over time, and the code that is left. */
#include "campaign/progress.h"
#include "campaign/unreached.h"
#include "code/block_finder.h"
#include "code/block_map.h"
#include "code/recovery_names.h"
#include "test/support/faultline.h"

#include <criterion/criterion.h>

static struct fl_error err;

static struct fl_tally *tally_of_out(void) {
    struct fl_tally *tally = fl_tally_create(test_path("out"));
    cr_assert_eq(fl_tally_refresh(tally, &err), 0, "%s", err.message);
    return tally;
}

/* Compactly, with ' for each ". Gives up the reference. */
static const char *text_of(json_t *value) {
    char *text = test_own(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
    for (char *at = text; (at = strchr(at, '"'));)
        *at = '\'';
    json_decref(value);
    return text;
}

static void write_ledger(const char *worker, const char *lines) {
    char *text = test_own(fl_strdup(lines));
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    test_write(test_format("out/%s/" FL_LEDGER_NAME, worker), text);
}

Test(campaign_progress, news_count_once_in_the_order_of_time_and_a_pause_is_no_time) {
    write_ledger("a", "{'start':true,'time':100}\n"
                      "{'verdict':'pass','time':110,'blocks':['1','2'],'model_states':3}\n"
                      "{'verdict':'pass','time':130,'blocks':['3'],'states':['1']}\n"
                      "{'from_memory':true,'time':131}\n"
                      "damaged\n"
                      "{'start':true,'time':9000}\n"
                      "{'verdict':'finding','signature':'x','time':9070}\n");
    write_ledger("b", "{'start':true,'time':100}\n"
                      "{'verdict':'finding','signature':'x','time':120,'blocks':['3'],"
                      "'model_states':2}\n");
    struct fl_tally *tally = tally_of_out();
    const char *json = text_of(fl_progress_json(tally));
    TEST_CONTAINS(json, "'seconds':100,'curve':[{'runs':1,'seconds':10,'states':0,'blocks':2},"
                        "{'runs':2,'seconds':20,'states':0,'blocks':3},"
                        "{'runs':3,'seconds':30,'states':1,'blocks':3},{'runs':4,");
    TEST_CONTAINS(json, "'block':{'run':2,'runs_ago':2,'seconds_ago':80,'time':120}");
    TEST_CONTAINS(json, "'state':{'run':3,");
    TEST_CONTAINS(json, "'edge':null,'model_state':{'run':1,");
    TEST_CONTAINS(json, "'finding':{'run':2,");
    struct fl_buffer text = {0};
    fl_progress_append(tally, &text);
    TEST_CONTAINS(test_own(text.data), "Block        2 runs and 1 min 20 s ago, in run 2\n");
    fl_tally_destroy(tally);
}

Test(campaign_progress, a_curve_is_bounded_and_ends_where_the_tally_does) {
    struct fl_buffer lines = {0};
    for (int run = 1; run <= 1001; run++)
        fl_buffer_printf(&lines, "{'verdict':'pass','time':%d,'states':['%x']}\n", run, run);
    write_ledger("a", test_own(lines.data));
    struct fl_tally *tally = tally_of_out();
    write_ledger("a", test_format("%s{'verdict':'pass','time':2000}\n", lines.data));
    json_t *progress = fl_progress_json(tally);
    cr_expect_leq(json_array_size(json_object_get(progress, "curve")), FL_PROGRESS_POINTS_MAX + 1);
    TEST_CONTAINS(text_of(progress), "{'runs':1001,'seconds':1000,'states':1001,'blocks':0}]");
    fl_tally_destroy(tally);
}

Test(campaign_progress, words_of_recovery_count_only_at_the_start_of_a_word) {
    for (const char *const *name = TEST_LIST("recover", "raft_step_down", "wal.(*WAL).Repair",
                                             "WALReplay", "Log::truncateSuffix");
         *name; name++)
        cr_expect(fl_name_suggests_recovery(*name), "%s", *name);
    for (const char *const *name = TEST_LIST("select_peer", "devoted", "SELECT", "re_", ""); *name;
         name++)
        cr_expect_not(fl_name_suggests_recovery(*name), "%s", *name);
}

static const char *function(const char *name, const char *code) {
    return test_format(".type %s, @function\n%s:\n.cfi_startproc\n%s\nret\n.cfi_endproc\n", name,
                       name, code);
}

/* Keeps the map of a library in the campaign. Its boot has entered the functions in `booted`. */
static void add_library(const char *name, const char *const *functions, const char *booted) {
    const char *source = "";
    for (; *functions; functions++)
        source = test_format("%s%s", source, *functions);
    TEST_STATUS(
        TEST_RUN("cc", "-shared", "-nostdlib", test_write("a.s", source), "-o", test_path("a.so")),
        0);
    struct fl_buffer bytes = {0};
    struct fl_block_map map;
    const struct fl_coverage_section no_rules = {0};
    const struct fl_block_scope scope = fl_block_scope_of(&no_rules, name, "/x");
    fl_block_finder_map(test_path("a.so"), &scope, &bytes);
    cr_assert(fl_block_map_decode(test_own(bytes.data), bytes.size, &map));
    for (uint32_t i = 0; i < map.function_count; i++) {
        if (map.functions[i].block_count > 0 && strstr(booted, fl_block_map_name(&map, i)))
            map.at_boot[map.functions[i].first_block] = 1;
    }
    test_write("out/campaign.json", "");
    cr_assert_eq(fl_block_map_save(&map, test_path("out/blocks"), &err), 0, "%s", err.message);
}

static const char *unreached_text(size_t limit) {
    struct fl_tally *tally = tally_of_out();
    struct fl_buffer text = {0};
    json_t *code = fl_unreached_json(tally, limit);
    fl_unreached_append(code, &text);
    json_decref(code);
    fl_tally_destroy(tally);
    return test_own(fl_buffer_take(&text));
}

#define BRANCH "je 1f; inc %eax; 1:"

Test(campaign_progress, likely_recovery_code_comes_first) {
    add_library("server",
                TEST_LIST(function("unused", BRANCH), function("unused_retry", ""),
                          function("serve", "je 1f; call plain; call cut; call shared;"
                                            "call wal_recover@plt; 1:"),
                          function("plain", BRANCH), function("shared", ""),
                          function("cut", "call ftruncate@plt"), function("serve.cold", ""),
                          function("faultline_tell_", "")),
                "serve");
    add_library("libwal.so",
                TEST_LIST(".globl wal_recover\n", function("wal_recover", "call scan; call both"),
                          function("scan", ""), function("both", ""),
                          function("fast", "call both")),
                "");
    cr_expect_str_eq(unreached_text(SIZE_MAX),
                     "\nCode reached, with the boot:\n"
                     "  libwal.so  0 of 4 blocks, 0 of 4 functions\n"
                     "  server     1 of 13 blocks, 1 of 6 functions\n"
                     "\nFunctions never reached: 9 (* may be for recovery)\n"
                     "  * wal_recover   1 block, 1 call from serve\n"
                     "  * scan          1 block, 2 calls from serve; called by wal_recover\n"
                     "  * cut           1 block, 1 call from serve; calls ftruncate\n"
                     "    plain         3 blocks, 1 call from serve\n"
                     "    shared        1 block, 1 call from serve\n"
                     "    both          1 block, 2 calls from serve\n"
                     "  * unused_retry  1 block\n"
                     "    unused        3 blocks\n"
                     "    fast          1 block\n"
                     "\nFunctions reached in part: 1 (* may be for recovery)\n"
                     "  * serve  2 of 3 blocks not reached; calls wal_recover\n");
    TEST_CONTAINS(unreached_text(2), "and 7 more");
}

Test(campaign_progress, a_function_that_ran_in_one_build_is_not_listed_for_another) {
    add_library("server", TEST_LIST(function("first", ""), function("second", "")), "");
    add_library("server", TEST_LIST(function("first", "inc %eax"), function("second", "")),
                "first");
    TEST_CONTAINS(unreached_text(SIZE_MAX), "reached: 1 (* may be for recovery)\n    second ");
}

Test(campaign_progress, names_stay_text_and_a_damaged_map_is_named) {
    add_library("lib\033[J\377", TEST_LIST(function("first", "")), "");
    TEST_CONTAINS(unreached_text(1), "lib\\x1b[J\\xff  0 of 1 blocks");
    test_write("out/blocks/cut.blocks", "flblock1");
    TEST_CONTAINS(unreached_text(1), "cut.blocks: this map of a program's blocks is damaged");
}
