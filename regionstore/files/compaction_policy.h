/* Which of a family's files to compact: HBase's exploring policy. Any thread; does not block. */
#ifndef DORSAL_COMPACTION_POLICY_H
#define DORSAL_COMPACTION_POLICY_H

#include "regionstore/store_file.h"
#include "regionstore/table_schema.h"

struct compaction_settings {
    int64_t files_min;        /* hbase.hstore.compaction.min */
    int64_t files_max;        /* hbase.hstore.compaction.max */
    double ratio;             /* hbase.hstore.compaction.ratio */
    int64_t small_file_bytes; /* hbase.hstore.compaction.min.size; by default the flush size. */
    int64_t file_bytes_max;   /* hbase.hstore.compaction.max.size */
    int64_t blocking_files;   /* hbase.hstore.blockingStoreFiles */
    int64_t major_period_ms;  /* hbase.hregion.majorcompaction; 0 for never. */
    double major_jitter;      /* hbase.hregion.majorcompaction.jitter */
};

enum compaction_kind {
    COMPACT_NOTHING,
    COMPACT_EXPIRED, /* Every cell has expired: drop and archive the files, and write nothing. */
    COMPACT_MINOR,
    COMPACT_MAJOR,
};

struct compaction_choice {
    enum compaction_kind kind;
    /* A run of the files given. If it is all of them, that is compact_files' has_all_files. */
    size_t first;
    size_t count;
};

/*
 * The files are all of one family's, in the order of store_files_sort, and none
 * is being compacted. Ask again after carrying out a choice.
 */
struct compaction_choice compaction_choose(const struct compaction_settings *settings,
                                           const struct family_schema *family,
                                           struct store_file *const *files, size_t count,
                                           bool is_major_requested, int64_t now_ms);

#endif
