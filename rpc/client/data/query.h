/* What Gets, Scans and conditions have in common, as protobuf messages. For any thread. */
#ifndef DORSAL_CLIENT_QUERY_H
#define DORSAL_CLIENT_QUERY_H

#include "base/proto/client.pb-c.h"
#include "rpc/client/data/rows.h"

/* Each checks its arguments. The message lives in the arena, and borrows nothing. */
Pb__Get *client_get_message(struct dorsal_bytes row, const struct dorsal_query *query,
                            struct arena *arena, struct dorsal_error *error);

/* Without the bounds. */
Pb__Scan *client_scan_message(const struct dorsal_scan *scan, struct arena *arena,
                              struct dorsal_error *error);

Pb__Condition *client_condition_message(struct dorsal_bytes row,
                                        const struct dorsal_condition *condition,
                                        struct arena *arena, struct dorsal_error *error);

bool client_check_row(struct dorsal_bytes row, struct dorsal_error *error);
bool client_check_family(struct dorsal_bytes family, struct dorsal_error *error);
bool client_check_size(uint64_t request_bytes, struct dorsal_error *error);

#endif
