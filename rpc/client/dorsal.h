/*
 * libdorsal: a client for Dorsal, and for HBase 2.6. docs/client.md is its manual.
 *
 * Errors     A function that can fail returns false or NULL, and fills in *error, which may be
 *            NULL. The library prints nothing and raises no signal.
 * Arguments  They are copied or encoded before the function returns. In every struct that you fill
 *            in, zero means the default, so name only the fields that you need.
 * Results    One call of dorsal_free releases a result and all that it points to.
 * Threads    Any number may share a connection, a table or a mutator. A scanner or a queue has
 *            one user at a time. A connection must outlast what came from it, and its calls.
 */
#ifndef DORSAL_H
#define DORSAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Bytes, errors and results ---- */

/* dorsal_endpoint.h has it too. Each header stands alone, and a program may include both. */
#ifndef DORSAL_BYTES_DEFINED
#define DORSAL_BYTES_DEFINED
struct dorsal_bytes {
    const void *data; /* May be NULL when size is 0. */
    size_t size;
};
#endif

/* The bytes of a string, without its NUL. They borrow from it. */
static inline struct dorsal_bytes dorsal_text(const char *text)
{
    const struct dorsal_bytes bytes = { text, strlen(text) };
    return bytes;
}

enum dorsal_error_kind {
    DORSAL_ERROR_INVALID = 1, /* An argument is wrong; nothing was sent. */
    DORSAL_ERROR_NOT_FOUND,   /* No such table, family, namespace, snapshot, peer and so on. */
    DORSAL_ERROR_EXISTS,      /* There is already such a table, namespace, snapshot or peer. */
    DORSAL_ERROR_TABLE_STATE, /* The table is disabled and must be enabled, or the reverse. */
    DORSAL_ERROR_REFUSED,     /* The server refuses for another reason; a retry would not help. */
    DORSAL_ERROR_THROTTLED,   /* A quota still refused the last attempt. */
    DORSAL_ERROR_UNAVAILABLE, /* Attempts or time ran out. A write may have been applied. */
    DORSAL_ERROR_UNCERTAIN,   /* The reply to a write that must not be repeated was lost. */
    DORSAL_ERROR_PROTOCOL,    /* A reply makes no sense. A write may have been applied. */
    DORSAL_ERROR_SYSTEM,      /* This process could not get a thread or a descriptor. */
    DORSAL_ERROR_ROWS_FAILED, /* Of a mutator: see dorsal_mutator_take_failures. */
};

struct dorsal_error {
    enum dorsal_error_kind kind;
    char message[512];   /* One printable line. */
    char exception[128]; /* The Java class that a server named, or empty. */
    char server[128];    /* HOST:PORT of the last attempt, or empty. */
};

/* Such as "0.1.0". */
const char *dorsal_version(void);

/* Releases any result of this library. NULL is allowed. */
void dorsal_free(void *result);

/* ---- Connections and tables ---- */

struct dorsal;
struct dorsal_table;

/* Zero, for retries and linger_ms, in which 0 means the default. */
#define DORSAL_NONE UINT32_MAX

struct dorsal_options {
    /* Give at most one. With neither, bootstrap is "127.0.0.1:16020": a local dorsald. */
    const char *zookeeper; /* HOST[:PORT],...[/ZNODE]; else the last port or 2181, /hbase. */
    const char *bootstrap; /* HOST:PORT,... of masters or RegionServers: the RPC registry. */

    const char *user;              /* By default, the process's. Quotas apply by this name. */
    uint32_t retries;              /* After the first attempt: 15, or DORSAL_NONE. */
    uint32_t pause_ms;             /* The unit of the backoff: 100. */
    uint32_t rpc_timeout_ms;       /* For one attempt: 60,000. */
    uint32_t operation_timeout_ms; /* For all attempts together: 1,200,000. */
    uint32_t linger_ms; /* How long the sockets outlast the last close: 10,000, or DORSAL_NONE. */
};

/*
 * Does no I/O. Connections with the same addresses and user share one thread, the sockets and the
 * region cache. options may be NULL.
 */
struct dorsal *dorsal_connect(const struct dorsal_options *options, struct dorsal_error *error);

/* NULL is allowed, as in every other close. */
void dorsal_close(struct dorsal *connection);

