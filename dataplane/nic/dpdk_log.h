/*
 * What DPDK and the libraries under it print. Chatter is dropped and warnings go
 * to base/log.h. Around a step that may fail they are held back, so that a failure
 * becomes one line that names its cause. These functions are for the main thread.
 */
#ifndef DORSAL_DPDK_LOG_H
#define DORSAL_DPDK_LOG_H

#include <stdbool.h>

/* Before the EAL starts. */
void dpdk_log_start(bool keeps_chatter);

/* Until the release, standard error is held back too, and standard output is dropped. */
void dpdk_log_hold(void);

/* The first error held back, or else the text of error_number. Valid until the release. */
const char *dpdk_log_cause(int error_number);

/* Logs what was held back if the step succeeded, and drops it if not. */
void dpdk_log_release(bool has_succeeded);

#endif
