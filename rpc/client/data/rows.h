/* Rows from replies, and the memory in which results reach the caller. For any thread. */
#ifndef DORSAL_CLIENT_ROWS_H
#define DORSAL_CLIENT_ROWS_H

#include "base/arena.h"
#include "rpc/client/bytes.h"
#include "rpc/client/reply.h"

/* Each enum dorsal_cell_type as an enum cell_type. */
extern const uint8_t client_cell_types[DORSAL_CELL_DELETE_FAMILY_VERSION + 1];

/* Takes that many cells from a cell block, undecoded. False, as below, if it is malformed. */
bool client_take_cells(struct span *block, uint64_t count, struct span *cells);

/* The same, as a row that is copied to the arena. */
bool client_take_row(struct span *block, uint64_t count, struct arena *arena,
                     struct dorsal_row *row);

/* Reads a Result, whose cells are in it or in the block. With a NULL row it only skips them. */
bool client_read_result(struct span result, struct span *block, struct arena *arena,
                        struct dorsal_row *row);

/* The same for the Result in the reply to a Get or a Mutate. */
bool client_read_row_reply(const struct client_reply *reply, struct arena *arena,
                           struct dorsal_row *row);

/* A copy in the arena; or last, which may be NULL, if that says the same. */
const struct dorsal_error *client_error_keep(const struct dorsal_error *error,
                                             const struct dorsal_error *last, struct arena *arena);

/* A copy of the value, for dorsal_free. It takes the arena, and leaves an empty one. */
void *client_result_of(struct arena *arena, const void *value, size_t bytes);

/* arena_release for a thread of the host's, which must be left with no pooled blocks. */
void client_arena_free(struct arena *arena);

#endif
