/*
 * The role of a RegionServer in an HBase cluster, under HBase's own master. docs/cluster.md has
 * the behaviour. This is what its parts share; member.c puts them together.
 *
 *   enlistment       waits for a master, checks the root directory, and registers
 *   lease            the ephemeral znode, without which nothing is answered
 *   reports          the load, and the regions that are due to split
 *   system_regions   has the master reconsider whether they belong here
 *   orders           ExecuteProcedures, which it deals out to the crews
 *   barriers         the flushes and snapshots that come through ZooKeeper instead
 */
#ifndef DORSAL_MEMBER_H
#define DORSAL_MEMBER_H

#include "control/member/crew.h"
#include "control/member/lease.h"
#include "control/member/procedure_ledger.h"
#include "control/node_role.h"
#include "control/quota/quota_follower.h"

/* Work of one kind never waits behind work of another, which may itself be waiting for it. */
enum crew_kind {
    CREW_META,
    CREW_SYSTEM_REGIONS,
    CREW_USER_REGIONS,
    CREW_WAL_SPLITS,
    CREW_REGION_WORK,
    CREW_PEERS,
    CREW_QUOTAS,
    CREW_COUNT,
};

/* A thread that ticks, with its own link to the master. */
struct reporter {
    struct worker *thread;
    struct master_link link;
    uint64_t due_ns;
};

struct member {
    struct node_role role;
    struct node *node;
    struct cluster_view view;
    struct znode_lease lease;
    struct crew crews[CREW_COUNT];
    struct procedure_ledger ledger;
    struct quota_follower *quotas;

    struct reporter load_reporter;
    unsigned reported_master_changes; /* These three are the load reporter's. */
    int64_t reported_ms;
    bool is_report_failing;
    struct reporter growth_reporter;
    struct reporter system_reporter;
    unsigned offered_changes; /* These two are the system reporter's. */
    uint64_t offer_pause_ns;

    /* The control thread's. */
    unsigned ordering_master_changes;
    int64_t newest_active_time;
};

#endif
