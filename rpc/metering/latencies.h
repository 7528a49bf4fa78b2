/*
 * One core's latencies, by method. A turn's replies leave together, so one reading
 * of the clock, at the turn's end, serves them all. For that core's thread.
 */
#ifndef DORSAL_RPC_LATENCIES_H
#define DORSAL_RPC_LATENCIES_H

#include "dataplane/loop.h"
#include "rpc/metering/durations.h"

#define UNSENT_RUNS_MAX 64

struct latency_series {
    const char *method;
    struct durations all;
    struct durations at_period_start;
    struct durations in_last_period;
    struct latency_series *next;
};

/* Replies of one method, to calls that arrived in one turn. */
struct reply_run {
    const char *method;
    uint64_t received_ns;
    uint64_t count;
};

struct latencies {
    struct loop *loop;
    struct task turn_end;
    bool awaits_turn_end;
    unsigned run_count;
    struct reply_run runs[UNSENT_RUNS_MAX];
    struct latency_series *methods;
    struct latency_series waits; /* In a queue. */
};

/* Methods are told apart by their names' addresses, and the names last for ever. */
void latencies_note_reply(struct latencies *latencies, const char *method, uint64_t received_ns);

void latencies_end_period(struct latencies *latencies);
void latencies_destroy(struct latencies *latencies);

#endif
