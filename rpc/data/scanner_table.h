/*
 * The open scanners of one core, their home. For that core's thread only.
 *
 * An id is the home's index, under a bit that marks a system table's scanner, under
 * a serial number. Serial numbers start at random, so an id from before a restart
 * names no scanner after it.
 *
 * Clients call scanners that have just closed, and expect an empty success. A
 * lease period of those would have no bound, so only the latest are remembered.
 */
#ifndef DORSAL_RPC_SCANNER_TABLE_H
#define DORSAL_RPC_SCANNER_TABLE_H

#include <sys/queue.h>

#include "base/counter.h"
#include "regionstore/region_scanner.h"

#define SCANNER_HOME_BITS 12 /* With the mark. */
#define SCANNER_SYSTEM_MARK (1U << (SCANNER_HOME_BITS - 1))

/* Against the limit, a scanner counts once more for each time that it holds this much. */
#define SCANNER_WEIGHT_BYTES (16 * KIB)

struct scanner {
    uint64_t id;
    uint64_t next_call_seq;
    uint64_t lease_end_ns;
    size_t weight;
    bool is_busy;        /* A call is fetching from it, and its lease cannot run out. */
    bool is_close_asked; /* While it was busy. */
    LIST_ENTRY(scanner) bucket_link;
    LIST_ENTRY(scanner) open_link;

    struct arena arena;    /* Holds this struct, and the query. */
    struct region *region; /* Retained. */
    uint32_t batch_cells;  /* 0 for no limit. */
    size_t result_bytes_max;
    bool gives_cursors;
    bool is_inside_row; /* Some of the current row has been returned. */
    struct {
        uint64_t last_bytes;
        uint64_t most_bytes;
        int64_t growth_bytes; /* From the call before the last. */
    } charges;                /* What its calls have read, while a quota counted it. */
    struct query query;
    struct region_scanner cells; /* Suspended between calls. */
};

struct scanner_table {
    uint64_t first_id;
    uint64_t next_id;
    uint64_t lease_ns;
    struct counter *open_count;
    size_t weights[2]; /* By is_meta: meta's count apart, so no flood of scans stops lookups. */
    LIST_HEAD(, scanner) open;
    struct scanner_slot *slots;
};

enum scanner_fate {
    SCANNER_UNKNOWN,   /* Never issued, expired, or closed over a lease period ago. */
    SCANNER_CLOSED,    /* Lately. */
    SCANNER_FORGOTTEN, /* Issued and no longer open; no more is known. */
};

static inline unsigned scanner_home(uint64_t id)
{
    return (unsigned)(id % SCANNER_SYSTEM_MARK);
}

static inline bool scanner_is_of_system_table(uint64_t id)
{
    return (id & SCANNER_SYSTEM_MARK) != 0;
}

void scanner_table_init(struct scanner_table *table, unsigned home, uint64_t lease_ns,
                        struct counter *open_count);

/* No scanner is open. */
void scanner_table_destroy(struct scanner_table *table);

/* Takes over the arena, where the query lives. The caller sets the scanner's limits. */
struct scanner *scanner_table_open(struct scanner_table *table, struct region *region,
                                   struct arena arena, const struct query *query,
                                   uint64_t read_point, int64_t wall_ms);

/* Between calls: suspends the scanner, and weighs what it holds. */
void scanner_table_rest(struct scanner_table *table, struct scanner *scanner);

/* NULL unless it is open. */
struct scanner *scanner_table_find(const struct scanner_table *table, uint64_t id);

/* What became of one that is not open. For SCANNER_CLOSED, sets *next_call_seq. */
enum scanner_fate scanner_table_fate(const struct scanner_table *table, uint64_t id,
                                     uint64_t now_ns, uint64_t *next_call_seq);

static inline void scanner_table_renew(const struct scanner_table *table, struct scanner *scanner,
                                       uint64_t now_ns)
{
    scanner->lease_end_ns = now_ns + table->lease_ns;
}

/* Both free the scanner. After a discard, a client that asks for more is told to start again. */
void scanner_table_close(struct scanner_table *table, struct scanner *scanner, uint64_t now_ns);
void scanner_table_discard(struct scanner_table *table, struct scanner *scanner);

/* Discards the idle scanners whose lease has run out, or whose region has closed. */
void scanner_table_expire(struct scanner_table *table, uint64_t now_ns);

#endif
