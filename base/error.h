/*
 * An error is a message and the Java exception that HBase would throw. Clients
 * decide by the class whether to retry, so the kind is part of the protocol.
 *
 * A function that can fail returns false or NULL and fills in the caller's
 * struct error, which it leaves untouched on success.
 */
#ifndef DORSAL_ERROR_H
#define DORSAL_ERROR_H

#include <stdbool.h>

#include "base/macros.h"

struct arena;

enum error_kind {
    ERROR_IO,
    ERROR_DISK_FULL, /* To a client, as ERROR_IO. */
    ERROR_DO_NOT_RETRY,
    ERROR_UNSUPPORTED_HFILE, /* Not damaged. To a client, as ERROR_DO_NOT_RETRY. */

    ERROR_FATAL_CONNECTION,
    ERROR_SECURITY_NOT_ENABLED,
    ERROR_UNKNOWN_SERVICE,
    ERROR_UNSUPPORTED_CELL_CODEC,
    ERROR_UNSUPPORTED_COMPRESSOR,
    ERROR_UNKNOWN_PROTOCOL,
    ERROR_REQUEST_TOO_BIG,
    ERROR_CALL_QUEUE_TOO_BIG,
    ERROR_RPC_THROTTLING,
    ERROR_THROTTLING, /* HBase 1.x's. */
    ERROR_CALL_DROPPED,

    ERROR_NOT_SERVING_REGION,
    ERROR_REGION_MOVED,
    ERROR_WRONG_REGION,
    ERROR_REGION_TOO_BUSY,
    ERROR_NO_SUCH_COLUMN_FAMILY,
    ERROR_FAILED_SANITY_CHECK,
    ERROR_ROW_TOO_BIG,
    ERROR_MULTI_RESULT_TOO_LARGE,
    ERROR_UNKNOWN_SCANNER,
    ERROR_OUT_OF_ORDER_SCANNER_NEXT,

    ERROR_TABLE_EXISTS,
    ERROR_TABLE_NOT_FOUND,
    ERROR_TABLE_NOT_ENABLED,
    ERROR_TABLE_NOT_DISABLED,
    ERROR_NAMESPACE_NOT_FOUND,
    ERROR_CONSTRAINT,
    ERROR_UNKNOWN_REGION,
    ERROR_REGION_NOT_OPEN,
    ERROR_MERGE_REGION,
    ERROR_INVALID_FAMILY_OPERATION,
    ERROR_NAMESPACE_EXISTS,
    ERROR_QUOTA_EXCEEDED,
    ERROR_PEER_NOT_FOUND,
    ERROR_SNAPSHOT_CREATION,
    ERROR_SNAPSHOT_EXISTS,
    ERROR_SNAPSHOT_NOT_FOUND,
    ERROR_SNAPSHOT_UNKNOWN,
    ERROR_SNAPSHOT_CORRUPTED,
    ERROR_SNAPSHOT_EXPIRED,
};

struct error {
    enum error_kind kind;
    char message[508];
};

PRINTF_LIKE(3)
void error_format(struct error *error, enum error_kind kind, const char *format, ...);

static inline bool error_result(void)
{
    return false;
}

/* error_format as an expression that is false: return error_set(error, ...). */
#define error_set(...) (error_format(__VA_ARGS__), error_result())

/* Refuses, by name, something that HBase has and Dorsal lacks. */
#define error_not_implemented(error, what) \
    error_set(error, ERROR_DO_NOT_RETRY, "%s is not implemented in Dorsal", what)

/* A copy in the arena. */
const struct error *error_keep(const struct error *error, struct arena *arena);

const char *error_java_class(enum error_kind kind);

/* Whether that class extends DoNotRetryIOException. */
bool error_is_final(enum error_kind kind);

#endif
