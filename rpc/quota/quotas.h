/* The quotas of the server: one worker publishes them by RCU, and the cores enforce them. */
#ifndef DORSAL_RPC_QUOTAS_H
#define DORSAL_RPC_QUOTAS_H

#include <pthread.h>

#include "rpc/quota/default_users.h"
#include "rpc/quota/shortcut.h"

struct quotas {
    atomic_bool is_throttling; /* The switch is on, and there is some limit. */
    _Atomic(struct quota_map *) map;
    struct shortcuts *shortcuts; /* Each core's. */
    struct default_users *default_users;
    struct quota_options options;

    /* Keeps the map from being replaced during a report. */
    alignas(CACHE_LINE_BYTES) pthread_mutex_t report_lock;
};

/* It throttles nothing until the first publication. */
struct quotas *quotas_create(const struct quota_options *options);

/* After the loops have stopped. It takes NULL. */
void quotas_destroy(struct quotas *quotas);

/* From the worker, at least once a month. When it returns, every core goes by these rules. */
void quotas_publish(struct quotas *quotas, struct quota_rules rules, bool is_switched_on);

/* From the worker. It suspends or resumes the rules that were last published. */
void quotas_switch(struct quotas *quotas, bool is_on);

#endif
