#include "oracle/crashes.h"

#include "oracle/death.h"
#include "oracle/node_log.h"
#include "oracle/signature.h"
#include "oracle/stack.h"
#include "proto/base/text.h"

#include <stdlib.h>
#include <string.h>

#define DUMP_WAIT (500 * FL_MS) /* For the rest of a dump, and the exit that may follow. */
#define LAST_WORDS (50 * FL_MS) /* A line this near to an exit may give its cause. */
#define SAME_MOMENT FL_MS
/* How far back an allowed exit's `log` looks. A shutdown may first wait for its peers to time out.
 */
#define RULE_WINDOW (30 * FL_SECOND)
#define QUOTE_WINDOW (5 * FL_SECOND)
#define YOUNG FL_SECOND /* An exit this soon after a start is a failure to start. */

enum { QUOTED_LINES = 6, UNCAUGHT_STATUS = 1 };

struct node {
    struct fl_node_log log;
    size_t judged_lines; /* The lines before this one belong to failures that have been judged. */
    /* For each process that ended as an uncaught exception ends one: the lines logged by then. */
    FL_VEC(size_t) sudden_ends;
    unsigned starts;
    int64_t started;
    bool spoke;      /* It has sent or received a message. */
    bool was_out;    /* Since its start. It may learn of a removal only after that was undone. */
    int64_t excused; /* When the end of a process was last allowed or suppressed, or -1. */
    uint64_t felt; /* Kinds of fault before the logged failures that wait; a start forgets them. */
    int64_t left;  /* When its first process last ended well after some work, or -1. */
    const struct fl_variant *variant; /* Of its latest start. */
    /* The one before, until this one has been seen to start: to send, and to outlive its youth. */
    const struct fl_variant *came_from;
    bool sent; /* In this variant. */
};

struct fl_crashes {
    struct fl_scene *scene;
    bool disturbed; /* A fault has been applied. */
    bool blames_data;
    char *boot_failure;
    struct node nodes[FL_NODES_MAX];
};

struct fl_crashes *fl_crashes_create(struct fl_scene *scene) {
    struct fl_crashes *crashes = fl_alloc(sizeof *crashes);
    crashes->scene = scene;
    for (size_t i = 0; i < FL_NODES_MAX; i++)
        crashes->nodes[i] = (struct node){.excused = -1, .left = -1};
    return crashes;
}

void fl_crashes_destroy(struct fl_crashes *crashes) {
    for (size_t i = 0; i < FL_NODES_MAX; i++) {
        fl_node_log_free(&crashes->nodes[i].log);
        free(crashes->nodes[i].sudden_ends.items);
    }
    free(crashes->boot_failure);
    free(crashes);
}

void fl_crashes_blame_data(struct fl_crashes *crashes) {
    crashes->blames_data = true;
}

static const char *name_of(const struct fl_crashes *crashes, int index) {
    return crashes->scene->target->nodes.items[index].name;
}

/* The first of the node's lines that is from its present life and at most `age` old. */
static size_t recent(const struct fl_crashes *crashes, const struct node *node, int64_t age) {
    return fl_node_log_since(&node->log,
                             FL_MAX(node->started, fl_sim_now(crashes->scene->sim) - age));
}

static bool follows_fault(const struct fl_crashes *crashes, const struct fl_allowed_exit *rule,
                          int index, uint64_t felt) {
    if (rule->after_kinds == 0 && !rule->after_removal)
        return true;
    return (felt & rule->after_kinds) || (rule->after_removal && crashes->nodes[index].was_out);
}

/* Go's structured loggers give a panic's cause only in a line of their own, just before it. */
static size_t first_line_about(const struct fl_node_log *log, size_t line) {
    static const char panic[] = "panic: ";
    const char *text = log->lines.items[line];
    bool announced = line > 0 && strncmp(text, panic, strlen(panic)) == 0 &&
                     strstr(log->lines.items[line - 1], text + strlen(panic));
    return announced ? line - 1 : line;
}

/* Only a rule whose `log` matches it can justify a logged failure: else a rule for disk errors
 * would hide every panic that follows one. */
