#include "control/lookup/znodes.h"

#include <stdlib.h>

#include "control/znode_data.h"

/* The parent's five children, and the one under rs. */
#define NODES_BELOW_PARENT 6

struct fixed_node {
    struct span path;
    struct span data;
    struct span children[NODES_BELOW_PARENT];
    size_t child_count;
};

struct znodes {
    struct fixed_node *nodes;
    size_t count;
    const struct fixed_node *tables;
    const struct table_states *states;
    struct span enabled_data;
    struct span disabled_data;
    int64_t created_ms;
    struct arena arena;
};

static struct fixed_node *add(struct znodes *znodes, struct fixed_node *parent, const char *name)
{
    const char *directory = parent == znodes->nodes ? "" : (const char *)parent->path.ptr;
    struct fixed_node *node = &znodes->nodes[znodes->count++];
    node->path = span_of_text(arena_format(&znodes->arena, "%s/%s", directory, name));
    parent->children[parent->child_count++] = span_after(node->path, strlen(directory) + 1);
    return node;
}

/* Adds "/" and every node from there to the parent, which it returns. */
static struct fixed_node *add_ancestry(struct znodes *znodes, const char *parent)
{
    size_t depth = 0;
    for (const char *c = parent; *c != '\0'; c++)
        depth += *c == '/';
    znodes->nodes = ARENA_NEW(&znodes->arena, struct fixed_node, 1 + depth + NODES_BELOW_PARENT);
    struct fixed_node *node = &znodes->nodes[znodes->count++];
    node->path = SPAN_LITERAL("/");
    for (char *rest = arena_format(&znodes->arena, "%s", parent + 1); rest != NULL;)
        node = add(znodes, node, strsep(&rest, "/"));
    return node;
}

struct znodes *znodes_create(const char *parent_path, const struct identity *identity,
                             const struct table_states *states)
{
    struct znodes *znodes = memory_alloc(1, sizeof *znodes);
    struct arena *arena = &znodes->arena;
    znodes->states = states;
    znodes->created_ms = identity->start_code;
    znodes->enabled_data = znode_data_of_table(true, arena);
    znodes->disabled_data = znode_data_of_table(false, arena);

    struct fixed_node *parent = add_ancestry(znodes, parent_path);
    add(znodes, parent, CLUSTER_ID_ZNODE)->data = znode_data_of_cluster_id(identity, arena);
    add(znodes, parent, MASTER_ZNODE)->data = znode_data_of_master(identity, arena);
    add(znodes, parent, META_ZNODE)->data = znode_data_of_meta(identity, arena);
    add(znodes, add(znodes, parent, SERVERS_ZNODE), identity_server_name(identity, arena));
    znodes->tables = add(znodes, parent, TABLES_ZNODE);
    return znodes;
}

void znodes_destroy(struct znodes *znodes)
{
    arena_release(&znodes->arena);
    free(znodes);
}

static bool find_table(const struct znodes *znodes, struct span path, struct znode *node)
{
    const struct span directory = znodes->tables->path;
    if (!span_starts_with(path, directory))
        return false;
    const struct table_state_list *list = table_states_read(znodes->states);
    const struct span rest = span_after(path, directory.len);
    if (rest.len == 0) {
        node->tables = list->tables;
        node->child_count = list->count;
        return true;
    }
    const struct table_state *table =
        rest.ptr[0] == '/' ? table_state_find(list, span_after(rest, 1)) : NULL;
    if (table != NULL)
        node->data = table->is_enabled ? znodes->enabled_data : znodes->disabled_data;
    return table != NULL;
}

bool znodes_find(const struct znodes *znodes, struct span path, struct znode *node)
{
    *node = (struct znode){ .created_ms = znodes->created_ms };
    if (find_table(znodes, path, node))
        return true;
    for (size_t i = 0; i < znodes->count; i++) {
        const struct fixed_node *fixed = &znodes->nodes[i];
        if (span_equal(fixed->path, path)) {
            node->data = fixed->data;
            node->children = fixed->children;
            node->child_count = fixed->child_count;
            return true;
        }
    }
    return false;
}