/* TABLE or NAMESPACE:TABLE. Does no I/O, and fails only if no table could have that name. */
struct dorsal_table *dorsal_table_open(struct dorsal *connection, const char *name,
                                       struct dorsal_error *error);
void dorsal_table_close(struct dorsal_table *table);

/* ---- Cells and rows ---- */

enum dorsal_cell_type {
    DORSAL_CELL_VALUE,                 /* In a Delete, the same as DORSAL_CELL_DELETE_COLUMN. */
    DORSAL_CELL_DELETE_COLUMN,         /* Every version up to the timestamp. */
    DORSAL_CELL_DELETE_VERSION,        /* That version, or without a timestamp the newest. */
    DORSAL_CELL_DELETE_FAMILY,         /* Every cell of the family up to the timestamp. */
    DORSAL_CELL_DELETE_FAMILY_VERSION, /* Every cell of the family with that timestamp. */
};

/* A cell that was read can be written as it is, and keeps its timestamp. */
struct dorsal_cell {
    struct dorsal_bytes family;
    struct dorsal_bytes qualifier;
    struct dorsal_bytes value;
    int64_t amount;     /* What an Increment adds. It has no value. */
    int64_t timestamp;  /* Milliseconds since 1970. */
    bool has_timestamp; /* Otherwise the mutation's applies, or the server's time. */
    enum dorsal_cell_type type;
};

/* Cells are in order of family and qualifier, newest first. A missing row has none. */
struct dorsal_row {
    struct dorsal_bytes key;
    const struct dorsal_cell *cells;
    size_t cell_count;
};

/* The newest cell of that column, or NULL. */
const struct dorsal_cell *dorsal_row_find(const struct dorsal_row *row, struct dorsal_bytes family,
                                          struct dorsal_bytes qualifier);

/* Reads a counter. False unless the value is eight bytes long. */
bool dorsal_cell_counter(const struct dorsal_cell *cell, int64_t *counter);

struct dorsal_attribute {
    const char *name;
    struct dorsal_bytes value;
};

/* ---- Reads ---- */

struct dorsal_column {
    struct dorsal_bytes family;
    struct dorsal_bytes qualifier;
    bool is_whole_family; /* Then the qualifier is not used. */
};

#define DORSAL_ALL_VERSIONS INT32_MAX

/* Which cells of a row to return. */
struct dorsal_query {
    const struct dorsal_column *columns; /* With none, all. */
    size_t column_count;
    uint32_t versions;     /* Of each column: 1. */
    int64_t min_timestamp; /* Included. */
    int64_t max_timestamp; /* Excluded; 0 for no end. */
    const char *filter;    /* In HBase's filter language: "PrefixFilter('a') AND PageFilter(9)". */
    bool skips_block_cache;
    const struct dorsal_attribute *attributes;
    size_t attribute_count;
};

/* query may be NULL. */
struct dorsal_row *dorsal_get(struct dorsal_table *table, struct dorsal_bytes row,
                              const struct dorsal_query *query, struct dorsal_error *error);

struct dorsal_scan {
    struct dorsal_bytes start_row; /* Empty for the first row; if reversed, for the last. */
    struct dorsal_bytes stop_row;  /* Empty to go on to the end. */
    bool excludes_start_row;
    bool includes_stop_row;
    struct dorsal_bytes prefix; /* Only the rows that start with it, within those bounds. */
    bool is_reversed;           /* Then start_row is the higher key. */
    bool is_raw;                /* Delete markers too, and the cells that they hide. */
    uint64_t limit;             /* Of rows; 0 for all. */
    uint32_t rows_per_call;     /* By default, as many as fit in bytes_per_call. */
    uint32_t bytes_per_call;    /* 2 MiB. */
    struct dorsal_query query;
};

struct dorsal_scanner;

/* Fails only over its arguments. scan may be NULL, for the whole table. */
struct dorsal_scanner *dorsal_scanner_open(struct dorsal_table *table,
                                           const struct dorsal_scan *scan,
                                           struct dorsal_error *error);

/* Sets *row to the next whole row, or to NULL at the end. The scanner owns it, until next used. */
bool dorsal_scanner_next(struct dorsal_scanner *scanner, const struct dorsal_row **row,
                         struct dorsal_error *error);

void dorsal_scanner_close(struct dorsal_scanner *scanner);

/* ---- Writes ---- */

