/* An operator and one of HBase's comparators: the test "stored bytes OP operand". */
#ifndef DORSAL_FILTER_COMPARISON_H
#define DORSAL_FILTER_COMPARISON_H

#include "regionstore/filter/parser.h"

enum order {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
};

struct comparison {
    struct filter_tree *tree;
    unsigned accepted_orders;
    /* Of the stored bytes to the operand; a mere mismatch is less. NULL if none was sent. */
    int (*compare)(const struct comparison *comparison, struct span stored);
    struct span operand;
    uint64_t parameter; /* An offset, or an operation on bits. */
    struct regex *regex;
};

/* From a CompareType, and a Comparator message or NULL. */
bool parse_comparison(struct filter_parser *parser, uint64_t operator_number,
                      const struct span *comparator, struct comparison *comparison);

/*
 * What a comparator's getValue gives in Java. It compiles no pattern. The tree is empty,
 * and holds the result or the failure until the caller releases it.
 */
bool comparator_find_operand(struct filter_tree *tree, struct span name, struct span message,
                             struct span *operand);

/* From a CompareFilter message. */
bool parse_compare_filter(struct filter_parser *parser, struct span in,
                          struct comparison *comparison);

static inline bool comparison_holds(const struct comparison *comparison, struct span stored)
{
    if (comparison->accepted_orders == 0)
        return false;
    if (comparison->compare == NULL) {
        filter_tree_fail(comparison->tree, "A filter has an operator, but no comparator");
        return false;
    }
    const int order = comparison->compare(comparison, stored);
    return comparison->accepted_orders & ((unsigned)ORDER_LESS << ((order >= 0) + (order > 0)));
}

#endif
