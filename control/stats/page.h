/* The status page: the files of page/, which are built into the program, and what it polls. */
#ifndef DORSAL_STATS_PAGE_H
#define DORSAL_STATS_PAGE_H

#include "control/stats/snapshot.h"

struct page_file {
    const char *path;
    const char *content_type;
    struct span content;
};

/* NULL if there is none. */
const struct page_file *page_find_file(const char *path);

/* A new object with every section. A list is its count and its first few entries. */
json_t *page_status(const struct snapshot *snapshot);

#endif
