#include "regionstore/filter/comparison.h"

#include "base/printable.h"
#include "regionstore/filter/decimal.h"
#include "regionstore/filter/regex.h"
#include "regionstore/filter/text.h"

#define MISMATCH (-1)

enum {
    BITS_AND = 1,
    BITS_OR = 2,
    BITS_XOR = 3,
};

static int compare_binary(const struct comparison *self, struct span stored)
{
    self->tree->work += MIN(stored.len, self->operand.len) / sizeof(uint64_t);
    /* Most comparisons end at the first byte, and need no call. */
    if (stored.len > 0 && self->operand.len > 0 && stored.ptr[0] != self->operand.ptr[0])
        return stored.ptr[0] - self->operand.ptr[0];
    return span_compare(stored, self->operand);
}

static int compare_component(const struct comparison *self, struct span stored)
{
    stored = span_after(stored, MIN(stored.len, self->parameter));
    return compare_binary(self, span_of(stored.ptr, MIN(stored.len, self->operand.len)));
}

static int compare_bits(const struct comparison *self, struct span stored)
{
    if (stored.len != self->operand.len)
        return MISMATCH;
    self->tree->work += stored.len;
    for (size_t i = 0; i < stored.len; i++) {
        const int a = stored.ptr[i];
        const int b = self->operand.ptr[i];
        const int results[] = { [BITS_AND] = a & b, [BITS_OR] = a | b, [BITS_XOR] = a ^ b };
        if (results[self->parameter] != 0)
            return 0;
    }
    return MISMATCH;
}

static int compare_long(const struct comparison *self, struct span stored)
{
    if (stored.len != sizeof(int64_t)) {
        filter_tree_fail(self->tree, "A LongComparator needs 8 bytes, but met %zu", stored.len);
        return MISMATCH;
    }
    const int64_t a = (int64_t)load_be64(stored.ptr);
    const int64_t b = (int64_t)load_be64(self->operand.ptr);
    return (a > b) - (a < b);
}

static int compare_decimal(const struct comparison *self, struct span stored)
{
    if (decimal_has_valid_length(stored))
        return decimal_compare(stored, self->operand, &self->tree->work);
    filter_tree_fail(self->tree, "A BigDecimalComparator needs %d to %d bytes, but met %zu",
                     DECIMAL_BYTES_MIN, DECIMAL_BYTES_MAX, stored.len);
    return MISMATCH;
}

static int compare_null(const struct comparison *self, struct span stored)
{
    (void)self;
    (void)stored;
    return MISMATCH;
}

static int compare_substring(const struct comparison *self, struct span stored)
{
    struct filter_tree *tree = self->tree;
    if (!text_charge(tree, stored.len, 2 * stored.len))
        return MISMATCH;
    const struct span text = text_lower(tree, text_decode(tree, CHARSET_UTF_8, stored));
    return memmem(text.ptr, text.len, self->operand.ptr, self->operand.len) != NULL ? 0 : MISMATCH;
}

static int compare_regex(const struct comparison *self, struct span stored)
{
    return regex_finds(self->regex, stored) ? 0 : MISMATCH;
}

/* From the ByteArrayComparable that most start with. */
static bool parse_operand(struct comparison *self, const struct message *message,
                          struct filter_parser *parser)
{
    struct message comparable;
    if (!parser_read(parser, message->bytes[1], "b", &comparable))
        return false;
    self->operand = comparable.bytes[1];
    return true;
}

static bool parse_component(struct comparison *self, const struct message *message,
                            struct filter_parser *parser)
{
    (void)parser;
    self->operand = message->bytes[1];
    self->parameter = (uint32_t)message->numbers[2];
    return true;
}

static bool parse_bits(struct comparison *self, const struct message *message,
                       struct filter_parser *parser)
{
    self->parameter = message->numbers[2];
    if (self->parameter < BITS_AND || self->parameter > BITS_XOR)
        return parser_refuse_because(parser, "has an unknown operation");
    return parse_operand(self, message, parser);
}

static bool parse_long(struct comparison *self, const struct message *message,
                       struct filter_parser *parser)
{
    return parse_operand(self, message, parser) &&
           (self->operand.len >= sizeof(int64_t) || parser_refuse_because(parser, "needs 8 bytes"));
}

static bool parse_decimal(struct comparison *self, const struct message *message,
                          struct filter_parser *parser)
{
    return parse_operand(self, message, parser) &&
           (decimal_has_valid_length(self->operand) ||
            parser_refuse(parser, "A BigDecimalComparator needs %d to %d bytes", DECIMAL_BYTES_MIN,
                          DECIMAL_BYTES_MAX));
}

