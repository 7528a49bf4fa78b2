/*
 * A memstore's rows in order, for scans: a B+tree that one thread inserts into
 * and any thread reads. Readers write nothing. They check a node's version after
 * using it, and start again if the writer was there meanwhile.
 */
#ifndef DORSAL_MEMSTORE_ROW_TREE_H
#define DORSAL_MEMSTORE_ROW_TREE_H

#include "regionstore/memstore/row.h"

#define ROWS_PER_NODE 32

struct row_tree {
    _Atomic(struct row_node *) root;
    bool is_meta;
};

/*
 * A cursor copies a leaf's rows at a time, so it holds no place in the tree. It
 * yields every row that was there when it was opened, and perhaps later ones.
 */
struct row_cursor {
    const struct row_tree *tree;
    bool is_reversed;
    unsigned position;
    unsigned count;
    const struct memstore_row *rows[ROWS_PER_NODE + 1];
};

/*
 * Walks towards a key's leaf only to bring the nodes into the cache, a level at a time, so that
 * the misses of several probes overlap. It may stray where heads tie. For the inserting thread.
 */
struct row_probe {
    const struct row_tree *tree;
    const struct row_node *node;
    struct span key;
};

void row_tree_init(struct row_tree *tree, struct chunks *chunks, bool is_meta);

/* The row is not in the tree yet. */
void row_tree_insert(struct row_tree *tree, struct chunks *chunks, const struct memstore_row *row);

void row_probe_begin(struct row_probe *probe, const struct row_tree *tree, struct span key);

/* False at a leaf. */
bool row_probe_descend(struct row_probe *probe);

/* An empty start is the first row or, reversed, the last. */
void row_cursor_open(struct row_cursor *cursor, const struct row_tree *tree, struct span start,
                     bool includes_start, bool is_reversed);

/* NULL at the end. */
const struct memstore_row *row_cursor_next(struct row_cursor *cursor);

#endif
