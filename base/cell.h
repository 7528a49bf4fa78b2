/* A cell: one value or delete marker. It owns none of the bytes that it points to. */
#ifndef DORSAL_CELL_H
#define DORSAL_CELL_H

#include "base/span.h"

#define ROW_BYTES_MAX 32767
#define FAMILY_BYTES_MAX 127

/* In a mutation, "the server's time"; in a time range, "no end". */
#define TIMESTAMP_LATEST INT64_MAX

/* Of two cells with one column and timestamp, the higher type sorts first. */
enum cell_type {
    CELL_PUT = 4,
    CELL_DELETE_VERSION = 8,
    CELL_DELETE_FAMILY_VERSION = 10,
    CELL_DELETE_COLUMN = 12,
    CELL_DELETE_FAMILY = 14,
};

struct cell {
    struct span row;
    struct span family;
    struct span qualifier;
    struct span value;
    struct span tags;
    int64_t timestamp;
    uint8_t type; /* An enum cell_type, once it has been checked. */
};

static inline bool cell_type_is_delete(uint8_t type)
{
    return type == CELL_DELETE_VERSION || type == CELL_DELETE_FAMILY_VERSION ||
           type == CELL_DELETE_COLUMN || type == CELL_DELETE_FAMILY;
}

static inline bool cell_type_is_known(uint8_t type)
{
    return type == CELL_PUT || cell_type_is_delete(type);
}

/* Such a marker has no qualifier, and hides cells in every column of its family. */
static inline bool cell_type_is_family_marker(uint8_t type)
{
    return type == CELL_DELETE_FAMILY || type == CELL_DELETE_FAMILY_VERSION;
}

#endif
