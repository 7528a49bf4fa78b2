#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/arena.h"

#define HBASE "org.apache.hadoop.hbase."

static const struct {
    const char *java_class;
    bool is_final;
} exceptions[] = {
    [ERROR_IO] = { "java.io.IOException", false },
    [ERROR_DISK_FULL] = { "java.io.IOException", false },
    [ERROR_DO_NOT_RETRY] = { HBASE "DoNotRetryIOException", true },
    [ERROR_UNSUPPORTED_HFILE] = { HBASE "DoNotRetryIOException", true },
    [ERROR_FATAL_CONNECTION] = { HBASE "ipc.FatalConnectionException", true },
    [ERROR_SECURITY_NOT_ENABLED] = { HBASE "ipc.SecurityNotEnabledException", false },
    [ERROR_UNKNOWN_SERVICE] = { HBASE "ipc.UnknownServiceException", true },
    [ERROR_UNSUPPORTED_CELL_CODEC] = { HBASE "ipc.UnsupportedCellCodecException", true },
    [ERROR_UNSUPPORTED_COMPRESSOR] = { HBASE "ipc.UnsupportedCompressionCodecException", true },
    [ERROR_UNKNOWN_PROTOCOL] = { HBASE "exceptions.UnknownProtocolException", true },
    [ERROR_REQUEST_TOO_BIG] = { HBASE "exceptions.RequestTooBigException", true },
    [ERROR_CALL_QUEUE_TOO_BIG] = { HBASE "CallQueueTooBigException", false },
    [ERROR_CALL_DROPPED] = { HBASE "CallDroppedException", false },
    [ERROR_RPC_THROTTLING] = { HBASE "quotas.RpcThrottlingException", false },
    [ERROR_THROTTLING] = { HBASE "quotas.ThrottlingException", true },
    [ERROR_NOT_SERVING_REGION] = { HBASE "NotServingRegionException", false },
    [ERROR_REGION_MOVED] = { HBASE "exceptions.RegionMovedException", false },
    [ERROR_WRONG_REGION] = { HBASE "regionserver.WrongRegionException", false },
    [ERROR_REGION_TOO_BUSY] = { HBASE "RegionTooBusyException", false },
    [ERROR_NO_SUCH_COLUMN_FAMILY] = { HBASE "regionserver.NoSuchColumnFamilyException", true },
    [ERROR_FAILED_SANITY_CHECK] = { HBASE "exceptions.FailedSanityCheckException", true },
    [ERROR_ROW_TOO_BIG] = { HBASE "regionserver.RowTooBigException", true },
    [ERROR_MULTI_RESULT_TOO_LARGE] = { HBASE "MultiActionResultTooLarge", false },
    [ERROR_UNKNOWN_SCANNER] = { HBASE "UnknownScannerException", true },
    [ERROR_OUT_OF_ORDER_SCANNER_NEXT] = { HBASE "exceptions.OutOfOrderScannerNextException", true },
    [ERROR_TABLE_EXISTS] = { HBASE "TableExistsException", true },
    [ERROR_TABLE_NOT_FOUND] = { HBASE "TableNotFoundException", true },
    [ERROR_TABLE_NOT_ENABLED] = { HBASE "TableNotEnabledException", true },
    [ERROR_TABLE_NOT_DISABLED] = { HBASE "TableNotDisabledException", true },
    [ERROR_NAMESPACE_NOT_FOUND] = { HBASE "NamespaceNotFoundException", true },
    [ERROR_CONSTRAINT] = { HBASE "constraint.ConstraintException", true },
    [ERROR_UNKNOWN_REGION] = { HBASE "UnknownRegionException", true },
    [ERROR_REGION_NOT_OPEN] = { HBASE "client.DoNotRetryRegionException", true },
    [ERROR_MERGE_REGION] = { HBASE "exceptions.MergeRegionException", true },
    [ERROR_INVALID_FAMILY_OPERATION] = { HBASE "InvalidFamilyOperationException", true },
    [ERROR_NAMESPACE_EXISTS] = { HBASE "NamespaceExistException", true },
    [ERROR_QUOTA_EXCEEDED] = { HBASE "quotas.QuotaExceededException", true },
    [ERROR_PEER_NOT_FOUND] = { HBASE "ReplicationPeerNotFoundException", true },
    [ERROR_SNAPSHOT_CREATION] = { HBASE "snapshot.SnapshotCreationException", true },
    [ERROR_SNAPSHOT_EXISTS] = { HBASE "snapshot.SnapshotExistsException", true },
    [ERROR_SNAPSHOT_NOT_FOUND] = { HBASE "snapshot.SnapshotDoesNotExistException", true },
    [ERROR_SNAPSHOT_UNKNOWN] = { HBASE "snapshot.UnknownSnapshotException", true },
    [ERROR_SNAPSHOT_CORRUPTED] = { HBASE "snapshot.CorruptedSnapshotException", true },
    [ERROR_SNAPSHOT_EXPIRED] = { HBASE "snapshot.SnapshotTTLExpiredException", true },
};

void error_format(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->kind = kind;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

const struct error *error_keep(const struct error *error, struct arena *arena)
{
    return memcpy(arena_alloc(arena, sizeof *error), error, sizeof *error);
}

const char *error_java_class(enum error_kind kind)
{
    return exceptions[kind].java_class;
}

bool error_is_final(enum error_kind kind)
{
    return exceptions[kind].is_final;
}
