/*
 * The znodes that HBase's clients read, as a cluster of one server would have
 * them. Only those under <parent>/table change. Any RCU reader may look, and what
 * it finds is borrowed until its next quiescent state.
 */
#ifndef DORSAL_ZNODES_H
#define DORSAL_ZNODES_H

#include "control/identity.h"
#include "control/table_states.h"

struct znodes;

struct znode {
    struct span data;
    int64_t created_ms;
    size_t child_count;
    /* For znode_child. A node with children has one of the two. */
    const struct span *children;
    const struct table_state *tables;
};

/* parent is zookeeper.znode.parent. The states outlive the result; the rest is copied. */
struct znodes *znodes_create(const char *parent, const struct identity *identity,
                             const struct table_states *states);
void znodes_destroy(struct znodes *znodes);

bool znodes_find(const struct znodes *znodes, struct span path, struct znode *node);

/* The child's name, without the node's path. */
static inline struct span znode_child(const struct znode *node, size_t index)
{
    return node->children != NULL ? node->children[index] : node->tables[index].name;
}

#endif
