#include "control/zookeeper/session.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/worker.h"

#define TICK_MS 1000
#define OPEN_MS_MAX 10000
#define CLOSE_MS_MAX 5000
#define CONNECTION_POLL_US 2000

/*
 * A ZooKeeper that has lost its data turns away, for ever, a handle that has seen later
 * transactions than it has. So a handle that stays unconnected for this long is replaced.
 */
#define HANDLE_PATIENCE_MS_MAX 5000

struct zookeeper_session {
    const char *servers;
    int timeout_ms;
    struct worker *thread;

    /* Shared with the library's threads, and with whoever wakes the session. */
    atomic_int state; /* The last that the handle reported, or 0. */
    atomic_bool is_vital;
    atomic_bool is_in_doubt;
    atomic_bool is_woken;
    struct task wake;

    /* The thread's own. */
    bool is_open;
    bool was_connected;
    zhandle_t *handle; /* NULL if the last attempt to make one failed. */
    clientid_t id;     /* Zero until there is a session to resume. */
    uint64_t unconnected_since_ns;
    struct zookeeper_duty *duties;
};

/* On the library's thread, for the session's changes of state and for every watch. */
static void note_event(zhandle_t *handle, int type, int state, const char *path, void *context)
{
    (void)handle, (void)path;
    struct zookeeper_session *session = context;
    if (state == ZOO_EXPIRED_SESSION_STATE && session->is_vital)
        log_fatal("the ZooKeeper session has expired, so the master takes this server for dead");
    session->is_in_doubt = true;
    if (type == ZOO_SESSION_EVENT)
        session->state = state;
    zookeeper_session_wake(session);
}

static void close_handle(struct zookeeper_session *session)
{
    if (session->handle != NULL)
        zookeeper_close(session->handle);
    session->handle = NULL;
    session->state = 0;
}

static void replace_handle(struct zookeeper_session *session)
{
    close_handle(session);
    session->unconnected_since_ns = clock_monotonic_ns();
    session->handle =
        zookeeper_init(session->servers, note_event, session->timeout_ms, &session->id, session, 0);
}

static bool has_waited(const struct zookeeper_session *session, int limit_ms)
{
    return clock_monotonic_ns() - session->unconnected_since_ns >
           (uint64_t)MIN(limit_ms, session->timeout_ms) * NS_PER_MS;
}

static bool keep_connected(struct zookeeper_session *session)
{
    const int state = session->state;
    const bool is_connected = state == ZOO_CONNECTED_STATE;
    if (is_connected && !session->was_connected) {
        session->id = *zoo_client_id(session->handle);
        log_info("connected to ZooKeeper at %s again", session->servers);
    } else if (!is_connected && session->was_connected) {
        session->unconnected_since_ns = clock_monotonic_ns();
        log_warning("lost the connection to ZooKeeper at %s; serving on", session->servers);
    }
    session->was_connected = is_connected;

    if (state == ZOO_EXPIRED_SESSION_STATE) {
        log_warning("the ZooKeeper session has expired; opening another");
        session->id = (clientid_t){ 0 };
        replace_handle(session);
    } else if (!is_connected && has_waited(session, HANDLE_PATIENCE_MS_MAX)) {
        replace_handle(session);
    }
    return is_connected;
}

static void tend(struct zookeeper_session *session, bool runs_every_duty)
{
    if (!session->is_open || !keep_connected(session))
        return;
    const bool is_in_doubt = atomic_exchange(&session->is_in_doubt, false);
    for (struct zookeeper_duty *duty = session->duties; duty != NULL; duty = duty->next) {
        if (!runs_every_duty && !is_in_doubt && !duty->has_failed)
            continue;
        struct error error;
        const bool has_failed =
            !duty->run(duty, session->handle, is_in_doubt || duty->has_failed, &error);
        if (has_failed && !duty->has_failed)
            log_error("%s; trying again every second", error.message);
        duty->has_failed = has_failed;
    }
}

static void tick(void *session)
{
    tend(session, false);
}

static void awake(struct task *task)
{
    struct zookeeper_session *session = CONTAINER_OF(task, struct zookeeper_session, wake);
    atomic_exchange(&session->is_woken, false);
    tend(session, true);
}

