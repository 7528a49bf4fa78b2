#include "control/zookeeper/znode_access.h"

#define DATA_BYTES_MAX (4 * KIB)
#define ANY_VERSION (-1)

static bool check(const struct znode_access *access, int status, const char *verb, const char *path)
{
    return status == ZOK || error_set(access->error, ERROR_IO, "cannot %s %s in ZooKeeper: %s",
                                      verb, path, zerror(status));
}

bool znode_read(struct znode_access *access, const char *path, enum znode_flags flags,
                struct znode_content *content)
{
    char data[DATA_BYTES_MAX];
    int length = sizeof data;
    struct Stat stat;
    const int status = zoo_get(access->handle, path, flags & ZNODE_WATCHED, data, &length, &stat);
    *content = (struct znode_content){ .exists = status == ZOK };
    if (status != ZOK)
        return status == ZNONODE || check(access, status, "read", path);
    content->is_ours = stat.ephemeralOwner == zoo_client_id(access->handle)->client_id;
    content->created_zxid = stat.czxid;
    content->data = arena_copy(&access->arena, span_of(data, (size_t)MAX(length, 0)));
    return true;
}

static bool list(struct znode_access *access, const char *path, bool is_watched, char ***names,
                 size_t *count)
{
    struct String_vector children = { 0 };
    const int status = zoo_get_children(access->handle, path, is_watched, &children);
    *count = (size_t)children.count;
    *names = ARENA_NEW(&access->arena, char *, *count);
    for (size_t i = 0; i < *count; i++)
        (*names)[i] = arena_format(&access->arena, "%s", children.data[i]);
    deallocate_String_vector(&children);
    return status == ZNONODE || check(access, status, "list", path);
}

bool znode_list(struct znode_access *access, const char *path, char ***names, size_t *count)
{
    return list(access, path, false, names, count);
}

bool znode_list_watched(struct znode_access *access, const char *path, char ***names, size_t *count)
{
    return list(access, path, true, names, count);
}

bool znode_watch(struct znode_access *access, const char *path)
{
    const int status = zoo_exists(access->handle, path, true, NULL);
    return status == ZNONODE || check(access, status, "watch", path);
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
        if (status != ZNODEEXISTS && !check(access, status, "create", ancestor))
            return false;
    }
    return true;
}

static int replace_with_ephemeral(const struct znode_access *access, const char *path,
                                  struct span data)
{
    zoo_op_t steps[2];
    zoo_op_result_t results[COUNT_OF(steps)];
    zoo_delete_op_init(&steps[0], path, ANY_VERSION);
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
        status = zoo_set(access->handle, path, (const char *)data.ptr, (int)data.len, ANY_VERSION);
    if (status == ZOK && (flags & ZNODE_WATCHED))
        status = zoo_exists(access->handle, path, true, NULL);
    return check(access, status, "write", path);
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
    return status == ZNODEEXISTS || status == ZNONODE || check(access, status, "create", path);
}

bool znode_remove(struct znode_access *access, const char *path)
{
    const int status = zoo_delete(access->handle, path, ANY_VERSION);
    return status == ZNONODE || check(access, status, "delete", path);
}
