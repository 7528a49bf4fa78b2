/* The few lines about the whole server with which stats and top begin. */
#ifndef DORSAL_CTL_SUMMARY_H
#define DORSAL_CTL_SUMMARY_H

#include "base/arena.h"
#include "tools/dorsalctl/monitor/stats_socket.h"

#define SUMMARY_LINES_MAX 16

struct summary {
    const char *lines[SUMMARY_LINES_MAX]; /* They hold no control character. */
    size_t count;
    size_t first_warning; /* The lines from there on ask for attention. */
};

/* The lines are in the arena. */
bool summary_read(struct stats_socket *socket, struct summary *summary, struct arena *arena,
                  struct error *error);

#endif
