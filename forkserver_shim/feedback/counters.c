#include "feedback/counters.h"

#include <ctype.h>
#include <string.h>

enum {
    LEAP = 1 << 16,
    DIGITS_MAX = 18,
    CURRENT_ONE_IN = 40, /* Of all readings. */
};

static struct fl_counter *counter_named(struct fl_counters *counters, uint64_t name) {
    for (size_t i = 0; i < counters->count; i++)
        if (counters->items[i].name == name)
            return &counters->items[i];
    if (counters->count == FL_COUNTERS_MAX)
        return NULL;
    counters->items[counters->count] = (struct fl_counter){.name = name};
    return &counters->items[counters->count++];
}

/* False if the name is no counter. */
static bool take(struct fl_counters *counters, int node, struct fl_reading *reading, bool *rose) {
    struct fl_counter *counter = counter_named(counters, reading->name);
    if (!counter)
        return false;
    int64_t *own = &counters->values[node][counter - counters->items];
    reading->above_own = reading->value + 1 - *own;
    reading->behind = counter->highest - reading->value;
    counter->leaps |= counter->readings > 0 && reading->behind < -LEAP && counter->highest > 0;
    counter->readings++;
    counter->highest = FL_MAX(counter->highest, reading->value);
    if (counter->leaps)
        return false;
    counters->readings++;
    *rose |= reading->above_own > 0;
    *own = FL_MAX(*own, reading->value + 1);
    return true;
}

static uint64_t hash_word(const char *word, size_t length) {
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 131 + (uint8_t)word[i];
    return hash;
}

/* Returns what follows the number, or NULL if the text does not begin with one. */
static const char *read_number(const char *text, int64_t *value) {
    size_t digits = 0;
    for (*value = 0; digits < DIGITS_MAX && isdigit((unsigned char)text[digits]); digits++)
        *value = *value * 10 + text[digits] - '0';
    return digits > 0 && !isalnum((unsigned char)text[digits]) ? text + digits : NULL;
}

/* Finds the next such as `term 5`, `index=12` or `"epoch":3`, and returns what follows, or NULL. */
static const char *scan_line(const char *line, struct fl_reading *reading) {
    while (*line) {
        size_t length = 0;
        while (isalpha((unsigned char)line[length]) || line[length] == '_')
            length++;
        size_t gap = length > 2 ? strspn(line + length, " =:\"") : 0;
        const char *rest = gap > 0 ? read_number(line + length + gap, &reading->value) : NULL;
        if (rest && !(*rest && strchr(".:-/", *rest) && isdigit((unsigned char)rest[1]))) {
            reading->name = hash_word(line, length);
            return rest;
        }
        line += FL_MAX(length, 1);
    }
    return NULL;
}

size_t fl_counters_read(struct fl_counters *counters, const struct fl_sighting *sighting,
                        struct fl_reading readings[FL_READINGS_MAX], bool *rose) {
    const struct fl_event *event = sighting->event;
    size_t count = 0;
    for (uint32_t i = 0; i < event->field_count && count < FL_READINGS_MAX; i++) {
        const struct fl_field *field = &event->fields[i];
        const char *rest = read_number(field->value, &readings[count].value);
        readings[count].name = hash_word(field->name, strlen(field->name));
        count += rest && !*rest && take(counters, event->machine, &readings[count], rose);
    }
    const char *line = counters->reads_logs && event->kind == FL_EVENT_LOG ? event->text : NULL;
    while (line && count < FL_READINGS_MAX && (line = scan_line(line, &readings[count])))
        count += take(counters, event->machine, &readings[count], rose);
    return count;
}

bool fl_counters_raise(struct fl_counters *counters, uint64_t name, int node, int64_t value) {
    bool rose = false;
    take(counters, node, &(struct fl_reading){.name = name, .value = value}, &rose);
    return rose;
}

bool fl_counter_is_current(const struct fl_counters *counters, const struct fl_counter *counter) {
    return !counter->leaps && (uint64_t)counter->readings * CURRENT_ONE_IN >= counters->readings;
}
