/*
 * Calls to whichever master is active. A link has one user at a time, which it blocks. A master
 * that answers that this server is dead ends the process.
 */
#ifndef DORSAL_MEMBER_MASTER_LINK_H
#define DORSAL_MEMBER_MASTER_LINK_H

#include "base/proto/membership.pb-c.h"
#include "control/member/cluster_view.h"
#include "rpc/client/caller.h"

struct master_link {
    struct cluster_view *view;
    struct client_caller *caller;
    atomic_bool is_interrupted;

    /* Its user may change these. */
    const char *service; /* At first RegionServerStatusService. */
    uint32_t timeout_ms; /* Of one attempt. */
};

struct master_call {
    const char *method;
    const ProtobufCMessage *request;
    const ProtobufCMessageDescriptor *response_type;
};

/* The master takes the version for this server's. Close it whether or not this succeeds. */
bool master_link_open(struct master_link *link, struct cluster_view *view, const char *version,
                      struct error *error);
void master_link_close(struct master_link *link);

/* One attempt. The response lives in the arena. */
void *master_link_try(struct master_link *link, struct master_call call, struct arena *arena,
                      struct dorsal_error *failure);

/* One attempt to learn up to which sequence id the region has been flushed. */
bool master_link_ask_flushed_id(struct master_link *link, struct span encoded_name, int64_t *id,
                                struct dorsal_error *failure);

/* Tries until some master answers. NULL only once the link has been interrupted. */
void *master_link_insist(struct master_link *link, struct master_call call, struct arena *arena);

/* Any thread. The call that is under way fails, and so does every later one. */
void master_link_interrupt(struct master_link *link);

/* The form in which a master is told of a failure here. In the arena; it borrows both. */
Pb__ForeignExceptionMessage *foreign_exception_of(const struct error *failure,
                                                  const char *server_name, struct arena *arena);

/* Whether the master threw the Java exception of that name, which is without its package. */
bool master_threw(const struct dorsal_error *failure, const char *exception);

#endif
