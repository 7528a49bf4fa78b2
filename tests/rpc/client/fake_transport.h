/* A transport with one stream at a time, whose server is the test, speaking through protobuf-c. */
#ifndef DORSAL_TEST_FAKE_TRANSPORT_H
#define DORSAL_TEST_FAKE_TRANSPORT_H

#include "base/proto/rpc.pb-c.h"
#include "base/protobuf.h"
#include "rpc/client/connection.h"

struct fake_transport {
    struct client_transport transport;
    struct arena arena;                   /* Holds whatever the functions below return. */
    struct client_connection *connection; /* NULL while no stream is open. */
    const char *address;
    struct buffer output;
    const Pb__ConnectionHeader *greeting; /* Once a request has been taken. */
    struct task *scheduled;
};

struct fake_request {
    const Pb__RequestHeader *header;
    struct span header_bytes;
    struct span message;
    struct span cells;
};

void fake_transport_init(struct fake_transport *fake);
void fake_transport_release(struct fake_transport *fake);

/* The oldest request not yet taken. */
struct fake_request fake_take_request(struct fake_transport *fake);

/* Whole frames, with their length. */
struct span fake_reply_frame(struct fake_transport *fake, uint32_t call_id,
                             const ProtobufCMessage *response, struct span cells);
struct span fake_exception_frame(struct fake_transport *fake, uint32_t call_id,
                                 const char *java_class, const char *text);

/* The client must consume all the bytes. */
void fake_deliver(struct fake_transport *fake, struct span bytes);

#endif
