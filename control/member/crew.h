/* A few workers that share one kind of the master's orders. Each has its own link for reporting. */
#ifndef DORSAL_MEMBER_CREW_H
#define DORSAL_MEMBER_CREW_H

#include "base/worker.h"
#include "control/member/master_link.h"

#define CREW_SIZE_MAX 3

struct hand {
    struct worker *thread;
    struct master_link link;
    atomic_uint job_count;
};

struct crew {
    struct hand hands[CREW_SIZE_MAX];
    unsigned size;
};

/* Embedded in what it works on. run may free it. */
struct job {
    void (*run)(struct job *job, struct master_link *link);
    struct task task;
    struct hand *hand;
};

/* Starts the threads, as worker_start does. The struct is zeroed. */
void crew_start(struct crew *crew, const char *name, unsigned size);

/* Before the first job. */
bool crew_open_links(struct crew *crew, struct cluster_view *view, const char *version,
                     struct error *error);

/* Any thread. To the worker that has the fewest jobs. */
void crew_assign(struct crew *crew, struct job *job);

/* Any thread. Reports fail from now on. */
void crew_interrupt(struct crew *crew);

/* Runs the jobs that are left, and ends the threads. It may be repeated. */
void crew_stop(struct crew *crew);

#endif
