#include "control/stats/sampler.h"

#include "base/clock.h"
#include "base/condition.h"

static bool is_serving(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    const bool serves = sampler->phase == SAMPLER_SERVING;
    pthread_mutex_unlock(&sampler->lock);
    return serves;
}

static void end_period(void *context)
{
    struct sampler *sampler = context;
    if (is_serving(sampler))
        table_meter_end_period(&sampler->meter, sampler->sources.host);
    else
        sampler->meter.period_start_ns = clock_monotonic_ns();
}

void sampler_start(struct sampler *sampler)
{
    sampler->meter.period_start_ns = clock_monotonic_ns();
    sampler->worker =
        worker_start(&(struct worker_options){ "stats", end_period, sampler, METER_PERIOD_MS });
}

void sampler_begin(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    if (sampler->phase == SAMPLER_STARTING)
        sampler->phase = SAMPLER_SERVING;
    pthread_mutex_unlock(&sampler->lock);
}

static void do_nothing(void *argument)
{
    (void)argument;
}

void sampler_withdraw(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->phase = SAMPLER_STOPPING;
    pthread_cond_broadcast(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    executor_call(worker_executor(sampler->worker), do_nothing, NULL);
}

void sampler_stop(struct sampler *sampler)
{
    worker_stop(sampler->worker);
    table_meter_release(&sampler->meter);
    snapshot_release(sampler->latest);
}

static void take_snapshot(struct task *task)
{
    struct sampler *sampler = CONTAINER_OF(task, struct sampler, task);
    if (!is_serving(sampler))
        return;
    struct snapshot *taken = snapshot_take(&sampler->sources, &sampler->meter);
    pthread_mutex_lock(&sampler->lock);
    struct snapshot *former = sampler->latest;
    sampler->latest = taken;
    sampler->latest_ns = clock_monotonic_ns();
    sampler->is_taking = false;
    pthread_cond_broadcast(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    snapshot_release(former);
}

/* Under the lock. NULL once sampler->latest will do. */
static const char *await_snapshot(struct sampler *sampler, uint64_t asked_ns, uint64_t deadline_ns)
{
    while (sampler->phase == SAMPLER_SERVING) {
        if (sampler->latest != NULL &&
            sampler->latest_ns + SNAPSHOT_SHARED_MS * NS_PER_MS > asked_ns)
            return NULL;
        if (!sampler->is_taking) {
            sampler->is_taking = true;
            executor_post(worker_executor(sampler->worker), &sampler->task, take_snapshot);
        }
        if (!condition_wait(&sampler->changed, &sampler->lock, deadline_ns))
            return "an lcore does not answer";
    }
    return sampler->phase == SAMPLER_STARTING ? "the server is starting" : "the server is stopping";
}

struct snapshot *sampler_get(struct sampler *sampler, unsigned patience_ms, const char **reason)
{
    const uint64_t now_ns = clock_monotonic_ns();
    pthread_mutex_lock(&sampler->lock);
    *reason = await_snapshot(sampler, now_ns, now_ns + patience_ms * NS_PER_MS);
    struct snapshot *snapshot = *reason == NULL ? snapshot_retain(sampler->latest) : NULL;
    pthread_mutex_unlock(&sampler->lock);
    return snapshot;
}
