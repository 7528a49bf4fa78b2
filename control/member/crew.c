#include "control/member/crew.h"

#include <assert.h>

void crew_start(struct crew *crew, const char *name, unsigned size)
{
    assert(size > 0 && size <= CREW_SIZE_MAX);
    crew->size = size;
    for (unsigned i = 0; i < size; i++)
        crew->hands[i].thread = worker_start(&(struct worker_options){ .name = name });
}

bool crew_open_links(struct crew *crew, struct cluster_view *view, const char *version,
                     struct error *error)
{
    for (unsigned i = 0; i < crew->size; i++)
        if (!master_link_open(&crew->hands[i].link, view, version, error))
            return false;
    return true;
}

static void run_job(struct task *task)
{
    struct job *job = CONTAINER_OF(task, struct job, task);
    struct hand *hand = job->hand;
    job->run(job, &hand->link);
    hand->job_count--;
}

void crew_assign(struct crew *crew, struct job *job)
{
    struct hand *hand = &crew->hands[0];
    for (unsigned i = 1; i < crew->size; i++)
        if (crew->hands[i].job_count < hand->job_count)
            hand = &crew->hands[i];
    hand->job_count++;
    job->hand = hand;
    executor_post(worker_executor(hand->thread), &job->task, run_job);
}

void crew_interrupt(struct crew *crew)
{
    for (unsigned i = 0; i < crew->size; i++)
        master_link_interrupt(&crew->hands[i].link);
}

void crew_stop(struct crew *crew)
{
    for (; crew->size > 0; crew->size--) {
        struct hand *hand = &crew->hands[crew->size - 1];
        worker_stop(hand->thread);
        master_link_close(&hand->link);
    }
}
