/*
 * Reading and writing a real ZooKeeper's znodes, for a duty of the session. All of
 * these wait. The writes may be repeated, and what they make is open to everyone, as in
 * an HBase without security.
 */
#ifndef DORSAL_ZNODE_ACCESS_H
#define DORSAL_ZNODE_ACCESS_H

#include "base/arena.h"
#include "control/zookeeper/session.h"

#define ZNODE_ANY_VERSION (-1)

/* What is read lives in the arena. A function that returns false has filled in the error. */
struct znode_access {
    zhandle_t *handle;
    struct arena arena;
    struct error *error;
};

enum znode_flags {
    ZNODE_PLAIN = 0,
    ZNODE_WATCHED = 1,   /* Any later change to it wakes the session, in doubt. */
    ZNODE_EPHEMERAL = 2, /* It is this session's, and ends with it. */
};

struct znode_content {
    bool exists;
    bool is_ours;         /* It is ephemeral, and this session made it. */
    int64_t created_zxid; /* 0 if it does not exist. */
    struct span data;
};

struct name_list {
    char **names;
    size_t count;
};

/* For a caller of ZooKeeper's own functions. Any status but ZOK is "cannot <verb> <path>". */
bool znode_check(const struct znode_access *access, int status, const char *verb, const char *path);

bool znode_read(struct znode_access *access, const char *path, enum znode_flags flags,
                struct znode_content *content);

/* The names of its children, in no order. A znode that does not exist has none. */
bool znode_list(struct znode_access *access, const char *path, struct name_list *children);

/* The same, and a later change among the children wakes the session, in doubt. */
bool znode_list_watched(struct znode_access *access, const char *path, struct name_list *children);

/* Its later making, change or removal wakes the session, in doubt, whether it exists now or not. */
bool znode_watch(struct znode_access *access, const char *path);

/* Makes the znode and its ancestors, where they are missing. */
bool znode_make_path(struct znode_access *access, const char *path);

/*
 * Gives the znode that data, unless it has it. To make it ephemeral, one that is not yet this
 * session's is replaced in a single step, so that no reader finds it missing.
 */
bool znode_write(struct znode_access *access, const char *path, struct span data,
                 enum znode_flags flags);

/* The same, given what znode_read found. If it found none, fails if there is one by now. */
bool znode_rewrite(struct znode_access *access, const char *path, const struct znode_content *found,
                   struct span data, enum znode_flags flags);

/* Makes it, unless it exists or its parent does not. */
bool znode_add(struct znode_access *access, const char *path, struct span data);

/* Succeeds if there is no such znode. */
bool znode_remove(struct znode_access *access, const char *path);

#endif
