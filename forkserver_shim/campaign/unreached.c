#include "campaign/unreached.h"

#include "base/json.h"
#include "code/survey.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_COLUMNS_MAX = 40 };

static json_t *module_json(const struct fl_module_reach *module) {
    return json_pack("{so so sI sI sI sI sI}", "name", fl_json_string(module->map->text), "build",
                     json_sprintf("%016" PRIx64, module->map->id), "functions",
                     (json_int_t)module->functions, "functions_reached",
                     (json_int_t)module->functions_reached, "functions_named",
                     (json_int_t)module->functions_named, "blocks", (json_int_t)module->blocks,
                     "blocks_reached", (json_int_t)module->blocks_reached);
}

static json_t *name_json(const char *name) {
    return name ? fl_json_string(name) : json_null();
}

static json_t *function_json(const struct fl_surveyed_function *function) {
    static const char *const signs[] = {[FL_SIGN_NONE] = NULL,
                                        [FL_SIGN_CALLEE] = "callee",
                                        [FL_SIGN_CALLER] = "caller",
                                        [FL_SIGN_NAME] = "name"};
    return json_pack(
        "{so so so sI sI ss? so so so}", "name", name_json(function->name), "module",
        name_json(function->module), "address", json_sprintf("0x%" PRIx64, function->address),
        "blocks", (json_int_t)function->blocks, "blocks_reached",
        (json_int_t)function->blocks_reached, "sign", signs[function->sign], "sign_from",
        name_json(function->witness), "origin", name_json(function->origin), "distance",
        function->origin ? json_integer(function->distance) : json_null());
}

static json_t *list_json(const struct fl_surveyed_functions *list, size_t limit) {
    json_t *functions = json_array();
    for (size_t i = 0; i < FL_MIN(list->count, limit); i++)
        json_array_append_new(functions, function_json(&list->items[i]));
    return json_pack("{sI so}", "count", (json_int_t)list->count, "functions", functions);
}

static json_t *survey_json(const struct fl_survey *survey, size_t limit) {
    json_t *modules = json_array();
    FL_EACH (module, &survey->modules)
        json_array_append_new(modules, module_json(module));
    return json_pack("{so so so sn}", "modules", modules, "unreached",
                     list_json(&survey->unreached, limit), "partly_reached",
                     list_json(&survey->partly_reached, limit), "error");
}

json_t *fl_unreached_json(const struct fl_tally *tally, size_t limit) {
    char *folder = fl_format("%s/" FL_BLOCK_MAPS_FOLDER, tally->folder);
    struct fl_block_maps maps = {0};
    struct fl_error err = {0};
    json_t *code = json_null();
    if (fl_block_maps_read(folder, &maps, &err) != 0) {
        code = survey_json(&(struct fl_survey){0}, 0);
        char *message = fl_format("%s%s%s", err.message, *err.hint ? "; " : "", err.hint);
        json_object_set_new(code, "error", fl_json_string(message));
        free(message);
    } else if (maps.count > 0) {
        struct fl_survey survey = fl_survey_make(&maps, &tally->blocks);
        code = survey_json(&survey, limit);
        fl_survey_free(&survey);
    }
    fl_block_maps_free(&maps);
    free(folder);
    return code;
}

static const char *text_of(const json_t *object, const char *key) {
    return fl_json_text(json_object_get(object, key));
}

static json_int_t count_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static int name_columns(const json_t *list) {
    size_t columns = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        columns = FL_MAX(columns, strlen(text_of(json_array_get(list, i), "name")));
    return (int)FL_MIN(columns, NAME_COLUMNS_MAX);
}

static void append_module(const json_t *module, int columns, struct fl_buffer *text) {
    json_int_t functions = count_of(module, "functions");
    json_int_t unnamed = functions - count_of(module, "functions_named");
    fl_buffer_printf(text, "  %-*s  %lld of %lld blocks, %lld of %lld functions", columns,
                     text_of(module, "name"), count_of(module, "blocks_reached"),
                     count_of(module, "blocks"), count_of(module, "functions_reached"), functions);
    if (unnamed > 0)
        fl_buffer_printf(text, " (%lld without a name)", unnamed);
    fl_buffer_printf(text, "\n");
}

static void append_function(const json_t *function, int columns, struct fl_buffer *text) {
    const char *sign = text_of(function, "sign"), *witness = text_of(function, "sign_from");
    const char *origin = text_of(function, "origin");
    bool is_callee = strcmp(sign, "callee") == 0;
    json_int_t blocks = count_of(function, "blocks"), distance = count_of(function, "distance");
    json_int_t reached = count_of(function, "blocks_reached");
    fl_buffer_printf(text, "  %c %-*s  ", *sign ? '*' : ' ', columns, text_of(function, "name"));
    if (reached > 0)
        fl_buffer_printf(text, "%lld of %lld blocks not reached", blocks - reached, blocks);
    else
        fl_buffer_printf(text, "%lld block%s", blocks, blocks == 1 ? "" : "s");
    if (*origin)
        fl_buffer_printf(text, ", %lld call%s from %s", distance, distance == 1 ? "" : "s", origin);
    if (*witness && (is_callee || strcmp(witness, origin) != 0))
        fl_buffer_printf(text, "; %s %s", is_callee ? "calls" : "called by", witness);
    fl_buffer_printf(text, "\n");
}

static void append_list(const char *heading, const json_t *list, struct fl_buffer *text) {
    const json_t *functions = json_object_get(list, "functions");
    json_int_t count = count_of(list, "count");
    json_int_t more = count - (json_int_t)json_array_size(functions);
    if (count > 0)
        fl_buffer_printf(text, "\n%s: %lld (* may be for recovery)\n", heading, count);
    int columns = name_columns(functions);
    for (size_t i = 0; i < json_array_size(functions); i++)
        append_function(json_array_get(functions, i), columns, text);
    if (more > 0)
        fl_buffer_printf(text, "    and %lld more, which `faultline status --unreached` lists\n",
                         more);
}

void fl_unreached_append(const json_t *code, struct fl_buffer *text) {
    const json_t *modules = json_object_get(code, "modules");
    if (*text_of(code, "error"))
        fl_buffer_printf(text, "\nThe code reached is not known: %s\n", text_of(code, "error"));
    if (json_array_size(modules) == 0)
        return;
    fl_buffer_printf(text, "\nCode reached, with the boot:\n");
    for (size_t i = 0; i < json_array_size(modules); i++)
        append_module(json_array_get(modules, i), name_columns(modules), text);
    append_list("Functions never reached", json_object_get(code, "unreached"), text);
    append_list("Functions reached in part", json_object_get(code, "partly_reached"), text);
}
