/*
 * How a connection opens: six bytes of preamble, then a ConnectionHeader after
 * its 4-byte length. Neither gets a reply unless it is refused.
 *
 *   "HBas" 0 0x50   simple authentication
 *   "HBas" 0 other  SASL: told to fall back, the client still sends one token
 *   "Regist"        asks for the cluster's id, and nothing else
 *   "Securi"        asks for the server's principal; another preamble follows
 */
#ifndef DORSAL_RPC_HANDSHAKE_H
#define DORSAL_RPC_HANDSHAKE_H

#include "base/buffer.h"
#include "base/error.h"
#include "regionstore/hfile/hadoop_codec.h"

#define CLIENT_SERVICE_NAME "ClientService"
#define CLIENT_VERSION(major, minor) ((uint64_t)(major) << 32 | (minor))

/* The rest of a longer name is ignored. */
#define USER_NAME_BYTES_MAX 255

struct rpc_server;

enum cell_format {
    CELLS_IN_PROTOBUF,
    CELLS_IN_BLOCK,
    CELLS_IN_BLOCK_WITH_TAGS,
};

/* What a client said of itself. It does not change afterwards, so any thread may read it. */
struct client_profile {
    const char *service_name;
    bool uses_client_service;
    enum cell_format cell_format;
    const struct hadoop_codec *compressor; /* Of its cell blocks, or NULL. */
    uint64_t version;                      /* 0 if it gave none. */
};

/* Clients before 1.3 lack RequestTooBigException. */
static inline enum error_kind client_request_too_big_kind(const struct client_profile *client)
{
    return client->version >= CLIENT_VERSION(1, 3) ? ERROR_REQUEST_TOO_BIG : ERROR_DO_NOT_RETRY;
}

enum handshake_step {
    HANDSHAKE_PREAMBLE,
    HANDSHAKE_SASL_TOKEN,
    HANDSHAKE_HEADER,
    HANDSHAKE_DONE,
};

enum handshake_status {
    HANDSHAKE_ADVANCED,
    HANDSHAKE_NEEDS_BYTES,
    HANDSHAKE_ANSWERED, /* The client has what it came for: close. */
    HANDSHAKE_REFUSED,  /* With the error. */
};

/* As HBase shortens it: without a Kerberos host or realm. Empty if the client gave none. */
struct user_name {
    char text[USER_NAME_BYTES_MAX + 1];
};

/* Takes one step's bytes from in, and appends any answer to out. The last step sets the user. */
enum handshake_status handshake_advance(enum handshake_step *step, struct span *in,
                                        const struct rpc_server *server,
                                        struct client_profile *client, struct user_name *user,
                                        struct buffer *out, struct error *error);

#endif