enum dorsal_mutation_kind {
    DORSAL_PUT,
    DORSAL_DELETE, /* With no cells, of the whole row. */
    DORSAL_INCREMENT,
    DORSAL_APPEND,
};

enum dorsal_durability {
    DORSAL_DURABILITY_OF_TABLE,
    DORSAL_SKIP_WAL,
    DORSAL_ASYNC_WAL,
    DORSAL_SYNC_WAL,
    DORSAL_FSYNC_WAL,
};

struct dorsal_mutation {
    enum dorsal_mutation_kind kind;
    struct dorsal_bytes row;
    const struct dorsal_cell *cells;
    size_t cell_count;
    int64_t timestamp; /* For cells without their own, and for the Delete of a whole row. */
    bool has_timestamp;
    enum dorsal_durability durability;
    int64_t ttl_ms; /* How long the cells live; 0 for as long as their family says. */
    const struct dorsal_attribute *attributes;
    size_t attribute_count;
};

/* Unless result is NULL, *result gets the new cells of an Increment or an Append. */
bool dorsal_mutate(struct dorsal_table *table, const struct dorsal_mutation *mutation,
                   struct dorsal_row **result, struct dorsal_error *error);

/* Short forms of dorsal_mutate. sum may be NULL. */
bool dorsal_put(struct dorsal_table *table, struct dorsal_bytes row, struct dorsal_bytes family,
                struct dorsal_bytes qualifier, struct dorsal_bytes value,
                struct dorsal_error *error);
bool dorsal_delete_row(struct dorsal_table *table, struct dorsal_bytes row,
                       struct dorsal_error *error);
bool dorsal_increment(struct dorsal_table *table, struct dorsal_bytes row,
                      struct dorsal_bytes family, struct dorsal_bytes qualifier, int64_t amount,
                      int64_t *sum, struct dorsal_error *error);

/* Of the stored value with the condition's, bytewise: DORSAL_IF_LESS is "stored < value". */
enum dorsal_comparison {
    DORSAL_IF_EQUAL, /* An empty value equals a missing cell. */
    DORSAL_IF_NOT_EQUAL,
    DORSAL_IF_LESS,
    DORSAL_IF_LESS_OR_EQUAL,
    DORSAL_IF_GREATER,
    DORSAL_IF_GREATER_OR_EQUAL,
};

struct dorsal_condition {
    struct dorsal_bytes family;
    struct dorsal_bytes qualifier;
    enum dorsal_comparison comparison;
    struct dorsal_bytes value;
    const char *filter; /* Instead of the above: holds if any cell of the row passes. */
};

/*
 * Applies all the mutations, which are of one row, or none, and says which in *is_applied.
 * With a NULL condition they are always applied.
 */
bool dorsal_check_and_mutate(struct dorsal_table *table, const struct dorsal_condition *condition,
                             const struct dorsal_mutation *mutations, size_t mutation_count,
                             bool *is_applied, struct dorsal_error *error);

/* ---- Batches ---- */

/* With no mutations, a Get of row. Otherwise as dorsal_check_and_mutate. */
struct dorsal_action {
    struct dorsal_bytes row;
    const struct dorsal_query *query;

    const struct dorsal_mutation *mutations;
    size_t mutation_count;
    const struct dorsal_condition *condition;
};

struct dorsal_outcome {
    const struct dorsal_error *error; /* NULL if the action succeeded. */
    bool is_applied;                  /* A write succeeded, and its condition held. */
    struct dorsal_row row;            /* What a Get, an Increment or an Append returned. */
};

/*
 * Each action succeeds or fails alone, and those of one row take effect in order. True if all
 * succeeded; otherwise *error is the first failure. Unless outcomes is NULL, *outcomes gets one for
 * each action, even on failure; but if an action is invalid, none is sent and it gets NULL.
 */
bool dorsal_batch(struct dorsal_table *table, const struct dorsal_action *actions, size_t count,
                  struct dorsal_outcome **outcomes, struct dorsal_error *error);

/* ---- Asynchronous calls ---- */

/* Holds finished calls until your event loop runs their callbacks, on its own thread. */
struct dorsal_queue;

struct dorsal_queue *dorsal_queue_open(struct dorsal_error *error);

/* Readable while dorsal_queue_dispatch has work. Poll it, but neither read nor close it. */
int dorsal_queue_descriptor(const struct dorsal_queue *queue);

