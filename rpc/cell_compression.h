/*
 * Compressed cell blocks. A connection's header may name a Hadoop codec, and every
 * cell block in either direction is then one stream of it. The work is long and the
 * libraries allocate, so the call goes to its core's codec thread for it. A call
 * without a cell block never does, and so may overtake one that has.
 */
#ifndef DORSAL_RPC_CELL_COMPRESSION_H
#define DORSAL_RPC_CELL_COMPRESSION_H

#include "rpc/call.h"

/* Any thread. NULL unless Dorsal has the codec of that Java class. */
const struct hadoop_codec *cell_compression_find(const char *java_class);

/* Before a call is admitted: makes the decompression of its request_cells its first step. */
void cell_compression_precede(struct call *call);

/* Any lcore that has the call. Compresses reply_cells, and sends the reply. */
void cell_compression_reply(struct call *call, struct span packed_message);

#endif
