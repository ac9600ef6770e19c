/* target.h: a system under test, as its target.yaml describes it. docs/targets.md has the format.
 * A loaded target never changes, and owns all that it points to. */
#pragma once

#include "base/names.h"
#include "sim/sim.h"
#include "target/coverage_section.h"
#include "target/delivery_section.h"
#include "target/events_section.h"
#include "target/faults_section.h"
#include "target/joining.h"
#include "target/model_section.h"
#include "target/mounts.h"
#include "target/oracles_section.h"
#include "target/upgrades_section.h"
#include "target/workload_section.h"
#include "target/yaml.h"

enum { FL_TARGET_VERSION = 1, FL_NODES_MAX = 64 };
enum { FL_EXPLORED_PARAMETERS_MAX = 32, FL_EXPLORED_VALUES_MAX = 32 };

/* Where programs in the simulation see our folders, wherever those are on the host. */
#define FL_GUEST_ROOT "/faultline"
#define FL_GUEST_TARGET "/faultline/target"     /* ${target}: the folder of target.yaml. */
#define FL_GUEST_BIN "/faultline/bin"           /* ${bin}: shipped clients and node programs. */
#define FL_GUEST_PACKAGES "/faultline/packages" /* ${packages}: what `make targets` unpacked. */

struct fl_parameter {
    const char *name, *value;
    bool is_default; /* No setting changed it. */
    bool is_path;    /* The value is an absolute path that must exist before a run. */
    bool is_set;     /* A setting names it, if only to repeat the default. */
    /* The values that a campaign explores, with the default first; or none. */
    const char *const *explored;
    size_t explored_count;
    const char *from, *to; /* The ends, if those values stand for a range. Otherwise NULL. */
};

struct fl_port {
    const char *name;
    uint16_t number;
};

/* Both lists end with NULL, as fl_job_spec wants them. */
struct fl_command_line {
    const char *const *argv; /* NULL if there is no such command. */
    const char *const *env;
};

struct fl_node_file {
    const char *path; /* Absolute. */
    const char *text;
    unsigned mode;
};

/* One version or configuration of what a node runs. An upgrade changes between them. */
struct fl_variant {
    const char *name; /* NULL, and `number` is -1, in a group without `variants`. */
    int number;       /* Its index in the target's `upgrades.variants`. */
    FL_VEC(struct fl_node_file) files;
    struct fl_mounts mounts;
    struct fl_command_line command, prepare;
    int stop_signal;
    int64_t stop_timeout_ns;
    const char *image, *data; /* Absolute paths of folders, as a node would name them; or NULL. */
};

/* Node i is machine i of the simulation. */
struct fl_node {
    const char *name; /* n1, n2 and so on, through all groups. Also its host name. */
    const char *group;
    int index; /* ${index}: within its group, from 1. */
    char address[FL_SIM_ADDRESS_SIZE];
    FL_VEC(struct fl_port) ports;
    FL_VEC(struct fl_variant) variants; /* At least one. */
    const struct fl_variant *first;     /* The variant that it first boots with. */
    int64_t disk_bytes;                 /* 0 is the simulation's default. */
    struct fl_joining joining;
    struct fl_scope *scope; /* Its placeholders. Private to target/. */
};

struct fl_target {
    const char *name;
    const char *path;   /* The absolute path of target.yaml. */
    const char *folder; /* The folder that holds that file. */
    /* The whole file, with each {if, then, else} outside `nodes` decided. */
    const struct fl_yaml *root;
    FL_VEC(struct fl_parameter) parameters;
    FL_VEC(struct fl_node) nodes;
    FL_VEC(const char *) host_paths; /* The absolute paths that commands and parameters name. */
    struct fl_names templates;       /* The files that `from` names: absolute, or from `folder`. */
    struct fl_sim_limits limits;
    int64_t epoch_s;
    enum fl_file_system file_system;
    bool host_cpu;

    /* The other sections, each read by a row of the table in target.c. */
    struct fl_workload_section workload;
    struct fl_events_section events;
    struct fl_oracles_section oracles;
    struct fl_faults_section faults;
    struct fl_upgrades_section upgrades;
    struct fl_delivery_section delivery;
    struct fl_model_section model;
    struct fl_coverage_section coverage;
};

/* `name` is a target.yaml, its folder, or the name of a shipped target. Each setting is
 * "KEY=VALUE", and the last for a key wins. Returns NULL on error. No program has to exist yet. */
struct fl_target *fl_target_load(const char *name, const char *const *settings,
                                 size_t setting_count, struct fl_error *err);
/* Accepts NULL. */
void fl_target_free(struct fl_target *target);

/* The index of the node of that name, or -1. */
int fl_target_find_node(const struct fl_target *target, const char *name);
/* The node's port of that name, or 0. */
uint16_t fl_node_port(const struct fl_node *node, const char *name);

/* The node's variant of that number, or NULL. */
const struct fl_variant *fl_node_variant(const struct fl_node *node, int number);

/* ---- For the readers of sections, which run after parameters and nodes are known. ---- */

/* Reads a node's or group's name, or a list of them, into a set with bit i for node i. */
int fl_target_node_set(const struct fl_target *target, const struct fl_yaml *value, uint64_t *out,
                       struct fl_error *err);

/* As fl_yaml_text, with the placeholders of `node` too: ${name}, ${address}, ${port.NAME},
 * ${n2.address}, lists and so on. With `node` -1, only those that need no node of their own.
 * Placeholders among `kept`, which may be NULL, stay as written for the caller to fill. */
int fl_node_text(const struct fl_target *target, int node, const struct fl_yaml *value,
                 const char *const *kept, const char **out, struct fl_error *err);

/* Reads a command (a line or a list of words) and its environment (a map, or NULL) with the
 * placeholders of `node`, and notes the host paths that they name. */
int fl_node_command(struct fl_target *target, int node, const struct fl_yaml *command,
                    const struct fl_yaml *env, struct fl_command_line *out, struct fl_error *err);
