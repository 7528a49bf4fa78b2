/*
 * A file system in memory, for any number of threads, that can fail on demand
 * and forget what was never synced. "/" exists from the start.
 */
#ifndef DORSAL_TEST_MEMORY_FILE_SYSTEM_H
#define DORSAL_TEST_MEMORY_FILE_SYSTEM_H

#include "base/file_system.h"

enum file_action {
    FILE_ACTION_CREATE = 1 << 0, /* Of a file or a directory. */
    FILE_ACTION_APPEND = 1 << 1, /* When it fails, half of the bytes are written. */
    FILE_ACTION_SYNC = 1 << 2,
    FILE_ACTION_SYNC_DIRECTORY = 1 << 3,
    FILE_ACTION_READ = 1 << 4,
    FILE_ACTION_RENAME = 1 << 5,
    FILE_ACTION_REMOVE = 1 << 6,
    FILE_ACTION_ANY = (1 << 7) - 1,
};

struct file_system *memory_file_system_create(void);
void memory_file_system_destroy(struct file_system *fs);

/* Of these actions, that many more succeed, and then all fail. No actions ends the fault. */
void memory_file_system_fail(struct file_system *fs, unsigned actions, unsigned successes);

/* These actions block until a later call leaves them out. */
void memory_file_system_hold(struct file_system *fs, unsigned actions);

/* Likewise every action of the threads with that name, until a call with NULL. */
void memory_file_system_hold_thread(struct file_system *fs, const char *name);

/* An append that would take the named files past this fails with ERROR_DISK_FULL, half done. */
void memory_file_system_set_capacity(struct file_system *fs, uint64_t bytes);

/* Asked before each action, while no other runs. It may take copies of the file system. */
struct file_observer {
    bool (*fails)(void *context, enum file_action action);
    void *context;
};

void memory_file_system_observe(struct file_system *fs, struct file_observer observer);

/* For the observer: the path of the action that it is being asked about. */
const char *memory_file_system_observed_path(struct file_system *fs);

/* How often the action has been started. */
unsigned memory_file_system_count(struct file_system *fs, enum file_action action);

/* How often file_uncache has been called. It cannot fail, so it is no action. */
unsigned memory_file_system_uncache_count(struct file_system *fs);

/* A new file system with just what a power loss would leave of this one now. */
struct file_system *memory_file_system_after_power_loss(struct file_system *fs);

/* A new file system as the end of the process would leave this one: whole, and as little synced. */
struct file_system *memory_file_system_after_kill(struct file_system *fs);

#endif
