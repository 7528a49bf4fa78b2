/* A table's families and settings, as create and alter take them. */
#ifndef DORSAL_CTL_SCHEMA_WORDS_H
#define DORSAL_CTL_SCHEMA_WORDS_H

#include "tools/dorsalctl/cluster/session.h"

/* Reads TABLE FAMILY... and each --set into the call's arena, or complains. */
bool read_schema(struct invocation *call, struct dorsal_schema *schema);

#endif
