#include "control/tuning.h"

#include "control/machine.h"

#define FIELD(name) .offset = offsetof(struct tuning, store.name)
#define SCHEDULING(name) .offset = offsetof(struct tuning, scheduling.name)
#define METERING(name) .offset = offsetof(struct tuning, metering.name)
#define REPLICATION(name) .offset = offsetof(struct tuning, replication.name)
#define HANDLERS_MAX 100000
/* HBase sets these no bounds, and sites use a value beyond the useful ones to mean "never". */
#define ANY_INT INT32_MIN, INT32_MAX
/* Far beyond any use, and small enough to be counted in nanoseconds. */
#define PERIOD_MS_MAX (INT64_C(1) << 42)

static const char *const queue_orders[] = {
    [ORDER_FIFO] = "fifo", [ORDER_DEADLINE] = "deadline", [ORDER_CODEL] = "codel", NULL
};
static const char *const accountings[] = {
    [ACCOUNTING_2_6] = "2.6", [ACCOUNTING_1_X] = "1.x", NULL
};

static const struct tunable tunables[] = {
    { "dorsal.memstore.fraction", TUNABLE_DECIMAL, FIELD(memstore_fraction), 0, 1 },
    { "dorsal.cache.threads", TUNABLE_NUMBER, FIELD(cache_threads), 1, 256 },
    { "dorsal.nonces.memory", TUNABLE_SIZE, FIELD(nonce_bytes), KIB, 64 * GIB },
    { "hbase.hregion.memstore.flush.size", TUNABLE_SIZE, FIELD(flush_bytes), KIB, 1024 * GIB },
    { "hbase.regionserver.optionalcacheflushinterval", TUNABLE_NUMBER, FIELD(flush_interval_ms), 0,
      PERIOD_MS_MAX },
    { "hbase.hregion.memstore.block.multiplier", TUNABLE_NUMBER, FIELD(block_multiplier), 1, 1024 },
    { "hbase.hstore.blockingStoreFiles", TUNABLE_NUMBER, FIELD(blocking_file_count), 1, INT32_MAX },
    { "hbase.busy.wait.duration", TUNABLE_NUMBER, FIELD(busy_wait_ms), 0, PERIOD_MS_MAX },
    { "hbase.regionserver.thread.compaction.small", TUNABLE_NUMBER, FIELD(compaction_threads), 1,
      64 },
    { "hbase.regionserver.compaction.check.period", TUNABLE_NUMBER, FIELD(compaction_check_ms), 1,
      INT32_MAX },
    { "hbase.hstore.compaction.min", TUNABLE_NUMBER, FIELD(compaction_files_min), 2, INT32_MAX },
    { "hbase.hstore.compactionThreshold", TUNABLE_NUMBER, FIELD(compaction_files_min), 2,
      INT32_MAX },
    { "hbase.hstore.compaction.max", TUNABLE_NUMBER, FIELD(compaction_files_max), 2, INT32_MAX },
    { "hbase.hstore.compaction.min.size", TUNABLE_SIZE, FIELD(compaction_bytes_min), 0, INT64_MAX },
    { "hbase.hstore.compaction.max.size", TUNABLE_SIZE, FIELD(compaction_bytes_max), 1, INT64_MAX },
    { "hbase.hstore.compaction.ratio", TUNABLE_DECIMAL, FIELD(compaction_ratio), 0, 1000 },
    { "hbase.hregion.majorcompaction", TUNABLE_NUMBER, FIELD(major_period_ms), 0, PERIOD_MS_MAX },
    { "hbase.hregion.majorcompaction.jitter", TUNABLE_DECIMAL, FIELD(major_jitter), 0, 1 },
    { "dorsal.wal.roll.size", TUNABLE_SIZE, FIELD(wal_roll_bytes), KIB, INT64_MAX },
    { "hbase.regionserver.logroll.period", TUNABLE_NUMBER, FIELD(wal_roll_period_ms), 1,
      PERIOD_MS_MAX },
    { "hbase.regionserver.maxlogs", TUNABLE_NUMBER, FIELD(wal_files_max), 1, INT32_MAX },
    { "hbase.master.logcleaner.ttl", TUNABLE_NUMBER, FIELD(old_wal_ttl_ms), 0, PERIOD_MS_MAX },
    { "hbase.master.hfilecleaner.ttl", TUNABLE_NUMBER, FIELD(archive_ttl_ms), 0, PERIOD_MS_MAX },
    { "hbase.master.cleaner.interval", TUNABLE_NUMBER, FIELD(cleaner_period_ms), 1, INT32_MAX },
    { "dorsal.disk.reserve", TUNABLE_SIZE, FIELD(disk_reserve_bytes), 0, INT64_MAX },

    { "hbase.regionserver.handler.count", TUNABLE_NUMBER, SCHEDULING(general_handlers), 1,
      HANDLERS_MAX },
    { "hbase.regionserver.metahandler.count", TUNABLE_NUMBER, SCHEDULING(priority_handlers), 0,
      HANDLERS_MAX },
    { "hbase.regionserver.replication.handler.count", TUNABLE_NUMBER,
      SCHEDULING(replication_handlers), 0, HANDLERS_MAX },
    { "hbase.ipc.server.max.callqueue.length", TUNABLE_NUMBER, SCHEDULING(general_length_max), 1,
      INT32_MAX },
    { "hbase.ipc.server.priority.max.callqueue.length", TUNABLE_NUMBER,
      SCHEDULING(priority_length_max), 0, INT32_MAX },
    { "hbase.ipc.server.replication.max.callqueue.length", TUNABLE_NUMBER,
      SCHEDULING(replication_length_max), 0, INT32_MAX },
    { "hbase.ipc.server.callqueue.read.ratio", TUNABLE_DECIMAL, SCHEDULING(read_ratio), ANY_INT },
    { "hbase.ipc.server.callqueue.scan.ratio", TUNABLE_DECIMAL, SCHEDULING(scan_ratio), ANY_INT },
    { "hbase.ipc.server.callqueue.type", TUNABLE_CHOICE, SCHEDULING(order), .choices = queue_orders,
      .is_harmless = true },
    { "hbase.ipc.server.queue.max.call.delay", TUNABLE_NUMBER, SCHEDULING(scan_delay_ms_max), 0,
      INT32_MAX },
    { "hbase.ipc.server.scan.vtime.weight", TUNABLE_DECIMAL, SCHEDULING(scan_delay_weight), 0,
      INT32_MAX },
    { "hbase.ipc.server.callqueue.codel.target.delay", TUNABLE_NUMBER, SCHEDULING(codel_target_ms),
      0, INT32_MAX },
    { "hbase.ipc.server.callqueue.codel.interval", TUNABLE_NUMBER, SCHEDULING(codel_interval_ms), 0,
      INT32_MAX },
    { "hbase.ipc.server.callqueue.codel.lifo.threshold", TUNABLE_DECIMAL,
      SCHEDULING(codel_lifo_threshold), ANY_INT },
    { "dorsal.scheduler.fair", TUNABLE_FLAG, SCHEDULING(is_fair) },

    { "dorsal.accounting", TUNABLE_CHOICE, METERING(accounting), .choices = accountings },
    { "dorsal.stats.detailed", TUNABLE_FLAG, METERING(is_detailed) },
    { "hbase.ipc.warn.response.time", TUNABLE_NUMBER, METERING(slow_call_ms), ANY_INT },
    { "hbase.ipc.warn.response.size", TUNABLE_SIZE, METERING(large_reply_bytes), INT32_MIN,
      INT64_MAX },

    { "replication.source.size.capacity", TUNABLE_SIZE, REPLICATION(batch_bytes_max), 1,
      INT64_MAX },
    { "replication.source.nb.capacity", TUNABLE_NUMBER, REPLICATION(batch_entries_max), 1,
      INT32_MAX },
    { "hbase.replication.source.maxthreads", TUNABLE_NUMBER, REPLICATION(parallel_calls_max), 1,
      INT32_MAX },
    { "replication.source.shipedits.timeout", TUNABLE_NUMBER, REPLICATION(call_timeout_ms), 1,
      INT32_MAX },
    { "replication.source.sleepforretries", TUNABLE_NUMBER, REPLICATION(retry_pause_ms), 0,
      INT32_MAX },
    { "replication.source.maxretriesmultiplier", TUNABLE_NUMBER, REPLICATION(retry_pauses_max), 0,
      INT32_MAX },
    { "replication.source.ratio", TUNABLE_DECIMAL, REPLICATION(sink_ratio), 0, 1 },
    { "replication.bad.sink.threshold", TUNABLE_NUMBER, REPLICATION(sink_failures_max), 0,
      INT32_MAX },
    { "replication.source.per.peer.node.bandwidth", TUNABLE_SIZE, REPLICATION(bandwidth), 0,
      INT64_MAX },
    { "hbase.replication.drop.on.deleted.table", TUNABLE_FLAG, REPLICATION(drops_deleted_tables) },
    { "hbase.replication.drop.on.deleted.columnfamily", TUNABLE_FLAG,
      REPLICATION(drops_deleted_families) },
};

