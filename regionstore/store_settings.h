/* What tunes the store. Start from store_settings_default(); each field names its key. */
#ifndef DORSAL_STORE_SETTINGS_H
#define DORSAL_STORE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

struct store_settings {
    int64_t memory_budget_bytes; /* dorsal.memory.budget: memstores and cache together. */
    double memstore_fraction;    /* dorsal.memstore.fraction: the memstores' share of it. */
    int64_t cache_threads;       /* dorsal.cache.threads: they read blocks from disk. */
    int64_t cell_bytes_max;      /* hbase.server.keyvalue.maxsize; 0 or less for no limit. */
    int64_t nonce_bytes;         /* dorsal.nonces.memory */

    int64_t flush_bytes;        /* hbase.hregion.memstore.flush.size */
    int64_t flush_interval_ms;  /* hbase.regionserver.optionalcacheflushinterval; 0 for never. */
    bool frames_zstd_in_blocks; /* hbase.io.compress.zstd.codec names one of HBase's Java codecs. */

    int64_t block_multiplier;    /* hbase.hregion.memstore.block.multiplier */
    int64_t blocking_file_count; /* hbase.hstore.blockingStoreFiles */
    int64_t busy_wait_ms;        /* hbase.busy.wait.duration */

    int64_t compaction_threads;   /* hbase.regionserver.thread.compaction.small */
    int64_t compaction_check_ms;  /* hbase.regionserver.compaction.check.period */
    int64_t compaction_files_min; /* hbase.hstore.compaction.min */
    int64_t compaction_files_max; /* hbase.hstore.compaction.max */
    int64_t compaction_bytes_min; /* hbase.hstore.compaction.min.size; 0 for flush_bytes. */
    int64_t compaction_bytes_max; /* hbase.hstore.compaction.max.size */
    double compaction_ratio;      /* hbase.hstore.compaction.ratio */
    int64_t major_period_ms;      /* hbase.hregion.majorcompaction; 0 for never. */
    double major_jitter;          /* hbase.hregion.majorcompaction.jitter */

    bool wal_always_syncs;      /* hbase.wal.hsync */
    bool replay_skips_errors;   /* hbase.hlog.split.skip.errors */
    int64_t wal_roll_bytes;     /* dorsal.wal.roll.size */
    int64_t wal_roll_period_ms; /* hbase.regionserver.logroll.period */
    int64_t wal_files_max;      /* hbase.regionserver.maxlogs: of one WAL group. */

    int64_t old_wal_ttl_ms;     /* hbase.master.logcleaner.ttl */
    int64_t archive_ttl_ms;     /* hbase.master.hfilecleaner.ttl */
    int64_t cleaner_period_ms;  /* hbase.master.cleaner.interval */
    int64_t disk_reserve_bytes; /* dorsal.disk.reserve: with less free, writes are refused. */
};

static inline struct store_settings store_settings_default(void)
{
    const int64_t second_ms = 1000;
    const int64_t minute_ms = 60 * second_ms;
    const int64_t hour_ms = 60 * minute_ms;
    return (struct store_settings){
        .memory_budget_bytes = GIB,
        .memstore_fraction = 0.5,
        .cache_threads = 4,
        .cell_bytes_max = 10 * MIB,
        .nonce_bytes = 64 * MIB,
        .flush_bytes = 128 * MIB,
        .flush_interval_ms = hour_ms,
        .block_multiplier = 4,
        .blocking_file_count = 16,
        .busy_wait_ms = 10 * second_ms,
        .compaction_threads = 1,
        .compaction_check_ms = 10 * second_ms,
        .compaction_files_min = 3,
        .compaction_files_max = 10,
        .compaction_bytes_max = INT64_MAX,
        .compaction_ratio = 1.2,
        .major_period_ms = hour_ms * 24 * 7,
        .major_jitter = 0.5,
        .wal_roll_bytes = 64 * MIB,
        .wal_roll_period_ms = hour_ms,
        .wal_files_max = 32,
        .old_wal_ttl_ms = 10 * minute_ms,
        .archive_ttl_ms = 5 * minute_ms,
        .cleaner_period_ms = minute_ms,
        .disk_reserve_bytes = 256 * MIB,
    };
}

#endif
