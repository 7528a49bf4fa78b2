/* SplitWALCallable: one WAL of a dead server of either kind becomes recovered edits. */
#ifndef DORSAL_MEMBER_WAL_SPLITTING_H
#define DORSAL_MEMBER_WAL_SPLITTING_H

#include "control/host/host.h"
#include "control/member/master_link.h"

/* Blocks. It asks the master, through the link, which edits have been flushed. */
bool wal_splitting_run(struct host *host, struct master_link *link, struct span parameter,
                       struct error *error);

#endif
