#include "base/proto/master.pb-c.h"
#include "rpc/client/admin/ask.h"

/* NULL if either name is wrong. */
static Pb__SnapshotDescription *describe(struct client_admin *admin, const char *snapshot,
                                         const char *table)
{
    const Pb__TableName *name =
        client_check_name(admin, snapshot, "a snapshot") ? client_table_name(admin, table) : NULL;
    if (name == NULL)
        return NULL;
    Pb__SnapshotDescription *description =
        protobuf_new(&pb__snapshot_description__descriptor, &admin->arena);
    description->name = (char *)snapshot;
    description->table = client_table_text(admin, name);
    return description;
}

/* For a master that takes snapshots without a procedure. */
static bool await_snapshot(struct client_admin *admin, Pb__SnapshotDescription *description)
{
    Pb__IsSnapshotDoneRequest request = PB__IS_SNAPSHOT_DONE_REQUEST__INIT;
    request.snapshot = description;
    for (struct client_polling polling = { 0 }; client_pause_polling(admin, &polling);) {
        const Pb__IsSnapshotDoneResponse *state = client_ask_master(
            admin, "IsSnapshotDone", &request.base, &pb__is_snapshot_done_response__descriptor);
        if (state == NULL || state->done)
            return state != NULL;
    }
    return false;
}

bool dorsal_create_snapshot(struct dorsal *connection, const char *snapshot, const char *table,
                            struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__SnapshotRequest request = PB__SNAPSHOT_REQUEST__INIT;
    request.snapshot = describe(&admin, snapshot, table);
    const Pb__SnapshotResponse *started =
        request.snapshot == NULL ? NULL
                                 : client_ask_master(&admin, "Snapshot", &request.base,
                                                     &pb__snapshot_response__descriptor);
    return client_admin_end(&admin,
                            started != NULL && (started->has_proc_id
                                                    ? client_await_procedure(&admin, &started->base)
                                                    : await_snapshot(&admin, request.snapshot)));
}

bool dorsal_delete_snapshot(struct dorsal *connection, const char *snapshot,
                            struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__SnapshotDescription description = PB__SNAPSHOT_DESCRIPTION__INIT;
    description.name = (char *)snapshot;
    Pb__DeleteSnapshotRequest request = PB__DELETE_SNAPSHOT_REQUEST__INIT;
    request.snapshot = &description;
    return client_admin_end(
        &admin, client_check_name(&admin, snapshot, "a snapshot") &&
                    client_ask_master(&admin, "DeleteSnapshot", &request.base,
                                      &pb__delete_snapshot_response__descriptor) != NULL);
}

static const Pb__GetCompletedSnapshotsResponse *fetch_snapshots(struct client_admin *admin)
{
    Pb__GetCompletedSnapshotsRequest request = PB__GET_COMPLETED_SNAPSHOTS_REQUEST__INIT;
    return client_ask_master(admin, "GetCompletedSnapshots", &request.base,
                             &pb__get_completed_snapshots_response__descriptor);
}

struct dorsal_snapshots *dorsal_list_snapshots(struct dorsal *connection,
                                               struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__GetCompletedSnapshotsResponse *found = fetch_snapshots(&admin);
    const size_t count = found == NULL ? 0 : found->n_snapshots;
    struct dorsal_snapshot *items = ARENA_NEW(&admin.arena, struct dorsal_snapshot, count);
    for (size_t i = 0; i < count; i++) {
        const Pb__SnapshotDescription *each = found->snapshots[i];
        items[i] = (struct dorsal_snapshot){ each->name, each->table != NULL ? each->table : "",
                                             each->creation_time };
    }
    return client_admin_result(&admin, found != NULL, &(struct dorsal_snapshots){ items, count },
                               sizeof(struct dorsal_snapshots));
}

/* The master restores a table that exists, and otherwise clones. */
static bool restore_as(struct client_admin *admin, const char *snapshot, const char *table)
{
    Pb__RestoreSnapshotRequest request = PB__RESTORE_SNAPSHOT_REQUEST__INIT;
    request.snapshot = describe(admin, snapshot, table);
    return request.snapshot != NULL &&
           client_run_procedure(admin, "RestoreSnapshot", &request.base,
                                &pb__restore_snapshot_response__descriptor);
}

bool dorsal_restore_snapshot(struct dorsal *connection, const char *snapshot,
                             struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__GetCompletedSnapshotsResponse *found =
        client_check_name(&admin, snapshot, "a snapshot") ? fetch_snapshots(&admin) : NULL;
    if (found == NULL)
        return client_admin_end(&admin, false);
    for (size_t i = 0; i < found->n_snapshots; i++) {
        const char *table = found->snapshots[i]->table;
        if (strcmp(found->snapshots[i]->name, snapshot) != 0)
            continue;
        /* HBase would refuse an enabled table too, but with a class that does not say why. */
        bool is_enabled = false;
        dorsal_is_table_enabled(connection, table, &is_enabled, NULL);
        if (is_enabled)
            return client_admin_end(&admin, client_fail(error, DORSAL_ERROR_TABLE_STATE,
                                                        "table %s must be disabled first", table));
        return client_admin_end(&admin, restore_as(&admin, snapshot, table));
    }
    return client_admin_end(
        &admin, client_fail(error, DORSAL_ERROR_NOT_FOUND, "snapshot %s does not exist", snapshot));
}

bool dorsal_clone_snapshot(struct dorsal *connection, const char *snapshot, const char *table,
                           struct dorsal_error *error)
{
    struct dorsal_error cause;
    struct dorsal_schema *existing = dorsal_describe_table(connection, table, &cause);
    if (existing != NULL) {
        dorsal_free(existing);
        return client_fail(error, DORSAL_ERROR_EXISTS, "table %s already exists", table);
    }
    if (cause.kind != DORSAL_ERROR_NOT_FOUND) {
        client_error_copy(error, &cause);
        return false;
    }
    struct client_admin admin = { .connection = connection, .error = error };
    return client_admin_end(&admin, restore_as(&admin, snapshot, table));
}