static bool is_allowed_failure(const struct fl_crashes *crashes, int index,
                               const struct fl_logged_failure *failure) {
    const struct fl_node_log *log = &crashes->nodes[index].log;
    FL_EACH (rule, &crashes->scene->target->oracles.allowed_exits) {
        if (rule->log && follows_fault(crashes, rule, index, crashes->nodes[index].felt) &&
            fl_node_log_matches(log, first_line_about(log, failure->line),
                                failure->line + failure->dump.line_count, rule->log))
            return true;
    }
    return false;
}

static const struct fl_allowed_exit *allowing_exit(const struct fl_crashes *crashes,
                                                   const struct fl_sim_exit *exit) {
    const struct node *node = &crashes->nodes[exit->machine];
    FL_EACH (rule, &crashes->scene->target->oracles.allowed_exits) {
        if (rule->signal == exit->signal &&
            (rule->status == FL_ANY_STATUS || rule->status == exit->code) &&
            follows_fault(crashes, rule, exit->machine,
                          fl_nemesis_faults_on(crashes->scene->nemesis, exit->machine)) &&
            (!rule->log || fl_node_log_matches(&node->log, recent(crashes, node, RULE_WINDOW),
                                               node->log.lines.count, rule->log)))
            return rule;
    }
    return NULL;
}

/* The node's log holds the events' own strings. */
static bool is_line(const struct fl_event *event, const void *line) {
    return event->text == line;
}

static bool is_exit(const struct fl_event *event, const void *exit) {
    return event->kind == FL_EVENT_EXIT &&
           event->machine == ((const struct fl_sim_exit *)exit)->machine;
}

static bool fails_on_data(const struct fl_crashes *crashes, const struct node *node) {
    return crashes->blames_data && !crashes->scene->ready && node->variant && node->variant->data;
}

struct charge {
    const char *signature, *message;
    bool insists; /* The patterns of `suppress` that match the signature were not meant for it. */
    const char *line; /* It, logged at `logged`, and `exit` are the evidence. Either may be NULL. */
    int64_t logged;
    const struct fl_sim_exit *exit;
};

/* A failure to start on old data says so, unless the target suppresses it whenever it comes. */
static bool add_finding(struct fl_crashes *crashes, int index, const struct charge *charge) {
    struct fl_findings *findings = &crashes->scene->findings;
    const struct node *node = &crashes->nodes[index];
    const char *signature = charge->signature, *message = charge->message;
    bool on_data = fails_on_data(crashes, node), plain = !on_data && !node->came_from;
    if (plain && charge->insists) {
        fl_findings_insist(findings, signature, "%s", message);
        return true;
    }
    if (plain || (!charge->insists && fl_findings_suppress(findings, signature)))
        return fl_findings_add(findings, signature, "%s", message);
    char *longer = on_data ? fl_format("old-data:%s", signature)
                           : fl_format("upgrade:%s>%s:%s", node->came_from->name,
                                       node->variant->name, signature);
    bool counts =
        on_data ? fl_findings_add(findings, longer,
                                  "%s failed to start on its `data`; on empty disks the cluster "
                                  "boots.\n%s",
                                  name_of(crashes, index), message)
                : fl_findings_add(
                      findings, longer, "%s failed to start as %s, after it had run %s.\n%s",
                      name_of(crashes, index), node->variant->name, node->came_from->name, message);
    free(longer);
    return counts;
}

/* The stack has one caller more than a signature: that of a crash has two frames, and that of an
 * assertion one. */
static void blame_exit(struct fl_scene *scene, const struct charge *charge) {
    const struct fl_sim_exit *exit = charge->exit;
    struct fl_buffer stack = {0};
    fl_scene_blame(scene, fl_sim_now(scene->sim), is_exit, exit);
    fl_stack_describe(&stack, exit->frames, exit->frame_count,
                      exit->signal && !charge->line ? 3 : 2);
    if (stack.size > 0)
        scene->findings.verdict.stack = fl_text_printable(stack.data);
    fl_buffer_free(&stack);
}

