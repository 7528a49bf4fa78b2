/*
 * What a name in a family's directory says. Any thread; nothing here blocks.
 *
 *   <hex>                                    an HFile
 *   <hex>_SeqId_<id>_                        an HFile that was bulk loaded
 *   [<namespace>=]<table>=<region>-<HFile>   a link: an empty file that stands for all of another
 *   <HFile or link>.<region>                 a reference to half of a parent region's file
 */
#ifndef DORSAL_FILE_NAME_H
#define DORSAL_FILE_NAME_H

#include "base/arena.h"

/* The spans are parts of the name, and empty where it lacks them. */
struct file_name {
    struct span hfile;
    bool is_bulk_loaded;
    uint64_t bulk_sequence_id;
    struct span linked_table; /* With '=' for the colon. */
    struct span linked_region;
    struct span parent_region;
};

/* False if the name has none of those forms. */
bool file_name_parse(const char *text, struct file_name *name);

static inline bool file_name_is_link(const struct file_name *name)
{
    return name->linked_region.len > 0;
}

static inline bool file_name_is_reference(const struct file_name *name)
{
    return name->parent_region.len > 0;
}

/* Takes a decimal number that fits Java's long. */
bool take_sequence_id(struct span *text, uint64_t *sequence_id);

/* The results of the rest live in the arena. */
const char *file_name_random(struct arena *arena);
const char *file_name_of_link(struct span table, struct span region, struct span hfile,
                              struct arena *arena);

/* A table's name as it stands in a file's name, and back. */
struct span table_name_escape(struct span table, struct arena *arena);
struct span table_name_unescape(struct span escaped, struct arena *arena);

/* Names to look up. Add them all, sort, and then ask. It borrows the names. Zeroed is empty. */
struct name_set {
    const char **names;
    size_t count;
    size_t capacity;
};

void name_set_add(struct name_set *set, const char *name, struct arena *arena);
void name_set_sort(struct name_set *set);
bool name_set_has(const struct name_set *set, const char *name);

#endif
