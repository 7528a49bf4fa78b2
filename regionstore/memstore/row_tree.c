/*
 * An inner node's rows are separators: rows[i] is the least row under
 * children[i + 1]. The separators on either side of a node are its fences. Every
 * key that is led to a node starts with what its fences have in common, so the
 * node keeps the next four bytes of each of its rows (their heads), and a search
 * reads a row itself only to break a tie.
 *
 * Nodes are never freed or merged, and full ones are split on the way down. A
 * version is odd while its node changes. Stores to a node are releases and loads
 * are acquires, which keeps them between the two accesses to the version.
 */
#include "regionstore/memstore/row_tree.h"

#include "regionstore/row_key.h"

#define LOAD(field) atomic_load_explicit(&(field), memory_order_acquire)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

#define ROWS_PREFETCHED_AHEAD 4

struct row_node {
    _Atomic uint32_t version;
    _Atomic uint16_t prefix_bytes;
    _Atomic uint8_t count;
    bool is_leaf;
    _Atomic uint32_t heads[ROWS_PER_NODE];
    _Atomic(const struct memstore_row *) rows[ROWS_PER_NODE];
    _Atomic(struct row_node *) children[]; /* One more than rows; a leaf has none. */
};

/* NULL is the tree's edge. */
struct fences {
    const struct memstore_row *low;
    const struct memstore_row *high;
};

/* A gap in the order: just before a key, just after it, or after every key. */
struct gap {
    struct span key;
    bool is_after_key;
    bool is_at_end;
};

static uint32_t head_of(const struct row_tree *tree, struct span key, size_t prefix_bytes)
{
    /* Meta's order is not bytewise, so all its heads tie. */
    if (tree->is_meta || key.len <= prefix_bytes)
        return 0;
    if (key.len - prefix_bytes >= sizeof(uint32_t))
        return load_be32(key.ptr + prefix_bytes);
    uint8_t padded[sizeof(uint32_t)] = { 0 };
    span_put(padded, span_after(key, prefix_bytes));
    return load_be32(padded);
}

/* A branch here would be guessed wrong half of the time. */
static unsigned count_heads_below(const struct row_node *node, unsigned count, uint32_t head)
{
    if (count == 0)
        return 0;
    unsigned first = 0;
    while (count > 1) {
        const unsigned half = count / 2;
        first += half & -(unsigned)(LOAD(node->heads[first + half - 1]) < head);
        count -= half;
    }
    return first + (LOAD(node->heads[first]) < head);
}

