#include "oracle/closeness.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* No bound may have more than the 3 significant bits to which sdk/faultline.h rounds, or programs
 * would pass it without a report. */
static double next_bound(double bound) {
    if (bound > 1 && bound <= 8)
        return bound - 1;
    return bound > 0x1p-8 ? bound / 2 : 0;
}

static int levels_within(double distance) {
    int levels = 0;
    double bound = 0x1p40;
    for (; levels < FL_CLOSENESS_LEVELS && distance <= bound; levels++)
        bound = next_bound(bound);
    return levels;
}

/* A long double holds every 64-bit integer exactly. Numbers that Jansson refuses come as strings.
 */
static long double number_of(const json_t *value) {
    if (json_is_integer(value))
        return (long double)json_integer_value(value);
    if (json_is_real(value))
        return json_real_value(value);
    if (json_string_length(value) == 0)
        return NAN;
    char *end;
    long double number = strtold(json_string_value(value), &end);
    return *end ? NAN : number;
}

/* How far `left` has yet to move to meet `right`; negative once it is past. */
static double numeric_distance(const json_t *data, bool maximize) {
    long double left = number_of(json_object_get(data, "left"));
    long double right = number_of(json_object_get(data, "right"));
    return (double)(maximize ? right - left : left - right);
}

/* How many of the named conditions have yet to change. */
static double boolean_distance(json_t *data, bool wanted) {
    int distance = 0;
    const char *name;
    const json_t *value;
    json_object_foreach (data, name, value) {
        if (!json_is_boolean(value))
            return NAN;
        distance += json_is_true(value) != wanted;
    }
    return distance;
}

int fl_closeness(const json_t *guidance) {
    const char *type = json_string_value(json_object_get(guidance, "guidance_type"));
    const json_t *maximize = json_object_get(guidance, "maximize");
    json_t *data = json_object_get(guidance, "guidance_data");
    if (!type || !json_is_boolean(maximize) || json_object_size(data) == 0 ||
        !json_is_true(json_object_get(guidance, "hit")))
        return 0;
    if (strcmp(type, "numeric") == 0)
        return levels_within(numeric_distance(data, json_is_true(maximize)));
    if (strcmp(type, "boolean") == 0)
        return levels_within(boolean_distance(data, json_is_true(maximize)));
    return 0;
}
