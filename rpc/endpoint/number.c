#include "rpc/endpoint/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/printable.h"
#include "base/proto/endpoints.pb-c.h"
#include "base/protobuf.h"
#include "regionstore/filter/decimal.h"

#define INTERPRETER_PACKAGE "org.apache.hadoop.hbase.client.coprocessor."
#define DECIMAL_SCALE 2

/* With the limit on bytes, this bounds the time that one cell takes. Any double is within both. */
#define DECIMAL_SCALE_MAX 2048
#define DECIMAL_EFFORT 4
#define DIGITS_PER_EFFORT 8

bool number_type_of_interpreter(const char *class_name, enum number_type *type, struct error *error)
{
    static const char *const classes[] = {
        [NUMBER_LONG] = INTERPRETER_PACKAGE "LongColumnInterpreter",
        [NUMBER_DOUBLE] = INTERPRETER_PACKAGE "DoubleColumnInterpreter",
        [NUMBER_DECIMAL] = INTERPRETER_PACKAGE "BigDecimalColumnInterpreter",
    };
    for (*type = 0; *type < COUNT_OF(classes); ++*type)
        if (strcmp(class_name, classes[*type]) == 0)
            return true;
    return error_set(error, ERROR_DO_NOT_RETRY,
                     "The column interpreter %s is not implemented in Dorsal",
                     printable(span_of_text(class_name)).text);
}

void number_init(struct number *number, enum number_type type)
{
    *number = (struct number){ .type = type };
    if (type == NUMBER_DECIMAL)
        mpz_init(number->hundredths);
}

void number_release(struct number *number)
{
    if (number->type == NUMBER_DECIMAL)
        mpz_clear(number->hundredths);
}

/* Multiplies by a power of ten, and rounds a half to the even neighbour. */
static void shift_point(mpz_t value, int places)
{
    if (places == 0)
        return;
    mpz_t power;
    mpz_t rest;
    mpz_inits(power, rest, NULL);
    mpz_ui_pow_ui(power, 10, (unsigned long)abs(places));
    if (places > 0) {
        mpz_mul(value, value, power);
    } else {
        mpz_fdiv_qr(value, rest, value, power);
        mpz_mul_2exp(rest, rest, 1);
        const int order = mpz_cmp(rest, power);
        if (order > 0 || (order == 0 && mpz_odd_p(value)))
            mpz_add_ui(value, value, 1);
    }
    mpz_clears(power, rest, NULL);
}

/* A 32-bit scale, then the digits as one number in two's complement. */
static bool read_decimal(mpz_t hundredths, struct span value, int64_t *effort, struct error *error)
{
    uint32_t raw_scale;
    if (!span_take_be32(&value, &raw_scale) || value.len == 0)
        return error_set(error, ERROR_IO, "A cell is too short to be a BigDecimal");
    const int32_t scale = (int32_t)raw_scale;
    if (sizeof scale + value.len > DECIMAL_BYTES_MAX || scale < -DECIMAL_SCALE_MAX ||
        scale > DECIMAL_SCALE_MAX)
        return error_set(
            error, ERROR_DO_NOT_RETRY,
            "A BigDecimal is over the limit of %d bytes, or of a scale of %d either way",
            DECIMAL_BYTES_MAX, DECIMAL_SCALE_MAX);
    mpz_import(hundredths, value.len, 1, 1, 0, 0, value.ptr);
    if (value.ptr[0] >= 0x80) {
        mpz_neg(hundredths, hundredths);
        mpz_fdiv_r_2exp(hundredths, hundredths, 8 * value.len);
        mpz_neg(hundredths, hundredths);
    }
    shift_point(hundredths, DECIMAL_SCALE - scale);
    *effort -= DECIMAL_EFFORT + (abs(scale) + 2 * (int64_t)value.len) / DIGITS_PER_EFFORT;
    return true;
}

bool number_read(struct number *number, struct span value, int64_t *effort, struct error *error)
{
    if (number->type == NUMBER_DECIMAL)
        return number->is_present = read_decimal(number->hundredths, value, effort, error);
    number->is_present = value.len == sizeof number->integer;
    if (number->is_present)
        number->integer = (int64_t)load_be64(value.ptr); /* Or the bits of the real. */
    return true;
}

