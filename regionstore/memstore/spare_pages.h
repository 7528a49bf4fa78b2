/*
 * Huge pages that flushed memstores have given up, for the next ones to use. A fresh
 * page stops the lcore that first touches it: in a virtual machine, for milliseconds.
 * Any thread. It takes a lock, but only once for each page.
 */
#ifndef DORSAL_MEMSTORE_SPARE_PAGES_H
#define DORSAL_MEMSTORE_SPARE_PAGES_H

#include "base/memory.h"

struct spare_pages;

NEVER_NULL struct spare_pages *spare_pages_create(void);
void spare_pages_destroy(struct spare_pages *spares);

/* A zeroed page, or NULL if none is spare. */
void *spare_pages_take(struct spare_pages *spares);

/* The page is from memory_map_huge_pages. */
void spare_pages_give(struct spare_pages *spares, void *page);

/* Returns pages to the system until the rest take no more than this. */
void spare_pages_limit(struct spare_pages *spares, size_t bytes_max);

/* Returns to the system as many as have not been needed since this was last called. */
void spare_pages_shed_unused(struct spare_pages *spares);

size_t spare_pages_bytes(const struct spare_pages *spares);

#endif
