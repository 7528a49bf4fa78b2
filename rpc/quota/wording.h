/* HBase's words for throttles. Its clients read a refusal's type and wait from the message. */
#ifndef DORSAL_RPC_QUOTA_WORDING_H
#define DORSAL_RPC_QUOTA_WORDING_H

#include "base/error.h"
#include "rpc/quota/quota_rules.h"

const char *throttle_type_name(enum throttle_type type);
const char *throttle_period_name(uint32_t period_ms);

/* An RpcThrottlingException: "number of requests exceeded - wait 1min, 2sec, 250ms". */
void throttle_refusal(enum throttle_type type, uint64_t wait_ms, struct error *error);

/* A ThrottlingException: "number of requests exceeded - wait 1mins, 2.25sec". */
void throttle_refusal_of_1_x(enum throttle_type type, uint64_t wait_ms, struct error *error);

#endif
