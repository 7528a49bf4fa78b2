#include "tests/regionstore/hfile/test_source.h"

#include <stdlib.h>

#define HEADER_BYTES 48

struct loaded_block {
    struct block_handle handle;
    uint8_t *memory;
};

static struct loaded_block *loaded_blocks(const struct test_source *source, size_t *count)
{
    *count = buffer_length(&source->loaded) / sizeof(struct loaded_block);
    return (struct loaded_block *)(void *)source->loaded.block;
}

static const struct hfile_block *find(struct block_source *base, const struct hfile *file,
                                      struct block_handle handle)
{
    struct test_source *source = CONTAINER_OF(base, struct test_source, source);
    source->last_request = handle;
    source->data_requests += handle.kind == BLOCK_DATA;
    if (source->random != NULL && random_below(source->random, 16) == 0)
        return NULL;

    size_t count;
    const struct loaded_block *blocks = loaded_blocks(source, &count);
    while (count-- > 0) {
        if (blocks[count].handle.offset == handle.offset)
            return (const void *)(blocks[count].memory + HEADER_BYTES);
    }
    size_t bytes;
    const struct loaded_block added = { handle, hfile_load_block(file, handle, HEADER_BYTES, &bytes,
                                                                 &source->failure) };
    if (added.memory == NULL) {
        source->has_failed = true;
        return NULL;
    }
    memset(added.memory, 0xee, HEADER_BYTES);
    buffer_append(&source->loaded, span_of(&added, sizeof added));
    return (const void *)(added.memory + HEADER_BYTES);
}

struct test_source test_source_make(void)
{
    return (struct test_source){ .source.find = find };
}

void test_source_release(struct test_source *source)
{
    size_t count;
    const struct loaded_block *blocks = loaded_blocks(source, &count);
    for (size_t i = 0; i < count; i++)
        free(blocks[i].memory);
    buffer_release(&source->loaded);
}
