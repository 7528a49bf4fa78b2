#include "tools/dorsal-bench/generator.h"

#include <stdlib.h>

#include "base/clock.h"
#include "tools/dorsal-bench/workload.h"

#define WATCHDOG_PERIOD_NS (100 * NS_PER_MS)
#define IDLE UINT64_MAX

/* A place for one call in flight. */
struct slot {
    struct workload_call work;
    struct generator *generator;
    struct client_connection *connection;
    uint64_t due_ns; /* Or IDLE. */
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
    struct loop_timer watchdog;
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
    generator->done(generator->context, failure);
}

static void start_call(struct generator *generator, struct slot *slot, uint64_t due_ns)
{
    struct error error;
    slot->due_ns = due_ns;
    generator->busy_count++;
    if (!workload_start_call(&generator->workload, slot->connection, &slot->work, &error))
        finish(generator, &error);
}

static void record(struct generator *generator, const struct slot *slot, uint64_t now_ns)
{
    const uint64_t counted_at_ns = is_paced(generator) ? slot->due_ns : now_ns;
    if (counted_at_ns < generator->window_start_ns || counted_at_ns >= generator->window_end_ns)
        return;
    struct measurement *measurement = &generator->measurement;
    measurement->rows += slot->work.row_count;
    measurement->elapsed_ns = MAX(measurement->elapsed_ns, now_ns - generator->window_start_ns);
    histogram_add(&measurement->latency_ns, now_ns - slot->due_ns);
}

static bool has_calls_left(const struct generator *generator, uint64_t now_ns)
{
    return (is_paced(generator) ? generator->next_due_ns : now_ns) < generator->window_end_ns &&
           !workload_is_exhausted(&generator->workload);
}

static void answered(struct client_call *call, const struct client_reply *reply,
                     const struct error *failure)
{
    struct slot *slot = CONTAINER_OF(call, struct slot, work.call);
    struct generator *generator = slot->generator;
    struct error error;
    if (failure != NULL ||
        !workload_check_reply(&generator->workload, &slot->work, reply, &error)) {
        finish(generator, failure != NULL ? failure : &error);
        return;
    }
    const uint64_t now_ns = generator->network->received_ns;
    record(generator, slot, now_ns);
    slot->due_ns = IDLE;
    generator->busy_count--;

    if (!has_calls_left(generator, now_ns)) {
        if (generator->busy_count == 0)
            finish(generator, NULL);
    } else if (is_paced(generator)) {
        STAILQ_INSERT_TAIL(&generator->idle_slots, slot, link);
    } else {
        start_call(generator, slot, now_ns);
    }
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

/* Runs on every turn, which also keeps the loop from yielding its CPU when a call is due. */
static void pace(struct task *task)
{
    struct generator *generator = CONTAINER_OF(task, struct generator, pacer);
    const uint64_t rate = generator->options->calls_per_second;
    const uint64_t now_ns = loop_now_ns(generator->network->loop);
    while (can_start_call(generator, now_ns) && generator->next_due_ns <= now_ns) {
        start_idle_slot(generator, generator->next_due_ns);
        const uint64_t count = ++generator->paced_count;
        generator->next_due_ns = generator->start_ns + count / rate * NS_PER_SECOND +
                                 count % rate * NS_PER_SECOND / rate;
    }
    if (!generator->is_done)
        executor_post(loop_executor(generator->network->loop), task, pace);
}

/* Calls age from when they were due, so this also ends a run that falls ever further behind. */
static void check_for_timeouts(struct loop_timer *timer)
{
    struct generator *generator = CONTAINER_OF(timer, struct generator, watchdog);
    const uint64_t now_ns = loop_now_ns(generator->network->loop);
    const uint64_t timeout_ns = generator->options->timeout_ns;
    for (size_t i = 0; i < generator->slot_count && !generator->is_done; i++) {
        const uint64_t due_ns = generator->slots[i].due_ns;
        if (due_ns != IDLE && due_ns + timeout_ns < now_ns) {
            struct error error;
            error_format(&error, ERROR_IO, "a call had no reply %g s after it was due",
                         (double)timeout_ns / NS_PER_SECOND);
            finish(generator, &error);
        }
    }
}

static bool connect_all(struct generator *generator, const struct client_region_lookup *table,
                        struct error *error)
{
    const struct options *options = generator->options;
    const char *address = table->regions[0].address;
    for (size_t i = 1; i < table->region_count; i++)
        if (strcmp(table->regions[i].address, address) != 0)
            return error_set(error, ERROR_IO, "table %s is on several servers, %s and %s",
                             options->table, address, table->regions[i].address);
    for (size_t i = 0; i < options->connection_count; i++) {
        generator->connections[i] =
            client_connection_open(&generator->network->client, address, CLIENT_DATA_SERVICE,
                                   (uint32_t)(options->timeout_ns / NS_PER_MS), error);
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
        slot->connection = generator->connections[i % options->connection_count];
        slot->due_ns = IDLE;
        STAILQ_INSERT_TAIL(&generator->idle_slots, slot, link);
    }
}

static void open_window(struct generator *generator)
{
    const struct options *options = generator->options;
    generator->start_ns = generator->next_due_ns = clock_monotonic_ns();
    if (options->command == COMMAND_LOAD) {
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
    generator->connections =
        memory_alloc(options->connection_count, sizeof *generator->connections);
    workload_init(&generator->workload, options, table);

    struct error error;
    if (!connect_all(generator, table, &error)) {
        finish(generator, &error);
        return generator;
    }
    make_slots(generator);
    open_window(generator);
    generator->watchdog.expired = check_for_timeouts;
    generator->watchdog.period_ns = WATCHDOG_PERIOD_NS;
    loop_add_timer(network->loop, &generator->watchdog);

    if (is_paced(generator))
        pace(&generator->pacer);
    else
        while (can_start_call(generator, generator->start_ns))
            start_idle_slot(generator, generator->start_ns);
    return generator;
}

const struct measurement *generator_measurement(const struct generator *generator)
{
    return &generator->measurement;
}

void generator_destroy(struct generator *generator)
{
    workload_release(&generator->workload);
    free(generator->slots);
    free(generator->connections);
    free(generator);
}
