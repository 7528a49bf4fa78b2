/* The least that a server can do for a socket: accept, read once, send that back, and close. */
#ifndef DORSAL_BENCH_ECHO_SERVER_H
#define DORSAL_BENCH_ECHO_SERVER_H

#include "base/error.h"

#define ECHO_BYTES_MAX KIB

/* Says on standard output where it listens, and then returns only if it fails. */
bool echo_server_run(const char *address, struct error *error);

#endif