void number_add(struct number *sum, const struct number *addend)
{
    if (!addend->is_present)
        return;
    if (sum->type == NUMBER_DECIMAL && sum->is_present)
        mpz_add(sum->hundredths, sum->hundredths, addend->hundredths);
    else if (sum->type == NUMBER_DECIMAL)
        mpz_set(sum->hundredths, addend->hundredths);
    else if (!sum->is_present)
        sum->integer = addend->integer;
    else if (sum->type == NUMBER_DOUBLE)
        sum->real += addend->real;
    else
        sum->integer = (int64_t)((uint64_t)sum->integer + (uint64_t)addend->integer);
    sum->is_present = true;
}

void number_square(struct number *number)
{
    if (number->type == NUMBER_DECIMAL) {
        mpz_mul(number->hundredths, number->hundredths, number->hundredths);
        shift_point(number->hundredths, -DECIMAL_SCALE);
    } else if (number->type == NUMBER_DOUBLE) {
        number->real *= number->real;
    } else {
        number->integer = (int64_t)((uint64_t)number->integer * (uint64_t)number->integer);
    }
}

/* In Java's order, minus zero comes before zero, and NaN after all else. */
static int64_t rank_of(const struct number *number)
{
    if (number->type == NUMBER_LONG)
        return number->integer;
    if (isnan(number->real))
        return INT64_MAX;
    return number->integer < 0 ? number->integer ^ INT64_MAX : number->integer;
}

int number_compare(const struct number *a, const struct number *b)
{
    return a->type == NUMBER_DECIMAL ? mpz_cmp(a->hundredths, b->hundredths)
                                     : (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

/* In the fewest bytes that hold the sign too. */
static struct span encode_decimal(const mpz_t hundredths, struct arena *arena)
{
    const bool is_negative = mpz_sgn(hundredths) < 0;
    mpz_t magnitude;
    mpz_init_set(magnitude, hundredths);
    if (is_negative)
        mpz_com(magnitude, magnitude);
    const size_t bits = mpz_sizeinbase(magnitude, 2);
    const size_t bytes = sizeof(uint32_t) + bits / 8 + 1;
    uint8_t *encoded = arena_alloc_zeroed(arena, bytes);
    mpz_export(encoded + bytes - (bits + 7) / 8, NULL, 1, 1, 0, 0, magnitude);
    mpz_clear(magnitude);
    for (uint8_t *byte = put_be32(encoded, DECIMAL_SCALE); is_negative && byte < encoded + bytes;
         byte++)
        *byte = (uint8_t) ~*byte;
    return span_of(encoded, bytes);
}

static struct span pack_decimal(struct span encoded, struct arena *arena)
{
    Pb__BigDecimalMsg message = PB__BIG_DECIMAL_MSG__INIT;
    message.bigdecimal_msg = binary_of_span(encoded);
    return protobuf_pack(&message.base, arena);
}

struct span number_pack(const struct number *number, struct arena *arena)
{
    if (number->type == NUMBER_LONG) {
        Pb__LongMsg message = PB__LONG_MSG__INIT;
        message.long_msg = number->integer;
        return protobuf_pack(&message.base, arena);
    }
    if (number->type == NUMBER_DOUBLE) {
        Pb__DoubleMsg message = PB__DOUBLE_MSG__INIT;
        message.double_msg = number->real;
        return protobuf_pack(&message.base, arena);
    }
    return pack_decimal(encode_decimal(number->hundredths, arena), arena);
}

struct span number_pack_least(enum number_type type, struct arena *arena)
{
    if (type == NUMBER_DECIMAL)
        return pack_decimal(SPAN_LITERAL("\0\0\x01\x45\x31"), arena); /* 49, at a scale of 325. */
    return number_pack(type == NUMBER_LONG ? &(struct number){ type, .integer = INT64_MIN }
                                           : &(struct number){ type, .real = DBL_TRUE_MIN },
                       arena);
}
