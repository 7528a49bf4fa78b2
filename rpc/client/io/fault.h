/* Why an attempt failed, whether another may follow, and when. For any thread. */
#ifndef DORSAL_CLIENT_FAULT_H
#define DORSAL_CLIENT_FAULT_H

#include "rpc/client/dorsal.h"
#include "rpc/client/io/socket.h"
#include "rpc/client/reply.h"

enum client_remedy {
    CLIENT_GIVE_UP,
    CLIENT_RELOCATE,      /* Look the region up again, after the backoff. */
    CLIENT_BACK_OFF,      /* The region is where it was, but busy. */
    CLIENT_WAIT_AS_ASKED, /* For wait_ms, instead of the backoff. */
    CLIENT_RETRY_AT_ONCE, /* The reply was full, or the scanner is gone. */
};

struct client_fault {
    struct dorsal_error error; /* What to report if no attempt follows. */
    enum client_remedy remedy;
    uint32_t wait_ms;
    bool may_have_run; /* The server may have applied the call, or moved its scanner on. */
};

/* A connection's options, with the defaults filled in. */
struct client_policy {
    uint32_t retries;
    uint32_t pause_ms;
    uint32_t rpc_timeout_ms;
    uint32_t operation_timeout_ms;
};

/* The failures in a row at one server. A zeroed one has none. */
struct client_backoff {
    char server[CLIENT_ADDRESS_BYTES];
    uint32_t failures;
};

/* error may be NULL in both. */
PRINTF_LIKE(3)
void client_error_format(struct dorsal_error *error, enum dorsal_error_kind kind,
                         const char *format, ...);
void client_error_copy(struct dorsal_error *error, const struct dorsal_error *cause);

/* As expressions that are false. */
#define client_fail(...) (client_error_format(__VA_ARGS__), error_result())
#define client_invalid(error, ...) client_fail(error, DORSAL_ERROR_INVALID, __VA_ARGS__)

/* A fault of that kind at that server. Only DORSAL_ERROR_UNAVAILABLE is retried. */
PRINTF_LIKE(4)
void client_fault_format(struct client_fault *fault, enum dorsal_error_kind kind,
                         const char *server, const char *format, ...);

void client_fault_of_exception(struct client_fault *fault, const char *server,
                               const struct client_exception *exception);

/* Counts a failure; at another server, as the first. server is NULL for a failed lookup. */
void client_backoff_count(struct client_backoff *backoff, const char *server);

/* When to try again, after that many failures at the server. */
uint64_t client_retry_time_ns(const struct client_policy *policy, const struct client_fault *fault,
                              uint32_t failures, uint64_t now_ns);

/* Whether another attempt may follow that many. If not, *error says why. */
bool client_may_retry(const struct client_policy *policy, const struct client_fault *fault,
                      uint32_t attempts, bool is_in_time, struct dorsal_error *error);

/* For an operation that starts now. */
uint64_t client_deadline_ns(const struct client_policy *policy);

/* For an attempt that starts now. */
uint32_t client_attempt_timeout_ms(const struct client_policy *policy, uint64_t deadline_ns,
                                   uint64_t now_ns);

#endif