/* Returns false if the signature is suppressed. */
static bool convict(struct fl_crashes *crashes, int index, const struct charge *charge) {
    struct fl_scene *scene = crashes->scene;
    bool first = !fl_findings_any(&scene->findings);
    if (!add_finding(crashes, index, charge))
        return false;
    if (first && charge->line)
        fl_scene_blame(scene, charge->logged, is_line, charge->line);
    if (first && charge->exit)
        blame_exit(scene, charge);
    fl_sim_stop(scene->sim);
    return true;
}

/* "n2 (server) died of SIGSEGV at 3.200 s" */
static void describe_exit(const struct fl_crashes *crashes, const struct fl_sim_exit *exit,
                          struct fl_buffer *text) {
    const struct node *node = &crashes->nodes[exit->machine];
    int64_t now = fl_sim_now(crashes->scene->sim);
    fl_buffer_printf(text, "%s (%s) ", name_of(crashes, exit->machine), exit->program);
    fl_death_describe(exit, text);
    fl_buffer_printf(text, " %s", fl_scene_moment(crashes->scene, now).text);
    if (node->starts > 1 && now - node->started < YOUNG)
        fl_buffer_printf(text, ", %.3f s after it was restarted", fl_seconds(now - node->started));
}

/* Whom a failed assertion's helper served shows only in the stack of the abort that follows. */
static void add_caller(struct fl_buffer *signature, const struct fl_sim_exit *exit) {
    struct fl_buffer caller = {0};
    fl_stack_describe(&caller, exit->frames, exit->frame_count, 1);
    if (caller.size > 0)
        fl_buffer_printf(signature, FL_SIGNATURE_DETAIL "%s", caller.data);
    fl_buffer_free(&caller);
}

/* `exit` is NULL if no process has ended since. Returns false if it is suppressed. */
static bool report_failure(struct fl_crashes *crashes, int index, struct fl_logged_failure *failure,
                           const struct fl_sim_exit *exit, bool insists) {
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, "%s logged %s %s:", name_of(crashes, index), failure->dump.what,
                     fl_scene_moment(crashes->scene, failure->time).text);
    fl_node_log_quote(&crashes->nodes[index].log, failure->line,
                      failure->line + failure->dump.line_count, &text);
    if (exit) {
        fl_buffer_printf(&text, "\nThen ");
        describe_exit(crashes, exit, &text);
        fl_buffer_printf(&text, exit->frame_count ? ":" : ".");
        fl_death_stack(exit, &text);
    }
    if (exit && failure->dump.in_helper)
        add_caller(&failure->dump.signature, exit);
    bool counts = convict(crashes, index,
                          &(struct charge){failure->dump.signature.data, text.data, insists,
                                           crashes->nodes[index].log.lines.items[failure->line],
                                           failure->time, exit});
    fl_buffer_free(&text);
    return counts;
}

/* Whatever its details. */
static bool is_suppressed_anyway(const struct fl_crashes *crashes, const struct fl_sim_exit *exit,
                                 const char *complaint) {
    struct fl_buffer signature = {0};
    fl_death_signature(exit, (struct fl_last_words){.complaint = complaint}, &signature);
    bool suppressed = fl_findings_suppress(&crashes->scene->findings, signature.data);
    fl_buffer_free(&signature);
    return suppressed;
}

static void note_sudden_end(const struct fl_crashes *crashes, struct node *node) {
    if (recent(crashes, node, LAST_WORDS) < node->log.lines.count)
        FL_PUSH(&node->sudden_ends, node->log.lines.count);
}

/* A logged failure, and what followed it. */
struct aftermath {
    const struct fl_sim_exit *exit; /* The end of the node that is being judged, or NULL. */
    bool last_words;                /* That came at once. */
    bool superseded;                /* A later dump would explain it better. */
};

static bool ended_suddenly(const struct node *node, const struct fl_logged_failure *failure) {
    FL_EACH (lines, &node->sudden_ends) {
        if (*lines == failure->line + failure->dump.line_count)
            return true;
    }
    return false;
}

/* A traceback reads the same whether or not something caught it. The exception that ends a program
 * is the last thing that it prints, unless a handler logs it and then shuts down. */
