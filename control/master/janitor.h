/* The janitor retires the parents of splits and merges once no region needs their files. */
#ifndef DORSAL_JANITOR_H
#define DORSAL_JANITOR_H

#include "control/master/master.h"

/* Under the change lock. Archives each such parent, and then takes it out of meta. */
bool janitor_sweep(struct master *master, struct table *table, struct error *error);

#endif
