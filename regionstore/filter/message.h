/*
 * The small protobuf messages of filters and comparators, read in place.
 * protobuf-c would copy a nested filter once for each level above it, and would
 * cut a pattern at its first NUL, which patterns for binary keys have.
 */
#ifndef DORSAL_FILTER_MESSAGE_H
#define DORSAL_FILTER_MESSAGE_H

#include "base/macros.h"
#include "base/wire.h"

#define MESSAGE_FIELDS_MAX 6

/* It borrows the bytes that it was read from. */
struct message {
    struct span whole;
    /* By field number. An absent field is 0 or empty, and a repeated one has its last value. */
    size_t counts[MESSAGE_FIELDS_MAX + 1];
    uint64_t numbers[MESSAGE_FIELDS_MAX + 1];
    struct span bytes[MESSAGE_FIELDS_MAX + 1];
};

/*
 * The shape has a letter for each field from 1 on: n for a number, f for a float
 * and b for bytes, a string or a message; a capital if the field is required.
 */
bool message_read(struct span in, const char *shape, struct message *message);

/* Takes the next value of a repeated b field from what is left of a message that was read. */
bool message_take_repeated(struct span *rest, unsigned field, struct span *value);

#endif
