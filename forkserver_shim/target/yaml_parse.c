/* From libyaml's events to a tree. An alias first shares its anchor's items; `adopt_items` then
 * gives every value a parent of its own. */
#include "target/document.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum { KEYS_MAX = 1000, ANCHORS_MAX = 1000 };

typedef FL_VEC(struct fl_yaml) value_vec;

struct parser {
    yaml_parser_t libyaml;
    yaml_event_t event;
    const char *bytes;
    size_t size;
    struct fl_yaml *root;
    value_vec anchors;    /* Each with its name as the key. */
    const char *last_key; /* For syntax errors. */
    size_t values;
    struct fl_error *err;
};

static int fail_at(struct parser *parser, int line) {
    const char *name = parser->root->document->name;
    if (parser->last_key)
        return fl_error_wrap(parser->err, "%s:%d: near '%.60s'", name, line, parser->last_key);
    return fl_error_wrap(parser->err, "%s:%d", name, line);
}

#define FAIL(parser, line, ...) \
    (fl_error_set((parser)->err, __VA_ARGS__), fail_at(parser, line), -1)

static int line_of_offset(const struct parser *parser, size_t offset) {
    int line = 1;
    for (size_t i = 0; i < offset && i < parser->size; i++)
        line += parser->bytes[i] == '\n';
    return line;
}

static int syntax_error(struct parser *parser) {
    const yaml_parser_t *libyaml = &parser->libyaml;
    const char *problem = libyaml->problem ? libyaml->problem : "out of memory";
    if (libyaml->error == YAML_READER_ERROR) {
        fl_error_set(parser->err, "%s:%d: %s", parser->root->document->name,
                     line_of_offset(parser, libyaml->problem_offset), problem);
        return fl_error_hint(parser->err, "a target is a YAML file, saved as UTF-8");
    }
    if (libyaml->context && libyaml->context_mark.line != libyaml->problem_mark.line)
        fl_error_set(parser->err, "%s, %s that starts on line %zu", problem, libyaml->context,
                     libyaml->context_mark.line + 1);
    else
        fl_error_set(parser->err, "%s", problem);
    fail_at(parser, (int)libyaml->problem_mark.line + 1);
    if (libyaml->context && strstr(libyaml->context, "flow"))
        return fl_error_hint(parser->err, "close each [ and {; between them, put quotes around "
                                          "text with a ${placeholder}, a comma or a bracket");
    if (strstr(problem, "escape"))
        return fl_error_hint(parser->err, "put text with backslashes in 'single quotes'");
    return fl_error_hint(parser->err, "indent with spaces, not tabs, and put quotes around text "
                                      "that holds ': ' or starts with punctuation");
}

static int advance(struct parser *parser) {
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->libyaml, &parser->event) ? 0 : syntax_error(parser);
}

static int count_value(struct parser *parser, int line, int depth) {
    if (depth > FL_YAML_DEPTH_MAX)
        return FAIL(parser, line, "nested deeper than the limit of %d levels", FL_YAML_DEPTH_MAX);
    if (++parser->values > FL_YAML_VALUES_MAX)
        return FAIL(parser, line, "more values than the limit of %d", FL_YAML_VALUES_MAX);
    return 0;
}

static const char *keep(struct parser *parser, const yaml_char_t *text) {
    return text ? fl_yaml_own(parser->root, fl_strdup((const char *)text)) : NULL;
}

static struct fl_yaml *find_key(const value_vec *values, const char *key) {
    FL_EACH (value, values)
        if (strcmp(value->key, key) == 0)
            return value;
    return NULL;
}

static int parse_value(struct parser *parser, int depth, struct fl_yaml *out);

static int parse_scalar(struct parser *parser, struct fl_yaml *out) {
    out->raw = keep(parser, parser->event.data.scalar.value);
    out->quoted = parser->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    out->kind = out->quoted || out->raw[0] ? FL_YAML_TEXT : FL_YAML_EMPTY;
    if (strlen(out->raw) != parser->event.data.scalar.length)
        return FAIL(parser, out->line, "text cannot hold a NUL character");
    return 0;
}

static int parse_alias(struct parser *parser, struct fl_yaml *out) {
    const char *name = (const char *)parser->event.data.alias.anchor;
    const struct fl_yaml *anchor = find_key(&parser->anchors, name);
    int line = out->line;
    if (!anchor) {
        fl_error_set(parser->err, "no anchor &%s comes before *%s", name, name);
        fl_error_hint(parser->err, "put quotes around text that starts with *");
        return fail_at(parser, line);
    }
    *out = *anchor;
    out->key = NULL;
    out->line = line;
    return 0;
}

static int add_entry(struct parser *parser, value_vec *entries, struct fl_yaml entry) {
    if (entries->count == KEYS_MAX)
        return FAIL(parser, entry.line, "more keys in one map than the limit of %d", KEYS_MAX);
    FL_PUSH(entries, entry);
    return 0;
}

static int parse_entry(struct parser *parser, int depth, value_vec *entries) {
    struct fl_yaml key;
    struct fl_yaml value;
    if (parse_value(parser, depth, &key) != 0)
        return -1;
    if (key.kind != FL_YAML_TEXT)
        return FAIL(parser, key.line, "a key must be text");
    parser->last_key = key.raw;
    const struct fl_yaml *earlier = find_key(entries, key.raw);
    if (earlier)
        return FAIL(parser, key.line, "the key was already given on line %d", earlier->line);
    if (advance(parser) != 0 || parse_value(parser, depth, &value) != 0)
        return -1;
    value.key = key.raw;
    value.line = key.line;
    return add_entry(parser, entries, value);
}

