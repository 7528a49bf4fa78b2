/*
 * Keeps hbase:quota, and publishes what it says to the cores: after each change made
 * here, and at each refresh. But for init and release, all is for the master's thread.
 */
#ifndef DORSAL_QUOTA_KEEPER_H
#define DORSAL_QUOTA_KEEPER_H

#include "base/proto/quota.pb-c.h"
#include "base/settings.h"
#include "control/master/master.h"
#include "rpc/quota/quotas.h"
#include "rpc/server.h"

struct quota_keeper {
    struct master *master;
    struct quotas *quotas; /* NULL without hbase.quota.enabled. */
};

/* Before the loops run. It puts in force what the recovered table holds. */
void quota_keeper_init(struct quota_keeper *keeper, struct master *master,
                       const struct quota_settings *settings);

/* After the loops have stopped. */
void quota_keeper_release(struct quota_keeper *keeper);

/* Once the master is announced: creates the table. A failure of these two is logged. */
void quota_keeper_start(struct quota_keeper *keeper);
void quota_keeper_refresh(struct quota_keeper *keeper);

/* These need quotas to be enabled. What they change is in force when they return. */
bool quota_keeper_set(struct quota_keeper *keeper, const Pb__SetQuotaRequest *request,
                      struct error *error);
bool quota_keeper_switch_throttles(struct quota_keeper *keeper, bool is_on, struct error *error);
bool quota_keeper_switch_exceed_mode(struct quota_keeper *keeper, bool is_on, bool *was_on,
                                     struct error *error);

/* The master's calls about quotas. The executor is the master's thread. */
struct rpc_service quota_service(struct quota_keeper *keeper, struct executor *executor);

#endif
