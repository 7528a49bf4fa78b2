/*
 * A shipment is the records that travel in one call to one server: a Multi, or for a lone record a
 * Get or a Mutate. This is its codec. It belongs to the event loop.
 */
#ifndef DORSAL_CLIENT_SHIPMENT_H
#define DORSAL_CLIENT_SHIPMENT_H

#include "rpc/client/data/bundle.h"
#include "rpc/client/data/rows.h"

/* The records for one region. */
struct client_run {
    struct client_location *location;
    struct client_lane *lane;
    struct client_bundle bundle;
};

enum client_verdict {
    CLIENT_UNANSWERED,
    CLIENT_SUCCEEDED,
    CLIENT_CONDITION_FAILED,
    CLIENT_THREW,
};

struct client_answer {
    enum client_verdict verdict;
    struct span exception; /* A NameBytesPair, in the reply. */
    struct dorsal_row row; /* Only if results were asked for. */
};

struct client_shipment {
    struct client_exchange exchange;
    struct client_run *runs;
    size_t run_count;
    size_t record_count;
    size_t bytes;
};

void client_shipment_send(struct client_shipment *shipment, struct client_shared_cluster *cluster,
                          uint32_t timeout_ms);

/* The quick way for the usual reply: true if it has no cells, and each record's success in turn. */
bool client_shipment_is_acknowledged(const struct client_shipment *shipment,
                                     const struct client_reply *reply);

/*
 * Fills in one zeroed answer for each record, run after run. Rows go to results, unless it is NULL.
 * False if the reply is malformed or leaves a record unanswered.
 */
bool client_shipment_read(const struct client_shipment *shipment, const struct client_reply *reply,
                          struct arena *results, struct client_answer *answers);

#endif
