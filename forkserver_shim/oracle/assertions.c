#include "oracle/assertions.h"

#include "base/text.h"
#include "oracle/closeness.h"
#include "oracle/evidence.h"
#include "timeline/event.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* NULL for a type that this version does not know. */
static const char *kind_of(const json_t *record) {
    const char *type = text_of(record, "assert_type");
    if (strcmp(type, "always") == 0)
        return "always";
    if (strcmp(type, "sometimes") == 0)
        return "sometimes";
    if (strcmp(type, "reachability") == 0)
        return json_is_true(json_object_get(record, "must_hit")) ? "reachable" : "unreachable";
    return NULL;
}

/* NULL past FL_ASSERTIONS_MAX. */
static struct fl_assertion *find_or_add(struct fl_assertions *assertions, const char *kind,
                                        const char *name) {
    if (!assertions->index)
        assertions->index = json_object();
    char *key = fl_format("%s:%s", kind, name);
    const json_t *known = json_object_get(assertions->index, key);
    size_t place = known ? (size_t)json_integer_value(known) : assertions->seen.count;
    if (!known && place < FL_ASSERTIONS_MAX) {
        json_object_set_new_nocheck(assertions->index, key, json_integer((json_int_t)place));
        char *line = fl_text_printable(name);
        for (char *gap = line; (gap = strpbrk(gap, "\n\t"));)
            *gap = ' ';
        FL_PUSH(&assertions->seen, (struct fl_assertion){.name = line, .kind = kind});
    }
    free(key);
    return place < assertions->seen.count ? &assertions->seen.items[place] : NULL;
}

static void report(struct fl_findings *findings, const char *kind, const json_t *record,
                   const char *where) {
    const char *name = text_of(record, "message");
    const json_t *location = json_object_get(record, "location");
    const json_t *details = json_object_get(record, "details");
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, "The assertion %s(\"%s\") failed %s.", kind, name, where);
    if (*text_of(location, "file"))
        fl_buffer_printf(&text, "\n  in %s at %s:%" JSON_INTEGER_FORMAT,
                         text_of(location, "function"), text_of(location, "file"),
                         json_integer_value(json_object_get(location, "begin_line")));
    char *dumped = json_object_size(details) > 0 ? json_dumps(details, 0) : NULL;
    if (dumped)
        fl_buffer_printf(&text, "\n  details: %.1000s", dumped);
    char *signature = fl_format("%s:%s", kind, name);
    fl_findings_add(findings, signature, "%s", text.data);
    free(signature);
    free(dumped);
    fl_buffer_free(&text);
}

static void add_hit(struct fl_assertions *assertions, const struct fl_channel_write *from,
                    const char *name, uint64_t seed) {
    FL_PUSH(&assertions->hits,
            (struct fl_hit){.feature = XXH3_64bits_withSeed(name, strlen(name), seed),
                            .time = from->time,
                            .events = from->events,
                            .machine = from->machine});
}

/* Guidance does not say of which kind its assertion is, so it has an index of its own. */
static void take_guidance(struct fl_assertions *assertions, const json_t *guidance,
                          const struct fl_channel_write *from) {
    int attained = fl_closeness(guidance);
    if (attained == 0)
        return;
    if (!assertions->levels)
        assertions->levels = json_object();
    char *key = fl_format("%s:%d:%s", text_of(guidance, "guidance_type"),
                          json_is_true(json_object_get(guidance, "maximize")),
                          text_of(guidance, "message"));
    int known = (int)json_integer_value(json_object_get(assertions->levels, key));
    if (attained > known &&
        (known > 0 || json_object_size(assertions->levels) < FL_ASSERTIONS_MAX)) {
        json_object_set_new_nocheck(assertions->levels, key, json_integer(attained));
        for (int level = known; level < attained; level++)
            add_hit(assertions, from, key, (uint64_t)level);
    }
    free(key);
}

static bool take_record(struct fl_assertions *assertions, struct fl_findings *findings,
                        const json_t *record, const struct fl_channel_write *from) {
    const char *kind = kind_of(record);
    const json_t *hit = json_object_get(record, "hit");
    const json_t *condition = json_object_get(record, "condition");
    if (!kind || !json_is_boolean(hit) || (json_is_true(hit) && !json_is_boolean(condition)))
        return false;
    bool met = json_is_true(hit), holds = json_is_true(condition);
    if (met && (strcmp(kind, "unreachable") == 0 || (strcmp(kind, "always") == 0 && !holds)))
        report(findings, kind, record, from->where);
    struct fl_assertion *assertion = find_or_add(assertions, kind, text_of(record, "message"));
    if (!assertion)
        return true;
    assertion->wanted |= json_is_true(json_object_get(record, "must_hit"));
    if (!assertion->reached && met && (holds || strcmp(kind, "sometimes") != 0)) {
        assertion->reached = true;
        add_hit(assertions, from, assertion->name, (uint64_t)kind[0]);
    }
    return true;
}

