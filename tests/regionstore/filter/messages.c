#include "tests/regionstore/filter/messages.h"

#include "base/proto/client.pb-c.h"
#include "base/wire.h"

#define FIELD_HEAD_BYTES_MAX ((size_t)2 * VARINT_BYTES_MAX)

static struct arena arena;

struct span number_field(unsigned field, uint64_t number)
{
    uint8_t *start = arena_alloc(&arena, FIELD_HEAD_BYTES_MAX);
    return span_of(start, (size_t)(wire_put_varint_field(start, field, number) - start));
}

struct span bytes_field(unsigned field, struct span bytes)
{
    uint8_t *start = arena_alloc(&arena, FIELD_HEAD_BYTES_MAX + bytes.len);
    return span_of(start, (size_t)(wire_put_bytes_field(start, field, bytes) - start));
}

struct span join(const struct span *parts, size_t count)
{
    struct buffer whole = { 0 };
    for (size_t i = 0; i < count; i++)
        buffer_append(&whole, parts[i]);
    const struct span joined = arena_copy(&arena, buffer_span(&whole));
    buffer_release(&whole);
    return joined;
}

struct span of_class(const char *name, struct span message)
{
    const char *class_name = arena_format(&arena, "org.apache.hadoop.hbase.filter.%s", name);
    return JOIN(bytes_field(1, span_of_text(class_name)), bytes_field(2, message));
}

struct span binary_comparator(struct span operand)
{
    return of_class("BinaryComparator", bytes_field(1, bytes_field(1, operand)));
}

struct span regex_comparator(struct span pattern, uint32_t flags)
{
    return of_class("RegexStringComparator", JOIN(bytes_field(1, pattern), number_field(2, flags),
                                                  bytes_field(3, SPAN_LITERAL("UTF-8"))));
}

struct span comparing(const char *name, unsigned operator_number, struct span comparator)
{
    return of_class(
        name, bytes_field(1, JOIN(number_field(1, operator_number), bytes_field(2, comparator))));
}

struct span list_of(bool needs_all, struct span first, struct span second)
{
    return of_class("FilterList", JOIN(number_field(1, needs_all ? 1 : 2), bytes_field(2, first),
                                       bytes_field(2, second)));
}

const Pb__Filter *unpack_filter(struct span filter)
{
    return protobuf_unpack(&pb__filter__descriptor, filter, &arena);
}

void messages_release(void)
{
    arena_release(&arena);
}
