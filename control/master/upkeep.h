/*
 * What the master does unasked: splits by size, the janitor's rounds, opens that failed,
 * the expiry of snapshots, and sampling the rate of requests.
 */
#ifndef DORSAL_UPKEEP_H
#define DORSAL_UPKEEP_H

#include "control/master/master.h"

#define UPKEEP_PERIOD_MS 250

/* For the store's listener, with the master as the context. */
void upkeep_note_files_changed(void *context, struct region *region);

/* Once a period, between the announcement and the close, on the worker that splits. */
void upkeep_run(struct master *master);

/* Once the store has stopped. */
void upkeep_release(struct master *master);

#endif
