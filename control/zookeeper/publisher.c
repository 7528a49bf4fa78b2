#include "control/zookeeper/publisher.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/condition.h"
#include "control/znode_data.h"
#include "control/zookeeper/claim.h"

/* A ZooKeeper that has hung holds up a change of the tables for no longer. */
#define MIRROR_WAIT_NS_MAX (2 * NS_PER_SECOND)

struct publisher {
    struct zookeeper_session *session;
    const char *parent;
    const struct identity *identity;
    struct zookeeper_duty check;
    struct zookeeper_duty publication;
    struct table_mirror mirror;

    pthread_mutex_t lock; /* Never held across a call to ZooKeeper. */
    pthread_cond_t has_attempted;
    struct table_state_list
        *offered;       /* The latest states, until the session's thread takes them. */
    bool is_attempting; /* To publish those that it last took. */
    uint64_t offered_ns;

    struct table_state_list *wanted; /* The session's thread's. NULL until some are offered. */
};

static const char *table_path(const struct publisher *publisher, struct znode_access *access,
                              struct span name)
{
    return arena_format(&access->arena, "%s/" TABLES_ZNODE "/%.*s", publisher->parent,
                        (int)name.len, (const char *)name.ptr);
}

static bool remove_if_unwanted(const struct publisher *publisher, struct znode_access *access,
                               struct span name)
{
    return table_state_find(publisher->wanted, name) != NULL ||
           znode_remove(access, table_path(publisher, access, name));
}

static bool remove_strays(const struct publisher *publisher, struct znode_access *access)
{
    const char *directory = arena_format(&access->arena, "%s/" TABLES_ZNODE, publisher->parent);
    struct name_list tables;
    if (!znode_make_path(access, directory) ||
        !znode_write(access, directory, SPAN_LITERAL(""), ZNODE_WATCHED) ||
        !znode_list(access, directory, &tables))
        return false;
    for (size_t i = 0; i < tables.count; i++)
        if (!remove_if_unwanted(publisher, access, span_of_text(tables.names[i])))
            return false;
    return true;
}

/* Asks ZooKeeper only about the tables that differ from those known to be there. */
static bool write_tables(const struct publisher *publisher, struct znode_access *access,
                         const struct table_state_list *known)
{
    if (known == NULL && !remove_strays(publisher, access))
        return false;
    for (size_t i = 0; known != NULL && i < known->count; i++)
        if (!remove_if_unwanted(publisher, access, known->tables[i].name))
            return false;
    for (size_t i = 0; i < publisher->wanted->count; i++) {
        const struct table_state *table = &publisher->wanted->tables[i];
        const struct table_state *was = known != NULL ? table_state_find(known, table->name) : NULL;
        if ((was == NULL || was->is_enabled != table->is_enabled) &&
            !znode_write(access, table_path(publisher, access, table->name),
                         znode_data_of_table(table->is_enabled, &access->arena), ZNODE_PLAIN))
            return false;
    }
    return true;
}

static void begin_attempt(struct publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    if (publisher->offered != NULL) {
        publisher->wanted = publisher->offered;
        publisher->offered = NULL;
        publisher->is_attempting = true;
    }
    pthread_mutex_unlock(&publisher->lock);
}

static void end_attempt(struct publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    publisher->is_attempting = false;
    pthread_cond_broadcast(&publisher->has_attempted);
    pthread_mutex_unlock(&publisher->lock);
}

static bool publish(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                    struct error *error)
{
    struct publisher *publisher = CONTAINER_OF(duty, struct publisher, publication);
    struct table_state_list *former = publisher->wanted;
    begin_attempt(publisher);
    struct znode_access access = { .handle = handle, .error = error };
    const bool is_published =
        (!is_in_doubt || claim_stake(&access, publisher->parent, publisher->identity)) &&
        (publisher->wanted == NULL ||
         write_tables(publisher, &access, is_in_doubt ? NULL : former));
    end_attempt(publisher);
    arena_release(&access.arena);
    if (former != publisher->wanted)
        free(former);
    return is_published;
}

static void offer_tables(struct table_mirror *mirror, const struct table_state_list *list)
{
    struct publisher *publisher = CONTAINER_OF(mirror, struct publisher, mirror);
    pthread_mutex_lock(&publisher->lock);
    free(publisher->offered);
    publisher->offered = table_state_list_copy(list->tables, list->count);
    publisher->offered_ns = clock_monotonic_ns();
    pthread_mutex_unlock(&publisher->lock);
    zookeeper_session_wake(publisher->session);
}

static void await_tables(struct table_mirror *mirror)
{
    struct publisher *publisher = CONTAINER_OF(mirror, struct publisher, mirror);
    pthread_mutex_lock(&publisher->lock);
    const uint64_t deadline_ns = publisher->offered_ns + MIRROR_WAIT_NS_MAX;
    while ((publisher->offered != NULL || publisher->is_attempting) &&
           zookeeper_session_is_connected(publisher->session) &&
           condition_wait(&publisher->has_attempted, &publisher->lock, deadline_ns))
        continue;
    pthread_mutex_unlock(&publisher->lock);
}

static bool check(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                  struct error *error)
{
    (void)is_in_doubt;
    const struct publisher *publisher = CONTAINER_OF(duty, struct publisher, check);
    struct znode_access access = { .handle = handle, .error = error };
    const bool is_free = claim_check(&access, publisher->parent, publisher->identity);
    arena_release(&access.arena);
    return is_free;
}

struct publisher *publisher_create(struct zookeeper_session *session, const char *parent,
                                   const struct identity *identity)
{
    struct publisher *publisher = memory_alloc(1, sizeof *publisher);
    *publisher = (struct publisher){
        .session = session,
        .parent = parent,
        .identity = identity,
        .check.run = check,
        .publication.run = publish,
        .mirror = { offer_tables, await_tables },
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_attempted = PTHREAD_COND_INITIALIZER,
    };
    return publisher;
}

bool publisher_check(struct publisher *publisher, struct error *error)
{
    return zookeeper_session_run(publisher->session, &publisher->check, error);
}

bool publisher_start(struct publisher *publisher, struct error *error)
{
    return zookeeper_session_add(publisher->session, &publisher->publication, error);
}

void publisher_mirror_tables(struct publisher *publisher, struct table_states *states)
{
    table_states_set_mirror(states, &publisher->mirror);
}

void publisher_destroy(struct publisher *publisher)
{
    free(publisher->offered);
    free(publisher->wanted);
    free(publisher);
}
