/*
 * A member's quotas. HBase's master keeps them: the follower reads hbase:quota as any client
 * would, wherever it is hosted, and the throttle switch from ZooKeeper, and publishes both
 * to the cores. It has a thread of its own.
 */
#ifndef DORSAL_QUOTA_FOLLOWER_H
#define DORSAL_QUOTA_FOLLOWER_H

#include "base/settings.h"
#include "control/zookeeper/cluster_key.h"
#include "control/zookeeper/session.h"
#include "rpc/quota/quotas.h"

struct quota_follower;
struct host;

/* What they point to outlives the follower. */
struct quota_follower_options {
    struct host *host;
    const struct quota_settings *settings;
    const struct cluster_key *cluster;
    struct zookeeper_session *zookeeper;
};

/* Before the loops run. Its threads take the caller's CPU affinity. */
struct quota_follower *quota_follower_create(const struct quota_follower_options *options);

/* For the RPC server and the stats. NULL without hbase.quota.enabled. */
struct quotas *quota_follower_quotas(const struct quota_follower *follower);

/* Once the session is open and the server has joined. It does not wait for the quotas. */
void quota_follower_start(struct quota_follower *follower);

/* While the session lasts. No call below is running, and none follows. */
void quota_follower_stop(struct quota_follower *follower);

/* Once the loops and the session have ended. */
void quota_follower_destroy(struct quota_follower *follower);

/* ReloadQuotasCallable and SwitchRpcThrottleRemoteCallable. They block, and are for any worker. */
bool quota_follower_reload(struct quota_follower *follower, struct span parameter,
                           struct error *error);
bool quota_follower_switch(struct quota_follower *follower, struct span parameter,
                           struct error *error);

#endif
