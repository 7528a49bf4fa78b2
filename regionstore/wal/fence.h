/*
 * A cluster member's fence. Before the master gives a dead server's regions to others, it
 * renames that server's directory under WALs/. A server that was only paused must then change
 * nothing and acknowledge nothing, and on a POSIX file system only the server can see to that.
 *
 * A process can be paused between a check and the act that it guards. So the fenced file
 * system makes them one system call: it reaches ROOT/x as ROOT/WALs/<server>/../../x, a path
 * that ends with the rename. A fenced server's files are then as if it had been killed at that
 * moment, but for appends to files that it has open: drafts, which it cannot commit, and
 * WALs, whose writer checks afterwards.
 *
 * Whoever finds the directory gone logs that and ends the process.
 */
#ifndef DORSAL_FENCE_H
#define DORSAL_FENCE_H

#include "base/file_system.h"

struct fence;

/* Writes nothing. */
struct fence *fence_create(struct file_system *fs, const char *root, const char *server_name);
void fence_destroy(struct fence *fence);

/* It makes no change in the root directory before fence_raise. */
struct file_system *fence_file_system(struct fence *fence);

/* Creates the server's directory, this once, and starts a thread that keeps checking it. */
bool fence_raise(struct fence *fence, struct error *error);

/* Ends that thread, if it runs. Changes stay fenced. */
void fence_stop_watching(struct fence *fence);

/* Any thread; it blocks. If it returns, all that was written before the call will be recovered. */
void fence_check(struct fence *fence);

/*
 * For reads, on any thread. It only looks at the clock, unless the watching thread has fallen
 * behind, as it has after a pause: then it checks.
 */
void fence_check_if_overdue(struct fence *fence);

#endif
