#include "control/replication/deletions.h"

#include "base/log.h"
#include "base/printable.h"
#include "base/protobuf.h"

struct examined_table {
    struct examined_table *next;
    struct span name;
    bool is_deleted;
    const Pb__TableSchema *descriptor; /* NULL unless it was needed, and could be read. */
    bool is_logged;
};

static struct examined_table *examine(struct deletions *deletions, struct span name)
{
    for (struct examined_table *table = deletions->examined; table != NULL; table = table->next)
        if (span_equal(table->name, name))
            return table;
    struct arena *arena = &deletions->arena;
    struct error error;
    if (deletions->examined == NULL)
        deletions->has_listed =
            root_directory_list_tables(deletions->root, arena, &deletions->tables, &error);
    bool exists = false;
    for (size_t i = 0; deletions->has_listed && !exists && i < deletions->tables.count; i++)
        exists = span_equal(deletions->tables.names[i], name);
    struct examined_table *table = ARENA_NEW(arena, struct examined_table, 1);
    *table = (struct examined_table){ .next = deletions->examined,
                                      .name = arena_copy(arena, name),
                                      .is_deleted = deletions->has_listed && !exists };
    if (exists && (deletions->kinds & DELETED_FAMILIES))
        table->descriptor = root_directory_read_descriptor(deletions->root, name, arena, &error);
    deletions->examined = table;
    return table;
}

static bool lacks_family(const Pb__TableSchema *descriptor, struct span family)
{
    for (size_t i = 0; i < descriptor->n_column_families; i++)
        if (span_equal(span_of_binary(descriptor->column_families[i]->name), family))
            return false;
    return true;
}

bool deletions_include(struct deletions *deletions, struct span name, struct span family)
{
    struct examined_table *table = examine(deletions, name);
    const bool is_included =
        table->is_deleted ? deletions->kinds & DELETED_TABLES
                          : table->descriptor != NULL && lacks_family(table->descriptor, family);
    if (is_included && !table->is_logged)
        log_warning("dropping edits of %s %s instead of shipping them",
                    table->is_deleted ? "the deleted table" : "a deleted family of",
                    printable(name).text);
    table->is_logged |= is_included;
    return is_included;
}

void deletions_forget(struct deletions *deletions)
{
    arena_release(&deletions->arena);
    deletions->examined = NULL;
}
