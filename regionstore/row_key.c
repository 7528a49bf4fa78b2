#include "regionstore/row_key.h"

#include <stdlib.h>
#include <xxhash.h>

static uint64_t hash_seed;

__attribute__((constructor)) static void choose_hash_seed(void)
{
    arc4random_buf(&hash_seed, sizeof hash_seed);
}

uint64_t row_hash(struct span row)
{
    return XXH3_64bits_withSeed(row.ptr, row.len, hash_seed);
}

/* Takes what precedes a comma, or everything. Says whether there was a comma. */
static bool take_part(struct span *row, bool at_last_comma, struct span *part)
{
    const uint8_t *comma = NULL;
    if (row->len > 0)
        comma = at_last_comma ? memrchr(row->ptr, ',', row->len) : memchr(row->ptr, ',', row->len);
    *part = span_of(row->ptr, comma == NULL ? row->len : (size_t)(comma - row->ptr));
    *row = span_after(*row, part->len + (comma != NULL));
    return comma != NULL;
}

static int compare_next_part(struct span *a, struct span *b, bool at_last_comma)
{
    struct span a_part;
    struct span b_part;
    const bool a_goes_on = take_part(a, at_last_comma, &a_part);
    const bool b_goes_on = take_part(b, at_last_comma, &b_part);
    const int order = span_compare(a_part, b_part);
    return order != 0 ? order : a_goes_on - b_goes_on;
}

int meta_row_compare(struct span a, struct span b)
{
    int order = compare_next_part(&a, &b, false);
    if (order == 0)
        order = compare_next_part(&a, &b, true);
    return order != 0 ? order : span_compare(a, b);
}
