/*
 * A view: all that holds a region's cells at one moment. It never changes; a
 * flush or a compaction publishes a new one, and RCU readers may go on using the
 * old one until their next quiescent state.
 */
#ifndef DORSAL_REGION_VIEW_H
#define DORSAL_REGION_VIEW_H

#include <stddef.h>
#include <stdint.h>

struct region_view {
    struct memstore *active; /* Takes the writes. */
    struct memstore *frozen; /* Being flushed, or NULL. */
    size_t file_count;
    /* Retained. In order of family, and within one with the highest max_sequence_id first. */
    struct store_file *files[];
};

/* Some files, borrowed from an array. */
struct file_run {
    struct store_file *const *files;
    size_t count;
};

#define NO_FILES ((struct file_run){ 0 })

/* A new view with the same memstores. It may be adjusted until it is published. */
struct region_view *region_view_derive(const struct region_view *base, struct file_run added,
                                       struct file_run removed);

struct file_run region_view_family(struct region_view *view, uint16_t family);

/* Once it has no reader, and not on an lcore. Releases its files, and leaves its memstores. */
void region_view_destroy(struct region_view *view);

#endif