static unsigned count_rows_before(const struct row_tree *tree, const struct row_node *node,
                                  const struct gap *gap)
{
    unsigned high = LOAD(node->count);
    if (gap->is_at_end)
        return high;
    const uint32_t head = head_of(tree, gap->key, LOAD(node->prefix_bytes));
    unsigned low = count_heads_below(node, high, head);
    if (low == high || LOAD(node->heads[low]) != head)
        return low;
    while (low < high) {
        const unsigned middle = (low + high) / 2;
        bool is_before = false;
        if (LOAD(node->heads[middle]) == head) {
            const struct span key = memstore_row_key(LOAD(node->rows[middle]));
            const int order = row_compare(tree->is_meta, key, gap->key);
            is_before = order < 0 || (order == 0 && gap->is_after_key);
        }
        if (is_before)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct row_node *enter_child(const struct row_node *node, unsigned index)
{
    struct row_node *child = LOAD(node->children[index]);
    for (size_t offset = 0; offset < sizeof *child; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)child + offset);
    return child;
}

static struct row_node *create_node(struct chunks *chunks, bool is_leaf)
{
    struct row_node *node = chunks_alloc(chunks, sizeof *node + (is_leaf ? 0 : ROWS_PER_NODE + 1) *
                                                                    sizeof node->children[0]);
    node->is_leaf = is_leaf;
    return node;
}

/* Before and after a change. */
static void advance_version(struct row_node *node)
{
    STORE(node->version, LOAD(node->version) + 1);
}

static void set_row(const struct row_tree *tree, struct row_node *node, unsigned index,
                    const struct memstore_row *row)
{
    STORE(node->heads[index], head_of(tree, memstore_row_key(row), LOAD(node->prefix_bytes)));
    STORE(node->rows[index], row);
}

/* In an inner node, child goes to the right of the row. */
static void insert_at(const struct row_tree *tree, struct row_node *node, unsigned index,
                      const struct memstore_row *row, struct row_node *child)
{
    const unsigned count = LOAD(node->count);
    for (unsigned i = count; i > index; i--) {
        STORE(node->heads[i], LOAD(node->heads[i - 1]));
        STORE(node->rows[i], LOAD(node->rows[i - 1]));
        if (child != NULL)
            STORE(node->children[i + 1], LOAD(node->children[i]));
    }
    set_row(tree, node, index, row);
    if (child != NULL)
        STORE(node->children[index + 1], child);
    STORE(node->count, (uint8_t)(count + 1));
}

static uint16_t shared_prefix_bytes(struct fences fences)
{
    if (fences.low == NULL || fences.high == NULL)
        return 0;
    const uint16_t limit = MIN(fences.low->key_bytes, fences.high->key_bytes);
    uint16_t shared = 0;
    while (shared < limit && fences.low->key[shared] == fences.high->key[shared])
        shared++;
    return shared;
}

/* Makes node hold count of source's entries, from first on. They may be the same node. */
static void fill(const struct row_tree *tree, struct row_node *node, const struct row_node *source,
                 unsigned first, unsigned count, struct fences fences)
{
    const uint16_t prefix_bytes = shared_prefix_bytes(fences);
    const bool heads_hold = prefix_bytes == LOAD(source->prefix_bytes);
    STORE(node->prefix_bytes, prefix_bytes);
    for (unsigned i = 0; i < count; i++) {
        if (heads_hold) {
            STORE(node->heads[i], LOAD(source->heads[first + i]));
            STORE(node->rows[i], LOAD(source->rows[first + i]));
        } else {
            set_row(tree, node, i, LOAD(source->rows[first + i]));
        }
    }
    for (unsigned i = 0; !node->is_leaf && i <= count; i++)
        STORE(node->children[i], LOAD(source->children[first + i]));
    STORE(node->count, (uint8_t)count);
}

/* node is parent's child at index, or the root if parent is NULL. */
static void split(struct row_tree *tree, struct chunks *chunks, struct row_node *parent,
                  unsigned index, struct row_node *node, struct fences fences)
{
    const unsigned half = ROWS_PER_NODE / 2;
    const struct memstore_row *separator = LOAD(node->rows[half]);
    const unsigned first_moved = node->is_leaf ? half : half + 1;
    struct row_node *right = create_node(chunks, node->is_leaf);
    fill(tree, right, node, first_moved, ROWS_PER_NODE - first_moved,
         (struct fences){ separator, fences.high });

    advance_version(node);
    fill(tree, node, node, 0, half, (struct fences){ fences.low, separator });
    if (parent != NULL) {
        advance_version(parent);
        insert_at(tree, parent, index, separator, right);
        advance_version(parent);
    } else {
        struct row_node *root = create_node(chunks, false);
        STORE(root->children[0], node);
        insert_at(tree, root, 0, separator, right);
        STORE(tree->root, root);
    }
    advance_version(node);
}

void row_tree_init(struct row_tree *tree, struct chunks *chunks, bool is_meta)
{
    *tree = (struct row_tree){ .root = create_node(chunks, true), .is_meta = is_meta };
}

/* False if it split a node instead, and must be called again. */
static bool try_insert(struct row_tree *tree, struct chunks *chunks, const struct memstore_row *row)
{
    const struct gap gap = { .key = memstore_row_key(row) };
    struct fences fences = { NULL, NULL };
    struct row_node *parent = NULL;
    unsigned index = 0;
    for (struct row_node *node = LOAD(tree->root);; node = enter_child(node, index)) {
        const unsigned count = LOAD(node->count);
        if (count == ROWS_PER_NODE) {
            split(tree, chunks, parent, index, node, fences);
            return false;
        }
        index = count_rows_before(tree, node, &gap);
        if (node->is_leaf) {
            advance_version(node);
            insert_at(tree, node, index, row, NULL);
            advance_version(node);
            return true;
        }
        if (index > 0)
            fences.low = LOAD(node->rows[index - 1]);
        if (index < count)
            fences.high = LOAD(node->rows[index]);
        parent = node;
    }
}

void row_tree_insert(struct row_tree *tree, struct chunks *chunks, const struct memstore_row *row)
{
    while (!try_insert(tree, chunks, row))
        continue;
}

void row_probe_begin(struct row_probe *probe, const struct row_tree *tree, struct span key)
{
    *probe = (struct row_probe){ .tree = tree, .node = LOAD(tree->root), .key = key };
}

bool row_probe_descend(struct row_probe *probe)
{
    const struct row_node *node = probe->node;
    if (node->is_leaf)
        return false;
    const uint32_t head = head_of(probe->tree, probe->key, LOAD(node->prefix_bytes));
    probe->node = enter_child(node, count_heads_below(node, LOAD(node->count), head));
    return true;
}

/*
 * Going back, the row before the gap is always in the gap's leaf. Going forward,
 * the leaf may have none after the gap, but its high fence is the next row.
 */
static void copy_leaf(struct row_cursor *cursor, const struct row_node *leaf, unsigned index,
                      const struct memstore_row *high_fence)
{
    cursor->position = 0;
    cursor->count = 0;
    if (cursor->is_reversed) {
        while (index > 0)
            cursor->rows[cursor->count++] = LOAD(leaf->rows[--index]);
        return;
    }
    for (const unsigned count = LOAD(leaf->count); index < count; index++)
        cursor->rows[cursor->count++] = LOAD(leaf->rows[index]);
    if (high_fence != NULL)
        cursor->rows[cursor->count++] = high_fence;
}

/* False if the writer interfered. */
static bool try_seek(struct row_cursor *cursor, const struct gap *gap)
{
    const struct row_tree *tree = cursor->tree;
    const struct memstore_row *high_fence = NULL;
    const struct row_node *node = LOAD(tree->root);
    uint32_t version = LOAD(node->version);
    if (node != LOAD(tree->root))
        return false;
    while (version % 2 == 0) {
        const unsigned index = count_rows_before(tree, node, gap);
        if (node->is_leaf) {
            copy_leaf(cursor, node, index, high_fence);
            return LOAD(node->version) == version;
        }
        if (index < LOAD(node->count))
            high_fence = LOAD(node->rows[index]);
        const struct row_node *child = enter_child(node, index);
        const uint32_t child_version = LOAD(child->version);
        if (LOAD(node->version) != version)
            return false;
        node = child;
        version = child_version;
    }
    return false;
}

static void prefetch_row(const struct row_cursor *cursor, unsigned position)
{
    if (position < cursor->count) {
        __builtin_prefetch(cursor->rows[position]);
        __builtin_prefetch((const char *)cursor->rows[position] + CACHE_LINE_BYTES);
    }
}

static void seek(struct row_cursor *cursor, const struct gap *gap)
{
    while (!try_seek(cursor, gap))
        continue;
    for (unsigned i = 0; i < ROWS_PREFETCHED_AHEAD; i++)
        prefetch_row(cursor, i);
}

void row_cursor_open(struct row_cursor *cursor, const struct row_tree *tree, struct span start,
                     bool includes_start, bool is_reversed)
{
    cursor->tree = tree;
    cursor->is_reversed = is_reversed;
    seek(cursor, &(struct gap){ .key = start,
                                .is_after_key = includes_start == is_reversed,
                                .is_at_end = is_reversed && start.len == 0 });
}

const struct memstore_row *row_cursor_next(struct row_cursor *cursor)
{
    if (cursor->position == cursor->count && cursor->count > 0)
        seek(cursor, &(struct gap){ .key = memstore_row_key(cursor->rows[cursor->count - 1]),
                                    .is_after_key = !cursor->is_reversed });
    if (cursor->count == 0)
        return NULL;
    prefetch_row(cursor, cursor->position + ROWS_PREFETCHED_AHEAD);
    return cursor->rows[cursor->position++];
}