static bool ended_a_process(const struct fl_crashes *crashes, const struct node *node,
                            const struct fl_logged_failure *failure, struct aftermath after) {
    bool unexcused = after.exit && after.exit->signal == 0 && !allowing_exit(crashes, after.exit);
    if (!failure->dump.routine)
        return ended_suddenly(node, failure) || (unexcused && !after.superseded);
    return unexcused && after.last_words &&
           failure->line + failure->dump.line_count == node->log.lines.count;
}

/* A pattern for all of a language's exceptions is meant for those that its servers survive, unless
 * the target passes over the exit too. `exit` is NULL if the process has only ended suddenly. */
static bool is_meant(const struct fl_crashes *crashes, const char *signature,
                     const struct fl_sim_exit *exit) {
    const struct fl_sim_exit sudden = {.code = UNCAUGHT_STATUS};
    return fl_signature_singled_out(&crashes->scene->target->oracles.suppress, signature) ||
           is_suppressed_anyway(crashes, exit ? exit : &sudden, NULL) ||
           (exit && allowing_exit(crashes, exit));
}

/* Returns true if the failure accounts for the exit. */
static bool judge_failure(struct fl_crashes *crashes, int index, struct fl_logged_failure *failure,
                          struct aftermath after) {
    struct node *node = &crashes->nodes[index];
    const struct fl_dump *dump = &failure->dump;
    bool survived = dump->may_be_caught && !ended_a_process(crashes, node, failure, after);
    if (survived && !fl_signature_matches_any(&crashes->scene->target->oracles.exceptions,
                                              dump->signature.data)) {
        fl_findings_caught(&crashes->scene->findings, dump->signature.data);
        return false;
    }
    /* The target's errors would only give the same failure a second name. */
    node->judged_lines = failure->line + dump->line_count;
    if (is_allowed_failure(crashes, index, failure))
        return false;
    bool fatal = after.last_words && !survived;
    bool insists = dump->is_exception && !survived && (fatal || ended_suddenly(node, failure)) &&
                   !is_meant(crashes, dump->signature.data, after.exit);
    return report_failure(crashes, index, failure, after.exit, insists) || fatal;
}

/* Judges the logged failures up to `until`. Returns true if one of them accounts for `exit`. */
static bool judge_log(struct fl_crashes *crashes, int index, int64_t until,
                      const struct fl_sim_exit *exit) {
    struct node *node = &crashes->nodes[index];
    FL_VEC(struct fl_logged_failure) failures = {0};
    size_t last_dump = 0;
    for (struct fl_logged_failure next;
         fl_node_log_take(&node->log, crashes->scene->target, until, &next);) {
        FL_PUSH(&failures, next);
        if (next.dump.is_exception && !(next.dump.may_be_caught && next.dump.routine))
            last_dump = next.line;
    }
    bool accounted = false;
    FL_EACH (failure, &failures) {
        int64_t end = node->log.times.items[failure->line + failure->dump.line_count - 1];
        bool ended = exit && failure->time >= node->started;
        struct aftermath after = {ended ? exit : NULL, ended && until - end <= LAST_WORDS,
                                  failure->line < last_dump};
        if (failure->line >= node->judged_lines)
            accounted |= judge_failure(crashes, index, failure, after);
        fl_buffer_free(&failure->dump.signature);
    }
    free(failures.items);
    return accounted;
}

static void on_dump_waited(void *context, uint64_t index) {
    struct fl_crashes *crashes = context;
    judge_log(crashes, (int)index, fl_sim_now(crashes->scene->sim) - DUMP_WAIT, NULL);
}

static void follow_variant(const struct fl_crashes *crashes, struct node *node,
                           const struct fl_event *event) {
    node->sent |= event->kind == FL_EVENT_SEND;
    if (event->kind == FL_EVENT_START) {
        const struct fl_variant *variant =
            fl_cluster_variant(crashes->scene->cluster, event->machine);
        if (variant != node->variant) {
            node->came_from = node->variant;
            node->sent = false;
        }
        node->variant = variant;
    } else if (event->kind != FL_EVENT_FAULT && node->sent &&
               event->time - node->started >= YOUNG) {
        node->came_from = NULL;
    }
}

