/* The calls about snapshots. On their one worker, a question queues behind its change. */
#include <strings.h>

#include "base/proto/master.pb-c.h"
#include "control/master/procedure.h"
#include "control/master/snapshots.h"

/* For how long a client that has no procedure's id polls. */
#define SNAPSHOT_TIMEOUT_MS 300000

HANDLER(snapshot)
{
    const Pb__SnapshotRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    const uint64_t earlier = procedure_find(context, nonce);
    if (earlier == 0 && !snapshots_take(context, request->snapshot, error))
        return NULL;
    Pb__SnapshotResponse *response = protobuf_new(&pb__snapshot_response__descriptor, arena);
    response->expected_timeout = SNAPSHOT_TIMEOUT_MS;
    response->has_proc_id = request->has_nonce;
    response->proc_id = (int64_t)(earlier != 0 ? earlier : procedure_remember(context, nonce));
    return &response->base;
}

HANDLER(is_snapshot_done)
{
    const Pb__SnapshotDescription *asked = ((const Pb__IsSnapshotDoneRequest *)message)->snapshot;
    if (!snapshots_check_exists(context, asked == NULL ? "" : asked->name, ERROR_SNAPSHOT_UNKNOWN,
                                error))
        return NULL;
    Pb__IsSnapshotDoneResponse *response =
        protobuf_new(&pb__is_snapshot_done_response__descriptor, arena);
    response->has_done = response->done = true;
    return &response->base;
}

HANDLER(get_completed_snapshots)
{
    const struct root_directory *root = ((const struct master *)context)->host->options.root;
    struct snapshot_list list;
    if (!snapshot_list(root->fs, root->path, arena, &list, error))
        return NULL;
    Pb__GetCompletedSnapshotsResponse *response =
        protobuf_new(&pb__get_completed_snapshots_response__descriptor, arena);
    response->n_snapshots = list.count;
    response->snapshots = list.descriptions;
    return &response->base;
}

HANDLER(delete_snapshot)
{
    const Pb__DeleteSnapshotRequest *request = (const void *)message;
    return snapshots_delete(context, request->snapshot->name, error)
               ? protobuf_new(&pb__delete_snapshot_response__descriptor, arena)
               : NULL;
}

static bool restore(struct master *master, const Pb__RestoreSnapshotRequest *request,
                    struct error *error)
{
    const char *tracker = request->customsft;
    if (tracker != NULL && tracker[0] != '\0' && strcasecmp(tracker, "DEFAULT") != 0)
        return error_not_implemented(error, "A store file tracker other than DEFAULT");
    const char *table = request->snapshot->table;
    return snapshots_restore(master, request->snapshot->name,
                             span_of_text(table == NULL ? "" : table), error);
}

HANDLER(restore_snapshot)
{
    const Pb__RestoreSnapshotRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    const uint64_t earlier = procedure_find(context, nonce);
    if (earlier == 0 && !restore(context, request, error))
        return NULL;
    Pb__RestoreSnapshotResponse *response =
        protobuf_new(&pb__restore_snapshot_response__descriptor, arena);
    response->proc_id = earlier != 0 ? earlier : procedure_remember(context, nonce);
    return &response->base;
}

/* How 1.x clients wait for a restore, whose own call has told them of any failure. */
HANDLER(is_restore_snapshot_done)
{
    Pb__IsRestoreSnapshotDoneResponse *response =
        protobuf_new(&pb__is_restore_snapshot_done_response__descriptor, arena);
    response->has_done = response->done = true;
    return &response->base;
}

struct rpc_service snapshot_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "Snapshot", &pb__snapshot_request__descriptor, snapshot },
        { "IsSnapshotDone", &pb__is_snapshot_done_request__descriptor, is_snapshot_done },
        { "GetCompletedSnapshots", &pb__get_completed_snapshots_request__descriptor,
          get_completed_snapshots },
        { "DeleteSnapshot", &pb__delete_snapshot_request__descriptor, delete_snapshot },
        { "RestoreSnapshot", &pb__restore_snapshot_request__descriptor, restore_snapshot },
        { "IsRestoreSnapshotDone", &pb__is_restore_snapshot_done_request__descriptor,
          is_restore_snapshot_done },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
