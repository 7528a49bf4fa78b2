#include "regionstore/write_gate.h"

#include "base/clock.h"
#include "base/printable.h"
#include "regionstore/region_write.h"

#define PAUSE_NS (2 * NS_PER_MS)
#define SLICES_PER_TURN_MAX 16

/* At half of the maximum pressure. At nine tenths the rate is a ninth of this. */
#define MIDDLE_RATE_BYTES_PER_US 128

static uint64_t memstore_bytes_max(const struct region *region)
{
    return region->flush_bytes * region->keeper->block_multiplier;
}

unsigned region_pressure(const struct region *region)
{
    if (region->keeper == NULL || region->info.is_meta)
        return 0;
    if (atomic_load_explicit(&region->backlog.is_taking_files, memory_order_relaxed))
        return PRESSURE_MAX;
    const uint64_t own_limit = memstore_bytes_max(region);
    const uint64_t budget_limit = region->budget->limit_bytes;
    const unsigned of_region =
        pressure_between(region_memstore_bytes(region), own_limit / 2, own_limit);
    const unsigned of_budget =
        pressure_between(memory_budget_used(region->budget), budget_limit / 4 * 3, budget_limit);
    const unsigned of_files =
        atomic_load_explicit(&region->backlog.file_pressure, memory_order_relaxed);
    return MAX(MAX(of_region, of_budget), of_files);
}

/* The debt is paid at the present rate, so that it goes as soon as the pressure does. */
static bool is_open(struct write_gate *gate, unsigned pressure)
{
    if (pressure == 0) {
        gate->debt_bytes = 0;
        gate->shut_since_ns = 0;
        return true;
    }
    const uint64_t now_ns = clock_monotonic_ns();
    if (pressure < PRESSURE_MAX)
        gate->shut_since_ns = 0;
    else if (gate->shut_since_ns == 0)
        gate->shut_since_ns = now_ns;

    const uint64_t bytes_per_ms =
        MIDDLE_RATE_BYTES_PER_US * (NS_PER_MS / NS_PER_US) * (PRESSURE_MAX - pressure) / pressure;
    const uint64_t elapsed_ns = MIN(now_ns - gate->settled_ns, NS_PER_SECOND);
    const int64_t credit_bytes_max = (int64_t)(bytes_per_ms * 2 * PAUSE_NS / NS_PER_MS);
    gate->settled_ns = now_ns;
    gate->debt_bytes =
        MAX(gate->debt_bytes - (int64_t)(bytes_per_ms * elapsed_ns / NS_PER_MS), -credit_bytes_max);
    return pressure < PRESSURE_MAX && gate->debt_bytes <= 0;
}

static struct region_write *first_waiting(const struct write_gate *gate)
{
    return task_queue_is_empty(&gate->waiting)
               ? NULL
               : CONTAINER_OF(gate->waiting.first, struct region_write, task);
}

static void explain_refusal(const struct region *region, struct error *error)
{
    if (region->backlog.is_taking_files)
        error_format(error, ERROR_REGION_TOO_BUSY, "A bulk load holds the region, regionName=%s",
                     printable(region->info.name).text);
    else if (region_memstore_bytes(region) >= memstore_bytes_max(region))
        error_format(error, ERROR_REGION_TOO_BUSY, "Over memstore limit=%zu bytes, regionName=%s",
                     (size_t)memstore_bytes_max(region), printable(region->info.name).text);
    else
        error_format(error, ERROR_REGION_TOO_BUSY,
                     "Over memstore limit: the memstores' %zu bytes of dorsal.memory.budget are "
                     "spent, regionName=%s",
                     region->budget->limit_bytes, printable(region->info.name).text);
}

static void refuse_overdue(struct region *region)
{
    struct write_gate *gate = &region->gate;
    for (struct region_write *write; gate->shut_since_ns != 0 && (write = first_waiting(gate));) {
        const uint64_t since_ns = MAX(gate->shut_since_ns, write->held_since_ns);
        if (clock_monotonic_ns() - since_ns < region->keeper->busy_wait_ns)
            return;
        struct error error;
        explain_refusal(region, &error);
        task_queue_pop(&gate->waiting);
        region_write_refuse(write, &error);
    }
}

static void serve_waiting(struct task *task);

static void sleep_and_return(struct task *task)
{
    struct region *region = CONTAINER_OF(task, struct region, gate.task);
    const struct timespec wake = timespec_of_ns(region->gate.wake_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
    executor_post(region->owner, task, serve_waiting);
}

/* Every pause is as long, so the sleeper gets them in the order in which they end. */
static void pause_gate(struct region *region)
{
    region->gate.wake_ns = clock_monotonic_ns() + PAUSE_NS;
    executor_post(region->keeper->sleeper, &region->gate.task, sleep_and_return);
}

static void serve_waiting(struct task *task)
{
    struct region *region = CONTAINER_OF(task, struct region, gate.task);
    struct write_gate *gate = &region->gate;
    if (first_waiting(gate) != NULL)
        row_stamps_begin_call(&region->stamps, clock_wall_ms());
    for (unsigned served = 0; first_waiting(gate) != NULL; served++) {
        if (served == SLICES_PER_TURN_MAX) {
            executor_post(region->owner, task, serve_waiting);
            return;
        }
        if (!is_open(gate, region_pressure(region))) {
            refuse_overdue(region);
            pause_gate(region);
            return;
        }
        region_write_proceed(
            CONTAINER_OF(task_queue_pop(&gate->waiting), struct region_write, task));
    }
    gate->is_task_out = false;
    region_release(region);
}

bool write_gate_admits(struct region *region, struct region_write *write)
{
    struct write_gate *gate = &region->gate;
    if (task_queue_is_empty(&gate->waiting) && is_open(gate, region_pressure(region)))
        return true;
    write->held_since_ns = clock_monotonic_ns();
    task_queue_push(&gate->waiting, &write->task);
    counter_add(&region->backlog.delayed_writes, 1);
    if (!gate->is_task_out) {
        gate->is_task_out = true;
        region_retain(region);
        pause_gate(region);
    }
    return false;
}

void write_gate_drain(struct region *region)
{
    for (struct task *task; (task = task_queue_pop(&region->gate.waiting)) != NULL;)
        region_write_proceed(CONTAINER_OF(task, struct region_write, task));
}
