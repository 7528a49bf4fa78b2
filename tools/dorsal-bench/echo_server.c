#include "tools/dorsal-bench/echo_server.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/endpoint.h"

/* As dorsald does by default. Sleeping sooner would charge the client for waking us. */
#define SPIN_NS NS_PER_MS
#define SILENCE_MS_MAX 10000

static void await_input(int fd)
{
    struct pollfd wanted = { .fd = fd, .events = POLLIN };
    const uint64_t spin_until_ns = clock_monotonic_ns() + SPIN_NS;
    while (clock_monotonic_ns() < spin_until_ns)
        if (poll(&wanted, 1, 0) != 0)
            return;
    poll(&wanted, 1, SILENCE_MS_MAX);
}

static void answer(int fd)
{
    char bytes[ECHO_BYTES_MAX];
    ssize_t count = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) {
        await_input(fd);
        count = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
    }
    if (count > 0)
        send(fd, bytes, (size_t)count, MSG_NOSIGNAL);
    close(fd);
}

/* Returns with errno set. */
static void serve(int listener)
{
    for (;;) {
        const int fd = accept(listener, NULL, NULL);
        if (fd >= 0)
            answer(fd);
        else if (errno == EAGAIN)
            await_input(listener);
        else if (errno != ECONNABORTED)
            return;
    }
}

bool echo_server_run(const char *address, struct error *error)
{
    struct endpoint local;
    if (!endpoint_parse(address, &local, error))
        return false;
    struct sockaddr_in bound = endpoint_to_socket_address(local);
    socklen_t length = sizeof bound;
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&bound, length) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&bound, &length) == 0) {
        printf("echoing on %s\n", endpoint_text(endpoint_from_socket_address(&bound)).text);
        fflush(stdout);
        serve(listener);
    }
    error_format(error, ERROR_IO, "cannot serve on %s: %s", address, strerror(errno));
    if (listener >= 0)
        close(listener);
    return false;
}
