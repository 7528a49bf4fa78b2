/* HBase's coprocessor classes whose endpoints Dorsal has built in. No other can run here. */
#ifndef DORSAL_COPROCESSORS_H
#define DORSAL_COPROCESSORS_H

#include <stdbool.h>

/* The value of a setting: classes, with commas between them. */
bool coprocessor_list_is_built_in(const char *classes);

/* The value of a table's attribute: jar|class|priority|arguments. */
bool coprocessor_spec_is_built_in(const char *spec);

#endif
