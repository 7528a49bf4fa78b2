#ifndef DORSAL_TEST_HFILE_SOURCE_H
#define DORSAL_TEST_HFILE_SOURCE_H

#include "base/buffer.h"
#include "base/random.h"
#include "regionstore/hfile/hfile.h"

/* Loads blocks as they are asked for, and keeps them. Set it up with test_source_make. */
struct test_source {
    struct block_source source;
    struct random *random; /* If set, about one request in 16 misses. */
    struct buffer loaded;
    size_t data_requests;
    struct block_handle last_request;
    bool has_failed;
    struct error failure;
};

struct test_source test_source_make(void);
void test_source_release(struct test_source *source);

#endif
