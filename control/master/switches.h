/* What an operator can switch off. The file .switches has a line for each that stays off. */
#ifndef DORSAL_SWITCHES_H
#define DORSAL_SWITCHES_H

#include "control/master/master.h"

enum master_switch {
    SWITCH_BALANCER,
    SWITCH_SPLITS,
    SWITCH_MERGES,
    SWITCH_SNAPSHOT_CLEANUP,
    SWITCH_RPC_THROTTLE,
    SWITCH_PEER_CHANGES,
    SWITCH_JANITOR, /* As in HBase, a start switches it on again. */
};

/* Any thread. */
static inline bool switch_is_on(const struct master *master, enum master_switch which)
{
    return (master->switches_off >> which & 1U) == 0;
}

bool switches_load(struct master *master, struct error *error);

/* For one worker. A failure leaves the switch as it was. */
bool switch_set(struct master *master, enum master_switch which, bool is_on, struct error *error);

#endif
