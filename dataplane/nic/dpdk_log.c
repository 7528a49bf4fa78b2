#include "dataplane/nic/dpdk_log.h"

#include <errno.h>
#include <pthread.h>
#include <rte_errno.h>
#include <rte_log.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"

struct line {
    char *text;
    int level;
};

static struct {
    pthread_mutex_t lock; /* DPDK's own threads log too. */
    bool keeps_chatter;
    bool is_holding;
    pthread_t main_thread;
    struct line *held;
    size_t held_count;
    FILE *other_stdout; /* The stand-in, or while holding the real one. */
    FILE *other_stderr;
} state = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Printed as warnings in the normal course of things. */
static const char *const CHATTER[] = {
    "No legacy callbacks",
    "No DPDK runtime directory",
    "Failed to register mp action callback",
    "skipping unrecognized data section",
    "bpffs",
    "without dispatcher",
};

static bool is_chatter(const struct line *line)
{
    for (size_t i = 0; i < COUNT_OF(CHATTER); i++)
        if (strstr(line->text, CHATTER[i]) != NULL)
            return true;
    return line->level > (int)RTE_LOG_WARNING || line->text[0] == '\0';
}

static void log_line(const struct line *line)
{
    if (!is_chatter(line))
        log_warning("DPDK: %s", line->text);
    else if (state.keeps_chatter)
        log_info("DPDK: %s", line->text);
}

/* glibc lets a program assign to these two, which leaves the descriptors to crash reports. */
static void swap_standard_streams(void)
{
    FILE *const output = stdout;
    FILE *const errors = stderr;
    stdout = state.other_stdout;
    stderr = state.other_stderr;
    state.other_stdout = output;
    state.other_stderr = errors;
    state.is_holding = !state.is_holding;
}

static void take_lines(const char *text, size_t length, int level)
{
    pthread_mutex_lock(&state.lock);
    /* rte_panic is about to abort. */
    if (state.is_holding && level <= (int)RTE_LOG_CRIT)
        swap_standard_streams();
    for (size_t start = 0, end; start < length; start = end + 1) {
        for (end = start; end < length && text[end] != '\n';)
            end++;
        const struct line line = { memory_copy(span_of(text + start, end - start)), level };
        if (state.is_holding) {
            state.held = memory_resize(state.held, state.held_count + 1, sizeof line);
            state.held[state.held_count++] = line;
        } else {
            log_line(&line);
            free(line.text);
        }
    }
    pthread_mutex_unlock(&state.lock);
}

static ssize_t write_log(void *cookie, const char *text, size_t length)
{
    (void)cookie;
    take_lines(text, length, rte_log_cur_msg_loglevel());
    return (ssize_t)length;
}

/* Writes to a stand-in. What other threads print meanwhile is not DPDK's, and passes through. */
static ssize_t write_standard(void *real_stream, const char *text, size_t length)
{
    if (!pthread_equal(pthread_self(), state.main_thread)) {
        fwrite(text, 1, length, real_stream);
        fflush(real_stream);
    } else if (fileno(real_stream) == STDERR_FILENO) {
        take_lines(text, length, RTE_LOG_ERR);
    }
    return (ssize_t)length;
}

static FILE *open_stream(cookie_write_function_t *function, void *cookie)
{
    FILE *stream = fopencookie(cookie, "w", (cookie_io_functions_t){ .write = function });
    if (stream == NULL)
        log_fatal("cannot open a stream for DPDK's log: %s", strerror(errno));
    setlinebuf(stream);
    return stream;
}

void dpdk_log_start(bool keeps_chatter)
{
    state.main_thread = pthread_self();
    state.keeps_chatter = keeps_chatter;
    state.other_stdout = open_stream(write_standard, stdout);
    state.other_stderr = open_stream(write_standard, stderr);
    rte_openlog_stream(open_stream(write_log, NULL));
}

void dpdk_log_hold(void)
{
    pthread_mutex_lock(&state.lock);
    swap_standard_streams();
    pthread_mutex_unlock(&state.lock);
}

const char *dpdk_log_cause(int error_number)
{
    const char *cause = rte_strerror(error_number);
    pthread_mutex_lock(&state.lock);
    for (size_t i = state.held_count; i-- > 0;)
        if (state.held[i].level <= (int)RTE_LOG_ERR && !is_chatter(&state.held[i]))
            cause = state.held[i].text;
    pthread_mutex_unlock(&state.lock);
    return cause;
}

void dpdk_log_release(bool has_succeeded)
{
    pthread_mutex_lock(&state.lock);
    if (state.is_holding)
        swap_standard_streams();
    for (size_t i = 0; i < state.held_count; i++) {
        if (has_succeeded || state.keeps_chatter)
            log_line(&state.held[i]);
        free(state.held[i].text);
    }
    free(state.held);
    state.held = NULL;
    state.held_count = 0;
    pthread_mutex_unlock(&state.lock);
}
