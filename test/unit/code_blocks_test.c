/* Finding blocks, choosing which count, and the form in which their maps are kept. */
#include "base/rng.h"
#include "code/block_finder.h"
#include "code/block_map.h"
#include "test/support/command.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>

static const struct fl_coverage_section no_rules;

static struct fl_buffer bytes_of(const char *path) {
    struct fl_buffer bytes = {0};
    const struct fl_block_scope scope = fl_block_scope_of(&no_rules, "toy", path);
    fl_block_finder_map(path, &scope, &bytes);
    test_own(bytes.data);
    return bytes;
}

static struct fl_block_map map_of(const char *path) {
    struct fl_buffer bytes = bytes_of(path);
    struct fl_block_map map;
    cr_assert(fl_block_map_decode(bytes.data, bytes.size, &map), "%s", path);
    return map;
}

static uint32_t blocks_in(const struct fl_block_map *map, const char *name) {
    for (uint32_t i = 0; i < map->function_count; i++) {
        if (strcmp(fl_block_map_name(map, i), name) == 0)
            return map->functions[i].block_count;
    }
    return 0;
}

Test(code_blocks, stripping_takes_away_only_the_names) {
    struct fl_block_map plain = map_of(test_built("test/code/plain"));
    struct fl_block_map stripped = map_of(test_built("test/code/stripped"));
    cr_expect(blocks_in(&plain, "on_stop") == 3 && blocks_in(&stripped, "on_stop") == 0);
    cr_assert(plain.id == stripped.id && plain.block_count == stripped.block_count);
    cr_expect_arr_eq(plain.offsets, stripped.offsets, plain.block_count * sizeof *plain.offsets);
}

Test(code_blocks, the_c_library_of_a_static_program_is_left_out) {
    struct fl_block_map map = map_of(test_built("test/code/static"));
    cr_expect(blocks_in(&map, "on_stop") == 3 && blocks_in(&map, "toy_apply") > 0);
    cr_expect_lt(map.block_count, 2 * map_of(test_built("test/code/plain")).block_count);
}

Test(code_blocks, no_breakpoint_goes_where_it_could_change_the_program) {
    static const struct {
        const char *name, *code;
        uint32_t blocks;
    } cases[] = {
        {"branches", "test %edi, %edi; je 1f; inc %eax; 1: ret", 3},
        {"has_table", "jmp *%rax; inc %eax; ret; dec %eax; ret", 3},
        {"has_dead_bytes", "jmp 1f; inc %eax; 1: ret", 2},
        {"reads_itself", "mov 1f(%rip), %eax; ret; 1: inc %eax; inc %eax", 0},
        {"jumps_into_instruction", "je 1f + 1; 1: lock incl (%rdi); ret", 0},
        {"ends_in_text", "ret; .ascii \"no code\"", 0},
        {"takes_its_address", "call 1f; 1: pop %rax; ret", 0},
        {"only_traps", "ud2", 0},
    };
    const char *text = "";
    for (size_t i = 0; i < FL_COUNT(cases); i++)
        text = test_format("%s.type %s, @function\n%s:\n.cfi_startproc\n%s\n.cfi_endproc\n", text,
                           cases[i].name, cases[i].name, cases[i].code);
    TEST_STATUS(
        TEST_RUN("cc", "-shared", "-nostdlib", test_write("a.s", text), "-o", test_path("a.so")),
        0);
    struct fl_block_map map = map_of(test_path("a.so"));
    for (size_t i = 0; i < FL_COUNT(cases); i++)
        cr_expect_eq(blocks_in(&map, cases[i].name), cases[i].blocks, "%s", cases[i].name);
}

