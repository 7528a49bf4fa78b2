/* An endpoint's scan of its region. It runs in slices, and other calls run in between. */
#ifndef DORSAL_RPC_ENDPOINT_SCAN_H
#define DORSAL_RPC_ENDPOINT_SCAN_H

#include "regionstore/region_scanner.h"
#include "rpc/endpoint/endpoint_call.h"

enum scan_verdict {
    VERDICT_GO_ON,
    VERDICT_STOP,
    VERDICT_FAIL, /* With the error. */
};

struct endpoint_scan {
    /*
     * The caller sets these. take gets each cell, which lasts until it returns, and NULL at
     * the end of each row, also of one that had no cell to give. It may charge *effort.
     */
    struct endpoint_call *endpoint;
    enum scan_verdict (*take)(struct endpoint_scan *scan, const struct cell *cell, int64_t *effort,
                              struct error *error);
    void (*ended)(struct endpoint_scan *scan, const struct error *failure);
    void (*adjust)(struct endpoint_scan *scan); /* Or NULL. It may change the parsed query. */

    struct region *region;
    struct query query;
    struct region_scanner scanner;
};

/* The scan becomes the endpoint call's state. */
void endpoint_scan_start(struct endpoint_scan *scan, const Pb__Scan *request);

#endif
