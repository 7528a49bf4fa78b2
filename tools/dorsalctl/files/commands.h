/* The commands that read HBase's files, and need no server. */
#ifndef DORSAL_CTL_FILES_COMMANDS_H
#define DORSAL_CTL_FILES_COMMANDS_H

#include "tools/dorsalctl/cli/command.h"

extern const struct command hfile_command;
extern const struct command wal_command;

#endif
