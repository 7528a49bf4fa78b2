#include "dataplane/nic/checksum.h"

static uint64_t load_le64(const uint8_t *in)
{
    uint64_t value;
    memcpy(&value, in, sizeof value);
    return le64toh(value);
}

/* The last count bytes, fewer than eight, as a little-endian number. */
static uint64_t load_tail(struct span bytes, size_t count)
{
    if (bytes.len >= 8)
        return load_le64(bytes.ptr + bytes.len - 8) >> 8 >> (56 - 8 * count);
    uint8_t padded[8] = { 0 };
    span_put(padded, bytes);
    return load_le64(padded);
}

/* The sum comes out the same in any word size and byte order, but for a swap at the end. */
uint16_t checksum_sum(struct span bytes)
{
    unsigned __int128 even = load_tail(bytes, bytes.len % 8);
    unsigned __int128 odd = 0;
    size_t at = 0;
    for (; at + 32 <= bytes.len; at += 32) {
        even += load_le64(bytes.ptr + at);
        odd += load_le64(bytes.ptr + at + 8);
        even += load_le64(bytes.ptr + at + 16);
        odd += load_le64(bytes.ptr + at + 24);
    }
    for (; at + 8 <= bytes.len; at += 8)
        odd += load_le64(bytes.ptr + at);
    const unsigned __int128 sum = even + odd;
    const uint64_t low = (uint64_t)sum;
    return __builtin_bswap16(checksum_fold((low >> 32) + (uint32_t)low + (uint64_t)(sum >> 64)));
}