/* What Jansson refuses: Python's NaN and Infinity, C++'s nan and inf, and integers past 2^63. */
static bool is_odd_number(const char *word, size_t length) {
    enum { SAFE_DIGITS = 18 };
    char *end;
    double value = strtod(word, &end);
    return end == word + length &&
           (!isfinite(value) || (length > SAFE_DIGITS && strspn(word, "-0123456789") == length));
}

static void quote_odd_numbers(const char *line, struct fl_buffer *out) {
    for (size_t length; *line; line += length) {
        if (*line == '"') {
            for (length = 1; line[length] && line[length++] != '"';)
                length += line[length - 1] == '\\' && line[length];
        } else {
            length = FL_MAX(strcspn(line, "\"{}[],: \r\n"), 1u);
        }
        if (is_odd_number(line, length))
            fl_buffer_printf(out, "\"%.*s\"", (int)length, line);
        else
            fl_buffer_append(out, line, length);
    }
}

/* Threads that write the newline apart from the object can leave several on a line. */
static bool take_objects(struct fl_assertions *assertions, struct fl_findings *findings,
                         const struct fl_channel_write *from, const char *line, size_t size) {
    bool readable = true;
    for (size_t at = 0; readable && at + strspn(line + at, " \r\n") < size;) {
        json_error_t end;
        json_t *value =
            json_loadb(line + at, size - at, JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &end);
        const json_t *record = json_object_get(value, "antithesis_assert");
        readable = value && (!record || take_record(assertions, findings, record, from));
        take_guidance(assertions, json_object_get(value, "antithesis_guidance"), from);
        json_decref(value);
        at += (size_t)end.position;
    }
    return readable;
}

static bool has_assertion(const char *line) {
    return strstr(line, "\"antithesis_assert\"");
}

/* The same channel carries events and the SDKs' versions. */
static bool is_wanted(const char *line) {
    return (has_assertion(line) || strstr(line, "\"antithesis_guidance\"")) &&
           strncmp(line, FL_EVENT_LINE_START, strlen(FL_EVENT_LINE_START)) != 0;
}

/* Returns false if it cannot be read. */
static bool take_line(struct fl_assertions *assertions, struct fl_findings *findings,
                      const struct fl_channel_write *from, const char *line) {
    struct fl_buffer json = {0};
    fl_buffer_append(&json, "", 0);
    quote_odd_numbers(line, &json);
    bool readable = take_objects(assertions, findings, from, json.data, json.size);
    fl_buffer_free(&json);
    return readable;
}

void fl_assertions_input(struct fl_assertions *assertions, struct fl_findings *findings,
                         const struct fl_channel_write *from, const char *bytes, size_t size) {
    while (assertions->partial.count <= (size_t)from->machine)
        FL_PUSH(&assertions->partial, (struct fl_buffer){0});
    struct fl_buffer *line = &assertions->partial.items[from->machine];
    while (size > 0) {
        const char *end = memchr(bytes, '\n', size);
        size_t length = end ? (size_t)(end + 1 - bytes) : size;
        fl_buffer_append(line, bytes, length);
        if (line->size > FL_ASSERTION_LINE_MAX) {
            fl_findings_doubt(findings, "An assertion written %s is longer than %d bytes.",
                              from->where, FL_ASSERTION_LINE_MAX);
            fl_buffer_free(line);
        } else if (end) {
            if (is_wanted(line->data) && !take_line(assertions, findings, from, line->data) &&
                has_assertion(line->data))
                fl_findings_doubt(findings, "An assertion written %s cannot be read:\n  %.300s",
                                  from->where, line->data);
            fl_buffer_free(line);
        } else if (line->data[line->size - 1] == '}' && is_wanted(line->data) &&
                   take_line(assertions, findings, from, line->data)) {
            fl_buffer_free(line); /* Its newline may never come. */
        }
        bytes += length;
        size -= length;
    }
}

void fl_assertions_cut(struct fl_assertions *assertions, int machine) {
    if ((size_t)machine < assertions->partial.count)
        fl_buffer_free(&assertions->partial.items[machine]);
}

void fl_assertions_give_evidence(const struct fl_assertions *assertions,
                                 struct fl_findings *findings) {
    size_t reached = 0;
    FL_EACH (assertion, &assertions->seen)
        reached += assertion->reached;
    if (reached > 0)
        fl_evidence_tested(findings, "assertions", "the assertions held (%zu reached)", reached);
}

void fl_assertions_free(struct fl_assertions *assertions) {
    FL_EACH (assertion, &assertions->seen) {
        free(assertion->name);
    }
    FL_EACH (line, &assertions->partial) {
        fl_buffer_free(line);
    }
    free(assertions->seen.items);
    free(assertions->partial.items);
    free(assertions->hits.items);
    json_decref(assertions->index);
    json_decref(assertions->levels);
}
