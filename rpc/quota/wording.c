#include "rpc/quota/wording.h"

#include <inttypes.h>

#define SECOND_MS UINT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)

#define WORDS(name, phrase) [THROTTLE_##name] = { #name, phrase " exceeded - wait " }

static const struct {
    const char *name;
    const char *refusal;
} words[THROTTLE_TYPES] = {
    WORDS(REQUEST_NUMBER, "number of requests"),
    WORDS(REQUEST_SIZE, "request size limit"),
    WORDS(REQUEST_CAPACITY_UNIT, "request capacity unit"),
    WORDS(ATOMIC_REQUEST_NUMBER, "atomic request number"),
    WORDS(WRITE_NUMBER, "number of write requests"),
    WORDS(WRITE_SIZE, "write size limit"),
    WORDS(WRITE_CAPACITY_UNIT, "write capacity unit"),
    WORDS(ATOMIC_WRITE_SIZE, "atomic write size"),
    WORDS(READ_NUMBER, "number of read requests"),
    WORDS(READ_SIZE, "read size limit"),
    WORDS(READ_CAPACITY_UNIT, "read capacity unit"),
    WORDS(ATOMIC_READ_SIZE, "atomic read size"),
};

const char *throttle_type_name(enum throttle_type type)
{
    return words[type].name;
}

const char *throttle_period_name(uint32_t period_ms)
{
    switch (period_ms) {
    case 1:
        return "msec";
    case SECOND_MS:
        return "sec";
    case MINUTE_MS:
        return "min";
    case HOUR_MS:
        return "hour";
    default:
        return "day";
    }
}

void throttle_refusal(enum throttle_type type, uint64_t wait_ms, struct error *error)
{
    const uint64_t hours = wait_ms / HOUR_MS;
    const uint64_t minutes = wait_ms % HOUR_MS / MINUTE_MS;
    const uint64_t seconds = wait_ms % MINUTE_MS / SECOND_MS;
    const char *const hour_units[] = { "", "hr, ", "hrs, " };
    const char *const minute_units[] = { "", "min, ", "mins, " };
    /* With a precision of 0, a 0 prints as nothing. */
    error_format(
        error, ERROR_RPC_THROTTLING, "%s%.0" PRIu64 "%s%.0" PRIu64 "%s%.0" PRIu64 "%s%" PRIu64 "ms",
        words[type].refusal, hours, hour_units[MIN(hours, 2)], minutes,
        minute_units[MIN(minutes, 2)], seconds, seconds > 0 ? "sec, " : "", wait_ms % SECOND_MS);
}

void throttle_refusal_of_1_x(enum throttle_type type, uint64_t wait_ms, struct error *error)
{
    const uint64_t hours = wait_ms / HOUR_MS;
    const uint64_t minutes = wait_ms % HOUR_MS / MINUTE_MS;
    const uint64_t hundredths = (wait_ms % MINUTE_MS + 5) / 10;
    error_format(error, ERROR_THROTTLING,
                 "%s%.0" PRIu64 "%s%.0" PRIu64 "%s%" PRIu64 ".%02" PRIu64 "sec",
                 words[type].refusal, hours, hours > 0 ? "hrs, " : "", minutes,
                 minutes > 0 ? "mins, " : "", hundredths / 100, hundredths % 100);
}
