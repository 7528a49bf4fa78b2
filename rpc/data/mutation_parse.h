/* From the protocol's MutationProto to a region's mutation, refusing by name what Dorsal lacks. */
#ifndef DORSAL_RPC_MUTATION_PARSE_H
#define DORSAL_RPC_MUTATION_PARSE_H

#include "base/proto/client.pb-c.h"
#include "regionstore/mutation.h"

/*
 * Takes the mutation's cells from the front of the cell block, even if it then
 * refuses the mutation, so that the next one finds its own. If they are not all
 * there, the block is emptied. The result lives in the arena and the request.
 */
bool mutation_from_proto(const Pb__MutationProto *proto, uint64_t nonce_group,
                         struct span *cell_block, struct arena *arena, struct mutation *mutation,
                         struct error *error);

/*
 * Roughly what the mutation will take beyond its request, in memory and in the WAL's
 * buffer. family_count is its table's.
 */
size_t mutation_growth_bytes(const Pb__MutationProto *proto, size_t family_count);

#endif
