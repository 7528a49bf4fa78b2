#include "control/replication/selection.h"

#include <stdlib.h>

#include "control/replication/peer_config.h"

/* A namespace, whose qualifier is empty, or a table. */
struct listed_name {
    struct span namespace;
    struct span qualifier;
    const Pb__TableCF *table;
};

static int compare_names(const void *left, const void *right)
{
    const struct listed_name *a = left;
    const struct listed_name *b = right;
    const int order = span_compare(a->namespace, b->namespace);
    return order != 0 ? order : span_compare(a->qualifier, b->qualifier);
}

struct selection selection_of(const Pb__ReplicationPeer *config, struct arena *arena)
{
    const bool excludes = peer_config_replicates_all(config);
    const ProtobufCBinaryData *namespaces =
        excludes ? config->exclude_namespaces : config->namespaces;
    const size_t namespace_count = excludes ? config->n_exclude_namespaces : config->n_namespaces;
    Pb__TableCF *const *tables = excludes ? config->exclude_table_cfs : config->table_cfs;
    const size_t table_count = excludes ? config->n_exclude_table_cfs : config->n_table_cfs;

    struct selection selection = {
        .are_exclusions = excludes,
        .namespaces = ARENA_NEW(arena, struct listed_name, namespace_count),
        .namespace_count = namespace_count,
        .tables = ARENA_NEW(arena, struct listed_name, table_count),
    };
    for (size_t i = 0; i < namespace_count; i++)
        selection.namespaces[i].namespace = span_of_binary(namespaces[i]);
    for (size_t i = 0; i < table_count; i++) {
        const Pb__TableName *name = tables[i]->table_name;
        if (name != NULL)
            selection.tables[selection.table_count++] =
                (struct listed_name){ span_of_binary(name->namespace_),
                                      span_of_binary(name->qualifier), tables[i] };
    }
    qsort(selection.namespaces, namespace_count, sizeof(struct listed_name), compare_names);
    qsort(selection.tables, selection.table_count, sizeof(struct listed_name), compare_names);
    return selection;
}

static struct listed_name split_name(struct span table)
{
    const uint8_t *colon = table.len == 0 ? NULL : memchr(table.ptr, ':', table.len);
    if (colon == NULL)
        return (struct listed_name){ .namespace = SPAN_INIT("default"), .qualifier = table };
    const size_t length = (size_t)(colon - table.ptr);
    return (struct listed_name){ .namespace = span_of(table.ptr, length),
                                 .qualifier = span_after(table, length + 1) };
}

static bool stays_at_home(const struct listed_name *name)
{
    return span_equal(name->namespace, SPAN_LITERAL("hbase")) &&
           !span_equal(name->qualifier, SPAN_LITERAL("acl")) &&
           !span_equal(name->qualifier, SPAN_LITERAL("labels"));
}

struct family_choice selection_choose(const struct selection *selection, struct span table)
{
    const struct listed_name name = split_name(table);
    if (stays_at_home(&name))
        return (struct family_choice){ 0 };
    const struct family_choice if_listed = { .are_exclusions = !selection->are_exclusions };
    if (bsearch(&(struct listed_name){ .namespace = name.namespace }, selection->namespaces,
                selection->namespace_count, sizeof name, compare_names) != NULL)
        return if_listed;
    const struct listed_name *found =
        bsearch(&name, selection->tables, selection->table_count, sizeof name, compare_names);
    if (found == NULL)
        return (struct family_choice){ .are_exclusions = selection->are_exclusions };
    if (found->table->n_families == 0)
        return if_listed;
    return (struct family_choice){ selection->are_exclusions, found->table->families,
                                   found->table->n_families };
}
