#include "tools/dorsalctl/cli/escapes.h"

#include <ctype.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

enum style {
    STYLE_BYTES,
    STYLE_FIELD,
    STYLE_MESSAGE,
};

/* iswprint allows these, which hide themselves or reorder the line. */
static bool is_invisible(wchar_t c)
{
    return c == 0x061C || c == 0x200B || c == 0x200E || c == 0x200F || c == 0xFEFF ||
           (c >= 0x2028 && c <= 0x202E) || (c >= 0x2060 && c <= 0x206F);
}

/* Tabs and line ends do not make text binary, though they may need escapes themselves. */
static bool is_readable(struct span bytes)
{
    mbstate_t state = { 0 };
    for (size_t at = 0, length; at < bytes.len; at += length) {
        wchar_t c = bytes.ptr[at];
        length = c < 0x80 ? 1 : mbrtowc(&c, (const char *)bytes.ptr + at, bytes.len - at, &state);
        if (length > bytes.len - at || is_invisible(c))
            return false;
        if (!iswprint((wint_t)c) && c != '\t' && c != '\n' && c != '\r')
            return false;
    }
    return true;
}

static bool stays(struct span rest, enum style style, bool is_text)
{
    const uint8_t byte = rest.ptr[0];
    if (byte == '\\')
        return style == STYLE_MESSAGE ||
               (style == STYLE_FIELD && is_text && !span_starts_with(rest, SPAN_LITERAL("\\x")));
    if (byte == '\t' || byte == '\n')
        return style == STYLE_FIELD && is_text;
    return byte >= 0x80 ? is_text : isprint(byte);
}

static const char *escape(struct span bytes, enum style style, struct arena *arena)
{
    static const char digits[] = "0123456789ABCDEF";
    const bool is_text = is_readable(bytes);
    char *text = arena_alloc(arena, 4 * bytes.len + 1);
    char *out = text;
    for (; bytes.len > 0; bytes = span_after(bytes, 1)) {
        const uint8_t byte = bytes.ptr[0];
        if (stays(bytes, style, is_text)) {
            *out++ = (char)byte;
            continue;
        }
        *out++ = '\\';
        *out++ = 'x';
        *out++ = digits[byte >> 4];
        *out++ = digits[byte & 15];
    }
    *out = '\0';
    return text;
}

const char *escape_bytes(struct span bytes, struct arena *arena)
{
    return escape(bytes, STYLE_BYTES, arena);
}

const char *escape_field(struct span bytes, struct arena *arena)
{
    return escape(bytes, STYLE_FIELD, arena);
}

const char *escape_message(const char *message, struct arena *arena)
{
    return escape(span_of_text(message), STYLE_MESSAGE, arena);
}

struct span unescape(struct span text, struct arena *arena)
{
    if (text.len == 0 || memchr(text.ptr, '\\', text.len) == NULL)
        return text;
    uint8_t *bytes = arena_alloc(arena, text.len);
    size_t length = 0;
    while (text.len > 0) {
        const bool is_escape = text.len >= 4 && span_starts_with(text, SPAN_LITERAL("\\x")) &&
                               isxdigit(text.ptr[2]) && isxdigit(text.ptr[3]);
        bytes[length] = text.ptr[0];
        if (is_escape) {
            const char digits[] = { (char)text.ptr[2], (char)text.ptr[3], '\0' };
            bytes[length] = (uint8_t)strtoul(digits, NULL, 16);
        }
        length++;
        text = span_after(text, is_escape ? 4 : 1);
    }
    return span_of(bytes, length);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text != '\0') {
        wchar_t c = (uint8_t)*text;
        const int length = c < 0x80 ? 1 : mbtowc(&c, text, MB_CUR_MAX);
        width += (size_t)MAX(wcwidth(c), 0);
        text += MAX(length, 1);
    }
    return width;
}