void zookeeper_session_wake(struct zookeeper_session *session)
{
    if (!atomic_exchange(&session->is_woken, true))
        executor_post(worker_executor(session->thread), &session->wake, awake);
}

void zookeeper_session_make_vital(struct zookeeper_session *session)
{
    session->is_vital = true;
}

bool zookeeper_session_is_connected(const struct zookeeper_session *session)
{
    return session->state == ZOO_CONNECTED_STATE;
}

struct zookeeper_session *zookeeper_session_create(const char *servers, int timeout_ms)
{
    zoo_set_debug_level(0); /* The library would write lines for each attempt to connect. */
    struct zookeeper_session *session = memory_alloc(1, sizeof *session);
    session->servers = servers;
    session->timeout_ms = timeout_ms;
    session->thread = worker_start(&(struct worker_options){ "zookeeper", tick, session, TICK_MS });
    return session;
}

/* Only a connected handle can end its session, and a member's regions wait for that end. */
static void await_last_connection(const struct zookeeper_session *session)
{
    if (zookeeper_session_is_connected(session))
        return;
    log_info("waiting for ZooKeeper at %s, to end the session", session->servers);
    for (int waited_us = 0; waited_us < CLOSE_MS_MAX * 1000; waited_us += CONNECTION_POLL_US) {
        usleep(CONNECTION_POLL_US);
        if (zookeeper_session_is_connected(session) || session->state == ZOO_EXPIRED_SESSION_STATE)
            return;
    }
    log_warning("cannot end the session, so the master will reassign this server's regions only "
                "when it has expired");
}

static void close_session(void *argument)
{
    struct zookeeper_session *session = argument;
    session->is_open = false;
    if (atomic_exchange(&session->is_vital, false))
        await_last_connection(session);
    close_handle(session);
}

void zookeeper_session_destroy(struct zookeeper_session *session)
{
    executor_call(worker_executor(session->thread), close_session, session);
    worker_stop(session->thread);
    free(session);
}

struct errand {
    struct zookeeper_session *session;
    struct zookeeper_duty *duty;
    struct error *error;
    bool has_succeeded;
};

static bool send_errand(void (*function)(void *errand), struct errand errand)
{
    executor_call(worker_executor(errand.session->thread), function, &errand);
    return errand.has_succeeded;
}

static bool await_first_connection(struct zookeeper_session *session, struct error *error)
{
    replace_handle(session);
    if (session->handle == NULL)
        return error_set(error, ERROR_IO, "cannot resolve ZooKeeper's address %s",
                         session->servers);
    while (!zookeeper_session_is_connected(session)) {
        if (has_waited(session, OPEN_MS_MAX))
            return error_set(error, ERROR_IO, "no ZooKeeper answered at %s within %d ms",
                             session->servers, MIN(OPEN_MS_MAX, session->timeout_ms));
        usleep(CONNECTION_POLL_US);
    }
    session->id = *zoo_client_id(session->handle);
    session->is_open = session->was_connected = true;
    return true;
}

static void open_session(void *argument)
{
    struct errand *errand = argument;
    errand->has_succeeded = await_first_connection(errand->session, errand->error);
}

bool zookeeper_session_open(struct zookeeper_session *session, struct error *error)
{
    return send_errand(open_session, (struct errand){ .session = session, .error = error });
}

static void run_duty(void *argument)
{
    struct errand *errand = argument;
    const struct zookeeper_session *session = errand->session;
    errand->has_succeeded =
        zookeeper_session_is_connected(session)
            ? errand->duty->run(errand->duty, session->handle, true, errand->error)
            : error_set(errand->error, ERROR_IO, "lost the connection to ZooKeeper at %s",
                        session->servers);
}

bool zookeeper_session_run(struct zookeeper_session *session, struct zookeeper_duty *duty,
                           struct error *error)
{
    return send_errand(run_duty, (struct errand){ session, duty, error, false });
}

static void add_duty(void *argument)
{
    struct errand *errand = argument;
    run_duty(errand);
    if (!errand->has_succeeded)
        return;
    struct zookeeper_duty **end = &errand->session->duties;
    while (*end != NULL)
        end = &(*end)->next;
    *end = errand->duty;
}

bool zookeeper_session_add(struct zookeeper_session *session, struct zookeeper_duty *duty,
                           struct error *error)
{
    return send_errand(add_duty, (struct errand){ session, duty, error, false });
}
