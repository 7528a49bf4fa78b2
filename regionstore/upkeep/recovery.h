/* Replaying logs into regions that have not served yet. It blocks. */
#ifndef DORSAL_UPKEEP_RECOVERY_H
#define DORSAL_UPKEEP_RECOVERY_H

#include "regionstore/upkeep/upkeep.h"

enum recovery_source {
    RECOVER_META_WALS,
    RECOVER_OTHER_WALS,
    RECOVER_NO_WALS,
    RECOVER_AT_OPENING, /* A member's, with no WALs either. */
};

/*
 * Replays those former WALs, and the regions' recovered edits. With the others' WALs, and
 * at an opening, it takes flush_lock and flushes when the memstores' budget is spent;
 * otherwise it changes nothing on disk.
 */
bool recovery_run(struct store *store, enum recovery_source source, struct region *const *regions,
                  size_t count, struct error *error);

#endif
