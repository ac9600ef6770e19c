#include "workload/reply.h"

#include <criterion/criterion.h>
#include <string.h>

Test(workload_reply, reads_outcome_value_and_error) {
    const char *line = "{\"type\":\"fail\",\"id\":7,\"value\":null,\"error\":\"no\",\"more\":1}\r";
    struct fl_reply reply;
    struct fl_error err = {0};
    json_t *json = fl_reply_parse(line, strlen(line), 7, &reply, &err);
    cr_assert(json, "%s", err.message);
    cr_expect_eq(reply.outcome, FL_OP_FAIL);
    cr_expect(json_is_null(reply.value));
    cr_expect_str_eq(reply.error, "no");
    json_decref(json);
}

Test(workload_reply, says_what_is_wrong) {
    const char *const lines[][2] = {
        {"starting up", "not JSON"},
        {"{\"id\":7,\"type\":\"ok\"", "not JSON"},
        {"[7]", "not a JSON object"},
        {"{\"type\":\"ok\"}", "\"id\""},
        {"{\"id\":6,\"type\":\"ok\"}", "\"id\""},
        {"{\"id\":7}", "\"type\""},
        {"{\"id\":7,\"type\":\"done\"}", "\"type\""},
        {"{\"id\":7,\"type\":\"fail\",\"error\":3}", "\"error\""},
    };
    for (size_t i = 0; i < FL_COUNT(lines); i++) {
        struct fl_reply reply;
        struct fl_error err = {0};
        cr_expect_null(fl_reply_parse(lines[i][0], strlen(lines[i][0]), 7, &reply, &err));
        cr_expect(strstr(err.message, lines[i][1]), "%s: %s", lines[i][0], err.message);
    }
}
