#include "control/replication/znodes.h"

#include <stdlib.h>

#include "base/proto/replication.pb-c.h"
#include "control/znode_data.h"
#include "regionstore/wal/wal_names.h"

/* jute.maxbuffer is just under 1 MiB, for a request, its reply and its record in the log. */
#define TRANSACTION_BYTES_MAX (768 * KIB)
#define STEP_BYTES_BESIDE_PATH 80

static const char *below(struct replication_znodes *znodes, const char *path, const char *name)
{
    return name == NULL ? path : arena_format(&znodes->access.arena, "%s/%s", path, name);
}

static const char *peer_path(struct replication_znodes *znodes, const char *id)
{
    return below(znodes, below(znodes, znodes->parent, "replication/peers"), id);
}

static const char *state_path(struct replication_znodes *znodes, const char *id)
{
    return below(znodes, peer_path(znodes, id), "peer-state");
}

static const char *queue_path_text(struct replication_znodes *znodes, struct queue_path path)
{
    const char *servers = below(znodes, znodes->parent, "replication/rs");
    return below(znodes, below(znodes, servers, path.server), path.queue);
}

static int set(struct replication_znodes *znodes, const char *path, struct span data)
{
    return zoo_set(znodes->access.handle, path, (const char *)data.ptr, (int)data.len,
                   ZNODE_ANY_VERSION);
}

static void ignore_reply(int status, const char *path, const void *context)
{
    (void)status, (void)path, (void)context;
}

/* Our ZooKeeper server may lag the others. Replies keep their order, so later reads wait. */
static void catch_up(struct replication_znodes *znodes)
{
    zoo_async(znodes->access.handle, znodes->parent, ignore_reply, NULL);
}

struct transaction {
    zoo_op_t *steps;
    int count;
};

static struct transaction begin(struct replication_znodes *znodes, size_t steps_max)
{
    return (struct transaction){ ARENA_NEW(&znodes->access.arena, zoo_op_t, steps_max), 0 };
}

static void add_creation(struct transaction *transaction, const char *path, struct span data)
{
    zoo_create_op_init(&transaction->steps[transaction->count++], path, (const char *)data.ptr,
                       (int)data.len, &ZOO_OPEN_ACL_UNSAFE, ZOO_PERSISTENT, NULL, 0);
}

static void add_deletion(struct transaction *transaction, const char *path)
{
    zoo_delete_op_init(&transaction->steps[transaction->count++], path, ZNODE_ANY_VERSION);
}

static int commit(struct replication_znodes *znodes, struct transaction transaction)
{
    return zoo_multi(znodes->access.handle, transaction.count, transaction.steps,
                     ARENA_NEW(&znodes->access.arena, zoo_op_result_t, (size_t)transaction.count));
}

bool peer_znodes_list(struct replication_znodes *znodes, struct name_list *ids)
{
    catch_up(znodes);
    return znode_list(&znodes->access, peer_path(znodes, NULL), ids);
}

bool peer_znodes_read(struct replication_znodes *znodes, const char *id, struct stored_peer *peer)
{
    struct arena *arena = &znodes->access.arena;
    const char *path = peer_path(znodes, id);
    struct znode_content description, content;
    *peer = (struct stored_peer){ 0 };
    catch_up(znodes);
    if (!znode_read(&znodes->access, path, ZNODE_PLAIN, &description))
        return false;
    if (!description.exists)
        return true;
    if (!znode_read(&znodes->access, state_path(znodes, id), ZNODE_PLAIN, &content))
        return false;
    const Pb__ReplicationPeer *config =
        znode_data_unpack(&pb__replication_peer__descriptor, description.data, arena);
    if (config == NULL)
        return error_set(znodes->access.error, ERROR_IO, "the znode %.300s describes no peer",
                         path);
    const Pb__ReplicationState *state =
        znode_data_unpack(&pb__replication_state__descriptor, content.data, arena);
    *peer = (struct stored_peer){
        .exists = true,
        .is_enabled = state != NULL && state->state == PB__REPLICATION_STATE__STATE__ENABLED,
        .config = protobuf_pack(&config->base, arena),
    };
    return true;
}

