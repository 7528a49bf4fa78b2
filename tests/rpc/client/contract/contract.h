/* What libdorsal promises, against any server. The tests use dorsal.h and nothing behind it. */
#ifndef DORSAL_TEST_CONTRACT_H
#define DORSAL_TEST_CONTRACT_H

#include <stdio.h>

#include "rpc/client/dorsal.h"
#include "tests/support/unit.h"

/* For initializers. */
#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define CELL(f, q, v)                                                \
    {                                                                \
        .family = BYTES(f), .qualifier = BYTES(q), .value = BYTES(v) \
    }

extern struct dorsal_options options;
extern struct dorsal *connection;
extern struct dorsal_error error;

/* It has the families f, of five versions, and g; and regions that start at "h", "s2" and "s5". */
extern struct dorsal_table *table;
extern const char *table_name;

#define succeeds(call)                                \
    do {                                              \
        if (!(call)) {                                \
            fail_msg("%s: %s", #call, error.message); \
            abort();                                  \
        }                                             \
    } while (0)

#define fails_with(call, expected_kind)                                    \
    do {                                                                   \
        require(!(call));                                                  \
        if (error.kind != (expected_kind))                                 \
            fail_msg("%s: kind %d: %s", #call, error.kind, error.message); \
    } while (0)

/* The row's cells as "f:q=value f:r=value". The text lasts until the next call. */
const char *text_of_row(const struct dorsal_row *row);
const char *get_text(struct dorsal_table *from, const char *row, const struct dorsal_query *query);

/* To the family f. */
void put_text(struct dorsal_table *to, const char *row, const char *qualifier, const char *value);

/* Each returns how many tests failed. */
int run_row_tests(void);
int run_scan_tests(void);
int run_mutator_tests(void);
int run_admin_tests(void);

#endif
