/* Outside dorsal.service no file holds the EAL's options, so a fix for them is a whole command. */
#ifndef DORSAL_CTL_START_COMMAND_H
#define DORSAL_CTL_START_COMMAND_H

#include "tools/dorsalctl/doctor/examination.h"

/* The memory that the EAL needs for that many queues in all: see docs/deployment.md. */
int64_t eal_mib(int64_t queue_count, int64_t lcore_count);

/*
 * Starts dorsald from root's shell on those CPUs, with the examination's account, devices and
 * data. With a device, the shell refuses it until NIC_ADDRESS is set.
 */
const char *start_command(const struct examination *exam, const cpu_set_t *cpus);

#endif
