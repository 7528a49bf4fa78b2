/* A thread with a loop of its own. One that only runs tasks is a worker (worker.h). */
#ifndef DORSAL_THREAD_H
#define DORSAL_THREAD_H

#include <pthread.h>

/*
 * The name has at most 15 characters. The thread takes the caller's CPU affinity, and is the
 * caller's to join. A failure ends the process.
 */
pthread_t thread_start(const char *name, void *(*run)(void *argument), void *argument);

#endif
