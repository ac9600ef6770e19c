/* step.h: one step of a schedule, and what the rows of kinds.def say about each kind. */
#pragma once

#include "base/names.h"
#include "proto/kinds.h"
#include "proto/profile.h"
#include "proto/quantity.h"

enum { FL_NAME_BYTES_MAX = 2000, FL_TRIGGER_COUNT_MAX = 4095 };

/* Names are NULL when absent. Those that say "nodes" are selectors (selector.h). */
struct fl_step {
    enum fl_kind kind;
    uint32_t time_us;   /* Since the cluster became ready. */
    const char *victim; /* Nodes. Of `admin`, the member that it concerns. */
    const char *peer;   /* Nodes at the other end of a link. Of `admin`, the node to ask. */
    const char *name;   /* As the kind's `needs_name` says, or the one purpose to reseed. */
    int64_t value;      /* As the kind's `value` says. */
    struct {
        const char *event; /* A class. From `time_us` on, wait for `count` events of it. */
        const char *on;    /* Nodes. Count only their events. */
        unsigned count;    /* 0 without an event. */
    } trigger;
};

enum fl_use { FL_NEVER, FL_OPTIONAL, FL_REQUIRED };

enum fl_trait {
    FL_BY_DEFAULT = 1 << 0,    /* A target without `faults.allow` allows it. */
    FL_TAKES_OUT = 1 << 1,     /* Its victims count against `faults.at_once`. */
    FL_LOSES_DATA = 1 << 2,    /* They count against `faults.data_loss`, and one is drawn. */
    FL_LATENT = 1 << 3,        /* It damages a file, which shows only when that is next read. */
    FL_CRASHES = 1 << 4,       /* It ends a node without warning, as delivery schedules do. */
    FL_DROPS_PACKETS = 1 << 5, /* Some node gets no answer, not even a refusal. */
    FL_CUTS_OFF = 1 << 6,      /* It may cut its victims off from the rest, and lets them run. */
    FL_SLOWS_DISK = 1 << 7,    /* Each write and sync takes longer by its value. */
    FL_OPERATION = 1 << 8, /* An operator does it on purpose, in a way that the target defines. */
};

/* Faults of one class can stand in for each other as the cause of a bug. Bits of a set. */
enum fl_fault_class {
    FL_CLASS_DELAY = 1 << 0, /* Messages are late or lost, also because a node is slow. */
    FL_CLASS_RESTART = 1 << 1,
    FL_CLASS_POWER_LOSS = 1 << 2,
    FL_CLASS_CLOCK = 1 << 3,
    FL_CLASS_DISK_ERROR = 1 << 4,
    FL_CLASS_DAMAGE = 1 << 5,
    FL_CLASS_ADMIN = 1 << 6,
    FL_CLASS_UPGRADE = 1 << 7,
    FL_CLASSES_END = 1 << 8,
};

/* What the victims of a fault are to it, which decides how they are drawn. */
enum fl_victims {
    FL_VICTIMS_ANY,     /* Each is struck alike. With peers, on its links to those. */
    FL_VICTIMS_SIDE,    /* One side of a split, so never all nodes. */
    FL_VICTIMS_BRIDGE,  /* One node that is spared, while the others are split. */
    FL_VICTIMS_CLUSTER, /* All nodes together, so none is drawn. */
};

enum { FL_AFFINITY_MAX = 400 };

/* A row of kinds.def. What it leaves out is 0, which means none unless another default is given. */
struct fl_kind_info {
    /* The text form is NAME [VICTIM] [PEER_WORD PEER] [[VALUE_WORD] VALUE] [A NAME]. */
    const char *name;
    enum fl_use victim, peer;
    const char *peer_word;
    enum fl_quantity value; /* Gives the units, and the range from which it is drawn. */
    bool name_first;        /* [A NAME] comes before the rest instead. */
    const char *value_word; /* If set, the value is optional, and 0 when absent. */
    const char *needs_name; /* What the name stands for, with its article: "a variant". */

    /* A report says VERB VICTIMS [BEFORE_NAME] [A NAME], as in "upgraded n1 to v2". */
    const char *verb; /* May be left to an effect that reports itself. */
    const char *before_name;

    const char *family; /* The word that allows it, with others, in `faults.allow`. */
    enum fl_kind undo;
    bool is_undo;     /* It is no fault, and so needs no permission. */
    bool of_workload; /* It changes what the clients ask, and is no fault either. */
    bool at_point;    /* The name is a point in a program, and follows the word "at". */
    unsigned traits;  /* Of enum fl_trait. */

    /* How often it is drawn. Kinds that differ only in degree share the weight of one. */
    unsigned weight;
    unsigned nodes_min; /* In a smaller cluster it is never drawn. */
    enum fl_victims victims_are;
    enum fl_profile_list names; /* Where its name is drawn from; never the list of nodes. */
    unsigned omit_one_in;       /* So often an optional value is left out. */
    unsigned count_max;         /* The largest count that is drawn. */
    /* Its family in the Jepsen baseline: by default its undo, or without one the kind itself. */
    enum fl_kind grouped_with;
    /* How much likelier than elsewhere it is to matter at a disk operation and at a send, in
     * percent up to FL_AFFINITY_MAX. The defaults are 25 and 100. */
    unsigned at_disk, at_send;

    enum fl_kind milder; /* The shrinker tries this instead, on the victims alone. */
    unsigned classes;    /* Of enum fl_fault_class. By default a fault is a delay. */
};

/* NULL for a number that this version does not know. */
const struct fl_kind_info *fl_kind_info(unsigned kind);
/* 0 if there is none. Ignores letter case. */
enum fl_kind fl_kind_named(const char *name);
/* False for seeds, ends, undoing and steps of the workload, which need no permission from the
 * target. */
bool fl_kind_is_fault(enum fl_kind kind);
bool fl_kind_has(enum fl_kind kind, enum fl_trait trait);

fl_kinds fl_kinds_with(enum fl_trait trait);
fl_kinds fl_kinds_undone_by(enum fl_kind undo);
/* The set that the name of a fault or of a family stands for, in any letter case, or 0. */
fl_kinds fl_faults_named(const char *word);
/* Appends the name of each kind in the set. */
void fl_kind_names(fl_kinds set, struct fl_names *names);

/* What a `seed` step can name; without a name it reseeds all. */
enum fl_seed_purpose {
    FL_SEED_THREADS,
    FL_SEED_LATENCY,
    FL_SEED_ENTROPY,
    FL_SEED_WORKLOAD,
    FL_SEED_PURPOSES,
};
extern const char *const fl_seed_purposes[FL_SEED_PURPOSES];

/* A name is 1 to FL_NAME_BYTES_MAX bytes of UTF-8 without control characters. */
int fl_name_check(const char *name, struct fl_error *err);

/* Checks all that can be checked without a target. */
int fl_step_check(const struct fl_step *step, struct fl_error *err);

/* Of all that the step says. */
uint64_t fl_step_hash(const struct fl_step *step);
