#include "base/thread.h"

#include <string.h>

#include "base/log.h"

pthread_t thread_start(const char *name, void *(*run)(void *argument), void *argument)
{
    pthread_t thread;
    const int failure = pthread_create(&thread, NULL, run, argument);
    if (failure != 0)
        log_fatal("cannot start the thread %s: %s", name, strerror(failure));
    pthread_setname_np(thread, name);
    return thread;
}
