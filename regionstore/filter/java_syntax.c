/* Reading a pattern of java.util.regex: its quotes, comments, numbers and escapes. */
#include <ctype.h>

#include "regionstore/filter/java_translator.h"

#define CODE_POINT_MAX 0x10ffff

void java_pass_silence(struct translator *self)
{
    while (!(self->flags & JAVA_LITERAL)) {
        const bool has_comments = !self->is_quoting && (self->flags & JAVA_COMMENTS);
        if (take(self, self->is_quoting ? "\\E" : "\\Q"))
            self->is_quoting = !self->is_quoting;
        else if (has_comments && isspace(peek(self)))
            take_character(self);
        else if (has_comments && peek(self) == '#')
            while (peek(self) != END && peek(self) != '\n' && peek(self) != '\r')
                take_character(self);
        else
            return;
    }
}

int java_take_number(struct translator *self, int base, int digits_min, int digits_max, int max)
{
    int64_t value = 0;
    int count = 0;
    for (; count < digits_max && isxdigit(peek(self)); count++) {
        const int digit = isdigit(peek(self)) ? peek(self) - '0' : tolower(peek(self)) - 'a' + 10;
        if (digit >= base || value * base + digit > max)
            break;
        value = value * base + digit;
        take_character(self);
    }
    return count >= digits_min ? (int)value : END;
}

static int take_utf_16_escape(struct translator *self)
{
    const int high = java_take_number(self, 16, 4, 4, UINT16_MAX);
    const struct span rest = self->in;
    if (high >= 0xd800 && high < 0xdc00 && take(self, "\\u")) {
        const int low = java_take_number(self, 16, 4, 4, UINT16_MAX);
        if (low >= 0xdc00 && low <= 0xdfff)
            return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
    }
    self->in = rest;
    return high;
}

/* After a backslash: the character that is meant, or END. */
static int take_escaped(struct translator *self)
{
    static const char letters[] = "aefnrt";
    const int letter = take_character(self);
    if (letter == '0')
        return java_take_number(self, 8, 1, 3, UINT8_MAX);
    if (letter == 'u')
        return take_utf_16_escape(self);
    if (letter == 'c')
        return peek(self) == END ? END : take_character(self) ^ 0x40;
    if (letter == 'x' && take(self, "{")) {
        const int code = java_take_number(self, 16, 1, INT32_MAX, CODE_POINT_MAX);
        return take(self, "}") ? code : END;
    }
    if (letter == 'x')
        return java_take_number(self, 16, 2, 2, UINT8_MAX);
    if (letter > INT8_MAX || !isalnum(letter))
        return letter;
    const char *known = strchr(letters, letter);
    return known != NULL ? "\a\033\f\n\r\t"[known - letters] : END;
}

bool java_take_literal(struct translator *self, int *code)
{
    *code = !self->is_quoting && take(self, "\\") ? take_escaped(self) : take_character(self);
    return *code != END || refuse(self, "an escape is unknown, or the pattern ends too soon");
}
