/* The settings of the store, the master and the RPC server, in the form in which those take them.
 */
#ifndef DORSAL_TUNING_H
#define DORSAL_TUNING_H

#include "base/settings.h"
#include "control/replication/settings.h"
#include "regionstore/store_settings.h"
#include "regionstore/table_schema.h"
#include "rpc/metering/settings.h"
#include "rpc/scheduling/policy.h"

struct tuning {
    struct store_settings store;
    struct scheduler_settings scheduling;
    struct meter_settings metering;
    struct replication_settings replication;
    /* For the tables that do not name their own. */
    enum split_policy split_policy;
    uint64_t region_bytes_max;
    const char *bulk_load_directories; /* As in struct settings, from which it borrows. */
};

/* settings_load, with their keys too. Release the settings in either case. */
bool tuning_load(struct settings *settings, struct tuning *tuning, struct settings_sources sources,
                 struct error *error);

#endif
