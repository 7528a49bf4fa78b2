#include "regionstore/files/file_name.h"

#include <inttypes.h>
#include <stdlib.h>

/* The span ends where the name does, at a NUL. */
static bool take_hex(struct span *in, struct span *digits)
{
    const size_t count = strspn((const char *)in->ptr, "0123456789abcdef");
    return count > 0 && span_take(in, count, digits);
}

bool take_sequence_id(struct span *text, uint64_t *sequence_id)
{
    int64_t value = 0;
    size_t count = 0;
    for (; count < text->len && text->ptr[count] >= '0' && text->ptr[count] <= '9'; count++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text->ptr[count] - '0', &value))
            return false;
    *text = span_after(*text, count);
    *sequence_id = (uint64_t)value;
    return count > 0;
}

static bool take_hfile(struct span *in, struct file_name *name)
{
    if (!take_hex(in, &name->hfile))
        return false;
    name->is_bulk_loaded = span_take_text(in, "_SeqId_");
    if (name->is_bulk_loaded &&
        !(take_sequence_id(in, &name->bulk_sequence_id) && span_take_text(in, "_")))
        return false;
    name->hfile.len = (size_t)(in->ptr - name->hfile.ptr);
    return true;
}

bool file_name_parse(const char *text, struct file_name *name)
{
    *name = (struct file_name){ 0 };
    if (text[0] == '.' || text[0] == '=' || strchr(text, '/') != NULL || strstr(text, "=.") != NULL)
        return false;
    struct span rest = span_of_text(text);
    /* A table's name may hold dots and hyphens, but no equals sign. */
    const char *table_end = strrchr(text, '=');
    if (table_end != NULL) {
        name->linked_table = span_of(text, (size_t)(table_end - text));
        rest = span_of_text(table_end + 1);
        if (!take_hex(&rest, &name->linked_region) || !span_take_text(&rest, "-"))
            return false;
    }
    if (!take_hfile(&rest, name))
        return false;
    if (span_take_text(&rest, ".") && !take_hex(&rest, &name->parent_region))
        return false;
    return rest.len == 0;
}

const char *file_name_random(struct arena *arena)
{
    uint64_t bits[2];
    arc4random_buf(bits, sizeof bits);
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
}

const char *file_name_of_link(struct span table, struct span region, struct span hfile,
                              struct arena *arena)
{
    const struct span escaped = table_name_escape(table, arena);
    return arena_format(arena, "%.*s=%.*s-%.*s", (int)escaped.len, escaped.ptr, (int)region.len,
                        region.ptr, (int)hfile.len, hfile.ptr);
}

static struct span replace_byte(struct span text, uint8_t from, uint8_t to, struct arena *arena)
{
    uint8_t *copy = arena_alloc(arena, text.len);
    for (size_t i = 0; i < text.len; i++)
        copy[i] = text.ptr[i] == from ? to : text.ptr[i];
    return span_of(copy, text.len);
}

struct span table_name_escape(struct span table, struct arena *arena)
{
    return replace_byte(table, ':', '=', arena);
}

struct span table_name_unescape(struct span escaped, struct arena *arena)
{
    return replace_byte(escaped, '=', ':', arena);
}

void name_set_add(struct name_set *set, const char *name, struct arena *arena)
{
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 1;
        const char **larger = ARENA_NEW(arena, const char *, set->capacity);
        span_put((uint8_t *)larger, span_of(set->names, set->count * sizeof *set->names));
        set->names = larger;
    }
    set->names[set->count++] = name;
}

void name_set_sort(struct name_set *set)
{
    if (set->count > 0)
        qsort(set->names, set->count, sizeof *set->names, text_compare_elements);
}

bool name_set_has(const struct name_set *set, const char *name)
{
    return set->count > 0 && bsearch(&name, set->names, set->count, sizeof *set->names,
                                     text_compare_elements) != NULL;
}
