/* What --help prints. */
#ifndef DORSAL_CTL_HELP_H
#define DORSAL_CTL_HELP_H

#include <stdio.h>

#include "tools/dorsalctl/cli/command.h"

void help_print_overview(FILE *out, const struct command_group *groups);
void help_print_command(FILE *out, const struct command *command);

#endif