void fl_crashes_event(struct fl_crashes *crashes, const struct fl_event *event) {
    struct fl_scene *scene = crashes->scene;
    crashes->disturbed |= event->kind == FL_EVENT_FAULT;
    for (size_t i = 0; event->kind == FL_EVENT_CLIENT && i < scene->target->nodes.count; i++)
        crashes->nodes[i].was_out |= fl_workload_taken_out(scene->workload, (int)i);
    if (event->machine < 0 || event->machine >= (int)scene->target->nodes.count)
        return;
    struct node *node = &crashes->nodes[event->machine];
    follow_variant(crashes, node, event);
    node->spoke |= event->kind == FL_EVENT_SEND || event->kind == FL_EVENT_RECEIVE;
    if (event->kind == FL_EVENT_START) {
        node->starts++;
        node->started = event->time;
        node->was_out = fl_workload_taken_out(scene->workload, event->machine);
    } else if (event->kind == FL_EVENT_EXIT && strcmp(event->text, "status 1") == 0) {
        note_sudden_end(crashes, node); /* Only the event tells of a node that was told to stop. */
    } else if (event->kind == FL_EVENT_LOG &&
               fl_node_log_add(&node->log, scene->target, event->time, event->text)) {
        bool others_wait = node->log.taken + 1 < node->log.suspects.count;
        node->felt =
            (others_wait ? node->felt : 0) | fl_nemesis_faults_on(scene->nemesis, event->machine);
        fl_sim_at(scene->sim, event->time + DUMP_WAIT, on_dump_waited, crashes,
                  (uint64_t)event->machine);
    }
}

static struct fl_last_words last_words_of(const struct fl_crashes *crashes,
                                          const struct node *node) {
    size_t end = node->log.lines.count;
    return (struct fl_last_words){
        .complaint = fl_node_log_complaint(&node->log, recent(crashes, node, LAST_WORDS)),
        .line = recent(crashes, node, SAME_MOMENT) < end ? node->log.lines.items[end - 1] : NULL};
}

/* A suppressed exit may come in every run, and is not worth the time that its stack takes. */
static void report_exit(struct fl_crashes *crashes, const struct fl_sim_exit *bare) {
    const struct node *node = &crashes->nodes[bare->machine];
    size_t end = node->log.lines.count, from = recent(crashes, node, QUOTE_WINDOW);
    struct fl_last_words words = last_words_of(crashes, node);
    struct fl_sim_exit full = *bare, *exit = &full;
    if (is_suppressed_anyway(crashes, bare, words.complaint))
        words.line = NULL;
    else
        full = fl_death_with_stack(bare);
    struct fl_buffer signature = {0}, text = {0};
    fl_death_signature(exit, words, &signature);
    describe_exit(crashes, exit, &text);
    fl_buffer_printf(&text, exit->frame_count ? ":" : ".");
    fl_death_stack(exit, &text);
    if (from < end) {
        fl_buffer_printf(&text, "\nIts last output:");
        fl_node_log_quote(&node->log, end - FL_MIN(end - from, (size_t)QUOTED_LINES), end, &text);
    }
    convict(crashes, exit->machine,
            &(struct charge){.signature = signature.data, .message = text.data, .exit = exit});
    fl_buffer_free(&signature);
    fl_buffer_free(&text);
}

/* A target may be ready at once, so a node can still be booting after time 0. */
static bool is_booting(const struct fl_crashes *crashes, const struct node *node) {
    return !crashes->scene->ready || (!crashes->disturbed && node->starts == 1 && !node->spoke &&
                                      fl_sim_now(crashes->scene->sim) - node->started < YOUNG);
}

static void fail_boot(struct fl_crashes *crashes, const struct fl_sim_exit *exit) {
    struct fl_buffer text = {0};
    char *output = fl_cluster_last_output(crashes->scene->cluster, exit->machine);
    fl_buffer_printf(&text, "%s failed at boot: %s ", name_of(crashes, exit->machine),
                     exit->program);
    fl_death_describe(exit, &text);
    fl_buffer_printf(&text, ". Its last output:\n%s", output);
    if (exit->frame_count > 0)
        fl_buffer_printf(&text, "\nIts stack:");
    fl_death_stack(exit, &text);
    crashes->boot_failure = fl_buffer_take(&text);
    free(output);
    fl_sim_stop(crashes->scene->sim);
}

