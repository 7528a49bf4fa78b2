/*
 * A family that is added to a region starts with an empty store file. Its sequence id
 * keeps a replay, Dorsal's or HBase's, from bringing back what the logs may still
 * hold of a former family of that name.
 */
#ifndef DORSAL_NEW_FAMILY_H
#define DORSAL_NEW_FAMILY_H

#include "regionstore/files/region_directory.h"

/* Before any descriptor has the family. What its directory still holds is archived. */
bool new_family_begin(const struct region_directory *directory, uint16_t family,
                      uint64_t sequence_id, int64_t now_ms, struct error *error);

#endif
