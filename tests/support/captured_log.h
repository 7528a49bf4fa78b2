/* Diverts standard error, and so the log, into memory. One capture at a time. */
#ifndef DORSAL_TEST_CAPTURED_LOG_H
#define DORSAL_TEST_CAPTURED_LOG_H

#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/unit.h"

struct captured_log {
    int saved_fd;
    char text[8192]; /* The start of what was written, once the capture has ended. */
};

static inline void captured_log_begin(struct captured_log *log)
{
    const int fd = memfd_create("log", 0);
    log->saved_fd = dup(STDERR_FILENO);
    require(fd >= 0 && log->saved_fd >= 0);
    dup2(fd, STDERR_FILENO);
    close(fd);
}

static inline void captured_log_end(struct captured_log *log)
{
    const ssize_t bytes = pread(STDERR_FILENO, log->text, sizeof log->text - 1, 0);
    dup2(log->saved_fd, STDERR_FILENO);
    close(log->saved_fd);
    require(bytes >= 0);
    log->text[bytes] = '\0';
}

#define assert_contains(text, part)                  \
    do {                                             \
        if (strstr(text, part) == NULL)              \
            fail_msg("'%s' lacks '%s'", text, part); \
    } while (0)

#endif
