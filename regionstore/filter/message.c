#include "regionstore/filter/message.h"

#include <ctype.h>

#define WIRE_FIXED32(field) ((field) << 3 | 5)

static uint32_t tag_of(uint32_t field, char letter)
{
    switch (tolower(letter)) {
    case 'n':
        return WIRE_VARINT(field);
    case 'f':
        return WIRE_FIXED32(field);
    default:
        return WIRE_BYTES(field);
    }
}

bool message_read(struct span in, const char *shape, struct message *message)
{
    const size_t field_count = strlen(shape);
    *message = (struct message){ .whole = in };
    for (struct wire_field field; in.len > 0;) {
        if (!wire_take_field(&in, &field))
            return false;
        const uint32_t number = field.tag >> 3;
        if (number > field_count || field.tag != tag_of(number, shape[number - 1]))
            continue;
        message->counts[number]++;
        message->numbers[number] = field.number;
        message->bytes[number] = field.bytes;
    }
    for (size_t i = 0; i < field_count; i++)
        if (isupper(shape[i]) && message->counts[i + 1] == 0)
            return false;
    return true;
}

bool message_take_repeated(struct span *rest, unsigned field, struct span *value)
{
    for (struct wire_field next; rest->len > 0 && wire_take_field(rest, &next);) {
        if (next.tag == WIRE_BYTES(field)) {
            *value = next.bytes;
            return true;
        }
    }
    return false;
}
