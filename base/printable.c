#include "base/printable.h"

#include <stdio.h>

char *printable_put(char *out, uint8_t byte)
{
    if (byte < ' ' || byte > '~' || byte == '\\')
        return out + sprintf(out, "\\x%02X", byte);
    *out++ = (char)byte;
    *out = '\0';
    return out;
}

struct printable printable(struct span bytes)
{
    struct printable out = { "" };
    size_t length = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        if (length + sizeof "\\xNN..." > sizeof out.text) {
            sprintf(out.text + length, "...");
            break;
        }
        length = (size_t)(printable_put(out.text + length, bytes.ptr[i]) - out.text);
    }
    return out;
}
