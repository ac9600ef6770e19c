/* A correct target, broken in the ways that a user might. None of them may pass, and none that is
 * the user's own mistake may be blamed on the system. */
#include "test/support/faultline.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <string.h>

enum { FINDING = 1, ERROR = 2, INCONCLUSIVE = 3 };

#define FAILOVER "1s kill leader\n1500ms restart\n"
#define BLACKOUT "2900ms power-loss all\n"
#define REMOVAL "1s admin remove follower\n"

/* Puts a shell script, which ends with `exec "$@"`, before the server's command. */
#define SCRIPT(text) \
    "    command:\n", "    command:\n      - sh\n      - -c\n      - '" text "'\n      - sh\n"
/* Gives the operation to a client that answers every request so. */
#define ANSWERS(f, reply) " " f ": {send", " " f ": {command: sh /faultline/target/c " reply "} #"

static const char client[] =
    "while read -r line; do\n"
    "  id=${line##*\\\"id\\\":}\n"
    "  [ \"$1\" = exit ] && exit 1\n"
    "  echo \"{\\\"id\\\":${id%%[,\\}]*},\\\"type\\\":\\\"$1\\\",\\\"value\\\":null}\"\n"
    "done\n";

/* Pairs of a text in raftkv's target.yaml and what replaces it. */
#define EDIT(name, status, said, schedule, ...)   \
    {                                             \
        name, status, said, schedule, schedule, { \
            __VA_ARGS__                           \
        }                                         \
    }
#define STEP(name, status, said, sound, broken) \
    {                                           \
        name, status, said, sound, broken, {    \
            NULL                                \
        }                                       \
    }

static const struct breakage {
    const char *name;
    int status;
    const char *said;
    const char *sound_schedule, *schedule;
    const char *edits[4];
} breakages[] = {
    /* Patterns and requests */
    EDIT("read's pattern", ERROR, "A real reply:     ok ", FAILOVER, "'^ok (nil|(?<value>",
         "'^OK (nil|(?<value>"),
    EDIT("write's pattern, which readiness needs", ERROR, "The `ok` pattern: ^okay$", FAILOVER,
         "${value}', ok: ^ok$", "${value}', ok: ^okay$"),
    EDIT("write's pattern", ERROR, "client.operations.write", FAILOVER, "${value}', ok: ^ok$",
         "${value}', ok: ^okay$", "{f: write, key: ready, value: 0}", "{f: read, key: ready}"),
    EDIT("cas's pattern", ERROR, "The `ok` pattern: ^swapped$", FAILOVER, "${new}', ok: ^ok$",
         "${new}', ok: ^swapped$"),
    EDIT("state's pattern", ERROR, "client.operations.state", FAILOVER, "'^ok (?<value>.*)'",
         "'^state (?<value>.*)'"),
    EDIT("a state that captures nothing", INCONCLUSIVE, "gave null", FAILOVER, "'^ok (?<value>.*)'",
         "'^ok (?<value>zz)?'"),
    EDIT("a capture's name", ERROR, "must capture", FAILOVER, "(nil|(?<value>", "(nil|(?<val>"),
    EDIT("cas's request", INCONCLUSIVE, "No `cas` succeeded", FAILOVER, "'cas ${key}",
         "'swap ${key}"),
    EDIT("read's request", INCONCLUSIVE, "`read` never succeeded", FAILOVER, "'read ${key}",
         "'get ${key}"),
    EDIT("state's request", INCONCLUSIVE, "`state` never succeeded", FAILOVER, "{send: state,",
         "{send: status,"),
    EDIT("an operation's request", INCONCLUSIVE, "`admin remove` never succeeded", REMOVAL,
         "'remove ${subject", "'delete ${subject"),
    EDIT("an undo's request", INCONCLUSIVE, "could not be undone", REMOVAL, "'add ${subject",
         "'join ${subject"),
    EDIT("a fail that hides the ok", INCONCLUSIVE, "Even without faults", FAILOVER,
         "${new}', ok: ^ok$", "${new}', fail: ^ok, ok: ^ok$"),

    /* Ports */
    EDIT("the client's port", ERROR, "no node has a port named 'clinet'", FAILOVER,
         "  port: client\n", "  port: clinet\n"),
    EDIT("the server's port", ERROR, "Connection refused", FAILOVER, "--port=${port.client}",
         "--port=9002"),
    EDIT("the peers' port for the client", ERROR, "error: ", FAILOVER, "  port: client\n",
         "  port: raft\n"),

    /* Roles, classes and invariants */
    EDIT("a role's event", INCONCLUSIVE, "did you mean 'event:leader'", FAILOVER,
         "leader: event:leader", "leader: event:laeder"),
    EDIT("the role that operations go to", INCONCLUSIVE, "the role leader", "1s admin remove n1\n",
         "leader: event:leader", "leader: event:laeder"),
    STEP("a role in a step", ERROR, "did you mean 'leader'", FAILOVER, "1s kill laeder\n"),
    STEP("a message's type", ERROR, "did you mean 'send:append'", "1s kill n1 after send:append\n",
         "1s kill n1 after send:apend\n"),
    STEP("a type under its port", ERROR, "did you mean 'send:append'",
         "1s kill n1 after send:append\n", "1s kill n1 after send:raft:append\n"),
    STEP("an operation's class", ERROR, "did you mean 'ok:write'", "1s kill n1 after ok:write\n",
         "1s kill n1 after ok:wirte\n"),
    STEP("a fault's class", ERROR, "did you mean 'fault:kill'",
         "1s kill n1\n0s kill n2 after fault:kill\n", "0s kill n2 after fault:kil\n"),
    STEP("an emitted event", ERROR, "did you mean 'event:committed'",
         "1s kill n1 after event:committed\n", "1s kill n1 after event:commited\n"),
    STEP("a number in a file's class", ERROR, "did you mean 'fsync:log-N'",
         "1s kill n1 after fsync\n", "1s kill n1 after fsync:log-1\n"),
    STEP("a file that does not exist", INCONCLUSIVE, "triggers never fired",
         "1s kill n1 after fsync\n", "1s kill n1 after fsync:journal\n"),
    EDIT("a type that fits no message", INCONCLUSIVE, "no send:append event",
         "1s kill n1 after send:append\n", "append, when: u32le(0) == 3",
         "append, when: u32le(0) == 33"),
    EDIT("an invariant's event", INCONCLUSIVE, "one-vote-per-term was not tested", FAILOVER,
         "    voted: [", "    vote: [", "'event:voted'", "'event:vote'"),
    EDIT("an invariant's filter", INCONCLUSIVE, "elected-by-votes was not tested", FAILOVER,
         "where: {alone: 0}", "where: {alone: no}"),

    /* Claims */
    EDIT("a fault that is not allowed", INCONCLUSIVE, "does not include kill", FAILOVER,
         "udp, process, admin", "udp, admin"),
    EDIT("too few nodes at once", INCONCLUSIVE, "faults.at_once is 1", BLACKOUT, "at_once: all",
         "at_once: minority"),
    EDIT("clients beside one replica", INCONCLUSIVE, "only one node has a client", FAILOVER,
         "  timeout: 120ms\n", "  timeout: 120ms\n  beside: n1\n"),
    EDIT("a timeout that no reply meets", INCONCLUSIVE, "No `cas` succeeded", FAILOVER,
         "cas: {send", "cas: {timeout: 1ms, send"),

    /* Clients */
    EDIT("a client whose cas always fails", INCONCLUSIVE, "No `cas` succeeded", FAILOVER,
         ANSWERS("cas", "fail")),
    EDIT("a client whose reads never end", INCONCLUSIVE, "`read` never succeeded", FAILOVER,
         ANSWERS("read", "info")),
    EDIT("a client that gets no state", INCONCLUSIVE, "`state` never succeeded", FAILOVER,
         ANSWERS("state", "fail")),
    EDIT("a client that makes up its state", INCONCLUSIVE, "gave null", FAILOVER,
         ANSWERS("state", "ok")),
    EDIT("a client that exits", INCONCLUSIVE, "The workload broke down", FAILOVER,
         ANSWERS("cas", "exit")),
    EDIT("a client that drops its writes", FINDING, "history:", FAILOVER, ANSWERS("write", "ok"),
         "read: 3, write: 4, cas: 1", "read: 1, write: 1"),

    /* Stores */
    EDIT("a store that forgets", FINDING, "history:lost-write", BLACKOUT,
         SCRIPT("rm -f ./*; exec \"$@\""), "oracles: {default: all", "oracles: {default: history"),
    EDIT("a store outside its disk", FINDING, "finding: ", BLACKOUT,
         SCRIPT("cd /tmp; exec \"$@\"")),
    EDIT("a store that never restarts", FINDING, "recovery:replica-silent", FAILOVER,
         SCRIPT("test -e ran && exec sleep 1000; touch ran; exec \"$@\"")),
};

