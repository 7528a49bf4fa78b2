#include "rpc/client/io/fault.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/printable.h"
#include "base/random.h"

#define THROTTLE_WAIT_MARK " - wait "

/*
 * By the class's name without its package. An exception within a Multi has no do_not_retry flag,
 * so the final ones that an action can meet are listed too.
 */
static const struct known_exception {
    const char *name;
    enum dorsal_error_kind kind;
    enum client_remedy remedy;
} known_exceptions[] = {
    { "NotServingRegionException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RELOCATE },
    { "RegionMovedException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RELOCATE },
    { "RegionOpeningException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RELOCATE },
    { "WrongRegionException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RELOCATE },
    { "ServerNotRunningYetException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RELOCATE },
    { "PleaseHoldException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RELOCATE },
    { "RegionTooBusyException", DORSAL_ERROR_UNAVAILABLE, CLIENT_BACK_OFF },
    { "CallQueueTooBigException", DORSAL_ERROR_UNAVAILABLE, CLIENT_BACK_OFF },
    { "CallDroppedException", DORSAL_ERROR_UNAVAILABLE, CLIENT_BACK_OFF },
    { "RpcThrottlingException", DORSAL_ERROR_THROTTLED, CLIENT_WAIT_AS_ASKED },
    { "RetryImmediatelyException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RETRY_AT_ONCE },
    { "MultiActionResultTooLarge", DORSAL_ERROR_UNAVAILABLE, CLIENT_RETRY_AT_ONCE },
    { "UnknownScannerException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RETRY_AT_ONCE },
    { "OutOfOrderScannerNextException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RETRY_AT_ONCE },
    { "ScannerResetException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RETRY_AT_ONCE },
    { "LeaseException", DORSAL_ERROR_UNAVAILABLE, CLIENT_RETRY_AT_ONCE },
    { "TableNotFoundException", DORSAL_ERROR_NOT_FOUND, CLIENT_GIVE_UP },
    { "NoSuchColumnFamilyException", DORSAL_ERROR_NOT_FOUND, CLIENT_GIVE_UP },
    { "NamespaceNotFoundException", DORSAL_ERROR_NOT_FOUND, CLIENT_GIVE_UP },
    { "SnapshotDoesNotExistException", DORSAL_ERROR_NOT_FOUND, CLIENT_GIVE_UP },
    { "TableExistsException", DORSAL_ERROR_EXISTS, CLIENT_GIVE_UP },
    { "NamespaceExistException", DORSAL_ERROR_EXISTS, CLIENT_GIVE_UP },
    { "SnapshotExistsException", DORSAL_ERROR_EXISTS, CLIENT_GIVE_UP },
    { "TableNotEnabledException", DORSAL_ERROR_TABLE_STATE, CLIENT_GIVE_UP },
    { "TableNotDisabledException", DORSAL_ERROR_TABLE_STATE, CLIENT_GIVE_UP },
    { "ThrottlingException", DORSAL_ERROR_THROTTLED, CLIENT_GIVE_UP },
    { "DoNotRetryIOException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "AccessDeniedException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "ConstraintException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "CoprocessorException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "FailedSanityCheckException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "IllegalArgumentException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "OperationConflictException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "QuotaExceededException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "RequestTooBigException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "RowTooBigException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
    { "SpaceLimitingException", DORSAL_ERROR_REFUSED, CLIENT_GIVE_UP },
};

static void format_error(struct dorsal_error *error, enum dorsal_error_kind kind,
                         const char *format, va_list arguments)
{
    *error = (struct dorsal_error){ .kind = kind };
    vsnprintf(error->message, sizeof error->message, format, arguments);
    for (char *each = error->message; *each != '\0'; each++)
        if ((unsigned char)*each < ' ' || *each == '\x7f')
            *each = '?';
}

void client_error_format(struct dorsal_error *error, enum dorsal_error_kind kind,
                         const char *format, ...)
{
    if (error == NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_error(error, kind, format, arguments);
    va_end(arguments);
}

void client_error_copy(struct dorsal_error *error, const struct dorsal_error *cause)
{
    if (error != NULL)
        *error = *cause;
}

void client_fault_format(struct client_fault *fault, enum dorsal_error_kind kind,
                         const char *server, const char *format, ...)
{
    *fault = (struct client_fault){ .remedy = kind == DORSAL_ERROR_UNAVAILABLE ? CLIENT_RELOCATE
                                                                               : CLIENT_GIVE_UP };
    va_list arguments;
    va_start(arguments, format);
    format_error(&fault->error, kind, format, arguments);
    va_end(arguments);
    snprintf(fault->error.server, sizeof fault->error.server, "%s", server);
}

/* Reads "1hr, 2mins, 3sec, 250ms", or the "0.25sec" of older servers. 0 if there is no wait. */
static uint32_t parse_wait_ms(struct span trace)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = { { "hr", 3600e3 }, { "min", 60e3 }, { "sec", 1e3 }, { "ms", 1 } };
    const size_t mark_bytes = strlen(THROTTLE_WAIT_MARK);
    const uint8_t *mark =
        trace.len == 0 ? NULL : memmem(trace.ptr, trace.len, THROTTLE_WAIT_MARK, mark_bytes);
    if (mark == NULL)
        return 0;
    const struct printable wait =
        printable(span_after(trace, (size_t)(mark - trace.ptr) + mark_bytes));

    double total_ms = 0;
    const char *at = wait.text;
    while (isdigit((unsigned char)*at)) {
        /* strtod would follow the host's locale. */
        char *end;
        double amount = (double)strtoull(at, &end, 10);
        if (*end == '.')
            for (uint64_t scale = 10; isdigit((unsigned char)*++end);
                 scale = MIN(10 * scale, UINT32_MAX))
                amount += (*end - '0') / (double)scale;
        for (size_t i = 0; i < COUNT_OF(units); i++)
            if (strncmp(end, units[i].name, strlen(units[i].name)) == 0)
                total_ms += amount * units[i].ms;
        at = end + strspn(end, "hrminsec, ");
    }
    return (uint32_t)MIN(total_ms + 0.5, (double)UINT32_MAX);
}

static const struct known_exception *find_known(const char *java_class)
{
    const char *dot = strrchr(java_class, '.');
    for (size_t i = 0; i < COUNT_OF(known_exceptions); i++)
        if (strcmp(dot == NULL ? java_class : dot + 1, known_exceptions[i].name) == 0)
            return &known_exceptions[i];
    return NULL;
}

void client_fault_of_exception(struct client_fault *fault, const char *server,
                               const struct client_exception *exception)
{
    const struct printable java_class = printable(exception->java_class);
    const struct known_exception *known = find_known(java_class.text);
    const enum dorsal_error_kind usual_kind =
        exception->is_final ? DORSAL_ERROR_REFUSED : DORSAL_ERROR_UNAVAILABLE;

    struct error described;
    client_exception_describe(exception, &described);
    client_fault_format(fault, known != NULL ? known->kind : usual_kind, server, "%s",
                        described.message);
    snprintf(fault->error.exception, sizeof fault->error.exception, "%.*s",
             (int)sizeof fault->error.exception - 1, java_class.text);
    fault->may_have_run = known == NULL;
    if (known != NULL)
        fault->remedy = known->remedy;
    if (fault->remedy == CLIENT_WAIT_AS_ASKED &&
        (fault->wait_ms = parse_wait_ms(exception->text)) == 0)
        fault->remedy = CLIENT_BACK_OFF;
}

void client_backoff_count(struct client_backoff *backoff, const char *server)
{
    if (server != NULL && strcmp(server, backoff->server) != 0) {
        if (backoff->server[0] != '\0')
            backoff->failures = 0;
        snprintf(backoff->server, sizeof backoff->server, "%s", server);
    }
    backoff->failures++;
}

uint64_t client_retry_time_ns(const struct client_policy *policy, const struct client_fault *fault,
                              uint32_t failures, uint64_t now_ns)
{
    static const uint8_t pauses[] = { 1, 2, 3, 5, 10, 20, 40, 100, 100, 100, 100, 200 };
    if (fault->remedy == CLIENT_WAIT_AS_ASKED)
        return now_ns + fault->wait_ms * NS_PER_MS;
    if (fault->remedy == CLIENT_RETRY_AT_ONCE && failures <= 1)
        return now_ns;
    const size_t step = MIN(MAX(failures, 1), COUNT_OF(pauses)) - 1;
    const uint64_t wait_ns = policy->pause_ms * NS_PER_MS * pauses[step];
    struct random jitter = { now_ns };
    return now_ns + wait_ns + random_next(&jitter) % (wait_ns / 100);
}

bool client_may_retry(const struct client_policy *policy, const struct client_fault *fault,
                      uint32_t attempts, bool is_in_time, struct dorsal_error *error)
{
    if (fault->remedy != CLIENT_GIVE_UP && attempts <= policy->retries && is_in_time)
        return true;
    *error = fault->error;
    if (fault->remedy != CLIENT_GIVE_UP && policy->retries > 0)
        snprintf(error->message, sizeof error->message, "%.440s (%s after %u attempt%s)",
                 fault->error.message, attempts > policy->retries ? "gave up" : "out of time",
                 attempts, attempts == 1 ? "" : "s");
    return false;
}

uint64_t client_deadline_ns(const struct client_policy *policy)
{
    return clock_monotonic_ns() + policy->operation_timeout_ms * NS_PER_MS;
}

uint32_t client_attempt_timeout_ms(const struct client_policy *policy, uint64_t deadline_ns,
                                   uint64_t now_ns)
{
    const uint64_t left_ms = (MAX(deadline_ns, now_ns) - now_ns) / NS_PER_MS + 1;
    return (uint32_t)MIN(policy->rpc_timeout_ms, left_ms);
}
