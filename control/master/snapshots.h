/*
 * Taking, restoring and deleting snapshots; regionstore/files/snapshot.h has their form.
 * Each call takes the change lock, so no region splits meanwhile, and is complete when
 * it returns. One that fails has changed nothing.
 */
#ifndef DORSAL_SNAPSHOTS_H
#define DORSAL_SNAPSHOTS_H

#include "control/master/master.h"
#include "regionstore/files/snapshot.h"

#define SNAPSHOTS_MAX 16384
#define SNAPSHOT_DESCRIPTION_BYTES_MAX (4 * KIB)

bool snapshots_take(struct master *master, const Pb__SnapshotDescription *request,
                    struct error *error);

/* A table that does not exist becomes an enabled clone. One that does is and stays disabled. */
bool snapshots_restore(struct master *master, const char *name, struct span table,
                       struct error *error);

bool snapshots_delete(struct master *master, const char *name, struct error *error);

/* Deletes those whose time to live is over. */
bool snapshots_delete_expired(struct master *master, struct error *error);

/* Needs no lock. False, with an error of that kind, if there is none. */
bool snapshots_check_exists(const struct master *master, const char *name, enum error_kind missing,
                            struct error *error);

#endif
