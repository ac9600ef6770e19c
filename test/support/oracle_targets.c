#include "test/support/oracle_targets.h"

#include <criterion/criterion.h>

const char *test_store_target(const char *bug, const char *more) {
    return test_write(
        "target.yaml",
        test_format("version: 1\n"
                    "parameters:\n"
                    "  nodes: 1\n"
                    "  bug: %s\n"
                    "  script: exec \"$0\" \"$1\"\n"
                    "  program: {default: '%s', path: true}\n"
                    "nodes:\n"
                    "  store:\n"
                    "    count: ${nodes}\n"
                    "    ports: {client: 7000}\n"
                    "    command: [sh, -c, '${script}', '${program}', '${bug}']\n"
                    "workload: {kind: register, duration: 3s, rate: 20, mix: {read: 1, write: 1}}\n"
                    "client:\n"
                    "  protocol: line\n"
                    "  port: client\n"
                    "  operations:\n"
                    "    read: {send: 'read ${key}', ok: '^ok (nil|(?<value>\\S+))$'}\n"
                    "    write: {send: 'write ${key} ${value}', ok: ^ok$}\n"
                    "    state: {send: dump, ok: '^ok (?<value>.*)'}\n"
                    "    leave: {send: leave, ok: ^ok$}\n"
                    "admin: {leave: {subject: true, takes_out: true}}\n"
                    "faults: {allow: [admin, process, disk, disk-error], at_once: all}\n"
                    "%s\n",
                    bug, test_built("test/oracle-node"), more));
}

const char *test_script_target(const char *script, const char *more) {
    test_write("node.sh", test_format("%s\nexec sleep 1000\n", script));
    return test_write("target.yaml", test_format("version: 1\n"
                                                 "nodes:\n"
                                                 "  script:\n"
                                                 "    count: 2\n"
                                                 "    command: sh ${target}/node.sh\n"
                                                 "    env: {NODE: '${index}'}\n"
                                                 "faults: {allow: [process], at_once: all}\n"
                                                 "%s\n",
                                                 more));
}

struct test_outcome test_verdict(struct test_outcome outcome, const char *verdict,
                                 const char *signature, const char *file, int line) {
    cr_assert(strcmp(outcome.verdict, verdict) == 0 && strcmp(outcome.signature, signature) == 0,
              "%s:%d: expected %s '%s', got %s '%s': %s", file, line, verdict, signature,
              outcome.verdict, outcome.signature, outcome.message);
    return outcome;
}

const char *test_outcome_key(struct test_outcome outcome, const char *key) {
    const json_t *value = json_object_get(outcome.json, key);
    cr_assert(value, "the result has no key '%s'", key);
    return test_own(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
}
