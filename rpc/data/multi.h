/*
 * The state of a Multi, which multi_call.c builds up and multi_reply.c reports. It lives in the
 * call's arena, on the connection's core. A part's job is lent to its region's owner while it runs.
 */
#ifndef DORSAL_RPC_MULTI_H
#define DORSAL_RPC_MULTI_H

#include "rpc/data/row_read.h"
#include "rpc/data/write_job.h"

/* Of one action. */
struct outcome {
    const struct error *error;
    const struct mutation *mutation; /* NULL unless the action was set aside for the owner. */
    uint32_t cell_count;
    union {
        Pb__QueryMetrics *metrics;
        Pb__NameBytesPair *service_result;
    };
};

/* One RegionAction. */
struct part {
    const Pb__RegionAction *request;
    const Pb__Condition *condition;
    bool is_atomic;
    bool has_appends;          /* That return their cells. */
    bool is_one_row;           /* And atomic. */
    const struct error *error; /* Of the whole part. */
    uint64_t region_hash;
    struct quota_ticket *ticket;
    struct outcome *outcomes;

    struct mutation *mutations;
    size_t mutation_count;
    size_t sent_count; /* Those that have been given to a job. */
    size_t due_count;  /* Those up to the last Increment or Append. */

    struct part *next_ready;
    struct write_job job;
    struct arena job_arena;
};

struct multi {
    const Pb__MultiRequest *request;
    struct part *parts;
    size_t part_count;
    size_t part_index;
    size_t action_index;
    bool is_plain; /* So far it has only had Puts and Deletes, in parts that are not atomic. */

    bool is_reading;
    struct row_read read;
    size_t inline_result_bytes;
    const struct error *too_large;
    const struct error *latest_error;

    struct part *first_ready; /* The parts whose jobs are to be started, in order. */
    struct part *last_ready;
    size_t ready_weight; /* One for each of them, or more if it has a filter. */
    size_t open_job_count;
};

/* An error is far larger than an action, and actions in a row mostly fail alike, so they share. */
static inline bool is_same_error(const struct error *earlier, const struct error *error)
{
    return earlier != NULL && earlier->kind == error->kind &&
           strcmp(earlier->message, error->message) == 0;
}

/* The packed MultiResponse, in the call's arena. */
struct span multi_pack_reply(struct call *call, const struct multi *multi);

#endif
