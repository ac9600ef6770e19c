/* ending.h: what follows a rare moment. Many faults undo what the last one built, so an ending has
 * few, aims them at what has just changed, and lets the cluster work in between. */
#pragma once

#include "mutator/archive.h"

/* The schedule has the steps up to the picked moment. Appends more, none earlier than the moment's
 * `since_us`, and returns the time by which their effects should have shown. */
uint32_t fl_draw_ending(const struct fl_generator *generator, const struct fl_archive *archive,
                        struct fl_pick pick);

fl_kinds fl_draw_swarm(const struct fl_generator *generator);
void fl_draw_fresh(const struct fl_generator *whole, const struct fl_archive *archive, long runs);
