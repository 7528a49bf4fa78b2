#include "regionstore/filter/text.h"

#include <strings.h>
#include <unicase.h>
#include <unistr.h>

#include "base/log.h"

#define REPLACEMENT 0xfffd
#define UTF_8_BYTES_MAX 4
#define WORK_PER_FOREIGN_BYTE 16

bool charset_find(struct span name, enum charset *charset)
{
    static const struct {
        const char *name;
        enum charset charset;
    } names[] = {
        { "UTF-8", CHARSET_UTF_8 },           { "UTF8", CHARSET_UTF_8 },
        { "ISO-8859-1", CHARSET_ISO_8859_1 }, { "ISO8859_1", CHARSET_ISO_8859_1 },
        { "latin1", CHARSET_ISO_8859_1 },     { "US-ASCII", CHARSET_US_ASCII },
        { "ASCII", CHARSET_US_ASCII },        { "UTF-16", CHARSET_UTF_16 },
        { "UTF-16BE", CHARSET_UTF_16BE },     { "UTF-16LE", CHARSET_UTF_16LE },
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strlen(names[i].name) == name.len &&
            strncasecmp(names[i].name, (const char *)name.ptr, name.len) == 0) {
            *charset = names[i].charset;
            return true;
        }
    }
    return false;
}

static bool is_ascii(struct span bytes)
{
    uint64_t bits = 0;
    for (uint64_t word; span_take_be64(&bytes, &word);)
        bits |= word;
    for (uint8_t byte; span_take_u8(&bytes, &byte);)
        bits |= byte;
    return (bits & UINT64_C(0x8080808080808080)) == 0;
}

static bool is_surrogate(ucs4_t code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

static ucs4_t take_byte(struct span *in)
{
    const uint8_t byte = in->ptr[0];
    *in = span_after(*in, 1);
    return byte;
}

/* A malformed sequence ends before the first byte that cannot belong to it. */
static ucs4_t take_utf_8(struct span *in)
{
    const ucs4_t lead = take_byte(in);
    if (lead < 0xc2 || lead > 0xf4)
        return lead < 0x80 ? lead : REPLACEMENT;
    const unsigned trail_count = 1U + (lead >= 0xe0) + (lead >= 0xf0);
    ucs4_t code = lead & (0x3fU >> trail_count);
    for (unsigned i = 0; i < trail_count; i++) {
        if (in->len == 0 || (in->ptr[0] & 0xc0) != 0x80)
            return REPLACEMENT;
        const uint8_t next = in->ptr[0];
        if (i == 0 && ((lead == 0xe0 && next < 0xa0) || (lead == 0xf0 && next < 0x90) ||
                       (lead == 0xf4 && next >= 0x90)))
            return REPLACEMENT;
        code = code << 6 | (take_byte(in) & 0x3f);
    }
    return is_surrogate(code) ? REPLACEMENT : code;
}

static ucs4_t take_utf_16(struct span *in, bool is_big_endian)
{
    uint16_t units[2];
    for (size_t i = 0; i < COUNT_OF(units) && span_take_be16(in, &units[i]); i++) {
        units[i] = is_big_endian ? units[i] : __builtin_bswap16(units[i]);
        const bool is_high = units[i] >> 10 == 0xd800 >> 10;
        if (i == 1)
            return is_surrogate(units[1]) && !is_high
                       ? 0x10000 + ((units[0] & 0x3ffU) << 10 | (units[1] & 0x3ffU))
                       : REPLACEMENT;
        if (!is_high)
            return is_surrogate(units[0]) ? REPLACEMENT : units[0];
    }
    in->len = 0;
    return REPLACEMENT;
}

static ucs4_t take_character(struct span *in, enum charset charset)
{
    if (charset == CHARSET_UTF_8)
        return take_utf_8(in);
    if (charset >= CHARSET_UTF_16)
        return take_utf_16(in, charset != CHARSET_UTF_16LE);
    const ucs4_t byte = take_byte(in);
    return byte < 0x80 || charset == CHARSET_ISO_8859_1 ? byte : REPLACEMENT;
}

/* Takes a byte order mark, if there is one. */
static enum charset take_byte_order(struct span *in)
{
    const bool is_little_endian = span_starts_with(*in, SPAN_LITERAL("\xff\xfe"));
    if (is_little_endian || span_starts_with(*in, SPAN_LITERAL("\xfe\xff")))
        *in = span_after(*in, 2);
    return is_little_endian ? CHARSET_UTF_16LE : CHARSET_UTF_16BE;
}

struct span text_decode(struct filter_tree *tree, enum charset charset, struct span bytes)
{
    if (bytes.len == 0)
        return SPAN_LITERAL("");
    if (charset < CHARSET_UTF_16 && is_ascii(bytes))
        return bytes;
    if (charset == CHARSET_UTF_16)
        charset = take_byte_order(&bytes);
    tree->work += bytes.len * WORK_PER_FOREIGN_BYTE / 4;
    /* No byte becomes more than the three of U+FFFD. */
    uint8_t *start = buffer_reserve(&tree->decoded_text, 3 * bytes.len);
    uint8_t *out = start;
    while (bytes.len > 0)
        out += u8_uctomb(out, take_character(&bytes, charset), UTF_8_BYTES_MAX);
    return span_of(start, (size_t)(out - start));
}

struct span text_lower(struct filter_tree *tree, struct span text)
{
    /* Lower case is at most half as long again. */
    size_t length = 2 * text.len + UTF_8_BYTES_MAX;
    uint8_t *out = buffer_reserve(&tree->lowered_text, length);
    if (is_ascii(text)) {
        for (size_t i = 0; i < text.len; i++)
            out[i] = (uint8_t)(text.ptr[i] - 'A') < 26 ? text.ptr[i] | 0x20 : text.ptr[i];
        return span_of(out, text.len);
    }
    tree->work += text.len * WORK_PER_FOREIGN_BYTE;
    if (u8_tolower(text.ptr, text.len, NULL, NULL, out, &length) != out)
        log_fatal("the lower case of %zu bytes outgrew its room", text.len);
    return span_of(out, length);
}

bool text_charge(struct filter_tree *tree, size_t text_bytes, uint64_t work)
{
    tree->work += work;
    if (!tree->has_failed && tree->work > TEXT_WORK_MAX + text_bytes * TEXT_WORK_PER_BYTE_MAX)
        text_fail_at_limit(tree);
    return !tree->has_failed;
}

void text_fail_at_limit(struct filter_tree *tree)
{
    tree->has_failed = true;
    error_format(&tree->error, ERROR_DO_NOT_RETRY,
                 "The filter's regular expressions and substrings reached the match limit");
}