/* Runs the callbacks that are due, without blocking. Returns how many calls are still open. */
size_t dorsal_queue_dispatch(struct dorsal_queue *queue);

/* Waits for the open calls, and runs their callbacks. Not from a callback. */
void dorsal_queue_close(struct dorsal_queue *queue);

/* The outcomes last until it returns. It may start more calls. */
typedef void dorsal_batch_callback(void *context, const struct dorsal_outcome *outcomes,
                                   size_t count);

/* Starts dorsal_batch, of one action or more. If this succeeds, done is called once. */
bool dorsal_batch_async(struct dorsal_queue *queue, struct dorsal_table *table,
                        const struct dorsal_action *actions, size_t count,
                        dorsal_batch_callback *done, void *context, struct dorsal_error *error);

/*
 * Gets each row, which lasts until it returns, and returns false to stop early. The last call,
 * after a stop too, has a NULL row, and an error if the scan failed.
 */
typedef bool dorsal_scan_callback(void *context, const struct dorsal_row *row,
                                  const struct dorsal_error *error);

bool dorsal_scan_async(struct dorsal_queue *queue, struct dorsal_table *table,
                       const struct dorsal_scan *scan, dorsal_scan_callback *each, void *context,
                       struct dorsal_error *error);

/* ---- The buffered mutator ---- */

struct dorsal_mutator;

struct dorsal_mutator_options {
    size_t buffer_bytes;       /* This much starts a flush in the background: 2 MiB. */
    size_t backlog_bytes;      /* Adding waits while this much is unfinished: four buffers. */
    uint32_t flush_period_ms;  /* No mutation waits longer for its buffer to fill; 0 for never. */
    uint32_t tasks_in_total;   /* Calls in flight: 100. */
    uint32_t tasks_per_server; /* 5. */
    uint32_t tasks_per_region; /* 1. With more, a row's mutations may be reordered. */

    /* Failed mutations, and later ones of their rows, stay for the next flush to try again. */
    bool keeps_failed_rows;
};

struct dorsal_failure {
    struct dorsal_bytes row;
    uint64_t sequence; /* How many mutations the mutator had taken before this one. */
    const struct dorsal_error *error;
};

struct dorsal_failures {
    const struct dorsal_failure *items; /* By sequence. */
    size_t count;
};

/* options may be NULL. */
struct dorsal_mutator *dorsal_mutator_open(struct dorsal_table *table,
                                           const struct dorsal_mutator_options *options,
                                           struct dorsal_error *error);

/*
 * False means that this mutation was not taken. With DORSAL_ERROR_ROWS_FAILED the fault is in
 * earlier ones: take the failures (and flush or discard those that are kept), then add it again.
 */
bool dorsal_mutator_add(struct dorsal_mutator *mutator, const struct dorsal_mutation *mutation,
                        struct dorsal_error *error);

/* Waits for all that was added before. DORSAL_ERROR_ROWS_FAILED if there are failures to take. */
bool dorsal_mutator_flush(struct dorsal_mutator *mutator, struct dorsal_error *error);

/* The mutations that have failed for good since the last call, or NULL if none has. */
struct dorsal_failures *dorsal_mutator_take_failures(struct dorsal_mutator *mutator);

/* Drops the mutations that keeps_failed_rows has kept. */
void dorsal_mutator_discard_failed(struct dorsal_mutator *mutator);

/* Flushes, and frees the mutator either way. Unless failures is NULL, it takes them too. */
bool dorsal_mutator_close(struct dorsal_mutator *mutator, struct dorsal_failures **failures,
                          struct dorsal_error *error);

/* ---- Administration: each call returns when the change is complete, unless it says otherwise */

struct dorsal_names {
    const char *const *items;
    size_t count;
};

/* As the HBase shell shows them: { "VERSIONS", "3" }, { "COMPRESSION", "LZ4" }. */
struct dorsal_setting {
    const char *name;
    const char *value; /* When altering, NULL removes the setting. */
};

struct dorsal_family {
    const char *name;
    const struct dorsal_setting *settings;
    size_t setting_count;
};

struct dorsal_schema {
    const char *name;
    const struct dorsal_family *families;
    size_t family_count;
    const struct dorsal_setting *settings;
    size_t setting_count;
};