static const char *write_target(const struct breakage *breakage) {
    const char *text = test_read("targets/raftkv/target.yaml", NULL);
    for (size_t i = 0; breakage && i < FL_COUNT(breakage->edits) && breakage->edits[i]; i += 2) {
        const char *at = strstr(text, breakage->edits[i]);
        cr_assert(at, "%s: the target has no '%s'", breakage->name, breakage->edits[i]);
        text = test_format("%.*s%s%s", (int)(at - text), text, breakage->edits[i + 1],
                           at + strlen(breakage->edits[i]));
    }
    test_write("c", client);
    return test_write("target.yaml", text);
}

static struct test_result run_suite(const char *target, const char *schedule) {
    test_write("suite/test.txt", schedule);
    return TEST_FAULTLINE("run", target, test_path("suite"));
}

ParameterizedTestParameters(broken_targets, never_pass) {
    static size_t rows[FL_COUNT(breakages)];
    for (size_t i = 0; i < FL_COUNT(rows); i++)
        rows[i] = i;
    return cr_make_param_array(size_t, rows, FL_COUNT(rows));
}

ParameterizedTest(const size_t *row, broken_targets, never_pass) {
    const struct breakage *breakage = &breakages[*row];
    struct test_result sound = run_suite(write_target(NULL), breakage->sound_schedule);
    cr_assert_eq(sound.status, 0, "%s: it fails unbroken:\n%s", breakage->name, sound.out);

    struct test_result broken = run_suite(write_target(breakage), breakage->schedule);
    const char *said = test_format("%s%s", broken.out, broken.err);
    cr_expect(broken.status == breakage->status && strstr(said, breakage->said),
              "%s: wanted status %d and \"%s\", got status %d:\n%s", breakage->name,
              breakage->status, breakage->said, broken.status, said);
}
