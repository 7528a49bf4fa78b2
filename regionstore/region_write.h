/*
 * A write is a batch of mutations for one region. It is applied in slices, each of
 * which is one WAL entry and becomes visible as a whole. An atomic write is one
 * slice. In any other, each Increment or Append is a slice of its own, which sees
 * all that came before, and a long run of Puts and Deletes is cut so that other
 * calls run in between, and wherever the cluster ids change. An atomic write is
 * logged with those of its first mutation, as in HBase.
 *
 * A write that has read is not finished until what it read has committed.
 */
#ifndef DORSAL_REGION_WRITE_H
#define DORSAL_REGION_WRITE_H

#include "regionstore/mutation.h"
#include "regionstore/nonce_table.h"

/* A wait for the WAL, after which the read point moves to that id. */
struct write_commit {
    struct task task;
    struct region_write *write;
    uint64_t sequence_id;
};

struct region_write {
    struct mutation *mutations;
    size_t mutation_count;
    /* Errors, added cells and results are allocated here. */
    struct arena *arena;
    /* On the owner, when the outcomes may be told; possibly before region_write returns. */
    void (*finished)(struct region_write *write);
    /* On the owner, between slices: has the task run after other work. NULL just posts it. */
    void (*give_way)(struct region_write *write, struct task *task);
    /* Once results take more than this, the remaining mutations are refused. 0 for no limit. */
    size_t result_bytes_max;
    const atomic_bool *is_client_behind; /* Likewise while this is set. NULL for never. */
    /* The blocks that its reads scan are added to this, unless it is NULL. */
    uint64_t *block_bytes;

    /* All mutations or none. Only such a write has conditions, or a nonce of its own. */
    bool is_atomic;
    struct condition *conditions;
    size_t condition_count;
    bool raises_puts; /* To the timestamp of the cell that the condition checked, if later. */
    struct nonce nonce;

    /* The outcome of the whole; NULL and false beforehand. */
    const struct error *refusal; /* Also in each mutation that it stopped. */
    bool is_condition_false;

    /* The region's; zeroed beforehand. */
    bool retains_region;
    bool holds_rows;
    bool awaits_commits;
    uint32_t open_commit_count;
    struct region *region;
    uint64_t call_id;
    size_t applied_count;
    size_t slice_end; /* Of the slice under way, which starts at applied_count. */
    size_t result_bytes;
    struct prior_reads *reads; /* Of that slice, or NULL. */
    uint64_t held_since_ns;
    int64_t effort_since_commit;
    struct write_commit commit;
    struct task task;
};

/*
 * Owner only. The write, and all that it points to, stay in use until it is finished.
 * now_ms is the wall clock.
 */
void region_write(struct region *region, struct region_write *write, int64_t now_ms);

/* For the gate: goes on with a write that it held. */
void region_write_proceed(struct region_write *write);

/* Finishes a write by giving the error to every mutation that has not been applied. */
void region_write_refuse(struct region_write *write, const struct error *error);

/* From a worker: one atomic write, made on the owner and awaited. False if it was refused. */
bool region_write_and_wait(struct region *region, struct mutation *mutations, size_t count,
                           struct error *error);

#endif
