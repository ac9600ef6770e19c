/* sections.h: the readers of the sections that fill fl_target itself. Private to target/. */
#ifndef FL_TARGET_SECTIONS_H
#define FL_TARGET_SECTIONS_H

#include "target/document.h"
#include "target/target.h"

/* Reads `parameters`, applies the settings, and makes each parameter a placeholder. */
int fl_parameters_read(struct fl_target *target, const char *const *settings, size_t setting_count,
                       struct fl_error *err);

/* Reads `nodes` and `lists`. */
int fl_nodes_read(struct fl_target *target, struct fl_error *err);
/* Reads a group's `files`, which may be NULL, for one of its nodes. */
int fl_node_files_read(const struct fl_target *target, struct fl_node *node,
                       const struct fl_yaml *files, struct fl_error *err);
/* Makes each of `lists` a placeholder. Every node has its name and ports by then. */
int fl_lists_read(struct fl_target *target, struct fl_error *err);

int fl_simulation_section_read(struct fl_target *target, struct fl_error *err);

/* The placeholders of a node, or with -1 those that need none. */
const struct fl_scope *fl_node_scope(const struct fl_target *target, int node);

/* Adds `path`, which must last as long as the target, to its host paths. */
void fl_target_note_path(struct fl_target *target, const char *path);

#endif
