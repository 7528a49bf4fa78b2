#include "tools/dorsal-bench/peer_watch.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "rpc/client/bytes.h"
#include "tools/dorsal-bench/report.h"

/* Each Get takes time from the server that is watched, so they thin out as the wait goes on. */
#define WAIT_PER_POLL_PAUSE 50
#define POLL_PAUSE_NS_MIN (50 * NS_PER_US)
/* Random, so that Puts fall at every phase of a source's own polling. */
#define PUT_PAUSE_US_MAX 100000

static void pause_for(uint64_t ns)
{
    nanosleep(&(struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) }, NULL);
}

static bool await_cell(struct dorsal_table *copy, const struct cell *wanted, uint64_t timeout_ns,
                       struct dorsal_error *failure)
{
    const uint64_t start_ns = clock_monotonic_ns();
    for (uint64_t waited_ns = 0; waited_ns < timeout_ns;
         waited_ns = clock_monotonic_ns() - start_ns) {
        pause_for(MAX(waited_ns / WAIT_PER_POLL_PAUSE, POLL_PAUSE_NS_MIN));
        struct dorsal_row *row = dorsal_get(copy, bytes_of_span(wanted->row), NULL, failure);
        if (row == NULL)
            return false;
        const bool has_arrived =
            row->cell_count == 1 && span_equal(span_of_bytes(row->cells[0].value), wanted->value);
        dorsal_free(row);
        if (has_arrived)
            return true;
    }
    snprintf(failure->message, sizeof failure->message,
             "the row %.*s had not reached the peer within --timeout", (int)wanted->row.len,
             (const char *)wanted->row.ptr);
    return false;
}

bool peer_watch_last_row(struct dorsal_table *copy, const struct options *options,
                         struct dorsal_error *failure)
{
    const struct dataset *dataset = &options->dataset;
    uint8_t *room = memory_alloc(1, dataset_room_bytes(dataset));
    const struct cell last = dataset_cell(dataset, dataset_hash(dataset->row_count - 1), room);
    const uint64_t start_ns = clock_monotonic_ns();
    const bool has_arrived = await_cell(copy, &last, options->timeout_ns, failure);
    if (has_arrived)
        report_wait(options, start_ns, clock_monotonic_ns());
    free(room);
    return has_arrived;
}

bool peer_watch_lag(struct dorsal_table *source, struct dorsal_table *copy,
                    const struct options *options, struct dorsal_error *failure)
{
    struct dataset dataset = options->dataset;
    struct random random = { options->seed };
    struct measurement *lags = memory_alloc(1, sizeof *lags);
    uint8_t *room = memory_alloc(1, dataset_room_bytes(&dataset));
    const uint64_t start_ns = clock_monotonic_ns() + options->warm_up_ns;
    bool has_arrived = true;
    while (has_arrived && (lags->rows == 0 || lags->elapsed_ns < options->duration_ns)) {
        pause_for(random_below(&random, PUT_PAUSE_US_MAX) * NS_PER_US);
        dataset.salt = (uint32_t)random_next(&random);
        const struct cell cell = dataset_cell(&dataset, dataset_hash(0), room);
        const uint64_t sent_ns = clock_monotonic_ns();
        has_arrived =
            dorsal_put(source, bytes_of_span(cell.row), bytes_of_span(cell.family),
                       bytes_of_span(cell.qualifier), bytes_of_span(cell.value), failure) &&
            await_cell(copy, &cell, options->timeout_ns, failure);
        if (sent_ns >= start_ns) {
            const uint64_t arrived_ns = clock_monotonic_ns();
            histogram_add(&lags->latency_ns, arrived_ns - sent_ns);
            lags->rows++;
            lags->elapsed_ns = arrived_ns - start_ns;
        }
    }
    if (has_arrived)
        report_measurement(options, lags);
    free(room);
    free(lags);
    return has_arrived;
}
