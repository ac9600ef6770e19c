/* block_finder.h: finds the blocks in a module's code, at whose starts a breakpoint does no harm.
 */
#pragma once

#include "base/buffer.h"
#include "code/block_scope.h"

/* With more code than this that counts, only the functions that a rule asks for are divided. */
enum { FL_BLOCKS_CODE_BYTES_MAX = 4 << 20 };

/* Appends the module's map, as fl_block_map_encode does, or nothing if it has no blocks. Any file
 * will do. The same file and scope always give the same map. */
void fl_block_finder_map(const char *path, const struct fl_block_scope *scope,
                         struct fl_buffer *map);
