#include "control/replication/couriers.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/proto/shipping.pb-c.h"
#include "base/worker.h"
#include "rpc/client/caller.h"
#include "rpc/client/services.h"

#define REPLICATION_PRIORITY 5

struct courier {
    struct couriers *all;
    struct worker *thread;
    struct client_caller *caller;
    struct task task;
    struct client_request request; /* Its address is NULL if it has no part in this batch. */
    bool is_acknowledged;
    struct client_fault fault;
};

struct couriers {
    struct peer_sinks *sinks;
    uint32_t timeout_ms;
    sem_t finished_calls;
    size_t call_count;

    pthread_mutex_t lock; /* For changes of what follows, and for other threads to read it. */
    struct courier **list;
    size_t count;
    bool is_interrupted;
};

struct couriers *couriers_create(struct peer_sinks *sinks, uint32_t timeout_ms)
{
    struct couriers *couriers = memory_alloc(1, sizeof *couriers);
    couriers->sinks = sinks;
    couriers->timeout_ms = timeout_ms;
    sem_init(&couriers->finished_calls, false, 0);
    pthread_mutex_init(&couriers->lock, NULL);
    return couriers;
}

void couriers_destroy(struct couriers *couriers)
{
    for (size_t i = 0; i < couriers->count; i++) {
        worker_stop(couriers->list[i]->thread);
        client_caller_close(couriers->list[i]->caller);
        free(couriers->list[i]);
    }
    free((void *)couriers->list);
    sem_destroy(&couriers->finished_calls);
    pthread_mutex_destroy(&couriers->lock);
    free(couriers);
}

static bool hire(struct couriers *couriers, struct error *error)
{
    struct client_caller *caller =
        client_caller_open(&(struct client_identity){ .carries_tags = true }, error);
    if (caller == NULL)
        return false;
    struct courier *courier = memory_alloc(1, sizeof *courier);
    courier->all = couriers;
    courier->caller = caller;
    courier->thread = worker_start(&(struct worker_options){ .name = "ship-call" });
    pthread_mutex_lock(&couriers->lock);
    couriers->list =
        memory_resize((void *)couriers->list, couriers->count + 1, sizeof(struct courier *));
    couriers->list[couriers->count++] = courier;
    if (couriers->is_interrupted)
        client_caller_interrupt(caller);
    pthread_mutex_unlock(&couriers->lock);
    return true;
}

static void deliver(struct task *task)
{
    struct courier *courier = CONTAINER_OF(task, struct courier, task);
    struct arena arena = { 0 };
    courier->is_acknowledged =
        client_caller_call(courier->caller, &courier->request, &arena, &courier->fault) != NULL;
    arena_release(&arena);
    sem_post(&courier->all->finished_calls);
}

bool couriers_send(struct couriers *couriers, const struct batch *batch, const struct route *route,
                   struct error *error)
{
    while (couriers->count < batch->part_count)
        if (!hire(couriers, error))
            return false;
    for (size_t i = 0; i < batch->part_count; i++) {
        const struct batch_part *part = &batch->parts[i];
        struct courier *courier = couriers->list[i];
        if (buffer_length(&part->request) == 0)
            continue;
        courier->request = (struct client_request){
            .target = { route->addresses[i], CLIENT_ADMIN_SERVICE, "ReplicateWALEntry",
                        couriers->timeout_ms, REPLICATION_PRIORITY },
            .packed_message = buffer_span(&part->request),
            .cells = buffer_span(&part->cells),
            .response_type = &pb__replicate_walentry_response__descriptor,
        };
        couriers->call_count++;
        executor_post(worker_executor(courier->thread), &courier->task, deliver);
    }
    return true;
}

/* A stock sink may wrap the exception in one that only names it. */
static bool mentions(const struct client_fault *fault, const char *exception)
{
    return strstr(fault->error.exception, exception) != NULL ||
           strstr(fault->error.message, exception) != NULL;
}

static enum delivery delivery_of(const struct client_fault *fault)
{
    if (mentions(fault, "TableNotFoundException"))
        return DELIVERY_NO_TABLE;
    if (mentions(fault, "NoSuchColumnFamilyException"))
        return DELIVERY_NO_FAMILY;
    const bool is_too_big =
        strcmp(fault->error.exception, error_java_class(ERROR_REQUEST_TOO_BIG)) == 0 ||
        fault->error.kind == DORSAL_ERROR_INVALID;
    return is_too_big ? DELIVERY_TOO_BIG : DELIVERY_FAILED;
}

enum delivery couriers_await(struct couriers *couriers, struct error *error)
{
    while (couriers->call_count > 0)
        couriers->call_count -= sem_wait(&couriers->finished_calls) == 0;
    enum delivery delivery = DELIVERY_ACKNOWLEDGED;
    for (size_t i = 0; i < couriers->count; i++) {
        struct courier *courier = couriers->list[i];
        const char *address = courier->request.target.address;
        if (address == NULL)
            continue;
        courier->request.target.address = NULL;
        peer_sinks_note(couriers->sinks, address, courier->is_acknowledged);
        if (!courier->is_acknowledged) {
            delivery = delivery_of(&courier->fault);
            error_format(error, ERROR_IO, "%.500s", courier->fault.error.message);
        }
    }
    return delivery;
}

void couriers_interrupt(struct couriers *couriers)
{
    pthread_mutex_lock(&couriers->lock);
    couriers->is_interrupted = true;
    for (size_t i = 0; i < couriers->count; i++)
        client_caller_interrupt(couriers->list[i]->caller);
    pthread_mutex_unlock(&couriers->lock);
}
