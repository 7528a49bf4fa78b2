/*
 * Hand-written requests for ClientService's hottest calls. Each has the fields
 * that Java 2.6 sends for a default Get, Put or Scan, so a server does the same work
 * for either client. They return as client_call_start does, and copy their
 * arguments. data_replies.h reads the answers.
 */
#ifndef DORSAL_CLIENT_DATA_REQUESTS_H
#define DORSAL_CLIENT_DATA_REQUESTS_H

#include "base/cell.h"
#include "rpc/client/connection.h"
#include "rpc/client/services.h"

/* A Put of one cell, with the table's durability. */
struct client_put {
    struct span region_name;
    struct cell cell; /* Of type CELL_PUT, without tags. */
};

/* The newest version of every column of the row. */
bool client_start_get(struct client_connection *connection, struct client_call *call,
                      struct span region_name, struct span row, struct error *error);

/* A Mutate call, with the cell inside the protobuf message. */
bool client_start_put(struct client_connection *connection, struct client_call *call,
                      const struct client_put *put, struct error *error);

/* The same for an Increment by the cell's value. The nonce is not 0, and a retry repeats it. */
bool client_start_increment(struct client_connection *connection, struct client_call *call,
                            const struct client_put *amount, uint64_t nonce_group, uint64_t nonce,
                            struct error *error);

/* A Multi call, with the cells in its cell block. Keep the Puts of a region next to each other. */
bool client_start_multi(struct client_connection *connection, struct client_call *call,
                        const struct client_put *puts, size_t count, struct error *error);

struct client_scan {
    struct span region_name;
    struct span start_row;
    struct span stop_row; /* Excluded; empty for the end of the table. */
    struct span filter;   /* A Filter message, or empty. */
    bool caches_blocks;
};

/* Opens a scanner, and asks for as many rows as fit in 2 MiB. */
bool client_start_scan(struct client_connection *connection, struct client_call *call,
                       const struct client_scan *scan, struct error *error);

/* Asks for as many again. call_sequence counts a scanner's calls of this function, from 0. */
bool client_continue_scan(struct client_connection *connection, struct client_call *call,
                          uint64_t scanner_id, uint64_t call_sequence, struct error *error);

#endif
