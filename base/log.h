/*
 * The log: one line per call on standard error, from any thread. Control
 * characters are escaped, so text from a client cannot forge a line.
 */
#ifndef DORSAL_LOG_H
#define DORSAL_LOG_H

#include "base/macros.h"

PRINTF_LIKE(1) void log_info(const char *format, ...);
PRINTF_LIKE(1) void log_warning(const char *format, ...);
PRINTF_LIKE(1) void log_error(const char *format, ...);

/* Logs the cause and ends the process at once with status 1, running no clean-up. */
__attribute__((noreturn)) PRINTF_LIKE(1) void log_fatal(const char *format, ...);

#endif
