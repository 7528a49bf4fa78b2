/* A TCP stream on the event loop. Nothing here blocks: a helper thread resolves host names. */
#ifndef DORSAL_CLIENT_SOCKET_H
#define DORSAL_CLIENT_SOCKET_H

#include "base/buffer.h"
#include "rpc/client/io/event_loop.h"

/* HOST:PORT or [IPV6]:PORT with its NUL, as in struct dorsal_error. */
#define CLIENT_ADDRESS_BYTES 128

struct client_socket;

/* Neither is called from within a function below. Both may close the socket. */
struct client_socket_owner {
    /* Returns how many bytes it consumed. The rest come again, with more. */
    size_t (*receive)(struct client_socket_owner *owner, struct span bytes);
    /* It must close the socket. */
    void (*lose)(struct client_socket_owner *owner, const char *reason);
};

/* The stream takes output at once. Any failure comes to the owner's lose. */
struct client_socket *client_socket_open(struct client_loop *loop, const char *address,
                                         struct client_socket_owner *owner);

/* The same over a non-blocking socket that is connected already, which it takes over. */
struct client_socket *client_socket_adopt(struct client_loop *loop, int fd,
                                          struct client_socket_owner *owner);

/* The queue to append to. It is sent at the end of the loop's turn. */
struct buffer *client_socket_output(struct client_socket *stream);

/* If not, the peer has seen none of the output. */
bool client_socket_has_connected(const struct client_socket *stream);

void client_socket_close(struct client_socket *stream);

/* Stores the text as an address, if it is printable, fits, and ends in a port. */
bool client_address_set(char address[CLIENT_ADDRESS_BYTES], struct span text);

#endif
