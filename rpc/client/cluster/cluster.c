#include "rpc/client/cluster/cluster.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/printable.h"

#define DEFAULT_RETRIES 15
#define DEFAULT_PAUSE_MS 100
#define DEFAULT_RPC_TIMEOUT_MS 60000
#define DEFAULT_OPERATION_TIMEOUT_MS 1200000
#define DEFAULT_LINGER_MS 10000
#define DEFAULT_NAMESPACE "default:"

static pthread_once_t process_once = PTHREAD_ONCE_INIT;
static char process_user[256] = CLIENT_DEFAULT_USER;
static pthread_mutex_t clusters_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, client_shared_cluster) clusters;

static void lock_clusters(void)
{
    pthread_mutex_lock(&clusters_lock);
}

static void unlock_clusters(void)
{
    pthread_mutex_unlock(&clusters_lock);
}

/* A child has none of its parent's threads, so it must not share its clusters. */
static void forget_clusters(void)
{
    LIST_INIT(&clusters);
    unlock_clusters();
}

static void prepare_process(void)
{
    pthread_atfork(lock_clusters, unlock_clusters, forget_clusters);
    struct passwd entry;
    struct passwd *found;
    char strings[4 * KIB];
    if (getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found) == 0 && found != NULL)
        snprintf(process_user, sizeof process_user, "%s", entry.pw_name);
}

static void destroy(struct client_shared_cluster *cluster)
{
    client_loop_destroy(&cluster->loop);
    client_registry_release(&cluster->registry);
    free(cluster->user);
    free(cluster);
}

static void *run_loop(void *argument)
{
    struct client_shared_cluster *cluster = argument;
    pthread_setname_np(pthread_self(), "libdorsal");
    client_loop_run(&cluster->loop);
    if (cluster->frees_itself) {
        pthread_detach(pthread_self());
        destroy(cluster);
    }
    return NULL;
}

/* It is deferred, so that what this turn has written, such as a scanner's close, is sent first. */
static void stop(struct task *task)
{
    struct client_shared_cluster *cluster =
        CONTAINER_OF(task, struct client_shared_cluster, stop_task);
    client_locators_release(&cluster->locators);
    client_links_close(&cluster->links);
    cluster->loop.is_stopping = true;
}

static void stop_soon(struct task *task)
{
    task->run = stop;
    task_queue_push(&CONTAINER_OF(task, struct client_shared_cluster, stop_task)->loop.deferred,
                    task);
}

static void stop_if_unused(struct client_timer *timer)
{
    struct client_shared_cluster *cluster =
        CONTAINER_OF(timer, struct client_shared_cluster, linger_timer);
    lock_clusters();
    /* A close that waits for this thread keeps its count, and stops it. */
    if (cluster->connection_count == 0 && !cluster->is_linger_task_posted) {
        LIST_REMOVE(cluster, siblings);
        cluster->frees_itself = true;
        stop_soon(&cluster->stop_task);
    }
    unlock_clusters();
}

static void linger(struct task *task)
{
    struct client_shared_cluster *cluster =
        CONTAINER_OF(task, struct client_shared_cluster, linger_task);
    lock_clusters();
    cluster->is_linger_task_posted = false;
    client_timer_set(&cluster->loop, &cluster->linger_timer, cluster->linger_until_ns,
                     stop_if_unused);
    unlock_clusters();
}

static bool fail_by_errno(struct dorsal_error *error, int number)
{
    char text[128];
    return client_fail(error, DORSAL_ERROR_SYSTEM, "cannot start a connection: %s",
                       strerror_r(number, text, sizeof text));
}

/* It takes the registry, and leaves an empty one. */
static struct client_shared_cluster *start_cluster(struct client_registry *registry,
                                                   const char *user,
                                                   struct client_shortcut *shortcut,
                                                   struct dorsal_error *error)
{
    struct client_shared_cluster *cluster = memory_alloc(1, sizeof *cluster);
    if (getentropy(&cluster->nonce_group, sizeof cluster->nonce_group) != 0 ||
        !client_loop_init(&cluster->loop)) {
        fail_by_errno(error, errno);
        free(cluster);
        return NULL;
    }
    cluster->nonce_group |= 1; /* 0 means none. */
    cluster->user = memory_copy(span_of_text(user));
    cluster->registry = *registry;
    *registry = (struct client_registry){ 0 };
    cluster->links = (struct client_links){
        .loop = &cluster->loop,
        .identity = { .user = cluster->user, .carries_tags = shortcut != NULL },
        .shortcut = shortcut,
    };
    client_locators_init(&cluster->locators, &cluster->registry, &cluster->links);
    const int failure = client_thread_start(&cluster->thread, run_loop, cluster);
    if (failure != 0) {
        fail_by_errno(error, failure);
        destroy(cluster);
        return NULL;
    }
    LIST_INSERT_HEAD(&clusters, cluster, siblings);
    return cluster;
}

