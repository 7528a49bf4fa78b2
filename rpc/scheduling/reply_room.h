/*
 * The bound on the replies that are held for one connection. While too much is
 * unsent, its calls stall. While too much is half built, all stall but one, the
 * leader, which runs to its end. For the connection's core.
 */
#ifndef DORSAL_RPC_REPLY_ROOM_H
#define DORSAL_RPC_REPLY_ROOM_H

#include "rpc/call.h"

/* Whether the call may add to its connection's replies. If not, it has stalled. */
bool reply_room_claim(struct call *call);

/* The call has paused: counts what it has built, and what it may build before it is next seen. */
void reply_room_count(struct call *call);
void reply_room_count_ahead(struct call *call, size_t bytes);

/* The call is ending. */
void reply_room_release(struct call *call);

/* Queues the connection's stalled calls again if they may now run. */
void reply_room_retry_stalled(struct connection *connection);

#endif
