/* The requests that a region has had, and the rows read and written. No two cores share a line. */
#ifndef DORSAL_REQUEST_COUNTS_H
#define DORSAL_REQUEST_COUNTS_H

#include <stdalign.h>

#include "base/counter.h"
#include "base/memory.h"

struct request_counts {
    /* The owner's writes, and then each core's reads and requests. Release them with free(). */
    struct request_line {
        alignas(CACHE_LINE_BYTES) struct counter rows;
        struct counter requests;
    } * lines;
    unsigned core_count;
};

static inline struct request_counts request_counts_make(unsigned core_count)
{
    return (struct request_counts){ memory_alloc_lines(1 + core_count, sizeof(struct request_line)),
                                    core_count };
}

/* On the region's owner. */
static inline void request_counts_add_writes(struct request_counts *counts, uint64_t rows)
{
    counter_add(&counts->lines[0].rows, rows);
}

/* These two are for the core with that index. */
static inline void request_counts_add_requests(struct request_counts *counts, unsigned core,
                                               uint64_t requests)
{
    counter_add(&counts->lines[1 + core].requests, requests);
}

static inline void request_counts_add_reads(struct request_counts *counts, unsigned core,
                                            uint64_t rows)
{
    counter_add(&counts->lines[1 + core].rows, rows);
}

/* Any thread may call these three. */
static inline uint64_t request_counts_requests(const struct request_counts *counts)
{
    uint64_t requests = 0;
    for (unsigned core = 0; core < counts->core_count; core++)
        requests += counter_read(&counts->lines[1 + core].requests);
    return requests;
}

static inline uint64_t request_counts_writes(const struct request_counts *counts)
{
    return counter_read(&counts->lines[0].rows);
}

static inline uint64_t request_counts_reads(const struct request_counts *counts)
{
    uint64_t rows = 0;
    for (unsigned core = 0; core < counts->core_count; core++)
        rows += counter_read(&counts->lines[1 + core].rows);
    return rows;
}

static inline uint64_t request_counts_total(const struct request_counts *counts)
{
    return request_counts_reads(counts) + request_counts_writes(counts);
}

#endif
