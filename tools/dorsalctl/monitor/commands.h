/* The commands that read a local server's stats socket. */
#ifndef DORSAL_CTL_MONITOR_COMMANDS_H
#define DORSAL_CTL_MONITOR_COMMANDS_H

#include "tools/dorsalctl/cli/command.h"

extern const struct command stats_command;
extern const struct command top_command;

#endif
