#include "regionstore/scan/block_meter.h"

static const struct hfile_block *find(struct block_source *source, const struct hfile *file,
                                      struct block_handle handle)
{
    struct block_meter *meter = CONTAINER_OF(source, struct block_meter, source);
    const struct hfile_block *block = meter->inner->find(meter->inner, file, handle);
    uint64_t *last_end = &meter->last_ends[hfile_info(file)->id % METERED_FILES_MAX];
    if (block != NULL && handle.kind == BLOCK_DATA && *last_end != handle.offset + handle.bytes) {
        *last_end = handle.offset + handle.bytes;
        meter->bytes += handle.bytes;
    }
    return block;
}

void block_meter_init(struct block_meter *meter, struct block_source *inner)
{
    *meter = (struct block_meter){ .source.find = find, .inner = inner };
}