bool tuning_load(struct settings *settings, struct tuning *tuning, struct settings_sources sources,
                 struct error *error)
{
    struct store_settings *store = &tuning->store;
    *store = store_settings_default();
    tuning->scheduling = scheduler_settings_default();
    tuning->metering = METER_DEFAULT_SETTINGS;
    tuning->replication = REPLICATION_DEFAULT_SETTINGS;
    sources.tunables = tunables;
    sources.tunable_count = COUNT_OF(tunables);
    sources.tuned = tuning;
    if (!settings_load(settings, &sources, error))
        return false;
    if (store->memstore_fraction == 0 || store->memstore_fraction == 1)
        return error_set(error, ERROR_IO,
                         "dorsal.memstore.fraction must leave some of the budget to the memstores, "
                         "and some to the cache");

    store->memory_budget_bytes = settings->memory_budget_bytes == SETTING_AUTOMATIC
                                     ? (int64_t)(machine_memory_bytes() / 2)
                                     : settings->memory_budget_bytes;
    store->cell_bytes_max = settings->cell_bytes_max;
    store->wal_always_syncs = settings->wal_always_syncs;
    store->replay_skips_errors = settings->replay_skips_errors;
    tuning->replication.skips_damage = settings->replay_skips_errors;
    /* Of the codecs that can be named, only Hadoop's own writes bare frames. */
    store->frames_zstd_in_blocks =
        settings->zstd_codec != NULL &&
        strcmp(settings->zstd_codec, "org.apache.hadoop.io.compress.ZStandardCodec") != 0;
    tuning->region_bytes_max = (uint64_t)settings->region_bytes_max;
    tuning->bulk_load_directories = settings->bulk_load_directories;
    return split_policy_of_class(settings->split_policy, &tuning->split_policy) ||
           error_set(error, ERROR_IO,
                     "cannot use hbase.regionserver.region.split.policy=%.200s: that policy is not "
                     "implemented in Dorsal",
                     settings->split_policy);
}
