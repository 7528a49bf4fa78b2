#include "rpc/metering/latencies.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

static struct latency_series *series_of(struct latencies *latencies, const char *method)
{
    struct latency_series **link = &latencies->methods;
    while (*link != NULL && (*link)->method != method)
        link = &(*link)->next;
    struct latency_series *series = *link;
    if (series == NULL) {
        series = memory_alloc_lines(1, sizeof *series);
        series->method = method;
    } else {
        *link = series->next;
    }
    /* To the front, so that the busy methods are found first. */
    series->next = latencies->methods;
    latencies->methods = series;
    return series;
}

static void record_runs(struct latencies *latencies)
{
    const uint64_t now_ns = clock_monotonic_ns();
    for (unsigned i = 0; i < latencies->run_count; i++) {
        const struct reply_run *run = &latencies->runs[i];
        durations_add(&series_of(latencies, run->method)->all, now_ns - run->received_ns,
                      run->count);
    }
    latencies->run_count = 0;
}

static void end_turn(struct task *task)
{
    struct latencies *latencies = CONTAINER_OF(task, struct latencies, turn_end);
    latencies->awaits_turn_end = false;
    record_runs(latencies);
}

void latencies_note_reply(struct latencies *latencies, const char *method, uint64_t received_ns)
{
    if (latencies->run_count > 0) {
        struct reply_run *last = &latencies->runs[latencies->run_count - 1];
        if (last->method == method && last->received_ns == received_ns) {
            last->count++;
            return;
        }
    }
    if (latencies->run_count == UNSENT_RUNS_MAX)
        record_runs(latencies);
    latencies->runs[latencies->run_count++] = (struct reply_run){ method, received_ns, 1 };
    if (!latencies->awaits_turn_end)
        loop_at_turn_end(latencies->loop, &latencies->turn_end, end_turn);
    latencies->awaits_turn_end = true;
}

static void end_period(struct latency_series *series)
{
    if (series->all.count == series->at_period_start.count && series->in_last_period.count == 0)
        return;
    series->in_last_period = series->all;
    durations_subtract(&series->in_last_period, &series->at_period_start);
    series->at_period_start = series->all;
}

void latencies_end_period(struct latencies *latencies)
{
    end_period(&latencies->waits);
    for (struct latency_series *each = latencies->methods; each != NULL; each = each->next)
        end_period(each);
}

void latencies_destroy(struct latencies *latencies)
{
    while (latencies->methods != NULL) {
        struct latency_series *series = latencies->methods;
        latencies->methods = series->next;
        free(series);
    }
}
