/*
 * A pipeline takes one table's records to their servers, within limits on the calls in flight, and
 * retries those that fail. Every Get and mutation goes through one: a batch has its own, and so has
 * a mutator. It belongs to the event loop.
 */
#ifndef DORSAL_CLIENT_PIPELINE_H
#define DORSAL_CLIENT_PIPELINE_H

#include "rpc/client/data/kept_rows.h"
#include "rpc/client/data/lanes.h"

#define CLIENT_TASKS_IN_TOTAL 100
#define CLIENT_TASKS_PER_SERVER 5
#define CLIENT_TASKS_PER_REGION 1

/* Its owner sets the fields up to keeps_failed_rows, and zeroes the rest. */
struct client_pipeline {
    /* Each record comes to one of these two. succeeded may be NULL. */
    void (*succeeded)(struct client_pipeline *pipeline, const struct client_record *record,
                      const struct client_answer *answer);
    void (*failed)(struct client_pipeline *pipeline, const struct client_record *record,
                   const struct dorsal_error *error);

    /* Ends each turn of work. It may release the pipeline if no bytes are unfinished. */
    void (*progressed)(struct client_pipeline *pipeline);

    const struct dorsal *connection;
    struct arena *results; /* For the answers' rows, or NULL. */
    uint32_t tasks_in_total;
    uint32_t tasks_per_server;
    uint32_t tasks_per_region;
    bool keeps_failed_rows;

    size_t unfinished_bytes;
    struct client_kept_rows kept;
    struct client_locator *locator;
    struct client_lanes lanes;
    size_t next_lane; /* The first to get a free task. */
    LIST_HEAD(, client_task) tasks;
    size_t task_count;
    struct client_timer timer;
};

void client_pipeline_init(struct client_pipeline *pipeline, const char *table);

/* Copies the records. It may call any of the three functions. */
void client_pipeline_add(struct client_pipeline *pipeline, struct span records);

/* Whether a record that fails with this error stays for another try. */
bool client_pipeline_keeps(const struct client_pipeline *pipeline,
                           const struct client_record *record, const struct dorsal_error *error);

/* Only when no bytes are unfinished. */
void client_pipeline_release(struct client_pipeline *pipeline);

/* Releases it at any time, but not from one of its three functions. It calls none of them. */
void client_pipeline_abandon(struct client_pipeline *pipeline);

/* Between pipeline.c and settlement.c: what became of a run, or of a lookup for a lane's queue. */
struct client_attempt {
    struct client_lane *lane;
    struct client_location *location; /* NULL for a lookup. */
    struct span records;
    const struct client_fault *fault;    /* Of them all; or if NULL, */
    const struct client_answer *answers; /* one for each. */
    uint64_t deadline_ns;                /* For the records that have none. */
    bool call_made_progress;             /* The first record of some run of the call succeeded. */
};

/* Finishes each record or queues it again, and sets when the lane may go on. */
void client_pipeline_settle(struct client_pipeline *pipeline, const struct client_attempt *attempt);

/* The same for a run that has succeeded whole, in a pipeline that has no succeeded. */
void client_pipeline_acknowledge(struct client_pipeline *pipeline, const struct client_run *run);

/* Fails the records of the run that must not overtake a kept one, and removes them from it. */
void client_pipeline_hold_back(struct client_pipeline *pipeline, struct client_run *run);

#endif
