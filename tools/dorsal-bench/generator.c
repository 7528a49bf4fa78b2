#include "tools/dorsal-bench/generator.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/dorsal-bench/pipeline.h"
#include "tools/dorsal-bench/visit.h"

#define WATCHDOG_PERIOD_NS (100 * NS_PER_MS)
#define IDLE UINT64_MAX

/* A place for one call in flight. */
struct slot {
    struct workload_call work;
    struct generator *generator;
    struct visit *visit;       /* NULL if the call has a lasting connection. */
    struct pipeline *pipeline; /* NULL if the server is HBase. */
    uint64_t due_ns;           /* Or IDLE. */
    uint64_t waiting_since_ns; /* As due_ns, but renewed by each reply of a long scan. */
    bool awaits_retry;
    STAILQ_ENTRY(slot) link;
};

struct generator {
    const struct options *options;
    struct network *network;
    generator_done *done;
    void *context;
    bool is_done;

    struct workload workload;
    struct client_connection **connections;
    struct visit *visits;
    struct pipeline *pipelines;
    struct slot *slots;
    size_t slot_count;
    size_t busy_count;
    STAILQ_HEAD(, slot) idle_slots;

    uint64_t start_ns;
    uint64_t window_start_ns;
    uint64_t window_end_ns;
    uint64_t paced_count; /* At a fixed rate, the calls started so far, */
    uint64_t next_due_ns; /* and when the next is due. */
    struct task pacer;
    struct loop_watch alarm; /* Takes the pacer's place if the loop sleeps. */
    struct loop_timer watchdog;
    struct error last_refusal;
    struct measurement measurement;
};

static bool is_paced(const struct generator *generator)
{
    return generator->options->calls_per_second != 0;
}

static void finish(struct generator *generator, const struct error *failure)
{
    generator->is_done = true;
    for (size_t i = 0; i < generator->options->connection_count; i++)
        if (generator->connections[i] != NULL)
            client_connection_close(generator->connections[i]);
    for (size_t i = 0; generator->visits != NULL && i < generator->slot_count; i++)
        visit_abandon(&generator->visits[i]);
    for (size_t i = 0; generator->pipelines != NULL && i < generator->options->connection_count;
         i++)
        pipeline_close(&generator->pipelines[i]);
    generator->done(generator->context, failure);
}

static bool try_to_send(struct generator *generator, struct slot *slot, struct error *error)
{
    if (slot->visit != NULL)
        return visit_start(slot->visit, error);
    if (slot->pipeline != NULL)
        return pipeline_send(slot->pipeline, &slot->work, error);
    if (!workload_send(&generator->workload, &slot->work, error))
        return false;
    network_count_request(generator->network);
    return true;
}

static void send_call(struct generator *generator, struct slot *slot)
{
    struct error error;
    slot->awaits_retry = false;
    if (!try_to_send(generator, slot, &error))
        finish(generator, &error);
}

static bool is_in_window(const struct generator *generator, uint64_t time_ns)
{
    return time_ns >= generator->window_start_ns && time_ns < generator->window_end_ns;
}

static void start_call(struct generator *generator, struct slot *slot, uint64_t due_ns)
{
    slot->due_ns = slot->waiting_since_ns = due_ns;
    generator->busy_count++;
    generator->measurement.offered += is_in_window(
        generator, is_paced(generator) ? loop_now_ns(generator->network->loop) : due_ns);
    workload_choose(&generator->workload, &slot->work);
    send_call(generator, slot);
}

static void retry_or_fail(struct generator *generator, struct slot *slot,
                          const struct error *failure)
{
    slot->awaits_retry =
        command_writes(generator->options->command) &&
        (failure->kind == ERROR_REGION_TOO_BUSY || failure->kind == ERROR_NOT_SERVING_REGION);
    if (slot->awaits_retry) {
        generator->measurement.retries++;
        generator->last_refusal = *failure;
    } else {
        finish(generator, failure);
    }
}

static void record(struct generator *generator, const struct slot *slot, uint64_t now_ns)
{
    struct measurement *measurement = &generator->measurement;
    measurement->served += is_in_window(generator, now_ns);
    /* A stall that covers the whole window makes that last until the first reply. */
    const bool ends_stall = measurement->rows == 0 && now_ns >= generator->window_end_ns;
    if (!ends_stall && !is_in_window(generator, is_paced(generator) ? slot->due_ns : now_ns))
        return;
    measurement->rows += slot->work.row_count;
    measurement->elapsed_ns = MAX(measurement->elapsed_ns, now_ns - generator->window_start_ns);
    histogram_add(&measurement->latency_ns, now_ns - slot->due_ns);
}

static bool has_calls_left(const struct generator *generator, uint64_t now_ns)
{
    return (is_paced(generator) ? generator->next_due_ns : now_ns) < generator->window_end_ns &&
           !workload_is_exhausted(&generator->workload);
}

static void start_idle_slot(struct generator *generator, uint64_t due_ns)
{
    struct slot *slot = STAILQ_FIRST(&generator->idle_slots);
    STAILQ_REMOVE_HEAD(&generator->idle_slots, link);
    start_call(generator, slot, due_ns);
}

