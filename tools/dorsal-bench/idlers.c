#include "tools/dorsal-bench/idlers.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/dorsal-bench/workload.h"

#define BUSY_MAX 64 /* Well below any server's backlog. */
#define WATCH_PERIOD_NS (10 * NS_PER_MS)

struct idler {
    struct workload_call work;
    struct idlers *idlers;
};

struct idlers {
    struct network *network;
    generator_done *done;
    void *context;
    bool is_done;

    struct workload workload;
    struct idler *all;
    uint32_t count;
    uint32_t asked_count; /* In this round. */
    uint32_t answered_count;
    bool is_second_round;
    uint64_t progress_ns;
    struct loop_timer timer;
};

static void finish(struct idlers *idlers, const struct error *failure)
{
    idlers->is_done = true;
    for (uint32_t i = 0; i < idlers->count; i++)
        if (idlers->all[i].work.connection != NULL)
            client_connection_close(idlers->all[i].work.connection);
    idlers->done(idlers->context, failure);
}

static void ask_more(struct idlers *idlers)
{
    struct workload *workload = &idlers->workload;
    idlers->progress_ns = clock_monotonic_ns();
    while (idlers->asked_count < MIN(idlers->count, idlers->answered_count + BUSY_MAX)) {
        struct workload_call *work = &idlers->all[idlers->asked_count++].work;
        struct error error;
        if (!idlers->is_second_round)
            work->connection = network_open_connection(
                idlers->network, workload->table->regions[0].address, workload->options, &error);
        workload_choose(workload, work);
        if (work->connection == NULL || !workload_send(workload, work, &error)) {
            finish(idlers, &error);
            return;
        }
    }
}

static void answered(struct client_call *call, const struct client_reply *reply,
                     const struct error *failure)
{
    struct idler *idler = CONTAINER_OF(call, struct idler, work.call);
    struct idlers *idlers = idler->idlers;
    struct error error;
    bool is_complete;
    if (failure != NULL ||
        !workload_check_reply(&idlers->workload, &idler->work, reply, &is_complete, &error)) {
        finish(idlers, failure != NULL ? failure : &error);
    } else if (++idlers->answered_count < idlers->count) {
        ask_more(idlers);
    } else if (idlers->is_second_round) {
        finish(idlers, NULL);
    } else {
        printf(idlers->workload.options->wants_json ? "{\"idle_connections\": %u}\n"
                                                    : "idle: %u connections; press Enter\n",
               idlers->count);
        fflush(stdout);
    }
}

static void watch(struct loop_timer *timer)
{
    struct idlers *idlers = CONTAINER_OF(timer, struct idlers, timer);
    const uint64_t timeout_ns = idlers->workload.options->timeout_ns;
    if (idlers->is_done)
        return;
    if (idlers->answered_count == idlers->count) {
        if (poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0) > 0) {
            idlers->is_second_round = true;
            idlers->asked_count = idlers->answered_count = 0;
            ask_more(idlers);
        }
    } else if (idlers->progress_ns + timeout_ns < loop_now_ns(idlers->network->loop)) {
        struct error error;
        error_format(&error, ERROR_IO, "%u of %u connections were answered, and then none for %g s",
                     idlers->answered_count, idlers->count, (double)timeout_ns / NS_PER_SECOND);
        finish(idlers, &error);
    }
}

struct idlers *idlers_start(const struct options *options, struct network *network,
                            const struct client_region_lookup *table, generator_done *done,
                            void *context)
{
    struct idlers *idlers = memory_alloc(1, sizeof *idlers);
    *idlers = (struct idlers){
        .network = network,
        .done = done,
        .context = context,
        .all = memory_alloc(options->connection_count, sizeof *idlers->all),
        .count = options->connection_count,
        .timer = { .expired = watch, .period_ns = WATCH_PERIOD_NS },
    };
    workload_init(&idlers->workload, options, table);
    for (uint32_t i = 0; i < idlers->count; i++)
        idlers->all[i] = (struct idler){ .work.call.done = answered, .idlers = idlers };
    loop_add_timer(network->loop, &idlers->timer);
    ask_more(idlers);
    return idlers;
}

void idlers_destroy(struct idlers *idlers)
{
    workload_release(&idlers->workload);
    free(idlers->all);
    free(idlers);
}
