/*
 * The numbers of AggregateService, with the arithmetic of HBase's three column
 * interpreters. A number may be absent, as Java's may be null. One user at a time.
 */
#ifndef DORSAL_RPC_ENDPOINT_NUMBER_H
#define DORSAL_RPC_ENDPOINT_NUMBER_H

#include <gmp.h>

#include "base/arena.h"
#include "base/error.h"

enum number_type {
    NUMBER_LONG,
    NUMBER_DOUBLE,
    NUMBER_DECIMAL, /* A BigDecimal, always rounded to hundredths. */
};

struct number {
    enum number_type type;
    bool is_present;
    union {
        int64_t integer;
        double real;
        mpz_t hundredths;
    };
};

/* Refuses by name any other Java class. */
bool number_type_of_interpreter(const char *class_name, enum number_type *type,
                                struct error *error);

/* It starts absent. */
void number_init(struct number *number, enum number_type type);
void number_release(struct number *number);

/* From a cell's value. A Long or a Double of the wrong width is absent. Charges *effort. */
bool number_read(struct number *number, struct span value, int64_t *effort, struct error *error);

/* An absent number adds nothing. */
void number_add(struct number *sum, const struct number *addend);
void number_square(struct number *number);

/* Both are present. */
int number_compare(const struct number *a, const struct number *b);

/* A present number, as its interpreter's message. */
struct span number_pack(const struct number *number, struct arena *arena);

/* The same for the interpreter's getMinValue, which is just above zero for all but a Long. */
struct span number_pack_least(enum number_type type, struct arena *arena);

#endif
