/* Outside dorsal.service no file holds the EAL's options, so a fix for them is a whole command. */
#ifndef DORSAL_CTL_START_COMMAND_H
#define DORSAL_CTL_START_COMMAND_H

#include "tools/dorsalctl/doctor/examination.h"

/*
 * Starts dorsald from root's shell on those CPUs, with the examination's account, devices and
 * data. With a device, the shell refuses it until NIC_ADDRESS is set.
 */
const char *start_command(const struct examination *exam, const char *cpu_list);

#endif
