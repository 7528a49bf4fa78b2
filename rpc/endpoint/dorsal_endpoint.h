/*
 * For an endpoint of your own: a shared object that dorsald loads. This header is
 * all that it needs, and it links with nothing. docs/endpoints.md is the guide.
 *
 * Your functions run on the server's cores, on several at once for different calls,
 * and hold up every other call of that core. So they must be short, and never block.
 * A call is a chain of steps. Each step calls exactly one of reply, fail, scan and
 * put, and returns; the server then carries that out.
 *
 * Within one version nothing here changes, except that dorsal_call may grow at its end.
 */
#ifndef DORSAL_ENDPOINT_INTERFACE_H
#define DORSAL_ENDPOINT_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DORSAL_ENDPOINT_VERSION 1

/* As the timestamp of a cell that is put: the server's time. */
#define DORSAL_NOW INT64_MAX

/* dorsal.h has it too. Each header stands alone, and a program may include both. */
#ifndef DORSAL_BYTES_DEFINED
#define DORSAL_BYTES_DEFINED
struct dorsal_bytes {
    const void *data; /* May be NULL when size is 0. */
    size_t size;
};
#endif

struct dorsal_endpoint_cell {
    struct dorsal_bytes row;
    struct dorsal_bytes family;
    struct dorsal_bytes qualifier;
    struct dorsal_bytes value;
    int64_t timestamp;
};

struct dorsal_call;

typedef void dorsal_step(struct dorsal_call *call);

/* The cell lasts until this returns. False ends the scan. It is no step: it may only allocate. */
typedef bool dorsal_visitor(struct dorsal_call *call, const struct dorsal_endpoint_cell *cell);

struct dorsal_call {
    struct dorsal_bytes request; /* As the client sent it. */
    struct dorsal_bytes row;     /* By which the client chose the region. */
    void *state;                 /* Yours; NULL at first. */

    /* Zeroed, aligned to 8 bytes, and freed when the call ends, however it ends. Never NULL. */
    void *(*allocate)(struct dorsal_call *call, size_t size);

    /* These four copy what they are given. */
    void (*reply)(struct dorsal_call *call, struct dorsal_bytes response);
    /* The client gets a DoNotRetryIOException with that message. */
    void (*fail)(struct dorsal_call *call, const char *message);

    /*
     * These two are for a region's methods. If one fails, the client gets its exception, and
     * the next step does not run. scan is a packed Scan message of HBase's; an empty one is
     * the whole region. The cells that are put may be of any of its rows, and are one atomic write.
     */
    void (*scan)(struct dorsal_call *call, struct dorsal_bytes scan, dorsal_visitor *visit,
                 dorsal_step *next);
    void (*put)(struct dorsal_call *call, const struct dorsal_endpoint_cell *cells, size_t count,
                dorsal_step *next);
};

struct dorsal_method {
    const char *service; /* Its full protobuf name. */
    const char *name;
    bool is_for_server; /* It is called by ExecRegionServerService, and has no region. */
    dorsal_step *run;
};

struct dorsal_endpoint {
    uint32_t version; /* DORSAL_ENDPOINT_VERSION */
    const struct dorsal_method *methods;
    size_t method_count;
};

/* The shared object defines this. */
__attribute__((visibility("default"))) extern const struct dorsal_endpoint dorsal_endpoint;

#ifdef __cplusplus
}
#endif

#endif
