#include "code/survey.h"

#include "code/recovery_names.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* One for each function of each map. */
struct notes {
    struct fl_surveyed_function function;
    const struct fl_block_map *map;
    uint32_t index; /* In the map. */
    bool counts;
    bool has_recovery_name, does_repair_work;
    bool has_plain_caller;  /* One without a name of recovery. */
    struct notes *namesake; /* The next one that counts and has the same name, in any module. */
};

struct surveyor {
    struct notes *notes; /* Of one map after the other. */
    size_t count;
    struct fl_table by_name;    /* The index plus 1 of the first namesake. */
    FL_VEC(struct notes *) due; /* Those that were reached, and then others by their distance. */
};

static uint64_t hash_of(const char *name) {
    return XXH3_64bits(name, strlen(name));
}

static struct notes *first_named(const struct surveyor *surveyor, const char *name) {
    uint64_t number = fl_table_get(&surveyor->by_name, hash_of(name));
    return number > 0 ? &surveyor->notes[number - 1] : NULL;
}

/* A compiler moves the unlikely blocks of a function out into such a piece. */
static bool is_cold_piece(const char *name) {
    const char *suffix = strstr(name, ".cold");
    return suffix && !suffix[strlen(".cold") + strspn(suffix + strlen(".cold"), ".0123456789")];
}

/* faultline.h puts copies of its helpers into each file that uses it. */
static bool is_our_own(const char *name) {
    return strncmp(name, "faultline_", strlen("faultline_")) == 0;
}

static struct notes notes_on(const struct fl_block_map *map, uint32_t index,
                             const struct fl_table *reached) {
    const struct fl_mapped_function *function = &map->functions[index];
    const char *name = fl_block_map_name(map, index);
    struct notes notes = {.function = {name, map->text, function->address, function->block_count},
                          .map = map,
                          .index = index,
                          .counts = function->block_count > 0 && !is_cold_piece(name) &&
                                    !is_our_own(name)};
    for (uint32_t i = 0; i < function->block_count; i++) {
        uint32_t block = function->first_block + i;
        notes.function.blocks_reached +=
            map->at_boot[block] ||
            fl_table_get(reached, fl_block_feature(map->id, map->offsets[block]));
    }
    if (function->is_named && notes.counts)
        notes.has_recovery_name = fl_name_suggests_recovery(name);
    else if (function->is_named && function->block_count == 0)
        notes.does_repair_work = fl_name_suggests_repair_work(name);
    notes.function.sign = notes.has_recovery_name ? FL_SIGN_NAME : FL_SIGN_NONE;
    return notes;
}

static struct fl_module_reach add_module(struct surveyor *surveyor, const struct fl_block_map *map,
                                         const struct fl_table *reached) {
    struct fl_module_reach module = {.map = map};
    for (uint32_t i = 0; i < map->function_count; i++) {
        struct notes *notes = &surveyor->notes[surveyor->count++];
        *notes = notes_on(map, i, reached);
        const struct fl_surveyed_function *function = &notes->function;
        if (is_our_own(function->name))
            continue;
        module.blocks += function->blocks;
        module.blocks_reached += function->blocks_reached;
        if (function->blocks_reached > 0)
            FL_PUSH(&surveyor->due, notes);
        module.functions += notes->counts;
        module.functions_reached += notes->counts && function->blocks_reached > 0;
        if (!notes->counts || !map->functions[i].is_named)
            continue;
        module.functions_named++;
        notes->namesake = first_named(surveyor, function->name);
        fl_table_put(&surveyor->by_name, hash_of(function->name), surveyor->count);
    }
    return module;
}

/* A call by name into another module counts for every function of that name. */
static void visit_callees(struct surveyor *surveyor, struct notes *caller,
                          void (*visit)(struct surveyor *, struct notes *, struct notes *)) {
    const struct fl_block_map *map = caller->map;
    const struct fl_mapped_function *function = &map->functions[caller->index];
    for (uint32_t call = map->first_calls[function->first_block];
         call < map->first_calls[function->first_block + function->block_count]; call++) {
        struct notes *callee = caller - caller->index + map->calls[call];
        visit(surveyor, caller, callee);
        if (callee->function.address != 0)
            continue;
        for (callee = first_named(surveyor, callee->function.name); callee;
             callee = callee->namesake)
            visit(surveyor, caller, callee);
    }
}

