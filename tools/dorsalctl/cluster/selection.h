/* The words that choose rows and cells. What they become lives in the call's arena. */
#ifndef DORSAL_CTL_SELECTION_H
#define DORSAL_CTL_SELECTION_H

#include "tools/dorsalctl/cluster/session.h"

/* clang-format off */
#define FILTER_FLAGS                                                                         \
    { .name = "filter", .value = "TEXT", .help = "a filter, in HBase's filter language" },   \
    { .name = "since", .value = "TIMESTAMP", .help = "only cells of this time or later" },   \
    { .name = "before", .value = "TIMESTAMP", .help = "only cells from before this time" }

#define RANGE_FLAGS                                                                          \
    { .name = "start", .value = "ROW", .help = "begin at this row" },                        \
    { .name = "stop", .value = "ROW", .help = "end before this row" },                       \
    { .name = "prefix", .value = "BYTES", .help = "only rows that start so" },               \
    { .name = "limit", .value = "N", .help = "at most this many rows" },                     \
    { .name = "column", .value = "FAMILY[:NAME]", .help = "only this", .may_repeat = true }, \
    FILTER_FLAGS
/* clang-format on */

/* With \xNN undone. */
struct dorsal_bytes read_bytes(struct invocation *call, const char *word);

/* FAMILY is the whole family, and FAMILY: is its column with the empty qualifier. */
struct dorsal_column read_column(struct span word, struct arena *arena);

/* These complain and return false if a value is wrong. They take --versions too, if given. */
bool read_query(struct invocation *call, const char *const *columns, size_t column_count,
                struct dorsal_query *query);
bool read_scan(struct invocation *call, struct dorsal_scan *scan);

/* Returns false to end the scan. The row lasts until it returns. */
typedef bool row_visitor(void *context, const struct dorsal_row *row);

/* Scans the open table. False, with the session's error set, only if the scan itself fails. */
bool visit_rows(struct session *session, const struct dorsal_scan *scan, row_visitor *visit,
                void *context);

#endif
