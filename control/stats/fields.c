#include "control/stats/fields.h"

#include "base/memory.h"
#include "base/printable.h"

void field_set_number(void *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer((json_int_t)MIN(value, INT64_MAX)));
}

void field_set_rate(json_t *object, const char *key, double per_second)
{
    field_set_number(object, key, (uint64_t)(per_second + 0.5));
}

void field_set_name(json_t *object, const char *key, struct span bytes)
{
    char text[NAME_BYTES_SHOWN * (sizeof "\\xNN" - 1) + sizeof "\\..."];
    char *end = text;
    for (size_t i = 0; i < MIN(bytes.len, NAME_BYTES_SHOWN); i++)
        end = printable_put(end, bytes.ptr[i]);
    if (bytes.len > NAME_BYTES_SHOWN)
        end = stpcpy(end, "\\...");
    json_object_set_new(object, key, json_stringn(text, (size_t)(end - text)));
}

void field_set_text(json_t *object, const char *key, const char *text)
{
    field_set_name(object, key, span_of_text(text));
}

uint64_t field_number(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

const char *field_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *list_add_entry(json_t *list)
{
    json_t *entry = json_object();
    json_array_append_new(list, entry);
    return entry;
}

struct ranked {
    json_t *entry;
    uint64_t sum;
    size_t place;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->sum != b->sum)
        return a->sum > b->sum ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

void list_sort(json_t *list, const char *const *keys, size_t key_count)
{
    const size_t count = json_array_size(list);
    struct ranked *ranks = memory_alloc(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = (struct ranked){ .entry = json_incref(json_array_get(list, i)), .place = i };
        for (size_t j = 0; j < key_count; j++)
            ranks[i].sum += field_number(ranks[i].entry, keys[j]);
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(list, i, ranks[i].entry);
    free(ranks);
}
