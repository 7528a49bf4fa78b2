/* From the settings about quotas to the object that the cores enforce. */
#ifndef DORSAL_QUOTA_SETTINGS_H
#define DORSAL_QUOTA_SETTINGS_H

#include "base/settings.h"
#include "rpc/quota/quotas.h"

/* NULL without hbase.quota.enabled. */
struct quotas *quotas_of_settings(const struct quota_settings *settings, unsigned core_count);

#endif
