#ifndef DORSAL_CTL_DOCTOR_COMMANDS_H
#define DORSAL_CTL_DOCTOR_COMMANDS_H

#include "tools/dorsalctl/cli/command.h"

extern const struct command doctor_command;

#endif
