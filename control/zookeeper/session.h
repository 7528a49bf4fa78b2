/*
 * This server's session with a real ZooKeeper, and the one thread that waits for it.
 * The session is resumed after a broken connection, and replaced once it has expired, unless
 * it has been made vital.
 *
 * Whatever the server keeps in ZooKeeper is a duty: a function that makes some znodes
 * what they should be now, whatever they were. Duties run on the session's thread after
 * each connection, after a watch has fired, when woken, and each second until they succeed.
 * So none of them needs to tell a restart from an expiry, or to know if a lost write took.
 */
#ifndef DORSAL_ZOOKEEPER_SESSION_H
#define DORSAL_ZOOKEEPER_SESSION_H

/* The library hides its blocking calls without THREADED, and has a struct buffer of its own. */
#define THREADED
#define buffer zookeeper_buffer
#include <zookeeper/zookeeper.h>
#undef buffer

#include "base/error.h"

struct zookeeper_session;

struct zookeeper_duty {
    /*
     * is_in_doubt is false only if the last run succeeded, and since then the
     * connection has held and no watch has fired. The handle lasts for the run.
     */
    bool (*run)(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                struct error *error);

    /* The session's. */
    struct zookeeper_duty *next;
    bool has_failed;
};

/* Starts the thread, as worker_start does, but not yet the session. servers outlives it. */
struct zookeeper_session *zookeeper_session_create(const char *servers, int timeout_ms);

/*
 * Ends the session, and with it the ephemeral znodes. No duty runs afterwards. A vital session
 * that has no connection waits a few seconds for one; without any, it is left to expire.
 */
void zookeeper_session_destroy(struct zookeeper_session *session);

/* These three wait, and are for any thread that may, other than the session's. */

/* Fails if no server answers within ten seconds, or within the timeout if that is less. */
bool zookeeper_session_open(struct zookeeper_session *session, struct error *error);

/* Runs the duty once, and forgets it. */
bool zookeeper_session_run(struct zookeeper_session *session, struct zookeeper_duty *duty,
                           struct error *error);

/* Runs the duty and, if it succeeds, keeps it for as long as the session object lasts. */
bool zookeeper_session_add(struct zookeeper_session *session, struct zookeeper_duty *duty,
                           struct error *error);

/* Any thread; none of these waits. */

/* From now on the session is never replaced: its expiry ends the process at once. */
void zookeeper_session_make_vital(struct zookeeper_session *session);
void zookeeper_session_wake(struct zookeeper_session *session);
bool zookeeper_session_is_connected(const struct zookeeper_session *session);

#endif
