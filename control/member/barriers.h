/*
 * Table flushes and snapshots as a master runs them for clients before 2.6: through znodes,
 * under flush-table-proc/ and online-snapshot/.
 *
 *   acquired/NAME          the master announces one, with its argument
 *   acquired/NAME/SERVER   every server answers
 *   reached/NAME           the master has heard from those that have the table's regions
 *   reached/NAME/SERVER    a server has done its part
 *   abort/NAME             anyone gives up, with the cause
 */
#ifndef DORSAL_MEMBER_BARRIERS_H
#define DORSAL_MEMBER_BARRIERS_H

#include "control/member/crew.h"
#include "control/node_role.h"

struct barriers {
    struct zookeeper_duty duty;
    struct node *node;
    struct crew *crew;
    atomic_bool is_working; /* One job runs at a time. */
    bool is_pending;        /* The session's thread found work that had not been answered. */
};

/* Adds the duty, as zookeeper_session_add does. Jobs go to the crew until the host is stopping. */
bool barriers_start(struct barriers *barriers, struct node *node, struct crew *crew,
                    struct error *error);

/* Once the host is stopping. No job goes to the crew after this has returned. */
void barriers_stop(struct barriers *barriers);

#endif