Test(code_blocks, runtimes_and_common_libraries_do_not_count) {
    static const char *const common[] = {"libc.so.6", "ld-linux-x86-64.so.2", "libpcre2-8.so.0",
                                         "python3.11", "dash"};
    static const char *const own[] = {"libraft.so.2", "node-server", "libcache.so", "redis-server"};
    for (size_t i = 0; i < FL_COUNT(common); i++)
        cr_expect_not(fl_block_scope_of(&no_rules, common[i], "/x").has_any, "%s", common[i]);
    for (size_t i = 0; i < FL_COUNT(own); i++)
        cr_expect(fl_block_scope_of(&no_rules, own[i], "/x").counts, "%s", own[i]);
    static const struct {
        const char *name;
        bool counts;
    } go[] = {{"runtime.mallocgc", false},
              {"net/http.(*conn).serve", false},
              {"go.uber.org/zap.New", false},
              {"main.main", true},
              {"go.etcd.io/etcd/raft.(*raft).Step", true}};
    const struct fl_block_scope scope = fl_block_scope_of(&no_rules, "server", "/x");
    for (size_t i = 0; i < FL_COUNT(go); i++) {
        const struct fl_symbol symbol = {.name = go[i].name, .is_function = true, .is_go = true};
        cr_expect_eq(fl_block_scope_choose(&scope, &symbol, false) == FL_FUNCTION_COUNTS,
                     go[i].counts, "%s", go[i].name);
    }
}

static void *damaged(const void *whole, size_t size, struct fl_rng *rng) {
    uint8_t *bytes = memcpy(test_own(fl_alloc(size)), whole, size);
    for (uint64_t left = 1 + fl_rng_below(rng, 8); left > 0; left--)
        bytes[fl_rng_below(rng, size)] = (uint8_t)fl_rng_below(rng, 256);
    return bytes;
}

Test(code_blocks, a_damaged_program_gives_a_sound_map_or_none) {
    struct fl_rng rng = fl_rng_stream(test_seed(), "program", 0);
    size_t size = 0, mapped = 0;
    const char *whole = test_read(test_built("test/code/stripped"), &size);
    for (int round = 0; round < 200; round++) {
        struct fl_buffer bytes =
            bytes_of(test_write_bytes("node", damaged(whole, size, &rng), size));
        mapped += bytes.size > 0;
        cr_assert(bytes.size == 0 ||
                      fl_block_map_decode(bytes.data, bytes.size, &(struct fl_block_map){0}),
                  "FL_SEED=%lu", test_seed());
    }
    cr_expect_gt(mapped, 100);
}

Test(code_blocks, a_damaged_map_is_refused_or_stays_in_range) {
    struct fl_rng rng = fl_rng_stream(test_seed(), "map", 0);
    struct fl_buffer whole = bytes_of(test_built("test/code/plain"));
    size_t refused = 0;
    for (int round = 0; round < 1000; round++) {
        struct fl_block_map map;
        char *bytes = damaged(whole.data, whole.size, &rng);
        cr_assert_not(fl_block_map_decode(bytes, fl_rng_below(&rng, whole.size), &map));
        if (!fl_block_map_decode(bytes, whole.size, &map)) {
            refused++;
            continue;
        }
        for (uint32_t i = 0; i < map.call_count; i++)
            cr_assert_lt(strchr(fl_block_map_name(&map, map.calls[i]), '\0'), bytes + whole.size,
                         "FL_SEED=%lu", test_seed());
    }
    cr_expect(refused > 0 && refused < 1000);
}

Test(code_blocks, a_saved_map_gathers_what_each_boot_reached) {
    struct fl_error err = {0};
    struct fl_block_maps maps = {0};
    for (int boot = 0; boot < 2; boot++) {
        struct fl_block_map map = map_of(test_built("test/code/plain"));
        map.at_boot[boot] = 1;
        cr_assert_eq(fl_block_map_save(&map, test_path("blocks"), &err), 0, "%s", err.message);
    }
    cr_assert_eq(fl_block_maps_read(test_path("blocks"), &maps, &err), 0, "%s", err.message);
    cr_assert_eq(maps.count, 1);
    cr_expect_arr_eq(maps.items[0].at_boot, "\1\1\0", 3);
    fl_block_maps_free(&maps);
}
