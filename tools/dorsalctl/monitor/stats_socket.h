/* A client of DPDK's telemetry socket, for the commands in docs/monitoring.md. */
#ifndef DORSAL_CTL_STATS_SOCKET_H
#define DORSAL_CTL_STATS_SOCKET_H

#include <jansson.h>

#include "base/error.h"
#include "control/stats/sections.h"

#define EVERY_ENTRY SIZE_MAX

struct stats_socket {
    int fd; /* -1 once it is closed. */
    json_int_t pid;
};

/* The same for a list and for a single object. */
struct section_content {
    json_t *value; /* An array of entries, or the object. The caller releases it. */
    size_t count;  /* How many entries the server has. */
};

enum socket_opening {
    SOCKET_OPEN,
    SOCKET_NOT_DORSAL, /* It is left over from a process that ended, or is another program's. */
    SOCKET_FAILED,
};

enum socket_opening stats_socket_open(struct stats_socket *opened, const char *path,
                                      unsigned timeout_s, struct error *error);
void stats_socket_close(struct stats_socket *socket);

/* Reads as many pages as it takes, and joins the pieces of long strings. */
bool stats_socket_read(struct stats_socket *socket, enum section section, size_t entries_max,
                       struct section_content *content, struct error *error);

#endif
