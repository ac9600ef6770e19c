#include "test/unit/timeline_fixture.h"

#include <criterion/criterion.h>

TestSuite(events_section, .fini = end_timeline);

static const char declared[] = "messages:\n"
                               "  peer:\n"
                               "    framing: line\n"
                               "    types:\n"
                               "      - {name: vote, match: '(?<who>.)', fields: {term: u8(1)}}\n"
                               "      - {name: beat}\n"
                               "events:\n"
                               "  patterns: {won: 'won (?<term>.)'}\n"
                               "  ignore: [send:beat, recv:beat, rename]\n"
                               "roles: {leader: log:won, none: recv:beat}\n";

static const char *joined(const struct fl_names *names) {
    struct fl_buffer text = {0};
    fl_names_join(names, " ", &text);
    return test_own(fl_buffer_take(&text));
}

Test(events_section, lists_roles_fields_and_classes_for_triggers) {
    start_timeline(declared);
    cr_expect_str_eq(joined(&target->events.roles), "leader");
    cr_expect_str_eq(joined(&target->events.classes),
                     "send:vote recv:vote log:won send recv write fsync");
    struct fl_names fields = {0};
    fl_events_class_fields(target, "recv", &fields);
    cr_expect_str_eq(joined(&fields), "who term");
    fl_names_free(&fields);
}

Test(events_section, knows_which_classes_can_exist) {
    start_timeline(declared);
    struct fl_error err = {0};
    for (const char *const *name = TEST_LIST("send", "send:vote", "recv:peer:get", "send:other",
                                             "fsync:wal/N", "log:won", "exit", "fault:kill");
         *name; name++)
        cr_expect_eq(fl_events_check_class(target, *name, &err), 0, "%s", *name);
    for (const char *const *name =
             TEST_LIST("", "sync", "log:lost", "exit:1", "fsync:", "fsync:a b", "send:voet");
         *name; name++)
        cr_expect_eq(fl_events_check_class(target, *name, &err), -1, "%s", *name);
    TEST_CONTAINS(err.hint, "send:vote");
}

Test(events_section, errors_name_the_line_and_the_key) {
    static const char *const cases[][2] = {
        {"messages: {pear: line}", "messages.pear: unknown port 'pear'"},
        {"messages: {peer: json}", "messages.peer:"},
        {"messages: {peer: }", "framing"},
        {"messages: [peer]", "messages:"},
        {"messages: {peer: binary}", "needs `length`"},
        {"messages: {peer: {framing: line, length: 4}}", "a `line` framing has no `length`"},
        {"messages: {peer: {framing: line, delimiter: ''}}", "delimiter is empty"},
        {"messages: {peer: {framing: binary, length: size}}", "length: unknown name 'size'"},
        {"messages: {peer: {framing: binary, length: }}", "length: expected a number"},
        {"messages: {peer: {framing: line, types: [{match: a}]}}", "name"},
        {"messages: {peer: {framing: line, types: [{name: 'a:b'}]}}", "cannot be a name"},
        {"messages: {peer: {framing: line, types: [{name: a, payload: n}]}}", "unknown name 'n'"},
        {"messages: {peer: {framing: line, replies: {framing: line, handshake: 1}}}", "handshake"},
        {"events: {pattern: {}}", "pattern"},
        {"events: {patterns: {a: '(x'}}", "events.patterns.a: bad pattern at character 3"},
        {"events: {patterns: {a: }}", "pattern is empty"},
        {"events: {log_files: /var/log/a}", "not a file in the data folder"},
        {"events: {ignore: [log:a]}", "unknown event class 'log:a'"},
        {"roles: {leader: became leader}", "roles.leader: unknown event class"},
        {"roles: {leader: []}", "has no event"},
        {"roles: {leader: send, follower: send:peer}", "already gives the role leader"},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        struct fl_error err = {0};
        cr_assert_null(load_sections(cases[i][0], &err), "accepted %s", cases[i][0]);
        TEST_CONTAINS(err.message, "target.yaml:3: ");
        TEST_CONTAINS(err.message, cases[i][1]);
    }
}
