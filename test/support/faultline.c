#include "test/support/faultline.h"

#include <criterion/criterion.h>

static FL_VEC(json_t *) documents;

const json_t *test_json(const char *text) {
    json_error_t error;
    json_t *document = json_loads(text, 0, &error);
    cr_assert_not_null(document, "not JSON (%s):\n%s", error.text, text);
    FL_PUSH(&documents, document);
    return document;
}

const char *test_json_text(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    cr_assert(json_is_string(value) || json_is_null(value), "'%s' is missing or not text", key);
    return json_is_null(value) ? "" : json_string_value(value);
}

int64_t test_json_integer(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    cr_assert(json_is_integer(value), "'%s' is missing or not an integer", key);
    return json_integer_value(value);
}

struct test_outcome test_outcome(struct test_result result) {
    static const char *const verdicts[] = {"pass", "finding", NULL, "inconclusive"};
    cr_assert(result.status < (int)FL_COUNT(verdicts) && verdicts[result.status],
              "the run ended with status %d\n%s%s", result.status, result.out, result.err);
    const json_t *json = test_json(result.out);
    struct test_outcome outcome = {
        .verdict = test_json_text(json, "verdict"),
        .signature = test_json_text(json, "signature"),
        .message = test_json_text(json, "message"),
        .trace_hash = test_json_text(json, "trace_hash"),
        .virtual_ms = test_json_integer(json, "virtual_ms"),
        .ops_ok = test_json_integer(json, "ops_ok"),
        .faults_applied = test_json_integer(json, "faults_applied"),
        .features = test_json_integer(json, "features"),
        .json = json,
    };
    cr_assert_str_eq(outcome.verdict, verdicts[result.status]);
    return outcome;
}
