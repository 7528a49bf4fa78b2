/* Judges the MasterData of a stock HBase, before Dorsal replaces it. */
#ifndef DORSAL_STOCK_PROCEDURES_H
#define DORSAL_STOCK_PROCEDURES_H

#include "regionstore/root_directory.h"

/*
 * Changes nothing. Refuses if a stock master is seen to be running, or has left a
 * procedure unfinished that changes a table, a namespace or the bounds of regions.
 */
bool stock_check_master_is_idle(const struct root_directory *root, struct error *error);

#endif