/* The split keys may come in any order. */
bool dorsal_create_table(struct dorsal *connection, const struct dorsal_schema *schema,
                         const struct dorsal_bytes *split_keys, size_t split_key_count,
                         struct dorsal_error *error);

/* Sets the settings that changes names, adds its families that are new, and leaves the rest. */
bool dorsal_alter_table(struct dorsal *connection, const struct dorsal_schema *changes,
                        struct dorsal_error *error);

bool dorsal_delete_family(struct dorsal *connection, const char *table, const char *family,
                          struct dorsal_error *error);

/* DORSAL_ERROR_NOT_FOUND if there is no such table. */
struct dorsal_schema *dorsal_describe_table(struct dorsal *connection, const char *table,
                                            struct dorsal_error *error);

/* Of one namespace; or with NULL, all but the system's. */
struct dorsal_names *dorsal_list_tables(struct dorsal *connection, const char *namespace_name,
                                        struct dorsal_error *error);

bool dorsal_is_table_enabled(struct dorsal *connection, const char *table, bool *is_enabled,
                             struct dorsal_error *error);
bool dorsal_enable_table(struct dorsal *connection, const char *table, struct dorsal_error *error);
bool dorsal_disable_table(struct dorsal *connection, const char *table, struct dorsal_error *error);

/* Both need a disabled table. Truncating leaves it enabled. */
bool dorsal_delete_table(struct dorsal *connection, const char *table, struct dorsal_error *error);
bool dorsal_truncate_table(struct dorsal *connection, const char *table, bool keeps_splits,
                           struct dorsal_error *error);

struct dorsal_region {
    struct dorsal_bytes name;
    struct dorsal_bytes start_key;
    struct dorsal_bytes end_key;
    const char *server; /* HOST:PORT, or empty. */
};

struct dorsal_regions {
    const struct dorsal_region *items; /* In key order. */
    size_t count;
};

/* With a NULL table, those of all tables, the system's too, one table after another. */
struct dorsal_regions *dorsal_list_regions(struct dorsal *connection, const char *table,
                                           struct dorsal_error *error);

struct dorsal_server {
    const char *name;    /* HOST,PORT,START_TIME */
    const char *address; /* HOST:PORT */
    int64_t started_ms;  /* Since 1970. */
    /* As it last told the master, a few seconds ago at most. */
    size_t region_count;
    uint64_t requests_per_second;
};

struct dorsal_servers {
    const struct dorsal_server *items; /* By name. */
    size_t count;
};

/* The live RegionServers. */
struct dorsal_servers *dorsal_list_servers(struct dorsal *connection, struct dorsal_error *error);

/*
 * region is a name or an encoded name. server is an address or a name, or NULL for any other. It is
 * DORSAL_ERROR_REFUSED if the master leaves the region elsewhere.
 */
bool dorsal_move_region(struct dorsal *connection, struct dorsal_bytes region, const char *server,
                        struct dorsal_error *error);

bool dorsal_flush_table(struct dorsal *connection, const char *table, struct dorsal_error *error);

/* Returns once every region has been asked. The compactions run in the background. */
bool dorsal_compact_table(struct dorsal *connection, const char *table, bool is_major,
                          struct dorsal_error *error);

/* Splits the region that holds key there. With an empty key, each region that can, in half. */
bool dorsal_split_table(struct dorsal *connection, const char *table, struct dorsal_bytes key,
                        struct dorsal_error *error);

bool dorsal_create_namespace(struct dorsal *connection, const char *name,
                             struct dorsal_error *error);
bool dorsal_delete_namespace(struct dorsal *connection, const char *name,
                             struct dorsal_error *error);
struct dorsal_names *dorsal_list_namespaces(struct dorsal *connection, struct dorsal_error *error);

struct dorsal_snapshot {
    const char *name;
    const char *table;
    int64_t created_ms; /* Since 1970. */
};

struct dorsal_snapshots {
    const struct dorsal_snapshot *items;
    size_t count;
};

bool dorsal_create_snapshot(struct dorsal *connection, const char *snapshot, const char *table,
                            struct dorsal_error *error);
bool dorsal_delete_snapshot(struct dorsal *connection, const char *snapshot,
                            struct dorsal_error *error);
struct dorsal_snapshots *dorsal_list_snapshots(struct dorsal *connection,
                                               struct dorsal_error *error);

