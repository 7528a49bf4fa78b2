/* The files that HBase's log splitter leaves in a region's recovered.edits/. */
#ifndef DORSAL_UPKEEP_RECOVERED_EDITS_H
#define DORSAL_UPKEEP_RECOVERED_EDITS_H

#include "regionstore/upkeep/upkeep.h"

/* Fills in kept->edits_files, and refuses by name a file that Dorsal cannot read. */
bool recovered_edits_find(struct kept_region *kept, struct error *error);

/* Once all that they hold is in store files. */
bool recovered_edits_delete(struct kept_region *kept, struct error *error);

#endif