static void note_caller(struct surveyor *surveyor, struct notes *caller, struct notes *callee) {
    (void)surveyor;
    callee->has_plain_caller |= caller->counts && caller != callee && !caller->has_recovery_name;
}

static void give_sign(struct notes *notes, enum fl_recovery_sign sign, const struct notes *by) {
    if (sign <= notes->function.sign)
        return;
    notes->function.sign = sign;
    notes->function.witness = by->function.name;
}

static void pass_on_signs(struct surveyor *surveyor, struct notes *caller, struct notes *callee) {
    (void)surveyor;
    if (caller->has_recovery_name && !callee->has_plain_caller)
        give_sign(callee, FL_SIGN_CALLER, caller);
    if (callee->has_recovery_name || callee->does_repair_work)
        give_sign(caller, FL_SIGN_CALLEE, callee);
}

static void pass_on_origin(struct surveyor *surveyor, struct notes *caller, struct notes *callee) {
    if (callee->function.blocks_reached > 0 || callee->function.origin)
        return;
    const struct fl_surveyed_function *from = &caller->function;
    callee->function.origin = from->origin ? from->origin : from->name;
    callee->function.distance = from->distance + 1;
    FL_PUSH(&surveyor->due, callee);
}

/* Static functions of one build may share a name, and are not the same. */
static bool another_build_stands_for(const struct surveyor *surveyor, const struct notes *notes) {
    uint32_t reached = notes->function.blocks_reached;
    for (const struct notes *other = first_named(surveyor, notes->function.name); other;
         other = other->namesake) {
        if (other->map != notes->map && strcmp(other->map->text, notes->map->text) == 0 &&
            (other->function.blocks_reached > reached ||
             (other->function.blocks_reached == reached && other < notes)))
            return true;
    }
    return false;
}

static int compare_functions(const void *one, const void *other) {
    const struct fl_surveyed_function *a = one, *b = other;
    uint32_t left_in_a = a->blocks - a->blocks_reached, left_in_b = b->blocks - b->blocks_reached;
    if (!a->origin != !b->origin)
        return a->origin ? -1 : 1;
    if (a->sign != b->sign)
        return a->sign > b->sign ? -1 : 1;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    if (left_in_a != left_in_b)
        return left_in_a > left_in_b ? -1 : 1;
    int order = strcmp(a->module, b->module);
    return order ? order : (a->address > b->address) - (a->address < b->address);
}

static void sort(struct fl_surveyed_functions *functions) {
    if (functions->count > 1)
        qsort(functions->items, functions->count, sizeof *functions->items, compare_functions);
}

struct fl_survey fl_survey_make(const struct fl_block_maps *maps, const struct fl_table *reached) {
    struct fl_survey survey = {0};
    size_t count = 0;
    FL_EACH (map, maps)
        count += map->function_count;
    struct surveyor surveyor = {.notes = fl_alloc(count * sizeof *surveyor.notes)};
    FL_EACH (map, maps)
        FL_PUSH(&survey.modules, add_module(&surveyor, map, reached));
    for (size_t i = 0; i < surveyor.count; i++)
        visit_callees(&surveyor, &surveyor.notes[i], note_caller);
    for (size_t i = 0; i < surveyor.count; i++)
        visit_callees(&surveyor, &surveyor.notes[i], pass_on_signs);
    for (size_t i = 0; i < surveyor.due.count; i++)
        visit_callees(&surveyor, surveyor.due.items[i], pass_on_origin);
    for (size_t i = 0; i < surveyor.count; i++) {
        const struct notes *notes = &surveyor.notes[i];
        const struct fl_surveyed_function *function = &notes->function;
        struct fl_surveyed_functions *list =
            function->blocks_reached > 0 ? &survey.partly_reached : &survey.unreached;
        if (notes->counts && function->blocks_reached < function->blocks &&
            !another_build_stands_for(&surveyor, notes))
            FL_PUSH(list, *function);
    }
    sort(&survey.unreached);
    sort(&survey.partly_reached);
    fl_table_free(&surveyor.by_name);
    free(surveyor.due.items);
    free(surveyor.notes);
    return survey;
}

void fl_survey_free(struct fl_survey *survey) {
    free(survey->modules.items);
    free(survey->unreached.items);
    free(survey->partly_reached.items);
    *survey = (struct fl_survey){0};
}
