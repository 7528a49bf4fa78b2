#include "regionstore/filter/decimal.h"

struct decimal {
    int sign;
    int64_t scale;
    size_t length;
    uint8_t magnitude[DECIMAL_BYTES_MAX]; /* The lowest byte first, and no zero last. */
};

static void decode(struct span bytes, struct decimal *number)
{
    const struct span integer = span_after(bytes, sizeof(int32_t));
    const bool is_negative = integer.ptr[0] > INT8_MAX;
    number->scale = (int32_t)load_be32(bytes.ptr);
    number->length = 0;
    unsigned carry = is_negative;
    for (size_t i = 0; i < integer.len; i++, carry >>= 8) {
        carry += integer.ptr[integer.len - 1 - i] ^ (is_negative ? 0xffU : 0);
        number->magnitude[i] = (uint8_t)carry;
        if (number->magnitude[i] != 0)
            number->length = i + 1;
    }
    number->sign = is_negative ? -1 : number->length > 0;
}

/* Keeps the value, at a scale that is one higher. */
static void add_digit(struct decimal *number)
{
    unsigned carry = 0;
    for (size_t i = 0; i < number->length; i++, carry >>= 8) {
        carry += 10U * number->magnitude[i];
        number->magnitude[i] = (uint8_t)carry;
    }
    if (carry > 0)
        number->magnitude[number->length++] = (uint8_t)carry;
    number->scale++;
}

/* Neither is zero, so the coarse one soon outgrows the fine one, however far apart the scales. */
static int compare_magnitudes(struct decimal *coarse, const struct decimal *fine, uint64_t *work)
{
    while (coarse->scale < fine->scale && coarse->length <= fine->length) {
        add_digit(coarse);
        *work += coarse->length;
    }
    if (coarse->length != fine->length)
        return coarse->length > fine->length ? 1 : -1;
    for (size_t i = fine->length; i-- > 0;)
        if (coarse->magnitude[i] != fine->magnitude[i])
            return coarse->magnitude[i] - fine->magnitude[i];
    return 0;
}

int decimal_compare(struct span a, struct span b, uint64_t *work)
{
    struct decimal left;
    struct decimal right;
    decode(a, &left);
    decode(b, &right);
    *work += a.len + b.len;
    if (left.sign != right.sign || left.sign == 0)
        return left.sign - right.sign;
    return left.sign * (left.scale <= right.scale ? compare_magnitudes(&left, &right, work)
                                                  : -compare_magnitudes(&right, &left, work));
}