static bool remove_peer(struct replication_znodes *znodes, const char *id)
{
    struct transaction transaction = begin(znodes, 2);
    add_deletion(&transaction, state_path(znodes, id));
    add_deletion(&transaction, peer_path(znodes, id));
    const int status = commit(znodes, transaction);
    return status == ZNONODE
               ? znode_remove(&znodes->access, peer_path(znodes, id))
               : znode_check(&znodes->access, status, "delete", peer_path(znodes, id));
}

bool peer_znodes_write(struct replication_znodes *znodes, const char *id,
                       const struct stored_peer *peer)
{
    if (!peer->exists)
        return remove_peer(znodes, id);
    struct arena *arena = &znodes->access.arena;
    const char *path = peer_path(znodes, id);
    Pb__ReplicationState message = PB__REPLICATION_STATE__INIT;
    message.state = peer->is_enabled ? PB__REPLICATION_STATE__STATE__ENABLED
                                     : PB__REPLICATION_STATE__STATE__DISABLED;
    const struct span state = protobuf_pack_with_magic(&message.base, arena);
    const size_t config_bytes = PROTOBUF_MAGIC.len + peer->config.len;
    uint8_t *config = arena_alloc(arena, config_bytes);
    span_put(span_put(config, PROTOBUF_MAGIC), peer->config);

    const int status = set(znodes, path, span_of(config, config_bytes));
    if (status != ZNONODE)
        return znode_check(&znodes->access, status, "write", path) &&
               znode_write(&znodes->access, state_path(znodes, id), state, ZNODE_PLAIN);
    struct transaction transaction = begin(znodes, 2);
    add_creation(&transaction, path, span_of(config, config_bytes));
    add_creation(&transaction, state_path(znodes, id), state);
    return znode_make_path(&znodes->access, peer_path(znodes, NULL)) &&
           znode_check(&znodes->access, commit(znodes, transaction), "create", path);
}

bool queue_znodes_list(struct replication_znodes *znodes, struct queue_path path,
                       struct name_list *children)
{
    catch_up(znodes);
    return znode_list(&znodes->access, queue_path_text(znodes, path), children);
}

static int compare_age(const void *left, const void *right)
{
    const char *a = ((const struct stored_log *)left)->name;
    const char *b = ((const struct stored_log *)right)->name;
    const uint64_t a_ms = wal_name_time_ms(a);
    const uint64_t b_ms = wal_name_time_ms(b);
    return a_ms == b_ms ? strcmp(a, b) : a_ms < b_ms ? -1 : 1;
}

bool queue_znodes_read(struct replication_znodes *znodes, struct queue_path path,
                       struct stored_log **logs, size_t *count)
{
    struct arena *arena = &znodes->access.arena;
    const char *directory = queue_path_text(znodes, path);
    struct name_list children;
    if (!queue_znodes_list(znodes, path, &children))
        return false;
    *logs = ARENA_NEW(arena, struct stored_log, children.count);
    *count = children.count;
    for (size_t i = 0; i < children.count; i++) {
        struct znode_content content;
        if (!znode_read(&znodes->access, below(znodes, directory, children.names[i]), ZNODE_PLAIN,
                        &content))
            return false;
        const Pb__ReplicationHLogPosition *saved =
            znode_data_unpack(&pb__replication_hlog_position__descriptor, content.data, arena);
        (*logs)[i] = (struct stored_log){ children.names[i],
                                          saved == NULL ? 0 : (uint64_t)MAX(saved->position, 0) };
    }
    qsort(*logs, *count, sizeof **logs, compare_age);
    return true;
}

static struct span position_data(struct replication_znodes *znodes, uint64_t position)
{
    Pb__ReplicationHLogPosition message = PB__REPLICATION_HLOG_POSITION__INIT;
    message.position = (int64_t)position;
    return position == 0 ? SPAN_LITERAL("")
                         : protobuf_pack_with_magic(&message.base, &znodes->access.arena);
}

