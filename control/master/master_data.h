/*
 * MasterData/ is a stock master's private region, master:store. Dorsal has no use
 * for it, but keeps it such that stock HBase can take the directory over at any
 * time: one HFile, whose one row says that this server has hbase:meta open. Stock
 * finds that server dead, splits its logs, and opens its regions.
 */
#ifndef DORSAL_MASTER_DATA_H
#define DORSAL_MASTER_DATA_H

#include "control/master/catalog.h"
#include "regionstore/root_directory.h"

#define MASTER_DATA "MasterData"
#define MASTER_TABLE_PATH "data/master/store"
#define MASTER_REGION_PATH MASTER_TABLE_PATH "/1595e783b53d99cd5eef43b6debb2682"

/* Replaces what was there, a stock master's procedures and switches included. */
bool master_data_write(const struct root_directory *root, struct catalog *catalog,
                       struct error *error);

#endif
