#include "control/zookeeper/znode_access.h"

#define USUAL_DATA_BYTES_MAX 512

bool znode_check(const struct znode_access *access, int status, const char *verb, const char *path)
{
    return status == ZOK || error_set(access->error, ERROR_IO, "cannot %s %.300s in ZooKeeper: %s",
                                      verb, path, zerror(status));
}

bool znode_read(struct znode_access *access, const char *path, enum znode_flags flags,
                struct znode_content *content)
{
    struct Stat stat = { .dataLength = USUAL_DATA_BYTES_MAX };
    struct span data;
    int status;
    do {
        int length = stat.dataLength;
        char *room = arena_alloc(&access->arena, (size_t)length);
        status = zoo_get(access->handle, path, flags & ZNODE_WATCHED, room, &length, &stat);
        data = span_of(room, (size_t)MAX(length, 0));
    } while (status == ZOK && (size_t)stat.dataLength > data.len);
    *content = (struct znode_content){ .exists = status == ZOK };
    if (status != ZOK)
        return status == ZNONODE || znode_check(access, status, "read", path);
    content->is_ours = stat.ephemeralOwner == zoo_client_id(access->handle)->client_id;
    content->created_zxid = stat.czxid;
    content->data = data;
    return true;
}

static bool list(struct znode_access *access, const char *path, bool is_watched,
                 struct name_list *children)
{
    struct String_vector found = { 0 };
    const int status = zoo_get_children(access->handle, path, is_watched, &found);
    children->count = (size_t)found.count;
    children->names = ARENA_NEW(&access->arena, char *, children->count);
    for (size_t i = 0; i < children->count; i++)
        children->names[i] = arena_format(&access->arena, "%s", found.data[i]);
    deallocate_String_vector(&found);
    return status == ZNONODE || znode_check(access, status, "list", path);
}

bool znode_list(struct znode_access *access, const char *path, struct name_list *children)
{
    return list(access, path, false, children);
}

bool znode_list_watched(struct znode_access *access, const char *path, struct name_list *children)
{
    return list(access, path, true, children);
}

bool znode_watch(struct znode_access *access, const char *path)
{
    const int status = zoo_exists(access->handle, path, true, NULL);
    return status == ZNONODE || znode_check(access, status, "watch", path);
}

static int create(const struct znode_access *access, const char *path, struct span data, int mode)
{
    return zoo_create(access->handle, path, (const char *)data.ptr, (int)data.len,
                      &ZOO_OPEN_ACL_UNSAFE, mode, NULL, 0);
}

bool znode_make_path(struct znode_access *access, const char *path)
{
    for (const char *end = path; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        const char *ancestor = arena_format(&access->arena, "%.*s", (int)(end - path), path);
        /* Creating one that exists would fail where its own parent is closed to us. */
        int status = zoo_exists(access->handle, ancestor, false, NULL);
        if (status == ZNONODE)
            status = create(access, ancestor, SPAN_LITERAL(""), ZOO_PERSISTENT);
        if (status != ZNODEEXISTS && !znode_check(access, status, "create", ancestor))
            return false;
    }
    return true;
}

static int replace_with_ephemeral(const struct znode_access *access, const char *path,
                                  struct span data)
{
    zoo_op_t steps[2];
    zoo_op_result_t results[COUNT_OF(steps)];
    zoo_delete_op_init(&steps[0], path, ZNODE_ANY_VERSION);
    zoo_create_op_init(&steps[1], path, (const char *)data.ptr, (int)data.len, &ZOO_OPEN_ACL_UNSAFE,
                       ZOO_EPHEMERAL, NULL, 0);
    return zoo_multi(access->handle, COUNT_OF(steps), steps, results);
}

bool znode_rewrite(struct znode_access *access, const char *path, const struct znode_content *found,
                   struct span data, enum znode_flags flags)
{
    const bool is_ephemeral = flags & ZNODE_EPHEMERAL;
    int status = ZOK;
    if (!found->exists)
        status = create(access, path, data, is_ephemeral ? ZOO_EPHEMERAL : ZOO_PERSISTENT);
    else if (is_ephemeral && !found->is_ours)
        status = replace_with_ephemeral(access, path, data);
    else if (!span_equal(found->data, data))
        status =
            zoo_set(access->handle, path, (const char *)data.ptr, (int)data.len, ZNODE_ANY_VERSION);
    if (status == ZOK && (flags & ZNODE_WATCHED))
        status = zoo_exists(access->handle, path, true, NULL);
    return znode_check(access, status, "write", path);
}

bool znode_write(struct znode_access *access, const char *path, struct span data,
                 enum znode_flags flags)
{
    struct znode_content found;
    return znode_read(access, path, flags, &found) &&
           znode_rewrite(access, path, &found, data, flags);
}

bool znode_add(struct znode_access *access, const char *path, struct span data)
{
    const int status = create(access, path, data, ZOO_PERSISTENT);
    return status == ZNODEEXISTS || status == ZNONODE ||
           znode_check(access, status, "create", path);
}

bool znode_remove(struct znode_access *access, const char *path)
{
    const int status = zoo_delete(access->handle, path, ZNODE_ANY_VERSION);
    return status == ZNONODE || znode_check(access, status, "delete", path);
}
