#include "base/printable.h"

#include <stdio.h>

struct printable printable(struct span bytes)
{
    struct printable out = { "" };
    size_t length = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        if (length + sizeof "\\xNN..." > sizeof out.text) {
            sprintf(out.text + length, "...");
            break;
        }
        const uint8_t byte = bytes.ptr[i];
        const bool is_plain = byte >= ' ' && byte <= '~' && byte != '\\';
        length += (size_t)sprintf(out.text + length, is_plain ? "%c" : "\\x%02X", byte);
    }
    return out;
}