/* Replaces `<<: *anchor` with the anchor's entries that the map lacks. */
static int merge(struct parser *parser, value_vec *entries) {
    const struct fl_yaml *found = find_key(entries, "<<");
    if (!found)
        return 0;
    struct fl_yaml request = *found;
    FL_REMOVE(entries, (size_t)(found - entries->items));
    struct fl_yaml_list sources = fl_yaml_list(&request);
    FL_EACH (source, &sources) {
        if (source->kind != FL_YAML_MAP)
            return FAIL(parser, request.line, "only maps can be merged with <<");
        FL_EACH (entry, source)
            if (count_value(parser, request.line, 0) != 0 ||
                (!find_key(entries, entry->key) && add_entry(parser, entries, *entry) != 0))
                return -1;
    }
    return 0;
}

static int parse_items(struct parser *parser, int depth, bool is_map, value_vec *items) {
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_MAPPING_END_EVENT)
            return merge(parser, items);
        if (parser->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        struct fl_yaml item;
        if (is_map ? parse_entry(parser, depth, items) : parse_value(parser, depth, &item))
            return -1;
        if (!is_map)
            FL_PUSH(items, item);
    }
    return -1;
}

static int parse_collection(struct parser *parser, int depth, struct fl_yaml *out) {
    value_vec items = {0};
    out->kind = parser->event.type == YAML_MAPPING_START_EVENT ? FL_YAML_MAP : FL_YAML_LIST;
    int status = parse_items(parser, depth + 1, out->kind == FL_YAML_MAP, &items);
    out->items = fl_yaml_own(parser->root, items.items);
    out->count = items.count;
    return status;
}

static int add_anchor(struct parser *parser, const char *name, struct fl_yaml value) {
    struct fl_yaml *earlier = find_key(&parser->anchors, name);
    value.key = name;
    if (earlier)
        *earlier = value;
    else if (parser->anchors.count == ANCHORS_MAX)
        return FAIL(parser, value.line, "more anchors than the limit of %d", ANCHORS_MAX);
    else
        FL_PUSH(&parser->anchors, value);
    return 0;
}

/* Parses the value that starts with the current event, and stops at its last event. */
static int parse_value(struct parser *parser, int depth, struct fl_yaml *out) {
    const yaml_event_t *event = &parser->event;
    *out = (struct fl_yaml){
        .raw = "", .line = (int)event->start_mark.line + 1, .document = parser->root->document};
    if (count_value(parser, out->line, depth) != 0)
        return -1;
    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(parser, out);

    /* Scalars, sequences and mappings all start with these two fields. */
    const char *anchor = keep(parser, event->data.scalar.anchor);
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && strcmp(tag, YAML_STR_TAG) != 0) {
        fl_error_set(parser->err, "the tag '%s' has no meaning here", tag);
        fl_error_hint(parser->err, "put quotes around text that starts with !");
        return fail_at(parser, out->line);
    }
    if (event->type == YAML_SCALAR_EVENT ? parse_scalar(parser, out)
                                         : parse_collection(parser, depth, out))
        return -1;
    return anchor ? add_anchor(parser, anchor, *out) : 0;
}

static int adopt_items(struct parser *parser, struct fl_yaml *node, int depth) {
    if (count_value(parser, node->line, depth) != 0)
        return -1;
    if (node->count == 0)
        return 0;
    size_t size = node->count * sizeof *node->items;
    node->items = memcpy(fl_yaml_alloc(node, size), node->items, size);
    FL_EACH (item, node) {
        item->parent = node;
        if (adopt_items(parser, item, depth + 1) != 0)
            return -1;
    }
    return 0;
}

static int parse_stream(struct parser *parser) {
    bool has_content = false;
    while (advance(parser) == 0) {
        if (parser->event.type == YAML_STREAM_END_EVENT) {
            parser->values = 0;
            parser->last_key = NULL;
            return adopt_items(parser, parser->root, 0);
        }
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct fl_yaml value;
        if (advance(parser) != 0 || parse_value(parser, 0, &value) != 0)
            return -1;
        if (value.kind == FL_YAML_EMPTY)
            continue;
        parser->last_key = NULL;
        if (has_content)
            return FAIL(parser, value.line, "a second YAML document starts here; remove its ---");
        *parser->root = value;
        has_content = true;
    }
    return -1;
}

const struct fl_yaml *fl_yaml_parse(const char *name, const char *bytes, size_t size,
                                    struct fl_error *err) {
    struct fl_yaml blank = {.raw = "", .line = 1, .document = fl_alloc(sizeof *blank.document)};
    struct parser parser = {.bytes = bytes, .size = size, .err = err};
    parser.root = fl_yaml_alloc(&blank, sizeof blank);
    *parser.root = blank;
    blank.document->name = FL_YAML_FORMAT(&blank, "%s", name);

    int status = -1;
    if (yaml_parser_initialize(&parser.libyaml)) {
        yaml_parser_set_input_string(&parser.libyaml, (const unsigned char *)bytes, size);
        status = parse_stream(&parser);
    } else {
        fl_error_set(err, "%s: out of memory", name);
    }
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.libyaml);
    free(parser.anchors.items);
    if (status == 0)
        return parser.root;
    fl_yaml_free(&blank);
    return NULL;
}