static struct client_shared_cluster *join_cluster(struct client_registry *registry,
                                                  const char *user,
                                                  struct client_shortcut *shortcut,
                                                  struct dorsal_error *error)
{
    lock_clusters();
    struct client_shared_cluster *cluster = LIST_FIRST(&clusters);
    while (cluster != NULL &&
           (strcmp(cluster->user, user) != 0 || cluster->links.shortcut != shortcut ||
            !client_registry_equal(&cluster->registry, registry)))
        cluster = LIST_NEXT(cluster, siblings);
    if (cluster == NULL)
        cluster = start_cluster(registry, user, shortcut, error);
    if (cluster != NULL)
        cluster->connection_count++;
    unlock_clusters();
    return cluster;
}

static uint32_t option(uint32_t given, uint32_t usual)
{
    return given == 0 ? usual : given;
}

/* Servers read a timeout as signed. */
static uint32_t duration_option(uint32_t given, uint32_t usual)
{
    return MIN(option(given, usual), INT32_MAX);
}

const char *dorsal_version(void)
{
    return DORSAL_VERSION;
}

struct dorsal *dorsal_connect(const struct dorsal_options *options, struct dorsal_error *error)
{
    return client_connect_within_server(options, NULL, error);
}

struct dorsal *client_connect_within_server(const struct dorsal_options *options,
                                            struct client_shortcut *shortcut,
                                            struct dorsal_error *error)
{
    static const struct dorsal_options defaults = { 0 };
    options = options != NULL ? options : &defaults;
    pthread_once(&process_once, prepare_process);

    struct client_registry registry;
    struct client_shared_cluster *cluster = NULL;
    if (client_registry_parse(&registry, options, error))
        cluster = join_cluster(&registry, options->user != NULL ? options->user : process_user,
                               shortcut, error);
    client_registry_release(&registry);
    if (cluster == NULL)
        return NULL;

    struct dorsal *connection = memory_alloc(1, sizeof *connection);
    connection->cluster = cluster;
    connection->policy = (struct client_policy){
        .retries = options->retries == DORSAL_NONE ? 0 : option(options->retries, DEFAULT_RETRIES),
        .pause_ms = duration_option(options->pause_ms, DEFAULT_PAUSE_MS),
        .rpc_timeout_ms = duration_option(options->rpc_timeout_ms, DEFAULT_RPC_TIMEOUT_MS),
        .operation_timeout_ms =
            duration_option(options->operation_timeout_ms, DEFAULT_OPERATION_TIMEOUT_MS),
    };
    connection->linger_ms = option(options->linger_ms, DEFAULT_LINGER_MS);
    return connection;
}

void dorsal_close(struct dorsal *connection)
{
    if (connection == NULL)
        return;
    struct client_shared_cluster *cluster = connection->cluster;
    lock_clusters();
    const bool stops_now = cluster->connection_count == 1 && connection->linger_ms == DORSAL_NONE;
    if (stops_now) {
        LIST_REMOVE(cluster, siblings);
        client_post(connection, &cluster->stop_task, stop_soon);
    } else if (--cluster->connection_count == 0) {
        cluster->linger_until_ns = clock_monotonic_ns() + connection->linger_ms * NS_PER_MS;
        if (!cluster->is_linger_task_posted)
            client_post(connection, &cluster->linger_task, linger);
        cluster->is_linger_task_posted = true;
    }
    unlock_clusters();
    if (stops_now) {
        pthread_join(cluster->thread, NULL);
        destroy(cluster);
    }
    free(connection);
}

/* Bytes above ASCII are left to the server, which allows any letter. */
static bool is_name(struct span name, const char *punctuation)
{
    for (size_t i = 0; i < name.len; i++) {
        const uint8_t byte = name.ptr[i];
        const bool is_letter = ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') || byte >= 0x80;
        if (!is_letter && (byte < '0' || byte > '9') && byte != '_' &&
            (i == 0 || strchr(punctuation, byte) == NULL))
            return false;
    }
    return name.len > 0;
}

bool client_table_init(struct dorsal_table *table, const struct dorsal *connection,
                       const char *name, struct dorsal_error *error)
{
    const struct span whole = span_of_text(name != NULL ? name : "");
    const uint8_t *colon = memchr(whole.ptr, ':', whole.len);
    const size_t prefix_bytes = colon == NULL ? 0 : (size_t)(colon - whole.ptr) + 1;
    if (whole.len >= sizeof table->name || !is_name(span_after(whole, prefix_bytes), "-.") ||
        (colon != NULL && !is_name(span_of(whole.ptr, prefix_bytes - 1), "")))
        return client_invalid(error,
                              "'%s' is not a table's name: [NAMESPACE:]TABLE, of letters, digits "
                              "and _, and within TABLE - and . too",
                              printable(whole).text);
    const bool is_default = span_starts_with(whole, SPAN_LITERAL(DEFAULT_NAMESPACE));
    table->connection = connection;
    *span_put((uint8_t *)table->name, span_after(whole, is_default ? prefix_bytes : 0)) = '\0';
    return true;
}

struct dorsal_table *dorsal_table_open(struct dorsal *connection, const char *name,
                                       struct dorsal_error *error)
{
    struct dorsal_table *table = memory_alloc(1, sizeof *table);
    if (client_table_init(table, connection, name, error))
        return table;
    free(table);
    return NULL;
}

void dorsal_table_close(struct dorsal_table *table)
{
    free(table);
}