static bool parse_substring(struct comparison *self, const struct message *message,
                            struct filter_parser *parser)
{
    struct filter_tree *tree = parser->tree;
    self->operand = arena_copy(
        &tree->arena, text_lower(tree, text_decode(tree, CHARSET_UTF_8, message->bytes[1])));
    return true;
}

static bool parse_regex(struct comparison *self, const struct message *message,
                        struct filter_parser *parser)
{
    const struct span engine = message->bytes[4];
    enum charset charset = CHARSET_UTF_8;
    if (message->counts[4] > 0 && !span_equal(engine, SPAN_LITERAL("JAVA")) &&
        !span_equal(engine, SPAN_LITERAL("JONI")))
        return parser_refuse_because(parser, "names an unknown engine");
    if (message->bytes[3].len > 0 && !charset_find(message->bytes[3], &charset))
        return parser_refuse(parser, "The charset %s is not implemented in Dorsal",
                             printable(message->bytes[3]).text);
    self->operand = message->bytes[1];
    if (parser->wants_only_operand)
        return true;
    self->regex = regex_compile(parser, message->bytes[1], (uint32_t)message->numbers[2], charset);
    return self->regex != NULL;
}

static const struct comparator_type {
    const char *name;
    const char *shape;
    bool (*parse)(struct comparison *self, const struct message *message,
                  struct filter_parser *parser);
    int (*compare)(const struct comparison *self, struct span stored);
} types[] = {
    { "BinaryComparator", "B", parse_operand, compare_binary },
    { "BinaryPrefixComparator", "B", parse_operand, compare_component },
    { "BinaryComponentComparator", "BN", parse_component, compare_component },
    { "BitComparator", "BN", parse_bits, compare_bits },
    { "LongComparator", "B", parse_long, compare_long },
    { "BigDecimalComparator", "B", parse_decimal, compare_decimal },
    { "NullComparator", "", parse_operand, compare_null },
    { "SubstringComparator", "B", parse_substring, compare_substring },
    { "RegexStringComparator", "BNBb", parse_regex, compare_regex },
};

static bool parse_comparator(struct filter_parser parser, struct span name, struct span message,
                             struct comparison *comparison)
{
    struct message fields;
    for (const struct comparator_type *type = types; type < types + COUNT_OF(types); type++) {
        if (is_filter_class(name, type->name)) {
            parser.name = type->name;
            *comparison = (struct comparison){ .tree = parser.tree, .compare = type->compare };
            return parser_read(&parser, message, type->shape, &fields) &&
                   type->parse(comparison, &fields, &parser);
        }
    }
    return parser_refuse(&parser,
                         "The comparator %s is not one of HBase's own, and Dorsal runs no Java",
                         printable(name).text);
}

bool comparator_find_operand(struct filter_tree *tree, struct span name, struct span message,
                             struct span *operand)
{
    struct comparison comparison;
    if (!parse_comparator((struct filter_parser){ .tree = tree, .wants_only_operand = true }, name,
                          message, &comparison))
        return false;
    *operand = comparison.operand;
    return true;
}

bool parse_comparison(struct filter_parser *parser, uint64_t operator_number,
                      const struct span *comparator, struct comparison *comparison)
{
    /* In the order of CompareType, whose last is NO_OP. */
    static const unsigned orders[] = {
        ORDER_LESS,
        ORDER_LESS | ORDER_EQUAL,
        ORDER_EQUAL,
        ORDER_LESS | ORDER_GREATER,
        ORDER_GREATER | ORDER_EQUAL,
        ORDER_GREATER,
        0,
    };
    if (operator_number >= COUNT_OF(orders))
        return parser_refuse_because(parser, "has an unknown operator");
    *comparison = (struct comparison){ .tree = parser->tree };
    struct message message;
    if (comparator != NULL &&
        !(parser_read(parser, *comparator, "Bb", &message) &&
          parse_comparator(*parser, message.bytes[1], message.bytes[2], comparison)))
        return false;
    comparison->accepted_orders = orders[operator_number];
    return true;
}

bool parse_compare_filter(struct filter_parser *parser, struct span in,
                          struct comparison *comparison)
{
    struct message message;
    return parser_read(parser, in, "Nb", &message) &&
           parse_comparison(parser, message.numbers[1],
                            message.counts[2] > 0 ? &message.bytes[2] : NULL, comparison);
}
