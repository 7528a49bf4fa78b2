/*
 * A worker is a thread that runs tasks one at a time and may block in them. It
 * starts with its creator's CPU affinity, so create workers before the EAL
 * pins the main thread, or from another worker.
 */
#ifndef DORSAL_WORKER_H
#define DORSAL_WORKER_H

#include <stdint.h>

#include "base/executor.h"

struct worker;

struct worker_options {
    const char *name; /* At most 15 characters. */
    /* Optional: called on the worker once every period_ms, between tasks. */
    void (*tick)(void *context);
    void *context;
    uint32_t period_ms;
};

struct worker *worker_start(const struct worker_options *options);

struct executor *worker_executor(struct worker *worker);

/* Runs the tasks that this thread has posted, ends the thread and frees the worker. */
void worker_stop(struct worker *worker);

#endif
