#include "rpc/data/write_job.h"

#include "regionstore/condition.h"
#include "rpc/data/client_service.h"
#include "rpc/metering/meter.h"

/* A longer write waits for its user's turn on the owner, as it would have on its own core. */
#define UNSCHEDULED_MUTATIONS_MAX 16

static void arrive_home(struct task *task)
{
    struct write_job *job = CONTAINER_OF(task, struct write_job, trip);
    uint32_t written = 0;
    for (size_t i = 0; i < job->write.mutation_count; i++)
        written += job->write.mutations[i].error == NULL && !job->write.is_condition_false;
    meter_rows_written(job->call, written);
    job->returned(job);
}

static void go_home(struct region_write *write)
{
    struct write_job *job = CONTAINER_OF(write, struct write_job, write);
    core_run(job->call->connection->core, &job->trip, arrive_home);
}

static void find_and_write(struct task *task);

static void give_way(struct region_write *write, struct task *task)
{
    struct write_job *job = CONTAINER_OF(write, struct write_job, write);
    step_queue(&job->step, job->call, task);
}

/* Atomic writes keep the order in which they were sent. */
static void arrive_at_owner(struct task *task)
{
    struct write_job *job = CONTAINER_OF(task, struct write_job, trip);
    task->run = find_and_write;
    if (job->write.mutation_count > UNSCHEDULED_MUTATIONS_MAX && !job->write.is_atomic)
        give_way(&job->write, task);
    else
        find_and_write(task);
}

static void write_or_travel(struct write_job *job, struct region *region)
{
    struct loop *loop = loop_current();
    if (region->schema->is_masters_alone) {
        struct error error;
        error_format(&error, ERROR_DO_NOT_RETRY, "Only the built-in master writes to hbase:meta");
        region_write_refuse(&job->write, &error);
    } else if (region->owner == loop_executor(loop)) {
        struct rpc_core *owner = call_current_core(job->call);
        for (size_t i = 0; i < job->write.mutation_count; i++)
            meter_row(owner, region, job->write.mutations[i].row, ROW_WRITTEN);
        region_write(region, &job->write, loop_wall_ms(loop));
    } else {
        executor_post(region->owner, &job->trip, arrive_at_owner);
    }
}

/* A region is only borrowed for a turn, so each core finds it anew; that is cheaper than a count.
 */
static void find_and_write(struct task *task)
{
    struct write_job *job = CONTAINER_OF(task, struct write_job, trip);
    struct error error;
    struct region *region = client_service_find_region(job->call, job->region_name, &error);
    if (region != NULL)
        write_or_travel(job, region);
    else
        region_write_refuse(&job->write, &error);
}

void write_job_start(struct write_job *job, struct region *region)
{
    job->write.arena = job->arena;
    job->write.finished = go_home;
    job->write.give_way = give_way;
    for (size_t i = 0; i < job->write.condition_count; i++)
        job->write.conditions[i].row_bytes_max = call_server(job->call)->limits.row_bytes_max;
    if (region != NULL)
        write_or_travel(job, region);
    else
        find_and_write(&job->trip);
}
