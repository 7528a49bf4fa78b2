/*
 * The server's settings, under HBase's keys and with its defaults. They are read
 * once, at the start, and any thread may then read them. setting_table.c has the
 * keys, ranges and defaults.
 */
#ifndef DORSAL_SETTINGS_H
#define DORSAL_SETTINGS_H

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"

/* The value of a setting whose default depends on the machine, if it was not given. */
#define SETTING_AUTOMATIC INT64_MIN

/* hbase.quota.* */
struct quota_settings {
    bool is_enabled;
    bool counts_only_results;
    bool goes_with_table; /* Or with its namespace, when that is deleted. */
    bool refills_in_steps;
    int64_t refill_step_ms;
    int64_t refresh_period_ms;
    int64_t read_unit_bytes;
    int64_t write_unit_bytes;

    /* Each second, for a user who has no quota. -1 for no limit. */
    int64_t default_requests;
    int64_t default_request_bytes;
    int64_t default_reads;
    int64_t default_read_bytes;
    int64_t default_writes;
    int64_t default_write_bytes;
    int64_t default_atomic_requests;
    int64_t default_atomic_read_bytes;
    int64_t default_atomic_write_bytes;
};

struct settings {
    const char *root_path;
    const char *hostname; /* NULL if it was not given. */
    const char *znode_parent;
    int64_t port;
    int64_t lookup_port;
    int64_t session_timeout_ms;
    const char *member_version; /* These two are for --join. */
    int64_t report_period_ms;

    int64_t request_bytes_max;
    int64_t queued_bytes_max;
    int64_t result_bytes_max;
    int64_t row_bytes_max;
    int64_t cell_bytes_max; /* 0 or less for no limit. */
    int64_t scanner_lease_ms;
    int64_t scanners_max;
    int64_t stall_timeout_ms;
    int64_t sink_retries;
    int64_t sink_timeout_ms;

    int64_t memory_budget_bytes;
    int64_t idle_spin_us; /* -1 for ever. */
    bool wal_always_syncs;
    bool replay_skips_errors;

    int64_t region_bytes_max;
    const char *split_policy;          /* The name of a Java class. */
    const char *zstd_codec;            /* Likewise; NULL if it was not given. */
    const char *bulk_load_directories; /* Absolute paths, with commas between; or NULL. */
    const char *endpoint_paths;        /* Likewise. */

    struct quota_settings quotas;

    /* Keys that were given and have no effect, for the caller to warn of. */
    const char **ignored_keys;
    size_t ignored_key_count;
    struct arena arena;
};

enum tunable_kind {
    TUNABLE_NUMBER,  /* int64_t */
    TUNABLE_SIZE,    /* int64_t, which may be given with a unit */
    TUNABLE_DECIMAL, /* double */
    TUNABLE_FLAG,    /* bool */
    TUNABLE_CHOICE,  /* int, an index into choices */
};

/* A setting of a folder that base/ cannot include. Its field holds the default beforehand. */
struct tunable {
    const char *key;
    enum tunable_kind kind;
    size_t offset;
    int64_t min;
    int64_t max;
    const char *const *choices; /* NULL after the last. */
    bool is_harmless;           /* Any other choice is then ignored, with a warning. */
};

struct settings_sources {
    const char *site_path;          /* An hbase-site.xml, or NULL. */
    const char *const *definitions; /* Each is key=value, and overrides the file. */
    size_t definition_count;
    bool is_for_member; /* Only then do the keys count that concern a cluster. */

    const struct tunable *tunables;
    size_t tunable_count;
    void *tuned; /* What their offsets are within. */

    FILE *listing; /* If not NULL, it gets a line for each key: the key, its default, its range. */
};

/* The error names the key and its value, or the file and line. Release in either case. */
bool settings_load(struct settings *settings, const struct settings_sources *sources,
                   struct error *error);
void settings_release(struct settings *settings);

/* Why the path or URI cannot be in a root directory; or NULL, and then *path points into it. */
const char *settings_root_fault(const char *uri, const char **path);

/* Why the path cannot be a parent znode, or NULL. */
const char *settings_znode_fault(const char *path);

#endif
