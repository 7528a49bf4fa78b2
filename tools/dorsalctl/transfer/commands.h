/* The commands that move a table's cells to and from CSV and TSV files. */
#ifndef DORSAL_CTL_TRANSFER_COMMANDS_H
#define DORSAL_CTL_TRANSFER_COMMANDS_H

#include "tools/dorsalctl/cli/command.h"

/* An empty field is no cell, so a cell with an empty value needs a field of its own. */
#define EMPTY_VALUE_FIELD "\\x"

extern const struct command import_command;
extern const struct command export_command;

#endif
