/* A file's first record: any name for the row key, and then family:qualifier for each column. */
#ifndef DORSAL_CTL_HEADER_H
#define DORSAL_CTL_HEADER_H

#include "tools/dorsalctl/cluster/session.h"
#include "tools/dorsalctl/transfer/record_reader.h"

#define HEADER_COLUMNS_MAX 100000
#define EXPORTED_KEY_NAME "row"

struct header {
    /* By field, up to the last that is named. The first, and any unnamed one, has no family. */
    struct dorsal_column *columns;
    struct span *typed; /* The same fields, as the file has them. */
    size_t field_count;
};

/* Complains, unless every column is named once and the table has its family. */
enum outcome header_read(const char *path, const struct record *record,
                         const struct dorsal_schema *table, struct arena *arena,
                         struct header *header);

/* As it is where files have been joined end to end. */
bool header_is_repeated_by(const struct header *header, const struct record *record);

/* The field from which header_read gets that column back. */
const char *header_field_of(const struct dorsal_column *column, struct arena *arena);

/* For qsort and tsearch: two struct dorsal_column, in the order of a row's cells. */
int column_compare(const void *left, const void *right);

#endif