/* Takes the snapshot's table, which is disabled or gone, back to the snapshot. */
bool dorsal_restore_snapshot(struct dorsal *connection, const char *snapshot,
                             struct dorsal_error *error);

/* Makes a new table from the snapshot. */
bool dorsal_clone_snapshot(struct dorsal *connection, const char *snapshot, const char *table,
                           struct dorsal_error *error);

/* A user, a table, a namespace, a user within either of those, or every RegionServer. */
struct dorsal_quota_subject {
    const char *user;
    const char *table;
    const char *namespace_name;
    bool is_region_server;
};

enum dorsal_throttle_type {
    DORSAL_THROTTLE_ALL, /* Only to remove throttles. */
    DORSAL_THROTTLE_REQUEST_NUMBER,
    DORSAL_THROTTLE_REQUEST_SIZE,
    DORSAL_THROTTLE_WRITE_NUMBER,
    DORSAL_THROTTLE_WRITE_SIZE,
    DORSAL_THROTTLE_READ_NUMBER,
    DORSAL_THROTTLE_READ_SIZE,
    DORSAL_THROTTLE_REQUEST_CAPACITY_UNIT,
    DORSAL_THROTTLE_WRITE_CAPACITY_UNIT,
    DORSAL_THROTTLE_READ_CAPACITY_UNIT,
};

enum dorsal_period {
    DORSAL_PER_SECOND,
    DORSAL_PER_MINUTE,
    DORSAL_PER_HOUR,
    DORSAL_PER_DAY,
    DORSAL_PER_MILLISECOND,
};

struct dorsal_throttle {
    struct dorsal_quota_subject subject;
    enum dorsal_throttle_type type;
    uint64_t limit; /* Requests, bytes or capacity units in each period. */
    enum dorsal_period period;
    bool is_for_cluster; /* The servers share the limit; otherwise each has all of it. */
};

struct dorsal_throttles {
    const struct dorsal_throttle *items;
    size_t count;
};

bool dorsal_set_throttle(struct dorsal *connection, const struct dorsal_throttle *throttle,
                         struct dorsal_error *error);
bool dorsal_remove_throttle(struct dorsal *connection, const struct dorsal_quota_subject *subject,
                            enum dorsal_throttle_type type, struct dorsal_error *error);
struct dorsal_throttles *dorsal_list_throttles(struct dorsal *connection,
                                               struct dorsal_error *error);

struct dorsal_peer_table {
    const char *name;
    const char *const *families; /* With none, all. */
    size_t family_count;
};

/* A cluster that gets the edits of families whose REPLICATION_SCOPE is 1. */
struct dorsal_peer {
    const char *id;          /* Without a hyphen. */
    const char *cluster_key; /* Its ZooKeeper, as in struct dorsal_options. */
    bool is_disabled;        /* Its edits are kept for it, and not sent. */

    /* The lists say what is sent, and nothing else is. Otherwise they say what is not. */
    bool is_selective;
    const char *const *namespaces;
    size_t namespace_count;
    const struct dorsal_peer_table *tables;
    size_t table_count;

    uint64_t bandwidth; /* Bytes a second from each server; 0 for the servers' own setting. */
};

struct dorsal_peers {
    const struct dorsal_peer *items; /* By id. */
    size_t count;
};

bool dorsal_add_peer(struct dorsal *connection, const struct dorsal_peer *peer,
                     struct dorsal_error *error);

/* Replaces is_selective, the lists and the bandwidth of the peer with that id, and nothing else. */
bool dorsal_update_peer(struct dorsal *connection, const struct dorsal_peer *peer,
                        struct dorsal_error *error);

/* Both succeed if the peer is in that state already. */
bool dorsal_enable_peer(struct dorsal *connection, const char *id, struct dorsal_error *error);
bool dorsal_disable_peer(struct dorsal *connection, const char *id, struct dorsal_error *error);

/* What was kept for it is never sent. */
bool dorsal_remove_peer(struct dorsal *connection, const char *id, struct dorsal_error *error);

struct dorsal_peer *dorsal_describe_peer(struct dorsal *connection, const char *id,
                                         struct dorsal_error *error);
struct dorsal_peers *dorsal_list_peers(struct dorsal *connection, struct dorsal_error *error);

#ifdef __cplusplus
}
#endif

#endif
