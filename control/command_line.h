/* dorsald's own options: those after the EAL's. */
#ifndef DORSAL_COMMAND_LINE_H
#define DORSAL_COMMAND_LINE_H

#include "base/endpoint.h"
#include "control/tuning.h"
#include "control/zookeeper/cluster_key.h"
#include "dataplane/nic/nic_options.h"

extern const char command_line_help[];

/* Where an option and a setting say the same thing, this holds the outcome. */
struct command_line {
    bool wants_help;
    bool wants_version; /* With either of these two, nothing else is filled in. */

    bool has_listed_settings; /* On standard output, which is all that --print-settings asks. */

    struct settings settings;
    struct tuning tuning;
    const char *data_path;
    struct endpoint listen;
    uint16_t lookup_port;         /* 0 for none. */
    struct cluster_key zookeeper; /* Its servers are NULL for none. */
    bool joins;                   /* The cluster that is there. */
    bool uses_sockets;
    bool uses_nic;
    struct nic_options nic;
    bool serves_http;
    struct endpoint http;
};

/* It borrows from argv. Release it whether or not this succeeds. */
bool command_line_parse(int argc, char **argv, struct command_line *line, struct error *error);
void command_line_release(struct command_line *line);

#endif
