/*
 * Reads and compactions trust an HFile's order, its summary, its index and its
 * bloom filter. A client's file must first show that its cells bear them all out.
 */
#ifndef DORSAL_BULK_CHECK_H
#define DORSAL_BULK_CHECK_H

#include "regionstore/hfile/hfile.h"

/* Reads the whole file. A fault of the file's is ERROR_DO_NOT_RETRY. */
bool bulk_check_cells(const struct hfile *file, struct span family, struct error *error);

#endif