/* `argument` is the node, and above it the number of the life that ended. */
static void on_restart_due(void *context, uint64_t argument) {
    struct fl_crashes *crashes = context;
    int index = (int)(argument % FL_NODES_MAX);
    if (crashes->nodes[index].starts == argument / FL_NODES_MAX &&
        fl_cluster_state(crashes->scene->cluster, index) == FL_NODE_DOWN &&
        fl_cluster_start(crashes->scene->cluster, index))
        fl_scene_note(crashes->scene, "restarted %s", name_of(crashes, index));
}

/* `rule` is NULL for a suppressed finding. */
static void excuse(struct fl_crashes *crashes, const struct fl_sim_exit *exit,
                   const struct fl_allowed_exit *rule) {
    struct node *node = &crashes->nodes[exit->machine];
    struct fl_buffer text = {0};
    fl_death_describe(exit, &text);
    fl_scene_note(crashes->scene, "%s (%s) %s, which the target %s",
                  name_of(crashes, exit->machine), exit->program, text.data,
                  rule ? "allows" : "suppresses");
    fl_buffer_free(&text);
    crashes->scene->findings.verdict.excused_exits++;
    node->excused = fl_sim_now(crashes->scene->sim);
    int64_t pause = rule ? rule->restart_ns : FL_RESTART_PAUSE;
    if (pause != FL_NO_RESTART)
        fl_sim_at(crashes->scene->sim, node->excused + pause, on_restart_due, crashes,
                  (uint64_t)node->starts * FL_NODES_MAX + (uint64_t)exit->machine);
}

static void judge_exit(struct fl_crashes *crashes, const struct fl_sim_exit *exit) {
    struct node *node = &crashes->nodes[exit->machine];
    int64_t now = fl_sim_now(crashes->scene->sim);
    /* The script around a server exits when the server has died, which is no second failure. */
    bool sequel =
        exit->signal == 0 && node->excused >= node->started && now - node->excused <= LAST_WORDS;
    if (!fl_death_matters(exit) || sequel || crashes->boot_failure ||
        fl_findings_any(&crashes->scene->findings))
        return;
    const struct fl_allowed_exit *rule = allowing_exit(crashes, exit);
    if (!rule && is_booting(crashes, node) && !fails_on_data(crashes, node)) {
        fail_boot(crashes, exit);
        return;
    }
    if (!judge_log(crashes, exit->machine, now, exit) && !rule)
        report_exit(crashes, exit);
    if (!fl_findings_any(&crashes->scene->findings))
        excuse(crashes, exit, rule);
}

void fl_crashes_exited(struct fl_crashes *crashes, const struct fl_sim_exit *exit) {
    static const char *const pythons[] = {"python", "pypy", NULL};
    struct node *node = &crashes->nodes[exit->machine];
    int64_t now = fl_sim_now(crashes->scene->sim);
    struct fl_sim_exit judged = *exit;
    /* A script may outlive the server that it started. Other children fail for other reasons. */
    if (exit->code == UNCAUGHT_STATUS && fl_starts_with_any(exit->program, pythons))
        note_sudden_end(crashes, node);
    /* A helper that its server dismissed on the way out does not speak for the node. */
    if (exit->first && exit->signal == 0 && exit->code == 0 && now - node->started >= YOUNG)
        node->left = now;
    else if (!fl_exit_is_crash(exit) && node->left >= node->started &&
             now - node->left <= LAST_WORDS)
        judged.signal = judged.code = 0;
    judge_exit(crashes, &judged);
}

void fl_crashes_finish(struct fl_crashes *crashes) {
    for (size_t i = 0; i < crashes->scene->target->nodes.count; i++)
        judge_log(crashes, (int)i, INT64_MAX, NULL);
}

const char *fl_crashes_boot_failure(const struct fl_crashes *crashes) {
    return crashes->boot_failure;
}

int64_t fl_crashes_last_excused(const struct fl_crashes *crashes, int node) {
    return crashes->nodes[node].excused;
}
