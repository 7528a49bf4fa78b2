#include "control/quota/quota_settings.h"

#define SECOND_MS 1000

struct quotas *quotas_of_settings(const struct quota_settings *settings, unsigned core_count)
{
    if (!settings->is_enabled)
        return NULL;
    struct quota_options options = {
        .core_count = core_count,
        .refill_step_ms =
            settings->refills_in_steps ? (uint32_t)MIN(settings->refill_step_ms, SECOND_MS) : 0,
        .read_unit_bytes = settings->read_unit_bytes,
        .write_unit_bytes = settings->write_unit_bytes,
        .counts_only_results = settings->counts_only_results,
    };
    const int64_t per_second[THROTTLE_TYPES] = {
        [THROTTLE_REQUEST_NUMBER] = settings->default_requests,
        [THROTTLE_REQUEST_SIZE] = settings->default_request_bytes,
        [THROTTLE_READ_NUMBER] = settings->default_reads,
        [THROTTLE_READ_SIZE] = settings->default_read_bytes,
        [THROTTLE_WRITE_NUMBER] = settings->default_writes,
        [THROTTLE_WRITE_SIZE] = settings->default_write_bytes,
        [THROTTLE_ATOMIC_REQUEST_NUMBER] = settings->default_atomic_requests,
        [THROTTLE_ATOMIC_READ_SIZE] = settings->default_atomic_read_bytes,
        [THROTTLE_ATOMIC_WRITE_SIZE] = settings->default_atomic_write_bytes,
    };
    for (enum throttle_type type = 0; type < THROTTLE_TYPES; type++)
        options.default_user_rates[type] = (struct rate){ MAX(per_second[type], 0), SECOND_MS };
    return quotas_create(&options);
}
