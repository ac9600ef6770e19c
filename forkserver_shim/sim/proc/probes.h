/* probes.h: stops that only report what a program does. They take no virtual time and draw nothing,
 * so a run with them is the run without them. */
#pragma once

#include "sim/host/tracee.h"

struct fl_inode;
struct fl_process;
struct fl_space;
struct fl_thread;

/* fl_spin_run for a thread, which goes on past each probe. Returns false, with no `stop`, if that
 * does, or if the thread has to wait at a probe for an action, a stop or a suspension. */
bool fl_probes_run(struct fl_thread *thread, enum fl_stop *stop, siginfo_t *fault);

/* For fl_sim_on_code: the process has just executed its program, or made a private, executable
 * mapping of a file. Coverage may map it anew, so call these before any patch. */
void fl_probes_executed(struct fl_process *process);
void fl_probes_mapped(struct fl_process *process, struct fl_inode *inode, uint64_t address,
                      uint64_t size, uint64_t offset, uint64_t protection);

void fl_probes_run_exit_hook(struct fl_space *space);
