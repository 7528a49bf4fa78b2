/* Between libdorsal's public bytes and the spans of base/. Neither copies. */
#ifndef DORSAL_CLIENT_BYTES_H
#define DORSAL_CLIENT_BYTES_H

#include "base/span.h"
#include "rpc/client/dorsal.h"

static inline struct span span_of_bytes(struct dorsal_bytes bytes)
{
    return span_of(bytes.data, bytes.size);
}

static inline struct dorsal_bytes bytes_of_span(struct span span)
{
    return (struct dorsal_bytes){ span.ptr, span.len };
}

#endif
