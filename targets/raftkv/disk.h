/* disk.h: files in the current folder. Any failure ends the process, because nobody knows what a
 * failed write has left behind. */
#ifndef RAFTKV_DISK_H
#define RAFTKV_DISK_H

#include <stddef.h>
#include <sys/types.h>

/* Creates the file if need be. Syncs it and its name, which an earlier process may not have done.
 */
int disk_open(const char *name);

/* Returns less than `size` only at the end of the file. */
size_t disk_read(int file, void *bytes, size_t size, off_t offset);
void disk_write(int file, const void *bytes, size_t size, off_t offset);
void disk_cut(int file, off_t size);
void disk_sync(int file);
void disk_sync_folder(void);

/* Gives `name` these contents, durably and in one step. Returns the new file, open. */
int disk_replace(const char *name, const void *bytes, size_t size);
/* The same, but the step is durable only after disk_sync_folder. */
int disk_swap_in(const char *name, const void *bytes, size_t size);

#endif
