#include "rpc/metering/slow_calls.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"

/* The lcore writes the lines, and an overloaded server has a slow call for each that it answers. */
#define LINES_PER_PERIOD_MAX 10

static struct span keep(uint8_t *room, size_t room_bytes, struct span bytes)
{
    bytes.len = MIN(bytes.len, room_bytes);
    span_put(room, bytes);
    return span_of(room, bytes.len);
}

static void log_call(const struct slow_call_report *call)
{
    log_warning("slow or large call: method=%s total_ms=%" PRIu64 " queued_ms=%" PRIu64
                " request_bytes=%" PRIu64 " reply_bytes=%" PRIu64 " client=%s user=%s region=%s",
                call->method, call->total_ns / NS_PER_MS, call->queued_ns / NS_PER_MS,
                call->request_bytes, call->reply_bytes, address_text(call->address).text,
                printable(call->user).text, printable(call->region).text);
}

void slow_calls_add(struct slow_calls *slow, const struct slow_call_report *call)
{
    struct kept_slow_call *kept = &slow->latest[slow->total++ % SLOW_CALLS_KEPT];
    kept->report = *call;
    kept->report.user = keep(kept->user, sizeof kept->user, call->user);
    kept->report.region = keep(kept->region, sizeof kept->region, call->region);
    if (slow->count_in_period++ < LINES_PER_PERIOD_MAX)
        log_call(call);
}

void slow_calls_end_period(struct slow_calls *slow)
{
    if (slow->count_in_period > LINES_PER_PERIOD_MAX)
        log_warning("%" PRIu64 " more slow or large calls were not logged",
                    slow->count_in_period - LINES_PER_PERIOD_MAX);
    slow->count_in_period = 0;
}
