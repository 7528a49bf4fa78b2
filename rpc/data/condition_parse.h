/* From the protocol's Condition to a region's. The results live in the arena and the request. */
#ifndef DORSAL_RPC_CONDITION_PARSE_H
#define DORSAL_RPC_CONDITION_PARSE_H

#include "regionstore/condition.h"
#include "regionstore/region_write.h"

/* Makes a write that has its mutations a RowMutations or, with a condition, a check-and-mutate. */
bool atomic_write_from_proto(struct region_write *write, const Pb__Condition *condition,
                             struct arena *arena, struct error *error);

/*
 * For MultiRowMutationService, whose rules differ: it compares with the comparator that is
 * named, and not bytewise, and takes no notice of the operator if the operand is empty.
 */
bool endpoint_condition_from_proto(const Pb__Condition *proto, struct arena *arena,
                                   struct condition *condition, struct error *error);

#endif