static bool can_start_call(const struct generator *generator, uint64_t now_ns)
{
    return !generator->is_done && !STAILQ_EMPTY(&generator->idle_slots) &&
           has_calls_left(generator, now_ns);
}

static void start_due_calls(struct generator *generator)
{
    const uint64_t rate = generator->options->calls_per_second;
    const uint64_t now_ns = loop_now_ns(generator->network->loop);
    while (can_start_call(generator, now_ns) && generator->next_due_ns <= now_ns) {
        start_idle_slot(generator, generator->next_due_ns);
        const uint64_t count = ++generator->paced_count;
        generator->next_due_ns = generator->start_ns + count / rate * NS_PER_SECOND +
                                 count % rate * NS_PER_SECOND / rate;
    }
}

/* Runs on every turn, which also keeps the loop from yielding its CPU when a call is due. */
static void pace(struct task *task)
{
    struct generator *generator = CONTAINER_OF(task, struct generator, pacer);
    start_due_calls(generator);
    if (!generator->is_done)
        executor_post(loop_executor(generator->network->loop), task, pace);
}

/* Setting the alarm also silences it. While no call can start it stays off. */
static void set_alarm(const struct generator *generator)
{
    const uint64_t due_ns =
        can_start_call(generator, generator->next_due_ns) ? generator->next_due_ns : 0;
    const struct itimerspec when = { .it_value = { (time_t)(due_ns / NS_PER_SECOND),
                                                   (long)(due_ns % NS_PER_SECOND) } };
    timerfd_settime(generator->alarm.fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static void wake(struct loop_watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    struct generator *generator = CONTAINER_OF(watch, struct generator, alarm);
    start_due_calls(generator);
    set_alarm(generator);
}

static void start_pacing(struct generator *generator)
{
    if (!generator->options->sleeps) {
        pace(&generator->pacer);
        return;
    }
    generator->alarm.fd = timerfd_create(CLOCK_MONOTONIC, 0);
    if (generator->alarm.fd < 0) {
        struct error error;
        error_format(&error, ERROR_IO, "cannot make a timer: %s", strerror(errno));
        finish(generator, &error);
        return;
    }
    loop_add_watch(generator->network->loop, &generator->alarm, EPOLLIN);
    set_alarm(generator);
}

static void end_call(struct generator *generator, struct slot *slot, uint64_t now_ns)
{
    struct error error;
    slot->due_ns = IDLE;
    generator->busy_count--;
    if (!has_calls_left(generator, now_ns)) {
        if (generator->busy_count == 0)
            finish(generator, workload_check_end(&generator->workload, &error) ? NULL : &error);
    } else if (is_paced(generator)) {
        const bool were_all_busy = STAILQ_EMPTY(&generator->idle_slots);
        STAILQ_INSERT_TAIL(&generator->idle_slots, slot, link);
        if (were_all_busy && generator->options->sleeps)
            set_alarm(generator);
    } else {
        start_call(generator, slot, now_ns);
    }
}

/* The message of an exception starts with its class. */
static bool is_refusal(const struct error *failure)
{
    static const char *const classes[] = {
        "org.apache.hadoop.hbase.quotas.RpcThrottlingException",
        "org.apache.hadoop.hbase.quotas.ThrottlingException",
        "org.apache.hadoop.hbase.CallQueueTooBigException",
        "org.apache.hadoop.hbase.CallDroppedException",
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strncmp(failure->message, classes[i], strlen(classes[i])) == 0)
            return true;
    return false;
}

static bool check_reply(struct slot *slot, const struct client_reply *reply, bool *is_complete,
                        struct error *error)
{
    if (slot->visit != NULL)
        return visit_advance(slot->visit, reply, is_complete, error);
    if (slot->pipeline != NULL) {
        *is_complete = true; /* The pipeline has compared it already. */
        return true;
    }
    return workload_check_reply(&slot->generator->workload, &slot->work, reply, is_complete, error);
}

static void answered(struct client_call *call, const struct client_reply *reply,
                     const struct error *failure)
{
    struct slot *slot = CONTAINER_OF(call, struct slot, work.call);
    struct generator *generator = slot->generator;
    const uint64_t now_ns = generator->network->received_ns;
    struct error error;
    bool is_complete = false;
    if (failure == NULL && !check_reply(slot, reply, &is_complete, &error))
        failure = &error;

    if (failure == NULL && !is_complete) {
        slot->waiting_since_ns = now_ns;
    } else if (failure == NULL) {
        record(generator, slot, now_ns);
        end_call(generator, slot, now_ns);
    } else if (generator->options->counts_refusals && is_refusal(failure)) {
        generator->measurement.refused += is_in_window(generator, now_ns);
        end_call(generator, slot, now_ns);
    } else {
        retry_or_fail(generator, slot, failure);
    }
}

/* Calls age from when they were due, so this also ends a run that falls ever further behind. */
static void watch_calls(struct loop_timer *timer)
{
    struct generator *generator = CONTAINER_OF(timer, struct generator, watchdog);
    const uint64_t now_ns = loop_now_ns(generator->network->loop);
    const uint64_t timeout_ns = generator->options->timeout_ns;
    for (size_t i = 0; i < generator->slot_count && !generator->is_done; i++) {
        struct slot *slot = &generator->slots[i];
        if (slot->due_ns != IDLE && slot->waiting_since_ns + timeout_ns < now_ns) {
            struct error error;
            error_format(&error, ERROR_IO, "a call had no reply %g s after it was due%s%s",
                         (double)timeout_ns / NS_PER_SECOND,
                         generator->measurement.retries == 0 ? "" : "; last refusal: ",
                         generator->last_refusal.message);
            finish(generator, &error);
        } else if (slot->awaits_retry) {
            send_call(generator, slot);
        }
    }
}

static bool open_pipelines(struct generator *generator, struct error *error)
{
    const size_t count = generator->options->connection_count;
    generator->pipelines = memory_alloc(count, sizeof *generator->pipelines);
    for (size_t i = 0; i < count; i++)
        if (!pipeline_open(&generator->pipelines[i], generator->network, &generator->workload,
                           error))
            return false;
    return true;
}

static bool connect_all(struct generator *generator, const struct client_region_lookup *table,
                        struct error *error)
{
    const struct options *options = generator->options;
    if (command_pipelines(options->command))
        return open_pipelines(generator, error);
    const char *address =
        options->command == COMMAND_LOCATE ? table->meta_address : table->regions[0].address;
    for (size_t i = 0; i < options->connection_count; i++) {
        generator->connections[i] =
            network_open_connection(generator->network, address, options, error);
        if (generator->connections[i] == NULL)
            return false;
    }
    return true;
}

/* Neighbouring slots are on different connections, so a low rate uses all connections in turn. */
static void make_slots(struct generator *generator)
{
    const struct options *options = generator->options;
    generator->slot_count = (size_t)options->connection_count * options->in_flight;
    generator->slots = memory_alloc(generator->slot_count, sizeof *generator->slots);
    STAILQ_INIT(&generator->idle_slots);
    for (size_t i = 0; i < generator->slot_count; i++) {
        struct slot *slot = &generator->slots[i];
        slot->work.call.done = answered;
        slot->generator = generator;
        slot->work.connection = generator->connections[i % options->connection_count];
        if (generator->pipelines != NULL)
            slot->pipeline = &generator->pipelines[i % options->connection_count];
        slot->due_ns = IDLE;
        STAILQ_INSERT_TAIL(&generator->idle_slots, slot, link);
    }
}

static void make_visits(struct generator *generator)
{
    generator->visits = memory_alloc(generator->slot_count, sizeof *generator->visits);
    for (size_t i = 0; i < generator->slot_count; i++) {
        struct slot *slot = &generator->slots[i];
        slot->visit = &generator->visits[i];
        *slot->visit = (struct visit){ .network = generator->network,
                                       .workload = &generator->workload,
                                       .call = &slot->work };
    }
}

static void open_window(struct generator *generator)
{
    const struct options *options = generator->options;
    generator->start_ns = generator->next_due_ns = clock_monotonic_ns();
    if (command_covers_table(options->command)) {
        generator->window_start_ns = generator->start_ns;
        generator->window_end_ns = UINT64_MAX;
    } else {
        generator->window_start_ns = generator->start_ns + options->warm_up_ns;
        generator->window_end_ns = generator->window_start_ns + options->duration_ns;
        generator->measurement.elapsed_ns = options->duration_ns;
    }
}

struct generator *generator_start(const struct options *options, struct network *network,
                                  const struct client_region_lookup *table, generator_done *done,
                                  void *context)
{
    struct generator *generator = memory_alloc(1, sizeof *generator);
    generator->options = options;
    generator->network = network;
    generator->done = done;
    generator->context = context;
    generator->alarm = (struct loop_watch){ .fd = -1, .ready = wake };
    generator->connections =
        memory_alloc(options->connection_count, sizeof *generator->connections);
    workload_init(&generator->workload, options, table);

    struct error error;
    if (!command_visits(options->command) && !connect_all(generator, table, &error)) {
        finish(generator, &error);
        return generator;
    }
    make_slots(generator);
    if (command_visits(options->command))
        make_visits(generator);
    open_window(generator);
    generator->watchdog.expired = watch_calls;
    generator->watchdog.period_ns = WATCHDOG_PERIOD_NS;
    loop_add_timer(network->loop, &generator->watchdog);

    if (is_paced(generator))
        start_pacing(generator);
    else
        while (can_start_call(generator, generator->start_ns))
            start_idle_slot(generator, generator->start_ns);
    return generator;
}

struct measurement *generator_measurement(struct generator *generator)
{
    return &generator->measurement;
}

void generator_destroy(struct generator *generator)
{
    workload_release(&generator->workload);
    if (generator->alarm.fd >= 0)
        close(generator->alarm.fd);
    free(generator->visits);
    free(generator->pipelines);
    free(generator->slots);
    free(generator->connections);
    free(generator);
}