bool queue_znodes_write_log(struct replication_znodes *znodes, struct queue_path path,
                            struct stored_log log)
{
    const char *directory = queue_path_text(znodes, path);
    const char *text = below(znodes, directory, log.name);
    const struct span data = position_data(znodes, log.position);
    /* A new WAL waits for this, so what is likely is tried first. */
    int status = log.position > 0 ? set(znodes, text, data) : ZNONODE;
    if (status == ZNONODE)
        status = zoo_create(znodes->access.handle, text, (const char *)data.ptr, (int)data.len,
                            &ZOO_OPEN_ACL_UNSAFE, ZOO_PERSISTENT, NULL, 0);
    if (status != ZNONODE)
        return status == ZNODEEXISTS || znode_check(&znodes->access, status, "write", text);
    return znode_make_path(&znodes->access, directory) &&
           znode_rewrite(&znodes->access, text, &(struct znode_content){ 0 }, data, ZNODE_PLAIN);
}

bool queue_znodes_remove_log(struct replication_znodes *znodes, struct queue_path path,
                             const char *name)
{
    return znode_remove(&znodes->access, below(znodes, queue_path_text(znodes, path), name));
}

bool queue_znodes_remove(struct replication_znodes *znodes, struct queue_path path)
{
    struct name_list logs;
    bool is_well = queue_znodes_list(znodes, path, &logs);
    for (size_t i = 0; is_well && i < logs.count; i++)
        is_well = queue_znodes_remove_log(znodes, path, logs.names[i]);
    return is_well && znode_remove(&znodes->access, queue_path_text(znodes, path));
}

bool queue_znodes_remove_server_if_empty(struct replication_znodes *znodes, const char *server)
{
    const char *path = queue_path_text(znodes, (struct queue_path){ .server = server });
    const int status = zoo_delete(znodes->access.handle, path, ZNODE_ANY_VERSION);
    return status == ZNONODE || status == ZNOTEMPTY ||
           znode_check(&znodes->access, status, "delete", path);
}

struct move {
    const char *from;
    const char *to;
    const char *signal;
    bool has_target;
    const struct stored_log *logs; /* Those that are still to go. */
    size_t count;
};

static int move_some(struct replication_znodes *znodes, struct move *move)
{
    struct transaction transaction = begin(znodes, 2 * move->count + 4);
    if (!move->has_target)
        add_creation(&transaction, move->to, SPAN_LITERAL(""));
    move->has_target = true;
    for (size_t bytes = 0; move->count > 0 && bytes < TRANSACTION_BYTES_MAX;
         move->logs++, move->count--) {
        const char *from = below(znodes, move->from, move->logs->name);
        const char *to = below(znodes, move->to, move->logs->name);
        add_creation(&transaction, to, position_data(znodes, move->logs->position));
        add_deletion(&transaction, from);
        bytes += strlen(from) + strlen(to) + (size_t)2 * STEP_BYTES_BESIDE_PATH;
    }
    if (move->count == 0)
        add_deletion(&transaction, move->from);
    /* A stock master's cleaner lists the queues again if their parent's children have changed. */
    add_creation(&transaction, move->signal, SPAN_LITERAL(""));
    add_deletion(&transaction, move->signal);
    return commit(znodes, transaction);
}

bool queue_znodes_move(struct replication_znodes *znodes, struct queue_path from,
                       struct queue_path to)
{
    struct stored_log *logs;
    struct znode_content target;
    struct move move = {
        .from = queue_path_text(znodes, from),
        .to = queue_path_text(znodes, to),
        .signal = queue_path_text(
            znodes, (struct queue_path){ .server = arena_format(&znodes->access.arena,
                                                                "cversion_%s", to.queue) }),
    };
    if (!queue_znodes_read(znodes, from, &logs, &move.count))
        return false;
    if (move.count == 0)
        return znode_remove(&znodes->access, move.from);
    if (!znode_make_path(&znodes->access,
                         queue_path_text(znodes, (struct queue_path){ .server = to.server })) ||
        !znode_read(&znodes->access, move.to, ZNODE_PLAIN, &target))
        return false;
    move.logs = logs;
    move.has_target = target.exists;
    int status = ZOK;
    while (status == ZOK && move.count > 0)
        status = move_some(znodes, &move);
    return status == ZNONODE || znode_check(&znodes->access, status, "claim", move.from);
}
