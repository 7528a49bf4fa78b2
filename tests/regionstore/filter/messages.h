/* Builds the messages of filters. They live until messages_release. */
#ifndef DORSAL_TEST_FILTER_MESSAGES_H
#define DORSAL_TEST_FILTER_MESSAGES_H

#include "base/protobuf.h"

enum {
    IS_LESS = 0,
    IS_EQUAL = 2,
    IS_NOT_EQUAL = 3,
    IS_GREATER = 5,
};

struct span number_field(unsigned field, uint64_t number);
struct span bytes_field(unsigned field, struct span bytes);
struct span join(const struct span *parts, size_t count);

#define JOIN(...) \
    join((const struct span[]){ __VA_ARGS__ }, COUNT_OF(((const struct span[]){ __VA_ARGS__ })))

/* A Filter or a Comparator, of a class in HBase's filter package. */
struct span of_class(const char *name, struct span message);

struct span binary_comparator(struct span operand);
struct span regex_comparator(struct span pattern, uint32_t flags);

/* A ValueFilter, a RowFilter or the like. */
struct span comparing(const char *name, unsigned operator_number, struct span comparator);
struct span list_of(bool needs_all, struct span first, struct span second);

/* As struct query takes it. */
const struct Pb__Filter *unpack_filter(struct span filter);

void messages_release(void);

#endif
